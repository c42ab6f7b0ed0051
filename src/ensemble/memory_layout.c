// `bytes_needed` is the cost of a choice of batch and slab, and the rest searches for the best
// choice under the cap. A resident layout, which simulates once, is preferred whenever one output
// of all the replicas fits.
#include "ensemble/memory_layout.h"

#include <math.h>

#include "base/size.h"

static const double MEGABYTE = 1 << 20;
// Kernels number a batch's replicas with an int.
static const double LARGEST_BATCH = 1 << 30;
// Fewer outputs than this make launches and writes inefficient.
static const double SHORT_SLAB = 16;
// The slots that keep a compute unit busy for long enough that the end of a launch costs little.
static const double CPU_UNIT_SLOTS = 2048, GPU_UNIT_SLOTS = 16384;
enum { CPU_UNIT_LANES = 64, GPU_UNIT_LANES = 2048 };

// In bytes, which may be too many for an integer.
typedef struct {
    const Plan *plan;
    double cap, fixed, largest_buffer;
    ReduceShape shape;
    size_t points; // in a batch
} Budget;

static size_t staging_values(const Budget *budget, size_t rows) {
    const double one_replica =
        (double)budget->points *
        fmax((double)rows * (double)budget->plan->series, (double)budget->plan->finals);
    return (size_t)fmax(one_replica, fmin(budget->cap / 384, MEGABYTE));
}

// Infinite if one of the buffers would be larger than the device allows.
static double bytes_needed(const Budget *budget, double batch, size_t rows, bool streamed) {
    const Plan *plan = budget->plan;
    ReduceShape shape = budget->shape;
    shape.rows = rows * budget->points;
    shape.streamed = streamed;
    const double cells = (double)shape.rows * (double)plan->series;
    const double slots = batch * (double)budget->points;
    const double column = slots * (double)precision_bytes(shape.precision);
    // --given packs the values of one point, and gathers the statistics of all.
    const double given = plan->model->options.given != NULL;
    const double packed = (double)(rows * plan->series * precision_bytes(shape.precision));
    const double buffers[] = {given * batch * (packed + 2 * sizeof(uint32_t)),
                              column * (double)plan->saved_cells,
                              column * (double)plan->queues.expected,
                              column * (double)(plan->queues.grow
                                                    ? plan->queues.expected + plan->saved_cells
                                                    : 0), // see queues_mark

                              column * (double)rows * (double)plan->series,
                              column * (double)plan->finals,
                              plan->series ? (double)reduce_bytes(&shape) : 0};
    // What is being written may be held twice more: see result_gather.c.
    const double on_host = (2 + given * (double)reduce_statistics(&shape)) * cells +
                           3 * (double)staging_values(budget, rows);
    double total = budget->fixed + on_host * sizeof(double);
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        total += buffers[i] <= budget->largest_buffer ? buffers[i] : INFINITY;
    }
    return slots <= LARGEST_BATCH ? total : INFINITY;
}

// The most rows, up to `most`, that fit in `room`; 0 if none does.
static size_t rows_that_fit(const Budget *budget, double batch, size_t most, bool streamed,
                            double room) {
    size_t low = 0;
    while (low < most) {
        const size_t middle = most - (most - low) / 2;
        if (bytes_needed(budget, batch, middle, streamed) <= room) {
            low = middle;
        } else {
            most = middle - 1;
        }
    }
    return low;
}

// A slab's statistics are all held at once. And on a CPU, a small buffer that is used again and
// again is quicker than fresh pages. But under --given, one slab for all saves simulating twice.
static size_t useful_rows(const Budget *budget, const DeviceInfo *device) {
    const double series = fmax((double)budget->plan->series, 1) * (double)budget->points;
    double rows = fmin((double)budget->plan->model->time.count, ceil(MEGABYTE / series));
    if (device->type == DEVICE_CPU && !budget->plan->model->options.given) {
        rows = fmin(rows, fmax(SHORT_SLAB, 4 * MEGABYTE / series / (double)budget->shape.share));
    }
    return (size_t)rows;
}

// As many points as it takes to fill the device, if they fit, in batches of about one size.
static void choose_points(Budget *budget, const DeviceInfo *device) {
    const Plan *plan = budget->plan;
    const double all = (double)plan->graph->points;
    const double replicas = (double)budget->shape.share;
    const double rows = fmin(SHORT_SLAB, (double)plan->model->time.count);
    const double slots = fmax(device->compute_units, 1) *
                         (device->type == DEVICE_CPU ? CPU_UNIT_SLOTS : GPU_UNIT_SLOTS);
    const double on_host = ceil(MEGABYTE / fmax((double)plan->series, 1) / rows);
    budget->points = (size_t)fmin(all, fmin(ceil(slots / replicas), on_host));
    while (budget->points > 1 &&
           bytes_needed(budget, replicas, (size_t)rows, false) > budget->cap) {
        budget->points = budget->points * 9 / 10;
    }
    budget->points = (size_t)ceil(all / ceil(all / (double)budget->points));
}

// Enough to simulate only once, if the device can spare that.
static double default_cap(const Budget *budget, const DeviceInfo *device) {
    const double spare = 0.6 * (double)device->memory;
    const double usual =
        fmax((device->shares_host_memory ? 512 : 16384) * MEGABYTE, 2 * budget->fixed);
    const double once = bytes_needed(budget, (double)budget->shape.share, 1, false) + 16 * MEGABYTE;
    return fmin(spare, once <= spare ? fmax(usual, 1.25 * once) : usual);
}

static bool refuse(Budget *budget, uint64_t cap, Error *error) {
    budget->cap = 0;
    const double least = 1.01 * fmin(bytes_needed(budget, 1, 1, true),
                                     bytes_needed(budget, (double)budget->shape.share, 1, false));
    if (cap == 0 || isinf(least)) {
        error_record(error, STATUS_FAILURE, (Place){0},
                     "one output time of this model does not fit on the device");
        return error_hint(
            error, "list fewer series under 'record', give --quantiles none, or raise --memory");
    }
    return error_set(error, STATUS_INPUT,
                     "--memory %s is too little: the minimum for this run is %s",
                     text_size(cap).text, text_size((uint64_t)(1.07 * least)).text);
}

uint64_t layout_lanes(const DeviceInfo *device) {
    return size_max(device->compute_units, 1) *
           (device->type == DEVICE_CPU ? CPU_UNIT_LANES : GPU_UNIT_LANES);
}

bool layout_choose(const Plan *plan, const DeviceInfo *device, ReduceShape shape, uint64_t cap,
                   uint64_t fixed, Layout *layout, Error *error) {
    Budget budget = {plan, 0, (double)fixed, (double)device->largest_buffer, shape, 1};
    budget.shape.share += shape.share == 0;
    budget.cap =
        cap ? fmin((double)cap, 0.9 * (double)device->memory) : default_cap(&budget, device);
    double batch = (double)budget.shape.share;
    if (!shape.streamed) {
        choose_points(&budget, device);
        shape.rows = rows_that_fit(&budget, batch, useful_rows(&budget, device), false, budget.cap);
        shape.streamed = shape.rows == 0;
    }
    if (shape.streamed) {
        // Every slab is simulated from the start again, so long slabs come before large batches.
        const size_t outputs = plan->model->time.count;
        shape.rows = rows_that_fit(&budget, 1, outputs, true, 0.75 * budget.cap);
        shape.rows += shape.rows == 0;
        while (batch >= 1 && bytes_needed(&budget, batch, shape.rows, true) > budget.cap) {
            batch = floor(batch * 0.9);
        }
    }
    *layout = (Layout){(uint32_t)budget.points, (uint32_t)batch, shape.rows, shape,
                       staging_values(&budget, shape.rows)};
    layout->shape.rows *= budget.points;
    return batch >= 1 || refuse(&budget, cap, error);
}
