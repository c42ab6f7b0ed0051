// Calls of functions. Those that are one operation are rows of expr/op.c; the others are rows of
// functions.c.
#ifndef EPISIM_MODEL_FUNCTIONS_H
#define EPISIM_MODEL_FUNCTIONS_H

#include "model/scope.h"

// Checks a call's name and number of arguments.
bool functions_check(const Scope *scope, const Syntax *call);
NodeId functions_expand(const Scope *scope, const Syntax *call);

// Whether this is count() or cumulative(), whose arguments name no values.
bool functions_counts(const Syntax *syntax);

// In files of their own:
NodeId draws_expand(const Scope *scope, const Syntax *call, Op law, const NodeId *arguments);
// A draw that the compiler itself asks for. `ordinal` tells apart those of one scope.
NodeId draws_make(const Scope *scope, Op law, int ordinal, const NodeId *arguments);
NodeId density_expand(const Scope *scope, const Syntax *call);
// Whether the scope can read a value that differs between hosts, and the error if it cannot.
bool density_is_readable(const Scope *scope);
NodeId density_refuse(const Scope *scope, Place place);
NodeId spectral_radius_expand(const Scope *scope, const Syntax *call);
NodeId tallies_count(const Scope *scope, const Syntax *call);
NodeId tallies_cumulative(const Scope *scope, const Syntax *call);

#endif
