/* Turning numbers into text takes far longer than writing it, so threads each make a piece, and write them in turn. */
#include "sim/atoms/frames_xyz.h"

#include "base/decimal.h"
#include "base/files.h"
#include "formats/geometry.h"
#include "sim/atoms/threads.h"
#include "sim/job.h"
#include "sim/sweep/sweep.h"

#include <errno.h>
#include <inttypes.h>

enum { TITLE_BYTES = 400, LONGEST_FRAME_HEAD = 512 + TITLE_BYTES, PIECE_ATOMS = 4096, NANOSECONDS_OF_AN_ATOM = 300 };

struct writing {
    const struct xyz_frames *frames;
    const char *title; /* the swept values, or NULL */
};

/* So many atoms from one on, which may go on into the frames after. */
struct piece {
    int64_t frame, atom, count;
};

double frames_xyz_bytes(int64_t frames, int64_t atoms, bool has_forces)
{
    return (double)frames * LONGEST_FRAME_HEAD + (double)atoms * (3 + (has_forces ? 6 : 3) * DECIMAL_MOST_BYTES);
}

/* Each comes after a space. */
static void add_numbers(struct buffer *out, const double *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        buffer_add_char(out, ' ');
        buffer_add_number(out, numbers[i]);
    }
}

static void add_value(struct buffer *out, const char *before, const double *numbers, int count, const char *after)
{
    buffer_add_text(out, before);
    buffer_add_number(out, numbers[0]);
    add_numbers(out, numbers + 1, count - 1);
    buffer_add_text(out, after);
}

/* A cluster keeps the box that its file gave it. */
static bool has_a_box(const struct frame *frame)
{
    bool has_length = false;
    for (int n = 0; n < 3; n++)
        has_length |= vector_dot(frame->cell[n], frame->cell[n]) > 0;
    return has_length;
}

static void add_cell(struct buffer *out, const struct frame *frame)
{
    const double *origin = frame->cell_origin.at;
    add_value(out, "Lattice=\"", frame->cell[0], 3, "");
    add_numbers(out, frame->cell[1], 3);
    add_numbers(out, frame->cell[2], 3);
    buffer_add_text(out, "\" ");
    if (origin[0] != 0 || origin[1] != 0 || origin[2] != 0)
        add_value(out, "Origin=\"", origin, 3, "\" ");
}

static void add_head(struct buffer *out, const struct writing *writing, int64_t number)
{
    const struct xyz_frames *frames = writing->frames;
    const struct frame *frame = &frames->set.frames[number];
    char flags[3];
    for (int n = 0; n < 3; n++)
        flags[n] = frame->has_cell && frame->periodic[n] ? 'T' : 'F';
    buffer_printf(out, "%" PRId64 "\n", frame->count);
    if (has_a_box(frame))
        add_cell(out, frame);
    buffer_add_text(out,
                    frames->forces ? "Properties=species:S:1:pos:R:3:forces:R:3" : "Properties=species:S:1:pos:R:3");
    if (frames->energies)
        add_value(out, " energy=", &frames->energies[number], 1, "");
    if (writing->title)
        buffer_printf(out, " sweep=\"%.*s\"", TITLE_BYTES, writing->title);
    buffer_printf(out, " pbc=\"%c %c %c\"\n", flags[0], flags[1], flags[2]);
}

static void add_piece(struct buffer *out, const struct writing *writing, struct piece piece)
{
    const struct xyz_frames *frames = writing->frames;
    for (; piece.count > 0 && piece.frame < frames->set.count; piece.count--) {
        const struct frame *frame = &frames->set.frames[piece.frame];
        if (piece.atom == 0)
            add_head(out, writing, piece.frame);
        buffer_add_text(out, element_symbol(frames->element));
        add_numbers(out, frames->set.positions[frame->first + piece.atom].at, 3);
        if (frames->forces)
            add_numbers(out, frames->forces[frame->first + piece.atom].at, 3);
        buffer_add_char(out, '\n');
        if (++piece.atom == frame->count)
            piece = (struct piece){piece.frame + 1, 0, piece.count};
    }
}

static struct buffer *pieces_of(struct frame_set set, struct arena *arena)
{
    struct buffer *pieces = buffer_new(arena, BUFFER_NO_CEILING);
    for (struct piece next = {.count = PIECE_ATOMS}; next.frame < set.count;
         next.atom -= set.frames[next.frame++].count)
        for (; next.atom < set.frames[next.frame].count; next.atom += PIECE_ATOMS)
            buffer_add(pieces, &next, sizeof next);
    return pieces;
}

/* Gives the cause of a failure, as errno does, or 0. */
static int write_pieces(int descriptor, const struct writing *writing, const struct buffer *list)
{
    const struct piece *pieces = (const void *)list->data;
    size_t count = list->length / sizeof *pieces;
    int cause = list->overflowed ? ENOMEM : 0;
#pragma omp parallel num_threads(threads_for((double)count *PIECE_ATOMS *NANOSECONDS_OF_AN_ATOM))
    {
        struct arena arena = {0};
        struct buffer *text = buffer_new(&arena, BUFFER_NO_CEILING);
#pragma omp for ordered schedule(dynamic)
        for (size_t i = 0; i < count; i++) {
            buffer_truncate(text, 0);
            add_piece(text, writing, pieces[i]);
#pragma omp ordered
            if (cause == 0 && (text->overflowed || !file_write_all(descriptor, text->data, text->length)))
                cause = text->overflowed ? ENOMEM : errno;
        }
        arena_release(&arena);
    }
    return cause;
}

bool frames_xyz_store(const struct attachment *attachment, const struct job *job, const struct xyz_frames *frames,
                      struct error *error)
{
    struct arena arena = {0};
    struct writing writing = {frames, job->sweep ? sweep_point_text(job->sweep, job->point, &arena) : NULL};
    int descriptor = attachment_begin(attachment, job, &arena, error);
    bool ok = descriptor >= 0;
    if (ok) {
        errno = write_pieces(descriptor, &writing, pieces_of(frames->set, &arena));
        ok = errno == 0 ? attachment_end(attachment, job, descriptor, error)
                        : fail_errno(error, "Cannot store %s", attachment->name);
    }
    arena_release(&arena);
    return ok;
}
