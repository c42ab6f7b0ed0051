// The infected subsystem, as the linear equations dx/dt = (F - V) x. F holds the new infections,
// and V all else that happens to the infected (van den Driessche and Watmough, 2002).
#ifndef EPISIM_MODEL_REPRODUCTION_LINEAR_H
#define EPISIM_MODEL_REPRODUCTION_LINEAR_H

#include "model/reproduction/infected.h"
#include "model/reproduction/reproduction.h"

// Works the fluxes out, once.
void infected_linearise(Model *model);

// The chance that a stay is completed, and its mean length, where something else ends it at the
// rate `hazard`. False if the cell has no stay.
bool stay_transform(Model *model, int cell, NodeId hazard, NodeId *chance, NodeId *length);
// 0 if the cell has a stay whose length is always 0, and otherwise 1.
NodeId stay_takes_time(Model *model, int cell);

// The spectral radius of F (V + discount)^-1, or NODE_NONE after an error at `place`.
NodeId infected_number(Model *model, NodeId discount, Place place, Error *error);
NodeId infected_growth(Model *model, Place place, Error *error);

#endif
