"""Records of what was found about Intel's software, and tables of its codes and versions."""

from profdoctor.extend import Record, later, release_of, table_of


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
RESULTS = {int(code): name for code, name in table_of(__name__, "results").items()}
PTI_OF_TORCH = {release_of(torch): pti for torch, pti in table_of(__name__, "pti-of-torch").items()}
PTI_WITH_CORE = "0.12.3"  # the first that was seen to work after those of xpu.pti-core-missing
GOOD_LOADER = "1.21.1"  # the oldest Level Zero loader that was seen to work
DRIVER = later("Intel GPU driver")  # the driver's key in Inventory.versions
IPEX = "intel-extension-for-pytorch"
FIRST_WITHOUT_IPEX = (2, 5)  # in older releases, the XPU's operators and profiler are in IPEX
IPEX_INDEX = "https://pytorch-extension.intel.com/release-whl/stable/xpu/us/"
