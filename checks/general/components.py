"""The software that every device shares, and how to recognise it in a backtrace."""

from profdoctor.extend import Component

TRY_THE_LATEST = "Try the latest torch."
INSTALL_MATCHING_RELEASES = (
    "Install compatible releases of the framework, its device plugin and torch."
)

COMPONENTS = (
    Component(
        name="torch's profiler",
        kind="profiler",
        advice=TRY_THE_LATEST,
        frames=("*/torch/profiler/*", "*/torch/autograd/profiler*", "*/autograd/profiler*.py:*"),
        words=(
            *("torch::profiler::", "torch::autograd::profiler", "csrc/profiler/", "csrc\\profiler"),
            *("profiler_kineto.", "profiler_python.", "profiler_legacy.", "kineto_shim."),
            *("_ZN5torch8profiler", "_ZN5torch8autograd8profiler", "execution_trace_observer."),
            *(
                "torch.profiler",
                "'emit_",
                "function_events",
                "'record_function'",
                "key_averages",
                "torch._C._profiler",
                "autograd.profiler",
                "FunctionEvent",
            ),
            *("'profile' object", "'EventList'", "ProfilerActivity", "_ProfilerResult"),
            *("ProfilerConfig", "ProfilerState", "profiler::_record_function", "profiler._record_"),
            "classes.profiler",
        ),
    ),
    Component(
        name="Kineto",
        kind="kineto",
        advice="Run with KINETO_LOG_LEVEL=1 to see Kineto's errors. " + TRY_THE_LATEST,
        words=(
            *("libkineto", "Kineto", "third_party/kineto", "ActivityProfiler", "output_json.cpp"),
            *("ConfigLoader.cpp", "ActivityApi.cpp", "CallbackApi.cpp", "IpcFabric"),
        ),
    ),
    Component(
        name="torch",
        kind="stack",
        advice="Install torch again, in a new environment.",
        frames=("*/torch/__init__.py:<module>", "*/torch/__init__.py:_load_*"),
        libraries=("libtorch*", "libc10*", "libshm*", "torch*.dll", "c10*.dll", "fbgemm.dll"),
        symbols=("_ZN3c10*", "_ZNK3c10*", "_ZN2at*", "_ZNK2at*", "_ZN5torch*", "_ZNK5torch*"),
        repair=(
            "Install torch again, in a new environment, and remove the libraries of other "
            "installations from the search path."
        ),
        is_shared=True,
    ),
    Component(
        name="vLLM's profiling",
        kind="wrapper",
        advice=INSTALL_MATCHING_RELEASES,
        frames=(
            *("*vllm*/profiler/*", "*vllm*/config/profiler.py:*", "*vllm*:profile"),
            *("*vllm*:profile_async", "*vllm*:start_profil*", "*vllm*:stop_profil*"),
            *("*vllm*:_init_profiler", "*vllm*:_create_profiler"),
        ),
        words=("profile method failed", "Profiler is not enabled", "start_profile", "stop_profile"),
    ),
    Component(
        name="SGLang's profiling",
        kind="wrapper",
        advice=INSTALL_MATCHING_RELEASES,
        frames=(
            *("*sglang*/*profiler*.py:*", "*sglang*/profile_*.py:*", "*sglang*/profiler/*"),
            *("*sglang*:start_profile", "*sglang*:stop_profile", "*sglang*:init_profile"),
            "*sglang*:_execute_profile",
        ),
    ),
    Component(
        name="Lightning's profiler",
        kind="wrapper",
        advice="Use releases of Lightning and torch from about the same time.",
        frames=("*lightning*/profiler*/pytorch.py:*",),
        words=("PyTorchProfiler",),
    ),
    Component(
        name="accelerate's profiling",
        kind="wrapper",
        advice="Use releases of accelerate and torch from about the same time.",
        frames=("*/accelerate/*:_get_profiler_activity",),
        words=("ProfileKwargs",),
    ),
    Component(
        name="Another package's profiling",
        kind="wrapper",
        advice="Check whether that package supports your device, or use the profiler without it.",
        words=("Torch Profiler", "Torch profiler", "torch profiler", "TorchProfiler"),
    ),
    Component(
        name="TensorBoard's profiler plugin",
        kind="viewer",
        advice="That plugin is no longer maintained. Open the trace at https://ui.perfetto.dev.",
        frames=("*/torch_tb_profiler/*",),
        words=(
            "torch_tb_profiler",
            "torch-tb-profiler",
            " op_tree.py:",
            " event_parser.py:",
            " run_generator.py:",
            " memory_parser.py:",
            " overall_parser.py:",
            " kernel_parser.py:",
        ),
    ),
    Component(
        name="Holistic Trace Analysis",
        kind="viewer",
        advice="Use its latest release, with traces that have several steps, kernels and a rank.",
        frames=("*/hta/*",),
        words=(" - hta - ",),
    ),
    Component(
        name="Perfetto",
        kind="viewer",
        advice="For a large trace, use trace_processor --httpd outside the browser.",
        frames=("*/perfetto/*",),
        words=("perfetto::", "trace_processor", "ui.perfetto.dev", "json_trace_"),
    ),
)
