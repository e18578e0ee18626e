/* What the tests can see of the type in mock_type.c. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

extern struct mock_log {
    char batches[256]; /* "FIRST+COUNT " for each that has started */
    int open;          /* batches whose device memory has not been freed */
    bool overlapped;   /* two were open at once */
    int64_t most;      /* if set, it overrules the key, as another device might */
    bool suits_none;   /* as in another version */
} mock_log;
