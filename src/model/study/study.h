// The points at which a model is run: every combination of its scenarios, swept values and samples.
// Points are numbered from 0, with the last axis running fastest.
#ifndef EPISIM_MODEL_STUDY_STUDY_H
#define EPISIM_MODEL_STUDY_STUDY_H

#include "base/error.h"
#include "base/fuzzing.h"
#include "expr/graph.h"

enum {
    STUDY_MAX_SCENARIOS = 1000,
    STUDY_MAX_SWEEPS = 8,
    STUDY_MAX_AXES = STUDY_MAX_SWEEPS + 2,
    STUDY_MAX_POINTS = SIZE_LIMIT(10000000),
    STUDY_MAX_VALUES = SIZE_LIMIT(1 << 28), // of all the constants that vary, at all the points
};

typedef struct {
    const char *name;
    size_t count;
    const char *const *labels; // of the scenarios
    const double *values;      // of a sweep
    bool is_samples;           // they have neither, and are numbered from 0
} StudyAxis;

// A plain run has no axes, and one point.
typedef struct {
    StudyAxis axes[STUDY_MAX_AXES];
    size_t rank;
    size_t points;
    bool is_posterior; // the samples have a column `draw`
    // A pool is no axis: each replica takes one of its rows, the same one at every point.
    size_t pool_rows; // or 0
    NodeId pool_row;  // a cell: the replica's number, modulo the rows
} Study;

// The rows of --samples, which are the last axis, or 0.
size_t study_samples(const Study *study);

// The distance between neighbouring points along an axis, and a point's position on it.
size_t study_stride(const Study *study, size_t axis);
size_t study_position(const Study *study, size_t point, size_t axis);

// The largest box that begins the `count` points from `first` on: its first position and its length
// along each axis. Returns how many points it holds.
size_t study_box(const Study *study, size_t first, size_t count, size_t *starts, size_t *lengths);

// A new leaf that has these values along an axis.
NodeId study_parameter(const Study *study, size_t axis, const double *values, Graph *graph);

// The item of a column at the place `index`, with the traits that all the items have.
NodeId study_look_up(Graph *graph, const double *column, size_t count, NodeId index,
                     bool may_be_whole);

// For each node, a bit for each axis along which it, or anything that it reads, varies.
unsigned *study_variation(const Study *study, const Graph *graph, Arena *arena);

// Puts the point's name before the message of an error. Returns false.
bool study_blame(const Study *study, size_t point, Error *error);

#endif
