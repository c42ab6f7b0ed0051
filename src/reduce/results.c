// Turns summaries and targets into statistics, on the device or on the host, and hands them out.
#include "base/size.h"
#include "reduce/finish.cl"
#include "reduce/reducer.h"

// Pinning host memory takes about a millisecond, which only a larger transfer wins back.
enum { LEAST_PINNED = 1 << 20 };

static size_t most_results(const ReduceShape *shape) {
    return shape->rows * shape->series * reduce_statistics(shape);
}

bool results_allocate(Reducer *reducer, Error *error) {
    const ReduceShape *shape = &reducer->shape;
    const Recipe *recipe = &reducer->recipe;
    Results *results = &reducer->results;
    const size_t count = most_results(shape);
    if (!shape->device_finishes || count * sizeof(double) < LEAST_PINNED) {
        results->values = ARENA_NEW(&reducer->arena, double, count);
        results->room = count;
    }
    if (!shape->device_finishes) {
        const size_t piece = reducer->sizes.piece;
        results->summaries = ARENA_NEW(&reducer->arena, Summary, piece);
        results->targets = ARENA_NEW(&reducer->arena, Target, piece * recipe->rank_count);
        results->count = count;
        return true;
    }
    return (results->all = buffer_create(reducer->device, count * sizeof(double), error)) &&
           (results->quantiles = buffer_upload(reducer->device, recipe->quantiles,
                                               shape->quantiles * sizeof(Quantile), error));
}

void results_release(Results *results) {
    buffer_release(results->all);
    buffer_release(results->portion);
    buffer_release(results->quantiles);
}

void results_work(Reducer *reducer) {
    const ReduceShape *shape = &reducer->shape;
    const uint32_t ranks = (uint32_t)reducer->recipe.rank_count;
    Results *results = &reducer->results;
    for (size_t i = 0; i < results->piece_cells; i++) {
        const size_t at = results->piece_first + i;
        const Cell cell = {.summary = results->summaries[i],
                           .targets = results->targets + i * ranks,
                           .target_count = ranks,
                           .replicas = (uint32_t)shape->replicas,
                           .whole = shape->whole[at % shape->series],
                           .single = shape->precision == PRECISION_SINGLE};
        cell_finish(&cell, reducer->recipe.quantiles, (uint32_t)shape->quantiles,
                    results->values + at, reducer->cells);
    }
    results->piece_cells = 0;
}

// Leaves the last piece for results_work.
static bool take_to_host(Reducer *reducer, size_t first, size_t count, Error *error) {
    const size_t targets = reducer->recipe.rank_count * sizeof(Target);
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

bool results_take(Reducer *reducer, size_t first, size_t count, Error *error) {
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

// The memory is pinned while the device is still at work.
bool results_wait(Reducer *reducer, Error *error) {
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
