// The frame of the methods that take steps. A step ends on the grid of `dt` or at an event, and an
// adaptive one also where a rate jumps. Outputs and outcomes never end a step: they have a time of
// their own, which moves through it. So asking for another output changes no path.
#include "plan/stepped/stepped.h"

#include <float.h>
#include <math.h>

#include "expr/build.h"
#include "model/read/timeline.h"
#include "plan/continuous/continuous.h"

// Beyond this many steps, a float's slack in time is a good part of one.
enum { MOST_SINGLE_STEPS = 500000 };

// Without --dt, the grid's first point is beyond any run.
static double grid_step(const Plan *plan) {
    return plan->options.dt > 0 ? fmin(plan->options.dt, 1e30) : 1e30;
}

static bool check_step_count(const Plan *plan, Error *error) {
    const double steps = ceil(model_duration(plan->model) / grid_step(plan));
    const uint64_t most = plan_is_single(plan) ? MOST_SINGLE_STEPS : MOST_STEPS;
    if (steps > (double)most) {
        error_record(error, STATUS_INPUT, (Place){0}, "--dt %s makes %s steps, and the limit is %s",
                     text_number(plan->options.dt).text, text_number(steps).text,
                     text_count(most).text);
        return error_hint(error, "take a longer --dt%s",
                          plan_is_single(plan) ? ", or use --precision double" : "");
    }
    return true;
}

// A decimal dt is kept as a fraction, so that the third step of 0.1 ends at 0.3 as it is typed.
static void lower_grid(Plan *plan) {
    Graph *graph = plan->graph;
    double *numerators = ARENA_NEW(plan->arena, double, graph->points);
    double *denominators = ARENA_NEW(plan->arena, double, graph->points);
    for (size_t point = 0; point < graph->points; point++) {
        const double dt = plan->point_steps ? plan->point_steps[point] : grid_step(plan);
        double scale = 1;
        while (scale <= 1e6 && round(dt * scale) / scale != dt) {
            scale *= 10;
        }
        denominators[point] = scale <= 1e6 ? scale : 1;
        numerators[point] = denominators[point] > 1 ? round(dt * scale) : dt;
    }
    plan_assign(plan, &plan->start, plan_add_working(plan, "DT_NUMERATOR", true),
                graph_parameter_by_point(graph, numerators));
    plan_assign(plan, &plan->start, plan_add_working(plan, "DT_DENOMINATOR", true),
                graph_parameter_by_point(graph, denominators));
}

// Whether the model's parameters leave operand k any part in the node's value.
static NodeId has_part(Graph *graph, NodeId id, int k) {
    const Op op = graph_node(graph, id)->op;
    const bool branch = op == OP_IF && k > 0;
    if (!branch && op != OP_MULTIPLY && op != OP_DOT) {
        return NODE_ONE;
    }
    const NodeId other = graph_operand(graph, id, branch ? 0 : k ^ 1);
    if (!graph_is_known(graph, other) || (!branch && graph_has(graph, other, TRAIT_NONZERO))) {
        return NODE_ONE;
    }
    return branch && k == 2 ? NOT(other) : other;
}

// The next break in time of an expression. One in another scenario's series, or in a term of weight
// 0, does not count, so that it changes no bit.
static NodeId next_break(Plan *plan, Piecewise *pieces, Map *known, NodeId id) {
    Graph *graph = plan->graph;
    const NodeId never = NUMBER(INFINITY);
    if (!graph_depends(graph, id, DEPENDS_TIME)) {
        return never;
    }
    NodeId next = map_get(known, &id, sizeof id);
    if (next == MAP_ABSENT) {
        Nodes times = {0};
        for (int k = 0; k < graph_node(graph, id)->count; k++) {
            const NodeId time = next_break(plan, pieces, known, graph_operand(graph, id, k));
            if (time != never) {
                VECTOR_PUSH(plan->arena, times, IF(has_part(graph, id, k), time, never));
            }
        }
        pieces->breaks.count = 0;
        piecewise_rewrite(pieces, id);
        if (pieces->breaks.count > 0) {
            VECTOR_PUSH(plan->arena, times, schedule_first_after(plan, &pieces->breaks, plan->now));
        }
        next = graph_fold(graph, OP_MIN, times.items, times.count, never);
        map_put(known, &id, sizeof id, next);
    }
    return next;
}

static void add_rate_breaks(Plan *plan, Nodes *times) {
    Piecewise pieces = piecewise_create(plan->graph, plan->now, false);
    pieces.sawtooth = plan->steps.sawtooth;
    Map known = {.arena = plan->arena};
    for (size_t i = 0; i < plan->model->channels.count; i++) {
        const NodeId next = next_break(plan, &pieces, &known, plan->model->channels.items[i].rate);
        if (!graph_is_constant(plan->graph, next)) {
            VECTOR_PUSH(plan->arena, *times, next);
        }
    }
}

// Steps end early for events, and adaptive ones also where a rate jumps.
static void lower_step_limit(Plan *plan) {
    Nodes times = {0};
    VECTOR_APPEND(plan->arena, times, plan->stops);
    VECTOR_APPEND(plan->arena, times, plan->conditions.breaks);
    if (plan_is_adaptive(plan)) {
        add_rate_breaks(plan, &times);
    }
    plan_assign(plan, &plan->refresh, plan_add_working(plan, "STEP_LIMIT", true),
                schedule_first_after(plan, &times, plan->now));
}

// The outcomes have a time of their own, OUTCOME_NOW, which can pass their breaks in the middle of
// a step and leave the rates as they were at its start.
static Tracking lower_outcomes(Plan *plan) {
    Graph *graph = plan->graph;
    const NodeId outcome_now =
        plan_add_leaf(plan, "OUTCOME_NOW", DEPENDS_EPOCH, TRAIT_FINITE | TRAIT_NONNEGATIVE, true);
    Piecewise pieces = piecewise_create(graph, outcome_now, true);
    const double slack = 4 * (plan_is_single(plan) ? FLT_EPSILON : DBL_EPSILON);
    const NodeId moment = SUBTRACT(MULTIPLY(NODE_TIME, NUMBER(1 - slack)),
                                   NUMBER(4 * DBL_EPSILON * fabs(plan->model->time.start)));
    const Tracking tracking = trackers_lower_on(plan, &pieces, moment);
    for (size_t i = 0; i < plan->model->trackers.count; i++) {
        const Tracker *tracker = &plan->model->trackers.items[i];
        if (tracker->kind == TRACK_AT) {
            VECTOR_PUSH(plan->arena, pieces.breaks, tracker->time);
        }
    }
    plan_assign(plan, &plan->refresh, plan_add_working(plan, "OUTCOME_BREAK", true),
                schedule_first_after(plan, &pieces.breaks, outcome_now));
    plan_define(plan, "HAS_OUTCOME_BREAKS", "%d", pieces.breaks.count > 0);
    return tracking;
}

bool stepped_lower_frame(Plan *plan, Error *error) {
    if (!check_step_count(plan, error)) {
        return false;
    }
    plan->has_stops = true;
    plan->vector_draws = true;
    schedule_add_horizon(plan);
    lower_grid(plan);
    lower_step_limit(plan);
    plan->leap = plan_is_adaptive(plan) ? plan_add_working(plan, "LEAP", true) : NODE_ZERO;
    Tracking tracking = lower_outcomes(plan);
    plan_assign(plan, &tracking.after_transitions, plan->leap, NODE_ZERO);
    plan_assign(plan, &tracking.after_transitions, plan_add_working(plan, "TRIGGERED", false),
                plan->triggered);
    continuous_follow(plan, &tracking.after_transitions);
    routine_add_vector(plan, "after", tracking.after_transitions);
    recording_lower(plan, &tracking);
    plan_add_working(plan, "STEPS", true);
    plan_add_working(plan, "DUE", false);
    plan_add_working(plan, "BROADCAST", false);
    plan_define(plan, "MOST_STEPS", "%dUL", MOST_STEPS);
    return true;
}

bool stepped_lower(Plan *plan, const char *const *files, Error *error) {
    plan->pausable = true;
    plan->widest = 16;
    plan_add_files(plan, YAML_WORDS("model/replica.cl", "stepped/worker.cl", "stepped/grid.cl",
                                    "stepped/group.cl"));
    plan_add_files(plan, files);
    plan_add_files(plan, YAML_WORDS("stepped/advance.cl"));
    return stepped_lower_frame(plan, error);
}

void stepped_warn_of_outputs(Plan *plan) {
    Model *model = plan->model;
    const double dt = plan->options.dt;
    for (size_t i = 0; i < model->time.count; i++) {
        const double elapsed = model->time.outputs[i] - model->time.start;
        const double slack = 1e-14 * (elapsed + fabs(model->time.start));
        if (fabs(remainder(elapsed, dt)) > slack) {
            model_warn(model, yaml_get_key(model->root, "time")->place,
                       "choose a --dt that divides the time between outputs",
                       "the output at t = %s is off the steps of --dt %s, so it records the last "
                       "completed step",
                       timeline_format(&model->time, elapsed).text, text_number(dt).text);
            return;
        }
    }
}
