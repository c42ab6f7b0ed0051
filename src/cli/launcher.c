#include "cli/launcher.h"

#include <stdio.h>

#include "analysis/summary/summary.h"
#include "base/clock.h"
#include "cli/signals.h"

Launcher launcher_create(const Invocation *invocation, const RunSettings *settings,
                         const ReportSettings *report, const char *ending) {
    Arena *arena = invocation->arena;
    const char *stem = file_stem(arena, invocation->operands.items[0]);
    return (Launcher){request_job(invocation, report->quiet || !workers_lead(invocation->world)),
                      settings, report,
                      settings->job.output ? settings->job.output
                                           : text_format(arena, "%s%s", stem, ending),
                      clock_seconds()};
}

static bool print_summary(const ReportSettings *settings, ResultReader *reader, double seconds,
                          Arena *arena, Error *error) {
    Text out = {.arena = arena};
    bool ok = true;
    if (settings->json) {
        Json json = {.text = &out};
        json_begin_object(&json, NULL);
        ok = summary_encode(reader, &json, error);
        json_number(&json, "seconds", seconds);
        json_end_object(&json);
    } else if (!settings->quiet) {
        ok = summary_describe(reader, false, &out, error);
        text_printf(&out, "\nWrote %s in %s.\n", result_reader_path(reader),
                    text_duration(seconds).text);
    }
    fputs(ok ? text_string(&out) : "", stdout);
    return ok;
}

static bool check_converged(ResultReader *reader, Error *error) {
    const char *advice = result_reader_text(reader, "advice");
    return !advice[0] ||
           error_set(error, STATUS_INCONCLUSIVE,
                     "the fit has not converged; what it found is in %s",
                     result_reader_path(reader)) ||
           error_hint(error, "%s", advice);
}

bool launcher_run(const Launcher *launcher, Job *job, Error *error) {
    const bool leads = workers_lead(launcher->request.world);
    signals_await_checkpoint(launcher->settings->checkpoint > 0);
    Progress progress;
    const Observer observer = progress_begin(&progress, launcher->report->quiet || !leads);
    ResultReader *reader = NULL;
    bool ok = job_run_as_set(job, launcher->settings, launcher->output, &observer, &reader, error);
    progress_end(&progress);
    ok = ok &&
         (!leads || (print_summary(launcher->report, reader, clock_seconds() - launcher->started,
                                   launcher->request.arena, error) &&
                     check_converged(reader, error)));
    result_reader_close(reader);
    return ok;
}

bool launcher_infer(const Invocation *invocation, Purpose purpose, Error *error) {
    const InferenceLaunch *settings = invocation->settings;
    Launcher launcher = launcher_create(invocation, &settings->inference.run, &settings->report,
                                        purpose == PURPOSE_FIT ? ".fit.h5" : ".filter.h5");
    launcher.request.purpose = purpose;
    Job job = {0};
    const bool ok = job_prepare_inference(launcher.request, &settings->inference, &job, error) &&
                    launcher_run(&launcher, &job, error);
    job_close(&job);
    return ok;
}
