/* The daemon's settings, which are the rows of one table. A flag overrides the config file, and that the default. */
#pragma once

#include "api/server.h"

enum { MOST_WORDS = 4 };

struct settings {
    struct queue_settings queue;
    struct server_settings server;
    const char *config;

    /* The rest of the command line. */
    const char *words[MOST_WORDS];
    int word_count;
    bool has_admin_flag, has_data_flag;
};

bool settings_read(struct settings *settings, struct arena *arena, int argc, char **argv, struct error *error);
void settings_print_help(void);
