/* libmicrohttpd would only fail to start on a bad pair, so GnuTLS is asked first, for the reason. */
#include "api/tls.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"

#include <gnutls/x509.h>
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

/* One that has expired is no reason not to start: the jobs that are in the queue can run all the same. */
static bool check_certificate(const char *path, gnutls_datum_t pem, struct error *error)
{
    gnutls_x509_crt_t certificate = NULL;
    int status = gnutls_x509_crt_init(&certificate);
    if (status >= 0)
        status = gnutls_x509_crt_import(certificate, &pem, GNUTLS_X509_FMT_PEM);
    int64_t expiry = status >= 0 ? 1000 * (int64_t)gnutls_x509_crt_get_expiration_time(certificate) : 0;
    gnutls_x509_crt_deinit(certificate);
    if (expiry > 0 && expiry < clock_now())
        log_warning("%s expired at %s, so clients will refuse to connect. Renew it, and restart simqd.", path,
                    clock_format(expiry).text);
    return status >= 0 ||
           fail(error, ERROR_INVALID, "%s is not a certificate in PEM. %s", path, gnutls_strerror(status));
}

static bool check_key(const char *path, gnutls_datum_t pem, struct error *error)
{
    gnutls_x509_privkey_t key = NULL;
    int status = gnutls_x509_privkey_init(&key);
    if (status >= 0)
        status = gnutls_x509_privkey_import2(key, &pem, GNUTLS_X509_FMT_PEM, NULL, 0);
    gnutls_x509_privkey_deinit(key);
    if (status == GNUTLS_E_DECRYPTION_FAILED)
        return fail(error, ERROR_INVALID, "%s has a password. Make a copy without: openssl pkey -in %s -out NEW.key",
                    path, path);
    return status >= 0 ||
           fail(error, ERROR_INVALID, "%s is not a private key in PEM. %s", path, gnutls_strerror(status));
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
    gnutls_datum_t certificate = datum_of(tls->certificate);
    gnutls_datum_t key = datum_of(tls->key);
    if (!check_certificate(certificate_path, certificate, error) || !check_key(key_path, key, error))
        return false;

    gnutls_certificate_credentials_t credentials = NULL;
    int status = gnutls_certificate_allocate_credentials(&credentials);
    if (status >= 0) {
        status = gnutls_certificate_set_x509_key_mem(credentials, &certificate, &key, GNUTLS_X509_FMT_PEM);
        gnutls_certificate_free_credentials(credentials);
    }
    return status >= 0 || fail(error, ERROR_INVALID, "%s and %s cannot serve as a certificate and its key. %s",
                               certificate_path, key_path, gnutls_strerror(status));
}
