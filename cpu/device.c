/* The CPU as a device: its memory is the process's own, and every operation is over when it returns. */
#include "cpu/cpu.h"

#include "base/files.h"

#include <fftw3.h>
#include <gnu/libc-version.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ITEMS_FOR_A_THREAD = 16384, TALLY_RUNS = 256, SHORTEST_RUN = 1024, ALIGNMENT = 64 };

/* Of the box's memory. The rest is for the system and for the GPU workers. */
#define MEMORY_SHARE 0.8

static int thread_count = 1;

int cpu_threads_for(int64_t size)
{
    return (int)LESSER(thread_count, GREATER(size / ITEMS_FOR_A_THREAD, 1));
}

void cpu_tally(cpu_tally_run *add_run, const void *context, int64_t size, struct tally *tally)
{
    struct tally parts[TALLY_RUNS];
    int64_t runs = LESSER(TALLY_RUNS, DIVIDE_UP(size, SHORTEST_RUN));
#pragma omp parallel for num_threads(cpu_threads_for(size))
    for (int64_t run = 0; run < runs; run++) {
        parts[run] = tally_empty();
        add_run(context, size * run / runs, size * (run + 1) / runs, &parts[run]);
    }
    *tally = tally_empty();
    for (int64_t run = 0; run < runs; run++)
        for (int entry = 0; entry < TALLY_SIZE; entry++)
            tally_add(tally, entry, parts[run].total[entry]);
}

/* FFTW picks its code by alignment, so the bits repeat only if that is always the same. */
static void *allocate(struct device *device, size_t bytes)
{
    char *memory = arena_array(device->arena, bytes + ALIGNMENT, 1, device->error);
    return memory ? memory + (-(uintptr_t)memory & (ALIGNMENT - 1)) : NULL;
}

static bool clear(struct device *device, void *memory, size_t bytes)
{
    memset(memory, 0, bytes);
    return true;
}

static bool copy(struct device *device, void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
    return true;
}

static bool wait_for_nothing(struct device *device)
{
    return true;
}

static bool evaluate(struct device *device, const struct evaluation *evaluation, int64_t first, int64_t end,
                     int64_t *fault)
{
    *fault = cpu_evaluate(evaluation, first, end);
    return true;
}

static const struct device_ops cpu_ops = {allocate,         clear,   copy, copy, copy, wait_for_nothing,
                                          wait_for_nothing, evaluate};

/* The number after `label` in one of the kernel's text files, or `fallback`. */
static double number_in(const char *path, const char *label, double fallback)
{
    struct arena arena = {0};
    struct error ignored;
    struct buffer *text = buffer_new(&arena, MIB);
    const char *found = file_read(path, text, &ignored) ? strstr(text->data, label) : NULL;
    double number = found ? strtod(found + strlen(label), NULL) : 0;
    arena_release(&arena);
    return number > 0 ? number : fallback;
}

/* The least limit of this process's control group and those above it: a container's, or a service's MemoryMax. */
static double group_limit(void)
{
    struct arena arena = {0};
    struct error ignored;
    struct buffer *groups = buffer_new(&arena, MIB);
    const char *line = file_read("/proc/self/cgroup", groups, &ignored) ? strstr(groups->data, "0::/") : NULL;
    const char *own = line ? line + strlen("0::") : "";
    char *group = arena_printf(&arena, "%.*s/", (int)strcspn(own, "\n"), own);
    double limit = HUGE_VAL;
    for (char *slash; (slash = strrchr(group, '/'));) {
        *slash = '\0';
        limit = fmin(limit, number_in(arena_printf(&arena, "/sys/fs/cgroup%s/memory.max", group), "", HUGE_VAL));
    }
    arena_release(&arena);
    return limit;
}

static double usable_memory(void)
{
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return MEMORY_SHARE * fmin(memory, group_limit());
}

int64_t backend_memory_available(void)
{
    double kibibytes =
        number_in("/proc/meminfo", "MemAvailable:", HUGE_VAL) + number_in("/proc/self/status", "RssAnon:", 0);
    return (int64_t)fmin(usable_memory(), KIB * kibibytes);
}

bool backend_count(int *count, struct error *error)
{
    *count = 1;
    return true;
}

bool backend_start(int index, int threads, struct backend *backend, struct error *error)
{
    thread_count = threads > 0 ? threads : omp_get_max_threads();
    *backend = (struct backend){.machine.threads = thread_count, .memory = (int64_t)usable_memory()};
    snprintf(backend->model, sizeof backend->model, "%d thread%s", thread_count, thread_count == 1 ? "" : "s");
    snprintf(backend->libraries, sizeof backend->libraries, "%s, glibc %s", fftw_version, gnu_get_libc_version());
    return true;
}

struct device *backend_open(struct arena *arena, bool urgent, struct error *error)
{
    struct device *device = arena_alloc(arena, sizeof *device);
    *device = (struct device){&cpu_ops, arena, error};
    return device;
}

bool backend_is_sound(void)
{
    return true;
}
