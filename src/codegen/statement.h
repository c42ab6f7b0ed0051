// Writes one statement as OpenCL C. No text of the user's reaches it.
#ifndef EPISIM_CODEGEN_STATEMENT_H
#define EPISIM_CODEGEN_STATEMENT_H

#include "plan/plan.h"

// With `operands`, each cell, constant and tag is written as A(1), A(2), ... and added there
// instead, so that all the statements of one form share their code.
void statement_write(const Plan *plan, const Routine *routine, const Statement *statement,
                     Text *out, Integers *operands);
// Its value alone, in terms of a[1], a[2], ... `operands` go on from those of earlier calls, in the
// arena of `out`. A cell that is among them is not added again; what is not a cell is added as its
// complement.
void statement_write_value(const Plan *plan, const Routine *routine, const Statement *statement,
                           Text *out, Integers *operands);

#endif
