// The channels of the rejection method, gathered by the count that they take from.
#ifndef EPISIM_PLAN_SSA_GROUPS_H
#define EPISIM_PLAN_SSA_GROUPS_H

#include "plan/ssa/ssa.h"

// A candidate, with its weight for each individual of its group's count.
typedef struct {
    const Candidate *candidate;
    NodeId hazard;
} GroupExit;

typedef struct {
    int cell; // of the count, or -1: then the hazards are whole weights
    VECTOR(GroupExit) exits;
} ExitGroup;

typedef struct {
    VECTOR(ExitGroup) all;
    int32_t *of_cell; // by cell of the model: the group whose count it is, plus 1; or 0
} ExitGroups;

ExitGroups groups_create(const Ssa *ssa);

#endif
