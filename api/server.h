/* The HTTP server. */
#pragma once

#include "queue/queue.h"

struct server_settings {
    const char *listen;             /* HOST:PORT */
    const char *tls_cert, *tls_key; /* paths, or NULL */
    bool insecure, require_token;
    int64_t most_upload_bytes;
};

static inline const char *scheme_of(const struct server_settings *settings)
{
    return settings->tls_cert ? "https" : "http";
}

struct server;

/* Takes the port, if that is safe with the users that there are. Connections wait from now on, until server_start(). */
struct server *server_bind(struct arena *arena, const struct server_settings *settings, struct queue *queue,
                           struct error *error);

/* Serves requests until the arena is released. That must come before the queue closes. */
bool server_start(struct server *server, struct arena *arena, struct error *error);

/* "http://127.0.0.1:8470", with the port that was really taken. */
const char *server_url(const struct server *server);
