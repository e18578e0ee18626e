/* What a heat job asks of a GPU. The steps themselves are in step.cu. */
#include "gpu/heat/step.cuh"

static bool tally_cells(device *device, const double *field, int64_t size, tally *total)
{
    return gpu_tally(gpu_of(device), size, total,
                     [=] __device__(int64_t index, tally * own) { heat_tally_cell(field[index], own); });
}

static bool tally_accounts(device *device, const heat_stencil *shared, const double *temperature, tally *total)
{
    heat_stencil stencil = *shared;
    return gpu_tally(gpu_of(device), stencil.account_count, total, [=] __device__(int64_t account, tally * own) {
        heat_tally_account(&stencil, temperature, account, own);
    });
}

static bool gather(device *device, const double *field, const int64_t *indices, int64_t count, double *values)
{
    return gpu_for_each(gpu_of(device), count, [=] __device__(int64_t i) { values[i] = field[indices[i]]; });
}

extern "C" const struct heat_ops heat_ops = {heat_step, tally_cells, tally_accounts, gather};
