/* The daemon's settings, which are the rows of one table. */
#pragma once

#include "api/server.h"

struct settings {
    struct queue_settings queue;
    struct server_settings server;
};

bool settings_read(struct settings *settings, struct arena *arena, int argc, char **argv, struct error *error);
void settings_print_help(void);
