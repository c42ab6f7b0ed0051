#include "cli/launcher.h"

static const Option OPTIONS[] = {
    OPTION("fit", INCLUDE, InferenceLaunch, inference, .table = fit_options),
    OPTION("report", INCLUDE, InferenceLaunch, report, .table = report_options),
    {0},
};

static bool run(const Invocation *invocation, Error *error) {
    return launcher_infer(invocation, PURPOSE_FIT, error);
}

const Command fit_command = {
    .name = "fit",
    .operands = "MODEL",
    .summary = "estimate a model's parameters from its data",
    .description =
        "Finds the posterior of each parameter that has a prior, such as\n"
        "'beta: lognormal(0, 1)', given the model's observations. It chooses its own\n"
        "number of particles and proposals, and goes on until the chains have converged.\n"
        "If they do not, it stores its draws, says what to try, and exits with code 4.\n"
        "For flu.yaml, the result is written to flu.fit.h5, which ArviZ can open.\n",
    .examples = "  episim fit flu.yaml\n"
                "  episim fit flu.yaml --set gamma=0.5 --method ode\n"
                "  episim fit flu.yaml --maximum\n"
                "  episim fit flu.yaml --profile beta=1.4:2.6:13\n"
                "  episim fit flu.yaml --device all --checkpoint 600 --resume\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS,
    .settings_size = sizeof(InferenceLaunch),
    .is_parallel = true,
    .run = run,
};
