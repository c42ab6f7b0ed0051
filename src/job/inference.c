#include "job/inference.h"

#include <stdio.h>
#include <string.h>

#include "inference/filters.h"

enum { FEWEST_PROFILE_POINTS = 5, MOST_PROFILE_POINTS = 1000, ENOUGH_REPLICAS = 1 << 20 };

static const char MAX_EVENTS_HELP[] =
    "a particle in which transitions happen more often than this has weight 0";

const Option filter_options[] = {
    OPTION("particles", COUNT, InferenceSettings, inference.particles, .value = "N", .min = 1,
           .max = MOST_PARTICLES, .fallback = "5000",
           .help = "how many simulations follow the data in one filter"),
    OPTION("repeats", COUNT, InferenceSettings, inference.repeats, .value = "R", .min = 1,
           .max = 1000000, .fallback = "10",
           .help = "how many filters to run; their spread gives the standard error"),
    OPTION("run", INCLUDE, InferenceSettings, run, .table = run_options,
           .choices =
               (const char *const[]){"seed", "set", "sweep", "samples", "common-numbers", "method",
                                     "dt", "precision", "device", "memory", "output", NULL}),
    OPTION("trajectories", TEXT, InferenceSettings, run.job.trajectories, .value = "N|all",
           .fallback = "10", .help = "store a smoothed path from each of this many repeats"),
    OPTION("max-events", COUNT, InferenceSettings, run.job.max_events, .value = "N", .min = 1,
           .max = UINT64_C(1) << 53, .fallback = "1e8", .help = MAX_EVENTS_HELP),
    {0},
};

const Option fit_options[] = {
    OPTION("maximum", FLAG, InferenceSettings, maximum,
           .help = "find the maximum of the likelihood, in place of the posterior"),
    OPTION("profile", TEXT, InferenceSettings, profile, .value = "NAME=VALUES",
           .help = "find the maximum at each value of one parameter, such as beta=2:5:13, and a "
                   "95% confidence interval"),
    OPTION("particles", COUNT, InferenceSettings, inference.particles, .value = "N", .min = 1,
           .max = MOST_PARTICLES,
           .help = "how many simulations follow the data in one filter (default: chosen by trial)"),
    OPTION("draws", COUNT, InferenceSettings, inference.draws, .value = "N", .min = 16,
           .max = 1000000,
           .help = "how many draws of the posterior to store, in 4 chains (default: 2000)"),
    OPTION("starts", COUNT, InferenceSettings, inference.starts, .value = "N", .min = 1,
           .max = 10000,
           .help = "from how many places to search for a maximum (default: 12, or 4 at each value "
                   "of a profile)"),
    OPTION("iterations", COUNT, InferenceSettings, inference.iterations, .value = "N", .min = 1,
           .max = 1000000, .help = "how often each search goes through the data (default: 100)"),
    OPTION("run", INCLUDE, InferenceSettings, run, .table = run_options,
           .choices = (const char *const[]){"seed", "set", "method", "dt", "precision", "device",
                                            "memory", "output", "checkpoint", "resume", NULL}),
    OPTION("max-events", COUNT, InferenceSettings, run.job.max_events, .value = "N", .min = 1,
           .max = UINT64_C(1) << 53, .fallback = "1e8", .help = MAX_EVENTS_HELP),
    {0},
};

static Goal goal_of(Purpose purpose, const InferenceSettings *settings) {
    if (purpose == PURPOSE_FILTER) {
        return GOAL_LIKELIHOOD;
    }
    return settings->profile ? GOAL_PROFILE : settings->maximum ? GOAL_MAXIMUM : GOAL_POSTERIOR;
}

static bool check_goal(const InferenceOptions *options, Error *error) {
    if (options->goal == GOAL_POSTERIOR && (options->starts || options->iterations)) {
        return error_set(error, STATUS_INPUT, "--%s is for --maximum and --profile",
                         options->starts ? "starts" : "iterations") ||
               error_hint(error, "a posterior takes --draws");
    }
    return options->goal == GOAL_POSTERIOR || options->draws == 0 ||
           error_set(error, STATUS_INPUT, "--draws is for a posterior, and not for a maximum") ||
           error_hint(error, "a search for the maximum takes --starts and --iterations");
}

static bool check_model(const Model *model, Goal goal, Error *error) {
    if (model->observations.count == 0) {
        return error_set(error, STATUS_INPUT, "the model has no 'observations', and so no data") ||
               error_hint(error, "'episim example boarding_school' gives a model that has some");
    }
    if (model->priors.count == 0 && (goal == GOAL_POSTERIOR || goal == GOAL_MAXIMUM)) {
        return error_set(error, STATUS_INPUT,
                         "no parameter has a prior, so there is nothing to fit") ||
               error_hint(error,
                          "give one a continuous law, as in 'beta: lognormal(0, 1)'; 'episim "
                          "filter' gives the likelihood of fixed values");
    }
    const size_t points = model->study.points;
    return goal != GOAL_PROFILE ||
           (points >= FEWEST_PROFILE_POINTS && points <= MOST_PROFILE_POINTS) ||
           error_set(error, STATUS_INPUT, "--profile takes from %d to %d values, and has %s",
                     FEWEST_PROFILE_POINTS, MOST_PROFILE_POINTS, text_count(points).text) ||
           error_hint(error, "write it as in --profile beta=2:5:13");
}

// A profile is read as a sweep, and the user is to hear of it by its own name.
static bool rename_sweep(Arena *arena, Error *error) {
    char *const texts[] = {error->where, error->message, error->hint};
    const size_t sizes[] = {sizeof error->where, sizeof error->message, sizeof error->hint};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *old = text_format(arena, "%s", texts[i]);
        const char *found = strstr(old, "--sweep");
        if (found) {
            snprintf(texts[i], sizes[i], "%.*s--profile%s", (int)(found - old), old,
                     found + strlen("--sweep"));
        }
    }
    return false;
}

static void note_drawn(const Job *job) {
    const Quantities *parameters = &job->model->parameters;
    for (size_t i = 0; job->request.note && i < parameters->count; i++) {
        if (quantity_is_drawn(&parameters->items[i])) {
            const char *name = parameters->items[i].symbol->name;
            job->request.note(job->request.context,
                              text_format(job->request.arena,
                                          "each particle draws its own '%s', so the likelihood is "
                                          "averaged over the prior; fix it with --set %s=VALUE, or "
                                          "use 'episim fit'",
                                          name, name));
            return;
        }
    }
}

bool job_prepare_inference(JobRequest request, const InferenceSettings *settings, Job *job,
                           Error *error) {
    InferenceOptions *options = arena_copy(request.arena, &settings->inference, 1, sizeof *options);
    options->goal = goal_of(request.purpose, settings);
    JobSettings asked = settings->run.job;
    asked.replicas = options->repeats ? options->repeats : ENOUGH_REPLICAS;
    asked.trajectories = asked.trajectories ? asked.trajectories : "all";
    asked.quantiles = "none";
    if (settings->profile) {
        VECTOR_PUSH(request.arena, asked.model.sweeps, settings->profile);
    }
    request.resumable = true;
    if (!check_goal(options, error)) {
        return false;
    }
    if (!job_prepare(request, &asked, job, error)) {
        return settings->profile && rename_sweep(request.arena, error);
    }
    options->paths = job->ensemble.trajectories;
    job->simulation.options.replicas = ENOUGH_REPLICAS; // to keep any device busy
    job->inference = options;
    if (options->goal == GOAL_LIKELIHOOD && job->model->observations.count > 0) {
        note_drawn(job);
    }
    return check_model(job->model, options->goal, error);
}
