#include <stdio.h>

#include "analysis/summary.h"
#include "base/clock.h"
#include "cli/job.h"
#include "cli/terminal.h"

typedef struct {
    JobSettings job;
    double checkpoint;
    bool resume;
} RunSettings;

static const Option run_options[] = {
    {.kind = OPTION_INCLUDE,
     .name = "job",
     .offset = offsetof(RunSettings, job),
     .table = job_options},
    {.name = "checkpoint",
     .kind = OPTION_POSITIVE,
     .offset = offsetof(RunSettings, checkpoint),
     .value = "SECONDS",
     .help = "save the run this often, and when interrupted, in FILE.checkpoint"},
    {.name = "resume",
     .kind = OPTION_FLAG,
     .offset = offsetof(RunSettings, resume),
     .help = "go on from that checkpoint, if there is one"},
    {0},
};

static CheckpointOptions checkpoint_options(const RunSettings *settings, const char *output,
                                            Arena *arena) {
    const bool is_used = settings->checkpoint > 0 || settings->resume;
    return (CheckpointOptions){is_used ? text_format(arena, "%s.checkpoint", output) : NULL,
                               settings->checkpoint, settings->resume};
}

static bool print_summary(const JobSettings *settings, const char *path, double seconds,
                          Arena *arena, Error *error) {
    Text out = {.arena = arena};
    bool ok = true;
    if (settings->json) {
        Json json = {.text = &out};
        json_begin_object(&json, NULL);
        ok = summary_encode(path, &json, error);
        json_number(&json, "seconds", seconds);
        json_end_object(&json);
    } else if (!settings->quiet) {
        ok = summary_describe(path, false, &out, error);
        text_printf(&out, "\nWrote %s in %s.\n", path, text_duration(seconds).text);
    }
    fputs(ok ? text_string(&out) : "", stdout);
    return ok;
}

static bool run(const Invocation *invocation, Error *error) {
    const double started = clock_seconds();
    JobSettings *settings = &((RunSettings *)invocation->settings)->job;
    const bool leads = peers_lead(invocation->world);
    settings->quiet |= !leads;
    Arena *arena = invocation->arena;
    const char *output =
        settings->output
            ? settings->output
            : text_format(arena, "%s.h5", file_stem(arena, invocation->operands.items[0]));
    Job job;
    if (!job_prepare(invocation, settings, &job, error)) {
        return false;
    }
    job.options.checkpoint = checkpoint_options(invocation->settings, output, arena);
    Progress progress;
    const Observer observer = progress_begin(&progress, settings->quiet);
    const bool ok = job_run(invocation, &job, settings->device, output, &observer, error);
    progress_end(&progress);
    if (!ok || !leads) {
        return ok;
    }
    if (job.options.checkpoint.path) {
        remove(job.options.checkpoint.path);
    }
    return print_summary(settings, output, clock_seconds() - started, arena, error);
}

const Command run_command = {
    .name = "run",
    .operands = "MODEL",
    .summary = "simulate a model, write the result and summarise it",
    .description = "Runs the replicas, and writes their statistics, every outcome and the first\n"
                   "trajectories to an HDF5 file named after the model, in this folder. One seed\n"
                   "gives the same bits on every device.\n",
    .examples = "  episim run sir.yaml --replicas 10000\n"
                "  episim run sir.yaml --set beta=0.2 --set I=1 -o slow.h5\n"
                "  episim run sir.yaml --replicas 1e6 --device gpu\n"
                "  episim run sir.yaml --replicas 1e8 --device all --checkpoint 600 --resume\n"
                "  episim run sir.yaml --first-replica 4711 --replicas 1\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = run_options,
    .settings_size = sizeof(RunSettings),
    .is_parallel = true,
    .run = run,
};
