// Sends a slab's part of the result to the leader, in records no larger than the staging buffer.
// The time that writing takes is left out of the time of the simulation.
#include <string.h>

#include "base/clock.h"
#include "base/size.h"
#include "ensemble/run.h"

// An engine's sums. Each worker adds up what it simulates, and the totals are whole numbers, so it
// does not matter who holds which part of them.

static size_t point_start(const Run *run, size_t point) {
    const Plan *plan = run->shard->plan;
    return point == 0 ? 0 : plan->sums - (plan->graph->points - point) * plan->point_sums;
}

void run_restart_round(Run *run) {
    RunPosition *at = &run->at;
    if (at->high < run_outputs(run)) {
        return;
    }
    at->round_events = 0;
    const size_t first = point_start(run, at->first_point);
    const size_t end = point_start(run, at->first_point + at->points);
    memset(run->shard->sums + first, 0, (end - first) * sizeof *run->shard->sums);
}

bool run_pool_sums(Run *run, Error *error) {
    const size_t count = run->shard->plan->sums;
    uint64_t *sums = run->shard->sums;
    bool ok = true;
    for (size_t done = 0; ok && done < count; done += MERGED_AT_ONCE) {
        ok = workers_merge(run->workers, sums + done, size_min(MERGED_AT_ONCE, count - done),
                           MERGE_ADD_64, error);
    }
    if (!workers_lead(run->workers)) {
        memset(sums, 0, count * sizeof *sums);
    }
    return ok;
}

bool run_write_sums(Run *run, Error *error) {
    return run_pool_sums(run, error) &&
           (!workers_lead(run->workers) || store_finish(run->gather.store, error));
}

static Block slab_of(const Run *run, size_t first_row, size_t rows) {
    return (Block){.first_row = first_row,
                   .rows = rows,
                   .first_point = run->batch.first_point,
                   .points = run_batch_points(run)};
}

// The buffer has `runs` runs of the batch's replicas, with `width` values for each. Posts the first
// `count` replicas of every run.
static bool post_replicas(Run *run, RunRecord record, const Buffer *buffer, size_t runs,
                          size_t width, size_t count, Error *error) {
    Block *block = &record.block;
    bool ok = true;
    for (size_t done = 0; ok && runs * width > 0 && done < count; done += block->replicas) {
        block->first_replica = run_first_replica(run) + done;
        block->replicas = size_min(count - done, run->layout.staging_values / (runs * width));
        record.bytes = runs * block->replicas * width * sizeof(double);
        ok = shard_gather(run->shard, buffer, done * width, block->replicas * width, runs,
                          run->batch.replicas * width, run->staging, error);
        if (ok && run->shard->subset) {
            given_blank_finals(run, run->staging, runs * block->replicas);
        }
        ok = ok && gather_post(&run->gather, record, run->staging, error);
    }
    return ok;
}

static bool post_slab(Run *run, Block slab, Error *error) {
    const Shard *shard = run->shard;
    if (run->at.has_chosen) {
        return given_post_trajectories(run, slab, error);
    }
    const uint64_t wanted = shard->subset ? 0 : run->ensemble->trajectories;
    const size_t kept =
        size_min(run->batch.replicas, wanted - size_min(wanted, run_first_replica(run)));
    const bool is_last = slab.first_row + slab.rows == run_outputs(run);
    return post_replicas(run, (RunRecord){.kind = RECORD_TRAJECTORIES, .block = slab},
                         shard->values, slab.rows * slab.points, shard->plan->series, kept,
                         error) &&
           post_replicas(run, (RunRecord){.kind = RECORD_FINALS, .block = slab}, shard->finals,
                         slab.points, shard->plan->finals, is_last ? run->batch.replicas : 0,
                         error);
}

// Some rows of one statistic. Bringing them from the device counts as reducing, not as writing.
static bool post_portion(Run *run, RunRecord record, size_t first, size_t count, Error *error) {
    const double started = clock_seconds();
    const double *values = run->shard->subset ? run->given.statistics + first
                                              : reducer_results(run->reducer, first, count, error);
    run->origin -= clock_seconds() - started;
    record.bytes = count * sizeof *values;
    return values && gather_post(&run->gather, record, values, error);
}

static bool post_statistics(Run *run, Block slab, Error *error) {
    const size_t width = run->shard->plan->series * slab.points;
    bool ok = true;
    for (size_t i = 0; ok && width > 0 && i < reduce_statistics(&run->layout.shape); i++) {
        RunRecord record = {.kind = RECORD_STATISTIC, .block = slab, .array = i};
        Block *block = &record.block;
        for (size_t row = 0; ok && row < slab.rows; row += block->rows) {
            block->first_row = slab.first_row + row;
            block->rows = size_min(slab.rows - row, size_max(REDUCE_PORTION / width, 1));
            ok = post_portion(run, record, (i * slab.rows + row) * width, block->rows * width,
                              error);
        }
    }
    return ok;
}

static bool gather_slab(Run *run, bool (*post)(Run *, Block, Error *), Block slab, Error *error) {
    if (!workers_barrier(run->workers, error)) {
        return false;
    }
    const double started = clock_seconds();
    const bool ok = gather_finish(&run->gather, post(run, slab, error), error);
    run->origin += clock_seconds() - started;
    return ok;
}

bool run_write_replicas(Run *run, size_t first_row, size_t rows, Error *error) {
    return gather_slab(run, post_slab, slab_of(run, first_row, rows), error);
}

bool run_write_statistics(Run *run, size_t first_row, size_t rows, Error *error) {
    Block slab = slab_of(run, first_row, rows);
    if (!run->division.by_points) { // then every worker has the same statistics
        slab.points = workers_lead(run->workers) ? run->at.points : 0;
    }
    return run_is_choosing(run) || gather_slab(run, post_statistics, slab, error);
}
