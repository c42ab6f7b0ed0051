// The model as it was understood, for a person.
#ifndef EPISIM_MODEL_DESCRIBE_H
#define EPISIM_MODEL_DESCRIBE_H

#include "model/model.h"

void model_describe(Model *model, Text *out);

#endif
