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
