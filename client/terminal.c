#include "client/terminal.h"

#include "base/text.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_COLUMNS = 80, SHORTEST_BAR = 5, LONGEST_BAR = 30 };

#define ERASE_REST_OF_LINE "\033[K"

static bool is_quiet;
static bool is_live;
static bool shows_progress;

void terminal_start(bool quiet)
{
    const char *kind = getenv("TERM");
    is_quiet = quiet;
    is_live = !quiet && isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
    /* So that a line is one write, and the lines of many simqs do not mix. */
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
}

bool terminal_is_live(void)
{
    return is_live;
}

/* In ASCII, or from U+0080 to U+009F. */
static bool is_control(const char *character)
{
    const unsigned char *bytes = (const unsigned char *)character;
    return bytes[0] < ' ' || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

static void put_harmless(FILE *stream, const char *text, const char *allowed, int most_characters)
{
    for (; *text && most_characters > 0; most_characters--) {
        size_t length = text_character_length(text);
        if (length == 0 || (is_control(text) && !strchr(allowed, *text)))
            fputc('?', stream);
        else
            fwrite(text, 1, length, stream);
        text += GREATER(length, 1);
    }
}

static VPRINTF_LIKE(2) void put_line(FILE *stream, const char *format, va_list values)
{
    char *line = NULL;
    int length = vasprintf(&line, format, values);
    terminal_clear();
    put_harmless(stream, must_have(length < 0 ? NULL : line), "", INT_MAX);
    fputc('\n', stream);
    fflush(stream);
    free(line);
}

void print(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    put_line(stdout, format, values);
    va_end(values);
}

void say(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    put_line(stderr, format, values);
    va_end(values);
}

void note(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    if (!is_quiet)
        put_line(stderr, format, values);
    va_end(values);
}

/* JSON escapes only some control characters by itself. The others can only be inside strings. */
void print_json(const cJSON *value)
{
    struct arena arena = {0};
    terminal_clear();
    for (const char *c = json_text(&arena, value); *c; c++) {
        if (is_control(c)) {
            c += text_character_length(c) - 1;
            printf("\\u%04x", (unsigned char)*c);
        } else {
            putchar(*c);
        }
    }
    putchar('\n');
    fflush(stdout);
    arena_release(&arena);
}

void print_lines(const char *text)
{
    terminal_clear();
    put_harmless(stdout, text, "\n\t", INT_MAX);
    fflush(stdout);
}

void say_lines(const char *text)
{
    terminal_clear();
    put_harmless(stderr, text, "\n\t", INT_MAX);
    fflush(stderr);
}

void terminal_progress(const char *before, double fraction, const char *after)
{
    if (!is_live)
        return;
    /* A line that reached the last column might wrap, and could then not be drawn over. */
    struct winsize size = {0};
    int room = (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_COLUMNS) - 1;
    int bar = LESSER(room - text_width(before) - text_width(after) - (int)strlen(" [] 100%  "), LONGEST_BAR);

    struct arena arena = {0};
    struct buffer *line = buffer_new(&arena, BUFFER_NO_CEILING);
    buffer_printf(line, "%s ", before);
    if (!isnan(fraction)) {
        fraction = fmin(fmax(fraction, 0), 1);
        if (bar >= SHORTEST_BAR) {
            buffer_add_char(line, '[');
            for (int i = 1; i <= bar; i++)
                buffer_add_char(line, i <= fraction * bar ? '#' : '.');
            buffer_add_text(line, "] ");
        }
        buffer_printf(line, "%3.0f%%  ", floor(100 * fraction));
    }
    buffer_add_text(line, after);
    fputc('\r', stderr);
    put_harmless(stderr, line->data, "", room);
    fputs(ERASE_REST_OF_LINE, stderr);
    fflush(stderr);
    shows_progress = true;
    arena_release(&arena);
}

void terminal_clear(void)
{
    if (shows_progress) {
        fputs("\r" ERASE_REST_OF_LINE, stderr);
        fflush(stderr);
    }
    shows_progress = false;
}

int text_width(const char *text)
{
    int width = 0;
    for (; *text; width++)
        text += GREATER(text_character_length(text), 1);
    return width;
}

const char *text_of_seconds(struct arena *arena, double seconds)
{
    if (seconds < 0.9995)
        return arena_printf(arena, "%.0f ms", 1000 * seconds);
    if (seconds < 59.5)
        return arena_printf(arena, "%.*f s", seconds < 9.95 && seconds != floor(seconds), seconds);
    double whole = round(seconds);
    double minutes = floor(whole / 60);
    double hours = floor(minutes / 60);
    if (hours < 1)
        return arena_printf(arena, "%.0f min %02.0f s", minutes, fmod(whole, 60));
    if (hours < 24)
        return arena_printf(arena, "%.0f h %02.0f min", hours, fmod(minutes, 60));
    return arena_printf(arena, "%.0f d %02.0f h", floor(hours / 24), fmod(hours, 24));
}
