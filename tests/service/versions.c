/* Data directories from earlier and later versions of simqd. */
#include "tests/support/jobs.h"

#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

/* As version 1 left it when it was killed. Job 5 had been deleted. */
static const char version_1[] =
    "PRAGMA journal_mode = WAL; PRAGMA user_version = 1;"
    "CREATE TABLE jobs ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  type TEXT NOT NULL, name TEXT NOT NULL, tags TEXT NOT NULL, owner TEXT NOT NULL, priority INTEGER NOT NULL,"
    "  target TEXT NOT NULL, is_short INTEGER NOT NULL, estimated_seconds REAL NOT NULL, memory INTEGER NOT NULL,"
    "  state TEXT NOT NULL CHECK (state IN ('queued', 'running', 'paused', 'done', 'failed', 'cancelled')),"
    "  requested TEXT, device TEXT, deaths INTEGER NOT NULL, progress REAL NOT NULL,"
    "  submitted INTEGER NOT NULL, started INTEGER NOT NULL, finished INTEGER NOT NULL, run_seconds REAL NOT NULL,"
    "  warnings TEXT NOT NULL, error TEXT, summary TEXT);"
    "CREATE INDEX jobs_by_state ON jobs (state);"
    "CREATE INDEX jobs_in_line ON jobs (target, is_short, priority DESC, id) WHERE state = 'queued';"
    "CREATE TABLE specs (id INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, spec TEXT NOT NULL);"
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value INTEGER NOT NULL);"
    "INSERT INTO jobs VALUES"
    "  (1, 'heat', 'rod', '[\"old\"]', 'local', 3, 'cpu', 1, 0.0002, 4194432, 'done', NULL, 'cpu', 0, 1,"
    "   1700000000000, 1700000001000, 1700000002500, 1.5, '[]', NULL, '{\"mean_temperature\": 22}'),"
    "  (2, 'heat', '', '[]', 'local', 0, 'cpu', 1, 0.003, 4194432, 'running', NULL, 'cpu', 1, 0,"
    "   1700000003000, 1700000003000, 0, 0, '[]', NULL, NULL),"
    "  (3, 'diffraction', '', '[]', 'local', 0, 'cpu', 1, 0.001, 25166038, 'queued', NULL, NULL, 0, 0,"
    "   1700000004000, 0, 0, 0, '[]', NULL, NULL),"
    "  (4, 'heat', '', '[]', 'local', 0, 'cpu', 0, 75584, 4194432, 'running', 'cancel', 'cpu', 0, 0,"
    "   1700000005000, 1700000005000, 0, 0, '[]', NULL, NULL);"
    "UPDATE sqlite_sequence SET seq = 5;";

static const char heat_spec[] =
    "{'type': 'heat', 'initial': 20, 'source': 6, 'material': {'conductivity': 1, 'density': 2, 'specific_heat': 3},"
    " 'grid': {'points': 8, 'max': 1, 'min': 0}, 'time': {'end': 2, 'step': 'auto', 'start': 0}, 'name': '',"
    " 'tags': [], 'device': 'auto', 'priority': 0, 'constants': {}, 'precision': 'double', 'temperature_unit': 'C',"
    " 'boundaries': {'default': 'insulated'}, 'mode': 'evolve', 'method': 'auto', 'probes': {},"
    " 'output': {'snapshots': 11, 'samples': 49, 'stride': 1}}";

static const char dimer_spec[] =
    "{'type': 'diffraction', 'structure': {'file': 'dimer.xyz'}, 'radiation': 'unit', 'q': [0.5], 'name': '',"
    " 'tags': [], 'device': 'auto', 'priority': 0, 'constants': {}, 'tolerance': 0.0001, 'method': 'auto'}";

static const char manifest[] =
    "{'version': 1, 'program': 'simqd 0.1.0', 'summary': {'mean_temperature': 22}, 'warnings': [], 'arrays':"
    " [{'name': 't', 'dtype': 'float64', 'shape': [2], 'axes': ['t'], 'unit': 's', 'description': 'Times'}]}";

/* With `crashes`, the changes stay in the write-ahead log, as after a kill. */
static void execute(const char *sql, bool crashes)
{
    sqlite3 *database = NULL;
    assert_int_equal(sqlite3_open(data_path("jobs.db"), &database), SQLITE_OK);
    assert_int_equal(sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, crashes, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_close(database), SQLITE_OK);
}

static void put_file(const char *directory, const char *name, const char *text)
{
    struct error error;
    assert_true(directory_make(data_path(directory), &error));
    write_file(data_path(text_of("%s/%s", directory, name)), text);
}

static void put_times(const char *path)
{
    FILE *file = fopen(path, "wbe");
    assert_non_null(file);
    fprintf(file, "\x93NUMPY\x01%cv%c%-117s\n", 0, 0, "{'descr': '<f8', 'fortran_order': False, 'shape': (2,), }");
    fwrite((const double[]){0, 2}, sizeof(double), 2, file);
    assert_int_equal(fclose(file), 0);
}

static void make_version_1(void)
{
    put_file("jobs/1/results", "manifest.json", requote(manifest));
    put_times(data_path("jobs/1/results/t.npy"));
    put_file("jobs/2/results", "temperature.npy", "cut short");
    put_file("jobs/3/files", "dimer.xyz", dimer_xyz);
    execute(version_1, true);
    for (int id = 1; id <= 4; id++) {
        const char *spec = requote(id == 3 ? dimer_spec : heat_spec);
        put_file(text_of("jobs/%d", id), "spec.json", spec);
        execute(text_of("INSERT INTO specs VALUES (%d, '%s')", id, spec), true);
    }
}

static void expect_old_result(void)
{
    const cJSON *job = get_job(1);
    int64_t bytes = file_size(data_path("jobs/1/spec.json")) + file_size(data_path("jobs/1/results/manifest.json")) +
                    file_size(data_path("jobs/1/results/t.npy"));
    assert_string_equal(string_of(job, "state"), "done");
    assert_string_equal(string_of(job, "name"), "rod");
    assert_string_equal(string_of(job, "finished"), "2023-11-14T22:13:22.500Z");
    assert_near(number_of(job, "priority"), 3, 0);
    assert_near(number_of(job, "run_seconds"), 1.5, 0);
    assert_near(number_of(job, "stored_bytes"), (double)bytes, 0);
    assert_json(member_of(job, "summary"), "{'mean_temperature': 22}");
    assert_json(member_of(job, "spec"), heat_spec);
    assert_json(member_of(get_json("/v1/jobs/1/results/t.json"), "data"), "[0, 2]");
    assert_string_equal(listed_ids("?tag=old"), "1");
}

static void the_jobs_of_version_1_are_whole_after_migration(void **state)
{
    make_version_1();
    daemon_start();
    expect_old_result();
    expect_tiny_result(2);
    expect_dimer_result(3);
    expect_end(4, "cancelled");
    assert_int_equal(submit_and_finish(tiny_job("")), 6);
    assert_string_equal(listed_ids("?owner=local"), "6 4 3 2 1");

    daemon_end(SIGTERM);
    http_token = add_admin("admin");
    daemon_start();
    expect_old_result();
    assert_string_equal(listed_ids("?owner=admin"), "6 4 3 2 1");
}

static void expect_same_bytes(const struct buffer *before, const char *path)
{
    const struct buffer *after = read_file(path);
    assert_int_equal(after->length, before->length);
    assert_memory_equal(after->data, before->data, before->length);
}

static void expect_refused_untouched(const char *phrase, const char *const *arguments)
{
    const char *log_path = data_path("jobs.db-wal");
    const struct buffer *database = read_file(data_path("jobs.db"));
    const struct buffer *log = file_exists(log_path) ? read_file(log_path) : NULL;
    struct process refused = process_run("simqd", arguments);
    assert_int_equal(refused.status, 1);
    assert_contains(process_errors(&refused), phrase);
    assert_string_equal(process_output(&refused), "");
    expect_same_bytes(database, data_path("jobs.db"));
    if (log)
        expect_same_bytes(log, log_path);
    else
        assert_false(file_exists(log_path));
}

static void a_command_does_not_migrate_but_can_back_up_first(void **state)
{
    make_version_1();
    const char *data = text_of("--data=%s", scratch_path("data"));
    expect_refused_untouched("Restart the daemon", ARGUMENTS(data, "user", "add", "admin"));
    assert_int_equal(process_run("simqd", ARGUMENTS(data, "backup", scratch_path("copy.db"))).status, 0);
    expect_refused_untouched("Restart the daemon", ARGUMENTS(data, "user", "list"));

    assert_int_equal(rename(scratch_path("copy.db"), data_path("jobs.db")), 0);
    daemon_start();
    expect_old_result();
}

static void a_migration_that_fails_changes_nothing(void **state)
{
    make_version_1();
    execute("CREATE TABLE deleted (in_the_way)", false);
    const char *data = text_of("--data=%s", scratch_path("data"));
    expect_refused_untouched("jobs.db", ARGUMENTS(data, "--listen=127.0.0.1:0", "--gpus=none"));
    execute("DROP TABLE deleted", false);
    daemon_start();
    expect_old_result();
}

static void a_database_from_a_later_version_is_refused_untouched(void **state)
{
    submit_and_finish(tiny_job(""));
    add_user("owner");
    daemon_end(SIGTERM);
    const char *data = text_of("--data=%s", scratch_path("data"));
    for (int crashed = 0; crashed < 2; crashed++) {
        execute(text_of("PRAGMA user_version = %d", 9000 + crashed), crashed);
        expect_refused_untouched("later version", ARGUMENTS(data, "--listen=127.0.0.1:0", "--gpus=none"));
        expect_refused_untouched("later version", ARGUMENTS(data, "user", "add", "other"));
        expect_refused_untouched("later version", ARGUMENTS(data, "user", "token", "owner"));
        expect_refused_untouched("later version", ARGUMENTS(data, "user", "remove", "owner"));
        expect_refused_untouched("later version", ARGUMENTS(data, "user", "list"));
        expect_refused_untouched("later version", ARGUMENTS(data, "backup", scratch_path("copy.db")));
    }
    assert_true(file_exists(data_path("jobs/1/results/temperature.npy")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_DAEMON(the_jobs_of_version_1_are_whole_after_migration),
        TEST_WITHOUT_DAEMON(a_command_does_not_migrate_but_can_back_up_first),
        TEST_WITHOUT_DAEMON(a_migration_that_fails_changes_nothing),
        TEST_WITH_DAEMON(a_database_from_a_later_version_is_refused_untouched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
