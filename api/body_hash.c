#include "api/body_hash.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

struct body_hash {
    crypto_generichash_state part;
    bool has_part;
    unsigned char sum[crypto_generichash_BYTES]; /* of the parts' hashes */
    char text[2 * crypto_generichash_BYTES + 1];
};

struct body_hash *body_hash_new(struct arena *arena)
{
    struct body_hash *hash = must_have(aligned_alloc(_Alignof(struct body_hash), sizeof *hash));
    arena_defer(arena, free, hash);
    return memset(hash, 0, sizeof *hash);
}

static void end_part(struct body_hash *hash)
{
    unsigned char part[sizeof hash->sum] = {0};
    if (hash->has_part)
        crypto_generichash_final(&hash->part, part, sizeof part);
    sodium_add(hash->sum, part, sizeof part);
    hash->has_part = false;
}

void body_hash_begin_part(struct body_hash *hash, const char *name)
{
    if (!hash)
        return;
    end_part(hash);
    crypto_generichash_init(&hash->part, NULL, 0, sizeof hash->sum);
    hash->has_part = true;
    body_hash_add(hash, name, strlen(name) + 1);
}

void body_hash_add(struct body_hash *hash, const char *bytes, size_t count)
{
    if (hash && count > 0)
        crypto_generichash_update(&hash->part, (const unsigned char *)bytes, count);
}

const char *body_hash_end(struct body_hash *hash)
{
    end_part(hash);
    return sodium_bin2hex(hash->text, sizeof hash->text, hash->sum, sizeof hash->sum);
}
