#include "formats/cells.h"

#include "formats/lines.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"

enum { LONGEST_NUMBER = 160 };

/* The first of `stops` that is outside quotes and parentheses, or the end. */
static char *cell_end(const char *cell, const char *stops)
{
    const char *at = cell;
    for (; *at && !strchr(stops, *at); at++) {
        const char *closing = *at == '"' ? strchr(at + 1, '"') : *at == '(' ? strchr(at, ')') : NULL;
        at = closing ? closing : at;
    }
    return (char *)at;
}

/* As in "1,5 2,5": every comma is between digits, and blanks part the numbers. */
static bool has_decimal_commas(const char *line)
{
    bool has_gap = false;
    for (const char *at = line + strspn(line, BLANKS); *(at = cell_end(at, "," BLANKS)); at++) {
        if (*at == ',' && (at == line || !isdigit((unsigned char)at[-1]) || !isdigit((unsigned char)at[1])))
            return false;
        has_gap |= *at != ',' && at[strspn(at, BLANKS)] != '\0';
    }
    return has_gap;
}

char cells_separator(const char *line)
{
    if (*cell_end(line, ";"))
        return ';';
    if (*cell_end(line, ",") && !has_decimal_commas(line))
        return ',';
    return *cell_end(line + strspn(line, BLANKS), "\t") ? '\t' : ' ';
}

static char *trimmed(char *cell)
{
    cell += strspn(cell, BLANKS "\"'");
    char *end = cell + strlen(cell);
    while (end > cell && strchr(BLANKS "\"'", end[-1]))
        *--end = '\0';
    return cell;
}

size_t cells_split(char *line, char separator, struct buffer *cells)
{
    const char *stops = separator == ' ' ? BLANKS : (const char[]){separator, '\0'};
    size_t count = 0;
    buffer_truncate(cells, 0);
    for (bool more = true; more;) {
        line += separator == ' ' ? strspn(line, BLANKS) : 0;
        char *end = cell_end(line, stops);
        more = *end != '\0';
        *end = '\0';
        char *cell = trimmed(line);
        buffer_add(cells, &cell, sizeof cell);
        count = *cell ? cells->length / sizeof cell : count;
        line = end + 1;
    }
    return count;
}

/* Copies a cell without its parentheses, with the typographer's minus sign made plain and no blanks around a sign. */
static bool simplify(const char *cell, char plain[LONGEST_NUMBER])
{
    static const char minus[] = "−";
    size_t length = 0;
    for (; *cell && length + 1 < LONGEST_NUMBER; cell++) {
        bool is_by_sign = *cell == ' ' && (length == 0 || strchr("+-,", plain[length - 1]) || strchr("+-,) ", cell[1]));
        if (strncmp(cell, minus, strlen(minus)) == 0) {
            plain[length++] = '-';
            cell += strlen(minus) - 1;
        } else if (*cell != '(' && *cell != ')' && !is_by_sign) {
            plain[length++] = *cell;
        }
    }
    plain[length] = '\0';
    return *cell == '\0';
}

static bool read_real(char *word, double *value, struct cell_number *number)
{
    char *comma = strchr(word, ',');
    number->has_point |= strchr(word, '.') != NULL;
    number->has_comma |= comma != NULL;
    if (comma)
        *comma = '.';
    if (word_to_number(word, value))
        return true;
    char *end = NULL;
    *value = strtod(word, &end);
    return end != word && *end == '\0' && !isfinite(*value);
}

static bool drop_imaginary_unit(char *word)
{
    static const char *const units[] = {"*i", "*j", "im", "i", "j"};
    size_t length = strlen(word);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (length > strlen(units[i]) && strcasecmp(word + length - strlen(units[i]), units[i]) == 0) {
            word[length - strlen(units[i])] = '\0';
            return true;
        }
    }
    return false;
}

/* Older versions of NumPy write 1+-2j. */
static bool read_complex(char *word, struct cell_number *number)
{
    char *sign = word + 1;
    while (*sign && !((*sign == '+' || *sign == '-') && !strchr("eEdD^", sign[-1])))
        sign++;
    if (!*sign)
        return read_real(word, &number->im, number);
    bool ok = read_real(sign + (strncmp(sign, "+-", 2) == 0), &number->im, number);
    *sign = '\0';
    return ok && read_real(word, &number->re, number);
}

bool cell_to_number(const char *cell, struct cell_number *number)
{
    *number = (struct cell_number){.re = strcasecmp(cell, "true") == 0};
    if (number->re != 0 || strcasecmp(cell, "false") == 0)
        return true;
    char plain[LONGEST_NUMBER];
    if (!simplify(cell, plain))
        return false;
    if (drop_imaginary_unit(plain))
        return read_complex(plain, number);
    if (!strpbrk(cell, "()"))
        return read_real(plain, &number->re, number);
    /* C++ and Fortran write (re,im). One number in parentheses is a spreadsheet's negative, or may not be. */
    char *comma = strchr(plain, ',');
    if (comma)
        *comma = '\0';
    return comma && read_real(plain, &number->re, number) && read_real(comma + 1, &number->im, number);
}
