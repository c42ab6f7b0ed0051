// What every method builds its plan with: cells, macros and checks. routine.c compiles routines.
#include "plan/plan.h"

#include <math.h>

#include "expr/build.h"

int plan_add_cell(Plan *plan, bool saved) {
    VECTOR_PUSH(plan->arena, plan->saved, saved || (plan->tabled && !plan_has_workspace(plan)));
    return (int)plan->saved.count - 1;
}

void plan_name_cell(Plan *plan, const char *name, int cell) {
    VECTOR_PUSH(plan->arena, plan->macros,
                (Macro){text_format(plan->arena, "CELL_%s", name), NULL, cell});
}

NodeId plan_add_leaf(Plan *plan, const char *name, unsigned depends, unsigned traits, bool saved) {
    const int cell = plan_add_cell(plan, saved);
    if (name) {
        plan_name_cell(plan, name, cell);
    }
    return graph_cell(plan->graph, cell, depends, traits);
}

NodeId plan_add_leaves(Plan *plan, const char *name, size_t count, unsigned traits, bool saved) {
    const NodeId first = plan_add_leaf(plan, name, DEPENDS_SCRATCH, traits, saved);
    for (size_t i = 1; i < count; i++) {
        plan_add_leaf(plan, NULL, DEPENDS_SCRATCH, traits, saved);
    }
    return first;
}

void plan_define(Plan *plan, const char *name, const char *format, ...) {
    Text text = {.arena = plan->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    VECTOR_PUSH(plan->arena, plan->macros, (Macro){name, text_string(&text), 0});
}

void plan_add_files(Plan *plan, const char *const *files) {
    for (; *files; files++) {
        VECTOR_PUSH(plan->arena, plan->files, *files);
    }
}

void plan_add_row(const Plan *plan, Integers *table, const void *row, size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof(int32_t); i++) {
        VECTOR_PUSH(plan->arena, *table, ((const int32_t *)row)[i]);
    }
}

void plan_assign(Plan *plan, Assignments *assignments, NodeId leaf, NodeId value) {
    if (value != leaf) {
        VECTOR_PUSH(plan->arena, *assignments,
                    (Assignment){graph_node(plan->graph, leaf)->tag, value});
    }
}

bool plan_has_draws(const Plan *plan) {
    for (NodeId id = 0; id < (NodeId)plan->graph->nodes.count; id++) {
        if (op_is_draw(graph_node(plan->graph, id)->op)) {
            return true;
        }
    }
    return false;
}

NodeId plan_add_working(Plan *plan, const char *name, bool saved) {
    return plan_add_leaf(plan, name, DEPENDS_SCRATCH, 0, saved);
}

// The checks by which a replica notices a fault. faults.c puts what it found into words.

typedef struct {
    NodeId code, value;
} Failure;

// The first check that fails, or a code of 0.
static Failure first_failure(Plan *plan, const Check *checks, size_t count) {
    Graph *graph = plan->graph;
    if (count == 1) {
        VECTOR_PUSH(plan->arena, plan->checks, checks[0]);
        return (Failure){IF(checks[0].failed, NUMBER((double)plan->checks.count), NODE_ZERO),
                         checks[0].value};
    }
    const Failure early = first_failure(plan, checks, count / 2);
    const Failure late = first_failure(plan, checks + count / 2, count - count / 2);
    return (Failure){IF(early.code, early.code, late.code),
                     IF(early.code, early.value, late.value)};
}

void faults_add_checks(Plan *plan, const Checks *checks, Assignments *assignments) {
    if (checks->count > 0) {
        const Failure failure = first_failure(plan, checks->items, checks->count);
        plan_assign(plan, assignments, plan->fault, failure.code);
        plan_assign(plan, assignments, plan->fault_value, failure.value);
    }
}

NodeId faults_checked_rate(Plan *plan, size_t channel) {
    Graph *graph = plan->graph;
    const NodeId rate = plan->rates[channel];
    const NodeId shares = plan->model->channels.items[channel].share_sum;
    if (shares == NODE_NONE) {
        return rate;
    }
    const NodeId sum = piecewise_rewrite(&plan->steps, shares);
    const NodeId sound = AT_MOST(UNARY(OP_ABS, SUBTRACT(sum, NODE_ONE)), NUMBER(SHARE_SLACK));
    return MULTIPLY(rate, IF(sound, NODE_ONE, NUMBER(NAN)));
}

// Each channel gets a random 64-bit weight, and a count's signature is the weighted sum of its
// changes. Signatures add as counts do, so one of 0 means that no channel changes that sum.
static void sign_cells(Plan *plan) {
    const Model *model = plan->model;
    for (size_t cell = 0; cell < model->cells.count; cell++) {
        plan->node_info.items[model->cells.items[cell]].signature = plan->signatures[cell];
    }
    for (size_t i = 0; i < model->channels.count; i++) {
        const Channel *channel = &model->channels.items[i];
        const uint64_t weight = hash_bytes(1, &i, sizeof i);
        for (size_t k = 0; k < channel->changes.count; k++) {
            const Change change = channel->changes.items[k];
            plan->node_info.items[model->cells.items[change.cell]].signature +=
                weight * (uint64_t)(int64_t)change.change;
        }
    }
}

void node_info_update(Plan *plan) {
    const Graph *graph = plan->graph;
    const size_t known = plan->node_info.count;
    while (plan->node_info.count < graph->nodes.count) {
        VECTOR_PUSH(plan->arena, plan->node_info, (NodeInfo){.home = -1, .constant = -1});
    }
    if (known == 0) {
        sign_cells(plan);
    }
    for (NodeId id = (NodeId)known; id < (NodeId)graph->nodes.count; id++) {
        NodeInfo *info = &plan->node_info.items[id];
        const bool is_sum = graph_has(graph, id, TRAIT_HEADCOUNT);
        for (int i = 0; i < graph_node(graph, id)->count; i++) {
            const NodeInfo *operand = &plan->node_info.items[graph_operand(graph, id, i)];
            info->signature += is_sum ? operand->signature : 0;
            info->moves |= !is_sum && operand->moves;
        }
        info->moves |= info->signature != 0 || graph_depends(graph, id, DEPENDS_CONTINUOUS);
    }
}

bool node_is_steady(const Plan *plan, NodeId id) {
    return !plan->node_info.items[id].moves &&
           !graph_depends(plan->graph, id, DEPENDS_TIME | DEPENDS_GRID | DEPENDS_SCRATCH);
}
