/* What libFuzzer calls. It leaves flags with two dashes alone, so --target=NAME picks one. */
#include "tests/fuzz/targets.h"

#include <stdint.h>
#include <string.h>

static const struct target *chosen;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-*)
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);
const char *__lsan_default_suppressions(void);

/* Fontconfig holds its caches by offsets, and not by pointers, so they look like leaks until it is closed. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig";
}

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
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-*)
