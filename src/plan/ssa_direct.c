// Lowers the exact method for a small model: the whole choice of a channel is one branch-free
// formula, so that replicas can share vector lanes.
#include "expr/build.h"
#include "plan/ssa.h"

// A node of the tree of sums: `span` strata from `first` on.
typedef struct {
    size_t first, span;
} Branch;

typedef struct {
    const Ssa *ssa;
    NodeId *fires; // by candidate
    NodeId rejected, unsound;
} Choice;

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

// What is left of the draw within a candidate's weight decides whether it is accepted.
static void accept(Choice *choice, size_t index, NodeId chosen, NodeId rest) {
    Graph *graph = choice->ssa->plan->graph;
    const NodeId exact = choice->ssa->candidates[index].exact;
    choice->fires[index] = exact == NODE_NONE ? chosen : AND(chosen, LESS(rest, exact));
    if (exact != NODE_NONE) {
        choice->rejected = OR(choice->rejected, AND(chosen, NOT(LESS(rest, exact))));
        choice->unsound = OR(choice->unsound, AND(chosen, NOT(AT_MOST(NODE_ZERO, exact))));
    }
}

static void choose(Choice *choice, Branch branch, NodeId reached, NodeId draw) {
    const Ssa *ssa = choice->ssa;
    Graph *graph = ssa->plan->graph;
    NodeId sum = NODE_ZERO;
    NodeId earlier = NODE_ZERO;
    for (size_t i = 0; i < child_count(ssa, branch); i++) {
        const NodeId rest = SUBTRACT(draw, sum);
        sum = ADD(sum, weigh_child(ssa, branch, i));
        const NodeId chosen = AND(reached, AND(LESS(draw, sum), NOT(earlier)));
        earlier = LESS(draw, sum);
        if (branch.span > 1) {
            choose(choice, child_of(branch, i), chosen, rest);
        } else {
            accept(choice, ssa->starts[branch.first] + i, chosen, rest);
        }
    }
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

// Assigns the counts their new values, and returns whether one overflows.
static NodeId apply_changes(const Choice *choice, Assignments *fire) {
    const Ssa *ssa = choice->ssa;
    Plan *plan = ssa->plan;
    Graph *graph = plan->graph;
    const Nodes *cells = &plan->model->cells;
    NodeId *gains = ARENA_NEW(plan->arena, NodeId, cells->count);
    NodeId *losses = ARENA_NEW(plan->arena, NodeId, cells->count);
    for (size_t i = 0; i < ssa->count; i++) {
        const Channel *channel = ssa->candidates[i].channel;
        for (size_t k = 0; k < channel->changes.count; k++) {
            const Change change = channel->changes.items[k];
            NodeId *side = change.change > 0 ? &gains[change.cell] : &losses[change.cell];
            const int size = change.change > 0 ? change.change : -change.change;
            *side = ADD(*side, size == 1 ? choice->fires[i]
                                         : IF(choice->fires[i], NUMBER(size), NODE_ZERO));
        }
    }
    NodeId overflows = NODE_ZERO;
    for (size_t cell = 0; cell < cells->count; cell++) {
        const NodeId count = cells->items[cell];
        plan_assign(plan, fire, count, ADD(SUBTRACT(count, losses[cell]), gains[cell]));
        // In double precision, --max-events stops a replica before its counters can overflow.
        const bool safe = graph_has(graph, count, TRAIT_HEADCOUNT)
                              ? plan->closed
                              : plan->options.precision == PRECISION_DOUBLE;
        if (!safe && gains[cell] != NODE_ZERO) {
            overflows = OR(overflows, LESS(SUBTRACT(LARGEST_COUNT, gains[cell]), count));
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

    Choice choice = {ssa, ARENA_NEW(plan->arena, NodeId, ssa->count), NODE_ZERO, NODE_ZERO};
    choose(&choice, root, NODE_ONE, ssa->choice);
    Assignments fire = {0};
    const NodeId overflows = apply_changes(&choice, &fire);
    const NodeId fault =
        IF(overflows, NUMBER(FAULT_OVERFLOW), IF(choice.unsound, NUMBER(FAULT_RATE), plan->fault));
    plan_assign(plan, &fire, plan->fault, fault);
    plan_assign(plan, &fire, ssa->rejected, ADD(ssa->rejected, choice.rejected));

    // model_fire works the rates out again, which costs nothing once both are inlined.
    routine_compile(plan, (Routine){"rates", true, REUSE_EPOCH, .assignments = rates});
    routine_compile(plan, (Routine){"fire", true, REUSE_EPOCH, .assignments = fire});
    routine_compile(plan, (Routine){"after", true, REUSE_EPOCH, .assignments = ssa->after});
    routine_compile(plan, (Routine){"total", false, REUSE_EPOCH,
                                    .assignments = plan->has_stops ? rates : (Assignments){0}});
    plan_define(plan, "FIRE_FAULTS", "%d", fault != plan->fault);
    // A second copy of a large step would double the time to compile it, and gain nothing.
    plan_define(plan, "UNROLL_STEPS", "%d", ssa->count <= 12);
    plan->widest = 16;
    // A large step has enough to do at once by itself, and the lanes must fit the nearest cache.
    plan->most_lanes = ssa->count <= 12 ? 32 : 1;
    VECTOR_PUSH(plan->arena, plan->files, "ssa/direct.cl");
}
