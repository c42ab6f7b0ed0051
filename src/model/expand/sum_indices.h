// Which of the indices around a sum it reads.
#ifndef EPISIM_MODEL_EXPAND_SUM_INDICES_H
#define EPISIM_MODEL_EXPAND_SUM_INDICES_H

#include "model/expand/expand.h"

enum { MOST_OUTER_INDICES = 2 * MAX_RANK };

static const unsigned ALL_INDICES = ~0U;

// A bit for each of the scope's bindings that may be read, from the innermost. The bits beyond
// those are set, and so are all if there are more bindings than MOST_OUTER_INDICES.
unsigned sum_indices_read(const Scope *scope, const Syntax *sum);

#endif
