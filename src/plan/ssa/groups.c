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

// `number` is that of the group, from 1; or 0 if it has none yet.
static void add_exit(Arena *arena, ExitGroups *groups, int *number, GroupExit exit) {
    if (*number == 0) {
        VECTOR_PUSH(arena, groups->all, (ExitGroup){0});
        *number = (int)groups->all.count;
    }
    VECTOR_PUSH(arena, groups->all.items[*number - 1], exit);
}

ExitGroups groups_create(const Ssa *ssa) {
    Plan *plan = ssa->plan;
    const Nodes *cells = &plan->model->cells;
    ExitGroups groups = {0};
    ExitGroup others = {0};
    int *of_cell = ARENA_NEW(plan->arena, int, cells->count);
    for (const Candidate *it = ssa->candidates; it < ssa->candidates + ssa->count; it++) {
        const int source = it->channel->source;
        const NodeId hazard = source < 0 ? NODE_NONE
                                         : per_individual(plan->graph, it->weight,
                                                          cells->items[source], MOST_FACTORS);
        if (hazard == NODE_NONE) {
            VECTOR_PUSH(plan->arena, others, (GroupExit){it, it->weight});
        } else {
            add_exit(plan->arena, &groups, &of_cell[source], (GroupExit){it, hazard});
        }
    }
    groups.counted = (int32_t)groups.all.count;
    VECTOR_PUSH(plan->arena, groups.all, (ExitGroup){0});
    int *of_stratum = ARENA_NEW(plan->arena, int, ssa->strata);
    for (size_t i = 0; i < others.count; i++) {
        const GroupExit *it = &others.items[i];
        add_exit(plan->arena, &groups, &of_stratum[it->candidate->channel->stratum], *it);
    }
    plan->model_slots = ARENA_NEW(plan->arena, int, cells->count);
    for (int cell = 0, next = groups.counted; cell < (int)cells->count; cell++) {
        plan->model_slots[cell] = of_cell[cell] > 0 ? of_cell[cell] - 1 : next++;
    }
    return groups;
}
