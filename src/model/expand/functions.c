// Calls of functions. Those that are one operation are rows of expr/op.c. The others are rows of
// the table near the end of this file, and build their value from operations.
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "base/date.h"
#include "base/number.h"
#include "expr/build.h"
#include "model/expand/counters.h"
#include "model/reproduction/reproduction.h"

// density(X) is a cell that the engine of hosts fills for each host in turn. The estimate is
// linear, so that of any weighted sum comes down to those of runs of consecutive counts.

// Definitions that each read the one before twice would take for ever to expand.
enum { MOST_VISITS = 1000000 };

typedef struct {
    Model *model;
    int visits;
} DensityWalk;

static NodeId density_of_run(Model *model, int first, int end) {
    for (size_t i = 0; i < model->densities.count; i++) {
        if (model->densities.items[i].first == first && model->densities.items[i].end == end) {
            return model->densities.items[i].leaf;
        }
    }
    const NodeId leaf =
        model_add_cell(model, DEPENDS_HOST | DEPENDS_SCRATCH, TRAIT_FINITE | TRAIT_NONNEGATIVE);
    VECTOR_PUSH(model->arena, model->densities, (Density){first, end, leaf});
    return leaf;
}

bool expand_list_cells(Model *model, NodeId headcount, int *visits, Nodes *cells) {
    const Graph *graph = model->graph;
    if (graph_node(graph, headcount)->op == OP_CELL) {
        VECTOR_PUSH(model->arena, *cells, model_cell_index(model, headcount));
    }
    for (int i = 0; i < graph_node(graph, headcount)->count && ++*visits < MOST_VISITS; i++) {
        expand_list_cells(model, graph_operand(graph, headcount, i), visits, cells);
    }
    return *visits < MOST_VISITS;
}

static NodeId density_of_headcount(DensityWalk *walk, NodeId headcount) {
    Graph *graph = walk->model->graph;
    Nodes cells = {0};
    if (!expand_list_cells(walk->model, headcount, &walk->visits, &cells) || !cells.items) {
        return NODE_NONE;
    }
    qsort(cells.items, cells.count, sizeof *cells.items, number_compare_int32);
    NodeId sum = NODE_ZERO;
    for (size_t first = 0, end = 1; first < cells.count; first = end++) {
        while (end < cells.count && cells.items[end] == cells.items[end - 1] + 1) {
            end++;
        }
        sum = ADD(sum, density_of_run(walk->model, cells.items[first], cells.items[end - 1] + 1));
    }
    return sum;
}

// Whether an operand merely weights or picks the others.
static bool is_weight(const Graph *graph, NodeId id, int index) {
    const Op op = graph_node(graph, id)->op;
    const unsigned counts = DEPENDS_STATE | DEPENDS_HOST;
    if (graph_depends(graph, graph_operand(graph, id, index), counts)) {
        return false;
    }
    if (op == OP_MULTIPLY || op == OP_DOT) {
        return graph_depends(graph, graph_operand(graph, id, index ^ 1), counts) ||
               graph_operand(graph, id, index ^ 1) == NODE_ZERO;
    }
    return (op == OP_DIVIDE && index == 1) || (op == OP_IF && index == 0);
}

static bool is_linear(const Graph *graph, NodeId id) {
    const Node *node = graph_node(graph, id);
    bool linear = true;
    switch (node->op) {
    case OP_MULTIPLY:
    case OP_DOT:
        for (int i = 0; i < node->count; i += 2) {
            linear &= is_weight(graph, id, i) || is_weight(graph, id, i + 1);
        }
        return linear;
    case OP_DIVIDE:
    case OP_IF:
        return is_weight(graph, id, node->op == OP_DIVIDE);
    default:
        return node->op == OP_ADD || node->op == OP_SUM || node->op == OP_SUBTRACT ||
               node->op == OP_NEGATE;
    }
}

static NodeId density_of(DensityWalk *walk, NodeId id) {
    Graph *graph = walk->model->graph;
    if (id == NODE_ZERO) {
        return id;
    }
    if (graph_has(graph, id, TRAIT_HEADCOUNT)) {
        return density_of_headcount(walk, id);
    }
    if (++walk->visits >= MOST_VISITS || !is_linear(graph, id)) {
        return NODE_NONE;
    }
    const Node node = *graph_node(graph, id);
    NodeId *operands = ARENA_NEW(graph->arena, NodeId, node.count);
    for (int i = 0; i < node.count; i++) {
        const NodeId operand = graph_operand(graph, id, i);
        operands[i] = is_weight(graph, id, i) ? operand : density_of(walk, operand);
    }
    return graph_apply(graph, node.op, node.tag, operands, (size_t)node.count);
}

NodeId density_refuse(const Scope *scope, Place place) {
    if (scope->model->contacts) {
        return expand_fail(scope, place, "it belongs in a transition's rate or shares",
                           "neighbours(), traits and attributes have a value for each person, so "
                           "they cannot be read here");
    }
    return expand_fail(scope, place, "it belongs in a rate, or in the motion of 'particles'",
                       "density() has a value at each host, so it cannot be read here");
}

bool density_is_readable(const Scope *scope) {
    const SymbolKind kind = scope->owner ? scope->owner->kind : SYMBOL_KINDS;
    return (scope->context == CONTEXT_CURRENT || scope->context == CONTEXT_RATE) &&
           kind != SYMBOL_EVENT;
}

NodeId density_expand(const Scope *scope, const Syntax *call) {
    if (!scope->model->particles) {
        return expand_fail(scope, call->place,
                           "add a 'particles' section with a 'domain' and a 'radius'",
                           "density() needs hosts that have positions");
    }
    if (!density_is_readable(scope)) {
        return density_refuse(scope, call->place);
    }
    const Syntax *argument = syntax_operand(call, 0);
    const NodeId hosts = expand_exactly(scope, argument);
    const NodeId density =
        hosts == NODE_NONE ? hosts : density_of(&(DensityWalk){scope->model, 0}, hosts);
    if (hosts != NODE_NONE && density == NODE_NONE) {
        return expand_fail(scope, argument->place,
                           "write density(I), density(I + 0.5 * A), or define N: S + I + R",
                           "density() takes a compartment, or a weighted sum of compartments");
    }
    return density;
}

// spectral_radius(M), as an operation on the entries of M, so that it follows their values.

static NodeId radius_of_entries(Graph *graph, const Quantity *matrix) {
    if (matrix->count == 0) {
        return graph_parameter(graph, 0);
    }
    Arena scratch = {0};
    double *shape = ARENA_NEW(&scratch, double, 1 + matrix->count);
    shape[0] = (double)matrix->symbol->extents[0];
    for (size_t i = 0; i < matrix->count; i++) {
        shape[1 + i] = matrix->elements ? (double)matrix->elements[i] : (double)i;
    }
    const int32_t table = graph_table(graph, shape, 1 + matrix->count);
    arena_free(&scratch);
    return graph_apply(graph, OP_SPECTRAL_RADIUS, table, matrix->nodes, matrix->count);
}

static NodeId radius_of(const Scope *scope, const Syntax *call, Symbol *symbol) {
    Quantity quantity;
    if (!quantity_read(scope->model, symbol, &quantity, scope->error)) {
        return NODE_NONE;
    }
    if (quantity.depends & ~(unsigned)DEPENDS_KNOWN) {
        return expand_fail(scope, call->place, "multiply by what is drawn or changes outside it",
                           "spectral_radius() needs a constant matrix, and '%s' is not",
                           symbol->name);
    }
    return radius_of_entries(scope->model->graph, &quantity);
}

static NodeId check_radius(const Scope *scope, const Syntax *call, const Symbol *symbol,
                           NodeId radius) {
    const Violation violation =
        checks_examine(scope, graph_binary(scope->model->graph, OP_EQUAL, radius, radius));
    if (!violation.found) {
        return radius;
    }
    expand_fail(
        scope, call->place,
        "its entries must be finite, and beyond 128 rows not negative; if it is so large and "
        "densely linked that the search does not settle, give the radius as a number",
        "the spectral radius of '%s' could not be found", symbol->name);
    return checks_blame(scope, violation);
}

static NodeId spectral_radius_expand(const Scope *scope, const Syntax *call) {
    Symbol *symbol = sums_named_symbol(scope, call);
    if (!symbol) {
        return NODE_NONE;
    }
    if ((symbol->kind != SYMBOL_PARAMETER && symbol->kind != SYMBOL_DEFINE) ||
        symbol_rank(symbol) != 2 || symbol->extents[0] != symbol->extents[1]) {
        return expand_fail(scope, call->place, "",
                           "spectral_radius() needs a square parameter, such as contact[age, age]");
    }
    Map *known = &scope->model->expansion.elements;
    NodeId radius = map_get(known, &symbol->id, sizeof symbol->id);
    if (radius == MAP_ABSENT) {
        radius = radius_of(scope, call, symbol);
        map_put(known, &symbol->id, sizeof symbol->id, radius);
    }
    return radius == NODE_NONE ? radius : check_radius(scope, call, symbol, radius);
}

// The other functions, and the table.

typedef struct {
    const char *name, *parameters;
    int least, most; // arguments
    NodeId (*expand)(const Scope *scope, const Syntax *call);
    TrackKind track;
} Function;

static Function function_named(const char *name);

static NodeId argument(const Scope *scope, const Syntax *call, size_t index) {
    return expand_exactly(scope, syntax_operand(call, index));
}

static NodeId expand_operation(const Scope *scope, const Syntax *call) {
    Graph *graph = scope->model->graph;
    const Op op = op_named(call->name);
    NodeId x[2] = {argument(scope, call, 0), NODE_NONE};
    if (op_is_draw(op)) {
        x[1] = call->operands.count > 1 ? argument(scope, call, 1) : NODE_ZERO;
        return draws_expand(scope, call, op, x);
    }
    for (size_t i = 1; i < call->operands.count; i++) {
        x[0] = graph_binary(graph, op, x[0], argument(scope, call, i));
    }
    return call->operands.count == 1 ? UNARY(op, x[0]) : x[0];
}

static NodeId expand_if(const Scope *scope, const Syntax *call) {
    Graph *graph = scope->model->graph;
    const NodeId condition = argument(scope, call, 0);
    const NodeId a = expand_branch(scope, condition, syntax_operand(call, 1));
    return a == NODE_NONE
               ? a
               : IF(condition, a, expand_branch(scope, NOT(condition), syntax_operand(call, 2)));
}

static NodeId expand_between(const Scope *scope, const Syntax *call) {
    Graph *graph = scope->model->graph;
    const NodeId x = argument(scope, call, 0);
    const NodeId from = AT_MOST(argument(scope, call, 1), x);
    return AND(from, LESS(x, argument(scope, call, 2)));
}

// What is left of `days` after whole periods, of which there are at most `most`.
static NodeId days_left(Graph *graph, NodeId days, double period, double most) {
    const NodeId periods = LEAST(FLOOR(DIVIDE(days, NUMBER(period))), NUMBER(most));
    return SUBTRACT(days, MULTIPLY(periods, NUMBER(period)));
}

// The calendar repeats every 400 years, and from 2001 on the leap day ends each of its cycles.
static NodeId expand_day_of_year(const Scope *scope, const Syntax *call) {
    Graph *graph = scope->model->graph;
    const Timeline *time = &scope->model->time;
    if (!time->dated) {
        return expand_fail(scope, call->place, "give 'time' a date as its 'start'",
                           "day_of_year() needs a model that starts on a date");
    }
    if (!elements_may_read_time(scope, call)) {
        return NODE_NONE;
    }
    const double start = time->start_day - (double)date_to_day((Date){2001, 1, 1});
    // A date in years, turned back into days, can fall a rounding short of its own midnight.
    const double day_scale = time->unit_days * (time->unit_days == 1 ? 1 : 1 + 0x1p-50);
    const NodeId elapsed = FLOOR(MULTIPLY(expand_time(scope), NUMBER(day_scale)));
    NodeId days = MOD(ADD(elapsed, NUMBER(start)), NUMBER(146097));
    days = days_left(graph, days, 36524, 3);
    days = days_left(graph, days, 1461, 24);
    return ADD(days_left(graph, days, 365, 3), NODE_ONE);
}

static NodeId expand_size(const Scope *scope, const Syntax *call) {
    if (contacts_is_size(scope, call)) {
        return contacts_expand_size(scope, call);
    }
    const Syntax *name = syntax_operand(call, 0);
    const Binding *index = syntax_is_bare(name) ? scope_binding(scope, name->name) : NULL;
    Binding binding;
    if (!index || !index->dimension) {
        const Binder binder = {.name = name->name, .range = name->name, .place = name->place};
        if (!binding_open(scope->model, &binder, &binding, scope->error)) {
            return NODE_NONE;
        }
        index = &binding;
    }
    return graph_literal(scope->model->graph, (double)index->dimension->axis.count);
}

static NodeId refuse_sum(const Scope *scope, const Syntax *call) {
    return expand_fail(scope, call->place, "write sum(I[a] for a in age), or total(I)",
                       "sum() needs a 'for' that says what it runs over");
}

static NodeId tracked_time(const Scope *scope, const Syntax *syntax) {
    Model *model = scope->model;
    const Graph *graph = model->graph;
    const NodeId time = expand_elapsed(scope, expand(scope, syntax));
    if (time != NODE_NONE && graph_depends(graph, time, DEPENDS_SCRATCH)) {
        return expand_fail(scope, syntax->place, "",
                           "the time in at() must be known from the start");
    }
    return time;
}

static NodeId expand_tracker(const Scope *scope, const Syntax *call) {
    Model *model = scope->model;
    if (scope->context != CONTEXT_OUTCOME || scope->owner->kind != SYMBOL_OUTCOME) {
        return expand_fail(scope, call->place,
                           "it belongs under 'outcomes', and not inside another",
                           "%s() looks at the whole run, so it cannot be used here", call->name);
    }
    const Scope during = scope_within(scope, CONTEXT_OUTPUT);
    Tracker tracker = {function_named(call->name).track, .x = argument(&during, call, 0)};
    if (tracker.kind == TRACK_AT) {
        tracker.time = tracked_time(scope, syntax_operand(call, 1));
    }
    return tracker.x == NODE_NONE || tracker.time == NODE_NONE ? NODE_NONE
                                                               : outcomes_track(model, tracker);
}

// In an outcome, it is the sum over the whole run.
static NodeId expand_accrued(const Scope *scope, const Syntax *call) {
    if (scope->context != CONTEXT_OUTCOME || scope->owner->kind != SYMBOL_OUTCOME) {
        return counters_accrued(scope, call);
    }
    const Scope during = scope_within(scope, CONTEXT_OUTPUT);
    const NodeId x = counters_accrued(&during, call);
    return x == NODE_NONE ? x : outcomes_track(scope->model, (Tracker){TRACK_FINAL, .x = x});
}

static NodeId expand_nan(const Scope *scope, const Syntax *call) {
    (void)call;
    return graph_literal(scope->model->graph, NAN);
}

static const Function functions[] = {
    {"if", "condition, a, b", 3, 3, expand_if, 0},
    {"between", "x, lo, hi", 3, 3, expand_between, 0},
    {"nan", "", 0, 0, expand_nan, 0},
    {"day_of_year", "", 0, 0, expand_day_of_year, 0},
    {"size", "dimension", 1, 1, expand_size, 0},
    {"sum", "x for i in dimension", 0, INT_MAX, refuse_sum, 0},
    {"total", "name", 1, 1, sums_total, 0},
    {"spectral_radius", "matrix", 1, 1, spectral_radius_expand, 0},
    {"density", "compartments", 1, 1, density_expand, 0},
    {"neighbours", "compartments[, layer]", 1, 2, neighbours_expand, 0},
    {"count", "transition[, branch]", 1, 2, counters_count, 0},
    {"cumulative", "transition[, branch]", 1, 2, counters_cumulative, 0},
    {"accrued", "transition[, branch], value", 2, 3, expand_accrued, 0},
    {"recent", "transition[, branch], units of time", 2, 3, recent_expand, 0},
    {"reproduction_number", "", 0, 0, reproduction_number_expand, 0},
    {"growth_rate", "", 0, 0, growth_rate_expand, 0},
    {"final", "x", 1, 1, expand_tracker, TRACK_FINAL},
    {"peak", "x", 1, 1, expand_tracker, TRACK_PEAK},
    {"peak_time", "x", 1, 1, expand_tracker, TRACK_PEAK_TIME},
    {"integral", "x", 1, 1, expand_tracker, TRACK_INTEGRAL},
    {"at", "x, time", 2, 2, expand_tracker, TRACK_AT},
    {"first_time", "condition", 1, 1, expand_tracker, TRACK_FIRST_TIME},
};

// Its name is NULL if there is no such function.
static Function function_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (text_equal(functions[i].name, name)) {
            return functions[i];
        }
    }
    const Op op = op_named(name);
    if (op == OP_COUNT) {
        return (Function){0};
    }
    const OpInfo *info = op_info(op);
    const int most = op == OP_MIN || op == OP_MAX ? INT_MAX : info->arity;
    return (Function){info->name, info->parameters, info->arity, most, expand_operation, 0};
}

static bool report_unknown(const Scope *scope, const Syntax *call) {
    Suggestion suggestion = {.typed = call->name};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        suggestion_offer(&suggestion, functions[i].name);
    }
    for (Op op = 0; op < OP_COUNT; op++) {
        if (op_info(op)->name) {
            suggestion_offer(&suggestion, op_info(op)->name);
        }
    }
    suggestion.best = text_equal(call->name, "ln") ? "log" : suggestion.best;
    error_record(scope->error, STATUS_INPUT, call->place, "unknown function '%s'", call->name);
    error_suggest(scope->error, &suggestion);
    return false;
}

bool functions_check(const Scope *scope, const Syntax *call) {
    const Function function = function_named(call->name);
    const int count = (int)call->operands.count;
    if (function.name && count >= function.least && count <= function.most) {
        return true;
    }
    if (function.name) {
        error_record(scope->error, STATUS_INPUT, call->place,
                     "this is written %s(%s), but is given %d %s", call->name, function.parameters,
                     count, count == 1 ? "argument" : "arguments");
    } else {
        report_unknown(scope, call);
    }
    if (scope_symbol(scope, call->name)) {
        error_record_hint(scope->error, "to multiply, write %s * (...); to index, write %s[...]",
                          call->name, call->name);
    }
    return false;
}

NodeId functions_expand(const Scope *scope, const Syntax *call) {
    return function_named(call->name).expand(scope, call);
}

bool functions_counts(const Syntax *syntax) {
    return syntax->kind == SYNTAX_CALL &&
           (text_equal(syntax->name, "count") || text_equal(syntax->name, "cumulative") ||
            text_equal(syntax->name, "accrued") || text_equal(syntax->name, "recent"));
}
