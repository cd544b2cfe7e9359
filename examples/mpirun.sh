#!/bin/bash
# Check wherever mpirun puts its ranks. Further arguments are mpirun's.
#   ./mpirun.sh xpu -n 2 --hostfile hosts
set -eu
device=$1
shift

# Without --exit-zero, mpirun would kill the other ranks when one node is broken.
mpirun "$@" profdoctor check --device "$device:all" --report-dir profdoctor-reports --exit-zero
profdoctor compare profdoctor-reports
