#include "base/suggestion.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_COMPARED = 64 };

/* The number of letters to add, drop, change or swap with a neighbour, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_COMPARED);
    size_t columns = strnlen(b, LONGEST_COMPARED);
    size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            cost[i][j] = LESSER(LESSER(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = LESSER(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

struct suggestion suggestion_start(struct arena *arena, const char *wrong)
{
    /* A name is near if at most a third of it, or so, has to change. */
    size_t too_far = LESSER((strlen(wrong) + 1) / 3, 3) + 1;
    return (struct suggestion){.wrong = wrong, .distance = too_far, .known = buffer_new(arena, BUFFER_NO_CEILING)};
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
    size_t distance = edit_distance(suggestion->wrong, name);
    if (distance < suggestion->distance) {
        suggestion->distance = distance;
        suggestion->nearest = name;
    }
    buffer_printf(suggestion->known, "%s%s", suggestion->known->length ? ", " : "", name);
}

const char *suggestion_text(struct arena *arena, const struct suggestion *suggestion, const char *kinds)
{
    if (suggestion->known->length == 0)
        return arena_printf(arena, "There are no %s.", kinds);
    const char *question = suggestion->nearest ? arena_printf(arena, "Did you mean \"%s\"? ", suggestion->nearest) : "";
    return arena_printf(arena, "%sThe %s are: %s.", question, kinds, suggestion->known->data);
}
