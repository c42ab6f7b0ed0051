// Checks the settings, and loads and plans the model.
#include "job/job.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/size.h"
#include "engines/engines.h"
#include "job/fluid.h"
#include "model/describe.h"
#include "plan/lower.h"
#include "plan/stays/stays.h"

enum { MOST_QUANTILES = 1001, USUAL_REPLICAS = 1000 };

// The 23 that the forecast hubs of the CDC and the ECDC ask for.
static const char HUB_QUANTILES[] = "0.01,0.025,0.05,0.1,0.15,0.2,0.25,0.3,0.35,0.4,0.45,0.5,0.55,"
                                    "0.6,0.65,0.7,0.75,0.8,0.85,0.9,0.95,0.975,0.99";

static bool read_quantiles(Arena *arena, const char *text, EnsembleOptions *options, Error *error) {
    text = text_equal(text, "hub") ? HUB_QUANTILES : text;
    const Words words = text_equal(text, "none") ? (Words){0} : words_split(arena, text);
    if (words.count > MOST_QUANTILES) {
        return error_set(error, STATUS_INPUT, "--quantiles takes at most %d values",
                         MOST_QUANTILES);
    }
    double *values = ARENA_NEW(arena, double, words.count);
    for (size_t i = 0; i < words.count; i++) {
        if (!number_parse(words.items[i], &values[i]) || values[i] < 0 || values[i] > 1) {
            error_record(error, STATUS_INPUT, (Place){0},
                         "--quantiles takes numbers from 0 to 1, not '%s'", words.items[i]);
            return error_hint(error, "write --quantiles 0.05,0.5,0.95, or --quantiles none");
        }
        for (size_t k = 0; k < i; k++) {
            if (values[k] == values[i]) {
                return error_set(error, STATUS_INPUT, "--quantiles repeats %s", words.items[i]);
            }
        }
    }
    options->quantiles = values;
    options->quantile_count = words.count;
    return true;
}

static bool read_trajectories(const char *text, uint64_t replicas, EnsembleOptions *options,
                              Error *error) {
    const Option option = {.name = "trajectories", .kind = OPTION_COUNT};
    uint64_t count = replicas;
    if (!text_equal(text, "all") && !options_read_count(&option, text, &count, error)) {
        return error_hint(error, "give a number of replicas, or 'all'");
    }
    options->trajectories = count < replicas ? count : replicas;
    return true;
}

// The position of a variable's value among the choices, or 0 if it is not set.
static bool read_variable(const char *name, const char *const *choices, int *choice, Error *error) {
    const char *value = getenv(name);
    *choice = 0;
    return !value || !value[0] ||
           yaml_choice(&(YamlNode){.kind = YAML_SCALAR, .text = value}, choices, name, choice,
                       error);
}

static bool read_tuning(Tuning *tuning, Error *error) {
    const char *const *sizes =
        YAML_WORDS("auto", "1", "2", "4", "8", "16", "32", "64", "128", "256");
    int width = 0;
    int group = 0;
    int teamed = 0;
    if (!read_variable("EPISIM_WIDTH", YAML_WORDS("auto", "1", "2", "4", "8", "16"), &width,
                       error) ||
        !read_variable("EPISIM_GROUP", sizes, &group, error) ||
        !read_variable("EPISIM_TEAMS", YAML_WORDS("auto", "always", "never"), &teamed, error)) {
        return false;
    }
    // Position 0, "auto", gives 0, and position k gives 2^(k - 1).
    *tuning = (Tuning){(1 << width) / 2, (1U << group) / 2, teamed};
    return true;
}

static bool plan_job(const ModelSettings *settings, uint64_t replicas, Form form, Job *job,
                     Error *error) {
    const JobRequest *request = &job->request;
    const bool may_weigh = request->purpose != PURPOSE_FIT && !job->model->options.is_open;
    if (!method_settle(job->model, replicas, may_weigh, &job->method, error)) {
        return false;
    }
    const Engine *engine = job->method.engine;
    const void *section = NULL;
    if (engine->read && !(section = engine->read(job->model, error))) {
        return false;
    }
    if (settings->dt > 0 && engine->steps == STEPS_NONE && !job->model->has_noise &&
        !(job->model->stays && engine->continuous)) {
        error_record(error, STATUS_INPUT, (Place){0}, "--method %s takes no --dt", engine->name);
        return error_hint(error, "leave --dt out, or use --method binomial for fixed steps");
    }
    const PlanOptions options = {.engine = engine,
                                 .method = job->method.name,
                                 .precision = job->precision,
                                 .form = form,
                                 .dt = engine->steps == STEPS_NONE ? 0 : job->model->dt,
                                 .resumable = job->request.resumable};
    job->simulation.plan = plan_create(job->model, &options, section, error);
    return job->simulation.plan != NULL;
}

static ModelOptions options_of_model(const JobRequest *request, const ModelSettings *settings) {
    return (ModelOptions){.purpose = request->purpose,
                          .dt = settings->dt,
                          .settings = settings->settings.items,
                          .setting_count = settings->settings.count,
                          .sweeps = settings->sweeps.items,
                          .sweep_count = settings->sweeps.count,
                          .samples = settings->samples,
                          .pool = settings->pool,
                          .given = settings->given,
                          .columns = request->columns,
                          .column_count = request->column_count,
                          .is_open = request->resumable && request->purpose == PURPOSE_RUN,
                          .text = request->text,
                          .stand_ins = request->stand_ins,
                          .from = settings->from,
                          .keeps_state = settings->keep_state,
                          .common_numbers = settings->common_numbers};
}

static bool load(const ModelSettings *settings, uint64_t replicas, Job *job, Error *error) {
    const JobRequest *request = &job->request;
    Arena *arena = &job->simulation.arena;
    const ModelOptions options = options_of_model(request, settings);
    int precision = PRECISION_DOUBLE;
    int form = FORM_AUTO;
    const YamlNode chosen = {.kind = YAML_SCALAR, .text = settings->precision};
    if ((settings->precision &&
         !yaml_choice(&chosen, YAML_WORDS("double", "single"), "--precision", &precision, error)) ||
        !read_variable("EPISIM_FORM", YAML_WORDS("auto", "unrolled", "tabled"), &form, error)) {
        return false;
    }
    job->precision = precision;
    Model *model = model_open(arena, text_format(arena, "%s", request->path), &options, error);
    const char *given =
        words_contain(request->given, "method") ? method_names[settings->method] : NULL;
    if (!model || !method_read(model, given, &job->method, error)) {
        return false;
    }
    model->options.continuous = job->method.engine->continuous;
    job->model = model_expand(model, error) ? model : NULL;
    return job->model && (model->fluid ? fluid_job_load(settings, job, error)
                                       : plan_job(settings, replicas, form, job, error));
}

static bool load_for(JobRequest request, const ModelSettings *settings, uint64_t replicas, Job *job,
                     Error *error) {
    job->request = request;
    if (job->model && !method_still_suits(&job->method, replicas)) {
        job_unload(job);
    }
    if (job->model) { // its options point into the memory of an earlier request
        const bool continuous = job->model->options.continuous;
        job->model->options = options_of_model(&request, settings);
        job->model->options.continuous = continuous;
        job->model->files.stand_ins = request.stand_ins;
    }
    const bool ok = job->model || load(settings, replicas, job, error);
    for (size_t i = 0; request.warn && job->model && i < job->model->warnings.count; i++) {
        request.warn(request.context, job->model->warnings.items[i]);
    }
    if (!ok) {
        job_unload(job);
    }
    return ok;
}

bool job_load(JobRequest request, const ModelSettings *settings, Job *job, Error *error) {
    return load_for(request, settings, USUAL_REPLICAS, job, error);
}

void job_unload(Job *job) {
    simulation_unload(&job->simulation);
    job->model = NULL;
    job->method = (MethodChoice){0};
    job->scheme = NULL;
}

void job_close(Job *job) {
    job_unload(job);
    simulation_close(&job->simulation);
}

void job_describe(const Job *job, bool kernel, Text *out) {
    const Plan *plan = job->simulation.plan;
    if (job->scheme) {
        fluid_job_describe(job, kernel, out);
    } else if (kernel) {
        text_add(out, codegen_source(plan, 1, plan_has_workspace(plan)).text);
    } else {
        model_describe(job->model, out);
        if (plan->options.engine->describe) {
            plan->options.engine->describe(plan, out);
        }
        stays_describe_method(plan, out);
        text_printf(
            out, "A replica's state takes %s bytes, and the kernel %s.\n",
            text_count((plan->saved_cells + plan->queues.cells) * precision_bytes(job->precision))
                .text,
            plan->tabled ? "loops over tables" : "is unrolled");
    }
}

// The mean field of a model that draws nothing is the same in every replica, so one is enough.
static void spare_replicas(Job *job) {
    const Plan *plan = job->simulation.plan;
    SimulationOptions *options = &job->simulation.options;
    if (!plan->options.engine->continuous || options->replicas == 1 || plan_has_draws(plan) ||
        job->model->study.pool_rows > 0 || (job->model->origin && job->model->origin->rows > 1)) {
        return;
    }
    if (!words_contain(job->request.given, "replicas")) {
        options->replicas = 1;
    } else if (job->request.note && !job->request.resumable) {
        job->request.note(job->request.context, "this model has nothing random under --method ode, "
                                                "so its replicas are all the same");
    }
}

// Every row of a pool should weigh the same. So unless the replicas are given, they are a multiple
// of the rows, and one for each is enough where nothing else is random.
static void fill_pool(Job *job) {
    const Plan *plan = job->simulation.plan;
    const uint64_t rows = job->model->study.pool_rows;
    uint64_t *replicas = &job->simulation.options.replicas;
    const uint64_t whole = rows ? size_divide_up(*replicas, rows) * rows : *replicas;
    if (rows > 0 && !words_contain(job->request.given, "replicas")) {
        const bool is_random =
            !plan->options.engine->continuous || plan_has_draws(plan) || job->model->origin;
        *replicas = is_random ? whole : rows;
    } else if (whole != *replicas && *replicas < 10 * rows && job->request.note) {
        job->request.note(job->request.context,
                          text_format(job->request.arena,
                                      "%s replicas do not take the pool's %s rows equally often; "
                                      "--replicas %" PRIu64 " would",
                                      text_count(*replicas).text, text_count(rows).text, whole));
    }
}

// A row's number and a replica's share 32 bits: see shard_stream in simulation/shard.h.
static bool separate_rows(Job *job, Error *error) {
    const size_t rows = study_samples(&job->model->study);
    uint64_t room = (uint64_t)MAX_REPLICAS + 1;
    for (size_t held = 1; held < rows; held *= 2) {
        room /= 2;
    }
    if (job->simulation.options.first_replica + job->simulation.options.replicas > room) {
        error_record(error, STATUS_INPUT, (Place){0},
                     "with %s samples, --first-replica and --replicas can add up to at most %s",
                     text_count(rows).text, text_count(room).text);
        return error_hint(error, "for more replicas, make another run with another --seed");
    }
    job->simulation.options.independent_rows = (uint32_t)rows;
    return true;
}

bool job_prepare(JobRequest request, const JobSettings *settings, Job *job, Error *error) {
    job->ensemble = (EnsembleOptions){0};
    job->inference = NULL;
    SimulationOptions options = {.replicas = settings->replicas,
                                 .first_replica = settings->first_replica,
                                 .seed = settings->seed,
                                 .max_events = settings->max_events,
                                 .memory = settings->memory};
    if (options.first_replica + options.replicas > MAX_REPLICAS) {
        return error_set(error, STATUS_INPUT,
                         "--first-replica and --replicas add up to more than %s",
                         text_count(MAX_REPLICAS).text);
    }
    if (!read_quantiles(request.arena, settings->quantiles, &job->ensemble, error) ||
        !read_tuning(&options.tuning, error) ||
        !load_for(request, &settings->model, options.replicas, job, error)) {
        return false;
    }
    job->simulation.options = options;
    if (job->scheme) {
        return fluid_job_check_options(job, error);
    }
    if (job->method.is_auto && request.note) {
        request.note(request.context,
                     text_format(request.arena, "--method auto chose %s", job->method.name));
    }
    spare_replicas(job);
    fill_pool(job);
    return read_trajectories(settings->trajectories, job->simulation.options.replicas,
                             &job->ensemble, error) &&
           (settings->model.common_numbers || separate_rows(job, error));
}
