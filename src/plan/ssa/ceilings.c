// The bounds of the rejection method (Thanh, Priami and Zunino, 2014). A count that many rates read
// is *loose*: it has an interval, and those rates are bounded over it, so that its changes inside
// the interval make nothing stale. A count that few read stays exact. A sum of counts, such as all
// the stages of a compartment, is one count here.
#include "plan/ssa/ceilings.h"

#include "expr/build.h"

// To update more readers than this costs more than to check each proposal against the true rate.
enum { MOST_EXACT_READERS = 3 };
// Likewise for whole strata, in the solver of tree.c.
enum { MOST_STALE_STRATA = 7 };

typedef struct {
    int32_t groups[MOST_STALE_STRATA];
    uint8_t count;   // one more than there is room for, if there are more
    bool is_firm;    // it is under an operation that has no bound
    bool is_divisor; // or a part of one
} Readership;

static bool is_count(const Graph *graph, NodeId id) {
    return graph_has(graph, id, TRAIT_HEADCOUNT);
}

static bool is_sum(const Graph *graph, NodeId id) {
    const Op op = graph_node(graph, id)->op;
    return (op == OP_SUM || op == OP_DOT) && !is_count(graph, id);
}

static void add_group(Readership *readership, int32_t group) {
    for (int i = 0; i < readership->count; i++) {
        if (i == MOST_STALE_STRATA || readership->groups[i] == group) {
            return;
        }
    }
    if (readership->count < MOST_STALE_STRATA) {
        readership->groups[readership->count] = group;
    }
    readership->count++;
}

static void pass_down(Readership *to, const Readership *from, Op op, int operand) {
    to->is_firm |= from->is_firm || !bound_has_rule(op);
    to->is_divisor |= from->is_divisor || (op == OP_DIVIDE && operand == 1);
    if (from->count > MOST_STALE_STRATA) {
        to->count = from->count;
        return;
    }
    for (int i = 0; i < from->count; i++) {
        add_group(to, from->groups[i]);
    }
}

// By node. A sum of counts is not looked into.
static Readership *find_readerships(const Graph *graph, const Readers *readers, Arena *arena) {
    const NodeId nodes = (NodeId)graph->nodes.count;
    Readership *readerships = ARENA_NEW(arena, Readership, graph->nodes.count);
    for (size_t i = 0; i < readers->count; i++) {
        add_group(&readerships[readers->items[i].node], readers->items[i].group);
    }
    for (NodeId id = nodes; id-- > 0;) {
        const Node *node = graph_node(graph, id);
        for (int k = 0; readerships[id].count > 0 && !is_count(graph, id) && k < node->count; k++) {
            pass_down(&readerships[graph_operand(graph, id, k)], &readerships[id], node->op, k);
        }
    }
    return readerships;
}

bool ceilings_would_pay(const Model *model) {
    const Graph *graph = model->graph;
    Arena scratch = {0};
    Readers rates = {0};
    for (size_t i = 0; i < model->channels.count; i++) {
        const Channel *channel = &model->channels.items[i];
        VECTOR_PUSH(&scratch, rates, (Reader){channel->rate, (int32_t)channel->stratum});
    }
    const Readership *readerships = find_readerships(graph, &rates, &scratch);
    bool pays = false;
    for (NodeId id = 0; id < (NodeId)graph->nodes.count; id++) {
        pays |= is_count(graph, id) && readerships[id].count > MOST_STALE_STRATA;
    }
    arena_free(&scratch);
    return pays;
}

// By node: whether it is, or reads, a count that changes and that many of the groups read.
static bool *find_widely_read(Plan *plan, const Readership *readerships) {
    const Graph *graph = plan->graph;
    const NodeId nodes = (NodeId)graph->nodes.count;
    bool *wide = ARENA_NEW(plan->arena, bool, graph->nodes.count);
    for (NodeId id = 0; id < nodes; id++) {
        const Readership *readership = &readerships[id];
        if (is_count(graph, id)) {
            wide[id] = readership->count > MOST_EXACT_READERS && !readership->is_firm &&
                       plan->node_info.items[id].moves;
            continue;
        }
        for (int k = 0; readership->count > 0 && k < graph_node(graph, id)->count; k++) {
            wide[id] |= wide[graph_operand(graph, id, k)];
        }
    }
    return wide;
}

// The terms of the innermost sums, unless one count is in many of them. Those of whole blocks come
// first, which keeps them in order where other sums leave some out.
static void find_terms(Ceilings *ceilings, Arena *scratch) {
    Plan *plan = ceilings->plan;
    const Graph *graph = plan->graph;
    const NodeId nodes = (NodeId)graph->nodes.count;
    for (NodeId id = 0; id < nodes; id++) {
        for (int k = 0; ceilings->is_loose[id] && k < graph_node(graph, id)->count; k++) {
            ceilings->has_sum[id] |=
                is_sum(graph, id) || ceilings->has_sum[graph_operand(graph, id, k)];
        }
    }
    Readers terms = {0};
    bool *listed = ARENA_NEW(scratch, bool, graph->nodes.count);
    for (int least = 2 * ALGEBRA_BLOCK; least >= 0; least -= 2 * ALGEBRA_BLOCK) {
        for (NodeId id = 0; id < nodes; id++) {
            const int count = graph_node(graph, id)->count;
            const bool is_wanted = ceilings->is_loose[id] && is_sum(graph, id) && count >= least;
            for (int k = 0; is_wanted && k < count; k++) {
                const NodeId part = graph_operand(graph, id, k);
                if (ceilings->is_loose[part] && !ceilings->has_sum[part] && !listed[part]) {
                    listed[part] = true;
                    VECTOR_PUSH(scratch, terms, (Reader){part, part});
                }
            }
        }
    }
    const bool *shared = find_widely_read(plan, find_readerships(graph, &terms, scratch));
    for (size_t i = 0; i < terms.count; i++) {
        if (!shared[terms.items[i].node] && !is_count(graph, terms.items[i].node)) {
            VECTOR_PUSH(plan->arena, ceilings->terms, terms.items[i].node);
        }
    }
}

// What reads an end is kept up by slices, as what reads a count is.
static NodeId add_end(Plan *plan) {
    const NodeId end =
        plan_add_leaf(plan, NULL, DEPENDS_SCRATCH, TRAIT_FINITE | TRAIT_NONNEGATIVE, true);
    node_info_update(plan);
    plan->node_info.items[end].moves = true;
    return end;
}

Ceilings ceilings_create(Plan *plan, const Readers *readers) {
    Graph *graph = plan->graph;
    node_info_update(plan);
    const size_t nodes = graph->nodes.count;
    Arena scratch = {0};
    const Readership *readerships = find_readerships(graph, readers, &scratch);
    Ceilings ceilings = {.plan = plan,
                         .is_loose = find_widely_read(plan, readerships),
                         .has_sum = ARENA_NEW(plan->arena, bool, nodes),
                         .known = ARENA_NEW(plan->arena, NodeId, nodes),
                         .bounder = bounder_create(graph, (Interval){NODE_TIME, NODE_TIME})};
    ceilings.bounder.varies = ceilings.is_loose;
    find_terms(&ceilings, &scratch);
    for (NodeId id = 0; id < (NodeId)nodes; id++) {
        if (ceilings.is_loose[id] && is_count(graph, id)) {
            const NodeId low = add_end(plan);
            const LooseCount count = {id, {low, add_end(plan)}, readerships[id].is_divisor};
            VECTOR_PUSH(plan->arena, ceilings.counts, count);
            ceilings.bounder.known[id] = count.ends;
            ceilings.known[id] = count.ends.high;
        }
    }
    arena_free(&scratch);
    return ceilings;
}

static NodeId of_operands(Ceilings *ceilings, NodeId id) {
    Graph *graph = ceilings->plan->graph;
    const Node node = *graph_node(graph, id);
    NodeId *parts = ARENA_NEW(graph->arena, NodeId, node.count);
    for (int i = 0; i < node.count; i++) {
        parts[i] = ceiling_of(ceilings, graph_operand(graph, id, i));
    }
    return graph_apply(graph, node.op, 0, parts, (size_t)node.count);
}

// Sums and products are bounded by the sizes of their parts, which takes no knowledge of signs and
// no more operations than the formula itself. The rest is left to interval arithmetic.
static NodeId work_out(Ceilings *ceilings, NodeId id) {
    Graph *graph = ceilings->plan->graph;
    const Op op = graph_node(graph, id)->op;
    const NodeId first = graph_operand(graph, id, 0);
    if (op == OP_MULTIPLY || op == OP_ABS || op == OP_SUM || op == OP_DOT ||
        (op == OP_ADD && ceilings->has_sum[id])) {
        return of_operands(ceilings, id);
    }
    if (op == OP_DIVIDE) {
        const Interval range = bound_range(&ceilings->bounder, graph_operand(graph, id, 1));
        const NodeId least = graph_has(graph, range.low, TRAIT_NONNEGATIVE)
                                 ? range.low
                                 : GREATEST(GREATEST(range.low, NEGATE(range.high)), NODE_ZERO);
        return DIVIDE(ceiling_of(ceilings, first), least);
    }
    if (op == OP_IF && !ceilings->is_loose[first]) {
        const NodeId when_true = ceiling_of(ceilings, graph_operand(graph, id, 1));
        return IF(first, when_true, ceiling_of(ceilings, graph_operand(graph, id, 2)));
    }
    return bound_magnitude(&ceilings->bounder, id);
}

NodeId ceiling_of(Ceilings *ceilings, NodeId id) {
    Graph *graph = ceilings->plan->graph;
    if (!ceilings->is_loose[id]) {
        return graph_has(graph, id, TRAIT_NONNEGATIVE) ? id : UNARY(OP_ABS, id);
    }
    if (ceilings->known[id] == NODE_ZERO) {
        ceilings->known[id] = work_out(ceilings, id);
    }
    return ceilings->known[id];
}
