// Reads `W: {initial: ..., change: ..., noise: ...}`, which stands for dW = change dt + noise dB.
// src/plan/continuous.c solves it.
#include "model/continuous.h"

#include "model/read/read.h"

bool continuous_declare(Model *model, Symbol *symbol, Error *error) {
    const YamlNode *entry = symbol->yaml;
    const char *what = text_format(model->arena, "continuous state '%s'", symbol->name);
    if (entry->kind != YAML_MAPPING || entry->count == 0) {
        error_record(error, STATUS_INPUT, symbol->place, "%s needs an equation", what);
        return error_hint(error, "write it as in %s: {initial: 0, change: I - 0.1 * %s}",
                          symbol->name, symbol->name);
    }
    if (!yaml_check_keys(entry, YAML_WORDS("initial", "change", "noise"), what, error) ||
        (!yaml_get(entry, "noise") && !yaml_require(entry, "change", what, error))) {
        return false;
    }
    const YamlNode zero = {.kind = YAML_SCALAR, .place = symbol->place, .text = "0"};
    const YamlNode *initial = yaml_get(entry, "initial");
    symbol->equation = entry;
    symbol->yaml = initial ? initial : arena_copy(model->arena, &zero, 1, sizeof zero);
    return true;
}

// A term that is left out is 0.
static NodeId expand_term(const Scope *scope, const char *key, const char *what) {
    const YamlNode *yaml = yaml_get(scope->owner->equation, key);
    const NodeId term = yaml ? expand_yaml(scope, yaml, what) : NODE_ZERO;
    if (yaml && term != NODE_NONE && graph_depends(scope->model->graph, term, DEPENDS_HOST)) {
        return density_refuse(scope, yaml->place);
    }
    return term;
}

static bool read_element(Model *model, const Symbol *symbol, int64_t element, Error *error) {
    Binding bindings[MAX_RANK];
    Scope scope =
        scope_of_element(scope_outermost(model, symbol, CONTEXT_CURRENT, error), element, bindings);
    scope.occasion = NODE_NONE;
    ContinuousState state = {symbol, element, model->cells.items[symbol->first_cell + element],
                             .path = NODE_NONE};
    state.change = expand_term(&scope, "change", "'change'");
    state.noise = expand_term(&scope, "noise", "'noise'");
    if (state.change == NODE_NONE || state.noise == NODE_NONE) {
        return false;
    }
    scope.salt = 1; // its initial value may draw too
    state.site = state.noise == NODE_ZERO ? 0 : draws_site(&scope, 0);
    VECTOR_PUSH(model->arena, model->continuous_states, state);
    return true;
}

static bool read_state(Model *model, Symbol *symbol, Error *error) {
    const YamlNode *noise = yaml_get(symbol->equation, "noise");
    if (noise && !(model->dt > 0)) {
        error_record(error, STATUS_INPUT, noise->place,
                     "'noise' is drawn once in each step of 'dt', but the model has no 'dt'");
        return error_hint(error, "add a line such as 'dt: 0.1', or give --dt");
    }
    model->has_noise |= noise != NULL;
    for (int64_t element = 0; symbol->equation && element < symbol->elements; element++) {
        if (!read_element(model, symbol, element, error)) {
            return false;
        }
    }
    return true;
}

bool continuous_read(Model *model, Error *error) {
    return model_each_symbol(model, SYMBOL_VARIABLE, read_state, error);
}
