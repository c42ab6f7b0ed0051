#include "job/reports.h"

#include <math.h>

#include "analysis/summary/summary.h"
#include "base/version.h"
#include "model/describe.h"

const Option check_options[] = {
    OPTION("kernel", FLAG, CheckSettings, kernel,
           .help = "print the OpenCL source that a GPU would run"),
    OPTION("json", FLAG, CheckSettings, json, .help = "describe the model as JSON, for programs"),
    OPTION("dot", FLAG, CheckSettings, dot, .help = "print its flow diagram, for Graphviz"),
    OPTION("model", INCLUDE, CheckSettings, model, .table = model_options),
    {0},
};

const Option show_options[] = {
    OPTION("json", FLAG, ShowSettings, json, .help = "print the summary as JSON"),
    {0},
};

static void encode_model(const Job *job, Text *out) {
    const Plan *plan = job->simulation.plan;
    Json json = {.text = out};
    json_begin_object(&json, NULL);
    json_string(&json, "episim_version", EPISIM_VERSION);
    json_string(&json, "kind",
                job->model->fluid                       ? "fluid"
                : job->model->particles                 ? "hosts"
                : yaml_get(job->model->root, "network") ? "network"
                                                        : "compartments");
    json_string(&json, "method", plan ? plan->options.engine->name : NULL);
    json_number(&json, "dt", plan && plan->options.dt > 0 ? plan->options.dt : NAN);
    model_encode(job->model, &json);
    json_end_object(&json);
}

bool report_model(JobRequest request, const CheckSettings *settings, Text *out, Error *error) {
    if (settings->kernel + settings->json + settings->dot > 1) {
        return error_set(error, STATUS_INPUT, "give only one of --kernel, --json and --dot");
    }
    Job job = {0};
    const bool ok =
        job_load(request, &settings->model, &job, error) &&
        (!settings->dot || !job.model->fluid ||
         error_set(error, STATUS_INPUT, "--dot draws compartments, and a fluid has none"));
    if (ok && settings->json) {
        encode_model(&job, out);
    } else if (ok && settings->dot) {
        model_draw(job.model, out);
    } else if (ok) {
        job_describe(&job, settings->kernel, out);
    }
    job_close(&job);
    return ok;
}

bool report_result(ResultReader *reader, const ShowSettings *settings, Text *out, Error *error) {
    if (!settings->json) {
        return summary_describe(reader, true, out, error);
    }
    Json json = {.text = out};
    json_begin_object(&json, NULL);
    const bool encoded = summary_encode(reader, &json, error);
    json_end_object(&json);
    return encoded;
}
