#include "formats/export.h"

#include "base/json.h"

#include <inttypes.h>

static bool is_complex(const struct exporter *exporter)
{
    return exporter->view->layout.dtype == DTYPE_COMPLEX128;
}

static void npy_header(const struct exporter *exporter, struct buffer *out)
{
    npy_add_header(out, &exporter->view->layout);
}

static bool npy_element(const struct exporter *exporter, const double *value, struct buffer *out)
{
    buffer_add(out, value, dtype_size(exporter->view->layout.dtype));
    return true;
}

static void json_header(const struct exporter *exporter, struct buffer *out)
{
    const struct array_layout *layout = &exporter->view->layout;
    buffer_add_text(out, "{\"name\": ");
    json_print_string(out, exporter->name);
    buffer_add_text(out, ", \"shape\": [");
    for (int axis = 0; axis < layout->rank; axis++)
        buffer_printf(out, "%s%" PRId64, axis ? ", " : "", layout->shape[axis]);
    buffer_add_text(out, "], \"axes\": [");
    for (int axis = 0; axis < layout->rank; axis++) {
        buffer_add_text(out, axis ? ", " : "");
        json_print_string(out, exporter->axes[axis].name);
    }
    buffer_add_text(out, "], \"unit\": ");
    json_print_string(out, exporter->unit);
    buffer_add_text(out, array_elements(layout) > 0 ? ", \"data\": " : ", \"data\": []");
}

/* An element opens each list that it is the first of, and closes each that it is the last of. */
static bool json_element(const struct exporter *exporter, const double *value, struct buffer *out)
{
    const struct array_layout *layout = &exporter->view->layout;
    int axis = layout->rank - 1;
    for (; axis >= 0 && exporter->index[axis] == 0; axis--)
        buffer_add_char(out, '[');

    buffer_add_text(out, is_complex(exporter) ? "[" : "");
    json_print_number(out, value[0]);
    if (is_complex(exporter)) {
        buffer_add_char(out, ',');
        json_print_number(out, value[1]);
        buffer_add_char(out, ']');
    }

    for (axis = layout->rank - 1; axis >= 0 && exporter->index[axis] == layout->shape[axis] - 1; axis--)
        buffer_add_char(out, ']');
    buffer_add_text(out, axis >= 0 ? "," : "");
    return true;
}

/* Names hold only letters, digits and underscores, so none needs quotes or can be taken for a formula. */
static void csv_header(const struct exporter *exporter, struct buffer *out)
{
    for (int axis = 0; axis < exporter->view->layout.rank; axis++)
        if (exporter->axes[axis].coordinates)
            buffer_printf(out, "%s,", exporter->axes[axis].name);
    if (is_complex(exporter))
        buffer_printf(out, "%s_re,%s_im\n", exporter->name, exporter->name);
    else
        buffer_printf(out, "%s\n", exporter->name);
}

static bool csv_element(const struct exporter *exporter, const double *value, struct buffer *out)
{
    for (int axis = 0; axis < exporter->view->layout.rank; axis++) {
        struct array_view *coordinates = exporter->axes[axis].coordinates;
        double coordinate[2];
        if (!coordinates)
            continue;
        if (!array_view_read(coordinates, &exporter->index[axis], coordinate))
            return false;
        buffer_add_number(out, coordinate[0]);
        buffer_add_char(out, ',');
    }
    buffer_add_number(out, value[0]);
    if (is_complex(exporter)) {
        buffer_add_char(out, ',');
        buffer_add_number(out, value[1]);
    }
    buffer_add_char(out, '\n');
    return true;
}

const struct export_format export_formats[] = {
    {"npy", "application/octet-stream", npy_header, npy_element, ""},
    {"json", "application/json", json_header, json_element, "}\n"},
    {"csv", "text/csv; charset=utf-8", csv_header, csv_element, ""},
    {0},
};

/* Counts like an odometer. False after the last element. */
static bool next_index(struct exporter *exporter)
{
    const struct array_layout *layout = &exporter->view->layout;
    for (int axis = layout->rank - 1; axis >= 0; axis--) {
        if (++exporter->index[axis] < layout->shape[axis])
            return true;
        exporter->index[axis] = 0;
    }
    return false;
}

static void end_data(struct exporter *exporter, struct buffer *out)
{
    buffer_add_text(out, exporter->format->footer);
    exporter->place = EXPORT_AT_END;
}

bool export_more(struct exporter *exporter, struct buffer *out, size_t wanted)
{
    if (exporter->place == EXPORT_AT_START) {
        exporter->format->header(exporter, out);
        exporter->place = EXPORT_IN_DATA;
        if (array_elements(&exporter->view->layout) == 0)
            end_data(exporter, out);
    }
    while (exporter->place == EXPORT_IN_DATA && out->length < wanted && !out->overflowed) {
        double value[2];
        if (!array_view_read(exporter->view, exporter->index, value) ||
            !exporter->format->element(exporter, value, out))
            return false;
        if (!next_index(exporter))
            end_data(exporter, out);
    }
    return !out->overflowed;
}
