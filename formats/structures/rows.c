#include "formats/structures/rows.h"

#include "base/text.h"
#include "formats/geometry.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

bool row_next(struct reading *reading, struct row *row, int most)
{
    row->count = 0;
    while (row->count == 0 && (row->rest = lines_next(&reading->lines)))
        row->count = line_scan(&row->rest, row->words, row->numbers, most);
    return row->count > 0;
}

int row_numbers_from(const struct row *row, int column)
{
    int count = 0;
    while (column + count < row->count && !isnan(row->numbers[column + count]))
        count++;
    return count;
}

bool row_integer(const struct row *row, int column, int64_t *integer)
{
    return column < row->count && text_to_integer(row->words[column], integer);
}

bool row_ends_with(const struct row *row, int column, const char *words)
{
    for (; column < row->count; column++) {
        size_t length = strcspn(words, " ");
        if (strncasecmp(row->words[column], words, length) != 0 || row->words[column][length] != '\0')
            return false;
        words += length + (words[length] == ' ');
    }
    return *words == '\0';
}

const char *peek_line(struct peek *peek, const char *text)
{
    text = lines_peek(text, peek->line, sizeof peek->line);
    peek->row.rest = peek->line;
    peek->row.count = line_scan(&peek->row.rest, peek->row.words, peek->row.numbers, ROW_MOST_COLUMNS);
    return text;
}

const char *peek_content(struct peek *peek, const char *text)
{
    do
        text = peek_line(peek, text);
    while (peek->row.count == 0 && *text != '\0');
    return text;
}

void atom_table_need(struct atom_table *table, int column)
{
    table->needed = GREATER(table->needed, column + 1);
}

struct atom_table atom_table_at(int x_column)
{
    return (struct atom_table){.position = {x_column, x_column + 1, x_column + 2}, .needed = x_column + 3};
}

/* What the program that wrote a number chose: the characters from its point on. */
static size_t tail_length(const char *number)
{
    return strlen(number + strcspn(number, "."));
}

static size_t digit_count(const char *number)
{
    size_t count = 0;
    for (; *number; number++)
        count += isdigit((unsigned char)*number) != 0;
    return count;
}

/* A file with no line break after its last word may be whole, as editors save it, or cut short. Only the way in which
 * the coordinates before it are written can tell. */
static bool check_last_word(const struct atom_table *table, struct reading *reading, const struct row *row)
{
    enum { FIXED_TAIL = 4, MANY_DIGITS = 5 };
    const char *last = row->words[row->count - 1];
    if (last + strlen(last) != reading->lines.rest || row->count > table->needed)
        return true;
    const char *x = row->words[table->position[0]];
    const char *others[] = {x, row->words[table->position[1]], table->coordinates_before[0],
                            table->coordinates_before[1], table->coordinates_before[2]};
    bool is_z = last == row->words[table->position[2]];
    bool is_cut = others[2] && tail_length(x) >= FIXED_TAIL && tail_length(last) < tail_length(x);
    bool is_short = true;
    for (size_t i = 0; i < COUNT_OF(others) && others[i]; i++) {
        is_cut &= tail_length(others[i]) == tail_length(x);
        is_short &= digit_count(others[i]) >= GREATER(digit_count(last) + 1, MANY_DIGITS);
    }
    if (is_z && is_cut)
        return fail_line(reading,
                         "the file ends in the number \"%.40s\", which has fewer decimals than those before it, so it "
                         "is cut short. If it is whole, end the line with a line break.",
                         last);
    if (!is_z || is_short)
        builder_warn(&reading->builder,
                     "The file ends in \"%.40s\" on line %" PRId64 " with no line break, so it may be cut short there.",
                     last, reading->lines.number);
    return true;
}

static bool check_width(const struct atom_table *table, struct reading *reading, const struct row *row)
{
    int count = row->count + (table->declared > row->count ? line_count_words(row->rest) : 0);
    if (count < table->declared)
        return fail_line(reading, "there are %d of the %d columns that the file announces. It may be cut short.", count,
                         table->declared);
    return row->count >= table->needed ||
           fail_line(reading,
                     "an atom needs %sthree coordinates, separated by spaces or tabs, but the line that starts with "
                     "\"%.40s\" has %d of %d columns.",
                     table->position[0] > 0 ? "an element and " : "", row->words[0], row->count, table->needed);
}

static const char *advice_on(const char *word)
{
    if (strstr(word, "\u2212") || strstr(word, "\u2013"))
        return " Write its minus sign as a plain hyphen.";
    return strchr(word, ',') ? " Write decimals with a point, and no commas." : "";
}

bool atom_table_read(struct atom_table *table, struct reading *reading, const struct row *row,
                     struct position *position)
{
    if (!check_width(table, reading, row))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        const char *word = row->words[table->position[axis]];
        position->at[axis] = row->numbers[table->position[axis]];
        if (isnan(position->at[axis]))
            return fail_line(reading, "the %c coordinate \"%.40s\" is not a number.%s", "xyz"[axis], word,
                             advice_on(word));
    }
    if (*reading->lines.rest == '\0' && !check_last_word(table, reading, row))
        return false;
    for (int axis = 0; axis < 3; axis++)
        table->coordinates_before[axis] = row->words[table->position[axis]];
    return true;
}

bool reading_expect_atoms(struct reading *reading, int64_t count)
{
    if (count < 1 || count > STRUCTURE_MOST_ATOMS)
        return fail_line(reading, "the count is %" PRId64 ", but a frame has 1 to %d atoms.", count,
                         STRUCTURE_MOST_ATOMS);
    int64_t room = (reading->lines.end - reading->lines.rest) / (int64_t)strlen("0 0 0\n");
    return builder_reserve(&reading->builder, LESSER(count, room));
}

bool reading_check_reach(struct reading *reading, const double vector[3])
{
    for (int axis = 0; axis < 3; axis++)
        if (!(fabs(vector[axis]) <= STRUCTURE_FARTHEST))
            return fail_line(reading, "the coordinate %g is beyond the limit of %g Å.", vector[axis],
                             STRUCTURE_FARTHEST);
    return true;
}

bool reading_add_atom(struct reading *reading, int kind, struct position position)
{
    return reading_check_reach(reading, position.at) && builder_add(&reading->builder, kind, position);
}

bool reading_check_cell(struct reading *reading, const struct frame *frame)
{
    return reading_check_reach(reading, frame->cell[0]) && reading_check_reach(reading, frame->cell[1]) &&
           reading_check_reach(reading, frame->cell[2]) && reading_check_reach(reading, frame->cell_origin.at);
}

bool reading_begin_frame(struct reading *reading, const struct frame *cell)
{
    struct frame *frame = builder_begin_frame(&reading->builder);
    if (!frame)
        return false;
    int64_t first = frame->first;
    *frame = *cell;
    frame->first = first;
    return true;
}

struct position frame_position_of(const struct frame *frame, struct position fractions)
{
    struct position position = frame->cell_origin;
    for (int vector = 0; vector < 3; vector++)
        position = position_moved(position, fractions.at[vector], frame->cell[vector]);
    return position;
}
