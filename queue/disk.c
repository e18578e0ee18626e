/* Room on the disk.
 *
 * On a full disk the database cannot even record a deletion. So a file of a few megabytes is held in reserve, and given
 * up a piece at a time for the changes that free space or end a job. */
#include "queue/internal.h"

#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

enum { RESERVE_BYTES = 8 * MIB, RESERVE_PIECE_BYTES = 512 * KIB, REPAYMENT_BYTES = 16 * KIB };

int64_t disk_measure(struct queue *queue)
{
    int64_t bytes = path_free_bytes(queue->settings.job_data);
    queue->disk_free = bytes;
    return bytes;
}

bool queue_check_room(struct queue *queue, double bytes, const char *what, const char *advice, struct error *error)
{
    double room = (double)GREATER(disk_measure(queue) - DISK_FLOOR_BYTES, 0);
    if (bytes < room)
        return true;
    struct arena arena = {0};
    error_set(error, ERROR_NO_SPACE, NULL, "%s would take %s, and the disk has %s free for that. %s", what,
              text_of_bytes(&arena, bytes), text_of_bytes(&arena, room), advice);
    arena_release(&arena);
    return false;
}

static const char *reserve_path(const struct queue *queue, struct arena *arena)
{
    return arena_printf(arena, "%s/reserve", queue->settings.data);
}

void disk_fill_reserve(struct queue *queue)
{
    struct arena arena = {0};
    const char *path = reserve_path(queue, &arena);
    if (file_size(path) < RESERVE_BYTES && path_free_bytes(queue->settings.data) > DISK_FLOOR_BYTES) {
        int descriptor = file_own(&arena, open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
        if (descriptor >= 0)
            posix_fallocate(descriptor, 0, RESERVE_BYTES);
    }
    arena_release(&arena);
}

void disk_repay_reserve(const struct queue *queue)
{
    struct arena arena = {0};
    const char *path = reserve_path(queue, &arena);
    int descriptor = file_own(&arena, open(path, O_WRONLY | O_CLOEXEC));
    int64_t size = file_size(path);
    int64_t wanted = LESSER(size + RESERVE_PIECE_BYTES, RESERVE_BYTES);
    while (descriptor >= 0 && size < wanted && posix_fallocate(descriptor, size, REPAYMENT_BYTES) == 0)
        size += REPAYMENT_BYTES;
    arena_release(&arena);
}

bool disk_draw_on_reserve(const struct queue *queue)
{
    struct arena arena = {0};
    const char *path = reserve_path(queue, &arena);
    int64_t left = file_size(path);
    bool drew = left > 0 && truncate(path, GREATER(left - RESERVE_PIECE_BYTES, 0)) == 0;
    arena_release(&arena);
    return drew;
}
