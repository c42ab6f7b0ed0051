// Carries what the workers produce to the leader, which puts it in the result and the checkpoint.
#ifndef EPISIM_ENSEMBLE_COURIER_H
#define EPISIM_ENSEMBLE_COURIER_H

#include "ensemble/checkpoint.h"
#include "ensemble/store.h"

typedef enum {
    RECORD_END,
    // Parts of the result, as store.h lays them out.
    RECORD_STATISTIC,
    RECORD_TRAJECTORIES,
    RECORD_FINALS,
    // Only for a checkpoint: see recovery.c.
    RECORD_STANDING,
    RECORD_STRETCH,
    RECORD_SUMS,
} RecordKind;

typedef struct {
    uint64_t kind, bytes;
    Block block;            // of a part of the result
    uint64_t array, offset; // of a stretch; `array` also numbers a statistic
} Record;

typedef struct {
    Arena arena;
    void *data;
    size_t bytes;
} Scratch;

typedef struct {
    Peers *peers;
    Store *store;           // the leader's
    Checkpoint *checkpoint; // likewise, or NULL if none is being written
    Scratch inbox, spare;
} Courier;

// The workers meet, each posts any number of records, and all finish, even one that is not `ok`.
bool courier_post(Courier *courier, Record record, const void *body, Error *error);
bool courier_finish(Courier *courier, bool ok, Error *error);

// Room for a record's body, until the next courier_finish.
void *courier_inbox(Courier *courier, size_t bytes);
void courier_free(Courier *courier);

#endif
