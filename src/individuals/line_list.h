// Who changed compartment when, and through whom, in the replicas whose trajectories are stored.
#ifndef EPISIM_INDIVIDUALS_LINE_LIST_H
#define EPISIM_INDIVIDUALS_LINE_LIST_H

#include "individuals/individuals.h"

typedef struct LineList LineList;

LineList *line_list_create(Shard *shard, Error *error);
// What the kernel writes its rows into.
Buffer *line_list_buffer(const LineList *list);

// These two go around each launch. `is_first` says that it is the first of its advance, and
// `is_last` that the batch has reached the end of the run.
bool line_list_open(LineList *list, const Launch *launch, bool is_first, Error *error);
bool line_list_drain(LineList *list, const Launch *launch, bool is_last, Error *error);

// Simulates again those replicas that this device has not logged whole.
bool line_list_write(LineList *list, const Frame *frame, Error *error);
// Whether that would write anything. If it is left out for its size, this says so.
bool line_list_is_written(LineList *list);

#endif
