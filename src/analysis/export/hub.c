// The table of model output that forecast hubs take, as the hubverse lays it down: some columns
// that name a task, and then output_type, output_type_id and value. A series is a target. Its
// quantiles are the type "quantile", and its trajectories the type "sample", with the replica as
// their id.
//
// A hub dates a value by the last day that it covers. An output is made as a day begins, so its
// target_end_date is the day before: the Saturday, for an epiweek.
#include <math.h>
#include <string.h>

#include "analysis/export/table.h"
#include "analysis/given.h"
#include "base/date.h"
#include "base/period.h"

enum { TYPES = 2 };
static const char *const GROUPS[TYPES] = {"quantiles", "trajectories"};
static const char *const TYPE_NAMES[TYPES] = {"quantile", "sample"};
static const char *const ID_DIMENSIONS[TYPES] = {"quantile", "replica"};

// The columns that every table has, unless --rename takes one away.
enum { REFERENCE_DATE, TARGET, HORIZON, TARGET_END_DATE, FIXED_TASKS };
static const char *const TASKS[FIXED_TASKS] = {"reference_date", "target", "horizon",
                                               "target_end_date"};

typedef struct {
    const char *source;  // one of TASKS, a dimension, or NULL for one of --column alone
    const char *heading; // empty if it is left out
    const char *cell;    // for the rows that have no value of their own there
} Task;

// An output time, as one target has it.
typedef struct {
    bool is_used;
    int64_t last_day, horizon;
} Moment;

// One type of output of one target.
typedef struct {
    const ResultVariable *variable;
    const char *name, *target; // the target as it is called, and as a cell
    size_t type, time_axis;
    const Moment *moments;
    Picks *picks;
} Part;

typedef struct {
    Export *export;
    CalendarStep period;
    int64_t reference;
    bool has_reference;
    VECTOR(Task) tasks;
    VECTOR(Part) parts;
    size_t partial; // counts that cover only part of a step, and are left out
} Hub;

static bool split_pair(const Hub *hub, const char *option, const char *word, const char *example,
                       const char *halves[2], Error *error) {
    const size_t length = strcspn(word, "=");
    if (length == 0 || !word[length]) {
        return error_set(error, STATUS_INPUT, "--%s takes two texts with = between them, not '%s'",
                         option, word) ||
               error_hint(error, "write --%s %s", option, example);
    }
    halves[0] = text_copy(hub->export->arena, word, length);
    halves[1] = word + length + 1;
    return true;
}

// Dates and horizons.

// Marks the times at which the series has a value. The start is no forecast.
static bool find_values(const Hub *hub, const ResultVariable *mean, size_t axis, Moment *moments,
                        Error *error) {
    ResultReader *reader = hub->export->reader;
    const bool has_gaps = result_reader_variable_text(reader, mean, "own_times")[0];
    const ResultDimension *time = &mean->dimensions[axis];
    const double start = result_reader_start(reader);
    for (size_t i = 0; !has_gaps && i < time->size; i++) {
        moments[i].is_used = true;
    }
    Window window = window_create(mean, 1, hub->export->arena);
    for (size_t position = 0; has_gaps && position < mean->count; position++) {
        double value = 0;
        if (!window_read(&window, reader, position, &value, error)) {
            return false;
        }
        moments[result_variable_index(mean, axis, position)].is_used |= !isnan(value);
    }
    moments[0].is_used &= time->values[0] > start;
    return true;
}

// A time that is there only for an observation is no step of the other series.
static bool keep_steps(const Hub *hub, size_t times, Moment *moments, Error *error) {
    ResultReader *reader = hub->export->reader;
    const ResultVariable *steps = NULL;
    const bool ok = result_reader_find(reader, "", "is_step", &steps, error);
    if (!steps) {
        return ok;
    }
    if (steps->count != times) {
        return result_reader_damaged(reader, steps->path, error);
    }
    double *is_step = ARENA_NEW(hub->export->arena, double, times);
    if (!result_reader_read_range(reader, steps, 0, times, is_step, error)) {
        return false;
    }
    for (size_t i = 0; i < times; i++) {
        moments[i].is_used &= is_step[i] != 0;
    }
    return true;
}

static bool ends_period(CalendarStep period, int64_t day) {
    return period_number(period, day) != period_number(period, day + 1);
}

// The step of a series that does not follow the calendar, in days: the shortest gap between its
// values. The first and the last may be cut short by the ends of the run, so they count only if
// there is no other.
static int64_t find_step(const Moment *moments, size_t count, int64_t before) {
    int64_t step = INT64_MAX, first = 1, gap = 1;
    size_t seen = 0;
    for (size_t i = 0; i < count; i++) {
        if (moments[i].is_used) {
            step = seen > 1 && gap < step ? gap : step;
            gap = moments[i].last_day - before;
            first = seen++ == 0 ? gap : first;
            before = moments[i].last_day;
        }
    }
    return step < INT64_MAX ? step : first > gap ? first : gap;
}

static bool place_moments(Hub *hub, const ResultVariable *mean, size_t axis, Moment *moments,
                          Error *error) {
    ResultReader *reader = hub->export->reader;
    const ResultDimension *time = &mean->dimensions[axis];
    const ResultVariable *observed = NULL;
    int64_t origin = 0;
    if (!time->values || !result_dimension_origin(time, &origin) ||
        !(fabs(time->values[0]) < 1e6)) {
        return error_set(error, STATUS_INPUT, "a hub needs dates, and '%s' has none",
                         result_reader_path(reader)) ||
               error_hint(error, "start the model on a date, as in time: {start: 2024-01-07, end: "
                                 "2024-03-03, step: epiweek}");
    }
    if (!find_values(hub, mean, axis, moments, error) ||
        !result_reader_find(reader, "observed", mean->name, &observed, error) ||
        (!observed && !keep_steps(hub, time->size, moments, error))) {
        return false;
    }
    const double start = result_reader_start(reader);
    int64_t before =
        period_day_before((double)origin + (fabs(start) < 1e6 ? start : time->values[0]));
    hub->reference = hub->has_reference ? hub->reference : before;
    CalendarStep period = hub->period;
    for (size_t i = 0; i < time->size; i++) {
        const double days = round(time->values[i]);
        if (moments[i].is_used && !(fabs(time->values[i] - days) < 1e-7 && fabs(days) < 1e6)) {
            return error_set(error, STATUS_INPUT,
                             "a hub counts in whole days, and '%s' has values within a day",
                             mean->name) ||
                   error_hint(error, "give the model a 'step' of whole days, or step: epiweek");
        }
        moments[i].last_day = moments[i].is_used ? origin + (int64_t)days - 1 : before;
        if (period && moments[i].is_used && i + 1 < time->size &&
            !ends_period(period, moments[i].last_day)) {
            period = STEP_PLAIN; // an observation with times of its own
        }
    }
    const int64_t step = find_step(moments, time->size, before);
    const bool counts_steps = !observed && result_reader_variable_text(reader, mean, "period")[0];
    for (Moment *moment = moments; moment < moments + time->size; moment++) {
        if (!moment->is_used) {
            continue;
        }
        const int64_t day = moment->last_day;
        const bool is_whole =
            period ? ends_period(period, before) && ends_period(period, day) : day - before >= step;
        moment->horizon = period
                              ? period_number(period, day) - period_number(period, hub->reference)
                              : (int64_t)ceil((double)(day - hub->reference) / (double)step);
        moment->is_used = is_whole || !counts_steps;
        hub->partial += !moment->is_used;
        before = day;
    }
    return step > 0 || result_reader_damaged(reader, "time", error);
}

// The columns.

static Task *find_task(const Hub *hub, const char *heading) {
    for (Task *task = hub->tasks.items; task < hub->tasks.items + hub->tasks.count; task++) {
        if (text_equal(task->heading, heading)) {
            return task;
        }
    }
    return NULL;
}

static bool is_task_axis(const Part *part, size_t axis) {
    return axis != part->time_axis && axis + 1 != part->time_axis;
}

// A dimension with the name of a fixed column is told apart by the place of its task.
static Task *task_of_dimension(const Hub *hub, const char *name) {
    for (size_t i = FIXED_TASKS; i < hub->tasks.count; i++) {
        if (hub->tasks.items[i].source && text_equal(hub->tasks.items[i].source, name)) {
            return &hub->tasks.items[i];
        }
    }
    return NULL;
}

static bool add_part(Hub *hub, Part part, Error *error) {
    Export *export = hub->export;
    const ResultVariable *variable = part.variable;
    part.picks = ARENA_NEW(export->arena, Picks, variable->rank);
    for (size_t axis = 0; axis < variable->rank; axis++) {
        const char *name = variable->dimensions[axis].name;
        if (!selection_pick(&export->selection, &variable->dimensions[axis], &part.picks[axis],
                            error)) {
            return false;
        }
        if (axis < part.time_axis && text_equal(name, "sample") && part.picks[axis].count > 1) {
            return error_set(error, STATUS_INPUT,
                             "a hub takes one forecast, and '%s' has one for each sample",
                             result_reader_path(export->reader)) ||
                   error_hint(error, "run the model with --pool in place of --samples");
        }
        if (is_task_axis(&part, axis) && !task_of_dimension(hub, name)) {
            VECTOR_PUSH(export->arena, hub->tasks,
                        (Task){name, text_equal(name, "scenario") ? "scenario_id" : name, ""});
        }
    }
    VECTOR_PUSH(export->arena, hub->parts, part);
    return true;
}

static bool add_target(Hub *hub, const ResultVariable *mean, const char *target, Error *error) {
    Export *export = hub->export;
    const int axis = result_variable_axis(mean, "time");
    if (axis < 0 || mean->count == 0) {
        return result_reader_damaged(export->reader, mean->path, error);
    }
    const size_t times = mean->dimensions[axis].size;
    Moment *moments = ARENA_NEW(export->arena, Moment, mean->dimensions[axis].values ? times : 0);
    Part part = {.name = target,
                 .target = export_label(export, "target", target, export->arena),
                 .time_axis = (size_t)axis + 1,
                 .moments = moments};
    bool ok = place_moments(hub, mean, (size_t)axis, moments, error);
    for (; ok && part.type < TYPES; part.type++) {
        const char *group = export->request->group;
        ok = result_reader_find(export->reader, GROUPS[part.type], mean->name, &part.variable,
                                error);
        if (ok && part.variable && (!group || text_equal(group, GROUPS[part.type]))) {
            const bool fits =
                result_variable_axis(part.variable, ID_DIMENSIONS[part.type]) == axis &&
                result_variable_axis(part.variable, "time") == axis + 1 &&
                part.variable->dimensions[axis + 1].size == times && part.variable->count > 0;
            ok = fits ? add_part(hub, part, error)
                      : result_reader_damaged(export->reader, part.variable->path, error);
        }
    }
    return ok;
}

// Those of --target, and those of --var under their own names. With neither, they are all there.
static bool add_targets(Hub *hub, Error *error) {
    Export *export = hub->export;
    const ExportRequest *request = export->request;
    ResultGroup group;
    if (!result_reader_group(export->reader, "mean", &group, error)) {
        return false;
    }
    ChosenVariables all = {0}, chosen;
    for (size_t i = 0; i < group.variable_count; i++) {
        VECTOR_PUSH(export->arena, all, &group.variables[i]);
    }
    Words named = {0};
    for (size_t i = 0; i < request->targets.count; i++) {
        const char *pair[2];
        if (!split_pair(hub, "target", request->targets.items[i], "'cases=wk inc flu hosp'", pair,
                        error) ||
            !selection_variables(pair, 1, all.items, all.count, export->arena, &chosen, error)) {
            return false;
        }
        for (size_t k = 0; k < chosen.count; k++) {
            VECTOR_PUSH(export->arena, named, chosen.items[k]->name);
            if (!add_target(hub, chosen.items[k], pair[1], error)) {
                return false;
            }
        }
    }
    if (named.count > 0 && request->variables.count == 0) {
        return true;
    }
    bool ok = selection_variables(request->variables.items, request->variables.count, all.items,
                                  all.count, export->arena, &chosen, error);
    for (size_t i = 0; ok && i < chosen.count; i++) {
        const char *name = chosen.items[i]->name;
        ok = words_contain(named, name) || add_target(hub, chosen.items[i], name, error);
    }
    return ok;
}

static bool rename_task(Hub *hub, const char *word, Error *error) {
    const char *pair[2];
    if (!split_pair(hub, "rename", word, "region=location", pair, error)) {
        return false;
    }
    Task *task = task_of_dimension(hub, pair[0]);
    task = task ? task : find_task(hub, pair[0]);
    if (task) {
        task->heading = pair[1];
        return true;
    }
    Words headings = {0};
    for (size_t i = 0; i < hub->tasks.count; i++) {
        VECTOR_PUSH(hub->export->arena, headings, hub->tasks.items[i].heading);
    }
    return error_set(error, STATUS_INPUT, "--rename: the table has no column '%s'", pair[0]) ||
           selection_hint(pair[0], "it has", headings.items, headings.count, error);
}

static bool add_constant(Hub *hub, const char *word, Error *error) {
    const char *pair[2];
    if (!split_pair(hub, "column", word, "location=US", pair, error)) {
        return false;
    }
    Task *task = find_task(hub, pair[0]);
    const char *cell = export_label(hub->export, pair[0], pair[1], hub->export->arena);
    if (task && task < hub->tasks.items + FIXED_TASKS) {
        return error_set(error, STATUS_INPUT, "--column: the table has a column '%s' already",
                         pair[0]);
    }
    if (task) {
        task->cell = cell;
    } else {
        VECTOR_PUSH(hub->export->arena, hub->tasks, (Task){NULL, pair[0], cell});
    }
    return true;
}

static bool add_headings(Hub *hub, Error *error) {
    static const char *const last[] = {"output_type", "output_type_id", "value"};
    const ExportRequest *request = hub->export->request;
    bool ok = true;
    for (size_t i = 0; ok && i < request->renamings.count; i++) {
        ok = rename_task(hub, request->renamings.items[i], error);
    }
    for (size_t i = 0; ok && i < request->constants.count; i++) {
        ok = add_constant(hub, request->constants.items[i], error);
    }
    for (size_t i = 0; ok && i < hub->tasks.count + COUNT_OF(last); i++) {
        const char *heading =
            i < hub->tasks.count ? hub->tasks.items[i].heading : last[i - hub->tasks.count];
        ok = !heading[0] || text_equal(export_add_heading(hub->export, heading), heading) ||
             error_set(error, STATUS_INPUT, "the table would have two columns '%s'", heading) ||
             error_hint(error, "give one of them another name with --rename");
    }
    return ok;
}

// Whether both have rows for the same dimensions, among those that the table shows.
static bool have_same_tasks(const Hub *hub, const Part *a, const Part *b) {
    bool same = true;
    for (size_t i = FIXED_TASKS; same && i < hub->tasks.count; i++) {
        const Task *task = &hub->tasks.items[i];
        same = !task->source || !task->heading[0] ||
               (result_variable_axis(a->variable, task->source) < 0) ==
                   (result_variable_axis(b->variable, task->source) < 0);
    }
    return same;
}

// No two rows may have the same task, type and id.
static bool check_distinct(const Hub *hub, const Part *part, Error *error) {
    const Task *tasks = hub->tasks.items;
    for (size_t axis = 0; axis < part->variable->rank; axis++) {
        const char *name = part->variable->dimensions[axis].name;
        const bool is_shown =
            axis == part->time_axis
                ? tasks[HORIZON].heading[0] || tasks[TARGET_END_DATE].heading[0]
                : !is_task_axis(part, axis) || task_of_dimension(hub, name)->heading[0];
        if (!is_shown && part->picks[axis].count > 1) {
            return error_set(error, STATUS_INPUT,
                             "without a column for '%s', the rows of '%s' cannot be told apart",
                             name, part->variable->name) ||
                   error_hint(error, "keep the column, or choose one with --select %s=...", name);
        }
    }
    for (const Part *other = hub->parts.items; other < part; other++) {
        if (other->type == part->type && have_same_tasks(hub, other, part) &&
            (!tasks[TARGET].heading[0] || text_equal(other->name, part->name))) {
            return error_set(error, STATUS_INPUT, "the rows of '%s' and '%s' cannot be told apart",
                             other->variable->name, part->variable->name) ||
                   error_hint(error, "give each a target of its own, and keep the column 'target'");
        }
    }
    return true;
}

// The rows.

// For each pick along an axis.
static const char **spell_axis(Export *export, const Part *part, size_t axis, Arena *scratch) {
    const ResultDimension *dimension = &part->variable->dimensions[axis];
    const size_t count = dimension->labels ? part->picks[axis].count : 0;
    const char **cells = ARENA_NEW(scratch, const char *, count);
    for (size_t i = 0; i < count; i++) {
        cells[i] = export_label(export, dimension->name,
                                dimension->labels[picks_index(&part->picks[axis], i)], scratch);
    }
    return cells;
}

typedef struct {
    const Part *part;
    const char **labels[RESULT_MAX_RANK];
    size_t at[RESULT_MAX_RANK]; // among the picks
    const char *type;
    int *axes; // by task, or -1
} Rows;

static void add_coordinate(const Rows *rows, size_t axis, Csv *csv) {
    const ResultDimension *dimension = &rows->part->variable->dimensions[axis];
    const size_t index = picks_index(&rows->part->picks[axis], rows->at[axis]);
    csv_add(csv, dimension->labels ? rows->labels[axis][rows->at[axis]]
                                   : csv_number(result_dimension_number(dimension, index)).text);
}

static bool write_row(const Hub *hub, const Rows *rows, Moment moment, double value, Csv *csv,
                      Error *error) {
    const ShortText reference = date_format(hub->reference), end = date_format(moment.last_day);
    const ShortText horizon = csv_number((double)moment.horizon);
    const char *fixed[FIXED_TASKS] = {[REFERENCE_DATE] = reference.text,
                                      [TARGET] = rows->part->target,
                                      [HORIZON] = horizon.text,
                                      [TARGET_END_DATE] = end.text};
    for (size_t i = 0; i < hub->tasks.count; i++) {
        if (hub->tasks.items[i].heading[0] && rows->axes[i] >= 0) {
            add_coordinate(rows, (size_t)rows->axes[i], csv);
        } else if (hub->tasks.items[i].heading[0]) {
            csv_add(csv, i < FIXED_TASKS ? fixed[i] : hub->tasks.items[i].cell);
        }
    }
    csv_add(csv, rows->type);
    add_coordinate(rows, rows->part->time_axis - 1, csv);
    csv_add(csv, csv_number(value).text);
    return csv_end_row(csv, error);
}

static bool write_part(const Hub *hub, const Part *part, Arena *scratch, Csv *csv, Error *error) {
    Export *export = hub->export;
    const ResultVariable *variable = part->variable;
    Rows rows = {part, .type = export_label(export, "output_type", TYPE_NAMES[part->type], scratch),
                 .axes = ARENA_NEW(scratch, int, hub->tasks.count)};
    memset(rows.axes, -1, hub->tasks.count * sizeof *rows.axes);
    for (size_t axis = 0; axis < variable->rank; axis++) {
        rows.labels[axis] = spell_axis(export, part, axis, scratch);
        if (is_task_axis(part, axis)) {
            const Task *task = task_of_dimension(hub, variable->dimensions[axis].name);
            rows.axes[task - hub->tasks.items] = (int)axis;
        }
    }
    Window window = window_create(variable, 1, scratch);
    for (bool more = true; more;) {
        size_t position = 0;
        for (size_t axis = 0; axis < variable->rank; axis++) {
            position = position * variable->dimensions[axis].size +
                       picks_index(&part->picks[axis], rows.at[axis]);
        }
        const Moment moment =
            part->moments[picks_index(&part->picks[part->time_axis], rows.at[part->time_axis])];
        double value = NAN;
        if ((moment.is_used && !window_read(&window, export->reader, position, &value, error)) ||
            (!isnan(value) && !write_row(hub, &rows, moment, value, csv, error))) {
            return false;
        }
        more = false;
        for (size_t axis = variable->rank; !more && axis-- > 0;) {
            rows.at[axis] = (rows.at[axis] + 1) % part->picks[axis].count;
            more = rows.at[axis] > 0;
        }
    }
    return true;
}

static bool write_rows(Export *export, Csv *csv, Error *error) {
    const Hub *hub = export->layout;
    bool ok = true;
    for (size_t i = 0; ok && i < hub->parts.count; i++) {
        Arena scratch = {0};
        ok = write_part(hub, &hub->parts.items[i], &scratch, csv, error);
        arena_free(&scratch);
    }
    // A hub knows the types of its columns, so there is no advice on labels.
    export->advice = hub->partial == 0 ? NULL
                                       : "counts that cover only a part of a step, at the start or "
                                         "the end of the run, are left out";
    return ok;
}

static bool check_request(Hub *hub, Error *error) {
    const ExportRequest *request = hub->export->request;
    ResultReader *reader = hub->export->reader;
    if (!text_equal(result_reader_text(reader, "kind"), "ensemble")) {
        return error_set(error, STATUS_INPUT,
                         "--hub takes the result of a run with replicas, and '%s' is of a %s",
                         result_reader_path(reader), result_reader_text(reader, "kind")) ||
               error_hint(error, "to forecast from a fit, use 'episim run MODEL --from FIT.h5'");
    }
    if (request->wide || (request->group && !text_equal(request->group, GROUPS[0]) &&
                          !text_equal(request->group, GROUPS[1]))) {
        return error_set(error, STATUS_INPUT, "--hub cannot go with %s",
                         request->wide ? "--wide" : "this --group") ||
               error_hint(error, "for one type of output, give --group quantiles or --group "
                                 "trajectories");
    }
    hub->has_reference = request->reference_date != NULL;
    return (!hub->has_reference || date_parse(request->reference_date, &hub->reference) ||
            error_set(error, STATUS_INPUT,
                      "--reference-date takes a date such as 2024-01-06, not '%s'",
                      request->reference_date)) &&
           given_require_some(reader, "export", error);
}

bool export_hub(Export *export, Error *error) {
    Hub *hub = ARENA_NEW(export->arena, Hub, 1);
    *hub =
        (Hub){export, .period = period_named(result_reader_text(export->reader, "calendar_step"))};
    export->layout = hub;
    export->write_rows = write_rows;
    for (size_t i = 0; i < FIXED_TASKS; i++) {
        VECTOR_PUSH(export->arena, hub->tasks, (Task){TASKS[i], TASKS[i], ""});
    }
    if (!check_request(hub, error) || !add_targets(hub, error)) {
        return false;
    }
    if (hub->parts.count == 0) {
        return error_set(error, STATUS_INPUT, "'%s' has no %s of a series",
                         result_reader_path(export->reader),
                         export->request->group ? export->request->group
                                                : "quantiles or trajectories") ||
               error_hint(error, "run the model with --quantiles hub --trajectories 100");
    }
    bool ok = add_headings(hub, error);
    for (size_t i = 0; ok && i < hub->parts.count; i++) {
        ok = check_distinct(hub, &hub->parts.items[i], error);
    }
    return ok;
}
