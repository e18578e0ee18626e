/* libmicrohttpd calls on_request() once with the headers, once for each piece of the body, and once at its end. It can
 * take a response only at the first and the last, so a body that goes wrong half way is read on and dropped. */
#include "api/request.h"

#include "base/files.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { IDLE_SECONDS = 120, CONNECTION_BYTES = 256 * KIB };

struct server {
    struct server_settings settings;
    int socket;
    const char *url;
    struct queue *queue;
    struct MHD_Daemon *daemon;
};

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static enum MHD_Result send_reply(struct request *request, bool ok, const char *path)
{
    if (!ok)
        reply_problem(request);
    if (!ok && request->error.kind == ERROR_WRONG_METHOD)
        reply_header(request, "Allow", route_methods(&request->arena, path));
    enum MHD_Result result = MHD_queue_response(request->connection, request->status, request->response);
    MHD_destroy_response(request->response);
    return result;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *body, size_t *body_bytes,
                                  void **state)
{
    struct server *server = context;
    struct request *request = *state;
    if (!request) {
        request = *state = must_have(calloc(1, sizeof *request));
        *request = (struct request){.connection = connection, .queue = server->queue, .settings = &server->settings};
        bool ok = access_check(request) && route_request(request, method, path) &&
                  (!request->route->takes_job || upload_begin(request));
        return ok ? MHD_YES : send_reply(request, false, path);
    }
    if (*body_bytes > 0) {
        if (request->upload && !request->failed)
            request->failed = !upload_add(request, body, *body_bytes);
        *body_bytes = 0;
        return MHD_YES;
    }
    return send_reply(request, !request->failed && request->route->handle(request), path);
}

/* Called however a request ends, which is what clears an abandoned upload away. */
static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode why)
{
    struct request *request = *state;
    if (request)
        arena_release(&request->arena);
    free(request);
    *state = NULL;
}

/* No name is looked up: what is bound must be known to be loopback. */
static bool read_address(struct arena *arena, const char *listen, union address *address, const char **host,
                         struct error *error)
{
    char *name = arena_copy(arena, listen);
    char *colon = strrchr(name, ':');
    int64_t port = 0;
    if (!colon || !text_to_integer(colon + 1, &port) || port < 0 || port > UINT16_MAX)
        return fail(error, ERROR_INVALID, "--listen is \"%s\", but it must be HOST:PORT, such as 127.0.0.1:8470.",
                    listen);
    *colon = '\0';
    *host = strcmp(name, "localhost") == 0 ? "127.0.0.1" : name;
    if (strcmp(name, "[::1]") == 0) {
        address->v6 = (struct sockaddr_in6){AF_INET6, htons((uint16_t)port), .sin6_addr = in6addr_loopback};
        return true;
    }
    address->v4 = (struct sockaddr_in){AF_INET, htons((uint16_t)port)};
    if (!read_loopback_address(*host, &address->v4.sin_addr))
        return fail(error, ERROR_INVALID,
                    "simqd has no users or passwords, so it listens only on loopback, and not on "
                    "\"%s\". Use 127.0.0.1, and reach it from elsewhere with: ssh -L 8470:127.0.0.1:8470 BOX",
                    name);
    return true;
}

struct server *server_bind(struct arena *arena, const struct server_settings *settings, struct error *error)
{
    union address address = {0};
    const char *host = NULL;
    if (!read_address(arena, settings->listen, &address, &host, error))
        return NULL;

    struct server *server = arena_alloc(arena, sizeof *server);
    server->settings = *settings;
    server->socket = file_own(arena, socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    socklen_t size = address.any.sa_family == AF_INET ? sizeof address.v4 : sizeof address.v6;
    if (server->socket < 0 || setsockopt(server->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(server->socket, &address.any, size) != 0 || listen(server->socket, SOMAXCONN) != 0 ||
        getsockname(server->socket, &address.any, &size) != 0) {
        error_set_errno(error, "Cannot listen on %s", settings->listen);
        return NULL;
    }
    int port = ntohs(address.any.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
    server->url = arena_printf(arena, "http://%s:%d", host, port);
    return server;
}

/* Stopping waits for every handler, so those that wait for a job are woken first. */
static void stop_server(void *thing)
{
    struct server *server = thing;
    queue_quiesce(server->queue);
    MHD_stop_daemon(server->daemon);
}

bool server_start(struct server *server, struct arena *arena, struct queue *queue, struct error *error)
{
    server->queue = queue;
    /* A copy of the socket, because the library closes the one that it is given. */
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, fcntl(server->socket, F_DUPFD_CLOEXEC, 0), MHD_OPTION_NOTIFY_COMPLETED, on_completed,
        NULL, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES, MHD_OPTION_END);
    if (!server->daemon)
        return fail_errno(error, "Cannot start the HTTP server");
    arena_defer(arena, stop_server, server);
    return true;
}

const char *server_url(const struct server *server)
{
    return server->url;
}
