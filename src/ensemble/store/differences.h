// How each outcome under each scenario differs from that under the first.
#ifndef EPISIM_ENSEMBLE_STORE_DIFFERENCES_H
#define EPISIM_ENSEMBLE_STORE_DIFFERENCES_H

#include "ensemble/store/variable.h"

typedef struct Differences Differences;

// Declares /differences and /mean_differences. NULL if there are no scenarios to compare.
Differences *differences_declare(const Frame *frame, int replica);

// Once the outcomes are all written. `outcomes` are their variables, in the model's order.
bool differences_write(const Differences *differences, const Variable *outcomes, size_t replicas,
                       Error *error);

#endif
