// Lowers the exact method for a small model, whose replicas share vector lanes. Lanes choose
// different channels, so the choice and its changes are one formula without branches: every count
// gets the sum of each channel's change times a flag that says whether it was chosen. The rates are
// added in the same tree as in tree.c, so both forms choose the same channel from the same draw.
#include <math.h>

#include "base/size.h"
#include "expr/algebra.h"
#include "expr/build.h"
#include "plan/ssa/matrices.h"
#include "plan/ssa/ssa.h"

// The walk down the tree, made for all its branches at once: at each level, the weights of the
// chosen branch's children are picked out, and one choice is made among those.
typedef struct {
    const Ssa *ssa;
    size_t span;     // of the branches at the current level
    NodeId *reached; // by branch: whether it is the chosen one
    NodeId *within;  // by level from the root, and by child: whether the draw is not beyond it
    size_t levels;   // that have been passed
    NodeId *picks;   // by child: whether it is the chosen one
    size_t pick_count;
    NodeId rest;     // of the draw, within the chosen child
    NodeId position; // of the chosen child, counting `pick_count` to a branch
    NodeId found;    // whether a child is chosen
} Walk;

// A node of the tree of sums: `span` strata from `first` on.
typedef struct {
    size_t first, span;
} Branch;

static size_t child_count(const Ssa *ssa, Branch branch) {
    if (branch.first >= ssa->strata) {
        return 0;
    }
    return branch.span > 1 ? SSA_FAN_OUT
                           : ssa->starts[branch.first + 1] - ssa->starts[branch.first];
}

static Branch root_of(const Ssa *ssa) {
    Branch root = {0, 1};
    while (root.span < ssa->strata) {
        root.span *= SSA_FAN_OUT;
    }
    return root;
}

static Branch child_of(Branch branch, size_t index) {
    return (Branch){branch.first + index * (branch.span / SSA_FAN_OUT), branch.span / SSA_FAN_OUT};
}

// The host would add two constants in double precision, and round otherwise than the device does.
static NodeId add_weight(const Ssa *ssa, NodeId sum, NodeId weight) {
    Graph *graph = ssa->plan->graph;
    const bool folds = sum != NODE_ZERO && weight != NODE_ZERO && graph_is_known(graph, sum) &&
                       graph_is_known(graph, weight);
    return ADD(folds ? ADD(sum, ssa->zero) : sum, weight);
}

static NodeId weigh(const Ssa *ssa, Branch branch);

static NodeId weigh_child(const Ssa *ssa, Branch branch, size_t index) {
    return branch.span > 1 ? weigh(ssa, child_of(branch, index))
                           : ssa->candidates[ssa->starts[branch.first] + index].weight;
}

static NodeId weigh(const Ssa *ssa, Branch branch) {
    NodeId sum = NODE_ZERO;
    for (size_t i = 0; i < child_count(ssa, branch); i++) {
        sum = add_weight(ssa, sum, weigh_child(ssa, branch, i));
    }
    return sum;
}

static size_t branch_count(const Walk *walk) {
    return (walk->ssa->strata + walk->span - 1) / walk->span;
}

// IF(condition, a, b), with a factor that they share taken out, so that the products need not be
// kept until the choice is made. A constant stays whole, as the host has rounded it.
static NodeId choose(Graph *graph, NodeId condition, NodeId a, NodeId b) {
    if (graph_node(graph, a)->op != OP_MULTIPLY || graph_node(graph, b)->op != OP_MULTIPLY ||
        graph_operand(graph, a, 0) != graph_operand(graph, b, 0) || graph_is_known(graph, a) ||
        graph_is_known(graph, b)) {
        return IF(condition, a, b);
    }
    const NodeId rest =
        choose(graph, condition, graph_operand(graph, a, 1), graph_operand(graph, b, 1));
    return MULTIPLY(graph_operand(graph, a, 0), rest);
}

// The weight of a child of the chosen branch, which lies within `branch`.
static NodeId chosen_weight(const Walk *walk, Branch branch, const NodeId *within, size_t child) {
    const Ssa *ssa = walk->ssa;
    if (branch.span == walk->span) {
        return child < child_count(ssa, branch) ? weigh_child(ssa, branch, child) : NODE_ZERO;
    }
    NodeId weight = NODE_NONE;
    for (size_t i = SSA_FAN_OUT; i-- > 0;) {
        if (child_of(branch, i).first < ssa->strata) {
            const NodeId own =
                chosen_weight(walk, child_of(branch, i), within + SSA_FAN_OUT, child);
            weight = weight == NODE_NONE ? own : choose(ssa->plan->graph, within[i], own, weight);
        }
    }
    return weight;
}

// At the root, `go` is whether the lane fires, and the draw is sure to be less than the sum.
static void pick_child(Walk *walk, NodeId go) {
    Graph *graph = walk->ssa->plan->graph;
    walk->pick_count = 0;
    for (size_t i = 0; i < branch_count(walk); i++) {
        walk->pick_count = size_max(walk->pick_count,
                                    child_count(walk->ssa, (Branch){i * walk->span, walk->span}));
    }
    walk->picks = ARENA_NEW(graph->arena, NodeId, walk->pick_count);
    walk->position = MULTIPLY(walk->position, NUMBER((double)walk->pick_count));
    NodeId sum = NODE_ZERO;
    NodeId earlier = NODE_ZERO;
    NodeId passed = NODE_ZERO;
    for (size_t i = 0; i < walk->pick_count; i++) {
        passed = IF(earlier, passed, sum);
        walk->position = ADD(walk->position, i > 0 ? NOT(earlier) : NODE_ZERO);
        sum = add_weight(walk->ssa, sum, chosen_weight(walk, root_of(walk->ssa), walk->within, i));
        const bool is_sure = go != NODE_ONE && i + 1 == walk->pick_count;
        const NodeId within = is_sure ? NODE_ONE : LESS(walk->rest, sum);
        // With one stratum the picks are wanted as numbers, and `go` is one already.
        walk->picks[i] = walk->ssa->strata == 1 ? IF(earlier, NODE_ZERO, IF(within, go, NODE_ZERO))
                                                : AND(AND(go, within), NOT(earlier));
        walk->within[walk->levels * SSA_FAN_OUT + i] = within;
        earlier = within;
    }
    walk->rest = SUBTRACT(walk->rest, passed);
    walk->found = AND(walk->found, earlier);
}

// Afterwards the branches are the strata, and the children their candidates.
static Walk walk_down(const Ssa *ssa) {
    const Branch root = root_of(ssa);
    Graph *graph = ssa->plan->graph;
    Walk walk = {ssa,
                 root.span,
                 ARENA_NEW(graph->arena, NodeId, root.span),
                 ARENA_NEW(graph->arena, NodeId, root.span + ssa->count),
                 .rest = ssa->choice,
                 .found = ssa->go};
    walk.reached[0] = NODE_ONE;
    for (pick_child(&walk, ssa->go); walk.span > 1; pick_child(&walk, NODE_ONE)) {
        walk.span /= SSA_FAN_OUT;
        walk.levels++;
        for (size_t i = branch_count(&walk); i-- > 0;) {
            walk.reached[i] = AND(walk.reached[i / SSA_FAN_OUT], walk.picks[i % SSA_FAN_OUT]);
        }
    }
    return walk;
}

// The routines.

// The channels of a step that is worth a second copy.
enum { MOST_IN_SMALL_STEP = 12 };

// The chosen candidate's rate, or the least that it can be; infinity if it is not thinned.
static NodeId chosen_rate(const Walk *walk, bool least) {
    const Ssa *ssa = walk->ssa;
    Graph *graph = ssa->plan->graph;
    NodeId rate = NUMBER(INFINITY);
    for (size_t i = 0; i < ssa->count; i++) {
        const Candidate *candidate = &ssa->candidates[i];
        const size_t stratum = (size_t)candidate->channel->stratum;
        if (candidate->exact != NODE_NONE) {
            rate = IF(AND(walk->reached[stratum], walk->picks[i - ssa->starts[stratum]]),
                      least ? candidate->least : candidate->exact, rate);
        }
    }
    return rate;
}

// What is left of the draw decides whether a thinned candidate is accepted. Mostly it is below the
// least that the rate can be, and model_exact is not needed.
static void lower_acceptance(Walk *walk) {
    const Ssa *ssa = walk->ssa;
    Plan *plan = ssa->plan;
    Graph *graph = plan->graph;
    const NodeId least = chosen_rate(walk, true);
    if (graph_node(graph, least)->op == OP_LITERAL) {
        return;
    }
    const NodeId doubtful = AND(NOT(LESS(walk->rest, least)), ssa->go);
    const NodeId refused = plan_add_working(plan, NULL, false);
    Assignments squeeze = {0};
    plan_assign(plan, &squeeze, plan_add_working(plan, "SQUEEZE_FAILED", false), doubtful);
    plan_assign(plan, &squeeze, refused, NODE_ZERO);
    routine_add_vector(plan, "squeeze", squeeze);

    const NodeId rate = chosen_rate(walk, false);
    const NodeId rejected = AND(doubtful, NOT(LESS(walk->rest, rate)));
    const NodeId unsound = AND(doubtful, NOT(AT_MOST(NODE_ZERO, rate)));
    Assignments exact = {0};
    plan_assign(plan, &exact, refused, rejected);
    plan_assign(plan, &exact, ssa->rejected, ADD(ssa->rejected, rejected));
    plan_assign(plan, &exact, plan->fault, IF(unsound, NUMBER(FAULT_RATE), plan->fault));
    routine_add_vector(plan, "exact", exact);

    for (size_t i = 0; i < walk->pick_count; i++) {
        walk->picks[i] = AND(walk->picks[i], NOT(refused));
    }
    walk->found = AND(walk->found, NOT(refused));
}

static NodeId lowest_weight(const Ssa *ssa) {
    Graph *graph = ssa->plan->graph;
    Nodes doubtful = {0};
    for (size_t i = 0; i < ssa->count; i++) {
        if (!graph_has(graph, ssa->candidates[i].weight, TRAIT_NONNEGATIVE)) {
            VECTOR_PUSH(graph->arena, doubtful, ssa->candidates[i].weight);
        }
    }
    return graph_fold(graph, OP_MIN, doubtful.items, doubtful.count, NODE_ZERO);
}

static NodeId add_if(Graph *graph, NodeId sum, NodeId flag, int amount) {
    return amount < 0 ? SUBTRACT(sum, MULTIPLY(flag, NUMBER(-amount)))
                      : ADD(sum, MULTIPLY(flag, NUMBER(amount)));
}

// Adds what one stratum's candidates do to each cell. Strata that are alike share the sums in
// `own`.
static void add_changes(const Walk *walk, size_t stratum, NodeId *totals, NodeId *own) {
    const Ssa *ssa = walk->ssa;
    Graph *graph = ssa->plan->graph;
    const NodeId reached = walk->reached[stratum];
    NodeId *sums = reached == NODE_ONE ? totals : own;
    for (size_t i = ssa->starts[stratum]; i < ssa->starts[stratum + 1]; i++) {
        const Channel *channel = ssa->candidates[i].channel;
        const NodeId picked = walk->picks[i - ssa->starts[stratum]];
        for (size_t k = 0; k < channel->changes.count; k++) {
            const Change change = channel->changes.items[k];
            sums[change.cell] = add_if(graph, sums[change.cell], picked, change.change);
        }
    }
    for (size_t cell = 0; cell < ssa->plan->model->cells.count; cell++) {
        if (own[cell] != NODE_ZERO) {
            totals[cell] = FMA(reached, own[cell], totals[cell]);
            own[cell] = NODE_ZERO;
        }
    }
}

// Assigns the counts their new values, and returns whether one overflows. The change to a count
// that can is summed apart from it.
static NodeId apply_changes(const Walk *walk, Assignments *fire) {
    Plan *plan = walk->ssa->plan;
    Graph *graph = plan->graph;
    const Nodes *cells = &plan->model->cells;
    NodeId *totals = ARENA_NEW(plan->arena, NodeId, cells->count);
    NodeId *spare = ARENA_NEW(plan->arena, NodeId, cells->count);
    for (size_t cell = 0; cell < cells->count; cell++) {
        totals[cell] = ssa_can_overflow(plan, cells->items[cell]) ? NODE_ZERO : cells->items[cell];
    }
    for (size_t stratum = 0; stratum < walk->ssa->strata; stratum++) {
        add_changes(walk, stratum, totals, spare);
    }
    NodeId overflows = NODE_ZERO;
    for (size_t cell = 0; cell < cells->count; cell++) {
        const NodeId count = cells->items[cell];
        const bool apart = ssa_can_overflow(plan, count);
        plan_assign(plan, fire, count, apart ? ADD(count, totals[cell]) : totals[cell]);
        if (apart && totals[cell] != NODE_ZERO) {
            overflows = OR(overflows, LESS(SUBTRACT(LARGEST_COUNT, totals[cell]), count));
        }
    }
    return overflows;
}

// Compiles model_choose, and lists the changes for each position that it can give: see direct.cl.
static void lower_scattering(const Walk *walk) {
    const Ssa *ssa = walk->ssa;
    Plan *plan = ssa->plan;
    Graph *graph = plan->graph;
    const size_t most = ssa->most_changes;
    const size_t nowhere = ssa->strata * walk->pick_count;
    for (size_t i = 0; i < 2 * most * (nowhere + 1); i++) {
        VECTOR_PUSH(plan->arena, plan->tables, 0);
    }
    for (size_t i = 0; i < ssa->count; i++) {
        const Channel *channel = ssa->candidates[i].channel;
        const size_t stratum = (size_t)channel->stratum;
        const size_t position = stratum * walk->pick_count + i - ssa->starts[stratum];
        for (size_t k = 0; k < channel->changes.count; k++) {
            plan->tables.items[2 * (most * position + k)] = channel->changes.items[k].cell;
            plan->tables.items[2 * (most * position + k) + 1] = channel->changes.items[k].change;
        }
    }
    Assignments choose = {0};
    plan_assign(plan, &choose, plan_add_working(plan, "POSITION", false),
                IF(walk->found, walk->position, NUMBER((double)nowhere)));
    routine_add_vector(plan, "choose", choose);
}

// The weights, and the sums of weights, that the walk reads.
static Nodes weights_read(const Walk *walk) {
    Plan *plan = walk->ssa->plan;
    Graph *graph = plan->graph;
    Map seen = {.arena = plan->arena};
    Nodes steps = {0};
    graph_gather(graph, walk->position, DEPENDS_SCRATCH, &seen, &steps);
    graph_gather(graph, walk->found, DEPENDS_SCRATCH, &seen, &steps);
    node_info_update(plan);
    Nodes kept = {0};
    for (size_t i = 0; i < steps.count; i++) {
        for (int k = 0; k < graph_node(graph, steps.items[i])->count; k++) {
            const NodeId id = graph_operand(graph, steps.items[i], k);
            const NodeInfo *info = &plan->node_info.items[id];
            if (info->moves && !op_is_leaf(graph_node(graph, id)->op) &&
                map_get(&seen, &id, sizeof id) == MAP_ABSENT) {
                map_put(&seen, &id, sizeof id, 1);
                VECTOR_PUSH(plan->arena, kept, id);
            }
        }
    }
    return kept;
}

// A step is a few stages, and each leaves its results in cells for the next.
void ssa_lower_direct(Ssa *ssa) {
    Plan *plan = ssa->plan;
    Graph *graph = plan->graph;
    ssa->zero = plan->options.precision == PRECISION_SINGLE ? plan_add_working(plan, NULL, false)
                                                            : NODE_ZERO;
    const NodeId total = weigh(ssa, root_of(ssa));
    Assignments rates = {0};
    plan_assign(plan, &rates, ssa->total, total);
    plan_assign(plan, &rates, ssa->lowest, lowest_weight(ssa));

    matrices_lower(plan, total);
    Walk walk = walk_down(ssa);
    routine_compile(plan, (Routine){"rates", true, REUSE_EPOCH, .assignments = rates,
                                    .kept = weights_read(&walk)});

    Assignments fire = {0};
    lower_acceptance(&walk);
    const NodeId overflows = apply_changes(&walk, &fire);
    plan_assign(plan, &fire, plan->fault, IF(overflows, NUMBER(FAULT_OVERFLOW), plan->fault));
    routine_add_vector(plan, "fire", fire);
    plan_define(plan, "CHANGED_CELLS", "%zu", fire.count);
    const bool is_small = ssa->count <= MOST_IN_SMALL_STEP;
    if (!is_small) {
        lower_scattering(&walk);
    }
    for (size_t id = 0; id < plan->node_info.count; id++) {
        plan->node_info.items[id].shared = 0;
    }
    routine_add(plan, "total", REUSE_EPOCH, plan->has_stops ? rates : (Assignments){0});
    routine_add_vector(plan, "after", ssa->after);
    plan_define(plan, "SMALL_STEP", "%d", is_small);
    plan_define(plan, "LARGE_STEP", "%d", !is_small);
    plan_define(plan, "QUICK_OUTPUTS", "(WIDTH == 1 && %d)", is_small && !plan_has_draws(plan));
    plan->widest = 16;
    plan->most_lanes = 32;
}
