// Interval arithmetic (Moore, Interval Analysis, 1966), done on expressions and not on numbers:
// each operation's range is a formula of its operands' ranges, which the device evaluates for each
// window. A range may be wider than the true one, which wastes proposals, but it must hold every
// value, or thinning would lose events. An operation without a rule here has no bound.
#include "expr/bound.h"

#include <math.h>

#include "expr/algebra.h"
#include "expr/build.h"

enum { MOST_FACTORS = 12 };

static Interval hull(Graph *graph, Interval a, Interval b) {
    return (Interval){LEAST(a.low, b.low), GREATEST(a.high, b.high)};
}

static Interval span(Graph *graph, NodeId a, NodeId b) {
    return (Interval){LEAST(a, b), GREATEST(a, b)};
}

static Interval choose(Graph *graph, NodeId condition, Interval a, Interval b) {
    return (Interval){IF(condition, a.low, b.low), IF(condition, a.high, b.high)};
}

static NodeId holds_zero(Graph *graph, Interval a) {
    return AND(AT_MOST(a.low, NODE_ZERO), AT_MOST(NODE_ZERO, a.high));
}

// For an operation whose extremes lie at the corners.
static Interval corners(Graph *graph, Op op, Interval a, Interval b) {
    const Interval from_low =
        span(graph, graph_binary(graph, op, a.low, b.low), graph_binary(graph, op, a.low, b.high));
    const Interval from_high = span(graph, graph_binary(graph, op, a.high, b.low),
                                    graph_binary(graph, op, a.high, b.high));
    return hull(graph, from_low, from_high);
}

static Interval product(Graph *graph, Interval a, Interval b) {
    if (graph_has(graph, a.low, TRAIT_NONNEGATIVE) && graph_has(graph, b.low, TRAIT_NONNEGATIVE)) {
        return (Interval){MULTIPLY(a.low, b.low), MULTIPLY(a.high, b.high)};
    }
    return corners(graph, OP_MULTIPLY, a, b);
}

static Interval quotient(Graph *graph, Interval a, Interval b) {
    const Interval plain = corners(graph, OP_DIVIDE, a, b);
    if (b.low == b.high) {
        return plain;
    }
    const NodeId pole = AND(LESS(b.low, NODE_ZERO), AT_MOST(NODE_ZERO, b.high));
    const Interval everything = {NUMBER(-INFINITY), NUMBER(INFINITY)};
    return choose(graph, pole, product(graph, a, everything), plain);
}

static Interval modulus(Graph *graph, Interval a, Interval b) {
    const Interval whole = hull(graph, b, (Interval){NODE_ZERO, NODE_ZERO});
    if (b.low != b.high) {
        return whole;
    }
    const Interval ends = {MOD(a.low, b.low), MOD(a.high, b.low)};
    const NodeId short_window = LESS(SUBTRACT(a.high, a.low), UNARY(OP_ABS, b.low));
    return choose(graph, AND(short_window, AT_MOST(ends.low, ends.high)), ends, whole);
}

// The part of `a` where a root or a logarithm exists. If there is none, the bounds become NaN.
// The rest is mirrored into it, so that events are proposed there too, and find the rate undefined.
static Interval positive_part(Graph *graph, Interval a) {
    if (graph_has(graph, a.low, TRAIT_NONNEGATIVE)) {
        return a;
    }
    return (Interval){GREATEST(a.low, NODE_ZERO),
                      IF(LESS(a.high, NODE_ZERO), a.high, GREATEST(a.high, NEGATE(a.low)))};
}

static Interval power(Graph *graph, Interval a, Interval b) {
    const Interval positive = corners(graph, OP_POW, positive_part(graph, a), b);
    if (b.low != b.high) {
        return positive;
    }
    const Interval ends = corners(graph, OP_POW, a, b);
    const NodeId at_zero = graph_binary(graph, OP_POW, NODE_ZERO, b.low);
    const NodeId just_below_zero = IF(LESS(a.low, NODE_ZERO), NEGATE(at_zero), at_zero);
    const Interval across = hull(graph, ends, (Interval){just_below_zero, at_zero});
    const Interval whole_power = choose(graph, holds_zero(graph, a), across, ends);
    return choose(graph, EQUAL(FLOOR(b.low), b.low), whole_power, positive);
}

// Whether the interval holds `turns` of a circle, plus any whole number of them.
static NodeId holds_phase(Graph *graph, Interval a, double turns) {
    const NodeId per_radian = NUMBER(1 / (2 * M_PI));
    const NodeId low = SUBTRACT(MULTIPLY(a.low, per_radian), NUMBER(turns));
    const NodeId high = SUBTRACT(MULTIPLY(a.high, per_radian), NUMBER(turns));
    return AT_MOST(low, FLOOR(high));
}

static Interval wave(Graph *graph, Op op, Interval a) {
    const double crest = op == OP_SIN ? 0.25 : 0;
    const Interval ends = span(graph, UNARY(op, a.low), UNARY(op, a.high));
    return (Interval){IF(holds_phase(graph, a, crest + 0.5), NUMBER(-1), ends.low),
                      IF(holds_phase(graph, a, crest), NODE_ONE, ends.high)};
}

static Interval absolute(Graph *graph, Interval a) {
    const Interval ends = span(graph, UNARY(OP_ABS, a.low), UNARY(OP_ABS, a.high));
    return (Interval){IF(holds_zero(graph, a), NODE_ZERO, ends.low), ends.high};
}

// From "surely true" to "perhaps true".
static Interval truth(Graph *graph, Interval a) {
    if (graph_has(graph, a.low, TRAIT_BOOLEAN) && graph_has(graph, a.high, TRAIT_BOOLEAN)) {
        return a;
    }
    return (Interval){NOT(holds_zero(graph, a)), OR(a.low, a.high)};
}

static Interval logic(Graph *graph, Op op, Interval a, Interval b) {
    if (op == OP_LESS || op == OP_LESS_EQUAL) {
        return (Interval){graph_binary(graph, op, a.high, b.low),
                          graph_binary(graph, op, a.low, b.high)};
    }
    if (op == OP_EQUAL) {
        return (Interval){AND(AT_MOST(a.high, b.low), AT_MOST(b.high, a.low)),
                          AND(AT_MOST(a.low, b.high), AT_MOST(b.low, a.high))};
    }
    a = truth(graph, a);
    if (op == OP_NOT) {
        return (Interval){NOT(a.high), NOT(a.low)};
    }
    b = truth(graph, b);
    return (Interval){graph_binary(graph, op, a.low, b.low),
                      graph_binary(graph, op, a.high, b.high)};
}

static Interval branch(Graph *graph, Interval condition, Interval a, Interval b) {
    condition = truth(graph, condition);
    if (condition.low == condition.high) {
        return choose(graph, condition.low, a, b);
    }
    return choose(graph, condition.low, a, choose(graph, condition.high, hull(graph, a, b), b));
}

static Interval rising(Graph *graph, Op op, const Interval *operands, int count) {
    NodeId *lows = ARENA_NEW(graph->arena, NodeId, count);
    NodeId *highs = ARENA_NEW(graph->arena, NodeId, count);
    for (int i = 0; i < count; i++) {
        lows[i] = operands[i].low;
        highs[i] = operands[i].high;
    }
    return (Interval){graph_apply(graph, op, 0, lows, (size_t)count),
                      graph_apply(graph, op, 0, highs, (size_t)count)};
}

static Interval dot(Graph *graph, Interval *operands, int count) {
    bool is_signed = false;
    for (int i = 0; i < count; i++) {
        is_signed |= !graph_has(graph, operands[i].low, TRAIT_NONNEGATIVE);
    }
    if (!is_signed) {
        return rising(graph, OP_DOT, operands, count);
    }
    for (int i = 0; i < count; i += 2) {
        operands[i / 2] = product(graph, operands[i], operands[i + 1]);
    }
    return rising(graph, OP_SUM, operands, count / 2);
}

// It only rises or only falls with its last operand, and nothing else of it reads the time.
static Interval flow(Graph *graph, const Interval *x) {
    const NodeId early[] = {x[0].low, x[1].low, x[2].low, x[3].low};
    const NodeId late[] = {x[0].low, x[1].low, x[2].low, x[3].high};
    if (x[0].low != x[0].high || x[1].low != x[1].high || x[2].low != x[2].high) {
        return (Interval){NUMBER(-INFINITY), NUMBER(INFINITY)};
    }
    const NodeId first = graph_apply(graph, OP_LINEAR_FLOW, 0, early, 4);
    return span(graph, first, graph_apply(graph, OP_LINEAR_FLOW, 0, late, 4));
}

static Interval enclose_operation(Graph *graph, Op op, Interval *x, int count) {
    if (op_is_logical(op)) {
        return logic(graph, op, x[0], x[count - 1]);
    }
    switch (op) {
    case OP_NEGATE:
        return (Interval){NEGATE(x[0].high), NEGATE(x[0].low)};
    case OP_SUBTRACT:
        return (Interval){SUBTRACT(x[0].low, x[1].high), SUBTRACT(x[0].high, x[1].low)};
    case OP_MULTIPLY:
        return product(graph, x[0], x[1]);
    case OP_DIVIDE:
        return quotient(graph, x[0], x[1]);
    case OP_MOD:
        return modulus(graph, x[0], x[1]);
    case OP_POW:
        return power(graph, x[0], x[1]);
    case OP_IF:
        return branch(graph, x[0], x[1], x[2]);
    case OP_ABS:
        return absolute(graph, x[0]);
    case OP_SIN:
    case OP_COS:
        return wave(graph, op, x[0]);
    case OP_DOT:
        return dot(graph, x, count);
    case OP_LINEAR_FLOW:
        return flow(graph, x);
    case OP_SQRT:
    case OP_LOG:
    case OP_LOG10:
        x[0] = positive_part(graph, x[0]);
        return rising(graph, op, x, 1);
    default:
        return op_info(op)->rises ? rising(graph, op, x, count)
                                  : (Interval){NUMBER(-INFINITY), NUMBER(INFINITY)};
    }
}

// An item of a series is known where the whole window lies in one piece.
static Interval item_of_series(Bounder *bounder, NodeId id) {
    Graph *graph = bounder->graph;
    const NodeId search = graph_operand(graph, id, 0);
    Interval x[3];
    for (int i = 0; i < 3; i++) {
        x[i] = bound_range(bounder, graph_operand(graph, search, i));
    }
    const int32_t knots = graph_node(graph, search)->tag;
    const NodeId first =
        graph_apply(graph, OP_SEARCH, knots, (NodeId[]){x[0].low, x[1].high, x[2].low}, 3);
    const NodeId last =
        graph_apply(graph, OP_SEARCH, knots, (NodeId[]){x[0].high, x[1].low, x[2].high}, 3);
    const NodeId item = graph_apply(graph, OP_LOOKUP, graph_node(graph, id)->tag, &first, 1);
    return (Interval){IF(EQUAL(first, last), item, NUMBER(-INFINITY)),
                      IF(EQUAL(first, last), item, NUMBER(INFINITY))};
}

bool bound_has_rule(Op op) {
    return (op >= OP_NEGATE && op <= OP_POW) || op == OP_DOT || op_info(op)->rises;
}

static bool varies(const Bounder *bounder, NodeId id) {
    return bounder->varies ? bounder->varies[id] : graph_depends(bounder->graph, id, DEPENDS_TIME);
}

// This is no strict bound, but no rate reads a root. It serves the searches of outcomes, whose
// windows are already too short for any of the root's operands to hide a pulse.
static Interval between_ends(Bounder *bounder, NodeId id) {
    NodeId ends[] = {bounder->window.low, bounder->window.high};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        Substitution then = substitution_create(bounder->graph, DEPENDS_TIME);
        substitution_add(&then, NODE_TIME, ends[i]);
        ends[i] = substitute(&then, id);
    }
    return span(bounder->graph, ends[0], ends[1]);
}

Interval bound_range(Bounder *bounder, NodeId id) {
    Graph *graph = bounder->graph;
    if (id == NODE_TIME) {
        return bounder->window;
    }
    if (!varies(bounder, id)) {
        return (Interval){id, id};
    }
    if (bounder->known[id].low == NODE_ZERO && bounder->known[id].high == NODE_ZERO) {
        const Node node = *graph_node(graph, id);
        if (node.op == OP_ROOT && !bounder->varies) {
            return bounder->known[id] = between_ends(bounder, id);
        }
        if (node.op == OP_LOOKUP &&
            graph_node(graph, graph_operand(graph, id, 0))->op == OP_SEARCH) {
            return bounder->known[id] = item_of_series(bounder, id);
        }
        Interval *operands = ARENA_NEW(graph->arena, Interval, node.count);
        for (int i = 0; i < node.count; i++) {
            operands[i] = bound_range(bounder, graph_operand(graph, id, i));
        }
        bounder->known[id] = enclose_operation(graph, node.op, operands, node.count);
    }
    return bounder->known[id];
}

Bounder bounder_create(Graph *graph, Interval window) {
    return (Bounder){graph, window, ARENA_NEW(graph->arena, Interval, graph->nodes.count), NULL};
}

// A rate is mostly a product with one factor that varies, and then its bound costs no more than it
// does itself. The depth keeps shared factors from being visited exponentially often.
static NodeId magnitude(Bounder *bounder, NodeId id, int depth) {
    Graph *graph = bounder->graph;
    const Op op = graph_node(graph, id)->op;
    if (!varies(bounder, id)) {
        return UNARY(OP_ABS, id);
    }
    if (op == OP_MULTIPLY && depth > 0) {
        const NodeId left = magnitude(bounder, graph_operand(graph, id, 0), depth - 1);
        return MULTIPLY(left, magnitude(bounder, graph_operand(graph, id, 1), depth - 1));
    }
    const Interval range = bound_range(bounder, id);
    if (graph_has(graph, id, TRAIT_NONNEGATIVE)) {
        return UNARY(OP_ABS, range.high);
    }
    return absolute(graph, range).high;
}

NodeId bound_magnitude(Bounder *bounder, NodeId id) {
    return magnitude(bounder, id, MOST_FACTORS);
}

static NodeId below(Bounder *bounder, NodeId id, int depth) {
    Graph *graph = bounder->graph;
    if (!graph_depends(graph, id, DEPENDS_TIME)) {
        return graph_has(graph, id, TRAIT_NONNEGATIVE) ? id : GREATEST(id, NODE_ZERO);
    }
    if (graph_node(graph, id)->op == OP_MULTIPLY && depth > 0) {
        const NodeId left = below(bounder, graph_operand(graph, id, 0), depth - 1);
        return MULTIPLY(left, below(bounder, graph_operand(graph, id, 1), depth - 1));
    }
    // Our functions rise with their arguments only to within their last bits, and a difference can
    // make much of those.
    const Interval range = bound_range(bounder, id);
    const NodeId margin =
        MULTIPLY(ADD(UNARY(OP_ABS, range.high), SUBTRACT(range.high, range.low)), NUMBER(1e-4));
    return GREATEST(SUBTRACT(range.low, margin), NODE_ZERO);
}

NodeId bound_below(Bounder *bounder, NodeId id) {
    return below(bounder, id, MOST_FACTORS);
}

// A rule that estimates its error from samples cannot see a pulse that lies between them. Only a
// few operations can make one: those that jump or have a corner, waves, and those that go from
// flat to steep, as exp does. So each of these is bounded over the window by interval arithmetic,
// and must pass no jump or corner, and no more than a gentle stretch of its curve. Each is judged
// by itself, which keeps a large term from hiding a small pulse. No test has a unit of time.

// Whether more than `most` of the interval lies within `reach` of 0.
static NodeId is_wide(Graph *graph, Interval x, double reach, double most) {
    const NodeId width = SUBTRACT(LEAST(x.high, NUMBER(reach)), GREATEST(x.low, NUMBER(-reach)));
    return LESS(NUMBER(most), width);
}

// Whether its size changes many times over, short of sizes that no longer matter.
static NodeId is_steep(Graph *graph, Interval x) {
    const NodeId least = GREATEST(GREATEST(x.low, NEGATE(x.high)), NUMBER(1e-30));
    const NodeId greatest = LEAST(GREATEST(x.high, NEGATE(x.low)), NUMBER(1e30));
    return LESS(MULTIPLY(NUMBER(8), least), greatest);
}

static NodeId may_bend(Bounder *bounder, NodeId id, Interval a, Interval b) {
    Graph *graph = bounder->graph;
    switch (graph_node(graph, id)->op) {
    case OP_SIN:
    case OP_COS:
        return LESS(NODE_ONE, SUBTRACT(a.high, a.low));
    case OP_TANH:
        return is_wide(graph, a, 20, 2);
    case OP_EXP:
        return is_wide(graph, a, 70, 2);
    case OP_DIVIDE:
        return b.low == b.high ? NODE_ZERO : is_steep(graph, b);
    case OP_POW: {
        const NodeId low_power = AND(AT_MOST(NODE_ZERO, b.low), AT_MOST(b.low, NUMBER(4)));
        return AND(b.low == b.high ? NOT(low_power) : NODE_ONE,
                   is_steep(graph, bound_range(bounder, id)));
    }
    default:
        return NODE_ZERO;
    }
}

static NodeId may_break(Bounder *bounder, NodeId id, Interval a, Interval b) {
    Graph *graph = bounder->graph;
    switch (graph_node(graph, id)->op) {
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_FLOOR:
    case OP_CEIL:
    case OP_ROUND: {
        const Interval range = bound_range(bounder, id);
        return LESS(range.low, range.high);
    }
    case OP_MOD:
        return NOT(EQUAL(FLOOR(DIVIDE(a.low, b.high)), FLOOR(DIVIDE(a.high, b.low))));
    case OP_MIN:
    case OP_MAX:
        return AND(LESS(a.low, b.high), LESS(b.low, a.high));
    case OP_ABS:
        return AND(LESS(a.low, NODE_ZERO), LESS(NODE_ZERO, a.high));
    default:
        return NODE_ZERO;
    }
}

NodeId bound_may_hide_change(Graph *graph, Interval window, const Nodes *expressions,
                             unsigned watched) {
    Map seen = {.arena = graph->arena};
    Nodes parts = {0};
    for (size_t i = 0; i < expressions->count; i++) {
        graph_gather(graph, expressions->items[i], DEPENDS_TIME, &seen, &parts);
    }
    Bounder bounder = bounder_create(graph, window);
    Nodes doubts = {0};
    for (size_t i = 0; i < parts.count; i++) {
        const NodeId id = parts.items[i];
        const Node node = *graph_node(graph, id);
        if (node.op < OP_DIVIDE || node.op > OP_POW) {
            continue;
        }
        const Interval a = bound_range(&bounder, graph_operand(graph, id, 0));
        const Interval b = bound_range(&bounder, graph_operand(graph, id, node.count - 1));
        const NodeId breaks = node.depends & watched ? NODE_ZERO : may_break(&bounder, id, a, b);
        VECTOR_PUSH(graph->arena, doubts, OR(breaks, may_bend(&bounder, id, a, b)));
    }
    return graph_fold(graph, OP_OR, doubts.items, doubts.count, NODE_ZERO);
}
