#include "formats/structures/crystal/symmetry.h"

#include "formats/geometry.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* No cell in use needs more, and products of such matrices stay far from overflow. */
enum { GREATEST_COEFFICIENT = 12 };

static bool read_decimal(const char **text, double *number)
{
    char digits[32] = "";
    size_t length = strspn(*text, "0123456789.");
    if (length == 0 || length >= sizeof digits)
        return false;
    memcpy(digits, *text, length);
    *text += length;
    char *end = NULL;
    *number = strtod(digits, &end);
    return *end == '\0';
}

/* Adds a term such as `-x`, `+2*y`, `1/3` or `+.25` to a row of the matrix and its shift. */
static bool read_term(const char **text, double row[4])
{
    double factor = 1;
    for (; **text == '+' || **text == '-'; ++*text)
        factor *= **text == '-' ? -1 : 1;
    bool has_number = !isalpha((unsigned char)**text);
    double above = 1;
    double below = 1;
    if (has_number && !read_decimal(text, &above))
        return false;
    if (**text == '/' && (++*text, !read_decimal(text, &below) || below == 0))
        return false;
    bool has_star = **text == '*';
    *text += has_star;
    bool has_axis = **text >= 'x' && **text <= 'z';
    row[has_axis ? *(*text)++ - 'x' : 3] += factor * above / below;
    return (has_axis || (has_number && !has_star)) && strchr("+-,", **text);
}

/* 0.333 and 0.67 stand for thirds, without which the operators would make no group. */
static double exact_shift(double shift)
{
    double twelfths = round(12 * shift) / 12;
    return fabs(shift - twelfths) < 0.004 ? twelfths : shift;
}

static int determinant(const struct symmetry_operator *operation)
{
    const int(*r)[3] = operation->rotation;
    return r[0][0] * (r[1][1] * r[2][2] - r[1][2] * r[2][1]) - r[0][1] * (r[1][0] * r[2][2] - r[1][2] * r[2][0]) +
           r[0][2] * (r[1][0] * r[2][1] - r[1][1] * r[2][0]);
}

static bool read_row(const char **text, int rotation[3], double *shift)
{
    double row[4] = {0};
    do {
        if (!read_term(text, row))
            return false;
    } while (**text != ',' && **text != '\0');
    for (int j = 0; j < 3; j++) {
        if (row[j] != round(row[j]) || fabs(row[j]) > GREATEST_COEFFICIENT)
            return false;
        rotation[j] = (int)row[j];
    }
    *shift = exact_shift(row[3] - floor(row[3]));
    return true;
}

bool symmetry_parse(const char *text, struct symmetry_operator *result)
{
    char plain[128] = "";
    for (size_t length = 0; *text; text++) {
        if (length + 1 == sizeof plain)
            return false;
        if (!isspace((unsigned char)*text))
            plain[length++] = (char)tolower((unsigned char)*text);
    }
    const char *rest = plain;
    for (int i = 0; i < 3; i++)
        if ((i > 0 && *rest++ != ',') || !read_row(&rest, result->rotation[i], &result->shift[i]))
            return false;
    bool ends = *rest == '\0' || strcmp(rest, ",+1") == 0 || strcmp(rest, ",-1") == 0 || strcmp(rest, ",1") == 0;
    return ends && abs(determinant(result)) == 1;
}

void symmetry_apply(const struct symmetry_operator *operation, const double point[3], double image[3])
{
    for (int i = 0; i < 3; i++) {
        const int *row = operation->rotation[i];
        image[i] = row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + operation->shift[i];
    }
}

/* False if the matrix grows, as the powers of a shear do. */
static bool multiply(const struct symmetry_operator *left, const struct symmetry_operator *right,
                     struct symmetry_operator *product)
{
    symmetry_apply(left, right->shift, product->shift);
    for (int i = 0; i < 3; i++) {
        product->shift[i] -= floor(product->shift[i]);
        for (int j = 0; j < 3; j++) {
            const int *row = left->rotation[i];
            int sum = row[0] * right->rotation[0][j] + row[1] * right->rotation[1][j] + row[2] * right->rotation[2][j];
            if (abs(sum) > GREATEST_COEFFICIENT)
                return false;
            product->rotation[i][j] = sum;
        }
    }
    return true;
}

static bool is_whole(double difference)
{
    return fabs(difference - round(difference)) < 0.002;
}

static bool group_has(const struct symmetry_group *group, const struct symmetry_operator *wanted)
{
    for (const struct symmetry_operator *each = group->operators; each < group->operators + group->count; each++)
        if (memcmp(each->rotation, wanted->rotation, sizeof each->rotation) == 0 &&
            is_whole(each->shift[0] - wanted->shift[0]) && is_whole(each->shift[1] - wanted->shift[1]) &&
            is_whole(each->shift[2] - wanted->shift[2]))
            return true;
    return false;
}

void group_start(struct symmetry_group *group)
{
    group->count = 1;
    group->generator_count = 0;
    group->operators[0] = (struct symmetry_operator){.rotation = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
}

bool group_add(struct symmetry_group *group, const struct symmetry_operator *operation)
{
    if (group_has(group, operation))
        return true;
    if (group->generator_count == GROUP_MOST_GENERATORS)
        return false;
    group->generators[group->generator_count++] = *operation;
    for (int i = 0; i < group->count; i++) {
        for (int j = 0; j < group->generator_count; j++) {
            struct symmetry_operator product;
            if (!multiply(&group->generators[j], &group->operators[i], &product))
                return false;
            if (group_has(group, &product))
                continue;
            if (group->count == GROUP_MOST_OPERATORS)
                return false;
            group->operators[group->count++] = product;
        }
    }
    return true;
}

/* What an operator makes of one of the cell's vectors. */
static struct position turned(const struct symmetry_operator *operation, const struct unit_cell *cell, int axis)
{
    const int(*r)[3] = operation->rotation;
    return unit_cell_position(cell, (double[]){r[0][axis], r[1][axis], r[2][axis]});
}

double group_misfit(const struct symmetry_group *group, const struct unit_cell *cell)
{
    double misfit = 0;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j <= i; j++) {
            struct position u = turned(&group->operators[0], cell, i);
            struct position v = turned(&group->operators[0], cell, j);
            for (const struct symmetry_operator *each = group->operators; each < group->operators + group->count;
                 each++) {
                double change = vector_dot(turned(each, cell, i).at, turned(each, cell, j).at) - vector_dot(u.at, v.at);
                misfit = fmax(misfit, fabs(change) / sqrt(vector_dot(u.at, u.at) * vector_dot(v.at, v.at)));
            }
        }
    }
    return misfit;
}
