/* One step of any solid, in columns. The plain twin is heat_conducted().
 *
 * Most blocks lie deep in one material. They are marked once, and then need neither the cells' kinds nor more
 * arithmetic than a box. The others look up each pair of kinds in a table, and those look-ups bound their speed. Only
 * properties that vary from cell to cell cost divisions. */
#include "gpu/heat/steps/columns.cuh"

/* Four cells abreast need more registers than seven blocks would leave. */
template <int WIDTH>
using kinds_shape = column_shape<WIDTH == 4 ? 3 : 2, WIDTH, 128, WIDTH == 4 ? 4 : 7>;
using varying_shape = column_shape<2, 1, 256, 3>;

enum { MIXED = HEAT_MOST_KINDS };

/* A block copies the tables of up to so many kinds to shared memory, where a look-up costs less. */
enum { MOST_SHARED_KINDS = 15 };

/* The arrays are on the device. */
struct kind_tables {
    uint16_t *of_block;   /* the kind of a block and all that touch it, or MIXED. NULL if the solid has one kind. */
    double *between;      /* [kind][kind], the conductivity */
    double *per_capacity; /* 1/ρc, or 0 for a fluid. It follows `between` in memory. */
};

struct conductor {
    gpu_device *gpu;
    kind_tables tables;
};

__device__ inline unsigned thread_number()
{
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

/* A thread beyond the mesh must stay for its block's barriers. It gets an empty column, which loads the mesh's first
 * cells and stores nothing. */
template <class Shape>
__device__ __forceinline__ mesh_column<Shape> column_or_empty(const column_grid &grid)
{
    mesh_column<Shape> column;
    return column.find(grid) ? column : mesh_column<Shape>{};
}

template <class Shape>
__global__ void __launch_bounds__(Shape::THREADS)
    mark_kernel(const column_grid grid, const uint8_t *kinds, uint16_t *of_block)
{
    const mesh_column<Shape> column = column_or_empty<Shape>(grid);
    const neighbourhood<uint8_t, Shape> kind = column.load(kinds);
    bool is_mixed = false;
    column.for_each_cell([&](int k, int w) {
#pragma unroll
        for (int side = 0; side < HEAT_SIDES; side++)
            is_mixed |= kind.beside(k, w, side) != kind.at(k, w);
    });
    is_mixed = __syncthreads_or(is_mixed && column.depth > 0);
    if (thread_number() == 0)
        of_block[grid.block_number()] = is_mixed ? uint16_t(MIXED) : kind.at(0, 0);
}

/* W/m³ from a cell's neighbours. between(side) is the conductivity across a side. */
template <class Real, class Shape, class Between>
__device__ __forceinline__ double gain_from_neighbours(const heat_mesh &mesh, const neighbourhood<Real, Shape> &T,
                                                       int k, int w, Between between)
{
    auto through = [&](int side) { return between(side) * (T.beside(k, w, side) - T.at(k, w)); };
    auto along = [&](int axis) {
        return mesh.per_spacing[axis] * mesh.per_spacing[axis] * (through(2 * axis) + through(2 * axis + 1));
    };
    return along(0) + along(1) + along(2);
}

template <class Real, class Shape>
__device__ __forceinline__ double source_of(const heat_solid &solid, const mesh_column<Shape> &column, int k, int w)
{
    return solid.source ? column.load_plane(static_cast<const Real *>(solid.source), k).at[w] : solid.uniform_source;
}

template <class Real, class Shape>
__device__ __forceinline__ void conduct_within(const heat_solid &solid, const kind_tables &tables, int kind,
                                               const mesh_column<Shape> &column, const neighbourhood<Real, Shape> &T,
                                               double step, cell_pack<Real, Shape::WIDTH> *next)
{
    const double per_capacity = __ldg(&tables.per_capacity[kind]), heating = step * per_capacity;
    const double spreading = heating * __ldg(&solid.properties[CONDUCTIVITY].of_kind[kind]);
    auto rate = [&](int axis) {
        return Real(spreading * (solid.mesh.per_spacing[axis] * solid.mesh.per_spacing[axis]));
    };
    const step_rates<Real> rates = {{rate(0), rate(1), rate(2)}};
    const Real gain = solid.source ? 0 : Real(heating * solid.uniform_source);
    column.for_each_cell(
        [&](int k, int w) { next[k].at[w] = rates.change(gain, T.bend(k, w, 0), T.bend(k, w, 1), T.bend(k, w, 2)); });
    if (solid.source)
        column.for_each_cell(
            [&](int k, int w) { next[k].at[w] += Real(heating * source_of<Real>(solid, column, k, w)); });
    column.for_each_cell([&](int k, int w) { next[k].at[w] = per_capacity == 0 ? 0 : T.at(k, w) + next[k].at[w]; });
}

/* All the block's threads must call this. */
__device__ __forceinline__ kind_tables shared_copy_of(const kind_tables &tables, unsigned kind_count)
{
    __shared__ double copy[MOST_SHARED_KINDS * (MOST_SHARED_KINDS + 1)];
#pragma unroll 1
    for (unsigned i = thread_number(); i < kind_count * (kind_count + 1); i += blockDim.x * blockDim.y * blockDim.z)
        copy[i] = __ldg(&tables.between[i]);
    __syncthreads();
    return {tables.of_block, copy, copy + kind_count * kind_count};
}

template <class Real, class Shape>
__device__ __forceinline__ void conduct_across(const heat_solid &solid, const kind_tables &tables,
                                               const neighbourhood<uint8_t, Shape> &kinds,
                                               const mesh_column<Shape> &column, const neighbourhood<Real, Shape> &T,
                                               double step, cell_pack<Real, Shape::WIDTH> *next)
{
    column.for_each_cell([&](int k, int w) {
        const unsigned kind = kinds.at(k, w);
        /* The cell nearer the origin comes first, so that the two cells at a face share one look-up. */
        auto between = [&](int side) {
            const unsigned other = kinds.beside(k, w, side);
            return tables.between[side % 2 ? kind * solid.kind_count + other : other * solid.kind_count + kind];
        };
        double per_capacity = tables.per_capacity[kind];
        double gain = source_of<Real>(solid, column, k, w) + gain_from_neighbours(solid.mesh, T, k, w, between);
        Real stepped = Real(T.at(k, w) + step * per_capacity * gain);
        next[k].at[w] = per_capacity == 0 ? 0 : stepped;
    });
}

template <class Real, class Shape, bool SHARES_TABLES>
__global__ void __launch_bounds__(Shape::THREADS, Shape::BLOCKS)
    kinds_kernel(const column_grid grid, const __grid_constant__ heat_solid solid, const kind_tables tables,
                 const Real *__restrict__ from, Real *__restrict__ to, double step)
{
    const mesh_column<Shape> column = column_or_empty<Shape>(grid);
    const int kind = tables.of_block ? __ldg(&tables.of_block[grid.block_number()]) : 0;
    const neighbourhood<Real, Shape> T = column.load(from);
    cell_pack<Real, Shape::WIDTH> next[Shape::DEPTH];
    if (kind == MIXED) {
        const neighbourhood<uint8_t, Shape> kinds = column.load(solid.kinds);
        conduct_across(solid, SHARES_TABLES ? shared_copy_of(tables, solid.kind_count) : tables, kinds, column, T, step,
                       next);
    } else {
        conduct_within(solid, tables, kind, column, T, step, next);
    }
    column.store(to, next);
}

template <class Real, class Shape>
__global__ void __launch_bounds__(Shape::THREADS, Shape::BLOCKS)
    varying_kernel(const column_grid grid, const __grid_constant__ heat_solid solid, const kind_tables tables,
                   const Real *__restrict__ from, Real *__restrict__ to, double step)
{
    mesh_column<Shape> column;
    if (!column.find(grid))
        return;
    const neighbourhood<Real, Shape> T = column.load(from);
    cell_pack<Real, Shape::WIDTH> next[Shape::DEPTH];
    auto conduct = [&](auto between) {
        column.for_each_cell([&](int k, int w) {
            unsigned index = column.planes[k + 1] + w;
            double gain = source_of<Real>(solid, column, k, w) +
                          gain_from_neighbours(solid.mesh, T, k, w, [&](int side) { return between(k, w, side); });
            Real stepped = Real(T.at(k, w) + step / heat_capacity(&solid, index) * gain);
            next[k].at[w] = heat_is_fluid(&solid, index) ? 0 : stepped;
        });
    };
    if (const Real *of_cell = static_cast<const Real *>(solid.properties[CONDUCTIVITY].of_cell)) {
        const neighbourhood<Real, Shape> conductivity = column.load(of_cell);
        conduct([&](int k, int w, int side) {
            return conductivity_between(conductivity.at(k, w), conductivity.beside(k, w, side));
        });
    } else {
        const neighbourhood<uint8_t, Shape> kinds =
            solid.kinds ? column.load(solid.kinds) : neighbourhood<uint8_t, Shape>{};
        conduct([&](int k, int w, int side) {
            return tables.between[kinds.at(k, w) * solid.kind_count + kinds.beside(k, w, side)];
        });
    }
    column.store(to, next);
}

/* Returns use(Real(), Shape()) for the columns of the blocks in which this mesh's kinds are marked. */
template <class Use>
static bool in_kinds_shape(const heat_mesh &mesh, Use use)
{
    if (mesh.is_single)
        return mesh.cells[2] % 4 == 0 ? use(float(), kinds_shape<4>()) : use(float(), kinds_shape<1>());
    return mesh.cells[2] % 2 == 0 ? use(double(), kinds_shape<2>()) : use(double(), kinds_shape<1>());
}

template <class Shape>
static bool mark_blocks(conductor *conductor, const heat_solid *solid, Shape)
{
    const dim3 all = blocks_over<Shape>(solid->mesh).all;
    size_t bytes = size_t(all.x) * all.y * all.z * sizeof(uint16_t);
    device *device = &conductor->gpu->device;
    uint16_t *of_block = conductor->tables.of_block = static_cast<uint16_t *>(device->ops->allocate(device, bytes));
    return of_block && launch_columns<Shape>(conductor->gpu, solid->mesh, mark_kernel<Shape>, solid->kinds, of_block);
}

static bool fill_tables(gpu_device *gpu, const heat_solid solid, const kind_tables tables)
{
    return gpu_for_each(gpu, solid.kind_count * solid.kind_count, [=] __device__(int64_t pair) {
        int kind = int(pair) / solid.kind_count, other = int(pair) % solid.kind_count;
        auto property = [&](int which, int of) { return solid.properties[which].of_kind[of]; };
        tables.between[pair] = conductivity_between(property(CONDUCTIVITY, kind), property(CONDUCTIVITY, other));
        if (other == 0 && property(CONDUCTIVITY, kind) != 0)
            tables.per_capacity[kind] = 1 / (property(DENSITY, kind) * property(SPECIFIC_HEAT, kind));
    });
}

conductor *gpu_open_conductor(device *device, const heat_solid *solid)
{
    conductor *opened = static_cast<conductor *>(arena_alloc(device->arena, sizeof *opened));
    opened->gpu = gpu_of(device);
    size_t pairs = solid->kind_count * solid->kind_count;
    double *memory = static_cast<double *>(device->ops->allocate(device, (pairs + solid->kind_count) * sizeof(double)));
    if (!memory)
        return nullptr;
    opened->tables = {nullptr, memory, memory + pairs};
    bool is_ready = fill_tables(opened->gpu, *solid, opened->tables) &&
                    (!solid->kinds || !columns_reach(solid->mesh) ||
                     in_kinds_shape(solid->mesh, [&](auto, auto shape) { return mark_blocks(opened, solid, shape); }));
    return is_ready ? opened : nullptr;
}

static bool conduct_plainly(gpu_device *gpu, const heat_solid solid, const void *from, void *to, double step)
{
    return gpu_for_each(gpu, solid.mesh.size, [=] __device__(int64_t index) {
        heat_place place = mesh_place(&solid.mesh, index);
        heat_store(&solid, to, index, heat_conducted(&solid, from, &place, step));
    });
}

bool gpu_conduct(conductor *conductor, const heat_solid *solid, const void *from, void *to, double step)
{
    if (!columns_reach(solid->mesh))
        return conduct_plainly(conductor->gpu, *solid, from, to, step);
    auto launch = [&](auto real, auto shape, auto kernel) {
        using Real = decltype(real);
        return launch_columns<decltype(shape)>(conductor->gpu, solid->mesh, kernel, *solid, conductor->tables,
                                               static_cast<const Real *>(from), static_cast<Real *>(to), step);
    };
    const struct heat_property *properties = solid->properties;
    if (properties[CONDUCTIVITY].of_cell || properties[DENSITY].of_cell || properties[SPECIFIC_HEAT].of_cell)
        return solid->mesh.is_single ? launch(float(), varying_shape(), varying_kernel<float, varying_shape>)
                                     : launch(double(), varying_shape(), varying_kernel<double, varying_shape>);
    return in_kinds_shape(solid->mesh, [&](auto real, auto shape) {
        using Real = decltype(real);
        using Shape = decltype(shape);
        bool shares_tables = solid->kind_count <= MOST_SHARED_KINDS;
        return launch(real, shape, shares_tables ? kinds_kernel<Real, Shape, true> : kinds_kernel<Real, Shape, false>);
    });
}
