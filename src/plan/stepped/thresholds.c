// A threshold is where an operation jumps, bends or changes its sign: the two sides of a
// comparison, min or max meet, floor reaches a whole number, or a difference such as beds - H
// reaches 0. Each has a distance. Two sweeps of automatic differentiation, in absolute values so
// that nothing cancels, relate it to the counts. The reverse sweep finds how near each cell is to a
// threshold, and the forward sweep how fast each distance can shrink. Both cost in proportion to
// the size of the rates.
//
// A threshold in a branch that is not taken, or in a term with a weight of 0, adds exactly 0. So a
// point of a study takes the same steps as that model alone, in which the branch may be missing.
#include "plan/stepped/stepped.h"

#include <math.h>
#include <stdlib.h>

#include "expr/build.h"
#include "plan/arrivals.h"

// Beyond this value, a step of floor, ceil or round is under 1% and is taken as smooth.
static const double MANY_STEPS = 100;
// A higher power than this, as in a Hill function, acts as a switch.
static const double STEEP_POWER = 4;

// What is known of a node that reads the counts.
typedef struct {
    NodeId distance; // to its own threshold, or NODE_NONE
    bool above;      // it or an operand, at any depth, has a threshold
    Nodes uses;      // for each reader, whether that reads it in this step
    Nodes nearness;  // likewise, what a change of 1 in it does to a threshold
    NodeId speed;    // how much it can change in a unit of time, or NODE_NONE if not yet known
} Entry;

typedef struct {
    Graph *graph;
    Nodes reached;
    Entry **entries; // by node; NULL unless it is reached
} Sweeps;

static bool is_rounding(Op op) {
    return op == OP_FLOOR || op == OP_CEIL || op == OP_ROUND;
}

static bool is_switch(Op op) {
    return (op >= OP_LESS && op <= OP_EQUAL) || op == OP_MIN || op == OP_MAX;
}

static NodeId size_of(Graph *graph, NodeId x) {
    return UNARY(OP_ABS, x);
}

static bool varies(const Graph *graph, NodeId id) {
    return graph_depends(graph, id, DEPENDS_STATE) && !graph_has(graph, id, TRAIT_BOOLEAN);
}

static NodeId distance_if(Graph *graph, NodeId applies, NodeId distance) {
    return applies == NODE_ZERO ? NODE_NONE : IF(applies, distance, NUMBER(INFINITY));
}

// A sum is a difference if an operand is negative.
static NodeId has_negative_operand(Graph *graph, NodeId id) {
    Nodes negative = {0};
    for (int k = 0; k < graph_node(graph, id)->count; k++) {
        const NodeId x = graph_operand(graph, id, k);
        if (!graph_has(graph, x, TRAIT_NONNEGATIVE)) {
            VECTOR_PUSH(graph->arena, negative, LESS(x, NODE_ZERO));
        }
    }
    return graph_fold(graph, OP_OR, negative.items, negative.count, NODE_ZERO);
}

static NodeId distance_of(Graph *graph, NodeId id) {
    const Node node = *graph_node(graph, id);
    bool moves = false;
    for (int k = 0; k < node.count; k++) {
        moves |= varies(graph, graph_operand(graph, id, k));
    }
    if (!moves) {
        return NODE_NONE;
    }
    const NodeId a = graph_operand(graph, id, 0);
    const NodeId b = graph_operand(graph, id, node.count - 1);
    if (is_switch(node.op)) {
        return size_of(graph, SUBTRACT(a, b));
    }
    if (is_rounding(node.op)) {
        const NodeId x = node.op == OP_ROUND ? ADD(a, NUMBER(0.5)) : a;
        const NodeId part = SUBTRACT(x, FLOOR(x));
        return distance_if(graph, LESS(size_of(graph, a), NUMBER(MANY_STEPS)),
                           LEAST(part, SUBTRACT(NODE_ONE, part)));
    }
    switch (node.op) {
    case OP_ABS:
    case OP_NOT:
        return size_of(graph, a);
    case OP_SUBTRACT:
        return size_of(graph, id);
    case OP_ADD:
    case OP_SUM:
    case OP_DOT:
        return distance_if(graph, has_negative_operand(graph, id), size_of(graph, id));
    case OP_MOD:
        return LEAST(size_of(graph, id), size_of(graph, SUBTRACT(b, id)));
    case OP_POW:
        return distance_if(graph, LESS(NUMBER(STEEP_POWER), size_of(graph, b)), size_of(graph, id));
    default:
        return NODE_NONE;
    }
}

// The size of the derivative by operand k: of the node's distance, and where `passes` of its value.
static NodeId slope_of(Graph *graph, NodeId id, int k) {
    const NodeId x = graph_operand(graph, id, k);
    const NodeId first = graph_operand(graph, id, 0);
    const NodeId last = graph_operand(graph, id, graph_node(graph, id)->count - 1);
    switch (graph_node(graph, id)->op) {
    case OP_MULTIPLY:
    case OP_DOT:
        return size_of(graph, graph_operand(graph, id, k ^ 1));
    case OP_DIVIDE:
        return size_of(graph, DIVIDE(k == 0 ? NODE_ONE : id, last));
    case OP_MOD:
        return k == 0 ? NODE_ONE : ADD(size_of(graph, DIVIDE(first, last)), NODE_ONE);
    case OP_SQRT:
        return DIVIDE(NUMBER(0.5), id);
    case OP_EXP:
        return id;
    case OP_LOG:
    case OP_LOG10:
        return DIVIDE(NODE_ONE, size_of(graph, x));
    case OP_POW:
        return size_of(
            graph, k == 0 ? MULTIPLY(last, graph_binary(graph, OP_POW, x, SUBTRACT(last, NODE_ONE)))
                          : MULTIPLY(id, UNARY(OP_LOG, first)));
    default:
        return NODE_ONE;
    }
}

// Whether a small change in operand k changes the node's value.
static NodeId passes(Graph *graph, NodeId id, int k) {
    const Op op = graph_node(graph, id)->op;
    const NodeId x = graph_operand(graph, id, k);
    if (op == OP_IF) {
        const NodeId condition = graph_operand(graph, id, 0);
        return k == 0 ? NODE_ZERO : k == 1 ? graph_truth(graph, condition) : NOT(condition);
    }
    if (op == OP_MIN || op == OP_MAX) {
        return EQUAL(x, id);
    }
    if (is_rounding(op)) {
        return AT_MOST(NUMBER(MANY_STEPS), size_of(graph, x));
    }
    return op_is_logical(op) ? NODE_ZERO : NODE_ONE;
}

// Whether operand k can matter before the step ends.
static NodeId is_read(Graph *graph, NodeId id, int k) {
    const Op op = graph_node(graph, id)->op;
    if (op == OP_IF && k > 0) {
        const NodeId condition = graph_operand(graph, id, 0);
        const bool lasts =
            !graph_depends(graph, condition, DEPENDS_TIME) && !varies(graph, condition);
        return lasts ? passes(graph, id, k) : NODE_ONE;
    }
    if (op != OP_MULTIPLY && op != OP_DOT && op != OP_AND) {
        return NODE_ONE;
    }
    const NodeId other = graph_operand(graph, id, k ^ 1);
    const bool open = graph_depends(graph, other, DEPENDS_STATE | DEPENDS_TIME) ||
                      graph_has(graph, other, TRAIT_NONZERO);
    return open ? NODE_ONE : graph_truth(graph, other);
}

// Returns the node's entry, or NULL if it does not read the counts.
static Entry *reach(Sweeps *sweeps, NodeId id) {
    Graph *graph = sweeps->graph;
    if (graph_depends(graph, id, DEPENDS_STATE) && !sweeps->entries[id]) {
        Entry *entry = sweeps->entries[id] = ARENA_NEW(graph->arena, Entry, 1);
        *entry = (Entry){.distance = distance_of(graph, id), .speed = NODE_NONE};
        entry->above = entry->distance != NODE_NONE;
        for (int k = 0; k < graph_node(graph, id)->count; k++) {
            const Entry *operand = reach(sweeps, graph_operand(graph, id, k));
            entry->above |= operand && operand->above;
        }
        VECTOR_PUSH(graph->arena, sweeps->reached, id);
    }
    return sweeps->entries[id];
}

static NodeId join(Graph *graph, Op op, Nodes nodes) {
    return graph_fold(graph, op, nodes.items, nodes.count, NODE_ZERO);
}

// One over the distance to the node's own threshold, or 0 if it has none that matters.
static NodeId own_nearness(Graph *graph, const Entry *entry) {
    if (entry->distance == NODE_NONE) {
        return NODE_ZERO;
    }
    const NodeId defined = EQUAL(entry->distance, entry->distance);
    return DIVIDE(AND(join(graph, OP_OR, entry->uses), defined), entry->distance);
}

// Every reader of the node has been visited.
static void pass_down(Sweeps *sweeps, NodeId id) {
    Graph *graph = sweeps->graph;
    const Entry *entry = sweeps->entries[id];
    const NodeId used = join(graph, OP_OR, entry->uses);
    const NodeId own = own_nearness(graph, entry);
    const NodeId handed = join(graph, OP_MAX, entry->nearness);
    for (int k = 0; k < graph_node(graph, id)->count; k++) {
        const NodeId x = graph_operand(graph, id, k);
        Entry *operand = sweeps->entries[x];
        if (operand && operand->above) {
            VECTOR_PUSH(graph->arena, operand->uses, AND(used, is_read(graph, id, k)));
        }
        if (operand && varies(graph, x) && (own != NODE_ZERO || handed != NODE_ZERO)) {
            const NodeId passed = MULTIPLY(passes(graph, id, k), handed);
            const NodeId nearest =
                own == NODE_ZERO || passed == NODE_ZERO ? ADD(own, passed) : GREATEST(own, passed);
            VECTOR_PUSH(graph->arena, operand->nearness, MULTIPLY(nearest, slope_of(graph, id, k)));
        }
    }
}

// How much the node's value, or else its distance, can change in a unit of time.
static NodeId speed_of(Sweeps *sweeps, NodeId id, bool of_value) {
    Graph *graph = sweeps->graph;
    Entry *entry = sweeps->entries[id];
    if (of_value && entry->speed != NODE_NONE) {
        return entry->speed;
    }
    Nodes terms = {0};
    for (int k = 0; k < graph_node(graph, id)->count; k++) {
        const NodeId x = graph_operand(graph, id, k);
        if (varies(graph, x)) {
            const NodeId term = MULTIPLY(slope_of(graph, id, k), speed_of(sweeps, x, true));
            VECTOR_PUSH(graph->arena, terms,
                        of_value ? MULTIPLY(passes(graph, id, k), term) : term);
        }
    }
    const NodeId speed = terms.count > 2 ? graph_apply(graph, OP_SUM, 0, terms.items, terms.count)
                                         : join(graph, OP_ADD, terms);
    entry->speed = of_value ? speed : entry->speed;
    return speed;
}

// Returns each cell's nearness, and gives it a speed: its gains and losses together.
static NodeId *start_at_cells(Sweeps *sweeps, const Exits *exits, double few) {
    Graph *graph = sweeps->graph;
    const Nodes *cells = &exits->plan->model->cells;
    Terms *traffic = ARENA_NEW(graph->arena, Terms, cells->count);
    for (const Exit *exit = exits->items; exit < exits->items + exits->count; exit++) {
        for (size_t k = 0; k < exit->channel->changes.count; k++) {
            const Change change = exit->channel->changes.items[k];
            const Entry *entry = sweeps->entries[cells->items[change.cell]];
            if (entry && entry->nearness.count > 0) {
                exits_add_term(exits, &traffic[change.cell], exit, abs(change.change), exit->held);
            }
        }
        for (size_t k = 0; k < exit->channel->arrivals.count; k++) {
            const Arrival *arrival = &exit->channel->arrivals.items[k];
            exits_add_term(exits, &traffic[arrival->cell], exit, 1,
                           MULTIPLY(arrivals_mean(exits->plan, arrival), exit->held));
        }
    }
    NodeId *nearness = ARENA_NEW(graph->arena, NodeId, cells->count);
    for (size_t cell = 0; cell < cells->count; cell++) {
        Entry *entry = sweeps->entries[cells->items[cell]];
        if (entry) {
            nearness[cell] = join(graph, OP_MAX, entry->nearness);
            entry->speed = IF(LESS(NUMBER(1 / few), nearness[cell]), NODE_ZERO,
                              exits_sum(exits, &traffic[cell]));
        }
    }
    return nearness;
}

static void add_root(Sweeps *sweeps, NodeId id) {
    Entry *entry = reach(sweeps, id);
    if (entry) {
        VECTOR_PUSH(sweeps->graph->arena, entry->uses, NODE_ONE);
    }
}

Thresholds thresholds_find(const Exits *exits, double few) {
    Plan *plan = exits->plan;
    Graph *graph = plan->graph;
    Sweeps sweeps = {graph, {0}, ARENA_NEW(plan->arena, Entry *, graph->nodes.count)};
    for (size_t i = 0; i < exits->count; i++) {
        // Not the plan's rate, whose tests for an empty compartment are no threshold to a leap.
        add_root(&sweeps, piecewise_rewrite(&plan->steps, exits->items[i].channel->rate));
    }
    add_root(&sweeps, plan->triggered);
    for (size_t i = sweeps.reached.count; i-- > 0;) {
        pass_down(&sweeps, sweeps.reached.items[i]);
    }
    NodeId *nearness = start_at_cells(&sweeps, exits, few);
    Nodes approaches = {0};
    for (size_t i = 0; i < sweeps.reached.count; i++) {
        const NodeId id = sweeps.reached.items[i];
        const NodeId own = own_nearness(graph, sweeps.entries[id]);
        if (own != NODE_ZERO) {
            VECTOR_PUSH(plan->arena, approaches, MULTIPLY(own, speed_of(&sweeps, id, false)));
        }
    }
    return (Thresholds){nearness, join(graph, OP_MAX, approaches)};
}
