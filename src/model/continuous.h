// The section `continuous`: real numbers that follow a differential equation, such as the amount of
// a pathogen in water. Each is a variable, so that it is set, kept and varied as variables are.
#ifndef EPISIM_MODEL_CONTINUOUS_H
#define EPISIM_MODEL_CONTINUOUS_H

#include "model/model.h"

// Makes a variable that has just been declared from this section a continuous state.
bool continuous_declare(Model *model, Symbol *symbol, Error *error);

// Spells out the equations, once the state has its cells.
bool continuous_read(Model *model, Error *error);

#endif
