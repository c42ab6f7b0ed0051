// The members of a transition's `to` whose number is a formula, as in `burst P` or `poisson(3) E`.
// They are all new, and start in the first stage.
//
// A step of many firings needs the sum of that many counts. Sums of Poisson, binomial and negative
// binomial draws have the same laws again, so one draw gives those. Any other formula with a draw
// is worked out once for each firing.
#include <math.h>

#include "expr/algebra.h"
#include "expr/build.h"
#include "model/read/read.h"

// Only the draws of this formula read a working cell, their occasion.
static bool has_draw(const Graph *graph, NodeId id) {
    return graph_depends(graph, id, DEPENDS_SCRATCH);
}

static bool is_plain_count(const Graph *graph, NodeId id) {
    const Node *node = graph_node(graph, id);
    return graph_has(graph, id, TRAIT_WHOLE) ||
           (node->op == OP_LITERAL && node->value >= 0 && node->value == floor(node->value));
}

// The sum of `firings` independent values, or NODE_NONE if it has no formula.
static NodeId sum_of(Graph *graph, NodeId id, NodeId firings) {
    if (!has_draw(graph, id)) {
        return is_plain_count(graph, id) ? MULTIPLY(firings, id) : NODE_NONE;
    }
    const Node node = *graph_node(graph, id);
    if (node.op == OP_ADD) {
        const NodeId first = sum_of(graph, graph_operand(graph, id, 0), firings);
        return ADD(first, sum_of(graph, graph_operand(graph, id, 1), firings));
    }
    if (node.op < OP_POISSON || node.op > OP_NEGATIVE_BINOMIAL) {
        return NODE_NONE;
    }
    NodeId operands[3];
    for (int i = 0; i < node.count; i++) {
        const NodeId operand = graph_operand(graph, id, i);
        const bool is_argument = i + 1 < node.count;
        if (is_argument && has_draw(graph, operand)) {
            return NODE_NONE;
        }
        const bool adds_up = is_argument && (i == 0 || node.op == OP_NEGATIVE_BINOMIAL);
        operands[i] = adds_up ? MULTIPLY(firings, operand) : operand;
    }
    return graph_apply(graph, node.op, node.tag, operands, (size_t)node.count);
}

static NodeId take_mean(Substitution *substitution, NodeId id) {
    const Op law = graph_node(substitution->graph, id)->op;
    if (!op_is_draw(law)) {
        return NODE_NONE;
    }
    NodeId arguments[3] = {0};
    for (int i = 0; i < op_info(law)->arity; i++) {
        arguments[i] = substitute(substitution, graph_operand(substitution->graph, id, i));
    }
    return algebra_mean(substitution->graph, law, arguments);
}

static bool expand_count(const Scope *outer, const Syntax *syntax, Arrival *arrival) {
    Model *model = outer->model;
    Graph *graph = model->graph;
    Scope scope = scope_exact(outer);
    scope.checks = &arrival->checks;
    scope.occasion = model->arrival_cells.occasion;
    const Subject subject = {"the count in 'to' of", scope.owner, scope_element(&scope),
                             syntax->place};
    const NodeId value = expand(&scope, syntax);
    if (value == NODE_NONE) {
        return false;
    }
    Substitution mean = substitution_create(graph, DEPENDS_SCRATCH);
    mean.replace = take_mean;
    arrival->mean = substitute(&mean, value);
    // A formula such as I - 1 is a count wherever its transition can fire, but not at I = 0.5.
    if (!graph_has(graph, arrival->mean, TRAIT_NONNEGATIVE)) {
        arrival->mean = GREATEST(arrival->mean, NODE_ZERO);
    }
    const NodeId firings = model->arrival_cells.firings;
    const NodeId sum = has_draw(graph, value) ? sum_of(graph, value, firings) : NODE_NONE;
    if (sum != NODE_NONE) {
        arrival->checks.count = 0; // they would make the draws a second time
    }
    const NodeId count =
        checks_count(&scope, &subject, sum == NODE_NONE ? value : sum, !model->options.continuous);
    arrival->is_summed = sum != NODE_NONE || !has_draw(graph, value);
    arrival->count = has_draw(graph, value) ? count : MULTIPLY(firings, count);
    return count != NODE_NONE;
}

bool arrivals_check(const Scope *scope, const Syntax *side, bool are_allowed) {
    for (size_t i = 0; i < side->operands.count; i++) {
        const Syntax *count = syntax_operand(side, i)->count;
        const Symbol *symbol =
            count && count->kind == SYNTAX_NAME ? scope_symbol(scope, count->name) : NULL;
        const Binding *index =
            count && syntax_is_bare(count) ? scope_binding(scope, count->name) : NULL;
        if ((symbol && symbol->kind == SYMBOL_COMPARTMENT) || (index && !index->dimension)) {
            return error_at(scope->error, syntax_operand(side, i)->place,
                            "expected '+', but found '%s'", syntax_operand(side, i)->name) ||
                   error_hint(scope->error, "if the compartment before it is meant as a count, "
                                            "give that a name under 'define'");
        }
        if (count && !are_allowed) {
            return error_at(scope->error, count->place, "a count in 'from' must be a plain number");
        }
    }
    return true;
}

bool arrivals_add(const Scope *outer, const Syntax *to, Channel *channel) {
    Model *model = outer->model;
    Scope scope = *outer;
    scope.salt = 1 + (uint64_t)channel->branch;
    for (size_t i = 0; i < to->operands.count; i++) {
        const Syntax *member = syntax_operand(to, i);
        if (!member->count) {
            continue;
        }
        if (model->arrival_cells.firings == NODE_ZERO) {
            model->arrival_cells.firings = model_add_cell(model, DEPENDS_SCRATCH, TRAIT_FINITE);
            model->arrival_cells.occasion = model_add_cell(model, DEPENDS_SCRATCH, TRAIT_FINITE);
            model->arrival_cells.due = model_add_cell(model, DEPENDS_SCRATCH, TRAIT_FINITE);
        }
        Symbol *symbol = scope_symbol(&scope, member->name);
        Arrival arrival = {.cell =
                               symbol->chains[elements_locate(&scope, member, symbol)].first_cell};
        if (!expand_count(&scope, member->count, &arrival)) {
            return false;
        }
        if (arrival.count != NODE_ZERO) {
            VECTOR_PUSH(model->arena, channel->arrivals, arrival);
        }
    }
    return true;
}
