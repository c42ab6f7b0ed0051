#include "job/settings.h"

#include "engines/engines.h"
#include "simulation/shard.h"

const Option model_options[] = {
    OPTION("set", LIST, ModelSettings, settings, .value = "NAME=VALUE",
           .help = "change a parameter, an initial count, time.end, time.step or time.burn_in; you "
                   "can give this "
                   "several times"),
    OPTION("sweep", LIST, ModelSettings, sweeps, .value = "NAME=VALUES",
           .help = "run at each of several values, such as beta=0.1,0.2,0.4, or beta=0.1:0.5:9 for "
                   "9 values from 0.1 to 0.5; give it again for a grid"),
    OPTION("samples", TEXT, ModelSettings, samples, .value = "FILE",
           .help =
               "run at each row of a table of parameter values, such as draws from a posterior"),
    OPTION("pool", TEXT, ModelSettings, pool, .value = "FILE",
           .help = "give each replica one row of such a table, in turn, and pool them all in one "
                   "set of statistics"),
    OPTION("common-numbers", FLAG, ModelSettings, common_numbers,
           .help = "give all rows of --samples the same random numbers, for sensitivity analysis"),
    OPTION("given", TEXT, ModelSettings, given, .value = "CONDITION",
           .help = "use only the replicas whose outcomes meet a condition, such as 'size >= 50'"),
    OPTION("from", TEXT, ModelSettings, from, .value = "FILE",
           .help = "forecast: go on from the last time of a fit, or of a run that was made with "
                   "--keep-state; scenarios and --set apply from then"),
    OPTION("keep-state", FLAG, ModelSettings, keep_state,
           .help = "store each replica's last state, so that --from can go on from it"),
    OPTION("method", CHOICE, ModelSettings, method, .choices = method_names,
           .help =
               "ssa is exact, tau is quicker for large populations, binomial takes steps of --dt, "
               "ode solves differential equations, and auto picks ssa or tau (default: the model's "
               "own, or ssa)"),
    OPTION("dt", POSITIVE, ModelSettings, dt, .value = "TIME",
           .help = "the step of binomial and of the cohorts of stays, or the longest step of tau "
                   "(default: chosen from the model)"),
    OPTION("precision", TEXT, ModelSettings, precision, .value = "double|single",
           .help = "how precisely the device calculates (default: double; single for a fluid)"),
    {0},
};

const Option job_options[] = {
    OPTION("replicas", COUNT, JobSettings, replicas, .letter = 'n', .value = "N", .min = 1,
           .max = MAX_REPLICAS, .fallback = "1000",
           .help =
               "how many times to simulate the epidemic; ode does it once if nothing is random"),
    OPTION("seed", COUNT, JobSettings, seed, .value = "S", .fallback = "1",
           .help = "the seed of the random numbers"),
    OPTION("first-replica", COUNT, JobSettings, first_replica, .value = "K",
           .max = MAX_REPLICAS - 1, .fallback = "0",
           .help = "start at this replica, to repeat one or to add more to an earlier run"),
    OPTION("model", INCLUDE, JobSettings, model, .table = model_options),
    OPTION("device", TEXT, JobSettings, device, .value = "DEVICE",
           .help = "where to run: auto, cpu, gpu, all, a number or part of a name from 'episim "
                   "devices', or a list of these (default: "
                   "EPISIM_DEVICE, or auto)"),
    OPTION("trajectories", TEXT, JobSettings, trajectories, .value = "N|all", .fallback = "10",
           .help = "store the whole time series of this many replicas"),
    OPTION("quantiles", TEXT, JobSettings, quantiles, .value = "LIST|hub|none",
           .fallback = "0.025,0.25,0.5,0.75,0.975",
           .help = "which quantiles to store; hub is the 23 that forecast hubs ask for"),
    OPTION("max-events", COUNT, JobSettings, max_events, .value = "N", .min = 1,
           .max = UINT64_C(1) << 53, .fallback = "1e10",
           .help = "stop if transitions happen more often than this in one replica"),
    OPTION(
        "memory", SIZE, JobSettings, memory, .value = "SIZE",
        .help =
            "use at most this much memory on each device, such as 512M; the result stays the same"),
    OPTION("output", TEXT, JobSettings, output, .letter = 'o', .value = "FILE",
           .help = "where to write the result"),
    {0},
};

const Option run_options[] = {
    OPTION("job", INCLUDE, RunSettings, job, .table = job_options),
    OPTION("checkpoint", POSITIVE, RunSettings, checkpoint, .value = "SECONDS",
           .help = "save the run this often, and when interrupted, in FILE.checkpoint"),
    OPTION("resume", FLAG, RunSettings, resume,
           .help = "continue from that checkpoint, if there is one"),
    {0},
};
