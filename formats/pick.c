#include "formats/pick.h"

#include "base/text.h"

#include <string.h>

bool pick_read_range(struct pick *pick, struct arena *arena, const char *text)
{
    *pick = (struct pick){true, 0, INT64_MAX, 1};
    int64_t *parts[] = {&pick->start, &pick->stop, &pick->step};
    char *rest = arena_copy(arena, text);
    bool ok = true;
    for (size_t i = 0; ok && rest && i < COUNT_OF(parts); i++) {
        const char *part = strsep(&rest, ":");
        ok = !*part || text_to_integer(part, parts[i]);
    }
    return ok && !rest && pick->step > 0;
}

int64_t pick_bound(int64_t bound, int64_t length)
{
    return bound < 0 ? GREATER(bound + length, 0) : LESSER(bound, length);
}

int64_t pick_count(struct pick pick, int64_t length)
{
    if (!pick.is_range)
        return pick.start >= -length && pick.start < length;
    int64_t span = pick_bound(pick.stop, length) - pick_bound(pick.start, length);
    return span > 0 ? (span - 1) / pick.step + 1 : 0;
}
