#!/bin/bash
# Check wherever torchrun puts its ranks. Further arguments are torchrun's.
#   ./torchrun.sh npu --standalone --nproc-per-node 2
set -eu
device=$1
shift

# Without --exit-zero, torchrun would kill the other ranks when one is broken.
torchrun "$@" --no-python profdoctor check --device "$device:all" --report-dir profdoctor-reports --exit-zero
profdoctor compare profdoctor-reports
