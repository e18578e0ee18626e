/* For db/ alone: making tokens and the ids of logins, and the hashes that are stored in their place. */
#pragma once

#include "db/users.h"

#include <sodium.h>

struct token_hash {
    unsigned char bytes[crypto_generichash_BYTES];
};

struct token_hash hash_of_token(const char *token);
struct token_hash make_token(const char *prefix, struct token *token);
