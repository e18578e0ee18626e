#include "daemon/config_file.h"

#include "base/files.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

static char *trimmed(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t length = strlen(text); length > 0 && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* A # within a word, as a path may have, starts no comment, and nor does one in quotes. NULL if a quote is left open or
 * has more after it. */
static const char *value_in(char *text)
{
    if (*text == '"' || *text == '\'') {
        char *end = strchr(text + 1, *text);
        const char *rest = end ? trimmed(end + 1) : "";
        if (!end || (*rest && *rest != '#'))
            return NULL;
        *end = '\0';
        return text + 1;
    }
    for (char *c = text; *c; c++) {
        if (*c == '#' && (c == text || isspace((unsigned char)c[-1]))) {
            *c = '\0';
            break;
        }
    }
    return trimmed(text);
}

static bool read_line(char *text, struct assignment *assignment, const struct assignment *earlier, struct error *error)
{
    char *value = text;
    assignment->name = trimmed(strsep(&value, "="));
    if (!value || !*assignment->name)
        return fail(error, ERROR_INVALID, "Found \"%.80s\", but a line must be `name = value`, or start with #.", text);
    assignment->value = value_in(trimmed(value));
    if (!assignment->value)
        return fail(error, ERROR_INVALID, "The quotes in the value of %.40s must enclose all of it.", assignment->name);
    for (; earlier; earlier = earlier->next)
        if (strcmp(earlier->name, assignment->name) == 0)
            return fail(error, ERROR_INVALID, "%.40s is set on line %d too. Keep one.", assignment->name,
                        earlier->line);
    return true;
}

/* Text that is pasted from a web page has them, and nobody can see the difference. */
static void replace_no_break_spaces(char *text)
{
    char *end = text;
    for (; *text; text++) {
        bool is_one = text[0] == '\xc2' && text[1] == '\xa0';
        *end++ = (char)(is_one ? ' ' : *text);
        text += is_one;
    }
    *end = '\0';
}

/* Cuts the next line off `rest`, whichever way it ends. */
static char *next_line(char **rest)
{
    char *end = strpbrk(*rest, "\r\n");
    bool has_two_ends = end && end[0] == '\r' && end[1] == '\n';
    char *line = strsep(rest, "\r\n");
    if (has_two_ends)
        ++*rest;
    return trimmed(line);
}

bool config_file_read(struct arena *arena, const char *path, struct assignment **first, struct error *error)
{
    struct buffer *text = buffer_new(arena, MIB);
    if (!file_read(path, text, error))
        return false;
    text_decode(text);
    if (strlen(text->data) != text->length)
        return fail(error, ERROR_INVALID, "%s is not text. Save it as UTF-8.", path);
    replace_no_break_spaces(text->data);

    *first = NULL;
    struct assignment **link = first;
    char *rest = text->data;
    for (int number = 1; rest; number++) {
        char *line = next_line(&rest);
        if (!*line || *line == '#')
            continue;
        struct assignment *assignment = arena_alloc(arena, sizeof *assignment);
        *assignment = (struct assignment){.file = path, .line = number};
        if (!read_line(line, assignment, *first, error))
            return fail(error, ERROR_INVALID, "%s, line %d: %s", path, number, error->detail);
        *link = assignment;
        link = &assignment->next;
    }
    return true;
}
