// Lowers the exact method for a large model. kernels/ssa/tree.cl describes the tables.
#include "plan/slices.h"
#include "plan/ssa.h"

typedef struct {
    const Ssa *ssa;
    int first_rate;
    int32_t *strata; // by candidate
    Routine *rates;
    Slice every_stratum;
} Tree;

static int32_t add_entry(Plan *plan, size_t value) {
    VECTOR_PUSH(plan->arena, plan->tables, (int32_t)value);
    return (int32_t)plan->tables.count - 1;
}

// The levels of sums, from the strata up, each padded with zeros to whole nodes.
static void add_levels(const Ssa *ssa) {
    Plan *plan = ssa->plan;
    Text starts = {.arena = plan->arena};
    int levels = 0;
    for (size_t size = ssa->strata; levels == 0 || size > 1; levels++) {
        size = (size + SSA_FAN_OUT - 1) / SSA_FAN_OUT;
        text_printf(&starts, "%zu, ", plan->saved.count);
        for (size_t i = 0; i < size * SSA_FAN_OUT; i++) {
            plan_add_cell(plan, true);
        }
    }
    plan_define(plan, "LEVELS", "%d", levels);
    plan_define(plan, "LEVEL_STARTS", "%s", text_string(&starts));
}

// Lists the strata whose rates a slice assigns. The rates come in order, so they do too.
static Slice list_strata(const Tree *tree, Slice slice) {
    Plan *plan = tree->ssa->plan;
    if (slice.begin == 0) {
        return tree->every_stratum;
    }
    const int32_t begin = (int32_t)plan->tables.count;
    int32_t last = -1;
    for (int32_t i = slice.begin; i < slice.end; i++) {
        const int rate = tree->rates->statements.items[tree->rates->slices.items[i]].target.index -
                         tree->first_rate;
        if (rate >= 0 && rate < (int)tree->ssa->count && tree->strata[rate] != last) {
            last = tree->strata[rate];
            add_entry(plan, (size_t)last);
        }
    }
    return (Slice){begin, (int32_t)plan->tables.count};
}

static int32_t add_record(const Tree *tree, const Channel *channel, Slice stale, Slice exact) {
    Plan *plan = tree->ssa->plan;
    const Slice slices[] = {exact, stale, list_strata(tree, stale)};
    const int32_t record = (int32_t)plan->tables.count;
    for (size_t i = 0; i < COUNT_OF(slices); i++) {
        add_entry(plan, (size_t)slices[i].begin);
        add_entry(plan, (size_t)slices[i].end);
    }
    add_entry(plan, channel->changes.count);
    for (size_t i = 0; i < channel->changes.count; i++) {
        add_entry(plan, (size_t)channel->changes.items[i].cell);
        VECTOR_PUSH(plan->arena, plan->tables, channel->changes.items[i].change);
    }
    return record;
}

static void add_tables(Tree *tree, Routine *exact) {
    const Ssa *ssa = tree->ssa;
    Plan *plan = ssa->plan;
    for (size_t i = 0; i <= ssa->strata; i++) {
        add_entry(plan, ssa->starts[i]);
    }
    const size_t records = plan->tables.count;
    for (size_t i = 0; i < ssa->count; i++) {
        add_entry(plan, 0);
    }
    tree->every_stratum.begin = (int32_t)plan->tables.count;
    for (size_t i = 0; i < ssa->strata; i++) {
        tree->every_stratum.end = add_entry(plan, i) + 1;
    }
    Slicer *stale = slicer_create(plan, tree->rates);
    Slicer *needed = slicer_create(plan, exact);
    int32_t next_exact = (int32_t)(exact->statements.count - exact->assignments.count);
    for (size_t i = 0; i < ssa->count; i++) {
        const Channel *channel = ssa->candidates[i].channel;
        const Slice check = ssa->candidates[i].exact == NODE_NONE
                                ? (Slice){0}
                                : slicer_before(needed, next_exact++);
        const Slice update = slicer_after(stale, channel->changes.items, channel->changes.count);
        const int32_t record = add_record(tree, channel, update, check);
        plan->tables.items[records + i] = record;
    }
    plan_define(plan, "STRATA", "%zu", ssa->strata);
    plan_define(plan, "RECORDS", "%zu", records);
    plan_define(plan, "EVERY_STRATUM", "%d", tree->every_stratum.begin);
}

void ssa_lower_tree(Ssa *ssa) {
    Plan *plan = ssa->plan;
    const NodeId exact_rate = plan_add_leaf(plan, "EXACT", DEPENDS_SCRATCH, 0, true);
    Tree tree = {.ssa = ssa,
                 .first_rate = (int)plan->saved.count,
                 .strata = ARENA_NEW(plan->arena, int32_t, ssa->count)};
    Routine rates = {.name = "rates", .reuse = REUSE_EPOCH, .incremental = true};
    Routine exact = {.name = "exact", .reuse = REUSE_EPOCH};
    for (size_t i = 0; i < ssa->count; i++) {
        const Candidate *candidate = &ssa->candidates[i];
        tree.strata[i] = (int32_t)candidate->channel->stratum;
        VECTOR_PUSH(plan->arena, rates.assignments,
                    (Assignment){plan_add_cell(plan, true), candidate->weight});
        if (candidate->exact != NODE_NONE) {
            plan_assign(plan, &exact.assignments, exact_rate, candidate->exact);
        }
    }
    for (size_t i = 0; i < ssa->after.count; i++) {
        VECTOR_PUSH(plan->arena, rates.assignments, ssa->after.items[i]);
    }
    add_levels(ssa);
    tree.rates = routine_compile(plan, rates);
    add_tables(&tree, routine_compile(plan, exact));
    plan_define(plan, "FIRST_RATE", "%d", tree.first_rate);
    plan_define(plan, "FIRE_FAULTS", "1");
    plan_define(plan, "UNROLL_STEPS", "0");
    plan->widest = 1;
    VECTOR_PUSH(plan->arena, plan->files, "ssa/tree.cl");
}
