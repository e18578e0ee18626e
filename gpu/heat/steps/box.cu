/* Picks how to step a box. One step in each pass is bound by memory if the box is large, and by launches if it is
 * small, so the other two ways take several. */
#include "gpu/heat/steps/box.cuh"

#include "gpu/heat/steps/columns.cuh"

#include <utility>

static bool count_multiprocessors(gpu_device *gpu, int *count)
{
    int index = 0;
    return gpu_check(gpu, cudaGetDevice(&index), "describing itself") &&
           gpu_check(gpu, cudaDeviceGetAttribute(count, cudaDevAttrMultiProcessorCount, index), "describing itself");
}

/* The V100, A100, H100 and B200 and their kin. On the others double precision is 32 or 64 times as slow as single. */
static bool has_fast_doubles(const gpu_device *gpu)
{
    return gpu->capability % 10 == 0 && gpu->capability <= 100;
}

box_stepper *gpu_open_box(device *device, const heat_box *box, int64_t *grain)
{
    box_stepper *stepper = static_cast<box_stepper *>(arena_alloc(device->arena, sizeof *stepper));
    stepper->gpu = gpu_of(device);
    if (!count_multiprocessors(stepper->gpu, &stepper->multiprocessors))
        return nullptr;

    /* Sweeps and large bricks repeat much arithmetic, which a card that is slow in double cannot spare. */
    bool is_fast = box->mesh.is_single || has_fast_doubles(stepper->gpu);
    if (columns_reach(box->mesh) && !box_plan_bricks(stepper, box, is_fast) && is_fast)
        box_plan_sweeps(stepper, box);
    *grain = GREATER(stepper->fewest_steps, 1);
    return gpu_launched(stepper->gpu) ? stepper : nullptr;
}

bool gpu_step_box(box_stepper *stepper, const heat_box *box, void *fields[2], int64_t count)
{
    while (count > 0) {
        bool takes_several = stepper->take_several && count >= stepper->fewest_steps;
        int steps = takes_several ? int(LESSER(count, stepper->most_steps)) : 1;
        if (!(takes_several ? stepper->take_several(stepper, box, fields[0], fields[1], steps)
                            : box_take_one(stepper->gpu, box, fields[0], fields[1])))
            return false;
        std::swap(fields[0], fields[1]);
        count -= steps;
    }
    return true;
}
