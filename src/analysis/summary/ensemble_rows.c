#include "analysis/summary/ensemble_rows.h"

#include <math.h>

#include "analysis/strata.h"
#include "analysis/wording.h"
#include "base/size.h"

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
    const size_t scenarios = variable_scenarios(column->variable);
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
    const ShownRows shown = select_rows(summary, column.elements, variable_scenarios(variable),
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
    const ShownRows shown = select_rows(summary, points, variable_scenarios(variable),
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
    const size_t scenarios = variable_scenarios(met);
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

bool summarise_result(Summary *summary, Error *error) {
    return (!given_is_used(summary->reader) || summarise_given(summary, error)) &&
           summarise_group(summary, "outcomes", summarise_outcome, error) &&
           summarise_group(summary, "mean", summarise_series, error);
}
