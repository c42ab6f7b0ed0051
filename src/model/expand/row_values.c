// The expressions of an event that has rows. One is expanded for each combination of only those
// indices that it reads, so `count: value` is one formula however many rows there are. An operation
// on several indices, such as `open[a] * open[b]`, is taken apart: each operand gets a cell and
// formulas of its own, and one formula joins the cells. So pairs cost nothing, unless a single name
// has both indices.
#include "model/expand/counters.h"
#include "model/rows.h"

static bool is_over(const Symbol *symbol, const char *dimension) {
    bool found = false;
    for (size_t i = 0; symbol && i < symbol_rank(symbol); i++) {
        const char *range = symbol->binders.items[i].range;
        found |= range && text_equal(range, dimension);
    }
    return found;
}

// A name without subscripts takes whichever index runs over one of its dimensions.
static uint32_t axes_of_name(const Model *model, const Symbol *event, const Syntax *name) {
    const Symbol *value = model_find(model, SYMBOL_PARAMETER, name->name);
    const Symbol *process = model_find(model, SYMBOL_TRANSITION, name->name);
    uint32_t axes = 0;
    for (size_t i = 0; syntax_is_bare(name) && i < event->own_rank; i++) {
        const Binder *binder = &event->binders.items[i];
        const bool reads = text_equal(binder->name, name->name) || is_over(value, binder->range) ||
                           is_over(process, binder->range);
        axes |= (uint32_t)reads << i;
    }
    return axes;
}

// The indices that `stratify` has added are implied even beside subscripts, and in total().
uint32_t row_values_axes(const Model *model, const Symbol *event, const Syntax *syntax) {
    const uint32_t strata = (1U << symbol_rank(event)) - (1U << event->own_rank);
    if (syntax->kind == SYNTAX_CALL && text_equal(syntax->name, "total")) {
        return strata;
    }
    uint32_t axes = syntax->kind == SYNTAX_NAME ? strata | axes_of_name(model, event, syntax) : 0;
    for (size_t i = 0; i < syntax->operands.count; i++) {
        axes |= row_values_axes(model, event, syntax_operand(syntax, i));
    }
    return axes;
}

int64_t row_values_project(const Symbol *event, uint32_t axes, int64_t instance) {
    int64_t projected = 0;
    int64_t stride = 1;
    for (size_t axis = symbol_rank(event); axis-- > 0; stride *= event->extents[axis]) {
        projected += axes >> axis & 1 ? instance / stride % event->extents[axis] * stride : 0;
    }
    return projected;
}

static int32_t *no_choices(Model *model, const RowEvent *event) {
    int32_t *chosen = ARENA_NEW(model->arena, int32_t, event->count);
    for (size_t row = 0; row < event->count; row++) {
        chosen[row] = NO_CHOICE;
    }
    return chosen;
}

static RowValue *add_value(Model *model, RowEvent *event) {
    RowValue *value = ARENA_NEW(model->arena, RowValue, 1);
    value->cell = model_add_cell(model, DEPENDS_SCRATCH, 0);
    value->chosen = no_choices(model, event);
    VECTOR_PUSH(model->arena, event->values, value);
    return value;
}

typedef struct {
    Scope scope; // whose bindings name the cells of the operands so far
    RowEvent *event;
    const char *title;
} Splitter;

// Whether its operands are plain numbers, which could as well be in cells.
static bool can_split(const Syntax *syntax) {
    return syntax->kind == SYNTAX_OPERATOR ||
           (syntax->kind == SYNTAX_CALL &&
            (op_named(syntax->name) != OP_COUNT || text_equal(syntax->name, "if") ||
             text_equal(syntax->name, "between")));
}

static NodeId expand_value(Splitter *splitter, const Syntax *syntax, ValueCheck check);

// A copy in which each operand that reads an index is a name for its cell; or NULL.
static const Syntax *split(Splitter *splitter, const Syntax *syntax) {
    Model *model = splitter->scope.model;
    Syntax *copy = arena_copy(model->arena, syntax, 1, sizeof *syntax);
    copy->operands.items = ARENA_NEW(model->arena, const Syntax *, syntax->operands.count);
    for (size_t i = 0; i < syntax->operands.count; i++) {
        const Syntax *operand = copy->operands.items[i] = syntax_operand(syntax, i);
        if (row_values_axes(model, splitter->event->symbol, operand) == 0) {
            continue;
        }
        const NodeId cell = expand_value(splitter, operand, NULL);
        if (cell == NODE_NONE) {
            return NULL;
        }
        const Syntax name = {SYNTAX_NAME, .name = text_format(model->arena, "#%d", cell),
                             .place = operand->place};
        const Binding binding = {name.name, .value = cell, .outer = splitter->scope.bindings};
        copy->operands.items[i] = arena_copy(model->arena, &name, 1, sizeof name);
        splitter->scope.bindings = arena_copy(model->arena, &binding, 1, sizeof binding);
    }
    return copy;
}

static RowFormula expand_formula(const Splitter *splitter, const Syntax *syntax, ValueCheck check,
                                 int64_t instance) {
    RowFormula formula = {0};
    Binding bindings[MAX_RANK];
    Scope scope = scope_of_element(splitter->scope, instance, bindings);
    scope.checks = &formula.checks;
    const Subject subject = {splitter->title, splitter->event->whole, 0, syntax->place};
    formula.node = expand(&scope, syntax);
    formula.node = check ? check(&scope, &subject, formula.node) : formula.node;
    return formula;
}

static NodeId expand_value(Splitter *splitter, const Syntax *syntax, ValueCheck check) {
    Model *model = splitter->scope.model;
    RowEvent *event = splitter->event;
    const uint32_t own =
        row_values_axes(model, event->symbol, syntax) % (UINT32_C(1) << event->symbol->own_rank);
    if ((own & (own - 1)) != 0 && can_split(syntax) && !(syntax = split(splitter, syntax))) {
        return NODE_NONE;
    }
    const uint32_t axes = row_values_axes(model, event->symbol, syntax);
    RowValue *value = add_value(model, event);
    Arena scratch = {0};
    Map known = {.arena = &scratch};
    bool ok = true;
    for (size_t row = 0; ok && row < event->count; row++) {
        const int64_t instance = row_values_project(event->symbol, axes, event->rows[row].element);
        value->chosen[row] = map_get(&known, &instance, sizeof instance);
        if (value->chosen[row] == MAP_ABSENT) {
            const RowFormula formula = expand_formula(splitter, syntax, check, instance);
            value->chosen[row] = (int32_t)value->formulas.count;
            map_put(&known, &instance, sizeof instance, value->chosen[row]);
            VECTOR_PUSH(model->arena, value->formulas, formula);
            ok = formula.node != NODE_NONE;
        }
    }
    arena_free(&scratch);
    return ok ? value->cell : NODE_NONE;
}

NodeId row_values_expand(const Scope *scope, RowEvent *event, const Syntax *syntax,
                         const char *title, ValueCheck check) {
    return expand_value(&(Splitter){*scope, event, title}, syntax, check);
}

// Counters.

void row_values_count(Model *model, RowEvent *event, uint32_t bound, int first) {
    const RowTally tally = {.cells = ARENA_NEW(model->arena, int32_t, event->count)};
    for (size_t row = 0; row < event->count; row++) {
        tally.cells[row] =
            first + (int32_t)counters_offset(event->symbol, bound, event->rows[row].element);
    }
    VECTOR_PUSH(model->arena, event->tallies, tally);
}

// The rows that agree on the bound axes form a chain, so that no reader looks at another's.
static const RowChains *chains_of(Model *model, RowEvent *event, uint32_t bound) {
    for (size_t i = 0; i < event->chains.count; i++) {
        if (event->chains.items[i].bound == bound) {
            return &event->chains.items[i];
        }
    }
    RowChains chains = {bound, {.arena = model->arena}, no_choices(model, event)};
    for (size_t row = event->count; row-- > 0;) {
        const int64_t instance = row_values_project(event->symbol, bound, event->rows[row].element);
        chains.next[row] = map_get(&chains.first, &instance, sizeof instance);
        map_put(&chains.first, &instance, sizeof instance, (int)row);
    }
    VECTOR_PUSH(model->arena, event->chains, chains);
    return &event->chains.items[event->chains.count - 1];
}

// The elements of a reader share a tally, as long as they select different rows.
static RowTally free_tally(Model *model, RowEvent *event, const Syntax *call, uint32_t bound,
                           int row) {
    for (size_t i = 0; i < event->tallies.count; i++) {
        const RowTally tally = event->tallies.items[i];
        if (tally.call == call && tally.bound == bound && tally.cells[row] == NO_CHOICE) {
            return tally;
        }
    }
    const RowTally tally = {no_choices(model, event), add_value(model, event), call, bound};
    VECTOR_PUSH(model->arena, event->tallies, tally);
    return tally;
}

NodeId row_values_accrue(const Scope *scope, RowEvent *event, const Selection *selection,
                         const Syntax *call) {
    Model *model = scope->model;
    const Syntax *syntax = syntax_operand(call, call->operands.count - 1);
    const RowChains *chains = chains_of(model, event, selection->key.bound);
    int row = map_get(&chains->first, &selection->instance, sizeof selection->instance);
    if (row == MAP_ABSENT) {
        return NODE_ZERO;
    }
    const unsigned real = model->options.continuous ? DEPENDS_REAL : 0;
    NodeId total = model_add_cell(model, DEPENDS_STATE | DEPENDS_SCRATCH | real, 0);
    const RowTally tally = free_tally(model, event, call, selection->key.bound, row);
    const uint32_t axes = row_values_axes(model, event->symbol, syntax);
    Arena scratch = {0};
    Map known = {.arena = &scratch};
    for (; row != MAP_ABSENT && total != NODE_NONE; row = chains->next[row]) {
        const int64_t instance = row_values_project(event->symbol, axes, event->rows[row].element);
        int32_t *chosen = &tally.weight->chosen[row];
        tally.cells[row] = model_cell_index(model, total);
        if ((*chosen = map_get(&known, &instance, sizeof instance)) == MAP_ABSENT) {
            const RowFormula formula = {.node = counters_value(scope, selection, instance, syntax)};
            *chosen = (int32_t)tally.weight->formulas.count;
            map_put(&known, &instance, sizeof instance, *chosen);
            VECTOR_PUSH(model->arena, tally.weight->formulas, formula);
            total = formula.node == NODE_NONE ? NODE_NONE : total;
        }
    }
    arena_free(&scratch);
    return total;
}
