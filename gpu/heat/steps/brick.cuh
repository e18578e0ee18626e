/* Many steps of a small box in each launch. The plain twin is box_stepped().
 *
 * Layout. A block takes a brick, which is a tile along all three axes. Each thread keeps a patch of it in registers,
 * and shows that to the others in shared memory, as [cell of the patch][thread]. Two such arrays take turns, so a step
 * needs one barrier. A cell's arithmetic is the same wherever it lies in a patch, so no bit depends on where launches
 * end.
 *
 * Speed. With patches of one cell, the latency of the barrier and of shared memory. With large ones, arithmetic and the
 * bandwidth of shared memory, about equally. */
#pragma once

#include "gpu/heat/steps/box.cuh"

/* A patch is DEPTH by ROWS by WIDTH cells, and a brick has at most THREADS of them. The box and the halos are a whole
 * number of patches, so a brick owns all of a patch or none. */
template <class Real_, int DEPTH, int ROWS, int WIDTH, int THREADS_>
struct brick_shape {
    using Real = Real_;
    static constexpr int CELLS = DEPTH * ROWS * WIDTH, THREADS = THREADS_;
    static constexpr int SHARED_BYTES = 2 * CELLS * THREADS * sizeof(Real);

    /* So many cells of a row are loaded together. */
    static constexpr int PACK = WIDTH % 2 ? 1 : 2;

    /* A patch whose steps can no longer reach an owned cell rests, unless that branch would spill its registers. */
    static constexpr bool SKIPS = CELLS <= 16;

    /* A large patch leaves no registers for a source of each cell's own. */
    static constexpr bool HOLDS_SOURCE = CELLS <= 8;

    static constexpr __host__ __device__ int length(int axis)
    {
        return axis == 0 ? DEPTH : axis == 1 ? ROWS : WIDTH;
    }

    static constexpr __host__ __device__ int stride(int axis)
    {
        return axis == 0 ? ROWS * WIDTH : axis == 1 ? WIDTH : 1;
    }

    static constexpr __host__ __device__ int place(int cell, int axis)
    {
        return cell / stride(axis) % length(axis);
    }

    static constexpr __host__ __device__ bool lies_on(int cell, int side)
    {
        return place(cell, side / 2) == (side % 2 ? length(side / 2) - 1 : 0);
    }

    /* From a cell on this side of the patch to the one opposite. */
    static constexpr __host__ __device__ int across(int side)
    {
        return (side % 2 ? -1 : 1) * (length(side / 2) - 1) * stride(side / 2);
    }
};

/* One thread's part of a brick. */
template <class Shape>
struct brick_patch {
    using Real = typename Shape::Real;
    using pack = cell_pack<Real, Shape::PACK>;
    static constexpr int CELLS = Shape::CELLS, PLANE = Shape::stride(0), THREADS = Shape::THREADS;

    const heat_box &box;
    const step_rates<Real> &rates;

    int thread, corner[3];
    int beyond[HEAT_SIDES]; /* in shared memory. At the brick's edge each cell is its own neighbour. */
    unsigned ghosts;        /* a bit for each side that has them */
    int remoteness;         /* in how many steps it reaches a cell that the brick owns */

    Real T[CELLS], gains[Shape::HOLDS_SOURCE ? CELLS : 1];
    heat_account booked;

    template <class Visit>
    static __device__ __forceinline__ void for_each_cell(Visit visit)
    {
#pragma unroll
        for (int cell = 0; cell < CELLS; cell++)
            visit(cell);
    }

    /* The patch is number `within` along the axis, and `stride` threads from the next. */
    __device__ __forceinline__ void find_place_along(int axis, const axis_tiling &along, int tile, int within,
                                                     int stride)
    {
        const tile_span span = along.span(tile);
        const int length = Shape::length(axis), last = along.extent / length - 1, first = span.start + within * length;
        corner[axis] = first < 0 ? first + along.cells : first >= along.cells ? first - along.cells : first;
        remoteness += max(max(span.first_owned - (first + length - 1), first - (span.end_owned - 1)), 0);
#pragma unroll
        for (int end = 0; end < 2; end++) {
            const int side = 2 * axis + end, next = end ? stride : -stride, opposite = Shape::across(side) * THREADS;
            const bool at_edge = within == end * last, closes = along.wraps && along.count == 1;
            beyond[side] = thread + (!at_edge ? opposite + next : closes ? opposite - last * next : 0);
            ghosts |= (at_edge && (end ? span.at_max : span.at_min) && box.faces[side].accounts > 0) << side;
        }
    }

    __device__ __forceinline__ void find_place(const box_tiling &tiling)
    {
        thread = int((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
        find_place_along(0, tiling.axes[0], int(blockIdx.z), int(threadIdx.z), int(blockDim.y * blockDim.x));
        find_place_along(1, tiling.axes[1], int(blockIdx.y), int(threadIdx.y), int(blockDim.x));
        find_place_along(2, tiling.axes[2], int(blockIdx.x), int(threadIdx.x), 1);
    }

    __device__ bool is_owned() const
    {
        return remoteness == 0;
    }

    __device__ __forceinline__ int index_of(int cell) const
    {
        const int rows = int(box.mesh.cells[1]), row_length = int(box.mesh.cells[2]);
        const int row = (corner[0] + Shape::place(cell, 0)) * rows + corner[1] + Shape::place(cell, 1);
        return row * row_length + corner[2] + Shape::place(cell, 2);
    }

    __device__ __forceinline__ void load(const Real *from)
    {
        for_each_cell([&](int cell) {
            if (cell % Shape::PACK == 0) {
                const pack loaded = *reinterpret_cast<const pack *>(from + index_of(cell));
#pragma unroll
                for (int w = 0; w < Shape::PACK; w++)
                    T[cell + w] = loaded.at[w];
            }
        });
        const Real *source = Shape::HOLDS_SOURCE ? static_cast<const Real *>(box.source) : nullptr;
#pragma unroll
        for (int cell = 0; cell < (Shape::HOLDS_SOURCE ? CELLS : 1); cell++)
            gains[cell] = Real(box.heating * (source ? source[index_of(cell)] : box.uniform_source));
    }

    __device__ __forceinline__ void store(Real *to) const
    {
        for_each_cell([&](int cell) {
            if (cell % Shape::PACK == 0) {
                pack stored;
#pragma unroll
                for (int w = 0; w < Shape::PACK; w++)
                    stored.at[w] = T[cell + w];
                *reinterpret_cast<pack *>(to + index_of(cell)) = stored;
            }
        });
    }

    __device__ __forceinline__ void show(Real *shared) const
    {
        for_each_cell([&](int cell) { shared[cell * THREADS + thread] = T[cell]; });
    }

    __device__ __forceinline__ void add_ghosts(int plane, Real *changes, box_ledger *ledger) const
    {
#pragma unroll
        for (int side = 0; side < HEAT_SIDES; side++) {
            if ((side < 2 && !Shape::lies_on(plane * PLANE, side)) || !(ghosts >> side & 1))
                continue;
            const double rate = box.rate[side / 2];
            box_ledger excesses;
#pragma unroll
            for (int i = 0; i < PLANE; i++) {
                if (Shape::lies_on(plane * PLANE + i, side)) {
                    const double excess = box_ghost_excess(&box.faces[side], T[plane * PLANE + i]);
                    changes[i] = Real(fma(rate, excess, double(changes[i])));
                    excesses.book(excess);
                }
            }
            ledger->net = fma(rate, excesses.net, ledger->net);
            ledger->gross = fma(rate, excesses.gross, ledger->gross);
        }
    }

    /* Neighbours in a patch share the difference between them. */
    __device__ __forceinline__ Real bend(int cell, int axis, const Real *shared) const
    {
        auto beside = [&](int side) {
            return Shape::lies_on(cell, side) ? shared[beyond[side] + cell * THREADS]
                                              : T[cell + (side % 2 ? 1 : -1) * Shape::stride(axis)];
        };
        return (beside(2 * axis + 1) - T[cell]) - (T[cell] - beside(2 * axis));
    }

    __device__ __forceinline__ void find_changes(int plane, const Real *shared, Real *changes, box_ledger *ledger) const
    {
#pragma unroll
        for (int i = 0; i < PLANE; i++)
            changes[i] = gains[Shape::HOLDS_SOURCE ? plane * PLANE + i : 0];
        if (ghosts)
            add_ghosts(plane, changes, ledger);
#pragma unroll
        for (int i = 0, cell = plane * PLANE; i < PLANE; i++, cell++)
            changes[i] = rates.change(changes[i], bend(cell, 0, shared), bend(cell, 1, shared), bend(cell, 2, shared));
    }

    /* A plane changes as soon as the next is done with it, so only two planes' changes take registers. Heat is added to
     * the account itself in each step, so its bits do not depend on where launches end either. */
    __device__ __forceinline__ void step(const Real *shared)
    {
        Real changes[2][PLANE];
        box_ledger ledger;
#pragma unroll
        for (int plane = 0; plane <= Shape::length(0); plane++) {
            if (plane < Shape::length(0))
                find_changes(plane, shared, changes[plane % 2], &ledger);
#pragma unroll
            for (int i = 0; plane > 0 && i < PLANE; i++)
                T[(plane - 1) * PLANE + i] += changes[(plane - 1) % 2][i];
        }
        if (ghosts)
            ledger.pay_into(&booked);
    }
};

/* `from` is not __restrict__, which would let its loads move ahead of the wait. */
template <class Shape, class Real = typename Shape::Real>
__global__ void __launch_bounds__(Shape::THREADS, 1)
    brick_kernel(const __grid_constant__ heat_box box, const box_tiling tiling,
                 const __grid_constant__ step_rates<Real> rates, const Real *from, Real *to, int steps)
{
    extern __shared__ __align__(16) char brick_memory[];
    brick_patch<Shape> patch = {box, rates};
    patch.find_place(tiling);
    heat_account *account =
        box_own_account(box, patch.is_owned() ? patch.ghosts : 0, patch.corner[0], patch.corner[1], patch.corner[2]);
    await_launch_before();
    patch.load(from);
    if (account)
        patch.booked = *account;
#pragma unroll 1
    for (int left = steps; left > 0; left--) {
        Real *shared = reinterpret_cast<Real *>(brick_memory) + left % 2 * Shape::CELLS * Shape::THREADS;
        patch.show(shared);
        __syncthreads();
        if (!Shape::SKIPS || patch.remoteness < left)
            patch.step(shared);
    }
    if (patch.is_owned())
        patch.store(to);
    if (account)
        *account = patch.booked;
}
