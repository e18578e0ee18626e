/* Text files of lines, words and numbers, as scientific programs write them. The text is cut up in place. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

struct lines {
    char *rest;
    int64_t number; /* of the line last returned, from 1 */
};

/* Decodes the text. Fails if it is not text at all. */
bool lines_start(struct lines *lines, struct buffer *text, struct error *error);

/* The next line without its end, which may be LF, CRLF or CR. NULL after the last. */
char *lines_next(struct lines *lines);

/* No fewer than the lines that are left. */
int64_t lines_left(const struct lines *lines);

/* Finds the first `most` words between spaces and tabs, and returns how many there are of them. */
int line_split(char *line, char **words, int most);

/* True if all of `word` is a finite number. Its exponent may start with E, Fortran's D or Mathematica's *^. */
bool word_to_number(const char *word, double *number);
