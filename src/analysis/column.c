// An outcome may have more replicas than fit in memory, so it is read in tiles, and every statistic
// is a few passes over them. Quantiles are found by radix selection: each pass counts the values in
// equal bins over the range that must hold the wanted rank, and narrows that range to one bin's
// least and greatest value. It ends when the two are equal, so the answer is exact.
#include "analysis/column.h"

#include <math.h>
#include <string.h>

#include "base/size.h"

enum { TILE_VALUES = 1 << 20, BINS = 1 << 10 };

bool column_open(Column *column, ResultReader *reader, const ResultVariable *variable, Arena *arena,
                 Error *error) {
    const int axis = result_variable_axis(variable, "replica");
    if (axis < 0 || variable->count == 0) {
        result_reader_damaged(reader, variable->path, error);
        return false;
    }
    const size_t replicas = variable->dimensions[axis].size;
    *column = (Column){.reader = reader,
                       .variable = variable,
                       .axis = (size_t)axis,
                       .replicas = replicas,
                       .strata = result_variable_stride(variable, (size_t)axis),
                       .elements = variable->count / replicas,
                       .tile = ARENA_NEW(arena, double, size_min(variable->count, TILE_VALUES))};
    return true;
}

void column_subtract(Column *column, Column *other, Arena *arena) {
    column->subtracted = other;
    column->differences = ARENA_NEW(arena, double, size_min(column->replicas, TILE_VALUES));
}

size_t column_position(const Column *column) {
    const size_t stratum = column->element % column->strata;
    return (column->element - stratum) * column->replicas + stratum;
}

static bool load_tile(Column *column, size_t first, size_t replicas, Error *error) {
    const ResultVariable *variable = column->variable;
    size_t start[RESULT_MAX_RANK] = {0};
    size_t count[RESULT_MAX_RANK];
    size_t position = column_position(column);
    for (size_t i = variable->rank; i-- > 0; position /= variable->dimensions[i].size) {
        start[i] = position % variable->dimensions[i].size;
        count[i] = 1;
    }
    const size_t last = variable->rank - 1;
    column->tile_width = last == column->axis
                             ? 1
                             : size_min(variable->dimensions[last].size - start[last],
                                        TILE_VALUES / size_min(column->replicas, TILE_VALUES));
    column->tile_element = column->element;
    column->tile_replica = first;
    count[last] = column->tile_width;
    start[column->axis] = first;
    count[column->axis] = replicas;
    return result_reader_read(column->reader, variable, start, count, column->tile, error);
}

static bool read_stored(Column *column, size_t first, ColumnBlock *block, Error *error) {
    const size_t count = size_min(column->replicas - first, TILE_VALUES);
    const bool loaded = first == column->tile_replica && column->element >= column->tile_element &&
                        column->element < column->tile_element + column->tile_width;
    if (!loaded && !load_tile(column, first, count, error)) {
        return false;
    }
    *block = (ColumnBlock){column->tile + (column->element - column->tile_element), count,
                           column->tile_width};
    return true;
}

bool column_read(Column *column, size_t first, ColumnBlock *block, Error *error) {
    ColumnBlock other;
    if (!read_stored(column, first, block, error) ||
        (column->subtracted && !read_stored(column->subtracted, first, &other, error))) {
        return false;
    }
    if (column->subtracted) {
        for (size_t i = 0; i < block->count; i++) {
            column->differences[i] =
                block->values[i * block->stride] - other.values[i * other.stride];
        }
        *block = (ColumnBlock){column->differences, block->count, 1};
    }
    return true;
}

// Sums are of distances from the first value, which keeps the variance from cancelling.
typedef struct {
    double count, origin, sum, squares, min, max;
} Sums;

static Sums add_block(Sums sums, const ColumnBlock *block) {
    for (size_t i = 0; i < block->count; i++) {
        const double value = block->values[i * block->stride];
        if (isnan(value)) {
            continue;
        }
        if (sums.count++ == 0) {
            sums.min = sums.max = value;
            sums.origin = isfinite(value) ? value : 0;
        }
        sums.sum += value - sums.origin;
        sums.squares += (value - sums.origin) * (value - sums.origin);
        sums.min = value < sums.min ? value : sums.min;
        sums.max = value > sums.max ? value : sums.max;
    }
    return sums;
}

bool column_moments(Column *column, Moments *moments, Error *error) {
    Sums sums = {.min = NAN, .max = NAN};
    ColumnBlock block;
    for (size_t first = 0; first < column->replicas; first += block.count) {
        if (!column_read(column, first, &block, error)) {
            return false;
        }
        sums = add_block(sums, &block);
    }
    const double shift = sums.sum / sums.count;
    const double variance = fabs(sums.squares - shift * sums.sum) / (sums.count - 1);
    *moments = (Moments){sums.count, sums.origin + shift, sqrt(variance), sums.min, sums.max};
    return true;
}

// Of values from 0 to 1, only those that are all 0 or 1 reach the variance of a coin.
bool moments_are_yes_or_no(const Moments *moments) {
    const double variance = moments->sd * moments->sd * (moments->count - 1) / moments->count;
    return !(moments->min < 0 || moments->max > 1 ||
             variance < moments->mean * (1 - moments->mean) - 1e-9);
}

// Integers in the order of the doubles that they stand for, with one zero.
static uint64_t key_of(double value) {
    value += 0.0;
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static double value_of(uint64_t key) {
    const uint64_t bits = key >> 63 ? key ^ UINT64_C(1) << 63 : ~key;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

typedef struct {
    uint64_t low, high; // the least and greatest key
    size_t count;
} Bin;

// Seeks the key that has `rank` others from `low` on before it. Each pass narrows the range to
// that of one bin.
typedef struct {
    size_t rank;
    uint64_t low, high;
    Bin bins[BINS];
} Search;

static void fill_bins(Search *search, const ColumnBlock *block) {
    const uint64_t low = search->low;
    const uint64_t span = search->high - low;
    int shift = 0;
    while (span >> shift >= BINS) {
        shift++;
    }
    for (size_t i = 0; i < block->count; i++) {
        const uint64_t key = key_of(block->values[i * block->stride]);
        if (key - low <= span) {
            Bin *bin = &search->bins[(key - low) >> shift];
            bin->low = bin->count++ == 0 || key < bin->low ? key : bin->low;
            bin->high = key > bin->high ? key : bin->high;
        }
    }
}

static void narrow(Search *search, const Bin *bins) {
    size_t i = 0;
    for (; i < BINS - 1 && search->rank >= bins[i].count; i++) {
        search->rank -= bins[i].count;
    }
    search->low = bins[i].low;
    search->high = bins[i].high;
}

// Searches in the same range use the bins of the first of them.
static size_t leader_of(const Search *searches, size_t index) {
    while (index > 0 && searches[index - 1].low == searches[index].low &&
           searches[index - 1].high == searches[index].high) {
        index--;
    }
    return index;
}

static bool narrow_all(Column *column, Search *searches, size_t count, Error *error) {
    ColumnBlock block;
    for (size_t first = 0; first < column->replicas; first += block.count) {
        if (!column_read(column, first, &block, error)) {
            return false;
        }
        for (size_t i = 0; i < count; i++) {
            if (searches[i].low < searches[i].high && leader_of(searches, i) == i) {
                fill_bins(&searches[i], &block);
            }
        }
    }
    for (size_t i = count; i-- > 0;) {
        if (searches[i].low < searches[i].high) {
            narrow(&searches[i], searches[leader_of(searches, i)].bins);
            memset(searches[i].bins, 0, sizeof searches[i].bins);
        }
    }
    return true;
}

static bool any_open(const Search *searches, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (searches[i].low < searches[i].high) {
            return true;
        }
    }
    return false;
}

bool column_quantiles(Column *column, const Moments *moments, const double *levels, size_t count,
                      double *quantiles, Error *error) {
    Arena scratch = {0};
    Search *searches = ARENA_NEW(&scratch, Search, 2 * count);
    const double last = fmax(moments->count - 1, 0);
    for (size_t i = 0; i < 2 * count; i++) {
        searches[i].rank = (size_t)(i % 2 ? ceil : floor)(levels[i / 2] * last);
        searches[i].low = key_of(moments->min);
        searches[i].high = key_of(moments->max);
    }
    bool read = true;
    while (read && any_open(searches, 2 * count)) {
        read = narrow_all(column, searches, 2 * count, error);
    }
    for (size_t i = 0; i < count; i++) {
        const double below = value_of(searches[2 * i].low);
        const double above = value_of(searches[2 * i + 1].low);
        quantiles[i] = below == above ? below : below + (above - below) * fmod(levels[i] * last, 1);
    }
    arena_free(&scratch);
    return read;
}

size_t variable_scenarios(const ResultVariable *variable) {
    return result_variable_axis(variable, "scenario") == 0 ? variable->dimensions[0].size : 1;
}
