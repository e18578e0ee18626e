#include "sim/diffraction/wavelengths.h"

#include "base/suggestion.h"

#include <string.h>
#include <strings.h>

/* Kα₁, Kα₂ and Kβ₁ in Å: the direct measurements in NIST's X-ray Transition Energies database (SRD 128). */
#define ANODES(X)                          \
    X(Cr, 2.2897260, 2.2936510, 2.0848810) \
    X(Fe, 1.9360410, 1.9399730, 1.7566040) \
    X(Co, 1.7889960, 1.7928350, 1.6208260) \
    X(Cu, 1.5405929, 1.5444274, 1.3922340) \
    X(Mo, 0.70931715, 0.713607, 0.632303)  \
    X(Ag, 0.55942178, 0.5638131, 0.4970817)

/* Kα is the doublet's centre, where Kα₁ is twice as strong as Kα₂. */
#define NAMES(anode, alpha1, alpha2, beta) #anode "Ka1", #anode "Ka2", #anode "Ka", #anode "Kb",
#define VALUES(anode, alpha1, alpha2, beta) (alpha1), (alpha2), (2 * (alpha1) + (alpha2)) / 3, (beta),

const char *const wavelength_names[] = {ANODES(NAMES) NULL};
static const double wavelengths[] = {ANODES(VALUES)};

static bool is_constant(const struct reader *reader, const char *name)
{
    for (size_t i = 0; i < reader->constants.count; i++)
        if (strcmp(reader->constants.names[i], name) == 0)
            return true;
    return false;
}

static bool read_wavelength(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    if (cJSON_IsNumber(value))
        return KEY_NUMBER.read(reader, key, value, target);
    if (!cJSON_IsString(value))
        return key_fail_kind(reader, value, "a number in Å, or a line such as \"CuKa1\"");
    const char *text = value->valuestring;
    struct suggestion suggestion = suggestion_start(reader->arena, text);
    for (size_t i = 0; i < COUNT_OF(wavelengths); i++) {
        if (strcasecmp(text, wavelength_names[i]) == 0 && !is_constant(reader, text)) {
            *(double *)target = wavelengths[i];
            memcpy(value->valuestring, wavelength_names[i], strlen(text));
            return true;
        }
        suggestion_offer(&suggestion, wavelength_names[i]);
    }
    struct expression expression;
    if (key_read_expression(reader, value, EXPRESSION_OF_CONSTANTS, &expression))
        return KEY_NUMBER.read(reader, key, value, target);
    return key_fail(reader, "\"%.40s\" is not a known line. %s Nor is it an expression: %s", text,
                    suggestion_text(reader->arena, &suggestion, "lines"), reader->error->detail);
}

const struct key_kind KEY_WAVELENGTH = {"a number or a line", read_wavelength, FORMS_OF_A_NUMBER | FORM_CHOICE};
