// A force of infection is mostly a few factors, each times a row of a contact matrix, times the
// infectious counts. In that form a device adds it up without an interpreter, and in any order. It
// rounds otherwise than the formula, so it decides only the proposals that are not close to it.
//
// The parts are those that ceilings.c bounds one by one. So their sizes add up to no more than the
// hazard's ceiling, and rounding changes their sum by a small share of that.
#include "plan/ssa/linear.h"

#include "base/size.h"
#include "expr/build.h"
#include "plan/ssa/ssa.h"

#include "ssa/rejection_rows.cl"

// Each hazard gets its own copy of its weights, though thousands may share one long sum.
enum { MOST_FACTORS = 6, MOST_PARTS = 1024 };

typedef struct {
    int32_t slot;
    NodeId weight; // a constant
} Part;

// The parts that have one factor, and the evenly spaced slots that take them all in.
typedef struct {
    NodeId factor;
    VECTOR(Part) parts;
    int32_t first, step, count;
} Sum;

typedef struct {
    const Ceilings *ceilings;
    Plan *plan;
    int32_t one; // a slot
    Arena scratch;
    VECTOR(Sum) sums;
    size_t parts; // of them all
} LinearForm;

static bool add_part(LinearForm *form, NodeId factor, Part part) {
    size_t i = 0;
    while (i < form->sums.count && form->sums.items[i].factor != factor) {
        i++;
    }
    if (i == form->sums.count) {
        VECTOR_PUSH(&form->scratch, form->sums, (Sum){.factor = factor});
    }
    VECTOR_PUSH(&form->scratch, form->sums.items[i].parts, part);
    return i < MOST_FACTORS && ++form->parts <= MOST_PARTS;
}

static bool gather(LinearForm *form, NodeId id, NodeId factor, NodeId weight);

// Sums that differ only in constants share a factor.
static bool gather_product(LinearForm *form, NodeId a, NodeId b, NodeId factor, NodeId weight) {
    Graph *graph = form->plan->graph;
    const bool *is_loose = form->ceilings->is_loose;
    const NodeId loose = is_loose[a] ? a : b, other = is_loose[a] ? b : a;
    if (is_loose[other]) {
        return false;
    }
    return graph_is_constant(graph, other) && !form->ceilings->has_sum[loose]
               ? gather(form, loose, factor, MULTIPLY(weight, other))
               : gather(form, loose, MULTIPLY(factor, other), weight);
}

// Adds the parts of `factor` * `weight` * `id`, and returns whether it is linear.
static bool gather(LinearForm *form, NodeId id, NodeId factor, NodeId weight) {
    Plan *plan = form->plan;
    Graph *graph = plan->graph;
    const Ceilings *ceilings = form->ceilings;
    if (!ceilings->is_loose[id]) {
        return add_part(form, MULTIPLY(factor, id), (Part){form->one, weight});
    }
    if (ssa_cell_of(plan, id) >= 0) {
        return add_part(form, factor, (Part){ssa_slot_of(plan, ssa_cell_of(plan, id)), weight});
    }
    const Node node = *graph_node(graph, id);
    const NodeId a = graph_operand(graph, id, 0), b = graph_operand(graph, id, node.count > 1);
    if (node.op == OP_DIVIDE) {
        return !ceilings->is_loose[b] && gather(form, a, DIVIDE(factor, b), weight);
    }
    const bool multiplies = node.op == OP_MULTIPLY || node.op == OP_DOT;
    const bool cannot_cancel =
        graph_has(graph, a, TRAIT_NONNEGATIVE) && graph_has(graph, b, TRAIT_NONNEGATIVE);
    bool is_linear = multiplies || node.op == OP_SUM ||
                     (node.op == OP_ADD && (ceilings->has_sum[id] || cannot_cancel));
    for (int i = 0; is_linear && i < node.count; i += multiplies ? 2 : 1) {
        const NodeId part = graph_operand(graph, id, i);
        is_linear =
            multiplies ? gather_product(form, part, graph_operand(graph, id, i + 1), factor, weight)
                       : gather(form, part, factor, weight);
    }
    return is_linear;
}

// Returns whether enough of the slots are wanted.
static bool find_spacing(Sum *sum) {
    int32_t last = sum->first = sum->parts.items[0].slot;
    for (size_t i = 1; i < sum->parts.count; i++) {
        const int32_t slot = sum->parts.items[i].slot;
        // Euclid's algorithm.
        for (int32_t gap = slot < last ? last - slot : slot - last; gap > 0;) {
            const int32_t rest = sum->step % gap;
            sum->step = gap;
            gap = rest;
        }
        sum->first = slot < sum->first ? slot : sum->first;
        last = slot > last ? slot : last;
    }
    sum->count = sum->step > 0 ? (last - sum->first) / sum->step + 1 : 1;
    return (size_t)sum->count <= 2 * sum->parts.count + ALGEBRA_BLOCK;
}

static void add_sum(Plan *plan, Map *factors, const Sum *sum) {
    Graph *graph = plan->graph;
    int32_t factor = map_get(factors, &sum->factor, sizeof sum->factor);
    if (factor == MAP_ABSENT) {
        const NodeId cell = plan_add_working(plan, NULL, true);
        plan_assign(plan, &plan->refresh, cell, sum->factor);
        factor = ssa_cell_of(plan, cell);
        map_put(factors, &sum->factor, sizeof sum->factor, factor);
    }
    const int32_t weights = (int32_t)plan->constants.count;
    const LinearSum row = {factor, weights, sum->first, sum->step, sum->count, {0}};
    plan_add_row(plan, &plan->tables, &row, sizeof row);
    for (size_t i = 0; i < size_round_up((size_t)sum->count, 4); i++) {
        VECTOR_PUSH(plan->arena, plan->constants, NODE_ZERO);
    }
    for (size_t i = 0; i < sum->parts.count; i++) {
        const Part part = sum->parts.items[i];
        NodeId *weight = &plan->constants.items[row.weights];
        weight += sum->step > 0 ? (part.slot - sum->first) / sum->step : 0;
        *weight = ADD(*weight, part.weight);
    }
}

int32_t linear_add_sums(const Ceilings *ceilings, NodeId hazard, int32_t one, Map *factors) {
    LinearForm form = {.ceilings = ceilings, .plan = ceilings->plan, .one = one};
    bool is_linear = gather(&form, hazard, NODE_ONE, NODE_ONE);
    node_info_update(form.plan);
    for (size_t i = 0; is_linear && i < form.sums.count; i++) {
        Sum *sum = &form.sums.items[i];
        is_linear = find_spacing(sum) && node_is_steady(form.plan, sum->factor);
    }
    const int32_t count = is_linear ? (int32_t)form.sums.count : 0;
    for (int32_t i = 0; i < count; i++) {
        add_sum(form.plan, factors, &form.sums.items[i]);
    }
    arena_free(&form.scratch);
    return count;
}
