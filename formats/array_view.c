#include "formats/array_view.h"

#include "base/files.h"

#include <fcntl.h>
#include <string.h>

enum { WINDOW_BYTES = 64 * KIB };

/* A system call costs about as much as copying this much, so a smaller gap is read along with the data. */
enum { WIDEST_GAP = 2 * KIB };

struct array_file {
    int descriptor;
    int64_t end;
    char *window;
    int64_t window_start, window_end;
};

bool array_view_open(struct array_view *view, struct arena *arena, const char *path, int64_t rows, struct error *error)
{
    struct array_file *file = view->file = arena_alloc(arena, sizeof *file);
    file->window = arena_alloc(arena, WINDOW_BYTES);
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
    int64_t reach;              /* the bytes that the last axes span with no wide gap */
};

static struct pattern pattern_of(const struct array_view *view)
{
    int64_t size = (int64_t)dtype_size(view->layout.dtype);
    struct pattern pattern = {size, 1, size, size};
    bool is_even = true;
    bool is_dense = true;
    for (int axis = view->layout.rank - 1; axis >= 0; axis--) {
        int64_t length = view->layout.shape[axis];
        int64_t stride = view->strides[axis];
        if (length == 1)
            continue;
        if (pattern.run_length == 1)
            pattern.stride = stride;
        is_even = is_even && stride == pattern.run_length * pattern.stride;
        is_dense = is_dense && stride - pattern.reach <= WIDEST_GAP;
        pattern.run_length *= is_even ? length : 1;
        pattern.reach += is_dense ? (length - 1) * stride : 0;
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

/* NULL if the file cannot be read. */
static const char *window_onto(struct array_file *file, int64_t offset, int64_t bytes, int64_t reach)
{
    if (offset < file->window_start || offset + bytes > file->window_end) {
        int64_t count = LESSER(LESSER(reach, WINDOW_BYTES), file->end - offset);
        file->window_start = file->window_end = offset;
        if (!file_read_at(file->descriptor, file->window, (size_t)count, offset))
            return NULL;
        file->window_end += count;
    }
    return file->window + (offset - file->window_start);
}

static bool read_run(struct array_file *file, const struct pattern *pattern, int64_t offset, int64_t count, char *out)
{
    bool is_solid = pattern->stride == pattern->size;
    if (is_solid && count * pattern->size >= WIDEST_GAP)
        return file_read_at(file->descriptor, out, (size_t)(count * pattern->size), offset);

    int64_t pieces = is_solid ? 1 : count;
    int64_t bytes = is_solid ? count * pattern->size : pattern->size;
    for (int64_t i = 0; i < pieces; i++) {
        const char *piece = window_onto(file, offset + i * pattern->stride, bytes, pattern->reach);
        if (!piece)
            return false;
        memcpy(out + i * bytes, piece, (size_t)bytes);
    }
    return true;
}

bool array_view_read(const struct array_view *view, int64_t first, int64_t count, void *values)
{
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
