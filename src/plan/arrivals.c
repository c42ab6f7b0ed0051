// Each count is a part of one tabled routine, so the methods' own code knows only whole, constant
// changes. Under the exact method, a firing marks its arrivals as due, and the slow path delivers
// them before anything else happens. A step draws them when it has drawn its firings.
#include "plan/arrivals.h"

#include "expr/build.h"

#include "model/arrivals_layout.cl"

struct ArrivalsPlan {
    VECTOR(ArrivalRow) rows; // with cells in the place of slots
    size_t *first;           // by channel: its first row
    NodeId arrived;          // the first of two cells for each row
};

// The stages that a channel takes from tell it from the others of its instance.
static int occasion_of(const Model *model, const Channel *channel) {
    uint64_t hash = 0;
    for (size_t i = 0; i < channel->changes.count; i++) {
        if (model_is_headcount(model, channel->changes.items[i].cell)) {
            hash = hash_bytes(hash, &channel->changes.items[i], sizeof(Change));
        }
    }
    return (int)(hash % (1 << 24));
}

void arrivals_prepare(Plan *plan) {
    Model *model = plan->model;
    if (model->arrival_cells.firings == NODE_ZERO) {
        return;
    }
    ArrivalsPlan *arrivals = ARENA_NEW(plan->arena, ArrivalsPlan, 1);
    arrivals->first = ARENA_NEW(plan->arena, size_t, model->channels.count);
    for (size_t i = 0; i < model->channels.count; i++) {
        Channel *channel = &model->channels.items[i];
        arrivals->first[i] = arrivals->rows.count;
        for (size_t k = 0; k < channel->arrivals.count; k++) {
            const Arrival *arrival = &channel->arrivals.items[k];
            const ArrivalRow row = {.is_summed = arrival->is_summed,
                                    .occasion = occasion_of(model, channel),
                                    .is_last = k + 1 == channel->arrivals.count,
                                    .cell = arrival->cell};
            plan->signatures[row.cell] += hash_bytes(3, &arrivals->rows.count, sizeof(size_t));
            VECTOR_PUSH(plan->arena, arrivals->rows, row);
        }
        if (channel->arrivals.count > 0 && plan_is_exact(plan)) {
            const int due = model_cell_index(model, model->arrival_cells.due);
            VECTOR_PUSH(plan->arena, channel->changes, (Change){due, (int)arrivals->first[i] + 1});
        }
    }
    plan->arrivals = arrivals->rows.count > 0 && !model->options.continuous ? arrivals : NULL;
}

// The exact method has made the channel's other changes by then, so a count reads the state less
// those.
static Substitution before_firing(Plan *plan, const Channel *channel) {
    Graph *graph = plan->graph;
    Substitution before = substitution_create(graph, DEPENDS_STATE);
    for (size_t i = 0; plan_is_exact(plan) && i < channel->changes.count; i++) {
        const NodeId cell = plan->model->cells.items[channel->changes.items[i].cell];
        substitution_add(&before, cell, SUBTRACT(cell, NUMBER(channel->changes.items[i].change)));
    }
    return before;
}

// A step's counts see a series as its rates do.
static NodeId as_seen(Plan *plan, Substitution *before, NodeId id) {
    return plan_is_exact(plan) ? substitute(before, id) : piecewise_rewrite(&plan->steps, id);
}

static int32_t lower_count(Plan *plan, Routine *routine, NodeId arriving, const Channel *channel,
                           const Arrival *arrival) {
    Substitution before = before_firing(plan, channel);
    Checks checks = {0};
    for (size_t i = 0; i < arrival->checks.count; i++) {
        Check check = arrival->checks.items[i];
        check.failed = as_seen(plan, &before, check.failed);
        check.value = as_seen(plan, &before, check.value);
        VECTOR_PUSH(plan->arena, checks, check);
    }
    Assignments part = {0};
    plan_assign(plan, &part, arriving, as_seen(plan, &before, arrival->count));
    faults_add_checks(plan, &checks, &part);
    return routine_append(plan, routine, part);
}

void arrivals_lower(Plan *plan) {
    const Model *model = plan->model;
    ArrivalsPlan *arrivals = plan->arrivals;
    if (!arrivals) {
        return;
    }
    const NodeId arriving = plan_add_working(plan, "ARRIVING", false);
    arrivals->arrived = plan_add_leaves(plan, NULL, 2 * arrivals->rows.count, TRAIT_FINITE, false);
    Routine *routine = routine_compile(
        plan, (Routine){.name = "arrivals", .reuse = REUSE_DRAWS, .in_parts = true});
    ArrivalRow *row = arrivals->rows.items;
    for (size_t i = 0; i < model->channels.count; i++) {
        const Channel *channel = &model->channels.items[i];
        for (size_t k = 0; k < channel->arrivals.count; k++, row++) {
            row->begin = (int)routine->statements.count;
            row->end = lower_count(plan, routine, arriving, channel, &channel->arrivals.items[k]);
        }
    }
    if (!plan_is_exact(plan)) {
        plan_add_working(plan, "ARRIVAL_FAULT", false);
        plan_add_working(plan, "ARRIVAL_FAULT_VALUE", false);
    }
    plan_name_cell(plan, "ARRIVAL_FIRINGS", model_cell_index(model, model->arrival_cells.firings));
    plan_name_cell(plan, "ARRIVAL_OCCASION",
                   model_cell_index(model, model->arrival_cells.occasion));
    plan_name_cell(plan, "ARRIVAL_DUE", model_cell_index(model, model->arrival_cells.due));
    plan_define(plan, "ARRIVALS", "%zu", arrivals->rows.count);
    plan_add_files(
        plan, YAML_WORDS("model/table_access.cl", "model/arrivals_layout.cl", "model/arrivals.cl"));
}

void arrivals_tabulate(Plan *plan) {
    const ArrivalsPlan *arrivals = plan->arrivals;
    if (!arrivals) {
        return;
    }
    plan_define(plan, "FIRST_ARRIVAL", "%zu", plan->tables.count);
    for (size_t i = 0; i < arrivals->rows.count; i++) {
        ArrivalRow row = arrivals->rows.items[i];
        row.cell = plan->slots[row.cell];
        row.fired = plan->slots[row.fired];
        row.arrived = plan_slot(plan, arrivals->arrived + 2 * (NodeId)i);
        plan_add_row(plan, &plan->tables, &row, sizeof row);
    }
}

NodeId arrivals_mean(Plan *plan, const Arrival *arrival) {
    const NodeId mean = piecewise_rewrite(&plan->steps, arrival->mean);
    if (plan->model->options.continuous) {
        return mean;
    }
    // In the routines that size a leap, the time may be a length.
    Substitution at_start = substitution_create(plan->graph, DEPENDS_TIME);
    substitution_add(&at_start, NODE_TIME, plan->clock);
    return substitute(&at_start, mean);
}

// Firings are negative while a look into the step is undone.
NodeId arrivals_in_step(Plan *plan, const Channel *channel, size_t index, NodeId fired) {
    Graph *graph = plan->graph;
    const size_t row = plan->arrivals->first[channel - plan->model->channels.items] + index;
    plan->arrivals->rows.items[row].fired = graph_node(graph, fired)->tag;
    const NodeId arrived = plan->arrivals->arrived + 2 * (NodeId)row, firings = arrived + 1;
    const NodeId part = UNARY(OP_ABS, fired);
    const NodeId share = IF(EQUAL(part, firings), arrived,
                            UNARY(OP_ROUND, MULTIPLY(DIVIDE(arrived, firings), part)));
    return IF(fired, IF(LESS(fired, NODE_ZERO), NEGATE(share), share), NODE_ZERO);
}
