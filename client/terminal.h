/* All that simq prints. Answers go to standard output, and the rest to standard error. Much of the text comes from
 * other users, so no control character in it reaches the terminal. */
#pragma once

#include "base/json.h"

void terminal_start(bool quiet);

/* A line of the answer. */
void print(const char *format, ...) PRINTF_LIKE(1);
void print_json(const cJSON *value);

/* A line that the user must see, and one that --quiet drops. */
void say(const char *format, ...) PRINTF_LIKE(1);
void note(const char *format, ...) PRINTF_LIKE(1);

/* As print() and say(), for text that has its own line ends. */
void print_lines(const char *text);
void say_lines(const char *text);

/* Whether someone is watching: standard error is a terminal, and simq is not to be quiet. */
bool terminal_is_live(void);

/* If so, draws the line of progress over the last one. It has a bar unless `fraction` is NaN. Whatever is printed
 * next takes its place. */
void terminal_progress(const char *before, double fraction, const char *after);
void terminal_clear(void);

/* In characters, not bytes. */
int text_width(const char *text);

/* "12 ms", "3.4 s", "2 min 05 s", "3 h 20 min", "2 d 04 h". */
const char *text_of_seconds(struct arena *arena, double seconds);
