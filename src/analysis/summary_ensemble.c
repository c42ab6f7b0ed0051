// The summary of an ensemble: outcomes over the replicas, and the mean of each series.
#include <inttypes.h>
#include <math.h>

#include "analysis/contrast.h"
#include "analysis/summary.h"
#include "analysis/wording.h"
#include "base/size.h"
#include "base/utf8.h"

enum { SPARKLINE_WIDTH = 32, BLOCK_VALUES = 1 << 16 };

// A variable with more than `whole` rows shows only the first `part` of each scenario, and a table
// ends at `total`.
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
    Contrasts contrasts;
    const ResultDimension *axes; // of the study
    size_t axis_count;
    size_t outcomes_left_out, series_left_out;
    const ResultDimension *time;
} Digest;

// `count` rows, which are the first `each` of every `period`.
typedef struct {
    size_t count, each, period;
} Selection;

// The table has `taken` rows already.
static Selection select_rows(const Digest *digest, size_t rows, size_t scenarios, size_t taken) {
    const RowLimits *limits = &digest->limits;
    const size_t period = rows / scenarios;
    const size_t each =
        rows <= limits->whole
            ? period
            : size_min(period, size_min(limits->part, 1 + (limits->total - 1) / scenarios));
    return (Selection){size_min(each * scenarios, limits->total - taken), each, period};
}

static size_t selected_row(Selection selection, size_t index) {
    return index / selection.each * selection.period + index % selection.each;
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
    const Selection shown = select_rows(digest, rows, scenarios - 1, digest->contrasts.rows.count);
    digest->contrasts.left_out += rows - shown.count;
    for (size_t i = 0; ok && i < shown.count; i++) {
        column->element = period + selected_row(shown, i);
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
    const Selection shown =
        select_rows(digest, column.elements, contrast_scenarios(variable), digest->outcomes.count);
    digest->outcomes_left_out += column.elements - shown.count;
    for (size_t i = 0; i < shown.count; i++) {
        column.element = selected_row(shown, i);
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
    const Selection shown =
        select_rows(digest, runs, contrast_scenarios(variable), digest->series.count);
    digest->series_left_out += runs - shown.count;
    digest->axes = variable->dimensions;
    digest->axis_count = (size_t)axis;
    ResultVariable summed = *variable;
    summed.rank = (size_t)axis + 1;
    for (size_t i = 0; i < shown.count; i++) {
        const size_t first = selected_row(shown, i) * time->size;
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

static size_t count_points(const Digest *digest) {
    size_t points = 1;
    for (size_t i = 0; i < digest->axis_count; i++) {
        points *= digest->axes[i].size;
    }
    return points;
}

static void describe_study(const Digest *digest, Text *out) {
    if (count_points(digest) == 1) {
        return;
    }
    text_printf(out, " at each of %s points (", text_count(count_points(digest)).text);
    for (size_t i = 0; i < digest->axis_count; i++) {
        text_printf(out, "%s%s: %s", i ? ", " : "",
                    utf8_printable(out->arena, digest->axes[i].name),
                    text_count(digest->axes[i].size).text);
    }
    text_add(out, ")");
}

static void describe_heading(const Digest *digest, Text *out) {
    ResultReader *reader = digest->reader;
    summary_describe_title(reader, out);
    const uint64_t replicas = result_reader_count(reader, "replicas");
    text_printf(out, "%s replica%s", text_count(replicas).text, replicas == 1 ? "" : "s");
    const uint64_t first = result_reader_count(reader, "first_replica");
    if (first > 0) {
        text_printf(out, " from number %" PRIu64, first);
    }
    describe_study(digest, out);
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
        grid_add_row(&grid,
                     (const char *[]){row->name, wording_number(row->moments.mean, arena),
                                      wording_number(row->quantiles[1], arena),
                                      wording_interval(row->quantiles[0], row->quantiles[2], arena),
                                      wording_skipped(row->undefined, arena)});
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
    describe_heading(&digest, out);
    if (digest.outcomes.count > 0 && result_reader_count(reader, "replicas") == 1) {
        describe_single_outcomes(&digest, out);
    } else if (digest.outcomes.count > 0) {
        describe_outcomes(&digest, out);
    }
    if (digest.contrasts.rows.count > 0) {
        const Grid grid = contrasts_tabulate(&digest.contrasts, digest.arena);
        summary_describe_table(&grid, digest.contrasts.left_out, out);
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
    static const char *const counts[] = {"seed", "replicas", "first_replica", "events",
                                         "worker_bytes"};
    Digest digest = {.reader = reader, .arena = json->text->arena, .limits = JSON_LIMITS};
    if (!digest_result(&digest, error)) {
        return false;
    }
    json_string(json, "method", result_reader_text(reader, "method"));
    json_number(json, "dt", result_reader_number(reader, "dt"));
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        json_count(json, counts[i], result_reader_count(reader, counts[i]));
    }
    json_count(json, "points", count_points(&digest));
    encode_outcomes(&digest, json);
    if (digest.contrasts.rows.count > 0) {
        contrasts_encode(&digest.contrasts, json);
    }
    encode_series(&digest, json);
    return true;
}

const SummaryKind ensemble_summary = {"ensemble", describe, encode};
