/* Writing the files of the results, and their manifest. */
#include "sim/result_files.h"

#include "base/files.h"
#include "base/trees.h"
#include "sim/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The disk is set going after so much, and works while the device does, which shortens the sync at the end. */
enum { SEND_BYTES = 4 * MIB };

/* Pending values this near to each other are written with one call, since a batch has thousands of short series. */
enum { WIDEST_GAP = 8 * KIB };

void store_fail(struct result_store *store, const struct error *error)
{
    if (store->ok)
        store->failure = *error;
    store->ok = false;
    *store->error = store->failure;
}

static bool check(struct result_store *store, const struct result_file *file, bool written)
{
    if (!written) {
        struct error error;
        error_set_errno(&error, "Cannot write the array %s", file->array.name);
        store_fail(store, &error);
    }
    return written;
}

char *store_scratch(struct result_store *store)
{
    if (!store->scratch)
        store->scratch = arena_alloc(store->arena, SCRATCH_BYTES);
    return store->scratch;
}

void store_write(struct result_store *store, struct result_file *file, const void *bytes, int64_t count, int64_t offset)
{
    for (int64_t done = 0; done < count && store->ok && !file->is_left_out;) {
        ssize_t written = pwrite(file->descriptor, (const char *)bytes + done, (size_t)(count - done), offset + done);
        check(store, file, written >= 0 || errno == EINTR);
        done += GREATER(written, 0);
    }
    file->unsent_bytes += count;
    if (file->unsent_bytes >= SEND_BYTES) {
        sync_file_range(file->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
        file->unsent_bytes = 0;
    }
}

struct result_file *store_find(struct result_store *store, const char *name)
{
    /* Each point adds its arrays in the same order. */
    struct result_file *file = store->last_found ? store->last_found->next : NULL;
    if (!file || strcmp(file->array.name, name) != 0)
        file = store->first;
    while (file && strcmp(file->array.name, name) != 0)
        file = file->next;
    return store->last_found = file;
}

static struct array copy_of(struct arena *arena, const struct array *array)
{
    struct array copy = *array;
    copy.name = arena_copy(arena, array->name);
    copy.unit = array->unit ? arena_copy(arena, array->unit) : NULL;
    copy.description = array->description ? arena_copy(arena, array->description) : NULL;
    for (int axis = 0; axis < array->layout.rank; axis++)
        copy.axes[axis] = arena_copy(arena, array->axes[axis]);
    return copy;
}

static struct array behind_axes(const struct array *leading, const struct array *array)
{
    struct array whole = {array->name, array->unit, array->description, {array->layout.dtype}};
    for (int axis = 0; axis < leading->layout.rank; axis++)
        array_add_axis(&whole, leading->axes[axis], leading->layout.shape[axis]);
    for (int axis = 0; axis < array->layout.rank; axis++)
        array_add_axis(&whole, array->axes[axis], array->layout.shape[axis]);
    return whole;
}

static int64_t full_size(const struct array_layout *layout)
{
    return npy_header_size(layout) + array_elements(layout) * (int64_t)dtype_size(layout->dtype);
}

/* Slots are filled in any order. With its blocks taken at once, the file does not end up in pieces. */
static bool reserve(int descriptor, int64_t bytes)
{
    return fallocate(descriptor, 0, 0, bytes) == 0 || (errno == EOPNOTSUPP && ftruncate(descriptor, bytes) == 0);
}

static void open_file(struct result_store *store, struct result_file *file)
{
    struct buffer *header = buffer_new(store->arena, BUFFER_NO_CEILING);
    npy_add_header(header, &file->whole.layout);
    file->header_bytes = (int64_t)header->length;
    const char *path = array_path(store->arena, store->job_directory, file->array.name);
    int flags = O_RDWR | O_CREAT | O_CLOEXEC | (store->resumes ? 0 : O_EXCL);
    file->descriptor = file_own(store->arena, open(path, flags, 0666));
    if (check(store, file, file->descriptor >= 0))
        store_write(store, file, header->data, file->header_bytes, 0);
    if (store->ok && file->is_shared)
        check(store, file, reserve(file->descriptor, full_size(&file->whole.layout)));
}

struct result_file *store_add(struct result_store *store, const struct array *array, bool is_shared, bool is_swept)
{
    struct result_file *file = arena_alloc(store->arena, sizeof *file);
    *file = (struct result_file){
        .array = copy_of(store->arena, array),
        .slot_values = array_elements(&array->layout) * dtype_parts(array->layout.dtype),
        .value_bytes = (int64_t)dtype_size(dtype_of_part(array->layout.dtype)),
        .is_shared = is_shared,
        .is_swept = is_swept,
    };
    file->whole = is_swept ? behind_axes(&store->sweep, &file->array) : file->array;
    *(store->last ? &store->last->next : &store->first) = file;
    store->last = file;
    store->manifest_is_stale = true;
    open_file(store, file);
    return file;
}

static int64_t pending_start(const struct result *result)
{
    return result->origin + (result->written - result->pending_values) * result->file->value_bytes;
}

static int64_t pending_end(const struct result *result)
{
    return result->origin + result->written * result->file->value_bytes;
}

void store_flush_one(struct result_store *store, struct result *result)
{
    store_write(store, result->file, result->pending, pending_end(result) - pending_start(result),
                pending_start(result));
    result->pending_values = 0;
}

static bool can_join(const struct result *first, const struct result *last, const struct result *next)
{
    int64_t gap = pending_start(next) - pending_end(last);
    return gap >= 0 && gap <= WIDEST_GAP && pending_end(next) - pending_start(first) <= SCRATCH_BYTES;
}

/* Reads the stretch that the writers lie in, and writes it back with their values in it. */
static void flush_together(struct result_store *store, struct result *first, const struct result *last)
{
    struct result_file *file = first->file;
    char *stretch = store_scratch(store);
    int64_t start = pending_start(first);
    int64_t bytes = pending_end(last) - start;
    if (!check(store, file, file_read_at(file->descriptor, stretch, (size_t)bytes, start)))
        return;
    for (struct result *result = first; result != last->next_writer; result = result->next_writer) {
        if (result->pending_values > 0)
            memcpy(stretch + (pending_start(result) - start), result->pending,
                   (size_t)(result->pending_values * file->value_bytes));
        result->pending_values = 0;
    }
    store_write(store, file, stretch, bytes, start);
}

static void flush_file(struct result_store *store, const struct result_file *file)
{
    for (struct result *first = file->first_writer; first && store->ok; first = first->next_writer) {
        if (first->pending_values == 0)
            continue;
        const struct result *last = first;
        while (last->next_writer && can_join(first, last, last->next_writer))
            last = last->next_writer;
        if (last == first)
            store_flush_one(store, first);
        else
            flush_together(store, first, last);
    }
}

bool store_flush(struct result_store *store)
{
    for (const struct result_file *file = store->first; file; file = file->next)
        if (!file->is_left_out)
            flush_file(store, file);
    return store->ok;
}

/* `outcome` is NULL until the job is done. */
static bool write_manifest(const struct result_store *store, const cJSON *outcome, struct error *error)
{
    struct arena arena = {0};
    cJSON *manifest = json_new_object(&arena);
    json_set_number(manifest, "version", MANIFEST_VERSION);
    json_set_string(manifest, "program", "simqd " SIMQD_VERSION);
    for (const cJSON *member = outcome ? outcome->child : NULL; member; member = member->next)
        json_set_copy(manifest, member->string, member);
    if (!outcome && store->so_far)
        json_set_copy(manifest, MANIFEST_SO_FAR, store->so_far);
    cJSON *arrays = cJSON_AddArrayToObject(manifest, "arrays");
    for (const struct result_file *file = store->first; file; file = file->next)
        if (!file->is_left_out && (outcome || !file->is_hidden))
            array_describe(&file->whole, json_append_object(arrays));
    bool ok = file_replace(manifest_path(&arena, store->job_directory), json_text(&arena, manifest), error);
    arena_release(&arena);
    return ok;
}

bool results_publish(struct results *results)
{
    struct result_store *store = results->store;
    struct error error;
    /* A sweep's manifest vouches for what is in the files, so it must not get ahead of them. */
    bool may_list = store_flush(store) || !store->so_far;
    if (may_list && store->manifest_is_stale && !write_manifest(store, NULL, &error) && results_ok(results))
        store_fail(store, &error);
    store->manifest_is_stale = false;
    return results_ok(results);
}

/* The job's inputs were synced when they came. */
static bool sync_directory(const struct result_store *store, struct error *error)
{
    static const char *const inputs[] = {JOB_FILES, JOB_SOURCES, JOB_PARSED, NULL};
    return tree_sync_except(store->job_directory, inputs, error) && path_sync_name(store->job_directory, error);
}

bool results_sync(struct results *results)
{
    struct error error;
    if (results_publish(results) && !sync_directory(results->store, &error))
        store_fail(results->store, &error);
    return results_ok(results);
}

bool results_commit(struct results *results, const cJSON *outcome)
{
    struct result_store *store = results->store;
    if (!results_check_full(results) || !store_flush(store))
        return false;
    /* The checkpoint is good until the job is known to be done, and so must keep its files. */
    for (const struct result_file *file = store->first; file; file = file->next)
        if (file->is_left_out && !file->is_counted_on)
            unlink(array_path(store->arena, store->job_directory, file->array.name));
    return write_manifest(store, outcome, store->error) && sync_directory(store, store->error);
}

cJSON *results_positions(struct results *results)
{
    cJSON *positions = must_have(cJSON_CreateArray());
    for (struct result_file *file = results->store->first; file; file = file->next) {
        cJSON *entry = json_append_object(positions);
        array_describe(&file->array, entry);
        file->is_counted_on |= !file->is_left_out;
        if (file->is_shared) {
            json_set_flag(entry, "swept", file->is_swept);
            json_set_flag(entry, "left_out", file->is_left_out);
            json_set_number(entry, "bytes", file->is_left_out ? -1 : (double)full_size(&file->whole.layout));
        } else {
            json_set_number(entry, "written", (double)file->first_writer->written);
        }
    }
    return positions;
}

static int64_t written_of(const cJSON *position)
{
    return (int64_t)json_get_number(position, "written", 0);
}

/* The least that file_size() may say. */
static int64_t size_needed(const cJSON *position)
{
    struct array_layout layout = array_described(position).layout;
    int64_t end = npy_header_size(&layout) + written_of(position) * (int64_t)dtype_size(dtype_of_part(layout.dtype));
    return (int64_t)json_get_number(position, "bytes", (double)end);
}

bool results_reach(const char *job_directory, const cJSON *positions)
{
    struct arena arena = {0};
    const cJSON *position = positions ? positions->child : NULL;
    while (position &&
           file_size(array_path(&arena, job_directory, json_get_string(position, "name", ""))) >= size_needed(position))
        position = position->next;
    arena_release(&arena);
    return position == NULL;
}

/* Rows beyond a position are left where they are: the run is about to write the same ones again. */
bool results_restore(struct results *results, const cJSON *positions)
{
    for (const cJSON *position = positions->child; position && results_ok(results); position = position->next) {
        struct array array = array_described(position);
        if (json_get(position, "written")) {
            result_go_to(results, &array, written_of(position));
            continue;
        }
        struct result_file *file = store_add(results->store, &array, true, cJSON_IsTrue(json_get(position, "swept")));
        file->is_left_out = cJSON_IsTrue(json_get(position, "left_out"));
        file->is_counted_on = !file->is_left_out;
    }
    /* A sweep has yet to say what readers may see. */
    return results->store->so_far ? results_ok(results) : results_publish(results);
}
