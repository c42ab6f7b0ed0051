// Euler-multinomial steps on the grid of `dt`.
#include <math.h>

#include "model/timeline.h"
#include "plan/exits.h"

static void warn_of_outputs_off_steps(Plan *plan) {
    Model *model = plan->model;
    const double dt = plan->options.dt;
    for (size_t i = 0; i < model->time.count; i++) {
        const double elapsed = model->time.outputs[i] - model->time.start;
        const double slack = 1e-14 * (elapsed + fabs(model->time.start));
        if (fabs(remainder(elapsed, dt)) > slack) {
            model_warn(model, yaml_get_key(model->root, "time")->place,
                       "choose a --dt that divides the time between outputs",
                       "the output at t = %s is off the steps of --dt %s, so it records the last "
                       "completed step",
                       timeline_format(&model->time, elapsed).text, text_number(dt).text);
            return;
        }
    }
}

bool binomial_lower(Plan *plan, Error *error) {
    if (!stepped_lower(plan, YAML_WORDS("stepped/exits.cl", "stepped/binomial.cl"), error)) {
        return false;
    }
    exits_lower(plan);
    warn_of_outputs_off_steps(plan);
    return true;
}
