// Runs a plan's replicas on a device, and writes their statistics, outcomes and trajectories.
#ifndef EPISIM_ENSEMBLE_ENSEMBLE_H
#define EPISIM_ENSEMBLE_ENSEMBLE_H

#include "ensemble/stepper.h"
#include "result/writer.h"

// Replicas are numbered with 32 bits.
#define ENSEMBLE_MAX_REPLICAS UINT32_MAX

typedef struct {
    uint64_t replicas, first_replica, seed, max_events;
    uint64_t trajectories; // at most `replicas`
    const double *quantiles;
    size_t quantile_count;
    uint64_t memory; // bytes, or 0 for what suits the device
    Tuning tuning;
    const StepperDriver *driver; // or NULL
} EnsembleOptions;

// Writes everything but the root attribute `command`, and does not commit.
bool ensemble_run(Plan *plan, const EnsembleOptions *options, Device *device,
                  const Observer *observer, ResultWriter *writer, Error *error);

#endif
