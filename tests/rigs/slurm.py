"""A real Slurm cluster of four nodes, n1 to n4, on loopback. It needs root."""

import contextlib
import os
import socket
import subprocess
import time

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort=16817
AuthInfo=socket={folder}/munge.sock
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName=n[1-4] NodeHostname={host} NodeAddr=127.0.0.1 Port=[17001-17004] CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
"""


@contextlib.contextmanager
def cluster(folder):
    """Gives the variables that Slurm's commands need."""
    for name in ("state", "spool-n1", "spool-n2", "spool-n3", "spool-n4"):
        (folder / name).mkdir(parents=True)
    (folder / "munge.key").write_bytes(os.urandom(1024))
    (folder / "munge.key").chmod(0o400)
    (folder / "slurm.conf").write_text(
        CONFIGURATION.format(host=socket.gethostname().split(".")[0], folder=folder)
    )
    variables = {"SLURM_CONF": str(folder / "slurm.conf")}
    environment = variables | {"PATH": "/usr/sbin:/usr/bin:/bin"}
    daemons = []

    def start(*words):
        daemons.append(subprocess.Popen(words, env=environment, stdout=log, stderr=log))

    def are_idle():
        listed = subprocess.run(["sinfo", "-hN", "-o", "%t"], env=environment, capture_output=True)
        return listed.stdout.split() == [b"idle"] * 4

    with (folder / "log").open("w") as log:
        try:
            files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
            start("munged", "--foreground", "--force", f"--socket={folder}/munge.sock", *files)
            _wait_until((folder / "munge.sock").exists, folder)
            start("slurmctld", "-D")
            for number in range(1, 5):
                start("slurmd", "-D", "-N", f"n{number}")
            _wait_until(are_idle, folder)
            yield variables
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()


def _wait_until(is_ready, folder):
    limit = time.monotonic() + 90
    while not is_ready():
        if time.monotonic() > limit:
            raise TimeoutError((folder / "log").read_text())
        time.sleep(0.3)
