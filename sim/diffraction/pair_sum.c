/* The direct sum has one stage: SUMMING over pairs of tiles. A histogram is first filled (COUNTING), and then taken a
 * stretch at a time: READING turns its bins into shells, and SUMMING adds those up. */
#include "sim/diffraction/pair_sum.h"

#include <string.h>

enum { MOST_PIECES = 16384, STRETCH_BINS = 64 * PIECE_TERMS };

struct pair_costs pair_costs_on(struct machine machine)
{
    if (machine.is_gpu)
        return (struct pair_costs){.pair = 1.3e-12, .bin = 3e-8, .term = 4e-12, .shell = 6e-12};
    double cores = machine.threads;
    return (struct pair_costs){.pair = 4e-9 / cores, .bin = 3e-8, .term = 2e-8 / cores, .shell = 2.5e-8 / cores};
}

bool pair_sum_open(struct pair_sum *sum, struct run *run, const double *q, int64_t q_count, double highest_q,
                   struct pair_costs costs)
{
    size_t bytes = sizeof(double[MOST_PIECES][PIECE_VALUES]);
    *sum = (struct pair_sum){.run = run, .costs = costs, .highest_q = highest_q};
    sum->sums = arena_alloc(run->arena, (size_t)q_count * sizeof *sum->sums);
    sum->piece_sums = arena_alloc(run->arena, bytes);
    sum->pieces = (struct pieces){
        .q = device_copy_of(run->device, q, (size_t)q_count * sizeof *q),
        .value_count = q_count,
        .value_groups = DIVIDE_UP(q_count, PIECE_VALUES),
        .sums = run->device->ops->allocate(run->device, bytes),
    };
    return sum->pieces.q && sum->pieces.sums;
}

bool pair_sum_use_bins(struct pair_sum *sum, const struct binning *binning)
{
    struct device *device = sum->run->device;
    sum->histogram = NULL;
    sum->binning = (struct binning){0};
    sum->shell_count = 0;
    if (!binning)
        return true;
    size_t stretch = (size_t)LESSER(binning->bins, STRETCH_BINS);
    sum->binning = *binning;
    sum->bins = arena_alloc(device->arena, stretch * sizeof *sum->bins);
    sum->shells = arena_alloc(device->arena, stretch * sizeof *sum->shells);
    sum->device_shells = device->ops->allocate(device, stretch * sizeof *sum->shells);
    sum->histogram = device->ops->allocate(device, (size_t)binning->bins * sizeof *sum->histogram);
    return sum->device_shells && sum->histogram;
}

static void begin_units(struct pair_sum *sum, int64_t units, double work)
{
    sum->next = 0;
    sum->end = units;
    sum->unit_work = fmax(work / (double)GREATER(units, 1), 1e-9);
}

bool pair_sum_begin(struct pair_sum *sum, const struct pair_set *set)
{
    sum->set = *set;
    sum->sensitivity = 0;
    sum->bins_read = 0;
    memset(sum->sums, 0, (size_t)sum->pieces.value_count * sizeof *sum->sums);

    double first = (double)set->clouds[0].count;
    double pairs = set->same ? first * (first - 1) / 2 : first * (double)set->clouds[1].count;
    if (!sum->histogram) {
        sum->stage = SUMMING;
        begin_units(sum, block_pair_count(set, TILE_ATOMS) * sum->pieces.value_groups,
                    pairs * (double)sum->pieces.value_count * sum->costs.term);
        return true;
    }
    sum->stage = COUNTING;
    begin_units(sum, block_pair_count(set, GROUP_ATOMS), pairs * sum->costs.pair);
    struct device *device = sum->run->device;
    return device->ops->clear(device, sum->histogram, (size_t)sum->binning.bins * sizeof *sum->histogram);
}

static bool count_some(struct pair_sum *sum, double work)
{
    const struct diffraction_ops *ops = sum->run->ops;
    int64_t first = sum->next;
    int64_t count = run_units(work, sum->unit_work, LESSER(sum->end - first, MOST_PIECES));
    sum->run->work_done += (double)count * sum->unit_work;
    sum->next += count;
    if (sum->next == sum->end)
        sum->stage = READING;
    return ops->count_pairs(sum->run->device, &sum->set, &sum->binning, first, count, sum->histogram);
}

static bool upload_shells(const struct pair_sum *sum)
{
    struct device *device = sum->run->device;
    return device->ops->upload(device, sum->device_shells, sum->shells, (size_t)sum->shell_count * sizeof *sum->shells);
}

static bool read_stretch(struct pair_sum *sum)
{
    struct device *device = sum->run->device;
    int64_t count = LESSER(sum->binning.bins - sum->bins_read, STRETCH_BINS);
    if (!device->ops->download(device, sum->bins, sum->histogram + sum->bins_read, (size_t)count * sizeof *sum->bins))
        return false;

    sum->shell_count = 0;
    for (const struct bin *bin = sum->bins; bin < sum->bins + count; bin++, sum->bins_read++) {
        if (bin->pairs == 0)
            continue;
        if (!bin_is_sound(&sum->binning, bin))
            return fail_at(device->error, "/tolerance",
                           "%llu pairs share one distance, which is too many to sum to "
                           "this tolerance. Raise the tolerance.",
                           bin->pairs);
        sum->shells[sum->shell_count++] = shell_of_bin(&sum->binning, sum->bins_read, bin);
        sum->sensitivity +=
            (double)bin->pairs * pair_sensitivity((double)sum->bins_read * sum->binning.width, sum->highest_q);
    }
    sum->run->work_done += (double)count * sum->costs.bin;
    sum->stage = SUMMING;
    begin_units(sum, DIVIDE_UP(sum->shell_count, PIECE_TERMS) * sum->pieces.value_groups,
                (double)sum->shell_count * (double)sum->pieces.value_count * sum->costs.shell);
    return upload_shells(sum);
}

/* Knuth's two-sum. */
static void add_carefully(struct careful_sum *sum, double term)
{
    double total = sum->total + term;
    double part = total - sum->total;
    sum->lost += (sum->total - (total - part)) + (term - part);
    sum->total = total;
}

static bool add_pieces(struct pair_sum *sum, const struct pieces *pieces)
{
    const struct diffraction_ops *ops = sum->run->ops;
    struct device *device = sum->run->device;
    bool summed = sum->histogram ? ops->sum_shells(device, sum->device_shells, sum->shell_count, pieces)
                                 : ops->sum_pairs(device, &sum->set, pieces);
    size_t bytes = (size_t)pieces->count * sizeof(double[PIECE_VALUES]);
    if (!summed || !device->ops->download(device, sum->piece_sums, pieces->sums, bytes))
        return false;
    for (int64_t piece = 0; piece < pieces->count; piece++) {
        int64_t first = (pieces->first + piece) % pieces->value_groups * PIECE_VALUES;
        for (int64_t i = 0; i < LESSER(PIECE_VALUES, pieces->value_count - first); i++)
            add_carefully(&sum->sums[first + i], sum->piece_sums[piece * PIECE_VALUES + i]);
    }
    return true;
}

static bool sum_some(struct pair_sum *sum, double work)
{
    sum->pieces.first = sum->next;
    sum->pieces.count = run_units(work, sum->unit_work, LESSER(sum->end - sum->next, MOST_PIECES));
    sum->run->work_done += (double)sum->pieces.count * sum->unit_work;
    sum->next += sum->pieces.count;
    if (sum->next == sum->end)
        sum->stage = sum->histogram && sum->bins_read < sum->binning.bins ? READING : SUMMED;
    return sum->pieces.count == 0 || add_pieces(sum, &sum->pieces);
}

bool pair_sum_advance(struct pair_sum *sum, double work)
{
    if (sum->stage == COUNTING)
        return count_some(sum, work);
    return sum->stage == READING ? read_stretch(sum) : sum_some(sum, work);
}

static bool keep_bins(struct pair_sum *sum, struct checkpoint *checkpoint)
{
    struct binning binning = sum->binning;
    checkpoint_value(checkpoint, "binning", &binning);
    if (!checkpoint_ok(checkpoint))
        return true;
    if (binning.bins != sum->binning.bins && !pair_sum_use_bins(sum, binning.bins > 0 ? &binning : NULL))
        return false;
    sum->binning = binning;
    if (!sum->histogram)
        return true;
    checkpoint_device_bytes(checkpoint, "histogram", sum->run->device, sum->histogram,
                            (size_t)binning.bins * sizeof *sum->histogram);
    checkpoint_value(checkpoint, "bins read", &sum->bins_read);
    checkpoint_value(checkpoint, "shell count", &sum->shell_count);
    checkpoint_bytes(checkpoint, "shells", sum->shells, (size_t)sum->shell_count * sizeof *sum->shells);
    return !checkpoint_is_loading(checkpoint) || upload_shells(sum);
}

bool pair_sum_keep(struct pair_sum *sum, const struct pair_set *set, struct checkpoint *checkpoint)
{
    sum->set = *set;
    checkpoint_constant(checkpoint, "atoms in a tile", TILE_ATOMS);
    checkpoint_constant(checkpoint, "atoms in a group", GROUP_ATOMS);
    checkpoint_value(checkpoint, "stage", &sum->stage);
    checkpoint_value(checkpoint, "next", &sum->next);
    checkpoint_value(checkpoint, "end", &sum->end);
    checkpoint_value(checkpoint, "unit work", &sum->unit_work);
    checkpoint_value(checkpoint, "sensitivity", &sum->sensitivity);
    checkpoint_bytes(checkpoint, "sums", sum->sums, (size_t)sum->pieces.value_count * sizeof *sum->sums);
    return keep_bins(sum, checkpoint);
}
