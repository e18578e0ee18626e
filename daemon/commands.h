/* What simqd can be asked to do. */
#pragma once

#include "daemon/settings.h"

/* serve.c. Returns after a signal to stop. */
bool serve(struct arena *arena, const struct settings *settings, struct error *error);

/* commands.c. Those that work on the database directly, whether or not a daemon is running. */
bool command_run(struct arena *arena, const struct settings *settings, struct error *error);
void commands_print_help(void);
