// A count belongs to a period, and a table gives only one time for it. Guessing the period wrongly
// would shift or stretch every count, so it is inferred only where the table leaves no doubt, and
// is otherwise asked for. docs/observations.md has the rules.
#include "model/read/data_rows.h"

#include <math.h>

#include "base/date.h"
#include "model/read/read.h"
#include "model/read/timeline.h"

// Gaps that differ by less than this share of their length were equal before they were rounded.
static const double UNEVENNESS = 1e-3;

typedef enum { DATED_UNSAID = -1, DATED_FIRST_DAY, DATED_LAST_DAY } Dated;

typedef struct {
    const Scope *scope;
    Reads reads;
    const YamlNode *data;
    const char *name;    // of the element at hand
    bool has_dates;      // or else numbers
    TablePeriod unit;    // what each time stands for by itself
    double length;       // of a period, or 0 if `period` gives none
    bool since_previous; // a period starts where the row before it ends
    Dated dated;
    bool cumulative, falls_are_missing;
} Reader;

static const YamlNode *option(const Reader *reader, const char *key) {
    const YamlNode *value = yaml_get(reader->data, key);
    return value ? value : yaml_get(reader->scope->owner->yaml, key);
}

double data_rows_slack(const Model *model) {
    return fmax(1e-4 * fmin(model->dt, model_duration(model)), 1e-8 * model_duration(model));
}

// The end of the day, week, month or year that starts at `time`.
static double unit_end(const Reader *reader, TablePeriod unit, double time) {
    const Timeline *clock = &reader->scope->model->time;
    if (unit == PERIOD_INSTANT) {
        return time;
    }
    const double day = round(timeline_day_at(clock, time));
    return clock->burn_in + (table_period_end(unit, day) - clock->start_day) / clock->unit_days;
}

static void add_row(const Reader *reader, DataRows *rows, double time, double value, Place place) {
    Model *model = reader->scope->model;
    const char *label =
        reader->has_dates
            ? text_format(model->arena, "%s", timeline_format(&model->time, time).text)
            : text_format(model->arena, "%.10g", model->time.start + time);
    VECTOR_PUSH(model->arena, *rows, (DataRow){time, time, time, value, label, place});
}

static bool read_table(Reader *reader, DataRows *rows) {
    const Scope *scope = reader->scope;
    const Timeline *clock = &scope->model->time;
    JoinSeries series = {0};
    if (!yaml_check_keys(reader->data,
                         YAML_WORDS("file", "time", "value", "index", "where", "dataset", "sheet",
                                    "encoding", "totals", "repeats", DATA_ROWS_KEYS),
                         "'data'", scope->error) ||
        !yaml_require(reader->data, "file", "'data'", scope->error) ||
        !data_join_rows(scope->model, scope->owner, reader->data, &series, scope->error)) {
        return false;
    }
    if (series.dated && !clock->dated) {
        return error_at(scope->error, reader->data->place,
                        "the times of '%s' are dates, but the model does not start on one",
                        reader->name) ||
               error_hint(scope->error, "give 'time' a date as its 'start'");
    }
    reader->has_dates = series.dated;
    reader->unit = series.dated ? series.period : PERIOD_INSTANT;
    for (const JoinCurve *curve = series.items; curve < series.items + series.count; curve++) {
        for (size_t i = 0; i < curve->count; i++) {
            const double time = series.dated ? timeline_elapsed_at_day(clock, curve->times[i])
                                             : curve->times[i] - clock->start;
            add_row(reader, &rows[curve->element], time, curve->values[i],
                    series.source ? (Place){series.source, curve->offsets[i]}
                                  : reader->data->place);
        }
    }
    return true;
}

// A row is one value for all elements, or lists of them along the dimensions.
static bool read_inline_row(const Reader *reader, const YamlNode *yaml, double time,
                            int64_t element, DataRows *rows) {
    const Scope *scope = reader->scope;
    const Symbol *symbol = scope->owner;
    for (size_t axis = 0; axis < symbol_rank(symbol); axis++) {
        if (yaml->kind != YAML_SEQUENCE || (int64_t)yaml->count != symbol->extents[axis]) {
            return error_at(scope->error, yaml->place,
                            "this needs a list with one value for each label of '%s'",
                            symbol->axes[axis]->axis.name);
        }
        yaml = yaml->items[symbol_position(symbol, element, axis)];
    }
    const bool missing =
        yaml->kind == YAML_SCALAR &&
        (table_is_missing(yaml->text) || word_is_among(yaml->text, YAML_WORDS("~", ".nan")));
    double value = NAN;
    if (!missing && !expand_constant(scope, yaml, "a value of the data", &value)) {
        return false;
    }
    add_row(reader, rows, time, value, yaml->place);
    return true;
}

static bool read_inline(Reader *reader, DataRows *rows) {
    const Scope *scope = reader->scope;
    Error *error = scope->error;
    const YamlNode *times = yaml_get(reader->data, "times");
    const YamlNode *values = yaml_get(reader->data, "values");
    if (!yaml_check_keys(reader->data, YAML_WORDS("times", "values", DATA_ROWS_KEYS), "'data'",
                         error) ||
        !yaml_require(reader->data, "times", "'data'", error) ||
        !yaml_require(reader->data, "values", "'data'", error) ||
        !yaml_expect(times, YAML_SEQUENCE, "'times'", error) ||
        !yaml_expect(values, YAML_SEQUENCE, "'values'", error)) {
        return false;
    }
    if (times->count == 0 || times->count != values->count) {
        return error_at(error, values->place, "these data have %zu times and %zu values",
                        times->count, values->count);
    }
    reader->has_dates = date_parse(times->items[0]->text, &(int64_t){0});
    reader->unit = reader->has_dates ? PERIOD_DAY : PERIOD_INSTANT;
    for (size_t i = 0; i < times->count; i++) {
        const YamlNode *yaml = times->items[i];
        double time = 0;
        if (!expand_constant(scope, yaml, "a time of the data", &time)) {
            return false;
        }
        time -= scope->model->time.start;
        if (date_parse(yaml->text, &(int64_t){0}) != reader->has_dates) {
            return error_at(error, yaml->place, "the times must be all dates, or all numbers");
        }
        if (i > 0 && time <= rows->items[i - 1].stated) {
            return error_at(error, yaml->place, "the times of the data must rise");
        }
        for (int64_t element = 0; element < scope->owner->elements; element++) {
            if (!read_inline_row(reader, values->items[i], time, element, &rows[element])) {
                return false;
            }
        }
    }
    return true;
}

static bool refuse_option(const Reader *reader, const char *key, const char *why) {
    const YamlNode *value = option(reader, key);
    return !value || error_at(reader->scope->error, value->place, "'%s' %s", key, why);
}

static bool read_options(Reader *reader) {
    const Scope *scope = reader->scope;
    Error *error = scope->error;
    const YamlNode *period = option(reader, "period");
    const YamlNode *dated = option(reader, "dated");
    const YamlNode *cumulative = option(reader, "cumulative");
    const YamlNode *falls = option(reader, "falls");
    int choice = DATED_UNSAID;
    if ((dated &&
         !yaml_choice(dated, YAML_WORDS("first_day", "last_day"), "'dated'", &choice, error)) ||
        (falls && !yaml_choice(falls, YAML_WORDS("missing"), "'falls'", &(int){0}, error)) ||
        (cumulative && !yaml_boolean(cumulative, "'cumulative'", &reader->cumulative, error))) {
        return false;
    }
    reader->dated = choice;
    reader->falls_are_missing = falls != NULL;
    reader->since_previous = period && text_equal(period->text, "since_previous");
    if (!period || reader->since_previous) {
        return true;
    }
    return expand_constant(scope, period, "'period'", &reader->length) &&
           (reader->length > 0 ||
            error_at(error, period->place, "'period' is a length above 0, or since_previous"));
}

static bool check_options(const Reader *reader) {
    static const char no_count[] = "is for a law that reads count(), and this one does not";
    return (reader->cumulative || refuse_option(reader, "falls", "needs 'cumulative: true'")) &&
           (reader->reads == READS_PERIOD ||
            (refuse_option(reader, "period", no_count) &&
             refuse_option(reader, "dated", no_count) &&
             (!reader->cumulative || refuse_option(reader, "cumulative", no_count)))) &&
           (reader->unit == PERIOD_DAY ||
            refuse_option(reader, "dated", "is for times that are dates of single days")) &&
           (reader->unit <= PERIOD_DAY || reader->length == 0 ||
            refuse_option(reader, "period",
                          "cannot be a length, as each of these rows covers its own week, month, "
                          "quarter or year")) &&
           (!reader->cumulative || reader->length == 0 ||
            refuse_option(reader, "period",
                          "cannot be a length, as each difference of cumulative data covers the "
                          "time since the row before")) &&
           (!reader->since_previous || reader->dated != DATED_FIRST_DAY ||
            refuse_option(reader, "dated",
                          "cannot be first_day, as with 'period: since_previous' a period ends at "
                          "its row"));
}

static double gap_before(const DataRows *rows, size_t row) {
    return rows->items[row].stated - rows->items[row - 1].stated;
}

// The first row that breaks the spacing of those before it, or 0 if there is none.
static size_t find_uneven(const DataRows *rows) {
    for (size_t i = 2; i < rows->count; i++) {
        if (fabs(gap_before(rows, i) - gap_before(rows, 1)) > UNEVENNESS * gap_before(rows, 1)) {
            return i;
        }
    }
    return 0;
}

// Spreadsheets save the month 2020-03 as its first day.
static bool are_months(const Reader *reader, const DataRows *rows) {
    const Timeline *clock = &reader->scope->model->time;
    bool months = reader->dated == DATED_FIRST_DAY && reader->length == 0 && rows->count > 1;
    for (size_t i = 1; months && i < rows->count; i++) {
        const double before = rows->items[i - 1].stated;
        months = unit_end(reader, PERIOD_MONTH, before) == rows->items[i].stated &&
                 date_from_day(llround(timeline_day_at(clock, before))).day == 1;
    }
    return months;
}

static bool refuse_uneven(const Reader *reader, const DataRows *rows, size_t row) {
    Error *error = reader->scope->error;
    if (row == 0) {
        error_record(error, STATUS_INPUT, rows->items[0].place,
                     "%s has only one row, so it is not clear what time its count covers",
                     reader->name);
        return error_hint(error, "give the length of that time as 'period'");
    }
    error_record(error, STATUS_INPUT, rows->items[row].place,
                 "the times of %s are uneven, so it is not clear what time each count covers: %s "
                 "comes %.6g after the row before it, where earlier rows are %.6g apart",
                 reader->name, rows->items[row].label, gap_before(rows, row), gap_before(rows, 1));
    return error_hint(error,
                      "write 'period: since_previous' if a row counts all that happened since the "
                      "row before; or a length, as in 'period: %.6g', if some rows are left out",
                      fmin(gap_before(rows, row), gap_before(rows, 1)));
}

// Chooses one of the three kinds of period for an element: its rows' own `unit` of the calendar,
// a `length`, or the time since the previous row.
static bool choose_periods(Reader *reader, const DataRows *rows) {
    const Timeline *clock = &reader->scope->model->time;
    const size_t uneven = find_uneven(rows);
    reader->unit = are_months(reader, rows) ? PERIOD_MONTH : reader->unit;
    if (reader->since_previous || reader->unit > PERIOD_DAY) {
        return true;
    }
    if (reader->length == 0 && uneven && reader->cumulative && reader->dated != DATED_FIRST_DAY) {
        reader->since_previous = true;
        return true;
    }
    if (reader->length == 0) {
        if (uneven || (rows->count == 1 && reader->unit == PERIOD_INSTANT)) {
            return refuse_uneven(reader, rows, uneven);
        }
        const double span = rows->items[rows->count - 1].stated - rows->items[0].stated;
        reader->length = rows->count > 1 ? span / (double)(rows->count - 1) : 1 / clock->unit_days;
    }
    const double days = reader->length * clock->unit_days;
    return reader->unit == PERIOD_INSTANT || reader->dated != DATED_UNSAID ||
           fabs(days - 1) < UNEVENNESS ||
           error_at(reader->scope->error, reader->data->place,
                    "each row of %s covers %.6g days, but it is not clear whether %s is the first "
                    "or the last of them",
                    reader->name, days, rows->items[0].label) ||
           error_hint(reader->scope->error, "add 'dated: first_day' or 'dated: last_day'");
}

// `before` is the row before it, or NULL.
static void set_period(const Reader *reader, const DataRow *before, DataRow *row) {
    const bool starts = reader->unit == PERIOD_DAY && reader->dated == DATED_FIRST_DAY;
    row->at = starts                         ? row->stated + reader->length
              : reader->reads == READS_STATE ? row->stated
                                             : unit_end(reader, reader->unit, row->stated);
    row->from = reader->reads != READS_PERIOD         ? row->at
                : reader->since_previous              ? (before ? before->at : 0)
                : starts || reader->unit > PERIOD_DAY ? row->stated
                                                      : row->at - reader->length;
    const double neighbour = before ? before->at : 0;
    if (fabs(row->from - neighbour) <= UNEVENNESS * (row->at - row->from)) {
        row->from = neighbour;
    }
}

static bool set_periods(const Reader *reader, DataRows *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        DataRow *row = &rows->items[i];
        set_period(reader, i ? row - 1 : NULL, row);
        if (i > 0 && row->from < row[-1].at) {
            return error_at(reader->scope->error, row->place,
                            "the periods of %s at %s and %s overlap: the rows are %.6g apart, and "
                            "each covers %.6g",
                            reader->name, row[-1].label, row->label, gap_before(rows, i),
                            row->at - row->from) ||
                   error_hint(reader->scope->error,
                              "give counts that do not overlap, in place of rolling sums; if the "
                              "times are only rounded, write 'period: since_previous'");
        }
    }
    return true;
}

// The first row has no row before it. The start of the run stands in for one, unless that would
// make its period the longest of all.
static void check_first_period(const Reader *reader, DataRows *rows) {
    DataRow *first = rows->items;
    double longest = rows->count > 1 ? 0 : INFINITY;
    for (size_t i = 1; i < rows->count; i++) {
        longest = fmax(longest, rows->items[i].at - rows->items[i].from);
    }
    if (first->at > 0 && first->at <= longest * (1 + UNEVENNESS)) {
        return;
    }
    if (first->at > 0 && !isnan(first->value) && !reader->cumulative) {
        file_omit(&reader->scope->model->files, true,
                  "%s: the first row, at %s, is left out, as nothing says when its period starts; "
                  "to use it, put a row without a value before it",
                  reader->name, first->label);
    }
    first->from = -INFINITY;
    first->value = reader->cumulative ? first->value : NAN;
}

// The total is 0 at the start of the run. So the first row has a difference only if its period
// starts there, and any other only if the row before it has a value and ends where it starts.
static bool take_differences(const Reader *reader, DataRows *rows) {
    DataRow before = {.label = "the start"};
    DataRow known = before; // the last that has a value
    for (DataRow *row = rows->items; row < rows->items + rows->count; row++) {
        const DataRow total = *row;
        const bool falls = total.value < known.value;
        if (falls && !reader->falls_are_missing) {
            return error_at(reader->scope->error, row->place,
                            "%s is cumulative, but falls from %s at %s to %s at %s", reader->name,
                            text_number(known.value).text, known.label,
                            text_number(total.value).text, total.label) ||
                   error_hint(
                       reader->scope->error,
                       "add 'falls: missing' to treat each row that falls as missing, and to "
                       "count on from its total; or empty the cell that is wrong");
        }
        row->value = falls || row->from != before.at ? NAN : total.value - before.value;
        known = isnan(total.value) ? known : total;
        before = total;
    }
    return true;
}

static void note_left_out(const Reader *reader, const DataRow *rows, size_t count,
                          const char *why) {
    size_t values = 0;
    for (size_t i = 0; i < count; i++) {
        values += !isnan(rows[i].value);
    }
    Files *files = &reader->scope->model->files;
    const char *name = reader->scope->owner->name;
    if (values > 0 && count == 1) {
        file_omit(files, true, "%s: the row at %s is left out, %s", name, rows->label, why);
    } else if (values > 0) {
        file_omit(files, true, "%s: the %zu rows from %s to %s are left out, %s", name, count,
                  rows->label, rows[count - 1].label, why);
    }
}

// Rows without values go on at the last spacing, so that a run can show what would be seen next.
static void continue_rows(const Reader *reader, DataRows *rows, double end) {
    const size_t given = rows->count;
    const DataRow last = rows->items[given - 1];
    const bool even = given > 1 && !find_uneven(rows);
    const double spacing = even        ? (last.stated - rows->items[0].stated) / (double)(given - 1)
                           : given > 1 ? fmax(gap_before(rows, given - 1), reader->length)
                                       : reader->length;
    const bool by_calendar = reader->unit > PERIOD_DAY;
    if (!by_calendar && !(end - last.at < spacing * MODEL_MAX_OUTPUT_TIMES / 2)) {
        return;
    }
    while (rows->items[rows->count - 1].at <= end && rows->count < MODEL_MAX_OUTPUT_TIMES) {
        const double next =
            by_calendar ? unit_end(reader, reader->unit, rows->items[rows->count - 1].stated)
                        : last.stated + spacing * (double)(rows->count - given + 1);
        add_row(reader, rows, next, NAN, last.place);
        set_period(reader, &rows->items[rows->count - 2], &rows->items[rows->count - 1]);
    }
}

static void keep_within_run(const Reader *reader, DataRows *rows) {
    const Model *model = reader->scope->model;
    const double slack = data_rows_slack(model);
    const double end = model_duration(model) + slack;
    if (model->options.purpose == PURPOSE_RUN && rows->items[rows->count - 1].at <= end) {
        continue_rows(reader, rows, end);
    }
    size_t first = 0;
    size_t beyond = rows->count;
    while (first < beyond && rows->items[first].from < model->time.burn_in - slack) {
        first++;
    }
    while (beyond > first && rows->items[beyond - 1].at > end) {
        beyond--;
    }
    const bool counts = reader->reads != READS_STATE;
    note_left_out(reader, rows->items, first,
                  text_format(model->arena, "for %s before the start of the run, %s",
                              reader->reads == READS_PERIOD ? "counting from" : "coming",
                              timeline_format(&model->time, model->time.burn_in).text));
    note_left_out(reader, rows->items + beyond, rows->count - beyond,
                  text_format(model->arena, "for %s after the end of the run, %s",
                              counts ? "ending" : "coming",
                              timeline_format(&model->time, model_duration(model)).text));
    *rows = (DataRows){.items = rows->items + first, .count = beyond - first};
}

static bool settle_element(Reader reader, DataRows *rows) {
    if (rows->count == 0) {
        file_omit(&reader.scope->model->files, true, "%s has no data", reader.name);
        return true;
    }
    if ((reader.reads == READS_PERIOD && !choose_periods(&reader, rows)) ||
        !set_periods(&reader, rows)) {
        return false;
    }
    if (reader.since_previous) {
        check_first_period(&reader, rows);
    }
    if (reader.cumulative && !take_differences(&reader, rows)) {
        return false;
    }
    keep_within_run(&reader, rows);
    return true;
}

// A forecast has no output for a row that begins before it does.
static void set_past_aside(Model *model, const Symbol *symbol, int64_t element, DataRows *rows) {
    const double begin = model->time.resumed - data_rows_slack(model);
    for (; model->origin && rows->count > 0 && rows->items->from < begin; rows->count--) {
        const DataRow row = *rows->items++;
        if (!isnan(row.value)) {
            const double t = timeline_as_typed(model->time.start + row.at);
            VECTOR_PUSH(model->arena, model->origin->past,
                        (PastDatum){symbol, element, t, row.value});
        }
    }
}

DataRows *data_rows_read(const Scope *scope, Reads reads) {
    Arena *arena = scope->model->arena;
    const Symbol *symbol = scope->owner;
    Reader reader = {scope, reads, yaml_get(symbol->yaml, "data"), .name = symbol->name};
    DataRows *rows = ARENA_NEW(arena, DataRows, symbol->elements);
    if (reader.data->kind != YAML_MAPPING) {
        expand_fail(scope, reader.data->place,
                    "write {file: cases.csv, time: week, value: cases}, or {times: [1, 2], values: "
                    "[3, 8]}",
                    "the 'data' of a law need times");
        return NULL;
    }
    const bool is_inline = yaml_get(reader.data, "times") || yaml_get(reader.data, "values");
    bool ok = read_options(&reader) && (is_inline ? read_inline : read_table)(&reader, rows) &&
              check_options(&reader);
    for (int64_t element = 0; ok && element < symbol->elements; element++) {
        reader.name = symbol_element_name(arena, symbol, element);
        ok = settle_element(reader, &rows[element]);
        set_past_aside(scope->model, symbol, element, &rows[element]);
    }
    return ok ? rows : NULL;
}
