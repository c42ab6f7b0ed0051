// Strata that all meet each other have a sum each, and those sums have the same terms. Written out
// one by one, they take a CPU's compiler long, and it runs out of registers. So they are left to a
// loop in kernels/ssa/direct.cl, which adds each in the same order and so gives the same bits.
#include "plan/ssa/matrices.h"

#include <string.h>

#include "base/size.h"
#include "expr/algebra.h"

// A smaller product is quicker when it is written out.
enum { FEWEST_TERMS = 6, FEWEST_ROWS = 6 };
// So many sums fit in a CPU's registers.
enum { MOST_ROWS_AT_ONCE = 12 };

// The terms that any of a matrix's rows has, in an order that suits them all.
typedef struct {
    NodeId terms[ALGEBRA_BLOCK];
    size_t count;
} Columns;

typedef struct {
    Plan *plan;
    Assignments terms, sums;
    Text calls;
} Matrices;

static bool could_be_row(const Plan *plan, NodeId id) {
    const Graph *graph = plan->graph;
    const Node *node = graph_node(graph, id);
    bool could = node->op == OP_DOT && plan->node_info.items[id].moves;
    for (int k = 0; could && k < node->count; k++) {
        const NodeId operand = graph_operand(graph, id, k);
        could = graph_has(graph, operand, TRAIT_FINITE) &&
                (k % 2 == 1 || graph_is_constant(graph, operand));
    }
    return could;
}

// The first column from `from` on that has the term; or their number.
static size_t column_of(const Columns *columns, NodeId term, size_t from) {
    while (from < columns->count && columns->terms[from] != term) {
        from++;
    }
    return from;
}

// Adds the columns that a sum needs. It changes nothing, and is false, unless the two mostly agree.
static bool columns_widen(Columns *columns, const Graph *graph, NodeId sum) {
    const size_t count = (size_t)graph_node(graph, sum)->count / 2;
    Columns wider = *columns;
    for (size_t k = 0, next = 0; k < count; k++, next++) {
        const NodeId term = graph_operand(graph, sum, (int)(2 * k + 1));
        const size_t found = column_of(&wider, term, next);
        if (found < wider.count) {
            next = found;
        } else if (wider.count < ALGEBRA_BLOCK) {
            memmove(wider.terms + next + 1, wider.terms + next,
                    (wider.count++ - next) * sizeof term);
            wider.terms[next] = term;
        } else {
            return false;
        }
    }
    const size_t common = columns->count + count - wider.count;
    const bool agree = columns->count == 0 || 2 * common > wider.count;
    *columns = agree ? wider : *columns;
    return agree;
}

// Adds a row of weights to the constants, with 0 for the terms that its sum lacks.
static void add_row(Plan *plan, const Columns *columns, NodeId sum) {
    const Graph *graph = plan->graph;
    for (int column = 0, k = 0; column < (int)columns->count; column++) {
        const bool has = k < graph_node(graph, sum)->count &&
                         graph_operand(graph, sum, k + 1) == columns->terms[column];
        const NodeId weight = has ? graph_operand(graph, sum, k) : NODE_ZERO;
        k += 2 * has;
        plan->node_info.items[weight].constant = (int32_t)plan->constants.count;
        VECTOR_PUSH(plan->arena, plan->constants, weight);
    }
}

static int add_cells(Plan *plan, const char *name, size_t number, size_t count) {
    name = text_format(plan->arena, "%s_%zu", name, number);
    return graph_node(plan->graph, plan_add_leaves(plan, name, count, 0, false))->tag;
}

static void add_matrix(Matrices *matrices, const Columns *columns, const Nodes *rows) {
    Plan *plan = matrices->plan;
    const size_t number = matrices->sums.count;
    const size_t passes = size_divide_up(rows->count, MOST_ROWS_AT_ONCE);
    const size_t at_once = size_divide_up(rows->count, passes);
    const int terms = add_cells(plan, "TERMS", number, columns->count);
    const int sums = add_cells(plan, "SUMS", number, passes * at_once);
    // A GPU reads two weights at once if they start at an even place.
    if (plan->constants.count % 2 != 0) {
        VECTOR_PUSH(plan->arena, plan->constants, NODE_ZERO);
    }
    text_printf(&matrices->calls,
                "lanes_multiply(r, %zu, CELL_TERMS_%zu, %zu, CELL_SUMS_%zu, %zu, %zu); ",
                plan->constants.count, number, columns->count, number, passes, at_once);
    for (size_t k = 0; k < columns->count; k++) {
        VECTOR_PUSH(plan->arena, matrices->terms, (Assignment){terms + (int)k, columns->terms[k]});
    }
    for (size_t i = 0; i < rows->count; i++) {
        VECTOR_PUSH(plan->arena, matrices->sums, (Assignment){sums + (int)i, rows->items[i]});
    }
    // The last pass is filled up with rows of zeros.
    for (size_t i = 0; i < passes * at_once; i++) {
        add_row(plan, columns, i < rows->count ? rows->items[i] : NODE_ZERO);
    }
}

// Takes the first sum out of `left`, with those that agree with it.
static void take_matrix(Matrices *matrices, Nodes *left) {
    Plan *plan = matrices->plan;
    Columns columns = {0};
    Nodes rows = {0};
    size_t kept = 0;
    for (size_t i = 0; i < left->count; i++) {
        if (columns_widen(&columns, plan->graph, left->items[i])) {
            VECTOR_PUSH(plan->arena, rows, left->items[i]);
        } else {
            left->items[kept++] = left->items[i];
        }
    }
    left->count = kept;
    if (rows.count >= FEWEST_ROWS && columns.count >= FEWEST_TERMS) {
        add_matrix(matrices, &columns, &rows);
    }
}

void matrices_lower(Plan *plan, NodeId formula) {
    node_info_update(plan);
    Nodes parts = {0};
    Nodes left = {0};
    graph_gather(plan->graph, formula, DEPENDS_STATE, &(Map){.arena = plan->arena}, &parts);
    for (size_t i = 0; i < parts.count; i++) {
        if (could_be_row(plan, parts.items[i])) {
            VECTOR_PUSH(plan->arena, left, parts.items[i]);
        }
    }
    Matrices matrices = {plan, .calls = {.arena = plan->arena}};
    while (left.count > 0) {
        take_matrix(&matrices, &left);
    }
    routine_add_vector(plan, "terms", matrices.terms);
    routine_add_vector(plan, "sums", matrices.sums);
    for (size_t i = 0; i < matrices.sums.count; i++) {
        const Assignment sum = matrices.sums.items[i];
        plan->node_info.items[sum.value].shared = sum.cell + 1;
    }
    plan_define(plan, "MOST_ROWS_AT_ONCE", "%d", MOST_ROWS_AT_ONCE);
    plan_define(plan, "MATRICES", "%s", text_string(&matrices.calls));
}
