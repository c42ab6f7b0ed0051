// Lowers peak(), integral() and the like to assignments. Making one twice with the same state
// changes nothing, so a stepper may make it as often as suits it.
#include <math.h>

#include "expr/build.h"
#include "plan/parts.h"

// One tracker's cells. An integral's are also its last value and the time of that.
typedef struct {
    Plan *plan;
    const Tracker *tracker;
    NodeId x, extra, since;
    bool on_grid;
} Track;

// `moment` is the time as at() sees it.
static void add_updates(const Track *track, NodeId moment, Assignments *updates) {
    Plan *plan = track->plan;
    Graph *graph = plan->graph;
    const NodeId x = track->x;
    const NodeId result = track->tracker->result;
    const NodeId t = ADD(NUMBER(plan->model->time.start), NODE_TIME);
    switch (track->tracker->kind) {
    case TRACK_FINAL:
        plan_assign(plan, updates, result, x);
        break;
    case TRACK_PEAK:
        plan_assign(plan, updates, result, GREATEST(x, result));
        break;
    case TRACK_PEAK_TIME:
        plan_assign(plan, updates, result, IF(LESS(track->extra, x), t, result));
        plan_assign(plan, updates, track->extra, GREATEST(x, track->extra));
        break;
    case TRACK_AT:
        plan_assign(plan, updates, result, IF(AT_MOST(moment, track->tracker->time), x, result));
        break;
    case TRACK_FIRST_TIME:
        plan_assign(plan, updates, result, IF(AND(x, NOT(EQUAL(result, result))), t, result));
        break;
    case TRACK_INTEGRAL: {
        // On the grid, by the trapezoid rule from the first output.
        const NodeId same = track->on_grid ? NODE_ZERO : EQUAL(x, track->extra);
        const NodeId height = !track->on_grid
                                  ? track->extra
                                  : IF(plan->model->output_index,
                                       MULTIPLY(ADD(track->extra, x), NUMBER(0.5)), NODE_ZERO);
        const NodeId area = MULTIPLY(height, SUBTRACT(NODE_TIME, track->since));
        plan_assign(plan, updates, result, IF(same, result, ADD(result, area)));
        plan_assign(plan, updates, track->since, IF(same, track->since, NODE_TIME));
        plan_assign(plan, updates, track->extra, x);
    }
    }
}

static void add_start_and_end(Track *track, Assignments *at_end) {
    Plan *plan = track->plan;
    Graph *graph = plan->graph;
    const TrackKind kind = track->tracker->kind;
    const NodeId result = track->tracker->result;
    if (kind == TRACK_PEAK_TIME || kind == TRACK_INTEGRAL) {
        track->extra = plan_add_leaf(plan, NULL, DEPENDS_SCRATCH, 0, true);
    }
    if (kind == TRACK_INTEGRAL) {
        track->since = plan_add_leaf(plan, NULL, DEPENDS_SCRATCH, TRAIT_FINITE, true);
        plan_assign(plan, at_end, result,
                    ADD(result, MULTIPLY(track->extra, SUBTRACT(NODE_TIME, track->since))));
        return;
    }
    plan_assign(plan, &plan->start, result, NUMBER(kind == TRACK_PEAK ? -INFINITY : NAN));
    if (kind == TRACK_PEAK_TIME) {
        plan_assign(plan, &plan->start, track->extra, NUMBER(-INFINITY));
    } else if (kind == TRACK_AT) {
        plan_assign(plan, at_end, result,
                    IF(AT_MOST(track->tracker->time, NODE_TIME), result, NUMBER(NAN)));
    }
}

void trackers_add(Plan *plan, const Tracker *tracker, Piecewise *pieces, NodeId moment,
                  Tracking *tracking) {
    Graph *graph = plan->graph;
    // At a stop, a time that is equal but for rounding has come; `now` is that much ahead.
    const NodeId at_stop = SUBTRACT(NODE_TIME, SUBTRACT(pieces->now, NODE_TIME));
    Track track = {.plan = plan, .tracker = tracker, .x = tracker->x};
    track.on_grid = graph_depends(graph, tracker->x, DEPENDS_GRID);
    if (!track.on_grid && tracker->kind == TRACK_FINAL) {
        add_updates(&track, NODE_TIME, &tracking->at_end);
        return;
    }
    const NodeId stepwise = track.on_grid ? tracker->x : piecewise_rewrite(pieces, tracker->x);
    track.on_grid |= graph_depends(graph, stepwise, DEPENDS_TIME);
    add_start_and_end(&track, &tracking->at_end);
    if (track.on_grid) {
        add_updates(&track, NODE_TIME, &tracking->at_outputs);
    } else {
        track.x = stepwise;
        add_updates(&track, moment, &tracking->after_transitions);
        add_updates(&track, at_stop, &tracking->after_stops);
    }
}

Tracking trackers_lower_on(Plan *plan, Piecewise *pieces, NodeId moment) {
    Tracking tracking = {0};
    for (size_t i = 0; i < plan->model->trackers.count; i++) {
        trackers_add(plan, &plan->model->trackers.items[i], pieces, moment, &tracking);
    }
    return tracking;
}

// A stop that changed no rate leaves the stepper's clock behind `now`.
Tracking trackers_lower(Plan *plan) {
    Graph *graph = plan->graph;
    return trackers_lower_on(plan, &plan->conditions, GREATEST(NODE_TIME, plan->now));
}
