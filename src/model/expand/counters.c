// count(), cumulative() and accrued(). A counter is a cell that the firings of a transition add 1
// to, as one more change of its channels, or that an event adds its moved individuals to. It is
// summed over the indices that the reader leaves unbound. Counters are made only when something
// reads them, and they change no path. count() is a counter less its value at the last output.
#include "model/expand/counters.h"
#include "expr/algebra.h"
#include "expr/build.h"
#include "model/read/read.h"
#include "model/rows.h"
#include "model/state.h"

int64_t counters_offset(const Symbol *symbol, uint32_t bound, int64_t instance) {
    int64_t offset = 0;
    for (size_t axis = 0; axis < symbol_rank(symbol); axis++) {
        if (bound >> axis & 1) {
            offset = offset * symbol->extents[axis] + symbol_position(symbol, instance, axis);
        }
    }
    return offset;
}

static void count_channels(Model *model, const Symbol *symbol, const CounterKey *key, int first) {
    for (size_t i = 0; i < model->channels.count; i++) {
        Channel *channel = &model->channels.items[i];
        const uint64_t bit = UINT64_C(1) << (channel->branch < 63 ? channel->branch & 63 : 63);
        if (channel->transition == symbol && channel->branch >= 0 && (key->branches & bit)) {
            const int cell = first + (int)counters_offset(symbol, key->bound, channel->instance);
            VECTOR_PUSH(model->arena, channel->changes, (Change){cell, 1});
        }
    }
}

static Event *event_of(const Model *model, const Symbol *symbol) {
    Event *event = model->events.items;
    while (event->symbol != symbol) {
        event++;
    }
    return event;
}

static void count_moves(Model *model, const Symbol *symbol, const CounterKey *key, int first) {
    Graph *graph = model->graph;
    if (rows_find(model, symbol)) {
        row_values_count(model, rows_find(model, symbol), key->bound, first);
        return;
    }
    Event *event = event_of(model, symbol);
    if (event->actions) {
        for (int64_t instance = 0; instance < symbol->elements; instance++) {
            const int cell = first + (int)counters_offset(symbol, key->bound, instance);
            effects_count_moved(model, event, instance, cell, NODE_ONE);
        }
        return;
    }
    const size_t start = event->effects.count;
    for (int cell = first; cell < (int)model->cells.count; cell++) {
        VECTOR_PUSH(model->arena, event->effects, (Assignment){cell, model->cells.items[cell]});
    }
    for (int64_t instance = 0; instance < symbol->elements; instance++) {
        Assignment *sum =
            &event->effects.items[start + (size_t)counters_offset(symbol, key->bound, instance)];
        sum->value = ADD(sum->value, event->triggers[instance].moved);
    }
}

Symbol *counters_symbol(Model *model, const Symbol *symbol, const CounterKey *key) {
    Symbol *own = ARENA_NEW(model->arena, Symbol, 1);
    *own = (Symbol){.kind = symbol->kind, .place = symbol->place, .elements = 1};
    Text name = {.arena = model->arena};
    text_add(&name, symbol->name);
    for (size_t axis = 0; axis < symbol_rank(symbol); axis++) {
        if (key->bound >> axis & 1) {
            text_printf(&name, " by %s", symbol->binders.items[axis].name);
            own->axes[symbol_rank(own)] = symbol->axes[axis];
            own->extents[symbol_rank(own)] = symbol->extents[axis];
            own->elements *= symbol->extents[axis];
            VECTOR_PUSH(model->arena, own->binders, symbol->binders.items[axis]);
        }
    }
    for (int branch = 0; key->branches != UINT64_MAX && branch < 63; branch++) {
        if (key->branches >> branch & 1) {
            text_printf(&name, " branch %d", branch + 1);
        }
    }
    own->name = text_string(&name);
    return own;
}

// A counter starts at 0 in a forecast too, and its total adds what the origin had counted.
static bool add_totals(const Scope *scope, const Symbol *counter, int first) {
    Model *model = scope->model;
    if (model->origin && !origin_has(model, STATE_TOTALS, counter)) {
        return true;
    }
    NodeId *totals = ARENA_NEW(model->arena, NodeId, counter->elements);
    for (int64_t i = 0; i < counter->elements; i++) {
        const NodeId cell = model->cells.items[first + i];
        totals[i] = graph_binary(model->graph, OP_ADD, cell,
                                 origin_read(model, STATE_TOTALS, counter, i, scope->error));
        if (totals[i] == NODE_NONE) {
            return false;
        }
        if (model->origin) {
            map_put(&model->expansion.totals, &cell, sizeof cell, totals[i]);
        }
    }
    state_keep(model, STATE_TOTALS, counter, totals);
    return true;
}

int counters_cells(const Scope *scope, const Symbol *symbol, const CounterKey *key, Place place) {
    Model *model = scope->model;
    int first = map_get(&model->expansion.tallies, key, sizeof *key);
    if (first != MAP_ABSENT) {
        return first;
    }
    first = (int)model->cells.count;
    const int64_t count = counters_offset(symbol, key->bound, symbol->elements - 1) + 1;
    if (first + count > MODEL_MAX_CELLS) {
        return expand_fail(scope, place, "", "a replica has more than %s counts and counters",
                           text_count(MODEL_MAX_CELLS).text);
    }

    for (int64_t i = 0; i < count; i++) {
        VECTOR_PUSH(model->arena, model->counters,
                    model_add_count(model, !model->options.continuous, 0));
    }
    (symbol->kind == SYMBOL_EVENT ? count_moves : count_channels)(model, symbol, key, first);
    map_put(&model->expansion.tallies, key, sizeof *key, first);
    return add_totals(scope, counters_symbol(model, symbol, key), first) ? first : -1;
}

static Symbol *find_process(const Scope *scope, const Syntax *call) {
    const Model *model = scope->model;
    const Syntax *name = syntax_operand(call, 0);
    Symbol *symbol =
        name->kind == SYNTAX_NAME ? model_find(model, SYMBOL_TRANSITION, name->name) : NULL;
    if (scope->context == CONTEXT_OUTCOME) {
        elements_may_read_time(scope, call);
    } else if (scope->context != CONTEXT_OUTPUT) {
        expand_fail(scope, call->place,
                    "the model itself can read recent(), or a compartment that you add to 'to'",
                    "only outputs and outcomes can read %s()", call->name);
    } else if (!symbol) {
        Suggestion suggestion = {.typed = name->name};
        model_offer_names(model, SYMBOL_TRANSITION, SYMBOL_EVENT, &suggestion);
        expand_fail(scope, name->place, "", "'%s' is not a transition or an event", name->name);
        error_suggest(scope->error, &suggestion);
    }
    return scope->error->status == STATUS_OK ? symbol : NULL;
}

// The branches that lead to the compartment `name`, or to nobody if it is `none`.
static uint64_t find_branches(const Scope *scope, Symbol *symbol, const Syntax *name) {
    Transition transition = {0};
    if (symbol->kind == SYMBOL_TRANSITION &&
        !transition_parse(scope->model, symbol, &transition, scope->error)) {
        return 0;
    }
    uint64_t branches = 0;
    for (size_t i = 0; syntax_is_bare(name) && i < transition.branches.count && i < 63; i++) {
        const Syntax *to = transition.branches.items[i].to;
        bool leads = to->operands.count == 0 && text_equal(name->name, "none");
        for (size_t k = 0; k < to->operands.count; k++) {
            leads |= text_equal(syntax_operand(to, k)->name, name->name);
        }
        branches |= (uint64_t)leads << i;
    }
    if (!branches) {
        expand_fail(scope, name->place, "name a compartment of its 'to', without indices",
                    "no branch of '%s' leads to this", symbol->name);
    }
    return branches;
}

// The position that the reader gives an axis, POSITION_SUMMED, or ELEMENT_ERROR.
enum { POSITION_SUMMED = -3 };

static int64_t bound_position(const Scope *scope, const Syntax *name, const Symbol *symbol,
                              size_t axis, const Syntax *subscript) {
    const Binder *binder = &symbol->binders.items[axis];
    for (size_t i = 0; subscript && i < binder->members.count; i++) {
        if (text_equal(binder->members.items[i]->name, subscript->name)) {
            return (int64_t)i;
        }
    }
    if (!symbol->axes[axis]) {
        return subscript ? ELEMENT_OUTSIDE : POSITION_SUMMED;
    }
    int rivals = 0;
    if (!subscript && !scope_implied(scope, symbol, axis, &rivals)) {
        // With `travel[a in patch, b in patch]`, an index called b is the destination.
        bool named = false;
        for (size_t other = 0; other < symbol_rank(symbol); other++) {
            const Binding *index = scope_binding(scope, symbol->binders.items[other].name);
            const bool same = index && index->dimension == symbol->axes[axis] &&
                              symbol->axes[other] == symbol->axes[axis];
            if (same && other == axis) {
                return index->position;
            }
            named |= same;
        }
        if (rivals == 0 || named) {
            return POSITION_SUMMED;
        }
    }
    return elements_position(scope, name, symbol, axis, subscript);
}

bool counters_select(const Scope *scope, const Syntax *call, bool has_branch,
                     Selection *selection) {
    const Syntax *name = syntax_operand(call, 0);
    Symbol *symbol = find_process(scope, call);
    if (!symbol || !symbol_prepare(scope->model, symbol, scope->error) ||
        !scope_subscripts(scope, name, symbol, selection->subscripts)) {
        return false;
    }
    CounterKey key = {symbol->id, 0, UINT64_MAX};
    if (has_branch && !(key.branches = find_branches(scope, symbol, syntax_operand(call, 1)))) {
        return false;
    }
    int64_t instance = 0;
    for (size_t axis = 0; axis < symbol_rank(symbol); axis++) {
        const int64_t position =
            bound_position(scope, name, symbol, axis, selection->subscripts[axis]);
        if (position == ELEMENT_OUTSIDE) {
            expand_fail(scope, name->place, "", "this reads '%s' outside its indices",
                        symbol->name);
        }
        if (position == ELEMENT_OUTSIDE || position == ELEMENT_ERROR) {
            return false;
        }
        key.bound |= (uint32_t)(position >= 0) << axis;
        instance = instance * symbol->extents[axis] + (position >= 0 ? position : 0);
    }
    selection->symbol = symbol;
    selection->key = key;
    selection->instance = instance;
    return true;
}

static NodeId counter_of(const Scope *scope, const Selection *selection, Place place) {
    const int first = counters_cells(scope, selection->symbol, &selection->key, place);
    const int64_t offset =
        counters_offset(selection->symbol, selection->key.bound, selection->instance);
    return first < 0 ? NODE_NONE : scope->model->cells.items[first + offset];
}

static NodeId counter_named(const Scope *scope, const Syntax *call) {
    Selection selection;
    return counters_select(scope, call, call->operands.count > 1, &selection)
               ? counter_of(scope, &selection, call->place)
               : NODE_NONE;
}

NodeId counters_cumulative(const Scope *scope, const Syntax *call) {
    Model *model = scope->model;
    const NodeId counter = counter_named(scope, call);
    if (!model->origin || counter == NODE_NONE) {
        return counter;
    }
    const NodeId total = map_get(&model->expansion.totals, &counter, sizeof counter);
    if (total == MAP_ABSENT) {
        return expand_fail(scope, call->place,
                           "make that result again with this output in the model, or read count()",
                           "'%s' has not counted this, so its total is not known",
                           model->origin->path);
    }
    return total;
}

NodeId counters_count(const Scope *scope, const Syntax *call) {
    Model *model = scope->model;
    Graph *graph = model->graph;
    const NodeId total = counter_named(scope, call);
    NodeId count = map_get(&model->expansion.tallies, &total, sizeof total);
    if (total != NODE_NONE && count == MAP_ABSENT) {
        const NodeId mark = model_add_cell(model, DEPENDS_GRID, 0); // the total at the last output
        VECTOR_PUSH(
            model->arena, model->at_outputs,
            (Assignment){model_cell_index(model, mark), IF(model->is_own_output, total, mark)});
        count = GREATEST(SUBTRACT(total, mark), NODE_ZERO);
        graph->nodes.items[count].traits = graph_node(graph, total)->traits;
        map_put(&model->expansion.tallies, &total, sizeof total, count);
    }
    return count;
}

bool counters_is_count(const Graph *graph, NodeId id) {
    if (graph_node(graph, id)->op != OP_MAX ||
        graph_node(graph, graph_operand(graph, id, 0))->op != OP_SUBTRACT) {
        return false;
    }
    const Node *mark = graph_node(graph, graph_operand(graph, graph_operand(graph, id, 0), 1));
    return mark->op == OP_CELL && mark->depends == DEPENDS_GRID;
}

bool counters_reads_count(Graph *graph, const NodeId *nodes, size_t count) {
    Map seen = {.arena = graph->arena};
    Nodes parts = {0};
    for (size_t i = 0; i < count; i++) {
        graph_gather(graph, nodes[i], DEPENDS_GRID, &seen, &parts);
    }
    bool reads = false;
    for (size_t i = 0; i < parts.count; i++) {
        reads |= counters_is_count(graph, parts.items[i]);
    }
    return reads;
}

// The selection's instances in turn, from 0; or -1 beyond the last.
static int64_t selected_instance(const Selection *selection, int64_t number) {
    const Symbol *symbol = selection->symbol;
    int64_t instance = selection->instance;
    int64_t stride = 1;
    for (size_t axis = symbol_rank(symbol); axis-- > 0; stride *= symbol->extents[axis]) {
        if (!(selection->key.bound >> axis & 1)) {
            instance += number % symbol->extents[axis] * stride;
            number /= symbol->extents[axis];
        }
    }
    return number == 0 ? instance : -1;
}

// The instance's indices are bound as those of a sum are, except where the reader's own have chosen
// it.
NodeId counters_value(const Scope *scope, const Selection *selection, int64_t instance,
                      const Syntax *value) {
    const Symbol *symbol = selection->symbol;
    Scope inner = scope_within(scope, CONTEXT_CURRENT);
    inner.occasion = NODE_NONE;
    Binder binders[MAX_RANK];
    Binding bindings[MAX_RANK];
    for (size_t axis = 0; axis < symbol_rank(symbol); axis++) {
        if (!(selection->key.bound >> axis & 1) || selection->subscripts[axis]) {
            binders[axis] = symbol->binders.items[axis];
            binders[axis].of_sum = true;
            bindings[axis] = (Binding){.name = binders[axis].name,
                                       .binder = &binders[axis],
                                       .dimension = symbol->axes[axis],
                                       .position = symbol_position(symbol, instance, axis),
                                       .outer = inner.bindings};
            inner.bindings = &bindings[axis];
        }
    }
    return expand(&inner, value);
}

// An event adds the values up as it fires.
static NodeId accrue_moves(Model *model, const Selection *selection, const Nodes *values) {
    Graph *graph = model->graph;
    Event *event = event_of(model, selection->symbol);
    const unsigned real = model->options.continuous ? DEPENDS_REAL : 0;
    const NodeId total = model_add_cell(model, DEPENDS_STATE | DEPENDS_SCRATCH | real, 0);
    const int cell = model_cell_index(model, total);
    VECTOR_PUSH(model->arena, model->after_burn_in, (Assignment){cell, NODE_ZERO});
    Terms terms = {0};
    for (size_t i = 0; i < values->count; i++) {
        const int64_t instance = selected_instance(selection, (int64_t)i);
        if (event->actions) {
            effects_count_moved(model, event, instance, cell, values->items[i]);
        } else {
            VECTOR_PUSH(model->arena, terms,
                        (Term){(int64_t)i, event->triggers[instance].moved, values->items[i]});
        }
    }
    if (terms.count > 0) {
        const NodeId sum = algebra_sum(graph, terms.items, terms.count);
        VECTOR_PUSH(model->arena, event->effects, (Assignment){cell, ADD(total, sum)});
    }
    return total;
}

// Instances share one counter if their values are all the same.
static NodeId accrue_firings(const Scope *scope, const Selection *selection, const Nodes *values,
                             Place place) {
    Model *model = scope->model;
    Graph *graph = model->graph;
    bool alike = true;
    for (size_t i = 0; i < values->count; i++) {
        alike &= values->items[i] == values->items[0];
    }
    const size_t count = alike ? 1 : values->count;
    NodeId *totals = ARENA_NEW(model->arena, NodeId, count);
    for (size_t i = 0; i < count; i++) {
        Selection part = *selection;
        part.key.bound |= alike ? 0 : (UINT32_C(1) << symbol_rank(part.symbol)) - 1;
        part.instance = selected_instance(selection, (int64_t)i);
        const Tracker tracker = {TRACK_ACCRUED, .x = values->items[i],
                                 .counter = counter_of(scope, &part, place)};
        if (tracker.counter == NODE_NONE) {
            return NODE_NONE;
        }
        // An open parameter may change on the way, and that must not change what has accrued.
        totals[i] = graph_depends(graph, tracker.x, ~(unsigned)DEPENDS_START) ||
                            graph_node(graph, tracker.x)->is_open
                        ? outcomes_track(model, tracker)
                        : MULTIPLY(tracker.x, tracker.counter);
    }
    return algebra_total(graph, totals, count);
}

NodeId counters_accrued(const Scope *scope, const Syntax *call) {
    Model *model = scope->model;
    Selection selection;
    if (!counters_select(scope, call, call->operands.count > 2, &selection)) {
        return NODE_NONE;
    }
    if (rows_find(model, selection.symbol)) {
        return row_values_accrue(scope, rows_find(model, selection.symbol), &selection, call);
    }
    if (selected_instance(&selection, MODEL_MAX_CELLS) >= 0) {
        return expand_fail(scope, call->place, "", "this adds up more than %s instances of '%s'",
                           text_count(MODEL_MAX_CELLS).text, selection.symbol->name);
    }
    Nodes values = {0};
    for (int64_t instance = selection.instance; instance >= 0;
         instance = selected_instance(&selection, (int64_t)values.count)) {
        const NodeId value = counters_value(scope, &selection, instance,
                                            syntax_operand(call, call->operands.count - 1));
        if (value == NODE_NONE) {
            return NODE_NONE;
        }
        VECTOR_PUSH(model->arena, values, value);
    }
    return selection.symbol->kind == SYMBOL_EVENT
               ? accrue_moves(model, &selection, &values)
               : accrue_firings(scope, &selection, &values, call->place);
}
