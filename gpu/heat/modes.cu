/* A uniform body's modes with cuFFT. */
#include "gpu/fft.cuh"

extern "C" {
#include "sim/heat/modes/ops.h"
}

struct modes_transforms {
    gpu_device *gpu;
    const modes_axis *axes;
    fft *ffts[3];
    complex128 *packed;
};

static bool tabulate(device *device, const modes_axis *shared)
{
    modes_axis axis = *shared;
    return gpu_for_each(gpu_of(device), modes_table_size(&axis),
                        [=] __device__(int64_t index) { modes_tabulate(&axis, index); });
}

/* Lines that lie side by side in the body do so when packed too, and then no kernel has to transpose. */
POINTWISE bool is_interleaved(const modes_axis &axis)
{
    return axis.stride > 1 && modes_pair_count(&axis) > 1;
}

static modes_transforms *plan(device *device, const modes_axis axes[3])
{
    auto transforms = static_cast<modes_transforms *>(arena_alloc(device->arena, sizeof(modes_transforms)));
    *transforms = {gpu_of(device), axes};
    fft_shape shapes[3];
    int count = 0;
    int64_t values = 0;
    for (const modes_axis *axis = axes; axis < axes + 3; axis++) {
        if (axis->cells == 1)
            continue;
        shapes[count++] = {1, {axis->cells}, modes_pair_count(axis), false, is_interleaved(*axis)};
        values = GREATER(values, axis->cells * modes_pair_count(axis));
    }

    fft *opened[3];
    transforms->packed = static_cast<complex128 *>(device->ops->allocate(device, size_t(values) * sizeof(complex128)));
    if (!transforms->packed || !fft_open(transforms->gpu, shapes, count, opened))
        return nullptr;
    for (int axis = 0, next = 0; axis < 3; axis++)
        transforms->ffts[axis] = axes[axis].cells > 1 ? opened[next++] : nullptr;
    return transforms;
}

struct packed_place {
    int64_t pair, m;
    int64_t step; /* from one m to the next */
};

static __device__ packed_place place_of(const modes_axis &axis, int64_t index)
{
    int64_t pairs = modes_pair_count(&axis);
    if (is_interleaved(axis))
        return {index % pairs, index / pairs, pairs};
    return {index / axis.cells, index % axis.cells, 1};
}

static bool transform(modes_transforms *transforms, int which, modes_direction direction, double *array)
{
    modes_axis axis = transforms->axes[which];
    complex128 *packed = transforms->packed;
    auto pack = [=] __device__(int64_t index) {
        packed_place place = place_of(axis, index);
        packed[index] = modes_pack(&axis, direction, modes_pair_at(&axis, array, place.pair), place.m);
    };
    auto unpack = [=] __device__(int64_t index) {
        packed_place place = place_of(axis, index);
        const complex128 *line = packed + (index - place.m * place.step);
        modes_unpack(&axis, direction, modes_pair_at(&axis, array, place.pair), place.m, line, place.step);
    };
    int64_t size = axis.cells * modes_pair_count(&axis);
    return gpu_for_each(transforms->gpu, size, pack) && fft_run(transforms->ffts[which], packed, -1) &&
           gpu_for_each(transforms->gpu, size, unpack);
}

static bool weigh(device *device, const modes_weighing *shared, tally *lag)
{
    modes_weighing weighing = *shared;
    return gpu_tally(gpu_of(device), modes_box_size(weighing.counts), lag,
                     [=] __device__(int64_t index, tally * own) { modes_weigh(&weighing, index, own); });
}

/* An expansion's thread has one column and a tile of rows, so each value that it reads of `from` serves all those rows.
 * Threads go across a band of columns, then down the tiles, and only then to the next band, which keeps a band of
 * `from` in the L2 cache. The speed is then that of reading `base` and `initial` and writing `to`. */
struct tiling {
    int64_t width, tiles, bands;
};

template <class Real>
static __device__ void expand_tile(const modes_expansion &task, int64_t outer, int64_t row, int64_t column)
{
    int rows = int(LESSER(task.axis.cells - row, int64_t(MODES_TILE)));
    int64_t first = (outer * task.axis.cells + row) * task.inner + column;
    double sums[MODES_TILE];
    Real initial[MODES_TILE]; /* on its way from memory while the terms are added */
#pragma unroll
    for (int i = 0; i < MODES_TILE; i++) {
        sums[i] = task.base && i < rows ? task.base[first + i * task.inner] : 0;
        initial[i] = task.initial && i < rows ? static_cast<const Real *>(task.initial)[first + i * task.inner] : 0;
    }

    const double *from = task.from + outer * task.terms * task.inner + column;
    const double *basis = task.axis.basis + row;
#pragma unroll 2
    for (int term = 0; term < int(task.terms); term++) {
        double size = from[term * task.inner];
        auto values = reinterpret_cast<const double2 *>(basis + term * modes_basis_stride(&task.axis));
#pragma unroll
        for (int i = 0; i < MODES_TILE / 2; i++) {
            double2 two = values[i];
            sums[2 * i] += two.x * size;
            sums[2 * i + 1] += two.y * size;
        }
    }

#pragma unroll
    for (int i = 0; i < MODES_TILE; i++)
        if (i < rows)
            static_cast<Real *>(task.to)[first + i * task.inner] = Real(initial[i] + sums[i]);
}

template <class Real>
static __global__ void __launch_bounds__(LOOP_THREADS, 2)
    expand_kernel(const __grid_constant__ modes_expansion task, tiling tiling)
{
    int64_t index = int64_t(blockIdx.x) * LOOP_THREADS + threadIdx.x;
    int64_t tile = index / tiling.width;
    int64_t band = tile / tiling.tiles;
    int64_t outer = band / tiling.bands;
    int64_t column = band % tiling.bands * tiling.width + index % tiling.width;
    if (outer < task.outer && column < task.inner)
        expand_tile<Real>(task, outer, tile % tiling.tiles * MODES_TILE, column);
}

static bool expand(device *device, const modes_expansion *task)
{
    gpu_device *gpu = gpu_of(device);
    int64_t width = LESSER(task->inner, int64_t(LOOP_THREADS));
    tiling tiling = {width, DIVIDE_UP(task->axis.cells, MODES_TILE), DIVIDE_UP(task->inner, width)};
    auto blocks = unsigned(DIVIDE_UP(task->outer * tiling.bands * tiling.tiles * width, LOOP_THREADS));
    if (task->is_single)
        expand_kernel<float><<<blocks, LOOP_THREADS, 0, gpu->stream>>>(*task, tiling);
    else
        expand_kernel<double><<<blocks, LOOP_THREADS, 0, gpu->stream>>>(*task, tiling);
    return gpu_launched(gpu);
}

extern "C" const modes_ops heat_modes_ops = {tabulate, plan, transform, weigh, expand};
