#include "expr/algebra.h"

#include "base/size.h"
#include "expr/build.h"

enum {
    BLOCK = 16,         // positions that one node of a sum's tree covers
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
