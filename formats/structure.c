#include "formats/structure.h"

#include "base/files.h"

#include <fcntl.h>
#include <string.h>

/* A saved structure is this header, the positions, and the kinds. */
struct saved_header {
    char signature[16];
    int64_t count;
    int32_t species_count;
    int32_t has_cell;
    struct species species[STRUCTURE_MOST_SPECIES];
};

#define SIGNATURE "simqd atoms 1"

bool structure_start(struct structure *structure, struct arena *arena, int64_t capacity, struct error *error)
{
    *structure = (struct structure){
        .positions = arena_array(arena, (size_t)capacity, sizeof *structure->positions, error),
        .kinds = arena_array(arena, (size_t)capacity, sizeof *structure->kinds, error),
    };
    return structure->positions && structure->kinds;
}

int structure_kind(struct structure *structure, struct species species)
{
    for (int kind = 0; kind < structure->species_count; kind++)
        if (structure->species[kind].element == species.element && structure->species[kind].charge == species.charge)
            return kind;
    if (structure->species_count == STRUCTURE_MOST_SPECIES)
        return -1;
    structure->species[structure->species_count] = species;
    return structure->species_count++;
}

void structure_add(struct structure *structure, int kind, struct position position)
{
    structure->kinds[structure->count] = (uint8_t)kind;
    structure->positions[structure->count++] = position;
}

bool structure_save(const struct structure *structure, const char *path, struct error *error)
{
    struct saved_header header = {
        .signature = SIGNATURE,
        .count = structure->count,
        .species_count = structure->species_count,
        .has_cell = structure->has_cell,
    };
    memcpy(header.species, structure->species, sizeof header.species);

    struct arena arena = {0};
    size_t count = (size_t)structure->count;
    int file = file_own(&arena, open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    bool ok = file >= 0 && file_write_all(file, &header, sizeof header) &&
              file_write_all(file, structure->positions, count * sizeof *structure->positions) &&
              file_write_all(file, structure->kinds, count);
    ok = ok || fail_errno(error, "Cannot store the atoms");
    arena_release(&arena);
    return ok;
}

bool structure_load(struct structure *structure, struct arena *arena, const char *path)
{
    struct saved_header header;
    struct error ignored;
    int file = file_own(arena, open(path, O_RDONLY | O_CLOEXEC));
    if (file < 0 || !file_read_at(file, &header, sizeof header, 0) ||
        strncmp(header.signature, SIGNATURE, sizeof header.signature) != 0 ||
        !structure_start(structure, arena, header.count, &ignored))
        return false;

    structure->count = header.count;
    structure->species_count = header.species_count;
    structure->has_cell = header.has_cell;
    memcpy(structure->species, header.species, sizeof header.species);
    size_t position_bytes = (size_t)header.count * sizeof *structure->positions;
    return file_read_at(file, structure->positions, position_bytes, sizeof header) &&
           file_read_at(file, structure->kinds, (size_t)header.count, (int64_t)(sizeof header + position_bytes));
}
