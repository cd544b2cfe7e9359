# Sets what CANN's own script sets, for wherever this tree has been copied.
ASCEND_HOME_PATH=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
export ASCEND_HOME_PATH ASCEND_TOOLKIT_HOME=$ASCEND_HOME_PATH ASCEND_OPP_PATH=$ASCEND_HOME_PATH/opp
export PATH=$ASCEND_HOME_PATH/tools/profiler/bin:$PATH
export LD_LIBRARY_PATH=$ASCEND_HOME_PATH/lib64:${ASCEND_HOME_PATH%/*}/driver/lib64/driver${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
