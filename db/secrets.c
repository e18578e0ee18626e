#include "db/secrets.h"

#include <stdio.h>
#include <string.h>

enum { TOKEN_BYTES = 24 };

/* A token is too random to be guessed, so unlike a password it needs neither salt nor a slow hash. */
struct token_hash hash_of_token(const char *token)
{
    struct token_hash hash;
    crypto_generichash(hash.bytes, sizeof hash.bytes, (const unsigned char *)token, strlen(token), NULL, 0);
    return hash;
}

struct token_hash make_token(const char *prefix, struct token *token)
{
    unsigned char random[TOKEN_BYTES];
    char digits[2 * TOKEN_BYTES + 1];
    randombytes_buf(random, sizeof random);
    snprintf(token->text, sizeof token->text, "%s%s", prefix,
             sodium_bin2hex(digits, sizeof digits, random, sizeof random));
    return hash_of_token(token->text);
}
