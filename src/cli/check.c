#include <stdio.h>

#include "cli/terminal.h"
#include "job/reports.h"

static bool run(const Invocation *invocation, Error *error) {
    Text out = {.arena = invocation->arena};
    const bool ok = report_model(request_job(invocation, false), invocation->settings, &out, error);
    fputs(ok ? text_string(&out) : "", stdout);
    return ok;
}

const Command check_command = {
    .name = "check",
    .operands = "MODEL",
    .summary = "look for mistakes in a model, and show how it was understood",
    .description = "Prints the model's sizes, parameters, initial totals and equations, and warns\n"
                   "about likely mistakes. It does not simulate anything.\n",
    .examples = "  episim check sir.yaml\n"
                "  episim check sir.yaml --set beta=0.2\n"
                "  episim check sir.yaml --dot | dot -Tsvg > sir.svg\n"
                "  episim check sir.yaml --kernel\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = check_options,
    .settings_size = sizeof(CheckSettings),
    .run = run,
};
