#include "cli/launcher.h"

typedef struct {
    RunSettings run;
    ReportSettings report;
} Settings;

static const Option OPTIONS[] = {
    OPTION("run", INCLUDE, Settings, run, .table = run_options),
    OPTION("report", INCLUDE, Settings, report, .table = report_options),
    {0},
};

static bool run(const Invocation *invocation, Error *error) {
    const Settings *settings = invocation->settings;
    const Launcher launcher =
        launcher_create(invocation, &settings->run, &settings->report,
                        settings->run.job.model.from ? ".forecast.h5" : ".h5");
    Job job = {0};
    const bool ok = job_prepare(launcher.request, &settings->run.job, &job, error) &&
                    launcher_run(&launcher, &job, error);
    job_close(&job);
    return ok;
}

const Command run_command = {
    .name = "run",
    .operands = "MODEL",
    .summary = "simulate a model, write the result and summarise it",
    .description =
        "Simulates the model many times. Each simulated epidemic is called a replica.\n"
        "The result holds the statistics of the replicas, their outcomes and a few whole\n"
        "trajectories. For sir.yaml, it is written to sir.h5 in the current folder, and\n"
        "the result of a different run is kept as sir.previous.h5 unless you give -o.\n"
        "With --from, it is written to sir.forecast.h5.\n"
        "The same seed gives identical results on every device.\n",
    .examples = "  episim run sir.yaml --replicas 10000\n"
                "  episim run sir.yaml --set beta=0.2 --set I=1 -o slow.h5\n"
                "  episim run sir.yaml --set I=1 --given 'final_size >= 50'\n"
                "  episim run sir.yaml --pool draws.csv\n"
                "  episim run sir.yaml --replicas 1e6 --device gpu\n"
                "  episim run sir.yaml --replicas 1e8 --device all --checkpoint 600 --resume\n"
                "  episim run sir.yaml --from sir.fit.h5 --set time.end=200\n"
                "  episim run sir.yaml --first-replica 4711 --replicas 1\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS,
    .settings_size = sizeof(Settings),
    .is_parallel = true,
    .run = run,
};
