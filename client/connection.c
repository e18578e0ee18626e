#include "client/connection.h"

#include "base/files.h"
#include "client/interrupt.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define DEFAULT_URL "http://127.0.0.1:8470"

/* A daemon that was there gets the time for a reboot. One that never was is more likely a wrong address. */
#define RETRY_SECONDS 300.0
#define FIRST_RETRY_SECONDS 2.0

enum { CONNECT_SECONDS = 10, LONGEST_TOKEN = 4 * KIB };

static const char *variable(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

static const char *setting(const struct simq *simq, enum option_id option, const char *name, const char *fallback)
{
    return option_given(&simq->line, option) ? option_value(&simq->line, option) : variable(name, fallback);
}

/* Empty if it has none, or if this is no URL. */
static const char *part_of_url(struct arena *arena, const char *text, CURLUPart which)
{
    CURLU *url = must_have(curl_url());
    char *part = NULL;
    if (curl_url_set(url, CURLUPART_URL, text, CURLU_DEFAULT_SCHEME) == CURLUE_OK)
        curl_url_get(url, which, &part, 0);
    const char *copy = arena_copy(arena, part ? part : "");
    curl_free(part);
    curl_url_cleanup(url);
    return copy;
}

static bool is_loopback(const char *host)
{
    struct in_addr address;
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
           (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

static bool read_url(struct simq *simq, struct connection *connection)
{
    struct arena *arena = simq->arena;
    const char *given = setting(simq, OPTION_URL, "SIMQ_URL", DEFAULT_URL);
    const char *scheme = part_of_url(arena, given, CURLUPART_SCHEME);
    if ((strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0) || strpbrk(given, "?#@"))
        return fail(&simq->error, ERROR_INVALID,
                    "\"%.200s\" is not a daemon's address. Give one like https://box:8470 in SIMQ_URL or --url.",
                    given);
    connection->is_loopback = is_loopback(part_of_url(arena, given, CURLUPART_HOST));

    /* A token leaves this machine unencrypted only if the user has asked for that. */
    const char *front = connection->is_loopback ? "http://" : "https://";
    char *url = arena_printf(arena, "%s%s", strstr(given, "://") ? "" : front, given);
    for (size_t length = strlen(url); url[length - 1] == '/'; length--)
        url[length - 1] = '\0';
    connection->url = url;
    return true;
}

/* There is no option for the token itself, since everyone on a machine can read a command line. */
static bool read_token(struct simq *simq, struct connection *connection)
{
    const char *path = option_value(&simq->line, OPTION_TOKEN_FILE);
    struct buffer *token = buffer_new(simq->arena, LONGEST_TOKEN);
    if (!path)
        buffer_add_text(token, variable("SIMQ_TOKEN", ""));
    else if (!file_read(path, token, &simq->error))
        return fail(&simq->error, ERROR_INVALID, "%s", simq->error.detail);
    while (token->length > 0 && isspace((unsigned char)token->data[token->length - 1]))
        buffer_truncate(token, token->length - 1);
    for (size_t i = 0; i < token->length; i++)
        if (!isgraph((unsigned char)token->data[i]))
            return fail(&simq->error, ERROR_INVALID, "%s should hold a token alone, which is one word of ASCII.",
                        path ? path : "SIMQ_TOKEN");
    connection->token = token->length > 0 ? token->data : NULL;
    return true;
}

static bool read_certificate(struct simq *simq, struct connection *connection)
{
    if (strncasecmp(connection->url, "https:", strlen("https:")) != 0)
        return true;
    const char *path = setting(simq, OPTION_CACERT, "SIMQ_CACERT", variable("CURL_CA_BUNDLE", NULL));
    connection->certificate = path;
    if (!path || access(path, R_OK) == 0)
        return true;
    error_set_errno(&simq->error, "Cannot read the certificate %s", path);
    simq->error.kind = ERROR_INVALID;
    return false;
}

static bool read_retry(struct simq *simq, struct connection *connection)
{
    const char *text = setting(simq, OPTION_RETRY, "SIMQ_RETRY", NULL);
    char *end = NULL;
    connection->retry_seconds = text ? strtod(text, &end) : RETRY_SECONDS;
    connection->first_retry_seconds = text ? connection->retry_seconds : FIRST_RETRY_SECONDS;
    return !text || (!*end && connection->retry_seconds >= 0) ||
           fail(&simq->error, ERROR_INVALID, "--retry and SIMQ_RETRY take seconds, from 0 to inf, not \"%.40s\".",
                text);
}

static void close_curl(void *curl)
{
    curl_easy_cleanup(curl);
    curl_global_cleanup();
}

bool connection_open(struct simq *simq)
{
    if (simq->connection)
        return true;
    struct connection *connection = arena_alloc(simq->arena, sizeof *connection);
    if (!read_url(simq, connection) || !read_token(simq, connection) || !read_certificate(simq, connection) ||
        !read_retry(simq, connection))
        return false;
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return fail(&simq->error, ERROR_NO_CONNECTION, "libcurl cannot start.");
    connection->curl = must_have(curl_easy_init());
    arena_defer(simq->arena, close_curl, connection->curl);
    simq->connection = connection;
    /* Up to here there was nothing to say about Ctrl-C. */
    interrupt_catch();
    return true;
}

/* Redirects are not followed, and a path starts with a slash, so the token goes to no other host. */
void connection_prepare(struct simq *simq, struct arena *arena, const char *path)
{
    const struct connection *connection = simq->connection;
    CURL *curl = connection->curl;
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, arena_printf(arena, "%s/%s", connection->url, path + (*path == '/')));
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "simq/" SIMQD_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)(256 * KIB));
    if (connection->certificate)
        curl_easy_setopt(curl, CURLOPT_CAINFO, connection->certificate);
    /* A campus proxy in http_proxy would take localhost for itself. */
    if (connection->is_loopback)
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
}

static const char *what_to_check(const struct connection *connection, CURLcode code)
{
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return " If the daemon's certificate is home-made, give a copy of it in SIMQ_CACERT or --cacert.";
    if (connection->has_answered)
        return "";
    if (code == CURLE_SSL_CONNECT_ERROR)
        return " If the daemon has no TLS, its address starts with http://.";
    if (code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR || code == CURLE_UNSUPPORTED_PROTOCOL)
        return " If the daemon has TLS, its address starts with https://.";
    return " Is simqd running there? SIMQ_URL or --url says where it is.";
}

void connection_explain(struct simq *simq, CURLcode code, const char *details)
{
    error_set(&simq->error, ERROR_NO_CONNECTION, NULL, "No connection to %s: %s.%s", simq->connection->url,
              *details && code != CURLE_COULDNT_CONNECT ? details : curl_easy_strerror(code),
              what_to_check(simq->connection, code));
}
