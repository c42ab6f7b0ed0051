// A simulation owns a plan, the devices that run it, its compiled kernels and its replicas' states.
// Each of these outlives what comes after it in that list being replaced: new parameter values keep
// the kernels, and a new plan keeps the devices and all that they have compiled.
//
// There are two ways to use one. ensemble/ensemble.h takes all its replicas through the model's
// output times, on all its devices, and stores a result. The verbs below move them a stretch at a
// time, and let the caller look at them, copy them and change their parameters in between.
//
// Simulations share nothing, so each thread may run its own.
#ifndef EPISIM_SIMULATION_SIMULATION_H
#define EPISIM_SIMULATION_SIMULATION_H

#include "simulation/device_choice.h"
#include "simulation/shard.h"

// A zeroed one is empty. It must stay where it is until it is closed.
typedef struct {
    Arena arena; // the model and the plan live in it
    Plan *plan;  // or NULL
    SimulationOptions options;

    Arena device_arena;
    const char *device_choice;
    Precision precision;
    Devices devices;
    Shard *shards; // one for each device

    // Of the verbs.
    bool is_started;
    size_t advances;
    Buffer *sources;
} Simulation;

// Opens the devices that a --device names, unless they are open already. Call it after each change
// of `plan`.
bool simulation_open(Simulation *simulation, const char *choice, Precision precision,
                     const Link *world, const Observer *observer, Error *error);
// Frees the replicas' states and all other memory on the devices. Do so before changing any of the
// options but the seed, the first replica and the most events.
void simulation_release(Simulation *simulation);
// Likewise, and the model and the plan.
void simulation_unload(Simulation *simulation);
void simulation_close(Simulation *simulation);

// Gives parameters new values, as model_bind does, from the next advance on.
bool simulation_bind(Simulation *simulation, const NamedValues *values, size_t count);

// The verbs need a plan that is `resumable`, and one device. Their replicas are those of the first
// point of the study, then those of the next, and so on.
static inline uint64_t simulation_size(const Simulation *simulation) {
    return simulation->options.replicas * simulation->plan->graph->points;
}

// Puts every replica at the start. Each takes its initial values in the first advance.
bool simulation_start(Simulation *simulation, Error *error);
// Takes every replica to a value of t, and records its outputs there. After a failure, the
// simulation must be started or imported again.
bool simulation_advance(Simulation *simulation, double time, const Observer *observer,
                        Error *error);
// Fails unless the replicas have states, as they do after an advance.
bool simulation_check_advanced(const Simulation *simulation, Error *error);
// The value of t that it has been advanced to.
double simulation_time(const Simulation *simulation);

// A recorded series, or at the model's end an outcome or a drawn parameter.
typedef struct {
    const Quantity *quantity;
    bool is_final;
    size_t offset; // of its values among a slot's series or finals
} Observable;

bool simulation_find(const Simulation *simulation, const char *name, Observable *found,
                     Error *error);
// Reads it as of the last advance: [replica][element].
bool simulation_observe(const Simulation *simulation, Observable observable, double *values,
                        Error *error);

// Gives each replica i the state that replica sources[i] has. Copies go on independently.
bool simulation_copy(Simulation *simulation, const uint32_t *sources, Error *error);

// All the states, as bytes that a simulation of the same model and size takes on any device.
size_t simulation_export_size(const Simulation *simulation);
bool simulation_export(const Simulation *simulation, void *bytes, Error *error);
bool simulation_import(Simulation *simulation, const void *bytes, size_t size, Error *error);

#endif
