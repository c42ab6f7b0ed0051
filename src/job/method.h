// Chooses the engine, from the method that is asked for and the model.
#ifndef EPISIM_JOB_METHOD_H
#define EPISIM_JOB_METHOD_H

#include "plan/plan.h"

typedef struct {
    bool is_auto;
    bool is_given; // by an option
    bool is_named; // by that or by the model
    const Engine *engine;
    const char *name;   // for the result
    const Plan *sketch; // on which the costs were weighed, or NULL
} MethodChoice;

// `given` overrules the model's own method, unless it is NULL. The model need only be open.
bool method_read(const Model *model, const char *given, MethodChoice *choice, Error *error);
// Once it is expanded. Unless the costs `may_weigh`, its parameters are going to change.
bool method_settle(Model *model, uint64_t replicas, bool may_weigh, MethodChoice *choice,
                   Error *error);
// Whether the same would be chosen with the parameters that have been bound since.
bool method_still_suits(const MethodChoice *choice, uint64_t replicas);

#endif
