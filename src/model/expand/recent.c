// recent(transition, n): the firings in the last n whole units of time, counted from the start.
//
// A counter's history is a row of marks. Mark k is what the counter was k units before the last
// whole time, so the value is mark 0 less mark n, and it changes only at whole times, when each
// mark takes the value of the one before. A rate may ask for it before the transition has been
// read, so the marks are made at once, and the counter at the end.
#include <math.h>

#include "expr/build.h"
#include "model/expand/counters.h"
#include "model/state.h"

enum { LONGEST_WINDOW = 10000 };

struct History {
    const Symbol *symbol;
    CounterKey key;
    Place place;
    int64_t size;      // of the counter
    VECTOR(int) marks; // by k: the first of `size` cells
};

static History *history_of(Model *model, const Selection *selection, Place place) {
    const CounterKey key = selection->key;
    for (size_t i = 0; i < model->histories.count; i++) {
        const CounterKey known = model->histories.items[i]->key;
        if (known.symbol == key.symbol && known.bound == key.bound &&
            known.branches == key.branches) {
            return model->histories.items[i];
        }
    }
    const Symbol *symbol = selection->symbol;
    const History history = {symbol, key, place,
                             .size = counters_offset(symbol, key.bound, symbol->elements - 1) + 1};
    VECTOR_PUSH(model->arena, model->histories,
                arena_copy(model->arena, &history, 1, sizeof history));
    return model->histories.items[model->histories.count - 1];
}

static NodeId firings_within(const Scope *scope, const Selection *selection, size_t units,
                             Place place) {
    Model *model = scope->model;
    Graph *graph = model->graph;
    History *history = history_of(model, selection, place);
    while (history->marks.count <= units) {
        if ((int64_t)model->cells.count + history->size > MODEL_MAX_CELLS) {
            return expand_fail(scope, place, "", "a replica has more than %s counts and counters",
                               text_count(MODEL_MAX_CELLS).text);
        }
        VECTOR_PUSH(model->arena, history->marks, (int)model->cells.count);
        for (int64_t i = 0; i < history->size; i++) {
            model_add_cell(model, DEPENDS_EPOCH, TRAIT_FINITE);
        }
    }
    const NodeId *cells =
        model->cells.items +
        counters_offset(selection->symbol, selection->key.bound, selection->instance);
    const NodeId firings = GREATEST(
        SUBTRACT(cells[history->marks.items[0]], cells[history->marks.items[units]]), NODE_ZERO);
    graph->nodes.items[firings].traits |=
        TRAIT_FINITE | TRAIT_NONNEGATIVE | (model->options.continuous ? 0 : TRAIT_WHOLE);
    return firings;
}

static NodeId read_window(const Scope *scope, const Syntax *syntax) {
    Graph *graph = scope->model->graph;
    const Scope fixed = scope_within(scope, CONTEXT_PARAMETER);
    const NodeId units = expand(&fixed, syntax);
    if (units != NODE_NONE && !graph_is_known(graph, units)) {
        return expand_fail(scope, syntax->place, "",
                           "the length of time in recent() cannot be drawn or fitted");
    }
    const Subject subject = {"the length of time in recent(), in", scope->owner,
                             scope_element(scope), syntax->place};
    const NodeId fits = AND(AT_MOST(NODE_ONE, units), AT_MOST(units, NUMBER(LONGEST_WINDOW)));
    return checks_require(scope, &subject, units, AND(fits, EQUAL(units, FLOOR(units))),
                          ", but must be a whole number from 1 to 10,000",
                          "for a shorter time, give the model a shorter unit of time");
}

NodeId recent_expand(const Scope *scope, const Syntax *call) {
    Graph *graph = scope->model->graph;
    if (!elements_may_read_time(scope, call)) {
        return NODE_NONE;
    }
    if (scope->context == CONTEXT_INITIAL) {
        return NODE_ZERO;
    }
    const Scope reader = scope_within(scope, CONTEXT_OUTPUT);
    const NodeId window = read_window(scope, syntax_operand(call, call->operands.count - 1));
    Selection selection;
    if (window == NODE_NONE ||
        !counters_select(&reader, call, call->operands.count > 2, &selection)) {
        return NODE_NONE;
    }
    // A study may give the window another length at each point.
    bool seen[LONGEST_WINDOW + 1] = {false};
    NodeId value = NODE_ZERO;
    for (size_t point = 0; point < (graph_is_constant(graph, window) ? 1 : graph->points);
         point++) {
        const size_t units =
            (size_t)fmin(fmax(graph_value_at(graph, window, point), 1), LONGEST_WINDOW);
        if (!seen[units]) {
            const NodeId firings = firings_within(scope, &selection, units, call->place);
            value = point == 0 ? firings : IF(EQUAL(window, NUMBER((double)units)), firings, value);
        }
        seen[units] = true;
    }
    return value;
}

// The state keeps the firings since each mark. A forecast's counters start at 0.
static bool keep_mark(Model *model, const History *history, int counter, size_t k, Error *error) {
    Graph *graph = model->graph;
    Symbol *symbol = counters_symbol(model, history->symbol, &history->key);
    symbol->name = text_format(model->arena, "%s, %zu back", symbol->name, k);
    if (model->origin && !origin_has(model, STATE_RECENT, symbol)) {
        return error_at(error, history->place, "'%s' has not kept so much of this history",
                        model->origin->path) ||
               error_hint(error, "make that result again, with an output that has this recent()");
    }
    NodeId *since = ARENA_NEW(model->arena, NodeId, history->size);
    for (int i = 0; i < history->size; i++) {
        const int mark = history->marks.items[k] + i;
        const NodeId before = NEGATE(origin_read(model, STATE_RECENT, symbol, i, error));
        if (before == NODE_NONE) {
            return false;
        }
        if (model->origin) {
            VECTOR_PUSH(model->arena, model->start, (Assignment){mark, before});
        }
        since[i] = SUBTRACT(model->cells.items[counter + i], model->cells.items[mark]);
    }
    state_keep(model, STATE_RECENT, symbol, since);
    return true;
}

bool recent_finish(Model *model, Error *error) {
    const Scope scope = scope_outermost(model, NULL, CONTEXT_OUTPUT, error);
    for (size_t i = 0; i < model->histories.count; i++) {
        const History *history = model->histories.items[i];
        const int counter = counters_cells(&scope, history->symbol, &history->key, history->place);
        for (size_t k = 0; k < history->marks.count; k++) {
            if (counter < 0 || !keep_mark(model, history, counter, k, error)) {
                return false;
            }
            const int newer = k == 0 ? counter : history->marks.items[k - 1];
            for (int cell = 0; cell < history->size; cell++) {
                VECTOR_PUSH(
                    model->arena, model->at_whole_times,
                    (Assignment){history->marks.items[k] + cell, model->cells.items[newer + cell]});
                const int mark = history->marks.items[k] + cell;
                const NodeId *cells = model->cells.items;
                VECTOR_PUSH(model->arena, model->after_burn_in,
                            (Assignment){mark, graph_binary(model->graph, OP_SUBTRACT, cells[mark],
                                                            cells[counter + cell])});
            }
        }
    }
    return true;
}
