#include "ensemble/ensemble.h"

#include "base/clock.h"
#include "ensemble/layout.h"
#include "ensemble/store.h"

typedef struct {
    const EnsembleOptions *options;
    Stepper stepper;
    Layout layout;
    size_t first_point, points; // that are being run
    Reducer *reducer;           // NULL if no series is recorded
    Store *store;
    Statistics statistics;
    double *staging, *spare;
    uint64_t events;
    double writing_seconds;
} Run;

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t output_count(const Run *run) {
    return run->stepper.plan->model->time.count;
}

static Block slab_at(const Run *run, size_t first_row) {
    return (Block){.first_row = first_row,
                   .rows = smaller(run->layout.rows, output_count(run) - first_row),
                   .first_point = run->first_point,
                   .points = run->points};
}

static Batch batch_at(const Run *run, uint64_t offset) {
    const size_t replicas = smaller(run->layout.replicas, run->options->replicas - offset);
    return (Batch){run->options->first_replica + offset, (uint32_t)(run->points * replicas),
                   (uint32_t)run->first_point, (uint32_t)replicas};
}

// Takes a batch through the slabs from `first_row` up to `end_row`. If a replica fails, those below
// it go on to the end, because the failure to report is the lowest replica's.
static bool simulate(Run *run, Batch batch, size_t first_row, size_t end_row, Error *error) {
    Stepper *stepper = &run->stepper;
    for (size_t row = first_row; row < end_row; row += run->layout.rows) {
        if (!stepper_advance(stepper, batch, row, row + slab_at(run, row).rows, error)) {
            return false;
        }
        end_row = stepper->failed < batch.count ? output_count(run) : end_row;
    }
    return stepper->failed == batch.count || stepper_report_failure(stepper, batch, error);
}

static bool keep_trajectories(Run *run, Batch batch, Block block, Error *error) {
    const Stepper *stepper = &run->stepper;
    const size_t series = stepper->plan->series;
    const size_t offset = batch.first - run->options->first_replica;
    const size_t kept = series && offset < run->options->trajectories
                            ? smaller(batch.replicas, run->options->trajectories - offset)
                            : 0;
    const size_t runs = block.rows * block.points;
    bool ok = true;
    for (size_t done = 0; ok && done < kept; done += block.replicas) {
        block.first_replica = offset + done;
        block.replicas = smaller(kept - done, run->layout.staging_values / (runs * series));
        ok = stepper_gather(stepper, stepper->values, done * series, block.replicas * series, runs,
                            batch.replicas * series, run->staging, error) &&
             store_trajectories(run->store, block, run->staging, run->spare, error);
    }
    return ok;
}

static bool keep_finals(Run *run, Batch batch, Block block, Error *error) {
    const Stepper *stepper = &run->stepper;
    const size_t finals = stepper->plan->finals;
    bool ok = true;
    for (size_t done = 0; ok && finals && done < batch.replicas; done += block.replicas) {
        block.first_replica = batch.first - run->options->first_replica + done;
        block.replicas =
            smaller(batch.replicas - done, run->layout.staging_values / (block.points * finals));
        ok = stepper_gather(stepper, stepper->finals, done * finals, block.replicas * finals,
                            block.points, batch.replicas * finals, run->staging, error) &&
             store_finals(run->store, block, run->staging, run->spare, error);
    }
    return ok;
}

// Writes what belongs to single replicas.
static bool keep_replicas(Run *run, Batch batch, Block slab, Error *error) {
    const double started = clock_seconds();
    const bool last = slab.first_row + slab.rows == output_count(run);
    const bool ok = keep_trajectories(run, batch, slab, error) &&
                    (!last || keep_finals(run, batch, slab, error));
    run->writing_seconds += clock_seconds() - started;
    return ok;
}

static bool keep_statistics(Run *run, Block slab, Error *error) {
    const double started = clock_seconds();
    const bool ok = store_statistics(run->store, slab, &run->statistics, run->spare, error);
    run->writing_seconds += clock_seconds() - started;
    return ok;
}

static bool run_resident_slab(Run *run, Block slab, Error *error) {
    const Batch batch = batch_at(run, 0);
    return simulate(run, batch, slab.first_row, slab.first_row + slab.rows, error) &&
           (!run->reducer || reducer_reduce(run->reducer, run->stepper.values,
                                            slab.rows * slab.points, &run->statistics, error)) &&
           keep_replicas(run, batch, slab, error);
}

static bool run_streamed_slab(Run *run, Block slab, Error *error) {
    Stepper *stepper = &run->stepper;
    Reducer *reducer = run->reducer;
    const size_t end = slab.first_row + slab.rows;
    bool ok = !reducer || reducer_begin(reducer, slab.rows, error);
    for (bool first = true, again = true; ok && again; first = false) {
        stepper->events = 0;
        stepper->to_record += first ? 0 : (double)run->options->replicas * (double)end;
        for (uint64_t offset = 0; ok && offset < run->options->replicas;
             offset += run->layout.replicas) {
            const Batch batch = batch_at(run, offset);
            ok = simulate(run, batch, 0, end, error) &&
                 (!reducer || reducer_feed(reducer, stepper->values, batch.count, error)) &&
                 (!first || keep_replicas(run, batch, slab, error));
        }
        again = false;
        ok = ok && (!reducer || reducer_end_pass(reducer, &again, error));
    }
    return ok && (!reducer || reducer_results(reducer, &run->statistics, error));
}

// The last slab goes first. Simulating it takes every batch in turn through the whole run, so the
// first failure that it meets is the lowest replica's.
static bool run_streamed(Run *run, Error *error) {
    const size_t rows = run->layout.rows;
    const size_t slabs = (output_count(run) + rows - 1) / rows;
    for (size_t i = slabs; i-- > 0;) {
        const Block slab = slab_at(run, i * rows);
        if (!run_streamed_slab(run, slab, error) || !keep_statistics(run, slab, error)) {
            return false;
        }
        run->events += run->stepper.events;
    }
    return true;
}

static bool run_resident(Run *run, Error *error) {
    for (size_t row = 0; row < output_count(run); row += run->layout.rows) {
        const Block slab = slab_at(run, row);
        if (!run_resident_slab(run, slab, error) || !keep_statistics(run, slab, error)) {
            return false;
        }
    }
    run->events = run->stepper.events;
    return true;
}

// The outputs that a replica records, if no slab takes a second pass.
static double outputs_to_record(const Run *run) {
    size_t outputs = output_count(run);
    for (size_t end = run->layout.rows; run->layout.shape.streamed && end < output_count(run);
         end += run->layout.rows) {
        outputs += end;
    }
    return (double)outputs;
}

// Points go in order, so the failure that is met first is the lowest point's.
static bool run_points(Run *run, Error *error) {
    const size_t all = run->stepper.plan->graph->points;
    run->stepper.to_record = (double)all * (double)run->options->replicas * outputs_to_record(run);
    bool ok = true;
    for (; ok && run->first_point < all; run->first_point += run->points) {
        run->points = smaller(run->layout.points, all - run->first_point);
        ok = (run->layout.shape.streamed ? run_streamed : run_resident)(run, error);
    }
    return ok;
}

static ReduceShape shape_of(const Plan *plan, const EnsembleOptions *options) {
    bool *whole = ARENA_NEW(plan->arena, bool, plan->series);
    for (size_t i = 0, at = 0; i < plan->model->recorded.count; i++) {
        const Quantity *quantity = &plan->model->recorded.items[i];
        for (size_t k = 0; k < quantity->count; k++) {
            whole[at++] = quantity->whole;
        }
    }
    return (ReduceShape){.precision = plan->options.precision,
                         .replicas = options->replicas,
                         .series = plan->series,
                         .whole = whole,
                         .probabilities = options->quantiles,
                         .quantiles = options->quantile_count};
}

static bool allocate(Run *run, Error *error) {
    Stepper *stepper = &run->stepper;
    const Plan *plan = stepper->plan;
    Layout *layout = &run->layout;
    if (!layout_choose(plan, device_info(stepper->device), shape_of(plan, run->options),
                       run->options->memory, stepper_fixed_bytes(stepper), layout, error)) {
        return false;
    }
    const size_t cells = layout->shape.rows * plan->series;
    double *all = ARENA_NEW(plan->arena, double, cells *(4 + layout->shape.quantiles));
    run->statistics =
        (Statistics){all, all + cells, all + 2 * cells, all + 3 * cells, all + 4 * cells, cells};
    run->staging = ARENA_NEW(plan->arena, double, layout->staging_values);
    run->spare = ARENA_NEW(plan->arena, double, layout->staging_values);
    return stepper_allocate(stepper, layout->points * layout->replicas, layout->rows, error) &&
           (plan->series == 0 ||
            (run->reducer = reducer_create(stepper->device, &layout->shape, error)));
}

static void set_attributes(const Run *run, double seconds, ResultWriter *writer) {
    const Plan *plan = run->stepper.plan;
    result_writer_set_text(writer, RESULT_ROOT, "model", plan->model->name);
    if (plan->model->description[0]) {
        result_writer_set_text(writer, RESULT_ROOT, "description", plan->model->description);
    }
    result_writer_set_text(writer, RESULT_ROOT, "method", plan->options.method->name);
    result_writer_set_text(writer, RESULT_ROOT, "precision",
                           precision_name(plan->options.precision));
    result_writer_set_count(writer, RESULT_ROOT, "seed", run->options->seed);
    result_writer_set_count(writer, RESULT_ROOT, "replicas", run->options->replicas);
    result_writer_set_count(writer, RESULT_ROOT, "first_replica", run->options->first_replica);
    result_writer_set_count(writer, RESULT_ROOT, "events", run->events);
    result_writer_set_text(writer, RESULT_ROOT, "device", device_info(run->stepper.device)->name);
    result_writer_set_number(writer, RESULT_ROOT, "simulate_seconds", seconds);
}

bool ensemble_run(Plan *plan, const EnsembleOptions *options, Device *device,
                  const Observer *observer, ResultWriter *writer, Error *error) {
    Run run = {.options = options,
               .stepper = {.plan = plan,
                           .device = device,
                           .seed = options->seed,
                           .max_events = options->max_events,
                           .observer = observer}};
    bool ok = stepper_prepare(&run.stepper, options->tuning, error) && allocate(&run, error) &&
              (run.store = store_create(plan, options, writer, error));
    const double started = clock_seconds();
    ok = ok && run_points(&run, error);
    set_attributes(&run, clock_seconds() - started - run.writing_seconds, writer);
    reducer_free(run.reducer);
    return ok;
}
