// Reading and writing the compartments and variables of replicas between two advances, and changing
// their parameters then.
#ifndef EPISIM_SIMULATION_STATE_ACCESS_H
#define EPISIM_SIMULATION_STATE_ACCESS_H

#include "simulation/simulation.h"

// The compartment or the variable with this name, or NULL.
const Symbol *state_find(const Simulation *simulation, const char *name, Error *error);

// The values are [replica][element]. The simulation must have been advanced.
bool state_read_values(const Simulation *simulation, const Symbol *symbol, double *values,
                       Error *error);
// If it refuses a value, it changes nothing.
bool state_write_values(Simulation *simulation, const Symbol *symbol, const double *values,
                        Error *error);

// Gives these parameters the values that they have in another load of the same model. If that would
// change the model's shape, it fails and changes nothing.
bool simulation_take_parameters(Simulation *simulation, const Model *other, Words names,
                                Error *error);

#endif
