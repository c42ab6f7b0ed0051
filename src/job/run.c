// Runs a prepared job on its devices, and publishes the result.
#include <stdio.h>
#include <string.h>

#include "base/unwind.h"
#include "job/fluid.h"
#include "job/job.h"
#include "model/state.h"
#include "result/staged.h"

static bool simulate(Job *job, const char *device_choice, const Observer *observer,
                     ResultWriter *writer, Error *error) {
    Simulation *simulation = &job->simulation;
    Workers *world = job->request.world;
    if (!simulation_open(simulation, device_choice, job->precision, &world->link, observer,
                         error)) {
        return false;
    }
    if (job->inference) {
        job->inference->checkpoint = job->ensemble.checkpoint;
        return inference_run(simulation, job->inference, world, observer, writer, error);
    }
    if (!job->scheme) {
        return ensemble_run(simulation, &job->ensemble, world, observer, writer, error);
    }
    if (simulation->devices.count > 1 || world->link.count > 1) {
        error_record(error, STATUS_INPUT, (Place){0},
                     "a fluid is one run, which cannot be divided among devices or ranks");
        return error_hint(error, "run it with plain episim, and give only one --device");
    }
    const bool ok = fluid_job_run(job, simulation->devices.items[0], observer, writer, error);
    simulation_release(simulation);
    return ok;
}

// An ensemble adds its own fingerprint. A fluid has only its command line and its numbers.
static void identify(const Job *job, ResultWriter *writer) {
    const Graph *graph = job->model->graph;
    if (job->scheme) {
        result_writer_identify(writer, job->request.line, strlen(job->request.line));
        result_writer_identify(writer, graph->tables.items, graph->tables.count * sizeof(double));
        for (size_t i = 0; i < graph->nodes.count; i++) {
            result_writer_identify(writer, &graph->nodes.items[i].value, sizeof(double));
        }
    }
    for (size_t i = 0; i < job->settings.count; i++) {
        result_writer_identify(writer, job->settings.items[i], strlen(job->settings.items[i]));
    }
}

static void abandon(void *writer) {
    result_writer_abandon(writer);
}

static bool run_once(Job *job, const char *device_choice, const char *output,
                     const Observer *observer, ResultReader **reader, Error *error) {
    if (!workers_lead(job->request.world)) {
        return simulate(job, device_choice, observer, NULL, error);
    }
    static const char *const kinds[] = {
        [PURPOSE_RUN] = "ensemble", [PURPOSE_FILTER] = "filter", [PURPOSE_FIT] = "fit"};
    ResultWriter *writer =
        result_writer_open(output, job->scheme ? "fluid" : kinds[job->request.purpose], error);
    if (!writer) {
        return false;
    }
    Cleanup cleanup;
    cleanup_push(&cleanup, abandon, writer);
    identify(job, writer);
    result_writer_keep_previous(writer, job->keeps_previous ? observer : NULL);
    result_writer_allow_overflow(writer, job->overflow);
    const bool ok = simulate(job, device_choice, observer, writer, error);
    state_annotate(job->model, writer);
    result_writer_set_text(writer, RESULT_ROOT, "command", job->request.line);
    cleanup_pop(&cleanup);
    if (!ok) {
        result_writer_abandon(writer);
    }
    return ok && result_writer_commit(writer, reader, error);
}

// Stays may turn out to need more memory than the batches were chosen for. The run then starts
// again with smaller ones, from its checkpoint if it has one. Ranks would not all know to do so.
bool job_run(Job *job, const char *device_choice, const char *output, const Observer *observer,
             ResultReader **reader, Error *error) {
    Plan *plan = job->simulation.plan;
    if (!plan || !plan->queues.grow || job->request.world->link.count > 1) {
        return run_once(job, device_choice, output, observer, reader, error);
    }
    QueueSizes *sizes = &plan->queues;
    sizes->may_start_again = true;
    while (!run_once(job, device_choice, output, observer, reader, error)) {
        if (sizes->refused <= sizes->expected || sizes->refused > INT32_MAX) {
            return false;
        }
        sizes->expected = sizes->refused;
        simulation_release(&job->simulation);
        job->ensemble.checkpoint.resume = job->ensemble.checkpoint.path != NULL;
        *error = (Error){0};
        observer_note(observer,
                      "more individuals are in stays than was foreseen, so the run starts "
                      "again with fewer replicas at a time");
    }
    return true;
}

bool job_run_as_set(Job *job, const RunSettings *settings, const char *output,
                    const Observer *observer, ResultReader **reader, Error *error) {
    const Origin *origin = job->model->origin;
    if (origin && output && file_is_same(origin->path, output)) {
        return error_set(error, STATUS_INPUT,
                         "this run starts from '%s', so it will not be overwritten", output) ||
               error_hint(error, "choose another name with -o");
    }
    const char *checkpoint = settings->checkpoint > 0 || settings->resume
                                 ? text_format(job->request.arena, "%s.checkpoint", output)
                                 : NULL;
    job->ensemble.checkpoint =
        (CheckpointOptions){checkpoint, settings->checkpoint, settings->resume};
    job->settings = settings->job.model.settings;
    job->keeps_previous = !settings->job.output;
    const bool ok = job_run(job, settings->job.device, output, observer, reader, error);
    if (ok && checkpoint && workers_lead(job->request.world)) {
        remove(checkpoint);
    }
    return ok;
}
