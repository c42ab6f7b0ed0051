// Where leaps would be slower than exact steps, `tau` takes the exact method's own engine. `auto`
// also takes it for any run that is quick that way. Neither looks at the device.
#include "job/method.h"

#include <math.h>
#include <stdlib.h>

#include "engines/engines.h"
#include "plan/lower.h"
#include "plan/method_costs.h"

// A run of up to this many nanoseconds of one core is quick.
static const double QUICK = 1e10;
// Where costs are in doubt, exact steps are taken for no more people than this.
static const double FEW_PEOPLE = 1e5;

bool method_read(const Model *model, const char *given, MethodChoice *choice, Error *error) {
    const YamlNode *own = yaml_get(model->root, "method");
    int position = 0;
    if (own && !yaml_choice(own, method_names, "'method'", &position, error)) {
        return false;
    }
    const char *asked = given ? given : method_names[position];
    *choice = (MethodChoice){
        .is_auto = text_equal(asked, "auto"), .is_given = given != NULL, .is_named = given || own};
    choice->engine = engine_named(choice->is_auto ? "tau" : asked);
    return true;
}

// With an engine that a section calls for, only the method that is most like it may be named: the
// binomial one for hosts, and the exact one on a network.
static bool take_section(const Model *model, const Engine *engine, MethodChoice *choice,
                         Error *error) {
    const Engine *method = choice->engine;
    if (choice->is_named && !choice->is_auto &&
        (method->steps != engine->steps || method->continuous)) {
        const bool is_exact = engine->steps == STEPS_NONE;
        error_record(error, STATUS_INPUT, yaml_get_key(model->root, engine->section)->place,
                     "%s %s cannot run '%s': %s", choice->is_given ? "--method" : "the method",
                     method->name, engine->section,
                     is_exact ? "people on a network are simulated exactly, one by one"
                              : "hosts move in fixed steps");
        return error_hint(error, "leave %s out%s", choice->is_given ? "--method" : "'method'",
                          is_exact ? "" : ", and choose the step with --dt");
    }
    choice->engine = engine;
    choice->name = engine->name;
    return true;
}

static bool prefers_exact_steps(const MethodChoice *choice, uint64_t replicas) {
    const MethodCosts costs = estimate_method_costs(choice->sketch);
    if (costs.is_rough && costs.people > FEW_PEOPLE) {
        return false;
    }
    const bool is_quick =
        isnan(costs.exact) ? costs.people <= FEW_PEOPLE : costs.exact * (double)replicas <= QUICK;
    return !costs_favour_leaps(costs) || (choice->is_auto && is_quick);
}

bool method_settle(Model *model, uint64_t replicas, bool may_weigh, MethodChoice *choice,
                   Error *error) {
    const Engine *of_section = engine_of_section(model);
    if (of_section) {
        return take_section(model, of_section, choice, error);
    }
    const Engine *exact = engine_named("ssa");
    choice->name = choice->engine->name;
    const bool leaps = choice->engine->steps != STEPS_NONE && model->dt == 0;
    // The tests of leaps set this variable, as their models are small.
    if (leaps && (choice->is_auto || (may_weigh && !getenv("EPISIM_ALWAYS_LEAP")))) {
        choice->sketch = plan_sketch(model, exact);
        model->graph->is_built = true; // what the estimate reads can still be bound again
        choice->engine = prefers_exact_steps(choice, replicas) ? exact : choice->engine;
        model->graph->is_built = false;
    }
    choice->name = choice->is_auto ? choice->engine->name : choice->name;
    return true;
}

bool method_still_suits(const MethodChoice *choice, uint64_t replicas) {
    return !choice->sketch ||
           prefers_exact_steps(choice, replicas) == (choice->engine->steps == STEPS_NONE);
}
