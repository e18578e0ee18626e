#include "api/address.h"

#include "base/text.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

bool address_of_host(const char *host, struct address *address)
{
    size_t length = strlen(host);
    *address = (struct address){.host = strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host};
    if (length > 2 && length < INET6_ADDRSTRLEN + 2 && host[0] == '[' && host[length - 1] == ']') {
        char inside[INET6_ADDRSTRLEN];
        snprintf(inside, sizeof inside, "%.*s", (int)length - 2, host + 1);
        address->v6.sin6_family = AF_INET6;
        address->size = sizeof address->v6;
        return inet_pton(AF_INET6, inside, &address->v6.sin6_addr) == 1;
    }
    address->v4.sin_family = AF_INET;
    address->size = sizeof address->v4;
    return inet_pton(AF_INET, address->host, &address->v4.sin_addr) == 1;
}

bool address_read(struct arena *arena, const char *text, struct address *address, struct error *error)
{
    char *host = arena_copy(arena, text);
    char *colon = strrchr(host, ':');
    int64_t port = 0;
    if (!colon || !text_to_integer(colon + 1, &port) || port < 0 || port > UINT16_MAX)
        return fail(error, ERROR_INVALID, "--listen is \"%s\", but it must be HOST:PORT, such as 127.0.0.1:8470.",
                    text);
    *colon = '\0';
    if (!address_of_host(host, address))
        return fail(error, ERROR_INVALID,
                    "--listen has the host \"%s\", but it takes a numeric address: 127.0.0.1 for loopback, 0.0.0.0 or "
                    "[::] for every network, or one of this box's own.",
                    host);
    *(address->any.sa_family == AF_INET ? &address->v4.sin_port : &address->v6.sin6_port) = htons((uint16_t)port);
    return true;
}

bool address_is_loopback(const struct address *address)
{
    if (address->any.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
    return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

int address_port(const struct address *address)
{
    return ntohs(address->any.sa_family == AF_INET ? address->v4.sin_port : address->v6.sin6_port);
}
