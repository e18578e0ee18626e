/* An atom's neighbours, one for each thread of a warp at a time. The warp tests 32 candidates at once, and queues those
 * that are near. No list of neighbours is ever stored, so their number has no limit. A block is one warp. */
#pragma once

#include "gpu/descriptors/descriptors.cuh"

enum { QUEUE_LENGTH = 2 * WARP };

/* In shared memory. */
struct neighbour_queue {
    visit visits[WARP]; /* a thread works out each */
    double apart[3][QUEUE_LENGTH];
    int32_t atoms[QUEUE_LENGTH];
};

/* The same in every thread. */
struct finder {
    int32_t atom;
    int32_t visit = 0, visit_count = 1; /* which the first visits put right */
    int32_t tested = 0;                 /* of that visit's members */
    unsigned queued = 0, taken = 0;
};

struct neighbour {
    double apart[3];
    int32_t atom; /* for a thread with no neighbour, the atom itself */
    bool is_present;
};

__device__ __forceinline__ void list_visits(finder &finder, neighbour_queue &queue, const cell_lists &lists)
{
    search search = search_around(&lists, finder.atom);
    finder.visit_count = search_visits(&search);
    __syncwarp();
    if (finder.visit + int(threadIdx.x) < finder.visit_count)
        queue.visits[threadIdx.x] = search_visit(&lists, &search, finder.visit + int(threadIdx.x));
    __syncwarp();
}

__device__ __forceinline__ void test_candidates(finder &finder, neighbour_queue &queue, const centres &centres)
{
    const visit &visit = queue.visits[finder.visit % WARP];
    int32_t place = visit.first + finder.tested + int(threadIdx.x);
    int32_t member = place < visit.end ? centres.cells.members[place] : finder.atom;
    double apart[3];
    bool is_near = visit_finds(&centres.cells, &visit, member, centres.basis.cutoff, apart) && place < visit.end;
    unsigned near = __ballot_sync(~0U, is_near);
    if (is_near) {
        unsigned slot = (finder.queued + __popc(near & ((1U << threadIdx.x) - 1))) % QUEUE_LENGTH;
        for (int axis = 0; axis < 3; axis++)
            queue.apart[axis][slot] = apart[axis];
        queue.atoms[slot] = member;
    }
    finder.queued += __popc(near);
    finder.tested += WARP;
    if (visit.first + finder.tested >= visit.end) {
        finder.visit++;
        finder.tested = 0;
    }
}

/* How many threads, from the first, have a neighbour. It is 0 once there are no more. */
__device__ __forceinline__ int find_next(finder &finder, neighbour_queue &queue, const centres &centres,
                                         neighbour &found)
{
    __syncwarp();
    while (finder.queued - finder.taken < WARP && finder.visit < finder.visit_count) {
        if (finder.visit % WARP == 0 && finder.tested == 0)
            list_visits(finder, queue, centres.cells);
        test_candidates(finder, queue, centres);
    }
    __syncwarp();
    unsigned count = min(finder.queued - finder.taken, unsigned(WARP));
    unsigned slot = (finder.taken + threadIdx.x) % QUEUE_LENGTH;
    found = {{0, 0, 1}, finder.atom, false};
    if (threadIdx.x < count)
        found = {{queue.apart[0][slot], queue.apart[1][slot], queue.apart[2][slot]}, queue.atoms[slot], true};
    finder.taken += count;
    return int(count);
}
