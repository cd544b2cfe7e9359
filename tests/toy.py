"""A plugin with devices that do what a test tells them, under a torch that imports at once."""

import textwrap

TORCH = """
import json, os, time, types
from contextlib import nullcontext

_C = None
autograd = types.SimpleNamespace(kineto_available=lambda: True)
toy = types.SimpleNamespace(is_available=lambda: True, device_count=lambda: {count})
ones = mm = add = lambda *arguments, **options: None

class Profile(nullcontext):
    def export_chrome_trace(self, path):
        with open(path, "w") as file:
            json.dump([{{"ph": "X", "cat": "cpu_op", "name": "aten::mm"}}] * 8, file)

from . import profiler
"""
PROFILER = """
import types
from . import Profile

ProfilerActivity = types.SimpleNamespace(CPU=0)
profile = lambda **options: Profile(Profile())
"""
PROBE = """
import json, os, signal, time
from profdoctor.probe import Probe

class Toy(Probe):
    def run(self):
        self.journal.stage("stop")
        self.kernels, self.more = 1, []
        exec({devices!r}[self.job["index"]])
        os.mkdir("traces")
        events = [{{"ph": "X", "cat": "cpu_op"}}, *[{{"ph": "X", "cat": "kernel"}}] * self.kernels]
        with open("traces/trace.json", "w") as file:
            json.dump(events + self.more, file)

    def run_feature(self, name):
        self.run()
        self.journal.note(marks=1)
"""
PLUGIN = """
from pathlib import Path
from profdoctor.extend import *

TOY = Backend(name="toy", device="toy", probe=Path(__file__).with_name("probe.py"))
"""


class Toy:
    def __init__(self, doctor, target):
        self.doctor, self.target, self.python = doctor, target, target.python

    def prepare(self, devices=("pass",), probe=None, checks=""):
        """The arguments of a check. Each of `devices` is the code that its trial runs."""
        self.target.add_small_torch(TORCH.format(count=len(devices)))
        self.target.write("torch/profiler.py", PROFILER)
        home = self.doctor.home
        (home / "probe.py").write_text(probe or PROBE.format(devices=list(devices)))
        (home / "toy.py").write_text(PLUGIN + textwrap.dedent(checks))
        options = ["--python", self.python, "--plugin", home / "toy.py", "--device", "toy:all"]
        return ["check", "--json", *options]

    def __call__(self, *arguments, env=None, prefix=(), **setup):
        return self.doctor(*self.prepare(**setup), *arguments, env=env, prefix=prefix)
