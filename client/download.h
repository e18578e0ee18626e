/* Getting one file onto the disk. It has its name only once it is whole: until then it is .NAME.part, and after a
 * failure .NAME.tag beside that lets a later simq go on with it. */
#pragma once

#include "client/simq.h"

/* Makes it with its parents, and with the user's usual permissions. */
bool download_make_folder(struct simq *simq, const char *folder);

/* `route` is the path on the daemon. `name` may be the daemon's, and is refused unless it stays in the folder. */
bool download_file(struct simq *simq, const char *route, const char *folder, const char *name);

/* Prints nothing unless it has all of it. */
bool download_to_output(struct simq *simq, const char *route, const char *name);

/* Saves a line of text in the same careful way. */
bool download_save_text(struct simq *simq, const char *text, const char *folder, const char *name);
