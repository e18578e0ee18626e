#include "sim/descriptors/cells.h"

#include "formats/geometry.h"
#include "sim/atoms/threads.h"
#include "sim/descriptors/cell_axes.h"

#include <string.h>

enum { NANOSECONDS_OF_AN_ATOM = 8 };

/* The arrays of struct cell_lists, in one block of memory, so that they travel together. */
struct layout {
    size_t frames, positions, frame_of, members, bucket_starts, end;
};

struct cells {
    struct device *device;
    double cutoff;
    char *on_host, *on_device;
    int32_t *first_atoms; /* [frame] */
    struct layout layout; /* of what was last sorted */
};

static struct layout layout_of(struct room room, int64_t buckets)
{
    struct layout at = {0};
    at.positions = (size_t)room.frames * sizeof(struct frame_cells);
    at.frame_of = at.positions + (size_t)room.atoms * sizeof(struct position);
    at.members = at.frame_of + (size_t)room.atoms * sizeof(int32_t);
    at.bucket_starts = at.members + (size_t)room.atoms * sizeof(int32_t);
    at.end = at.bucket_starts + (size_t)(buckets + 1) * sizeof(int32_t);
    return at;
}

double cells_bytes(struct room room)
{
    return (double)layout_of(room, room.atoms + room.frames * (SPARE_BUCKETS + 1)).end;
}

struct cells *cells_open(struct device *device, double cutoff, struct room room)
{
    struct cells *cells = arena_alloc(device->arena, sizeof *cells);
    size_t bytes = (size_t)cells_bytes(room);
    *cells = (struct cells){device, cutoff};
    cells->first_atoms = arena_array(device->arena, (size_t)room.frames, sizeof(int32_t), device->error);
    cells->on_host = cells->first_atoms ? arena_array(device->arena, bytes, 1, device->error) : NULL;
    cells->on_device = cells->on_host ? device->ops->allocate(device, bytes) : NULL;
    return cells->on_device ? cells : NULL;
}

/* With one for the end of the last, so that no two frames write to the same place. */
static int32_t bucket_entries(const struct frame_cells *frame)
{
    return frame->axes[0].buckets * frame->axes[1].buckets * frame->axes[2].buckets + 1;
}

/* A counting sort, which leaves a bucket's atoms in their order. */
static void sort_frame(const struct cells *cells, int32_t index, const struct position *given, int32_t count)
{
    const struct frame_cells *frame = (const struct frame_cells *)cells->on_host + index;
    int32_t first = cells->first_atoms[index];
    struct position *positions = (struct position *)(cells->on_host + cells->layout.positions) + first;
    int32_t *frame_of = (int32_t *)(cells->on_host + cells->layout.frame_of) + first;
    int32_t *members = (int32_t *)(cells->on_host + cells->layout.members);
    int32_t *starts = (int32_t *)(cells->on_host + cells->layout.bucket_starts) + frame->first_bucket;

    int32_t *bucket_of = frame_of; /* until that is filled in */
    memset(starts, 0, (size_t)bucket_entries(frame) * sizeof *starts);
    for (int32_t i = 0; i < count; i++) {
        positions[i] = cell_axes_wrap(frame->axes, given[i]);
        bucket_of[i] = cell_axes_bucket(frame->axes, &positions[i]);
        starts[bucket_of[i]]++;
    }
    for (int32_t bucket = 0, end = first; bucket < bucket_entries(frame); bucket++)
        starts[bucket] = end += starts[bucket];
    for (int32_t i = count - 1; i >= 0; i--) {
        members[--starts[bucket_of[i]]] = first + i;
        frame_of[i] = index;
    }
}

void cells_sort(struct cells *cells, struct frame_set set)
{
    struct frame_cells *frames = (struct frame_cells *)cells->on_host;
    int32_t atoms = 0;
    int32_t buckets = 0;
    for (int64_t i = 0; i < set.count; i++) {
        cell_axes_choose(frames[i].axes, &set.frames[i], set.positions + set.frames[i].first, cells->cutoff);
        frames[i].first_bucket = buckets;
        cells->first_atoms[i] = atoms;
        buckets += bucket_entries(&frames[i]);
        atoms += (int32_t)set.frames[i].count;
    }
    cells->layout = layout_of((struct room){set.count, atoms}, buckets);
#pragma omp parallel for num_threads(threads_for(set.count > 1 ? (double)atoms * NANOSECONDS_OF_AN_ATOM : 0))
    for (int32_t i = 0; i < (int32_t)set.count; i++)
        sort_frame(cells, i, set.positions + set.frames[i].first, (int32_t)set.frames[i].count);
}

bool cells_send(struct cells *cells, struct cell_lists *lists)
{
    const char *memory = cells->on_device;
    const struct layout *at = &cells->layout;
    *lists =
        (struct cell_lists){(const struct frame_cells *)memory, (const int32_t *)(memory + at->frame_of),
                            (const struct position *)(memory + at->positions),
                            (const int32_t *)(memory + at->bucket_starts), (const int32_t *)(memory + at->members)};
    return cells->device->ops->upload(cells->device, cells->on_device, cells->on_host, at->end);
}

/* Counts around one atom, with the nearest image of each other, and then allows for the further images. */
static double neighbours_around(const struct cell_axis axes[3], const struct position *positions, int64_t count,
                                int64_t atom, double cutoff)
{
    enum { MOST_TESTED = 20000 };
    int64_t step = DIVIDE_UP(count, MOST_TESTED);
    double near = 0;
    for (int64_t other = atom % step; other < count; other += step) {
        struct position apart = position_moved(positions[other], -1, positions[atom].at);
        for (const struct cell_axis *axis = axes; axis < axes + 3 && axis->is_periodic; axis++) {
            double images = round(vector_dot(axis->across, apart.at) / axis->cells);
            apart = position_moved(apart, -images, axis->period);
        }
        near += other != atom && vector_dot(apart.at, apart.at) < cutoff * cutoff ? (double)step : 0;
    }
    double images = 1;
    for (const struct cell_axis *axis = axes; axis < axes + 3 && axis->is_periodic; axis++)
        images *= fmax(1.6 * axis->reach / axis->cells, 1); /* the edge of a cube with the sphere's volume */
    return (near + 1) * images - 1;
}

double cells_typical_neighbours(struct frame_set set, double cutoff)
{
    enum { SAMPLED_FRAMES = 8, SAMPLES = 32 };
    int64_t frames = LESSER(set.count, SAMPLED_FRAMES);
    double neighbours = 0;
    double atoms = 0;
    for (int64_t i = 0; i < frames; i++) {
        const struct frame *frame = &set.frames[set.count * i / frames];
        const struct position *positions = set.positions + frame->first;
        struct cell_axis axes[3];
        cell_axes_choose(axes, frame, positions, cutoff);
        int64_t samples = LESSER(SAMPLES / frames, frame->count);
        for (int64_t j = 0; j < samples; j++) {
            int64_t atom = frame->count * (2 * j + 1) / (2 * samples);
            neighbours +=
                neighbours_around(axes, positions, frame->count, atom, cutoff) * (double)frame->count / (double)samples;
        }
        atoms += (double)frame->count;
    }
    return neighbours / atoms;
}
