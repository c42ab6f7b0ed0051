// Lays out a replica's queues, and makes the tables that kernels/stays/ works from. Two routines
// are compiled: model_stays writes the laws' arguments into the queues, and each part of
// model_stay_shares gives the shares of one stay's branches.
#include "plan/stays/stays.h"

#include <math.h>

#include "base/size.h"
#include "expr/build.h"
#include "plan/cost_estimate.h"
#include "plan/stays/sizes.h"

#include "stays/layout.cl"

// A float counts the ticks, and its slack in time must be a small part of one.
enum { MOST_SINGLE_TICKS = 500000, MOST_TICKS = 1000000000 };
// The room in a replica's heaps at first.
enum { FIRST_HEAP_CELLS = 64 };

typedef struct {
    Plan *plan;
    const Stay *stays;
    size_t count;
    Routine *shares;
    Nodes written; // what model_stays writes, after the header
    size_t end;    // of the cells that are laid out so far
    StayRow *rows;
    VECTOR(StayLawRow) laws;
} Layout;

static bool is_exit(const Model *model, const Channel *channel) {
    const int place = stays_find(model, channel->source);
    return place >= 0 && model->stays->list.items[place].transition == channel->transition;
}

static void add_to_tally(Model *model, Channel *channel, int from, int to, int count) {
    const int tally = count > 0 ? stays_tally(model, from, to) : -1;
    if (tally >= 0) {
        VECTOR_PUSH(model->arena, channel->changes, (Change){tally, count});
    }
}

// One who arrives in another stratum of the same compartment goes on with the stay.
static void add_tallies(Model *model, Channel *channel) {
    const Stay *stays = model->stays->list.items;
    const size_t count = channel->changes.count;
    Change *left = arena_copy(model->arena, channel->changes.items, count, sizeof *left);
    for (Change *loss = left; loss < left + count; loss++) {
        const int from = stays_find(model, loss->cell);
        for (Change *gain = left; from >= 0 && loss->change < 0 && gain < left + count; gain++) {
            const int to = gain->change > 0 ? stays_find(model, gain->cell) : -1;
            if (to >= 0 && stays[to].compartment == stays[from].compartment) {
                const int moved = gain->change < -loss->change ? gain->change : -loss->change;
                add_to_tally(model, channel, loss->cell, gain->cell, moved);
                loss->change += moved;
                gain->change -= moved;
            }
        }
        add_to_tally(model, channel, loss->cell, NOBODY, -loss->change);
    }
}

// See stays_after_transition in kernels/stays/heaps.cl.
static void add_notices(Model *model) {
    Stays *stays = model->stays;
    Map tallies = {.arena = model->arena};
    for (size_t i = 0; i < stays->tallies.count; i++) {
        const int cell = model_cell_index(model, stays->tallies.items[i].counter);
        map_put(&tallies, &cell, sizeof cell, (int)i);
    }
    stays->notice = model_add_count(model, true, 0);
    VECTOR_PUSH(model->arena, stays->notices, 1);
    for (size_t i = 0; i < model->channels.count; i++) {
        Channel *channel = &model->channels.items[i];
        const size_t first = stays->notices.count;
        VECTOR_PUSH(model->arena, stays->notices, 0);
        for (size_t k = channel->changes.count; k-- > 0 && !is_exit(model, channel);) {
            const Change change = channel->changes.items[k];
            const int tally = map_get(&tallies, &change.cell, sizeof change.cell);
            const int stay = change.change > 0 ? stays_find(model, change.cell) : -1;
            if (tally >= 0 || stay >= 0) {
                VECTOR_PUSH(model->arena, stays->notices, tally >= 0 ? tally : ~stay);
            }
        }
        for (size_t k = 0; k < channel->arrivals.count && !is_exit(model, channel); k++) {
            const int stay = stays_find(model, channel->arrivals.items[k].cell);
            if (stay >= 0) {
                VECTOR_PUSH(model->arena, stays->notices, ~stay);
            }
        }
        stays->notices.items[first] = (int)stays->notices.count;
        if (stays->notices.count == first + 1) {
            stays->notices.count = first;
        } else {
            VECTOR_PUSH(model->arena, channel->changes,
                        (Change){model_cell_index(model, stays->notice), (int)first});
        }
    }
}

void stays_prepare(Plan *plan) {
    Model *model = plan->model;
    for (size_t i = 0; plan_has_queues(plan) && i < model->channels.count; i++) {
        if (!is_exit(model, &model->channels.items[i])) {
            add_tallies(model, &model->channels.items[i]);
        }
    }
    if (plan_has_queues(plan) && plan_is_exact(plan)) {
        add_notices(model);
    }
}

// `cell_stride` is as in PartTable.
static void add_table(const Layout *layout, const char *name, const void *items, size_t bytes,
                      size_t cell_stride) {
    const PartTable table = {name, items, bytes / sizeof(int32_t), cell_stride};
    VECTOR_PUSH(layout->plan->arena, layout->shares->tables, table);
}

static size_t cells_for(const Plan *plan, size_t bytes) {
    return size_divide_up(bytes, precision_bytes(plan->options.precision));
}

static int reserve(Layout *layout, size_t cells) {
    layout->end += cells;
    return (int)(layout->end - cells);
}

static int reserve_written(Layout *layout, Nodes values) {
    VECTOR_APPEND(layout->plan->arena, layout->written, values);
    return reserve(layout, values.count);
}

static void lay_out_arguments(Layout *layout, const RingSize *rings) {
    Plan *plan = layout->plan;
    plan_define(plan, "STAY_ARGUMENTS", "%zu", layout->end = cells_for(plan, sizeof(StayHeader)));
    for (size_t i = 0; i < layout->count; i++) {
        const Stay *stay = &layout->stays[i];
        layout->rows[i] = (StayRow){
            .law = stay->twin < i ? layout->rows[stay->twin].law : (int)layout->laws.count,
            .origin = stay->origin.count > 0 ? reserve_written(layout, stay->origin) : 0,
            .is_spread = stay->is_spread,
            .compartment = stay->compartment->id};
        if (stay->twin == i) {
            const StayLawRow law = {(int)stay->law,
                                    reserve_written(layout, stay->arguments),
                                    (int)stay->arguments.count,
                                    rings[i].cohorts,
                                    rings[i].ticks,
                                    0};
            VECTOR_PUSH(plan->arena, layout->laws, law);
        }
    }
    routine_compile(plan, (Routine){"stays", .reuse = REUSE_DRAWS, .outputs = layout->written});
}

static Assignments assign_shares(Plan *plan, const Stay *stay, NodeId first) {
    Graph *graph = plan->graph;
    Assignments shares = {0};
    for (size_t k = 0; stay->exits.count > 1 && k < stay->exits.count; k++) {
        plan_assign(plan, &shares, first + (NodeId)k, stay->exits.items[k].share);
    }
    const NodeId sum = plan->model->channels.items[stay->exits.items[0].channel].share_sum;
    if (sum != NODE_NONE) {
        const char *name = symbol_element_name(plan->arena, stay->compartment, stay->element);
        Check check = {
            NOT(AT_MOST(UNARY(OP_ABS, SUBTRACT(sum, NODE_ONE)), NUMBER(SHARE_SLACK))),
            sum,
            yaml_get(stay->transition->yaml, "to")->place,
            text_format(plan->arena, "the sum of the shares of those who leave %s", name),
            ", not 1",
            ""};
        faults_add_checks(plan, &(Checks){.items = &check, .count = 1}, &shares);
        shares.items[shares.count - 2].value =
            IF(plan->fault, plan->fault, shares.items[shares.count - 2].value);
        shares.items[shares.count - 1].value = IF(plan->fault, plan->fault_value, sum);
    }
    return shares;
}

static void lower_exits(Layout *layout) {
    Plan *plan = layout->plan;
    const Model *model = plan->model;
    size_t most = 1;
    for (size_t i = 0; i < layout->count; i++) {
        most = size_max(most, layout->stays[i].exits.count);
    }
    const NodeId first = plan_add_leaves(plan, "STAY_SHARES", most, 0, false);
    VECTOR(StayExitRow) exits = {0};
    VECTOR(Change) changes = {0};
    int *arrivals = ARENA_NEW(plan->arena, int, model->channels.count + 1); // before each channel
    for (size_t i = 0; i < model->channels.count; i++) {
        arrivals[i + 1] = arrivals[i] + (int)model->channels.items[i].arrivals.count;
    }
    for (size_t i = 0; i < layout->count; i++) {
        const Stay *stay = &layout->stays[i];
        StayRow *row = &layout->rows[i];
        row->first_share = row->end_share = (int)layout->shares->statements.count;
        if (stay->exits.count > 0) {
            row->end_share = routine_append(plan, layout->shares, assign_shares(plan, stay, first));
        }
        row->first_exit = (int)exits.count;
        for (size_t k = 0; k < stay->exits.count; k++) {
            const size_t place = stay->exits.items[k].channel;
            const Channel *channel = &model->channels.items[place];
            // The stay makes its own arrivals, so it leaves out the last change, which asks for
            // them.
            const size_t own =
                channel->changes.count - (plan_is_exact(plan) && channel->arrivals.count > 0);
            VECTOR_PUSH(plan->arena, exits,
                        (StayExitRow){(int)changes.count, (int)(changes.count + own),
                                      arrivals[place], arrivals[place + 1]});
            for (size_t c = 0; c < own; c++) {
                VECTOR_PUSH(plan->arena, changes, channel->changes.items[c]);
            }
        }
        row->end_exit = (int)exits.count;
    }
    add_table(layout, "STAY_EXITS", exits.items, exits.count * sizeof(StayExitRow), 0);
    add_table(layout, "STAY_CHANGES", changes.items, changes.count * sizeof(Change), 2);
}

static void add_tables(const Layout *layout) {
    Plan *plan = layout->plan;
    const Model *model = plan->model;
    const Stays *stays = model->stays;
    int32_t *cells = ARENA_NEW(plan->arena, int32_t, 2 * layout->count);
    for (size_t i = 0; i < layout->count; i++) {
        cells[i] = layout->stays[i].cell;
        cells[layout->count + i] = model_cell_index(model, layout->stays[i].flow);
        layout->rows[i].kept = layout->stays[i].kept;
    }
    StayTallyRow *tallies = ARENA_NEW(plan->arena, StayTallyRow, stays->tallies.count);
    for (size_t i = 0; i < stays->tallies.count; i++) {
        const StayTally tally = stays->tallies.items[i];
        tallies[i] = (StayTallyRow){model_cell_index(model, tally.counter), tally.from, tally.to};
    }
    add_table(layout, "STAY_CELLS", cells, layout->count * sizeof *cells, 1);
    add_table(layout, "STAY_FLOWS", cells + layout->count, layout->count * sizeof *cells, 1);
    add_table(layout, "STAY_ROWS", layout->rows, layout->count * sizeof(StayRow), 0);
    add_table(layout, "STAY_LAW_ROWS", layout->laws.items, layout->laws.count * sizeof(StayLawRow),
              0);
    add_table(layout, "STAY_TALLY_ROWS", tallies, stays->tallies.count * sizeof *tallies,
              sizeof *tallies / sizeof(int32_t));
    add_table(layout, "STAY_NOTICES", stays->notices.items, stays->notices.count * sizeof(int), 0);
    plan_define(plan, "STAYS", "%zu", layout->count);
    plan_define(plan, "STAY_LAWS", "%zu", layout->laws.count);
    plan_define(plan, "STAY_TALLIES", "%zu", stays->tallies.count);
    plan_define(plan, "STAYS_WHOLE", "%d", !model->options.continuous);
}

static void lower_heaps(Layout *layout) {
    Plan *plan = layout->plan;
    Graph *graph = plan->graph;
    const NodeId notice = plan->model->stays->notice;
    plan_name_cell(plan, "STAY_NOTICE", model_cell_index(plan->model, notice));

    VECTOR_PUSH(plan->arena, plan->conditions.breaks, NUMBER(INFINITY)); // it has stops
    plan_define(plan, "STAY_TREE", "%d", reserve(layout, 2 * layout->count));
    plan_define(plan, "STAY_HEAPS", "%d",
                reserve(layout, cells_for(plan, layout->count * sizeof(StayHeap))));
    plan_define(plan, "STAY_CELLS_USED", "%zuU", layout->end);
    plan->queues = (QueueSizes){.cells = layout->end + FIRST_HEAP_CELLS, .grow = true};
}

static bool lower_cohorts(Layout *layout, Error *error) {
    Plan *plan = layout->plan;
    const Model *model = plan->model;
    const double step = model->stays->step, ticks = ceil(model_duration(model) / step);
    const uint64_t most = plan_is_single(plan) ? MOST_SINGLE_TICKS : MOST_TICKS;
    if (ticks > (double)most) {
        return error_at(error, layout->stays[0].transition->place,
                        "the stays would take %s steps of %s, and the limit is %s",
                        text_number(ticks).text, text_number(step).text, text_count(most).text) ||
               error_hint(error, "give a longer --dt, or use %s",
                          plan_is_single(plan) ? "--precision double" : "--method ssa");
    }
    for (size_t i = 0; i < layout->laws.count; i++) {
        StayLawRow *law = &layout->laws.items[i];
        law->weights = reserve(layout, (size_t)law->count + (size_t)law->cohorts + 1) + law->count;
    }
    for (size_t i = 0; i < layout->count; i++) {
        StayRow *row = &layout->rows[i];
        row->cohorts = reserve(layout, COHORTS + (size_t)layout->laws.items[row->law].cohorts);
    }
    plan_assign(plan, &plan->start, plan_add_working(plan, "STAY_STEP", true),
                graph_parameter(plan->graph, step));
    plan_add_working(plan, "STAY_TICK", true);
    plan_add_working(plan, "STAY_SINCE", true);
    VECTOR_PUSH(plan->arena, plan->conditions.breaks,
                plan_add_leaf(plan, "STAY_NEXT", DEPENDS_EPOCH, TRAIT_FINITE, true));
    plan_define(plan, "STAY_LEAD", "REAL(%s)", plan_is_adaptive(plan) ? "0.5" : "0.0");
    plan->queues = (QueueSizes){.cells = layout->end, .expected = layout->end};
    return true;
}

bool stays_lower(Plan *plan, Error *error) {
    Stays *stays = plan->model->stays;
    if (!plan_has_queues(plan)) {
        return true;
    }
    const size_t count = stays->list.count;
    Layout layout = {plan, stays->list.items, count,
                     .rows = ARENA_NEW(plan->arena, StayRow, count)};
    RingSize *rings = ARENA_NEW(plan->arena, RingSize, count);
    stays->step = stays_size(plan, rings);
    lay_out_arguments(&layout, rings);
    layout.shares =
        routine_compile(plan, (Routine){"stay_shares", .reuse = REUSE_DRAWS, .in_parts = true});
    lower_exits(&layout);
    if (plan_is_exact(plan)) {
        lower_heaps(&layout);
    } else if (!lower_cohorts(&layout, error)) {
        return false;
    }
    if (layout.end > INT32_MAX) {
        return error_at(error, layout.stays[0].transition->place,
                        "the stays would take more than 8 GB in each replica") ||
               error_hint(error, "give a longer --dt, or use fewer strata");
    }

    add_tables(&layout);
    plan_add_files(plan, YAML_WORDS("model/table_access.cl", "stays/law_kinds.cl", "stays/laws.cl",
                                    "stays/layout.cl", "stays/common.cl",
                                    plan_is_exact(plan) ? "stays/heaps.cl" : "stays/cohorts.cl"));
    return true;
}

void stays_finish(Plan *plan) {
    const Model *model = plan->model;
    if (!plan_has_queues(plan)) {
        return;
    }
    size_t before_kept = 0;
    for (size_t i = 0; i < model->outcomes.count; i++) {
        before_kept += model->outcomes.items[i].count;
    }
    for (size_t i = 0; i < model->parameters.count; i++) {
        before_kept +=
            quantity_is_drawn(&model->parameters.items[i]) ? model->parameters.items[i].count : 0;
    }
    plan_define(plan, "FIRST_KEPT", "%zu", before_kept);
    plan_define(plan, "KEEPS_STAYS", "%d", model->stays->list.items[0].kept >= 0);
    const size_t first = plan->tables.count;
    plan_define(plan, "STAY_OF_SLOT", "%zu", first);
    for (size_t slot = 0; slot < model->cells.count; slot++) {
        VECTOR_PUSH(plan->arena, plan->tables, -1);
    }
    for (size_t i = 0; i < model->stays->list.count; i++) {
        plan->tables.items[first + (size_t)plan->slots[model->stays->list.items[i].cell]] =
            (int32_t)i;
    }
    if (plan->queues.grow) {
        plan->graph->is_built = true; // what is read for a guess can still be bound again
        // A heap's last level may be nearly empty, and the queues grow by doubling.
        plan->queues.expected =
            plan->queues.cells + (size_t)fmin(3 * estimate_most_in_stays(plan), 0x1p30);
        plan->graph->is_built = false;
    }
}

void stays_describe_method(const Plan *plan, Text *out) {
    if (plan_has_queues(plan) && plan_is_exact(plan)) {
        text_add(out, "Each individual in a stay has its own time to leave, which takes memory.\n");
    } else if (plan_has_queues(plan)) {
        text_printf(out, "Stays are followed in cohorts, in steps of %s, which --dt changes.\n",
                    text_number(plan->model->stays->step).text);
    }
}
