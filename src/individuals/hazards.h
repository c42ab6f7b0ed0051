// The hazards of one person, taken apart into what the kernel proposes and accepts. The rows are
// those of kernels/network/layout.cl.
#ifndef EPISIM_INDIVIDUALS_HAZARDS_H
#define EPISIM_INDIVIDUALS_HAZARDS_H

#include "individuals/individuals.h"

typedef struct {
    NodeId value;
    FactorRow row; // without its ceiling
} Factor;

typedef struct {
    Plan *plan;
    Nodes coefficients;
    VECTOR(Factor) factors;
    VECTOR(SumRow) sums;
    VECTOR(PartRow) parts;
    VECTOR(ChannelRow) channels;
    VECTOR(PoolRow) pools; // in the order of their cohorts
    Integers listed;       // the sums of factors, the changes of channels and the parts of pools
} Hazards;

bool hazards_analyse(Plan *plan, Hazards *hazards, Error *error);

#endif
