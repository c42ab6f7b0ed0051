// Reproduction numbers and growth rates, from the compartments that `infected` lists.
#ifndef EPISIM_MODEL_REPRODUCTION_REPRODUCTION_H
#define EPISIM_MODEL_REPRODUCTION_REPRODUCTION_H

#include "base/json.h"
#include "model/expand/expand.h"

// Reads `infected`, once the transitions and events are complete. It builds no formula.
bool infected_read(Model *model, Error *error);

// reproduction_number() and growth_rate().
NodeId reproduction_number_expand(const Scope *scope, const Syntax *call);
NodeId growth_rate_expand(const Scope *scope, const Syntax *call);

// What `check` says of a model that has `infected`: as text, and as a member of the open object.
void reproduction_describe(Model *model, Text *out);
void reproduction_encode(Model *model, Json *json);

#endif
