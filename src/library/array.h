// An array from memory as a value of --set.
#ifndef EPISIM_LIBRARY_ARRAY_H
#define EPISIM_LIBRARY_ARRAY_H

#include "library/options.h"
#include "model/model.h"

// Gives the word --set=NAME=..., or NULL. The model need only be open. A time series adds its table
// to `stand_ins`.
const char *array_spell(const GivenArray *array, Model *model, Arena *arena, StandIns *stand_ins,
                        Error *error);

// If `word` sets a series from a table that has no file of its own, and so a name in brackets, this
// gives its mapping. Otherwise it gives NULL.
const YamlNode *array_series_in_memory(const char *word, Arena *arena);
// That word, with the keys that a series from an array takes from the model's own.
const char *array_complete_series(const char *word, const YamlNode *spec, const Model *model,
                                  Arena *arena);

#endif
