/* Running a job in this process, on whichever back end is linked, and reading its results back from the disk. */
#pragma once

#include "sim/run.h"
#include "tests/unit/checks.h"

extern struct backend backend;

extern const struct wave_ops wave_ops;
extern const struct diffraction_ops diffraction_ops;
extern const struct heat_ops heat_ops;
extern const struct descriptors_ops descriptors_ops;

/* Starts the back end, or exits, as skipped if the box has no such device. An argument picks some tests by name. */
void start_device_tests(int argc, char **argv);

struct outcome {
    const char *directory;
    const cJSON *manifest, *summary;
    int64_t chunks;
    bool started_over; /* it found more work to do than it had announced */
};

/* Each takes a copy of the spec, and fails the test if the job fails. */
struct outcome run_whole(const cJSON *spec);
struct outcome run_in_random_chunks(const cJSON *spec);

/* The parts of those, for a test that stops a job on the way. A run ends with run_to_end(), or is dropped as by a
 * crash with arena_release(run->arena). */
const char *directory_with(const cJSON *spec);
void add_file(const char *directory, const char *name, const char *text);
struct run *run_open(const char *directory, const char *platform);
struct run *run_started(const char *directory);
void run_chunk(struct run *run, double work);
struct outcome run_to_end(struct run *run);

/* Bit for bit. The second also compares the manifests, and so the summaries and the warnings. */
void assert_same_arrays(const struct outcome *a, const struct outcome *b);
void assert_same_results(const struct outcome *a, const struct outcome *b);

/* A complex element counts as two values. */
struct values {
    int64_t count;
    const double *at;
};

struct values array_of(const struct outcome *outcome, const char *name);

/* A device that lives as long as the test, and copies to and from it. */
struct device *open_device(void);
void *uploaded(struct device *device, const void *from, size_t bytes);
void *downloaded(struct device *device, const void *from, size_t bytes);

/* A descriptors job in the mode "evaluate" or "relax": a lopsided particle of gold, and a network with a hidden layer.
 */
cJSON *small_descriptors_job(const char *mode);

/* Each runs the tests of one file, and returns how many failed. */
int test_chunks(void);
int test_checkpoints(void);
int test_checkpoint_files(void);
int test_sweeps(void);
int test_fields(void);
int test_wave(void);
int test_wave_steps(void);
int test_wave_rotation(void);
int test_wave_ground_states(void);
int test_wave_vortices(void);
int test_wave_automatic(void);
int test_wave_warnings(void);
int test_wave_batches(void);
int test_heat(void);
int test_heat_space(void);
int test_heat_time(void);
int test_heat_warnings(void);
int test_heat_resuming(void);
int test_heat_formulas(void);
int test_heat_solver(void);
int test_heat_steps(void);
int test_heat_modes(void);
int test_descriptors_potential(void);
int test_descriptors_relax(void);
int test_descriptors_fit(void);
int test_pattern(void);
int test_diffraction(void);
int test_histogram(void);
int test_crystals(void);
int test_frames(void);
int test_memory(void);
int test_tour(void);
