// Requirements on values. One that the parameters settle is checked at once; any other is left for
// the replicas to check, in the scope's list. Each returns the value to use, or NODE_NONE.
#ifndef EPISIM_MODEL_CHECKS_H
#define EPISIM_MODEL_CHECKS_H

#include "model/scope.h"

// What a message calls the value: "<title> <element>", as in "the initial value of S".
typedef struct {
    const char *title;
    const Symbol *symbol;
    int64_t element;
    Place place;
} Subject;

// The message is "<subject> is <value><problem>".
NodeId checks_require(const Scope *scope, const Subject *subject, NodeId value, NodeId holds,
                      const char *problem, const char *hint);

NodeId checks_defined(const Scope *scope, const Subject *subject, NodeId value);
NodeId checks_finite(const Scope *scope, const Subject *subject, NodeId value);
// A number of individuals. One within rounding of a whole number becomes that number.
NodeId checks_count(const Scope *scope, const Subject *subject, NodeId value);

#endif
