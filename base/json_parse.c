/* Parsing takes three passes. The first blanks out comments and trailing commas, which keeps every position as the
 * user sees it. cJSON makes the tree. The last looks for what cJSON lets through. */
#include "base/json.h"

#include "base/files.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QUOTED_BYTES = 20 };

struct source {
    struct buffer *text;
    struct error *error;
    bool comment_ends_text; /* a // comment runs to the end, as when line ends were stripped */
};

static bool fail_here(const struct source *source, const char *at, const char *problem)
{
    const char *start = source->text->data;
    size_t line = 1;
    size_t column = 1;
    for (const char *c = start; c < at; c++) {
        bool ends_line = *c == '\n' || (*c == '\r' && c[1] != '\n');
        line += ends_line;
        column = ends_line ? 1 : column + ((*c & 0xc0) != 0x80);
    }
    const char *first_line_end = strchr(start, '\n');
    bool one_line = !first_line_end || !first_line_end[1];
    const char *advice = one_line && source->comment_ends_text
                             ? " It is all on one line, so a // comment hides the rest. curl -d strips line ends: "
                               "send the file with --json or --data-binary."
                             : "";
    return fail(source->error, ERROR_MALFORMED, "This is not JSON: at line %zu, column %zu, %s.%s", line, column,
                problem, advice);
}

static bool check_encoding(const struct source *source)
{
    const char *at = source->text->data;
    while (text_character_length(at) > 0)
        at += text_character_length(at);
    if (at < source->text->data + source->text->length)
        return fail_here(source, at, "there is a byte that is not text. Save the file as UTF-8");
    return true;
}

/* Moves from a string's opening quote to just past its closing one. */
static bool skip_string(const struct source *source, char **at)
{
    char *c = *at + 1;
    for (; *c != '"'; c++) {
        if (*c == '\0')
            return fail_here(source, *at, "a string starts that has no closing quote");
        if (strncmp(c, "\\u0000", strlen("\\u0000")) == 0)
            return fail_here(source, c, "a string holds \\u0000, which is not allowed");
        c += *c == '\\' && c[1];
    }
    *at = c + 1;
    return true;
}

static bool blank_comment(struct source *source, char **at)
{
    char *end = NULL;
    if ((*at)[1] == '/') {
        end = *at + strcspn(*at, "\r\n");
        source->comment_ends_text = end[strspn(end, "\r\n")] == '\0';
    } else {
        end = strstr(*at + 2, "*/");
        if (!end)
            return fail_here(source, *at, "a comment starts that has no end");
        end += 2;
    }
    for (; *at < end; ++*at)
        if (**at != '\n' && **at != '\r')
            **at = ' ';
    return true;
}

static bool fail_too_deep(const struct source *source, const char *at)
{
    char problem[64];
    snprintf(problem, sizeof problem, "lists and objects are nested more than %d deep", JSON_DEEPEST_NESTING);
    return fail_here(source, at, problem);
}

static bool blank_extras(struct source *source)
{
    char *previous = NULL; /* the last character that was not space or comment */
    bool comma_follows_value = false;
    int depth = 0;
    for (char *at = source->text->data; *at;) {
        if (isspace((unsigned char)*at)) {
            at++;
            continue;
        }
        if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            if (!blank_comment(source, &at))
                return false;
            continue;
        }
        bool closes = *at == ']' || *at == '}';
        if (closes && comma_follows_value)
            *previous = ' ';
        comma_follows_value = *at == ',' && previous && !strchr("[{,:", *previous);
        depth += (*at == '[' || *at == '{') - closes;
        if (depth > JSON_DEEPEST_NESTING)
            return fail_too_deep(source, at);
        previous = at;
        if (*at != '"')
            at++;
        else if (!skip_string(source, &at))
            return false;
    }
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *repeated_name(const cJSON *object)
{
    const char **names = must_have(calloc((size_t)cJSON_GetArraySize(object) + 1, sizeof *names));
    size_t count = 0;
    for (const cJSON *member = object->child; member; member = member->next)
        names[count++] = member->string;
    qsort(names, count, sizeof *names, compare_names);

    const char *repeated = NULL;
    for (size_t i = 1; i < count && !repeated; i++)
        if (compare_names(&names[i - 1], &names[i]) == 0)
            repeated = names[i];
    free(names);
    return repeated;
}

static bool check_tree(const cJSON *value, struct buffer *pointer, struct error *error)
{
    if (cJSON_IsNumber(value) && !isfinite(value->valuedouble))
        return fail_at(error, pointer->data, "This number is too large: the limit is about 1.8e308.");
    const char *repeated = cJSON_IsObject(value) ? repeated_name(value) : NULL;
    if (repeated) {
        json_pointer_add(pointer, repeated);
        return fail_at(error, pointer->data, "The key \"%.64s\" is given twice. Remove one.", repeated);
    }

    size_t length = pointer->length;
    size_t index = 0;
    for (const cJSON *member = value->child; member; member = member->next, index++) {
        if (!member->child && isfinite(member->valuedouble))
            continue;
        if (member->string)
            json_pointer_add(pointer, member->string);
        else
            buffer_printf(pointer, "/%zu", index);
        if (!check_tree(member, pointer, error))
            return false;
        buffer_truncate(pointer, length);
    }
    return true;
}

/* Where a key lacks its opening quote, cJSON reports the byte after the one at fault. */
static bool is_past_start_of_key(const char *text, const char *at)
{
    if (at - text < 2 || strchr(" \t\r\n\"[{}0123456789", at[-1]))
        return false;
    const char *before = at - 2;
    while (before > text && isspace((unsigned char)*before))
        before--;
    return *before == '{' || *before == ',';
}

static bool fail_syntax(struct arena *arena, const struct source *source, const char *at)
{
    at -= is_past_start_of_key(source->text->data, at);
    at += strspn(at, " \t\r\n");
    if (*at == '\0')
        return fail_here(source, at, "the text ends too early");
    int length = (int)LESSER(strcspn(at, "\r\n"), QUOTED_BYTES);
    return fail_here(
        source, at,
        arena_printf(arena, "`%.*s` is not expected. Check commas, brackets and double quotes", length, at));
}

cJSON *json_parse(struct arena *arena, struct buffer *text, struct error *error)
{
    struct source source = {.text = text, .error = error};
    text_decode(text);
    if (!check_encoding(&source) || !blank_extras(&source))
        return NULL;

    const char *end = text->data;
    cJSON *tree = cJSON_ParseWithLengthOpts(text->data, text->length + 1, &end, true);
    if (!tree) {
        fail_syntax(arena, &source, end);
        return NULL;
    }
    json_own(arena, tree);
    return check_tree(tree, buffer_new(arena, BUFFER_NO_CEILING), error) ? tree : NULL;
}

cJSON *json_parse_text(struct arena *arena, const char *text, struct error *error)
{
    struct buffer *scratch = buffer_new(arena, BUFFER_NO_CEILING);
    buffer_add_text(scratch, text);
    return json_parse(arena, scratch, error);
}

cJSON *json_parse_file(struct arena *arena, const char *path, struct error *error)
{
    struct buffer *text = buffer_new(arena, GIB);
    return file_read(path, text, error) ? json_parse(arena, text, error) : NULL;
}
