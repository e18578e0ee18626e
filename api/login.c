/* /v1/login, and the dashboard's cookie. A cookie reaches every port of its host, and so other people's servers on a
 * shared box. That is why it holds a random id that expires, and never the token. */
#include "api/handlers.h"

#include <string.h>
#include <strings.h>

enum { LOGIN_SECONDS = 14 * 24 * 3600 };

/* With the port in it, two daemons on one host do not sign each other's users out. */
static const char *cookie_name(struct request *request)
{
    const char *host = request_header(request, "Host");
    const char *colon = host ? strrchr(host, ':') : NULL;
    const char *port = colon ? colon + 1 : "";
    return arena_printf(&request->arena, "simqd%.*s", (int)LESSER(strspn(port, "0123456789"), 5), port);
}

const char *login_cookie(struct request *request)
{
    return MHD_lookup_connection_value(request->connection, MHD_COOKIE_KIND, cookie_name(request));
}

static void set_cookie(struct request *request, const char *value, int seconds, const char *origin)
{
    bool is_secure = strncasecmp(origin, "https:", strlen("https:")) == 0;
    reply_header(request, "Set-Cookie",
                 arena_printf(&request->arena, "%s=%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Strict%s",
                              cookie_name(request), value, seconds, is_secure ? "; Secure" : ""));
}

/* Behind a proxy that speaks TLS, the page's scheme is not this server's. Nothing is allocated, since an event stream
 * asks this all day. */
bool login_origin_is_here(struct request *request, const char *origin)
{
    const char *host = request_header(request, "Host");
    const char *scheme = strncasecmp(origin, "https", strlen("https")) == 0 ? "https" : scheme_of(request->settings);
    size_t length = strlen(scheme);
    return host && strncasecmp(origin, scheme, length) == 0 && strncmp(origin + length, "://", strlen("://")) == 0 &&
           strcasecmp(origin + length + strlen("://"), host) == 0;
}

static const char *origin_of_page(struct request *request)
{
    const char *origin = request_header(request, "Origin");
    const char *host = request_header(request, "Host");
    const char *own = arena_printf(&request->arena, "%s://%s", scheme_of(request->settings), host ? host : "");
    if (!origin || login_origin_is_here(request, origin))
        return origin ? origin : own;
    error_set(
        &request->error, ERROR_FORBIDDEN, NULL,
        "The Origin header is \"%.80s\", but this daemon was asked as %.80s. A proxy in between must pass the Host "
        "header on as it is.",
        origin, own);
    return NULL;
}

bool sign_in(struct request *request)
{
    if (request->credential == CREDENTIAL_NONE)
        return get_me(request);
    /* Or a cookie could be traded for a fresh one for ever. */
    if (request->credential != CREDENTIAL_TOKEN)
        return fail(&request->error, ERROR_UNKNOWN_USER, "To sign in, send a token: Authorization: Bearer TOKEN");
    struct login login = {request->token, origin_of_page(request), LOGIN_SECONDS};
    if (!login.origin || !queue_add_login(request->queue, &login, &request->error) || !get_me(request))
        return false;
    set_cookie(request, login.id.text, LOGIN_SECONDS, login.origin);
    return true;
}

bool sign_out(struct request *request)
{
    const char *cookie = login_cookie(request);
    if (cookie && !queue_remove_login(request->queue, cookie, &request->error))
        return false;
    reply_text(request, MHD_HTTP_NO_CONTENT, NULL, "");
    set_cookie(request, "", 0, arena_printf(&request->arena, "%s:", scheme_of(request->settings)));
    return true;
}
