// The inside of a Reducer. Private to this folder.
#ifndef EPISIM_REDUCE_REDUCER_H
#define EPISIM_REDUCE_REDUCER_H

#include "reduce/recipe.h"
#include "reduce/sizes.h"

// A slab's statistics, [statistic][cell].
typedef struct {
    // The host has `count` of them, from `first` on, and room for `room`.
    double *values;
    size_t first, count, room;
    // If the host finishes the cells: those that it has yet to.
    size_t piece_first, piece_cells;
    Summary *summaries;
    Target *targets;
    // If the device does: all the statistics, and the memory that `values` points into.
    Buffer *all, *portion, *quantiles;
} Results;

struct Reducer {
    Arena arena;
    Device *device;
    ReduceShape shape;
    Recipe recipe;
    Sizes sizes;
    struct {
        Kernel *cells, *sample, *feed, *end_pass, *finish;
    } kernels;
    Buffer *setup, *whole, *ranks, *summaries, *targets, *slots, *tallies, *passes;
    // The slab in progress.
    size_t cells;
    uint32_t pass;
    uint64_t fed;
    bool has_sample;
    Results results;
};

// reduce.c: how many tasks, which read so many values each, make a short launch.
uint64_t reducer_launch_tasks(const Reducer *reducer, uint64_t values);
// Queues work-items, in teams. Every kernel takes `first`, the setup and the flags of whole series,
// and `rest` are its other arguments.
bool reducer_launch(const Reducer *reducer, Kernel *kernel, uint64_t first, size_t items,
                    Arguments rest, Error *error);
Argument reducer_tally_argument(const Reducer *reducer);

// spread.c: makes all the passes over a slab that holds this worker's replicas.
bool reducer_spread(Reducer *reducer, const Buffer *values, size_t rows, Error *error);

// results.c
bool results_allocate(Reducer *reducer, Error *error);
void results_release(Results *results);
// Takes over the stored summaries and targets, which are of `count` cells from `first` on. What is
// queued afterwards may overwrite them.
bool results_take(Reducer *reducer, size_t first, size_t count, Error *error);
// Does the host's part for the cells last taken, unless that has been done.
void results_work(Reducer *reducer);
// Once every cell has been taken: waits until the results are ready.
bool results_wait(Reducer *reducer, Error *error);

#endif
