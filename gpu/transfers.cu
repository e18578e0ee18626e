/* All bytes go through pinned trays. Two take turns for uploads, so the host fills one while the card has yet to empty
 * the other, and need not wait for the kernels in between. */
#include "gpu/transfers.cuh"

extern "C" {
#include "base/clock.h"
}

#include <mutex>
#include <string.h>
#include <vector>

enum { TRAY_BYTES = 4 * MIB, TRAY_ALIGNMENT = 256, MOST_DELIVERIES = 4 };
enum { FIRST_UPLOADS, SECOND_UPLOADS, DOWNLOADS, TRAYS };

/* A wait this short is spun, since waking a thread costs more. A longer one sleeps and leaves the core to others. */
static const double SPIN_SECONDS = 300e-6;

struct tray {
    char *memory;
    size_t used;
    cudaEvent_t copied; /* after the card's last copy to or from it */
};

/* From the tray of downloads to the caller's memory. */
struct delivery {
    void *to;
    const char *from;
    size_t bytes;
};

struct transfers {
    tray trays[TRAYS];
    int filling; /* which of those for uploads */
    delivery deliveries[MOST_DELIVERIES];
    int delivery_count;
    cudaEvent_t caught_up;
};

/* Pinning memory takes milliseconds and waits for the card, so a block serves one job after another. */
static std::mutex spare_lock;
static std::vector<char *> spare_blocks;

static cudaError_t take_block(char **block)
{
    std::lock_guard<std::mutex> guard(spare_lock);
    if (spare_blocks.empty())
        return cudaMallocHost(block, size_t(TRAYS) * TRAY_BYTES);
    *block = spare_blocks.back();
    spare_blocks.pop_back();
    return cudaSuccess;
}

static bool make_event(gpu_device *gpu, cudaEvent_t *event)
{
    return gpu_check(gpu, cudaEventCreateWithFlags(event, cudaEventBlockingSync | cudaEventDisableTiming),
                     "opening a stream");
}

static void close_transfers(void *thing)
{
    const gpu_device *gpu = static_cast<gpu_device *>(thing);
    const transfers *own = gpu->transfers;
    cudaStreamSynchronize(gpu->stream);
    for (cudaEvent_t event : {own->caught_up, own->trays[0].copied, own->trays[1].copied, own->trays[2].copied})
        if (event)
            cudaEventDestroy(event);
    std::lock_guard<std::mutex> guard(spare_lock);
    if (own->trays[0].memory)
        spare_blocks.push_back(own->trays[0].memory);
}

bool gpu_open_transfers(gpu_device *gpu)
{
    transfers *own = gpu->transfers = static_cast<transfers *>(arena_alloc(gpu->device.arena, sizeof *own));
    arena_defer(gpu->device.arena, close_transfers, gpu);
    bool ok = gpu_check(gpu, take_block(&own->trays[0].memory), "opening a stream") && make_event(gpu, &own->caught_up);
    for (size_t i = 0; ok && i < TRAYS; i++) {
        own->trays[i].memory = own->trays[0].memory + i * TRAY_BYTES;
        ok = make_event(gpu, &own->trays[i].copied);
    }
    return ok;
}

template <class Query>
static cudaError_t spin(Query query)
{
    cudaError_t status = query();
    for (double end = clock_seconds() + SPIN_SECONDS; status == cudaErrorNotReady && clock_seconds() < end;)
        status = query();
    return status;
}

static bool mark(gpu_device *gpu, cudaEvent_t event)
{
    return gpu_check(gpu, cudaEventRecord(event, gpu->stream), "computing");
}

static bool await(gpu_device *gpu, cudaEvent_t event)
{
    cudaError_t status = spin([=] { return cudaEventQuery(event); });
    return gpu_check(gpu, status == cudaErrorNotReady ? cudaEventSynchronize(event) : status, "computing");
}

bool gpu_wait(device *device)
{
    gpu_device *gpu = gpu_of(device);
    cudaEvent_t event = gpu->transfers->caught_up;
    cudaError_t status = spin([=] { return cudaStreamQuery(gpu->stream); });
    if (status != cudaErrorNotReady)
        return gpu_check(gpu, status, "computing");
    return mark(gpu, event) && gpu_check(gpu, cudaEventSynchronize(event), "computing");
}

static bool start_copy(gpu_device *gpu, void *to, const void *from, size_t bytes)
{
    return gpu_check(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu->stream), "copying");
}

/* NULL if the tray has no room for so many. */
static char *place_on(tray *tray, size_t bytes)
{
    if (bytes > TRAY_BYTES - tray->used)
        return nullptr;
    char *place = tray->memory + tray->used;
    tray->used += DIVIDE_UP(bytes, TRAY_ALIGNMENT) * TRAY_ALIGNMENT;
    return place;
}

static char *place_for_upload(gpu_device *gpu, size_t bytes)
{
    transfers *own = gpu->transfers;
    if (char *place = place_on(&own->trays[own->filling], bytes))
        return place;
    const tray *full = &own->trays[own->filling];
    own->filling = FIRST_UPLOADS + SECOND_UPLOADS - own->filling;
    tray *next = &own->trays[own->filling];
    next->used = 0;
    return mark(gpu, full->copied) && await(gpu, next->copied) ? place_on(next, bytes) : nullptr;
}

bool gpu_upload(device *device, void *to, const void *from, size_t bytes)
{
    gpu_device *gpu = gpu_of(device);
    for (size_t done = 0; done < bytes; done += TRAY_BYTES) {
        size_t piece = LESSER(bytes - done, size_t(TRAY_BYTES));
        char *place = place_for_upload(gpu, piece);
        if (!place)
            return false;
        memcpy(place, static_cast<const char *>(from) + done, piece);
        if (!start_copy(gpu, static_cast<char *>(to) + done, place, piece))
            return false;
    }
    return true;
}

bool gpu_collect(device *device)
{
    gpu_device *gpu = gpu_of(device);
    transfers *own = gpu->transfers;
    bool ok = own->delivery_count == 0 || await(gpu, own->trays[DOWNLOADS].copied);
    for (const delivery *each = own->deliveries; ok && each < own->deliveries + own->delivery_count; each++)
        memcpy(each->to, each->from, each->bytes);
    own->trays[DOWNLOADS].used = own->delivery_count = 0;
    return ok;
}

bool gpu_download(device *device, void *to, const void *from, size_t bytes)
{
    gpu_device *gpu = gpu_of(device);
    char *place = gpu->transfers->trays[DOWNLOADS].memory;
    if (!gpu_collect(device))
        return false;
    for (size_t done = 0; done < bytes; done += TRAY_BYTES) {
        size_t piece = LESSER(bytes - done, size_t(TRAY_BYTES));
        if (!start_copy(gpu, place, static_cast<const char *>(from) + done, piece) || !gpu_wait(device))
            return false;
        memcpy(static_cast<char *>(to) + done, place, piece);
    }
    return true;
}

bool gpu_download_later(device *device, void *to, const void *from, size_t bytes)
{
    gpu_device *gpu = gpu_of(device);
    transfers *own = gpu->transfers;
    char *place = own->delivery_count < MOST_DELIVERIES ? place_on(&own->trays[DOWNLOADS], bytes) : nullptr;
    if (!place)
        return gpu_download(device, to, from, bytes);
    own->deliveries[own->delivery_count++] = {to, place, bytes};
    return start_copy(gpu, place, from, bytes) && mark(gpu, own->trays[DOWNLOADS].copied);
}
