/* Gives files to the target that their folder is named after, with no need of libFuzzer. Each is also given cut short
 * at a few places. */
#include "base/files.h"
#include "tests/fuzz/targets.h"

#include <libgen.h>
#include <stdio.h>

enum { CUTS = 4 };

int main(int argc, char **argv)
{
    promise(argc > 1);
    for (int i = 1; i < argc; i++) {
        struct arena arena = {0};
        struct buffer *input = buffer_new(&arena, BUFFER_NO_CEILING);
        promise(file_read(argv[i], input, &(struct error){0}));
        fprintf(stderr, "%s\n", argv[i]);
        const struct target *target = target_named(basename(dirname(argv[i])));
        for (size_t cut = CUTS; cut > 0; cut--)
            target_take(target, input->data, input->length * cut / CUTS);
        arena_release(&arena);
    }
    return 0;
}
