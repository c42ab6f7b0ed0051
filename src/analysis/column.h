// The replicas' values of one element of an outcome, read in blocks, and their statistics.
#ifndef EPISIM_ANALYSIS_COLUMN_H
#define EPISIM_ANALYSIS_COLUMN_H

#include "result/reader.h"

typedef struct Column {
    ResultReader *reader;
    const ResultVariable *variable;
    size_t axis, replicas;
    size_t strata;   // the elements after the replica dimension
    size_t elements; // in all; an element's number leaves the replica dimension out
    size_t element;  // the one being read: the caller sets it
    // Neighbouring elements are read together, since they lie together in the file.
    double *tile;
    size_t tile_element, tile_width, tile_replica;
    struct Column *subtracted; // or NULL
    double *differences;
} Column;

// Fails if the variable has no replicas.
bool column_open(Column *column, ResultReader *reader, const ResultVariable *variable, Arena *arena,
                 Error *error);
// From now on, each replica's value has that of the same replica in `other` taken from it.
void column_subtract(Column *column, Column *other, Arena *arena);
// The position in the variable of the element's first replica.
size_t column_position(const Column *column);

// The values are values[0], values[stride], ...
typedef struct {
    const double *values;
    size_t count, stride;
} ColumnBlock;

// `first` is 0, or the replica after the previous block.
bool column_read(Column *column, size_t first, ColumnBlock *block, Error *error);

// Of the values that are not NaN. What `count` leaves undefined is NaN.
typedef struct {
    double count, mean, sd, min, max;
} Moments;

bool column_moments(Column *column, Moments *moments, Error *error);
// Whether the values are all 0 or 1.
bool moments_are_yes_or_no(const Moments *moments);

// Exact, as NumPy's nanquantile gives them, in a few passes over the values.
bool column_quantiles(Column *column, const Moments *moments, const double *levels, size_t count,
                      double *quantiles, Error *error);

// Scenarios are a variable's first dimension. Without that dimension, there is one.
size_t variable_scenarios(const ResultVariable *variable);

#endif
