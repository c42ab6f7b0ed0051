// The exact method: Gillespie's direct method (Gillespie, 1977). This file sorts the channels by
// stratum, bounds the rates that change with time, and adds the cells that all its solvers
// have. direct.c, tree.c or rejection.c then compiles the routines.
#include "plan/ssa/ssa.h"

#include "base/size.h"
#include "expr/bound.h"
#include "plan/continuous/continuous.h"
#include "plan/ssa/ceilings.h"

// The cells in a line of a GPU's cache.
enum { LINE = 16 };
// Up to these, it is quicker to work every rate out anew in vector lanes.
enum { MOST_DIRECT_COUNTS = 96, MOST_DIRECT_CHANNELS = 128 };
// Up to this many channels in a sparsely coupled stratum, it is quicker to add them all anew.
enum { LONGEST_STRATUM = 12 };

static void sort_by_stratum(Ssa *ssa) {
    Plan *plan = ssa->plan;
    const Channel *channels = plan->model->channels.items;
    ssa->count = plan->model->channels.count;
    ssa->strata = 1;
    for (size_t i = 0; i < ssa->count; i++) {
        ssa->strata = size_max(ssa->strata, (size_t)channels[i].stratum + 1);
    }
    size_t *next = ARENA_NEW(plan->arena, size_t, ssa->strata + 2);
    for (size_t i = 0; i < ssa->count; i++) {
        next[channels[i].stratum + 2]++;
    }
    for (size_t i = 2; i < ssa->strata + 2; i++) {
        next[i] += next[i - 1];
    }
    ssa->candidates = ARENA_NEW(plan->arena, Candidate, ssa->count);
    for (size_t i = 0; i < ssa->count; i++) {
        ssa->candidates[next[channels[i].stratum + 1]++] =
            (Candidate){&channels[i], faults_checked_rate(plan, i), NODE_NONE, NODE_ZERO};
    }
    ssa->starts = next;
}

// A rate that changes between breaks is thinned: events are proposed at a bound on it, and
// accepted in proportion to the rate at that moment (Lewis and Shedler, 1979).
static bool bound_rates(Ssa *ssa) {
    Plan *plan = ssa->plan;
    bool thinned = false;
    for (size_t i = 0; i < ssa->count; i++) {
        thinned |= graph_depends(plan->graph, ssa->candidates[i].weight, DEPENDS_TIME);
    }
    const unsigned traits = TRAIT_FINITE | TRAIT_NONNEGATIVE;
    const NodeId start = plan_add_leaf(plan, "WINDOW_START", DEPENDS_EPOCH, traits, thinned);
    const NodeId end = plan_add_leaf(plan, "WINDOW_END", DEPENDS_EPOCH, traits, thinned);
    Bounder bounder = bounder_create(plan->graph, (Interval){start, end});
    for (size_t i = 0; i < ssa->count; i++) {
        Candidate *candidate = &ssa->candidates[i];
        if (graph_depends(plan->graph, candidate->weight, DEPENDS_TIME)) {
            candidate->exact = candidate->weight;
            const NodeId rate = plan->rates[candidate->channel - plan->model->channels.items];
            candidate->weight = bound_magnitude(&bounder, rate);
            // Shares that change must be checked at every event.
            candidate->least = rate == candidate->exact ? bound_below(&bounder, rate) : NODE_ZERO;
        }
    }
    return thinned;
}

static void define_changes(Ssa *ssa) {
    Plan *plan = ssa->plan;
    bool can_overflow = false;
    for (size_t i = 0; i < ssa->count; i++) {
        const Channel *channel = ssa->candidates[i].channel;
        ssa->most_changes = size_max(ssa->most_changes, channel->changes.count);
        for (size_t k = 0; k < channel->changes.count; k++) {
            const NodeId count = plan->model->cells.items[channel->changes.items[k].cell];
            can_overflow |= ssa_can_overflow(plan, count);
        }
    }
    plan_define(plan, "MOST_CHANGES", "%zu", ssa->most_changes);
    plan_define(plan, "CAN_OVERFLOW", "%d", can_overflow);
}

void ssa_add_levels(Plan *plan, size_t leaves) {
    while (plan->saved.count % plan->alignment != 0) {
        plan_add_cell(plan, true);
    }
    Text starts = {.arena = plan->arena};
    int levels = 0;
    for (size_t size = leaves; levels == 0 || size > 1; levels++) {
        size = (size + SSA_FAN_OUT - 1) / SSA_FAN_OUT;
        text_printf(&starts, "%zu, ", plan->saved.count);
        for (size_t i = 0; i < size * SSA_FAN_OUT; i++) {
            plan_add_cell(plan, true);
        }
    }
    plan_define(plan, "LEVELS", "%d", levels);
    plan_define(plan, "LEVEL_STARTS", "%s%zu", text_string(&starts), plan->saved.count);
}

// The choice changes the bits, so it depends on the transitions alone. Its bounds on rates would
// not hold while a transition turns the path of a continuous state.
bool ssa_is_by_rejection(const Model *model) {
    const size_t counts = model_headcounts(model);
    const size_t channels = model->channels.count;
    if (model->continuous_states.count > 0 ||
        channels <= (counts > MOST_DIRECT_COUNTS ? 0 : MOST_DIRECT_CHANNELS)) {
        return false;
    }
    size_t strata = 1;
    bool has_touches = model->row_events.count > 0 || model->stays;
    for (size_t i = 0; i < channels; i++) {
        strata = size_max(strata, (size_t)model->channels.items[i].stratum + 1);
        has_touches |= model->channels.items[i].arrivals.count > 0;
    }
    return has_touches ||
           (channels > MOST_DIRECT_CHANNELS && channels > LONGEST_STRATUM * strata) ||
           ceilings_would_pay(model);
}

// Compiles the solver's routines, and adds its kernel files.
static void lower_solver(Ssa *ssa, bool by_rejection) {
    Plan *plan = ssa->plan;
    plan_add_files(plan, YAML_WORDS("model/replica.cl", "ssa/change.cl", "ssa/lanes.cl"));
    plan_define(plan, "BY_REJECTION", "%d", by_rejection);
    if (!plan->tabled) {
        ssa_lower_direct(ssa);
        plan_add_files(plan, YAML_WORDS("ssa/direct.cl", "ssa/hot_loop.cl"));
        return;
    }
    plan->widest = 1;
    plan->alignment = LINE;
    plan_define(plan, "QUICK_OUTPUTS", "0");
    if (by_rejection) {
        ssa_lower_rejection(ssa);
        plan_add_files(plan,
                       YAML_WORDS("ssa/rejection_rows.cl", "ssa/tokens.cl", "ssa/assistants.cl",
                                  "ssa/rejection.cl", "ssa/speculation.cl"));
    } else {
        ssa_lower_tree(ssa);
        plan_add_files(plan, YAML_WORDS("ssa/record.cl", "ssa/tree.cl", "ssa/hot_loop.cl"));
    }
}

bool ssa_lower(Plan *plan, Error *error) {
    (void)error;
    plan->pausable = true;
    Ssa ssa = {.plan = plan};
    sort_by_stratum(&ssa);
    define_changes(&ssa);
    const Tracking tracking = trackers_lower(plan);
    const bool thinned = bound_rates(&ssa);
    const bool by_rejection = plan->needs_tables;
    plan->has_stops = by_rejection || plan->paths || thinned || plan->model->events.count > 0 ||
                      plan->stops.count > 0 || plan->arrivals || plan->steps.breaks.count > 0 ||
                      plan->conditions.breaks.count > 0 || plan->noise_draws.count > 0;
    ssa.total = plan_add_working(plan, "TOTAL", false);
    ssa.lowest = plan_add_working(plan, "LOWEST", false);
    ssa.choice = plan_add_working(plan, "CHOICE", false);
    ssa.go = plan_add_working(plan, "GO", false);
    ssa.rejected = plan_add_working(plan, "REJECTED", thinned);
    plan_add_working(plan, "NEXT", false);
    plan_add_working(plan, "LIMIT", false);
    plan_add_working(plan, "CLOCK_REST", plan_is_single(plan));
    plan_add_working(plan, "DRAWS", true);
    plan_add_working(plan, "DRAWS_HIGH", true);
    plan_add_working(plan, "IDLE", plan->has_stops);
    plan_add_working(plan, "IDLE_HIGH", plan->has_stops);
    ssa.after = tracking.after_transitions;
    const NodeId triggered =
        graph_binary(plan->graph, OP_OR, plan->triggered, ssa_lower_touches(&ssa, by_rejection));
    const NodeId alert = plan_add_working(plan, "TRIGGERED", false);
    plan_assign(plan, &ssa.after, alert, triggered == NODE_ZERO ? alert : triggered);
    continuous_follow(plan, &ssa.after);
    for (size_t i = 0; i < ssa.count; i++) {
        ssa.candidates[i].weight = continuous_keep_current(plan, ssa.candidates[i].weight);
    }
    plan_define(plan, "THINNED", "%d", thinned);
    plan_define(plan, "HAS_TRIGGERS", "%d", triggered != NODE_ZERO);

    lower_solver(&ssa, by_rejection);
    plan_define(plan, "MOST_LANES", "%d", plan->most_lanes);
    if (plan->arrivals || plan->rows || plan->queues.grow) {
        plan_add_files(plan, YAML_WORDS("ssa/touches.cl"));
    }
    plan_add_files(plan, YAML_WORDS("ssa/slow_path.cl", "ssa/advance.cl"));
    recording_lower(plan, &tracking);
    return true;
}
