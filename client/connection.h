/* Where the daemon is, and how to be let in: from the options, or else the environment. */
#pragma once

#include "client/simq.h"

#include <curl/curl.h>

struct connection {
    CURL *curl;
    const char *url; /* with no slash at its end */
    bool is_loopback;
    const char *token;       /* or NULL */
    const char *certificate; /* or NULL, for the system's */
    double retry_seconds;
    double first_retry_seconds; /* until the daemon has answered once */
    bool has_answered;
};

/* Sets simq->connection, unless that is done. */
bool connection_open(struct simq *simq);

/* Leaves the handle with only the options that every request has. */
void connection_prepare(struct simq *simq, struct arena *arena, const char *path);

/* Says why a transfer failed, and what to check. */
void connection_explain(struct simq *simq, CURLcode code, const char *details);
