#include "sim/sweep/summary.h"

#include <math.h>
#include <string.h>

#define SEPARATOR ", "
#define AND_MORE "..."

enum { LONGEST_LIST = 60 };

static void merge_number(cJSON *whole, const char *name, double number)
{
    const cJSON *ends = json_get(whole, name);
    if (!cJSON_IsArray(ends)) {
        json_set(whole, name, cJSON_CreateDoubleArray((double[]){number, number}, 2));
        return;
    }
    cJSON_SetNumberHelper(ends->child, fmin(ends->child->valuedouble, number));
    cJSON_SetNumberHelper(ends->child->next, fmax(ends->child->next->valuedouble, number));
}

static void merge_text(cJSON *whole, const char *name, const char *text)
{
    const char *list = json_get_string(whole, name, NULL);
    if (!list) {
        json_set_string(whole, name, text);
        return;
    }
    struct arena arena = {0};
    const char *framed = arena_printf(&arena, SEPARATOR "%s" SEPARATOR, list);
    if (!strstr(framed, arena_printf(&arena, SEPARATOR "%s" SEPARATOR, text)) && !strstr(list, AND_MORE))
        json_set_string(whole, name,
                        arena_printf(&arena, "%s" SEPARATOR "%s", list, strlen(list) < LONGEST_LIST ? text : AND_MORE));
    arena_release(&arena);
}

void summary_merge(cJSON *whole, const cJSON *point)
{
    for (const cJSON *member = point->child; member; member = member->next) {
        if (cJSON_IsNumber(member) && isfinite(member->valuedouble))
            merge_number(whole, member->string, member->valuedouble);
        else if (cJSON_IsString(member))
            merge_text(whole, member->string, member->valuestring);
        else if (cJSON_IsBool(member))
            merge_number(whole, member->string, cJSON_IsTrue(member));
    }
}
