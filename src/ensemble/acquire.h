// From the user's choice to an open device that has passed the self-test.
#ifndef EPISIM_ENSEMBLE_ACQUIRE_H
#define EPISIM_ENSEMBLE_ACQUIRE_H

#include "base/observer.h"
#include "device/device.h"

// Opens the best device that `choice` names (see device_select; NULL is the default choice). One
// that fails is passed over, with a note, if the choice names another. Close it with device_close.
Device *device_acquire(const char *choice, Precision precision, const Observer *observer,
                       Error *error);

#endif
