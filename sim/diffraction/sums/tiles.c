/* A k-d tree with no nodes: the longest side is halved again and again, always between whole tiles. */
#include "sim/diffraction/sums/tiles.h"

#include "base/draw.h"
#include "formats/geometry.h"
#include "sim/atoms/threads.h"

enum { ATOMS_FOR_A_THREAD = 4096, AXIS_SAMPLE = 256, PIVOT_SAMPLE = 31 };

/* So many atoms are ordered between two looks at whether the job goes on, and uploaded at a time. */
enum { ATOMS_AT_ONCE = 1 << 21, TILES_AT_ONCE = 2048 };

/* For an atom. */
enum { ORDERING_NANOSECONDS = 120, FILLING_NANOSECONDS = 20 };

static int longest_axis(const struct position *atoms, int64_t count)
{
    struct position sample[AXIS_SAMPLE];
    int64_t size = LESSER(count, AXIS_SAMPLE);
    for (int64_t i = 0; i < size; i++)
        sample[i] = atoms[size < count ? i * count / AXIS_SAMPLE : i];
    struct bounds bounds = bounds_of(sample, size);
    int longest = 0;
    for (int axis = 1; axis < 3; axis++)
        if (bounds.high[axis] - bounds.low[axis] > bounds.high[longest] - bounds.low[longest])
            longest = axis;
    return longest;
}

/* A coordinate that about `rank` of the atoms lie below. The sample is scattered, since files come in order. */
static double choose_pivot(const struct position *atoms, int64_t count, int axis, int64_t rank, uint64_t *seed)
{
    double sample[PIVOT_SAMPLE];
    int size = (int)LESSER(count / 128 + 1, PIVOT_SAMPLE);
    for (int i = 0; i < size; i++) {
        double value = atoms[draw_below(seed, count)].at[axis];
        int place = i;
        for (; place > 0 && sample[place - 1] > value; place--)
            sample[place] = sample[place - 1];
        sample[place] = value;
    }
    return sample[rank * size / count];
}

/* Moves the atoms below `limit` to the front, and counts them. It has no branch, which would be guessed wrong. */
static int64_t gather_below(struct position *atoms, int64_t count, int axis, double limit)
{
    int64_t below = 0;
    for (int64_t i = 0; i < count; i++) {
        bool is_below = atoms[i].at[axis] < limit;
        struct position atom = atoms[i];
        atoms[i] = atoms[below];
        atoms[below] = atom;
        below += is_below;
    }
    return below;
}

/* Hoare's selection: afterwards no atom before the split lies further along the axis than any after it. Returns it. */
static int64_t halve(struct position *atoms, int64_t count)
{
    int axis = longest_axis(atoms, count);
    int64_t split = DIVIDE_UP(count, TILE_ATOMS) / 2 * TILE_ATOMS;
    uint64_t seed = 1;
    for (int64_t low = 0, high = count; low < split && split < high;) {
        double pivot = choose_pivot(atoms + low, high - low, axis, split - low, &seed);
        int64_t edge = low + gather_below(atoms + low, high - low, axis, pivot);
        if (edge == low) /* The pivot was the least, so all that equal it are in place. */
            low += gather_below(atoms + low, high - low, axis, nextafter(pivot, HUGE_VAL));
        else if (edge <= split)
            low = edge;
        else
            high = edge;
    }
    return split;
}

static void order(struct position *atoms, int64_t count)
{
    if (count <= TILE_ATOMS)
        return;
    int64_t split = halve(atoms, count);
#pragma omp task if (count > ATOMS_FOR_A_THREAD)
    order(atoms, split);
    order(atoms + split, count - split);
}

/* Orders these clouds side by side. */
static bool order_clouds(struct position *atoms, const int64_t *sizes, int64_t cloud_count, const struct device *device)
{
    int64_t count = 0;
    for (int64_t i = 0; i < cloud_count; i++)
        count += sizes[i];
    if (!device_goes_on(device))
        return false;

    if (count > ATOMS_AT_ONCE && cloud_count > 1)
        return order_clouds(atoms, sizes, 1, device) &&
               order_clouds(atoms + sizes[0], sizes + 1, cloud_count - 1, device);
    if (count > ATOMS_AT_ONCE) {
        int64_t split = halve(atoms, count);
        return order_clouds(atoms, (int64_t[]){split, count - split}, 2, device);
    }
#pragma omp parallel num_threads(threads_for((double)count *ORDERING_NANOSECONDS))
#pragma omp single
    for (int64_t i = 0, first = 0; i < cloud_count; first += sizes[i++]) {
#pragma omp task if (sizes[i] > TILE_ATOMS)
        order(atoms + first, sizes[i]);
    }
    return true;
}

/* The places beyond its count repeat an atom, so that a vector instruction can take them harmlessly. */
static void fill_tile(struct tile *tile, const struct position *atoms, struct tile_atom *filled)
{
    struct bounds bounds = bounds_of(atoms, tile->count);
    tile->centre = bounds_middle(&bounds);
    double farthest = 0;
    for (int i = 0; i < TILE_ATOMS; i++) {
        filled[i].position = atoms[LESSER(i, tile->count - 1)];
        filled[i].square = squared_distance(filled[i].position, tile->centre);
        farthest = GREATER(farthest, filled[i].square);
    }
    tile->radius = sqrt(farthest);
}

/* For at most TILES_AT_ONCE tiles that have their counts. Returns where the atoms of the next ones begin. */
static const struct position *fill_tiles(struct tile *tiles, int64_t count, const struct position *atoms,
                                         struct tile_atom *filled)
{
    int firsts[TILES_AT_ONCE + 1] = {0};
    for (int64_t i = 0; i < count; i++)
        firsts[i + 1] = firsts[i] + tiles[i].count;
#pragma omp parallel for num_threads(threads_for(firsts[count] * FILLING_NANOSECONDS))
    for (int64_t i = 0; i < count; i++)
        fill_tile(&tiles[i], atoms + firsts[i], filled + i * TILE_ATOMS);
    return atoms + firsts[count];
}

static bool upload_tiles(const struct position *atoms, const int64_t *sizes, int64_t tile_count, struct device *device,
                         struct arena *scratch, struct batch *batch)
{
    const size_t tile_bytes = sizeof(struct tile_atom[TILE_ATOMS]);
    struct tile *tiles = arena_array(scratch, (size_t)tile_count, sizeof *tiles, device->error);
    struct tile_atom *filled = arena_alloc(scratch, (size_t)LESSER(tile_count, TILES_AT_ONCE) * tile_bytes);
    struct tile_atom *on_device = tiles ? device->ops->allocate(device, (size_t)tile_count * tile_bytes) : NULL;
    if (!on_device)
        return false;
    for (int64_t i = 0, left = 0; i < tile_count; left -= tiles[i++].count) {
        left = left > 0 ? left : *sizes++;
        tiles[i].count = (int)LESSER(left, TILE_ATOMS);
    }
    for (int64_t first = 0; first < tile_count; first += TILES_AT_ONCE) {
        int64_t count = LESSER(tile_count - first, TILES_AT_ONCE);
        atoms = fill_tiles(tiles + first, count, atoms, filled);
        if (!device->ops->upload(device, on_device + first * TILE_ATOMS, filled, (size_t)count * tile_bytes))
            return false;
    }
    batch->atoms = on_device;
    batch->tiles = device_copy_of(device, tiles, (size_t)tile_count * sizeof *tiles);
    return batch->tiles != NULL;
}

bool tiles_make(struct position *atoms, const int64_t *sizes, int64_t cloud_count, struct device *device,
                struct batch *batch)
{
    int64_t tile_count = 0;
    for (int64_t i = 0; i < cloud_count; i++)
        tile_count += DIVIDE_UP(sizes[i], TILE_ATOMS);
    struct arena scratch = {0};
    bool ok = order_clouds(atoms, sizes, cloud_count, device) &&
              upload_tiles(atoms, sizes, tile_count, device, &scratch, batch);
    arena_release(&scratch);
    return ok;
}
