// A slice may hold too much, and is the whole routine if it would be long, but it never leaves out
// a reader. A sum of counts whose changes cancel is not stale, and nor is what reads it.
#include "plan/ssa/slices.h"

#include <stdlib.h>

#include "base/number.h"
#include "plan/levels.h"

// In operands: what it costs to begin a statement, a level, and a shared slice.
enum { STATEMENT_COST = 8, LEVEL_COST = 12, SHARING_COST = 40 };

struct Slicer {
    Plan *plan;
    Routine *routine;
    size_t *first_reader; // by cell, in `readers`
    int32_t *readers;
    int32_t *writers; // by cell: the statement, plus 1, whose intermediate value it holds
    // These are all 0 between calls.
    bool *found;      // by statement
    int64_t *changes; // by cell: a count's exact change, or else whether it changed
    VECTOR(int32_t) list;
    const Rank *ranks; // by statement
    int32_t whole;     // what slicer_share gave for the whole routine, or -1
};

static const Atom *atoms_of(const Slicer *slicer, int32_t statement, size_t *count) {
    const Statement *found = &slicer->routine->statements.items[statement];
    *count = found->count;
    return &slicer->routine->atoms.items[found->first];
}

Slicer *slicer_create(Plan *plan, Routine *routine) {
    Arena *arena = plan->arena;
    const size_t cells = plan->saved.count;
    Slicer *slicer = ARENA_NEW(arena, Slicer, 1);
    *slicer = (Slicer){.plan = plan,
                       .routine = routine,
                       .first_reader = ARENA_NEW(arena, size_t, cells + 2),
                       .readers = ARENA_NEW(arena, int32_t, routine->atoms.count),
                       .writers = ARENA_NEW(arena, int32_t, cells),
                       .found = ARENA_NEW(arena, bool, routine->statements.count),
                       .changes = ARENA_NEW(arena, int64_t, cells),
                       .ranks = levels_rank(plan, routine, arena),
                       .whole = -1};
    for (size_t i = 0; i < routine->atoms.count; i++) {
        if (routine->atoms.items[i].kind == ATOM_CELL) {
            slicer->first_reader[routine->atoms.items[i].index + 2]++;
        }
    }
    for (size_t cell = 2; cell < cells + 2; cell++) {
        slicer->first_reader[cell] += slicer->first_reader[cell - 1];
    }
    for (int32_t i = 0; i < (int32_t)routine->statements.count; i++) {
        size_t count = 0;
        for (const Atom *atom = atoms_of(slicer, i, &count); count-- > 0; atom++) {
            if (atom->kind == ATOM_CELL) {
                slicer->readers[slicer->first_reader[atom->index + 1]++] = i;
            }
        }
        if (routine->statements.items[i].intermediate) {
            slicer->writers[routine->statements.items[i].target.index] = i + 1;
        }
    }
    return slicer;
}

static void add_statement(Slicer *slicer, int32_t statement) {
    if (!slicer->found[statement]) {
        slicer->found[statement] = true;
        VECTOR_PUSH(slicer->plan->arena, slicer->list, statement);
    }
}

static void add_readers(Slicer *slicer, int cell, size_t most) {
    for (size_t i = slicer->first_reader[cell];
         i < slicer->first_reader[cell + 1] && slicer->list.count <= most; i++) {
        add_statement(slicer, slicer->readers[i]);
    }
}

static bool holds_sum(const Slicer *slicer, const Statement *statement) {
    return statement->intermediate &&
           graph_has(slicer->plan->graph, statement->node, TRAIT_HEADCOUNT);
}

// Records the change in what the statement computes, and returns whether there is one.
static bool follow_change(Slicer *slicer, int32_t index) {
    const Statement *statement = &slicer->routine->statements.items[index];
    const bool is_sum = holds_sum(slicer, statement);
    int64_t change = 0;
    size_t count = 0;
    for (const Atom *atom = atoms_of(slicer, index, &count); count-- > 0; atom++) {
        const int64_t operand = atom->kind == ATOM_CELL ? slicer->changes[atom->index] : 0;
        change = is_sum ? change + operand : change || operand;
    }
    if (statement->intermediate) {
        slicer->changes[statement->target.index] = change;
    }
    return change != 0;
}

static void clear(Slicer *slicer) {
    for (size_t i = 0; i < slicer->list.count; i++) {
        slicer->found[slicer->list.items[i]] = false;
        slicer->changes[slicer->routine->statements.items[slicer->list.items[i]].target.index] = 0;
    }
    slicer->list.count = 0;
}

static Slice add_slice(Slicer *slicer, bool only_changed, Changes *sums) {
    Routine *routine = slicer->routine;
    const int32_t begin = (int32_t)routine->slices.count;
    if (slicer->list.count > 1) {
        qsort(slicer->list.items, slicer->list.count, sizeof(int32_t), number_compare_int32);
    }
    for (size_t i = 0; i < slicer->list.count; i++) {
        const int32_t index = slicer->list.items[i];
        const Statement *statement = &routine->statements.items[index];
        if (only_changed && !follow_change(slicer, index)) {
            continue;
        }
        if (sums && holds_sum(slicer, statement)) {
            const int cell = statement->target.index;
            VECTOR_PUSH(slicer->plan->arena, *sums, (Change){cell, (int)slicer->changes[cell]});
        } else {
            VECTOR_PUSH(slicer->plan->arena, routine->slices, index);
        }
    }
    return (Slice){begin, (int32_t)routine->slices.count};
}

Slice slicer_after(Slicer *slicer, const Change *changes, size_t count, Changes *sums) {
    const Routine *routine = slicer->routine;
    // Dense coupling would otherwise fill the memory with long lists.
    const bool crowded = routine->slices.count > 20000000;
    const size_t most = 256 + (crowded ? 0 : routine->statements.count / 2);
    for (size_t i = 0; i < count; i++) {
        slicer->changes[changes[i].cell] = changes[i].change;
        add_readers(slicer, changes[i].cell, most);
    }
    for (size_t i = 0; i < slicer->list.count && slicer->list.count <= most; i++) {
        const Statement *statement = &routine->statements.items[slicer->list.items[i]];
        if (statement->intermediate) {
            add_readers(slicer, statement->target.index, most);
        }
    }
    const Slice slice = slicer->list.count > most ? (Slice){0, (int32_t)routine->statements.count}
                                                  : add_slice(slicer, true, sums);
    clear(slicer);
    for (size_t i = 0; i < count; i++) {
        slicer->changes[changes[i].cell] = 0;
    }
    return slice;
}

Slice slicer_before(Slicer *slicer, int32_t first, int32_t end) {
    for (int32_t statement = first; statement < end; statement++) {
        add_statement(slicer, statement);
    }
    for (size_t i = 0; i < slicer->list.count; i++) {
        size_t count = 0;
        for (const Atom *atom = atoms_of(slicer, slicer->list.items[i], &count); count-- > 0;
             atom++) {
            if (atom->kind == ATOM_CELL && slicer->writers[atom->index]) {
                add_statement(slicer, slicer->writers[atom->index] - 1);
            }
        }
    }
    const Slice slice = add_slice(slicer, false, NULL);
    clear(slicer);
    return slice;
}

// The terms of a long sum are seldom in the nearest cache.
static size_t cost_of(const Routine *routine, int32_t number) {
    const Statement *statement = &routine->statements.items[number];
    const bool is_dot = routine->atoms.items[statement->first].op == OP_DOT;
    return STATEMENT_COST + (is_dot ? 4 : 1) * statement->count;
}

// Work-items of a warp that take different branches take turns.
static bool is_worth_sharing(const Routine *routine, const Rank *ranks, size_t count) {
    size_t alone = 0, shared = SHARING_COST;
    for (size_t i = 0, alike = 0; i < count; i++, alike++) {
        const bool is_next_level = i == 0 || ranks[i].level != ranks[i - 1].level;
        alike = is_next_level || ranks[i].shape != ranks[i - 1].shape ? 0 : alike;
        const size_t cost = cost_of(routine, ranks[i].statement);
        alone += cost;
        shared += (is_next_level ? LEVEL_COST : 0) + (alike % (WARP - 1) == 0 ? cost : 0);
    }
    return 3 * shared < 2 * alone;
}

int32_t slicer_share(Slicer *slicer, Slice slice) {
    Plan *plan = slicer->plan;
    const size_t count = (size_t)(slice.y - slice.x);
    if (count < 3 || (slice.x == 0 && slicer->whole >= 0)) {
        return count < 3 ? 0 : slicer->whole;
    }
    int32_t *items = slicer->routine->slices.items + slice.x;
    Arena scratch = {0};
    Rank *ranks = ARENA_NEW(&scratch, Rank, count);
    for (size_t i = 0; i < count; i++) {
        ranks[i] = slicer->ranks[items[i]];
    }
    levels_sort(ranks, count);
    const bool is_shared = is_worth_sharing(slicer->routine, ranks, count);
    const int32_t place = is_shared ? (int32_t)plan->tables.count : 0;
    for (size_t i = 0; is_shared && i <= count; i++) {
        if (i == count || (i > 0 && ranks[i].level != ranks[i - 1].level)) {
            VECTOR_PUSH(plan->arena, plan->tables, slice.x + (int32_t)i);
        }
        if (i < count) {
            items[i] = ranks[i].statement;
        } else {
            VECTOR_PUSH(plan->arena, plan->tables, -1);
        }
    }
    arena_free(&scratch);
    slicer->whole = slice.x == 0 ? place : slicer->whole;
    return place;
}
