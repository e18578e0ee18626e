/* For the tests of structure files: reads a text as a file, and writes what came of it as a line to compare. */
#pragma once

#include "base/files.h"
#include "formats/structures/structure.h"
#include "tests/unit/checks.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* What the files are asked for beside their atoms. */
static struct energy_names energy_names;

/* `elements` is the job's, as in "Cu Zr", or NULL. The result is NULL, with last_error, if the file is refused. */
static inline struct structure *read_bytes(const struct buffer *bytes, const char *elements)
{
    struct species species[8];
    struct type_names names = {species};
    for (char *rest = elements ? arena_copy(&scratch, elements) : NULL; rest;)
        assert_that(species_from_label(strsep(&rest, " "), &species[names.count++]));
    int file = memfd_create("structure", MFD_CLOEXEC);
    assert_that(file >= 0 && file_write_all(file, bytes->data, bytes->length));
    struct structure *structure = arena_alloc(&scratch, sizeof *structure);
    bool ok = structure_read(structure, &scratch, arena_printf(&scratch, "/proc/self/fd/%d", file), names, energy_names,
                             &last_error);
    close(file);
    return ok ? structure : NULL;
}

static inline struct structure *read_text(const char *text, const char *elements)
{
    in_case("%s", text);
    return read_bytes(buffer_of(text), elements);
}

static inline void write_vector(struct buffer *text, const double vector[3])
{
    for (int axis = 0; axis < 3; axis++)
        buffer_printf(text, " %.12g", vector[axis] + 0.0);
}

static inline void write_site(struct buffer *text, const struct site_kind *site)
{
    for (int i = 0; i < site->count; i++) {
        struct species species = site->occupants[i].species;
        buffer_printf(text, "%s%.0d%s", i ? "/" : "", species.isotope, element_symbol(species.element));
        if (species.charge)
            buffer_printf(text, "%+d", species.charge);
        if (site->occupants[i].occupancy != 1)
            buffer_printf(text, "*%g", site->occupants[i].occupancy);
    }
}

/* "Au 0 0 0, 2H+1 1 0 0 | Cu*0.5/Ni*0.5 0 0 0" for two frames, or the error for a file that was refused. */
static inline const char *atoms_text(const struct structure *structure)
{
    struct buffer *text = buffer_of(structure ? "" : last_error.detail);
    for (int64_t i = 0; structure && i < structure->frame_count; i++) {
        const struct frame *frame = &structure->frames[i];
        for (int64_t site = frame->first; site < frame->first + frame->count; site++) {
            buffer_add_text(text, site == 0 ? "" : site == frame->first ? " | " : ", ");
            write_site(text, &structure->site_kinds[structure->kinds[site]]);
            write_vector(text, structure->positions[site].at);
        }
    }
    return text->data;
}

/* "TTF 4 0 0, 0 4 0, 0 0 9, from 0 0 0" for the last frame, or "none". */
static inline const char *cell_text(const struct structure *structure)
{
    assert_ok(structure);
    const struct frame *frame = &structure->frames[structure->frame_count - 1];
    struct buffer *text = buffer_of("");
    for (int vector = 0; vector < 3; vector++)
        buffer_add_char(text, frame->periodic[vector] ? 'T' : 'F');
    for (int vector = 0; vector < 3; vector++) {
        write_vector(text, frame->cell[vector]);
        buffer_add_text(text, vector < 2 ? "," : ", from");
    }
    write_vector(text, frame->cell_origin.at);
    return frame->has_cell ? text->data : "none";
}

static inline const char *warnings_text(const struct structure *structure)
{
    assert_ok(structure);
    struct buffer *text = buffer_of("");
    for (int i = 0; i < structure->warning_count; i++)
        buffer_add_text(text, structure->warnings[i]);
    return text->data;
}

struct file_case {
    const char *text, *expected, *elements;
};

static inline void check_atoms(const struct file_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_string_equal(atoms_text(read_text(cases[i].text, cases[i].elements)), cases[i].expected);
}

static inline void check_refusals(const struct file_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assert_that(!read_text(cases[i].text, cases[i].elements) && last_error.kind == ERROR_INVALID);
        assert_contains(last_error.detail, cases[i].expected);
    }
}

/* What is read of a file that is cut at any byte is whole frames, exactly as they are in the whole file. */
static inline void check_every_cut(const char *text)
{
    const struct structure *whole = read_text(text, NULL);
    assert_ok(whole);
    for (int length = 0; text[length]; length++) {
        const struct structure *cut = read_text(arena_printf(&scratch, "%.*s", length, text), NULL);
        if (!cut)
            continue;
        struct structure start = *whole;
        start.frame_count = cut->frame_count;
        assert_string_equal(atoms_text(cut), atoms_text(&start));
    }
}

/* A text gives the same atoms with each kind of line end, with blank lines, with tabs and with a byte-order mark. */
static inline void check_ways_to_save(const char *text)
{
    static const char *const changes[][2] = {
        {"\n", "\r\n"}, {"\n", "\r"}, {"\n", " \n\t"}, {"\n", "\n\n"}, {" ", "\t "}};
    const struct structure *clean = read_text(text, NULL);
    assert_ok(clean);
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        struct buffer *changed = buffer_of("\xef\xbb\xbf");
        for (const char *c = text; *c; c++)
            buffer_add_text(changed, *c == changes[i][0][0] ? changes[i][1] : (char[]){*c, 0});
        assert_string_equal(atoms_text(read_text(changed->data, NULL)), atoms_text(clean));
    }
}
