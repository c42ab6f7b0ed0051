// The formulas of the rows are the parts of one tabled routine. All else is data, which
// kernels/model/rows_layout.cl describes.
#include "plan/rows.h"

#include <math.h>

#include "base/size.h"
#include "model/rows.h"

#include "model/rows_layout.cl"

struct RowsPlan {
    NodeId next, cursors, taken; // the first of their cells
    Integers part_ends;          // of the formulas of all the events, in order, after a 0
};

static const StageChain *chains_of(const RowSide *side, size_t row) {
    return &side->chains.items[(size_t)side->chosen[row] * side->members];
}

// Each way from one cell to another has a weight of its own, so a sum that no move changes, such as
// the whole population, keeps its signature.
static void sign_move(Plan *plan, const RowItem *item, size_t row) {
    const StageChain *to = item->to.members ? chains_of(&item->to, row) : NULL;
    for (size_t member = 0; member < size_max(item->from.members, 1); member++) {
        const StageChain *from = item->from.members ? chains_of(&item->from, row) + member : NULL;
        const StageChain *target = item->to.members > 1 ? to + member : to;
        for (int stage = 0; stage < (from ? from->stages : 1); stage++) {
            const int last = target && (item->keeps_stage >> member & 1) ? target->stages - 1 : 0;
            const int cells[] = {from ? from->first_cell + stage : -1,
                                 target ? target->first_cell + (stage < last ? stage : last) : -1};
            const uint64_t weight = hash_bytes(2, cells, sizeof cells);
            if (from) {
                plan->signatures[cells[0]] -= weight;
            }
            if (target) {
                plan->signatures[cells[1]] += weight;
            }
        }
    }
}

static void sign_row(Plan *plan, const RowEvent *event, size_t row) {
    for (size_t i = 0; i < event->items.count; i++) {
        const RowItem *item = &event->items.items[i];
        if (item->from.chosen[row] != NO_CHOICE && item->to.chosen[row] != NO_CHOICE) {
            sign_move(plan, item, row);
        }
    }
    for (size_t i = 0; i < event->tallies.count; i++) {
        if (event->tallies.items[i].cells[row] != NO_CHOICE) {
            plan->signatures[event->tallies.items[i].cells[row]] = 1;
        }
    }
}

void rows_sign_cells(Plan *plan) {
    for (size_t i = 0; i < plan->model->row_events.count; i++) {
        const RowEvent *event = plan->model->row_events.items[i];
        for (size_t row = 0; !rows_set_values(event) && row < event->count; row++) {
            sign_row(plan, event, row);
        }
    }
}

static size_t most_cells(const RowSide *side) {
    size_t most = 0;
    for (size_t first = 0; first < side->chains.count; first += side->members) {
        size_t cells = 0;
        for (size_t i = first; i < first + side->members; i++) {
            cells += (size_t)side->chains.items[i].stages;
        }
        most = size_max(most, cells);
    }
    return most;
}

static void lower_value(Plan *plan, Routine *routine, const RowValue *value) {
    Assignments part = {0};
    for (size_t i = 0; i < value->formulas.count; i++) {
        part.count = 0;
        plan_assign(plan, &part, value->cell, value->formulas.items[i].node);
        faults_add_checks(plan, &value->formulas.items[i].checks, &part);
        const int32_t end = routine_append(plan, routine, part);
        VECTOR_PUSH(plan->arena, plan->rows->part_ends, end);
    }
}

void rows_lower(Plan *plan) {
    const Model *model = plan->model;
    const size_t count = model->row_events.count;
    if (count == 0) {
        return;
    }
    RowsPlan *rows = plan->rows = ARENA_NEW(plan->arena, RowsPlan, 1);
    for (size_t i = 0; i < count; i++) {
        const NodeId next = plan_add_leaf(plan, i ? NULL : "NEXT_ROWS", DEPENDS_EPOCH, 0, true);
        rows->next = i ? rows->next : next;
        VECTOR_PUSH(plan->arena, plan->stops, next);
    }
    rows->cursors = plan_add_leaves(plan, NULL, count, 0, true);
    VECTOR_PUSH(plan->arena, rows->part_ends, 0);
    Routine *routine =
        routine_compile(plan, (Routine){.name = "rows", .reuse = REUSE_DRAWS, .in_parts = true});
    size_t most_taken = 0;
    bool has_fractions = false;
    for (size_t i = 0; i < count; i++) {
        const RowEvent *event = model->row_events.items[i];
        plan_assign(plan, &plan->start, rows->next + (NodeId)i,
                    graph_parameter(plan->graph, event->count ? event->rows[0].time : INFINITY));
        for (size_t k = 0; k < event->values.count; k++) {
            lower_value(plan, routine, event->values.items[k]);
        }
        size_t taken = 0;
        for (size_t k = 0; k < event->items.count; k++) {
            taken += most_cells(&event->items.items[k].from);
            has_fractions |= event->items.items[k].kind == ITEM_FRACTION;
        }
        most_taken = size_max(most_taken, taken);
    }
    rows->taken = plan_add_leaves(plan, NULL, most_taken, 0, false);
    plan->scalar_draws = true;
    plan_define(plan, "ROW_EVENTS", "%zu", count);
    plan_define(plan, "ROWS_ARE_WHOLE", "%d", !model->options.continuous);
    plan_define(plan, "ROWS_HAVE_FRACTIONS", "%d", has_fractions);
    plan_add_files(plan,
                   YAML_WORDS("model/table_access.cl", "model/rows_layout.cl", "model/rows.cl"));
}

bool rows_only_move_at(const Plan *plan, NodeId stop) {
    const size_t event = plan->rows ? (size_t)(stop - plan->rows->next) : SIZE_MAX;
    return event < plan->model->row_events.count &&
           !rows_set_values(plan->model->row_events.items[event]);
}

// The tables.

static int32_t push(Plan *plan, int32_t number) {
    VECTOR_PUSH(plan->arena, plan->tables, number);
    return (int32_t)plan->tables.count - 1;
}

// Returns the place of each choice.
static const int32_t *add_side(Plan *plan, const RowSide *side) {
    const size_t choices = side->members ? side->chains.count / side->members : 1;
    int32_t *places = ARENA_NEW(plan->arena, int32_t, choices);
    for (size_t choice = 0; choice < choices; choice++) {
        const size_t first = choice * side->members, end = first + side->members;
        int32_t cells = 0;
        places[choice] = push(plan, 0);
        for (size_t i = first; i < end; i++) {
            push(plan, cells += side->chains.items[i].stages);
        }
        for (size_t i = first; i < end; i++) {
            for (int stage = 0; stage < side->chains.items[i].stages; stage++) {
                push(plan, plan->slots[side->chains.items[i].first_cell + stage]);
            }
        }
    }
    return places;
}

static void add_items(Plan *plan, const RowEvent *event) {
    static const int kinds[] = {ROWS_COUNT, ROWS_FRACTION, ROWS_SET_COUNT, ROWS_SET_VARIABLE};
    int taken = plan_slot(plan, plan->rows->taken);
    for (size_t i = 0; i < event->items.count; i++) {
        const RowItem *item = &event->items.items[i];
        const RowsItem row = {.kind = kinds[item->kind],
                              .amount = plan_slot(plan, item->amount),
                              .taken = taken,
                              .from_members = (int)item->from.members,
                              .to_members = (int)item->to.members,
                              .keeps_stage = (int)item->keeps_stage};
        plan_add_row(plan, &plan->tables, &row, sizeof row);
        taken += (int)most_cells(&item->from);
    }
}

// `first_part` is the place of the bounds of the event's first formula.
static void add_row(Plan *plan, const RowEvent *event, size_t row, int32_t first_part,
                    const int32_t *const *sides) {
    for (size_t i = 0; i < event->values.count; i++) {
        const RowValue *value = event->values.items[i];
        push(plan, value->chosen[row] == NO_CHOICE ? -1 : first_part + value->chosen[row]);
        first_part += (int32_t)value->formulas.count;
    }
    for (size_t i = 0; i < 2 * event->items.count; i++) {
        const RowItem *item = &event->items.items[i / 2];
        const int32_t chosen = (i % 2 ? item->to : item->from).chosen[row];
        push(plan, chosen == NO_CHOICE ? -1 : sides[i][chosen]);
    }
    for (size_t i = 0; i < event->tallies.count; i++) {
        const int32_t cell = event->tallies.items[i].cells[row];
        push(plan, cell == NO_CHOICE ? -1 : plan->slots[cell]);
    }
}

static int32_t add_series(Plan *plan, const RowEvent *event, bool of_times) {
    Arena scratch = {0};
    double *column = ARENA_NEW(&scratch, double, event->count + 1);
    for (size_t row = 0; row < event->count; row++) {
        column[row] = of_times ? event->rows[row].time : event->rows[row].value;
    }
    column[event->count] = INFINITY;
    const int32_t table = graph_table(plan->graph, column, event->count + 1);
    arena_free(&scratch);
    return table + 1;
}

static RowsEvent add_event(Plan *plan, size_t number, int32_t first_part) {
    const RowEvent *event = plan->model->row_events.items[number];
    RowsEvent own = {.position = (int)event->position,
                     .formulas = (int)event->values.count,
                     .items = (int)event->items.count,
                     .tallies = (int)event->tallies.count,
                     .first_item = (int)plan->tables.count,
                     .skipped = (int)event->skipped,
                     .site = event->site,
                     .value = plan_slot(plan, event->value),
                     .too_few = plan_slot(plan, event->too_few),
                     .cursor = plan_slot(plan, plan->rows->cursors + (NodeId)number),
                     .next = plan_slot(plan, plan->rows->next + (NodeId)number)};
    own.width = own.formulas + 2 * own.items + own.tallies;
    own.times = add_series(plan, event, true);
    own.values = add_series(plan, event, false);
    add_items(plan, event);
    own.weights = (int)plan->tables.count;
    for (size_t i = 0; i < event->tallies.count; i++) {
        const RowValue *weight = event->tallies.items[i].weight;
        push(plan, weight ? plan_slot(plan, weight->cell) : -1);
    }
    const int32_t **sides = ARENA_NEW(plan->arena, const int32_t *, 2 * event->items.count);
    for (size_t i = 0; i < event->items.count; i++) {
        sides[2 * i] = add_side(plan, &event->items.items[i].from);
        sides[2 * i + 1] = add_side(plan, &event->items.items[i].to);
    }
    own.first_row = (int)plan->tables.count;
    for (size_t row = 0; row < event->count; row++) {
        add_row(plan, event, row, first_part, sides);
    }
    return own;
}

void rows_tabulate(Plan *plan) {
    if (!plan->rows) {
        return;
    }
    const size_t count = plan->model->row_events.count;
    int32_t first_part = (int32_t)plan->tables.count;
    VECTOR_APPEND(plan->arena, plan->tables, plan->rows->part_ends);
    RowsEvent *events = ARENA_NEW(plan->arena, RowsEvent, count);
    for (size_t i = 0; i < count; i++) {
        const RowEvent *event = plan->model->row_events.items[i];
        events[i] = add_event(plan, i, first_part);
        for (size_t k = 0; k < event->values.count; k++) {
            first_part += (int32_t)event->values.items[k]->formulas.count;
        }
    }
    plan_define(plan, "FIRST_ROWS_EVENT", "%zu", plan->tables.count);
    plan_add_row(plan, &plan->tables, events, count * sizeof *events);
}
