/* The readers of uploaded files, each alone and then as part of a job. */
#include "formats/npy_input.h"
#include "formats/structures/structure.h"
#include "formats/table.h"
#include "sim/directory.h"
#include "tests/fuzz/targets.h"

#include <math.h>

#define INPUT JOB_FILES "/input"

static void plan(struct arena *arena, const char *spec)
{
    plan_text(arena, requoted(arena, spec), false);
}

static void check_structure(const struct structure *structure)
{
    int64_t sites = 0;
    for (const struct frame *frame = structure->frames; frame < structure->frames + structure->frame_count; frame++) {
        promise(frame->first == sites && frame->count > 0);
        sites += frame->count;
        for (int i = 0; i < 9; i++)
            promise(isfinite(frame->cell[i / 3][i % 3]));
        promise(!structure->energies || isfinite(structure->energies[frame - structure->frames]));
    }
    promise(sites == structure->count && sites > 0);
    for (int64_t site = 0; site < sites; site++) {
        promise(structure->kinds[site] < structure->kind_count);
        for (int axis = 0; axis < 3; axis++) {
            promise(fabs(structure->positions[site].at[axis]) <= STRUCTURE_FARTHEST);
            promise(!structure->forces || isfinite(structure->forces[site].at[axis]));
        }
    }
}

static bool reads(struct arena *arena, const char *path, struct type_names elements, struct energy_names energies)
{
    struct structure structure;
    struct error error;
    if (!is_accepted(structure_read(&structure, arena, path, elements, energies, &error), &error))
        return false;
    check_structure(&structure);
    return true;
}

void take_structure(struct arena *arena, struct buffer *input)
{
    static const struct species two[] = {{79}, {8}};
    const char *path = work_file(arena, INPUT, input);
    reads(arena, path, (struct type_names){two, 2}, (struct energy_names){0});
    if (!reads(arena, path, (struct type_names){0}, (struct energy_names){0}))
        return;
    plan(arena, "{'type': 'diffraction', 'q': [1], 'structure': {'file': 'input'}}");
    plan(arena,
         "{'type': 'diffraction', 'q': [1], 'structure': {'file': 'input', 'shape': {'sphere': {'diameter': 6}}}}");
    plan(arena, "{'type': 'descriptors', 'structure': {'file': 'input'}}");
    if (reads(arena, path, (struct type_names){0}, (struct energy_names){"energy", "forces"}))
        plan(arena, "{'type': 'descriptors', 'mode': 'fit', 'structure': {'file': 'input'}}");
}

static void plan_fields(struct arena *arena)
{
    plan(arena, "{'type': 'wave', 'grid': {'points': 4, 'max': 4}, 'initial': {'file': 'input'}, 'time': {'end': 1}}");
    plan(arena, "{'type': 'heat', 'grid': {'points': [3, 2], 'max': 1}, 'material': 'copper',"
                " 'initial': {'file': 'input'}, 'time': {'end': 1}}");
}

void take_npy(struct arena *arena, struct buffer *input)
{
    struct npy_input array;
    struct numbers numbers;
    struct error error;
    if (!is_accepted(npy_input_open(&array, arena, work_file(arena, INPUT, input), &error), &error) ||
        !is_accepted(npy_input_numbers(&array, arena, 0, &numbers, &error), &error))
        return;
    promise(numbers.count <= (int64_t)input->length);
    buffer_add(input, numbers.values, (size_t)numbers.count * sizeof(double)); /* for the sanitizer to see it read */
    plan_fields(arena);
}

void take_table(struct arena *arena, struct buffer *input)
{
    struct table table;
    struct error error;
    bool may_have_gaps = input->length % 2;
    work_file(arena, INPUT, input);
    if (!is_accepted(table_read(&table, arena, input, may_have_gaps, &error), &error))
        return;
    promise(table.rows > 0 && table.columns > 0);
    for (int64_t i = 0; i < table.rows * table.columns; i++) {
        promise(isfinite(table.real[i]) || (may_have_gaps && isnan(table.real[i])));
        promise(!table.imaginary || isfinite(table.imaginary[i]));
    }
    plan_fields(arena);
}
