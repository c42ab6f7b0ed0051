// Sets up a worker on each device, and writes what all results of inference have in common.
#include "inference/inference.h"

#include <math.h>

#include "base/clock.h"
#include "inference/diagnosis.h"
#include "plan/weighing.h"

// What the workers of this process share.
typedef struct {
    Simulation *simulation;
    const InferenceOptions *options;
    const Observer *observer;
    ResultWriter *writer;
    uint64_t fingerprint;
} Shared;

static bool check_same_inputs(Inference *inference, Error *error) {
    uint64_t both[] = {inference->journal.fingerprint, ~inference->journal.fingerprint};
    return workers_merge(inference->workers, both, COUNT_OF(both), MERGE_MAX_64, error) &&
           (both[0] == ~both[1] ||
            error_set(error, STATUS_INPUT,
                      "the ranks do not all have the same model and options") ||
            error_hint(error, "start them with one command, in a folder that they share"));
}

static bool start(Inference *inference, const Observer *listener, Error *error) {
    Shard *shard = inference->filters.shard;
    workers_lock(inference->workers, true);
    const bool ok = shard_start(shard, error);
    workers_lock(inference->workers, false);
    shard->observer = listener;
    shard->replaying = true; // no result has a place for an engine's sums
    return ok && filters_open(&inference->filters, error);
}

static const char *device_names(const Shared *shared, const Workers *workers, Arena *arena) {
    const Devices *devices = &shared->simulation->devices;
    Text names = {.arena = arena};
    for (size_t i = 0; i < devices->count; i++) {
        text_printf(&names, "%s%s", i ? ", " : "", device_info(devices->items[i])->name);
    }
    if (workers->link.count > devices->count) {
        text_printf(&names, ", as one of %zu ranks", workers->link.count);
    }
    return text_string(&names);
}

static bool write_common(Inference *inference, const char *devices, double seconds, Error *error) {
    ResultWriter *writer = inference->writer;
    const Model *model = inference->model;
    const PlanOptions *plan = &inference->plan->options;
    result_writer_set_text(writer, RESULT_ROOT, "model", model->name);
    if (model->description[0]) {
        result_writer_set_text(writer, RESULT_ROOT, "description", model->description);
    }
    result_writer_set_text(writer, RESULT_ROOT, "method", plan->method);
    if (plan->dt > 0) {
        result_writer_set_number(writer, RESULT_ROOT, "dt", plan->dt);
    }
    result_writer_set_text(writer, RESULT_ROOT, "precision", precision_name(plan->precision));
    result_writer_set_count(writer, RESULT_ROOT, "seed", inference->filters.shard->options->seed);
    result_writer_set_count(writer, RESULT_ROOT, "exact", inference->is_exact);
    result_writer_set_count(writer, RESULT_ROOT, "filters", inference->filters_run);
    result_writer_set_count(writer, RESULT_ROOT, "failed_particles", inference->particles_failed);
    result_writer_set_text(writer, RESULT_ROOT, "device", devices);
    result_writer_set_number(writer, RESULT_ROOT, "simulate_seconds", seconds);
    for (size_t i = 0; i < model->files.sources.count; i++) {
        result_writer_input(writer, file_stored(&model->files, i));
    }
    if (inference->particles_failed == 0) {
        return true;
    }
    Error failure = {0};
    if (!diagnosis_of_failure(inference, inference->first_failure, &failure)) {
        *error = failure;
        return false;
    }
    result_writer_set_text(writer, RESULT_ROOT, "first_failure", failure.message);
    return true;
}

static bool pursue(Inference *inference, Error *error) {
    switch (inference->options->goal) {
    case GOAL_LIKELIHOOD:
        return filtering_run(inference, error);
    case GOAL_POSTERIOR:
        return posterior_run(inference, error);
    default:
        return maximum_run(inference, error);
    }
}

static bool work(void *context, Workers *workers, Error *error) {
    const Shared *shared = context;
    Simulation *simulation = shared->simulation;
    const size_t own = simulation->devices.count > 1 ? workers->link.rank : 0;
    Inference inference = {.options = shared->options,
                           .model = simulation->plan->model,
                           .plan = simulation->plan,
                           .workers = workers,
                           .observer = own == 0 ? shared->observer : NULL,
                           .writer = workers_lead(workers) ? shared->writer : NULL,
                           .filters.shard = &simulation->shards[own],
                           .journal = {.arena = &inference.arena,
                                       .options = shared->options->checkpoint,
                                       .fingerprint = shared->fingerprint},
                           .random.key = hash_bytes(simulation->options.seed, "host", 4),
                           .is_exact = !weighing_is_random(simulation->plan),
                           .least_log_prior = -INFINITY,
                           .batch_passes = 1};
    inference.space = space_create(&inference.arena, inference.model);
    const Observer listener = {.progress = inference_progress, .context = &inference};
    const bool began = check_same_inputs(&inference, error) &&
                       journal_open(&inference.journal, workers, inference.observer, error) &&
                       start(&inference, &listener, error) && workers_barrier(workers, error);
    const double started = clock_seconds();
    const bool ok = began && pursue(&inference, error) &&
                    (!inference.writer ||
                     write_common(&inference, device_names(shared, workers, &inference.arena),
                                  clock_seconds() - started, error));
    if (began && !ok && error->status == STATUS_INTERRUPTED) {
        journal_save(&inference.journal, true, error);
    }
    arena_free(&inference.arena);
    return ok;
}

bool inference_run(Simulation *simulation, const InferenceOptions *options, Workers *world,
                   const Observer *observer, ResultWriter *writer, Error *error) {
    Shared shared = {simulation, options, observer, writer,
                     journal_fingerprint(simulation, options)};
    const size_t devices = simulation->devices.count;
    if (writer) {
        result_writer_identify(writer, &shared.fingerprint, sizeof shared.fingerprint);
    }
    const bool ok =
        devices > 1 ? threads_run(devices, work, &shared, error) : work(&shared, world, error);
    simulation_release(simulation);
    return ok;
}
