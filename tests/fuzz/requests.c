/* Parts of requests, sent over loopback to a server in this process, which has three jobs that are done. */
#include "api/server.h"
#include "base/files.h"
#include "tests/fuzz/targets.h"

#include <arpa/inet.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HEADERS "Host: localhost\r\nConnection: close\r\n"
#define ARRAY "/v1/jobs/1/results/temperature.npy"

static const char *const jobs[] = {
    "{'type': 'heat', 'name': 'a rod', 'tags': ['a'], 'grid': {'points': [4, 3, 2], 'max': 1}, 'material': 'copper',"
    " 'initial': 'x', 'time': {'end': 1}, 'output': {'snapshots': 3, 'samples': 3}}",
    "{'type': 'wave', 'sweep': {'a': [1, 2]}, 'grid': {'points': [8, 8], 'min': -4, 'max': 4},"
    " 'initial': 'exp(-a*r^2)', 'time': {'end': 0.1}, 'output': {'snapshots': 2, 'samples': 2, 'fields': "
    "['wavefunction']}}",
    "{'type': 'diffraction', 'q': [1, 2, 3],"
    " 'structure': {'lattice': 'fcc', 'a': 4, 'elements': ['Au'], 'shape': {'sphere': {'diameter': 7}}}}",
};

static struct arena of_server;
static uint16_t port;

struct answer {
    int status;
    const char *headers, *body;
    size_t body_bytes;
};

/* The server may answer and close before all is sent. */
static struct answer exchange(struct arena *arena, const char *head, const struct buffer *body)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    int connection = file_own(arena, socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    promise(connect(connection, (struct sockaddr *)&address, sizeof address) == 0);
    /* Closing then leaves no port taken. */
    promise(setsockopt(connection, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger)) == 0);
    if (file_write_all(connection, head, strlen(head)) && body)
        file_write_all(connection, body->data, body->length);

    struct buffer *text = buffer_new(arena, BUFFER_NO_CEILING);
    char piece[4096];
    for (ssize_t count; (count = read(connection, piece, sizeof piece)) > 0;)
        buffer_add(text, piece, (size_t)count);
    char *gap = strstr(text->data, "\r\n\r\n");
    promise(gap);
    *gap = '\0';
    int status = (int)strtol(text->data + strlen("HTTP/1.1 "), NULL, 10);
    if (status >= 500)
        promise_broken(__FILE__, __LINE__, gap + 4);
    return (struct answer){status, text->data, gap + 4, text->length - (size_t)(gap + 4 - text->data)};
}

static struct answer post(struct arena *arena, const char *query, const char *media_type, const struct buffer *body)
{
    return exchange(
        arena,
        arena_printf(arena, "POST /v1/jobs?%s HTTP/1.1\r\n" HEADERS "Content-Type: %s\r\nContent-Length: %zu\r\n\r\n",
                     query, media_type, body->length),
        body);
}

static void stop_server(void)
{
    arena_release(&of_server);
}

/* libFuzzer's timer would interrupt them. */
static void keep_signals_from_calls(void)
{
    struct sigaction timer;
    promise(sigaction(SIGALRM, NULL, &timer) == 0);
    timer.sa_flags |= SA_RESTART;
    promise(sigaction(SIGALRM, &timer, NULL) == 0);
    signal(SIGPIPE, SIG_IGN);
}

static void start_server(struct arena *arena)
{
    if (port)
        return;
    struct queue_settings settings = {
        .data = arena_printf(&of_server, "%s/data", work_directory()),
        .workers = program_directory(&of_server),
        .threads = 1,
        .checkpoint_seconds = 600,
        .half_life_seconds = 600,
        .hang_seconds = 600,
    };
    struct error error;
    keep_signals_from_calls();
    promise(sodium_init() >= 0);
    struct queue *queue = queue_open(&of_server, &settings, &error);
    struct server_settings listening = {"127.0.0.1:0", .most_upload_bytes = MIB};
    struct server *server = queue ? server_bind(&of_server, &listening, queue, &error) : NULL;
    promise(server && queue_start(queue, &of_server, &error) && server_start(server, &of_server, &error));
    promise(atexit(stop_server) == 0);
    port = (uint16_t)strtol(strrchr(server_url(server), ':') + 1, NULL, 10);

    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        const char *job = post(arena, "wait=60", "application/json", requoted(arena, jobs[i])).body;
        if (!strstr(job, "\"done\""))
            promise_broken(__FILE__, __LINE__, job);
    }
}

/* What would end the request's line or a header's is escaped. */
static const char *on_one_line(struct arena *arena, const struct buffer *input, unsigned char least)
{
    struct buffer *line = buffer_new(arena, BUFFER_NO_CEILING);
    for (const char *c = input->data; c < input->data + input->length; c++)
        buffer_printf(line, (unsigned char)*c < least ? "%%%02x" : "%c", (unsigned char)*c);
    return line->data;
}

void take_query(struct arena *arena, struct buffer *input)
{
    start_server(arena);
    exchange(arena, arena_printf(arena, "GET /v1/jobs%s HTTP/1.1\r\n" HEADERS "\r\n", on_one_line(arena, input, '!')),
             NULL);
}

void take_range(struct arena *arena, struct buffer *input)
{
    static const char label[] = "Content-Range: bytes ";
    start_server(arena);
    const char *head = "GET " ARRAY " HTTP/1.1\r\n" HEADERS;
    struct answer part =
        exchange(arena, arena_printf(arena, "%sRange: %s\r\n\r\n", head, on_one_line(arena, input, ' ')), NULL);
    if (part.status != 206)
        return;
    struct answer whole = exchange(arena, arena_printf(arena, "%s\r\n", head), NULL);
    char *range = strstr(part.headers, label);
    promise(range);
    size_t first = strtoul(range + strlen(label), &range, 10);
    size_t last = strtoul(range + 1, NULL, 10);
    promise(first <= last && last < whole.body_bytes && part.body_bytes == last - first + 1);
    promise(memcmp(part.body, whole.body + first, part.body_bytes) == 0);
}

void take_multipart(struct arena *arena, struct buffer *input)
{
    start_server(arena);
    post(arena, "dry_run=1", "multipart/form-data; boundary=BB", input);
}
