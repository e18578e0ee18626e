/* libmicrohttpd calls on_request() once with the headers, once for each piece of the body, and once at its end. It can
 * take a response only at the first and the last, so a body that goes wrong half way is read on and dropped. */
#include "api/request.h"

#include "api/tls.h"
#include "base/files.h"

#include <fcntl.h>
#include <stdlib.h>

struct server {
    struct server_settings settings;
    int socket;
    const char *url;
    struct queue *queue;
    struct tls tls;
    bool knows_clients; /* by their addresses. Through a tunnel or a proxy, all have the same one. */
    struct MHD_Daemon *daemon;
    struct crowd *crowd;
    _Atomic int64_t responses[STATUS_CLASSES];
};

static enum MHD_Result send_reply(struct server *server, struct request *request, bool ok, const char *path)
{
    if (!ok)
        reply_problem(request);
    if (!ok && request->error.kind == ERROR_WRONG_METHOD)
        reply_header(request, "Allow", route_methods(&request->arena, path));
    server->responses[request->status / 100]++;
    enum MHD_Result result = MHD_queue_response(request->connection, request->status, request->response);
    MHD_destroy_response(request->response);
    return result;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **visitor,
                          enum MHD_ConnectionNotificationCode event)
{
    const struct server *server = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *visitor = crowd_enter(server->crowd,
                               MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else
        crowd_leave(*visitor);
}

static struct visitor *visitor_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

/* The routes for anyone answer at once, and so stay open to a user who has too many requests under way. */
static bool let_in(struct request *request, const char *method, const char *path)
{
    if (!route_request(request, method, path))
        return false;
    if (request->route->audience == FOR_ANYONE)
        return true;
    if (!crowd_begin_request(visitor_of(request->connection), request->user.id, &request->error))
        return false;
    MHD_set_connection_option(request->connection, MHD_CONNECTION_OPTION_TIMEOUT, (unsigned)IDLE_SECONDS);
    return request->route->body == BODY_NONE || upload_begin(request);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *body, size_t *body_bytes,
                                  void **state)
{
    struct server *server = context;
    struct request *request = *state;
    if (!request) {
        request = *state = must_have(calloc(1, sizeof *request));
        *request = (struct request){.connection = connection,
                                    .queue = server->queue,
                                    .settings = &server->settings,
                                    .responses = server->responses};
        return let_in(request, method, path) ? MHD_YES : send_reply(server, request, false, path);
    }
    if (*body_bytes > 0) {
        if (request->upload && !request->failed)
            request->failed = !upload_add(request, body, *body_bytes);
        *body_bytes = 0;
        return MHD_YES;
    }
    return send_reply(server, request, !request->failed && request->route->handle(request), path);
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
    crowd_end_request(visitor_of(connection));
}

static bool has_users(struct queue *queue, struct arena *arena, bool *found, struct error *error)
{
    size_t count = 0;
    const struct user *users = queue_list_users(queue, arena, &count, error);
    for (size_t i = 0; users && i < count; i++)
        *found |= users[i].has_token;
    return users != NULL;
}

static bool check_may_face_network(const struct server *server, struct arena *arena, struct error *error)
{
    bool found = false;
    if (!has_users(server->queue, arena, &found, error))
        return false;
    if (!found)
        return fail(
            error, ERROR_INVALID,
            "There are no users, so simqd listens only on loopback, and not on %s. Add one with: simqd user add "
            "NAME --admin --data %s. Or stay on 127.0.0.1, and use: ssh -L 8470:127.0.0.1:8470 BOX",
            server->settings.listen, queue_settings_of(server->queue)->data);
    return server->tls.key || server->settings.insecure ||
           fail(error, ERROR_INVALID,
                "On %s, tokens would cross the network in the clear. Give --tls-cert and --tls-key, or --insecure if "
                "something else encrypts the way here.",
                server->settings.listen);
}

static bool take_port(struct server *server, struct arena *arena, struct address *address, struct error *error)
{
    server->socket = file_own(arena, socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (server->socket < 0 || setsockopt(server->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(server->socket, &address->any, address->size) != 0 || listen(server->socket, SOMAXCONN) != 0 ||
        getsockname(server->socket, &address->any, &address->size) != 0)
        return fail_errno(error, "Cannot listen on %s", server->settings.listen);
    server->url = arena_printf(arena, "%s://%s:%d", scheme_of(&server->settings), address->host, address_port(address));
    return true;
}

struct server *server_bind(struct arena *arena, const struct server_settings *settings, struct queue *queue,
                           struct error *error)
{
    struct server *server = arena_alloc(arena, sizeof *server);
    server->settings = *settings;
    server->queue = queue;
    server->crowd = crowd_new(arena);
    struct address address;
    bool wants_tls = settings->tls_cert || settings->tls_key;
    bool ok = address_read(arena, settings->listen, &address, error) &&
              (!wants_tls || tls_load(&server->tls, arena, settings->tls_cert, settings->tls_key, error)) &&
              (address_is_loopback(&address) || check_may_face_network(server, arena, error)) &&
              take_port(server, arena, &address, error);
    server->knows_clients = ok && wants_tls && !address_is_loopback(&address);
    return ok ? server : NULL;
}

/* Stopping waits for every handler, so those that wait for a job are woken first. */
static void stop_server(void *thing)
{
    struct server *server = thing;
    queue_quiesce(server->queue);
    MHD_stop_daemon(server->daemon);
}

bool server_start(struct server *server, struct arena *arena, struct error *error)
{
    struct MHD_OptionItem options[] = {
        /* A copy of the socket, because the library closes the one that it is given. */
        {MHD_OPTION_LISTEN_SOCKET, fcntl(server->socket, F_DUPFD_CLOEXEC, 0)},
        {MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS},
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, server->knows_clients ? MOST_CONNECTIONS / 4 : 0},
        {MHD_OPTION_CONNECTION_TIMEOUT, FIRST_IDLE_SECONDS},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES},
        /* Without TLS the list ends here. */
        {server->tls.key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, (void *)server->tls.key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)server->tls.certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
        {MHD_OPTION_END},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
    server->daemon = MHD_start_daemon(server->tls.key ? flags | MHD_USE_TLS : flags, 0, NULL, NULL, on_request, server,
                                      MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL, MHD_OPTION_NOTIFY_CONNECTION,
                                      on_connection, server, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (!server->daemon)
        return fail_errno(error, "Cannot start the HTTP server");
    arena_defer(arena, stop_server, server);
    return true;
}

const char *server_url(const struct server *server)
{
    return server->url;
}
