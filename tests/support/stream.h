/* A request that goes on while the test does other things: a wait, or the event stream. */
#pragma once

#include "tests/support/http.h"

struct stream;

/* Starts a GET or a HEAD with the present http_token. It is closed when the test ends. */
struct stream *stream_start(const char *method, const char *path);

/* Starts a wait, and returns once the daemon has counted it. No other wait may begin or end meanwhile. */
struct stream *stream_start_wait(const char *path);

/* Opens /v1/events, and returns once no event can be missed. */
struct stream *stream_start_events(void);

/* These wait for what they return. */
long stream_status(struct stream *stream);
const char *stream_until(struct stream *stream, const char *phrase);
const char *stream_to_end(struct stream *stream);

const char *stream_headers(const struct stream *stream);

/* The whole events so far, as a list of {"event", "data"}. */
const cJSON *stream_events(struct stream *stream);

/* The waits and event streams that the daemon has now. */
int count_waiting_requests(void);
