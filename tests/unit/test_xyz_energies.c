/* The energies and forces in extended XYZ. */
#include "tests/unit/structure_text.h"

#define COLUMNS "Properties=species:S:1:pos:R:3:forces:R:3"
#define ATOM "Si 0 0 0 1 2 3\n"

static struct structure *read_named(const char *text, const char *energy, const char *forces)
{
    energy_names = (struct energy_names){energy, forces};
    return read_text(text, NULL);
}

static struct structure *read_comment(const char *comment)
{
    return read_named(arena_printf(&scratch, "1\n%s\n" ATOM, comment), "energy", NULL);
}

static void an_energy_is_found_among_whatever_else(void **state)
{
    static const char *const comments[] = {
        "energy=-12.5",
        (COLUMNS "  energy  =     -12.5 eV een - entropy=    -13.1  en(sigma->0) =    -13.2"),
        "free_energy=-1 note=\"energy=-2\" energy=-1.25D1 energy_error=3",
        "i = 4, ENERGY = -12.5, time = 3",
        "Energy=-1 energy=\" -12.5\"",
        "energy=-12.5 Au cluster",
        "energy=-12.5 Ha=2",
    };
    for (size_t i = 0; i < COUNT_OF(comments); i++) {
        const struct structure *structure = read_comment(comments[i]);
        assert_ok(structure);
        assert_near(structure->energies[0], -12.5, 0);
        assert_null(structure->forces);
    }
}

static void an_energy_that_is_missing_or_in_doubt_is_refused(void **state)
{
    static const char *const comments[][2] = {
        {"DFT_PE=-1 " COLUMNS, "Line 2: frame 1 has no energy under the key \"energy\". Its keys are: DFT_PE, Prop"},
        {"energy: -12.5", "Its comment line is \"energy: -12.5\", and needs energy=NUMBER"},
        {"energy=-12,5", "\"-12,5\", is not a number"},
        {"energy=nan", "is not a number"},
        {"energy=\"1 2\"", "is not a number"},
        {"energy= step=4", "is not a number"},
        {"energy=1 energy=2", "2 times"},
        {"energy=-12.5 hartree", "is in Hartree"},
        {"energy = -12.5 (kcal/mol)", "is in kcal/mol"},
    };
    for (size_t i = 0; i < COUNT_OF(comments); i++)
        assert_contains(atoms_text(read_comment(comments[i][0])), comments[i][1]);
}

static void each_frame_has_its_forces_where_it_says_and_they_are_kept(void **state)
{
    const struct structure *read = read_named("2\nE=-1 Properties=species:S:1:pos:R:3:F:R:3:f:R:3\n"
                                              "Si 0 0 0 9 9 9 1 2 3\nSi 0 0 2 9 9 9 4 5 6\n"
                                              "1\nProperties=F:R:3:q:R:1:species:S:1:pos:R:3 E=-2\n7 8 9 0 Si 0 0 1\n",
                                              "E", "f");
    assert_ok(read);
    const char *path = arena_printf(&scratch, "%s/saved", scratch_directory());
    struct structure loaded;
    assert_ok(structure_finish_saving(structure_start_saving(read, &scratch, path), &last_error));
    assert_ok(structure_load(&loaded, &scratch, path));
    assert_string_equal(atoms_text(&loaded), "Si 0 0 0, Si 0 0 2 | Si 0 0 1");
    assert_memory_equal(loaded.energies, ((double[]){-1, -2}), 2 * sizeof(double));
    assert_memory_equal(loaded.forces, ((double[]){1, 2, 3, 4, 5, 6, 7, 8, 9}), 9 * sizeof(double));
}

/* Where there are threads, they would read the atoms of so long a file and leave the forces. */
static void a_long_file_has_all_its_forces(void **state)
{
    enum { ATOMS = 30000 };
    struct buffer *text = buffer_of(arena_printf(&scratch, "%d\nenergy=1 " COLUMNS "\n", ATOMS));
    for (int i = 0; i < ATOMS; i++)
        buffer_printf(text, "Si %d 0.5 0.5 0.5 0.5 %d\n", i, -i);
    energy_names = (struct energy_names){"energy", "forces"};
    const struct structure *structure = read_bytes(text, NULL);
    assert_ok(structure);
    for (int i = 0; i < ATOMS; i++)
        assert_near(structure->forces[i].at[2], -i, 0);
}

static void a_file_without_them_is_refused_with_what_it_has(void **state)
{
    static const char *const files[][2] = {
        {"1\nenergy=1 " COLUMNS "\n" ATOM "1\nenergy=1 Properties=species:S:1:pos:R:3:force:R:3\n" ATOM,
         "Line 5: frame 2 has no forces: Properties must list forces:R:3, and is species:S:1:pos:R:3:force:R:3."},
        {"1\nenergy=1\n" ATOM, "and is missing"},
        {"1\nenergy=1 " COLUMNS "\nSi 0 0 0 1 2\n", "6 of the 7 columns"},
        {"1\nenergy=1 " COLUMNS "\nSi 0 0 0 1 ***** 3\n", "y component \"*****\" is not a number"},
        {"1\nenergy=1 " COLUMNS ":occupancy:R:1\nSi 0 0 0 1 2 3 0.5\n", "occupancy of 1"},
        {ATOM, "no comment line"},
        {"Si\n1\n3 0 0\n0 3 0\n0 0 3\nSi\n1\nDirect\n0 0 0\n", "only from extended XYZ"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_contains(atoms_text(read_named(files[i][0], "energy", "forces")), files[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_energy_is_found_among_whatever_else),
        TEST(an_energy_that_is_missing_or_in_doubt_is_refused),
        TEST(each_frame_has_its_forces_where_it_says_and_they_are_kept),
        TEST(a_long_file_has_all_its_forces),
        TEST(a_file_without_them_is_refused_with_what_it_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
