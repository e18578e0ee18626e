/* Planning what the modes share: which keys go together, the network, the basis and the frames. */
#include "sim/atoms/frames.h"
#include "sim/descriptors/descriptors.h"

#include <string.h>

static bool check_keys_of_mode(const struct job *job, struct error *error)
{
    const struct descriptors_plan *plan = job->plan;
    bool fits = plan->mode == DESCRIPTORS_FIT;
    bool relaxes = plan->mode == DESCRIPTORS_RELAX;
    bool has_network = json_get(job->spec, "network") != NULL;
    const struct key_rule rules[] = {
        {!fits && json_get(job->spec, "fit"), "/fit",
         "Only the mode \"fit\" trains a network. Add \"mode\": \"fit\", or remove this."},
        {!relaxes && json_get(job->spec, "relax"), "/relax",
         "Only the mode \"relax\" moves atoms. Add \"mode\": \"relax\", or remove this."},
        {fits && has_network, "/network", "A fit makes a new network, and cannot start from one. Remove this."},
        {fits && json_get(job->spec, "output"), "/output",
         "A fit stores nothing for each atom. Remove this, and evaluate the frames in a job whose \"network\" is "
         "{\"job\": ID} of the fit."},
        {relaxes && !has_network, "/network",
         "\"network\" is missing: the mode \"relax\" needs its forces. Give {\"file\": NAME}, or {\"job\": ID} of a "
         "fit."},
    };
    return keys_check_rules(rules, COUNT_OF(rules), error);
}

/* A mode's own key has defaults in that mode alone, which a table cannot say. */
static bool fill_in_keys_of_mode(struct job *job, struct reader *reader)
{
    const struct descriptors_plan *plan = job->plan;
    const char *name = descriptors_mode_names[plan->mode];
    for (const struct key *key = descriptors_keys; key->name; key++) {
        if (strcmp(key->name, name) == 0 && !json_get(job->spec, name)) {
            cJSON_AddObjectToObject(job->spec, name);
            return key_read(reader, key, job->spec, job->plan);
        }
    }
    return true;
}

static void fill_in_fields(struct job *job, bool has_network)
{
    struct descriptors_plan *plan = job->plan;
    cJSON *output = json_get(job->spec, "output");
    cJSON *names = cJSON_AddArrayToObject(output ? output : cJSON_AddObjectToObject(job->spec, "output"), "fields");
    for (int field = 0; field < DESCRIPTORS_FIELDS; field++) {
        plan->stores[field] = has_network == (field != FIELD_DESCRIPTORS);
        if (plan->stores[field])
            cJSON_AddItemToArray(names, cJSON_CreateString(descriptors_field_names[field]));
    }
}

static bool plan_fields(struct job *job, struct error *error)
{
    struct descriptors_plan *plan = job->plan;
    bool has_network = json_get(job->spec, "network") != NULL;
    if (plan->mode == DESCRIPTORS_FIT)
        return true;
    if (!json_get(json_get(job->spec, "output"), "fields")) {
        fill_in_fields(job, has_network);
        return true;
    }
    const enum descriptors_field *fields = plan->fields.items;
    for (size_t i = 0; i < plan->fields.count; i++) {
        if (fields[i] != FIELD_DESCRIPTORS && !has_network)
            return fail_at(error, arena_printf(job->arena, "/output/fields/%zu", i),
                           "\"%s\" needs a \"network\". Give one, or ask for \"descriptors\" alone.",
                           descriptors_field_names[fields[i]]);
        plan->stores[fields[i]] = true;
    }
    return plan->fields.count > 0 || has_network ||
           fail_at(error, "/output/fields",
                   "With no field and no network there is nothing to compute. Ask for \"descriptors\".");
}

/* A place within the file is no place in the job, so it goes into the sentence. */
static bool load_network(struct network_key *given, struct job *job, const char *path, struct error *error)
{
    cJSON *object = json_parse_file(job->arena, path, error);
    if (object && network_file_read(&given->file, job->arena, object, error))
        return true;
    if (error->kind != ERROR_INVALID && error->kind != ERROR_MALFORMED && error->kind != ERROR_TOO_LARGE)
        return false;
    return fail_at(error, source_pointer(job->arena, &given->source, "file"), "%s cannot be read as a network. %s%s",
                   source_name(job->arena, &given->source),
                   *error->field ? arena_printf(job->arena, "At %s: ", error->field) : "", error->detail);
}

static bool plan_network(struct job *job, bool *is_pending, struct error *error)
{
    struct descriptors_plan *plan = job->plan;
    struct network_key *given = &plan->given_network;
    const char *path = NULL;
    if (given->source.file && !source_find_file(job, &given->source, &path, error))
        return json_get(json_get(job->spec, "network"), "file") == NULL &&
               fail_at(error, source_pointer(job->arena, &given->source, "job"),
                       "%s A network comes from a descriptors job in the mode \"fit\".", error->detail);
    *is_pending = given->source.file && !path;
    if (path && !load_network(given, job, path, error))
        return false;
    plan->network = given->file.network.layer_count > 0 ? &given->file.network : NULL;
    return true;
}

static bool plan_basis(struct job *job, struct reader *reader)
{
    struct descriptors_plan *plan = job->plan;
    const struct basis *defaults = plan->network ? &plan->given_network.file.basis : &default_basis;
    if (!basis_complete(&plan->basis, reader, &plan->basis_keys, job->spec, defaults))
        return false;
    if (!plan->network)
        return true;
    const cJSON *of_network = basis_json(job->arena, defaults);
    for (const cJSON *own = basis_json(job->arena, &plan->basis)->child; own; own = own->next) {
        const char *given = json_text(job->arena, own);
        const char *needed = json_text(job->arena, json_get(of_network, own->string));
        if (strcmp(given, needed) != 0)
            return fail_at(reader->error, arena_printf(job->arena, "/%s", own->string),
                           "This is %.250s, but the network is for %.250s, and would give nonsense on other "
                           "descriptors. Leave \"%s\" out. A network that is not for the default must say so itself.",
                           given, needed, own->string);
    }
    return true;
}

static bool plan_element(struct descriptors_plan *plan, struct error *error)
{
    int trained_on = plan->given_network.file.element;
    if (!atoms_element(&plan->atoms, &plan->element, error))
        return false;
    return !trained_on || trained_on == plan->element ||
           fail_at(error, "/network", "The network was trained on %s, but the atoms are %s. Fit one to %s.",
                   element_symbol(trained_on), element_symbol(plan->element), element_symbol(plan->element));
}

/* The daemon plans each point of a sweep itself, so a particle's atoms are only counted here. */
static bool plan_frames(struct job *job, struct error *error)
{
    struct descriptors_plan *plan = job->plan;
    const struct atoms *atoms = &plan->atoms;
    plan->atom_count = atoms_count(atoms);
    if (plan->atom_count > STRUCTURE_MOST_ATOMS)
        return fail_at(error, "/structure", "There are %.0f atoms, and the limit is %d. Make the shape smaller.",
                       (double)plan->atom_count, STRUCTURE_MOST_ATOMS);
    plan->neighbours = fmin(cells_typical_neighbours(atoms_sample(atoms, job->arena), plan->basis.cutoff),
                            atoms->clusters->particle ? (double)plan->atom_count : HUGE_VAL);
    if (plan->neighbours > MOST_NEIGHBOURS)
        return fail_at(error, "/structure",
                       "An atom has about %.2g neighbours within the cutoff, which is denser than any solid. Check "
                       "that lengths are in Å.",
                       plan->neighbours);
    return atoms_outline(atoms, job->arena, &plan->set, error);
}

bool descriptors_plan(struct job *job, struct error *error)
{
    struct descriptors_plan *plan = job->plan;
    struct reader reader = {.arena = job->arena, .error = error, .pointer = buffer_new(job->arena, BUFFER_NO_CEILING)};
    bool awaits_network = false;
    if (!check_keys_of_mode(job, error) || !fill_in_keys_of_mode(job, &reader) || !plan_fields(job, error) ||
        !plan_network(job, &awaits_network, error) || (!awaits_network && !plan_basis(job, &reader)))
        return false;
    if (plan->mode == DESCRIPTORS_FIT)
        plan->atoms.energy_names = (struct energy_names){plan->fit.energy_key, plan->fit.force_key};
    if (!atoms_plan(&plan->atoms, job, error) || (!plan->atoms.is_pending && !plan_element(plan, error)))
        return false;
    job->estimate = (struct estimate){.size_pointer = "/structure"};
    if (awaits_network || plan->atoms.is_pending)
        return true;

    if (!plan_frames(job, error) || !descriptors_mode_of(job)->plan(job, error))
        return false;
    job->estimate.memory_bytes += job->machine.is_gpu ? 0 : plan->atoms.memory_bytes + atoms_frames_bytes(&plan->atoms);
    job->estimate.result_bytes += plan->atoms.result_bytes;
    if (!job->estimate.size_pointer)
        job->estimate.size_pointer = "/structure";
    return true;
}
