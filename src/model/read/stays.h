// The steps of reading `stay`. They do nothing for a model that has none.
#ifndef EPISIM_MODEL_READ_STAYS_H
#define EPISIM_MODEL_READ_STAYS_H

#include "model/read/read.h"
#include "model/stay.h"

// Checks the form of a `stay`. Returns its expression, or an empty one if it is a table; or NULL.
const Syntax *stays_parse(const Scope *scope, const YamlNode *yaml);
// Refuses a `duration` that is written as a distribution.
bool stays_check_duration(const Scope *scope, const YamlNode *yaml);

// Gives the source of one instance of a transition its stay.
bool stays_add(const Scope *scope, const Transition *transition, const Endpoint *source);
// The rate at which the stays in a compartment's element end.
NodeId stays_flow(const Model *model, const StageChain *chain);
// Finds each stay's cell and its exits, once the channels are there.
void stays_link(Model *model);

// stay_state.c

// Reads `initial_stages`. The transition may be NULL.
bool stages_are_spread(const Symbol *transition, bool *are_spread, Error *error);
// What a stage starts with, where its element is given the count `total`.
NodeId stages_initial_count(Model *model, const Symbol *symbol, int64_t element, int stage,
                            NodeId total);
// For `episim check`, after a compartment's name: where its initial count stands.
const char *stages_describe_start(const Model *model, const Symbol *compartment);
// Adds the stays to the state that a result keeps, and reads those that a forecast starts with.
bool stays_keep(Model *model, Error *error);

#endif
