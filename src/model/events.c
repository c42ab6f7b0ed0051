// Reads when each event fires.
#include <math.h>

#include "expr/build.h"
#include "model/checks.h"
#include "model/effects.h"
#include "model/expand.h"
#include "model/sections.h"
#include "model/timeline.h"

// A periodic event that fired more often than this would never let the run end.
static const double MOST_FIRINGS = 1e7;

static NodeId read_time(const Scope *scope, const YamlNode *yaml, const char *what) {
    const Subject subject = {"a time of event", scope->owner, scope_element(scope), yaml->place};
    return checks_defined(scope, &subject, expand_elapsed(scope, expand_yaml(scope, yaml, what)));
}

static bool read_times(const Scope *scope, const YamlNode *yaml, Trigger *trigger) {
    Model *model = scope->model;
    const YamlNode *list = yaml_as_sequence(model->arena, yaml);
    for (size_t i = 0; i < list->count; i++) {
        const NodeId time = read_time(scope, list->items[i], "a time in 'at'");
        if (time == NODE_NONE) {
            return false;
        }
        if (scope_element(scope) == 0 && graph_is_known(model->graph, time) &&
            !graph_has(model->graph, time, TRAIT_NONNEGATIVE)) {
            model_warn(model, list->items[i]->place, "",
                       "this time is before the start, %s, so event '%s' does not fire then",
                       timeline_format(&model->time, 0).text, scope->owner->name);
        }
        VECTOR_PUSH(model->arena, trigger->times, time);
    }
    return true;
}

static bool read_period(const Scope *scope, const YamlNode *yaml, Trigger *trigger) {
    Graph *graph = scope->model->graph;
    const YamlNode *every = yaml_get(yaml, "every");
    const YamlNode *start = yaml_get(yaml, "start");
    const YamlNode *until = yaml_get(yaml, "until");
    const Subject subject = {"the period of event", scope->owner, scope_element(scope),
                             every->place};
    NodeId period = checks_finite(scope, &subject, expand_yaml(scope, every, "'every'"));
    period = checks_require(
        scope, &subject, period, LESS(NUMBER(model_duration(scope->model) / MOST_FIRINGS), period),
        ", which is too short", "it can fire at most 10,000,000 times in a run");
    NodeId first = start ? read_time(scope, start, "'start'") : period;
    const NodeId last = until ? read_time(scope, until, "'until'") : NUMBER(INFINITY);
    // Firings before the run starts are skipped. The slack keeps those that fall on either end.
    const NodeId slack = NUMBER(1e-9);
    const NodeId skipped = UNARY(OP_CEIL, SUBTRACT(DIVIDE(NEGATE(first), period), slack));
    first = GREATEST(ADD(first, MULTIPLY(GREATEST(skipped, NODE_ZERO), period)), NODE_ZERO);
    trigger->first = first;
    trigger->period = period;
    trigger->last_firing = FLOOR(ADD(DIVIDE(SUBTRACT(last, first), period), slack));
    return trigger->last_firing != NODE_NONE;
}

static bool read_trigger(Model *model, const Symbol *symbol, int64_t element, Trigger *trigger,
                         Error *error) {
    const YamlNode *yaml = symbol->yaml;
    Binding bindings[MAX_RANK];
    Scope scope =
        scope_of_element(scope_outermost(model, symbol, CONTEXT_CURRENT, error), element, bindings);
    *trigger = (Trigger){.condition = NODE_NONE, .first = NODE_NONE};
    trigger->pending = model_add_cell(model, DEPENDS_SCRATCH, TRAIT_FINITE | TRAIT_BOOLEAN);
    trigger->firings = model_add_cell(model, DEPENDS_EPOCH, TRAIT_FINITE);
    if (yaml_get(yaml, "when")) {
        trigger->condition =
            graph_truth(model->graph, expand_yaml(&scope, yaml_get(yaml, "when"), "'when'"));
        return trigger->condition != NODE_NONE;
    }
    scope.context = CONTEXT_PARAMETER;
    scope.checks = &model->start_checks;
    return yaml_get(yaml, "at") ? read_times(&scope, yaml_get(yaml, "at"), trigger)
                                : read_period(&scope, yaml, trigger);
}

static bool check_keys(const Symbol *symbol, const char *what, Error *error) {
    const YamlNode *yaml = symbol->yaml;
    if (!yaml_check_keys(yaml,
                         YAML_WORDS("at", "every", "when", "start", "until", "once", "set", "move"),
                         what, error)) {
        return false;
    }
    if (!!yaml_get(yaml, "at") + !!yaml_get(yaml, "every") + !!yaml_get(yaml, "when") != 1) {
        return error_at(error, symbol->place, "%s needs exactly one of 'at', 'every' and 'when'",
                        what);
    }
    for (const char *const *key = YAML_WORDS("start", "until"); *key; key++) {
        if (yaml_get(yaml, *key) && !yaml_get(yaml, "every")) {
            return error_at(error, yaml_get_key(yaml, *key)->place, "'%s' goes with 'every'", *key);
        }
    }
    return yaml_get(yaml, "set") || yaml_get(yaml, "move") ||
           error_at(error, symbol->place, "%s does nothing: it needs 'set' or 'move'", what);
}

static bool read_event(Model *model, Symbol *symbol, Error *error) {
    const YamlNode *once = yaml_get(symbol->yaml, "once");
    Event event = {.symbol = symbol};
    if (!symbol_prepare(model, symbol, error) ||
        !check_keys(symbol, text_format(model->arena, "event '%s'", symbol->name), error) ||
        (once && !yaml_boolean(once, "'once'", &event.once, error))) {
        return false;
    }
    event.triggers = ARENA_NEW(model->arena, Trigger, symbol->elements);
    for (int64_t element = 0; element < symbol->elements; element++) {
        if (!read_trigger(model, symbol, element, &event.triggers[element], error)) {
            return false;
        }
    }
    const bool ok = effects_read(model, &event, error);
    VECTOR_PUSH(model->arena, model->events, event);
    return ok;
}

bool events_read(Model *model, Error *error) {
    return model_each_symbol(model, SYMBOL_EVENT, read_event, error);
}
