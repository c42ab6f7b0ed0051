// Lowers the exact method for a small model: the whole choice of a channel is one branch-free
// formula, so that replicas can share vector lanes.
#include <math.h>

#include "base/size.h"
#include "expr/build.h"
#include "plan/ssa.h"

// A node of the tree of sums: `span` strata from `first` on.
typedef struct {
    size_t first, span;
} Branch;

// The walk down the tree, made for all its branches at once: at each level, the weights of the
// chosen branch's children are picked out, and one choice is made among those.
typedef struct {
    const Ssa *ssa;
    size_t span;     // of the branches at the current level
    NodeId *reached; // by branch: whether it is the chosen one
    NodeId *picks;   // by child: whether it is the chosen one
    size_t pick_count;
    NodeId rest; // of the draw, within the chosen child
} Walk;

static size_t child_count(const Ssa *ssa, Branch branch) {
    if (branch.first >= ssa->strata) {
        return 0;
    }
    return branch.span > 1 ? SSA_FAN_OUT
                           : ssa->starts[branch.first + 1] - ssa->starts[branch.first];
}

static Branch child_of(Branch branch, size_t index) {
    return (Branch){branch.first + index * (branch.span / SSA_FAN_OUT), branch.span / SSA_FAN_OUT};
}

static NodeId weigh(const Ssa *ssa, Branch branch);

static NodeId weigh_child(const Ssa *ssa, Branch branch, size_t index) {
    return branch.span > 1 ? weigh(ssa, child_of(branch, index))
                           : ssa->candidates[ssa->starts[branch.first] + index].weight;
}

static NodeId weigh(const Ssa *ssa, Branch branch) {
    Graph *graph = ssa->plan->graph;
    NodeId sum = NODE_ZERO;
    for (size_t i = 0; i < child_count(ssa, branch); i++) {
        sum = ADD(sum, weigh_child(ssa, branch, i));
    }
    return sum;
}

static size_t branch_count(const Walk *walk) {
    return (walk->ssa->strata + walk->span - 1) / walk->span;
}

// IF(condition, a, b), with a factor that they share taken out, so that the products need not be
// kept until the choice is made.
static NodeId choose(Graph *graph, NodeId condition, NodeId a, NodeId b) {
    if (graph_node(graph, a)->op != OP_MULTIPLY || graph_node(graph, b)->op != OP_MULTIPLY ||
        graph_operand(graph, a, 0) != graph_operand(graph, b, 0)) {
        return IF(condition, a, b);
    }
    const NodeId rest =
        choose(graph, condition, graph_operand(graph, a, 1), graph_operand(graph, b, 1));
    return MULTIPLY(graph_operand(graph, a, 0), rest);
}

// The weight of a child of the chosen branch.
static NodeId chosen_weight(const Walk *walk, size_t child) {
    Graph *graph = walk->ssa->plan->graph;
    NodeId weight = NODE_ZERO;
    for (size_t i = 0; i < branch_count(walk); i++) {
        const Branch branch = {i * walk->span, walk->span};
        const NodeId own = child < child_count(walk->ssa, branch)
                               ? weigh_child(walk->ssa, branch, child)
                               : NODE_ZERO;
        weight = i == 0 ? own : choose(graph, walk->reached[i], own, weight);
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
    NodeId sum = NODE_ZERO;
    NodeId earlier = NODE_ZERO;
    NodeId passed = NODE_ZERO;
    for (size_t i = 0; i < walk->pick_count; i++) {
        passed = IF(earlier, passed, sum);
        sum = ADD(sum, chosen_weight(walk, i));
        const bool is_sure = go != NODE_ONE && i + 1 == walk->pick_count;
        const NodeId within = is_sure ? NODE_ONE : LESS(walk->rest, sum);
        walk->picks[i] = AND(AND(go, within), NOT(earlier));
        earlier = within;
    }
    walk->rest = SUBTRACT(walk->rest, passed);
}

// Afterwards the branches are the strata, and the children their candidates.
static Walk walk_down(const Ssa *ssa, Branch root) {
    Graph *graph = ssa->plan->graph;
    Walk walk = {ssa, root.span, ARENA_NEW(graph->arena, NodeId, root.span), .rest = ssa->choice};
    walk.reached[0] = NODE_ONE;
    for (pick_child(&walk, ssa->go); walk.span > 1; pick_child(&walk, NODE_ONE)) {
        walk.span /= SSA_FAN_OUT;
        for (size_t i = branch_count(&walk); i-- > 0;) {
            walk.reached[i] = AND(walk.reached[i / SSA_FAN_OUT], walk.picks[i % SSA_FAN_OUT]);
        }
    }
    return walk;
}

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
// least that the rate can be, and model_exact is not needed. Returns whether any is thinned.
static bool lower_acceptance(Walk *walk) {
    const Ssa *ssa = walk->ssa;
    Plan *plan = ssa->plan;
    Graph *graph = plan->graph;
    const NodeId least = chosen_rate(walk, true);
    if (graph_node(graph, least)->op == OP_LITERAL) {
        return false;
    }
    const NodeId doubtful = AND(NOT(LESS(walk->rest, least)), ssa->go);
    const NodeId refused = plan_add_leaf(plan, NULL, DEPENDS_SCRATCH, 0, false);
    Assignments doubt = {0};
    plan_assign(plan, &doubt, plan_add_leaf(plan, "DOUBT", DEPENDS_SCRATCH, 0, false), doubtful);
    plan_assign(plan, &doubt, refused, NODE_ZERO);
    routine_compile(plan, (Routine){"doubt", true, REUSE_EPOCH, .assignments = doubt});

    const NodeId rate = chosen_rate(walk, false);
    const NodeId rejected = AND(doubtful, NOT(LESS(walk->rest, rate)));
    const NodeId unsound = AND(doubtful, NOT(AT_MOST(NODE_ZERO, rate)));
    Assignments exact = {0};
    plan_assign(plan, &exact, refused, rejected);
    plan_assign(plan, &exact, ssa->rejected, ADD(ssa->rejected, rejected));
    plan_assign(plan, &exact, plan->fault, IF(unsound, NUMBER(FAULT_RATE), plan->fault));
    routine_compile(plan, (Routine){"exact", true, REUSE_EPOCH, .assignments = exact});

    for (size_t i = 0; i < walk->pick_count; i++) {
        walk->picks[i] = AND(walk->picks[i], NOT(refused));
    }
    return true;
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

void ssa_lower_direct(Ssa *ssa) {
    Plan *plan = ssa->plan;
    Graph *graph = plan->graph;
    Branch root = {0, 1};
    while (root.span < ssa->strata) {
        root.span *= SSA_FAN_OUT;
    }
    Assignments rates = {0};
    plan_assign(plan, &rates, ssa->total, weigh(ssa, root));
    plan_assign(plan, &rates, ssa->lowest, lowest_weight(ssa));

    Walk walk = walk_down(ssa, root);
    Assignments fire = {0};
    const bool thinned = lower_acceptance(&walk);
    const NodeId overflows = apply_changes(&walk, &fire);
    plan_assign(plan, &fire, plan->fault, IF(overflows, NUMBER(FAULT_OVERFLOW), plan->fault));

    // The other routines work the rates out again, which costs nothing once all are inlined.
    routine_compile(plan, (Routine){"rates", true, REUSE_EPOCH, .assignments = rates});
    routine_compile(plan, (Routine){"fire", true, REUSE_EPOCH, .assignments = fire});
    routine_compile(plan, (Routine){"after", true, REUSE_EPOCH, .assignments = ssa->after});
    routine_compile(plan, (Routine){"total", false, REUSE_EPOCH,
                                    .assignments = plan->has_stops ? rates : (Assignments){0}});
    plan_define(plan, "FIRE_FAULTS", "%d", thinned || overflows != NODE_ZERO);
    const bool is_small = ssa->count <= 12;
    // A second copy of a large step would double the time to compile it, and gain nothing.
    plan_define(plan, "UNROLL_STEPS", "%d", is_small);
    plan_define(plan, "QUICK_OUTPUTS", "(WIDTH == 1 && %d)", is_small && !plan_has_draws(plan));
    // A GPU reads many constants quickest from local memory.
    plan_define(plan, "LOCAL_CONSTANTS", "(WIDTH == 1 && %d && CONSTANTS <= 2048)", !is_small);
    plan->widest = 16;
    // A large step has enough to do at once by itself, and the lanes must fit the nearest cache.
    plan->most_lanes = is_small ? 32 : 1;
    VECTOR_PUSH(plan->arena, plan->files, "ssa/direct.cl");
}
