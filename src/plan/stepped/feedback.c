// A rate that is steep in a count which it changes pulls that count back to its balance quickly. A
// leap holds the rate fixed, so a longer one than that takes would give the count too much
// variance. Products and quotients of counts are never much steeper than the chance to leave, which
// limits a leap anyway. So this finds only the slope that comes through exponentials and high
// powers.
#include "plan/stepped/stepped.h"

#include <math.h>

#include "base/size.h"
#include "expr/build.h"

// A larger formula, such as a sum over many strata, is not steep in any one count.
enum { LARGEST_FORMULA = 200 };

static bool could_be_steep(const Graph *graph, NodeId id) {
    const Op op = graph_node(graph, id)->op;
    return (op == OP_EXP || op == OP_POW) && graph_depends(graph, id, DEPENDS_STATE);
}

bool *feedback_find(Graph *graph) {
    bool *has_steep_part = ARENA_NEW(graph->arena, bool, graph->nodes.count);
    Arena scratch = {0};
    uint8_t *sizes = ARENA_NEW(&scratch, uint8_t, graph->nodes.count);
    for (NodeId id = 0; id < (NodeId)graph->nodes.count; id++) {
        size_t size = 1;
        bool is_steep = could_be_steep(graph, id);
        for (int k = 0; graph_depends(graph, id, DEPENDS_STATE) && k < graph_node(graph, id)->count;
             k++) {
            size += sizes[graph_operand(graph, id, k)];
            is_steep |= has_steep_part[graph_operand(graph, id, k)];
        }
        sizes[id] = (uint8_t)size_min(size, LARGEST_FORMULA);
        has_steep_part[id] = is_steep && size < LARGEST_FORMULA;
    }
    arena_free(&scratch);
    return has_steep_part;
}

NodeId feedback_slope(Graph *graph, NodeId rate, NodeId count) {
    Substitution by_count = derivative_create(graph);
    Substitution by_parts = derivative_create(graph);
    substitution_add(&by_count, count, NODE_ONE);
    Nodes parts = {0};
    graph_gather(graph, rate, DEPENDS_STATE, &(Map){.arena = graph->arena}, &parts);
    for (size_t i = 0; i < parts.count; i++) {
        const NodeId part = parts.items[i];
        if (could_be_steep(graph, part)) {
            const NodeId exponent = graph_operand(graph, part, graph_node(graph, part)->count - 1);
            const NodeId is_steep = graph_depends(graph, exponent, DEPENDS_STATE)
                                        ? NODE_ONE
                                        : LESS(NUMBER(2), UNARY(OP_ABS, exponent));
            substitution_add(&by_parts, part, IF(is_steep, substitute(&by_count, part), NODE_ZERO));
        }
    }
    // An exponential that overflows has switched its rate fully on or off.
    const NodeId slope = UNARY(OP_ABS, substitute(&by_parts, rate));
    return IF(LESS(slope, NUMBER(INFINITY)), slope, NODE_ZERO);
}
