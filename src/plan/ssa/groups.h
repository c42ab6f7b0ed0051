// The channels of the rejection method, gathered by the count that they take from.
#ifndef EPISIM_PLAN_SSA_GROUPS_H
#define EPISIM_PLAN_SSA_GROUPS_H

#include "plan/ssa/ssa.h"

// A candidate, with its weight for each individual of its group's count.
typedef struct {
    const Candidate *candidate;
    NodeId hazard;
} GroupExit;

typedef VECTOR(GroupExit) ExitGroup;

// First come the groups that have a count, then an empty one, and then those that have none, whose
// hazards are whole weights.
typedef struct {
    VECTOR(ExitGroup) all;
    int32_t counted;
} ExitGroups;

// Also lays the model's cells out, so that a group's count is in the slot of its own number.
ExitGroups groups_create(const Ssa *ssa);

#endif
