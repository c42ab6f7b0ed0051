#include "cli/launcher.h"

static const Option OPTIONS[] = {
    OPTION("filter", INCLUDE, InferenceLaunch, inference, .table = filter_options),
    OPTION("report", INCLUDE, InferenceLaunch, report, .table = report_options),
    {0},
};

static bool run(const Invocation *invocation, Error *error) {
    return launcher_infer(invocation, PURPOSE_FILTER, error);
}

const Command filter_command = {
    .name = "filter",
    .operands = "MODEL",
    .summary = "work out how likely the data are under a model",
    .description =
        "Runs a particle filter through the model's observations, at fixed parameters.\n"
        "It prints the log-likelihood with its standard error, and the rows that were\n"
        "hardest to explain. The result holds each row's share of the log-likelihood, the\n"
        "states that agree with the data so far, and whole paths that agree with them\n"
        "all. For flu.yaml, it is written to flu.filter.h5.\n",
    .examples = "  episim filter flu.yaml --set beta=1.9 --set gamma=0.5\n"
                "  episim filter flu.yaml --set gamma=0.5 --sweep beta=1.5:2.5:11\n"
                "  episim filter flu.yaml --particles 1e5 --repeats 20 --device gpu\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS,
    .settings_size = sizeof(InferenceLaunch),
    .is_parallel = true,
    .run = run,
};
