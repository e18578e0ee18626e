#include "sim/descriptors/basis_keys.h"

#include <string.h>

#define AT(member) offsetof(struct basis_keys, member)

const struct basis default_basis = {
    .cutoff = 8,
    .l_max = 9,
    .angular_count = 5,
    .angular_widths = {0.0028, 0.004, 0.011, 0.028, 0.059},
    .radial_count = 9,
    .radial_widths = {0.005, 0.015, 0.023, 0.038, 0.06, 0.09, 0.15, 0.26, 0.48},
};

static const struct key width_key = {.kind = &KEY_NUMBER, .most = 1000};

const struct key basis_keys[] = {
    {"cutoff", &KEY_NUMBER, AT(cutoff), .least = 0.5, .most = 50,
     .help = "How far an atom sees, in Å. The network's if it is left out, or else 8."},
    {"l_max", &KEY_INTEGER, AT(l_max), .most = MOST_L,
     .help = "The highest degree of the spherical harmonics. The network's, or else 9."},
    {"angular_widths", &KEY_LIST, AT(angular_widths), .item = &width_key, .size = sizeof(double),
     .most = MOST_ANGULAR_WIDTHS,
     .help = "η of each power spectrum, in 1/Å². The network's, or else [0.0028, 0.004, 0.011, 0.028, 0.059]."},
    {"radial_widths", &KEY_LIST, AT(radial_widths), .item = &width_key, .size = sizeof(double),
     .most = MOST_RADIAL_WIDTHS,
     .help = "η of each radial sum, in 1/Å². The network's, or else [0.005, 0.015, 0.023, 0.038, 0.06, 0.09, 0.15, "
             "0.26, 0.48]."},
    {0},
};

cJSON *basis_json(struct arena *arena, const struct basis *basis)
{
    cJSON *object = json_new_object(arena);
    json_set_number(object, "cutoff", basis->cutoff);
    json_set_number(object, "l_max", basis->l_max);
    json_set(object, "angular_widths", cJSON_CreateDoubleArray(basis->angular_widths, basis->angular_count));
    json_set(object, "radial_widths", cJSON_CreateDoubleArray(basis->radial_widths, basis->radial_count));
    return object;
}

static int take_widths(double *widths, const struct list *list)
{
    memcpy(widths, list->items, list->count * sizeof *widths);
    return (int)list->count;
}

bool basis_complete(struct basis *basis, struct reader *reader, struct basis_keys *keys, cJSON *object,
                    const struct basis *defaults)
{
    const cJSON *fallbacks = basis_json(reader->arena, defaults);
    for (const struct key *key = basis_keys; key->name; key++) {
        if (json_get(object, key->name))
            continue;
        json_set_copy(object, key->name, json_get(fallbacks, key->name));
        if (!key_read(reader, key, object, keys))
            return false;
    }
    *basis = (struct basis){keys->cutoff, (int)keys->l_max};
    basis->angular_count = take_widths(basis->angular_widths, &keys->angular_widths);
    basis->radial_count = take_widths(basis->radial_widths, &keys->radial_widths);
    if (basis_descriptors(basis) > 0)
        return true;
    json_pointer_add(reader->pointer, "radial_widths");
    return key_fail(reader, "There are no widths of either kind, and so no descriptors. Give at least one.");
}
