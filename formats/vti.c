/* VTK's XML image format, with the numbers appended raw.
 *
 * VTK wants x to vary fastest, and the arrays have z do so. So the array is read a block at a time, as many whole
 * planes of z as fit, and each block is sent turned round. */
#include "formats/export.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { BLOCK_BYTES = 32 * MIB, PIECE_ELEMENTS = 8 * KIB };

static const char *const type_names[DTYPES] = {
    [DTYPE_FLOAT64] = "Float64", [DTYPE_FLOAT32] = "Float32", [DTYPE_INT64] = "Int64", [DTYPE_BOOL] = "UInt8"};

/* Along x, y and z. An axis that the slice lacks has one point. */
struct image {
    double origin[3], spacing[3];
    struct array_view view;
    int64_t block_shape[3]; /* of all but those at the far edges */
    char *block;
    int64_t held[3], sent; /* the shape of the block in memory, and how many of its elements have gone out */
};

static bool is_spatial(const char *axis)
{
    return axis_kind(axis) == AXIS_POSITION || axis_kind(axis) == AXIS_WAVENUMBER;
}

static int direction_of(const char *axis)
{
    return axis[axis_kind(axis) == AXIS_WAVENUMBER] - 'x';
}

bool export_vti_suits(const char *const *axes, int rank)
{
    for (int axis = 0; axis < rank; axis++)
        if (!is_spatial(axes[axis]) && axis_kind(axes[axis]) != AXIS_TIME && axis_kind(axes[axis]) != AXIS_STATE)
            return false;
    return rank > 0 && is_spatial(axes[rank - 1]);
}

static bool keep_only_space(struct slice *slice, struct error *error)
{
    if (array_elements(&slice->view.layout) == 0)
        return fail(error, ERROR_MALFORMED, "This slice of %s is empty, and a .vti needs at least one point.",
                    slice->name);
    int time = slice_find_axis(slice, AXIS_TIME);
    if (time >= 0)
        slice_pick(slice, time, slice->view.layout.shape[time] - 1);
    int state = slice_find_axis(slice, AXIS_STATE);
    if (state >= 0)
        slice_pick(slice, state, 0);
    if (slice_find_axis(slice, AXIS_POSITION) < 0 && slice_find_axis(slice, AXIS_WAVENUMBER) < 0)
        return fail(error, ERROR_MALFORMED,
                    "A .vti holds an even grid in space, and this slice of %s has no axis in space. Take it as .csv, "
                    ".npy or .png.",
                    slice->name);
    for (int axis = 0; axis < slice->view.layout.rank; axis++)
        if (!is_spatial(slice->axes[axis].name))
            return fail(error, ERROR_MALFORMED,
                        "A .vti holds an even grid in space, and %s also runs along %s. Pick one index, as in ?%s=0.",
                        slice->name, slice->axes[axis].name, slice->axes[axis].name);
    return true;
}

static bool place_axis(struct image *image, const struct slice_axis *axis, struct error *error)
{
    int direction = direction_of(axis->name);
    int64_t points = axis->coordinates.layout.shape[0];
    double first = slice_coordinate(axis, 0);
    double last = slice_coordinate(axis, points - 1);
    double spacing = points > 1 ? (last - first) / (double)(points - 1) : 1;
    double rounding = axis->coordinates.layout.dtype == DTYPE_FLOAT32 ? 3e-7 : 1e-15;
    double tolerance = 1e-6 * spacing + rounding * fmax(fabs(first), fabs(last));
    for (int64_t i = 0; i < points; i++)
        if (!(spacing > 0 && fabs(slice_coordinate(axis, i) - (first + (double)i * spacing)) <= tolerance))
            return fail(error, ERROR_MALFORMED,
                        "A .vti holds an even grid, and the points along %s are not evenly spaced. Take the array as "
                        ".npy or .csv, or from results.h5.",
                        axis->name);
    image->origin[direction] = first;
    image->spacing[direction] = spacing;
    image->view.layout.shape[direction] = points;
    return true;
}

/* A plane that was picked out of a volume keeps its place in it. */
static bool place_image(struct image *image, const struct slice *slice, struct error *error)
{
    *image = (struct image){.spacing = {1, 1, 1}, .view = slice->view};
    image->view.layout = (struct array_layout){slice->view.layout.dtype, 3, {1, 1, 1}};
    for (int i = 0; i < slice->picked_count; i++)
        if (is_spatial(slice->picked[i].name) && !place_axis(image, &slice->picked[i], error))
            return false;
    for (int axis = 0; axis < slice->view.layout.rank; axis++) {
        if (!place_axis(image, &slice->axes[axis], error))
            return false;
        image->view.strides[direction_of(slice->axes[axis].name)] = slice->view.strides[axis];
    }
    return true;
}

static void add_triple(struct buffer *out, const char *name, const double *values)
{
    buffer_printf(out, " %s=\"", name);
    for (int i = 0; i < 3; i++) {
        buffer_add_number(out, values[i]);
        buffer_add_char(out, i < 2 ? ' ' : '"');
    }
}

/* ParaView orders a series of files by it. */
static void add_time(struct buffer *out, const struct slice *slice)
{
    for (int i = 0; i < slice->picked_count; i++) {
        if (axis_kind(slice->picked[i].name) != AXIS_TIME)
            continue;
        buffer_add_text(out, "    <FieldData>\n      <DataArray type=\"Float64\" Name=\"TimeValue\" "
                             "NumberOfTuples=\"1\" format=\"ascii\">");
        buffer_add_number(out, slice_coordinate(&slice->picked[i], 0));
        buffer_add_text(out, "</DataArray>\n    </FieldData>\n");
    }
}

/* The only text in it is the array's name, which holds nothing that XML would need escaped. */
static void add_header(struct buffer *out, const struct image *image, const struct slice *slice, struct arena *arena)
{
    const int64_t *points = image->view.layout.shape;
    const char *extent =
        arena_printf(arena, "0 %" PRId64 " 0 %" PRId64 " 0 %" PRId64, points[0] - 1, points[1] - 1, points[2] - 1);
    buffer_printf(out,
                  "<?xml version=\"1.0\"?>\n"
                  "<VTKFile type=\"ImageData\" version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">\n"
                  "  <ImageData WholeExtent=\"%s\"",
                  extent);
    add_triple(out, "Origin", image->origin);
    add_triple(out, "Spacing", image->spacing);
    buffer_add_text(out, ">\n");
    add_time(out, slice);
    buffer_printf(out,
                  "    <Piece Extent=\"%s\">\n"
                  "      <PointData Scalars=\"%s\">\n"
                  "        <DataArray type=\"%s\" Name=\"%s\"%s format=\"appended\" offset=\"0\"/>\n"
                  "      </PointData>\n"
                  "    </Piece>\n"
                  "  </ImageData>\n"
                  "  <AppendedData encoding=\"raw\">\n_",
                  extent, slice->name, type_names[dtype_of_part(slice->view.layout.dtype)], slice->name,
                  slice_is_complex(slice) ? " NumberOfComponents=\"2\" ComponentName0=\"re\" ComponentName1=\"im\""
                                          : "");
}

/* A block is part of a row, or whole rows, or whole planes: so it is all of a piece in VTK's order. */
static int64_t choose_block(struct image *image)
{
    int64_t room = BLOCK_BYTES / (int64_t)dtype_size(image->view.layout.dtype);
    int64_t elements = 1;
    for (int axis = 0; axis < 3; axis++) {
        image->block_shape[axis] = LESSER(image->view.layout.shape[axis], room / elements);
        elements *= image->block_shape[axis];
    }
    return elements;
}

/* `first` is the number of the block's first element, in VTK's order. */
static bool read_block(struct image *image, int64_t first)
{
    struct array_view block = image->view;
    for (int axis = 0; axis < 3; axis++) {
        int64_t points = image->view.layout.shape[axis];
        int64_t start = first % points;
        first /= points;
        image->held[axis] = LESSER(image->block_shape[axis], points - start);
        array_view_cut(&block, axis, start, image->held[axis], 1);
    }
    image->sent = 0;
    return array_view_read(&block, 0, array_elements(&block.layout), image->block);
}

/* Adds a row along x, or a piece of one. */
static bool add_elements(struct exporter *exporter)
{
    struct image *image = exporter->state;
    const int64_t *held = image->held;
    if (image->sent == held[0] * held[1] * held[2] && !read_block(image, exporter->done))
        return false;
    int64_t x = image->sent % held[0];
    int64_t y = image->sent / held[0] % held[1];
    int64_t z = image->sent / held[0] / held[1];
    int64_t count = LESSER(held[0] - x, PIECE_ELEMENTS);
    size_t size = dtype_size(image->view.layout.dtype);
    char row[PIECE_ELEMENTS * DTYPE_GREATEST_SIZE];
    for (int64_t i = 0; i < count; i++)
        memcpy(row + (size_t)i * size, image->block + (size_t)(((x + i) * held[1] + y) * held[2] + z) * size, size);
    buffer_add(exporter->out, row, (size_t)count * size);
    image->sent += count;
    exporter->done += count;
    return true;
}

bool export_vti(struct exporter *exporter, struct arena *arena, struct error *error)
{
    struct slice *slice = &exporter->slice;
    struct image *image = exporter->state = arena_alloc(arena, sizeof *image);
    if (!keep_only_space(slice, error) || !place_image(image, slice, error))
        return false;
    size_t element_size = dtype_size(slice->view.layout.dtype);
    image->block = arena_array(arena, (size_t)choose_block(image), element_size, error);
    if (!image->block)
        return false;

    uint64_t bytes = (uint64_t)array_elements(&slice->view.layout) * element_size;
    add_header(exporter->out, image, slice, arena);
    buffer_add(exporter->out, &bytes, sizeof bytes);
    exporter->add_elements = add_elements;
    exporter->footer = "\n  </AppendedData>\n</VTKFile>\n";
    exporter->size = (int64_t)(exporter->out->length + bytes + strlen(exporter->footer));
    return true;
}
