/* A structure as a type takes it to which cells are periodic, and its frames written out again. */
#include "base/files.h"
#include "sim/atoms/frames.h"
#include "sim/atoms/frames_xyz.h"
#include "tests/unit/structure_text.h"

static struct job job;

/* With the `text` of the file a, if it names that. NULL if it is refused. */
static struct atoms *planned_atoms(const char *keys, const char *text)
{
    in_case("%s %s", keys, text);
    job = (struct job){&scratch, .directory = scratch_directory(), .inputs = inputs_new(&scratch),
                       .warnings = json_of("[]")};
    assert_ok(directory_make(arena_printf(&scratch, "%s/files", job.directory), &last_error));
    assert_ok(file_replace(arena_printf(&scratch, "%s/files/a", job.directory), text, &last_error));
    struct atoms *atoms = arena_alloc(&scratch, sizeof *atoms);
    struct reader reader = {&scratch, &last_error, buffer_of("")};
    static const struct key key = {"structure", &KEY_PERIODIC_ATOMS, .members = atoms_keys};
    int element = 0;
    return key_read(&reader, &key, json_of("{'structure': %s}", keys), atoms) && atoms_plan(atoms, &job, &last_error) &&
                   atoms_element(atoms, &element, &last_error)
               ? atoms
               : NULL;
}

static struct frame_set frames_of(const char *keys, const char *text)
{
    const struct atoms *atoms = planned_atoms(keys, text);
    struct frame_set set;
    assert_ok(atoms && atoms_frames(atoms, &scratch, &set, &last_error));
    assert_int_equal(atoms_count(atoms), set.frames[set.count - 1].first + set.frames[set.count - 1].count);
    assert_string_equal(json_text(&scratch, job.warnings), "[]");
    return set;
}

static const char *refusal_of(const char *keys, const char *text)
{
    assert_that(!planned_atoms(keys, text));
    assert_contains(last_error.field, "/structure");
    return last_error.detail;
}

#define FILE_A "{'file': 'a'}"
#define GOLD "'lattice': 'fcc', 'a': 4, 'elements': ['Au']"

static void a_lattice_and_a_crystal_are_one_periodic_cell(void **state)
{
    static const char cif[] =
        "data_a\n_cell_length_a 4\n_cell_length_b 4\n_cell_length_c 4\n_cell_angle_alpha 90\n"
        "_cell_angle_beta 90\n_cell_angle_gamma 90\n_space_group_name_H-M_alt 'F m -3 m'\nloop_\n"
        "_atom_site_label\n_atom_site_fract_x\n_atom_site_fract_y\n_atom_site_fract_z\nAu 0 0 0\n";
    const struct frame *frames[] = {frames_of("{" GOLD "}", "").frames, frames_of(FILE_A, cif).frames};
    for (size_t i = 0; i < COUNT_OF(frames); i++) {
        assert_that(frames[i]->count == 4 && frames[i]->has_cell && frames[i]->periodic[0] && frames[i]->periodic[2]);
        assert_near(frames[i]->cell[1][1], 4, 1e-12);
    }
}

static void a_frame_is_periodic_along_what_it_marks(void **state)
{
    struct frame_set set = frames_of(FILE_A, "1\nLattice=\"0 0 0 0 0 0 0 0 3\" pbc=\"F F T\"\nAu 0 0 0\n"
                                             "1\nLattice=\"3 0 0 0 3 0 3 3 0\" pbc=\"T T F\"\nAu 0 0 0\n"
                                             "2\nLattice=\"3 0 0 0 3 0 0 0 3\" pbc=\"F F F\"\nAu 0 0 0\nAu 3 0 0\n"
                                             "2\npbc=\"F F F\"\nAu 0 0 0\nAu3+ 0 0 0.5\n");
    assert_that(set.frames[0].has_cell && !set.frames[0].periodic[0] && set.frames[0].periodic[2]);
    assert_that(set.frames[1].has_cell && !set.frames[2].has_cell && !set.frames[3].has_cell);
}

static void a_particle_is_a_cluster(void **state)
{
    struct frame_set set = frames_of("{" GOLD ", 'shape': {'sphere': {'diameter': 6}}}", "");
    assert_that(set.count == 1 && set.frames->count == 13 && !set.frames->has_cell);
    double squares = 0;
    for (int atom = 0; atom < 13; atom++)
        squares += vector_dot(set.positions[atom].at, set.positions[atom].at);
    assert_near(squares, 12 * 8, 1e-12);
}

static void what_cannot_be_computed_is_refused_with_the_cause(void **state)
{
    static const char *const files[][2] = {
        {"1\nLattice=\"3 0 0 0 3 0 0 0 0\"\nAu 0 0 0\n",
         "a periodic vector of its cell is 0, or lies along the others"},
        {"1\nLattice=\"3 0 0 6 0 0 0 0 3\" pbc=\"T T F\"\nAu 0 0 0\n", "lies along the others"},
        {"1\n\nAu 0 0 0\n1\npbc=\"T T T\"\nAu 0 0 0\n", "Frame 2 of a is periodic, but has no cell"},
        {"1\n\nAu 0 0 0\n1\n\nAg 0 0 0\n", "Frame 2 of a has a second element, Ag beside Au"},
        {"1\nProperties=species:S:1:pos:R:3:occupancy:R:1\nAu 0 0 0 0.9\n", "Au with an occupancy of 0.9"},
        {"2\n\nAu 0 0 0\nAu 0 0 0.3\n3\n\nAu 0 0 0\nAu 0 0 3\nAu 0 0 3.09\n",
         "Frame 2 of a has atoms on top of each other: atom 3 (Au at 0, 0, 3.09) is 0.09 Å from atom 2"},
        {"2\nLattice=\"3 0 0 0 3 0 0 0 3\"\nAu 0 0 0\nAu 30 -3 2.98\n",
         "0.02 Å from atom 1 (Au at 0, 0, 0) in another"},
        /* b − 7a is short. */
        {"1\nLattice=\"3 0 0 21 0.05 0 0 0 3\"\nAu 1 0 0\n", "is 0.05 Å from itself in another cell"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_contains(refusal_of(FILE_A, files[i][0]), files[i][1]);
    assert_contains(refusal_of("{'elements': ['Au'], 'positions': [[1, 1, 1], [1, 1, 1]]}", ""), "is 0 Å from atom 1");
    assert_contains(refusal_of("{'lattice': 'bcc', 'a': 4, 'elements': ['Cs', 'Cl']}", ""), "Cl beside Cs");
}

static void atoms_that_are_only_near_get_a_warning(void **state)
{
    assert_ok(planned_atoms(FILE_A, "2\nLattice=\"3 0 0 0 3 0 0 0 3\"\nAu 0 0 0\nAu 0 0 2.89\n"));
    assert_contains(json_text(&scratch, job.warnings), "is 0.11 Å from atom 1");
}

/* The large frame is written in several pieces. */
static void written_frames_read_back_exactly(void **state)
{
    enum { ATOMS = 9000, SILICON = 14 };
    const struct frame frames[] = {
        {0, 2, true, {true, false, true}, {{1.0 / 3, 0, 0}, {0, 0, 0}, {1e-7, 2, 3}}, {{1, 2, -0.1}}},
        {2, ATOMS - 3},
        {ATOMS - 1, 1, .cell = {{9, 0, 0}, {0, 9, 0}, {0, 0, 9}}},
    };
    const double *positions = random_values(3 * (int64_t)ATOMS, -100, 100);
    const double *forces = random_values(3 * (int64_t)ATOMS, -1e-3, 1e-3);
    struct xyz_frames written = {
        {frames, COUNT_OF(frames), (const void *)positions}, SILICON, random_values(3, -9, 0), (const void *)forces};
    struct attachment file = {"a.xyz"};
    job = (struct job){.directory = scratch_directory()};
    assert_ok(directory_make(arena_printf(&scratch, "%s/results", job.directory), &last_error));
    assert_ok(attachment_store(&file, &job, "left by an earlier attempt", 26, &last_error));
    assert_ok(frames_xyz_store(&file, &job, &written, &last_error));

    struct buffer *text = buffer_of("");
    assert_ok(file_read(attachment_path(&scratch, job.directory, &file), text, &last_error));
    assert_that((double)text->length <= frames_xyz_bytes(3, ATOMS, true));
    energy_names = (struct energy_names){"energy", "forces"};
    const struct structure *read = read_bytes(text, NULL);
    assert_ok(read);
    assert_that(read->count == ATOMS && read->site_kinds->occupants->species.element == SILICON);
    assert_memory_equal(read->positions, positions, ATOMS * sizeof(struct position));
    assert_memory_equal(read->forces, forces, ATOMS * sizeof(struct position));
    assert_memory_equal(read->energies, written.energies, 3 * sizeof(double));
    for (size_t i = 0; i < COUNT_OF(frames); i++) {
        assert_int_equal(read->frames[i].count, frames[i].count);
        assert_memory_equal(read->frames[i].periodic, frames[i].periodic, sizeof frames->periodic);
        assert_memory_equal(read->frames[i].cell, frames[i].cell, sizeof frames->cell);
        assert_memory_equal(&read->frames[i].cell_origin, &frames[i].cell_origin, sizeof(struct position));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_lattice_and_a_crystal_are_one_periodic_cell),
        TEST(a_frame_is_periodic_along_what_it_marks),
        TEST(a_particle_is_a_cluster),
        TEST(what_cannot_be_computed_is_refused_with_the_cause),
        TEST(atoms_that_are_only_near_get_a_warning),
        TEST(written_frames_read_back_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
