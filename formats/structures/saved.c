/* A structure between planning and running: a header, and then its arrays as they lie in memory. */
#include "base/files.h"
#include "formats/structures/structure.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SIGNATURE "simqd atoms 3"

struct header {
    char signature[16];
    int64_t count, frame_count;
    int32_t kind_count, warning_count;
    int32_t is_crystal, is_macromolecule;
    int32_t has_energies, has_forces;
    char format[sizeof(struct structure){0}.format];
    char warnings[STRUCTURE_MOST_WARNINGS][ERROR_DETAIL_SIZE];
};

/* In this order, each is aligned. */
enum { POSITIONS, FORCES, ENERGIES, FRAMES, SITE_KINDS, KINDS, ARRAYS };

static void measure_arrays(const struct header *header, size_t bytes[ARRAYS])
{
    bytes[POSITIONS] = (size_t)header->count * sizeof(struct position);
    bytes[FORCES] = header->has_forces ? bytes[POSITIONS] : 0;
    bytes[ENERGIES] = header->has_energies ? (size_t)header->frame_count * sizeof(double) : 0;
    bytes[FRAMES] = (size_t)header->frame_count * sizeof(struct frame);
    bytes[SITE_KINDS] = (size_t)header->kind_count * sizeof(struct site_kind);
    bytes[KINDS] = (size_t)header->count * sizeof(uint16_t);
}

struct saving {
    const struct structure *structure;
    struct header header;
    int file;
    int cause; /* of a failure, as errno */
    pthread_t thread;
    bool has_thread;
};

static void *write_arrays(void *context)
{
    struct saving *saving = context;
    const struct structure *structure = saving->structure;
    const void *arrays[ARRAYS] = {structure->positions, structure->forces,     structure->energies,
                                  structure->frames,    structure->site_kinds, structure->kinds};
    size_t bytes[ARRAYS];
    measure_arrays(&saving->header, bytes);
    bool ok = lseek(saving->file, sizeof saving->header, SEEK_SET) >= 0;
    for (int i = 0; ok && i < ARRAYS; i++)
        ok = file_write_all(saving->file, arrays[i], bytes[i]);
    saving->cause = ok ? 0 : errno;
    return NULL;
}

static void await_arrays(void *context)
{
    struct saving *saving = context;
    if (saving->has_thread)
        pthread_join(saving->thread, NULL);
    saving->has_thread = false;
}

struct saving *structure_start_saving(const struct structure *structure, struct arena *arena, const char *path)
{
    enum { LEAST_SITES_FOR_THREAD = 10000 };
    struct saving *saving = arena_alloc(arena, sizeof *saving);
    saving->structure = structure;
    saving->header = (struct header){
        .signature = SIGNATURE,
        .count = structure->count,
        .frame_count = structure->frame_count,
        .kind_count = structure->kind_count,
        .is_crystal = structure->is_crystal,
        .is_macromolecule = structure->is_macromolecule,
        .has_energies = structure->energies != NULL,
        .has_forces = structure->forces != NULL,
    };
    memcpy(saving->header.format, structure->format, sizeof structure->format);
    saving->file = file_own(arena, open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (saving->file < 0) {
        saving->cause = errno;
        return saving;
    }
    saving->has_thread =
        structure->count >= LEAST_SITES_FOR_THREAD && pthread_create(&saving->thread, NULL, write_arrays, saving) == 0;
    if (!saving->has_thread)
        write_arrays(saving);
    arena_defer(arena, await_arrays, saving);
    return saving;
}

/* The header comes last, so a file that has one is whole. */
bool structure_finish_saving(struct saving *saving, struct error *error)
{
    struct header *header = &saving->header;
    await_arrays(saving);
    header->warning_count = saving->structure->warning_count;
    for (int i = 0; i < header->warning_count; i++)
        snprintf(header->warnings[i], sizeof header->warnings[i], "%s", saving->structure->warnings[i]);
    errno = saving->cause;
    return (saving->cause == 0 && lseek(saving->file, 0, SEEK_SET) == 0 &&
            file_write_all(saving->file, header, sizeof *header)) ||
           fail_errno(error, "Cannot store the atoms");
}

/* The file is still in the page cache as a rule, so mapping it costs a fraction of what a copy would. */
bool structure_load(struct structure *structure, struct arena *arena, const char *path)
{
    struct mapping file;
    if (!file_map(&file, arena, path, &(struct error){0}) || (size_t)file.size < sizeof(struct header) ||
        memcmp(file.bytes, SIGNATURE, sizeof SIGNATURE) != 0)
        return false;

    const struct header *header = (const void *)file.bytes;
    void *arrays[ARRAYS];
    size_t bytes[ARRAYS];
    measure_arrays(header, bytes);
    size_t offset = sizeof *header;
    for (int i = 0; i < ARRAYS; offset += bytes[i++]) {
        if (bytes[i] > (size_t)file.size - offset)
            return false;
        arrays[i] = (void *)(file.bytes + offset);
    }
    *structure = (struct structure){
        .count = header->count,
        .positions = arrays[POSITIONS],
        .kinds = arrays[KINDS],
        .kind_count = header->kind_count,
        .site_kinds = arrays[SITE_KINDS],
        .frame_count = header->frame_count,
        .frames = arrays[FRAMES],
        .energies = header->has_energies ? arrays[ENERGIES] : NULL,
        .forces = header->has_forces ? arrays[FORCES] : NULL,
        .is_crystal = header->is_crystal,
        .is_macromolecule = header->is_macromolecule,
        .warning_count = LESSER(header->warning_count, STRUCTURE_MOST_WARNINGS),
    };
    memcpy(structure->format, header->format, sizeof header->format);
    for (int i = 0; i < structure->warning_count; i++)
        structure->warnings[i] = header->warnings[i];
    return true;
}
