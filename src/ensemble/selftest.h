// A known-answer test of the arithmetic that makes results the same on every device.
#ifndef EPISIM_ENSEMBLE_SELFTEST_H
#define EPISIM_ENSEMBLE_SELFTEST_H

#include "device/device.h"

// The error names the operation that the device got wrong.
bool selftest_run(Device *device, Precision precision, Error *error);

#endif
