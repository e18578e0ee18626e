#include "worker/launch.h"

#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>

bool directory_refresh(const char *path)
{
    DIR *directory = opendir(path);
    if (!directory)
        return errno != ENOENT;
    closedir(directory);
    return true;
}

static cJSON *read_afresh(struct arena *arena, const char *directory, const char *name)
{
    struct error ignored;
    directory_refresh(directory);
    return json_parse_file(arena, arena_printf(arena, "%s/%s", directory, name), &ignored);
}

cJSON *launch_read_order(struct arena *arena, const char *launch)
{
    return read_afresh(arena, launch, LAUNCH_ORDER);
}

const char *launch_turn_path(struct arena *arena, const char *launch, int64_t turn)
{
    return arena_printf(arena, "%s/%" PRId64, launch, turn);
}

cJSON *launch_read_report(struct arena *arena, const char *launch, int64_t *turn)
{
    directory_refresh(launch);
    *turn = 0;
    while (file_exists(launch_turn_path(arena, launch, *turn + 1)))
        ++*turn;
    return *turn > 0 ? read_afresh(arena, launch_turn_path(arena, launch, *turn), LAUNCH_REPORT) : NULL;
}
