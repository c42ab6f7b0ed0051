// Checks that a checkpoint's records lie within this run, before their numbers serve as indices. A
// checksum shows that a file is as it was written, but not that episim wrote it.
#include <math.h>

#include "ensemble/run.h"

static bool span_fits(uint64_t first, uint64_t count, uint64_t all) {
    return count > 0 && first < all && count <= all - first;
}

// A double is exact for any size that a file can have, and does not wrap round for the others.
static bool holds_doubles(RunRecord record, double count) {
    return record.bytes > 0 && (double)record.bytes == count * sizeof(double);
}

static bool part_fits(const Run *run, RunRecord record) {
    const Plan *plan = run->shard->plan;
    const Block block = record.block;
    const double cells = (double)block.rows * (double)block.points * (double)plan->series;
    const double replicas = (double)block.replicas;
    if (!span_fits(block.first_row, block.rows, run_outputs(run)) ||
        !span_fits(block.first_point, block.points, plan->graph->points)) {
        return false;
    }
    if (record.kind == RECORD_STATISTIC) {
        return record.array < reduce_statistics(&run->layout.shape) && holds_doubles(record, cells);
    }
    if (record.kind == RECORD_TRAJECTORIES) {
        return span_fits(block.first_replica, block.replicas, run->ensemble->trajectories) &&
               holds_doubles(record, cells * replicas);
    }
    return span_fits(block.first_replica, block.replicas, run->options->replicas) &&
           holds_doubles(record, (double)block.points * replicas * (double)plan->finals);
}

bool run_record_fits(const Run *run, RunRecord record) {
    switch (record.kind) {
    case RECORD_STATISTIC:
    case RECORD_TRAJECTORIES:
    case RECORD_FINALS:
        return part_fits(run, record);
    case RECORD_POSITION:
        return record.bytes == sizeof(RunPosition);
    case RECORD_SEGMENT:
        return record.offset <= UINT64_MAX - record.bytes;
    case RECORD_SUMS:
        return record.bytes > 0 && record.bytes == run->shard->plan->sums * sizeof(uint64_t);
    default:
        return false;
    }
}

bool run_position_fits(const Run *run) {
    const RunPosition *at = &run->at;
    const QueueSizes *queues = &run->shard->plan->queues;
    if (at->queue_cells < queues->cells ||
        at->queue_cells > (queues->grow ? INT32_MAX : queues->cells)) {
        return false;
    }
    const bool slab_fits = at->streamed ? at->points == 1 && at->edge < at->high &&
                                              at->mark.fed < run->options->replicas
                                        : at->low < at->high && at->edge <= at->high;
    return span_fits(at->first_point, at->points, run->shard->plan->graph->points) &&
           at->low <= at->edge && at->high <= run_outputs(run) && slab_fits &&
           at->has_chosen <= (run->shard->subset != NULL) && isfinite(at->seconds);
}
