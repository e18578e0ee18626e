/* Several steps of a 3D box in one pass over memory. The plain twin is box_stepped().
 *
 * Layout. A block takes a tile of the two fast axes, and sweeps it along a stretch of the slow one. The steps form a
 * pipeline: as a plane arrives from memory, the first stage has all it needs to step the plane before, and hands that
 * to the second stage, and so on. A thread has a patch of each stage's plane in its registers. It gets the cells to its
 * left and right by shuffles, and the rows above and below through shared memory, with one barrier for each plane.
 *
 * Speed. Arithmetic, at about 11 operations for each cell and step, halos included. Registers limit the size of a tile,
 * and with it the share of its cells that it owns. */
#pragma once

#include "gpu/heat/steps/box.cuh"

/* A patch is ROWS by WIDTH cells, and a tile BANDS by LANES patches. Planes are asked for so many AHEAD. A shape that
 * SKIPS the stages that the pipeline has not reached yet gains in short stretches, and pays with a branch in each. */
template <class Real_, int STEPS_, int ROWS_, int WIDTH_, int BANDS_, int LANES_, int AHEAD_, int BLOCKS_, bool SKIPS_>
struct sweep_shape {
    using Real = Real_;
    using row = cell_pack<Real, WIDTH_>;
    static constexpr int STEPS = STEPS_, ROWS = ROWS_, WIDTH = WIDTH_, BANDS = BANDS_, LANES = LANES_, AHEAD = AHEAD_;
    static constexpr int THREADS = BANDS * LANES, BLOCKS = BLOCKS_;
    static constexpr bool SKIPS = SKIPS_;

    /* In shared memory each stage has every patch's first row, then every patch's last, for two planes in turn. */
    static constexpr int STAGE_ROWS = 2 * THREADS, PLANE_ROWS = STEPS * STAGE_ROWS;
    static constexpr int SHARED_BYTES = 2 * PLANE_ROWS * sizeof(row);

    static_assert(THREADS % WARP == 0 && WARP % LANES == 0 && LANES > 1 && 2 % AHEAD == 0);
};

template <class Shape>
struct sweep_patch {
    typename Shape::row rows[Shape::ROWS];
};

/* One thread's part in a sweep. */
template <class Shape>
struct sweeper {
    using Real = typename Shape::Real;
    using row = typename Shape::row;
    using patch = sweep_patch<Shape>;
    static constexpr int STEPS = Shape::STEPS, ROWS = Shape::ROWS, WIDTH = Shape::WIDTH, LANES = Shape::LANES;

    const heat_box &box;
    const step_rates<Real> &rates;
    const Real gain;

    int planes, row_length;
    int first_plane, end_plane; /* that it owns */
    int y, z;                   /* of its patch */
    unsigned owned_rows, owned_columns;
    unsigned ghosts;            /* a bit for each face with a law that its patch touches, in any plane */
    int row_above, row_below;   /* in a stage's shared memory. At the tile's edge it is the patch's own. */
    Real rate_left, rate_right; /* 0 at the tile's edge */

    /* Each stage's plane, and as much of its change as is known. */
    patch held[STEPS], changes[STEPS];
    box_ledger ledger;

    template <class Visit>
    static __device__ __forceinline__ void for_each_cell(Visit visit)
    {
#pragma unroll
        for (int cell = 0; cell < ROWS * WIDTH; cell++)
            visit(cell / WIDTH, cell % WIDTH);
    }

    /* A bit for each of `count` cells from `first` that the tile owns. */
    static __device__ unsigned owned_among(const tile_span &span, int first, int count)
    {
        int low = min(max(span.first_owned - first, 0), count), high = min(max(span.end_owned - first, 0), count);
        return (1U << high) - (1U << low);
    }

    __device__ __forceinline__ void find_place(const box_tiling &tiling)
    {
        const int thread = int(threadIdx.x), band = thread / LANES, lane = thread % LANES;
        const tile_span along_y = tiling.axes[1].span(tiling.tile_of_block(1));
        const tile_span along_z = tiling.axes[2].span(tiling.tile_of_block(2));
        planes = tiling.axes[0].cells;
        row_length = tiling.axes[2].cells;
        first_plane = tiling.tile_of_block(0) * tiling.axes[0].extent;
        end_plane = min(first_plane + tiling.axes[0].extent, planes);
        y = along_y.start + band * ROWS;
        z = along_z.start + lane * WIDTH;
        owned_rows = owned_among(along_y, y, ROWS);
        owned_columns = owned_among(along_z, z, WIDTH);
        const unsigned touched = 3 | (along_y.at_min && band == 0) << 2 |
                                 (along_y.at_max && band == Shape::BANDS - 1) << 3 |
                                 (along_z.at_min && lane == 0) << 4 | (along_z.at_max && lane == LANES - 1) << 5;
#pragma unroll
        for (int side = 0; side < HEAT_SIDES; side++)
            ghosts |= touched & (box.faces[side].accounts > 0) << side;
        rate_left = lane > 0 ? rates.along[2] : 0;
        rate_right = lane < LANES - 1 ? rates.along[2] : 0;
        row_above = band > 0 ? Shape::THREADS + thread - LANES : thread;
        row_below = band < Shape::BANDS - 1 ? thread + LANES : Shape::THREADS + thread;
    }

    /* `first` is the patch's first cell in some plane. */
    __device__ __forceinline__ void load(const Real *first, patch &cells) const
    {
        if (row_length % WIDTH == 0) {
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                cells.rows[r] = *reinterpret_cast<const row *>(first + int64_t(r) * row_length);
        } else {
            for_each_cell([&](int r, int w) { cells.rows[r].at[w] = first[int64_t(r) * row_length + w]; });
        }
    }

    /* The halo is a whole number of patches wide, so if the rows are too, a patch's row is owned whole or not at all.
     */
    __device__ __forceinline__ void store(Real *first, const patch &cells) const
    {
        if (row_length % WIDTH == 0) {
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                if (owned_columns && (owned_rows >> r & 1))
                    *reinterpret_cast<row *>(first + int64_t(r) * row_length) = cells.rows[r];
        } else {
            for_each_cell([&](int r, int w) {
                if (owned_columns >> w & owned_rows >> r & 1)
                    first[int64_t(r) * row_length + w] = cells.rows[r].at[w];
            });
        }
    }

    /* The rows that a stage reads when this plane arrives. */
    static __device__ row *shared_for(row *shared, int arriving, int stage)
    {
        return shared + (arriving & 1) * Shape::PLANE_ROWS + stage * Shape::STAGE_ROWS;
    }

    static __device__ void share(const patch &cells, row *shared)
    {
        shared[threadIdx.x] = cells.rows[0];
        shared[Shape::THREADS + threadIdx.x] = cells.rows[ROWS - 1];
    }

    __device__ bool owns_plane(int plane) const
    {
        return plane >= first_plane && plane < end_plane;
    }

    __device__ __forceinline__ Real ghost_gain(int side, Real T, bool is_owned)
    {
        return ledger.ghost_gain(box.faces[side], box.rate[side / 2], T, is_owned);
    }

    /* In these three, `newest` is the first stage's plane. */
    __device__ __forceinline__ void add_ghost_planes(int newest)
    {
#pragma unroll 1
        for (int side = 0; side < 2; side++) {
            const int plane = side == 0 ? 0 : planes - 1;
            const unsigned rows = owns_plane(plane) ? owned_rows : 0;
#pragma unroll
            for (int stage = 0; stage < STEPS; stage++)
                if ((ghosts >> side & 1) && newest - stage == plane)
                    for_each_cell([&](int r, int w) {
                        changes[stage].rows[r].at[w] +=
                            ghost_gain(side, held[stage].rows[r].at[w], rows >> r & owned_columns >> w & 1);
                    });
        }
    }

    __device__ __forceinline__ void add_ghost_row(int newest, int side, int r)
    {
#pragma unroll
        for (int stage = 0; stage < STEPS; stage++) {
            const unsigned columns = owns_plane(newest - stage) ? owned_columns : 0;
#pragma unroll
            for (int w = 0; w < WIDTH; w++)
                changes[stage].rows[r].at[w] += ghost_gain(side, held[stage].rows[r].at[w], columns >> w & 1);
        }
    }

    /* A warp may have both ends of its rows, and takes them together. */
    __device__ __forceinline__ void add_ghost_column(int newest)
    {
        const bool at_max = ghosts >> 5 & 1;
        const box_face face = box.faces[at_max ? 5 : 4];
#pragma unroll
        for (int stage = 0; stage < STEPS; stage++) {
            const unsigned rows = owns_plane(newest - stage) ? owned_rows : 0;
#pragma unroll
            for (int r = 0; r < ROWS; r++) {
                const Real *T = held[stage].rows[r].at;
                Real gained = ledger.ghost_gain(face, box.rate[2], at_max ? T[WIDTH - 1] : T[0], rows >> r & 1);
                if (at_max)
                    changes[stage].rows[r].at[WIDTH - 1] += gained;
                else
                    changes[stage].rows[r].at[0] += gained;
            }
        }
    }

    /* All else treats the faces as insulated. */
    __device__ __forceinline__ void add_ghosts(int newest)
    {
        if (newest < STEPS || newest >= planes - 1)
            add_ghost_planes(newest);
        if (ghosts >> 2 & 1)
            add_ghost_row(newest, 2, 0);
        if (ghosts >> 3 & 1)
            add_ghost_row(newest, 3, ROWS - 1);
        if (ghosts >> 4)
            add_ghost_column(newest);
    }

    /* What one cell gains the other loses, and both work it out from the same difference. */
    static __device__ __forceinline__ void exchange(Real rate, Real T, Real other, Real &change, Real &other_change)
    {
        change = fma(rate, other - T, change);
        other_change = fma(-rate, other - T, other_change);
    }

    __device__ __forceinline__ void add_own_plane(const patch &cells, const row *shared, patch &gains) const
    {
        const row above = shared[row_above], below = shared[row_below];
        auto T = [&](int r, int w) { return cells.rows[r].at[w]; };
        auto change = [&](int r, int w) -> Real & { return gains.rows[r].at[w]; };
        auto take = [&](int r, int w, Real rate, Real other) {
            change(r, w) = fma(rate, other - T(r, w), change(r, w));
        };
        for_each_cell([&](int r, int w) {
            if (r + 1 < ROWS)
                exchange(rates.along[1], T(r, w), T(r + 1, w), change(r, w), change(r + 1, w));
            if (w + 1 < WIDTH)
                exchange(rates.along[2], T(r, w), T(r, w + 1), change(r, w), change(r, w + 1));
        });
#pragma unroll
        for (int w = 0; w < WIDTH; w++) {
            take(0, w, rates.along[1], above.at[w]);
            take(ROWS - 1, w, rates.along[1], below.at[w]);
        }
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            take(r, 0, rate_left, __shfl_up_sync(~0U, T(r, WIDTH - 1), 1, LANES));
            take(r, WIDTH - 1, rate_right, __shfl_down_sync(~0U, T(r, 0), 1, LANES));
        }
    }

    /* The plane after a stage's own completes its step, and takes its place. `passing` becomes the stepped one. */
    __device__ __forceinline__ void add_next_plane(int stage, int plane, patch &passing)
    {
        const Real rate = plane >= 0 && plane < planes - 1 ? rates.along[0] : 0;
        for_each_cell([&](int r, int w) {
            Real T = held[stage].rows[r].at[w], change = changes[stage].rows[r].at[w];
            held[stage].rows[r].at[w] = passing.rows[r].at[w];
            changes[stage].rows[r].at[w] = gain;
            exchange(rate, T, passing.rows[r].at[w], change, changes[stage].rows[r].at[w]);
            passing.rows[r].at[w] = T + change;
        });
    }

    /* Feeds plane number `arriving` to the pipeline, and replaces it by the one that comes out, STEPS planes back.
     * Until the pipeline is full, and beyond the faces, the stages work on finite numbers that reach no cell that is
     * owned. */
    __device__ __forceinline__ void advance(int arriving, patch &passing, row *shared)
    {
        add_ghosts(arriving - 1);
#pragma unroll
        for (int stage = 0; stage < STEPS; stage++) {
            const int plane = arriving - 1 - stage;
            const bool matters = !Shape::SKIPS || plane >= max(first_plane - (STEPS - 1 - stage), 0);
            share(passing, shared_for(shared, arriving + 1, stage));
            if (matters)
                add_own_plane(held[stage], shared_for(shared, arriving, stage), changes[stage]);
            add_next_plane(stage, plane, passing);
            if (!matters)
                break;
        }
    }

    __device__ __forceinline__ void sweep(const Real *from, Real *to, row *shared)
    {
        const int64_t plane_size = box.mesh.cells[1] * box.mesh.cells[2], corner = int64_t(y) * row_length + z;
        const int start = max(first_plane - STEPS, 0), end = end_plane + STEPS, last_loaded = min(end, planes) - 1;
        auto ask = [&](int plane, patch &cells) {
            load(from + (min(plane, last_loaded) * plane_size + corner), cells);
        };
        patch asked[Shape::AHEAD];
#pragma unroll
        for (int turn = 0; turn < Shape::AHEAD; turn++)
            ask(start + turn, asked[turn]);

            /* What another kernel left here might not be finite. */
#pragma unroll
        for (int stage = 0; stage < STEPS; stage++)
            share(held[stage], shared_for(shared, start, stage));

            /* With two planes to a round, most values can stay in the registers where they were made. */
#pragma unroll 1
        for (int round = start; round < end; round += 2) {
#pragma unroll
            for (int turn = 0; turn < 2; turn++) {
                const int arriving = round + turn;
                if (arriving == end)
                    return;
                patch passing = asked[turn % Shape::AHEAD];
                ask(arriving + Shape::AHEAD, asked[turn % Shape::AHEAD]);
                __syncthreads();
                advance(arriving, passing, shared);
                if (arriving - STEPS >= first_plane)
                    store(to + ((arriving - STEPS) * plane_size + corner), passing);
            }
        }
    }

    __device__ __forceinline__ void settle() const
    {
        const unsigned planes_not_owned = (first_plane > 0) | (end_plane < planes) << 1;
        if (owned_rows && owned_columns)
            ledger.pay_into(box_own_account(box, ghosts & ~planes_not_owned, first_plane,
                                            y + __ffs(int(owned_rows)) - 1, z + __ffs(int(owned_columns)) - 1));
    }
};

/* `from` is not __restrict__, which would let its loads move ahead of the wait. */
template <class Shape, class Real = typename Shape::Real>
__global__ void __launch_bounds__(Shape::THREADS, Shape::BLOCKS)
    sweep_kernel(const __grid_constant__ heat_box box, const box_tiling tiling,
                 const __grid_constant__ step_rates<Real> rates, Real gain, const Real *from, Real *to)
{
    extern __shared__ __align__(16) char sweep_memory[];
    sweeper<Shape> thread = {box, rates, gain};
    thread.find_place(tiling);
    await_launch_before();
    thread.sweep(from, to, reinterpret_cast<typename Shape::row *>(sweep_memory));
    thread.settle();
}
