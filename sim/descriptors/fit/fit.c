#include "sim/descriptors/descriptors.h"

static bool plan(struct job *job, struct error *error)
{
    return fail_at(error, "/mode", "This version cannot fit a network.");
}

const struct key fit_keys[] = {{0}};
const struct descriptors_mode fit_mode = {plan};
