/* libmicrohttpd would only fail to start on a bad pair, so GnuTLS is asked first, for the reason. */
#include "api/tls.h"

#include "base/files.h"

#include <gnutls/gnutls.h>
#include <string.h>

static const char *read_pem(struct arena *arena, const char *path, struct error *error)
{
    struct buffer *text = buffer_new(arena, MIB);
    return file_read(path, text, error) ? text->data : NULL;
}

static gnutls_datum_t datum_of(const char *text)
{
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

bool tls_load(struct tls *tls, struct arena *arena, const char *certificate_path, const char *key_path,
              struct error *error)
{
    if (!certificate_path || !key_path)
        return fail(error, ERROR_INVALID, "TLS needs both --tls-cert and --tls-key.");
    tls->certificate = read_pem(arena, certificate_path, error);
    tls->key = tls->certificate ? read_pem(arena, key_path, error) : NULL;
    if (!tls->key)
        return false;

    gnutls_certificate_credentials_t credentials = NULL;
    gnutls_datum_t certificate = datum_of(tls->certificate);
    gnutls_datum_t key = datum_of(tls->key);
    int status = gnutls_certificate_allocate_credentials(&credentials);
    if (status >= 0) {
        status = gnutls_certificate_set_x509_key_mem(credentials, &certificate, &key, GNUTLS_X509_FMT_PEM);
        gnutls_certificate_free_credentials(credentials);
    }
    return status >= 0 || fail(error, ERROR_INVALID,
                               "%s and %s cannot serve as a certificate and its key: %s Both must be in PEM, and the "
                               "key must have no password.",
                               certificate_path, key_path, gnutls_strerror(status));
}
