#include "sim/keys/reference.h"

#include "sim/job.h"

static void add_allowed(struct buffer *page, const struct key *key)
{
    buffer_add_text(page, key->kind->description);
    if (key->positive)
        buffer_add_text(page, ", above 0");
    if (key->least < key->most) {
        const char *unit = key->kind == &KEY_TEXT ? " bytes" : "";
        buffer_printf(page, ", %g to %g%s", key->least, key->most, key->item ? " entries" : unit);
    }
    const char *const *choices = key->item ? key->item->choices : key->choices;
    for (size_t i = 0; choices && choices[i]; i++)
        buffer_printf(page, "%s`%s`", i ? ", " : ": ", choices[i]);
}

static void add_rows(struct arena *arena, struct buffer *page, const struct key *keys, const char *prefix)
{
    const struct key *expanded = NULL;
    for (const struct key *key = key_from(keys); key; key = key_from(key + 1)) {
        buffer_printf(page, "| `%s%s` | ", prefix, key->name);
        add_allowed(page, key);
        if (key->fallback)
            buffer_printf(page, " | `%s` | %s |\n", key->fallback, key->help);
        else
            buffer_printf(page, " | %s | %s |\n", key->required ? "required" : "", key->help);

        /* Keys that share their members, as the faces of a body do, list them once. */
        if (key->members && key->members != expanded)
            add_rows(arena, page, key->members, arena_printf(arena, "%s%s.", prefix, key->name));
        expanded = key->members;
    }
}

static void add_section(struct arena *arena, struct buffer *page, const char *title, const char *help,
                        const struct key *keys)
{
    buffer_printf(page, "\n## %s\n\n%s\n\n| key | value | default | meaning |\n|---|---|---|---|\n", title, help);
    add_rows(arena, page, keys, "");
}

const char *keys_reference(struct arena *arena)
{
    struct buffer *page = buffer_new(arena, BUFFER_NO_CEILING);
    buffer_add_text(page, "# Every key\n\n"
                          "Made from the program's own tables by `simq-worker-cpu keys > docs/keys.md`.\n"
                          "[jobs.md](jobs.md) explains numbers, ranges and fields.\n");
    add_section(arena, page, "Every job", "Keys that all types take.", job_keys);
    for (const struct job_type *const *type = job_types; *type; type++)
        add_section(arena, page, (*type)->name, (*type)->help, (*type)->keys);
    return page->data;
}
