// Prepares the exact method for arrivals, rows and stays: see kernels/ssa/touches.cl.
#include "expr/build.h"
#include "model/stay.h"
#include "plan/rows.h"
#include "plan/ssa/ssa.h"

// The next stop for anything but rows that only move individuals.
static void lower_other_stop(Plan *plan) {
    Nodes others = {0};
    for (size_t i = 0; i < plan->stops.count; i++) {
        if (!rows_only_move_at(plan, plan->stops.items[i])) {
            VECTOR_PUSH(plan->arena, others, plan->stops.items[i]);
        }
    }
    VECTOR_APPEND(plan->arena, others, plan->steps.breaks);
    VECTOR_APPEND(plan->arena, others, plan->conditions.breaks);
    plan_assign(plan, &plan->refresh, plan_add_working(plan, "OTHER_STOP", true),
                schedule_first_after(plan, &others, plan->now));
}

NodeId ssa_lower_touches(Ssa *ssa, bool by_rejection) {
    Plan *plan = ssa->plan;
    Graph *graph = plan->graph;
    if (!plan->arrivals && !plan->rows && !plan->queues.grow) {
        return NODE_ZERO;
    }
    const NodeId due = plan->arrivals ? plan->model->arrival_cells.due : NODE_ZERO;
    const NodeId notice = plan->queues.grow ? plan->model->stays->notice : NODE_ZERO;
    NodeId held = due;
    if (by_rejection) {
        held = OR(due, plan_add_working(plan, "HOLDING", true));
        plan_add_working(plan, "CHANGED", true);
        plan_add_leaves(plan, "LINKS", plan->model->cells.count, 0, true);
        plan_define(plan, "HOLDS_TRACKERS", "%d", ssa->after.count > 0);
        lower_other_stop(plan);
        ssa->has_touches = true;
    }
    Assignments after = {0};
    for (size_t i = 0; i < ssa->after.count; i++) {
        const Assignment update = ssa->after.items[i];
        const NodeId before = graph_cell(graph, update.cell, DEPENDS_SCRATCH, 0);
        VECTOR_PUSH(plan->arena, after, (Assignment){update.cell, IF(held, before, update.value)});
    }
    ssa->after = after;
    plan_define(plan, "HAS_TOUCHES", "1");
    return OR(due, notice);
}
