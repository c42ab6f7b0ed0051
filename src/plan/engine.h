// An engine is one way to simulate a model: the exact method, tau-leaping, hosts that move, and so
// on. Each is a row of the table in engines/engines.c, and the rest of episim knows it only by that
// row. Its kernel works on the states of replicas, which are plain data: see
// kernels/model/access.cl.
#ifndef EPISIM_PLAN_ENGINE_H
#define EPISIM_PLAN_ENGINE_H

#include <stdint.h>

#include "base/error.h"

typedef struct Model Model;
typedef struct Plan Plan;
typedef struct Program Program;
typedef struct Buffer Buffer;
typedef struct Shard Shard;
typedef struct Launch Launch;
typedef struct Frame Frame;

// What --dt means to an engine: nothing, its longest step, or the step itself. Where it is left
// out, an engine that could take it chooses its steps.
typedef enum { STEPS_NONE, STEPS_ADAPTIVE, STEPS_FIXED } Steps;

typedef struct {
    const char *name;
    // A model that has this section is run by this engine. Without one, --method chooses it.
    const char *section;

    // How its state is laid out.
    bool continuous; // the cells of compartments hold real numbers, and not whole ones
    Steps steps;
    // Its kernel works on a copy of the state, which a team of work-items may share if it is large.
    bool copies;
    bool is_always_unrolled;
    bool (*needs_tables)(const Model *model); // whatever form is asked for; or NULL
    bool draws_noise; // its fixed steps draw the noise on rates, which plan/noise.c otherwise does
    // Reads the section, and returns what becomes the plan's `section`. It may add to the model.
    const void *(*read)(Model *model, Error *error);
    // Adds the engine's own cells, compiles its routines, and names its kernel files.
    bool (*lower)(Plan *plan, Error *error);
    // Adds to what `episim check` prints, or is NULL.
    void (*describe)(const Plan *plan, Text *out);

    // How it is started: sets up what it needs on a device beside the shard's buffers, or is NULL.
    bool (*start)(Shard *shard, Program *program, Error *error);
    // How it is advanced: does a short stretch of a launch's work. Replicas that are at no output
    // yet get their initial values, and each records the outputs that it passes.
    bool (*advance)(Shard *shard, Launch *launch, Error *error);
    // What it observes beside those outputs: stores the plan's `sums`, added up over all devices.
    // `time` is the number of that dimension. NULL if it has none.
    bool (*observe)(const Shard *shard, const Frame *frame, int time, Error *error);
    // How it is copied: gives each of the first `count` slots the state of the slot in `sources`.
    bool (*copy)(Shard *shard, const Buffer *sources, uint32_t count, Error *error);
} Engine;

#endif
