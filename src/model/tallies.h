// count() and cumulative(): cells that count the firings of a transition, or the individuals that
// an event moves, summed over the indices that the reader leaves unbound.
#ifndef EPISIM_MODEL_TALLIES_H
#define EPISIM_MODEL_TALLIES_H

#include "model/scope.h"

NodeId tallies_count(const Scope *scope, const Syntax *call);
NodeId tallies_cumulative(const Scope *scope, const Syntax *call);

#endif
