// The summary of an ensemble: outcomes over the replicas, and the mean of each series.
#include <inttypes.h>
#include <math.h>

#include "analysis/column.h"
#include "analysis/summary.h"
#include "analysis/wording.h"
#include "base/size.h"

enum { SPARKLINE_WIDTH = 32, BLOCK_VALUES = 1 << 16 };

// A variable with more than `whole` rows shows only its first `part`, and a table ends at `total`.
typedef struct {
    size_t whole, part, total;
} RowLimits;

static const RowLimits TEXT_LIMITS = {.whole = 16, .part = 3, .total = 40};
static const RowLimits JSON_LIMITS = {.whole = 1000, .part = 1000, .total = 1000};

typedef struct {
    const char *name;
    Moments moments;
    double quantiles[3]; // at LEVELS
    size_t undefined;
} OutcomeRow;

static const double LEVELS[] = {0.025, 0.5, 0.975};

typedef struct {
    const char *name, *sparkline;
    size_t strata, peak_index;
    double first, peak, last;
} SeriesRow;

typedef struct {
    ResultReader *reader;
    Arena *arena;
    RowLimits limits;
    VECTOR(OutcomeRow) outcomes;
    VECTOR(SeriesRow) series;
    size_t outcomes_left_out, series_left_out;
    const ResultDimension *time;
} Digest;

static size_t rows_to_show(const RowLimits *limits, size_t rows, size_t shown) {
    return size_min(rows <= limits->whole ? rows : limits->part, limits->total - shown);
}

static bool digest_element(Digest *digest, Column *column, Error *error) {
    OutcomeRow row = {
        .name = wording_element(column->variable, column_position(column), digest->arena)};
    if (!column_moments(column, &row.moments, error) ||
        !column_quantiles(column, &row.moments, LEVELS, COUNT_OF(LEVELS), row.quantiles, error)) {
        return false;
    }
    row.undefined = column->replicas - (size_t)row.moments.count;
    VECTOR_PUSH(digest->arena, digest->outcomes, row);
    return true;
}

static bool digest_outcome(Digest *digest, const ResultVariable *variable, Arena *scratch,
                           Error *error) {
    Column column;
    if (!column_open(&column, digest->reader, variable, scratch, error)) {
        return false;
    }
    const size_t rows = rows_to_show(&digest->limits, column.elements, digest->outcomes.count);
    digest->outcomes_left_out += column.elements - rows;
    for (column.element = 0; column.element < rows; column.element++) {
        if (!digest_element(digest, &column, error)) {
            return false;
        }
    }
    return true;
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
    SeriesRow row = {.sparkline = wording_sparkline(sums, times, SPARKLINE_WIDTH, arena),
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
    const size_t rows = rows_to_show(&digest->limits, runs, digest->series.count);
    digest->series_left_out += runs - rows;
    ResultVariable summed = *variable;
    summed.rank = (size_t)axis + 1;
    for (size_t run = 0; run < rows; run++) {
        const size_t first = run * time->size;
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

static bool digest_result(Digest *digest, Error *error) {
    return digest_group(digest, "outcomes", digest_outcome, error) &&
           digest_group(digest, "mean", digest_series, error);
}

static void describe_work(ResultReader *reader, Text *out) {
    const uint64_t events = result_reader_count(reader, "events");
    if (text_equal(result_reader_text(reader, "method"), "ode")) {
        text_add(out, "solved");
    } else {
        text_printf(out, "%s event%s", text_count(events).text, events == 1 ? "" : "s");
    }
    summary_describe_pace(reader, events, out);
}

static void describe_heading(ResultReader *reader, Text *out) {
    summary_describe_title(reader, out);
    const uint64_t replicas = result_reader_count(reader, "replicas");
    text_printf(out, "%s replica%s", text_count(replicas).text, replicas == 1 ? "" : "s");
    const uint64_t first = result_reader_count(reader, "first_replica");
    if (first > 0) {
        text_printf(out, " from number %" PRIu64, first);
    }
    text_printf(out, ", method %s", wording_attribute(reader, "method", out->arena));
    const double dt = result_reader_number(reader, "dt");
    if (dt > 0) {
        text_printf(out, " with dt %s", text_number(dt).text);
    }
    text_printf(out, ", %s precision, seed %" PRIu64 "\n",
                wording_attribute(reader, "precision", out->arena),
                result_reader_count(reader, "seed"));
    describe_work(reader, out);
}

static void describe_outcomes(const Digest *digest, Text *out) {
    Arena *arena = digest->arena;
    Grid grid = {.arena = arena, .alignment = "lrrll"};
    grid_add_row(&grid, (const char *[]){"outcome", "mean", "median", "95% of replicas", ""});
    for (size_t i = 0; i < digest->outcomes.count; i++) {
        const OutcomeRow *row = &digest->outcomes.items[i];
        const char *interval =
            text_format(arena, "%s to %s", wording_number(row->quantiles[0], arena),
                        wording_number(row->quantiles[2], arena));
        const char *skipped = text_format(arena, "%s NaN skipped", text_count(row->undefined).text);
        grid_add_row(&grid, (const char *[]){row->name, wording_number(row->moments.mean, arena),
                                             wording_number(row->quantiles[1], arena),
                                             row->moments.count > 0 ? interval : "-",
                                             row->undefined ? skipped : ""});
    }
    summary_describe_table(&grid, digest->outcomes_left_out, out);
}

static void describe_single_outcomes(const Digest *digest, Text *out) {
    Grid grid = {.arena = digest->arena, .alignment = "lr"};
    grid_add_row(&grid, (const char *[]){"outcome", "value"});
    for (size_t i = 0; i < digest->outcomes.count; i++) {
        const OutcomeRow *row = &digest->outcomes.items[i];
        const char *value =
            row->undefined ? "NaN" : wording_number(row->moments.mean, digest->arena);
        grid_add_row(&grid, (const char *[]){row->name, value});
    }
    summary_describe_table(&grid, digest->outcomes_left_out, out);
}

static void describe_series(const Digest *digest, Text *out) {
    Arena *arena = digest->arena;
    const ResultDimension *time = digest->time;
    const char *span = text_format(arena, "%s to %s", wording_moment(time, 0, arena),
                                   wording_time(time, time->size - 1, arena));
    Grid grid = {.arena = arena, .alignment = "llrrrrl"};
    grid_add_row(&grid, (const char *[]){"mean", span, "start", "peak", "at", "end", ""});
    for (size_t i = 0; i < digest->series.count; i++) {
        const SeriesRow *row = &digest->series.items[i];
        const char *summed = text_format(arena, "sum of %s", text_count(row->strata).text);
        grid_add_row(&grid, (const char *[]){
                                row->name, row->sparkline, wording_number(row->first, arena),
                                wording_number(row->peak, arena),
                                wording_time(time, row->peak_index, arena),
                                wording_number(row->last, arena), row->strata > 1 ? summed : ""});
    }
    summary_describe_table(&grid, digest->series_left_out, out);
}

static bool describe(ResultReader *reader, Text *out, Error *error) {
    Digest digest = {.reader = reader, .arena = out->arena, .limits = TEXT_LIMITS};
    if (!digest_result(&digest, error)) {
        return false;
    }
    describe_heading(reader, out);
    if (digest.outcomes.count > 0 && result_reader_count(reader, "replicas") == 1) {
        describe_single_outcomes(&digest, out);
    } else if (digest.outcomes.count > 0) {
        describe_outcomes(&digest, out);
    }
    if (digest.time) {
        describe_series(&digest, out);
    }
    return true;
}

static void encode_outcomes(const Digest *digest, Json *json) {
    json_begin_object(json, "outcomes");
    for (size_t i = 0; i < digest->outcomes.count; i++) {
        const OutcomeRow *row = &digest->outcomes.items[i];
        json_begin_object(json, row->name);
        json_number(json, "mean", row->moments.mean);
        json_number(json, "sd", row->moments.sd);
        json_number(json, "median", row->quantiles[1]);
        json_number(json, "lower", row->quantiles[0]);
        json_number(json, "upper", row->quantiles[2]);
        json_count(json, "nan", row->undefined);
        json_end_object(json);
    }
    json_end_object(json);
    json_count(json, "outcomes_left_out", digest->outcomes_left_out);
}

static void encode_series(const Digest *digest, Json *json) {
    json_begin_object(json, "series");
    for (size_t i = 0; i < digest->series.count; i++) {
        const SeriesRow *row = &digest->series.items[i];
        json_begin_object(json, row->name);
        json_count(json, "strata", row->strata);
        json_number(json, "start", row->first);
        json_number(json, "peak", row->peak);
        json_number(json, "peak_time", digest->time->values[row->peak_index]);
        json_number(json, "end", row->last);
        json_end_object(json);
    }
    json_end_object(json);
    json_count(json, "series_left_out", digest->series_left_out);
}

static bool encode(ResultReader *reader, Json *json, Error *error) {
    static const char *const counts[] = {"seed", "replicas", "first_replica", "events"};
    Digest digest = {.reader = reader, .arena = json->text->arena, .limits = JSON_LIMITS};
    if (!digest_result(&digest, error)) {
        return false;
    }
    json_string(json, "method", result_reader_text(reader, "method"));
    json_number(json, "dt", result_reader_number(reader, "dt"));
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        json_count(json, counts[i], result_reader_count(reader, counts[i]));
    }
    encode_outcomes(&digest, json);
    encode_series(&digest, json);
    return true;
}

const SummaryKind ensemble_summary = {"ensemble", describe, encode};
