/* What the CPU's operations share. */
#pragma once

#include "sim/device.h"

/* How many threads a loop over `size` light items is worth. */
int cpu_threads_for(int64_t size);

/* Adds the items from `first` up to `end` to a tally. */
typedef void cpu_tally_run(const void *context, int64_t first, int64_t end, struct tally *tally);

/* Tallies `size` items in runs that depend on the size alone, so any number of threads gives the same bits. */
void cpu_tally(cpu_tally_run *add_run, const void *context, int64_t size, struct tally *tally);

/* Moves on to the next point of a box, in C order. */
static inline void cpu_step_along(const int64_t box[3], int64_t j[3])
{
    if (++j[2] < box[2])
        return;
    j[2] = 0;
    if (++j[1] < box[1])
        return;
    j[1] = 0;
    j[0]++;
}

/* Where so many points of a grid lie, from `first` on. */
void cpu_list_points(const struct grid *grid, int64_t first, int count, double points[][3]);

/* Stores the values from `first` up to `end`. Returns the first index of one that is not finite, or `end`. */
int64_t cpu_evaluate(const struct evaluation *evaluation, int64_t first, int64_t end);

/* Has a function built a second time with wider vectors, for the processors that have them. The bits are the same. The
 * choice is made before the thread sanitizer is ready for it, and the address sanitizer leaves no loop to vectorise.
 * Clang will not pass a vector from such a function to one that is inlined in it. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define CPU_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define CPU_VECTORISED
#endif
