// A fluid as it was understood, and what a run of it will cost.
#ifndef EPISIM_SPH_DESCRIBE_H
#define EPISIM_SPH_DESCRIBE_H

#include "sph/scheme.h"

void fluid_describe(const Scheme *scheme, Precision precision, Text *out);

#endif
