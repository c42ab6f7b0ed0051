// An ensemble's variables in its result file.
#ifndef EPISIM_ENSEMBLE_STORE_STORE_H
#define EPISIM_ENSEMBLE_STORE_STORE_H

#include "ensemble/options.h"
#include "result/writer.h"
#include "simulation/shard.h"

typedef struct Store Store;

// Declares everything, and writes what is known before the run: inputs and constant parameters.
Store *store_create(const Shard *shard, const EnsembleOptions *ensemble, ResultWriter *writer,
                    Arena *arena, Error *error);

// Declares the dimension of the output times.
int store_add_time(const Model *model, ResultWriter *writer);
// A time of the model, as that dimension gives it.
double store_time_coordinate(const Timeline *time, double t);
// Its units, or NULL.
const char *store_time_units(const Timeline *time, Arena *arena);
// For each node, whether it reads count().
const bool *store_find_counts(const Model *model, Arena *arena);
// Gives a series the attributes that say at which times it has values, and what periods they cover.
void store_mark_interval(ResultWriter *writer, ResultNode node, const Quantity *quantity,
                         const bool *counts);

// A block of output times, of the study's points, and of replicas counted from the run's first.
typedef struct {
    size_t first_row, rows;
    size_t first_point, points;
    size_t first_replica, replicas;
} Block;

typedef enum {
    RECORD_END,
    // Parts of the result.
    RECORD_STATISTIC,    // [row][point][series]
    RECORD_TRAJECTORIES, // [row][point][replica][series]
    RECORD_FINALS,       // [point][replica][final]
    // Only for a checkpoint: see save_and_resume.c.
    RECORD_POSITION,
    RECORD_SEGMENT,
    RECORD_SUMS,
} RecordKind;

typedef struct {
    uint64_t kind, bytes;
    Block block;            // of a part of the result
    uint64_t array, offset; // of a segment; `array` also numbers a statistic, as in reduce.h
} RunRecord;

// Writes a part of the result. `spare` has room for as many values as are given.
bool store_record(Store *store, RunRecord record, const double *values, double *spare,
                  Error *error);

// Under --given, once all the finals are written: how many replicas have met the condition, and
// the variables for their trajectories. Only the first call does anything.
bool store_subset(Store *store, Error *error);

// The differences between scenarios, and what the engine has observed beside the outputs.
bool store_finish(Store *store, Error *error);

#endif
