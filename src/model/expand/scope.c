// A scope is a chain of the indices that are bound, innermost first, each on its binder's stack
// frame. A name without subscripts takes the index that runs over each of its dimensions, and it is
// an error if there is none or more than one. An index hides a symbol of the same name.
#include "model/expand/expand.h"
#include "model/people.h"

Scope scope_outermost(Model *model, const Symbol *owner, Context context, Error *error) {
    Scope scope = {
        .model = model, .owner = owner, .context = context, .occasion = NODE_NONE, .error = error};
    const SymbolKind kind = owner ? owner->kind : SYMBOL_KINDS;
    if (kind >= SYMBOL_PARAMETER && kind <= SYMBOL_VARIABLE) {
        scope.occasion = NODE_ZERO;
        scope.checks = &model->start_checks;
    } else if (kind == SYMBOL_OUTPUT || kind == SYMBOL_OBSERVATION) {
        scope.occasion = model->output_index;
        scope.checks = &model->output_checks;
    }
    return scope;
}

Scope scope_of_element(Scope scope, int64_t element, Binding storage[MAX_RANK]) {
    const Symbol *owner = scope.owner;
    for (size_t i = 0; i < symbol_rank(owner); i++) {
        storage[i] = (Binding){
            .name = owner->binders.items[i].name,
            .binder = &owner->binders.items[i],
            .dimension = owner->axes[i],
            .position = element == POSITION_UNBOUND ? element : symbol_position(owner, element, i),
            .stratum = i >= owner->own_rank,
            .outer = scope.bindings};
        scope.bindings = &storage[i];
    }
    return scope;
}

Scope scope_within(const Scope *scope, Context context) {
    Scope inner = *scope;
    inner.context = context;
    return inner;
}

Scope scope_exact(const Scope *scope) {
    return scope_within(scope, scope->context == CONTEXT_RATE ? CONTEXT_CURRENT : scope->context);
}

static Symbol *find_kind(const Model *model, SymbolKind kind, const char *name, Place place,
                         Error *error) {
    Symbol *symbol = model_find(model, kind, name);
    if (symbol && symbol->kind == kind) {
        symbol->used = true;
        return symbol;
    }
    Suggestion suggestion = {.typed = name};
    model_offer_names(model, kind, kind, &suggestion);
    error_record(error, STATUS_INPUT, place, "'%s' is not a %s", name, symbol_noun(kind));
    error_record_hint(error, "declare it under '%s'", symbol_section(kind));
    error_suggest(error, &suggestion);
    return NULL;
}

bool binding_open(Model *model, const Binder *binder, Binding *binding, Error *error) {
    *binding = (Binding){.name = binder->name, .binder = binder, .position = POSITION_UNBOUND};
    for (size_t i = 0; i < binder->members.count; i++) {
        const Syntax *member = binder->members.items[i];
        if (!find_kind(model, SYMBOL_COMPARTMENT, member->name, member->place, error)) {
            return false;
        }
    }
    if (binder->range) {
        Symbol *symbol = find_kind(model, SYMBOL_DIMENSION, binder->range, binder->place, error);
        if (!symbol || !symbol_prepare(model, symbol, error)) {
            return false;
        }
        binding->dimension = &symbol->dimension;
    }
    return true;
}

int64_t binding_extent(const Binding *binding) {
    return (int64_t)(binding->dimension ? binding->dimension->axis.count
                                        : binding->binder->members.count);
}

const Binding *scope_binding(const Scope *scope, const char *name) {
    const Binding *binding = scope->bindings;
    while (binding && !text_equal(binding->name, name)) {
        binding = binding->outer;
    }
    return binding;
}

Symbol *scope_symbol(const Scope *scope, const char *name) {
    const Binding *binding = scope_binding(scope, name);
    if (binding) {
        if (!binding->binder || binding->dimension || binding->position == POSITION_UNBOUND) {
            return NULL;
        }
        name = binding->binder->members.items[binding->position]->name;
    }
    Symbol *symbol = model_find(scope->model, SYMBOL_PARAMETER, name);
    // An outcome may share its name with what it summarises, and is meant only outside peak().
    if (scope->context == CONTEXT_OUTCOME && (!symbol || symbol->kind > SYMBOL_PARAMETER)) {
        Symbol *outcome = model_find(scope->model, SYMBOL_OUTCOME, name);
        return outcome && outcome != scope->owner ? outcome : symbol;
    }
    return versions_seen_by(symbol, scope->owner);
}

const Binding *scope_stratum(const Scope *scope, const Symbol *symbol, size_t axis) {
    for (size_t later = axis + 1; later < symbol_rank(symbol); later++) {
        if (symbol->axes[later] == symbol->axes[axis]) {
            return NULL;
        }
    }
    const Binding *binding = scope->bindings;
    while (binding && !(binding->stratum && binding->dimension == symbol->axes[axis])) {
        binding = binding->outer;
    }
    return binding;
}

// Whether an inner index has taken this one's name, as in `sum(I for age in age)`.
static bool is_shadowed(const Scope *scope, const Binding *binding) {
    const Binding *visible = scope_binding(scope, binding->name);
    return visible != binding && (!visible->binder || visible->binder->of_sum);
}

// A symbol that has a dimension twice takes two indices over it in their order.
const Binding *scope_implied(const Scope *scope, const Symbol *symbol, size_t axis, int *rivals) {
    const Dimension *dimension = symbol->axes[axis];
    int axes = 0;
    int later_axes = 0;
    for (size_t i = 0; i < symbol_rank(symbol); i++) {
        axes += symbol->axes[i] == dimension;
        later_axes += symbol->axes[i] == dimension && i > axis;
    }
    int found = 0;
    const Binding *match = NULL;
    for (const Binding *binding = scope->bindings; binding; binding = binding->outer) {
        if (dimension && binding->dimension == dimension && !is_shadowed(scope, binding)) {
            match = found++ == later_axes ? binding : match;
        }
    }
    if (rivals) {
        *rivals = found;
    }
    return found == axes ? match : NULL;
}

bool scope_subscripts(const Scope *scope, const Syntax *reference, const Symbol *symbol,
                      const Syntax *subscripts[MAX_RANK]) {
    const size_t given = reference->operands.count;
    size_t wanted = 0;
    for (size_t axis = 0; axis < symbol_rank(symbol); axis++) {
        const bool implied =
            given == 0 || (given != symbol_rank(symbol) && scope_stratum(scope, symbol, axis));
        subscripts[axis] = !implied && wanted < given ? syntax_operand(reference, wanted) : NULL;
        wanted += !implied;
    }
    if (wanted != given) {
        return error_at(scope->error, reference->place, "'%s' takes %zu %s, not %zu", symbol->name,
                        wanted, wanted == 1 ? "index" : "indices", given);
    }
    return true;
}

int64_t scope_element(const Scope *scope) {
    int64_t element = 0;
    int64_t stride = 1;
    for (const Binding *binding = scope->bindings; binding; binding = binding->outer) {
        if (binding->binder && !binding->binder->of_sum) {
            element += binding->position * stride;
            stride *= binding_extent(binding);
        }
    }
    return element;
}

// Parsing, with the check that every name means something.

static bool check(const Scope *scope, const Syntax *syntax);

static void suggest_name(const Scope *scope, const char *name) {
    const Model *model = scope->model;
    Suggestion suggestion = {.typed = name};
    for (const Binding *binding = scope->bindings; binding; binding = binding->outer) {
        suggestion_offer(&suggestion, binding->name);
    }
    model_offer_names(model, SYMBOL_DIMENSION, SYMBOL_OUTPUT, &suggestion);
    if (scope->context == CONTEXT_OUTCOME) {
        model_offer_names(model, SYMBOL_OUTCOME, SYMBOL_OUTCOME, &suggestion);
    }
    error_record_hint(scope->error, "declare it under 'parameters', 'compartments' or 'define'");
    error_suggest(scope->error, &suggestion);
    for (size_t i = 0; i < model->symbols.count; i++) {
        if (map_get_name(&model->symbols.items[i]->dimension.positions, name) != MAP_ABSENT) {
            error_record_hint(scope->error, "a label goes in quotes: \"%s\"", name);
        }
    }
    if (model_find(model, SYMBOL_TRANSITION, name)) {
        error_record_hint(scope->error, "an output can count how often it happens, with count(%s)",
                          name);
    } else if (model_find(model, SYMBOL_OUTCOME, name)) {
        error_record_hint(scope->error, "it is an outcome, which only other outcomes can read");
    }
}

static bool check_name(const Scope *scope, const Syntax *syntax) {
    Symbol *symbol = scope_symbol(scope, syntax->name);
    if (symbol) {
        symbol->used |= symbol != scope->owner;
    } else if (!scope_binding(scope, syntax->name) && !text_equal(syntax->name, "t") &&
               !text_equal(syntax->name, "pi") &&
               people_find(scope->model, syntax->name) == NODE_NONE) {
        error_record(scope->error, STATUS_INPUT, syntax->place, "unknown name '%s'", syntax->name);
        suggest_name(scope, syntax->name);
        if (text_equal(syntax->name, "time")) {
            error_record_hint(scope->error, "the time is called t");
        }
        return false;
    }
    return true;
}

static bool check_operands(const Scope *scope, const Syntax *syntax) {
    for (size_t i = 0; i < syntax->operands.count; i++) {
        if (!check(scope, syntax_operand(syntax, i))) {
            return false;
        }
    }
    return true;
}

static bool check_sum(const Scope *scope, const Syntax *sum, size_t bound) {
    if (bound == sum->binders.count) {
        return check_operands(scope, sum);
    }
    if (bound == MAX_RANK) {
        return error_at(scope->error, sum->place, "this sum has more than %d indices", MAX_RANK);
    }
    Binding binding;
    if (!binding_open(scope->model, &sum->binders.items[bound], &binding, scope->error)) {
        return false;
    }
    Scope inner = *scope;
    binding.outer = scope->bindings;
    inner.bindings = &binding;
    return check_sum(&inner, sum, bound + 1);
}

// The value in accrued() can read the indices of its transition or event.
static bool check_counting_call(const Scope *scope, const Syntax *call) {
    const Syntax *name = syntax_operand(call, 0);
    Symbol *process =
        name->kind == SYNTAX_NAME ? model_find(scope->model, SYMBOL_TRANSITION, name->name) : NULL;
    if (!check_operands(scope, name)) {
        return false;
    }
    if (text_equal(call->name, "recent")) {
        return check(scope, syntax_operand(call, call->operands.count - 1));
    }
    if (!process || !text_equal(call->name, "accrued") || scope->context < CONTEXT_OUTPUT) {
        return true;
    }
    Binding bindings[MAX_RANK];
    Scope inner = *scope;
    inner.owner = process;
    inner = scope_of_element(inner, POSITION_UNBOUND, bindings);
    inner.owner = scope->owner;
    return check(&inner, syntax_operand(call, call->operands.count - 1));
}

static bool check(const Scope *scope, const Syntax *syntax) {
    switch (syntax->kind) {
    case SYNTAX_NAME:
        return (!syntax->count || check(scope, syntax->count)) && check_name(scope, syntax) &&
               check_operands(scope, syntax);
    case SYNTAX_SUM:
        return check_sum(scope, syntax, 0);
    case SYNTAX_CALL:
        if (!functions_check(scope, syntax)) {
            return false;
        }
        if (text_equal(syntax->name, "neighbours")) { // its second argument names a layer
            return check(scope, syntax_operand(syntax, 0));
        }
        return functions_counts(syntax)
                   ? check_counting_call(scope, syntax)
                   : contacts_is_size(scope, syntax) || check_operands(scope, syntax);
    default:
        return check_operands(scope, syntax);
    }
}

bool names_check_operands(const Scope *scope, const Syntax *call) {
    return check_operands(scope, call);
}

typedef const Syntax *(*Parse)(Arena *, const char *, Place, Error *);

static const Syntax *parse_once(const Scope *scope, const YamlNode *yaml, const char *what,
                                Parse parse) {
    Model *model = scope->model;
    Expansion *expansion = &model->expansion;
    // Through an alias, one scalar may stand in several entries.
    const uintptr_t key[] = {(uintptr_t)yaml, (uintptr_t)scope->owner, parse == syntax_parse};
    const int known = map_get(&expansion->formulas, key, sizeof key);
    if (known != MAP_ABSENT) {
        return expansion->parsed.items[known];
    }
    if (!yaml_expect(yaml, YAML_SCALAR, what, scope->error)) {
        return NULL;
    }
    const Syntax *syntax = parse(model->arena, yaml->text, yaml->place, scope->error);
    if (!syntax || !check(scope, syntax)) {
        return NULL;
    }
    map_put(&expansion->formulas, key, sizeof key, (int)expansion->parsed.count);
    VECTOR_PUSH(model->arena, expansion->parsed, syntax);
    return syntax;
}

const Syntax *names_parse(const Scope *scope, const YamlNode *yaml, const char *what) {
    return parse_once(scope, yaml, what, syntax_parse);
}

const Syntax *names_parse_side(const Scope *scope, const YamlNode *yaml, const char *what) {
    return parse_once(scope, yaml, what, syntax_parse_side);
}

// The answer only chooses how a product is grouped, so it may give up when `steps` run out.
static bool reads_state(const Scope *scope, const Syntax *syntax, int *steps) {
    if (--*steps < 0 || functions_counts(syntax)) {
        return true;
    }
    const Binding *binding =
        syntax->kind == SYNTAX_NAME ? scope_binding(scope, syntax->name) : NULL;
    if (binding) {
        return binding->binder && !binding->dimension;
    }
    Symbol *symbol = syntax->kind == SYNTAX_NAME ? scope_symbol(scope, syntax->name) : NULL;
    if (symbol && symbol->kind == SYMBOL_DEFINE) {
        Error ignored; // whoever reads the definition will meet its error again
        const Scope inner = scope_outermost(scope->model, symbol, CONTEXT_CURRENT, &ignored);
        return !symbol_prepare(scope->model, symbol, &ignored) || symbol->tabulated ||
               reads_state(&inner, symbol->formula, steps);
    }
    if (symbol) {
        return symbol->kind == SYMBOL_COMPARTMENT || symbol->kind >= SYMBOL_OUTPUT;
    }
    for (size_t i = 0; i < syntax->operands.count; i++) {
        if (reads_state(scope, syntax_operand(syntax, i), steps)) {
            return true;
        }
    }
    return false;
}

bool names_read_state(const Scope *scope, const Syntax *syntax) {
    int steps = 1000;
    return reads_state(scope, syntax, &steps);
}
