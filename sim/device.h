/* What every job needs of a device, whatever its type. cpu/ and gpu/ each implement this, and a worker is linked
 * with one of them. Operations may run behind the caller's back, in order; download() and wait() catch up. */
#pragma once

#include "base/arena.h"
#include "sim/grid/geometry.h"

/* What a job is planned for. */
struct machine {
    bool is_gpu;
    int threads; /* of the CPU */
};

/* One job's way to the device. On a GPU it is a stream. */
struct device {
    const struct device_ops *ops;
    struct arena *arena; /* the job's, which owns all that is made on the device */
    struct error *error; /* where any operation that returns false or NULL says why */

    /* For set-up that may take long, which gives up with ERROR_CLOSING if this is false. It may be NULL. */
    bool (*goes_on)(void *context);
    void *context;
};

struct device_ops {
    void *(*allocate)(struct device *device, size_t bytes); /* zeroed */
    bool (*clear)(struct device *device, void *memory, size_t bytes);
    bool (*upload)(struct device *device, void *to, const void *from, size_t bytes); /* `from` is free on return */
    bool (*download)(struct device *device, void *to, const void *from, size_t bytes);

    /* `to` may change at any time until collect(), which waits for these downloads, and for nothing after them. */
    bool (*download_later)(struct device *device, void *to, const void *from, size_t bytes);
    bool (*collect)(struct device *device);

    bool (*wait)(struct device *device);

    /* Stores the values from `first` up to `end`. `fault` becomes the first index of one that is not finite, or `end`.
     */
    bool (*evaluate)(struct device *device, const struct evaluation *evaluation, int64_t first, int64_t end,
                     int64_t *fault);
};

static inline void *device_copy_of(struct device *device, const void *from, size_t bytes)
{
    void *memory = device->ops->allocate(device, bytes);
    return memory && device->ops->upload(device, memory, from, bytes) ? memory : NULL;
}

static inline bool device_goes_on(const struct device *device)
{
    return !device->goes_on || device->goes_on(device->context) ||
           fail(device->error, ERROR_CLOSING, "It was stopped while it was being set up.");
}

struct backend {
    struct machine machine;
    char model[256];
    char libraries[256]; /* the versions of those that a result's bits depend on */
    int64_t memory;      /* the bytes that jobs may use between them, if no other program wants any */
};

/* How many devices of the back end's kind the box has. Having no driver at all is not an error, and gives 0. */
bool backend_count(int *count, struct error *error);

/* Called once. `threads` is for the CPU, where 0 means every core. */
bool backend_start(int index, int threads, struct backend *backend, struct error *error);

/* A device for one job, for the calling thread alone. An urgent job's work goes ahead of the others'. */
struct device *backend_open(struct arena *arena, bool urgent, struct error *error);

/* How much of backend->memory other programs leave to jobs just now, counting what jobs hold already. */
int64_t backend_memory_available(void);

/* False after a fault that only a new process recovers from. */
bool backend_is_sound(void);
