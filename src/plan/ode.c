// Lowers the mean-field equations for kernels/ode/.
#include "plan/ode.h"

#include <float.h>
#include <stdlib.h>

#include "expr/algebra.h"
#include "expr/build.h"

// STAGES is that of kernels/ode/runge_kutta.cl, and SOLVER_CELLS the size of solve.cl's Solver.
enum { STAGES = 7, SOLVER_CELLS = 11 };

// The places in a sum that are set aside for each transition: more than it can have channels.
static const int64_t TRANSITION_PLACES = INT64_C(1) << 40;

void ode_find_switches(Plan *plan, NodeId root, Map *seen, Nodes *switches) {
    Graph *graph = plan->graph;
    if (!graph_depends(graph, root, DEPENDS_STATE) ||
        map_get(seen, &root, sizeof root) != MAP_ABSENT) {
        return;
    }
    map_put(seen, &root, sizeof root, 1);
    const Node node = *graph_node(graph, root);
    for (int i = 0; i < node.count; i++) {
        ode_find_switches(plan, graph_operand(graph, root, i), seen, switches);
    }
    if (node.op == OP_LESS || node.op == OP_LESS_EQUAL) {
        VECTOR_PUSH(plan->arena, *switches, root);
    }
}

// The counts, and then the counters. The tables start with their cells.
static void define_components(Plan *plan, Nodes *components) {
    const Model *model = plan->model;
    for (size_t i = 0; i < model->cells.count; i++) {
        if (model_is_headcount(model, (int)i)) {
            VECTOR_PUSH(plan->arena, *components, model->cells.items[i]);
        }
    }
    plan_define(plan, "COUNTS", "%zu", components->count);
    for (size_t i = 0; i < model->counters.count; i++) {
        VECTOR_PUSH(plan->arena, *components, model->counters.items[i]);
    }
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

static void lower_slopes(Plan *plan) {
    Graph *graph = plan->graph;
    Nodes components = {0};
    define_components(plan, &components);
    const size_t size = components.count + 1;
    const NodeId *through = ode_limit_rates(plan, add_origins(plan, &components));
    const NodeId slopes =
        plan_add_leaves(plan, "SLOPES", STAGES * size, 0, true) + (STAGES - 1) * (NodeId)size;
    const NodeId rounding = NUMBER(32 * (plan_is_single(plan) ? FLT_EPSILON : DBL_EPSILON));
    const int64_t *places = place_channels(plan);
    const Balance *balances = gather_balances(plan, places);
    Assignments list = {0};
    for (size_t i = 0; i < components.count; i++) {
        const int cell = model_cell_index(plan->model, components.items[i]);
        const Balance *balance = &balances[cell];
        NodeId slope = SUBTRACT(algebra_sum(graph, balance->gains.items, balance->gains.count),
                                algebra_sum(graph, balance->losses.items, balance->losses.count));
        if (through[cell] != NODE_ZERO) {
            // Rounding must not fill a compartment that is held empty.
            const NodeId noise = MULTIPLY(rounding, through[cell]);
            slope = IF(LESS(UNARY(OP_ABS, slope), noise), NODE_ZERO, slope);
        }
        plan_assign(plan, &list, slopes + (NodeId)i, slope);
    }
    const NodeId total = total_rate(plan, places);
    plan_assign(plan, &list, slopes + (NodeId)components.count, total);
    plan_define(plan, "READS_TIME", "%d", graph_depends(graph, total, DEPENDS_TIME));
    routine_compile(plan, (Routine){.name = "slopes", .reuse = REUSE_EPOCH, .assignments = list});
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
            const NodeId highest = plan_add_leaf(plan, NULL, DEPENDS_SCRATCH, 0, true);
            plan_assign(plan, mark, highest, GREATEST(highest, rate));
            VECTOR_PUSH(plan->arena, negative, LESS(rate, MULTIPLY(slack, highest)));
        }
    }
    return graph_fold(graph, OP_OR, negative.items, negative.count, NODE_ZERO);
}

// model_mark notes how things are at a step's origin, and model_watch whether the step must end.
// It watches each comparison in a `when` on its own, so that a narrow band is not stepped over.
static void lower_watch(Plan *plan) {
    Graph *graph = plan->graph;
    Assignments mark = {0};
    const NodeId unsound = find_negative_rate(plan, &mark);
    plan_assign(plan, &mark, plan_add_leaf(plan, "UNSOUND", DEPENDS_SCRATCH, 0, true), unsound);
    Nodes changes = {0};
    ode_find_switches(plan, plan->triggered, &(Map){.arena = plan->arena}, &changes);
    for (size_t i = 0; i < changes.count; i++) {
        const NodeId held = plan_add_leaf(plan, NULL, DEPENDS_SCRATCH, 0, true);
        plan_assign(plan, &mark, held, changes.items[i]);
        changes.items[i] = NOT(EQUAL(changes.items[i], held));
    }
    const NodeId alert = OR(OR(unsound, plan->triggered),
                            graph_fold(graph, OP_OR, changes.items, changes.count, NODE_ZERO));
    Assignments watch = {0};
    plan_assign(plan, &watch, plan_add_leaf(plan, "ALERT", DEPENDS_SCRATCH, 0, false), alert);
    plan_define(plan, "WATCHES", "%d", alert != NODE_ZERO);
    routine_compile(plan, (Routine){.name = "mark", .reuse = REUSE_EPOCH, .assignments = mark});
    routine_compile(plan, (Routine){.name = "watch", .reuse = REUSE_EPOCH, .assignments = watch});
}

bool ode_lower(Plan *plan, Error *error) {
    (void)error;
    plan_add_leaves(plan, "SOLVER", SOLVER_CELLS, 0, true);
    plan_add_leaves(plan, "BALLOTS", plan->tabled ? LARGEST_TEAM : 1, 0, false);
    plan_add_leaf(plan, "MAIL", DEPENDS_SCRATCH, 0, false);
    lower_slopes(plan);
    lower_watch(plan);
    const Tracking tracking = ode_lower_trackers(plan);
    observation_lower(plan, &tracking);
    plan->has_stops = plan->model->events.count > 0 || plan->steps.breaks.count > 0 ||
                      plan->conditions.breaks.count > 0;
    plan->widest = 1;
    plan->pausable = true;
    plan_add_files(plan, YAML_WORDS("model/replica.cl", "stepped/worker.cl", "ode/runge_kutta.cl",
                                    "ode/follow.cl", "ode/solve.cl", "ode/advance.cl"));
    return true;
}
