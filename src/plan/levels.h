// Work-items share a tabled routine by levels. No statement reads or writes what another of its
// level writes, so only the levels need barriers between them.
#ifndef EPISIM_PLAN_LEVELS_H
#define EPISIM_PLAN_LEVELS_H

#include "plan/plan.h"

typedef struct {
    int32_t level, statement;
    uint64_t shape; // the same for statements that share their code
} Rank;

// By statement. The order holds for any part of the routine too.
Rank *levels_rank(const Plan *plan, const Routine *routine, Arena *arena);
void levels_sort(Rank *ranks, size_t count);

#endif
