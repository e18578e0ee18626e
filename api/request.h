/* One request, and what its handler works with. Each connection has a thread, so a handler may block. */
#pragma once

#include "api/address.h"
#include "api/crowd.h"
#include "api/routes.h"
#include "api/server.h"
#include "queue/watch.h"

#include <microhttpd.h>

enum { MOST_JOB_BYTES = 8 * MIB, MOST_FILES = 1000, MOST_LISTED = 1000, LONGEST_WAIT = 3600 };

/* A connection gets the longer patience once a request on it has been let in. */
enum { FIRST_IDLE_SECONDS = 15, IDLE_SECONDS = 120, CONNECTION_BYTES = 64 * KIB };

/* A status divided by 100 is below this. */
enum { STATUS_CLASSES = 6 };

struct request {
    struct arena arena;
    struct error error;
    bool failed; /* while its body was coming in */
    struct MHD_Connection *connection;
    struct queue *queue;
    const struct server_settings *settings;
    const _Atomic int64_t *responses; /* the server's count of each class */
    const char *token, *cookie;
    enum { CREDENTIAL_NONE, CREDENTIAL_TOKEN, CREDENTIAL_COOKIE } credential; /* that it was let in by */
    struct user user; /* its id is 0 for a stranger, whom only routes FOR_ANYONE see */

    const struct route *route;
    int64_t id;              /* from the path */
    const char *type, *name; /* likewise */
    struct job_view job;     /* that one, without its spec, on routes FOR_READERS and FOR_OWNER */
    struct {
        int count;
        struct parameter {
            const char *name, *value;
        } items[32];
    } query;
    struct upload *upload;
    struct watcher *watcher; /* NULL unless it has asked to wait */
    double wait_seconds;

    unsigned status;
    struct MHD_Response *response;
};

/* routes.c. Finds the route, lets the caller in or not, and checks the names in the query. */
bool route_request(struct request *request, const char *method, const char *path);
const char *route_methods(struct arena *arena, const char *path);

/* access.c. The first sets request->user, and the second request->job. */
bool access_identify(struct request *request);
bool access_authorize(struct request *request);

/* For a request that has taken its time, during which its token may have been withdrawn. */
bool access_still_holds(struct request *request);

/* login.c. NULL if there is none. */
const char *login_cookie(struct request *request);

/* True for the origin of a page that this daemon served, at the address that the request was sent to. */
bool login_origin_is_here(struct request *request, const char *origin);

/* upload.c, which takes in the body of a route that has one. */
bool upload_begin(struct request *request);
bool upload_add(struct request *request, const char *bytes, size_t count);
bool upload_end_job(struct request *request, struct submission *submission);

/* Has the disk take big files while the job is planned, so that the sync afterwards finds little left to do. */
void upload_write_ahead(struct request *request);

cJSON *upload_end_json(struct request *request);

/* request.c */
const char *request_header(const struct request *request, const char *name);
int request_socket(const struct request *request);
bool query_collect(struct request *request);
bool query_check_names(struct request *request, const char *const *known);
const char *query_value(const struct request *request, const char *name);

/* These leave the value as it is if the parameter is not there. */
bool query_integer(struct request *request, const char *name, int64_t least, int64_t most, int64_t *value);
bool query_number(struct request *request, const char *name, double *number);
bool query_flag(struct request *request, const char *name, bool *flag);

/* The first of the `choices`, which end with NULL, is the default. */
bool query_choice(struct request *request, const char *name, const char *const *choices, int *choice);

/* Reads ?wait=S, and if that is above 0 makes request->watcher. */
bool query_wait(struct request *request);

/* reply.c */
bool reply(struct request *request, unsigned status, const char *media_type, struct MHD_Response *response);
bool reply_text(struct request *request, unsigned status, const char *media_type, const char *text);
bool reply_json(struct request *request, unsigned status, const cJSON *json);
void reply_header(struct request *request, const char *name, const char *value);
void reply_problem(struct request *request);

/* Percent-encodes all but letters, digits and -._~ */
const char *url_escape(struct arena *arena, const char *text);
