#include "sim/checkpoint.h"

#include "base/files.h"
#include "base/trees.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { SPARSE_PIECE_BYTES = MIB, PIECE_BYTES = 4 * MIB };

struct preamble {
    char magic[16];
    uint32_t version;
};

static const struct preamble current = {
    {'s', 'i', 'm', 'q', 'd', ' ', 'c', 'h', 'e', 'c', 'k', 'p', 'o', 'i', 'n', 't'}, CHECKPOINT_VERSION};

struct label {
    char name[24];
    uint64_t size;
};

struct checkpoint {
    struct arena *arena;
    struct error *error;
    const char *path;
    const char *draft; /* NULL when loading */
    int descriptor;
    int64_t offset; /* of the next byte to load */
    uint32_t checksum;
    char *piece;
    bool ok;
};

bool checkpoint_is_loading(const struct checkpoint *checkpoint)
{
    return !checkpoint->draft;
}

bool checkpoint_ok(const struct checkpoint *checkpoint)
{
    return checkpoint->ok;
}

static void transfer(struct checkpoint *checkpoint, void *bytes, size_t size)
{
    if (!checkpoint->ok || size == 0)
        return;
    if (checkpoint_is_loading(checkpoint)) {
        checkpoint->ok = file_read_at(checkpoint->descriptor, bytes, size, checkpoint->offset) ||
                         fail_errno(checkpoint->error, "Cannot read the checkpoint");
        checkpoint->offset += (int64_t)size;
        return;
    }
    checkpoint->checksum = (uint32_t)crc32_z(checkpoint->checksum, bytes, size);
    checkpoint->ok = file_write_all(checkpoint->descriptor, bytes, size) ||
                     fail_errno(checkpoint->error, "Cannot write the checkpoint");
    /* The disk works on this piece while the next is fetched. */
    if (size >= PIECE_BYTES)
        sync_file_range(checkpoint->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

static void require_match(struct checkpoint *checkpoint, const char *name, bool matches)
{
    if (checkpoint->ok && !matches)
        checkpoint->ok = fail(checkpoint->error, ERROR_CONFLICT,
                              "The checkpoint's \"%s\" does not fit the job as this build of simqd plans it. Resume "
                              "with the build that saved it, or submit the job again.",
                              name);
}

/* Returns the record's size. */
static size_t pass_label(struct checkpoint *checkpoint, const char *name, size_t size)
{
    struct label wanted = {.size = size};
    snprintf(wanted.name, sizeof wanted.name, "%s", name);
    struct label label = wanted;
    transfer(checkpoint, &label, sizeof label);
    require_match(checkpoint, name, memcmp(label.name, wanted.name, sizeof label.name) == 0);
    return checkpoint->ok ? label.size : 0;
}

void checkpoint_bytes(struct checkpoint *checkpoint, const char *name, void *bytes, size_t size)
{
    require_match(checkpoint, name, pass_label(checkpoint, name, size) == size);
    transfer(checkpoint, bytes, size);
}

/* Saves or loads whether the piece is all zeros. */
static bool pass_is_empty(struct checkpoint *checkpoint, size_t count)
{
    const char *piece = checkpoint->piece;
    char is_empty =
        (char)(!checkpoint_is_loading(checkpoint) && piece[0] == 0 && memcmp(piece, piece + 1, count - 1) == 0);
    transfer(checkpoint, &is_empty, sizeof is_empty);
    return is_empty;
}

static void transfer_device_bytes(struct checkpoint *checkpoint, struct device *device, char *memory, size_t size,
                                  bool is_sparse)
{
    bool loading = checkpoint_is_loading(checkpoint);
    size_t most = is_sparse ? SPARSE_PIECE_BYTES : PIECE_BYTES;
    for (size_t done = 0; done < size && checkpoint->ok; done += most) {
        size_t count = LESSER(size - done, most);
        bool moved = loading || device->ops->download(device, checkpoint->piece, memory + done, count);
        if (moved && is_sparse && pass_is_empty(checkpoint, count))
            continue;
        if (moved)
            transfer(checkpoint, checkpoint->piece, count);
        if (loading && checkpoint->ok)
            moved = device->ops->upload(device, memory + done, checkpoint->piece, count);
        if (!moved) {
            *checkpoint->error = *device->error;
            checkpoint->ok = false;
        }
    }
}

void checkpoint_device_bytes(struct checkpoint *checkpoint, const char *name, struct device *device, void *memory,
                             size_t size)
{
    require_match(checkpoint, name, pass_label(checkpoint, name, size) == size);
    transfer_device_bytes(checkpoint, device, memory, size, false);
}

void checkpoint_sparse_bytes(struct checkpoint *checkpoint, const char *name, struct device *device, void *memory,
                             size_t size)
{
    require_match(checkpoint, name, pass_label(checkpoint, name, size) == size);
    transfer_device_bytes(checkpoint, device, memory, size, true);
}

void checkpoint_json(struct checkpoint *checkpoint, const char *name, struct arena *arena, cJSON **json)
{
    if (!checkpoint_is_loading(checkpoint)) {
        const char *text = json_text(checkpoint->arena, *json);
        checkpoint_bytes(checkpoint, name, (char *)text, strlen(text));
        return;
    }
    size_t size = pass_label(checkpoint, name, 0);
    char *text = checkpoint->ok ? arena_array(checkpoint->arena, size + 1, 1, checkpoint->error) : NULL;
    checkpoint->ok = text != NULL;
    transfer(checkpoint, text, size);
    *json = checkpoint->ok ? json_parse_text(arena, text, checkpoint->error) : NULL;
    checkpoint->ok = *json != NULL;
}

void checkpoint_constant(struct checkpoint *checkpoint, const char *name, int64_t value)
{
    int64_t saved = value;
    checkpoint_value(checkpoint, name, &saved);
    require_match(checkpoint, name, saved == value);
}

static struct checkpoint *start(struct arena *arena, const char *path, int flags, struct error *error)
{
    struct checkpoint *checkpoint = arena_alloc(arena, sizeof *checkpoint);
    *checkpoint = (struct checkpoint){.arena = arena, .error = error, .path = path};
    checkpoint->descriptor = file_own(arena, open(path, flags | O_CLOEXEC, 0666));
    if (checkpoint->descriptor < 0)
        error_set_errno(error, "Cannot open the checkpoint");
    else
        checkpoint->piece = arena_array(arena, PIECE_BYTES, 1, error);
    checkpoint->ok = checkpoint->piece != NULL;
    return checkpoint;
}

static void remove_draft(void *path)
{
    unlink(path);
}

struct checkpoint *checkpoint_create(struct arena *arena, const char *path, struct error *error)
{
    char *draft = arena_printf(arena, "%s" DRAFT_SUFFIX, path);
    arena_defer(arena, remove_draft, draft);
    struct checkpoint *checkpoint = start(arena, draft, O_WRONLY | O_CREAT | O_TRUNC, error);
    checkpoint->path = path;
    checkpoint->draft = draft;
    struct preamble preamble = current;
    transfer(checkpoint, &preamble, sizeof preamble);
    return checkpoint->ok ? checkpoint : NULL;
}

bool checkpoint_commit(struct checkpoint *checkpoint)
{
    struct error *error = checkpoint->error;
    uint32_t checksum = checkpoint->checksum;
    transfer(checkpoint, &checksum, sizeof checksum);
    return checkpoint->ok && (fsync(checkpoint->descriptor) == 0 || fail_errno(error, "Cannot sync the checkpoint")) &&
           path_rename(checkpoint->draft, checkpoint->path, error) && path_sync_name(checkpoint->path, error);
}

static bool fail_damaged(const struct checkpoint *checkpoint)
{
    return fail(checkpoint->error, ERROR_MALFORMED, "The checkpoint is damaged.");
}

static bool verify(struct checkpoint *checkpoint)
{
    struct stat status;
    struct preamble preamble = {0};
    uint32_t saved = 0;
    if (fstat(checkpoint->descriptor, &status) != 0)
        return fail_errno(checkpoint->error, "Cannot read the checkpoint");
    int64_t end = status.st_size - (int64_t)sizeof saved;
    if (end < (int64_t)sizeof preamble)
        return fail_damaged(checkpoint);

    transfer(checkpoint, &preamble, sizeof preamble);
    if (memcmp(preamble.magic, current.magic, sizeof current.magic) == 0 && preamble.version > CHECKPOINT_VERSION)
        return fail(checkpoint->error, ERROR_CONFLICT,
                    "The checkpoint was saved by a later version of simqd, and is left untouched. Resume the job with "
                    "that version.");
    uLong checksum = crc32_z(0, (const Bytef *)&preamble, sizeof preamble);
    while (checkpoint->ok && checkpoint->offset < end) {
        size_t count = (size_t)LESSER(end - checkpoint->offset, PIECE_BYTES);
        transfer(checkpoint, checkpoint->piece, count);
        checksum = crc32_z(checksum, (const Bytef *)checkpoint->piece, count);
    }
    transfer(checkpoint, &saved, sizeof saved);
    checkpoint->offset = sizeof preamble;
    return checkpoint->ok && (checksum == saved || fail_damaged(checkpoint));
}

struct checkpoint *checkpoint_open(struct arena *arena, const char *path, struct error *error)
{
    struct checkpoint *checkpoint = start(arena, path, O_RDONLY, error);
    return checkpoint->ok && verify(checkpoint) ? checkpoint : NULL;
}
