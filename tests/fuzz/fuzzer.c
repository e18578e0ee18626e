/* What libFuzzer calls. It leaves flags with two dashes alone, so --target=NAME picks one. */
#include "tests/fuzz/targets.h"

#include <stdint.h>
#include <string.h>

static const struct target *chosen;

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter)
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    static const char flag[] = "--target=";
    const char *name = "";
    for (int i = 1; i < *argc; i++)
        if (strncmp((*argv)[i], flag, strlen(flag)) == 0)
            name = (*argv)[i] + strlen(flag);
    chosen = target_named(name);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    target_take(chosen, bytes, count);
    return 0;
}
// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)
