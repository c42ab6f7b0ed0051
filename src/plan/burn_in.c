// A burn-in is the first part of the run: the clock starts at 0 where it begins. Its end is a stop,
// at which model_end_burn_in puts the counters and the outcomes' trackers back as they began.
#include <math.h>

#include "expr/build.h"
#include "plan/lower.h"

void burn_in_prepare(Plan *plan) {
    const double length = plan->model->time.burn_in;
    if (length > 0) {
        const NodeId end = plan_add_leaf(plan, "BURN_IN_END", DEPENDS_EPOCH, 0, true);
        plan_assign(plan, &plan->start, end, graph_parameter(plan->graph, length));
        VECTOR_PUSH(plan->arena, plan->conditions.breaks, end);
        burn_in_reset(plan, end, 1, graph_literal(plan->graph, INFINITY));
    }
}

void burn_in_reset(Plan *plan, NodeId first, size_t count, NodeId value) {
    for (size_t i = 0; plan->model->time.burn_in > 0 && i < count; i++) {
        plan_assign(plan, &plan->model->after_burn_in, first + (NodeId)i, value);
    }
}

void burn_in_lower(Plan *plan) {
    const Model *model = plan->model;
    Graph *graph = plan->graph;
    if (model->time.burn_in == 0) {
        return;
    }
    for (size_t i = 0; i < model->counters.count; i++) {
        burn_in_reset(plan, model->counters.items[i], 1, NODE_ZERO);
    }
    for (size_t i = 0; i < model->trackers.count; i++) {
        const TrackKind kind = model->trackers.items[i].kind;
        const bool is_sum = kind == TRACK_INTEGRAL || kind == TRACK_ACCRUED;
        burn_in_reset(plan, model->trackers.items[i].result, 1,
                      is_sum ? NODE_ZERO : NUMBER(kind == TRACK_PEAK ? -INFINITY : NAN));
    }
    routine_add(plan, "end_burn_in", REUSE_NOTHING, model->after_burn_in);
}
