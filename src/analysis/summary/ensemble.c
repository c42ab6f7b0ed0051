// The summary of an ensemble: outcomes over the replicas, differences between scenarios, and the
// mean of each series. The rows are first read from the result, and then put as text or as JSON.
#include <inttypes.h>
#include <math.h>

#include "analysis/given.h"
#include "analysis/strata.h"
#include "analysis/summary/contrasts.h"
#include "analysis/summary/people.h"
#include "analysis/summary/summary.h"
#include "analysis/text_table.h"
#include "analysis/wording.h"
#include "base/json.h"
#include "base/size.h"
#include "base/utf8.h"

// The rows of an ensemble's summary, read from its result: a few numbers for each outcome and
// series.

// A variable with more than `whole` rows shows only the first `part` of each scenario, and a table
// ends at `total`.
typedef struct {
    size_t whole, part, total;
} RowLimits;

typedef struct {
    const char *name;
    Moments moments;
    double lower, median, upper; // the 2.5%, 50% and 97.5% quantiles
    size_t undefined;            // replicas in which it is NaN
    bool is_probability;
} OutcomeRow;

typedef VECTOR(OutcomeRow) OutcomeRows;

// Counts are added up over their strata. Of any other series, a few strata are shown apart, and
// more by the least and the greatest at each time.
typedef enum { OVER_NOTHING, OVER_SUM, OVER_LEAST, OVER_GREATEST } OverStrata;

// Of the mean.
typedef struct {
    const char *name, *sparkline;
    OverStrata over;
    size_t strata, peak_index;
    double first, peak, last;
} SeriesRow;

// Start one with its first three members.
typedef struct {
    ResultReader *reader;
    Arena *arena;
    RowLimits limits;

    OutcomeRows outcomes;
    OutcomeRows shares; // of the replicas that met the condition of --given, by point
    GivenTotal given;
    VECTOR(SeriesRow) series;
    size_t outcomes_left_out, shares_left_out, series_left_out;
    Contrasts contrasts;
    const ResultDimension *axes; // of the study
    size_t axis_count;
    const ResultDimension *time; // NULL if no series is recorded
} Summary;

enum { BLOCK_VALUES = 1 << 16, MOST_STRATA_APART = 4 };

// `count` rows, which are the first `each` of every `period`.
typedef struct {
    size_t count, each, period;
} ShownRows;

// The table has `taken` rows already.
static ShownRows select_rows(const Summary *summary, size_t rows, size_t scenarios, size_t taken) {
    const RowLimits *limits = &summary->limits;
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

static bool summarise_element(Summary *summary, Column *column, Error *error) {
    static const double levels[] = {0.025, 0.5, 0.975};
    double quantiles[COUNT_OF(levels)];
    OutcomeRow row = {
        .name = wording_element(column->variable, column_position(column), summary->arena)};
    double replicas = 0;
    if (!given_count(summary->reader, column->element / column->strata, &replicas, error) ||
        !column_moments(column, &row.moments, error) ||
        !column_quantiles(column, &row.moments, levels, COUNT_OF(levels), quantiles, error)) {
        return false;
    }
    row.lower = quantiles[0];
    row.median = quantiles[1];
    row.upper = quantiles[2];
    replicas = given_is_used(summary->reader) ? replicas : (double)column->replicas;
    row.undefined = (size_t)fmax(replicas - row.moments.count, 0);
    VECTOR_PUSH(summary->arena, summary->outcomes, row);
    return true;
}

static bool summarise_contrasts(Summary *summary, Column *column, Arena *scratch, Error *error) {
    const size_t scenarios = contrast_scenarios(column->variable);
    if (scenarios == 1) {
        return true;
    }
    Column first;
    bool ok = column_open(&first, summary->reader, column->variable, scratch, error);
    column_subtract(column, &first, scratch);
    const size_t period = column->elements / scenarios;
    const size_t rows = column->elements - period;
    const ShownRows shown =
        select_rows(summary, rows, scenarios - 1, summary->contrasts.rows.count);
    summary->contrasts.left_out += rows - shown.count;
    for (size_t i = 0; ok && i < shown.count; i++) {
        column->element = period + shown_row(shown, i);
        first.element = column->element % period;
        ok = contrasts_add(&summary->contrasts, column, summary->arena, error);
    }
    return ok;
}

// An outcome is a probability if the model shows that it can only be 0 or 1, or if it has taken
// both of these values and no other. Its rows are those from `first` on.
static void mark_probability(Summary *summary, const ResultVariable *variable, size_t first) {
    OutcomeRows *rows = &summary->outcomes;
    bool is_yes_or_no = true, has_both = false;
    for (size_t i = first; i < rows->count; i++) {
        const Moments *moments = &rows->items[i].moments;
        is_yes_or_no &= moments_are_yes_or_no(moments) && !(fmod(moments->min, 1) > 0) &&
                        !(fmod(moments->max, 1) > 0);
        has_both |= moments->min < moments->max;
    }
    const bool is_indicator =
        result_reader_variable_text(summary->reader, variable, "indicator")[0];
    for (size_t i = first; i < rows->count; i++) {
        rows->items[i].is_probability = is_yes_or_no && (has_both || is_indicator);
    }
}

static bool summarise_outcome(Summary *summary, const ResultVariable *variable, Arena *scratch,
                              Error *error) {
    Column column;
    if (!column_open(&column, summary->reader, variable, scratch, error)) {
        return false;
    }
    summary->axes = variable->dimensions;
    summary->axis_count = column.axis;
    const ShownRows shown = select_rows(summary, column.elements, contrast_scenarios(variable),
                                        summary->outcomes.count);
    summary->outcomes_left_out += column.elements - shown.count;
    for (size_t i = 0; i < shown.count; i++) {
        column.element = shown_row(shown, i);
        if (!summarise_element(summary, &column, error)) {
            return false;
        }
    }
    mark_probability(summary, variable, summary->outcomes.count - shown.count);
    return summarise_contrasts(summary, &column, scratch, error);
}

// A series from the position `first` on, which has `strata` values at each time.
typedef struct {
    const ResultVariable *variable;
    size_t first, strata;
    OverStrata over;
    size_t stratum; // with OVER_NOTHING
} Reading;

static double combine(const Reading *reading, size_t stratum, double so_far, double value) {
    if (reading->over == OVER_NOTHING || stratum == 0) {
        return stratum == reading->stratum ? value : so_far;
    }
    return reading->over == OVER_SUM ? so_far + value
                                     : (reading->over == OVER_LEAST ? fmin : fmax)(so_far, value);
}

static double *read_series(const Summary *summary, const Reading *reading, Arena *scratch,
                           Error *error) {
    const size_t total = summary->time->size * reading->strata;
    double *series = ARENA_NEW(scratch, double, summary->time->size);
    double *block = ARENA_NEW(scratch, double, size_min(total, BLOCK_VALUES));
    for (size_t done = 0; done < total; done += BLOCK_VALUES) {
        const size_t count = size_min(total - done, BLOCK_VALUES);
        if (!result_reader_read_range(summary->reader, reading->variable, reading->first + done,
                                      count, block, error)) {
            return NULL;
        }
        for (size_t i = 0; i < count; i++) {
            double *value = &series[(done + i) / reading->strata];
            *value = combine(reading, (done + i) % reading->strata, *value, block[i]);
        }
    }
    return series;
}

static const char *name_series(const Reading *reading, size_t time_axis, Arena *arena) {
    if (reading->over == OVER_NOTHING) {
        return wording_element(reading->variable, reading->first + reading->stratum, arena);
    }
    ResultVariable merged = *reading->variable;
    merged.rank = time_axis + 1;
    const char *name = wording_element(&merged, reading->first / reading->strata, arena);
    return reading->over == OVER_SUM
               ? name
               : text_format(arena, "%s(%s)", reading->over == OVER_LEAST ? "min" : "max", name);
}

static SeriesRow trace_series(const double *values, size_t times, Arena *arena) {
    SeriesRow row = {.sparkline = wording_sparkline(values, times, arena),
                     .first = values[0],
                     .peak = values[0],
                     .last = values[times - 1]};
    for (size_t i = 1; i < times; i++) {
        if (values[i] > row.peak || isnan(row.peak)) {
            row.peak = values[i];
            row.peak_index = i;
        }
    }
    return row;
}

// A series that has its own times is told by those alone.
static SeriesRow trace_own_times(const double *values, size_t times, Arena *scratch, Arena *arena) {
    double *kept = ARENA_NEW(scratch, double, times);
    size_t *indices = ARENA_NEW(scratch, size_t, times);
    size_t count = 0;
    for (size_t i = 0; i < times; i++) {
        kept[count] = values[i];
        indices[count] = i;
        count += !isnan(values[i]);
    }
    SeriesRow row = trace_series(kept, count > 0 ? count : 1, arena);
    row.peak_index = indices[row.peak_index];
    return row;
}

static bool summarise_series(Summary *summary, const ResultVariable *variable, Arena *scratch,
                             Error *error) {
    const int axis = result_variable_axis(variable, "time");
    const ResultDimension *time = axis < 0 ? NULL : &variable->dimensions[axis];
    if (!time || !time->values || variable->count == 0 ||
        (summary->time && summary->time->size != time->size)) {
        return result_reader_damaged(summary->reader, variable->path, error);
    }
    summary->time = time;
    const size_t strata = result_variable_stride(variable, (size_t)axis);
    const bool is_summed = strata == 1 || strata_are_additive(summary->reader, variable);
    const bool is_apart = !is_summed && strata <= MOST_STRATA_APART;
    const size_t parts = is_summed ? 1 : is_apart ? strata : 2; // rows for each point
    const size_t points = variable->count / strata / time->size;
    const size_t room = summary->limits.total - summary->series.count;
    // The rows of one point are shown together, or not at all.
    const ShownRows shown = select_rows(summary, points, contrast_scenarios(variable),
                                        summary->limits.total - room / parts);
    summary->series_left_out += (points - shown.count) * parts;
    summary->axes = variable->dimensions;
    summary->axis_count = (size_t)axis;
    for (size_t i = 0; i < shown.count * parts; i++) {
        const OverStrata extreme = i % parts ? OVER_GREATEST : OVER_LEAST;
        const Reading reading = {variable, shown_row(shown, i / parts) * time->size * strata,
                                 strata,
                                 is_summed  ? OVER_SUM
                                 : is_apart ? OVER_NOTHING
                                            : extreme,
                                 is_apart ? i % parts : 0};
        const double *values = read_series(summary, &reading, scratch, error);
        if (!values) {
            return false;
        }
        SeriesRow row = result_reader_variable_text(summary->reader, variable, "own_times")[0]
                            ? trace_own_times(values, time->size, scratch, summary->arena)
                            : trace_series(values, time->size, summary->arena);
        row.name = name_series(&reading, (size_t)axis, summary->arena);
        row.strata = is_apart ? 1 : strata;
        row.over = row.strata > 1 ? reading.over : OVER_NOTHING;
        VECTOR_PUSH(summary->arena, summary->series, row);
        arena_free(scratch);
    }
    return true;
}

static bool summarise_group(Summary *summary, const char *path,
                            bool (*summarise_one)(Summary *, const ResultVariable *, Arena *,
                                                  Error *),
                            Error *error) {
    ResultGroup group;
    bool read = result_reader_group(summary->reader, path, &group, error);
    for (size_t i = 0; read && i < group.variable_count; i++) {
        Arena scratch = {0};
        read = summarise_one(summary, &group.variables[i], &scratch, error);
        arena_free(&scratch);
    }
    return read;
}

static bool summarise_given(Summary *summary, Error *error) {
    ResultReader *reader = summary->reader;
    const ResultVariable *met = NULL;
    if (!given_total(reader, &summary->given, error) ||
        !result_reader_find(reader, "given", "met", &met, error)) {
        return false;
    }
    const size_t points = summary->given.points;
    const uint64_t replicas = result_reader_count(reader, "replicas");
    if (!met || replicas == 0 || met->count != points * replicas) {
        return result_reader_damaged(reader, "given/met", error);
    }
    const size_t scenarios = contrast_scenarios(met);
    const ShownRows shown = select_rows(summary, points, points % scenarios ? 1 : scenarios, 0);
    summary->shares_left_out = points - shown.count;
    summary->contrasts.is_given = true;
    for (size_t i = 0; i < shown.count; i++) {
        const size_t point = shown_row(shown, i);
        OutcomeRow row = {wording_element(met, point * replicas, summary->arena),
                          .moments.count = (double)replicas, .is_probability = true};
        if (!given_count(reader, point, &row.moments.mean, error)) {
            return false;
        }
        row.moments.mean /= row.moments.count;
        VECTOR_PUSH(summary->arena, summary->shares, row);
    }
    return true;
}

static bool summarise_result(Summary *summary, Error *error) {
    return (!given_is_used(summary->reader) || summarise_given(summary, error)) &&
           summarise_group(summary, "outcomes", summarise_outcome, error) &&
           summarise_group(summary, "mean", summarise_series, error);
}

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
