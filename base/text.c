#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

static const char *utf16_flavour(const struct buffer *text)
{
    const unsigned char *bytes = (const unsigned char *)text->data;
    if (text->length < 2)
        return NULL;
    /* With no mark, the zero half of a first character in ASCII gives the byte order away. */
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]))
        return "UTF-16LE";
    if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]))
        return "UTF-16BE";
    return NULL;
}

/* Text that is not what it seemed is left alone, for its reader to refuse. */
static void convert(struct buffer *text, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return;
    size_t unread = text->length;
    size_t room = 2 * text->length;
    char *converted = malloc(room);
    char *from = text->data;
    char *to = converted;
    if (converted && iconv(converter, &from, &unread, &to, &room) != (size_t)-1) {
        buffer_truncate(text, 0);
        buffer_add(text, converted, (size_t)(to - converted));
    }
    free(converted);
    iconv_close(converter);
}

void text_decode(struct buffer *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const char *encoding = utf16_flavour(text);
    if (encoding)
        convert(text, encoding);
    while (strncmp(text->data, byte_order_mark, strlen(byte_order_mark)) == 0)
        buffer_drop_front(text, strlen(byte_order_mark));
}

size_t text_character_length(const char *text)
{
    static const uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return bytes[0] != 0;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;

    size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least_of_length[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

bool text_is_utf8(const char *text)
{
    while (text_character_length(text) > 0)
        text += text_character_length(text);
    return *text == '\0';
}

bool text_to_integer(const char *text, int64_t *integer)
{
    if (!isdigit((unsigned char)text[text[0] == '-']))
        return false;
    char *end = NULL;
    errno = 0;
    *integer = strtoll(text, &end, 10);
    return errno == 0 && *end == '\0';
}

const char *text_of_bytes(struct arena *arena, double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    return arena_printf(arena, "%.3g %s", bytes, units[unit]);
}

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
