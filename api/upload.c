/* The body of a submission: the job's JSON alone, or a multipart form with the job and its files. The JSON is kept in
 * memory, and files go straight to a staged directory. */
#include "api/request.h"
#include "base/trees.h"

#include "api/body_hash.h"
#include "base/text.h"
#include "sim/directory.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FORM_BUFFER_BYTES = 64 * KIB, LONGEST_BOUNDARY = 70, LONGEST_IDEMPOTENCY_KEY = 255 };

/* The page cache takes whole, aligned blocks in half the time of the odd pieces that arrive. */
enum { FILE_BLOCK_BYTES = 256 * KIB };

#define HOW_TO_SEND "Send it like this: curl -F job=@job.json -F file=@atoms.xyz"

struct upload {
    struct buffer *job;
    int64_t received;
    struct MHD_PostProcessor *form; /* NULL unless it is multipart */
    bool has_job;
    const char *staged;
    int files;
    const char *file_name; /* of the part that is coming in */
    FILE *file;
    char *block; /* its buffer */
    bool file_is_empty;
    struct body_hash *hash; /* NULL without an Idempotency-Key */
};

static bool check_size(struct request *request, int64_t bytes)
{
    struct arena *arena = &request->arena;
    if (request->upload->job->overflowed || (!request->upload->form && bytes > MOST_JOB_BYTES))
        return fail(&request->error, ERROR_TOO_LARGE,
                    "A job's JSON may have %s. Put many atoms in a file. " HOW_TO_SEND,
                    text_of_bytes(arena, MOST_JOB_BYTES));
    if (bytes > request->settings->most_upload_bytes)
        return fail(&request->error, ERROR_TOO_LARGE, "A request may have %s. The daemon's --max-upload sets that.",
                    text_of_bytes(arena, (double)request->settings->most_upload_bytes));
    int64_t quota = queue_settings_of(request->queue)->most_stored_bytes;
    if (request->upload->form && quota > 0 && bytes > quota)
        return fail(&request->error, ERROR_OVER_QUOTA, "A user may store %s, and this upload alone is more.",
                    text_of_bytes(arena, (double)quota));
    return true;
}

/* Asked again as the upload goes on, since others may be filling the disk at the same time. */
static bool check_room(struct request *request, int64_t bytes)
{
    return !request->upload->form ||
           queue_check_room(request->queue, (double)bytes, "The upload", "Delete old jobs.", &request->error);
}

static bool close_file(struct upload *upload, struct error *error)
{
    bool ok = !upload->file || fclose(upload->file) == 0 || fail_errno(error, "Cannot store %s", upload->file_name);
    upload->file = NULL;
    return ok;
}

static bool begin_file(struct request *request, const char *name)
{
    struct upload *upload = request->upload;
    struct error *error = &request->error;
    if (!close_file(upload, error))
        return false;
    if (!job_file_name_is_valid(name))
        return fail(error, ERROR_MALFORMED, "\"%.80s\" cannot be a file's name. %s", name, job_file_name_help);
    if (++upload->files > MOST_FILES)
        return fail(error, ERROR_TOO_LARGE, "A job may have %d files.", MOST_FILES);
    if (!upload->staged)
        upload->staged = queue_stage(request->queue, &request->arena, error);
    if (!upload->staged)
        return false;

    const char *path = arena_printf(&request->arena, "%s/" JOB_FILES "/%s", upload->staged, name);
    upload->file = fopen(path, "wxe");
    if (!upload->file && errno == EEXIST)
        return fail(error, ERROR_MALFORMED, "The file name \"%s\" is given twice. Rename one.", name);
    if (!upload->file)
        return fail_errno(error, "Cannot store %s", name);
    upload->block = upload->block ? upload->block : must_have(malloc(FILE_BLOCK_BYTES));
    setvbuf(upload->file, upload->block, _IOFBF, FILE_BLOCK_BYTES);
    upload->file_name = arena_copy(&request->arena, name);
    upload->file_is_empty = true;
    body_hash_begin_part(upload->hash, name);
    return true;
}

/* A part may be announced with no data, and then again at offset 0 with some. */
static bool take_part(struct request *request, const char *key, const char *name, const char *data, bool is_start,
                      size_t size)
{
    struct upload *upload = request->upload;
    if (key && strcmp(key, "job") == 0) {
        if (is_start && upload->job->length > 0)
            return fail(&request->error, ERROR_MALFORMED,
                        "The form has two parts named \"job\". Send one job at a time.");
        upload->has_job = true;
        buffer_add(upload->job, data, size);
        return true;
    }
    if (!name)
        return fail(&request->error, ERROR_MALFORMED,
                    "The form's part \"%.64s\" is neither the \"job\" nor a file with "
                    "a name. " HOW_TO_SEND,
                    key ? key : "");
    bool goes_on = upload->file && (!is_start || (upload->file_is_empty && strcmp(name, upload->file_name) == 0));
    if (!goes_on && !begin_file(request, name))
        return false;
    upload->file_is_empty &= size == 0;
    body_hash_add(upload->hash, data, size);
    return size == 0 || fwrite(data, size, 1, upload->file) == 1 ||
           fail_errno(&request->error, "Cannot store %s", name);
}

static enum MHD_Result on_part(void *context, enum MHD_ValueKind kind, const char *key, const char *name,
                               const char *media_type, const char *encoding, const char *data, uint64_t offset,
                               size_t size)
{
    struct request *request = context;
    request->failed = request->failed || !take_part(request, key, name, data, offset == 0, size);
    return request->failed ? MHD_NO : MHD_YES;
}

/* False if the form had not reached its end. */
static bool close_form(struct upload *upload)
{
    bool whole = !upload->form || MHD_destroy_post_processor(upload->form) == MHD_YES;
    upload->form = NULL;
    return whole;
}

static void abandon(void *context)
{
    struct upload *upload = context;
    close_form(upload);
    if (upload->file)
        fclose(upload->file);
    free(upload->block);
}

/* Before 0.9.76, libmicrohttpd crashes on a malformed boundary. It also takes the rest of the header for one. */
static bool has_sound_boundary(const char *media_type)
{
    static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789'()+_,-./:=?";
    const char *boundary = strstr(media_type, "boundary=");
    if (!boundary)
        return false;
    boundary += strlen("boundary=");
    bool quoted = *boundary == '"';
    size_t length = strspn(boundary + quoted, allowed);
    return length >= 2 && length <= LONGEST_BOUNDARY && strcmp(boundary + quoted + length, quoted ? "\"" : "") == 0;
}

static bool check_key(struct request *request)
{
    const char *key = request_header(request, "Idempotency-Key");
    request->upload->hash = key ? body_hash_new(&request->arena) : NULL;
    return !key || (*key && strlen(key) <= LONGEST_IDEMPOTENCY_KEY) ||
           fail(&request->error, ERROR_MALFORMED, "An Idempotency-Key has 1 to %d bytes. A UUID will do.",
                LONGEST_IDEMPOTENCY_KEY);
}

bool upload_begin(struct request *request)
{
    static const char multipart[] = "multipart/form-data";
    struct upload *upload = request->upload = arena_alloc(&request->arena, sizeof *upload);
    upload->job = buffer_new(&request->arena, MOST_JOB_BYTES);
    arena_defer(&request->arena, abandon, upload);

    const char *media_type = request_header(request, "Content-Type");
    bool takes_job = request->route->body == BODY_JOB;
    if (takes_job && !check_key(request))
        return false;
    if (takes_job && media_type && strncasecmp(media_type, multipart, strlen(multipart)) == 0) {
        if (has_sound_boundary(media_type))
            upload->form = MHD_create_post_processor(request->connection, FORM_BUFFER_BYTES, on_part, request);
        if (!upload->form)
            return fail(&request->error, ERROR_MALFORMED,
                        "The multipart Content-Type must end with a boundary of 2 to "
                        "70 plain characters. " HOW_TO_SEND);
    }
    int64_t promised = 0;
    const char *length = request_header(request, "Content-Length");
    return !length || !text_to_integer(length, &promised) ||
           (check_size(request, promised) && check_room(request, promised));
}

static bool fail_broken_form(struct request *request)
{
    return fail(&request->error, ERROR_MALFORMED, "The multipart form is broken or cut short. " HOW_TO_SEND);
}

bool upload_add(struct request *request, const char *bytes, size_t count)
{
    struct upload *upload = request->upload;
    bool passes_mark = upload->received % MIB + (int64_t)count >= MIB;
    upload->received += (int64_t)count;
    if (passes_mark && !check_room(request, MIB))
        return false;
    if (!upload->form)
        buffer_add(upload->job, bytes, count);
    else if (MHD_post_process(upload->form, bytes, count) != MHD_YES || request->failed)
        return request->failed ? false : fail_broken_form(request);
    return check_size(request, upload->received);
}

bool upload_end_job(struct request *request, struct submission *submission)
{
    struct upload *upload = request->upload;
    bool is_form = upload->form != NULL;
    if (!close_form(upload))
        return request->failed ? false : fail_broken_form(request);
    if (!close_file(upload, &request->error))
        return false;
    if (is_form && !upload->has_job)
        return fail(&request->error, ERROR_MALFORMED, "The form has no part named \"job\". " HOW_TO_SEND);
    if (upload->job->length == 0)
        return fail(&request->error, ERROR_MALFORMED,
                    "The job is empty, and so not JSON. Send one: curl --json @job.json");
    *submission = (struct submission){.arena = &request->arena, .owner = &request->user, .staged = upload->staged};
    /* No file can have the empty name. */
    body_hash_begin_part(upload->hash, "");
    body_hash_add(upload->hash, upload->job->data, upload->job->length);
    if (upload->hash)
        submission->idempotency =
            (struct idempotency){request_header(request, "Idempotency-Key"), body_hash_end(upload->hash)};
    submission->spec = json_parse(&request->arena, upload->job, &request->error);
    return submission->spec != NULL;
}

static void *start_writing(void *directory)
{
    tree_start_writing(directory);
    return NULL;
}

static void join(void *thread)
{
    pthread_join(*(pthread_t *)thread, NULL);
}

void upload_write_ahead(struct request *request)
{
    struct upload *upload = request->upload;
    if (!upload->staged || upload->received < MIB)
        return;
    pthread_t *thread = arena_alloc(&request->arena, sizeof *thread);
    if (pthread_create(thread, NULL, start_writing, arena_printf(&request->arena, "%s/" JOB_FILES, upload->staged)) ==
        0)
        arena_defer(&request->arena, join, thread);
}

cJSON *upload_end_json(struct request *request)
{
    if (request->upload->job->length > 0)
        return json_parse(&request->arena, request->upload->job, &request->error);
    error_set(&request->error, ERROR_MALFORMED, NULL, "The body is empty. Send JSON: curl --json '{\"priority\": 5}'");
    return NULL;
}
