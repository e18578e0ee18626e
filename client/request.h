/* Requests to the daemon. One that meets a daemon that is away is sent again until that is back, so each must be safe
 * to repeat. A refusal becomes simq->error, in the daemon's words. */
#pragma once

#include "client/simq.h"

enum {
    HTTP_OK = 200,
    HTTP_PARTIAL = 206,
    HTTP_UNAUTHORIZED = 401,
    HTTP_NOT_FOUND = 404,
    HTTP_BEYOND_END = 416,
    HTTP_INVALID_JOB = 422,
    HTTP_TOO_MANY = 429,
};

enum { LONGEST_TAG = 255 };

/* A file that an answer's body goes to. Where the daemon can, it sends only what the file lacks. */
struct partial {
    int descriptor;   /* in append mode */
    const char *path; /* for messages */
    int64_t size;
    char tag[LONGEST_TAG + 1]; /* the ETag of what it has, or empty if that cannot be resumed */
};

struct request {
    const char *method; /* NULL for GET */
    const char *path;
    const char *json;        /* to send */
    const cJSON *uploads;    /* to send with it: an object of names and paths */
    const char *key;         /* Idempotency-Key */
    struct partial *partial; /* or NULL, for the answer in `body` */
    const char *label;       /* for a line of progress, if the transfer takes a while */
    bool is_slow;            /* the daemon may work for many minutes before it answers */

    long status;         /* of the last answer, or 0 */
    struct buffer *body; /* in the arena */
    bool was_unanswered; /* a try was sent and got no answer, so the daemon may have acted on it */
};

/* True for a status of 2xx. */
bool request_send(struct simq *simq, struct arena *arena, struct request *request);

/* The same, for an answer that is a JSON object. */
cJSON *request_json(struct simq *simq, struct arena *arena, struct request *request);
cJSON *request_get(struct simq *simq, struct arena *arena, const char *path);

/* "/v1/jobs/ID" and the rest. */
const char *job_path(struct arena *arena, int64_t id, const char *rest);

const char *url_escape(struct arena *arena, const char *text);

/* Extends a query that is empty or starts with "?". */
void query_add(struct arena *arena, struct buffer *query, const char *name, const char *value);
