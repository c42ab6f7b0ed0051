// Gradients by the infected states, in forward mode. In a product that is 0 without the infected,
// such as I (N - I) / N, only the factor that makes it so is differentiated. So is a dividend
// alone. The others, the population among them, keep their present values.
//
// A rate that switches where nobody is infected, such as if(I > 0, ...) or max(0, W), takes the
// side on which a few are.
#include "model/reproduction/gradient.h"

#include <stdlib.h>

#include "expr/build.h"

static NodeId fill_state(Substitution *substitution, NodeId id) {
    Graph *graph = substitution->graph;
    const Node *node = graph_node(graph, id);
    return node->op == OP_CELL && place_of(substitution->context, node->tag) >= 0
               ? GREATEST(id, NUMBER(1e-12))
               : NODE_NONE;
}

// Whether a condition, or a choice such as `max`, reads something that is 0 without the infected.
static bool switches_at_zero(Lineariser *lineariser, NodeId id) {
    const Graph *graph = lineariser->model->graph;
    const Node node = *graph_node(graph, id);
    for (int i = 0; i < (node.op == OP_IF ? 1 : node.count); i++) {
        const Gradient gradient = gradient_of(lineariser, graph_operand(graph, id, i));
        if (gradient.vanishes && gradient.terms.count > 0) {
            return true;
        }
    }
    return false;
}

static NodeId fill_condition(Substitution *substitution, NodeId id) {
    Lineariser *lineariser = substitution->context;
    const Op op = graph_node(substitution->graph, id)->op;
    return (op_is_logical(op) || op == OP_IF) && switches_at_zero(lineariser, id)
               ? substitute(&lineariser->filled, id)
               : NODE_NONE;
}

Lineariser *lineariser_create(Model *model, Infected *infected) {
    Lineariser *lineariser = ARENA_NEW(model->arena, Lineariser, 1);
    *lineariser = (Lineariser){.model = model,
                               .infected = infected,
                               .to_cells = substitution_create(model->graph, ~0U),
                               .filled = substitution_create(model->graph, DEPENDS_STATE),
                               .switches = substitution_create(model->graph, DEPENDS_STATE),
                               .known = {.arena = model->arena},
                               .is_host = ARENA_NEW(model->arena, bool, model->symbols.count)};
    lineariser->filled.replace = fill_state;
    lineariser->filled.context = infected;
    lineariser->switches.replace = fill_condition;
    lineariser->switches.context = lineariser;
    for (size_t i = 0; i < model->continuous_states.count; i++) {
        const ContinuousState *state = &model->continuous_states.items[i];
        substitution_add(&lineariser->to_cells, state->path, state->cell);
    }
    lineariser->to_cells.within = model->continuous_states.count > 0 ? ~(unsigned)DEPENDS_START : 0;
    return lineariser;
}

static NodeId partial_of(Graph *graph, NodeId id, int index) {
    const Node node = *graph_node(graph, id);
    if (node.op == OP_ADD || node.op == OP_SUM) {
        return NODE_ONE;
    }
    if (node.op == OP_MULTIPLY || node.op == OP_DOT) {
        return graph_operand(graph, id, index ^ 1);
    }
    const NodeId operand = graph_operand(graph, id, index);
    Substitution derivative = derivative_create(graph);
    for (int i = 0; i < node.count; i++) {
        const NodeId other = graph_operand(graph, id, i);
        substitution_add(&derivative, other, other == operand ? NODE_ONE : NODE_ZERO);
    }
    return substitute(&derivative, id);
}

static NodeId partial_for_few(Lineariser *lineariser, NodeId id, int index) {
    Graph *graph = lineariser->model->graph;
    const Op op = graph_node(graph, id)->op;
    const NodeId partial = partial_of(graph, id, index);
    if (op != OP_MIN && op != OP_MAX) {
        return substitute(&lineariser->switches, partial);
    }
    return switches_at_zero(lineariser, id) ? substitute(&lineariser->filled, partial) : partial;
}

static bool vanishes(Op op, const Gradient *operands, int count) {
    bool all = true;
    for (int i = op == OP_IF; i < count; i += op == OP_MULTIPLY || op == OP_DOT ? 2 : 1) {
        all &= operands[i].vanishes ||
               ((op == OP_MULTIPLY || op == OP_DOT) && operands[i + 1].vanishes);
    }
    if (op == OP_DIVIDE || op == OP_POW) {
        return operands[0].vanishes;
    }
    return all && op != OP_EXP && op != OP_COS && op != OP_DIVISOR && !op_is_logical(op);
}

static bool is_held(Op op, const Gradient *operands, int index) {
    const bool is_factor = op == OP_MULTIPLY || op == OP_DOT;
    return (op == OP_DIVIDE && index == 1) ||
           (is_factor && !operands[index].vanishes && operands[index ^ 1].vanishes);
}

static int compare_terms(const void *left, const void *right) {
    const Term *a = left;
    const Term *b = right;
    return a->position != b->position ? (int)(a->position - b->position) : a->weight - b->weight;
}

static Gradient gradient_of_operation(Lineariser *lineariser, NodeId id) {
    Graph *graph = lineariser->model->graph;
    const Node node = *graph_node(graph, id);
    Gradient *operands = ARENA_NEW(graph->arena, Gradient, node.count);
    for (int i = 0; i < node.count; i++) {
        operands[i] = gradient_of(lineariser, graph_operand(graph, id, i));
    }
    for (int i = 0; i < node.count; i++) {
        lineariser->infected->work += operands[i].terms.count;
    }
    if (lineariser->infected->work > INFECTED_MOST_WORK) {
        return (Gradient){0};
    }
    Terms all = {0}; // the weight is the number of the operand, which fixes the order of a sum
    for (int i = 0; i < node.count; i++) {
        const bool counts = operands[i].terms.count > 0 && !is_held(node.op, operands, i);
        const NodeId partial = counts ? partial_for_few(lineariser, id, i) : NODE_ZERO;
        for (size_t k = 0; partial != NODE_ZERO && k < operands[i].terms.count; k++) {
            const Term term = operands[i].terms.items[k];
            VECTOR_PUSH(graph->arena, all, (Term){term.position, i, MULTIPLY(partial, term.value)});
        }
    }
    if (all.count > 1) {
        qsort(all.items, all.count, sizeof(Term), compare_terms);
    }
    Gradient gradient = {{.items = all.items}, vanishes(node.op, operands, node.count)};
    for (size_t i = 0; i < all.count; i++) {
        Term *last = gradient.terms.count > 0 ? &all.items[gradient.terms.count - 1] : NULL;
        if (last && last->position == all.items[i].position) {
            last->value = ADD(last->value, all.items[i].value);
        } else {
            all.items[gradient.terms.count++] = all.items[i];
        }
    }
    return gradient;
}

Gradient gradient_of(Lineariser *lineariser, NodeId id) {
    Graph *graph = lineariser->model->graph;
    if (!graph_depends(graph, id, DEPENDS_STATE)) {
        return (Gradient){.vanishes = id == NODE_ZERO};
    }
    const int known = map_get(&lineariser->known, &id, sizeof id);
    if (known != MAP_ABSENT && lineariser->gradients.items) {
        return lineariser->gradients.items[known];
    }
    Gradient gradient = {0};
    if (graph_node(graph, id)->op != OP_CELL) {
        gradient = gradient_of_operation(lineariser, id);
    } else if (place_of(lineariser->infected, graph_node(graph, id)->tag) >= 0) {
        const int state = place_of(lineariser->infected, graph_node(graph, id)->tag);
        VECTOR_PUSH(graph->arena, gradient.terms, (Term){state, NODE_ONE, NODE_ONE});
        gradient.vanishes = true;
    }
    map_put(&lineariser->known, &id, sizeof id, (int)lineariser->gradients.count);
    VECTOR_PUSH(graph->arena, lineariser->gradients, gradient);
    return gradient;
}
