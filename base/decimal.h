/* A double as text, with the fewest digits, of 15 to 17, that read back as the same double. */
#pragma once

enum { DECIMAL_MOST_BYTES = 25 };

/* As printf()'s %g has it. Returns where the text ends, which need not be at a zero byte. */
char *decimal_write(char text[DECIMAL_MOST_BYTES], double number);
