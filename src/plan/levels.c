#include "plan/levels.h"

#include <stdlib.h>

// The last levels in which a cell was used.
typedef struct {
    int32_t read, written;
} Use;

static int32_t later(int32_t a, int32_t b) {
    return a > b ? a : b;
}

// The first level after all that the statement reads is written, and all that it writes is read.
static Rank rank_statement(const Routine *routine, int32_t number, Use *uses) {
    const Statement *statement = &routine->statements.items[number];
    const Atom *atoms = &routine->atoms.items[statement->first];
    Use *target = statement->target.kind == ATOM_CELL ? &uses[statement->target.index] : &(Use){0};
    Rank rank = {1 + later(target->read, target->written), number, 0};
    for (size_t i = 0; i < statement->count; i++) {
        const uint8_t shape[] = {atoms[i].kind, atoms[i].op, atoms[i].guarded};
        rank.shape = hash_bytes(rank.shape, shape, sizeof shape);
        if (atoms[i].kind == ATOM_CELL) {
            rank.level = later(rank.level, 1 + uses[atoms[i].index].written);
        }
    }
    for (size_t i = 0; i < statement->count; i++) {
        if (atoms[i].kind == ATOM_CELL) {
            uses[atoms[i].index].read = later(uses[atoms[i].index].read, rank.level);
        }
    }
    target->written = rank.level;
    return rank;
}

// Like statements go together: neighbours on a GPU then take one branch, and a CPU predicts it.
static int compare_ranks(const void *left, const void *right) {
    const Rank *a = left;
    const Rank *b = right;
    if (a->level != b->level) {
        return a->level - b->level;
    }
    return a->shape == b->shape ? a->statement - b->statement : a->shape < b->shape ? -1 : 1;
}

Rank *levels_rank(const Plan *plan, const Routine *routine, Arena *arena) {
    Arena scratch = {0};
    Use *uses = ARENA_NEW(&scratch, Use, plan->saved.count);
    Rank *ranks = ARENA_NEW(arena, Rank, routine->statements.count);
    for (size_t i = 0; i < routine->statements.count; i++) {
        ranks[i] = rank_statement(routine, (int32_t)i, uses);
    }
    arena_free(&scratch);
    return ranks;
}

void levels_sort(Rank *ranks, size_t count) {
    if (count > 1) {
        qsort(ranks, count, sizeof *ranks, compare_ranks);
    }
}
