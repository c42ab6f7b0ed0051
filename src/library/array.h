// An array from memory as a value of --set.
#ifndef EPISIM_LIBRARY_ARRAY_H
#define EPISIM_LIBRARY_ARRAY_H

#include "library/options.h"
#include "model/model.h"

// Gives the word --set=NAME=..., or NULL. The model need only be open. A time series adds its table
// to `stand_ins`.
const char *array_spell(const GivenArray *array, const Model *model, Arena *arena,
                        StandIns *stand_ins, Error *error);

#endif
