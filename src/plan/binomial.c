// Euler-multinomial steps on the grid of `dt`.
#include "plan/exits.h"

bool binomial_lower(Plan *plan, Error *error) {
    if (!stepped_lower(plan, YAML_WORDS("stepped/exits.cl", "stepped/binomial.cl"), error)) {
        return false;
    }
    exits_lower(plan);
    stepped_warn_of_outputs(plan);
    return true;
}
