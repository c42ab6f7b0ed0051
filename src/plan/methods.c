// The methods that --method names.
#include "plan/parts.h"

const char *const method_names[] = {"ssa", "binomial", NULL};

const Method *method_at(int position) {
    static const Method methods[] = {
        {.name = "ssa", .lower = ssa_lower},
        {.name = "binomial", .lower = binomial_lower, .default_dt = 0.1, .copies = true},
    };
    return &methods[position];
}
