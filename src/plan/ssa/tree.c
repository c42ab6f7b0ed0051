// Lowers the exact method for a large model, with a dependency graph (as in Gibson and Bruck, 2000)
// and a tree of sums. The costly parts of rates are kept in cells by an incremental routine. For
// each channel the tables list the statements of that routine, and the strata, that its changes
// make stale. kernels/ssa/tree.cl describes the tables.
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/size.h"
#include "plan/ssa/slices.h"
#include "plan/ssa/ssa.h"

#include "ssa/record.cl"

// The strata whose rates an event makes stale.

typedef struct {
    Slice statements; // of the incremental routine
    int32_t strata;   // where the plan's tables list them, rising, and ending with -1
} Stale;

// Dense coupling would otherwise fill the memory with long lists.
enum { ROOMY_TABLES = 20000000, SHORT_LIST = 256 };

typedef struct {
    Plan *plan;
    const Routine *incremental;
    Slicer *slicer;
    Integers *readers; // by cell
    int32_t every_stratum;
    size_t most;  // that are worth listing
    bool *listed; // by stratum; all false between calls
} Dependencies;

static void add_reader(Dependencies *dependencies, const Routine *weights, size_t stratum) {
    for (size_t i = weights->strata[stratum]; i < weights->strata[stratum + 1]; i++) {
        const Statement *statement = &weights->statements.items[i];
        for (size_t k = 0; k < statement->count; k++) {
            const Atom *atom = &weights->atoms.items[statement->first + k];
            Integers *readers =
                atom->kind == ATOM_CELL ? &dependencies->readers[atom->index] : NULL;
            if (readers &&
                (readers->count == 0 || readers->items[readers->count - 1] != (int32_t)stratum)) {
                VECTOR_PUSH(dependencies->plan->arena, *readers, (int32_t)stratum);
            }
        }
    }
}

// `weights` gives the strata's rates, from the state and from what `incremental` keeps current.
static Dependencies *dependencies_create(Plan *plan, Routine *incremental, const Routine *weights) {
    const int32_t list = (int32_t)plan->tables.count;
    Dependencies *dependencies = ARENA_NEW(plan->arena, Dependencies, 1);
    *dependencies = (Dependencies){plan,
                                   incremental,
                                   slicer_create(plan, incremental),
                                   ARENA_NEW(plan->arena, Integers, plan->saved.count),
                                   list,
                                   weights->stratum_count / 2,
                                   ARENA_NEW(plan->arena, bool, weights->stratum_count)};
    for (size_t stratum = 0; stratum < weights->stratum_count; stratum++) {
        VECTOR_PUSH(plan->arena, plan->tables, (int32_t)stratum);
        add_reader(dependencies, weights, stratum);
    }
    VECTOR_PUSH(plan->arena, plan->tables, -1);
    return dependencies;
}

// Adds the strata that read the cell to the tables, unless that would take these beyond `end`.
static bool list_readers(Dependencies *dependencies, int cell, size_t end) {
    Plan *plan = dependencies->plan;
    const Integers *readers = &dependencies->readers[cell];
    if (plan->tables.count + readers->count > end) {
        return false;
    }
    for (size_t i = 0; i < readers->count; i++) {
        if (!dependencies->listed[readers->items[i]]) {
            dependencies->listed[readers->items[i]] = true;
            VECTOR_PUSH(plan->arena, plan->tables, readers->items[i]);
        }
    }
    return true;
}

// If they are many, all of them.
static int32_t list_strata(Dependencies *dependencies, const Channel *channel, Slice statements) {
    Plan *plan = dependencies->plan;
    const Routine *routine = dependencies->incremental;
    const size_t begin = plan->tables.count;
    const size_t end = begin + SHORT_LIST + (begin > ROOMY_TABLES ? 0 : dependencies->most);
    bool fits = true;
    for (size_t i = 0; fits && i < channel->changes.count; i++) {
        fits = list_readers(dependencies, channel->changes.items[i].cell, end);
    }
    for (int32_t i = statements.x; fits && i < statements.y; i++) {
        const Statement *statement = &routine->statements.items[routine->slices.items[i]];
        fits = list_readers(dependencies, statement->target.index, end);
    }
    for (size_t i = begin; i < plan->tables.count; i++) {
        dependencies->listed[plan->tables.items[i]] = false;
    }
    if (!fits) {
        plan->tables.count = begin;
        return dependencies->every_stratum;
    }
    qsort(plan->tables.items + begin, plan->tables.count - begin, sizeof(int32_t),
          number_compare_int32);
    VECTOR_PUSH(plan->arena, plan->tables, -1);
    return (int32_t)begin;
}

static Stale stale_after(Dependencies *dependencies, const Channel *channel) {
    const Slice statements =
        slicer_after(dependencies->slicer, channel->changes.items, channel->changes.count, NULL);
    return (Stale){statements, list_strata(dependencies, channel, statements)};
}

// The routines and the tables.

// A larger part of a rate is kept in a cell, and not worked out each time that its stratum is.
enum { LARGEST_WORKED = 48 };

static bool is_costly(Op op) {
    return op == OP_MOD || (op >= OP_SQRT && op <= OP_DOT) || op == OP_SEARCH;
}

// Returns the size of what is left of a rate's formula, once its costly parts are listed as kept.
static int find_kept(Plan *plan, NodeId id, uint8_t *sizes, Nodes *kept) {
    const Node node = *graph_node(plan->graph, id);
    if (sizes[id] != 0) {
        return sizes[id];
    }
    int size = 1;
    if (plan->node_info.items[id].moves) {
        for (int i = 0; i < node.count && !is_costly(node.op); i++) {
            size += find_kept(plan, graph_operand(plan->graph, id, i), sizes, kept);
        }
        if (is_costly(node.op) || size > LARGEST_WORKED) {
            VECTOR_PUSH(plan->arena, *kept, id);
            size = 1;
        }
    }
    sizes[id] = (uint8_t)size;
    return size;
}

// Compiles model_rates, for the kept parts and the trackers, and then model_weights.
static Dependencies *lower_rates(const Ssa *ssa) {
    Plan *plan = ssa->plan;
    node_info_update(plan);
    Routine rates = {"rates", .reuse = REUSE_EPOCH, .incremental = true, .assignments = ssa->after};
    Routine weights = {"weights", .reuse = REUSE_EPOCH, .strata = ssa->starts,
                       .stratum_count = ssa->strata};
    uint8_t *sizes = ARENA_NEW(plan->arena, uint8_t, plan->graph->nodes.count);
    for (size_t i = 0; i < ssa->count; i++) {
        find_kept(plan, ssa->candidates[i].weight, sizes, &rates.kept);
        VECTOR_PUSH(plan->arena, weights.outputs, ssa->candidates[i].weight);
    }
    Routine *compiled = routine_compile(plan, rates);
    return dependencies_create(plan, compiled, routine_compile(plan, weights));
}

static Routine *lower_exact(const Ssa *ssa) {
    Plan *plan = ssa->plan;
    const NodeId rate = plan_add_working(plan, "EXACT", true);
    Routine exact = {.name = "exact", .reuse = REUSE_EPOCH};
    for (size_t i = 0; i < ssa->count; i++) {
        if (ssa->candidates[i].exact != NODE_NONE) {
            plan_assign(plan, &exact.assignments, rate, ssa->candidates[i].exact);
        }
    }
    return routine_compile(plan, exact);
}

// Lays a stratum's counts side by side, so that one read from memory brings them all. A count
// belongs to the first stratum that takes from it, or else to the first that adds to it.
static void gather_counts(const Ssa *ssa) {
    Plan *plan = ssa->plan;
    const size_t cells = plan->model->cells.count;
    size_t *owners = ARENA_NEW(plan->arena, size_t, cells); // from 1
    for (int takes = 0; takes < 2; takes++) {
        for (size_t i = ssa->count; i-- > 0;) {
            const Channel *channel = ssa->candidates[i].channel;
            for (size_t k = 0; k < channel->changes.count; k++) {
                if ((channel->changes.items[k].change < 0) == takes) {
                    owners[channel->changes.items[k].cell] = (size_t)channel->stratum + 1;
                }
            }
        }
    }
    int *next = ARENA_NEW(plan->arena, int, ssa->strata + 2);
    for (size_t cell = 0; cell < cells; cell++) {
        next[owners[cell] + 1]++;
    }
    for (size_t owner = 1; owner <= ssa->strata; owner++) {
        next[owner] += next[owner - 1];
    }
    plan->model_slots = ARENA_NEW(plan->arena, int, cells);
    for (size_t cell = 0; cell < cells; cell++) {
        plan->model_slots[cell] = next[owners[cell]]++;
    }
}

enum { RECORD_LENGTH = sizeof(Record) / sizeof(int32_t) };

// A change that is missing adds 0 to a cell that this solver has no other use for.
static int2 change_of(const Ssa *ssa, const Channel *channel, size_t i) {
    const Change *changes = channel->changes.items;
    return i < channel->changes.count
               ? (int2){ssa->plan->model_slots[changes[i].cell], changes[i].change}
               : (int2){graph_node(ssa->plan->graph, ssa->choice)->tag, 0};
}

static void add_changes(const Ssa *ssa, const Channel *channel, Record *record) {
    Plan *plan = ssa->plan;
    const int2 first = change_of(ssa, channel, 0), second = change_of(ssa, channel, 1);
    record->changes = (int4){first.x, first.y, second.x, second.y};
    if (channel->changes.count > 2) {
        record->more_changes = (int32_t)plan->tables.count;
        for (size_t i = 2; i < channel->changes.count; i++) {
            const int2 change = change_of(ssa, channel, i);
            plan_add_row(plan, &plan->tables, &change, sizeof change);
        }
        VECTOR_PUSH(plan->arena, plan->tables, -1);
    }
}

// `nothing` is the place of an empty list.
static void add_strata(const Plan *plan, int32_t list, int32_t nothing, Record *record) {
    const int32_t *strata = &plan->tables.items[list];
    record->strata = (int2){strata[0], strata[0] < 0 ? -1 : strata[1]};
    record->more_strata = record->strata.y < 0 || strata[2] < 0 ? nothing : list + 2;
}

static void add_records(const Ssa *ssa, Dependencies *dependencies, Routine *exact) {
    Plan *plan = ssa->plan;
    Slicer *needed = slicer_create(plan, exact);
    int32_t next_exact = (int32_t)(exact->statements.count - exact->assignments.count);
    const int32_t nothing = dependencies->every_stratum + (int32_t)ssa->strata;
    for (size_t i = 0; i < ssa->count; i++) {
        const Candidate *candidate = &ssa->candidates[i];
        const Stale stale = stale_after(dependencies, candidate->channel);
        Record record = {.more_changes = nothing, .stale = stale.statements};
        add_strata(plan, stale.strata, nothing, &record);
        add_changes(ssa, candidate->channel, &record);
        if (candidate->exact != NODE_NONE) {
            record.exact = slicer_before(needed, next_exact, next_exact + 1);
            next_exact++;
        }
        memcpy(&plan->tables.items[i * RECORD_LENGTH], &record, sizeof record);
    }
}

void ssa_lower_tree(Ssa *ssa) {
    Plan *plan = ssa->plan;
    for (size_t i = 0; i < ssa->count * RECORD_LENGTH; i++) {
        VECTOR_PUSH(plan->arena, plan->tables, 0);
    }
    plan_define(plan, "STRATUM_STARTS", "%zu", plan->tables.count);
    for (size_t i = 0; i < ssa->strata; i++) {
        VECTOR_PUSH(plan->arena, plan->tables, (int32_t)ssa->starts[i]);
    }
    gather_counts(ssa);
    ssa_add_levels(plan, ssa->strata);
    Dependencies *dependencies = lower_rates(ssa);
    add_records(ssa, dependencies, lower_exact(ssa));
    plan_define(plan, "EVERY_STRATUM", "%d", dependencies->every_stratum);
}
