// The queues of a shard's replicas, which say who is due to leave a stay when (kernels/stays/). All
// of these do nothing for a model without stays.
#ifndef EPISIM_SIMULATION_QUEUES_H
#define EPISIM_SIMULATION_QUEUES_H

#include "simulation/shard.h"

// Makes room for so many cells in each slot, and forgets what they held. With 0, it is as many as
// the shard has needed so far.
bool queues_allocate(Shard *shard, size_t cells, Error *error);
// Likewise, but keeps what they hold. They never shrink.
bool queues_widen(Shard *shard, size_t cells, Error *error);
// Gives each of the first `count` slots the queues of the slot in `sources`.
bool queues_copy(Shard *shard, const Buffer *sources, uint32_t count, Error *error);

// Notes the replicas as they are before an advance from the output `first`.
bool queues_mark(Shard *shard, uint32_t count, size_t first, Error *error);
// Puts them back as they were then, with room for `wanted` cells or more.
bool queues_retry(Shard *shard, uint32_t count, size_t first, size_t wanted, Error *error);

size_t queues_bytes(const Shard *shard);
// Reads all of them, with zeros in the cells that are not in use.
bool queues_export(const Shard *shard, void *bytes, Error *error);
bool queues_import(Shard *shard, const void *bytes, size_t size, Error *error);

#endif
