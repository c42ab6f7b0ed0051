// Writes one statement as OpenCL C. No text of the user's reaches it.
#ifndef EPISIM_CODEGEN_STATEMENT_H
#define EPISIM_CODEGEN_STATEMENT_H

#include "plan/plan.h"

typedef VECTOR(int32_t) Integers;

// With `operands`, each cell, constant and tag is written as a[1], a[2], ... and added there
// instead, so that all the statements of one form share their code.
void statement_write(const Plan *plan, const Routine *routine, const Statement *statement,
                     Text *out, Integers *operands);

#endif
