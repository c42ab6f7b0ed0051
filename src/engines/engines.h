// The table of engines.
#ifndef EPISIM_ENGINES_ENGINES_H
#define EPISIM_ENGINES_ENGINES_H

#include "plan/engine.h"

// What --method takes. The list ends with NULL.
extern const char *const method_names[];

// That of any of those but "auto".
const Engine *engine_named(const char *name);
// The engine that one of the model's sections calls for, or NULL.
const Engine *engine_of_section(const Model *model);

#endif
