#include "analysis/digest.h"

#include <math.h>

#include "analysis/wording.h"
#include "base/size.h"

enum { BLOCK_VALUES = 1 << 16 };

// `count` rows, which are the first `each` of every `period`.
typedef struct {
    size_t count, each, period;
} ShownRows;

// The table has `taken` rows already.
static ShownRows select_rows(const Digest *digest, size_t rows, size_t scenarios, size_t taken) {
    const RowLimits *limits = &digest->limits;
    const size_t period = rows / scenarios;
    const size_t each =
        rows <= limits->whole
            ? period
            : size_min(period, size_min(limits->part, 1 + (limits->total - 1) / scenarios));
    return (ShownRows){size_min(each * scenarios, limits->total - taken), each, period};
}

static size_t shown_row(ShownRows shown, size_t index) {
    return index / shown.each * shown.period + index % shown.each;
}

static bool digest_element(Digest *digest, Column *column, Error *error) {
    static const double levels[] = {0.025, 0.5, 0.975};
    double quantiles[COUNT_OF(levels)];
    OutcomeRow row = {
        .name = wording_element(column->variable, column_position(column), digest->arena)};
    if (!column_moments(column, &row.moments, error) ||
        !column_quantiles(column, &row.moments, levels, COUNT_OF(levels), quantiles, error)) {
        return false;
    }
    row.lower = quantiles[0];
    row.median = quantiles[1];
    row.upper = quantiles[2];
    row.undefined = column->replicas - (size_t)row.moments.count;
    VECTOR_PUSH(digest->arena, digest->outcomes, row);
    return true;
}

static bool digest_contrasts(Digest *digest, Column *column, Arena *scratch, Error *error) {
    const size_t scenarios = contrast_scenarios(column->variable);
    if (scenarios == 1) {
        return true;
    }
    Column first;
    bool ok = column_open(&first, digest->reader, column->variable, scratch, error);
    column_subtract(column, &first, scratch);
    const size_t period = column->elements / scenarios;
    const size_t rows = column->elements - period;
    const ShownRows shown = select_rows(digest, rows, scenarios - 1, digest->contrasts.rows.count);
    digest->contrasts.left_out += rows - shown.count;
    for (size_t i = 0; ok && i < shown.count; i++) {
        column->element = period + shown_row(shown, i);
        first.element = column->element % period;
        ok = contrasts_add(&digest->contrasts, column, digest->arena, error);
    }
    return ok;
}

static bool digest_outcome(Digest *digest, const ResultVariable *variable, Arena *scratch,
                           Error *error) {
    Column column;
    if (!column_open(&column, digest->reader, variable, scratch, error)) {
        return false;
    }
    digest->axes = variable->dimensions;
    digest->axis_count = column.axis;
    const ShownRows shown =
        select_rows(digest, column.elements, contrast_scenarios(variable), digest->outcomes.count);
    digest->outcomes_left_out += column.elements - shown.count;
    for (size_t i = 0; i < shown.count; i++) {
        column.element = shown_row(shown, i);
        if (!digest_element(digest, &column, error)) {
            return false;
        }
    }
    return digest_contrasts(digest, &column, scratch, error);
}

// Adds up, at each time, the `strata` values that follow it, from the position `first` on.
static double *sum_strata(const Digest *digest, const ResultVariable *variable, size_t first,
                          size_t strata, Arena *scratch, Error *error) {
    const size_t total = digest->time->size * strata;
    double *sums = ARENA_NEW(scratch, double, digest->time->size);
    double *block = ARENA_NEW(scratch, double, size_min(total, BLOCK_VALUES));
    for (size_t done = 0; done < total; done += BLOCK_VALUES) {
        const size_t count = size_min(total - done, BLOCK_VALUES);
        if (!result_reader_read_range(digest->reader, variable, first + done, count, block,
                                      error)) {
            return NULL;
        }
        for (size_t i = 0; i < count; i++) {
            sums[(done + i) / strata] += block[i];
        }
    }
    return sums;
}

static SeriesRow trace_series(const double *sums, size_t times, Arena *arena) {
    SeriesRow row = {.sparkline = wording_sparkline(sums, times, arena),
                     .first = sums[0],
                     .peak = sums[0],
                     .last = sums[times - 1]};
    for (size_t i = 1; i < times; i++) {
        if (sums[i] > row.peak || isnan(row.peak)) {
            row.peak = sums[i];
            row.peak_index = i;
        }
    }
    return row;
}

static bool digest_series(Digest *digest, const ResultVariable *variable, Arena *scratch,
                          Error *error) {
    const int axis = result_variable_axis(variable, "time");
    const ResultDimension *time = axis < 0 ? NULL : &variable->dimensions[axis];
    if (!time || !time->values || variable->count == 0 ||
        (digest->time && digest->time->size != time->size)) {
        return result_reader_damaged(digest->reader, variable->path, error);
    }
    digest->time = time;
    const size_t strata = result_variable_stride(variable, (size_t)axis);
    const size_t runs = variable->count / strata / time->size;
    const ShownRows shown =
        select_rows(digest, runs, contrast_scenarios(variable), digest->series.count);
    digest->series_left_out += runs - shown.count;
    digest->axes = variable->dimensions;
    digest->axis_count = (size_t)axis;
    ResultVariable summed = *variable;
    summed.rank = (size_t)axis + 1;
    for (size_t i = 0; i < shown.count; i++) {
        const size_t first = shown_row(shown, i) * time->size;
        const double *sums = sum_strata(digest, variable, first * strata, strata, scratch, error);
        if (!sums) {
            return false;
        }
        SeriesRow row = trace_series(sums, time->size, digest->arena);
        row.name = wording_element(&summed, first, digest->arena);
        row.strata = strata;
        VECTOR_PUSH(digest->arena, digest->series, row);
        arena_free(scratch);
    }
    return true;
}

static bool digest_group(Digest *digest, const char *path,
                         bool (*digest_one)(Digest *, const ResultVariable *, Arena *, Error *),
                         Error *error) {
    ResultGroup group;
    bool read = result_reader_group(digest->reader, path, &group, error);
    for (size_t i = 0; read && i < group.variable_count; i++) {
        Arena scratch = {0};
        read = digest_one(digest, &group.variables[i], &scratch, error);
        arena_free(&scratch);
    }
    return read;
}

bool digest_result(Digest *digest, Error *error) {
    return digest_group(digest, "outcomes", digest_outcome, error) &&
           digest_group(digest, "mean", digest_series, error);
}

size_t digest_points(const Digest *digest) {
    size_t points = 1;
    for (size_t i = 0; i < digest->axis_count; i++) {
        points *= digest->axes[i].size;
    }
    return points;
}
