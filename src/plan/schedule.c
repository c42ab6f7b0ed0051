// Lowers the model's events, and the times at which a method must stop for them. model_mark_due
// marks the instances that are due, and names the next event to fire; the kernel repeats it until
// none is left. A `when` is due as its condition turns true, so a cell keeps the condition's last
// value. A schedule is due once `now` has reached its next time. model_refresh finds the earliest
// of those times and of the breaks in rates, which is the next stop.
#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "expr/build.h"
#include "model/state.h"
#include "plan/lower.h"

enum { MOST_SCANNED_TIMES = 16 };

NodeId schedule_first_after(Plan *plan, const Nodes *times, NodeId past) {
    Graph *graph = plan->graph;
    const NodeId never = NUMBER(INFINITY);
    NodeId *ahead = ARENA_NEW(plan->arena, NodeId, times->count);
    Map seen = {.arena = plan->arena};
    size_t count = 0;
    for (size_t i = 0; i < times->count; i++) {
        const NodeId time = times->items[i];
        if (map_get(&seen, &time, sizeof time) == MAP_ABSENT) {
            map_put(&seen, &time, sizeof time, 1);
            ahead[count++] = IF(LESS(past, time), time, never);
        }
    }
    return graph_fold(graph, OP_MIN, ahead, count, never);
}

// As schedule_first_after. Going through a long list at each of its times would cost the square of
// its length, so one of constants is sorted and searched.
static NodeId first_listed_after(Plan *plan, const Nodes *times, NodeId past) {
    Graph *graph = plan->graph;
    bool searched = times->count > MOST_SCANNED_TIMES;
    for (size_t i = 0; i < times->count; i++) {
        searched &= graph_is_constant(graph, times->items[i]);
    }
    if (!searched) {
        return schedule_first_after(plan, times, past);
    }
    double *sorted = ARENA_NEW(plan->arena, double, times->count + 1);
    for (size_t i = 0; i < times->count; i++) {
        sorted[i] = graph_value(graph, times->items[i]);
    }
    qsort(sorted, times->count, sizeof *sorted, number_compare);
    sorted[times->count] = INFINITY;
    const int32_t table = graph_table(graph, sorted, times->count + 1);
    const NodeId passed =
        graph_apply(graph, OP_SEARCH, table, (NodeId[]){past, NODE_ZERO, NODE_ZERO}, 3);
    return graph_apply(graph, OP_LOOKUP, table, &passed, 1);
}

typedef struct {
    Plan *plan;
    const Event *event;
    Assignments *marks, fire;
    Nodes *changes; // whether each `when` differs from what was last seen
} Lowering;

// Each of these returns whether the instance is due.

static NodeId lower_condition(Lowering *lowering, const Trigger *trigger, NodeId allowed) {
    Plan *plan = lowering->plan;
    Graph *graph = plan->graph;
    const NodeId holds = AND(piecewise_rewrite(&plan->conditions, trigger->condition), allowed);
    if (graph_depends(graph, holds, DEPENDS_TIME)) {
        return NODE_NONE;
    }
    const NodeId held = trigger->held;
    plan_assign(plan, lowering->marks, held, holds);
    VECTOR_PUSH(plan->arena, *lowering->changes, NOT(EQUAL(holds, held)));
    return OR(trigger->pending, AND(holds, NOT(held)));
}

static NodeId lower_schedule(Lowering *lowering, const Trigger *trigger, NodeId allowed) {
    Plan *plan = lowering->plan;
    Graph *graph = plan->graph;
    NodeId next = NODE_NONE;
    if (trigger->first != NODE_NONE) {
        allowed = AND(allowed, AT_MOST(trigger->firings, trigger->last_firing));
        next = ADD(trigger->first, MULTIPLY(trigger->firings, trigger->period));
    } else {
        next = plan_add_leaf(plan, NULL, DEPENDS_EPOCH, 0, true);
        plan_assign(plan, &plan->start, next,
                    first_listed_after(plan, &trigger->times, NUMBER(-1e-12)));
        plan_assign(
            plan, &lowering->fire, next,
            IF(trigger->pending, first_listed_after(plan, &trigger->times, plan->now), next));
    }
    next = IF(allowed, next, NUMBER(INFINITY));
    VECTOR_PUSH(plan->arena, plan->stops, next);
    return AT_MOST(next, plan->now);
}

// Returns whether any instance is due.
static NodeId lower_event(Lowering *lowering, size_t number) {
    Plan *plan = lowering->plan;
    Graph *graph = plan->graph;
    const Event *event = lowering->event;
    const size_t instances = (size_t)event->symbol->elements;
    NodeId *due = ARENA_NEW(plan->arena, NodeId, instances);
    VECTOR_APPEND(plan->arena, lowering->fire, event->effects);
    for (size_t i = 0; i < instances; i++) {
        const Trigger *trigger = &event->triggers[i];
        const NodeId allowed = event->once ? NOT(trigger->firings) : NODE_ONE;
        due[i] = (trigger->condition != NODE_NONE ? lower_condition
                                                  : lower_schedule)(lowering, trigger, allowed);
        if (due[i] == NODE_NONE) {
            return NODE_NONE;
        }
        plan_assign(plan, lowering->marks, trigger->pending, due[i]);
        plan_assign(plan, &lowering->fire, trigger->firings,
                    ADD(trigger->firings, trigger->pending));
    }
    for (size_t i = 0; i < instances; i++) {
        plan_assign(plan, &lowering->fire, event->triggers[i].pending, NODE_ZERO);
    }
    faults_add_checks(plan, &event->checks, &lowering->fire);
    routine_add(plan, text_format(plan->arena, "event_%zu", number), REUSE_DRAWS, lowering->fire);
    return graph_fold(graph, OP_OR, due, instances, NODE_ZERO);
}

// The agenda has the times and the effects, which leaves only the conditions.
static NodeId lower_conditions(Lowering *lowering) {
    Plan *plan = lowering->plan;
    Graph *graph = plan->graph;
    const Event *event = lowering->event;
    for (int64_t i = 0; i < event->symbol->elements; i++) {
        const Trigger *trigger = &event->triggers[i];
        if (trigger->condition != NODE_NONE) {
            const NodeId due =
                lower_condition(lowering, trigger, event->once ? NOT(trigger->firings) : NODE_ONE);
            if (due == NODE_NONE) {
                return NODE_NONE;
            }
            plan_assign(plan, lowering->marks, trigger->pending, due);
        }
    }
    return NODE_ZERO;
}

// Makes model_mark_due choose the event that is to fire next.
static void lower_next_event(Plan *plan, NodeId next_event, const NodeId *due, Assignments *marks) {
    Graph *graph = plan->graph;
    const size_t count = plan->model->events.count;
    NodeId next = NUMBER(-1);
    for (size_t i = 2 * count; i-- > 0;) {
        const NodeId number = NUMBER((double)(i % count));
        next =
            IF(AND(due[i % count], i < count ? LESS(next_event, number) : NODE_ONE), number, next);
    }
    plan_assign(plan, marks, next_event, next);
    Text cases = {.arena = plan->arena};
    for (size_t i = 0; i < count; i++) {
        text_printf(&cases, " case %zu: model_event_%zu(r, t); break;", i, i);
    }
    plan_define(plan, "EVENT_CASES", "%s", text_string(&cases));
}

// Compiles model_pass_whole_time, and has the method stop at each whole time.
static void lower_whole_times(Plan *plan) {
    Graph *graph = plan->graph;
    const Model *model = plan->model;
    const NodeId next = plan_add_leaf(plan, "NEXT_WHOLE_TIME", DEPENDS_EPOCH, TRAIT_FINITE, true);
    const double passed = floor(model->time.resumed + state_slack(model, model->time.resumed));
    const double offset =
        model->time.burn_in - ceil(model->time.burn_in); // they count from its end
    plan_assign(plan, &plan->start, next, graph_parameter(graph, passed + 1 + offset));
    VECTOR_PUSH(plan->arena, plan->stops, next);
    Assignments pass = {0};
    VECTOR_APPEND(plan->arena, pass, model->at_whole_times);
    plan_assign(plan, &pass, next, ADD(next, NODE_ONE));
    routine_add(plan, "pass_whole_time", REUSE_DRAWS, pass);
}

bool schedule_lower_events(Plan *plan, Error *error) {
    Graph *graph = plan->graph;
    const size_t count = plan->model->events.count;
    // On entry, the event that fired last; on return, the next that is due, in a cycle; or -1.
    const NodeId next_event =
        plan_add_leaf(plan, "NEXT_EVENT", DEPENDS_SCRATCH, TRAIT_FINITE, false);
    Assignments marks = {0};
    Nodes changes = {0};
    NodeId *due = ARENA_NEW(plan->arena, NodeId, count);
    const bool on_agenda = plan->model->agenda.used;
    if (plan->model->at_whole_times.count > 0) {
        lower_whole_times(plan);
    }
    for (size_t i = 0; i < count; i++) {
        const Event *event = &plan->model->events.items[i];
        Lowering lowering = {plan, event, &marks, {0}, &changes};
        due[i] = on_agenda ? lower_conditions(&lowering) : lower_event(&lowering, i);
        if (due[i] == NODE_NONE) {
            error_record(error, STATUS_INPUT, yaml_get(event->symbol->yaml, "when")->place,
                         "'when' may only compare the time with parameters and variables");
            return error_hint(error, "write it as in t >= began + 28, or use 'at' or 'every'");
        }
    }
    if (on_agenda) {
        agenda_lower(plan);
    } else {
        lower_next_event(plan, next_event, due, &marks);
    }
    routine_add(plan, "mark_due", REUSE_DRAWS, marks);
    plan_define(plan, "EVENTS", "%zu", count);
    plan_define(plan, "AGENDA", "%d", on_agenda);
    plan->triggered = graph_fold(graph, OP_OR, changes.items, changes.count, NODE_ZERO);
    return true;
}

void schedule_add_horizon(Plan *plan) {
    if (plan->options.resumable) {
        const NodeId horizon = plan_add_leaf(plan, "HORIZON", DEPENDS_EPOCH, TRAIT_FINITE, true);
        VECTOR_PUSH(plan->arena, plan->stops, horizon);
    }
}

void schedule_lower_refresh(Plan *plan) {
    VECTOR_APPEND(plan->arena, plan->stops, plan->steps.breaks);
    VECTOR_APPEND(plan->arena, plan->stops, plan->conditions.breaks);
    const NodeId stop = plan_add_working(plan, "STOP", plan->has_stops);
    plan_assign(plan, &plan->refresh, stop, schedule_first_after(plan, &plan->stops, plan->now));
    routine_add(plan, "refresh", REUSE_DRAWS, plan->refresh);
}
