// Finds the element that a name with its subscripts means, and that element's value. A value is
// expanded once for each context and then remembered, so definitions that read each other cost no
// more than their number. An element that is met again while it is being expanded is a cycle.
#include <math.h>

#include "model/expand/expand.h"
#include "model/people.h"
#include "model/state.h"

static bool same_labels(const JoinAxis *a, const JoinAxis *b) {
    size_t same = 0;
    while (a->count == b->count && same < a->count &&
           text_equal(a->labels[same], b->labels[same])) {
        same++;
    }
    return same == a->count;
}

// Catches S[patch, age] for S[age, patch]. Any other index is simply a position.
static bool is_misplaced(const Dimension *given, const Symbol *symbol, size_t axis) {
    const Dimension *wanted = symbol->axes[axis];
    if (given == wanted) {
        return false;
    }
    if (given->axis.labels && wanted->axis.labels) {
        return !same_labels(&given->axis, &wanted->axis);
    }
    bool elsewhere = false;
    for (size_t other = 0; other < symbol_rank(symbol); other++) {
        elsewhere |= symbol->axes[other] == given;
    }
    return elsewhere;
}

static int64_t implied_position(const Scope *scope, const Syntax *reference, const Symbol *symbol,
                                size_t axis) {
    int rivals = 0;
    const Binding *binding = scope_implied(scope, symbol, axis, &rivals);
    if (binding) {
        return binding->position;
    }
    const char *dimension = symbol->axes[axis]->axis.name;
    error_record(scope->error, STATUS_INPUT, reference->place,
                 rivals ? "it is not clear which '%s' is meant for '%s'"
                        : "nothing here says which '%s' is meant for '%s'",
                 dimension, symbol->name);
    if (rivals) {
        error_record_hint(scope->error, "write its indices out, as in %s[...]", symbol->name);
    } else {
        Arena *arena = scope->model->arena;
        const Source *source = reference->place.source;
        const bool has_entry = scope->owner && !(source && text_equal(source->name, "--given"));
        error_record_hint(
            scope->error, "%spick one as in %s, or write total(%s)",
            has_entry ? text_format(arena, "add [%s] to this entry's name, ", dimension) : "",
            symbol_element_name(arena, symbol, 0), symbol->name);
    }
    return ELEMENT_ERROR;
}

int64_t elements_position(const Scope *scope, const Syntax *reference, const Symbol *symbol,
                          size_t axis, const Syntax *subscript) {
    const Graph *graph = scope->model->graph;
    const Dimension *dimension = symbol->axes[axis];
    if (!subscript) {
        return implied_position(scope, reference, symbol, axis);
    }
    if (subscript->kind == SYNTAX_LABEL) {
        return dimension_find(dimension, subscript->name, subscript->place, scope->error);
    }
    const Binding *index = syntax_is_bare(subscript) ? scope_binding(scope, subscript->name) : NULL;
    if (index && index->dimension && is_misplaced(index->dimension, symbol, axis)) {
        expand_fail(scope, subscript->place, "",
                    "'%s' runs over '%s', but index %zu of '%s' is '%s'", index->name,
                    index->dimension->axis.name, axis + 1, symbol->name, dimension->axis.name);
        return ELEMENT_ERROR;
    }
    const NodeId node = expand_exactly(scope, subscript);
    if (node == NODE_NONE || !expand_is_fixed(scope, node, subscript->place, "an index")) {
        return ELEMENT_ERROR;
    }
    const double value = graph_is_constant(graph, node) ? graph_value(graph, node) : NAN;
    if (!(fabs(value - round(value)) <= 1e-9)) {
        expand_fail(scope, subscript->place, "",
                    "this index of '%s' is not a constant whole number", symbol->name);
        return ELEMENT_ERROR;
    }
    const bool inside = round(value) >= 1 && round(value) <= (double)symbol->extents[axis];
    return inside ? (int64_t)round(value) - 1 : ELEMENT_OUTSIDE;
}

int64_t elements_locate(const Scope *scope, const Syntax *reference, Symbol *symbol) {
    const Syntax *subscripts[MAX_RANK];
    if (!symbol_prepare(scope->model, symbol, scope->error) ||
        !scope_subscripts(scope, reference, symbol, subscripts)) {
        return ELEMENT_ERROR;
    }
    int64_t element = 0;
    for (size_t axis = 0; axis < symbol_rank(symbol); axis++) {
        const int64_t position =
            elements_position(scope, reference, symbol, axis, subscripts[axis]);
        if (position < 0) {
            return position;
        }
        element = element * symbol->extents[axis] + position;
    }
    return element;
}

static NodeId report_outside(const Scope *scope, const Syntax *reference, const Symbol *symbol) {
    Text where = {.arena = scope->model->arena};
    for (const Binding *binding = scope->bindings; binding; binding = binding->outer) {
        if (binding->dimension) {
            text_printf(&where, "%s %s is %s", where.length ? "," : " where", binding->name,
                        dimension_label(where.arena, binding->dimension, binding->position));
        }
    }
    return expand_fail(scope, reference->place,
                       "positions count from 1; guard an end as in if(age > 1, S[age - 1], 0)",
                       "this reads '%s' outside its dimensions%s", symbol->name,
                       text_string(&where));
}

NodeId elements_expand(const Scope *scope, const Syntax *reference) {
    Symbol *symbol = scope_symbol(scope, reference->name);
    if (symbol->kind == SYMBOL_DIMENSION) {
        return expand_fail(scope, reference->place,
                           "put it in the brackets of this entry's name, or sum over it",
                           "dimension '%s' has no current position here", symbol->name);
    }
    const int64_t element = elements_locate(scope, reference, symbol);
    if (element == ELEMENT_OUTSIDE) {
        return report_outside(scope, reference, symbol);
    }
    return element < 0 ? NODE_NONE : elements_read(scope, reference, symbol, element);
}

bool elements_may_read_time(const Scope *scope, const Syntax *reference) {
    if (scope->context == CONTEXT_PARAMETER) {
        expand_fail(scope, reference->place, "what changes belongs under 'define'",
                    "'%s' changes during a run, so a parameter or another constant cannot read it",
                    reference->name);
    } else if (scope->context == CONTEXT_OUTCOME) {
        expand_fail(scope, reference->place,
                    "put it inside final(), peak(), peak_time(), integral(), at() or first_time()",
                    "'%s' changes during a run, but an outcome is one number", reference->name);
    }
    return scope->error->status == STATUS_OK;
}

static NodeId report_cycle(const Scope *scope, size_t first) {
    const Model *model = scope->model;
    const struct Reading *reading = model->expansion.reading.items;
    Text cycle = {.arena = model->arena};
    for (size_t i = first; i <= model->expansion.reading.count; i++) {
        const struct Reading *step = &reading[i < model->expansion.reading.count ? i : first];
        text_printf(&cycle, "%s%s", i > first ? " -> " : "",
                    symbol_element_name(model->arena, step->symbol, step->element));
    }
    return expand_fail(scope, reading[first].symbol->place, "",
                       "these are defined by each other, in a cycle: %s", text_string(&cycle));
}

// Parameters and initial values are data for the kernel, so that changing one compiles nothing.
// Only the zeros of tables stay literal, and vanish with all that they multiply.
static NodeId finish_value(const Scope *scope, Symbol *symbol, int64_t element, NodeId value,
                           Place place) {
    Graph *graph = scope->model->graph;
    if (value != NODE_NONE && symbol->kind == SYMBOL_OUTCOME) {
        return outcomes_finish(scope->model, value);
    }
    if (value == NODE_NONE || symbol->kind > SYMBOL_VARIABLE) {
        return value;
    }
    const Subject subject = {symbol->kind == SYMBOL_PARAMETER ? "parameter"
                                                              : "the initial value of",
                             symbol, element, place};
    if (symbol->kind == SYMBOL_COMPARTMENT) {
        // A study's version of a compartment has no cells of its own.
        const Symbol *original = model_find(scope->model, symbol->kind, symbol->name);
        value = people_initial_value(scope->model, original, element, value);
        value = checks_count(scope, &subject, value, original->chains[element].whole);
    } else {
        value = (symbol->kind == SYMBOL_VARIABLE ? checks_finite : checks_defined)(scope, &subject,
                                                                                   value);
    }
    const bool is_open = scope->model->options.is_open && symbol->kind == SYMBOL_PARAMETER;
    if (value == NODE_NONE || graph_node(graph, value)->op != OP_LITERAL ||
        (value == NODE_ZERO && symbol_rank(symbol) > 0 &&
         !(is_open && values_find(symbol, element)))) {
        return value;
    }
    const NodeId leaf = graph_parameter(graph, graph_value(graph, value));
    VECTOR_PUSH(scope->model->arena, symbol->leaves, leaf);
    if (is_open) {
        graph_open(graph, leaf, TRAIT_FINITE, false);
    }
    return leaf;
}

static NodeId expand_entry(const Scope *outermost, Symbol *symbol, int64_t element) {
    Binding bindings[MAX_RANK];
    Scope scope = scope_of_element(*outermost, element, bindings);
    // An entry that a forecast takes from its origin is still read, for its mistakes and its names.
    Checks unneeded = {0};
    const size_t draws = symbol->draws;
    scope.checks = origin_replaces(scope.model, symbol, false) ? &unneeded : scope.checks;
    const Item *item = values_find(symbol, element);
    const Syntax *formula = item ? item->formula : symbol->formula;
    const NodeId value = symbol->swept_elements ? symbol->swept_elements[element]
                         : symbol->sweep        ? symbol->swept
                         : formula              ? expand(&scope, formula)
                                   : graph_literal(scope.model->graph, item ? item->number : 0);
    if (value != NODE_NONE && origin_replaces(scope.model, symbol, symbol->draws > draws)) {
        return origin_value(scope.model, symbol, element, scope.error);
    }
    return finish_value(&scope, symbol, element, value,
                        formula && symbol->tabulated ? formula->place : symbol->yaml->place);
}

static NodeId define(Model *model, Symbol *symbol, int64_t element, Context context, Error *error) {
    enum { UNDER_WAY = -2 };
    Expansion *expansion = &model->expansion;
    const Scope scope = scope_outermost(model, symbol, context, error);
    const int64_t key[] = {(int64_t)symbol->id << 8 | context, element};
    NodeId value = map_get(&expansion->elements, key, sizeof key);
    if (value == UNDER_WAY) {
        size_t first = expansion->reading.count - 1;
        while (expansion->reading.items[first].symbol != symbol ||
               expansion->reading.items[first].element != element) {
            first--;
        }
        return report_cycle(&scope, first);
    }
    if (value == MAP_ABSENT) {
        map_put(&expansion->elements, key, sizeof key, UNDER_WAY);
        VECTOR_PUSH(model->arena, expansion->reading, (struct Reading){symbol, element});
        value = expand_entry(&scope, symbol, element);
        expansion->reading.count--;
        map_put(&expansion->elements, key, sizeof key, value == NODE_NONE ? MAP_ABSENT : value);
    }
    return value;
}

// Series are read at `time`.
static NodeId define_at(Model *model, Symbol *symbol, int64_t element, NodeId time, Error *error) {
    if (symbol->versions.count == 0) {
        return symbol->series ? series_read(model, symbol, element, time)
                              : define(model, symbol, element, values_context(symbol), error);
    }
    const int64_t key[] = {~symbol->id, element, time};
    NodeId merged = map_get(&model->expansion.elements, key, sizeof key);
    if (merged != MAP_ABSENT) {
        return merged;
    }
    Arena scratch = {0};
    VersionValues values = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < symbol->versions.count; i++) {
        Symbol *version = symbol->versions.items[i];
        if (versions_is_used(model, version)) {
            const NodeId value = define_at(model, version, element, time, error);
            VECTOR_PUSH(&scratch, values, (VersionValue){version->overruled, value});
            ok = value != NODE_NONE;
        }
    }
    merged = ok ? versions_merge(model->graph, values) : NODE_NONE;
    map_put(&model->expansion.elements, key, sizeof key, merged);
    arena_free(&scratch);
    return merged;
}

NodeId elements_define(Model *model, Symbol *symbol, int64_t element, Error *error) {
    return define_at(model, symbol, element, NODE_TIME, error);
}

static NodeId read_changing(const Scope *scope, Symbol *symbol, int64_t element) {
    Model *model = scope->model;
    const bool initial = scope->context == CONTEXT_INITIAL;
    if (symbol->series) {
        return define_at(model, symbol, element, initial ? NODE_ZERO : NODE_TIME, scope->error);
    }
    if (initial || symbol->kind == SYMBOL_OUTPUT) {
        return elements_define(model, symbol, element, scope->error);
    }
    return symbol->kind == SYMBOL_COMPARTMENT ? symbol->chains[element].total
                                              : model->cells.items[symbol->first_cell + element];
}

NodeId elements_read(const Scope *scope, const Syntax *reference, Symbol *symbol, int64_t element) {
    const Context context = scope->context;
    if (symbol->kind == SYMBOL_DEFINE) {
        return define(scope->model, symbol, element,
                      context == CONTEXT_OUTPUT ? CONTEXT_CURRENT : context, scope->error);
    }
    if (symbol->kind == SYMBOL_OUTCOME || (symbol->kind == SYMBOL_PARAMETER && !symbol->series)) {
        return elements_define(scope->model, symbol, element, scope->error);
    }
    if (symbol->kind == SYMBOL_OBSERVATION) {
        return expand_fail(scope, reference->place,
                           "an output can draw from the same law, as in poisson(rho * I)",
                           "'%s' is an observation, which no expression can read", symbol->name);
    }
    if (symbol->kind == SYMBOL_OUTPUT && context < CONTEXT_OUTPUT) {
        return expand_fail(
            scope, reference->place, "what the model itself reads belongs under 'define'",
            "'%s' is an output, which only outputs and outcomes can read", symbol->name);
    }
    return elements_may_read_time(scope, reference) ? read_changing(scope, symbol, element)
                                                    : NODE_NONE;
}

// All the values of a symbol.

typedef struct {
    Symbol *symbol;
    VECTOR(int64_t) elements;
    Nodes nodes;
} Listing;

static NodeId read_element(const Scope *scope, Symbol *symbol, int64_t element) {
    const Syntax reference = {.name = symbol->name, .place = symbol->place};
    return elements_read(scope, &reference, symbol, element);
}

static size_t count_value(const Scope *scope, int64_t element, void *symbol) {
    const NodeId node = read_element(scope, symbol, element);
    return node != NODE_ZERO && node != NODE_NONE;
}

static bool refuse_too_many(const Scope *scope) {
    error_record(scope->error, STATUS_INPUT, scope->owner->place, "'%s' has more than %s values",
                 scope->owner->name, text_count(MODEL_MAX_ELEMENTS).text);
    return error_hint(scope->error, "if most of its values are zero, list only the others in a "
                                    "sparse table, with 'default: 0'");
}

static bool list_element(const Scope *scope, int64_t element, Listing *listing) {
    const NodeId node = read_element(scope, listing->symbol, element);
    if (node == NODE_ZERO || node == NODE_NONE) {
        return node == NODE_ZERO;
    }
    VECTOR_PUSH(scope->model->arena, listing->elements, element);
    VECTOR_PUSH(scope->model->arena, listing->nodes, node);
    return listing->nodes.count <= MODEL_MAX_ELEMENTS || refuse_too_many(scope);
}

static const Syntax *gate_of(const Symbol *symbol) {
    return symbol->kind == SYMBOL_PARAMETER && !symbol->tabulated ? symbol->formula : NULL;
}

static bool check_sampled_size(Model *model, Symbol *symbol, Error *error) {
    const Scope scope = scope_outermost(model, symbol, CONTEXT_OUTPUT, error);
    return symbol->elements <= MODEL_MAX_ELEMENTS ||
           instances_least_yield(scope, gate_of(symbol), count_value, symbol) <=
               MODEL_MAX_ELEMENTS ||
           refuse_too_many(&scope);
}

static bool visit_element(const Scope *scope, int64_t element, void *context) {
    Listing *listing = context;
    const bool was_small = listing->nodes.count < MODEL_SAMPLED_AT;
    return list_element(scope, element, listing) &&
           (!was_small || listing->nodes.count < MODEL_SAMPLED_AT ||
            check_sampled_size(scope->model, listing->symbol, scope->error));
}

// Only what one of the versions lists is looked at, so sparse tables stay sparse.
static bool list_versions(const Scope *scope, Listing *listing) {
    const Versions *versions = &listing->symbol->versions;
    Arena scratch = {0};
    VECTOR(int64_t) all = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < versions->count; i++) {
        Quantity own = {0};
        ok = !versions_is_used(scope->model, versions->items[i]) ||
             quantity_read(scope->model, versions->items[i], &own, scope->error);
        for (size_t k = 0; k < own.count; k++) {
            VECTOR_PUSH(&scratch, all, own.elements[k]);
        }
    }
    instances_sort(all.items, all.count);
    for (size_t i = 0; ok && i < all.count; i++) {
        ok = (i > 0 && all.items[i] == all.items[i - 1]) ||
             list_element(scope, all.items[i], listing);
    }
    arena_free(&scratch);
    return ok;
}

static bool list_elements(const Scope *scope, Listing *listing) {
    const Symbol *symbol = listing->symbol;
    if (symbol->kind == SYMBOL_PARAMETER && symbol->versions.count > 0) {
        return list_versions(scope, listing);
    }
    if (symbol->kind == SYMBOL_PARAMETER && symbol->tabulated && !symbol->formula &&
        !symbol->series) {
        for (size_t i = 0; i < symbol->items.count; i++) {
            if (!list_element(scope, symbol->items.items[i].element, listing)) {
                return false;
            }
        }
        return true;
    }
    return instances_of_owner(*scope, gate_of(symbol), visit_element, listing);
}

bool quantity_read(Model *model, Symbol *symbol, Quantity *quantity, Error *error) {
    const Scope scope = scope_outermost(model, symbol, CONTEXT_OUTPUT, error);
    Listing listing = {.symbol = symbol};
    if (!symbol_prepare(model, symbol, error) || !list_elements(&scope, &listing)) {
        return false;
    }
    *quantity = (Quantity){.symbol = symbol,
                           .count = listing.nodes.count,
                           .elements = listing.elements.items,
                           .nodes = listing.nodes.items,
                           .whole = !model->options.continuous && listing.nodes.count > 0};
    for (size_t i = 0; i < quantity->count; i++) {
        quantity->depends |= graph_node(model->graph, quantity->nodes[i])->depends;
        quantity->whole &= graph_has(model->graph, quantity->nodes[i], TRAIT_WHOLE);
    }
    return true;
}

Quantity quantity_dense(Model *model, Quantity quantity) {
    NodeId *nodes = ARENA_NEW(model->arena, NodeId, quantity.symbol->elements);
    for (size_t i = 0; i < quantity.count; i++) {
        nodes[quantity.elements ? quantity.elements[i] : (int64_t)i] = quantity.nodes[i];
    }
    quantity.count = (size_t)quantity.symbol->elements;
    quantity.elements = NULL;
    quantity.nodes = nodes;
    return quantity;
}
