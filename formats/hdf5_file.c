/* The library only lays the file out, and says where each array's numbers belong. They are then copied there with
 * plain writes. So its lock is held for a moment however large the arrays are, the copy can be given up at any point,
 * and a disk that fills up is met by our code, since the library cannot close a file that it has failed to write. */
#include "formats/hdf5_file.h"

#include "base/files.h"
#include "formats/array_view.h"

#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <hdf5_hl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { PIECE_BYTES = 4 * MIB };

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

/* Failures stick, and a call with a handle that was never made only fails in its turn. */
struct layout {
    struct arena arena;
    bool ok;
    hid_t file, text_type, creation;
    hid_t types[DTYPES]; /* 0 until an array has needed one */
};

static void check(struct layout *layout, int64_t result)
{
    layout->ok = layout->ok && result >= 0;
}

static void close_handle(void *handle)
{
    H5Idec_ref(*(hid_t *)handle);
}

static hid_t own(struct layout *layout, hid_t handle)
{
    check(layout, handle);
    if (handle >= 0)
        arena_defer(&layout->arena, close_handle,
                    memcpy(arena_alloc(&layout->arena, sizeof handle), &handle, sizeof handle));
    return handle;
}

static void add_attribute(struct layout *layout, hid_t object, const char *name, hid_t type, const void *value)
{
    hid_t space = own(layout, H5Screate(H5S_SCALAR));
    hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    check(layout, H5Awrite(attribute, type, value));
    check(layout, H5Aclose(attribute));
}

static void add_text(struct layout *layout, hid_t object, const char *name, const char *text)
{
    if (*text)
        add_attribute(layout, object, name, layout->text_type, &text);
}

static void create_file(struct layout *layout, const char *path)
{
    const unsigned in_order = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
    hid_t creation = own(layout, H5Pcreate(H5P_FILE_CREATE));
    check(layout, H5Pset_link_creation_order(creation, in_order));
    check(layout, H5Pset_attr_creation_order(creation, in_order));
    check(layout, H5Pset_obj_track_times(creation, false));
    /* The format of 1.8 has no limit on how many arrays share an axis, and every reader knows it. */
    hid_t access = own(layout, H5Pcreate(H5P_FILE_ACCESS));
    check(layout, H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    check(layout, H5Pset_file_locking(access, false, true));
    layout->file = H5Fcreate(path, H5F_ACC_EXCL, creation, access);
    check(layout, layout->file);

    layout->text_type = own(layout, H5Tcopy(H5T_C_S1));
    check(layout, H5Tset_size(layout->text_type, H5T_VARIABLE));
    check(layout, H5Tset_cset(layout->text_type, H5T_CSET_UTF8));

    layout->creation = own(layout, H5Pcreate(H5P_DATASET_CREATE));
    check(layout, H5Pset_alloc_time(layout->creation, H5D_ALLOC_TIME_EARLY));
    check(layout, H5Pset_fill_time(layout->creation, H5D_FILL_TIME_NEVER));
    check(layout, H5Pset_obj_track_times(layout->creation, false));
}

/* h5py reads {r, i} as complex numbers. */
static hid_t complex_type(struct layout *layout, hid_t part)
{
    hid_t type = own(layout, H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part)));
    check(layout, H5Tinsert(type, "r", 0, part));
    check(layout, H5Tinsert(type, "i", H5Tget_size(part), part));
    return type;
}

/* And this as bool. */
static hid_t bool_type(struct layout *layout)
{
    hid_t type = own(layout, H5Tenum_create(H5T_STD_I8LE));
    check(layout, H5Tenum_insert(type, "FALSE", &(int8_t){0}));
    check(layout, H5Tenum_insert(type, "TRUE", &(int8_t){1}));
    return type;
}

/* netCDF sees a type that is not a plain number only if it has a name in the file. */
static hid_t type_of(struct layout *layout, enum dtype dtype)
{
    const hid_t plain[DTYPES] = {
        [DTYPE_FLOAT64] = H5T_IEEE_F64LE, [DTYPE_FLOAT32] = H5T_IEEE_F32LE, [DTYPE_INT64] = H5T_STD_I64LE};
    if (plain[dtype])
        return plain[dtype];
    if (!layout->types[dtype]) {
        hid_t type = dtype == DTYPE_BOOL ? bool_type(layout) : complex_type(layout, plain[dtype_of_part(dtype)]);
        hid_t creation = own(layout, H5Pcreate(H5P_DATATYPE_CREATE));
        check(layout, H5Pset_obj_track_times(creation, false));
        check(layout, H5Tcommit2(layout->file, dtype_name(dtype), type, H5P_DEFAULT, creation, H5P_DEFAULT));
        layout->types[dtype] = type;
    }
    return layout->types[dtype];
}

static bool is_axis(const struct hdf5_array *array)
{
    return array->layout.rank == 1 && strcmp(array->axes[0], array->name) == 0;
}

static hid_t add_dataset(struct layout *layout, const struct hdf5_array *array)
{
    hsize_t shape[ARRAY_MOST_AXES];
    for (int axis = 0; axis < array->layout.rank; axis++)
        shape[axis] = (hsize_t)array->layout.shape[axis];
    hid_t space = own(layout, H5Screate_simple(array->layout.rank, shape, NULL));
    hid_t type = type_of(layout, array->layout.dtype);
    hid_t dataset =
        own(layout, H5Dcreate2(layout->file, array->name, type, space, H5P_DEFAULT, layout->creation, H5P_DEFAULT));
    add_text(layout, dataset, "units", array->unit);
    add_text(layout, dataset, "long_name", array->description);
    if (array->layout.dtype == DTYPE_BOOL)
        add_text(layout, dataset, "dtype", "bool"); /* which tells xarray, since netCDF gives it bytes */
    if (is_axis(array))
        check(layout, H5DSset_scale(dataset, array->name));
    return dataset;
}

static void attach_axes(struct layout *layout, const struct hdf5_array *array, hid_t dataset)
{
    for (int axis = 0; axis < array->layout.rank && !is_axis(array); axis++) {
        hid_t scale = H5Dopen2(layout->file, array->axes[axis], H5P_DEFAULT);
        check(layout, H5DSattach_scale(dataset, scale, (unsigned)axis));
        check(layout, H5Dclose(scale));
    }
}

static void add_content(struct layout *layout, const struct hdf5_content *content, int64_t *offsets)
{
    for (const cJSON *attribute = content->attributes->child; attribute; attribute = attribute->next) {
        if (cJSON_IsString(attribute))
            add_text(layout, layout->file, attribute->string, attribute->valuestring);
        else if (cJSON_IsNumber(attribute))
            add_attribute(layout, layout->file, attribute->string, H5T_NATIVE_INT64,
                          &(int64_t){(int64_t)attribute->valuedouble});
    }
    hid_t *datasets = arena_alloc(&layout->arena, content->count * sizeof *datasets);
    for (size_t i = 0; i < content->count && layout->ok; i++) {
        datasets[i] = add_dataset(layout, &content->arrays[i]);
        offsets[i] = (int64_t)H5Dget_offset(datasets[i]);
    }
    for (size_t i = 0; i < content->count && layout->ok; i++)
        attach_axes(layout, &content->arrays[i], datasets[i]);
}

static bool lay_out(const char *path, const struct hdf5_content *content, int64_t *offsets, struct error *error)
{
    pthread_mutex_lock(&library_lock);
    H5dont_atexit(); /* where it would crash over a file that it could not close */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    struct layout layout = {.ok = true};
    errno = 0;
    create_file(&layout, path);
    add_content(&layout, content, offsets);
    arena_release(&layout.arena);
    check(&layout, H5Fclose(layout.file));
    bool ok = layout.ok || fail_errno(error, "Cannot lay out the HDF5 file");
    pthread_mutex_unlock(&library_lock);
    return ok;
}

/* Each piece goes to the disk while the next is copied, so the sync at the end is short. */
static bool write_piece(int descriptor, const char *piece, size_t bytes)
{
    return file_write_all(descriptor, piece, bytes) &&
           (bytes < PIECE_BYTES ||
            sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) == 0);
}

static bool copy_array(const struct hdf5_content *content, const struct hdf5_array *array, int target, int64_t offset,
                       struct arena *arena, struct error *error)
{
    struct array_view view = array_view_of_indices(array->layout.shape[0]);
    if (array->path && !array_view_open(&view, arena, array->path, ALL_ROWS, error))
        return fail(error, ERROR_SYSTEM, "Cannot read the array %s. %s", array->name, error->detail);
    if (view.layout.dtype != array->layout.dtype || array_elements(&view.layout) != array_elements(&array->layout))
        return fail(error, ERROR_SYSTEM, "The file of the array %s is not as the list of results says.", array->name);
    int64_t size = (int64_t)dtype_size(view.layout.dtype);
    int64_t elements = array_elements(&view.layout);
    char *piece = arena_alloc(arena, (size_t)LESSER(elements * size, PIECE_BYTES));
    for (int64_t done = 0; done < elements; done += PIECE_BYTES / size) {
        int64_t count = LESSER(elements - done, PIECE_BYTES / size);
        if (!content->may_go_on(content->context, error))
            return false;
        if (!array_view_read(&view, done, count, piece) || lseek(target, offset + done * size, SEEK_SET) < 0 ||
            !write_piece(target, piece, (size_t)(count * size)))
            return fail_errno(error, "Cannot copy the array %s into the HDF5 file", array->name);
    }
    return true;
}

static bool fill(const char *path, const struct hdf5_content *content, const int64_t *offsets, struct arena *arena,
                 struct error *error)
{
    int target = file_own(arena, open(path, O_WRONLY | O_CLOEXEC));
    bool ok = target >= 0 || fail_errno(error, "Cannot open the HDF5 file");
    for (size_t i = 0; ok && i < content->count; i++) {
        struct arena scratch = {0};
        ok = copy_array(content, &content->arrays[i], target, offsets[i], &scratch, error);
        arena_release(&scratch);
    }
    return ok && (fsync(target) == 0 || fail_errno(error, "Cannot sync the HDF5 file"));
}

bool hdf5_write(const char *path, const struct hdf5_content *content, struct error *error)
{
    struct arena arena = {0};
    int64_t *offsets = arena_alloc(&arena, content->count * sizeof *offsets);
    bool ok = lay_out(path, content, offsets, error) && fill(path, content, offsets, &arena, error);
    arena_release(&arena);
    return ok;
}
