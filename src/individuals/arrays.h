// Where a network's arrays lie on a device, and a replica's people in its state.
#ifndef EPISIM_INDIVIDUALS_ARRAYS_H
#define EPISIM_INDIVIDUALS_ARRAYS_H

#include "individuals/individuals.h"

// What every replica on a device shares.
typedef struct {
    Buffer *layout, *words, *reals;
} NetworkArrays;

// Whether replicas stop as the edges of a layer come and go. Otherwise they propose along all its
// edges, and reject those that are not there.
bool arrays_follow(const Individuals *individuals, int layer);

// Gives the plan its trailing cells and its sums, once the pools are known.
void arrays_lay_out_state(Plan *plan);

bool arrays_upload(Shard *shard, NetworkArrays *arrays, Error *error);

#endif
