#!/bin/bash
# Check every node, then run the job on those that can be profiled.
#   sbatch preflight.sbatch xpu python train.py
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
set -u
device=$1
shift
reports=profdoctor-reports  # on a file system that all nodes share
nodes=$(scontrol show hostnames "$SLURM_JOB_NODELIST")

srun profdoctor check --device "$device:all" --report-dir "$reports" --exit-zero
profdoctor compare "$reports" --expect-nodes "$nodes"
bad=$(profdoctor compare "$reports" --expect-nodes "$nodes" --bad-nodes)

good=$((SLURM_JOB_NUM_NODES - $(wc -w <<<"${bad//,/ }")))
if ((good == 0)); then
    echo "No node can be profiled." >&2
    exit 1
fi
srun --nodes="$good" --ntasks="$good" ${bad:+--exclude="$bad"} "$@"
