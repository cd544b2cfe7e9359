#!/bin/bash
# Check every node on which torchrun starts a rank. The arguments after the device go to torchrun.
#   ./torchrun.sh npu --standalone --nproc-per-node 2
set -eu
device=$1
shift

# Without --exit-zero, torchrun would kill the other ranks when one is broken.
torchrun "$@" --no-python profdoctor check --device "$device:all" --report-dir profdoctor-reports --exit-zero
# The exit code is 1 if a node is broken, and 3 if a node could not be judged.
profdoctor compare profdoctor-reports
