"""Huawei's software, and how to recognise it in a backtrace or a loader's error."""

from profdoctor.extend import Component

from .facts import ACL_CODES, CANN_LOG_CODES, PAIRINGS_PAGE, PROFILING_CODES

USE_MATCHING_RELEASES = (
    "Use releases of torch, torch_npu, CANN and the driver that Huawei lists as matching in "
    f"{PAIRINGS_PAGE}."
)
PROFILING_NAMES = {
    "ACL_ERROR_INVALID_PROFILING_CONFIG": 100010,
    "ACL_ERROR_PROF_ALREADY_RUN": 100042,
    "ACL_ERROR_PROF_NOT_RUN": 100043,
    "ACL_ERROR_PROF_REPEAT_SUBSCRIBE": 148046,
    "ACL_ERROR_PROF_API_CONFLICT": 148047,
    "ACL_ERROR_PROF_MODULES_UNSUPPORTED": 200007,
    "ACL_ERROR_PROFILING_FAILURE": 500005,
}
# Only the profiler returns these codes. The other codes also come from other parts of CANN.
PROFILER_ONLY_CODES = [*PROFILING_NAMES.values(), 507021]
DEVICE_START_CODES = [107001, 207004, 507008, 507033]

COMPONENTS = (
    Component(
        name="torch_npu's profiler",
        kind="profiler",
        advice=USE_MATCHING_RELEASES,
        frames=("*/torch_npu/profiler/*",),
        words=(
            "torch_npu::profiler",
            "torch_npu::toolkit::profiler",
            "] profiler.py: ",
            "'torch_npu.profiler",
        ),
    ),
    Component(
        name="CANN's profiler msprof",
        kind="tracer",
        advice=f"Make sure that nothing else profiles the card. {USE_MATCHING_RELEASES}",
        frames=("*/profiler_tool/*", "*/msprof/*"),
        words=(
            "[ERROR] PROFILING(",
            "aclprof",
            "AclProfiling",
            "Msprof",
            "analysis::dvvp",
            "mspti",
        ),
        codes={
            **{str(code): PROFILING_CODES[code] for code in PROFILER_ONLY_CODES},
            **{name: PROFILING_CODES[code] for name, code in PROFILING_NAMES.items()},
            **CANN_LOG_CODES,
        },
        libraries=(
            "libmsprofiler*",
            "libprofapi*",
            "libprofimpl*",
            "libmspti*",
            "libms_tools_ext*",
        ),
        symbols=("Msprof*", "aclprof*", "mspti*"),
        repair=f"Source the set_env.sh of one complete CANN toolkit. {USE_MATCHING_RELEASES}",
    ),
    Component(
        name="torch_npu",
        kind="stack",
        advice=f"{USE_MATCHING_RELEASES} Install the latest .post release of that torch_npu.",
        frames=(
            "*/torch_npu/*:<module>",
            "*/torch_npu/_init/*",
            "*/torch_npu/npu/*:_lazy_init",
            "*/torch_npu/npu/*:init",
            "*/torch_npu/npu/*:set_device",
            "*/torch_npu/npu/*:device_count",
            "*/torch_npu/npu/*:is_available",
        ),
        words=(
            "module 'torch_npu",
            "named 'torch_npu",
            "'torch' has no attribute 'npu'",
            "npu_sys_ctrl.cpp",
            "NpuSysCtrl::Initialize",
            "aclInit",
            "aclrtSetDevice",
            "::SetDevice(",
            "LazySetDevice",
            "aclrtGetDeviceCount",
            "AclSetCompileopt",
        ),
        codes={str(code): ACL_CODES[code] for code in DEVICE_START_CODES},
        libraries=("libtorch_npu*", "libnpu_profiler*", "libop_plugin*"),
        symbols=("*c10_npu*", "*at_npu*", "*torch_npu*"),
        repair=(
            "Use the CPU build of torch, and install the torch_npu of exactly the same release."
        ),
    ),
    Component(
        name="CANN",
        kind="stack",
        advice=(
            "Source CANN's set_env.sh, and install the Python packages that it needs. "
            f"{USE_MATCHING_RELEASES}"
        ),
        frames=("*/tbe/*:<module>", "*/te/*:<module>", "*/te_fusion/*:<module>"),
        words=("GEInitialize", "InitCannKB", "Environment_Error_Import_Python_Module"),
        libraries=(
            "libascend*",
            "libacl*",
            "libhccl*",
            "libge_*",
            "libgraph.so",
            "libgraph_base*",
            "libopapi*",
            "libnnopbase*",
            "libdcmi*",
            "libc_sec*",
            "libdrvdsmi*",
            "libmmpa*",
            "*/Ascend/*",
        ),
        symbols=("acl*", "Hccl*", "_ZN2ge*", "_ZNK2ge*", "rt[A-Z]*", "hal[A-Z]*", "drv[A-Z]*"),
        repair=(
            "Source the set_env.sh of only one CANN, and make sure that its operator package is "
            f"installed. {USE_MATCHING_RELEASES}"
        ),
    ),
    Component(
        name="Ascend's ATB library",
        kind="stack",
        libraries=("libatb*", "libasdops*", "libmki*", "liblcal*"),
        symbols=("*AsdOps*", "_ZN3atb*", "_ZNK3atb*", "_ZN3Mki*", "_ZNK3Mki*"),
        repair=(
            "Source nnal/atb/set_env.sh again, now that torch is installed. The script asks torch "
            "whether to use cxx_abi_0 or cxx_abi_1. Or set ATB_HOME_PATH to the one of these two "
            "folders that matches torch."
        ),
    ),
)
