// Most rates are a count times a hazard that the count's own changes leave as it is. This file
// takes that factor out, where a formula plainly has it.
#include "plan/ssa/groups.h"

#include "expr/build.h"

enum { MOST_FACTORS = 10 };

// The formula over the count, or NODE_NONE.
static NodeId per_individual(Graph *graph, NodeId id, NodeId count, int depth) {
    if (id == count || id == NODE_ZERO) {
        return id == count ? NODE_ONE : NODE_ZERO;
    }
    const Op op = graph_node(graph, id)->op;
    if (depth == 0 || (op != OP_MULTIPLY && op != OP_DIVIDE && op != OP_ABS && op != OP_IF)) {
        return NODE_NONE;
    }
    const NodeId first = graph_operand(graph, id, 0);
    if (op == OP_IF) {
        const NodeId a = per_individual(graph, graph_operand(graph, id, 1), count, depth - 1);
        return IF(first, a, per_individual(graph, graph_operand(graph, id, 2), count, depth - 1));
    }
    const NodeId left = per_individual(graph, first, count, depth - 1);
    if (op == OP_ABS) {
        return UNARY(OP_ABS, left);
    }
    const NodeId second = graph_operand(graph, id, 1);
    if (left != NODE_NONE || op == OP_DIVIDE) {
        return graph_binary(graph, op, left, second);
    }
    return MULTIPLY(first, per_individual(graph, second, count, depth - 1));
}

ExitGroups groups_create(const Ssa *ssa) {
    Plan *plan = ssa->plan;
    const Nodes *cells = &plan->model->cells;
    ExitGroups groups = {.of_cell = ARENA_NEW(plan->arena, int32_t, cells->count)};
    int32_t *of_stratum = ARENA_NEW(plan->arena, int32_t, ssa->strata);
    for (const Candidate *it = ssa->candidates; it < ssa->candidates + ssa->count; it++) {
        const int source = it->channel->source;
        const NodeId hazard = source < 0 ? NODE_NONE
                                         : per_individual(plan->graph, it->weight,
                                                          cells->items[source], MOST_FACTORS);
        const bool has_count = hazard != NODE_NONE;
        int32_t *number = has_count ? &groups.of_cell[source] : &of_stratum[it->channel->stratum];
        if (*number == 0) {
            VECTOR_PUSH(plan->arena, groups.all, (ExitGroup){.cell = has_count ? source : -1});
            *number = (int32_t)groups.all.count;
        }
        VECTOR_PUSH(plan->arena, groups.all.items[*number - 1].exits,
                    (GroupExit){it, has_count ? hazard : it->weight});
    }
    return groups;
}
