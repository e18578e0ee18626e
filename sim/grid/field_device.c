/* Putting checked fields on a device. */
#include "sim/grid/field_device.h"

#include "base/clock.h"

/* A field is worked out in slabs, which grow until one takes this long. */
enum { FIRST_SLAB_INSTRUCTIONS = 1 << 20 };
#define SLAB_SECONDS 0.025

double field_seconds(const struct field *field, const struct grid *grid, struct machine machine)
{
    double instructions = (double)grid->size * (field->values ? 1 : field->expression.length);
    return instructions * (machine.is_gpu ? 2e-11 : 1e-8 / machine.threads);
}

static bool evaluate_in_slabs(const struct field *field, const struct grid *grid, struct device *device, double *values)
{
    int64_t slab = 1 + FIRST_SLAB_INSTRUCTIONS / field->expression.length;
    for (int64_t first = 0, end = 0, fault = 0; first < grid->size; first = end) {
        if (device->goes_on && !device->goes_on(device->context))
            return fail(device->error, ERROR_CLOSING, "It was stopped while it was being set up.");
        double began = clock_seconds();
        end = LESSER(first + slab, grid->size);
        if (!device->ops->evaluate(device, grid, &field->expression, field->is_complex, values, first, end, &fault))
            return false;
        if (fault < end)
            return field_fail_not_finite(field, grid, fault, device->error);
        slab *= clock_seconds() - began < SLAB_SECONDS ? 2 : 1;
    }
    return true;
}

void *field_on_device(const struct field *field, const struct grid *grid, struct device *device)
{
    size_t bytes = (size_t)grid->size * (field->is_complex ? sizeof(struct complex128) : sizeof(double));
    if (field->values)
        return device_copy_of(device, field->values, bytes);

    double *values = device->ops->allocate(device, bytes);
    return values && evaluate_in_slabs(field, grid, device, values) ? values : NULL;
}
