#include "formats/array_view.h"

#include "base/files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The window is either a copy of part of the file or a mapping of it. A system call costs about as much as copying
 * WIDEST_COPIED_GAP or mapping WIDEST_MAPPED_GAP, so gaps up to those are taken in along with the data. Mapping is what
 * makes a plane across the last axis quick, where each element lies in a page of its own. */
enum { COPY_BYTES = 64 * KIB, WIDEST_COPIED_GAP = 2 * KIB };
enum { MAPPING_BYTES = 8 * MIB, WIDEST_MAPPED_GAP = 16 * KIB, LEAST_MAPPED_BYTES = 256 * KIB };

struct array_file {
    int descriptor;
    int64_t end;
    bool cannot_map;
    char *copy;
    char *window;
    int64_t window_start, window_end;
};

static void close_window(void *thing)
{
    struct array_file *file = thing;
    if (file->window != file->copy)
        munmap(file->window, (size_t)(file->window_end - file->window_start));
    file->window = file->copy;
    file->window_end = file->window_start;
}

bool array_view_open(struct array_view *view, struct arena *arena, const char *path, int64_t rows, struct error *error)
{
    struct array_file *file = view->file = arena_alloc(arena, sizeof *file);
    file->window = file->copy = arena_alloc(arena, COPY_BYTES);
    arena_defer(arena, close_window, file);
    file->descriptor = file_own(arena, open(path, O_RDONLY | O_CLOEXEC));
    if (file->descriptor < 0)
        return fail_errno(error, "Cannot open the array's file");
    if (!npy_read_header(file->descriptor, rows, &view->layout, &view->origin, error))
        return false;

    int64_t stride = (int64_t)dtype_size(view->layout.dtype);
    for (int axis = view->layout.rank - 1; axis >= 0; axis--) {
        view->strides[axis] = stride;
        stride *= view->layout.shape[axis];
    }
    file->end = view->origin + stride;
    return true;
}

/* With a stride of 1, an element's offset is its value. */
struct array_view array_view_of_indices(int64_t length)
{
    return (struct array_view){.layout = {DTYPE_INT64, 1, {length}}, .strides = {1}};
}

void array_view_pick(struct array_view *view, int axis, int64_t index)
{
    view->origin += index * view->strides[axis];
    view->layout.rank--;
    for (; axis < view->layout.rank; axis++) {
        view->layout.shape[axis] = view->layout.shape[axis + 1];
        view->strides[axis] = view->strides[axis + 1];
    }
}

void array_view_cut(struct array_view *view, int axis, int64_t start, int64_t count, int64_t step)
{
    view->origin += start * view->strides[axis];
    view->layout.shape[axis] = count;
    view->strides[axis] *= count > 1 ? step : 1;
}

/* How a view lies in its file. */
struct pattern {
    int64_t size;               /* of an element */
    int64_t run_length, stride; /* the last axes together have so many evenly spaced elements */
    int64_t copied_reach, mapped_reach;
};

/* The bytes that the last axes span with no gap wider than this. */
static int64_t reach_of(const struct array_view *view, int64_t widest_gap)
{
    int64_t reach = (int64_t)dtype_size(view->layout.dtype);
    for (int axis = view->layout.rank - 1; axis >= 0; axis--) {
        if (view->layout.shape[axis] > 1 && view->strides[axis] - reach > widest_gap)
            break;
        reach += (view->layout.shape[axis] - 1) * view->strides[axis];
    }
    return reach;
}

static struct pattern pattern_of(const struct array_view *view)
{
    int64_t size = (int64_t)dtype_size(view->layout.dtype);
    struct pattern pattern = {size, 1, size, reach_of(view, WIDEST_COPIED_GAP), reach_of(view, WIDEST_MAPPED_GAP)};
    for (int axis = view->layout.rank - 1; axis >= 0; axis--) {
        if (view->layout.shape[axis] == 1)
            continue;
        if (pattern.run_length == 1)
            pattern.stride = view->strides[axis];
        if (view->strides[axis] != pattern.run_length * pattern.stride)
            break;
        pattern.run_length *= view->layout.shape[axis];
    }
    return pattern;
}

static int64_t offset_of(const struct array_view *view, int64_t element)
{
    int64_t offset = view->origin;
    for (int axis = view->layout.rank - 1; axis >= 0; axis--) {
        offset += element % view->layout.shape[axis] * view->strides[axis];
        element /= view->layout.shape[axis];
    }
    return offset;
}

/* The pages are read in at once, so that a fault of the disk is a failed call here and not a SIGBUS later. Before Linux
 * 5.14 that call always fails, and the window is copied. */
static bool map_window(struct array_file *file, int64_t offset, int64_t count)
{
    int64_t start = offset - offset % sysconf(_SC_PAGESIZE);
    size_t length = (size_t)(offset + count - start);
    char *mapping = mmap(NULL, length, PROT_READ, MAP_SHARED, file->descriptor, start);
    if (mapping == MAP_FAILED)
        return false;
    file->window = mapping;
    file->window_start = start;
    file->window_end = offset + count;
    if (madvise(mapping, length, MADV_POPULATE_READ) == 0)
        return true;
    close_window(file);
    file->cannot_map = true;
    return false;
}

static bool move_window(struct array_file *file, const struct pattern *pattern, int64_t offset)
{
    close_window(file);
    int64_t mapped = LESSER(LESSER(pattern->mapped_reach, MAPPING_BYTES), file->end - offset);
    if (mapped >= LEAST_MAPPED_BYTES && !file->cannot_map && map_window(file, offset, mapped))
        return true;
    int64_t copied = LESSER(LESSER(pattern->copied_reach, COPY_BYTES), file->end - offset);
    if (!file_read_at(file->descriptor, file->copy, (size_t)copied, offset))
        return false;
    file->window_start = offset;
    file->window_end = offset + copied;
    return true;
}

static bool read_run(struct array_file *file, const struct pattern *pattern, int64_t offset, int64_t count, char *out)
{
    bool is_solid = pattern->stride == pattern->size;
    if (is_solid && count * pattern->size >= WIDEST_COPIED_GAP)
        return file_read_at(file->descriptor, out, (size_t)(count * pattern->size), offset);

    int64_t pieces = is_solid ? 1 : count;
    int64_t bytes = is_solid ? count * pattern->size : pattern->size;
    for (int64_t i = 0; i < pieces; i++, offset += pattern->stride) {
        if ((offset < file->window_start || offset + bytes > file->window_end) && !move_window(file, pattern, offset))
            return false;
        memcpy(out + i * bytes, file->window + (offset - file->window_start), (size_t)bytes);
    }
    return true;
}

static bool read_indices(const struct array_view *view, int64_t first, int64_t count, char *out)
{
    for (int64_t i = 0; i < count; i++, out += sizeof(int64_t))
        memcpy(out, &(int64_t){offset_of(view, first + i)}, sizeof(int64_t));
    return true;
}

bool array_view_read(const struct array_view *view, int64_t first, int64_t count, void *values)
{
    if (!view->file)
        return read_indices(view, first, count, values);
    struct pattern pattern = pattern_of(view);
    for (int64_t done = 0; done < count;) {
        int64_t length = LESSER(count - done, pattern.run_length - (first + done) % pattern.run_length);
        if (!read_run(view->file, &pattern, offset_of(view, first + done), length,
                      (char *)values + done * pattern.size))
            return false;
        done += length;
    }
    return true;
}

bool array_view_read_doubles(const struct array_view *view, int64_t first, int64_t count, double *values)
{
    enum { PIECE_ELEMENTS = 2 * KIB };
    enum dtype dtype = view->layout.dtype;
    if (dtype_of_part(dtype) == DTYPE_FLOAT64)
        return array_view_read(view, first, count, values);
    for (int64_t done = 0; done < count; done += PIECE_ELEMENTS) {
        char stored[PIECE_ELEMENTS * DTYPE_GREATEST_SIZE];
        int64_t length = LESSER(count - done, PIECE_ELEMENTS);
        if (!array_view_read(view, first + done, length, stored))
            return false;
        dtype_to_doubles(dtype, stored, length * dtype_parts(dtype), values + done * dtype_parts(dtype));
    }
    return true;
}
