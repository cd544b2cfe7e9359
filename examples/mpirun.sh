#!/bin/bash
# Check every node on which mpirun starts a rank. The arguments after the device go to mpirun.
#   ./mpirun.sh xpu -n 2 --hostfile hosts
set -eu
device=$1
shift

# Without --exit-zero, mpirun would kill the other ranks when one node is broken.
mpirun "$@" profdoctor check --device "$device:all" --report-dir profdoctor-reports --exit-zero
# The exit code is 1 if a node is broken, and 3 if a node could not be judged.
profdoctor compare profdoctor-reports
