/* The certificate and key that the server speaks TLS with. */
#pragma once

#include "base/arena.h"

/* Nothing older than TLS 1.2. */
#define TLS_PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

struct tls {
    const char *certificate, *key; /* in PEM */
};

/* Reads both files and checks that they belong together. */
bool tls_load(struct tls *tls, struct arena *arena, const char *certificate_path, const char *key_path,
              struct error *error);
