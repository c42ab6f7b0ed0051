// While the counts stand still, a continuous state is a known function of time, its path, whose
// coefficients lie in cells. So a rate that reads it is one that changes smoothly with time, and is
// thinned like any other. That is a piecewise deterministic process (Davis, 1984), simulated
// without an error beyond that of the path.
//
// A change that is linear in the state itself, and reads no other state and no smooth function of
// time, has a closed form that holds for any time and any speed of decay. Other paths are the
// polynomial within one step of Dormand and Prince's method, as in kernels/ode/runge_kutta.cl.
#include "plan/continuous/paths.h"

#include <math.h>

#include "expr/build.h"

typedef double real;
#define CONSTANT static const
#define BY_PRECISION(wide, narrow) (plan_is_single(plan) ? (double)(narrow) : (wide))
#include "ode/solver.cl"
#include "ode/tableau.cl"

NodeId paths_negligible(const Plan *plan) {
    return graph_literal(plan->graph, NEGLIGIBLE_STATE);
}

// The nodes of an expression that read a continuous state.
static Nodes parts_of(Graph *graph, NodeId id) {
    Arena scratch = {0};
    Nodes parts = {0};
    graph_gather(graph, id, DEPENDS_CONTINUOUS, &(Map){.arena = &scratch}, &parts);
    arena_free(&scratch);
    return parts;
}

void path_find_linear(Graph *graph, Path *path) {
    const NodeId cell = path->state->cell;
    const Nodes parts = parts_of(graph, path->change);
    bool is_linear = !graph_depends(graph, path->change, DEPENDS_TIME);
    for (size_t i = 0; i < parts.count; i++) {
        const Op op = graph_node(graph, parts.items[i])->op;
        is_linear &= parts.items[i] == cell || (op >= OP_NEGATE && op <= OP_DIVIDE) ||
                     op == OP_IF || op == OP_SUM || op == OP_DOT;
    }
    path->source = path->growth = NODE_NONE;
    Substitution derivative = derivative_create(graph);
    substitution_add(&derivative, cell, NODE_ONE);
    const NodeId growth =
        is_linear && parts.count > 0 ? substitute(&derivative, path->change) : NODE_ZERO;
    if (is_linear && !graph_depends(graph, growth, DEPENDS_CONTINUOUS)) {
        Substitution empty = substitution_create(graph, DEPENDS_CONTINUOUS);
        substitution_add(&empty, cell, NODE_ZERO);
        path->source = substitute(&empty, path->change);
        path->growth = growth;
    }
}

// The groups, by union and find.

typedef struct {
    Plan *plan;
    int *states;  // by cell: its state
    int *parents; // by state
} Forest;

static int find_root(const Forest *forest, int state) {
    while (forest->parents[state] != state) {
        state = forest->parents[state] = forest->parents[forest->parents[state]];
    }
    return state;
}

// Joins the states that the expression reads, and `state` unless it is -1. Returns one of them.
static int join_states(const Forest *forest, int state, NodeId id) {
    Graph *graph = forest->plan->graph;
    const Nodes parts = parts_of(graph, id);
    for (size_t i = 0; i < parts.count; i++) {
        const Node *node = graph_node(graph, parts.items[i]);
        if (node->op == OP_CELL) {
            const int other = find_root(forest, forest->states[node->tag]);
            state = state < 0 ? other : find_root(forest, state);
            forest->parents[other] = state;
        }
    }
    return state;
}

// Those in the conditions of events that read a continuous state.
static Nodes find_comparisons(Plan *plan) {
    const Model *model = plan->model;
    Map seen = {.arena = plan->arena};
    Nodes parts = {0};
    for (const Event *event = model->events.items;
         event && event < model->events.items + model->events.count; event++) {
        for (int64_t i = 0; event->triggers && i < event->symbol->elements; i++) {
            if (event->triggers[i].condition != NODE_NONE) {
                graph_gather(plan->graph,
                             piecewise_rewrite(&plan->conditions, event->triggers[i].condition),
                             DEPENDS_CONTINUOUS, &seen, &parts);
            }
        }
    }
    Nodes comparisons = {0};
    for (size_t i = 0; i < parts.count; i++) {
        const Op op = graph_node(plan->graph, parts.items[i])->op;
        if (op >= OP_LESS && op <= OP_EQUAL) {
            VECTOR_PUSH(plan->arena, comparisons, parts.items[i]);
        }
    }
    return comparisons;
}

static void find_groups(Plan *plan) {
    Paths *paths = plan->paths;
    const int count = (int)paths->changes.count;
    const Forest forest = {plan, ARENA_NEW(plan->arena, int, plan->model->cells.count),
                           ARENA_NEW(plan->arena, int, count)};
    for (int i = 0; i < count; i++) {
        forest.states[model_cell_index(plan->model, paths->items[i].state->cell)] = i;
        forest.parents[i] = i;
    }
    for (int i = 0; i < count; i++) {
        join_states(&forest, i, paths->items[i].change);
    }
    const Nodes comparisons = find_comparisons(plan);
    int *watched = ARENA_NEW(plan->arena, int, comparisons.count);
    for (size_t i = 0; i < comparisons.count; i++) {
        watched[i] = join_states(&forest, -1, comparisons.items[i]);
    }
    Group *groups = ARENA_NEW(plan->arena, Group, count);
    for (int i = 0; i < count; i++) {
        Group *group = &groups[find_root(&forest, i)];
        if (group->paths.count == 0) {
            group->is_linear = true;
            VECTOR_PUSH(plan->arena, paths->groups, group);
        }
        group->is_linear &= paths->items[i].growth != NODE_NONE;
        VECTOR_PUSH(plan->arena, group->paths, &paths->items[i]);
    }
    for (size_t i = 0; i < comparisons.count; i++) {
        const NodeId cell = plan_add_leaf(plan, NULL, DEPENDS_EPOCH,
                                          graph_node(plan->graph, NODE_ZERO)->traits, true);
        VECTOR_PUSH(plan->arena, groups[find_root(&forest, watched[i])].comparisons,
                    (Held){cell, comparisons.items[i]});
    }
}

// The cells.

static bool moves(Plan *plan, NodeId id) {
    node_info_update(plan);
    return plan->node_info.items[id].moves;
}

static NodeId add_cell(Plan *plan, bool is_moved) {
    return plan_add_leaf(plan, NULL, is_moved ? DEPENDS_SCRATCH : DEPENDS_EPOCH, 0, true);
}

// Returns what stands for the value in a path. Parameters change only in a resumable plan.
static NodeId hold(Plan *plan, Group *group, NodeId value) {
    const unsigned fixed = plan->options.resumable ? 0 : DEPENDS_START;
    if (!graph_depends(plan->graph, value, ~fixed)) {
        return value;
    }
    const bool is_moved = moves(plan, value);
    const NodeId cell = add_cell(plan, is_moved);
    group->moves |= is_moved;
    VECTOR_PUSH(plan->arena, group->inputs, (Held){cell, value});
    return cell;
}

// It holds plain counts and not formulas of them. Those differ after just the transitions for which
// the tabled solver looks at them, so both forms of the code renew the paths at the same moments.
static void hold_inputs(Plan *plan, Group *group, NodeId id, Map *seen) {
    const Node node = *graph_node(plan->graph, id);
    if (map_get(seen, &id, sizeof id) != MAP_ABSENT) {
        return;
    }
    map_put(seen, &id, sizeof id, 1);
    if (!(node.depends & (DEPENDS_CONTINUOUS | DEPENDS_TIME)) &&
        (node.count == 0 || (node.traits & TRAIT_HEADCOUNT) || !moves(plan, id))) {
        hold(plan, group, id);
        return;
    }
    for (int i = 0; i < node.count; i++) {
        hold_inputs(plan, group, graph_operand(plan->graph, id, i), seen);
    }
}

// A window of thinning may begin before the origin, and end beyond the piece.
static NodeId polynomial(Graph *graph, const Group *group, const Path *path, NodeId elapsed) {
    const NodeId x = LEAST(DIVIDE(elapsed, group->span), NUMBER(1.001));
    NodeId value = path->terms[PATH_DEGREE];
    for (int power = PATH_DEGREE; power-- > 0;) {
        value = ADD(path->terms[power], MULTIPLY(x, value));
    }
    return value;
}

static void add_cells(Plan *plan, Group *group) {
    Graph *graph = plan->graph;
    Arena scratch = {0};
    Map seen = {.arena = &scratch};
    for (size_t i = 0; i < group->comparisons.count; i++) {
        hold_inputs(plan, group, group->comparisons.items[i].value, &seen);
    }
    for (size_t i = 0; i < group->paths.count; i++) {
        Path *path = group->paths.items[i];
        if (group->is_linear) {
            path->terms[1] = hold(plan, group, path->source);
            path->terms[2] = hold(plan, group, path->growth);
        } else {
            hold_inputs(plan, group, path->change, &seen);
        }
    }
    arena_free(&scratch);
    group->origin = add_cell(plan, group->moves);
    group->span = group->is_linear ? NODE_NONE : add_cell(plan, group->moves);
    group->is_spoiled = group->moves && group_has_pieces(group) ? add_cell(plan, true) : NODE_ZERO;
    const NodeId elapsed = GREATEST(SUBTRACT(NODE_TIME, group->origin), NODE_ZERO);
    for (size_t i = 0; i < group->paths.count; i++) {
        Path *path = group->paths.items[i];
        for (int power = 0; power <= (group->is_linear ? 0 : PATH_DEGREE); power++) {
            path->terms[power] = add_cell(plan, group->moves);
        }
        const NodeId flow[] = {path->terms[0], path->terms[1], path->terms[2], elapsed};
        path->state->path = !group->is_linear ? polynomial(graph, group, path, elapsed)
                            : path->change == NODE_ZERO
                                ? path->terms[0]
                                : graph_apply(graph, OP_LINEAR_FLOW, 0, flow, 4);
        substitution_add(&plan->paths->to_paths, path->state->cell, path->state->path);
    }
}

void paths_create(Plan *plan) {
    Paths *paths = plan->paths;
    paths->to_paths = substitution_create(plan->graph, DEPENDS_CONTINUOUS);
    find_groups(plan);
    for (size_t i = 0; i < paths->groups.count; i++) {
        add_cells(plan, paths->groups.items[i]);
        if (group_has_pieces(paths->groups.items[i]) && paths->until == NODE_ZERO) {
            paths->until =
                plan_add_leaf(plan, NULL, DEPENDS_EPOCH, TRAIT_FINITE | TRAIT_NONNEGATIVE, true);
            VECTOR_PUSH(plan->arena, plan->stops, paths->until);
        }
    }
}

// Working the paths out.

NodeId group_has_changed(Plan *plan, const Group *group, bool at_stop) {
    Graph *graph = plan->graph;
    Nodes changes = {0};
    for (size_t i = 0; i < group->inputs.count; i++) {
        const Held input = group->inputs.items[i];
        if (at_stop || graph_depends(graph, input.cell, DEPENDS_SCRATCH)) {
            VECTOR_PUSH(plan->arena, changes, NOT(EQUAL(input.value, input.cell)));
        }
    }
    return graph_fold(graph, OP_OR, changes.items, changes.count, NODE_ZERO);
}

// The sum of the first `stages` slopes, times their weights and the step.
static NodeId blend(Graph *graph, const NodeId *slopes, const double *weights, int stages,
                    NodeId span) {
    NodeId sum = NODE_ZERO;
    for (int stage = 0; stage < stages; stage++) {
        sum = ADD(sum, MULTIPLY(NUMBER(weights[stage]), slopes[stage]));
    }
    return MULTIPLY(sum, span);
}

// Returns STAGES slopes for each path.
static NodeId *find_slopes(Plan *plan, const Group *group, const Renewal *renewal, NodeId span) {
    Graph *graph = plan->graph;
    NodeId *slopes = ARENA_NEW(plan->arena, NodeId, STAGES * group->paths.count);
    for (int stage = 0; stage < STAGES; stage++) {
        Substitution there = substitution_create(graph, DEPENDS_CONTINUOUS | DEPENDS_TIME);
        substitution_add(&there, NODE_TIME,
                         ADD(renewal->origin, MULTIPLY(NUMBER(stage_times[stage]), span)));
        for (size_t i = 0; i < group->paths.count; i++) {
            const NodeId rise =
                blend(graph, slopes + STAGES * i, stage_weights[stage], stage, span);
            substitution_add(&there, group->paths.items[i]->state->cell,
                             ADD(renewal->values[i], rise));
        }
        for (size_t i = 0; i < group->paths.count; i++) {
            slopes[STAGES * i + stage] = substitute(&there, group->paths.items[i]->change);
        }
    }
    return slopes;
}

// The coefficient of a power above 0 in blend_at of kernels/ode/runge_kutta.cl.
static NodeId coefficient(Graph *graph, const NodeId *slopes, int power, NodeId span) {
    double weights[STAGES];
    for (int stage = 0; stage < STAGES; stage++) {
        const double b = stage_weights[STAGES - 1][stage], p = path_weights[stage];
        const double first = stage == 0, bend = 2 * b - first - (stage == STAGES - 1);
        weights[stage] = (double[]){first, bend + p - (first - b), -bend - 2 * p, p}[power - 1];
    }
    return blend(graph, slopes, weights, STAGES, span);
}

// It is infinite where it would be NaN.
static NodeId excess_of(Plan *plan, const NodeId *slopes, NodeId value, NodeId span) {
    Graph *graph = plan->graph;
    const NodeId end =
        ADD(value, blend(graph, slopes, stage_weights[STAGES - 1], STAGES - 1, span));
    const NodeId size = ADD(GREATEST(UNARY(OP_ABS, value), UNARY(OP_ABS, end)), NUMBER(NEGLIGIBLE));
    const NodeId excess = DIVIDE(UNARY(OP_ABS, blend(graph, slopes, error_weights, STAGES, span)),
                                 MULTIPLY(NUMBER(TOLERANCE), size));
    return IF(EQUAL(excess, excess), excess, NUMBER(INFINITY));
}

NodeId group_renew(Plan *plan, const Group *group, const Renewal *renewal, Assignments *list,
                   Substitution *renewed) {
    Graph *graph = plan->graph;
    Nodes excesses = {0};
    VECTOR(Held) values = {0};
    VECTOR_PUSH(plan->arena, values, (Held){group->origin, renewal->origin});
    const NodeId span = SUBTRACT(renewal->end, renewal->origin);
    const NodeId *slopes = group->is_linear ? NULL : find_slopes(plan, group, renewal, span);
    if (slopes) {
        VECTOR_PUSH(plan->arena, values, (Held){group->span, span});
    }
    for (size_t i = 0; i < group->paths.count; i++) {
        const Path *path = group->paths.items[i];
        VECTOR_PUSH(plan->arena, values, (Held){path->terms[0], renewal->values[i]});
        for (int power = 1; slopes && power <= PATH_DEGREE; power++) {
            VECTOR_PUSH(
                plan->arena, values,
                (Held){path->terms[power], coefficient(graph, slopes + STAGES * i, power, span)});
        }
        if (slopes) {
            VECTOR_PUSH(plan->arena, excesses,
                        excess_of(plan, slopes + STAGES * i, renewal->values[i], span));
        }
    }
    for (size_t i = 0; i < values.count; i++) {
        Held *next = &values.items[i];
        next->value = IF(renewal->wanted, next->value, next->cell);
    }
    for (size_t i = 0; i < group->inputs.count; i++) {
        if (renewal->at_stop ||
            graph_depends(graph, group->inputs.items[i].cell, DEPENDS_SCRATCH)) {
            VECTOR_PUSH(plan->arena, values, group->inputs.items[i]);
        }
    }
    for (size_t i = 0; i < values.count; i++) {
        plan_assign(plan, list, values.items[i].cell, values.items[i].value);
        if (renewed) {
            substitution_add(renewed, values.items[i].cell, values.items[i].value);
        }
    }
    return graph_fold(graph, OP_MAX, excesses.items, excesses.count, NODE_ZERO);
}
