/* HTTPS, with certificates that are made on the spot. libcurl verifies the daemon's against the one that it was given.
 */
#include "tests/support/jobs.h"
#include "tests/support/stream.h"

#include <arpa/inet.h>
#include <gnutls/x509.h>
#include <signal.h>
#include <string.h>
#include <time.h>

enum { DAY = 86400 };

struct pair {
    const char *certificate, *key, *locked_key; /* paths */
};

static void check(int status)
{
    if (status < 0)
        fail_test("GnuTLS: %s", gnutls_strerror(status));
}

static const char *save(const char *name, const char *ending, gnutls_datum_t pem)
{
    const char *path = scratch_path(text_of("%s%s", name, ending));
    write_file(path, text_of("%.*s", (int)pem.size, pem.data));
    gnutls_free(pem.data);
    return path;
}

static gnutls_datum_t certify(gnutls_x509_privkey_t key, time_t expiry)
{
    gnutls_x509_crt_t certificate = NULL;
    gnutls_datum_t pem = {0};
    uint32_t loopback = htonl(INADDR_LOOPBACK);
    check(gnutls_x509_crt_init(&certificate));
    check(gnutls_x509_crt_set_version(certificate, 3));
    check(gnutls_x509_crt_set_serial(certificate, "\1", 1));
    check(gnutls_x509_crt_set_dn(certificate, "CN=simqd under test", NULL));
    check(gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_IPADDRESS, &loopback, sizeof loopback,
                                               GNUTLS_FSAN_SET));
    check(gnutls_x509_crt_set_activation_time(certificate, expiry - 2L * DAY));
    check(gnutls_x509_crt_set_expiration_time(certificate, expiry));
    check(gnutls_x509_crt_set_key(certificate, key));
    check(gnutls_x509_crt_sign2(certificate, certificate, key, GNUTLS_DIG_SHA256, 0));
    check(gnutls_x509_crt_export2(certificate, GNUTLS_X509_FMT_PEM, &pem));
    gnutls_x509_crt_deinit(certificate);
    return pem;
}

static struct pair make_pair(const char *name, time_t expiry)
{
    gnutls_x509_privkey_t key = NULL;
    gnutls_datum_t plain = {0};
    gnutls_datum_t locked = {0};
    check(gnutls_x509_privkey_init(&key));
    check(gnutls_x509_privkey_generate(key, GNUTLS_PK_ECDSA, GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0));
    check(gnutls_x509_privkey_export2_pkcs8(key, GNUTLS_X509_FMT_PEM, NULL, GNUTLS_PKCS_PLAIN, &plain));
    check(gnutls_x509_privkey_export2_pkcs8(key, GNUTLS_X509_FMT_PEM, "password", GNUTLS_PKCS_PBES2_AES_128, &locked));
    struct pair pair = {save(name, ".crt", certify(key, expiry)), save(name, ".key", plain),
                        save(name, "-locked.key", locked)};
    gnutls_x509_privkey_deinit(key);
    return pair;
}

static void start_with(struct pair pair)
{
    http_certificate = pair.certificate;
    daemon_start_also("--tls-cert", pair.certificate, "--tls-key", pair.key);
}

static void jobs_files_results_and_events_travel_over_https(void **state)
{
    start_with(make_pair("box", time(NULL) + DAY));
    http_token = add_user("owner");
    struct stream *events = stream_start_events();
    expect_dimer_result(submit_dimer());
    stream_until(events, "\"done\"");

    /* 1 MB, which is many TLS records, and a file that cannot go by sendfile(). */
    int id = submit_and_finish(tiny_job("'grid': {'points': 1250, 'max': 1e4}, 'output': {'snapshots': 100}"));
    const struct buffer *sent = get_body(job_path(id, "/results/temperature.npy"));
    const struct buffer *stored = read_file(data_path(text_of("jobs/%d/results/temperature.npy", id)));
    assert_int_equal(sent->length, stored->length);
    assert_memory_equal(sent->data, stored->data, stored->length);
    assert_null(strstr(process_errors(&simqd.process), "expired"));

    daemon_end(SIGTERM);
    stream_to_end(events);
}

static void plain_http_gets_no_answer(void **state)
{
    struct pair pair = make_pair("box", time(NULL) + DAY);
    start_with(pair);
    http_certificate = NULL;
    assert_int_equal(stream_status(stream_start("GET", "/healthz")), 0);
    http_certificate = pair.certificate;
    assert_int_equal(stream_status(stream_start("GET", "/healthz")), 200);
}

static void without_users_the_daemons_own_origin_is_https(void **state)
{
    start_with(make_pair("box", time(NULL) + DAY));
    expect_status(200, http("GET", "/v1/jobs", .headers = {text_of("Origin: %s", http_url(""))}));
    expect_status(403, http("GET", "/v1/jobs", .headers = {text_of("Origin: http://127.0.0.1:%d", simqd.port)}));
}

/* It still starts, so that the jobs go on after a reboot. */
static void an_expired_certificate_gets_a_warning(void **state)
{
    start_with(make_pair("box", 1000000000));
    assert_contains(process_errors(&simqd.process), "box.crt expired at 2001-09-09T01:46:40");
    assert_int_equal(stream_status(stream_start("GET", "/healthz")), 0);
}

static void expect_refusal(const char *certificate, const char *key, const char *phrase)
{
    const char *arguments[9] = {"--data", scratch_path("data"), "--listen=127.0.0.1:0", "--gpus=none"};
    const char **next = arguments + 4;
    if (certificate)
        *next++ = text_of("--tls-cert=%s", certificate);
    if (key)
        *next = text_of("--tls-key=%s", key);
    struct process refused = process_run("simqd", arguments);
    assert_int_not_equal(refused.status, 0);
    assert_contains(process_errors(&refused), phrase);
    assert_string_equal(process_output(&refused), "");
}

static void a_pair_that_cannot_serve_is_refused_with_the_cause(void **state)
{
    struct pair box = make_pair("box", time(NULL) + DAY);
    struct pair other = make_pair("other", time(NULL) + DAY);
    const char *cut = scratch_path("cut.pem");
    const char *empty = scratch_path("empty.pem");
    write_file(cut, text_of("%.200s", read_file(box.certificate)->data));
    write_file(empty, "");

    expect_refusal(box.certificate, NULL, "--tls-key");
    expect_refusal(NULL, box.key, "--tls-cert");
    expect_refusal(scratch_path("missing.crt"), box.key, "missing.crt: No such file");
    expect_refusal(box.certificate, scratch_path("missing.key"), "missing.key: No such file");
    expect_refusal(box.certificate, other.key, "do not match");
    expect_refusal(cut, box.key, "cut.pem is not a certificate");
    expect_refusal(empty, box.key, "empty.pem is not a certificate");
    expect_refusal(box.key, box.certificate, "box.key is not a certificate");
    expect_refusal(box.certificate, empty, "empty.pem is not a private key");
    expect_refusal(box.certificate, box.locked_key, "box-locked.key has a password");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_DAEMON(jobs_files_results_and_events_travel_over_https),
        TEST_WITHOUT_DAEMON(plain_http_gets_no_answer),
        TEST_WITHOUT_DAEMON(without_users_the_daemons_own_origin_is_https),
        TEST_WITHOUT_DAEMON(an_expired_certificate_gets_a_warning),
        TEST_WITHOUT_DAEMON(a_pair_that_cannot_serve_is_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
