// The part of a simulation that lies on one device: the plan's kernel, its data, and the states of
// a batch of replicas. Each replica has a *slot* in the buffers.
#ifndef EPISIM_SIMULATION_SHARD_H
#define EPISIM_SIMULATION_SHARD_H

#include "base/observer.h"
#include "codegen/source.h"
#include "reduce/reduce.h"
#include "simulation/progress.h"
#include "simulation/queues.h"
#include "simulation/subset.h"

// Replicas are numbered with 32 bits.
#define MAX_REPLICAS UINT32_MAX

typedef enum { TEAMS_AUTO, TEAMS_ALWAYS, TEAMS_NEVER } Teams;

// How the work is laid out on the device. None of it changes a bit of the result.
typedef struct {
    int width;    // lanes to a work-item; 0 for what suits the device
    size_t group; // work-items to a group; likewise
    Teams teams;  // whether a group shares its lanes, where the plan and the device allow
} Tuning;

typedef struct {
    uint64_t replicas, first_replica, seed, max_events;
    // The rows of samples, if each has random numbers of its own. Otherwise 0.
    uint32_t independent_rows;
    uint64_t memory; // bytes for each device, or 0 for what suits it
    Tuning tuning;
} SimulationOptions;

// The replicas first, first + 1, ... of one point of the study, then the same ones of the next
// point, and so on. They fill `count` slots from the start of the buffers.
typedef struct {
    uint64_t first;
    uint32_t count;
    uint32_t first_point, replicas;
} Batch;

// A batch on its way through the outputs from `first` up to `last`.
struct Launch {
    Batch batch;
    size_t first, last;
    LaunchCounters counters;
};

// Start one with the first three members, and zeros.
struct Shard {
    Plan *plan;
    Device *device;
    const SimulationOptions *options;
    Arena arena;

    Kernel *kernel;
    Tuning tuning;
    size_t team;       // work-items that share their lanes
    size_t teams;      // the most that are worth launching
    bool thins_groups; // a launch's groups may be smaller than the tuning's
    size_t items, group;
    int32_t budget; // turns of the hot loop in a launch, which is tuned to keep launches short
    Buffer *constants, *points, *streams, *series, *tables, *times, *held, *counters;
    bool is_stale;     // parameters were bound since `constants` and `points` were written
    Buffer *workspace; // the teams' copies of their replicas, if the plan has one
    uint32_t slots;
    size_t rows;
    Buffer *states;
    Buffer *values;    // [output][slot][series], of the last advance
    Buffer *finals;    // [slot][final]
    Buffer *spares[3]; // for each of those three, what a copy writes into
    Queues queues;
    Reducer *reducer; // of `values`; its user makes it, and it is freed with the shard
    void *engine;     // the engine's own, which holds no state between advances
    uint64_t engine_bytes;
    Arena
        *engine_arena; // what it has gathered for a result, which is freed with the shard; or NULL

    // The rest is about the run that shard_start began.
    const Observer *observer;    // or NULL
    uint64_t key;                // of the random numbers
    VECTOR(double) output_times; // since the start
    RunProgress progress;
    uint64_t events; // of the replicas that have finished
    uint32_t failed; // the lowest slot of the batch that has failed, or the batch's size
    uint64_t *sums;  // what the engine has added up over the outputs that it has passed
    bool replaying;  // these outputs of these replicas are in the sums already
    uint64_t stored; // how many of the first replicas that count have their trajectories stored
    Subset *subset;  // the replicas that count, or NULL if they all do
};

// A replica draws the random numbers of a 32-bit id. Its own number fills that from the bottom bit
// up. This fills it from the top down with the number of a set of replicas, such as a row of
// samples, so that neither depends on how many there are of the other.
uint32_t shard_stream(uint32_t number);

// What shard_start compiles for this device.
KernelSource shard_source(const DeviceInfo *info, const Plan *plan,
                          const SimulationOptions *options);
// Begins a run through the model's output times. The first call compiles the kernel.
bool shard_start(Shard *shard, Error *error);
// Replaces the output times from number `first` on.
bool shard_set_times(Shard *shard, size_t first, const double *times, size_t count, Error *error);
// The memory that it holds apart from its slots.
uint64_t shard_fixed_bytes(const Shard *shard);
// Makes room for the states, and for so many outputs of each. A second call replaces the first.
// Only the particles of a filter can do with no outputs, and then `values` is NULL.
bool shard_allocate(Shard *shard, uint32_t slots, size_t rows, Error *error);
// Makes a buffer, or replaces one that is too small.
bool shard_reserve(Shard *shard, Buffer **buffer, size_t bytes, Error *error);
// Puts other points in the place of the study's: each one's `varying` values, and its stream.
bool shard_set_points(Shard *shard, const double *values, const uint32_t *streams, size_t count,
                      Error *error);
// Frees all that it holds, and every other buffer of its device.
void shard_release(Shard *shard);

// Takes a batch through the outputs from `first` up to `last`, starting it if `first` is 0. A
// replica that fails does not make this fail: it sets `failed`, and the replicas above it are
// dropped.
bool shard_advance(Shard *shard, Batch batch, size_t first, size_t last, Error *error);
// Reports why the replica `failed` did.
bool shard_report_failure(Shard *shard, Batch batch, Error *error);

// Writes doubles as reals of the plan's precision, from the real `first` on.
bool shard_write(const Shard *shard, Buffer *buffer, size_t first, const double *values,
                 size_t count, Error *error);
// Reads reals of the plan's precision as doubles: `count` from `first` on, in each of the first
// `runs` runs of `stride` reals.
bool shard_gather(const Shard *shard, const Buffer *buffer, size_t first, size_t count, size_t runs,
                  size_t stride, double *values, Error *error);

// For the table of engines. These serve one whose kernel is `advance(ADVANCE_PARAMETERS)`, and one
// whose state is all in `states`.
bool shard_launch(Shard *shard, Launch *launch, Error *error);
// The first, for a kernel that takes `more` arguments after those, in a shape of the engine's own.
bool shard_launch_with(Shard *shard, Launch *launch, size_t items, size_t group, Arguments more,
                       Error *error);
bool shard_copy(Shard *shard, const Buffer *sources, uint32_t count, Error *error);

#endif
