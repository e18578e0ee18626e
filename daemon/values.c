#include "daemon/values.h"

#include "api/address.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_THREADS = 4096 };

#define MOST_BYTES 1e18
#define LEAST_SECONDS 1e-3
#define MOST_SECONDS 1e10

struct unit {
    const char *names; /* each between spaces */
    double size;
};

static const struct unit sizes[] = {
    {"  b ", 1},    {" k kb ", 1e3}, {" m mb ", 1e6}, {" g gb ", 1e9},        {" t tb ", 1e12},
    {" kib ", KIB}, {" mib ", MIB},  {" gib ", GIB},  {" tib ", 1024. * GIB}, {0},
};

static const struct unit times[] = {
    {" ms ", 1e-3},
    {" s sec second seconds ", 1},
    {" m min minute minutes ", 60},
    {" h hour hours ", 3600},
    {" d day days ", 86400},
    {" w week weeks ", 7 * 86400},
    {0},
};

static bool is_among(const char *word, const char *names)
{
    struct arena arena = {0};
    bool found = !strchr(word, ' ') && strcasestr(names, arena_printf(&arena, " %s ", word));
    arena_release(&arena);
    return found;
}

/* 0 unless it is a number and one of the units. */
static double quantity(const char *text, const struct unit *units)
{
    char *end = NULL;
    double number = isdigit((unsigned char)*text) && !strpbrk(text, "xX") ? strtod(text, &end) : 0;
    for (const struct unit *unit = units; end && unit->names; unit++)
        if (is_among(end + strspn(end, " \t"), unit->names))
            return number * unit->size;
    return 0;
}

static bool read_text(const char *text, void *target)
{
    *(const char **)target = text;
    return *text != '\0';
}

/* Only a shell expands a tilde. Taken as it is, it would make a directory of that name. */
static bool read_path(const char *text, void *target)
{
    return read_text(text, target) && *text != '~';
}

static bool read_name(const char *text, void *target)
{
    const char *end = text;
    while (isalnum((unsigned char)*end) || (*end && strchr("._-,", *end)))
        end++;
    return read_text(text, target) && *end == '\0';
}

static bool read_name_or_none(const char *text, void *target)
{
    *(const char **)target = strcasecmp(text, "any") == 0 ? "any" : NULL;
    return is_among(text, " any none ") || read_name(text, target);
}

/* With these, sbatch would not leave one job, with simqd's script, where squeue lists it. */
static bool hides_the_job(const char *option)
{
    struct arena arena = {0};
    const char *name = arena_printf(&arena, "%.*s", (int)strcspn(option, "= \t"), option);
    bool hides = is_among(name, " --array --cluster --clusters --test-only --wait --wrap ");
    arena_release(&arena);
    return hides;
}

/* A word on its own would be taken for the script to run. */
static bool read_options(const char *text, void *target)
{
    for (const char *word = text + strspn(text, " \t"); *word; word += strspn(word, " \t")) {
        if (strncmp(word, "--", strlen("--")) != 0 || !isalpha((unsigned char)word[strlen("--")]) ||
            hides_the_job(word))
            return false;
        word += strcspn(word, " \t");
    }
    return read_text(text, target);
}

static bool read_address(const char *text, void *target)
{
    struct arena arena = {0};
    struct error ignored;
    bool ok = read_text(text, target) && address_read(&arena, text, &(struct address){0}, &ignored);
    arena_release(&arena);
    return ok;
}

static bool read_flag(const char *text, void *target)
{
    *(bool *)target = is_among(text, " true yes on 1 ");
    return *(bool *)target || is_among(text, " false no off 0 ");
}

static bool read_all_or_none(const char *text, void *target)
{
    *(bool *)target = strcasecmp(text, "all") == 0;
    return *(bool *)target || strcasecmp(text, "none") == 0;
}

static bool read_threads(const char *text, void *target)
{
    int64_t *threads = target;
    return text_to_integer(text, threads) && *threads >= 0 && *threads <= MOST_THREADS;
}

static bool read_cores(const char *text, void *target)
{
    return read_threads(text, target) && *(int64_t *)target > 0;
}

static bool read_count(const char *text, void *target)
{
    return text_to_integer(text, target) && *(int64_t *)target > 0;
}

static bool read_size(const char *text, void *target)
{
    double bytes = quantity(text, sizes);
    *(int64_t *)target = (int64_t)LESSER(bytes, MOST_BYTES);
    return bytes >= 1 && bytes <= MOST_BYTES;
}

/* A bare number is refused: "30", meant as days, would otherwise clean up every result within a minute. So is
 * "6M", which to systemd is six months. */
static bool read_time(const char *text, void *target)
{
    double *seconds = target;
    *seconds = quantity(text, times);
    return *seconds >= LEAST_SECONDS && *seconds <= MOST_SECONDS && text[strlen(text) - 1] != 'M';
}

bool value_read(const struct value_kind *kind, const char *text, void *target)
{
    if (!kind->may_be_off || strcasecmp(text, "off") != 0)
        return kind->read(text, target);
    _Static_assert(sizeof(double) == sizeof(int64_t), "what may be off is one or the other");
    memset(target, 0, sizeof(int64_t));
    return true;
}

#define A_NAME "a name of letters, digits, dots, hyphens and underscores"
#define A_SIZE "a size, such as 500MB or 2TiB"
#define A_TIME "a time with its unit, such as 30s, 5m, 12h or 90d"

const struct value_kind VALUE_FILE = {"FILE", "a file's path, with no ~", read_path};
const struct value_kind VALUE_DIRECTORY = {"DIR", "a directory's path, with no ~", read_path};
const struct value_kind VALUE_ADDRESS = {
    "HOST:PORT", "a numeric address and a port, such as 127.0.0.1:8470 or [::]:8470", read_address};
const struct value_kind VALUE_NAME = {"NAME", A_NAME, read_name};
const struct value_kind VALUE_NAME_OR_NONE = {"NAME|none", A_NAME ", any or none", read_name_or_none};
const struct value_kind VALUE_OPTIONS = {
    "OPTIONS",
    "long options such as --qos=low, with spaces between (but not --array, --clusters, --test-only, --wait or --wrap)",
    read_options};
const struct value_kind VALUE_CORES = {"N", "a whole number from 1 to 4096", read_cores};
const struct value_kind VALUE_COUNT = {"N", "a whole number above 0", read_count};
const struct value_kind VALUE_FLAG = {"", "true or false", read_flag};
const struct value_kind VALUE_ALL_OR_NONE = {"all|none", "all or none", read_all_or_none};
const struct value_kind VALUE_THREADS = {"N", "a whole number from 0 to 4096", read_threads};
const struct value_kind VALUE_COUNT_OR_OFF = {"N|off", "a whole number above 0, or off", read_count, true};
const struct value_kind VALUE_SIZE = {"SIZE", A_SIZE, read_size};
const struct value_kind VALUE_SIZE_OR_OFF = {"SIZE|off", A_SIZE ", or off", read_size, true};
const struct value_kind VALUE_TIME = {"TIME", A_TIME, read_time};
const struct value_kind VALUE_TIME_OR_OFF = {"TIME|off", A_TIME ", or off", read_time, true};
