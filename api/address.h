/* Addresses to listen on. No name but localhost is looked up, so whether one is loopback is certain. */
#pragma once

#include "base/arena.h"

#include <netinet/in.h>

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
    socklen_t size;
    const char *host; /* as it is written in a URL */
};

/* From "localhost", "192.0.2.7" or "[::1]", with port 0. */
bool address_of_host(const char *host, struct address *address);

/* From HOST:PORT. */
bool address_read(struct arena *arena, const char *text, struct address *address, struct error *error);

bool address_is_loopback(const struct address *address);
int address_port(const struct address *address);
