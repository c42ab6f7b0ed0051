// What a run stores. An outcome is a formula of trackers, such as peak(x), each of which has a cell
// that the plan keeps current.
#include <math.h>

#include "expr/algebra.h"
#include "expr/build.h"
#include "model/read/read.h"
#include "model/read/timeline.h"

static NodeId cell_of(Model *model, Tracker tracker) {
    const int32_t key[] = {(int32_t)tracker.kind, tracker.x, tracker.time, tracker.counter};
    int known = map_get(&model->expansion.trackers, key, sizeof key);
    if (known == MAP_ABSENT) {
        const unsigned moves =
            tracker.kind == TRACK_ACCRUED ? graph_node(model->graph, tracker.counter)->depends : 0;
        tracker.result = model_add_cell(model, DEPENDS_SCRATCH | moves, 0);
        known = (int)model->trackers.count;
        map_put(&model->expansion.trackers, key, sizeof key, known);
        map_put(&model->expansion.trackers, &tracker.result, sizeof tracker.result, known);
        VECTOR_PUSH(model->arena, model->trackers, tracker);
    }
    return model->trackers.items[known].result;
}

static NodeId terms_of(Substitution *substitution, NodeId id) {
    const bool *of_grid = substitution->context;
    if (graph_depends(substitution->graph, id, DEPENDS_GRID)) {
        return substitute(substitution, id);
    }
    return *of_grid ? NODE_ZERO : id;
}

static NodeId terms_of_product(Substitution *substitution, Op op, NodeId a, NodeId b) {
    Graph *graph = substitution->graph;
    const bool *of_grid = substitution->context;
    if (!graph_depends(graph, b, DEPENDS_GRID)) {
        return graph_binary(graph, op, terms_of(substitution, a), b);
    }
    if (op == OP_MULTIPLY && !graph_depends(graph, a, DEPENDS_GRID)) {
        return MULTIPLY(a, terms_of(substitution, b));
    }
    return *of_grid ? graph_binary(graph, op, a, b) : NODE_ZERO;
}

// Multiplied out, an expression is a sum of terms. This keeps those that read count() or a draw if
// `*context`, and otherwise the rest.
static NodeId keep_terms(Substitution *substitution, NodeId id) {
    Graph *graph = substitution->graph;
    const bool *of_grid = substitution->context;
    const Node node = *graph_node(graph, id);
    const bool adds = node.op == OP_ADD || node.op == OP_SUBTRACT || node.op == OP_SUM;
    if (!adds && node.op != OP_MULTIPLY && node.op != OP_DIVIDE && node.op != OP_DOT) {
        return *of_grid ? id : NODE_ZERO;
    }
    NodeId sum = NODE_ZERO;
    for (int i = 0; i < node.count; i += adds ? 1 : 2) {
        const NodeId a = graph_operand(graph, id, i);
        const NodeId term =
            adds ? terms_of(substitution, a)
                 : terms_of_product(substitution, node.op == OP_DIVIDE ? OP_DIVIDE : OP_MULTIPLY, a,
                                    graph_operand(graph, id, i + 1));
        sum = node.op == OP_SUBTRACT && i == 1 ? SUBTRACT(sum, term) : ADD(sum, term);
    }
    return sum;
}

// An integral is taken apart, so that only the terms that must be are taken at the output times.
NodeId outcomes_track(Model *model, Tracker tracker) {
    Graph *graph = model->graph;
    if (tracker.kind != TRACK_INTEGRAL || !graph_depends(graph, tracker.x, DEPENDS_GRID)) {
        return cell_of(model, tracker);
    }
    NodeId sum = NODE_ZERO;
    for (int part = 0; part < 2; part++) {
        bool of_grid = part;
        Substitution terms = substitution_create(graph, DEPENDS_GRID);
        terms.replace = keep_terms;
        terms.context = &of_grid;
        const NodeId x = substitute(&terms, tracker.x);
        sum = x == NODE_ZERO ? sum : ADD(sum, cell_of(model, (Tracker){TRACK_INTEGRAL, .x = x}));
    }
    return sum;
}

// Whether an operation has no value if an operand has none. A sum over strata, and a product with
// another simulated value, take 0/0 as 0, so that an empty stratum adds nothing to a weighted
// total.
static bool passes_undefined(const Graph *graph, NodeId id) {
    const Op op = graph_node(graph, id)->op;
    if (op == OP_MULTIPLY) {
        return !graph_depends(graph, graph_operand(graph, id, 0), ~(unsigned)DEPENDS_START) ||
               !graph_depends(graph, graph_operand(graph, id, 1), ~(unsigned)DEPENDS_START);
    }
    return op == OP_NEGATE || op == OP_ADD || op == OP_SUBTRACT || (op >= OP_ABS && op <= OP_POW);
}

// if(), final() and at() only pass a value on.
static NodeId mark_undefined(Substitution *substitution, NodeId value) {
    Model *model = substitution->context;
    Graph *graph = model->graph;
    const Node node = *graph_node(graph, value);
    const Op op = node.op;
    if (op == OP_DIVIDE) {
        NodeId b = graph_operand(graph, value, 1);
        b = graph_node(graph, b)->op == OP_DIVISOR ? graph_operand(graph, b, 0) : b;
        const NodeId a = substitute(substitution, graph_operand(graph, value, 0));
        b = substitute(substitution, b);
        if (graph_has(graph, b, TRAIT_FINITE | TRAIT_NONZERO)) {
            return DIVIDE(a, b);
        }
        return IF(AND(OR(a, b), EQUAL(b, b)), DIVIDE(a, b), NUMBER(NAN));
    }
    if (passes_undefined(graph, value)) {
        NodeId operands[2];
        for (int i = 0; i < node.count; i++) {
            operands[i] = substitute(substitution, graph_operand(graph, value, i));
        }
        return graph_apply(graph, op, 0, operands, (size_t)node.count);
    }
    if (op == OP_IF) {
        const NodeId a = substitute(substitution, graph_operand(graph, value, 1));
        const NodeId b = substitute(substitution, graph_operand(graph, value, 2));
        return IF(graph_operand(graph, value, 0), a, b);
    }
    const int known = map_get(&model->expansion.trackers, &value, sizeof value);
    if (known == MAP_ABSENT) {
        return value;
    }
    Tracker tracker = model->trackers.items[known];
    if (tracker.kind == TRACK_FINAL || tracker.kind == TRACK_AT) {
        tracker.x = substitute(substitution, tracker.x);
    }
    return cell_of(model, tracker);
}

NodeId outcomes_finish(Model *model, NodeId value) {
    Substitution undefined = substitution_create(model->graph, ~0U);
    undefined.replace = mark_undefined;
    undefined.context = model;
    return substitute(&undefined, value);
}

// The recorded series and the outcomes.

static double *blank_table(const Model *model, const Quantity *quantity) {
    const size_t size = model->time.count * quantity->count;
    double *table = ARENA_NEW(model->arena, double, size);
    for (size_t i = 0; i < size; i++) {
        table[i] = NAN;
    }
    return table;
}

// One without a law is stored as an outcome.
static void add_draws(Model *model, const Symbol *symbol, Quantities *list) {
    const Observation *observation = model->observations.items;
    while (observation->symbol != symbol) {
        observation++;
    }
    if (!list || observation->law == LAW_NONE) {
        return;
    }
    NodeId *draws = ARENA_NEW(model->arena, NodeId, symbol->elements);
    Quantity quantity = {symbol, (size_t)symbol->elements, .nodes = draws};
    double *data = blank_table(model, &quantity);
    double *starts = observation->has_periods ? blank_table(model, &quantity) : NULL;
    for (size_t i = 0; i < quantity.count; i++) {
        const ObservedElement *element = &observation->elements[i];
        draws[i] = element->draw;
        quantity.depends |= graph_node(model->graph, draws[i])->depends;
        for (size_t k = 0; k < element->rows.count; k++) {
            const ObservedRow row = element->rows.items[k];
            data[row.output * quantity.count + i] = row.value;
            if (starts) {
                starts[row.output * quantity.count + i] = row.from;
            }
        }
    }
    quantity.data = data;
    quantity.period_starts = starts;
    VECTOR_PUSH(model->arena, *list, quantity);
}

// A count has no value at a time that is there only for an observation.
static Quantity at_own_outputs(Model *model, Quantity quantity) {
    Graph *graph = model->graph;
    NodeId *nodes = ARENA_NEW(model->arena, NodeId, quantity.count);
    double *starts = blank_table(model, &quantity);
    for (size_t i = 0; i < quantity.count; i++) {
        nodes[i] = IF(model->is_own_output, quantity.nodes[i], NUMBER(NAN));
        double start = timeline_begins_at(&model->time);
        for (size_t output = 0; output < model->time.count; output++) {
            if (model->own_outputs[output]) {
                starts[output * quantity.count + i] = start;
                start = model->time.outputs[output];
            }
        }
    }
    quantity.nodes = nodes;
    quantity.period_starts = starts;
    quantity.whole = false;
    return quantity;
}

static bool add_quantity(Model *model, Symbol *symbol, Quantities *list, Error *error) {
    if (symbol->kind == SYMBOL_OBSERVATION) {
        add_draws(model, symbol, list);
        return true;
    }
    Quantity quantity;
    if (!quantity_read(model, symbol, &quantity, error)) {
        return false;
    }
    if (list) {
        quantity = quantity_dense(model, quantity);
        const bool has_gaps = model->own_outputs && symbol->kind == SYMBOL_OUTPUT &&
                              counters_reads_count(model->graph, quantity.nodes, quantity.count);
        VECTOR_PUSH(model->arena, *list, has_gaps ? at_own_outputs(model, quantity) : quantity);
    }
    return true;
}

static bool is_recordable(const Symbol *symbol) {
    return symbol->kind >= SYMBOL_COMPARTMENT &&
           (symbol->kind <= SYMBOL_OUTPUT ||
            (symbol->kind == SYMBOL_OBSERVATION && yaml_get(symbol->yaml, "law")));
}

static bool record_named(Model *model, const YamlNode *name, Error *error) {
    if (!yaml_expect(name, YAML_SCALAR, "an item of 'record'", error)) {
        return false;
    }
    Symbol *symbol = model_find(model, SYMBOL_OUTPUT, name->text);
    if (!symbol || !is_recordable(symbol)) {
        Suggestion suggestion = {.typed = name->text};
        model_offer_names(model, SYMBOL_COMPARTMENT, SYMBOL_OBSERVATION, &suggestion);
        error_record(error, STATUS_INPUT, name->place,
                     "'%s' is not a compartment, an output, a variable or a definition",
                     name->text);
        error_suggest(error, &suggestion);
        return false;
    }
    for (size_t i = 0; i < model->recorded.count; i++) {
        if (model->recorded.items[i].symbol == symbol) {
            return error_at(error, name->place, "'%s' is repeated", name->text);
        }
    }
    symbol->used = true;
    if (!add_quantity(model, symbol, &model->recorded, error)) {
        return false;
    }
    return !(model->recorded.items[model->recorded.count - 1].depends & DEPENDS_HOST) ||
           error_at(error, name->place, "'%s' %s, so it cannot be recorded", name->text,
                    model->contacts ? "has a value for each person"
                                    : "reads density(), which has a value at each host");
}

// What is not stored is still expanded, so that its mistakes are found.
static bool read_kind(Model *model, SymbolKind kind, Quantities *list, Error *error) {
    for (size_t i = 0; i < model->symbols.count; i++) {
        Symbol *symbol = model->symbols.items[i];
        const bool is_plain_variable = kind == SYMBOL_VARIABLE && !symbol->equation;
        if (symbol->kind == kind && !is_plain_variable &&
            !add_quantity(model, symbol, list, error)) {
            return false;
        }
    }
    return true;
}

bool outputs_read(Model *model, Error *error) {
    const YamlNode *record = yaml_get(model->root, "record");
    const YamlNode *names = yaml_as_sequence(model->arena, record);
    Quantities *by_default = record ? NULL : &model->recorded;
    bool ok = read_kind(model, SYMBOL_DEFINE, NULL, error) &&
              read_kind(model, SYMBOL_COMPARTMENT, by_default, error) &&
              read_kind(model, SYMBOL_VARIABLE, by_default, error) &&
              read_kind(model, SYMBOL_OUTPUT, by_default, error) &&
              read_kind(model, SYMBOL_OBSERVATION, by_default, error) &&
              read_kind(model, SYMBOL_OUTCOME, &model->outcomes, error);
    for (size_t i = 0; ok && i < names->count; i++) {
        ok = record_named(model, names->items[i], error);
    }
    if (ok && record && model->recorded.count + model->outcomes.count == 0) {
        return error_at(error, record->place,
                        "with an empty 'record' and no outcomes, nothing is stored");
    }
    return ok;
}

// A series adds up over its strata if each value is a number of individuals or of firings, and no
// individual or firing stands in two of the values. This is read from the expressions, as one
// checks units, so the answer is the same under every method. It errs towards no: `0.1 * I` may be
// a number of beds, but it may as well be a rate or a share.

typedef struct {
    const Graph *graph;
    Map owners; // from each node that is a count, to the element that reads it
    int element;
} Walk;

static bool is_count(Walk *walk, NodeId id);

// Whether a factor only selects, as a condition or a table of members does.
static bool is_selector(const Graph *graph, NodeId id) {
    return graph_has(graph, id, TRAIT_BOOLEAN) ||
           (graph_is_constant(graph, id) &&
            (graph_value(graph, id) == 0 || fabs(graph_value(graph, id)) == 1));
}

static bool is_selection(Walk *walk, NodeId a, NodeId b) {
    return is_selector(walk->graph, a) ? is_count(walk, b)
                                       : is_selector(walk->graph, b) && is_count(walk, a);
}

// What is added to a count, or stands in its place, has its unit: the beds in max(H - beds, 0).
static bool are_counts(Walk *walk, NodeId id, int first) {
    const Graph *graph = walk->graph;
    const int step = graph_node(graph, id)->op == OP_DOT ? 2 : 1;
    bool has_count = false;
    for (int i = first; i < graph_node(graph, id)->count; i += step) {
        const NodeId a = graph_operand(graph, id, i);
        const NodeId b = graph_operand(graph, id, i + step - 1);
        if (graph_depends(graph, a, DEPENDS_STATE) || graph_depends(graph, b, DEPENDS_STATE)) {
            has_count = step == 2 ? is_selection(walk, a, b) : is_count(walk, a);
            if (!has_count) {
                return false;
            }
        }
    }
    return has_count;
}

static bool is_count(Walk *walk, NodeId id) {
    const int owner = map_get(&walk->owners, &id, sizeof id);
    if (owner != MAP_ABSENT) {
        return owner == walk->element;
    }
    map_put(&walk->owners, &id, sizeof id, walk->element);
    const Graph *graph = walk->graph;
    switch (graph_node(graph, id)->op) {
    case OP_CELL: // a compartment or a counter, and not a variable
        return graph_depends(graph, id, DEPENDS_STATE) &&
               !graph_depends(graph, id, DEPENDS_CONTINUOUS);
    case OP_POISSON:
    case OP_BINOMIAL:
    case OP_NEGATIVE_BINOMIAL:
    case OP_HYPERGEOMETRIC:
        return true;
    case OP_MULTIPLY:
        return is_selection(walk, graph_operand(graph, id, 0), graph_operand(graph, id, 1));
    case OP_IF:
        return are_counts(walk, id, 1);
    case OP_NEGATE:
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_SUM:
    case OP_DOT:
    case OP_MIN:
    case OP_MAX:
    case OP_ABS:
    case OP_FLOOR:
    case OP_CEIL:
    case OP_ROUND:
        return are_counts(walk, id, 0);
    default:
        return false;
    }
}

bool quantity_is_additive(const Model *model, const Quantity *quantity) {
    Arena scratch = {0};
    Walk walk = {model->graph, {.arena = &scratch}, 0};
    bool additive = true;
    for (; additive && (size_t)walk.element < quantity->count; walk.element++) {
        const NodeId value = quantity->nodes[walk.element];
        additive = value == NODE_ZERO || is_count(&walk, value);
    }
    arena_free(&scratch);
    return additive;
}
