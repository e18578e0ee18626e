#include "sim/sweep/notes.h"

#include "sim/sweep/sweep.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The first holds for warnings and for failures each, so that neither crowds the other out. */
enum { MOST_NOTES = 12, MOST_NAMED_POINTS = 3 };

static const char *after_number(const char *text)
{
    char *end = (char *)text;
    if (isdigit((unsigned char)text[*text == '-' || *text == '+']))
        (void)strtod(text, &end);
    /* A point with no digit after it ends the sentence. */
    return end > text && end[-1] == '.' ? end - 1 : end;
}

static bool are_alike(const char *a, const char *b)
{
    while (*a && *b) {
        if (after_number(a) > a && after_number(b) > b) {
            a = after_number(a);
            b = after_number(b);
        } else if (*a++ != *b++) {
            return false;
        }
    }
    return *a == *b;
}

static bool is_failure(const cJSON *note)
{
    return cJSON_IsTrue(json_get(note, "failed"));
}

/* A note with no sentence counts what there was no room for. */
static cJSON *note_for(cJSON *notes, int64_t point, const char *sentence, bool failed)
{
    int count = 0;
    for (cJSON *note = notes->child; note; note = note->next) {
        const char *noted = json_get_string(note, "sentence", NULL);
        if (is_failure(note) != failed)
            continue;
        if (!noted || (json_get_number(note, "last", -1) != (double)point && are_alike(noted, sentence)))
            return note;
        count++;
    }
    cJSON *note = json_append_object(notes);
    json_set_string(note, "sentence", count < MOST_NOTES ? sentence : NULL);
    json_set_flag(note, "failed", failed);
    cJSON_AddArrayToObject(note, "points");
    return note;
}

static void add(cJSON *notes, int64_t point, const char *sentence, bool failed)
{
    cJSON *note = note_for(notes, point, sentence, failed);
    if (json_get_number(note, "last", -1) == (double)point)
        return;
    double count = json_get_number(note, "count", 0);
    if (count < MOST_NAMED_POINTS)
        cJSON_AddItemToArray(json_get(note, "points"), cJSON_CreateNumber((double)point));
    json_set_number(note, "count", count + 1);
    json_set_number(note, "last", (double)point);
}

void notes_add_warnings(cJSON *notes, const struct job *point)
{
    for (const cJSON *warning = point->warnings->child; warning; warning = warning->next)
        add(notes, point->point, warning->valuestring, false);
}

void notes_add_failure(cJSON *notes, int64_t point, const struct error *cause)
{
    /* A sentence such as "This is 0" needs its key. */
    char sentence[sizeof cause->detail + sizeof " See ." + sizeof cause->field];
    snprintf(sentence, sizeof sentence, "%s See %s.", cause->detail, cause->field);
    add(notes, point, *cause->field ? sentence : cause->detail, true);
}

static const char *text_of_point(const cJSON *number, const struct job *job)
{
    return sweep_point_text(job->sweep, (int64_t)number->valuedouble, job->arena);
}

/* "5 points (a = 1; a = 2; a = 4; and 2 more)" */
static const char *text_of_points(const cJSON *note, int64_t count, const struct job *job)
{
    if (count == job->point_count)
        return arena_printf(job->arena, "All %" PRId64 " points", count);
    struct buffer *text = buffer_new(job->arena, BUFFER_NO_CEILING);
    buffer_printf(text, "%" PRId64 " points (", count);
    for (const cJSON *number = json_get(note, "points")->child; number; number = number->next)
        buffer_printf(text, "%s%s", text_of_point(number, job), number->next ? "; " : "");
    if (count > MOST_NAMED_POINTS)
        buffer_printf(text, "; and %" PRId64 " more", count - MOST_NAMED_POINTS);
    buffer_add_char(text, ')');
    return text->data;
}

static const char *text_of_note(const cJSON *note, const struct job *job)
{
    int64_t count = (int64_t)json_get_number(note, "count", 0);
    const char *first = text_of_point(json_get(note, "points")->child, job);
    const char *sentence = json_get_string(note, "sentence", "Run it alone to see why.");
    if (count == 1 && is_failure(note))
        return arena_printf(job->arena, "The point %s failed, and holds NaN: %s", first, sentence);
    if (count == 1)
        return arena_printf(job->arena, "The point %s has a warning: %s", first, sentence);
    return arena_printf(job->arena, "%s %s. For %s: %s", text_of_points(note, count, job),
                        is_failure(note) ? "failed, and hold NaN" : "have a warning", first, sentence);
}

void notes_tell(const cJSON *notes, struct job *job)
{
    for (const cJSON *note = notes->child; note; note = note->next)
        cJSON_AddItemToArray(job->warnings, cJSON_CreateString(text_of_note(note, job)));
}

const char *notes_first_failure(const cJSON *notes, const struct job *job)
{
    for (const cJSON *note = notes->child; note; note = note->next)
        if (is_failure(note))
            return arena_printf(job->arena, "For %s: %s", text_of_point(json_get(note, "points")->child, job),
                                json_get_string(note, "sentence", ""));
    return "";
}
