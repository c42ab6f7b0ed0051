// A table of posterior draws often has columns for derived parameters, such as beta beside the R0
// from which the model calculates it. A column fixes its parameter, so a scenario that changed R0
// would leave beta as it was, and seem to have no effect.
#include "model/read/read.h"

typedef struct {
    Model *model;
    Map seen;
    const Symbol *sampled, *changed; // among those that the formula reads
} Inputs;

static void read_formulas(Inputs *inputs, const YamlNode *value);

static void read_names(Inputs *inputs, const Syntax *syntax) {
    for (size_t i = 0; i < syntax->operands.count; i++) {
        read_names(inputs, syntax_operand(syntax, i));
    }
    const Model *model = inputs->model;
    const Symbol *symbol =
        syntax->kind == SYNTAX_NAME ? model_find(model, SYMBOL_PARAMETER, syntax->name) : NULL;
    // The limit keeps a long chain of definitions from using up the stack.
    if (!symbol || map_get_name(&inputs->seen, symbol->name) != MAP_ABSENT ||
        inputs->seen.count > SYNTAX_MAX_NESTING) {
        return;
    }
    map_put_name(&inputs->seen, symbol->name, 0);
    if (symbol->versions.count > symbol->is_sampled || settings_include(model, symbol->name)) {
        inputs->changed = symbol;
    }
    if (symbol->is_sampled) {
        inputs->sampled = symbol;
    } else {
        read_formulas(inputs, symbol->yaml);
    }
}

// What is no expression reads nothing.
static void read_formulas(Inputs *inputs, const YamlNode *value) {
    Error ignored = {0};
    const Syntax *syntax =
        value && value->kind == YAML_SCALAR
            ? syntax_parse(inputs->model->arena, value->text, value->place, &ignored)
            : NULL;
    if (syntax) {
        read_names(inputs, syntax);
    }
    for (size_t i = 0; value && value->kind != YAML_SCALAR && i < value->count; i++) {
        read_formulas(inputs, value->items[i]);
    }
}

bool samples_check_derived(Model *model, Error *error) {
    for (size_t i = 0; model->study.is_posterior && i < model->symbols.count; i++) {
        const Symbol *symbol = model->symbols.items[i];
        Inputs inputs = {.model = model, .seen = {.arena = model->arena}};
        if (symbol->is_sampled) {
            read_formulas(&inputs, symbol->yaml);
        }
        if (inputs.sampled && inputs.changed) {
            return error_at(error, symbol->place,
                            "this run changes '%s', but that cannot reach '%s', which the samples "
                            "fix",
                            inputs.changed->name, symbol->name) ||
                   error_hint(error,
                              "delete the column '%s', so that it is calculated from '%s' again",
                              symbol->name, inputs.sampled->name);
        }
    }
    return true;
}
