#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/rescue.h"
#include "library/call.h"
#include "library/handles.h"

typedef struct {
    const EpisimModel *model;
    EpisimProgress progress;
    void *context;
    EpisimResult **result;

    Call *call;
    double done;
    bool is_cancelled;
    const char *folder, *output; // the folder is a temporary one, or NULL
} Running;

// The callback runs outside the turn, in the caller's own locale, and so may call the library.
static void report(Running *running, const char *note) {
    turn_end(&running->call->turn);
    if (running->progress && running->progress(running->context, running->done, note) != 0) {
        running->is_cancelled = true;
    }
    turn_begin(&running->call->turn);
}

// An estimate may fall, but what the caller hears does not.
static bool on_progress(void *context, double done) {
    Running *running = context;
    running->done = fmin(fmax(done, running->done), 1);
    report(running, NULL);
    return !running->is_cancelled;
}

static void on_note(void *context, const char *message) {
    report(context, message);
}

static void on_warning(void *context, const char *lines) {
    Running *running = context;
    report(running, text_copy(&running->call->scratch, lines, strlen(lines) - 1));
}

static bool choose_output(Running *running, const char *output, Error *error) {
    Arena *arena = &running->call->scratch;
    if (!output && (running->folder = file_make_scratch_folder(arena, error))) {
        output = text_format(arena, "%s/result.h5", running->folder);
    }
    running->output = output;
    return output != NULL;
}

// A result that is open stays readable without its name.
static void remove_temporary(void *context) {
    const Running *running = context;
    if (running->folder && running->output) {
        remove(running->output);
    }
    if (running->folder) {
        remove(running->folder);
    }
}

static bool simulate(Running *running, Job *job, const RunSettings *settings, Error *error) {
    const Observer observer = {.progress = on_progress, .note = on_note, .context = running};
    if (!on_progress(running, 0)) {
        return error_set(error, STATUS_INTERRUPTED, "interrupted");
    }
    Cleanup cleanup;
    rescue_push(&cleanup, remove_temporary, running);
    const bool ok =
        choose_output(running, settings->job.output, error) &&
        job_run_as_set(job, settings, running->output, &observer, error) &&
        (!running->result || (*running->result = result_handle_open(running->output, error)));
    rescue_pop(&cleanup);
    remove_temporary(running);
    if (ok) {
        on_progress(running, 1);
    }
    return ok;
}

static bool run(Call *call, Error *error) {
    Running *running = call->arguments;
    running->call = call;
    RunSettings settings;
    JobRequest request;
    if (!model_handle_request(running->model, &call->scratch, &settings, &request, error)) {
        return false;
    }
    if ((settings.checkpoint > 0 || settings.resume) && !settings.job.output) {
        return error_set(error, STATUS_INPUT, "a checkpoint is kept beside the result's file") ||
               error_hint(error, "name that file with the option 'output'");
    }
    Peers alone = {.link.count = 1};
    request.world = &alone;
    request.warn = on_warning;
    request.note = on_note;
    request.context = running;
    Job job;
    return job_prepare(request, &settings.job, &job, error) &&
           simulate(running, &job, &settings, error);
}

int episim_run(const EpisimModel *model, EpisimProgress progress, void *context,
               EpisimResult **result) {
    if (result) {
        *result = NULL;
    }
    Running running = {.model = model, .progress = progress, .context = context, .result = result};
    return model ? call_make((Call){.work = run, .arguments = &running, .uses_drivers = true})
                 : call_refuse_null(__func__);
}
