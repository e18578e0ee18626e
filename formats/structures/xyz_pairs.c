#include "formats/structures/xyz_pairs.h"

#include "base/macros.h"

#include <string.h>

/* Where a word, a quoted text or a list in brackets ends. One that is never closed takes the rest of the line. */
static const char *value_end(const char *value)
{
    if (*value == '"' || *value == '\'') {
        const char *end = value + 1;
        while (*end != '\0' && *end != *value)
            end += 1 + (*end == '\\' && end[1] != '\0');
        return end + (*end != '\0');
    }
    if (*value != '[' && *value != '{')
        return value + strcspn(value, XYZ_BLANKS);
    int depth = 0;
    do
        depth += (*value == '[' || *value == '{') - (*value == ']' || *value == '}');
    while (*++value != '\0' && depth > 0);
    return value;
}

bool xyz_next_pair(const char **rest, struct xyz_pair *pair)
{
    if (!strchr(*rest, '='))
        return false;
    for (const char *at = *rest; *(at += strspn(at, XYZ_BLANKS ",;")) != '\0';) {
        const char *key = at + (*at == '"');
        size_t length = strcspn(key, XYZ_BLANKS "=\"");
        at = key + length + (key[length] == '"');
        at += strspn(at, XYZ_BLANKS);
        if (*at != '=')
            continue;
        const char *value = at + 1 + strspn(at + 1, XYZ_BLANKS);
        /* In `name= Lattice="..."`, the first value is empty. */
        bool is_empty = value > at + 1 && value[strcspn(value, XYZ_BLANKS XYZ_OPENERS "=")] == '=';
        *rest = is_empty ? value : value_end(value);
        *pair = (struct xyz_pair){key, value, length, (size_t)(*rest - value)};
        return true;
    }
    return false;
}

void xyz_pair_value(const struct xyz_pair *pair, char value[XYZ_VALUE_SIZE])
{
    *(char *)mempcpy(value, pair->value, LESSER(pair->value_length, XYZ_VALUE_SIZE - 1)) = '\0';
}

bool xyz_find_value(const char *comment, const char *key, char value[XYZ_VALUE_SIZE])
{
    for (struct xyz_pair pair; xyz_next_pair(&comment, &pair);) {
        if (pair.key_length == strlen(key) && strncasecmp(pair.key, key, pair.key_length) == 0) {
            xyz_pair_value(&pair, value);
            return true;
        }
    }
    return false;
}
