// Statistics over replicas, computed on the device: mean, sd, min, max and exact quantiles. They
// are the same bits on every device, however the values are split into slabs and batches.
//
// Values are a dense array values[row][replica][series] of the shape's precision, from the start of
// a buffer, and are only read. A cell is one series in one row.
#ifndef EPISIM_REDUCE_REDUCE_H
#define EPISIM_REDUCE_REDUCE_H

#include <stdbool.h>
#include <stdint.h>

#include "device/device.h"
#include "reduce/shape.h"

typedef struct Reducer Reducer;

// Compiles and allocates. The shape's arrays are copied.
Reducer *reducer_create(Device *device, const ReduceShape *shape, Error *error);
// Call this before the device is closed. NULL is allowed.
void reducer_free(Reducer *reducer);

// From the next slab on, there are `replicas` in all and `share` in this worker. They are at least
// one in all, and no more than the shape had.
bool reducer_set_replicas(Reducer *reducer, uint64_t replicas, uint64_t share, Error *error);

// Reduces values whose statistics are known. It is false only if the device could not be asked.
bool reducer_selftest(Device *device, Precision precision, bool *passed, Error *error);

// Reduces a slab that holds every replica. Runs after what is queued, and waits for the results.
bool reducer_reduce(Reducer *reducer, const Buffer *values, size_t rows, Error *error);

// Reduces a slab whose replicas do not fit in memory together (leaving out the checks):
//
//     reducer_begin(reducer, rows);
//     do {
//         for each batch: simulate it into `values`; reducer_feed(reducer, values, batch size);
//         reducer_end_pass(reducer, &again);
//     } while (again);
//
// Each pass feeds every replica once, in batches of any sizes and order. A batch is dense too: its
// rows lie `replicas * series` apart. Feeding is only queued, as the next batch's simulation may
// be.
bool reducer_begin(Reducer *reducer, size_t rows, Error *error);
bool reducer_feed(Reducer *reducer, const Buffer *values, uint64_t replicas, Error *error);
bool reducer_end_pass(Reducer *reducer, bool *again, Error *error);

// Some of one statistic of the slab last reduced: `count` > 0 results from `first` on, out of
// [statistic][row][series]. They last until the next call. NULL on failure.
const double *reducer_results(Reducer *reducer, size_t first, size_t count, Error *error);

// A streamed slab, between two batches, is this and the start of some buffers. It is the same on
// every device that has as many bins.
typedef struct {
    uint64_t bins, pass, fed;
} ReduceMark;

enum { REDUCE_BUFFERS = 4 };

typedef struct {
    Buffer *buffer;
    size_t bytes;
} ReduceBuffer;

// Returns how many there are.
size_t reducer_buffers(const Reducer *reducer, ReduceBuffer buffers[REDUCE_BUFFERS]);
// Brings what every worker has been fed to the leader, whose buffers may then be saved.
bool reducer_pause(Reducer *reducer, Error *error);
// After reducer_begin, and once every worker has loaded the buffers.
bool reducer_resume(Reducer *reducer, ReduceMark mark, Error *error);
uint32_t reducer_bins(const Reducer *reducer);

#endif
