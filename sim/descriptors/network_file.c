#include "sim/descriptors/network_file.h"

#include "formats/elements.h"
#include "sim/descriptors/basis_keys.h"

const char *const activation_names[] = {"tanh", "sigmoid", NULL};

/* One number for each descriptor, or one for all. */
struct per_input {
    bool is_list;
    double number;
    struct list numbers;
};

struct given_layer {
    struct list rows; /* of struct list, of double */
    struct list bias;
};

struct given_range {
    struct per_input least, most;
};

/* The keys, before their sizes are checked against each other. */
struct given_network {
    struct basis_keys basis;
    struct species species;
    struct per_input shift, scale;
    enum activation activation;
    struct list layers;
    struct given_range *range;
};

static const struct key number_key = {.kind = &KEY_NUMBER};
static const struct key row_key = {
    .kind = &KEY_LIST, .item = &number_key, .size = sizeof(double), .least = 1, .most = MOST_DESCRIPTORS};

static bool read_per_input(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    struct per_input *given = target;
    given->is_list = cJSON_IsArray(value);
    return given->is_list ? KEY_LIST.read(reader, &row_key, value, &given->numbers)
                          : KEY_NUMBER.read(reader, key, value, &given->number);
}

static bool read_element(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    return (cJSON_IsString(value) && species_from_label(value->valuestring, target)) ||
           key_fail_kind(reader, value, "an element's symbol, such as \"Au\"");
}

static const struct key_kind KEY_PER_INPUT = {"a number, or one for each descriptor", read_per_input,
                                              FORMS_OF_A_NUMBER | FORM_LIST};
static const struct key_kind KEY_ELEMENT = {"an element", read_element, FORM_TEXT};

static const struct key layer_keys[] = {
    {"weights", &KEY_LIST, offsetof(struct given_layer, rows), .required = true, .item = &row_key,
     .size = sizeof(struct list), .least = 1, .most = MOST_DESCRIPTORS,
     .help = "A row for each input, with a number for each neuron."},
    {"bias", &KEY_LIST, offsetof(struct given_layer, bias), .item = &number_key, .size = sizeof(double), .least = 1,
     .most = MOST_DESCRIPTORS, .help = "A number for each neuron. Zeros if it is left out."},
    {0},
};

static const struct key layer_key = {.kind = &KEY_OBJECT, .members = layer_keys};

static const struct key range_keys[] = {
    {"least", &KEY_PER_INPUT, offsetof(struct given_range, least), .required = true,
     .help = "The least value of each descriptor."},
    {"most", &KEY_PER_INPUT, offsetof(struct given_range, most), .required = true, .help = "The greatest."},
    {0},
};

#define AT(member) offsetof(struct given_network, member)

const struct key network_keys[] = {
    {"layers", &KEY_LIST, AT(layers), .required = true, .item = &layer_key, .size = sizeof(struct given_layer),
     .least = 1, .most = MOST_LAYERS,
     .help = "Each has `weights`, as [input][neuron], and may have a `bias`. The last has one neuron."},
    {"activation", &KEY_CHOICE, AT(activation), .choices = activation_names,
     .help = "Of every layer but the last. A network with more than one needs it."},
    {"shift", &KEY_PER_INPUT, AT(shift), .fallback = "0", .help = "The input is (G − shift)/scale."},
    {"scale", &KEY_PER_INPUT, AT(scale), .fallback = "1", .help = "It must not be 0."},
    {"element", &KEY_ELEMENT, AT(species), .help = "What it was trained on. Any other is then refused."},
    {"training_range", &KEY_OPTIONAL_OBJECT, AT(range), .members = range_keys, .size = sizeof(struct given_range),
     .help = "The descriptors that it was trained on. Atoms beyond them give a warning."},
    {.members = basis_keys},
};

/* Fails at a place below the network, such as "layers/0/bias". */
#define fail_within(reader, place, ...) (buffer_printf((reader)->pointer, "/%s", place), key_fail(reader, __VA_ARGS__))

static const char *count_of_descriptors(struct arena *arena, const struct basis *basis)
{
    return arena_printf(arena, "%d descriptors (%d angular widths × %d degrees + %d radial widths)",
                        basis_descriptors(basis), basis->angular_count, basis->l_max + 1, basis->radial_count);
}

static bool take_per_input(struct reader *reader, const char *place, const struct per_input *given,
                           const struct basis *basis, const double **target)
{
    size_t count = (size_t)basis_descriptors(basis);
    if (given->is_list && given->numbers.count != count)
        return fail_within(reader, place, "This has %zu numbers, but there are %s. Give one for each, or one for all.",
                           given->numbers.count, count_of_descriptors(reader->arena, basis));
    double *numbers = arena_alloc(reader->arena, count * sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = given->is_list ? ((const double *)given->numbers.items)[i] : given->number;
    *target = numbers;
    return true;
}

static bool take_inputs(struct reader *reader, const struct given_network *given, struct network_file *file)
{
    struct network *network = &file->network;
    const struct basis *basis = &file->basis;
    if (!take_per_input(reader, "shift", &given->shift, basis, &network->shift) ||
        !take_per_input(reader, "scale", &given->scale, basis, &network->scale))
        return false;
    if (given->range &&
        (!take_per_input(reader, "training_range/least", &given->range->least, basis, &network->least) ||
         !take_per_input(reader, "training_range/most", &given->range->most, basis, &network->most)))
        return false;
    for (int i = 0; i < basis_descriptors(basis); i++) {
        if (!isfinite(1 / network->scale[i]))
            return fail_within(reader, "scale",
                               "The scale of descriptor %d is %g, and the input is divided by it. Use 1 for a "
                               "descriptor that does not vary.",
                               i, network->scale[i]);
        if (given->range && network->least[i] > network->most[i])
            return fail_within(reader, "training_range", "Descriptor %d has a least value of %g, above its most of %g.",
                               i, network->least[i], network->most[i]);
    }
    return true;
}

static bool fail_inputs(struct reader *reader, const struct network_file *file, int index, size_t rows, size_t columns)
{
    int inputs = file->network.layers[index].inputs;
    const char *wanted = index == 0 ? count_of_descriptors(reader->arena, &file->basis)
                                    : arena_printf(reader->arena, "%d neurons in the layer before", inputs);
    const char *advice = "Weights are [input][neuron], with a row for each input.";
    if (columns == (size_t)inputs)
        advice = "Weights are [input][neuron], and these look transposed.";
    else if (index == 0)
        advice = "A network for other descriptors than the default ones must give its own \"cutoff\", \"l_max\", "
                 "\"angular_widths\" and \"radial_widths\".";
    return fail_within(reader, arena_printf(reader->arena, "layers/%d/weights", index),
                       "These weights take %zu inputs, but there are %s. %s", rows, wanted, advice);
}

static bool check_layer(struct reader *reader, const struct given_layer *given, const struct network_file *file,
                        int index)
{
    const struct list *rows = given->rows.items;
    size_t neurons = rows[0].count;
    const char *place = arena_printf(reader->arena, "layers/%d/weights", index);
    for (size_t row = 1; row < given->rows.count; row++)
        if (rows[row].count != neurons)
            return fail_within(reader, arena_printf(reader->arena, "%s/%zu", place, row),
                               "This row has %zu weights, but the first has %zu. Each needs one for each neuron.",
                               rows[row].count, neurons);
    if (given->rows.count != (size_t)file->network.layers[index].inputs)
        return fail_inputs(reader, file, index, given->rows.count, neurons);
    if (neurons > MOST_NEURONS)
        return fail_within(reader, place, "The layer has %zu neurons, and the limit is %d.", neurons, MOST_NEURONS);
    if (index == file->network.layer_count - 1 && neurons != 1)
        return fail_within(reader, place, "The last layer has %zu neurons, but must have one: the atom's energy.",
                           neurons);
    if (given->bias.count > 0 && given->bias.count != neurons)
        return fail_within(reader, arena_printf(reader->arena, "layers/%d/bias", index),
                           "This has %zu numbers, but the layer has %zu neurons.", given->bias.count, neurons);
    return true;
}

static void take_layer(struct arena *arena, const struct given_layer *given, struct layer *layer)
{
    const struct list *rows = given->rows.items;
    size_t neurons = rows[0].count;
    double *weights = arena_alloc(arena, given->rows.count * neurons * sizeof *weights);
    for (size_t row = 0; row < given->rows.count; row++)
        for (size_t neuron = 0; neuron < neurons; neuron++)
            weights[row * neurons + neuron] = ((const double *)rows[row].items)[neuron];
    layer->neurons = (int)neurons;
    layer->weights = weights;
    layer->bias = given->bias.count > 0 ? given->bias.items : arena_alloc(arena, neurons * sizeof(double));
}

static bool take_layers(struct reader *reader, const struct given_network *given, struct network_file *file)
{
    const struct given_layer *given_layers = given->layers.items;
    struct layer *layers = file->network.layers;
    file->network.layer_count = (int)given->layers.count;
    for (int i = 0; i < file->network.layer_count; i++) {
        layers[i].inputs = i == 0 ? basis_descriptors(&file->basis) : layers[i - 1].neurons;
        if (!check_layer(reader, &given_layers[i], file, i))
            return false;
        take_layer(reader->arena, &given_layers[i], &layers[i]);
    }
    return true;
}

static bool read_network(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    static const struct key object_key = {.kind = &KEY_OBJECT, .members = network_keys};
    struct given_network given = {0};
    if (!KEY_OBJECT.read(reader, &object_key, value, &given))
        return false;
    if (given.layers.count > 1 && !json_get(value, "activation"))
        return fail_within(reader, "activation",
                           "\"activation\" is missing. Say whether the network was trained with \"tanh\" or "
                           "\"sigmoid\".");
    struct network_file *file = target;
    *file = (struct network_file){.network.activation = given.activation, .element = given.species.element};
    return basis_complete(&file->basis, reader, &given.basis, value, &default_basis) &&
           take_layers(reader, &given, file) && take_inputs(reader, &given, file);
}

const struct key_kind KEY_NETWORK_OBJECT = {"an object", read_network, FORM_OBJECT};

bool network_file_read(struct network_file *file, struct arena *arena, cJSON *object, struct error *error)
{
    struct reader reader = {.arena = arena, .error = error, .pointer = buffer_new(arena, BUFFER_NO_CEILING)};
    return read_network(&reader, NULL, object, file);
}

static cJSON *layer_json(const struct layer *layer)
{
    cJSON *object = must_have(cJSON_CreateObject());
    cJSON *rows = cJSON_AddArrayToObject(object, "weights");
    for (ptrdiff_t input = 0; input < layer->inputs; input++)
        cJSON_AddItemToArray(rows, cJSON_CreateDoubleArray(layer->weights + input * layer->neurons, layer->neurons));
    json_set(object, "bias", cJSON_CreateDoubleArray(layer->bias, layer->neurons));
    return object;
}

static cJSON *network_json(struct arena *arena, const struct network_file *file)
{
    const struct network *network = &file->network;
    int inputs = basis_descriptors(&file->basis);
    cJSON *object = basis_json(arena, &file->basis);
    if (file->element)
        json_set_string(object, "element", element_symbol(file->element));
    json_set_string(object, "activation", activation_names[network->activation]);
    json_set(object, "shift", cJSON_CreateDoubleArray(network->shift, inputs));
    json_set(object, "scale", cJSON_CreateDoubleArray(network->scale, inputs));
    if (network->least) {
        cJSON *range = cJSON_AddObjectToObject(object, "training_range");
        json_set(range, "least", cJSON_CreateDoubleArray(network->least, inputs));
        json_set(range, "most", cJSON_CreateDoubleArray(network->most, inputs));
    }
    cJSON *layers = cJSON_AddArrayToObject(object, "layers");
    for (int i = 0; i < network->layer_count; i++)
        cJSON_AddItemToArray(layers, layer_json(&network->layers[i]));
    return object;
}

/* A key to a line, so that the head of the file shows what the network is for. */
const char *network_file_text(struct arena *arena, const struct network_file *file)
{
    const cJSON *object = network_json(arena, file);
    struct buffer *text = buffer_new(arena, BUFFER_NO_CEILING);
    for (const cJSON *member = object->child; member; member = member->next) {
        buffer_printf(text, "%s\n  \"%s\": ", member == object->child ? "{" : ",", member->string);
        json_print(text, member);
    }
    buffer_add_text(text, "\n}\n");
    return text->data;
}
