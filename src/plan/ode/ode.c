// Lowers the mean-field equations for kernels/ode/. A count's slope is the sum of its gains less
// the sum of its losses, each a channel's rate times its change. The solver needs smooth slopes
// within a step, so most of this file finds where they stop being smooth. sliding.c deals with the
// rates that would switch without end.
#include "plan/ode/ode.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "expr/bound.h"
#include "expr/build.h"
#include "plan/arrivals.h"
#include "plan/continuous/continuous.h"

// Only the number of its cells matters here, which is the same in either precision.
typedef double real;
#include "ode/solver.cl"

// What tells the solver where a step must end: a window of time that is too long for the rates, a
// condition that changes, a threshold that is passed or left, and a negative rate.

// The comparisons `<` and `<=` within the expressions that depend on one of `within`.
static Nodes find_comparisons(Plan *plan, const Nodes *expressions, unsigned within) {
    Map seen = {.arena = plan->arena};
    Nodes parts = {0};
    for (size_t i = 0; i < expressions->count; i++) {
        graph_gather(plan->graph, expressions->items[i], within, &seen, &parts);
    }
    Nodes comparisons = {0};
    for (size_t i = 0; i < parts.count; i++) {
        const Op op = graph_node(plan->graph, parts.items[i])->op;
        if (op == OP_LESS || op == OP_LESS_EQUAL) {
            VECTOR_PUSH(plan->arena, comparisons, parts.items[i]);
        }
    }
    return comparisons;
}

// The difference of a comparison's two sides.
static NodeId gap_of(Graph *graph, NodeId comparison) {
    return SUBTRACT(graph_operand(graph, comparison, 0), graph_operand(graph, comparison, 1));
}

// Sets the sides of the crossings among the comparisons: to those of the present state, or to 0.
static void assign_sides(Plan *plan, const Nodes *comparisons, bool present, Assignments *list) {
    Graph *graph = plan->graph;
    for (size_t i = 0; i < comparisons->count; i++) {
        Crossing crossing;
        if (crossing_of(graph, comparisons->items[i], &crossing)) {
            const NodeId sign =
                SUBTRACT(LESS(NODE_ZERO, crossing.gap), LESS(crossing.gap, NODE_ZERO));
            plan_assign(plan, list, crossing.side, present ? sign : NODE_ZERO);
        }
    }
}

// Compiles a routine that says whether a window of time is too long for the expressions. `window`
// is the first of three cells: the window's ends, and the answer.
static void lower_window_test(Plan *plan, const char *name, NodeId window, const Nodes *expressions,
                              Reuse reuse) {
    const Interval ends = {window, window + 1};
    Assignments test = {0};
    plan_assign(plan, &test, window + 2,
                bound_may_hide_change(plan->graph, ends, expressions, DEPENDS_STATE));
    routine_add(plan, name, reuse, test);
}

// Whether a rate is negative. One that approaches 0, as logistic growth does, may be carried a hair
// beyond by the solver's error, so each is measured against the highest that it has been.
static NodeId find_negative_rate(Plan *plan, Assignments *mark) {
    Graph *graph = plan->graph;
    const NodeId slack = NUMBER(plan_is_single(plan) ? -1e-3 : -1e-7);
    Nodes negative = {0};
    for (size_t i = 0; i < plan->model->channels.count; i++) {
        const NodeId rate = plan->rates[i];
        if (!graph_has(graph, plan->model->channels.items[i].rate, TRAIT_NONNEGATIVE)) {
            const NodeId highest = plan_add_working(plan, NULL, true);
            plan_assign(plan, mark, highest, GREATEST(highest, rate));
            VECTOR_PUSH(plan->arena, negative, LESS(rate, MULTIPLY(slack, highest)));
        }
    }
    return graph_fold(graph, OP_OR, negative.items, negative.count, NODE_ZERO);
}

// Whether the comparison differs from what it was at the step's origin.
static NodeId has_changed(Plan *plan, NodeId comparison, Assignments *mark) {
    Graph *graph = plan->graph;
    const NodeId held = plan_add_working(plan, NULL, true);
    plan_assign(plan, mark, held, comparison);
    return NOT(EQUAL(comparison, held));
}

// Compiles model_note_origin, model_test_conditions and model_clear_sides. `mark` has the first's
// assignments so far. Each comparison is watched on its own, so that a narrow band is not stepped
// over. The kernel keeps their gaps at three points, to see where one comes close to 0 in between.
static void lower_alerts(Plan *plan, const Thresholds *thresholds, Assignments mark) {
    Graph *graph = plan->graph;
    const NodeId unsound = find_negative_rate(plan, &mark);
    plan_assign(plan, &mark, plan_add_working(plan, "NEGATIVE_RATE", true), unsound);
    const Nodes comparisons =
        find_comparisons(plan, &(Nodes){.items = &plan->triggered, .count = 1}, DEPENDS_STATE);
    const size_t count = comparisons.count + thresholds->count;
    const NodeId gaps = plan_add_leaves(plan, "GAPS", 3 * count, 0, false);
    NodeId *changes = ARENA_NEW(plan->arena, NodeId, count);
    Assignments watch = {0};
    for (size_t i = 0; i < comparisons.count; i++) {
        changes[i] = has_changed(plan, comparisons.items[i], &mark);
        plan_assign(plan, &watch, gaps + (NodeId)i, gap_of(graph, comparisons.items[i]));
    }
    for (size_t i = comparisons.count; i < count; i++) {
        const Threshold *threshold = &thresholds->items[i - comparisons.count];
        changes[i] = IF(threshold->engaged, threshold->left,
                        has_changed(plan, threshold->comparison, &mark));
        plan_assign(plan, &watch, gaps + (NodeId)i,
                    IF(threshold->engaged, NODE_ONE, gap_of(graph, threshold->comparison)));
    }
    const NodeId alert =
        OR(OR(unsound, plan->triggered), graph_fold(graph, OP_OR, changes, count, NODE_ZERO));
    plan_assign(plan, &watch, plan_add_working(plan, "STEP_MUST_END", false), alert);
    Assignments forget = {0};
    assign_sides(plan, &comparisons, true, &mark);
    assign_sides(plan, &comparisons, false, &forget);
    plan_define(plan, "LOCATES_EVENTS", "%d", alert != NODE_ZERO);
    plan_define(plan, "GAPS", "%zu", count);
    plan_define(plan, "CROSSINGS", "%zu", forget.count);
    routine_add(plan, "note_origin", REUSE_EPOCH, mark);
    routine_add(plan, "test_conditions", REUSE_EPOCH, watch);
    routine_add(plan, "clear_sides", REUSE_NOTHING, forget);
}

// The trackers, which the kernel samples along the path. Their breaks in time are their own, and
// not stops, so that an outcome changes no step.

typedef enum { GROUP_PEAKS, GROUP_INTEGRALS, GROUP_ACCRUALS, GROUP_OTHERS, GROUPS } ProbeGroup;

typedef struct {
    Plan *plan;
    Piecewise pieces;
    VECTOR(const Tracker *) followed;
    Nodes nodes; // the arguments of those, then of the comparisons in them, and then of their gaps
    Tracking tracking;
} Probes;

static ProbeGroup group_of(TrackKind kind) {
    return kind == TRACK_PEAK || kind == TRACK_PEAK_TIME ? GROUP_PEAKS
           : kind == TRACK_INTEGRAL                      ? GROUP_INTEGRALS
           : kind == TRACK_ACCRUED                       ? GROUP_ACCRUALS
                                                         : GROUP_OTHERS;
}

// Returns how many of the group are followed.
static size_t add_group(Probes *probes, ProbeGroup group) {
    Plan *plan = probes->plan;
    const size_t before = probes->followed.count;
    for (size_t i = 0; i < plan->model->trackers.count; i++) {
        const Tracker *tracker = &plan->model->trackers.items[i];
        if (group_of(tracker->kind) != group) {
            continue;
        }
        NodeId x = piecewise_rewrite(&probes->pieces, tracker->x);
        if (group == GROUP_ACCRUALS) {
            // It is the integral of its value times its counter's slope, which the kernel gives.
            const char *name = probes->followed.count == before ? "FIRING_RATES" : NULL;
            x = graph_binary(plan->graph, OP_MULTIPLY, x,
                             plan_add_leaf(plan, name, DEPENDS_SCRATCH, TRAIT_FINITE, false));
        }
        if (tracker->kind == TRACK_FINAL || graph_depends(plan->graph, x, DEPENDS_GRID)) {
            trackers_add(plan, tracker, &probes->pieces, NODE_TIME, &probes->tracking);
        } else {
            VECTOR_PUSH(plan->arena, probes->followed, tracker);
            VECTOR_PUSH(plan->arena, probes->nodes, x);
        }
    }
    return probes->followed.count - before;
}

static void add_comparisons(Probes *probes) {
    Plan *plan = probes->plan;
    const Nodes comparisons = find_comparisons(plan, &probes->nodes, DEPENDS_STATE | DEPENDS_TIME);
    VECTOR_APPEND(plan->arena, probes->nodes, comparisons);
    for (size_t i = 0; i < comparisons.count; i++) {
        VECTOR_PUSH(plan->arena, probes->nodes, gap_of(plan->graph, comparisons.items[i]));
    }
    plan_define(plan, "GAP_PROBES", "%zu", comparisons.count);
    Assignments sides = {0};
    assign_sides(plan, &comparisons, true, &sides);
    routine_add(plan, "sides", REUSE_DRAWS, sides);
}

static void lower_note(Probes *probes, NodeId samples) {
    Plan *plan = probes->plan;
    const NodeId moment = plan_add_working(plan, "MOMENT", false);
    plan_define(plan, "INTEGRAL_CELLS", "%zu", plan->tables.count);
    for (size_t i = 0; i < probes->followed.count; i++) {
        Tracker sampled = *probes->followed.items[i];
        sampled.x = samples + (NodeId)i;
        if (sampled.kind == TRACK_INTEGRAL || sampled.kind == TRACK_ACCRUED) {
            VECTOR_PUSH(plan->arena, plan->tables, model_cell_index(plan->model, sampled.result));
        } else {
            trackers_add(plan, &sampled, &probes->pieces, moment, &probes->tracking);
        }
        if (sampled.kind == TRACK_AT) {
            VECTOR_PUSH(plan->arena, probes->pieces.breaks, sampled.time);
        }
    }
    routine_add(plan, "take_sample", REUSE_DRAWS, probes->tracking.after_transitions);
    probes->tracking.after_stops = (Assignments){0};
}

// Lists the component of each accrual's counter, and says whether another probe reads an accrual.
static void lower_accruals(const Probes *probes) {
    Plan *plan = probes->plan;
    const Model *model = plan->model;
    int *components = ARENA_NEW(plan->arena, int, model->cells.count);
    for (size_t i = 0; i < model->counters.count; i++) {
        components[model_cell_index(model, model->counters.items[i])] = (int)i;
    }
    plan_define(plan, "ACCRUAL_COUNTERS", "%zu", plan->tables.count);
    bool is_read = false;
    for (size_t i = 0; i < probes->followed.count; i++) {
        const Tracker *tracker = probes->followed.items[i];
        is_read |= graph_depends(plan->graph, tracker->x, DEPENDS_SCRATCH);
        if (tracker->kind == TRACK_ACCRUED) {
            VECTOR_PUSH(plan->arena, plan->tables,
                        components[model_cell_index(model, tracker->counter)]);
        }
    }
    plan_define(plan, "READS_ACCRUALS", "%d", is_read);
}

static void lower_probe(const Probes *probes, NodeId samples) {
    Plan *plan = probes->plan;
    Assignments probe = {0};
    for (size_t i = 0; i < probes->nodes.count; i++) {
        plan_assign(plan, &probe, samples + (NodeId)i, probes->nodes.items[i]);
    }
    plan_assign(plan, &probe, plan_add_working(plan, "PIECE_BREAK", false),
                schedule_first_after(plan, &probes->pieces.breaks, probes->pieces.now));
    routine_add(plan, "probe", REUSE_DRAWS, probe);
}

// Compiles the routines of kernels/ode/trackers.cl, and returns what is left of the trackers.
static Tracking lower_trackers(Plan *plan, NodeId window) {
    const NodeId now = plan_add_working(plan, "PIECE_NOW", false);
    Probes probes = {.plan = plan, .pieces = piecewise_create(plan->graph, now, true)};
    size_t sizes[GROUPS];
    for (ProbeGroup group = 0; group < GROUPS; group++) {
        sizes[group] = add_group(&probes, group);
    }
    lower_window_test(plan, "test_probes", window, &probes.nodes, REUSE_DRAWS);
    add_comparisons(&probes);
    const size_t count = probes.nodes.count;
    plan_define(plan, "PEAKS", "%zu", sizes[GROUP_PEAKS]);
    const size_t integrals = sizes[GROUP_INTEGRALS] + sizes[GROUP_ACCRUALS];
    plan_define(plan, "INTEGRALS", "%zu", integrals);
    plan_define(plan, "ACCRUALS", "%zu", sizes[GROUP_ACCRUALS]);
    plan_define(plan, "PROBES", "%zu", count);
    burn_in_reset(plan, plan_add_leaves(plan, "HIGHEST", sizes[GROUP_PEAKS], 0, true),
                  sizes[GROUP_PEAKS], graph_literal(plan->graph, -INFINITY));
    burn_in_reset(plan, plan_add_leaves(plan, "AREA_CARRIES", integrals, 0, true), integrals,
                  NODE_ZERO);
    plan_add_leaves(plan, "ACCRUED", sizes[GROUP_ACCRUALS], 0, false);
    burn_in_reset(plan, plan_add_leaves(plan, "LARGEST", count, 0, true), count, NODE_ZERO);
    plan_add_leaves(plan, "SAMPLES", POINTS * count, 0, false);
    const NodeId samples = plan_add_leaves(plan, "PROBES", count, 0, false);
    lower_note(&probes, samples);
    lower_accruals(&probes);
    lower_probe(&probes, samples);
    return probes.tracking;
}

// The equations.

// The places in a sum that are set aside for each transition: more than it can have channels.
static const int64_t TRANSITION_PLACES = INT64_C(1) << 40;

// The counts, the continuous states, and then the counters. The tables start with their cells.
static void define_components(Plan *plan, Nodes *components) {
    const Model *model = plan->model;
    for (size_t i = 0; i < model->cells.count; i++) {
        if (model_is_headcount(model, (int)i)) {
            VECTOR_PUSH(plan->arena, *components, model->cells.items[i]);
        }
    }
    plan_define(plan, "HEADCOUNTS", "%zu", components->count);
    for (size_t i = 0; i < model->continuous_states.count; i++) {
        VECTOR_PUSH(plan->arena, *components, model->continuous_states.items[i].cell);
    }
    plan_define(plan, "COUNTS", "%zu", components->count);
    VECTOR_APPEND(plan->arena, *components, model->counters);
    for (size_t i = 0; i < components->count; i++) {
        VECTOR_PUSH(plan->arena, plan->tables, model_cell_index(model, components->items[i]));
    }
    plan_define(plan, "COMPONENTS", "%zu", components->count + 1);
}

// By cell, the leaf of its value at a step's origin.
static NodeId *add_origins(Plan *plan, const Nodes *components) {
    const NodeId first = plan_add_leaves(plan, "ORIGINS", components->count + 1, 0, true);
    NodeId *origins = ARENA_NEW(plan->arena, NodeId, plan->model->cells.count);
    for (size_t i = 0; i < components->count; i++) {
        origins[model_cell_index(plan->model, components->items[i])] = first + (NodeId)i;
    }
    return origins;
}

// By channel, its place in a sum. An instance that a table's zero leaves out keeps its places, so
// that leaving it out changes no bit.
static int64_t *place_channels(Plan *plan) {
    const Channel *channels = plan->model->channels.items;
    const size_t count = plan->model->channels.count;
    int64_t *places = ARENA_NEW(plan->arena, int64_t, count);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        int64_t width = 1; // the most channels of an instance
        for (end++; end < count && channels[end].transition == channels[begin].transition; end++) {
            places[end] =
                channels[end].instance == channels[end - 1].instance ? places[end - 1] + 1 : 0;
            width = places[end] < width ? width : places[end] + 1;
        }
        for (size_t i = begin; i < end; i++) {
            places[i] +=
                channels[i].transition->id * TRANSITION_PLACES + channels[i].instance * width;
        }
    }
    return places;
}

typedef struct {
    Terms gains, losses;
} Balance;

// By cell.
static Balance *gather_balances(Plan *plan, const int64_t *places) {
    const Model *model = plan->model;
    Graph *graph = plan->graph;
    Balance *balances = ARENA_NEW(plan->arena, Balance, model->cells.count);
    for (size_t i = 0; i < model->channels.count; i++) {
        const Channel *channel = &model->channels.items[i];
        for (size_t k = 0; k < channel->changes.count; k++) {
            const Change change = channel->changes.items[k];
            Terms *terms =
                change.change > 0 ? &balances[change.cell].gains : &balances[change.cell].losses;
            VECTOR_PUSH(plan->arena, *terms,
                        (Term){places[i], NUMBER(abs(change.change)), plan->rates[i]});
        }
        for (size_t k = 0; k < channel->arrivals.count; k++) {
            const Arrival *arrival = &channel->arrivals.items[k];
            const NodeId mean = arrivals_mean(plan, arrival);
            Terms *gains = &balances[arrival->cell].gains;
            if (gains->count > 0 && gains->items[gains->count - 1].position == places[i]) {
                gains->items[gains->count - 1].weight =
                    ADD(gains->items[gains->count - 1].weight, mean);
            } else {
                VECTOR_PUSH(plan->arena, *gains, (Term){places[i], mean, plan->rates[i]});
            }
        }
    }
    return balances;
}

// Not finite if a rate is not, or if shares do not sum to 1.
static NodeId total_rate(Plan *plan, const int64_t *places) {
    const size_t count = plan->model->channels.count;
    Term *terms = ARENA_NEW(plan->arena, Term, count);
    for (size_t i = 0; i < count; i++) {
        terms[i] = (Term){places[i], NODE_ONE, faults_checked_rate(plan, i)};
    }
    return algebra_sum(plan->graph, terms, count);
}

// Rounding must not fill a compartment that a threshold at 0 holds empty either.
static void add_pulls(Plan *plan, const Thresholds *thresholds, NodeId *through) {
    Graph *graph = plan->graph;
    for (size_t i = 0; i < thresholds->count; i++) {
        const Threshold *threshold = &thresholds->items[i];
        const Node count =
            *graph_node(graph, threshold->a == NODE_ZERO ? threshold->b : threshold->a);
        if (count.op == OP_CELL && (threshold->a == NODE_ZERO || threshold->b == NODE_ZERO)) {
            through[count.tag] = ADD(through[count.tag], threshold->pull);
        }
    }
}

static void lower_slopes(Plan *plan, Thresholds *thresholds, Assignments *mark) {
    Graph *graph = plan->graph;
    Nodes components = {0};
    define_components(plan, &components);
    const size_t size = components.count + 1;
    NodeId *through = ode_limit_rates(plan, add_origins(plan, &components), thresholds);
    plan_add_leaves(plan, "CARRIES", plan_is_single(plan) ? size : 0, 0, plan_is_single(plan));
    const NodeId cells =
        plan_add_leaves(plan, "SLOPES", STAGES * size, 0, true) + (STAGES - 1) * (NodeId)size;
    const int64_t *places = place_channels(plan);
    const Balance *balances = gather_balances(plan, places);
    NodeId *slopes = ARENA_NEW(plan->arena, NodeId, components.count);
    const Nodes changes = continuous_changes(plan);
    for (size_t i = 0, state = 0; i < components.count; i++) {
        if (graph_depends(graph, components.items[i], DEPENDS_CONTINUOUS)) {
            slopes[i] = changes.items[state++];
            continue;
        }
        const Balance *balance = &balances[model_cell_index(plan->model, components.items[i])];
        slopes[i] = SUBTRACT(algebra_sum(graph, balance->gains.items, balance->gains.count),
                             algebra_sum(graph, balance->losses.items, balance->losses.count));
    }
    ode_lower_sliding(plan, thresholds, &components, slopes, mark);
    add_pulls(plan, thresholds, through);
    const NodeId rounding = NUMBER(32 * (plan_is_single(plan) ? FLT_EPSILON : DBL_EPSILON));
    Assignments list = {0};
    for (size_t i = 0; i < components.count; i++) {
        // Rounding must not fill a compartment that is held empty.
        const NodeId noise =
            MULTIPLY(rounding, through[model_cell_index(plan->model, components.items[i])]);
        const NodeId idle = noise == NODE_ZERO ? noise : LESS(UNARY(OP_ABS, slopes[i]), noise);
        plan_assign(plan, &list, cells + (NodeId)i, IF(idle, NODE_ZERO, slopes[i]));
    }
    const NodeId total = total_rate(plan, places);
    plan_assign(plan, &list, cells + (NodeId)components.count, total);
    bool reads_time = graph_depends(graph, total, DEPENDS_TIME);
    for (size_t i = 0; i < changes.count; i++) {
        reads_time |= graph_depends(graph, changes.items[i], DEPENDS_TIME);
    }
    plan_define(plan, "READS_TIME", "%d", reads_time);
    routine_add(plan, "slopes", REUSE_EPOCH, list);
}

bool ode_lower(Plan *plan, Error *error) {
    (void)error;
    schedule_add_horizon(plan);
    plan_add_leaves(plan, "SOLVER", SOLVER_CELLS, 0, true);
    plan_add_leaves(plan, "TEAM_VALUES", plan->tabled ? LARGEST_TEAM : 1, 0, false);
    plan_add_working(plan, "BROADCAST", false);
    const NodeId window =
        plan_add_leaves(plan, "WINDOW", 2, TRAIT_FINITE | TRAIT_NONNEGATIVE, false);
    plan_add_working(plan, "WINDOW_TOO_LONG", false);
    Thresholds thresholds = {0};
    Assignments mark = {0};
    lower_slopes(plan, &thresholds, &mark);
    lower_alerts(plan, &thresholds, mark);
    const Nodes of_channels = {.items = plan->rates, .count = plan->model->channels.count};
    const Nodes changes = continuous_changes(plan);
    Nodes rates = {0};
    VECTOR_APPEND(plan->arena, rates, of_channels);
    VECTOR_APPEND(plan->arena, rates, changes);
    lower_window_test(plan, "test_rates", window, &rates, REUSE_EPOCH);
    const Tracking tracking = lower_trackers(plan, window);
    recording_lower(plan, &tracking);
    plan->has_stops = plan->options.resumable || plan->paths || plan->model->events.count > 0 ||
                      plan->stops.count > 0 || plan->steps.breaks.count > 0 ||
                      plan->conditions.breaks.count > 0;
    plan->widest = 1;
    plan->pausable = true;
    plan_add_files(plan, YAML_WORDS("model/replica.cl", "stepped/worker.cl", "ode/solver.cl",
                                    "ode/tableau.cl", "ode/runge_kutta.cl", "ode/trackers.cl",
                                    "ode/step_limits.cl", "ode/advance.cl"));
    return true;
}
