/* Sending a file so that a broken download can be resumed (RFC 9110, sections 13 and 14), and naming it (RFC 6266). */
#include "api/results.h"

#include "base/files.h"
#include "base/text.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

struct byte_range {
    int64_t first, count;
};

/* -1 if there are no digits. A number too large to hold is beyond every file, as INT64_MAX is. */
static int64_t read_position(char **text)
{
    return isdigit((unsigned char)**text) ? strtoll(*text, text, 10) : -1;
}

/* False for anything but one range of bytes, which leaves the client with the whole file, as the RFC allows.
 * The count is 0 if none of the range is in the file. */
static bool parse_range(const char *header, int64_t size, struct byte_range *range)
{
    static const char unit[] = "bytes=";
    if (strncasecmp(header, unit, strlen(unit)) != 0)
        return false;
    char *at = (char *)header + strlen(unit);
    int64_t first = read_position(&at);
    if (*at++ != '-')
        return false;
    int64_t last = read_position(&at);
    if (at[strspn(at, " \t")] != '\0' || (last < 0 ? first < 0 : last < first))
        return false;
    range->first = first < 0 ? GREATER(size - last, 0) : first;
    int64_t end = first >= 0 && last >= 0 && last < size ? last + 1 : size;
    range->count = GREATER(end - range->first, 0);
    return true;
}

static bool wants_range(const struct request *request, const char *tag, int64_t size, struct byte_range *range)
{
    const char *header = request_header(request, "Range");
    const char *condition = request_header(request, "If-Range");
    return header && (!condition || strcmp(condition, tag) == 0) && parse_range(header, size, range);
}

/* A tag includes its quotes, so it cannot match a part of another one. */
static bool client_has(const struct request *request, const char *tag)
{
    const char *tags = request_header(request, "If-None-Match");
    return tags && (strcmp(tags, "*") == 0 || strstr(tags, tag));
}

static bool reply_beyond_end(struct request *request, int64_t size)
{
    error_set(&request->error, ERROR_BEYOND_END, NULL,
              "The range is \"%.60s\", but the file has %" PRId64 " bytes. If this was to resume a download, that is "
              "complete.",
              request_header(request, "Range"), size);
    reply_problem(request);
    reply_header(request, "Content-Range", arena_printf(&request->arena, "bytes */%" PRId64, size));
    return true;
}

struct file_part {
    int descriptor;
    struct byte_range range;
};

static ssize_t read_part(void *context, uint64_t position, char *out, size_t room)
{
    const struct file_part *part = context;
    size_t count = LESSER(room, (uint64_t)part->range.count - position);
    bool ok = file_read_at(part->descriptor, out, count, part->range.first + (int64_t)position);
    return ok ? (ssize_t)count : MHD_CONTENT_READER_END_WITH_ERROR;
}

/* Given a descriptor, the library uses sendfile(). Under TLS it cannot, and would send 4 KiB at a time. */
static struct MHD_Response *response_of_file(struct request *request, int descriptor, struct byte_range range)
{
    enum { PIECE_BYTES = 256 * KIB };
    if (request->settings->tls_cert) {
        struct file_part *part = arena_alloc(&request->arena, sizeof *part);
        *part = (struct file_part){descriptor, range};
        return MHD_create_response_from_callback((uint64_t)range.count, PIECE_BYTES, read_part, part, NULL);
    }
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0); /* for the library to close */
    return copy < 0 ? NULL
                    : MHD_create_response_from_fd_at_offset64((uint64_t)range.count, copy, (uint64_t)range.first);
}

bool reply_resumable(struct request *request, const char *media_type, int descriptor)
{
    struct arena *arena = &request->arena;
    struct stat file;
    if (fstat(descriptor, &file) != 0)
        return fail_errno(&request->error, "Cannot open the job's file");
    const char *tag = arena_printf(arena, "\"%jx-%jx.%lx\"", (uintmax_t)file.st_size, (uintmax_t)file.st_mtim.tv_sec,
                                   (unsigned long)file.st_mtim.tv_nsec);
    struct byte_range range = {0, file.st_size};
    unsigned status = MHD_HTTP_OK;
    if (client_has(request, tag))
        status = MHD_HTTP_NOT_MODIFIED; /* the library leaves the body out */
    else if (wants_range(request, tag, file.st_size, &range))
        status = MHD_HTTP_PARTIAL_CONTENT;
    if (status == MHD_HTTP_PARTIAL_CONTENT && range.count == 0)
        return reply_beyond_end(request, file.st_size);

    struct MHD_Response *response = response_of_file(request, descriptor, range);
    if (!response)
        return fail_errno(&request->error, "Cannot open the job's file");
    reply(request, status, media_type, response);
    reply_header(request, "ETag", tag);
    reply_header(request, "Accept-Ranges", "bytes");
    if (status == MHD_HTTP_PARTIAL_CONTENT)
        reply_header(request, "Content-Range",
                     arena_printf(arena, "bytes %" PRId64 "-%" PRId64 "/%jd", range.first,
                                  range.first + range.count - 1, (intmax_t)file.st_size));
    return true;
}

bool reply_resumable_path(struct request *request, const char *media_type, const char *path)
{
    int descriptor = file_own(&request->arena, open(path, O_RDONLY | O_CLOEXEC));
    return descriptor >= 0 ? reply_resumable(request, media_type, descriptor)
                           : fail_errno(&request->error, "Cannot open the job's file");
}

/* Of the job's name it takes only ASCII letters and digits, which no shell or file system makes anything of. */
struct buffer *start_file_name(struct request *request)
{
    enum { LONGEST_START = 48 };
    struct buffer *name = buffer_new(&request->arena, BUFFER_NO_CEILING);
    buffer_printf(name, "job%" PRId64, request->id);
    bool in_word = false;
    for (const char *c = request->job.record.name; c && *c && name->length < LONGEST_START; c++) {
        bool is_plain = isalnum((unsigned char)*c);
        if (is_plain)
            buffer_printf(name, "%s%c", in_word ? "" : "-", *c);
        in_word = is_plain;
    }
    return name;
}

/* curl knows only the plain form, so there always is one. The exact name follows if that differs from it. */
void reply_file_name(struct request *request, const char *disposition, const char *name)
{
    if (request->status >= MHD_HTTP_BAD_REQUEST)
        return;
    struct buffer *plain = buffer_new(&request->arena, BUFFER_NO_CEILING);
    for (const char *c = name; *c; c += GREATER(text_character_length(c), 1)) {
        bool is_safe = isalnum((unsigned char)*c) || *c == '.' || (c > name && strchr("-+ ()", *c));
        buffer_add(plain, is_safe ? c : "_", 1);
    }
    struct buffer *value = buffer_new(&request->arena, BUFFER_NO_CEILING);
    buffer_printf(value, "%s; filename=\"%s\"", disposition, plain->data);
    if (strcmp(plain->data, name) != 0)
        buffer_printf(value, "; filename*=UTF-8''%s", url_escape(&request->arena, name));
    reply_header(request, "Content-Disposition", value->data);
}
