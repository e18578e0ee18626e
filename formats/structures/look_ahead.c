/* The text is scanned a window at a time, and each piece of a window by one thread. For an atom, the reader itself only
 * looks up the kind. The threads copy its position to where the reader wants it, before they scan the next window. */
#include "formats/structures/look_ahead.h"

#include "formats/structures/kind_cache.h"
#include "formats/structures/xyz_labels.h"
#include "formats/text_threads.h"

#include <math.h>
#include <string.h>

enum {
    /* Each window makes the threads meet, which is slow on a busy machine. But a wide one takes fresh memory. */
    USUAL_WINDOWS = 4,
    LEAST_PIECE_BYTES = 64 * KIB,
    MOST_PIECE_BYTES = MIB,
    USUAL_LEAST_LINE_BYTES = 16,
    NOT_KEPT = UINT8_MAX,
};

/* Lines of a piece that the reader has taken, and the first of their sites. */
struct span {
    int32_t first, count;
    int64_t site;
};

struct piece {
    const char *start, *end; /* of the text in which its lines start */
    int32_t line_count, next_line;
    int32_t *offsets;          /* of each line, from `start` */
    uint8_t *species_of_lines; /* indexes into `species`, or NOT_KEPT */
    struct position *positions;

    int species_count;
    struct species species[NOT_KEPT];
    int kinds[NOT_KEPT]; /* of those species, or -1 until the reader comes to one */

    int32_t span_count;
    struct span *spans;
};

struct look_ahead {
    struct reading *reading;
    int threads;
    ptrdiff_t piece_bytes;
    int32_t most_lines; /* of a piece */
    struct xyz_columns columns;
    struct piece *current, pieces[TEXT_PIECES];
};

struct look_ahead *look_ahead_new(struct reading *reading)
{
    struct arena *arena = reading->scratch;
    ptrdiff_t length = reading->lines.end - reading->lines.rest;
    if (threads_for_text((size_t)length) == 1)
        return NULL;
    struct look_ahead *ahead = arena_alloc(arena, sizeof *ahead);
    ahead->reading = reading;
    ahead->threads = threads_for_text((size_t)length);
    ahead->piece_bytes =
        LESSER(GREATER(length / USUAL_WINDOWS / TEXT_PIECES + KIB, LEAST_PIECE_BYTES), MOST_PIECE_BYTES);
    ahead->most_lines = (int32_t)(ahead->piece_bytes / USUAL_LEAST_LINE_BYTES);
    size_t lines = (size_t)ahead->most_lines;
    for (struct piece *piece = ahead->pieces; piece < ahead->pieces + TEXT_PIECES; piece++) {
        piece->end = reading->lines.rest;
        piece->offsets = arena_alloc(arena, lines * sizeof *piece->offsets);
        piece->species_of_lines = arena_alloc(arena, lines);
        piece->positions = arena_alloc(arena, lines * sizeof *piece->positions);
        piece->spans = arena_alloc(arena, lines * sizeof *piece->spans);
    }
    return ahead;
}

static int find_species(const struct look_ahead *ahead, struct piece *piece, const char *label)
{
    /* It is the reader's to find fault with a label, once it comes to that line. */
    struct error ignored;
    struct reading aside = {.elements = ahead->reading->elements, .error = &ignored};
    struct species species;
    if (!xyz_read_label(&aside, &ahead->columns, label, &species))
        return NOT_KEPT;
    int index = 0;
    while (index < piece->species_count && !species_equal(piece->species[index], species))
        index++;
    if (index == piece->species_count && index != NOT_KEPT) {
        piece->species[piece->species_count++] = species;
        piece->kinds[index] = -1;
    }
    return index;
}

/* The line's label, or NULL if it is no plain atom. */
static const char *scan_line(const struct xyz_columns *columns, char *line, struct position *position)
{
    const struct atom_table *table = &columns->table;
    struct row row;
    row.count = line_scan(&line, row.words, row.numbers, table->needed);
    if (row.count < table->needed ||
        (table->declared > row.count && row.count + line_count_words(line) < table->declared))
        return NULL;
    bool ok = columns->occupancy == NO_COLUMN || row.numbers[columns->occupancy] == 1;
    for (int axis = 0; axis < 3; axis++) {
        position->at[axis] = row.numbers[table->position[axis]];
        ok &= fabs(position->at[axis]) <= STRUCTURE_FARTHEST;
    }
    return ok ? row.words[columns->label] : NULL;
}

/* A piece may start in the middle of a line. The reader never comes to that place, and so takes nothing from there. */
static void scan_piece(const struct look_ahead *ahead, struct piece *piece)
{
    char line[1024];
    struct kind_cache known = {0};
    int32_t count = 0;
    for (const char *text = piece->start; text < piece->end && count < ahead->most_lines; count++) {
        const char *next = lines_peek(text, line, sizeof line);
        const char *label =
            next - text < (ptrdiff_t)sizeof line ? scan_line(&ahead->columns, line, &piece->positions[count]) : NULL;
        struct cached_kind *slot = label ? kind_cache_slot(&known, label, 0) : NULL;
        if (slot && !slot->is_known) {
            slot->kind = find_species(ahead, piece, label);
            slot->is_known = true;
        }
        piece->offsets[count] = (int32_t)(text - piece->start);
        piece->species_of_lines[count] = (uint8_t)(slot ? slot->kind : NOT_KEPT);
        text = next;
    }
    piece->line_count = count;
}

static void deliver_positions(const struct piece *piece, struct position *positions)
{
    for (const struct span *span = piece->spans; span < piece->spans + piece->span_count; span++)
        memcpy(&positions[span->site], &piece->positions[span->first], (size_t)span->count * sizeof *positions);
}

static void move_window(struct look_ahead *ahead, const char *start)
{
    const char *end = ahead->reading->lines.end;
#pragma omp parallel for schedule(dynamic) num_threads(ahead->threads)
    for (int i = 0; i < TEXT_PIECES; i++) {
        struct piece *piece = &ahead->pieces[i];
        deliver_positions(piece, ahead->reading->builder.structure->positions);
        piece->start = start + LESSER(i * ahead->piece_bytes, end - start);
        piece->end = start + LESSER((i + 1) * ahead->piece_bytes, end - start);
        piece->next_line = piece->species_count = piece->span_count = 0;
        scan_piece(ahead, piece);
    }
    ahead->current = ahead->pieces;
}

static bool same_columns(const struct xyz_columns *a, const struct xyz_columns *b)
{
    return memcmp(a->table.position, b->table.position, sizeof a->table.position) == 0 &&
           a->table.needed == b->table.needed && a->table.declared == b->table.declared && a->label == b->label &&
           a->occupancy == b->occupancy && a->labels_are_types == b->labels_are_types;
}

/* The piece whose next line is the reader's, or NULL if that line has not been scanned for these columns. */
static struct piece *catch_up(struct look_ahead *ahead, const struct xyz_columns *columns)
{
    const char *rest = ahead->reading->lines.rest;
    if (*rest == '\0')
        return NULL;
    if (rest >= ahead->pieces[TEXT_PIECES - 1].end) {
        ahead->columns = *columns;
        move_window(ahead, rest);
    }
    while (rest >= ahead->current->end)
        ahead->current++;
    struct piece *piece = ahead->current;
    while (piece->next_line < piece->line_count && piece->start + piece->offsets[piece->next_line] < rest)
        piece->next_line++;
    bool is_there = piece->next_line < piece->line_count && piece->start + piece->offsets[piece->next_line] == rest;
    return is_there && same_columns(&ahead->columns, columns) ? piece : NULL;
}

/* Unless a frame ends with more lines to come, the last two of a run of kept lines are left to the reader, which needs
 * their words to judge the file's end. */
static int32_t count_takeable(const struct piece *piece, int64_t most)
{
    const uint8_t *first = &piece->species_of_lines[piece->next_line];
    int64_t in_view = LESSER(piece->line_count - piece->next_line, most);
    const uint8_t *not_kept = memchr(first, NOT_KEPT, (size_t)in_view);
    if (!not_kept && piece->next_line + in_view < piece->line_count)
        return (int32_t)most;
    return (int32_t)GREATER((not_kept ? not_kept - first : in_view) - 2, 0);
}

/* With one species, all at once. */
static bool give_kinds(struct builder *builder, struct piece *piece, struct span span)
{
    const uint8_t *species = &piece->species_of_lines[span.first];
    uint16_t *kinds = &builder->structure->kinds[span.site];
    int32_t run = piece->species_count == 1 ? span.count : 1;
    for (int32_t first = 0; first < span.count; first += run) {
        int *known = &piece->kinds[species[first]];
        if (*known < 0 && (*known = builder_species_kind(builder, piece->species[species[first]])) < 0)
            return false;
        for (int32_t i = first; i < first + run; i++)
            kinds[i] = (uint16_t)*known;
    }
    return true;
}

bool look_ahead_take(struct look_ahead *ahead, const struct xyz_columns *columns, int64_t most, int64_t *count)
{
    struct builder *builder = &ahead->reading->builder;
    struct structure *structure = builder->structure;
    struct piece *piece = catch_up(ahead, columns);
    struct span span = {piece ? piece->next_line : 0, piece ? count_takeable(piece, most) : 0, structure->count};
    if (span.count == 0)
        return true;
    if (!builder_extend(builder, span.count))
        return false;
    if (!give_kinds(builder, piece, span))
        return false;
    piece->spans[piece->span_count++] = span;
    piece->next_line += span.count;
    ahead->reading->lines.rest += piece->offsets[piece->next_line] - piece->offsets[span.first];
    ahead->reading->lines.number += span.count;
    *count += span.count;
    return true;
}

void look_ahead_finish(struct look_ahead *ahead)
{
    move_window(ahead, ahead->reading->lines.end);
}
