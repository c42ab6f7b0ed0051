// A fluid's tracers on the device. Failures stick to the cloud's program.
#ifndef EPISIM_SPH_TRANSPORT_H
#define EPISIM_SPH_TRANSPORT_H

#include "sph/batch.h"
#include "sph/scheme.h"
#include "sph/seed.h"

// One tracer, as the particles carry it.
typedef struct {
    const Tracer *tracer;
    double unit; // the concentration that is 1 on the device
    Buffer *ledger, *sources, *amounts;
} Load;

typedef struct {
    const Scheme *scheme;
    Cloud *fluid;
    Load *loads; // for each tracer
    size_t count;
    Buffer *physics, *changes;
    Kernel *depart, *diffuse, *emit, *react;
} Transport;

// The arguments that the kernels for one tracer start with.
#define LOAD_ARGUMENTS(cloud, load)                                                                \
    argument_buffer((cloud).grid), CLOUD_ARGUMENTS(cloud),                                         \
        argument_int((int32_t)(load)->tracer->first_channel),                                      \
        argument_int((int32_t)(load)->tracer->channels)

// The Scalars that each slot of the cloud needs outside it.
size_t transport_scalars(const Fluid *fluid);

// The cloud is still in the order of the seeds.
bool transport_start(Arena *arena, Transport *transport, const Scheme *scheme, Cloud *fluid,
                     Buffer *physics, const Seed *seeds);
// Works out what the sources emit in each step of a batch.
bool transport_prepare(Transport *transport, const StepBatch *batch);
// For one of the batch's steps: the first follows its drift, and the second its sort.
void transport_queue_departures(Transport *transport);
void transport_queue_changes(Transport *transport, const StepBatch *batch, uint32_t number);

#endif
