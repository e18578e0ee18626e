#include "formats/structures/unpack.h"

#include "base/files.h"
#include "formats/text_threads.h"

#include <fcntl.h>

#define ZLIB_CONST
#include <zlib.h>

enum { PIECE_BYTES = MIB };

static bool starts_member(const unsigned char *bytes, const unsigned char *end)
{
    return end - bytes >= 2 && bytes[0] == 0x1f && bytes[1] == 0x8b;
}

static bool check_size(size_t packed, size_t unpacked, struct error *error)
{
    if (unpacked > UNPACK_MOST_GIB * GIB)
        return fail(error, ERROR_INVALID, "It unpacks to more than the limit of %d GiB. Send fewer frames.",
                    UNPACK_MOST_GIB);
    return unpacked <= UNPACK_FREE_MIB * MIB || unpacked / UNPACK_MOST_RATIO <= packed ||
           fail(error, ERROR_INVALID,
                "It unpacks to more than %d MiB and more than %d times its size, which is the limit. If it is a "
                "structure, send it unpacked.",
                UNPACK_FREE_MIB, UNPACK_MOST_RATIO);
}

static bool fail_memory(struct error *error)
{
    return fail(error, ERROR_NO_MEMORY, "There is not enough memory to unpack the file.");
}

static bool unpack_member(z_stream *stream, const struct buffer *packed, struct buffer *text, struct error *error)
{
    const unsigned char *start = (const unsigned char *)packed->data;
    for (int status = inflateReset(stream); status != Z_STREAM_END;) {
        if (!buffer_reserve(text, PIECE_BYTES))
            return fail_memory(error);
        stream->avail_in = (unsigned)LESSER(start + packed->length - stream->next_in, PIECE_BYTES);
        stream->next_out = (unsigned char *)text->data + text->length;
        stream->avail_out = PIECE_BYTES;
        status = inflate(stream, Z_NO_FLUSH);
        buffer_truncate(text, text->length + PIECE_BYTES - stream->avail_out);
        if (status == Z_MEM_ERROR)
            return fail_memory(error);
        if (status == Z_BUF_ERROR)
            return fail(error, ERROR_INVALID, "It is a gzip file that is cut short. Copy it again.");
        if (status != Z_OK && status != Z_STREAM_END)
            return fail(error, ERROR_INVALID, "It is a damaged gzip file (%s). Copy it again, as binary.",
                        stream->msg ? stream->msg : zError(status));
        if (!check_size((size_t)(stream->next_in - start), text->length, error))
            return false;
    }
    return true;
}

/* Files that were joined with cat, or appended to by a running simulation, have several members. Tapes add zeros. */
static bool unpack_members(z_stream *stream, const struct buffer *packed, struct buffer *text, struct error *error)
{
    const unsigned char *end = stream->next_in + packed->length;
    while (starts_member(stream->next_in, end)) {
        if (!unpack_member(stream, packed, text, error))
            return false;
        while (stream->next_in < end && *stream->next_in == 0)
            stream->next_in++;
    }
    return stream->next_in == end ||
           fail(error, ERROR_INVALID, "It is a damaged gzip file: its last %td bytes are not packed data.",
                end - stream->next_in);
}

/* Most of the time goes to faulting in the buffer's pages, which threads can share. */
static bool read_in_pieces(const char *path, struct buffer *content)
{
    size_t size = (size_t)GREATER(file_size(path), 0);
    if (threads_for_text(size) == 1 || !buffer_reserve(content, size))
        return false;
    struct arena arena = {0};
    int file = file_own(&arena, open(path, O_RDONLY | O_CLOEXEC));
    bool ok = true;
#pragma omp parallel for reduction(&& : ok) num_threads(threads_for_text(size))
    for (int i = 0; i < TEXT_PIECES; i++) {
        struct text_piece piece = text_piece(size, i);
        ok = ok && file_read_at(file, content->data + piece.offset, piece.length, (int64_t)piece.offset);
    }
    arena_release(&arena);
    buffer_truncate(content, ok ? size : 0);
    return ok;
}

struct buffer *unpack_file(struct arena *arena, const char *path, struct error *error)
{
    enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };
    struct arena *of_file = arena_within(arena);
    struct buffer *file = buffer_new(of_file, BUFFER_NO_CEILING);
    if (!read_in_pieces(path, file) && !file_read(path, file, error))
        return NULL;
    z_stream stream = {.next_in = (const unsigned char *)file->data};
    if (!starts_member(stream.next_in, stream.next_in + file->length))
        return file;

    struct buffer *text = buffer_new(arena, BUFFER_NO_CEILING);
    bool ok = inflateInit2(&stream, GZIP_WINDOW_BITS) == Z_OK ? unpack_members(&stream, file, text, error)
                                                              : fail_memory(error);
    inflateEnd(&stream);
    arena_release(of_file);
    return ok ? text : NULL;
}
