#include <stdio.h>

#include "cli/request.h"
#include "job/fluid.h"
#include "model/describe.h"

typedef struct {
    ModelSettings model;
    bool kernel;
} Settings;

static const Option OPTIONS[] = {
    {.name = "kernel",
     .kind = OPTION_FLAG,
     .offset = offsetof(Settings, kernel),
     .help = "print the OpenCL source that a GPU would run"},
    {.name = "model",
     .kind = OPTION_INCLUDE,
     .offset = offsetof(Settings, model),
     .table = model_options},
    {0},
};

static bool run(const Invocation *invocation, Error *error) {
    const Settings *settings = invocation->settings;
    Job job;
    if (!job_load(request_job(invocation, false), &settings->model, &job, error)) {
        return false;
    }
    Text out = {.arena = invocation->arena};
    if (job.scheme) {
        fluid_job_describe(&job, settings->kernel, &out);
    } else if (settings->kernel) {
        text_add(&out, codegen_source(job.plan, 1, plan_has_workspace(job.plan)).text);
    } else {
        model_describe(job.model, &out);
        if (job.hosts) {
            hosts_describe(job.hosts, job.plan, &out);
        }
        text_printf(&out, "A replica's state takes %s bytes, and the kernel %s.\n",
                    text_count(job.plan->saved_cells * precision_bytes(job.precision)).text,
                    job.plan->tabled ? "loops over tables" : "is unrolled");
    }
    fputs(text_string(&out), stdout);
    return true;
}

const Command check_command = {
    .name = "check",
    .operands = "MODEL",
    .summary = "validate a model, and print it as it was understood",
    .description = "Prints the model's sizes, parameters, initial totals and equations, and warns\n"
                   "of likely mistakes. It needs no device.\n",
    .examples = "  episim check sir.yaml\n"
                "  episim check sir.yaml --set beta=0.2\n"
                "  episim check sir.yaml --kernel\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS,
    .settings_size = sizeof(Settings),
    .run = run,
};
