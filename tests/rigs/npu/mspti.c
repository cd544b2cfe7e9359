/* msPTI, through which torch.profiler gets kernels from recent torch_npu wheels. */
#include "standin.h"

enum { KIND_KERNEL = 2, NO_MORE_RECORDS = 3, MOST_KERNELS = 4096 };
typedef struct {
    int32_t kind;
    uint64_t start, end;
    uint32_t device, stream;
    uint64_t correlation;
    const char *type, *name;
} __attribute__((packed, aligned(8))) Kernel;

static Kernel kernels[MOST_KERNELS];
static int count;
static void (*request)(uint8_t **buffer, size_t *size, size_t *most_records);
static void (*complete)(uint8_t *buffer, size_t size, size_t used);

static void record(const char *name) {
    uint64_t start = nanoseconds(CLOCK_REALTIME);
    if (count < MOST_KERNELS)
        kernels[count++] = (Kernel){KIND_KERNEL, start, start + 5000, 0, 2, 0, "KERNEL_AICORE", name};
}

int msptiSubscribe(void **handle) { MAY_REFUSE *handle = kernels; return 0; }
int msptiUnsubscribe(void) { standin_listener = NULL; return 0; }
int msptiActivityEnable(int kind) { if (kind == KIND_KERNEL) standin_listener = record; return 0; }
int msptiActivityDisable(void) { return 0; }
int msptiActivityIsEnabled(void) { return 0; }
int msptiActivityPushExternalCorrelationId(void) { return 0; }
int msptiActivityPopExternalCorrelationId(void) { return 0; }
int msptiActivityRegisterCallbacks(void *on_request, void *on_complete) {
    request = on_request;
    complete = on_complete;
    return 0;
}
int msptiActivityFlushAll(void) {
    uint8_t *buffer;
    size_t size, most_records, used = count * sizeof(Kernel);
    if (!count || !request) return 0;
    request(&buffer, &size, &most_records);
    memcpy(buffer, kernels, used);
    count = 0;
    complete(buffer, size, used);
    return 0;
}
int msptiActivityGetNextRecord(uint8_t *buffer, size_t used, Kernel **record) {
    Kernel *next = *record ? *record + 1 : (Kernel *)buffer;
    if ((uint8_t *)next >= buffer + used) return NO_MORE_RECORDS;
    *record = next;
    return 0;
}
