// When the paths of continuous states begin anew, and the noise on those states.
//
// A state's own cell is brought up to date from its path for events and outputs, and no path reads
// it but at a stop. A path begins anew only where something that it reads has changed, or its piece
// has ended. So an output, or a stop that changes nothing, leaves every bit of it as it was.
//
// A piece is as long as the solver's error allows, and ends before a comparison in a `when` can
// change: pieces close in on that moment by halving. A transition turns the paths without leaving
// the method's fast loop, and asks for a stop only if the piece is now too long for them.
//
// The mean field has no paths. The states are components of its own solver.
#include "plan/continuous/continuous.h"

#include <float.h>
#include <math.h>

#include "expr/bound.h"
#include "expr/build.h"
#include "plan/continuous/paths.h"

// After this many very short pieces on end, the solver is stalled, as at a switch that leads back
// to itself from both sides. It then takes none that is shorter.
enum { MOST_STALLS = 1000 };

static bool has_paths(const Plan *plan) {
    return plan->paths && !plan->options.engine->continuous;
}

static void put_paths_into_arrival(Substitution *to_paths, Arrival *arrival) {
    arrival->mean = substitute(to_paths, arrival->mean);
    arrival->count = substitute(to_paths, arrival->count);
    for (size_t i = 0; i < arrival->checks.count; i++) {
        Check *check = &arrival->checks.items[i];
        check->failed = substitute(to_paths, check->failed);
        check->value = substitute(to_paths, check->value);
    }
}

static void put_paths_into_model(Plan *plan) {
    Model *model = plan->model;
    Substitution *to_paths = &plan->paths->to_paths;
    for (size_t i = 0; i < model->channels.count; i++) {
        Channel *channel = &model->channels.items[i];
        channel->rate = substitute(to_paths, channel->rate);
        if (channel->share_sum != NODE_NONE) {
            channel->share_sum = substitute(to_paths, channel->share_sum);
        }
        for (size_t k = 0; k < channel->arrivals.count; k++) {
            put_paths_into_arrival(to_paths, &channel->arrivals.items[k]);
        }
    }
    for (size_t i = 0; i < model->trackers.count; i++) {
        NodeId *x = &model->trackers.items[i].x;
        *x = graph_depends(plan->graph, *x, DEPENDS_GRID) ? *x : substitute(to_paths, *x);
    }
}

void continuous_begin(Plan *plan) {
    const size_t count = plan->model->continuous_states.count;
    if (count == 0) {
        return;
    }
    Paths *paths = plan->paths = ARENA_NEW(plan->arena, Paths, 1);
    paths->items = ARENA_NEW(plan->arena, Path, count);
    Piecewise pieces = piecewise_create(plan->graph, plan->now, false);
    pieces.sawtooth = true;
    for (size_t i = 0; i < count; i++) {
        Path *path = &paths->items[i];
        path->state = &plan->model->continuous_states.items[i];
        path->change = piecewise_rewrite(&pieces, path->state->change);
        path_find_linear(plan->graph, path);
        if (plan->options.resumable && has_paths(plan)) {
            path->written = plan_add_working(plan, NULL, true);
        }
        VECTOR_PUSH(plan->arena, paths->changes, path->change);
    }
    VECTOR_APPEND(plan->arena, plan->stops, pieces.breaks);
    if (has_paths(plan)) {
        paths_create(plan);
        put_paths_into_model(plan);
    }
}

Nodes continuous_changes(const Plan *plan) {
    return plan->paths ? plan->paths->changes : (Nodes){0};
}

static bool follows_counts(const Plan *plan) {
    bool follows = false;
    for (size_t i = 0; plan->paths && i < plan->paths->groups.count; i++) {
        follows |= plan->paths->groups.items[i]->moves;
    }
    return follows;
}

// The states' own cells.

// At the end of each step of dt, a state jumps by the Brownian term of that step (the method of
// Euler and Maruyama). A linear decay has worn that down meanwhile, so an Ornstein-Uhlenbeck
// process has its exact law there, however long the step.
static void add_noise(Plan *plan, NodeId *values, Assignments *list) {
    Graph *graph = plan->graph;
    const Model *model = plan->model;
    Substitution before = substitution_create(graph, DEPENDS_CONTINUOUS);
    bool has_noise = false;
    for (size_t i = 0; i < model->continuous_states.count; i++) {
        substitution_add(&before, model->continuous_states.items[i].cell, values[i]);
        has_noise |= model->continuous_states.items[i].noise != NODE_ZERO;
    }
    if (!has_noise) {
        return;
    }
    const NodeId dt = graph_parameter(graph, model->dt);
    const NodeId step = plan_add_leaf(plan, NULL, DEPENDS_EPOCH, TRAIT_FINITE, true);
    const double first = floor(model->time.resumed / model->dt * (1 + 8 * DBL_EPSILON)) + 1;
    plan_assign(plan, &plan->start, step, graph_parameter(graph, first));
    VECTOR_PUSH(plan->arena, plan->stops, MULTIPLY(step, dt));
    const NodeId due = AT_MOST(MULTIPLY(step, dt), plan->now);
    plan_assign(plan, list, step, ADD(step, due));
    for (size_t i = 0; i < model->continuous_states.count; i++) {
        const Path *path = &plan->paths->items[i];
        if (path->state->noise == NODE_ZERO) {
            continue;
        }
        const NodeId flow[] = {NODE_ZERO, NODE_ONE, MULTIPLY(NUMBER(2), path->growth), dt};
        const NodeId variance =
            path->growth == NODE_NONE ? dt : graph_apply(graph, OP_LINEAR_FLOW, 0, flow, 4);
        const NodeId draw = graph_apply(graph, OP_NORMAL, path->state->site,
                                        (NodeId[]){NODE_ZERO, NODE_ONE, step}, 3);
        const NodeId spread =
            MULTIPLY(substitute(&before, path->state->noise), UNARY(OP_SQRT, variance));
        values[i] = IF(due, ADD(values[i], MULTIPLY(spread, draw)), values[i]);
    }
}

static void compile_values(Plan *plan, const char *name, const NodeId *values, Assignments list) {
    Graph *graph = plan->graph;
    Checks checks = {0};
    for (size_t i = 0; i < plan->paths->changes.count; i++) {
        const ContinuousState *state = plan->paths->items[i].state;
        plan_assign(plan, &list, state->cell, values[i]);
        if (plan->paths->items[i].written != NODE_ZERO) {
            plan_assign(plan, &list, plan->paths->items[i].written, values[i]);
        }
        const Check check = {NOT(LESS(UNARY(OP_ABS, values[i]), NUMBER(INFINITY))),
                             values[i],
                             state->symbol->place,
                             symbol_element_name(plan->arena, state->symbol, state->element),
                             ", not a finite number",
                             "check whether its equation grows without a limit, has no value "
                             "there, or is millions of times faster than the run"};
        VECTOR_PUSH(plan->arena, checks, check);
    }
    faults_add_checks(plan, &checks, &list);
    routine_add(plan, name, REUSE_DRAWS, list);
}

// Compiles model_continuous_show for outputs, and model_continuous_arrive for stops.
static void lower_values(Plan *plan) {
    Graph *graph = plan->graph;
    const size_t count = plan->paths->changes.count;
    const NodeId has_begun = plan->paths->has_begun = plan_add_working(plan, NULL, true);
    NodeId *values = ARENA_NEW(plan->arena, NodeId, count);
    for (size_t i = 0; i < count; i++) {
        const ContinuousState *state = plan->paths->items[i].state;
        const NodeId written = plan->paths->items[i].written;
        const NodeId follows =
            written == NODE_ZERO ? has_begun : AND(has_begun, EQUAL(state->cell, written));
        values[i] = has_paths(plan) ? IF(follows, state->path, state->cell) : state->cell;
    }
    compile_values(plan, "continuous_show", values, (Assignments){0});
    Assignments arrive = {0};
    plan_assign(plan, &arrive, has_begun, NODE_ONE);
    add_noise(plan, values, &arrive);
    compile_values(plan, "continuous_arrive", values, arrive);
}

// At stops.

// Whether one of the group's comparisons may differ from its cell before the piece ends.
static NodeId may_switch(Plan *plan, const Group *group) {
    Graph *graph = plan->graph;
    Nodes doubts = {0};
    for (size_t i = 0; i < group->comparisons.count; i++) {
        VECTOR_PUSH(plan->arena, doubts,
                    substitute(&plan->paths->to_paths, group->comparisons.items[i].value));
    }
    if (doubts.count == 0) {
        return NODE_ZERO;
    }
    // What it knows takes room for every node, and a model may have thousands of groups.
    Arena scratch = {0};
    Bounder bounder = {graph,
                       {group->origin, plan->paths->until},
                       .known = ARENA_NEW(&scratch, Interval, graph->nodes.count)};
    for (size_t i = 0; i < doubts.count; i++) {
        const Interval range = bound_range(&bounder, doubts.items[i]);
        const NodeId held = group->comparisons.items[i].cell;
        doubts.items[i] = NOT(AND(EQUAL(range.low, held), EQUAL(range.high, held)));
    }
    arena_free(&scratch);
    return graph_fold(graph, OP_OR, doubts.items, doubts.count, NODE_ZERO);
}

// Whether events, noise or transitions have left the group's paths behind.
static NodeId is_out_of_date(Plan *plan, const Group *group) {
    Graph *graph = plan->graph;
    Nodes reasons = {0};
    VECTOR_PUSH(plan->arena, reasons, OR(group_has_changed(plan, group, true), group->is_spoiled));
    for (size_t i = 0; i < group->paths.count; i++) {
        const ContinuousState *state = group->paths.items[i]->state;
        VECTOR_PUSH(plan->arena, reasons, NOT(EQUAL(state->cell, state->path)));
    }
    return graph_fold(graph, OP_OR, reasons.items, reasons.count, NODE_ZERO);
}

// Below its tolerance, a polynomial could take a state that only decays to less than 0.
static const NodeId *present_values(Plan *plan, const Group *group) {
    Graph *graph = plan->graph;
    NodeId *values = ARENA_NEW(plan->arena, NodeId, group->paths.count);
    for (size_t i = 0; i < group->paths.count; i++) {
        const NodeId cell = group->paths.items[i]->state->cell;
        values[i] = group->is_linear
                        ? cell
                        : IF(LESS(UNARY(OP_ABS, cell), paths_negligible(plan)), NODE_ZERO, cell);
    }
    return values;
}

// One try at a piece from the present time.
typedef struct {
    NodeId wanted, end;
    Nodes excesses, doubts;
} Attempt;

static void attempt_group(Plan *plan, const Group *group, Attempt *attempt, Assignments *list) {
    Graph *graph = plan->graph;
    const Renewal renewal = {attempt->wanted, NODE_TIME, attempt->end, present_values(plan, group),
                             true};
    Substitution renewed = substitution_create(graph, DEPENDS_EPOCH | DEPENDS_SCRATCH);
    const NodeId excess = group_renew(plan, group, &renewal, list, &renewed);
    VECTOR_PUSH(plan->arena, attempt->excesses, excess);
    substitution_add(&renewed, plan->paths->until, attempt->end);
    for (size_t i = 0; i < group->comparisons.count; i++) {
        const Held comparison = group->comparisons.items[i];
        plan_assign(plan, list, comparison.cell, comparison.value);
        substitution_add(&renewed, comparison.cell, comparison.value);
    }
    VECTOR_PUSH(plan->arena, attempt->doubts, substitute(&renewed, may_switch(plan, group)));
    plan_assign(plan, list, group->is_spoiled, NODE_ZERO);
}

// As step_factor in kernels/ode/runge_kutta.cl, but with room for the turns that transitions make.
static NodeId width_factor(Graph *graph, NodeId excess) {
    const NodeId root =
        UNARY(OP_SQRT, UNARY(OP_SQRT, UNARY(OP_SQRT, GREATEST(excess, NUMBER(1e-4)))));
    return GREATEST(DIVIDE(NUMBER(0.75), MULTIPLY(root, UNARY(OP_SQRT, root))), NUMBER(0.2));
}

// Tries one piece. The kernel repeats that while the cell PIECE_FAILED is set.
static void attempt_piece(Plan *plan, Assignments *list) {
    Graph *graph = plan->graph;
    const Paths *paths = plan->paths;
    const bool single = plan_is_single(plan);
    const NodeId failed = plan_add_working(plan, "PIECE_FAILED", true);
    const NodeId width = plan_add_working(plan, NULL, true);
    const NodeId stalls = plan_add_working(plan, NULL, true);
    plan_assign(plan, &plan->start, width, NODE_ONE);
    const NodeId age = ADD(NODE_TIME, NUMBER(1e-15));
    const NodeId short_piece = MULTIPLY(age, NUMBER(single ? 1e-4 : 1e-6));
    const NodeId instant = ADD(MULTIPLY(age, NUMBER(16 * (single ? FLT_EPSILON : DBL_EPSILON))),
                               NUMBER(16 * DBL_EPSILON * fabs(plan->model->time.start)));
    const NodeId shortest =
        IF(LESS(stalls, NUMBER(MOST_STALLS)), instant, GREATEST(short_piece, instant));
    const NodeId length = GREATEST(width, shortest);

    Nodes reasons = {0};
    VECTOR_PUSH(plan->arena, reasons, OR(failed, AT_MOST(paths->until, plan->now)));
    for (size_t i = 0; i < paths->groups.count; i++) {
        if (group_has_pieces(paths->groups.items[i])) {
            VECTOR_PUSH(plan->arena, reasons, is_out_of_date(plan, paths->groups.items[i]));
        }
    }
    Attempt attempt = {graph_fold(graph, OP_OR, reasons.items, reasons.count, NODE_ZERO),
                       .end = ADD(NODE_TIME, length)};
    for (size_t i = 0; i < paths->groups.count; i++) {
        if (group_has_pieces(paths->groups.items[i])) {
            attempt_group(plan, paths->groups.items[i], &attempt, list);
        }
    }
    const NodeId excess =
        graph_fold(graph, OP_MAX, attempt.excesses.items, attempt.excesses.count, NODE_ZERO);
    const NodeId is_doubtful =
        OR(graph_fold(graph, OP_OR, attempt.doubts.items, attempt.doubts.count, NODE_ZERO),
           bound_may_hide_change(graph, (Interval){NODE_TIME, attempt.end}, &paths->changes, 0));
    const NodeId fails =
        AND(AND(attempt.wanted, LESS(shortest, width)), OR(is_doubtful, LESS(NODE_ONE, excess)));
    const NodeId factor = width_factor(graph, excess);
    const NodeId next = MULTIPLY(length, IF(AND(fails, is_doubtful), LEAST(factor, NUMBER(0.5)),
                                            IF(LESS(shortest, width), factor, NUMBER(2))));
    const NodeId weight = IF(LESS(length, MULTIPLY(NUMBER(3), short_piece)), NODE_ONE, NUMBER(-64));
    const NodeId counted =
        LEAST(GREATEST(ADD(stalls, weight), NODE_ZERO), NUMBER(MOST_STALLS + 32));
    plan_assign(plan, list, failed, fails);
    // Stops come at any pace, so a piece is never longer than all the time so far, or than 1.
    plan_assign(plan, list, width,
                IF(attempt.wanted, LEAST(next, GREATEST(attempt.end, NODE_ONE)), width));
    plan_assign(plan, list, stalls, IF(AND(attempt.wanted, NOT(fails)), counted, stalls));
    plan_assign(plan, list, paths->until, IF(attempt.wanted, attempt.end, paths->until));
}

// Compiles model_continuous_renew and model_continuous_piece.
static void lower_renewals(Plan *plan) {
    const Paths *paths = plan->paths;
    Assignments renew = {0};
    for (size_t i = 0; i < paths->changes.count; i++) {
        if (paths->items[i].written != NODE_ZERO) {
            plan_assign(plan, &renew, paths->items[i].written, paths->items[i].state->cell);
        }
    }
    for (size_t i = 0; i < paths->groups.count; i++) {
        const Group *group = paths->groups.items[i];
        if (!group_has_pieces(group)) {
            const Renewal renewal = {is_out_of_date(plan, group), NODE_TIME, NODE_TIME,
                                     present_values(plan, group), true};
            group_renew(plan, group, &renewal, &renew, NULL);
        }
    }
    routine_add(plan, "continuous_renew", REUSE_DRAWS, renew);
    if (paths->until != NODE_ZERO) {
        Assignments piece = {0};
        attempt_piece(plan, &piece);
        routine_add(plan, "continuous_piece", REUSE_DRAWS, piece);
    }
}

// Within a piece, a comparison of a state is what it was at the last stop.
static void rewrite_triggers(Plan *plan) {
    Graph *graph = plan->graph;
    const Paths *paths = plan->paths;
    Substitution held = substitution_create(graph, DEPENDS_CONTINUOUS);
    Nodes spoiled = {0};
    for (size_t i = 0; i < paths->groups.count; i++) {
        const Group *group = paths->groups.items[i];
        for (size_t k = 0; k < group->comparisons.count; k++) {
            substitution_add(&held, group->comparisons.items[k].value,
                             group->comparisons.items[k].cell);
        }
        VECTOR_PUSH(plan->arena, spoiled, group->is_spoiled);
    }
    plan->triggered = OR(substitute(&held, plan->triggered),
                         graph_fold(graph, OP_OR, spoiled.items, spoiled.count, NODE_ZERO));
}

void continuous_lower(Plan *plan) {
    if (plan->paths) {
        plan_define(plan, "CONTINUOUS_STATES", "1");
        lower_values(plan);
        lower_renewals(plan);
    }
    if (has_paths(plan)) {
        rewrite_triggers(plan);
    }
}

// After transitions.

static const NodeId *values_at(Plan *plan, const Group *group, NodeId time) {
    Substitution then = substitution_create(plan->graph, DEPENDS_TIME);
    substitution_add(&then, NODE_TIME, time);
    NodeId *values = ARENA_NEW(plan->arena, NodeId, group->paths.count);
    for (size_t i = 0; i < group->paths.count; i++) {
        values[i] = substitute(&then, group->paths.items[i]->state->path);
    }
    return values;
}

// The counts change all through a leap, but a path has one turn. This is how long before the leap's
// end to make it, so that the state ends as if they had changed evenly: half of the leap, or less
// for a state that decays meanwhile.
static NodeId lead_time(Graph *graph, const Group *group, NodeId leap) {
    const NodeId half = MULTIPLY(leap, NUMBER(0.5));
    if (leap == NODE_ZERO || !group->is_linear || group->paths.count > 1) {
        return half;
    }
    const NodeId z = MULTIPLY(group->paths.items[0]->terms[2], leap);
    const NodeId mean =
        graph_apply(graph, OP_LINEAR_FLOW, 0, (NodeId[]){NODE_ZERO, NODE_ONE, z, NODE_ONE}, 4);
    return IF(LESS(z, NUMBER(-0.1)), MULTIPLY(leap, DIVIDE(UNARY(OP_LOG, mean), z)), half);
}

static void follow_group(Plan *plan, const Group *group, Assignments *list, Substitution *renewed) {
    Graph *graph = plan->graph;
    const NodeId changed = group_has_changed(plan, group, false);
    const NodeId turn = SUBTRACT(NODE_TIME, lead_time(graph, group, plan->leap));
    // The tabled solver works out anew only what reads a count, so all that follows is made to.
    const NodeId origin = IF(changed, GREATEST(turn, group->origin), group->origin);
    const NodeId *values = values_at(plan, group, origin);
    const Renewal renewal = {changed, origin, plan->paths->until, values, false};
    const NodeId excess = group_renew(plan, group, &renewal, list, renewed);
    if (group->is_spoiled != NODE_ZERO) {
        const NodeId is_spoiled =
            AND(changed, OR(LESS(NODE_ONE, excess), substitute(renewed, may_switch(plan, group))));
        const NodeId value = OR(is_spoiled, group->is_spoiled);
        plan_assign(plan, list, group->is_spoiled, value);
        substitution_add(renewed, group->is_spoiled, value);
    }
}

// A sum counts as costly, even of one term.
static NodeId keep_renewed(Substitution *kept, NodeId id) {
    const Map *renewed = kept->context;
    if (graph_node(kept->graph, id)->op != OP_CELL) {
        return NODE_NONE;
    }
    const NodeId value = map_get(renewed, &id, sizeof id);
    return value == MAP_ABSENT ? id : graph_apply(kept->graph, OP_SUM, 0, &value, 1);
}

void continuous_follow(Plan *plan, Assignments *after) {
    if (!follows_counts(plan)) {
        return;
    }
    Paths *paths = plan->paths;
    Assignments turns = {0};
    Substitution renewed = substitution_create(plan->graph, DEPENDS_SCRATCH);
    for (size_t i = 0; i < paths->groups.count; i++) {
        if (paths->groups.items[i]->moves) {
            follow_group(plan, paths->groups.items[i], &turns, &renewed);
        }
    }
    for (size_t i = 0; i < after->count; i++) {
        after->items[i].value = substitute(&renewed, after->items[i].value);
    }
    VECTOR_APPEND(plan->arena, *after, turns);
    paths->kept = substitution_create(plan->graph, DEPENDS_SCRATCH);
    paths->kept.replace = keep_renewed;
    paths->kept.context = arena_copy(plan->arena, &renewed.done, 1, sizeof renewed.done);
}

// A state that decays within a leap is, at its middle, what the counts there make it. Only the
// closed form can be that fast, as a leap ends with any piece.
void continuous_try_counts(Plan *plan, Assignments *estimate, Assignments *enter,
                           Assignments *back) {
    if (!follows_counts(plan)) {
        return;
    }
    Graph *graph = plan->graph;
    const NodeId ahead = plan_add_working(plan, NULL, false);
    plan_assign(plan, estimate, ahead, NODE_TIME);
    Assignments turns = {0};
    for (size_t i = 0; i < plan->paths->groups.count; i++) {
        const Group *group = plan->paths->groups.items[i];
        if (group->moves && group->is_linear) {
            const NodeId turn = ADD(NODE_TIME, SUBTRACT(ahead, lead_time(graph, group, ahead)));
            const Renewal renewal = {NODE_ONE, turn, turn, values_at(plan, group, turn), false};
            group_renew(plan, group, &renewal, &turns, NULL);
        }
    }
    for (size_t i = 0; i < turns.count; i++) {
        const NodeId cell = graph_cell(graph, turns.items[i].cell, DEPENDS_SCRATCH, 0);
        const NodeId kept = plan_add_working(plan, NULL, false);
        plan_assign(plan, enter, kept, cell);
        plan_assign(plan, enter, cell, turns.items[i].value);
        plan_assign(plan, back, cell, kept);
    }
}

NodeId continuous_keep_current(Plan *plan, NodeId bound) {
    return plan->tabled && plan->paths && plan->paths->kept.graph
               ? substitute(&plan->paths->kept, bound)
               : bound;
}
