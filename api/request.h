/* One request, and what its handler works with. Each connection has a thread, so a handler may block. */
#pragma once

#include "api/server.h"

#include <microhttpd.h>
#include <netinet/in.h>

enum { MOST_JOB_BYTES = 8 * MIB, MOST_FILES = 1000, MOST_LISTED = 1000, LONGEST_WAIT = 3600, MOST_CONNECTIONS = 1000 };

struct request {
    struct arena arena;
    struct error error;
    bool failed; /* while its body was coming in */
    struct MHD_Connection *connection;
    struct queue *queue;
    const struct server_settings *settings;
    const char *user;

    const struct route *route;
    int64_t id;       /* from the path */
    const char *name; /* likewise */
    struct {
        int count;
        struct parameter {
            const char *name, *value;
        } items[32];
    } query;
    struct upload *upload;

    unsigned status;
    struct MHD_Response *response;
};

/* A handler either replies and returns true, or sets request->error and returns false. */
struct route {
    const char *method;
    const char *path; /* with {id} and, at its end, {name} */
    bool (*handle)(struct request *request);
    const char *const *parameters; /* those that it takes; NULL if the handler checks them itself */
    bool takes_job;
};

/* routes.c. Finds the route, and checks the names in the query. */
bool route_request(struct request *request, const char *method, const char *path);
const char *route_methods(struct arena *arena, const char *path);

/* access.c. Sets request->user. */
bool access_check(struct request *request);

/* True for the text of an address in 127.0.0.0/8, which is then in `address`. */
bool read_loopback_address(const char *text, struct in_addr *address);

/* upload.c, which takes in the body of a route that takes a job. */
bool upload_begin(struct request *request);
bool upload_add(struct request *request, const char *bytes, size_t count);
bool upload_end(struct request *request, struct submission *submission);

/* request.c */
const char *request_header(const struct request *request, const char *name);
int request_socket(const struct request *request);
bool query_collect(struct request *request);
bool query_check_names(struct request *request, const char *const *known);
const char *query_value(const struct request *request, const char *name);

/* These leave the value as it is if the parameter is not there. */
bool query_integer(struct request *request, const char *name, int64_t least, int64_t most, int64_t *value);
bool query_seconds(struct request *request, const char *name, double *seconds);
bool query_flag(struct request *request, const char *name, bool *flag);

/* reply.c */
bool reply(struct request *request, unsigned status, const char *media_type, struct MHD_Response *response);
bool reply_text(struct request *request, unsigned status, const char *media_type, const char *text);
bool reply_json(struct request *request, unsigned status, const cJSON *json);
bool reply_file(struct request *request, const char *media_type, const char *path);
void reply_header(struct request *request, const char *name, const char *value);
void reply_problem(struct request *request);

/* Percent-encodes all but letters, digits and -._~ */
const char *url_escape(struct arena *arena, const char *text);
