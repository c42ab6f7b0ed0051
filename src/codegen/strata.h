// Writes a routine whose outputs are the rates of the strata. kernels/ssa/tree.cl calls it.
#ifndef EPISIM_CODEGEN_STRATA_H
#define EPISIM_CODEGEN_STRATA_H

#include "codegen/statement.h"

void strata_write(const Plan *plan, const Routine *routine, Text *out, Integers *tables);

#endif
