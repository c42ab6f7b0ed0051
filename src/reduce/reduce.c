// The host's side of a reduction; the algorithms are in kernels/reduce. The kernels leave two
// things for each cell: a *summary*, with its extremes and its exact integer sums, and a *target*
// for each order statistic that the quantiles need. Both are the same however the replicas were
// divided, so the statistics made from them are too.
//
// If a slab holds all of a cell's replicas and they are few enough for one team, one launch does
// everything. Otherwise the cell is *spread*, and each pass over its replicas narrows the targets.
#include "reduce/reduce.h"

#include <inttypes.h>

#include "base/embedded.h"
#include "base/size.h"
#include "reduce/pool.h"
#include "reduce/sizes.h"

#include "reduce/finish.cl"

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
    RankList wanted;
    Arena wanted_arena;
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

// Values in a launch for each compute unit: 0.1 s on a slow core.
enum { WORK_PER_UNIT = 1 << 23 };

// Launches.

// How many tasks, which read so many values each, make a short launch.
static uint64_t reducer_launch_tasks(const Reducer *reducer, uint64_t values) {
    return size_divide_up(WORK_PER_UNIT, values + reducer->sizes.bins) *
           size_max(device_info(reducer->device)->compute_units, 1);
}

// Queues work-items, in teams. Every kernel takes `first`, the setup and the flags of whole series,
// and `rest` are its other arguments.
static bool reducer_launch(const Reducer *reducer, Kernel *kernel, uint64_t first, size_t items,
                           Arguments rest, Error *error) {
    enum { COMMON = 3, MOST = 16 };
    Argument all[MOST] = {argument_ulong(first), argument_buffer(reducer->setup),
                          argument_buffer(reducer->whole)};
    for (size_t i = 0; i < rest.count; i++) {
        all[COMMON + i] = rest.items[i];
    }
    return kernel_launch(kernel, items, reducer->sizes.team, (Arguments){all, COMMON + rest.count},
                         error);
}

static Argument reducer_tally_argument(const Reducer *reducer) {
    return argument_local(size_max(local_bytes(&reducer->sizes, &reducer->shape), tally_bytes(1)));
}

// Turning summaries and targets into statistics, on the device or on the host, and handing them
// out.

// Pinning host memory takes about a millisecond, which only a larger transfer wins back.
enum { LEAST_PINNED = 1 << 20 };

static size_t most_results(const ReduceShape *shape) {
    return shape->rows * shape->series * reduce_statistics(shape);
}

static bool results_allocate(Reducer *reducer, Error *error) {
    const ReduceShape *shape = &reducer->shape;
    Results *results = &reducer->results;
    const size_t count = most_results(shape);
    if (!shape->device_finishes || count * sizeof(double) < LEAST_PINNED) {
        results->values = ARENA_NEW(&reducer->arena, double, count);
        results->room = count;
    }
    if (!shape->device_finishes) {
        const size_t piece = reducer->sizes.piece;
        results->summaries = ARENA_NEW(&reducer->arena, Summary, piece);
        results->targets = ARENA_NEW(&reducer->arena, Target, piece * most_ranks(shape));
        results->count = count;
        return true;
    }
    return (results->all = buffer_create(reducer->device, count * sizeof(double), error)) &&
           (results->quantiles =
                buffer_create(reducer->device, shape->quantiles * sizeof(Quantile), error));
}

static void results_release(Results *results) {
    buffer_release(results->all);
    buffer_release(results->portion);
    buffer_release(results->quantiles);
}

// Does the host's part for the cells last taken, unless that has been done.
static void results_work(Reducer *reducer) {
    const ReduceShape *shape = &reducer->shape;
    const uint32_t ranks = (uint32_t)reducer->wanted.rank_count;
    Results *results = &reducer->results;
    for (size_t i = 0; i < results->piece_cells; i++) {
        const size_t at = results->piece_first + i;
        const Cell cell = {.summary = results->summaries[i],
                           .targets = results->targets + i * ranks,
                           .target_count = ranks,
                           .replicas = (uint32_t)shape->replicas,
                           .whole = shape->whole[at % shape->series],
                           .single = shape->precision == PRECISION_SINGLE};
        cell_finish(&cell, reducer->wanted.quantiles, (uint32_t)shape->quantiles,
                    results->values + at, reducer->cells);
    }
    results->piece_cells = 0;
}

// Leaves the last piece for results_work.
static bool take_to_host(Reducer *reducer, size_t first, size_t count, Error *error) {
    const size_t targets = reducer->wanted.rank_count * sizeof(Target);
    Results *results = &reducer->results;
    for (size_t done = 0; done < count; done += reducer->sizes.piece) {
        results_work(reducer);
        const size_t cells = size_min(reducer->sizes.piece, count - done);
        if (!buffer_read(reducer->summaries, done * sizeof(Summary), cells * sizeof(Summary),
                         results->summaries, error) ||
            !buffer_read(reducer->targets, done * targets, cells * targets, results->targets,
                         error)) {
            return false;
        }
        results->piece_first = first + done;
        results->piece_cells = cells;
    }
    return true;
}

// Takes over the stored summaries and targets, which are of `count` cells from `first` on. What is
// queued afterwards may overwrite them.
static bool results_take(Reducer *reducer, size_t first, size_t count, Error *error) {
    const ReduceShape *shape = &reducer->shape;
    Results *results = &reducer->results;
    if (!shape->device_finishes) {
        return take_to_host(reducer, first, count, error);
    }
    results->count = 0;
    return reducer_launch(
        reducer, reducer->kernels.finish, first, count,
        ARGUMENTS(argument_ulong(count), argument_ulong(reducer->cells),
                  argument_uint((uint32_t)shape->replicas), argument_buffer(reducer->summaries),
                  argument_buffer(reducer->targets), argument_buffer(results->quantiles),
                  argument_uint((uint32_t)shape->quantiles), argument_buffer(results->all)),
        error);
}

// One small stretch of pinned memory serves every portion. For a large study, the first touch of
// enough pages for all the results would take longer than simulating.
static bool make_room(Reducer *reducer, size_t count, Error *error) {
    Results *results = &reducer->results;
    if (count <= results->room) {
        return true;
    }
    buffer_release(results->portion);
    results->portion = buffer_create_pinned(reducer->device, count * sizeof(double), error);
    results->values = results->portion ? buffer_address(results->portion) : NULL;
    results->room = results->portion ? count : 0;
    return results->portion != NULL;
}

// Once every cell has been taken: waits until the results are ready.
// The memory is pinned while the device is still at work.
static bool results_wait(Reducer *reducer, Error *error) {
    results_work(reducer);
    return device_flush(reducer->device, error) &&
           make_room(reducer, size_min(most_results(&reducer->shape), REDUCE_PORTION), error) &&
           device_finish(reducer->device, error);
}

const double *reducer_results(Reducer *reducer, size_t first, size_t count, Error *error) {
    Results *results = &reducer->results;
    if (first < results->first || first + count > results->first + results->count) {
        if (!make_room(reducer, count, error)) {
            return NULL;
        }
        // Whole statistics come several at a time, if there is room.
        const size_t left = reducer->cells * reduce_statistics(&reducer->shape) - first;
        results->first = first;
        results->count =
            count < reducer->cells ? count : size_min(left, results->room / count * count);
        if (!buffer_read(results->all, first * sizeof(double), results->count * sizeof(double),
                         results->values, error)) {
            return NULL;
        }
    }
    return results->values + (first - results->first);
}

// Reduces cells whose replicas are spread over many teams, batches or workers, a pass at a time.

// Runs a team for each of the tasks, which read so many values each, in short launches.
static bool launch(const Reducer *reducer, Kernel *kernel, uint64_t tasks, uint64_t values,
                   Arguments rest, Error *error) {
    const uint64_t step = reducer_launch_tasks(reducer, values);
    bool ok = true;
    for (uint64_t first = 0; ok && first < tasks; first += step) {
        ok = reducer_launch(reducer, kernel, first,
                            size_min(step, tasks - first) * reducer->sizes.team, rest, error);
    }
    return ok;
}

bool reducer_begin(Reducer *reducer, size_t rows, Error *error) {
    reducer->cells = rows * reducer->shape.series;
    reducer->pass = 0;
    reducer->fed = 0;
    reducer->has_sample = reducer->wanted.rank_count == 0;
    return buffer_zero(reducer->summaries, error) && buffer_zero(reducer->slots, error) &&
           buffer_zero(reducer->tallies, error) && buffer_zero(reducer->passes, error);
}

// Workers must lay the same first window, so they merge their samples.
static bool feed_sample(Reducer *reducer, const Buffer *values, uint32_t batch, Error *error) {
    Workers *workers = reducer->shape.workers;
    size_t cells = reducer->cells;
    reducer->has_sample = true;
    return launch(reducer, reducer->kernels.sample, batch > 0 ? cells : 0, size_min(batch, CHUNK),
                  ARGUMENTS(argument_buffer(values), argument_uint(batch),
                            argument_buffer(reducer->summaries)),
                  error) &&
           (!workers || pool_summaries(workers, reducer->summaries, cells, 1, error));
}

// `count` replicas from `start` on, which fill at most the cells' slots.
static bool feed_span(Reducer *reducer, const Buffer *values, uint32_t batch, uint32_t start,
                      uint32_t count, Error *error) {
    uint64_t tasks = reducer->cells * size_divide_up(count, CHUNK);
    return launch(reducer, reducer->kernels.feed, tasks, size_min(count, CHUNK),
                  ARGUMENTS(argument_buffer(values), argument_uint(batch), argument_uint(start),
                            argument_uint(count), argument_uint(reducer->pass),
                            argument_buffer(reducer->summaries), argument_buffer(reducer->targets),
                            argument_buffer(reducer->slots), argument_buffer(reducer->tallies),
                            reducer_tally_argument(reducer)),
                  error);
}

bool reducer_feed(Reducer *reducer, const Buffer *values, uint64_t replicas, Error *error) {
    bool sample = !reducer->has_sample && (replicas > 0 || reducer->shape.workers);
    if (sample && !feed_sample(reducer, values, (uint32_t)replicas, error)) {
        return false;
    }
    reducer->fed += replicas;
    uint64_t span = (uint64_t)reducer->sizes.slots * CHUNK;
    for (uint64_t start = 0; start < replicas; start += span) {
        if (!feed_span(reducer, values, (uint32_t)replicas, (uint32_t)start,
                       (uint32_t)size_min(span, replicas - start), error)) {
            return false;
        }
    }
    return true;
}

// Gives every worker all that has been fed in this pass.
static bool pool_pass(Reducer *reducer, Error *error) {
    Workers *workers = reducer->shape.workers;
    size_t cells = reducer->cells;
    return !workers ||
           (device_finish(reducer->device, error) &&
            workers_merge(workers, &reducer->fed, 1, MERGE_ADD_64, error) &&
            pool_summaries(workers, reducer->slots, cells, reducer->sizes.slots, error) &&
            pool_tallies(workers, reducer->tallies, cells, reducer->sizes.bins, error));
}

// What has been pooled stays with the leader alone, so that it is not counted again.
static bool leave_to_leader(Reducer *reducer, Error *error) {
    const Workers *workers = reducer->shape.workers;
    if (!workers || workers_lead(workers)) {
        return true;
    }
    reducer->fed = 0;
    return buffer_zero(reducer->slots, error) && buffer_zero(reducer->tallies, error);
}

bool reducer_end_pass(Reducer *reducer, bool *again, Error *error) {
    if (!pool_pass(reducer, error)) {
        return false;
    }
    if (reducer->fed != reducer->shape.replicas) {
        return error_set(error, STATUS_FAILURE,
                         "a pass of the reduction was given %" PRIu64 " replicas of %" PRIu64,
                         reducer->fed, reducer->shape.replicas);
    }
    uint32_t passes = 0;
    if (!launch(reducer, reducer->kernels.end_pass, reducer->cells, SUMS * MOST_SLOTS,
                ARGUMENTS(argument_uint(reducer->pass), argument_buffer(reducer->ranks),
                          argument_buffer(reducer->summaries), argument_buffer(reducer->targets),
                          argument_buffer(reducer->slots), argument_buffer(reducer->tallies),
                          argument_buffer(reducer->passes), reducer_tally_argument(reducer)),
                error) ||
        !buffer_read(reducer->passes, 0, sizeof passes, &passes, error)) {
        return false;
    }
    reducer->fed = 0;
    reducer->pass++;
    *again = passes > reducer->pass;
    return *again ? leave_to_leader(reducer, error)
                  : results_take(reducer, 0, reducer->cells, error) && results_wait(reducer, error);
}

size_t reducer_buffers(const Reducer *reducer, ReduceBuffer buffers[REDUCE_BUFFERS]) {
    size_t cells = reducer->cells, ranks = reducer->wanted.rank_count;
    buffers[0] = (ReduceBuffer){reducer->summaries, cells * sizeof(Summary)};
    buffers[1] = (ReduceBuffer){reducer->targets, cells * ranks * sizeof(Target)};
    buffers[2] = (ReduceBuffer){reducer->slots, cells * reducer->sizes.slots * sizeof(Summary)};
    buffers[3] = (ReduceBuffer){reducer->tallies, cells * tally_bytes(reducer->sizes.bins)};
    return REDUCE_BUFFERS;
}

bool reducer_pause(Reducer *reducer, Error *error) {
    return pool_pass(reducer, error) && leave_to_leader(reducer, error);
}

bool reducer_resume(Reducer *reducer, ReduceMark mark, Error *error) {
    reducer->pass = (uint32_t)mark.pass;
    reducer->fed = mark.fed;
    reducer->has_sample |= mark.pass > 0 || mark.fed > 0;
    return leave_to_leader(reducer, error);
}

uint32_t reducer_bins(const Reducer *reducer) {
    return reducer->sizes.bins;
}

// Makes all the passes over a slab that holds this worker's replicas.
static bool reducer_spread(Reducer *reducer, const Buffer *values, size_t rows, Error *error) {
    const ReduceShape *shape = &reducer->shape;
    bool ok = reducer_begin(reducer, rows, error);
    for (bool again = true; ok && again;) {
        ok =
            reducer_feed(reducer, values, shape->workers ? shape->share : shape->replicas, error) &&
            reducer_end_pass(reducer, &again, error);
    }
    return ok;
}

// With only the kernels that the shape needs, which compiles sooner.
static Program *reducer_program(const Reducer *reducer, Error *error) {
    const Scheme scheme = reducer->sizes.scheme;
    const struct {
        const char *name;
        bool is_needed;
    } files[] = {
        {"reduce/state.cl", true},
        {"reduce/team.cl", true},
        {"reduce/column.cl", true},
        {"reduce/summary.cl", true},
        {"reduce/sort.cl", scheme == SCHEME_SORT},
        {"reduce/select.cl", scheme != SCHEME_SORT},
        {"reduce/compact.cl", scheme == SCHEME_COMPACT},
        {"reduce/spread.cl", scheme == SCHEME_SPREAD},
        {"reduce/statistics.cl", reducer->shape.device_finishes},
        {"reduce/finish.cl", reducer->shape.device_finishes},
    };
    Arena arena = {0};
    Text source = {.arena = &arena};
    text_printf(&source,
                "#define TEAM %zuu\n#define SINGLE %d\n#define SORTS %d\n#define BUNDLE %u\n"
                "#define ON_POCL %d\n",
                reducer->sizes.team, reducer->shape.precision == PRECISION_SINGLE,
                scheme == SCHEME_SORT, reducer->sizes.bundle,
                device_is_pocl(device_info(reducer->device)));
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        text_add(&source, files[i].is_needed ? embedded_kernel(files[i].name) : "");
    }
    Program *program = program_build(reducer->device, text_string(&source), error);
    arena_free(&arena);
    return program;
}

// Lowers `max_group` to what every kernel allows.
static bool reducer_compile(Reducer *reducer, size_t *max_group, Error *error) {
    const Scheme scheme = reducer->sizes.scheme;
    const struct {
        Kernel **kernel;
        const char *name;
        bool is_needed;
    } kernels[] = {
        {&reducer->kernels.cells, "reduce_sort", scheme == SCHEME_SORT},
        {&reducer->kernels.cells, "reduce_cells", scheme == SCHEME_COMPACT},
        {&reducer->kernels.sample, "reduce_sample", scheme == SCHEME_SPREAD},
        {&reducer->kernels.feed, "reduce_feed", scheme == SCHEME_SPREAD},
        {&reducer->kernels.end_pass, "reduce_end_pass", scheme == SCHEME_SPREAD},
        {&reducer->kernels.finish, "reduce_finish", reducer->shape.device_finishes},
    };
    Program *program = reducer_program(reducer, error);
    bool ok = program != NULL;
    for (size_t i = 0; ok && i < COUNT_OF(kernels); i++) {
        ok = !kernels[i].is_needed ||
             (*kernels[i].kernel = program_kernel(program, kernels[i].name, error));
        if (ok && kernels[i].is_needed) {
            *max_group = size_min(*max_group, kernel_max_group(*kernels[i].kernel));
        }
    }
    return ok;
}

// A kernel that needs many registers may not run in groups as large as the device's. That shows
// only once it is compiled, and the team's size is part of its source.
static bool reducer_fit(Reducer *reducer, Error *error) {
    DeviceInfo limits = *device_info(reducer->device);
    do {
        reducer->sizes = sizes_choose(&reducer->shape, &limits);
        if (!reducer_compile(reducer, &limits.max_group, error)) {
            return false;
        }
    } while (reducer->sizes.team > size_max(limits.max_group, 1));
    uint64_t bins = reducer->sizes.bins;
    const bool agreed =
        !reducer->shape.workers || workers_least(reducer->shape.workers, &bins, error);
    reducer->sizes.bins = (uint32_t)bins;
    return agreed;
}

bool reducer_set_replicas(Reducer *reducer, uint64_t replicas, uint64_t share, Error *error) {
    ReduceShape *shape = &reducer->shape;
    shape->share = share;
    if (reducer->wanted.quantiles && replicas == shape->replicas) {
        return true;
    }
    shape->replicas = replicas;
    arena_free(&reducer->wanted_arena);
    const RankList wanted = reducer->wanted = rank_list_create(&reducer->wanted_arena, shape);
    const Setup setup = {shape->series, (uint32_t)wanted.rank_count, reducer->sizes.bins,
                         reducer->sizes.slots, reducer->sizes.sorters};
    return buffer_write(reducer->setup, 0, sizeof setup, &setup, error) &&
           buffer_write(reducer->ranks, 0, wanted.rank_count * sizeof *wanted.ranks, wanted.ranks,
                        error) &&
           (!shape->device_finishes ||
            buffer_write(reducer->results.quantiles, 0, shape->quantiles * sizeof(Quantile),
                         wanted.quantiles, error));
}

static bool reducer_allocate(Reducer *reducer, Error *error) {
    Device *device = reducer->device;
    Sizes sizes = reducer->sizes;
    size_t ranks = most_ranks(&reducer->shape),
           spread = sizes.scheme == SCHEME_SPREAD ? sizes.stored : 0;
    return (reducer->setup = buffer_create(device, sizeof(Setup), error)) &&
           (reducer->whole =
                buffer_upload(device, reducer->shape.whole, reducer->shape.series, error)) &&
           (reducer->ranks = buffer_create(device, ranks * sizeof(uint32_t), error)) &&
           (reducer->summaries = buffer_create(device, sizes.stored * sizeof(Summary), error)) &&
           (reducer->targets =
                buffer_create(device, sizes.stored * ranks * sizeof(Target), error)) &&
           (reducer->slots =
                buffer_create(device, spread * sizes.slots * sizeof(Summary), error)) &&
           (reducer->tallies = buffer_create(device, spread * tally_bytes(sizes.bins), error)) &&
           (reducer->passes = buffer_create(device, sizeof(uint32_t), error));
}

Reducer *reducer_create(Device *device, const ReduceShape *shape, Error *error) {
    Arena arena = {0};
    Reducer *reducer = ARENA_NEW(&arena, Reducer, 1);
    *reducer = (Reducer){.arena = arena, .device = device, .shape = *shape};
    reducer->shape.whole = arena_copy(&reducer->arena, shape->whole, shape->series, sizeof(bool));
    reducer->shape.probabilities =
        arena_copy(&reducer->arena, shape->probabilities, shape->quantiles, sizeof(double));
    if (reducer_fit(reducer, error) && reducer_allocate(reducer, error) &&
        results_allocate(reducer, error) &&
        reducer_set_replicas(reducer, shape->replicas, shape->share, error)) {
        return reducer;
    }
    reducer_free(reducer);
    return NULL;
}

void reducer_free(Reducer *reducer) {
    if (!reducer) {
        return;
    }
    Buffer *buffers[] = {reducer->setup,   reducer->whole, reducer->ranks,   reducer->summaries,
                         reducer->targets, reducer->slots, reducer->tallies, reducer->passes};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        buffer_release(buffers[i]);
    }
    results_release(&reducer->results);
    arena_free(&reducer->wanted_arena);
    arena_free(&reducer->arena);
}

// Starts on `count` cells from `first` on, which are few enough for one launch.
static bool piece_start(Reducer *reducer, const Buffer *values, size_t first, size_t count,
                        Error *error) {
    const Sizes *sizes = &reducer->sizes;
    const bool sorts = sizes->scheme == SCHEME_SORT;
    const size_t items =
        sorts ? count * sizes->sorters : size_divide_up(count, sizes->bundle) * sizes->team;
    Arguments rest =
        ARGUMENTS(argument_buffer(values), argument_uint((uint32_t)reducer->shape.replicas),
                  argument_buffer(reducer->ranks), argument_buffer(reducer->summaries),
                  argument_buffer(reducer->targets), argument_uint((uint32_t)count),
                  reducer_tally_argument(reducer));
    rest.count -= sorts; // sorting has no tally
    return reducer_launch(reducer, reducer->kernels.cells, first, items, rest, error) &&
           device_flush(reducer->device, error);
}

bool reducer_reduce(Reducer *reducer, const Buffer *values, size_t rows, Error *error) {
    if (reducer->sizes.scheme == SCHEME_SPREAD) {
        return reducer_spread(reducer, values, rows, error);
    }
    reducer->cells = rows * reducer->shape.series;
    const size_t step =
        size_min(reducer->sizes.piece, reducer_launch_tasks(reducer, reducer->shape.replicas));
    for (size_t first = 0; first < reducer->cells; first += step) {
        const size_t count = size_min(step, reducer->cells - first);
        if (!piece_start(reducer, values, first, count, error)) {
            return false;
        }
        results_work(reducer); // on the last piece, while the device has this one
        if (!results_take(reducer, first, count, error)) {
            return false;
        }
    }
    return results_wait(reducer, error);
}
