#include "formats/array_view.h"

#include "base/files.h"

#include <fcntl.h>
#include <string.h>

enum { WINDOW_BYTES = 32 * KIB };

struct array_view *array_view_open(struct arena *arena, const char *path, int64_t rows, struct error *error)
{
    struct array_view *view = arena_alloc(arena, sizeof *view);
    view->window = arena_alloc(arena, WINDOW_BYTES);
    view->descriptor = file_own(arena, open(path, O_RDONLY | O_CLOEXEC));
    if (view->descriptor < 0) {
        error_set_errno(error, "Cannot open the array's file");
        return NULL;
    }
    if (!npy_read_header(view->descriptor, rows, &view->layout, &view->origin, error))
        return NULL;

    int64_t stride = (int64_t)dtype_size(view->layout.dtype);
    for (int axis = view->layout.rank - 1; axis >= 0; axis--) {
        view->strides[axis] = stride;
        stride *= view->layout.shape[axis];
    }
    view->file_end = view->origin + stride;
    return view;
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

bool array_view_read(struct array_view *view, const int64_t *index, double *value)
{
    int rank = view->layout.rank;
    int64_t size = (int64_t)dtype_size(view->layout.dtype);
    int64_t offset = view->origin;
    for (int axis = 0; axis < rank; axis++)
        offset += index[axis] * view->strides[axis];

    if (offset < view->window_start || offset + size > view->window_end) {
        /* Where neighbours lie far apart, filling the window would only copy what is skipped. */
        bool scattered = rank == 0 || view->strides[rank - 1] > 2 * KIB;
        int64_t count = scattered ? size : LESSER(WINDOW_BYTES, view->file_end - offset);
        if (!file_read_at(view->descriptor, view->window, (size_t)count, offset))
            return false;
        view->window_start = offset;
        view->window_end = offset + count;
    }
    memcpy(value, view->window + (offset - view->window_start), (size_t)size);
    return true;
}
