// Most rates are a count times a hazard that the count's own changes leave as it is. This file
// takes that factor out, where a formula plainly has it.
#include "plan/ssa/groups.h"

#include "expr/separate.h"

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
        const NodeId hazard =
            source < 0 ? NODE_NONE : separate_factor(plan->graph, it->weight, cells->items[source]);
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
