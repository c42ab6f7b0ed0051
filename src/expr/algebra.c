// Rounding makes the order of a sum matter, so each sum is a tree that the positions of its terms
// fix, whichever of them are 0. The searches below only look for a cheaper formula: one that gives
// up costs time in the kernel, and never makes a result wrong.
#include "expr/algebra.h"

#include <math.h>

#include "base/size.h"
#include "expr/build.h"

enum {
    BLOCK = ALGEBRA_BLOCK,
    SEARCH_STEPS = 512, // a proof that takes longer is given up, which only costs a check for 0
};

// The terms of a sum are listed as cells and constants, and the time is neither until it is
// computed.
static NodeId as_term(Graph *graph, NodeId id) {
    return id == NODE_TIME ? graph_binary(graph, OP_MAX, id, NODE_ZERO) : id;
}

static NodeId add_block(Graph *graph, const Term *terms, size_t count) {
    NodeId pairs[2 * BLOCK];
    NodeId values[BLOCK];
    size_t kept = 0;
    bool weighted = false;
    for (size_t i = 0; i < count; i++) {
        if (terms[i].weight != NODE_ZERO && terms[i].value != NODE_ZERO) {
            weighted |= terms[i].weight != NODE_ONE;
            pairs[2 * kept] = as_term(graph, terms[i].weight);
            pairs[2 * kept + 1] = values[kept] = as_term(graph, terms[i].value);
            kept++;
        }
    }
    if (kept < 2) {
        return kept ? graph_binary(graph, OP_MULTIPLY, pairs[0], pairs[1]) : NODE_ZERO;
    }
    return weighted ? graph_apply(graph, OP_DOT, 0, pairs, 2 * kept)
                    : graph_apply(graph, OP_SUM, 0, values, kept);
}

NodeId algebra_sum(Graph *graph, Term *terms, size_t count) {
    while (count > 1) {
        size_t blocks = 0;
        for (size_t begin = 0, end = 0; begin < count; begin = end) {
            const int64_t block = terms[begin].position / BLOCK;
            while (end < count && terms[end].position / BLOCK == block) {
                end++;
            }
            terms[blocks++] = (Term){block, NODE_ONE, add_block(graph, terms + begin, end - begin)};
        }
        count = blocks;
    }
    return add_block(graph, terms, count);
}

NodeId algebra_total(Graph *graph, const NodeId *nodes, size_t count) {
    size_t span = 1;
    while (span * BLOCK < count) {
        span *= BLOCK;
    }
    Term terms[BLOCK];
    size_t blocks = 0;
    for (size_t at = 0; at < count; at += span) {
        const size_t length = size_min(count - at, span);
        const NodeId value = span == 1 ? nodes[at] : algebra_total(graph, nodes + at, length);
        terms[blocks++] = (Term){0, NODE_ONE, value};
    }
    return add_block(graph, terms, blocks);
}

static bool includes(const Graph *graph, NodeId headcount, NodeId part, int *steps) {
    if (headcount == part) {
        return true;
    }
    for (int i = 0; i < graph_node(graph, headcount)->count && --*steps > 0; i++) {
        if (includes(graph, graph_operand(graph, headcount, i), part, steps)) {
            return true;
        }
    }
    return false;
}

static bool vanishes(const Graph *graph, NodeId value, NodeId headcount, int *steps) {
    const Node *node = graph_node(graph, value);
    if (--*steps <= 0) {
        return false;
    }
    if (graph_has(graph, value, TRAIT_HEADCOUNT) && includes(graph, headcount, value, steps)) {
        return true;
    }
    switch (node->op) {
    case OP_MULTIPLY:
        return vanishes(graph, graph_operand(graph, value, 1), headcount, steps) ||
               vanishes(graph, graph_operand(graph, value, 0), headcount, steps);
    case OP_DIVIDE:
        return vanishes(graph, graph_operand(graph, value, 0), headcount, steps);
    case OP_ADD:
    case OP_SUM:
        for (int i = 0; i < node->count; i++) {
            if (!vanishes(graph, graph_operand(graph, value, i), headcount, steps)) {
                return false;
            }
        }
        return true;
    default:
        return false;
    }
}

bool algebra_vanishes_with(const Graph *graph, NodeId value, NodeId headcount) {
    int steps = SEARCH_STEPS;
    return graph_has(graph, headcount, TRAIT_HEADCOUNT) &&
           vanishes(graph, value, headcount, &steps);
}

NodeId algebra_quotient(Graph *graph, NodeId a, NodeId b, bool by_reciprocal) {
    if (a == NODE_NONE || b == NODE_NONE) {
        return NODE_NONE;
    }
    // In I / N the only zero divisor comes with a zero dividend, so nothing needs checking later.
    if (algebra_vanishes_with(graph, a, b)) {
        b = graph_unary(graph, OP_DIVISOR, b);
    }
    if (by_reciprocal) {
        return graph_binary(graph, OP_MULTIPLY, a, graph_binary(graph, OP_DIVIDE, NODE_ONE, b));
    }
    return graph_binary(graph, OP_DIVIDE, a, b);
}

NodeId algebra_mean(Graph *graph, Op law, const NodeId *x) {
    switch (law) {
    case OP_UNIFORM:
        return MULTIPLY(ADD(x[0], x[1]), NUMBER(0.5));
    case OP_LOGNORMAL:
        return UNARY(OP_EXP, ADD(x[0], MULTIPLY(MULTIPLY(x[1], x[1]), NUMBER(0.5))));
    case OP_GAMMA:
    case OP_BINOMIAL:
        return MULTIPLY(x[0], x[1]);
    case OP_BETA:
        return DIVIDE(x[0], ADD(x[0], x[1]));
    case OP_HYPERGEOMETRIC:
        return MULTIPLY(x[2], DIVIDE(x[0], ADD(x[0], x[1])));
    default:
        return x[0];
    }
}

Substitution substitution_create(Graph *graph, unsigned within) {
    return (Substitution){.graph = graph, .within = within, .done = {.arena = graph->arena}};
}

void substitution_add(Substitution *substitution, NodeId from, NodeId to) {
    map_put(&substitution->done, &from, sizeof from, to);
}

// The node's own operation, on its substituted operands.
static NodeId substitute_operands(Substitution *substitution, NodeId id) {
    Graph *graph = substitution->graph;
    const Node node = *graph_node(graph, id);
    NodeId *operands = ARENA_NEW(graph->arena, NodeId, node.count);
    bool changed = false;
    for (int i = 0; i < node.count; i++) {
        operands[i] = substitute(substitution, graph_operand(graph, id, i));
        changed |= operands[i] != graph_operand(graph, id, i);
    }
    return changed ? graph_apply(graph, node.op, node.tag, operands, (size_t)node.count) : id;
}

NodeId substitute(Substitution *substitution, NodeId id) {
    if (!graph_depends(substitution->graph, id, substitution->within)) {
        return id;
    }
    NodeId result = map_get(&substitution->done, &id, sizeof id);
    if (result == MAP_ABSENT) {
        result = substitution->replace ? substitution->replace(substitution, id) : NODE_NONE;
        result = result == NODE_NONE ? substitute_operands(substitution, id) : result;
        substitution_add(substitution, id, result);
    }
    return result;
}

void graph_gather(Graph *graph, NodeId id, unsigned within, Map *seen, Nodes *parts) {
    if (!graph_depends(graph, id, within) || map_get(seen, &id, sizeof id) != MAP_ABSENT) {
        return;
    }
    map_put(seen, &id, sizeof id, 1);
    for (int i = 0; i < graph_node(graph, id)->count; i++) {
        graph_gather(graph, graph_operand(graph, id, i), within, seen, parts);
    }
    VECTOR_PUSH(graph->arena, *parts, id);
}

// Derivatives, by the chain rule.

// The derivative of `y` by its operand `a`, or NODE_ZERO if it is not such a function.
static NodeId slope_of_function(Graph *graph, NodeId y, NodeId a) {
    switch (graph_node(graph, y)->op) {
    case OP_NEGATE:
        return NUMBER(-1);
    case OP_ABS:
        return IF(LESS(a, NODE_ZERO), NUMBER(-1), NODE_ONE);
    case OP_SQRT:
        return DIVIDE(NUMBER(0.5), y);
    case OP_EXP:
        return y;
    case OP_LOG:
        return DIVIDE(NODE_ONE, a);
    case OP_LOG10:
        return DIVIDE(NUMBER(M_LOG10E), a);
    case OP_SIN:
        return UNARY(OP_COS, a);
    case OP_COS:
        return NEGATE(UNARY(OP_SIN, a));
    case OP_TANH:
        return SUBTRACT(NODE_ONE, MULTIPLY(y, y));
    case OP_DIVISOR:
        return NODE_ONE;
    default:
        return NODE_ZERO;
    }
}

// The derivative of `y` by one of its operands.
static NodeId partial(Graph *graph, NodeId y, int operand) {
    const Node node = *graph_node(graph, y);
    const NodeId a = graph_operand(graph, y, 0);
    const NodeId b = node.count > 1 ? graph_operand(graph, y, 1) : NODE_NONE;
    switch (node.op) {
    case OP_ADD:
    case OP_SUM:
        return NODE_ONE;
    case OP_SUBTRACT:
        return NUMBER(operand ? -1 : 1);
    case OP_MULTIPLY:
    case OP_DOT:
    case OP_FMA:
        return (operand ^ 1) < node.count ? graph_operand(graph, y, operand ^ 1) : NODE_ONE;
    case OP_DIVIDE:
        return DIVIDE(operand ? NEGATE(y) : NODE_ONE, b);
    case OP_MOD:
        return operand ? NEGATE(FLOOR(DIVIDE(a, b))) : NODE_ONE;
    case OP_POW:
        return operand ? MULTIPLY(y, UNARY(OP_LOG, a))
                       : MULTIPLY(b, graph_binary(graph, OP_POW, a, SUBTRACT(b, NODE_ONE)));
    case OP_MIN:
    case OP_MAX:
        return operand ? NOT(EQUAL(y, a)) : EQUAL(y, a);
    case OP_IF:
        return operand == 0 ? NODE_ZERO : operand == 1 ? graph_truth(graph, a) : NOT(a);
    default:
        return slope_of_function(graph, y, a);
    }
}

static NodeId derive(Substitution *derivative, NodeId id) {
    Graph *graph = derivative->graph;
    NodeId sum = NODE_ZERO;
    for (int i = 0; i < graph_node(graph, id)->count; i++) {
        const NodeId operand = graph_operand(graph, id, i);
        const NodeId inner = graph_depends(graph, operand, ~(unsigned)DEPENDS_START)
                                 ? substitute(derivative, operand)
                                 : NODE_ZERO;
        sum = inner == NODE_ZERO ? sum : ADD(sum, MULTIPLY(partial(graph, id, i), inner));
    }
    return sum;
}

Substitution derivative_create(Graph *graph) {
    Substitution derivative = substitution_create(graph, ~0U);
    derivative.replace = derive;
    return derivative;
}

// A search that takes longer is given up, which only costs a slower way to the same value.
enum { EXPONENTIAL_STEPS = 1 << 20 };

// The slope of an expression that is a fixed straight line in time, or NODE_NONE.
static NodeId slope_of(Graph *graph, NodeId id) {
    Nodes parts = {0};
    graph_gather(graph, id, DEPENDS_TIME, &(Map){.arena = graph->arena}, &parts);
    bool is_smooth = !graph_depends(graph, id, ~(unsigned)(DEPENDS_START | DEPENDS_TIME));
    for (size_t i = 0; i < parts.count; i++) {
        is_smooth &= graph_node(graph, parts.items[i])->op <= OP_DIVIDE;
    }
    Substitution derivative = derivative_create(graph);
    substitution_add(&derivative, NODE_TIME, NODE_ONE);
    const NodeId slope = is_smooth ? substitute(&derivative, id) : NODE_NONE;
    return slope == NODE_NONE || graph_depends(graph, slope, DEPENDS_TIME) ? NODE_NONE : slope;
}

static bool find_exponential(Graph *graph, NodeId id, Exponential *found, int *steps);

static bool find_product(Graph *graph, Op op, const NodeId x[2], Exponential *found, int *steps) {
    Exponential a;
    Exponential b;
    if (!find_exponential(graph, x[0], &a, steps) || !find_exponential(graph, x[1], &b, steps)) {
        return false;
    }
    *found = (Exponential){
        graph_binary(graph, op, a.height, b.height), graph_binary(graph, op, a.shape, b.shape),
        graph_binary(graph, op == OP_DIVIDE ? OP_SUBTRACT : OP_ADD, a.growth, b.growth)};
    return true;
}

// All the terms must have one shape.
static bool find_sum(Graph *graph, NodeId id, Exponential *found, int *steps) {
    const Node node = *graph_node(graph, id);
    const int stride = node.op == OP_DOT ? 2 : 1;
    for (int i = 0; i < node.count; i += stride) {
        const NodeId x[] = {graph_operand(graph, id, i),
                            stride == 2 ? graph_operand(graph, id, i + 1) : NODE_ONE};
        Exponential term;
        if (!find_product(graph, OP_MULTIPLY, x, &term, steps) ||
            (i > 0 && term.shape != found->shape)) {
            return false;
        }
        const Op op = node.op == OP_SUBTRACT ? OP_SUBTRACT : OP_ADD;
        term.height = i > 0 ? graph_binary(graph, op, found->height, term.height) : term.height;
        *found = term;
    }
    return true;
}

static bool find_exponential(Graph *graph, NodeId id, Exponential *found, int *steps) {
    const Node node = *graph_node(graph, id);
    *found = (Exponential){id, NODE_ONE, NODE_ZERO};
    if (!(node.depends & DEPENDS_TIME)) {
        return true;
    }
    if (--*steps < 0 || node.count == 0) {
        return false;
    }
    const NodeId x[] = {graph_operand(graph, id, 0), graph_operand(graph, id, node.count - 1)};
    switch (node.op) {
    case OP_MULTIPLY:
    case OP_DIVIDE:
        return find_product(graph, node.op, x, found, steps);
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_SUM:
    case OP_DOT:
        return find_sum(graph, id, found, steps);
    case OP_EXP:
        *found = (Exponential){NODE_ONE, id, slope_of(graph, x[0])};
        return found->growth != NODE_NONE;
    case OP_POW:
        *found = (Exponential){NODE_ONE, id, MULTIPLY(UNARY(OP_LOG, x[0]), slope_of(graph, x[1]))};
        return found->growth != NODE_NONE && !graph_depends(graph, x[0], ~(unsigned)DEPENDS_START);
    default:
        return false;
    }
}

bool exponential_find(Graph *graph, NodeId id, Exponential *found) {
    int steps = EXPONENTIAL_STEPS;
    return find_exponential(graph, id, found, &steps);
}

// It is taken from the higher end, so that nothing overflows. With h = tanh(z / 2), 1 - exp(-z) is
// 2 h / (1 + h), which keeps its digits when z is small.
NodeId exponential_integral(Graph *graph, const Exponential *exponential, NodeId from, NodeId to) {
    const NodeId length = SUBTRACT(to, from);
    if (exponential->shape == NODE_ONE) {
        return length;
    }
    Substitution then = substitution_create(graph, DEPENDS_TIME);
    substitution_add(&then, NODE_TIME, IF(LESS(exponential->growth, NODE_ZERO), from, to));
    const NodeId half_speed = MULTIPLY(UNARY(OP_ABS, exponential->growth), NUMBER(0.5));
    const NodeId h = UNARY(OP_TANH, MULTIPLY(half_speed, length));
    const NodeId span = IF(half_speed, DIVIDE(h, MULTIPLY(half_speed, ADD(NODE_ONE, h))), length);
    return MULTIPLY(substitute(&then, exponential->shape), span);
}
