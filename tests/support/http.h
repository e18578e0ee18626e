/* Requests to the daemon under test, by libcurl. */
#pragma once

#include "tests/support/test.h"

/* One part of a multipart body. A list of them ends with {0}. */
struct part {
    const char *name;
    const char *file_name; /* NULL for a plain field */
    const char *content;
    size_t length; /* 0 for a C string */
};

#define PARTS(...) ((const struct part[]){__VA_ARGS__, {0}})

struct http_request {
    const char *method;
    const char *path; /* sent as it is written, with its query */
    const char *headers[4];
    const char *body;
    size_t length; /* 0 for a C string */
    const struct part *parts;
    bool may_be_cut_off; /* then a lost connection gives status 0, and does not fail the test */
};

struct http_reply {
    const char *request; /* "GET /path", for messages */
    long status;
    struct buffer *headers, *body;
    cJSON *json; /* NULL unless the content type says JSON */
};

/* Sent with every request until it is changed, or the test ends. NULL sends none. */
extern const char *http_token;

/* The file of a certificate to trust. While it is set, the daemon is expected to speak HTTPS. */
extern const char *http_certificate;

/* The daemon's URL for a path. */
const char *http_url(const char *path);

struct http_reply http_send(struct http_request request);

#define http(...) http_send((struct http_request){__VA_ARGS__})

/* A header's value, or "". */
const char *header_of(struct http_reply reply, const char *name);

/* Passes the reply on if it has this status. */
struct http_reply expect_status(long status, struct http_reply reply);

/* The reply must be a problem document with this status, this `field` (NULL: none), and `phrase` in its detail. */
void expect_problem(long status, const char *field, const char *phrase, struct http_reply reply);

/* The body of a GET that must succeed. */
struct buffer *get_body(const char *path);
cJSON *get_json(const char *path);

/* A bare connection, for what libcurl will not send. The caller closes it. */
int http_connect(void);
