#include "reduce/reduce.h"

#include <inttypes.h>

#include "base/embedded.h"
#include "reduce/pool.h"
#include "reduce/statistics.h"

// None of these sizes changes a result.
enum {
    MOST_SLOTS = 256,
    LEAST_BINS = 256,
    MOST_BINS = 8192,
    MOST_TEAM = 256,
    SHARED_BYTES = 4096,     // of local memory besides the tally: see Shared in select.cl
    PIECE_BYTES = 4 << 20,   // of results that come back at once
    WORK_PER_UNIT = 1 << 23, // values in a launch for each compute unit: 0.1 s on a slow core
    FIXED_BYTES = 1 << 12,
};

// What the shape alone decides.
typedef struct {
    bool spread; // a cell's replicas go to many teams, and its state stays in device memory
    uint32_t bins, slots;
    size_t piece;  // cells whose results come back at once
    size_t stored; // cells whose results the device holds
} Sizes;

struct Reducer {
    Arena arena;
    Device *device;
    Recipe recipe;
    Sizes sizes;
    size_t team;
    struct {
        Kernel *cells, *sample, *feed, *end_pass;
    } kernels;
    Buffer *setup, *whole, *ranks, *summaries, *targets, *slots, *tallies, *passes;
    Summary *piece_summaries;
    Target *piece_targets;
    // The slab in progress.
    size_t rows;
    uint32_t pass;
    uint64_t fed;
    bool has_sample;
};

static uint64_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t divide_up(uint64_t a, uint64_t b) {
    return (a + b - 1) / b;
}

static uint64_t result_bytes(size_t ranks) {
    return sizeof(Summary) + ranks * sizeof(Target);
}

static uint64_t tally_bytes(uint32_t bins) {
    return tally_words(bins) * sizeof(uint32_t);
}

static Sizes sizes_for(const ReduceShape *shape) {
    size_t cells = shape->rows * shape->series, ranks = recipe_most_ranks(shape);
    Sizes sizes = {
        .spread = shape->streamed || shape->peers || shape->replicas > CHUNK,
        .bins = ranks > 0 ? LEAST_BINS : 0,
        .slots = (uint32_t)least(divide_up(shape->replicas, CHUNK), MOST_SLOTS),
        .piece = least(cells, divide_up(PIECE_BYTES, result_bytes(ranks))),
    };
    while (ranks > 0 && sizes.bins < least(shape->replicas, MOST_BINS)) {
        sizes.bins *= 2;
    }
    sizes.stored = sizes.spread ? cells : sizes.piece;
    return sizes;
}

uint64_t reduce_bytes(const ReduceShape *shape) {
    Sizes sizes = sizes_for(shape);
    uint64_t state = sizes.spread ? sizes.slots * sizeof(Summary) + tally_bytes(sizes.bins) : 0;
    return (sizes.stored + sizes.piece) * result_bytes(recipe_most_ranks(shape)) +
           sizes.stored * state + 2 * recipe_bytes(shape) + FIXED_BYTES +
           (shape->peers ? POOL_BYTES : 0);
}

// A power of two. On a GPU, one warp for a small cell, and more as each member gets enough to do.
static size_t team_size(const DeviceInfo *info, uint64_t replicas) {
    if (info->type == DEVICE_CPU) {
        return 1;
    }
    size_t team = 32;
    while (team < least(replicas / 32, MOST_TEAM)) {
        team *= 2;
    }
    while (team > 1 && team > info->max_group) {
        team /= 2;
    }
    return team;
}

static uint32_t bins_that_fit(const DeviceInfo *info, uint32_t bins) {
    while (bins > LEAST_BINS && tally_bytes(bins) + SHARED_BYTES > info->local_memory) {
        bins /= 2;
    }
    return bins;
}

// With only the kernels that the shape needs, which compiles sooner.
static Program *reducer_program(const Reducer *reducer, Error *error) {
    const char *const files[] = {
        "reduce/state.cl",
        "reduce/team.cl",
        "reduce/column.cl",
        "reduce/summary.cl",
        "reduce/select.cl",
        "reduce/passes.cl",
        reducer->sizes.spread ? "reduce/spread.cl" : "reduce/compact.cl",
    };
    Arena arena = {0};
    Text source = {.arena = &arena};
    text_printf(&source, "#define TEAM %zuu\n#define SINGLE %d\n", reducer->team,
                reducer->recipe.shape.precision == PRECISION_SINGLE);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        text_add(&source, embedded_kernel(files[i]));
    }
    Program *program = program_build(reducer->device, text_string(&source), error);
    arena_free(&arena);
    return program;
}

static bool reducer_compile(Reducer *reducer, Error *error) {
    Program *program = reducer_program(reducer, error);
    if (!program) {
        return false;
    }
    if (!reducer->sizes.spread) {
        reducer->kernels.cells = program_kernel(program, "reduce_cells", error);
        return reducer->kernels.cells;
    }
    return (reducer->kernels.sample = program_kernel(program, "reduce_sample", error)) &&
           (reducer->kernels.feed = program_kernel(program, "reduce_feed", error)) &&
           (reducer->kernels.end_pass = program_kernel(program, "reduce_end_pass", error));
}

static bool reducer_upload(Reducer *reducer, Error *error) {
    Device *device = reducer->device;
    const Recipe *recipe = &reducer->recipe;
    Setup setup = {recipe->shape.series, (uint32_t)recipe->rank_count, reducer->sizes.bins,
                   reducer->sizes.slots};
    size_t rank_bytes = recipe->rank_count * sizeof *recipe->ranks;
    return (reducer->setup = buffer_upload(device, &setup, sizeof setup, error)) &&
           (reducer->whole = buffer_upload(device, recipe->shape.whole, setup.series, error)) &&
           (reducer->ranks = buffer_upload(device, recipe->ranks, rank_bytes, error));
}

static bool reducer_allocate(Reducer *reducer, Error *error) {
    Device *device = reducer->device;
    Sizes sizes = reducer->sizes;
    size_t ranks = reducer->recipe.rank_count, spread = sizes.spread ? sizes.stored : 0;
    reducer->piece_summaries = ARENA_NEW(&reducer->arena, Summary, sizes.piece);
    reducer->piece_targets = ARENA_NEW(&reducer->arena, Target, sizes.piece * ranks);
    return (reducer->summaries = buffer_create(device, sizes.stored * sizeof(Summary), error)) &&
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
    reducer->arena = arena;
    reducer->device = device;
    reducer->recipe = recipe_create(&reducer->arena, shape);
    reducer->sizes = sizes_for(shape);
    uint64_t bins = bins_that_fit(device_info(device), reducer->sizes.bins);
    const bool agreed = !shape->peers || peers_least(shape->peers, &bins, error);
    reducer->sizes.bins = (uint32_t)bins;
    reducer->team = team_size(device_info(device), shape->replicas);
    if (agreed && reducer_compile(reducer, error) && reducer_upload(reducer, error) &&
        reducer_allocate(reducer, error)) {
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
    Arena arena = reducer->arena;
    arena_free(&arena);
}

static size_t slab_cells(const Reducer *reducer) {
    return reducer->rows * reducer->recipe.shape.series;
}

// For tasks that read so many values each.
static uint64_t tasks_per_launch(const Reducer *reducer, uint64_t values) {
    uint64_t units = device_info(reducer->device)->compute_units;
    return divide_up(WORK_PER_UNIT, values + reducer->sizes.bins) * (units > 0 ? units : 1);
}

static Argument argument_tally(const Reducer *reducer) {
    return argument_local(tally_bytes(reducer->sizes.bins > 0 ? reducer->sizes.bins : 1));
}

// Runs a team for each task from `first` up to `end`, in short launches. Every kernel begins with
// the same three arguments, and `rest` are the others.
static bool launch(const Reducer *reducer, Kernel *kernel, uint64_t first, uint64_t end,
                   uint64_t values, Arguments rest, Error *error) {
    enum { COMMON = 3, MOST = 16 };
    Argument all[MOST] = {[1] = argument_buffer(reducer->setup), argument_buffer(reducer->whole)};
    for (size_t i = 0; i < rest.count; i++) {
        all[COMMON + i] = rest.items[i];
    }
    for (uint64_t step = tasks_per_launch(reducer, values); first < end; first += step) {
        all[0] = argument_ulong(first);
        if (!kernel_launch(kernel, least(step, end - first) * reducer->team, reducer->team,
                           (Arguments){all, COMMON + rest.count}, error)) {
            return false;
        }
    }
    return true;
}

// Brings back the results of `count` cells, from index `stored` on.
static bool piece_read(Reducer *reducer, size_t stored, size_t count, Error *error) {
    size_t targets = reducer->recipe.rank_count * sizeof(Target);
    return buffer_read(reducer->summaries, stored * sizeof(Summary), count * sizeof(Summary),
                       reducer->piece_summaries, error) &&
           buffer_read(reducer->targets, stored * targets, count * targets, reducer->piece_targets,
                       error);
}

static void piece_finish(Reducer *reducer, size_t first, size_t count, const Statistics *out) {
    recipe_apply(&reducer->recipe, first, count, reducer->piece_summaries, reducer->piece_targets,
                 out);
}

bool reducer_begin(Reducer *reducer, size_t rows, Error *error) {
    reducer->rows = rows;
    reducer->pass = 0;
    reducer->fed = 0;
    reducer->has_sample = reducer->recipe.rank_count == 0;
    return buffer_zero(reducer->summaries, error) && buffer_zero(reducer->slots, error) &&
           buffer_zero(reducer->tallies, error) && buffer_zero(reducer->passes, error);
}

// Workers must lay the same first window, so they merge their samples.
static bool feed_sample(Reducer *reducer, const Buffer *values, uint32_t batch, Error *error) {
    Peers *peers = reducer->recipe.shape.peers;
    size_t cells = slab_cells(reducer);
    reducer->has_sample = true;
    return launch(reducer, reducer->kernels.sample, 0, batch > 0 ? cells : 0, least(batch, CHUNK),
                  ARGUMENTS(argument_buffer(values), argument_uint(batch),
                            argument_buffer(reducer->summaries)),
                  error) &&
           (!peers || pool_summaries(peers, reducer->summaries, cells, 1, error));
}

// `count` replicas from `start` on, which fill at most the cells' slots.
static bool feed_span(Reducer *reducer, const Buffer *values, uint32_t batch, uint32_t start,
                      uint32_t count, Error *error) {
    uint64_t tasks = slab_cells(reducer) * divide_up(count, CHUNK);
    return launch(reducer, reducer->kernels.feed, 0, tasks, least(count, CHUNK),
                  ARGUMENTS(argument_buffer(values), argument_uint(batch), argument_uint(start),
                            argument_uint(count), argument_uint(reducer->pass),
                            argument_buffer(reducer->summaries), argument_buffer(reducer->targets),
                            argument_buffer(reducer->slots), argument_buffer(reducer->tallies),
                            argument_tally(reducer)),
                  error);
}

bool reducer_feed(Reducer *reducer, const Buffer *values, uint64_t replicas, Error *error) {
    bool sample = !reducer->has_sample && (replicas > 0 || reducer->recipe.shape.peers);
    if (sample && !feed_sample(reducer, values, (uint32_t)replicas, error)) {
        return false;
    }
    reducer->fed += replicas;
    uint64_t span = (uint64_t)reducer->sizes.slots * CHUNK;
    for (uint64_t start = 0; start < replicas; start += span) {
        if (!feed_span(reducer, values, (uint32_t)replicas, (uint32_t)start,
                       (uint32_t)least(span, replicas - start), error)) {
            return false;
        }
    }
    return true;
}

// Gives every worker all that has been fed in this pass.
static bool pool_pass(Reducer *reducer, Error *error) {
    Peers *peers = reducer->recipe.shape.peers;
    size_t cells = slab_cells(reducer);
    return !peers || (device_finish(reducer->device, error) &&
                      peers_merge(peers, &reducer->fed, 1, MERGE_ADD_64, error) &&
                      pool_summaries(peers, reducer->slots, cells, reducer->sizes.slots, error) &&
                      pool_tallies(peers, reducer->tallies, cells, reducer->sizes.bins, error));
}

// What has been pooled stays with the leader alone, so that it is not counted again.
static bool leave_to_leader(Reducer *reducer, Error *error) {
    const Peers *peers = reducer->recipe.shape.peers;
    if (!peers || peers_lead(peers)) {
        return true;
    }
    reducer->fed = 0;
    return buffer_zero(reducer->slots, error) && buffer_zero(reducer->tallies, error);
}

bool reducer_end_pass(Reducer *reducer, bool *again, Error *error) {
    if (!pool_pass(reducer, error)) {
        return false;
    }
    if (reducer->fed != reducer->recipe.shape.replicas) {
        return error_set(error, STATUS_FAILURE,
                         "a pass of the reduction was given %" PRIu64 " replicas of %" PRIu64,
                         reducer->fed, reducer->recipe.shape.replicas);
    }
    uint32_t passes = 0;
    if (!launch(reducer, reducer->kernels.end_pass, 0, slab_cells(reducer), SUMS * MOST_SLOTS,
                ARGUMENTS(argument_uint(reducer->pass), argument_buffer(reducer->ranks),
                          argument_buffer(reducer->summaries), argument_buffer(reducer->targets),
                          argument_buffer(reducer->slots), argument_buffer(reducer->tallies),
                          argument_buffer(reducer->passes), argument_tally(reducer)),
                error) ||
        !buffer_read(reducer->passes, 0, sizeof passes, &passes, error)) {
        return false;
    }
    reducer->fed = 0;
    reducer->pass++;
    *again = passes > reducer->pass;
    return !*again || leave_to_leader(reducer, error);
}

size_t reducer_buffers(const Reducer *reducer, ReduceBuffer buffers[REDUCE_BUFFERS]) {
    size_t cells = slab_cells(reducer), ranks = reducer->recipe.rank_count;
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

bool reducer_results(Reducer *reducer, const Statistics *out, Error *error) {
    for (size_t first = 0; first < slab_cells(reducer); first += reducer->sizes.piece) {
        size_t count = least(reducer->sizes.piece, slab_cells(reducer) - first);
        if (!piece_read(reducer, first, count, error)) {
            return false;
        }
        piece_finish(reducer, first, count, out);
    }
    return true;
}

static bool reduce_spread(Reducer *reducer, const Buffer *values, size_t rows,
                          const Statistics *out, Error *error) {
    if (!reducer_begin(reducer, rows, error)) {
        return false;
    }
    const ReduceShape *shape = &reducer->recipe.shape;
    for (bool again = true; again;) {
        if (!reducer_feed(reducer, values, shape->peers ? shape->share : shape->replicas, error) ||
            !reducer_end_pass(reducer, &again, error)) {
            return false;
        }
    }
    return reducer_results(reducer, out, error);
}

// At most `count` cells from `first` on, which are few enough for one launch.
static bool piece_start(Reducer *reducer, const Buffer *values, size_t first, size_t count,
                        Error *error) {
    uint32_t replicas = (uint32_t)reducer->recipe.shape.replicas;
    return launch(reducer, reducer->kernels.cells, first, least(first + count, slab_cells(reducer)),
                  replicas,
                  ARGUMENTS(argument_buffer(values), argument_uint(replicas),
                            argument_buffer(reducer->ranks), argument_buffer(reducer->summaries),
                            argument_buffer(reducer->targets), argument_tally(reducer)),
                  error) &&
           device_flush(reducer->device, error);
}

bool reducer_reduce(Reducer *reducer, const Buffer *values, size_t rows, const Statistics *out,
                    Error *error) {
    if (reducer->sizes.spread) {
        return reduce_spread(reducer, values, rows, out, error);
    }
    reducer->rows = rows;
    size_t step =
        least(reducer->sizes.piece, tasks_per_launch(reducer, reducer->recipe.shape.replicas));
    if (!piece_start(reducer, values, 0, step, error)) {
        return false;
    }
    // The device works on the next piece while the host finishes this one.
    for (size_t first = 0; first < slab_cells(reducer); first += step) {
        size_t count = least(step, slab_cells(reducer) - first);
        if (!piece_read(reducer, 0, count, error) ||
            !piece_start(reducer, values, first + step, step, error)) {
            return false;
        }
        piece_finish(reducer, first, count, out);
    }
    return true;
}
