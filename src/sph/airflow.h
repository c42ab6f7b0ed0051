// A fluid's vents on the device. Failures stick to the cloud's program.
#ifndef EPISIM_SPH_AIRFLOW_H
#define EPISIM_SPH_AIRFLOW_H

#include "sph/batch.h"
#include "sph/scheme.h"

typedef struct {
    Buffer *layer; // of Newcomers; NULL for an outlet
    uint64_t layers_fed;
} Inlet;

typedef struct {
    const Scheme *scheme;
    Cloud *fluid;
    Inlet *inlets; // for each vent
    uint64_t next_id;
    Buffer *ducts, *fault;
    Kernel *drive, *feed;
} Airflow;

// The slots that the fluid's cloud needs beyond those that are taken at the start.
size_t airflow_spare_slots(const Scheme *scheme);
// Refuses a run in which more particles would pass than can be told apart.
bool airflow_check(const Scheme *scheme, Error *error);

Airflow airflow_create(Arena *arena, const Scheme *scheme, Cloud *fluid, Buffer *fault);
// For one of a batch's steps: the first follows its drift, and the second its kick.
void airflow_queue_feed(Airflow *airflow, const StepBatch *batch, uint32_t number);
void airflow_queue_drive(Airflow *airflow, const StepBatch *batch, uint32_t number);

#endif
