// Bounds on rates that hold while the counts which they read stay inside their intervals.
#ifndef EPISIM_PLAN_SSA_CEILINGS_H
#define EPISIM_PLAN_SSA_CEILINGS_H

#include "expr/bound.h"
#include "plan/plan.h"

// A formula, and the number of the group whose rate it is a part of.
typedef struct {
    NodeId node;
    int32_t group;
} Reader;

typedef VECTOR(Reader) Readers;

// A count or a sum of counts, and the cells that hold the ends of its interval.
typedef struct {
    NodeId count;
    Interval ends;
    bool is_divisor; // or a part of one
} LooseCount;

typedef struct {
    Plan *plan;
    VECTOR(LooseCount) counts;
    // Parts of the formulas, other than counts, that are worth keeping current, so that a true rate
    // is quick to find.
    Nodes terms;
    // These are by node:
    bool *is_loose; // it reads one of `counts`
    bool *has_sum;  // and does so in a sum over strata
    NodeId *known;  // its ceiling, or 0 until that is worked out
    Bounder bounder;
} Ceilings;

// Whether the rates of many strata read one count.
bool ceilings_would_pay(const Model *model);
// Gives an interval to each count that many groups read.
Ceilings ceilings_create(Plan *plan, const Readers *readers);
// At least the absolute value of one of the readers' formulas, or of a part of one.
NodeId ceiling_of(Ceilings *ceilings, NodeId id);

#endif
