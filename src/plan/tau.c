// Adaptive leaps: the formulas that size a leap, tell which channels fire one at a time, and
// estimate the state halfway. kernels/stepped/tau.cl says how they are used.
#include <math.h>
#include <stdlib.h>

#include "expr/bound.h"
#include "expr/build.h"
#include "plan/exits.h"

// In a leap, a count or a rate may change by about this share of itself.
static const double EPSILON = 0.03;
// A count is small if it would last for fewer firings than this.
static const double FEW_FIRINGS = 20;
// However much a rate changes with time, it may do so by this many firings in a leap.
static const double NEGLIGIBLE_FIRINGS = 0.05;

// What the channels do to one cell of a compartment, in a unit of time.
typedef struct {
    Terms gains, losses;
    Terms excess; // of the variance over the gains and losses, from changes of more than 1
    bool changes;
    NodeId small;       // whether its count is below FEW_FIRINGS
    NodeId drift, kept; // cells, if it changes
} Flow;

typedef struct {
    Plan *plan;
    Exits exits;
    Flow *flows; // by cell
} Tau;

static void find_flows(Tau *tau) {
    Plan *plan = tau->plan;
    const Exits *exits = &tau->exits;
    tau->flows = ARENA_NEW(plan->arena, Flow, plan->model->cells.count);
    for (const Exit *exit = exits->items; exit < exits->items + exits->count; exit++) {
        for (size_t k = 0; k < exit->channel->changes.count; k++) {
            const Change change = exit->channel->changes.items[k];
            const int size = model_is_headcount(plan->model, change.cell) ? abs(change.change) : 0;
            Flow *flow = &tau->flows[change.cell];
            exits_add_term(exits, change.change > 0 ? &flow->gains : &flow->losses, exit, size,
                           exit->held);
            exits_add_term(exits, &flow->excess, exit, size * (size - 1.0), exit->held);
            flow->changes |= size > 0;
        }
    }
    for (size_t cell = 0; cell < plan->model->cells.count; cell++) {
        Flow *flow = &tau->flows[cell];
        if (flow->changes) {
            flow->drift = stepped_add_working_cell(plan, NULL);
            flow->kept = stepped_add_working_cell(plan, NULL);
        }
    }
}

// One over the longest leap in which the mean and the standard deviation of the cell's change stay
// small (Cao, Gillespie and Petzold, 2006, equation 33). So must each individual's chance to leave,
// or a count that is near its balance would be given too much variance.
static NodeId urgency_of(const Tau *tau, size_t cell, Assignments *survey) {
    Graph *graph = tau->plan->graph;
    Flow *flow = &tau->flows[cell];
    const NodeId count = tau->plan->model->cells.items[cell];
    const NodeId gains = exits_sum(&tau->exits, &flow->gains);
    const NodeId losses = exits_sum(&tau->exits, &flow->losses);
    const NodeId variance = ADD(ADD(gains, losses), exits_sum(&tau->exits, &flow->excess));
    const NodeId drift = SUBTRACT(gains, losses);
    plan_assign(tau->plan, survey, flow->drift, drift);
    const NodeId per_share = DIVIDE(NUMBER(1 / EPSILON), GREATEST(count, NODE_ONE));
    const NodeId per_change = LEAST(per_share, NODE_ONE);
    return GREATEST(
        MULTIPLY(per_change, GREATEST(UNARY(OP_ABS, drift), MULTIPLY(variance, per_change))),
        MULTIPLY(losses, per_share));
}

// A channel is critical if it changes a small count, or takes more than the count can often give.
static NodeId is_critical(const Tau *tau, const Channel *channel) {
    Graph *graph = tau->plan->graph;
    NodeId critical = NODE_ZERO;
    for (size_t k = 0; k < channel->changes.count; k++) {
        const Change change = channel->changes.items[k];
        if (model_is_headcount(tau->plan->model, change.cell) && change.change != 0) {
            const double few = FEW_FIRINGS * fmax(1, -change.change);
            critical = OR(critical, LESS(tau->plan->model->cells.items[change.cell], NUMBER(few)));
        }
    }
    return critical;
}

static void lower_survey(Tau *tau) {
    Plan *plan = tau->plan;
    Graph *graph = plan->graph;
    const Exits *exits = &tau->exits;
    Assignments survey = {0};
    Nodes of_all = {0};
    Nodes of_large = {0};
    for (size_t cell = 0; cell < plan->model->cells.count; cell++) {
        Flow *flow = &tau->flows[cell];
        if (flow->changes) {
            const NodeId urgency = urgency_of(tau, cell, &survey);
            flow->small = LESS(plan->model->cells.items[cell], NUMBER(FEW_FIRINGS));
            VECTOR_PUSH(plan->arena, of_all, urgency);
            VECTOR_PUSH(plan->arena, of_large, IF(flow->small, NODE_ZERO, urgency));
        }
    }
    Terms total = {0};
    Terms critical = {0};
    // By exit, whether it is to fire one at a time in this step.
    const NodeId first_alone = plan_add_leaves(plan, "ALONE", exits->count, TRAIT_FINITE, false);
    for (size_t i = 0; i < exits->count; i++) {
        const Exit *exit = &exits->items[i];
        const NodeId alone = is_critical(tau, exit->channel);
        plan_assign(plan, &survey, first_alone + (NodeId)i, alone);
        exits_add_term(exits, &total, exit, 1, exit->held);
        exits_add_term(exits, &critical, exit, 1, IF(alone, exit->held, NODE_ZERO));
    }
    plan_assign(plan, &survey, stepped_add_working_cell(plan, "URGENCY"),
                graph_fold(graph, OP_MAX, of_all.items, of_all.count, NODE_ZERO));
    plan_assign(plan, &survey, stepped_add_working_cell(plan, "LARGE_URGENCY"),
                graph_fold(graph, OP_MAX, of_large.items, of_large.count, NODE_ZERO));
    plan_assign(plan, &survey, stepped_add_working_cell(plan, "TOTAL"), exits_sum(exits, &total));
    plan_assign(plan, &survey, stepped_add_working_cell(plan, "CRITICAL"),
                exits_sum(exits, &critical));
    stepped_compile(plan, "survey", survey);
}

// model_halfway moves the counts by their drift, and model_back restores them.
static void lower_halfway(const Tau *tau) {
    Plan *plan = tau->plan;
    Graph *graph = plan->graph;
    const NodeId of_large = stepped_add_working_cell(plan, "LARGE_AHEAD");
    const NodeId of_small = stepped_add_working_cell(plan, "SMALL_AHEAD");
    Assignments halfway = {0};
    Assignments back = {0};
    for (size_t cell = 0; cell < plan->model->cells.count; cell++) {
        const Flow *flow = &tau->flows[cell];
        const NodeId count = plan->model->cells.items[cell];
        if (flow->changes) {
            const NodeId ahead = IF(flow->small, of_small, of_large);
            plan_assign(plan, &halfway, flow->kept, count);
            plan_assign(plan, &halfway, count,
                        GREATEST(ADD(count, MULTIPLY(flow->drift, ahead)), NODE_ZERO));
            plan_assign(plan, &back, count, flow->kept);
        }
    }
    stepped_compile(plan, "halfway", halfway);
    stepped_compile(plan, "back", back);
}

// model_bounds puts a bound over the window in the place of each rate that changes with time, and
// finds whether any changes too much, or has no bound.
static void lower_bounds(const Tau *tau) {
    Plan *plan = tau->plan;
    Graph *graph = plan->graph;
    const NodeId width = plan_add_leaf(plan, "WINDOW", DEPENDS_SCRATCH, TRAIT_FINITE, true);
    const NodeId end =
        plan_add_leaf(plan, "WINDOW_END", DEPENDS_SCRATCH, TRAIT_FINITE | TRAIT_NONNEGATIVE, false);
    plan_assign(plan, &plan->start, width, NUMBER(1e30));
    Bounder bounder = bounder_create(graph, (Interval){NODE_TIME, end});
    const NodeId negligible = DIVIDE(NUMBER(NEGLIGIBLE_FIRINGS), SUBTRACT(end, NODE_TIME));
    Assignments bounds = {0};
    Nodes smooth = {0};
    for (const Exit *exit = tau->exits.items; exit < tau->exits.items + tau->exits.count; exit++) {
        const NodeId rate = plan->rates[exit->channel - plan->model->channels.items];
        if (graph_depends(graph, rate, DEPENDS_TIME)) {
            const NodeId high = bound_magnitude(&bounder, rate);
            const NodeId low = GREATEST(bound_range(&bounder, rate).low, NODE_ZERO);
            plan_assign(plan, &bounds, exit->held, high);
            VECTOR_PUSH(plan->arena, smooth,
                        LESS(SUBTRACT(high, low), ADD(MULTIPLY(low, NUMBER(EPSILON)), negligible)));
        }
    }
    plan_assign(plan, &bounds, stepped_add_working_cell(plan, "SMOOTH"),
                graph_fold(graph, OP_AND, smooth.items, smooth.count, NODE_ONE));
    stepped_compile(plan, "bounds", bounds);
    plan_define(plan, "TIMED", "%d", smooth.count > 0);
}

// A channel is picked from a block, and that from all. Blocks cover fixed runs of groups, so that
// leaving out a channel of rate 0 changes no sum. The tables list where each begins, and the end.
static void lower_blocks(const Tau *tau) {
    Plan *plan = tau->plan;
    const Exits *exits = &tau->exits;
    int stocks = 0;
    for (int cell = 0; cell < (int)plan->model->cells.count; cell++) {
        stocks += model_is_headcount(plan->model, cell);
    }
    const int span = (int)fmax(32, sqrt(stocks));
    const size_t first = plan->tables.count;
    for (size_t i = 0; i < exits->count; i++) {
        if (i == 0 || exits->items[i].group / span != exits->items[i - 1].group / span) {
            VECTOR_PUSH(plan->arena, plan->tables, (int32_t)i);
        }
    }
    const size_t blocks = plan->tables.count - first;
    VECTOR_PUSH(plan->arena, plan->tables, (int32_t)exits->count);
    plan_define(plan, "FIRST_BLOCK", "%zu", first);
    plan_define(plan, "BLOCKS", "%zu", blocks);
    plan_add_leaves(plan, "BLOCK_RATES", blocks, 0, false);
}

bool tau_lower(Plan *plan, Error *error) {
    if (!stepped_lower(plan,
                       YAML_WORDS("stepped/exits.cl", "stepped/pick.cl", "stepped/bridge.cl",
                                  "stepped/tau.cl"),
                       error)) {
        return false;
    }
    Tau tau = {.plan = plan, .exits = exits_lower(plan)};
    find_flows(&tau);
    lower_survey(&tau);
    lower_halfway(&tau);
    lower_bounds(&tau);
    lower_blocks(&tau);
    plan_add_leaf(plan, "CLOCK_REST", DEPENDS_SCRATCH, 0, true);
    return true;
}
