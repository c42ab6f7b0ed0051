// The names that a channel's rate reads, for reports of a bad rate.
#ifndef EPISIM_MODEL_READINGS_H
#define EPISIM_MODEL_READINGS_H

#include "model/model.h"

typedef struct {
    const char *name;
    NodeId node;
} NamedValue;

typedef struct {
    Place place; // of the rate
    VECTOR(NamedValue) values;
} Readings;

Readings readings_of_channel(Model *model, const Channel *channel);

#endif
