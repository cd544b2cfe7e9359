"""Records of what was found about Intel's software, and tables of its codes and versions."""

from profdoctor.extend import Record


class Facts(Record, frozen=True):
    has_profiler: bool | None = None  # whether a library of torch links PTI; None if none was read
    has_xpu_library: bool = False  # torch has torch_xpu, which its version does not always show
    ipex_variant: str = ""  # cpu or xpu
    libraries: str = ""  # the folder that contains the environment's own Intel runtimes
    front: str = ""  # libpti_view, the library of PTI that torch links
    core: str = ""  # libpti, which libpti_view loads and which does the tracing
    loaders: list[str] = []
    layers: list[str] = []
    drivers: list[str] = []
    oneapi: list[str] = []  # the compiler folders of oneAPI installs
    ur_loader: str = ""  # the first Unified Runtime loader on the search path


class Loader(Record, frozen=True):
    """The results of calling the Level Zero loader directly."""

    load_error: str = ""
    has_tracing_switch: bool | None = None  # it exports zelEnableTracingLayer (1.15.7 and later)
    init: int | None = None
    gpus: int | None = None
    components: dict[str, str] = {}


class Pti(Record, frozen=True):
    """The results of calling PTI directly."""

    load_error: str = ""
    available: int | None = None  # ptiViewGPULocalAvailable, the code that Kineto shows
    enable: int | None = None  # ptiViewEnable, the code that Kineto does not show
    outside_code_page: int | None = None  # the ANSI code page, if it cannot encode PTI's path


UNINITIALIZED, UNSUPPORTED_VERSION = 0x78000001, 0x78000002


def _numbered(first: int, prefix: str, names: str) -> dict[int, str]:
    return {first + offset: prefix + name for offset, name in enumerate(names.split())}


RESULTS = {
    0: "PTI_SUCCESS",
    1: "PTI_STATUS_END_OF_BUFFER",
    **_numbered(
        2,
        "PTI_ERROR_",
        "NOT_IMPLEMENTED BAD_ARGUMENT NO_CALLBACKS_SET EXTERNAL_ID_QUEUE_EMPTY BAD_TIMESTAMP "
        "BAD_API_ID NO_GPU_VIEWS_ENABLED",
    ),
    **_numbered(
        50, "PTI_ERROR_", "DRIVER TRACING_NOT_INITIALIZED L0_LOCAL_PROFILING_NOT_SUPPORTED"
    ),
    **_numbered(
        98,
        "PTI_ERROR_METRICS_",
        "ENABLE_FAILED RUNTIME_ENABLE_UNSUPPORTED COLLECTION_NOT_ENABLED COLLECTION_NOT_DISABLED "
        "COLLECTION_NOT_PAUSED COLLECTION_ALREADY_PAUSED COLLECTION_ALREADY_ENABLED "
        "BAD_COLLECTION_CONFIGURATION NO_DATA_COLLECTED",
    ),
    **_numbered(
        151,
        "PTI_ERROR_METRICS_SCOPE_",
        "METRIC_NOT_FOUND NOT_A_SINGLE_GROUP OUT_OF_MEMORY COLLECTION_BUFFER_TOO_SMALL "
        "INSUFFICIENT_BUFFER INVALID_COLLECTION_BUFFER",
    ),
    157: "PTI_WARN_METRICS_SCOPE_PARTIAL_BUFFER",
    158: "PTI_WARN_BUFFER_NOT_FINALIZED",
    159: "PTI_ERROR_METRICS_SCOPE_DEVICE_TYPE_NOT_UNIFORM",
    200: "PTI_ERROR_INTERNAL",
    **_numbered(
        250,
        "PTI_ERROR_PC_SAMPLING_",
        "ALREADY_ENABLED NOT_CONFIGURED ALREADY_CONFIGURED ALREADY_STARTED NOT_STARTED "
        "ALREADY_STOPPED NOT_STOPPED UNSUPPORTED CONFIGURATION_FAIL",
    ),
}

# From Intel's build scripts. The installed torch's own Requires-Dist overrides this table.
PTI_OF_TORCH = {
    (2, 6): "0.10.0",
    (2, 7): "0.10.1",
    (2, 8): "0.12.3",
    (2, 9): "0.13.1",
    (2, 10): "0.15.0",
    (2, 11): "0.16.0",
    (2, 12): "0.16.0",
    (2, 13): "0.17.0",
    (2, 14): "1.0.1",  # from a published `pip freeze` of 2.14.1
}
PTI_WITHOUT_CORE = ("0.11.0", "0.12.0")  # Linux wheels without libpti.so
DRIVER = "Intel GPU driver"  # the driver's key in Inventory.versions
IPEX = "intel-extension-for-pytorch"
FIRST_WITHOUT_IPEX = (2, 5)  # in older releases, the XPU's operators and profiler are in IPEX

IPEX_INDEX = "https://pytorch-extension.intel.com/release-whl/stable/xpu/us/"
