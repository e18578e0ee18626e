/* Who may ask. The daemon listens on loopback and has no users, so anyone on the box may, but a web page in their
 * browser may not. A page that sends a request across sites gives itself away by Origin. One whose own name has been
 * made to resolve to 127.0.0.1 gives itself away by Host. */
#include "api/request.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

bool read_loopback_address(const char *text, struct in_addr *address)
{
    return inet_pton(AF_INET, text, address) == 1 && ntohl(address->s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

/* Any port will do, so that an SSH tunnel works. */
static bool is_loopback(struct arena *arena, const char *host)
{
    char *name = arena_copy(arena, host);
    char *colon = strrchr(name, ':');
    if (colon && colon[1 + strspn(colon + 1, "0123456789")] == '\0')
        *colon = '\0';
    struct in_addr address;
    return strcasecmp(name, "localhost") == 0 || strcmp(name, "[::1]") == 0 || read_loopback_address(name, &address);
}

bool access_check(struct request *request)
{
    const char *host = request_header(request, "Host");
    const char *origin = request_header(request, "Origin");
    if (!host || !is_loopback(&request->arena, host))
        return fail(&request->error, ERROR_FORBIDDEN,
                    "The Host header is \"%.80s\", but this daemon answers only as "
                    "localhost, 127.0.0.1 or [::1]. From another machine, use an SSH tunnel.",
                    host ? host : "");
    if (origin && strcasecmp(origin, arena_printf(&request->arena, "http://%s", host)) != 0)
        return fail(&request->error, ERROR_FORBIDDEN,
                    "The Origin header is \"%.80s\". Web pages from elsewhere may not "
                    "use this daemon.",
                    origin);
    request->user = "local";
    return true;
}
