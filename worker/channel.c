#include "worker/channel.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

cJSON *message_new(struct arena *arena, const char *is)
{
    cJSON *message = json_new_object(arena);
    json_set_string(message, "is", is);
    return message;
}

bool message_is(const cJSON *message, const char *is)
{
    return strcmp(json_get_string(message, "is", ""), is) == 0;
}

bool channel_send(int socket, const cJSON *message)
{
    struct arena arena = {0};
    const char *line = arena_printf(&arena, "%s\n", json_text(&arena, message));
    ssize_t sent = 0;
    while (*line && (sent = TEMP_FAILURE_RETRY(send(socket, line, strlen(line), MSG_NOSIGNAL))) > 0)
        line += sent;
    arena_release(&arena);
    return sent > 0;
}

static bool read_more(int socket, struct buffer *unread, double seconds)
{
    struct pollfd watched = {.fd = socket, .events = POLLIN};
    if (TEMP_FAILURE_RETRY(poll(&watched, 1, seconds > 0 ? (int)(1000 * seconds) : -1)) <= 0)
        return false;
    char piece[16 * KIB];
    ssize_t count = TEMP_FAILURE_RETRY(read(socket, piece, sizeof piece));
    buffer_add(unread, piece, (size_t)GREATER(count, 0));
    return count > 0 && !unread->overflowed;
}

cJSON *channel_receive(int socket, struct buffer *unread, struct arena *arena, double seconds)
{
    char *end = NULL;
    for (size_t searched = 0; !(end = memchr(unread->data + searched, '\n', unread->length - searched));) {
        searched = unread->length;
        if (!read_more(socket, unread, seconds))
            return NULL;
    }
    *end = '\0';
    struct error ignored;
    cJSON *message = json_parse_text(arena, unread->data, &ignored);
    buffer_drop_front(unread, (size_t)(end + 1 - unread->data));
    return message;
}
