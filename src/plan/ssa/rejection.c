// Lowers the exact method for a model with many counts: see kernels/ssa/rejection.cl. One
// incremental routine keeps the groups' hazards, the loose counts and the trackers current. The
// tables say which of its statements each channel, and each end of an interval, makes stale.
#include <math.h>
#include <string.h>

#include "base/size.h"
#include "expr/build.h"
#include "plan/ssa/ceilings.h"
#include "plan/ssa/groups.h"
#include "plan/ssa/linear.h"
#include "plan/ssa/slices.h"

#include "ssa/rejection_rows.cl"

// There is room for this many tokens for each group.
enum { TOKENS_OF_A_GROUP = 6 };

// A change of unknown size, which is larger than any channel's.
enum { EITHER_WAY = INT32_MAX };

typedef VECTOR(Limit) Limits;

typedef struct {
    const Ssa *ssa;
    Plan *plan;
    ExitGroups groups;
    Ceilings ceilings;
    NodeId hazards; // the first of the cells of the groups, and of one more
    NodeId terms;   // the first of the cells of the ceilings' terms
    Routine *rates, *exact;
    Slicer *stale, *needed;
    Integers rival_cells; // of the hazards of the exits that have rivals, in order
    Integers exact_ends;  // by exit, in order: where its assignments to the true rates end
    Map factors;          // for linear_add_sums
    size_t limit_count;
    size_t most_changes;              // that an exit makes
    size_t simple_exits;              // that assistants can make
    Limits *limits;                   // by cell: those that it is the count of
    int32_t every_group, first_limit; // places in the tables
} Lowering;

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
        VECTOR_PUSH(plan->arena, lowering->rival_cells, ssa_cell_of(plan, cell));
    }
    return algebra_total(graph, parts, group->count);
}

static void lower_rates(Lowering *lowering) {
    Plan *plan = lowering->plan;
    const Ceilings *ceilings = &lowering->ceilings;
    Routine rates = {.name = "rates", .reuse = REUSE_EPOCH, .incremental = true};
    VECTOR_APPEND(plan->arena, rates.assignments, lowering->ssa->after);
    // The terms lie side by side, so that a sum of them needs no list.
    const NodeId terms = lowering->terms =
        plan_add_leaves(plan, "TERMS", ceilings->terms.count, 0, true);
    for (size_t i = 0; i < ceilings->terms.count; i++) {
        plan_assign(plan, &rates.assignments, terms + (NodeId)i, ceilings->terms.items[i]);
    }
    for (size_t i = 0; i < ceilings->counts.count; i++) {
        VECTOR_PUSH(plan->arena, rates.kept, ceilings->counts.items[i].count);
    }
    for (size_t i = 0; i < lowering->groups.all.count; i++) {
        const NodeId hazard = group_hazard(lowering, &lowering->groups.all.items[i], &rates);
        plan_assign(plan, &rates.assignments, lowering->hazards + (NodeId)i, hazard);
    }
    lowering->rates = routine_compile(plan, rates);
    for (size_t i = 0; i < ceilings->terms.count; i++) {
        plan->node_info.items[ceilings->terms.items[i]].home = ssa_cell_of(plan, terms + (NodeId)i);
    }
}

// Gives an exit's weight at the counts as they are, and its rate at the moment.
static void lower_exact(Lowering *lowering) {
    Plan *plan = lowering->plan;
    const NodeId at_counts = plan_add_working(plan, "AT_COUNTS", true);
    const NodeId rate = plan_add_working(plan, "EXACT", true);
    Routine exact = {.name = "exact", .reuse = REUSE_EPOCH};
    bool is_signed = false;
    for (size_t i = 0; i < lowering->groups.all.count; i++) {
        const ExitGroup *group = &lowering->groups.all.items[i];
        for (size_t k = 0; k < group->count; k++) {
            const Candidate *candidate = group->items[k].candidate;
            if (lowering->ceilings.is_loose[group->items[k].hazard]) {
                plan_assign(plan, &exact.assignments, at_counts, candidate->weight);
                is_signed |= !graph_has(plan->graph, candidate->weight, TRAIT_NONNEGATIVE);
            }
            if (candidate->exact != NODE_NONE) {
                plan_assign(plan, &exact.assignments, rate, candidate->exact);
            }
            VECTOR_PUSH(plan->arena, lowering->exact_ends, (int32_t)exact.assignments.count);
        }
    }
    plan_define(plan, "HAS_BOUNDS", "%d", exact.assignments.count > 0);
    plan_define(plan, "HAS_SIGNED_BOUNDS", "%d", is_signed);
    plan_define(plan, "EXITS", "%zu", lowering->ssa->count + 1);
    lowering->exact = routine_compile(plan, exact);
}

static void add_tokens(Lowering *lowering) {
    Plan *plan = lowering->plan;
    const size_t groups = lowering->groups.all.count;
    plan_define(plan, "GROUPS", "%zu", groups);
    plan_define(plan, "COUNTED", "%d", lowering->groups.counted);
    const char *const *names = YAML_WORDS("TOKEN_COUNT", "PLACES", "SPENT", "UNIT", "PER_UNIT",
                                          "OVERFLOWS", "WASTED", "TIGHTENED", "NARROWING");
    for (; *names; names++) {
        plan_add_working(plan, *names, true);
    }
    ssa_add_levels(plan, groups);
    lowering->hazards = plan_add_leaves(plan, "HAZARDS", groups + 1, 0, true);
    plan_add_leaves(plan, "HELD", groups + 1, 0, true);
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

// `also` are slots. Those that are the counts of groups are listed too.
static int32_t list_groups(const Lowering *lowering, Slice slice, Integers also) {
    Plan *plan = lowering->plan;
    const int32_t groups = (int32_t)lowering->groups.all.count;
    if (is_whole(slice)) {
        return lowering->every_group;
    }
    const size_t begin = plan->tables.count;
    for (int32_t i = slice.x; i < slice.y; i++) {
        const int32_t cell = target_of(lowering->rates, i) - ssa_cell_of(plan, lowering->hazards);
        if (cell >= 0 && cell < groups) {
            VECTOR_PUSH(plan->arena, plan->tables, cell);
        }
    }
    for (size_t i = 0; i < also.count; i++) {
        if (also.items[i] < lowering->groups.counted) {
            VECTOR_PUSH(plan->arena, plan->tables, also.items[i]);
        }
    }
    return end_list(plan, begin);
}

// Adds the upper or the lower limits that a change in a cell bears on.
static void list_limits(const Lowering *lowering, Change change, bool upper) {
    const Limits *limits = &lowering->limits[change.cell];
    for (size_t i = 0; i < limits->count; i++) {
        const Limit *it = &limits->items[i];
        const bool either_way = change.change == EITHER_WAY || it->direction == END_OF_DIVISOR;
        if ((it->direction == END_UPPER) == upper && (either_way || (change.change > 0) == upper)) {
            add_row(lowering->plan, it, sizeof *it);
        }
    }
}

// Adds to `changes` those of the sums of counts, if it `adds_sums`.
static Effects effects_of(const Lowering *lowering, Changes *changes, bool adds_sums,
                          Integers also) {
    Plan *plan = lowering->plan;
    Changes sums = {0};
    const Slice stale =
        slicer_after(lowering->stale, changes->items, changes->count, adds_sums ? &sums : NULL);
    VECTOR_APPEND(plan->arena, *changes, sums);
    Effects effects = {.stale = work_of(lowering->stale, stale)};
    effects.groups = list_groups(lowering, stale, also);
    if (is_whole(stale)) {
        effects.limits = lowering->first_limit;
        effects.limits_end = effects.limits + (int32_t)lowering->limit_count * LIMIT_LENGTH;
        return effects;
    }
    effects.limits = add_row(plan, NULL, 0);
    for (int upper = 0; upper < 2; upper++) {
        for (size_t i = 0; i < changes->count; i++) {
            list_limits(lowering, changes->items[i], upper);
        }
        for (int32_t i = stale.x; i < stale.y; i++) {
            list_limits(lowering, (Change){target_of(lowering->rates, i), EITHER_WAY}, upper);
        }
    }
    effects.limits_end = (int32_t)plan->tables.count;
    return effects;
}

// The lower ends come first, as in every run of them. An end that no hazard reads is left out.
static void add_limits(Lowering *lowering) {
    Plan *plan = lowering->plan;
    Limits limits = {0};
    const size_t counts = lowering->ceilings.counts.count;
    bool has_divisors = false;
    for (size_t i = 0; i < 2 * counts; i++) {
        const LooseCount *loose = &lowering->ceilings.counts.items[i % counts];
        const NodeId end = i < counts ? loose->ends.low : loose->ends.high;
        const int lower = loose->is_divisor ? END_OF_DIVISOR : END_LOWER;
        const Slice stale =
            slicer_after(lowering->stale, &(Change){ssa_cell_of(plan, end), 1}, 1, NULL);
        if (stale.x == stale.y) {
            continue;
        }
        Effects effects = {.stale = work_of(lowering->stale, stale)};
        effects.groups = list_groups(lowering, stale, (Integers){0});
        const int32_t count = ssa_cell_of(plan, loose->count);
        const Limit limit = {ssa_slot_of(plan, count), ssa_cell_of(plan, end),
                             i < counts ? lower : END_UPPER,
                             add_row(plan, &effects, sizeof effects)};
        VECTOR_PUSH(plan->arena, limits, limit);
        VECTOR_PUSH(plan->arena, lowering->limits[count], limit);
        has_divisors |= limit.direction == END_OF_DIVISOR;
        if (limit.direction < 0) {
            plan_assign(plan, &plan->start, end, graph_literal(plan->graph, INFINITY));
        }
    }
    lowering->limit_count = limits.count;
    lowering->first_limit = add_row(plan, limits.items, limits.count * sizeof(Limit));
    plan_define(plan, "LIMITS", "%zu", limits.count);
    plan_define(plan, "HAS_LOOSE_DIVISORS", "%d", has_divisors);
    plan_define(plan, "FIRST_LIMIT", "%d", lowering->first_limit);
}

// A change that is missing adds 0 to a cell that this solver has no other use for.
static CountChange change_of(const Lowering *lowering, const Changes *changes, size_t i) {
    const Plan *plan = lowering->plan;
    if (i >= changes->count) {
        return (CountChange){ssa_cell_of(plan, lowering->ssa->choice), 0};
    }
    return (CountChange){ssa_slot_of(plan, changes->items[i].cell), changes->items[i].change};
}

// Puts a group that gains first among the changes, and returns the slots of any others.
static Integers lead_with_gainer(const Lowering *lowering, Changes *changes) {
    Integers others = {0};
    bool is_led = false;
    for (size_t i = 0; i < changes->count; i++) {
        const Change change = changes->items[i];
        const int32_t slot = ssa_slot_of(lowering->plan, change.cell);
        if (change.change > 0 && is_led) {
            VECTOR_PUSH(lowering->plan->arena, others, slot);
        } else if (change.change > 0 && slot < lowering->groups.counted) {
            changes->items[i] = changes->items[0];
            changes->items[0] = change;
            is_led = true;
        }
    }
    return others;
}

// The slot of the hazard after the last group's, which is 1. The rate that it holds is 0.
static int32_t slot_of_one(const Lowering *lowering) {
    return ssa_cell_of(lowering->plan, lowering->hazards + (NodeId)lowering->groups.all.count);
}

// See Exit. A guard whose cells are the same is always tripped, or never.
static Guard guard_of(const Lowering *lowering, const Exit *exit) {
    const Plan *plan = lowering->plan;
    const Effects *effects = &exit->effects;
    const int32_t one = slot_of_one(lowering);
    const int32_t limits = (effects->limits_end - effects->limits) / LIMIT_LENGTH;
    Limit limit = {0};
    if (limits == 1) {
        memcpy(&limit, &plan->tables.items[effects->limits], sizeof limit);
    }
    bool is_simple =
        !effects->groups && !effects->changes && limits <= 1 && limit.direction != END_OF_DIVISOR;
    for (int32_t i = effects->stale.begin; is_simple && i < effects->stale.end; i++) {
        const int32_t term = target_of(lowering->rates, i) - ssa_cell_of(plan, lowering->terms);
        is_simple = term >= 0 && (size_t)term < lowering->ceilings.terms.count;
    }
    for (int i = 0; is_simple && limits == 1 && i < CHANGES_IN_AN_EXIT; i++) {
        const CountChange change = exit->changes[i];
        if (change.cell == limit.count) {
            return change.amount > 0 ? (Guard){limit.count, limit.end, change.amount}
                                     : (Guard){limit.end, limit.count, -change.amount};
        }
    }
    return (Guard){one, one, !is_simple || limits > 0};
}

// `number` counts the exits of all the groups in order.
static Exit exit_of(Lowering *lowering, const GroupExit *source, size_t number) {
    const Channel *channel = source->candidate->channel;
    Plan *plan = lowering->plan;
    Changes changes = {0};
    VECTOR_APPEND(plan->arena, changes, channel->changes);
    const Integers gainers = lead_with_gainer(lowering, &changes);
    // A sum that single precision has to round would drift.
    Exit exit = {
        .effects = effects_of(lowering, &changes, plan->closed || !plan_is_single(plan), gainers)};
    const size_t begin = plan->tables.count;
    for (size_t i = 0; i < size_max(changes.count, CHANGES_IN_AN_EXIT); i++) {
        const CountChange change = change_of(lowering, &changes, i);
        if (i < CHANGES_IN_AN_EXIT) {
            exit.changes[i] = change;
        } else {
            plan_add_row(plan, &plan->tables, &change, sizeof change);
        }
    }
    exit.effects.changes = end_list(plan, begin);
    exit.guard = guard_of(lowering, &exit);
    lowering->most_changes = size_max(lowering->most_changes, changes.count);
    const Routine *exact = lowering->exact;
    const int32_t first = (int32_t)(exact->statements.count - exact->assignments.count);
    const int32_t *ends = &lowering->exact_ends.items[number];
    exit.exact =
        work_of(lowering->needed,
                slicer_before(lowering->needed, first + (number ? ends[-1] : 0), first + *ends));
    if (lowering->ceilings.is_loose[source->hazard] && source->candidate->exact == NODE_NONE) {
        exit.sums = add_row(plan, NULL, 0);
        exit.sums_end =
            exit.sums + SUM_LENGTH * linear_add_sums(&lowering->ceilings, source->hazard,
                                                     slot_of_one(lowering), &lowering->factors);
    }
    lowering->simple_exits += (exit.guard.greater != exit.guard.lesser || exit.guard.rise == 0) &&
                              (exit.exact.begin == exit.exact.end || exit.sums != exit.sums_end);
    return exit;
}

// If all that the exit does is to move one individual from its group to another count, this gives
// that count's slot, and otherwise -1.
static int32_t passage_of(const Exit *exit, int32_t group) {
    const Effects *effects = &exit->effects;
    const int gain = exit->changes[1].amount > 0;
    const CountChange from = exit->changes[!gain], to = exit->changes[gain];
    const bool is_plain = exit->exact.begin == exit->exact.end &&
                          effects->stale.begin == effects->stale.end && !effects->groups &&
                          effects->limits == effects->limits_end && exit->changes[2].amount == 0;
    return is_plain && from.cell == group && from.amount == -1 && to.amount == 1 ? to.cell : -1;
}

static void add_exits(Lowering *lowering) {
    Plan *plan = lowering->plan;
    VECTOR(Rivals) all_rivals = {0};
    size_t rival = 0;
    int32_t spare = (int32_t)lowering->groups.all.count;
    const size_t targets = (size_t)add_row(plan, NULL, 0);
    const int32_t counted = lowering->groups.counted;
    plan_define(plan, "TARGETS", "%zu", targets);
    for (size_t i = 0; i < lowering->groups.all.count; i++) {
        const Target none = {ssa_cell_of(plan, lowering->ssa->go), spare};
        plan_add_row(plan, &plan->tables, &none, sizeof none);
    }
    for (size_t i = 0, number = 0; i < lowering->groups.all.count; i++) {
        const ExitGroup *group = &lowering->groups.all.items[i];
        const size_t count = group->count;
        const Rivals rivals = {(int32_t)count, count > 1 ? lowering->rival_cells.items[rival] : 0,
                               spare, 0};
        rival += count > 1 ? count : 0;
        VECTOR_PUSH(plan->arena, all_rivals, rivals);
        for (size_t k = 0; k < count; k++) {
            const Exit exit = exit_of(lowering, &group->items[k], number++);
            const int32_t cell = passage_of(&exit, (int32_t)i);
            if ((int32_t)i < counted && count == 1 && cell >= 0) {
                const Target target = {cell, cell < counted ? cell : counted};
                memcpy(&plan->tables.items[targets + 2 * i], &target, sizeof target);
            }
            const size_t row = k == 0 ? i : (size_t)spare++;
            memcpy(&plan->tables.items[row * EXIT_LENGTH], &exit, sizeof exit);
        }
    }
    plan_define(plan, "EXIT_CHANGES", "%zu",
                size_min(size_max(lowering->most_changes, 1), CHANGES_IN_AN_EXIT));
    plan_define(plan, "MOSTLY_SIMPLE", "%d",
                4 * lowering->simple_exits >= 3 * lowering->ssa->count);
    plan_define(plan, "RIVALS", "%d",
                add_row(plan, all_rivals.items, all_rivals.count * sizeof(Rivals)));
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
        const Integers slot = {.items = &(int32_t){ssa_slot_of(plan, cell)}, .count = 1};
        const Effects effects = effects_of(lowering, &change, false, slot);
        const int32_t place = add_row(plan, &effects, sizeof effects);
        plan->tables.items[first + (size_t)ssa_slot_of(plan, cell)] = place;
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
}

void ssa_lower_rejection(Ssa *ssa) {
    Plan *plan = ssa->plan;
    Lowering lowering = {
        .ssa = ssa, .plan = plan, .groups = groups_create(ssa), .factors = {.arena = plan->arena}};
    add_tokens(&lowering);
    const Readers hazards = hazards_of(&lowering);
    lowering.ceilings = ceilings_create(plan, &hazards);
    lower_rates(&lowering);
    lower_exact(&lowering);
    lowering.stale = slicer_create(plan, lowering.rates);
    lowering.needed = slicer_create(plan, lowering.exact);
    lowering.limits = ARENA_NEW(plan->arena, Limits, plan->saved.count);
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
