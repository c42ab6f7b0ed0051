// The queues of a shard's replicas, which say who is due to leave a stay when (kernels/stays/). All
// of these do nothing for a model without stays.
#ifndef EPISIM_SIMULATION_QUEUES_H
#define EPISIM_SIMULATION_QUEUES_H

#include "device/device.h"
#include "plan/plan.h"

// Its owner sets the first four members, and frees the buffers.
typedef struct {
    Plan *plan;
    Device *device;
    uint64_t memory; // as in SimulationOptions
    uint32_t slots;
    size_t cells;    // in each slot
    Buffer *current; // or NULL
    Buffer *spare;   // what a copy writes into, or the queues as queues_mark noted them
    Buffer *states;  // as queues_mark noted them
} Queues;

// Makes room for so many cells in each slot, and forgets what they held. With 0, it is as many as
// they have needed so far.
bool queues_allocate(Queues *queues, size_t cells, Error *error);
// Likewise, but keeps what they hold. They never shrink.
bool queues_widen(Queues *queues, size_t cells, Error *error);
// Gives each of the first `count` slots the queues of the slot in `sources`.
bool queues_copy(Queues *queues, const Buffer *sources, uint32_t count, Error *error);

// Notes the first `count` replicas as they are before an advance. It is 0 if they have not begun.
bool queues_mark(Queues *queues, const Buffer *states, uint32_t count, Error *error);
// Puts them back as they were then, with room for `wanted` cells or more. If that would take too
// much memory, it fails, and leaves the size in the plan's `refused`.
bool queues_retry(Queues *queues, Buffer *states, uint32_t count, size_t wanted, Error *error);

size_t queues_bytes(const Queues *queues);
// Reads all of them, with zeros after the cells that are in use.
bool queues_export(const Queues *queues, void *bytes, Error *error);
bool queues_import(Queues *queues, const void *bytes, size_t size, Error *error);

#endif
