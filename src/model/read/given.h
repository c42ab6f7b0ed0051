// The condition of --given.
#ifndef EPISIM_MODEL_READ_GIVEN_H
#define EPISIM_MODEL_READ_GIVEN_H

#include "model/model.h"

// Adds it to `model->kept`, if there is one. Nothing may be added there afterwards.
bool given_read(Model *model, Error *error);

#endif
