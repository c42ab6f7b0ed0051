// Writes a routine as a function, in one of three forms.
#ifndef EPISIM_CODEGEN_ROUTINES_H
#define EPISIM_CODEGEN_ROUTINES_H

#include "codegen/statement.h"

// As straight code.
void routine_write_unrolled(const Plan *plan, const Routine *routine, Text *out);
// As a loop over statements, which it adds to the tables.
void routine_write_tabled(const Plan *plan, const Routine *routine, Text *out, Integers *tables);
// One whose outputs are the rates of the strata, for kernels/ssa/tree.cl.
void routine_write_strata(const Plan *plan, const Routine *routine, Text *out, Integers *tables);

// The parts of the prelude that it calls.
unsigned routine_prelude_parts(const Routine *routine);
// Opens model_<name><suffix>, whose parameters end with `more`.
void routine_write_heading(const Plan *plan, const Routine *routine, const char *suffix,
                           const char *more, Text *out);

#endif
