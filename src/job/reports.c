#include "job/reports.h"

#include "analysis/summary/summary.h"

const Option check_options[] = {
    OPTION("kernel", FLAG, CheckSettings, kernel,
           .help = "print the OpenCL source that a GPU would run"),
    OPTION("model", INCLUDE, CheckSettings, model, .table = model_options),
    {0},
};

const Option show_options[] = {
    OPTION("json", FLAG, ShowSettings, json, .help = "print the summary as JSON"),
    {0},
};

bool report_model(JobRequest request, const CheckSettings *settings, Text *out, Error *error) {
    Job job = {0};
    const bool ok = job_load(request, &settings->model, &job, error);
    if (ok) {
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
