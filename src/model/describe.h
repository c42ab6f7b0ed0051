// A model in words, for a person; as JSON, for programs; and as a diagram.
#ifndef EPISIM_MODEL_DESCRIBE_H
#define EPISIM_MODEL_DESCRIBE_H

#include "base/json.h"
#include "model/model.h"

void model_describe(Model *model, Text *out);
// Adds members to the open object.
void model_encode(Model *model, Json *json);
// In Graphviz's language, DOT.
void model_draw(Model *model, Text *out);

// A user's text with single spaces, and safe for a terminal.
const char *describe_on_one_line(Arena *arena, const char *text);

// The names that a channel's rate reads, for the report of a bad rate.
typedef struct {
    const char *name;
    NodeId node;
} NamedValue;

typedef struct {
    Place place; // of the rate
    VECTOR(NamedValue) values;
} RateInputs;

RateInputs rate_inputs_of(Model *model, const Channel *channel);

#endif
