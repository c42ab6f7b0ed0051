// The summary of an ensemble: outcomes over the replicas, differences between scenarios, and the
// mean of each series. ensemble_rows.c reads the rows, and this file puts them as text or as JSON.
#include <inttypes.h>
#include <math.h>

#include "analysis/summary/ensemble_rows.h"
#include "analysis/summary/people.h"
#include "analysis/summary/summary.h"
#include "analysis/text_table.h"
#include "analysis/wording.h"
#include "base/json.h"
#include "base/utf8.h"

// Of the study; 1 if there is none.
static size_t study_points(const Summary *summary) {
    size_t points = 1;
    for (size_t i = 0; i < summary->axis_count; i++) {
        points *= summary->axes[i].size;
    }
    return points;
}

static const RowLimits TEXT_LIMITS = {.whole = 16, .part = 3, .total = 40};
static const RowLimits JSON_LIMITS = {.whole = 1000, .part = 1000, .total = 1000};

static const char *const OVER_STRATA[] = {
    [OVER_SUM] = "sum", [OVER_LEAST] = "least", [OVER_GREATEST] = "greatest"};

static void describe_work(ResultReader *reader, Text *out) {
    const uint64_t events = result_reader_count(reader, "events");
    if (text_equal(result_reader_text(reader, "method"), "ode")) {
        text_add(out, "solved");
    } else {
        text_printf(out, "%s event%s", text_count(events).text, text_plural(events));
    }
    summary_describe_pace(reader, events, out);
}

static void describe_study(const Summary *summary, Text *out) {
    if (study_points(summary) == 1) {
        return;
    }
    text_printf(out, " at each of %s points (", text_count(study_points(summary)).text);
    for (size_t i = 0; i < summary->axis_count; i++) {
        text_printf(out, "%s%s: %s", i ? ", " : "",
                    utf8_printable(out->arena, summary->axes[i].name),
                    text_count(summary->axes[i].size).text);
    }
    text_add(out, ")");
}

static void describe_heading(const Summary *summary, Text *out) {
    ResultReader *reader = summary->reader;
    summary_describe_title(reader, out);
    const uint64_t replicas = result_reader_count(reader, "replicas");
    text_printf(out, "%s replica%s", text_count(replicas).text, text_plural(replicas));
    const uint64_t first = result_reader_count(reader, "first_replica");
    if (first > 0) {
        text_printf(out, " from number %" PRIu64, first);
    }
    describe_study(summary, out);
    text_printf(out, ", method %s", wording_attribute(reader, "method", out->arena));
    const double dt = result_reader_number(reader, "dt");
    if (dt > 0) {
        text_printf(out, " with dt %s", text_number(dt).text);
    }
    const double tolerance = result_reader_number(reader, "step_tolerance");
    if (tolerance > 0) {
        text_printf(out, " in adaptive steps of %g%%", 100 * tolerance);
    } else if (tolerance == 0) {
        text_add(out, " in exact steps, which are quicker here");
    }
    const char *numbers = result_reader_text(reader, "sample_numbers");
    text_printf(out, ", %s precision, seed %" PRIu64 "%s\n",
                wording_attribute(reader, "precision", out->arena),
                result_reader_count(reader, "seed"),
                text_equal(numbers, "common") ? ", common numbers" : "");
    if (result_reader_text(reader, "from")[0]) {
        const uint64_t states = result_reader_count(reader, "from_states");
        const bool is_fit = text_equal(result_reader_text(reader, "from_kind"), "fit");
        text_printf(out, "a forecast from %s on, with the %s %s%s in %s\n",
                    wording_attribute(reader, "from_time", out->arena), text_count(states).text,
                    is_fit ? "posterior draw" : "kept state", text_plural(states),
                    wording_attribute(reader, "from", out->arena));
    }
    const uint64_t rows = result_reader_count(reader, "pool_rows");
    if (rows > 0) {
        text_printf(out, "pooled over the %s row%s of %s\n", text_count(rows).text,
                    text_plural(rows), wording_attribute(reader, "pool", out->arena));
    }
    if (given_is_used(reader)) {
        const GivenTotal given = summary->given;
        text_printf(out, "given %s, which %s of %s met (%.3g%%)%s\n",
                    wording_attribute(reader, "given", out->arena),
                    text_count((uint64_t)given.met).text, text_count((uint64_t)given.all).text,
                    100 * given.met / given.all,
                    given.met > 0 ? "; the others are left out" : ", so there are no statistics");
    }
    describe_work(reader, out);
}

static Interval95 interval_of_row(const OutcomeRow *row) {
    const Moments *moments = &row->moments;
    return row->is_probability ? interval_of_share(moments->mean, moments->count)
                               : interval_of_mean(moments->mean, moments->sd, moments->count);
}

static size_t count_probabilities(const OutcomeRows *rows) {
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        count += rows->items[i].is_probability;
    }
    return count;
}

static void describe_probabilities(const char *title, const OutcomeRows *rows, size_t left_out,
                                   Text *out) {
    Arena *arena = out->arena;
    Grid grid = {.arena = arena, .alignment = "lrlrl"};
    grid_add_row(&grid, (const char *[]){title, "probability", "95% interval", "replicas", ""});
    for (const OutcomeRow *row = rows->items; row < rows->items + rows->count; row++) {
        const Moments *moments = &row->moments;
        if (row->is_probability) {
            const Interval95 interval = interval_of_row(row);
            const double times = moments->count > 0 ? round(moments->mean * moments->count) : 0;
            grid_add_row(&grid, (const char *[]){
                                    row->name, wording_number(moments->mean, arena),
                                    wording_interval(interval.lower, interval.upper, arena),
                                    text_format(arena, "%s of %s", text_count((uint64_t)times).text,
                                                text_count((uint64_t)moments->count).text),
                                    wording_skipped(row->undefined, arena)});
        }
    }
    summary_describe_table(&grid, left_out, out);
}

static void describe_outcomes(const Summary *summary, Text *out) {
    Arena *arena = summary->arena;
    Grid grid = {.arena = arena, .alignment = "lrrll"};
    grid_add_row(&grid, (const char *[]){"outcome", "mean", "median", "95% of replicas", ""});
    for (size_t i = 0; i < summary->outcomes.count; i++) {
        const OutcomeRow *row = &summary->outcomes.items[i];
        if (row->is_probability) {
            continue;
        }
        grid_add_row(&grid, (const char *[]){row->name, wording_number(row->moments.mean, arena),
                                             wording_number(row->median, arena),
                                             wording_interval(row->lower, row->upper, arena),
                                             wording_skipped(row->undefined, arena)});
    }
    const size_t probabilities = count_probabilities(&summary->outcomes);
    if (probabilities < summary->outcomes.count) {
        summary_describe_table(&grid, probabilities ? 0 : summary->outcomes_left_out, out);
    }
    if (probabilities > 0) {
        describe_probabilities("outcome", &summary->outcomes, summary->outcomes_left_out, out);
    }
}

static void describe_single_outcomes(const Summary *summary, Text *out) {
    Grid grid = {.arena = summary->arena, .alignment = "lr"};
    grid_add_row(&grid, (const char *[]){"outcome", "value"});
    for (size_t i = 0; i < summary->outcomes.count; i++) {
        const OutcomeRow *row = &summary->outcomes.items[i];
        const char *value =
            row->undefined ? "NaN" : wording_number(row->moments.mean, summary->arena);
        grid_add_row(&grid, (const char *[]){row->name, value});
    }
    summary_describe_table(&grid, summary->outcomes_left_out, out);
}

static void describe_series(const Summary *summary, Text *out) {
    Arena *arena = summary->arena;
    const ResultDimension *time = summary->time;
    const char *span = wording_span(time, arena);
    Grid grid = {.arena = arena, .alignment = "llrrrrl"};
    grid_add_row(&grid, (const char *[]){"mean", span, "start", "peak", "at", "end", ""});
    for (size_t i = 0; i < summary->series.count; i++) {
        const SeriesRow *row = &summary->series.items[i];
        const char *merged = row->over == OVER_NOTHING
                                 ? ""
                                 : text_format(arena, "%s of %s", OVER_STRATA[row->over],
                                               text_count(row->strata).text);
        grid_add_row(&grid,
                     (const char *[]){row->name, row->sparkline, wording_number(row->first, arena),
                                      wording_number(row->peak, arena),
                                      wording_time(time, row->peak_index, arena),
                                      wording_number(row->last, arena), merged});
    }
    summary_describe_table(&grid, summary->series_left_out, out);
}

static bool describe(ResultReader *reader, Text *out, Error *error) {
    Summary summary = {.reader = reader, .arena = out->arena, .limits = TEXT_LIMITS};
    if (!summarise_result(&summary, error)) {
        return false;
    }
    describe_heading(&summary, out);
    if (given_is_used(reader)) {
        describe_probabilities("condition", &summary.shares, summary.shares_left_out, out);
        if (summary.given.met == 0) {
            return true;
        }
    }
    if (summary.outcomes.count > 0 && result_reader_count(reader, "replicas") == 1) {
        describe_single_outcomes(&summary, out);
    } else if (summary.outcomes.count > 0) {
        describe_outcomes(&summary, out);
    }
    if (summary.contrasts.rows.count > 0) {
        const Grid grid = contrasts_tabulate(&summary.contrasts, summary.arena);
        summary_describe_table(&grid, summary.contrasts.left_out, out);
    }
    if (summary.time) {
        describe_series(&summary, out);
    }
    return summary_describe_people(reader, out, error);
}

static void encode_outcomes(const Summary *summary, Json *json) {
    json_begin_object(json, "outcomes");
    for (size_t i = 0; i < summary->outcomes.count; i++) {
        const OutcomeRow *row = &summary->outcomes.items[i];
        json_begin_object(json, row->name);
        json_number(json, "mean", row->moments.mean);
        json_number(json, "sd", row->moments.sd);
        json_number(json, "median", row->median);
        json_number(json, "lower", row->lower);
        json_number(json, "upper", row->upper);
        json_count(json, "nan", row->undefined);
        json_bool(json, "is_probability", row->is_probability);
        json_number(json, "mean_lower", interval_of_row(row).lower);
        json_number(json, "mean_upper", interval_of_row(row).upper);
        json_end_object(json);
    }
    json_end_object(json);
    json_count(json, "outcomes_left_out", summary->outcomes_left_out);
}

static void encode_given(const Summary *summary, Json *json) {
    json_begin_object(json, "given");
    json_string(json, "condition", result_reader_text(summary->reader, "given"));
    json_count(json, "replicas", (uint64_t)summary->given.met);
    json_number(json, "share", summary->given.met / summary->given.all);
    json_begin_object(json, "points");
    for (size_t i = 0; i < summary->shares.count; i++) {
        const OutcomeRow *row = &summary->shares.items[i];
        json_begin_object(json, row->name);
        json_number(json, "share", row->moments.mean);
        json_number(json, "lower", interval_of_row(row).lower);
        json_number(json, "upper", interval_of_row(row).upper);
        json_end_object(json);
    }
    json_end_object(json);
    json_count(json, "points_left_out", summary->shares_left_out);
    json_end_object(json);
}

static void encode_series(const Summary *summary, Json *json) {
    json_begin_object(json, "series");
    for (size_t i = 0; i < summary->series.count; i++) {
        const SeriesRow *row = &summary->series.items[i];
        json_begin_object(json, row->name);
        json_count(json, "strata", row->strata);
        json_string(json, "over_strata", OVER_STRATA[row->over]);
        json_number(json, "start", row->first);
        json_number(json, "peak", row->peak);
        json_number(json, "peak_time", summary->time->values[row->peak_index]);
        json_number(json, "end", row->last);
        json_end_object(json);
    }
    json_end_object(json);
    json_count(json, "series_left_out", summary->series_left_out);
}

static bool encode(ResultReader *reader, Json *json, Error *error) {
    static const char *const counts[] = {"seed", "replicas", "first_replica", "events",
                                         "worker_bytes"};
    Summary summary = {.reader = reader, .arena = json->text->arena, .limits = JSON_LIMITS};
    if (!summarise_result(&summary, error)) {
        return false;
    }
    json_string(json, "method", result_reader_text(reader, "method"));
    const char *numbers = result_reader_text(reader, "sample_numbers");
    json_string(json, "sample_numbers", numbers[0] ? numbers : NULL);
    json_number(json, "dt", result_reader_number(reader, "dt"));
    json_number(json, "step_tolerance", result_reader_number(reader, "step_tolerance"));
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        json_count(json, counts[i], result_reader_count(reader, counts[i]));
    }
    json_count(json, "points", study_points(&summary));
    if (result_reader_text(reader, "from")[0]) {
        json_begin_object(json, "from");
        json_string(json, "file", result_reader_text(reader, "from"));
        json_string(json, "kind", result_reader_text(reader, "from_kind"));
        json_string(json, "time", result_reader_text(reader, "from_time"));
        json_count(json, "states", result_reader_count(reader, "from_states"));
        json_end_object(json);
    }
    if (result_reader_count(reader, "pool_rows") > 0) {
        json_begin_object(json, "pool");
        json_string(json, "file", result_reader_text(reader, "pool"));
        json_count(json, "rows", result_reader_count(reader, "pool_rows"));
        json_end_object(json);
    }
    if (given_is_used(reader)) {
        encode_given(&summary, json);
    }
    encode_outcomes(&summary, json);
    if (summary.contrasts.rows.count > 0) {
        contrasts_encode(&summary.contrasts, json);
    }
    encode_series(&summary, json);
    return summary_encode_people(reader, json, error);
}

const SummaryKind ensemble_summary = {"ensemble", describe, encode};
