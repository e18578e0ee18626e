/* Writing millions of numbers as text that reads back exactly. */
#pragma once

enum { DECIMAL_MOST_BYTES = 25 };

/* Writes a finite number, always with a point or an exponent, and returns where it ends. It need not add a zero byte.
 */
char *decimal_write(char *text, double number);
