"""CUDA and ROCm."""

from profdoctor.model.trace import Steps

from ...snapshots import ABSENT, SILENT, closed, cuda_trace, machine, raised

CUPTI = (
    "WARNING:2026-01-01 10:00:00 1:1 init.cpp:155] function cuptiSubscribe(&s) failed with error "
)

NO_IMAGE = "no kernel image is available for execution on the device"
NO_BLAS = "CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate(handle)`"
DRIVER = {"driver": "580.95.05"}

SNAPSHOTS = {
    "cuda.only-one-stream": cuda_trace(streams=1, steps=Steps(2)),
    "cuda.counter-mode": cuda_trace(kernels=0, launches=2, counter_ranges=2),
    "cuda.no-calls": cuda_trace(kernels=0),
    "cuda.driver-too-old": machine(
        "cuda", ABSENT, facts={"driver": "535.1"}, found={"versions": {"CUDA": "13.0"}}
    ),
    "cuda.device-closed": machine("cuda", ABSENT, facts=DRIVER, found=closed("/dev/nvmap")),
    "cuda.gpu-unreachable": machine(
        "cuda", ABSENT, facts=DRIVER | {"tool_error": "Failed to initialize NVML: Unknown Error"}
    ),
    "cuda.gpu-not-in-build": machine("cuda", raised(f"CUDA error: {NO_IMAGE}", "workload")),
    "cuda.cublas-not-started": machine("cuda", raised(NO_BLAS, "workload")),
    "rocm.gpu-not-in-build": machine(
        "rocm", raised("HIP error: invalid device function", "workload")
    ),
    "cuda.stub-driver": machine("cuda", SILENT | {"libraries": ["/cuda/lib64/stubs/libcuda.so"]}),
    "cuda.wsl": machine("cuda", SILENT, host={"wsl": True}),
    "rocm.kfd-missing": machine("rocm", ABSENT),
    "rocm.kfd-closed": machine("rocm", ABSENT, found=closed("/dev/kfd")),
    "rocm.inherited-registration": machine(
        "rocm", SILENT, environment={"ROCPROFILER_REGISTER_LIBRARY": "/l.so"}
    ),
    "rocm.known-bad-release": machine("rocm", SILENT, torch="2.11.0+rocm7.2.1"),
    "rocm.no-kernels": machine("rocm", SILENT),
}

LOGS = {
    "cuda.gpu-not-in-build": "NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not "
    "compatible with the current PyTorch installation.",
    "rocm.duplicate-flow": "Warning: ROCTracer produced duplicate flow start: 5\nstep 2",
    "cuda.driver-mismatch": "UserWarning: CUDA initialization: Unexpected error from "
    "cudaGetDeviceCount(). Error 804: forward compatibility was attempted on non supported HW",
    "cuda.counters-busy": CUPTI + "CUPTI_ERROR_HARDWARE_BUSY (26)",
    "cuda.cupti-error": CUPTI + "CUPTI_ERROR_UNKNOWN (999)",
    "cuda.records-out-of-range": "a.cpp:1] Processed 412 GPU records\nRecord counts: Out-of-range "
    "= 412, Blocklisted",
    "rocm.event-limit": "RoctracerLogger.cpp:86] Exceeded max GPU buffer count (900 > 900)",
}
