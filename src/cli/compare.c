#include "analysis/compare.h"

#include <stdio.h>

#include "cli/command.h"

typedef struct {
    bool exact, json;
    double tolerance;
} Settings;

static const Option OPTIONS[] = {
    {.name = "exact",
     .kind = OPTION_FLAG,
     .offset = offsetof(Settings, exact),
     .help = "succeed only if the results are identical"},
    {.name = "tolerance",
     .kind = OPTION_POSITIVE,
     .offset = offsetof(Settings, tolerance),
     .value = "SHARE",
     .help = "accept differences up to this share of a variable's peak"},
    {.name = "json",
     .kind = OPTION_FLAG,
     .offset = offsetof(Settings, json),
     .help = "print the verdict as JSON"},
    {0},
};

static void print_comparison(const Comparison *comparison, bool as_json, Arena *arena) {
    Text out = {.arena = arena};
    if (as_json) {
        Json json = {.text = &out};
        json_begin_object(&json, NULL);
        compare_encode(comparison, &json);
        json_end_object(&json);
    } else {
        compare_describe(comparison, &out);
    }
    fputs(text_string(&out), stdout);
}

static bool run(const Invocation *invocation, Error *error) {
    const Settings *settings = invocation->settings;
    const char *const *paths = invocation->operands.items;
    Comparison comparison;
    if (!compare_results(paths[0], paths[1], settings->tolerance, invocation->arena, &comparison,
                         error)) {
        return false;
    }
    print_comparison(&comparison, settings->json, invocation->arena);
    if (comparison.verdict > (settings->exact ? COMPARE_IDENTICAL : COMPARE_CONSISTENT)) {
        *error = (Error){.status = STATUS_DIFFERENT};
        return false;
    }
    return true;
}

const Command compare_command = {
    .name = "compare",
    .operands = "A.h5 B.h5",
    .summary = "say whether two results are identical, consistent or different",
    .description =
        "Results are identical if their data are the same bit for bit. Otherwise every\n"
        "time, variable, stratum and outcome is tested; at most one in 1000 pairs of runs\n"
        "of the same model is called different. The exit code is 1 if they are.\n",
    .examples = "  episim compare cpu.h5 gpu.h5 --exact\n"
                "  episim compare seed1.h5 seed2.h5\n"
                "  episim compare ssa.h5 binomial.h5 --tolerance 0.02\n",
    .min_operands = 2,
    .max_operands = 2,
    .options = OPTIONS,
    .settings_size = sizeof(Settings),
    .run = run,
};
