// Takes every replica of every point through the model's output times. The points go in *rounds*,
// and a round's output times in *slabs*. For each slab the workers simulate, reduce, and send the
// leader what is to be written. They all make the same calls in the same order, and `RunPosition`
// says how far they have come, so a checkpoint can be taken wherever they synchronise.
//
// If replicas fail, the one that is reported is always the lowest, so the message does not depend
// on the devices or the memory.
#include "ensemble/ensemble.h"

#include <math.h>

#include "base/clock.h"
#include "base/size.h"
#include "base/unwind.h"
#include "ensemble/run.h"
#include "workers/workers.h"

// Simulating in step with the other workers, and stopping: for a checkpoint, or for good.

static const uint64_t NO_FAILURE = UINT64_MAX;
static const double MICROSECONDS = 1e6;

// The workers take the largest of each.
typedef struct {
    uint64_t unfinished, microseconds;
    uint64_t not_failure; // the complement of the lowest failing replica's place in the study
} Report;

static bool merge_reports(Run *run, Report *report, Error *error) {
    return workers_merge(run->workers, report, sizeof *report / sizeof(uint64_t), MERGE_MAX_64,
                         error);
}

static bool has_checkpoints(const Run *run) {
    return run->ensemble->checkpoint.seconds > 0;
}

// The time between barriers to aim for, so that a request to stop is soon met.
static double sync_seconds(const Run *run) {
    return fmin(run->ensemble->checkpoint.seconds, 1);
}

static void request_save_if_due(Run *run) {
    run->workers->own_status.save = has_checkpoints(run) && clock_seconds() - run->last_saved >=
                                                                run->ensemble->checkpoint.seconds;
}

// Does what was asked for at the barrier that has just ended.
static bool save_or_stop(Run *run, Error *error) {
    const WorkerStatus *status = &run->workers->status;
    if (has_checkpoints(run) && (status->save || status->interrupted) && !run_save(run, error)) {
        return false;
    }
    if (status->interrupted) {
        error_record(error, STATUS_INTERRUPTED, (Place){0}, "interrupted");
        return has_checkpoints(run) &&
               error_hint(error, "the run is saved in '%s'; add --resume to go on with it",
                          run->ensemble->checkpoint.path);
    }
    return true;
}

// Between batches or slabs: saves a checkpoint if one is due, and stops if that was asked for.
static bool synchronise(Run *run, Error *error) {
    request_save_if_due(run);
    return workers_barrier(run->workers, error) && save_or_stop(run, error);
}

static bool between_launches(void *context, double done) {
    Run *run = context;
    const WorkerStatus *status = &run->workers->status;
    request_save_if_due(run);
    workers_poll(run->workers, done);
    if (status->failed || (status->interrupted && !run->must_save)) {
        return false;
    }
    const bool pauses = run->may_pause && (status->save || status->interrupted) &&
                        clock_seconds() - run->advance_started > sync_seconds(run);
    return !pauses || (merge_reports(run, &(Report){.unfinished = true}, &run->pause_failure) &&
                       save_or_stop(run, &run->pause_failure));
}

static void pass_note(void *context, const char *message) {
    observer_note(((Run *)context)->observer, message);
}

// Has the shard report to the other workers between launches.
static void observe_launches(Run *run) {
    run->between_launches = (Observer){between_launches, pass_note, run};
    run->shard->observer = &run->between_launches;
}

// In slabs as long as the layout's.
static bool advance(Run *run, size_t first_row, size_t end_row, Error *error) {
    for (size_t row = first_row; run->batch.count > 0 && row < end_row; row += run->layout.rows) {
        if (!shard_advance(run->shard, run->batch, row, size_min(row + run->layout.rows, end_row),
                           error)) {
            *error = run->pause_failure.status ? run->pause_failure : *error;
            return false;
        }
    }
    return true;
}

static uint64_t place_of(const Run *run, uint32_t slot) {
    const Batch batch = run->batch;
    return slot >= batch.count
               ? NO_FAILURE
               : (batch.first_point + slot / batch.replicas) * run->options->replicas +
                     run_first_replica(run) + slot % batch.replicas;
}

// The failure to report is the lowest replica's, so those below the one that is known go on to the
// end.
static bool report_failure(Run *run, uint64_t lowest, size_t row, Error *error) {
    Shard *shard = run->shard;
    run->must_save = run->may_pause = false;
    if (place_of(run, 0) < lowest && !advance(run, row, run_outputs(run), error)) {
        return false;
    }
    const uint64_t own = lowest = place_of(run, shard->failed);
    if (!workers_least(run->workers, &lowest, error)) {
        return false;
    }
    if (own == lowest) {
        workers_lock(run->workers, true);
        shard_report_failure(shard, run->batch, error);
        workers_lock(run->workers, false);
    }
    return workers_agree(run->workers, own != lowest, error);
}

// Takes the batch from `first_row` up to `end_row`, of which the last slab has `rows`. It fails if
// a replica does, in any worker.
static bool run_advance(Run *run, size_t first_row, size_t end_row, size_t rows, Error *error) {
    run->shard->failed = run->batch.count;
    run->shard->events = 0;
    run->shard->replaying = run_is_choosing(run) || run->at.high < run_outputs(run) ||
                            (run->at.streamed && run->at.mark.pass > 0);
    run->advance_started = clock_seconds();
    run->must_save = has_checkpoints(run);
    // A replica that has not been started has no state to save.
    run->may_pause = run->must_save && run->shard->plan->pausable && first_row > 0;
    if (!advance(run, first_row, end_row - rows, error) ||
        !advance(run, end_row - rows, end_row, error)) {
        return false;
    }
    const Report own = {false, (uint64_t)((clock_seconds() - run->advance_started) * MICROSECONDS),
                        ~place_of(run, run->shard->failed)};
    Report all;
    do {
        all = own;
        if (!merge_reports(run, &all, error) || (all.unfinished && !save_or_stop(run, error))) {
            return false;
        }
    } while (all.unfinished);
    run->advance_seconds = (double)all.microseconds / MICROSECONDS;
    return ~all.not_failure == NO_FAILURE || report_failure(run, ~all.not_failure, end_row, error);
}

// With checkpoints, the work between barriers is kept short. This is the next size, given the last.
static uint64_t next_size(const Run *run, uint64_t size, uint64_t least, uint64_t most) {
    if (!has_checkpoints(run)) {
        return most;
    }
    const double fill = run->advance_seconds / sync_seconds(run);
    size = fill < 0.5 ? 2 * size : fill > 1 ? size / 2 : size;
    return size_min(size_max(size, least), most);
}

// Adds the events of the replicas that have just finished to the round's.
static bool run_count_events(Run *run, Error *error) {
    if (run->at.has_chosen) {
        return true;
    }
    uint64_t events = run->shard->events;
    const bool ok = workers_merge(run->workers, &events, 1, MERGE_ADD_64, error);
    run->at.round_events += events;
    run->finished += run->batch.count;
    return ok;
}

// A round whose replicas' states all fit in memory. It is simulated once, a slab at a time.

// With checkpoints, a slab is no longer than this, so that one that is saved half done will fit on
// another device.
enum { MOST_SAVED_ROWS = 16 };

static bool reduce_slab(Run *run, size_t rows, Error *error) {
    if (run->shard->subset) {
        return given_reduce_slab(run, rows, error);
    }
    rows *= run->division.by_points ? run_batch_points(run) : run->at.points;
    return !run->reducer || rows == 0 ||
           reducer_reduce(run->reducer, run->shard->values, rows, error);
}

static bool finish_resident_slab(Run *run, Error *error) {
    RunPosition *at = &run->at;
    const size_t rows = at->edge - at->low;
    return ((at->has_chosen && run->given.holds_outputs) ||
            run_advance(run, at->low, at->edge, rows, error)) &&
           (at->edge < run_outputs(run) || run_count_events(run, error)) &&
           reduce_slab(run, rows, error) && run_write_replicas(run, at->low, rows, error) &&
           run_write_statistics(run, at->low, rows, error);
}

// A resumed round goes on from the saved states. Without them, its first rows are made again.
static bool begin_resident(Run *run, const RunPosition *saved, Error *error) {
    RunPosition *at = &run->at;
    if (saved && !saved->streamed && saved->edge - saved->low <= run->layout.rows) {
        return run_load(run, error);
    }
    if (saved) {
        run_note_repeated_work(run);
    }
    at->low = at->edge = 0;
    run_restart_round(run);
    return true;
}

// Finishes the round. `saved` is NULL unless it is being resumed.
static bool run_resident(Run *run, const RunPosition *saved, Error *error) {
    RunPosition *at = &run->at;
    const size_t most = run->ensemble->checkpoint.seconds > 0
                            ? size_min(run->layout.rows, MOST_SAVED_ROWS)
                            : run->layout.rows;
    run_take_share(run, 0, run->options->replicas);
    bool ok = begin_resident(run, saved, error);
    for (size_t rows = 0; ok && at->low < at->high; at->low = at->edge) {
        ok = synchronise(run, error);
        rows = next_size(run, rows, 1, most);
        at->edge = at->edge > at->low ? at->edge : size_min(at->low + rows, at->high);
        ok = ok && finish_resident_slab(run, error);
    }
    return ok;
}

// A round of one point whose replicas' states do not fit in memory together. Each pass of each
// slab's reduction simulates them again, in batches.

static bool feed_batch(Run *run, uint64_t replicas, Error *error) {
    RunPosition *at = &run->at;
    const size_t rows = at->high - at->edge;
    const bool is_first = at->mark.pass == 0;
    run_take_share(run, at->mark.fed, replicas);
    at->mark.fed += replicas;
    return run_advance(run, 0, at->high, rows, error) &&
           (!is_first || at->high < run_outputs(run) || run_count_events(run, error)) &&
           (!run->reducer || (run->shard->subset ? given_feed_batch(run, rows, error)
                                                 : reducer_feed(run->reducer, run->shard->values,
                                                                run->batch.count, error))) &&
           (!is_first || run_write_replicas(run, at->edge, rows, error));
}

static bool finish_pass(Run *run, uint64_t *batch, Error *error) {
    const uint64_t replicas = run->options->replicas;
    bool ok = true;
    while (ok && run->at.mark.fed < replicas) {
        *batch = next_size(run, *batch, run->division.lanes, run_round_replicas(run));
        ok = synchronise(run, error) &&
             feed_batch(run, size_min(*batch, replicas - run->at.mark.fed), error);
    }
    return ok;
}

static bool finish_streamed_slab(Run *run, uint64_t *batch, Error *error) {
    RunPosition *at = &run->at;
    const size_t rows = at->high - at->edge;
    for (bool again = true; again; at->mark.pass++, at->mark.fed = 0) {
        again = false;
        if (!finish_pass(run, batch, error) ||
            (run->reducer && !reducer_end_pass(run->reducer, &again, error))) {
            return false;
        }
        const double more = again ? (double)run->options->replicas * (double)at->high : 0;
        run->shard->progress.to_record += more * run_fraction(run);
    }
    return (!run->shard->subset || given_end_streamed_slab(run, rows, error)) &&
           run_write_statistics(run, at->edge, rows, error);
}

// A resumed slab goes on from the saved reduction, if it fits this reducer.
static bool begin_slab(Run *run, const RunPosition *saved, Error *error) {
    RunPosition *at = &run->at;
    Reducer *reducer = run->reducer;
    const uint64_t bins = reducer ? reducer_bins(reducer) : 0;
    const bool resumes = saved && saved->streamed && saved->mark.bins == bins &&
                         saved->high - saved->edge <= run->layout.rows;
    if (saved && !resumes) {
        run_note_repeated_work(run);
    }
    if (!resumes) {
        at->edge = at->high - size_min(run->layout.rows, at->high - at->low);
        at->mark = (ReduceMark){.bins = bins};
        run_restart_round(run);
    }
    ReduceMark mark = at->mark;
    mark.fed = subset_count(run->shard->subset, at->first_point, mark.fed);
    return !reducer ||
           (reducer_begin(reducer, at->high - at->edge, error) &&
            (!resumes || (run_load(run, error) && reducer_resume(reducer, mark, error))));
}

// The last slab goes first. Simulating it takes every batch in turn through the whole run, so the
// first failure that it meets is the lowest replica's.
static bool run_streamed(Run *run, const RunPosition *saved, Error *error) {
    RunPosition *at = &run->at;
    uint64_t batch = 0;
    bool ok = true;
    for (; ok && at->low < at->high; at->high = at->edge, saved = NULL) {
        ok = begin_slab(run, saved, error) && finish_streamed_slab(run, &batch, error);
    }
    return ok;
}

enum { MOST_KEPT_BYTES = 256 << 20 };

// What the workers of this process share.
typedef struct {
    Run **runs;
    size_t count;
    Fingerprint fingerprint;
    const Observer *observer;
    ResultWriter *writer;
} Ensemble;

// The outputs that a replica records in the round, if no slab takes a second pass.
static double round_outputs(const Run *run, size_t low, size_t high) {
    if (!run->layout.shape.streamed) {
        return (double)(high - low);
    }
    double outputs = 0;
    for (; high > low; high -= size_min(high, run->layout.rows)) {
        outputs += (double)high;
    }
    return outputs;
}

// The share done that the user sees is of what is left when the run starts or resumes.
static void expect_work(Run *run) {
    const RunPosition *at = &run->at;
    const size_t points = run->shard->plan->graph->points;
    const double whole = round_outputs(run, 0, run_outputs(run));
    const bool is_choosing = run_is_choosing(run);
    const double outputs = (double)at->points * round_outputs(run, at->low, at->high) +
                           (double)(points - at->first_point - at->points) *
                               (is_choosing ? (double)run_outputs(run) : whole) +
                           (is_choosing && !run->given.holds_outputs ? (double)points * whole : 0);
    run->shard->progress.to_record = outputs * (double)run->options->replicas * run_fraction(run);
}

// If a resumed round has more points than now fit, the others start again in the next.
static bool run_round(Run *run, Error *error) {
    RunPosition *at = &run->at;
    const RunPosition saved = *at;
    const bool is_resumed = saved.points > 0;
    const size_t left = run->shard->plan->graph->points - at->first_point;
    at->points = size_min(is_resumed ? saved.points : left, run_round_points(run));
    at->high = is_resumed ? saved.high : run_outputs(run);
    at->streamed = run->layout.shape.streamed;
    if ((run->shard->subset && !given_begin_round(run, error)) ||
        !(at->streamed ? run_streamed : run_resident)(run, is_resumed ? &saved : NULL, error)) {
        return false;
    }
    *at = (RunPosition){.first_point = at->first_point + at->points,
                        .has_chosen = at->has_chosen,
                        .events = at->events + at->round_events};
    return true;
}

// Points go in order, so the failure that is met first is the lowest point's.
static bool run_rounds(Run *run, Error *error) {
    bool ok = true;
    while (ok && run->at.first_point < run->shard->plan->graph->points) {
        ok = run_round(run, error);
    }
    return ok;
}

static bool run_stages(Run *run, Error *error) {
    const Plan *plan = run->shard->plan;
    expect_work(run);
    observe_launches(run);
    if (run_is_choosing(run)) {
        if (!run_rounds(run, error)) {
            return false;
        }
        const bool needs_more = plan->series + plan->sums > 0;
        run->at = (RunPosition){.first_point = needs_more ? 0 : plan->graph->points,
                                .has_chosen = true,
                                .events = run->at.events};
    }
    return (!run->shard->subset || given_share_subset(run, error)) && run_rounds(run, error);
}

static bool allocate(Run *run, Error *error) {
    const Layout *layout = &run->layout;
    Shard *shard = run->shard;
    run->staging = ARENA_NEW(&run->arena, double, layout->staging_values);
    if (!shard_allocate(shard, layout->points * layout->replicas, layout->rows, error) ||
        !given_allocate(run, error)) {
        return false;
    }
    if (!shard->reducer && layout->shape.rows * layout->shape.series > 0) {
        return (run->reducer = shard->reducer =
                    reducer_create(shard->device, &layout->shape, error));
    }
    run->reducer = shard->reducer;
    return true;
}

static bool create_store(Run *run, ResultWriter *writer, Error *error) {
    const Plan *plan = run->shard->plan;
    run->shard->stored = run->ensemble->trajectories;
    if (plan->model->options.given) {
        run->shard->subset =
            subset_create(&run->arena, plan->graph->points, run->options->replicas);
    }
    workers_lock(run->workers, true);
    const bool ok =
        !workers_lead(run->workers) ||
        (run->gather.store = store_create(run->shard, run->ensemble, writer, &run->arena, error));
    workers_lock(run->workers, false);
    return ok;
}

static void set_attributes(const Run *run, double seconds, ResultWriter *writer) {
    const Plan *plan = run->shard->plan;
    result_writer_set_text(writer, RESULT_ROOT, "model", plan->model->name);
    if (plan->model->description[0]) {
        result_writer_set_text(writer, RESULT_ROOT, "description", plan->model->description);
    }
    result_writer_set_text(writer, RESULT_ROOT, "method", plan->options.method);
    if (plan->options.dt > 0) {
        result_writer_set_number(writer, RESULT_ROOT, "dt", plan->options.dt);
    }
    if (plan->step_tolerance > 0 || !text_equal(plan->options.method, plan->options.engine->name)) {
        result_writer_set_number(writer, RESULT_ROOT, "step_tolerance", plan->step_tolerance);
    }
    result_writer_set_text(writer, RESULT_ROOT, "precision",
                           precision_name(plan->options.precision));
    result_writer_set_count(writer, RESULT_ROOT, "seed", run->options->seed);
    result_writer_set_count(writer, RESULT_ROOT, "replicas", run->options->replicas);
    result_writer_set_count(writer, RESULT_ROOT, "first_replica", run->options->first_replica);
    if (study_samples(&plan->model->study) > 0) {
        result_writer_set_text(writer, RESULT_ROOT, "sample_numbers",
                               run->options->independent_rows ? "independent" : "common");
    }
    if (plan->model->study.pool_rows > 0) {
        result_writer_set_text(writer, RESULT_ROOT, "pool", plan->model->options.pool);
        result_writer_set_count(writer, RESULT_ROOT, "pool_rows", plan->model->study.pool_rows);
    }
    result_writer_set_count(writer, RESULT_ROOT, "events", run->at.events);
    result_writer_set_text(writer, RESULT_ROOT, "device", run->division.devices);
    result_writer_set_number(writer, RESULT_ROOT, "simulate_seconds", seconds);
}

// What the workers did, if there are several.
static bool set_worker_attributes(Run *run, ResultWriter *writer, Error *error) {
    const size_t count = run->workers->link.count;
    uint64_t *finished = ARENA_NEW(&run->arena, uint64_t, count);
    uint64_t most_sent = run->workers->sent;
    const bool ok = workers_merge(run->workers, &most_sent, 1, MERGE_MAX_64, error) &&
                    workers_gather(run->workers, run->finished, finished, error);
    if (count > 1 && workers_lead(run->workers)) {
        result_writer_set_count(writer, RESULT_ROOT, "worker_bytes", most_sent);
        result_writer_set_integers(writer, RESULT_ROOT, "worker_replicas",
                                   (const int64_t *)finished, count);
    }
    return ok;
}

static bool simulate(Run *run, ResultWriter *writer, Error *error) {
    run->last_saved = clock_seconds();
    run->origin = run->last_saved - run->at.seconds;
    if (!run_stages(run, error)) {
        return false;
    }
    if (workers_lead(run->workers)) {
        set_attributes(run, clock_seconds() - run->origin, writer);
    }
    return run_write_sums(run, error) && set_worker_attributes(run, writer, error);
}

static bool work(void *context, Workers *workers, Error *error) {
    const Ensemble *ensemble = context;
    const size_t own = ensemble->count > 1 ? workers->link.rank : 0;
    Run *run = ensemble->runs[own];
    run->workers = run->gather.workers = workers;
    run->observer = workers->observer = own == 0 ? ensemble->observer : NULL;
    const bool ok = run_find_checkpoint(run, ensemble->fingerprint, error) &&
                    create_store(run, ensemble->writer, error) && workers_barrier(workers, error) &&
                    run_start_shard(run, error) && run_divide(run, error) && allocate(run, error) &&
                    run_check_checkpoint_room(run, ensemble->writer, error) &&
                    run_restore_result(run, error) && workers_barrier(workers, error) &&
                    simulate(run, ensemble->writer, error);
    workers->observer = NULL;
    return ok;
}

typedef struct {
    Run *items;
    size_t count;
} Runs;

static void runs_free(void *context) {
    const Runs *runs = context;
    for (Run *run = runs->items; run < runs->items + runs->count; run++) {
        given_release(run);
        gather_free(&run->gather);
        checkpoint_close(run->checkpoint);
        arena_free(&run->arena);
    }
}

static Fingerprint identify(const Simulation *simulation, const EnsembleOptions *options,
                            ResultWriter *writer) {
    const Fingerprint fingerprint = run_fingerprint(simulation, options);
    if (writer) {
        result_writer_identify(writer, &fingerprint, sizeof fingerprint);
    }
    return fingerprint;
}

bool ensemble_run(Simulation *simulation, const EnsembleOptions *options, Workers *world,
                  const Observer *observer, ResultWriter *writer, Error *error) {
    const Devices *devices = &simulation->devices;
    Arena arena = {0};
    Runs runs = {ARENA_NEW(&arena, Run, devices->count), devices->count};
    Ensemble ensemble = {ARENA_NEW(&arena, Run *, devices->count), devices->count,
                         identify(simulation, options, writer), observer, writer};
    for (size_t i = 0; i < devices->count; i++) {
        runs.items[i] = (Run){
            .options = &simulation->options, .ensemble = options, .shard = &simulation->shards[i]};
        ensemble.runs[i] = &runs.items[i];
    }
    Cleanup cleanup;
    cleanup_push(&cleanup, runs_free, &runs);
    const bool ok = (!devices->are_optional ||
                     runs_filter_devices(ensemble.runs, &ensemble.count, observer, error)) &&
                    (ensemble.count > 1 ? threads_run(ensemble.count, work, &ensemble, error)
                                        : work(&ensemble, world, error));
    cleanup_run(&cleanup);
    arena_free(&arena);
    // The next run on a lone device has the same layout, and finds its buffers ready.
    if (!ok || devices->count > 1 || device_allocated(devices->items[0]) > MOST_KEPT_BYTES) {
        simulation_release(simulation);
    }
    return ok;
}
