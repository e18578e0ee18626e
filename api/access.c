/* Who is asking, and whether they may.
 *
 * Until the first user is added, the daemon listens on loopback and anyone on the box may ask, but a web page in their
 * browser may not. A page that sends a request across sites gives itself away by Origin. One whose own name has been
 * made to resolve to 127.0.0.1 gives itself away by Host. Once tokens are needed neither matters, since a page has
 * none.
 *
 * Users are looked up afresh for each request, which is how `simqd user` takes effect without a restart. */
#include "api/request.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

/* Any port will do, so that an SSH tunnel works. */
static bool is_loopback(struct arena *arena, const char *host)
{
    char *name = arena_copy(arena, host);
    char *colon = strrchr(name, ':');
    if (colon && colon[1 + strspn(colon + 1, "0123456789")] == '\0')
        *colon = '\0';
    struct address address;
    return address_of_host(name, &address) && address_is_loopback(&address);
}

static bool check_is_local(struct request *request)
{
    const char *host = request_header(request, "Host");
    const char *origin = request_header(request, "Origin");
    if (!host || !is_loopback(&request->arena, host))
        return fail(&request->error, ERROR_FORBIDDEN,
                    "The Host header is \"%.80s\", but a daemon without users answers only as localhost, 127.0.0.1 or "
                    "[::1]. From another machine, use an SSH tunnel.",
                    host ? host : "");
    if (origin && strcasecmp(origin, arena_printf(&request->arena, "%s://%s", scheme_of(request->settings), host)) != 0)
        return fail(&request->error, ERROR_FORBIDDEN,
                    "The Origin header is \"%.80s\". Web pages from elsewhere may not use this daemon.", origin);
    return true;
}

/* NULL if there is none. */
static const char *bearer_token(struct request *request)
{
    static const char scheme[] = "Bearer ";
    const char *header = request_header(request, "Authorization");
    if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return NULL;
    char *token = arena_copy(&request->arena, header + strlen(scheme));
    token += strspn(token, " \t");
    token[strcspn(token, " \t")] = '\0';
    return token;
}

/* A browser sends the cookie with any page's request, and SameSite does not tell the ports of a host apart. Another
 * page cannot read the answer, so it is writes that must prove where they come from. */
static bool look_up_cookie(struct request *request, const char *cookie, struct user *user)
{
    struct arena arena = {0};
    const char *own = NULL;
    const char *origin = request_header(request, "Origin");
    bool is_write = request->route && strcmp(request->route->method, "GET") != 0;
    bool ok = queue_find_login(request->queue, &arena, cookie, user, &own, &request->error);
    if (ok && (user->id == 0 || !login_origin_is_here(request, own)))
        ok = fail(&request->error, ERROR_UNKNOWN_USER, "This browser's sign-in has ended. Sign in again.");
    if (ok && (origin ? strcasecmp(origin, own) != 0 : is_write))
        ok = fail(&request->error, is_write ? ERROR_FORBIDDEN : ERROR_UNKNOWN_USER,
                  "This browser signed in at %.80s, and the Origin header must say so. Sign in again, or send a token.",
                  own);
    arena_release(&arena);
    return ok;
}

static bool look_up(struct request *request, struct user *user, bool *is_local)
{
    bool is_open = false;
    if (!queue_find_user(request->queue, request->token, user, &is_open, &request->error))
        return false;
    *is_local = is_open && !request->settings->require_token;
    if (*is_local)
        *user = (struct user){LOCAL_USER_ID, "local", .is_admin = true};
    if (user->id != 0)
        return true;
    if (is_open)
        return fail(&request->error, ERROR_UNKNOWN_USER,
                    "This daemon needs a token, and has no users yet. On its box, run: simqd user add NAME --admin");
    if (request->cookie && !request->token)
        return look_up_cookie(request, request->cookie, user);
    if (request->token)
        return fail(&request->error, ERROR_UNKNOWN_USER,
                    "The token is not known. It may have been replaced: an admin can give you a new one.");
    return fail(&request->error, ERROR_UNKNOWN_USER,
                "This daemon needs a token. Send yours: curl -H \"Authorization: Bearer $SIMQ_TOKEN\"");
}

bool access_identify(struct request *request)
{
    bool is_local = false;
    request->token = bearer_token(request);
    request->cookie = login_cookie(request);
    if (look_up(request, &request->user, &is_local)) {
        if (!is_local)
            request->credential = request->token ? CREDENTIAL_TOKEN : CREDENTIAL_COOKIE;
        return !is_local || check_is_local(request);
    }
    request->user = (struct user){0};
    return request->error.kind == ERROR_UNKNOWN_USER && request->route && request->route->audience == FOR_ANYONE;
}

bool access_still_holds(struct request *request)
{
    struct user user;
    bool is_local = false;
    return look_up(request, &user, &is_local);
}

static bool may_change(const struct user *user, const struct job_record *job)
{
    return user->is_admin || user->id == job->owner_id;
}

bool access_authorize(struct request *request)
{
    enum audience audience = request->route->audience;
    if (audience == FOR_ADMINS && !request->user.is_admin)
        return fail(&request->error, ERROR_FORBIDDEN, "Only an admin may %s %s.", request->route->method,
                    request->route->path);
    if (audience != FOR_READERS && audience != FOR_OWNER)
        return true;
    if (!queue_get(request->queue, &request->arena, request->id, false, &request->job, &request->error))
        return false;
    const struct job_record *job = &request->job.record;
    if (audience == FOR_OWNER && !may_change(&request->user, job))
        return fail(&request->error, ERROR_FORBIDDEN,
                    "Job %" PRId64 " is %s's. Only its owner and admins may change it.", job->id, job->owner);
    return queue_may_read(&request->user, job) ||
           fail(&request->error, ERROR_FORBIDDEN,
                "Job %" PRId64 " is %s's, and is not shared. They can share it with PATCH.", job->id, job->owner);
}
