#!/bin/bash
# Check every node, then run the job on the nodes that can be profiled.
#   sbatch preflight.sbatch xpu python train.py
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
# Request the accelerators here. Otherwise Slurm may hide them, and every node is reported as broken.
# Remove one # from each of the two lines below, and use your site's names.
# Request them per node, because the last step can run on fewer nodes.
##SBATCH --partition=gpu
##SBATCH --gres=gpu:4
set -u
device=$1
shift
reports=profdoctor-reports  # on a file system that all nodes share

srun profdoctor check --device "$device:all" --report-dir "$reports" --exit-zero
# Do not add `set -e`: compare exits with 1 for a bad node, and with 3 if it could not judge one.
# A node that could not be judged, for example because its device was busy, is not excluded.
profdoctor compare "$reports" --expect-nodes "$SLURM_JOB_NODELIST"
bad=$(profdoctor compare "$reports" --expect-nodes "$SLURM_JOB_NODELIST" --bad-nodes)

good=$((SLURM_JOB_NUM_NODES - $(wc -w <<<"${bad//,/ }")))
if ((good == 0)); then
    echo "No node can be profiled." >&2
    exit 1
fi
srun --nodes="$good" --ntasks="$good" ${bad:+--exclude="$bad"} "$@"
