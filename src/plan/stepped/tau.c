// Adaptive leaps: the formulas that size a leap, tell which channels fire one at a time, and
// estimate the state halfway. They read only the replica's state and its clock, and none has a unit
// of time in it. kernels/stepped/tau.cl says how they are used.
#include <math.h>
#include <stdlib.h>

#include "expr/bound.h"
#include "expr/build.h"
#include "plan/arrivals.h"
#include "plan/continuous/continuous.h"
#include "plan/stepped/stepped.h"

// A leap may go this share of the way to a threshold. From TAU_FEW_FIRINGS away, its chance to
// cross is then that of 20 firings where 2 are expected: 6e-14.
static const double APPROACH = 0.1;

enum { MOST_FACTORS = 8 };

// What the channels do to one cell of a compartment, in a unit of time.
typedef struct {
    Terms gains, losses;
    Terms jumps;  // the variance that comes from changes of more than 1
    Terms hazard; // the losses if it held one individual
    Terms slopes; // how steeply the gains and losses depend on it
    bool changes;
    NodeId drift;
} Flow;

typedef struct {
    Plan *plan;
    Exits exits;
    Flow *flows; // by cell
    Thresholds thresholds;
    // The first of a cell for each exit: 1 if it is critical, 2 if it may not leap at all.
    NodeId criticalities;
} Tau;

// The product with 1 in the place of `count`, where that is one of its factors.
static NodeId with_one(Graph *graph, NodeId id, NodeId count, int depth) {
    const Op op = graph_node(graph, id)->op;
    if (depth == 0 || (op != OP_MULTIPLY && op != OP_DIVIDE)) {
        return id == count ? NODE_ONE : id;
    }
    const NodeId left = with_one(graph, graph_operand(graph, id, 0), count, depth - 1);
    const NodeId right = with_one(graph, graph_operand(graph, id, 1), count, depth - 1);
    return graph_binary(graph, op, left, right);
}

static bool is_timed(const Plan *plan, const Exit *exit) {
    return graph_depends(plan->graph, plan->rates[exit->channel - plan->model->channels.items],
                         DEPENDS_TIME);
}

// A count's variance is taken to be its mean, as that of a Poisson draw is.
static void add_arrivals(const Tau *tau, const Exit *exit) {
    Graph *graph = tau->plan->graph;
    for (size_t k = 0; k < exit->channel->arrivals.count; k++) {
        const Arrival *arrival = &exit->channel->arrivals.items[k];
        const NodeId mean = arrivals_mean(tau->plan, arrival), gain = MULTIPLY(mean, exit->held);
        Flow *flow = &tau->flows[arrival->cell];
        exits_add_term(&tau->exits, &flow->gains, exit, 1, gain);
        exits_add_term(&tau->exits, &flow->jumps, exit, 1, MULTIPLY(ADD(mean, NODE_ONE), gain));
        flow->changes = true;
    }
}

static void find_flows(Tau *tau) {
    Plan *plan = tau->plan;
    const Exits *exits = &tau->exits;
    const bool *is_steep = feedback_find(plan->graph);
    tau->flows = ARENA_NEW(plan->arena, Flow, plan->model->cells.count);
    for (const Exit *exit = exits->items; exit < exits->items + exits->count; exit++) {
        for (size_t k = 0; k < exit->channel->changes.count; k++) {
            const Change change = exit->channel->changes.items[k];
            const int size = model_is_headcount(plan->model, change.cell) ? abs(change.change) : 0;
            Flow *flow = &tau->flows[change.cell];
            exits_add_term(exits, change.change > 0 ? &flow->gains : &flow->losses, exit, size,
                           exit->held);
            exits_add_term(exits, &flow->jumps, exit, size > 1 ? (double)size * size : 0,
                           exit->held);
            if (size > 0 && is_steep[exit->rate]) {
                const NodeId count = plan->model->cells.items[change.cell];
                exits_add_term(exits, &flow->slopes, exit, size,
                               feedback_slope(plan->graph, exit->rate, count));
            }
            flow->changes |= size > 0;
        }
        add_arrivals(tau, exit);
        const int source = exit->channel->source;
        if (source >= 0) {
            const NodeId rate = piecewise_rewrite(&plan->steps, exit->channel->rate);
            exits_add_term(
                exits, &tau->flows[source].hazard, exit, 1,
                with_one(plan->graph, rate, plan->model->cells.items[source], MOST_FACTORS));
        }
    }
}

// TAU_EPSILON over the longest leap that the cell allows. Its mean change must stay small (Cao,
// Gillespie and Petzold, 2006, equation 33). So must each individual's chance to leave, or a count
// that is near its balance would be given too much variance. That goes for one who arrives in an
// empty cell too, and has to stay until the leap ends. Those two keep the standard deviation of
// changes of 1 below TAU_EPSILON of the count, or 3. Larger changes need the paper's limit on it.
static NodeId pace_of(const Tau *tau, size_t cell) {
    Graph *graph = tau->plan->graph;
    Flow *flow = &tau->flows[cell];
    const NodeId count = tau->plan->model->cells.items[cell];
    const NodeId gains = exits_sum(&tau->exits, &flow->gains);
    const NodeId losses = exits_sum(&tau->exits, &flow->losses);
    flow->drift = SUBTRACT(gains, losses);
    const NodeId exits = IF(AND(NOT(count), gains), exits_sum(&tau->exits, &flow->hazard), losses);
    // No part comes twice, so a table has this as one statement. A GPU is slow to divide 0.
    const NodeId per_change = DIVIDE(NODE_ONE, GREATEST(count, NUMBER(1 / TAU_EPSILON)));
    NodeId pace = GREATEST(MULTIPLY(UNARY(OP_ABS, flow->drift), per_change),
                           MULTIPLY(exits, DIVIDE(NODE_ONE, GREATEST(count, NODE_ONE))));
    // The gains and the losses may each pull the count back as far as the chance to leave does.
    const NodeId slopes = exits_sum(&tau->exits, &flow->slopes);
    pace = slopes == NODE_ZERO ? pace : GREATEST(pace, MULTIPLY(slopes, NUMBER(0.5)));
    const NodeId jumps = exits_sum(&tau->exits, &flow->jumps);
    if (jumps == NODE_ZERO) {
        return pace;
    }
    const NodeId variance = MULTIPLY(MULTIPLY(jumps, per_change), per_change);
    return GREATEST(pace, MULTIPLY(variance, NUMBER(1 / TAU_EPSILON)));
}

// A channel is critical if it changes a small count, or takes more than the count can often give.
static NodeId is_critical(const Tau *tau, const Channel *channel) {
    Graph *graph = tau->plan->graph;
    const NodeId *counts = tau->plan->model->cells.items;
    Nodes firings = {0}; // that each count would last for
    for (size_t k = 0; k < channel->changes.count; k++) {
        const Change change = channel->changes.items[k];
        if (model_is_headcount(tau->plan->model, change.cell) && change.change != 0) {
            VECTOR_PUSH(graph->arena, firings,
                        DIVIDE(counts[change.cell], NUMBER(fmax(1, -change.change))));
        }
    }
    for (size_t k = 0; k < channel->arrivals.count; k++) {
        VECTOR_PUSH(graph->arena, firings, counts[channel->arrivals.items[k].cell]);
    }
    return LESS(graph_fold(graph, OP_MIN, firings.items, firings.count, NUMBER(INFINITY)),
                NUMBER(TAU_FEW_FIRINGS));
}

// Whether a few of the channel's firings could reach a threshold.
static NodeId is_near_threshold(const Tau *tau, const Channel *channel) {
    Graph *graph = tau->plan->graph;
    NodeId near = NODE_ZERO;
    for (size_t k = 0; k < channel->changes.count; k++) {
        const Change change = channel->changes.items[k];
        near = OR(near, LESS(NUMBER(1 / (TAU_FEW_FIRINGS * abs(change.change))),
                             tau->thresholds.nearness[change.cell]));
    }
    for (size_t k = 0; k < channel->arrivals.count; k++) {
        const Arrival *arrival = &channel->arrivals.items[k];
        const NodeId size = GREATEST(arrivals_mean(tau->plan, arrival), NODE_ONE);
        near = OR(near, LESS(NUMBER(1 / TAU_FEW_FIRINGS),
                             MULTIPLY(size, tau->thresholds.nearness[arrival->cell])));
    }
    return near;
}

static void limit_by_cells(const Tau *tau, Assignments *sizing) {
    Plan *plan = tau->plan;
    Graph *graph = plan->graph;
    Nodes of_all = {0};
    Nodes of_large = {0};
    for (size_t cell = 0; cell < plan->model->cells.count; cell++) {
        if (tau->flows[cell].changes) {
            const NodeId pace = pace_of(tau, cell);
            const NodeId large = AT_MOST(NUMBER(TAU_FEW_FIRINGS), plan->model->cells.items[cell]);
            VECTOR_PUSH(plan->arena, of_all, pace);
            VECTOR_PUSH(plan->arena, of_large, IF(large, pace, NODE_ZERO));
        }
    }
    plan_assign(plan, sizing, plan_add_working(plan, "PACE", false),
                graph_fold(graph, OP_MAX, of_all.items, of_all.count, NODE_ZERO));
    plan_assign(plan, sizing, plan_add_working(plan, "LARGE_PACE", false),
                graph_fold(graph, OP_MAX, of_large.items, of_large.count, NODE_ZERO));
}

// model_classify sets the criticalities, and model_size_leap reads them. As one routine, a large
// model would need a temporary and a copy for each.
static void lower_leap_size(const Tau *tau) {
    Plan *plan = tau->plan;
    Graph *graph = plan->graph;
    const Exits *exits = &tau->exits;
    Assignments classes = {0};
    Terms total = {0};
    Terms critical = {0};
    Terms exact_only = {0};
    for (size_t i = 0; i < exits->count; i++) {
        const Exit *exit = &exits->items[i];
        const NodeId level = tau->criticalities + (NodeId)i;
        const NodeId always =
            OR(is_near_threshold(tau, exit->channel), is_timed(plan, exit) ? level : NODE_ZERO);
        plan_assign(plan, &classes, level, IF(always, NUMBER(2), is_critical(tau, exit->channel)));
        exits_add_term(exits, &total, exit, 1, exit->held);
        exits_add_term(exits, &critical, exit, 1, IF(level, exit->held, NODE_ZERO));
        exits_add_term(exits, &exact_only, exit, always != NODE_ZERO,
                       IF(LESS(NODE_ONE, level), exit->held, NODE_ZERO));
    }
    plan_assign(plan, &classes, plan_add_working(plan, "THRESHOLD_INVERSE_LEAP", false),
                MULTIPLY(tau->thresholds.approach, NUMBER(1 / APPROACH)));
    routine_add_vector(plan, "classify", classes);
    Assignments sizing = {0};
    limit_by_cells(tau, &sizing);
    plan_assign(plan, &sizing, plan_add_working(plan, "TOTAL", false), exits_sum(exits, &total));
    plan_assign(plan, &sizing, plan_add_working(plan, "CRITICAL", false),
                exits_sum(exits, &critical));
    plan_assign(plan, &sizing, plan_add_working(plan, "EXACT_ONLY", false),
                exits_sum(exits, &exact_only));
    routine_add_vector(plan, "size_leap", sizing);
}

// model_estimate_midpoint estimates, from the rates that are held, the counts after the time that
// it is given. The kernel exchanges the estimates with the model's first cells, and later back.
// Between the two, model_follow_midpoint and model_restore_paths do the same for continuous states.
static void lower_midpoint(const Tau *tau) {
    Plan *plan = tau->plan;
    Graph *graph = plan->graph;
    size_t cells = plan->model->cells.count;
    while (cells > 0 && !tau->flows[cells - 1].changes) {
        cells--;
    }
    plan_define(plan, "MIDPOINTS", "%zu", cells);
    const NodeId first = plan_add_leaves(plan, "MIDPOINTS", cells, 0, false);
    Assignments halfway = {0};
    for (size_t cell = 0; cell < cells; cell++) {
        const Flow *flow = &tau->flows[cell];
        const NodeId count = plan->model->cells.items[cell];
        plan_assign(plan, &halfway, first + (NodeId)cell,
                    flow->changes
                        ? GREATEST(ADD(count, MULTIPLY(flow->drift, NODE_TIME)), NODE_ZERO)
                        : count);
    }
    Assignments enter = {0};
    Assignments back = {0};
    continuous_try_counts(plan, &halfway, &enter, &back);
    routine_add_vector(plan, "estimate_midpoint", halfway);
    routine_add_vector(plan, "follow_midpoint", enter);
    routine_add_vector(plan, "restore_paths", back);
}

// model_bounds puts a bound over the window in the place of each rate that changes with time. One
// that may change by more than TAU_EPSILON there is uneven, and is marked to fire one at a time.
static void lower_bounds(const Tau *tau) {
    Plan *plan = tau->plan;
    Graph *graph = plan->graph;
    const NodeId width = plan_add_leaf(plan, "WINDOW", DEPENDS_SCRATCH, TRAIT_FINITE, true);
    const NodeId end =
        plan_add_leaf(plan, "WINDOW_END", DEPENDS_SCRATCH, TRAIT_FINITE | TRAIT_NONNEGATIVE, false);
    plan_assign(plan, &plan->start, width, NUMBER(1e30));
    Bounder bounder = bounder_create(graph, (Interval){NODE_TIME, end});
    Assignments bounds = {0};
    Terms uneven = {0};
    for (size_t i = 0; i < tau->exits.count; i++) {
        const Exit *exit = &tau->exits.items[i];
        if (is_timed(plan, exit)) {
            const NodeId rate = plan->rates[exit->channel - plan->model->channels.items];
            const NodeId high = bound_magnitude(&bounder, rate);
            const NodeId low = GREATEST(bound_range(&bounder, rate).low, NODE_ZERO);
            const NodeId even = AT_MOST(SUBTRACT(high, low), MULTIPLY(low, NUMBER(TAU_EPSILON)));
            plan_assign(plan, &bounds, exit->held, high);
            plan_assign(plan, &bounds, tau->criticalities + (NodeId)i, NOT(even));
            exits_add_term(&tau->exits, &uneven, exit, 1, IF(even, NODE_ZERO, high));
        }
    }
    plan_define(plan, "TIMED", "%d", uneven.count > 0);
    plan_assign(plan, &bounds, plan_add_working(plan, "UNEVEN", false),
                exits_sum(&tau->exits, &uneven));
    routine_add_vector(plan, "bounds", bounds);
}

// A channel is picked from a block, and that from all. Blocks cover fixed runs of groups, so that
// leaving out a channel of rate 0 changes no sum. The tables list where each begins, and the end.
static void lower_blocks(const Tau *tau) {
    Plan *plan = tau->plan;
    const Exits *exits = &tau->exits;
    const int span = (int)fmax(32, sqrt((double)model_headcounts(plan->model)));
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
    if (!stepped_lower(plan, YAML_WORDS("stepped/exits.cl", "stepped/tau.cl"), error)) {
        return false;
    }
    Tau tau = {.plan = plan, .exits = exits_lower(plan)};
    tau.thresholds = thresholds_find(&tau.exits, TAU_FEW_FIRINGS);
    tau.criticalities = plan_add_leaves(plan, "CRITICALITY", tau.exits.count, TRAIT_FINITE, false);
    plan->step_tolerance = TAU_EPSILON;
    plan_define(plan, "LEAP_EPSILON", "REAL(%a)", TAU_EPSILON);
    plan_define(plan, "WORTH_A_LEAP", "%d", TAU_WORTH_A_LEAP);
    plan_define(plan, "WORTH_A_WHOLE_LEAP", "%d", TAU_WORTH_A_WHOLE_LEAP);
    find_flows(&tau);
    lower_leap_size(&tau);
    lower_midpoint(&tau);
    lower_bounds(&tau);
    lower_blocks(&tau);
    plan_add_working(plan, "CLOCK_REST", true);
    return true;
}
