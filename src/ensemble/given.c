// Statistics and trajectories of only the replicas that meet the condition of --given.
//
// Whether a replica meets it is known only at its end, when its early outputs are long gone. So the
// run has two stages. The first takes every replica to the end and writes only the finals, of which
// the condition is the last. The second makes the same replicas again, unless all their outputs are
// still on the device. There, those that met it are packed together, a point at a time, and reduced
// as if they were the whole ensemble. So the statistics are exactly those of these replicas.
#include <math.h>

#include "base/embedded.h"
#include "base/number.h"
#include "base/size.h"
#include "ensemble/run.h"

enum { PACKING_GROUP = 64 };

bool given_allocate(Run *run, Error *error) {
    const Layout *layout = &run->layout;
    const Plan *plan = run->shard->plan;
    Device *device = run->shard->device;
    Given *given = &run->given;
    if (!run->shard->subset || plan->series == 0) {
        return true;
    }
    given->holds_outputs = !run->ensemble->checkpoint.path && plan->sums == 0 &&
                           !layout->shape.streamed && layout->rows >= run_outputs(run) &&
                           run_round_points(run) >= plan->graph->points;
    given->slots = ARENA_NEW(&run->arena, uint32_t, layout->replicas);
    const size_t results = reduce_statistics(&layout->shape) * layout->shape.rows * plan->series;
    given->statistics = ARENA_NEW(&run->arena, double, results);
    const size_t bytes = layout->rows * plan->series * precision_bytes(plan->options.precision);
    Program *program = program_build(device, embedded_kernel("simulation/pack.cl"), error);
    return program && (given->pack = program_kernel(program, "pack_slots", error)) &&
           (given->packed = buffer_create(device, layout->replicas * bytes, error)) &&
           (given->sources = buffer_create(device, layout->replicas * sizeof(uint32_t), error));
}

void given_release(Run *run) {
    buffer_release(run->given.packed);
    buffer_release(run->given.sources);
    run->shard->subset = NULL;
}

// The leader's store has noted the subset, from the finals of this process or of a checkpoint.
bool given_share_subset(Run *run, Error *error) {
    Subset *subset = run->shard->subset;
    bool ok = true;
    for (size_t done = 0; ok && done < subset->words; done += MERGED_AT_ONCE) {
        ok = workers_merge(run->workers, subset->bits + done,
                           size_min(MERGED_AT_ONCE, subset->words - done), MERGE_OR_32, error);
    }
    run->given.kept = subset_first(subset, run->ensemble->trajectories, &run->arena);
    return ok && (!workers_lead(run->workers) || store_subset(run->gather.store, error));
}

void given_blank_finals(const Run *run, double *finals, size_t replicas) {
    const size_t width = run->shard->plan->finals;
    for (double *own = finals; own < finals + replicas * width; own += width) {
        for (size_t i = 0; own[width - 1] == 0 && i < width - 1; i++) {
            own[i] = NAN;
        }
    }
}

// Of the first `count` of `slots`.
static bool pack(Run *run, size_t count, size_t rows, Error *error) {
    const Shard *shard = run->shard;
    const Given *given = &run->given;
    const size_t words =
        shard->plan->series * precision_bytes(shard->plan->options.precision) / sizeof(uint32_t);
    const size_t members =
        device_info(shard->device)->type == DEVICE_CPU ? 1 : size_min(words, PACKING_GROUP);
    return count == 0 ||
           (buffer_write(given->sources, 0, count * sizeof(uint32_t), given->slots, error) &&
            kernel_launch(given->pack, rows * count * members,
                          size_min(PACKING_GROUP, kernel_max_group(given->pack)),
                          ARGUMENTS(argument_buffer(given->packed), argument_buffer(shard->values),
                                    argument_buffer(given->sources), argument_uint((uint32_t)count),
                                    argument_uint(run->batch.count), argument_ulong(rows),
                                    argument_ulong(words), argument_uint((uint32_t)members)),
                          error));
}

// Packs those of the batch's replicas at a point that are in the subset, and counts them.
static bool pack_point(Run *run, size_t point, size_t rows, size_t *count, Error *error) {
    const Batch batch = run->batch;
    *count = 0;
    for (uint32_t i = 0; i < batch.replicas; i++) {
        if (subset_has(run->shard->subset, point, run_first_replica(run) + i)) {
            run->given.slots[(*count)++] =
                (uint32_t)(point - batch.first_point) * batch.replicas + i;
        }
    }
    return pack(run, *count, rows, error);
}

// Puts the reducer's results, or NaN if there is no reducer, at one of the slab's `points`.
static bool take_statistics(Run *run, Reducer *reducer, size_t rows, size_t at, size_t points,
                            Error *error) {
    const size_t series = run->shard->plan->series, cells = rows * series;
    for (size_t k = 0; cells > 0 && k < reduce_statistics(&run->layout.shape); k++) {
        const double *values = reducer ? reducer_results(reducer, k * cells, cells, error) : NULL;
        if (reducer && !values) {
            return false;
        }
        for (size_t i = 0; i < cells; i++) {
            run->given.statistics[((k * rows + i / series) * points + at) * series + i % series] =
                values ? values[i] : NAN;
        }
    }
    return true;
}

bool given_reduce_slab(Run *run, size_t rows, Error *error) {
    const bool by_points = run->division.by_points;
    const size_t first = by_points ? run->batch.first_point : run->at.first_point;
    const size_t points = by_points ? run_batch_points(run) : run->at.points;
    bool ok = true;
    for (size_t i = 0; ok && run->reducer && i < points; i++) {
        const uint64_t all = subset_count(run->shard->subset, first + i, run->options->replicas);
        size_t own = 0;
        ok = (all == 0 || (pack_point(run, first + i, rows, &own, error) &&
                           reducer_set_replicas(run->reducer, all, own, error) &&
                           reducer_reduce(run->reducer, run->given.packed, rows, error))) &&
             take_statistics(run, all > 0 ? run->reducer : NULL, rows, i, points, error);
    }
    return ok;
}

bool given_begin_round(Run *run, Error *error) {
    RunPosition *at = &run->at;
    run->reducer = at->has_chosen ? run->shard->reducer : NULL;
    if (!at->streamed) {
        return true;
    }
    if (!at->has_chosen) {
        at->low = at->high - 1; // one slab gives the finals
        return true;
    }
    const uint64_t all = subset_count(run->shard->subset, at->first_point, run->options->replicas);
    run->reducer = all > 0 ? run->reducer : NULL;
    return !run->reducer || reducer_set_replicas(run->reducer, all, all, error);
}

bool given_feed_batch(Run *run, size_t rows, Error *error) {
    size_t count = 0;
    return pack_point(run, run->at.first_point, rows, &count, error) &&
           reducer_feed(run->reducer, run->given.packed, count, error);
}

bool given_end_streamed_slab(Run *run, size_t rows, Error *error) {
    return !run->at.has_chosen || take_statistics(run, run->reducer, rows, 0, 1, error);
}

// A block's replicas count along the list of those that are kept.
static bool post_trajectories(Run *run, Block block, Error *error) {
    const Batch batch = run->batch;
    const uint64_t *kept = run->given.kept.items + block.first_replica;
    const size_t series = run->shard->plan->series, count = block.rows * block.replicas * series;
    for (size_t i = 0; i < block.replicas; i++) {
        run->given.slots[i] = (uint32_t)((block.first_point - batch.first_point) * batch.replicas +
                                         kept[i] - run_first_replica(run));
    }
    if (!pack(run, block.replicas, block.rows, error) ||
        !shard_gather(run->shard, run->given.packed, 0, count, 1, count, run->staging, error)) {
        return false;
    }
    for (size_t i = 0; i < block.rows * block.replicas; i++) {
        const bool met =
            subset_has(run->shard->subset, block.first_point, kept[i % block.replicas]);
        for (size_t k = 0; !met && k < series; k++) {
            run->staging[i * series + k] = NAN;
        }
    }
    const RunRecord record = {RECORD_TRAJECTORIES, count * sizeof(double), .block = block};
    return gather_post(&run->gather, record, run->staging, error);
}

// How many of those that are kept lie below a replica.
static size_t kept_below(const ReplicaList *kept, uint64_t replica) {
    return number_rank(&replica, kept->items, kept->count, sizeof replica, number_compare_uint64);
}

bool given_post_trajectories(Run *run, Block slab, Error *error) {
    const size_t width = slab.rows * run->shard->plan->series;
    const size_t first = kept_below(&run->given.kept, run_first_replica(run));
    const size_t end = kept_below(&run->given.kept, run_first_replica(run) + run->batch.replicas);
    bool ok = true;
    for (size_t i = 0; ok && width > 0 && i < slab.points; i++) {
        Block block = {slab.first_row, slab.rows, slab.first_point + i, 1, first, 0};
        for (; ok && block.first_replica < end; block.first_replica += block.replicas) {
            block.replicas =
                size_min(end - block.first_replica, run->layout.staging_values / width);
            ok = post_trajectories(run, block, error);
        }
    }
    return ok;
}
