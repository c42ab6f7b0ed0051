// A rate may switch at a threshold of the state so that both sides lead back to it: admissions stop
// when the beds are full, and start again as soon as one is free. The solution then slides along
// the threshold, with the mixture of the two sides' rates that keeps it there (Filippov,
// Differential Equations with Discontinuous Righthand Sides, 1988). That is the limit of the
// stochastic model, which spends that share of its time on each side.
//
// A threshold is `a` against `b`, and its weight is the share of the time in which a < b. It is the
// plain comparison, unless the step started on the threshold and that attracts. Then model_slide
// finds it by Newton's method, for all such thresholds at once.
#include <float.h>
#include <math.h>

#include "expr/build.h"
#include "plan/arrivals.h"
#include "plan/continuous/continuous.h"
#include "plan/ode/ode.h"

// What Switching.threshold has in place of a number.
enum { NO_THRESHOLD = -1, MANY_THRESHOLDS = -2 };

// How an expression depends on the thresholds.
typedef struct {
    int threshold;
    NodeId above, below; // its values on the two sides, if there is just one
    NodeId mixed;
} Switching;

typedef struct {
    Plan *plan;
    Thresholds *thresholds;
    Map by_sides, by_node;
    VECTOR(Switching) switchings;
} Blending;

static NodeId blend(Graph *graph, NodeId weight, NodeId a, NodeId b) {
    return ADD(MULTIPLY(weight, a), MULTIPLY(SUBTRACT(NODE_ONE, weight), b));
}

// `H < beds` and `H >= beds` share a threshold.
static Switching analyse_comparison(Blending *blending, NodeId id) {
    Plan *plan = blending->plan;
    Graph *graph = plan->graph;
    const NodeId sides[] = {graph_operand(graph, id, 0), graph_operand(graph, id, 1)};
    const NodeId key[] = {sides[sides[1] < sides[0]], sides[sides[0] < sides[1]]};
    int number = map_get(&blending->by_sides, key, sizeof key);
    if (number == MAP_ABSENT) {
        number = (int)blending->thresholds->count;
        map_put(&blending->by_sides, key, sizeof key, number);
        const NodeId cells = plan_add_leaves(plan, NULL, 2, TRAIT_FINITE | TRAIT_NONNEGATIVE, true);
        VECTOR_PUSH(plan->arena, *blending->thresholds,
                    (Threshold){id, sides[0], sides[1], cells, cells + 1,
                                .weight = IF(cells, cells + 1, id)});
    }
    const Threshold *threshold = &blending->thresholds->items[number];
    const bool same = threshold->a == sides[0];
    return (Switching){number, NUMBER(!same), NUMBER(same), NODE_NONE};
}

// The mean of an operation, where its operands' thresholds switch independently.
static NodeId mix_operation(Graph *graph, NodeId id, NodeId *x) {
    const Node node = *graph_node(graph, id);
    const int conditions = node.op == OP_IF ? 1 : node.op >= OP_NOT && node.op <= OP_OR ? 2 : 0;
    for (int i = 0; i < conditions && i < node.count; i++) {
        const bool is_share = graph_has(graph, graph_operand(graph, id, i), TRAIT_BOOLEAN);
        x[i] = is_share ? x[i] : graph_truth(graph, x[i]);
    }
    switch (node.op) {
    case OP_IF:
        return blend(graph, x[0], x[1], x[2]);
    case OP_NOT:
        return SUBTRACT(NODE_ONE, x[0]);
    case OP_AND:
        return MULTIPLY(x[0], x[1]);
    case OP_OR:
        return blend(graph, x[0], NODE_ONE, x[1]);
    default:
        return graph_apply(graph, node.op, node.tag, x, (size_t)node.count);
    }
}

static Switching analyse_node(Blending *blending, NodeId id);

static Switching analyse_operation(Blending *blending, NodeId id) {
    Graph *graph = blending->plan->graph;
    const Node node = *graph_node(graph, id);
    const size_t count = (size_t)node.count;
    NodeId *above = ARENA_NEW(graph->arena, NodeId, 3 * count);
    NodeId *below = above + count;
    NodeId *mixed = below + count;
    int threshold = NO_THRESHOLD;
    for (int i = 0; i < node.count; i++) {
        const Switching operand = analyse_node(blending, graph_operand(graph, id, i));
        above[i] = operand.above;
        below[i] = operand.below;
        mixed[i] = operand.mixed;
        if (operand.threshold != NO_THRESHOLD && operand.threshold != threshold) {
            threshold = threshold == NO_THRESHOLD ? operand.threshold : MANY_THRESHOLDS;
        }
    }
    if (threshold == MANY_THRESHOLDS) {
        return (Switching){threshold, id, id, mix_operation(graph, id, mixed)};
    }
    if (threshold != NO_THRESHOLD) {
        return (Switching){threshold, graph_apply(graph, node.op, node.tag, above, count),
                           graph_apply(graph, node.op, node.tag, below, count), NODE_NONE};
    }
    return node.op == OP_LESS || node.op == OP_LESS_EQUAL ? analyse_comparison(blending, id)
                                                          : (Switching){threshold, id, id, id};
}

static Switching analyse_node(Blending *blending, NodeId id) {
    Graph *graph = blending->plan->graph;
    if (!graph_depends(graph, id, DEPENDS_STATE) || graph_has(graph, id, TRAIT_HEADCOUNT)) {
        return (Switching){NO_THRESHOLD, id, id, id};
    }
    const int known = map_get(&blending->by_node, &id, sizeof id);
    if (known != MAP_ABSENT && blending->switchings.items) {
        return blending->switchings.items[known];
    }
    Switching switching = analyse_operation(blending, id);
    if (switching.threshold >= 0) {
        switching.mixed = blend(graph, blending->thresholds->items[switching.threshold].weight,
                                switching.below, switching.above);
    }
    map_put(&blending->by_node, &id, sizeof id, (int)blending->switchings.count);
    VECTOR_PUSH(graph->arena, blending->switchings, switching);
    return switching;
}

// Makes the rates, one for each channel, read the weights of their thresholds, and lists those.
static void mix_rates(Plan *plan, NodeId *rates, Thresholds *thresholds) {
    Arena scratch = {0};
    Blending blending = {plan, thresholds, {.arena = &scratch}, {.arena = &scratch}, {0}};
    for (size_t i = 0; i < plan->model->channels.count; i++) {
        rates[i] = analyse_node(&blending, rates[i]).mixed;
    }
    const Nodes changes = continuous_changes(plan);
    for (size_t i = 0; i < changes.count; i++) {
        changes.items[i] = analyse_node(&blending, changes.items[i]).mixed;
    }
    arena_free(&scratch);
}

// What model_note_origin and model_slide have so far.
typedef struct {
    Plan *plan;
    Substitution flow; // gives derivatives along the path
    NodeId span, damping;
    Assignments *mark, slide;
    Nodes engaged, corrections;
} Sliding;

static void lower_threshold(Sliding *sliding, Threshold *threshold) {
    Plan *plan = sliding->plan;
    Graph *graph = plan->graph;
    const bool single = plan_is_single(plan);
    const NodeId epsilon = NUMBER(single ? FLT_EPSILON : DBL_EPSILON);
    const NodeId gap = SUBTRACT(threshold->a, threshold->b);
    const NodeId drift = substitute(&sliding->flow, gap);
    Substitution by_weight = derivative_create(graph);
    substitution_add(&by_weight, threshold->weight, NODE_ONE);
    // How much faster the gap rises below the threshold than above it.
    const NodeId pull = graph_is_known(graph, drift) ? NODE_ZERO : substitute(&by_weight, drift);

    // The state arrives on the threshold to within rounding, of the time too. From then on it may
    // stray by the solver's error.
    const NodeId size = ADD(UNARY(OP_ABS, threshold->a), UNARY(OP_ABS, threshold->b));
    threshold->pull = plan_add_leaves(plan, NULL, 2, 0, true);
    const NodeId rounding = MULTIPLY(NUMBER(16), epsilon);
    const NodeId error =
        MULTIPLY(size, IF(threshold->engaged, NUMBER(single ? 4e-5 : 4e-9), rounding));
    const NodeId instant = ADD(MULTIPLY(rounding, NODE_TIME),
                               NUMBER(16 * DBL_EPSILON * fabs(plan->model->time.start)));
    const NodeId near = AT_MOST(UNARY(OP_ABS, gap), ADD(error, MULTIPLY(pull, instant)));
    const NodeId engaged = AND(LESS(NODE_ZERO, pull), near);
    const NodeId band = ADD(error, MULTIPLY(threshold->pull, instant));
    threshold->left = LESS(MULTIPLY(NUMBER(4), band), UNARY(OP_ABS, gap));

    // Each step steers to just where `a == b` would be, so that `H >= beds` holds steadily.
    const bool strict = graph_node(graph, threshold->comparison)->op == OP_LESS;
    const NodeId aim = MULTIPLY(MULTIPLY(NUMBER(strict ? 4 : -4), epsilon), size);
    const NodeId offset = threshold->pull + 1;
    plan_assign(plan, sliding->mark, threshold->engaged, engaged);
    plan_assign(plan, sliding->mark, threshold->share, threshold->weight);
    plan_assign(plan, sliding->mark, threshold->pull, IF(engaged, pull, NODE_ZERO));
    plan_assign(plan, sliding->mark, offset, SUBTRACT(gap, aim));
    VECTOR_PUSH(plan->arena, sliding->engaged, engaged);

    const NodeId excess = ADD(drift, DIVIDE(offset, sliding->span));
    const NodeId newton =
        SUBTRACT(threshold->share, MULTIPLY(sliding->damping, DIVIDE(excess, pull)));
    const NodeId sound = AND(AND(threshold->engaged, LESS(NODE_ZERO, pull)), EQUAL(newton, newton));
    const NodeId share = IF(sound, LEAST(GREATEST(newton, NODE_ZERO), NODE_ONE), threshold->share);
    plan_assign(plan, &sliding->slide, threshold->share, share);
    VECTOR_PUSH(plan->arena, sliding->corrections,
                UNARY(OP_ABS, SUBTRACT(share, threshold->share)));
}

void ode_lower_sliding(Plan *plan, Thresholds *thresholds, const Nodes *components,
                       const NodeId *slopes, Assignments *mark) {
    Graph *graph = plan->graph;
    Sliding sliding = {.plan = plan, .flow = derivative_create(graph), .mark = mark};
    sliding.span = plan_add_working(plan, "SPAN", false);
    sliding.damping = plan_add_working(plan, "DAMPING", false);
    substitution_add(&sliding.flow, NODE_TIME, NODE_ONE);
    for (size_t i = 0; thresholds->count > 0 && i < components->count; i++) {
        substitution_add(&sliding.flow, components->items[i], slopes[i]);
    }
    for (size_t i = 0; i < thresholds->count; i++) {
        lower_threshold(&sliding, &thresholds->items[i]);
    }
    plan_assign(plan, mark, plan_add_working(plan, "SLIDES", true),
                graph_fold(graph, OP_OR, sliding.engaged.items, sliding.engaged.count, NODE_ZERO));
    plan_assign(
        plan, &sliding.slide, plan_add_working(plan, "CORRECTION", false),
        graph_fold(graph, OP_MAX, sliding.corrections.items, sliding.corrections.count, NODE_ZERO));
    plan_define(plan, "THRESHOLDS", "%zu", thresholds->count);
    routine_add(plan, "slide", REUSE_EPOCH, sliding.slide);
}

// A rate need not fall to 0 as its `from` empties: daily doses do not. Such a drain takes from an
// empty compartment no more than flows in. That is the limit of switching it off and on ever
// faster, and it spares the solver from doing so.

// Of a chain of empty compartments that feed each other.
enum { LONGEST_CHAIN = 200 };

// What a channel gives to a compartment or takes from it.
typedef struct {
    size_t channel;
    NodeId amount;
} Link;

typedef VECTOR(Link) Links;

typedef struct {
    const StageChain *chain;
    Links inflows, drains;
    NodeId empty;  // at the step's origin
    NodeId inflow; // these two are NODE_ZERO until they are worked out
    NodeId share;  // of the drains' rates that it can meet
} Compartment;

typedef struct {
    Plan *plan;
    Map by_total;
    Compartment **by_cell;
    VECTOR(Compartment *) compartments;
    NodeId *wanted; // by channel: its rate if nothing is empty
} Drains;

static void add_compartment(Drains *drains, const StageChain *chain, const NodeId *origins) {
    Graph *graph = drains->plan->graph;
    Compartment *compartment = ARENA_NEW(graph->arena, Compartment, 1);
    *compartment = (Compartment){.chain = chain, .empty = NODE_ONE};
    for (int cell = chain->first_cell; cell < chain->first_cell + chain->stages; cell++) {
        drains->by_cell[cell] = compartment;
        compartment->empty = AND(compartment->empty, NOT(origins[cell]));
    }
    map_put(&drains->by_total, &chain->total, sizeof chain->total, chain->first_cell);
    VECTOR_PUSH(graph->arena, drains->compartments, compartment);
}

// NULL if the channel's rate meets this need by itself.
static Compartment *drained_by_need(const Drains *drains, const Channel *channel, size_t need) {
    const NodeId total = channel->needs.items[need].available;
    return algebra_vanishes_with(drains->plan->graph, channel->rate, total)
               ? NULL
               : drains->by_cell[map_get(&drains->by_total, &total, sizeof total)];
}

static int net_change(const Drains *drains, const Channel *channel,
                      const Compartment *compartment) {
    int net = 0;
    for (size_t i = 0; i < channel->changes.count; i++) {
        const Change change = channel->changes.items[i];
        net += drains->by_cell[change.cell] == compartment ? change.change : 0;
    }
    return net;
}

static void link_channel(Drains *drains, size_t index) {
    Plan *plan = drains->plan;
    Graph *graph = plan->graph;
    const Channel *channel = &plan->model->channels.items[index];
    NodeId rate = piecewise_rewrite(&plan->steps, channel->rate);
    for (size_t i = 0; i < channel->needs.count; i++) {
        Compartment *compartment = drained_by_need(drains, channel, i);
        if (compartment && net_change(drains, channel, compartment) < 0) {
            VECTOR_PUSH(plan->arena, compartment->drains,
                        (Link){index, NUMBER(-net_change(drains, channel, compartment))});
            // The drain's share does what `if(S > 0, doses, 0)` is meant to.
            Substitution occupied = substitution_create(graph, DEPENDS_STATE);
            substitution_add(&occupied, LESS(NODE_ZERO, compartment->chain->total), NODE_ONE);
            rate = substitute(&occupied, rate);
        } else if (compartment) {
            rate = IF(LESS(NODE_ZERO, compartment->chain->total), rate, NODE_ZERO);
        }
    }
    drains->wanted[index] = rate;
    for (size_t i = 0; i < channel->changes.count; i++) {
        const Change change = channel->changes.items[i];
        Compartment *compartment = drains->by_cell[change.cell];
        if (compartment && change.change > 0 && net_change(drains, channel, compartment) > 0) {
            VECTOR_PUSH(plan->arena, compartment->inflows, (Link){index, NUMBER(change.change)});
        }
    }
    for (size_t i = 0; i < channel->arrivals.count; i++) {
        const Arrival *arrival = &channel->arrivals.items[i];
        Compartment *compartment = drains->by_cell[arrival->cell];
        if (compartment && net_change(drains, channel, compartment) >= 0) {
            VECTOR_PUSH(plan->arena, compartment->inflows,
                        (Link){index, arrivals_mean(plan, arrival)});
        }
    }
}

static NodeId share_of(Drains *drains, Compartment *compartment, int depth);

static NodeId limited_rate(Drains *drains, size_t index, int depth) {
    Graph *graph = drains->plan->graph;
    const Channel *channel = &drains->plan->model->channels.items[index];
    NodeId share = NODE_NONE;
    for (size_t i = 0; i < channel->needs.count; i++) {
        Compartment *compartment = drained_by_need(drains, channel, i);
        if (compartment && net_change(drains, channel, compartment) < 0) {
            const NodeId met = share_of(drains, compartment, depth);
            share = share == NODE_NONE ? met : LEAST(share, met);
        }
    }
    return share == NODE_NONE ? drains->wanted[index] : MULTIPLY(drains->wanted[index], share);
}

static NodeId add_flows(Drains *drains, const Links *links, bool limited, int depth) {
    Graph *graph = drains->plan->graph;
    Term *terms = ARENA_NEW(graph->arena, Term, links->count);
    for (size_t i = 0; i < links->count; i++) {
        const Link link = links->items[i];
        terms[i] = (Term){(int64_t)i, link.amount,
                          limited ? limited_rate(drains, link.channel, depth)
                                  : drains->wanted[link.channel]};
    }
    return algebra_sum(graph, terms, links->count);
}

// Where a chain closes on itself, or is too long, an empty compartment is taken to pass nothing on.
static NodeId share_of(Drains *drains, Compartment *compartment, int depth) {
    Graph *graph = drains->plan->graph;
    const NodeId cautious = NOT(compartment->empty);
    if (compartment->share == NODE_ZERO && depth < LONGEST_CHAIN) {
        compartment->share = cautious;
        const NodeId in = compartment->inflow =
            add_flows(drains, &compartment->inflows, true, depth + 1);
        const NodeId out = add_flows(drains, &compartment->drains, false, depth);
        const NodeId met =
            IF(LESS(NODE_ZERO, in), IF(LESS(in, out), DIVIDE(in, out), NODE_ONE), NODE_ZERO);
        compartment->share = IF(compartment->empty, met, NODE_ONE);
    }
    return compartment->share == NODE_ZERO ? cautious : compartment->share;
}

NodeId *ode_limit_rates(Plan *plan, const NodeId *origins, Thresholds *thresholds) {
    const Model *model = plan->model;
    Graph *graph = plan->graph;
    Drains drains = {.plan = plan,
                     .by_total = {.arena = plan->arena},
                     .by_cell = ARENA_NEW(plan->arena, Compartment *, model->cells.count),
                     .wanted = ARENA_NEW(plan->arena, NodeId, model->channels.count)};
    for (size_t i = 0; i < model->symbols.count; i++) {
        const Symbol *symbol = model->symbols.items[i];
        for (int64_t element = 0; symbol->chains && element < symbol->elements; element++) {
            add_compartment(&drains, &symbol->chains[element], origins);
        }
    }
    for (size_t i = 0; i < model->channels.count; i++) {
        link_channel(&drains, i);
    }
    mix_rates(plan, drains.wanted, thresholds);
    for (size_t i = 0; i < model->channels.count; i++) {
        plan->rates[i] = limited_rate(&drains, i, 0);
    }
    NodeId *through = ARENA_NEW(plan->arena, NodeId, model->cells.count);
    for (size_t i = 0; i < drains.compartments.count; i++) {
        const Compartment *compartment = drains.compartments.items[i];
        through[compartment->chain->first_cell] =
            IF(compartment->empty, compartment->inflow, NODE_ZERO);
    }
    return through;
}
