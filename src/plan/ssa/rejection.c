// Lowers the exact method for a model with many counts: see kernels/ssa/rejection.cl. One
// incremental routine keeps the groups' hazards, the loose counts and the trackers current. The
// tables say which of its statements each channel, and each end of an interval, makes stale.
#include <math.h>
#include <string.h>

#include "base/size.h"
#include "expr/build.h"
#include "plan/ssa/ceilings.h"
#include "plan/ssa/groups.h"
#include "plan/ssa/slices.h"

#include "ssa/rejection_rows.cl"

// There is room for this many tokens for each group.
enum { TOKENS_OF_A_GROUP = 6, EXIT_LENGTH = sizeof(Exit) / sizeof(int32_t) };

// A change of unknown size, which is larger than any channel's.
enum { EITHER_WAY = INT32_MAX };

typedef struct {
    const Ssa *ssa;
    Plan *plan;
    ExitGroups groups;
    Ceilings ceilings;
    NodeId hazards; // the first of two cells for each group: its hazard, and the rate that it holds
    Routine *rates, *exact;
    Slicer *stale, *needed;
    Integers rival_cells; // of the hazards of the exits that have rivals, in order
    Integers exact_ends;  // by exit, in order: where its assignments to the true rates end
    Integers *limits;     // by cell: the places of those that it is the count of
    int32_t every_group, every_limit; // lists
} Lowering;

static int32_t cell_of(const Plan *plan, NodeId id) {
    const Node *node = graph_node(plan->graph, id);
    return node->op == OP_CELL ? node->tag : plan->node_info.items[id].home;
}

// Only the model's own cells are laid out in another order.
static int32_t slot_of(const Plan *plan, int32_t cell) {
    return (size_t)cell < plan->model->cells.count ? plan->model_slots[cell] : cell;
}

// The routines.

static Readers hazards_of(const Lowering *lowering) {
    Readers readers = {0};
    for (size_t i = 0; i < lowering->groups.all.count; i++) {
        const ExitGroup *group = &lowering->groups.all.items[i];
        for (size_t k = 0; k < group->count; k++) {
            VECTOR_PUSH(lowering->plan->arena, readers,
                        (Reader){group->items[k].hazard, (int32_t)i});
        }
    }
    return readers;
}

// A negative hazard must not hide in a sum with its rivals, so there it becomes NaN.
static NodeId group_hazard(Lowering *lowering, const ExitGroup *group, Routine *rates) {
    Plan *plan = lowering->plan;
    Graph *graph = plan->graph;
    NodeId *parts = ARENA_NEW(plan->arena, NodeId, group->count);
    for (size_t k = 0; k < group->count; k++) {
        NodeId hazard = group->items[k].hazard;
        if (lowering->ceilings.is_loose[hazard]) {
            hazard = ceiling_of(&lowering->ceilings, hazard);
        }
        if (group->count == 1) {
            return hazard;
        }
        const bool is_signed = !graph_has(graph, hazard, TRAIT_NONNEGATIVE);
        parts[k] = is_signed ? IF(LESS(hazard, NODE_ZERO), NUMBER(NAN), hazard) : hazard;
        const NodeId cell = plan_add_working(plan, NULL, true);
        plan_assign(plan, &rates->assignments, cell, parts[k]);
        VECTOR_PUSH(plan->arena, lowering->rival_cells, cell_of(plan, cell));
    }
    return algebra_total(graph, parts, group->count);
}

static void lower_rates(Lowering *lowering) {
    Plan *plan = lowering->plan;
    const Ceilings *ceilings = &lowering->ceilings;
    Routine rates = {.name = "rates", .reuse = REUSE_EPOCH, .incremental = true};
    VECTOR_APPEND(plan->arena, rates.assignments, lowering->ssa->after);
    VECTOR_APPEND(plan->arena, rates.kept, ceilings->terms);
    for (size_t i = 0; i < ceilings->counts.count; i++) {
        VECTOR_PUSH(plan->arena, rates.kept, ceilings->counts.items[i].count);
    }
    for (size_t i = 0; i < lowering->groups.all.count; i++) {
        const NodeId hazard = group_hazard(lowering, &lowering->groups.all.items[i], &rates);
        plan_assign(plan, &rates.assignments, lowering->hazards + 2 * (NodeId)i, hazard);
    }
    lowering->rates = routine_compile(plan, rates);
}

// Gives an exit's weight at the counts as they are, and its rate at the moment.
static void lower_exact(Lowering *lowering) {
    Plan *plan = lowering->plan;
    const NodeId at_counts = plan_add_working(plan, "AT_COUNTS", true);
    const NodeId rate = plan_add_working(plan, "EXACT", true);
    Routine exact = {.name = "exact", .reuse = REUSE_EPOCH};
    for (size_t i = 0; i < lowering->groups.all.count; i++) {
        const ExitGroup *group = &lowering->groups.all.items[i];
        for (size_t k = 0; k < group->count; k++) {
            const Candidate *candidate = group->items[k].candidate;
            if (lowering->ceilings.is_loose[group->items[k].hazard]) {
                plan_assign(plan, &exact.assignments, at_counts, candidate->weight);
            }
            if (candidate->exact != NODE_NONE) {
                plan_assign(plan, &exact.assignments, rate, candidate->exact);
            }
            VECTOR_PUSH(plan->arena, lowering->exact_ends, (int32_t)exact.assignments.count);
        }
    }
    plan_define(plan, "HAS_BOUNDS", "%d", exact.assignments.count > 0);
    lowering->exact = routine_compile(plan, exact);
}

static void add_tokens(Lowering *lowering) {
    Plan *plan = lowering->plan;
    const size_t groups = lowering->groups.all.count;
    plan_define(plan, "GROUPS", "%zu", groups);
    plan_define(plan, "COUNTED", "%d", lowering->groups.counted);
    const char *const *names = YAML_WORDS("TOKEN_COUNT", "SPENT", "UNIT", "PER_UNIT", "OVERFLOWS",
                                          "WASTED", "TIGHTENED", "NARROWING");
    for (; *names; names++) {
        plan_add_working(plan, *names, true);
    }
    ssa_add_levels(plan, groups);
    lowering->hazards = plan_add_leaves(plan, "HAZARDS", 2 * groups, 0, true);
    const size_t tokens = size_round_up(TOKENS_OF_A_GROUP * groups + 32, 4);
    const size_t bytes = groups <= UINT16_MAX ? sizeof(uint16_t) : sizeof(uint32_t);
    plan_define(plan, "MOST_TOKENS", "%zu", tokens);
    plan_define(plan, "TOKEN_TYPE", bytes == sizeof(uint16_t) ? "ushort" : "uint");
    plan_add_leaves(plan, "TOKENS", tokens * bytes / precision_bytes(plan->options.precision), 0,
                    true);
}

// The tables.

static int32_t add_row(Plan *plan, const void *row, size_t bytes) {
    // A GPU reads four items at a time.
    while (plan->tables.count % 4 != 0) {
        VECTOR_PUSH(plan->arena, plan->tables, 0);
    }
    const int32_t place = (int32_t)plan->tables.count;
    plan_add_row(plan, &plan->tables, row, bytes);
    return place;
}

// Ends the list that began at `begin`.
static int32_t end_list(Plan *plan, size_t begin) {
    if (plan->tables.count == begin) {
        return 0;
    }
    VECTOR_PUSH(plan->arena, plan->tables, -1);
    return (int32_t)begin;
}

static Work work_of(Slicer *slicer, Slice slice) {
    return (Work){slice.x, slice.y, slicer_share(slicer, slice)};
}

// The slice that is the whole routine.
static bool is_whole(Slice slice) {
    return slice.x == 0 && slice.y > 0;
}

static int32_t target_of(const Routine *routine, int32_t item) {
    return routine->statements.items[routine->slices.items[item]].target.index;
}

// `also` is a slot. If it is the count of a group, that is listed too.
static int32_t list_groups(const Lowering *lowering, Slice slice, int32_t also) {
    Plan *plan = lowering->plan;
    const int32_t groups = (int32_t)lowering->groups.all.count;
    if (is_whole(slice)) {
        return lowering->every_group;
    }
    const size_t begin = plan->tables.count;
    for (int32_t i = slice.x; i < slice.y; i++) {
        const int32_t cell = target_of(lowering->rates, i) - cell_of(plan, lowering->hazards);
        if (cell >= 0 && cell < 2 * groups) {
            VECTOR_PUSH(plan->arena, plan->tables, cell / 2);
        }
    }
    if (also < lowering->groups.counted) {
        VECTOR_PUSH(plan->arena, plan->tables, also);
    }
    return end_list(plan, begin);
}

static int32_t list_limits(const Lowering *lowering, const Changes *changes, Slice slice) {
    Plan *plan = lowering->plan;
    if (is_whole(slice)) {
        return lowering->every_limit;
    }
    const size_t begin = plan->tables.count;
    for (size_t i = 0; i < changes->count; i++) {
        const Change change = changes->items[i];
        const Integers *limits = &lowering->limits[change.cell];
        for (size_t k = 0; k < limits->count; k++) {
            const int32_t *row = &plan->tables.items[limits->items[k]];
            const int direction = row[offsetof(Limit, direction) / sizeof *row];
            if (change.change == EITHER_WAY || (change.change > 0) == (direction > 0)) {
                VECTOR_PUSH(plan->arena, plan->tables, limits->items[k]);
            }
        }
    }
    for (int32_t i = slice.x; i < slice.y; i++) {
        VECTOR_APPEND(plan->arena, plan->tables, lowering->limits[target_of(lowering->rates, i)]);
    }
    return end_list(plan, begin);
}

// Adds to `changes` those of the sums of counts, if it `adds_sums`.
static Effects effects_of(const Lowering *lowering, Changes *changes, bool adds_sums,
                          int32_t also) {
    Changes sums = {0};
    const Slice stale =
        slicer_after(lowering->stale, changes->items, changes->count, adds_sums ? &sums : NULL);
    VECTOR_APPEND(lowering->plan->arena, *changes, sums);
    Effects effects = {.stale = work_of(lowering->stale, stale)};
    effects.groups = list_groups(lowering, stale, also);
    effects.limits = list_limits(lowering, changes, stale);
    return effects;
}

// An end that no hazard reads is left out.
static void add_limits(Lowering *lowering) {
    Plan *plan = lowering->plan;
    VECTOR(Limit) limits = {0};
    for (size_t i = 0; i < 2 * lowering->ceilings.counts.count; i++) {
        const LooseCount *loose = &lowering->ceilings.counts.items[i / 2];
        const NodeId end = i % 2 ? loose->ends.high : loose->ends.low;
        const Slice stale =
            slicer_after(lowering->stale, &(Change){cell_of(plan, end), 1}, 1, NULL);
        if (stale.x == stale.y) {
            continue;
        }
        const Limit limit = {cell_of(plan, loose->count),
                             cell_of(plan, end),
                             work_of(lowering->stale, stale),
                             list_groups(lowering, stale, INT32_MAX),
                             i % 2 ? 1 : -1,
                             0};
        VECTOR_PUSH(plan->arena, limits, limit);
        if (limit.direction < 0) {
            plan_assign(plan, &plan->start, end, graph_literal(plan->graph, INFINITY));
        }
    }
    plan_define(plan, "LIMITS", "%zu", limits.count);
    plan_define(plan, "FIRST_LIMIT", "%d", add_row(plan, NULL, 0));
    Integers all = {0};
    for (size_t i = 0; i < limits.count; i++) {
        Limit limit = limits.items[i];
        Integers *of_count = &lowering->limits[limit.count];
        limit.count = slot_of(plan, limit.count);
        const int32_t place = add_row(plan, &limit, sizeof limit);
        VECTOR_PUSH(plan->arena, *of_count, place);
        VECTOR_PUSH(plan->arena, all, place);
    }
    const size_t begin = plan->tables.count;
    VECTOR_APPEND(plan->arena, plan->tables, all);
    lowering->every_limit = end_list(plan, begin);
}

// A change that is missing adds 0 to a cell that this solver has no other use for.
static CountChange change_of(const Lowering *lowering, const Changes *changes, size_t i) {
    const Plan *plan = lowering->plan;
    if (i >= changes->count) {
        return (CountChange){cell_of(plan, lowering->ssa->choice), 0};
    }
    return (CountChange){slot_of(plan, changes->items[i].cell), changes->items[i].change};
}

// `number` counts the exits of all the groups in order.
static Exit exit_of(const Lowering *lowering, const Channel *channel, size_t number) {
    Plan *plan = lowering->plan;
    Changes changes = {0};
    VECTOR_APPEND(plan->arena, changes, channel->changes);
    // A sum that single precision has to round would drift.
    Effects effects =
        effects_of(lowering, &changes, plan->closed || !plan_is_single(plan), INT32_MAX);
    const size_t begin = plan->tables.count;
    for (size_t i = 2; i < changes.count; i++) {
        const CountChange change = change_of(lowering, &changes, i);
        plan_add_row(plan, &plan->tables, &change, sizeof change);
    }
    effects.changes = end_list(plan, begin);
    const Routine *exact = lowering->exact;
    const int32_t first = (int32_t)(exact->statements.count - exact->assignments.count);
    const int32_t *ends = &lowering->exact_ends.items[number];
    effects.exact =
        work_of(lowering->needed,
                slicer_before(lowering->needed, first + (number ? ends[-1] : 0), first + *ends));
    const bool is_idle = effects.exact.begin == effects.exact.end &&
                         effects.stale.begin == effects.stale.end && effects.changes == 0 &&
                         effects.limits == 0;
    return (Exit){.first = change_of(lowering, &changes, 0),
                  .second = change_of(lowering, &changes, 1),
                  .effects = is_idle ? 0 : add_row(plan, &effects, sizeof effects)};
}

static void add_exits(const Lowering *lowering) {
    Plan *plan = lowering->plan;
    const int32_t *rival_cell = lowering->rival_cells.items;
    int32_t spare = (int32_t)lowering->groups.all.count;
    const size_t targets = plan->tables.count;
    plan_define(plan, "TARGETS", "%zu", targets);
    for (size_t i = 0; i < lowering->groups.all.count; i++) {
        VECTOR_PUSH(plan->arena, plan->tables, cell_of(plan, lowering->ssa->go));
    }
    for (size_t i = 0, number = 0; i < lowering->groups.all.count; i++) {
        const ExitGroup *group = &lowering->groups.all.items[i];
        const size_t count = group->count;
        const int32_t rivals = count > 1 ? (int32_t)plan->tables.count : 0;
        for (size_t k = 0; count > 1 && k <= count; k++) {
            const int32_t exit = k == 0 ? (int32_t)i : spare + (int32_t)k - 1;
            const Rival rival = k < count ? (Rival){*rival_cell++, exit} : (Rival){0, -1};
            plan_add_row(plan, &plan->tables, &rival, sizeof rival);
        }
        for (size_t k = 0; k < count; k++) {
            Exit exit = exit_of(lowering, group->items[k].candidate->channel, number++);
            exit.rivals = rivals;
            if (!rivals && !exit.effects && exit.first.cell == (int32_t)i &&
                exit.first.amount == -1 && exit.second.amount == 1 &&
                exit.first.cell < lowering->groups.counted) {
                plan->tables.items[targets + i] = exit.second.cell;
            }
            const size_t row = k == 0 ? i : (size_t)spare++;
            memcpy(&plan->tables.items[row * EXIT_LENGTH], &exit, sizeof exit);
        }
    }
    plan_define(plan, "HAS_RIVALS", "%d", lowering->rival_cells.count > 0);
}

// For solver_touch: the place of each count's Effects, by its slot.
static void add_touches(const Lowering *lowering) {
    Plan *plan = lowering->plan;
    const size_t first = plan->tables.count;
    plan_define(plan, "TOUCHES", "%zu", first);
    for (size_t cell = 0; cell < plan->model->cells.count; cell++) {
        VECTOR_PUSH(plan->arena, plan->tables, 0);
    }
    for (int cell = 0; cell < (int)plan->model->cells.count; cell++) {
        Changes change = {.items = &(Change){cell, EITHER_WAY}, .count = 1};
        const Effects effects = effects_of(lowering, &change, false, slot_of(plan, cell));
        const int32_t place = add_row(plan, &effects, sizeof effects);
        plan->tables.items[first + (size_t)slot_of(plan, cell)] = place;
    }
}

static void add_common_lists(Lowering *lowering) {
    Plan *plan = lowering->plan;
    const size_t groups = lowering->groups.all.count;
    lowering->every_group = (int32_t)plan->tables.count;
    for (size_t i = 0; i < groups; i++) {
        VECTOR_PUSH(plan->arena, plan->tables, (int32_t)i);
    }
    VECTOR_PUSH(plan->arena, plan->tables, -1);
    const Effects none = {0};
    plan_define(plan, "NO_EFFECTS", "%d", add_row(plan, &none, sizeof none));
}

void ssa_lower_rejection(Ssa *ssa) {
    Plan *plan = ssa->plan;
    Lowering lowering = {.ssa = ssa, .plan = plan, .groups = groups_create(ssa)};
    add_tokens(&lowering);
    const Readers hazards = hazards_of(&lowering);
    lowering.ceilings = ceilings_create(plan, &hazards);
    lower_rates(&lowering);
    lower_exact(&lowering);
    lowering.stale = slicer_create(plan, lowering.rates);
    lowering.needed = slicer_create(plan, lowering.exact);
    lowering.limits = ARENA_NEW(plan->arena, Integers, plan->saved.count);
    for (size_t i = 0; i < (ssa->count + 1) * EXIT_LENGTH; i++) {
        VECTOR_PUSH(plan->arena, plan->tables, 0);
    }
    add_common_lists(&lowering);
    const Slice whole = {0, (int32_t)lowering.rates->statements.count};
    plan_define(plan, "ALL_RATES", "(Work){0, %d, %d}", whole.y,
                slicer_share(lowering.stale, whole));
    plan->takes_assistants = true;
    add_limits(&lowering);
    add_exits(&lowering);
    if (ssa->has_touches) {
        add_touches(&lowering);
    }
}
