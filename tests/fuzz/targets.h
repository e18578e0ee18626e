/* What is fuzzed. Each target takes any bytes, and aborts if they break a promise. tests/fuzz/inputs/NAME holds its
 * seeds, and each input that has ever found a fault. */
#pragma once

#include "base/buffer.h"

struct target {
    const char *name;
    void (*take)(struct arena *arena, struct buffer *input); /* which it may cut up */
};

/* Ends the program if there is none. */
const struct target *target_named(const char *name);

void target_take(const struct target *target, const void *bytes, size_t count);

#define promise(condition) ((condition) ? (void)0 : promise_broken(__FILE__, __LINE__, #condition))
_Noreturn void promise_broken(const char *file, int line, const char *condition);

/* Passes `ok` on. A refusal must blame the input, in a sentence. */
bool is_accepted(bool ok, const struct error *error);

/* JSON that is written with ' for ". */
struct buffer *requoted(struct arena *arena, const char *text);

/* A directory that lasts as long as the process, and a file in it or below it. */
const char *work_directory(void);
const char *work_file(struct arena *arena, const char *name, const struct buffer *content);

/* files.c */
void take_structure(struct arena *arena, struct buffer *input);
void take_npy(struct arena *arena, struct buffer *input);
void take_table(struct arena *arena, struct buffer *input);

/* jobs.c */
void take_expression(struct arena *arena, struct buffer *input);
void take_job(struct arena *arena, struct buffer *input);
void take_run(struct arena *arena, struct buffer *input);

/* Plans a job for the work directory, where its files are. NULL if it is refused. */
struct job *plan_text(struct arena *arena, struct buffer *spec, bool is_for_gpu);

/* requests.c */
void take_query(struct arena *arena, struct buffer *input);
void take_range(struct arena *arena, struct buffer *input);
void take_multipart(struct arena *arena, struct buffer *input);
