#include "formats/npy.h"

#include "base/files.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const struct {
    const char *name;
    const char *code;
    size_t size;
    enum dtype part;
} dtypes[DTYPES] = {
    [DTYPE_FLOAT64] = {"float64", "'<f8'", 8, DTYPE_FLOAT64},
    [DTYPE_COMPLEX128] = {"complex128", "'<c16'", 16, DTYPE_FLOAT64},
    [DTYPE_FLOAT32] = {"float32", "'<f4'", 4, DTYPE_FLOAT32},
    [DTYPE_COMPLEX64] = {"complex64", "'<c8'", 8, DTYPE_FLOAT32},
    [DTYPE_INT64] = {"int64", "'<i8'", 8, DTYPE_INT64},
    [DTYPE_BOOL] = {"bool", "'|b1'", 1, DTYPE_BOOL},
};

static const char magic_and_version[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0};

enum { PREAMBLE = sizeof magic_and_version + sizeof(uint16_t), ALIGNMENT = 64, LONGEST_HEADER = 512 };

const char *dtype_name(enum dtype dtype)
{
    return dtypes[dtype].name;
}

size_t dtype_size(enum dtype dtype)
{
    return dtypes[dtype].size;
}

int dtype_parts(enum dtype dtype)
{
    return dtypes[dtype].part == dtype ? 1 : 2;
}

enum dtype dtype_of_part(enum dtype dtype)
{
    return dtypes[dtype].part;
}

void dtype_from_doubles(enum dtype dtype, const double *doubles, int64_t count, void *stored)
{
    enum dtype part = dtype_of_part(dtype);
    char *at = stored;
    for (int64_t i = 0; i < count; i++, at += dtype_size(part)) {
        if (part == DTYPE_FLOAT64)
            memcpy(at, &doubles[i], sizeof(double));
        else if (part == DTYPE_FLOAT32)
            memcpy(at, &(float){(float)doubles[i]}, sizeof(float));
        else if (part == DTYPE_INT64)
            memcpy(at, &(int64_t){fabs(doubles[i]) < 0x1p63 ? llround(doubles[i]) : 0}, sizeof(int64_t));
        else
            *at = (char)(fabs(doubles[i]) > 0);
    }
}

void dtype_to_doubles(enum dtype dtype, const void *stored, int64_t count, double *doubles)
{
    enum dtype part = dtype_of_part(dtype);
    const char *at = stored;
    for (int64_t i = 0; i < count; i++, at += dtype_size(part)) {
        if (part == DTYPE_FLOAT64)
            memcpy(&doubles[i], at, sizeof(double));
        else if (part == DTYPE_FLOAT32)
            doubles[i] = *(float *)memcpy(&(float){0}, at, sizeof(float));
        else if (part == DTYPE_INT64)
            doubles[i] = (double)*(int64_t *)memcpy(&(int64_t){0}, at, sizeof(int64_t));
        else
            doubles[i] = *at != 0;
    }
}

int64_t array_elements(const struct array_layout *layout)
{
    int64_t count = 1;
    for (int axis = 0; axis < layout->rank; axis++)
        count *= layout->shape[axis];
    return count;
}

void npy_add_header(struct buffer *out, const struct array_layout *layout)
{
    struct arena arena = {0};
    struct buffer *header = buffer_new(&arena, LONGEST_HEADER);
    buffer_printf(header, "{'descr': %s, 'fortran_order': False, 'shape': (", dtypes[layout->dtype].code);
    for (int axis = 0; axis < layout->rank; axis++)
        buffer_printf(header, "%s%" PRId64, axis ? ", " : "", layout->shape[axis]);
    buffer_add_text(header, layout->rank == 1 ? ",), }" : "), }");
    while ((PREAMBLE + header->length + 1) % ALIGNMENT != 0)
        buffer_add_char(header, ' ');
    buffer_add_char(header, '\n');

    uint16_t length = (uint16_t)header->length;
    buffer_add(out, magic_and_version, sizeof magic_and_version);
    buffer_add(out, &length, sizeof length);
    buffer_add(out, header->data, header->length);
    arena_release(&arena);
}

int64_t npy_header_size(const struct array_layout *layout)
{
    struct arena arena = {0};
    struct buffer *header = buffer_new(&arena, BUFFER_NO_CEILING);
    npy_add_header(header, layout);
    int64_t size = (int64_t)header->length;
    arena_release(&arena);
    return size;
}

/* Also gives the size of the data. */
static bool parse_header(const char *header, int64_t rows, struct array_layout *layout, int64_t *bytes)
{
    *layout = (struct array_layout){0};
    while (layout->dtype < DTYPES && !strstr(header, dtypes[layout->dtype].code))
        layout->dtype++;
    char *at = strchr(header, '(');
    if (layout->dtype == DTYPES || !at)
        return false;

    *bytes = (int64_t)dtype_size(layout->dtype);
    for (at++; isdigit((unsigned char)*at) && layout->rank < ARRAY_MOST_AXES; at += strspn(at, ", ")) {
        int64_t length = strtoll(at, &at, 10);
        length = layout->rank == 0 ? LESSER(length, rows) : length;
        layout->shape[layout->rank++] = length;
        if (__builtin_mul_overflow(*bytes, length, bytes))
            return false;
    }
    return *at == ')';
}

bool npy_read_header(int descriptor, int64_t rows, struct array_layout *layout, int64_t *data_offset,
                     struct error *error)
{
    char magic[sizeof magic_and_version];
    char header[LONGEST_HEADER + 1] = "";
    uint16_t length = 0;
    int64_t bytes = 0;
    struct stat status;
    bool ok = file_read_at(descriptor, magic, sizeof magic, 0) && memcmp(magic, magic_and_version, sizeof magic) == 0 &&
              file_read_at(descriptor, &length, sizeof length, sizeof magic) && length <= LONGEST_HEADER &&
              file_read_at(descriptor, header, length, PREAMBLE) && parse_header(header, rows, layout, &bytes) &&
              fstat(descriptor, &status) == 0 && status.st_size - PREAMBLE - length >= bytes;
    *data_offset = PREAMBLE + length;
    return ok || fail(error, ERROR_SYSTEM, "The array's file is damaged or cut short.");
}
