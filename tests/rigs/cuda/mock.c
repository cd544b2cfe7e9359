/* Loaded with LD_PRELOAD in place of the CUDA runtime's device queries and of CUPTI.
 *   RIG_CUPTI=N    every CUPTI call returns N
 *   RIG_LOSE=N     the first N kernels of the process are lost
 *   RIG_KEEP=N     all kernels after the first N are lost
 *   RIG_CALLS=1    each launch is recorded as a call of the runtime, also if its kernel is lost
 *   RIG_BLIND=graphs,compiled    such kernels are lost
 *   RIG_NEEDS_DRIVER=1    until a libcuda.so.1 can be loaded, the real runtime counts the devices
 * It shows how the real Kineto reacts to a code, not which code real hardware gives. */
#include <cuda_runtime.h>
#include <cupti.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static int setting(const char *name) { return getenv(name) ? atoi(getenv(name)) : 0; }
static CUptiResult result(void) { return setting("RIG_CUPTI"); }

static cudaError_t answer(const char *question, int *value, int ours) {
    if (setting("RIG_NEEDS_DRIVER") && !dlopen("libcuda.so.1", RTLD_LAZY)) {
        cudaError_t (*real)(int *) = dlsym(dlopen("libcudart.so.13", RTLD_LAZY), question);
        return real(value);
    }
    *value = ours;
    return 0;
}

cudaError_t cudaGetDeviceCount(int *count) { return answer(__func__, count, 1); }
cudaError_t cudaDriverGetVersion(int *version) { return answer(__func__, version, 13000); }
cudaError_t cudaDeviceSynchronize(void) { return 0; }
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *gpu, int index) {
    *gpu = (struct cudaDeviceProp){
        .name = "Mock GPU", .major = 9, .multiProcessorCount = 1, .warpSize = 32,
        .maxThreadsPerBlock = 1024, .maxThreadsPerMultiProcessor = 2048,
        .regsPerBlock = 65536, .regsPerMultiprocessor = 65536,
        .sharedMemPerBlock = 49152, .sharedMemPerMultiprocessor = 49152};
    return 0;
}

#define ANSWERS(name, ...) CUptiResult name(__VA_ARGS__) { return result(); }
ANSWERS(cuptiSubscribe, CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
ANSWERS(cuptiEnableCallback, uint32_t on, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain, CUpti_CallbackId id)
ANSWERS(cuptiActivitySetAttribute, CUpti_ActivityAttribute attribute, size_t *size, void *value)
ANSWERS(cuptiActivityEnableRuntimeApi, CUpti_CallbackId id, uint8_t on)
ANSWERS(cuptiActivityEnableDriverApi, CUpti_CallbackId id, uint8_t on)
ANSWERS(cuptiActivityPushExternalCorrelationId, CUpti_ExternalCorrelationKind kind, uint64_t id)
ANSWERS(cuptiActivityPopExternalCorrelationId, CUpti_ExternalCorrelationKind kind, uint64_t *id)

typedef CUpti_ActivityKernel10 Kernel;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_TimestampCallbackFunc now;
static uint8_t *buffer;
static size_t capacity, used;
static int is_recording, wants_kernels, launches;

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) wants_kernels = 1;
    is_recording = !result();
    return result();
}
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) { is_recording = wants_kernels = 0; return result(); }
CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
    now = clock;
    return result();
}
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_request,
                                           CUpti_BuffersCallbackCompleteFunc on_complete) {
    request = on_request;
    complete = on_complete;
    return result();
}
CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    uint8_t *filled = buffer;
    buffer = NULL;
    if (filled) complete(0, 0, filled, capacity, used);
    return result();
}
CUptiResult cuptiActivityGetNextRecord(uint8_t *records, size_t size, CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(Kernel) : records;
    if (next >= records + size) return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

/* Every record takes the room of a kernel's. */
static void *new_record(void) {
    if (buffer && used + sizeof(Kernel) > capacity) cuptiActivityFlushAll(0);
    if (!buffer) {
        size_t most_records;
        request(&buffer, &capacity, &most_records);
        used = 0;
    }
    used += sizeof(Kernel);
    return buffer + used - sizeof(Kernel);
}

static void add_kernel(void) {
    uint64_t start = now();
    *(Kernel *)new_record() = (Kernel){
        .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = "mock_kernel",
        .start = start, .end = start + 500, .streamId = 7, .correlationId = launches,
        .gridX = 1, .gridY = 1, .gridZ = 1, .blockX = 1, .blockY = 1, .blockZ = 1};
    while (now() <= start + 500) {} /* kernels of one stream do not overlap */
}

static int is_blind_to(const char *kind) { return getenv("RIG_BLIND") && strstr(getenv("RIG_BLIND"), kind); }

static void add_call(CUpti_CallbackId call) {
    uint64_t start = now();
    *(CUpti_ActivityAPI *)new_record() = (CUpti_ActivityAPI){
        .kind = CUPTI_ACTIVITY_KIND_RUNTIME, .cbid = call,
        .start = start, .end = start + 100, .threadId = 1, .correlationId = launches};
}

void mock_launch(void) {
    if (!is_recording || !request) return;
    launches++;
    if (setting("RIG_CALLS")) add_call(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000);
    if (!wants_kernels || launches <= setting("RIG_LOSE")) return;
    if (!setting("RIG_KEEP") || launches <= setting("RIG_KEEP")) add_kernel();
}

void mock_launch_compiled(void) {
    if (!is_blind_to("compiled")) mock_launch();
}

/* The kernels of a graph share the correlation id of its one launch. */
void mock_launch_graph(int kernels) {
    if (!is_recording || !request) return;
    launches++;
    add_call(CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000);
    while (kernels-- && !is_blind_to("graphs")) add_kernel();
}
