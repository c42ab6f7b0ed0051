// Lowers events that are on an agenda, for kernels/model/agenda.cl, which describes the tables.
//
// The instances of all events are numbered in the order of the file. Their constant times make one
// sorted timetable, and every other time is a timer in the replica's state. All that they do is one
// tabled routine in parts, so the code does not grow with their number. An event's parts are: the
// costly values that its instances share, and then for each instance its actions and a conclusion.
#include <math.h>
#include <stdlib.h>

#include "expr/build.h"
#include "plan/lower.h"

#include "model/agenda_rows.cl"

// A value with more nodes than this is worked out once for all the instances that read it.
enum { LARGEST_REPEATED = 32 };
// An unrolled model has room for few more cells.
enum { MOST_UNROLLED_SHARED = 64 };

// A time before this is before the start.
static const double EARLIEST = -1e-12;

typedef struct {
    double time;
    int32_t instance;
} Entry;

typedef struct {
    Integers events, instances, part_ends, copied, timetable, timers, conditions;
} Tables;

typedef struct {
    Plan *plan;
    Tables *tables;
    Routine *routine;
    NodeId timers; // the leaf of the first
    VECTOR(Entry) entries;
    Assignments part;      // the one being put together
    int32_t *readers;      // by node: the instance, plus 1, that read it last
    Nodes shared;          // by the instances of the event at hand
    Integers shared_cells; // which every event uses anew
} Lowering;

static void end_part(Lowering *lowering) {
    Plan *plan = lowering->plan;
    const int32_t end = routine_append(plan, lowering->routine, lowering->part);
    VECTOR_PUSH(plan->arena, lowering->tables->part_ends, end);
    lowering->part.count = 0;
}

static bool is_worked_out(const Graph *graph, NodeId id) {
    return graph_node(graph, id)->count > 0 && graph_depends(graph, id, ~(unsigned)DEPENDS_START);
}

// What is left of `room` once the nodes of a value are taken from it, or a negative number.
static int room_after(const Graph *graph, NodeId id, int room) {
    room--;
    for (int i = 0; is_worked_out(graph, id) && i < graph_node(graph, id)->count && room >= 0;
         i++) {
        room = room_after(graph, graph_operand(graph, id, i), room);
    }
    return room;
}

// The event's instances are those from `first` on.
static void find_shared(Lowering *lowering, NodeId id, int32_t first, int32_t instance) {
    Plan *plan = lowering->plan;
    const Graph *graph = plan->graph;
    const int32_t reader = lowering->readers[id] - 1;
    if (reader == instance || !is_worked_out(graph, id) || plan->node_info.items[id].shared > 0) {
        return;
    }
    lowering->readers[id] = instance + 1;
    if (reader >= first && !graph_depends(graph, id, DEPENDS_SCRATCH) &&
        room_after(graph, id, LARGEST_REPEATED) < 0 &&
        (plan->tabled || lowering->shared.count < MOST_UNROLLED_SHARED)) {
        plan->node_info.items[id].shared = 1;
        VECTOR_PUSH(plan->arena, lowering->shared, id);
        return;
    }
    for (int i = 0; i < graph_node(graph, id)->count; i++) {
        find_shared(lowering, graph_operand(graph, id, i), first, instance);
    }
}

// Lets the parts that follow take the shared values from their cells, or stops them.
static void offer_shared(Lowering *lowering, bool offered) {
    for (size_t i = 0; i < lowering->shared.count; i++) {
        lowering->plan->node_info.items[lowering->shared.items[i]].shared =
            offered ? lowering->shared_cells.items[i] + 1 : 0;
    }
}

static void lower_shared(Lowering *lowering, const Event *event, int32_t first) {
    Plan *plan = lowering->plan;
    lowering->shared.count = 0;
    for (size_t i = 0; i < (size_t)event->symbol->elements * event->items; i++) {
        const Assignments *lists[] = {&event->actions[i].effects, &event->actions[i].tallies};
        for (size_t list = 0; list < COUNT_OF(lists); list++) {
            for (size_t k = 0; k < lists[list]->count; k++) {
                find_shared(lowering, lists[list]->items[k].value, first,
                            first + (int32_t)(i / event->items));
            }
        }
    }
    for (size_t i = 0; i < lowering->shared.count; i++) {
        if (i == lowering->shared_cells.count) {
            VECTOR_PUSH(plan->arena, lowering->shared_cells, plan_add_cell(plan, false));
        }
        VECTOR_PUSH(plan->arena, lowering->part,
                    (Assignment){lowering->shared_cells.items[i], lowering->shared.items[i]});
    }
    offer_shared(lowering, false);
    end_part(lowering);
    offer_shared(lowering, true);
}

static void lower_action(Lowering *lowering, const Action *action) {
    Plan *plan = lowering->plan;
    const Model *model = plan->model;
    for (size_t i = 0; i < action->effects.count; i++) {
        Assignment effect = action->effects.items[i];
        const NodeId copy = map_get(&model->agenda.copies, &effect.cell, sizeof effect.cell);
        if (copy != MAP_ABSENT) {
            const int32_t pair[] = {effect.cell, model_cell_index(model, copy)};
            plan_add_row(plan, &lowering->tables->copied, pair, sizeof pair);
            effect.cell = pair[1];
        }
        VECTOR_PUSH(plan->arena, lowering->part, effect);
    }
    VECTOR_APPEND(plan->arena, lowering->part, action->tallies);
    faults_add_checks(plan, &action->checks, &lowering->part);
    end_part(lowering);
}

// Returns the timer's leaf.
static NodeId add_timer(Lowering *lowering, int32_t instance, NodeId time) {
    Plan *plan = lowering->plan;
    const NodeId leaf = lowering->timers + (NodeId)lowering->tables->timers.count;
    VECTOR_PUSH(plan->arena, lowering->tables->timers, instance);
    plan_assign(plan, &plan->start, leaf, time);
    return leaf;
}

static void add_time(Lowering *lowering, int32_t instance, NodeId time) {
    Graph *graph = lowering->plan->graph;
    if (!time_is_fixed(graph, time)) {
        add_timer(lowering, instance, IF(LESS(NUMBER(EARLIEST), time), time, NUMBER(INFINITY)));
    } else if (graph_value(graph, time) > EARLIEST) {
        VECTOR_PUSH(graph->arena, lowering->entries, (Entry){graph_value(graph, time), instance});
    }
}

// When a periodic instance fires, once it has done so `firings` times.
static NodeId periodic_time(Graph *graph, const Trigger *trigger, NodeId firings) {
    return IF(AT_MOST(firings, trigger->last_firing),
              ADD(trigger->first, MULTIPLY(firings, trigger->period)), NUMBER(INFINITY));
}

// Enters an instance's times, and adds its conclusion. Returns the timer that this sets, or -1.
static int32_t lower_trigger(Lowering *lowering, const Event *event, const Trigger *trigger,
                             int32_t instance) {
    Plan *plan = lowering->plan;
    Graph *graph = plan->graph;
    const NodeId firings = ADD(trigger->firings, NODE_ONE);
    int32_t timer = -1;
    if (trigger->condition != NODE_NONE) {
        const int32_t pair[] = {model_cell_index(plan->model, trigger->pending), instance};
        plan_add_row(plan, &lowering->tables->conditions, pair, sizeof pair);
        plan_assign(plan, &lowering->part, trigger->pending, NODE_ZERO);
    } else if (trigger->first != NODE_NONE) {
        timer = (int32_t)lowering->tables->timers.count;
        const NodeId leaf = add_timer(lowering, instance, periodic_time(graph, trigger, NODE_ZERO));
        plan_assign(plan, &lowering->part, leaf,
                    event->once ? NUMBER(INFINITY) : periodic_time(graph, trigger, firings));
    } else if (event->once) {
        add_time(lowering, instance, schedule_first_after(plan, &trigger->times, NUMBER(EARLIEST)));
    } else {
        for (size_t i = 0; i < trigger->times.count; i++) {
            add_time(lowering, instance, trigger->times.items[i]);
        }
    }
    if (trigger->firings != plan->model->agenda.never_fired) {
        plan_assign(plan, &lowering->part, trigger->firings, firings);
    }
    end_part(lowering);
    return timer;
}

// Its instances are those from `first` on.
static void lower_event(Lowering *lowering, size_t number, int32_t first) {
    Plan *plan = lowering->plan;
    Tables *tables = lowering->tables;
    const Event *event = &plan->model->events.items[number];
    const int32_t count = (int32_t)event->symbol->elements;
    const AgendaEvent row = {first, first + count, (int32_t)tables->part_ends.count - 1,
                             (int32_t)event->items};
    plan_add_row(plan, &tables->events, &row, sizeof row);
    lower_shared(lowering, event, first);
    for (int32_t i = 0; i < count; i++) {
        const int32_t first_copied = (int32_t)tables->copied.count;
        for (size_t item = 0; item < event->items; item++) {
            lower_action(lowering, &event->actions[(size_t)i * event->items + item]);
        }
        const int32_t timer = lower_trigger(lowering, event, &event->triggers[i], first + i);
        const AgendaInstance own = {(int32_t)number, timer, first_copied,
                                    (int32_t)tables->copied.count};
        plan_add_row(plan, &tables->instances, &own, sizeof own);
    }
    offer_shared(lowering, false);
}

static int compare_entries(const void *left, const void *right) {
    const Entry *a = left;
    const Entry *b = right;
    return a->time == b->time ? a->instance - b->instance : a->time < b->time ? -1 : 1;
}

static void lower_timetable(Lowering *lowering) {
    Plan *plan = lowering->plan;
    VECTOR_PUSH(plan->arena, lowering->entries, (Entry){INFINITY, 0});
    const size_t count = lowering->entries.count;
    qsort(lowering->entries.items, count, sizeof(Entry), compare_entries);
    double *times = ARENA_NEW(plan->arena, double, count);
    for (size_t i = 0; i < count; i++) {
        times[i] = lowering->entries.items[i].time;
        VECTOR_PUSH(plan->arena, lowering->tables->timetable, lowering->entries.items[i].instance);
    }
    plan_define(plan, "AGENDA_TIMES", "%d", graph_table(plan->graph, times, count) + 1);
}

static void add_due_set(Plan *plan, size_t instances) {
    Text starts = {.arena = plan->arena};
    size_t cells = 0;
    int levels = 0;
    // Each level has a bit to spare, so that a search may start just past its last member.
    for (size_t size = instances; levels == 0 || size > 1; levels++) {
        size = size / DUE_RADIX + 1;
        text_printf(&starts, "%zu, ", cells);
        cells += size;
    }
    plan_add_leaves(plan, "DUE_SET", cells, 0, true);
    plan_define(plan, "DUE_LEVELS", "%d", levels);
    plan_define(plan, "DUE_STARTS", "%s", text_string(&starts));
}

static void add_table(Lowering *lowering, const char *name, const Integers *column, size_t stride) {
    VECTOR_PUSH(lowering->plan->arena, lowering->routine->tables,
                (PartTable){name, column->items, column->count, stride});
}

static void add_tables(Lowering *lowering) {
    const Tables *tables = lowering->tables;
    add_table(lowering, "AGENDA_EVENTS", &tables->events, 0);
    add_table(lowering, "AGENDA_INSTANCES", &tables->instances, 0);
    add_table(lowering, "AGENDA_PARTS", &tables->part_ends, 0);
    add_table(lowering, "AGENDA_COPIED", &tables->copied, 1);
    add_table(lowering, "AGENDA_TIMETABLE", &tables->timetable, 0);
    add_table(lowering, "AGENDA_TIMERS", &tables->timers, 0);
    add_table(lowering, "AGENDA_CONDITIONS", &tables->conditions, 2);
}

void agenda_lower(Plan *plan) {
    const Model *model = plan->model;
    const size_t timers = model->agenda.timers;
    Tables tables = {0};
    VECTOR_PUSH(plan->arena, tables.part_ends, 0);
    Lowering lowering = {
        .plan = plan,
        .tables = &tables,
        .timers = plan_add_leaves(plan, "TIMERS", 2 * timers, 0, true) + (NodeId)timers,
        .routine = routine_compile(
            plan, (Routine){.name = "actions", .reuse = REUSE_DRAWS, .in_parts = true})};
    node_info_update(plan);
    lowering.readers = ARENA_NEW(plan->arena, int32_t, plan->graph->nodes.count);
    int32_t instances = 0;
    for (size_t i = 0; i < model->events.count; i++) {
        lower_event(&lowering, i, instances);
        instances += (int32_t)model->events.items[i].symbol->elements;
    }
    // With `once`, a list of times has needed just one timer.
    while (tables.timers.count < timers) {
        add_timer(&lowering, 0, graph_literal(plan->graph, INFINITY));
    }
    lower_timetable(&lowering);
    add_tables(&lowering);
    add_due_set(plan, (size_t)instances);
    plan_add_working(plan, "CURSOR", true);
    VECTOR_PUSH(plan->arena, plan->stops, plan_add_leaf(plan, "UPCOMING", DEPENDS_EPOCH, 0, true));
    plan_define(plan, "TIMERS", "%zu", timers);
    plan_define(plan, "CONDITIONS", "%zu", tables.conditions.count / 2);
    plan_add_files(plan,
                   YAML_WORDS("model/table_access.cl", "model/agenda_rows.cl", "model/agenda.cl"));
}
