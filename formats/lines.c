#include "formats/lines.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool lines_start(struct lines *lines, struct buffer *text, struct error *error)
{
    if (strncmp(text->data, "\x1f\x8b", 2) == 0)
        return fail(error, ERROR_INVALID, "It is compressed with gzip. Unpack it first.");
    text_decode(text);
    if (text->overflowed || strlen(text->data) != text->length)
        return fail(error, ERROR_INVALID, "It is not a text file: there is a zero byte at offset %zu.",
                    strlen(text->data));
    /* DOS programs end a file with Ctrl-Z. */
    if (text->length > 0 && text->data[text->length - 1] == '\x1a')
        buffer_truncate(text, text->length - 1);
    *lines = (struct lines){.rest = text->data};
    return true;
}

/* A CRLF file that was converted once more has CR CR LF. */
static size_t line_end_length(const char *end)
{
    if (end[0] == '\r' && end[1] == '\r' && end[2] == '\n')
        return 3;
    return end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0';
}

char *lines_next(struct lines *lines)
{
    char *line = lines->rest;
    if (*line == '\0')
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    lines->rest = end + line_end_length(end);
    lines->number++;
    *end = '\0';
    return line;
}

int64_t lines_left(const struct lines *lines)
{
    int64_t count = 1;
    for (const char *end = strpbrk(lines->rest, "\r\n"); end; end = strpbrk(end + line_end_length(end), "\r\n"))
        count++;
    return count;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

int line_split(char *line, char **words, int most)
{
    int count = 0;
    while (count < most) {
        while (is_blank(*line))
            line++;
        if (*line == '\0')
            break;
        words[count++] = line;
        while (*line != '\0' && !is_blank(*line))
            line++;
        if (*line != '\0')
            *line++ = '\0';
    }
    return count;
}

/* Nearly every number in a big file is a short plain decimal. Its digits and its power of ten are both exact as
 * doubles, so one division rounds as strtod() would, at a fifth of the cost. */
static bool read_short_decimal(const char *word, double *number)
{
    enum { EXACT_DIGITS = 15 };
    int64_t digits = 0;
    int64_t scale = 1;
    int count = 0;
    bool past_point = false;
    for (const char *c = word + (*word == '-'); *c; c++) {
        if (*c == '.' && !past_point) {
            past_point = true;
            continue;
        }
        if (*c < '0' || *c > '9' || ++count > EXACT_DIGITS)
            return false;
        digits = 10 * digits + (*c - '0');
        scale *= past_point ? 10 : 1;
    }
    *number = (*word == '-' ? -1.0 : 1.0) * (double)digits / (double)scale;
    return count > 0;
}

bool word_to_number(const char *word, double *number)
{
    if (read_short_decimal(word, number))
        return true;

    char plain[80];
    if (strlen(word) >= sizeof plain || word[strspn(word, "0123456789+-.eEdD*^")] != '\0')
        return false;
    size_t mantissa = strcspn(word, "dD*");
    if (word[mantissa] != '\0') {
        const char *exponent = word + mantissa + (strncmp(word + mantissa, "*^", 2) == 0 ? 2 : word[mantissa] != '*');
        snprintf(plain, sizeof plain, "%.*se%s", (int)mantissa, word, exponent);
        word = plain;
    }
    char *end = NULL;
    *number = strtod(word, &end);
    return end != word && *end == '\0' && isfinite(*number);
}
