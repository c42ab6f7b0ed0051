// Reads a table with a row for each edge or, in a temporal layer, for each time that two people
// meet. Times stay in the table's own unit, where they are mostly whole numbers and so exact, until
// the rows of a pair have been joined.
#include <float.h>
#include <math.h>

#include "network/reader.h"

static const double SECONDS_IN_A_DAY = 86400;

static Place picked_place(const Sheet *sheet, size_t picked, size_t column) {
    size_t row = 0;
    while (!sheet->wanted[row] || picked-- > 0) {
        row++;
    }
    return table_place(&sheet->table, row, column);
}

// Reads numbers that cannot be negative.
static double *read_amounts(Sheet *sheet, const YamlNode *name, const char *key, const char *noun,
                            Arena *arena) {
    size_t column;
    double *values = columns_take(sheet, name, key, USE_VALUES, &column)
                         ? columns_numbers(sheet, column, noun, arena)
                         : NULL;
    for (size_t i = 0; values && i < sheet->wanted_count; i++) {
        if (values[i] < 0) {
            error_record(sheet->error, STATUS_INPUT, picked_place(sheet, i, column),
                         "%s cannot be negative, and this one is %s", noun,
                         text_number(values[i]).text);
            return NULL;
        }
    }
    return values;
}

// Times.

typedef struct {
    const NetworkReader *reader;
    Sheet *sheet;
    EdgeList *list;
    const char *unit; // of the table, or NULL
    double origin;    // the table's time at which t is 0
} Clock;

static bool read_unit(Clock *clock) {
    const ContactsRequest *request = clock->reader->request;
    const YamlNode *unit = yaml_get(clock->sheet->spec, "unit");
    const char *own = request->files->clock.unit;
    Error *error = clock->sheet->error;
    clock->unit = unit ? unit->text : own;
    clock->list->time_unit = 1;
    if (!unit || (own && text_equal(own, unit->text))) {
        return true;
    }
    if (isnan(request->unit_seconds(unit->text))) {
        return error_at(error, unit->place, "'unit' must be s, minute, hour, day, week or year");
    }
    clock->list->time_unit =
        request->unit_seconds(own ? own : "") / request->unit_seconds(unit->text);
    return !isnan(clock->list->time_unit) ||
           error_at(error, unit->place, "times in '%s' cannot be put into the model's unit",
                    unit->text) ||
           error_hint(error, "give 'time' a 'unit': s, minute, hour, day, week or year");
}

// To the millisecond, which the days since 1970 still resolve.
static double time_at_day(const Clock *clock, double day) {
    const ContactsRequest *request = clock->reader->request;
    const double milliseconds = round((day - request->start_day) * SECONDS_IN_A_DAY * 1000);
    return milliseconds / (1000 * request->unit_seconds(clock->unit ? clock->unit : "day"));
}

// A column of times, from the start of the run. A date or a week lasts until `lasts`, which is
// otherwise the same.
typedef struct {
    double *starts, *lasts;
    size_t column;
} Times;

static bool read_times(const Clock *clock, const char *key, Times *times) {
    const ContactsRequest *request = clock->reader->request;
    Sheet *sheet = clock->sheet;
    const bool dated = request->files->clock.dated;
    TableTimes read;
    if (!columns_take(sheet, yaml_get(sheet->spec, key), reader_key(clock->reader, key), USE_VALUES,
                      &times->column) ||
        !table_times(
            sheet->scratch, &sheet->table,
            (TableRange){sheet->headed, sheet->table.rows - sheet->headed, times->column, 1},
            sheet->wanted, (TableClock){dated && !yaml_get(sheet->spec, "unit"), clock->unit},
            &read, sheet->error)) {
        return false;
    }
    if (read.dated && !dated) {
        return error_at(sheet->error, picked_place(sheet, 0, times->column),
                        "these times are dates, but the model does not start on a date") ||
               error_hint(sheet->error, "give 'time' a date as its 'start'");
    }
    if (read.dated && yaml_get(sheet->spec, "origin")) {
        return error_at(sheet->error, yaml_get(sheet->spec, "origin")->place,
                        "the table's times are dates, so they need no 'origin'");
    }
    times->starts = ARENA_NEW(&clock->list->memory, double, sheet->wanted_count);
    times->lasts = read.period == PERIOD_INSTANT
                       ? times->starts
                       : ARENA_NEW(&clock->list->memory, double, sheet->wanted_count);
    const double start = clock->origin + request->start * clock->list->time_unit;
    for (size_t row = sheet->headed, i = 0; row < sheet->table.rows; row++) {
        const double time = read.values[row - sheet->headed];
        if (sheet->wanted[row] && read.dated) {
            times->lasts[i] = time_at_day(clock, table_period_end(read.period, time));
            times->starts[i++] = time_at_day(clock, time);
        } else if (sheet->wanted[row]) {
            times->starts[i++] = time - start;
        }
    }
    return true;
}

// The times that lie a `duration` after others, or with a negative sign, before them. That key is
// a column if the table has one of its name, and otherwise a constant.
static double *shifted(const Clock *clock, const double *times, double sign) {
    Sheet *sheet = clock->sheet;
    Arena *memory = &clock->list->memory;
    const YamlNode *yaml = yaml_get(sheet->spec, "duration");
    const YamlNode *column = yaml_get(yaml, "column");
    if (column && !yaml_check_keys(yaml, YAML_WORDS("column"), "'duration'", sheet->error)) {
        return NULL;
    }
    if (!column && sheet->headed && !table_is_number(yaml->text) &&
        table_find_column(&sheet->table, yaml->text) != TABLE_NO_COLUMN) {
        column = yaml;
    }
    double constant = 0;
    if (!column && !reader_number(clock->reader, sheet->spec, "duration", 0, DBL_MAX, &constant)) {
        return NULL;
    }
    double *values = column ? read_amounts(sheet, column, "'duration'", "a duration", memory)
                            : ARENA_NEW(memory, double, sheet->wanted_count);
    for (size_t i = 0; values && i < sheet->wanted_count; i++) {
        values[i] = times[i] + sign * (values[i] + constant);
    }
    return values;
}

static bool check_times(const Clock *clock, size_t column) {
    const EdgeList *list = clock->list;
    const Sheet *sheet = clock->sheet;
    const ContactsRequest *request = clock->reader->request;
    double first = INFINITY;
    double last = -INFINITY;
    bool in_run = false;
    for (size_t i = 0; i < sheet->wanted_count; i++) {
        if (!(list->ends[i] >= list->starts[i]) || !isfinite(list->ends[i] - list->starts[i])) {
            return error_at(sheet->error, picked_place(sheet, i, column), "this contact %s",
                            list->ends[i] < list->starts[i] ? "ends before it starts"
                                                            : "lasts too long");
        }
        first = fmin(first, list->starts[i]);
        last = fmax(last, list->ends[i]);
        in_run |= list->starts[i] < list->ends[i] && list->ends[i] > 0 &&
                  list->starts[i] < request->duration * list->time_unit;
    }
    if (list->period > 0 && last - first > list->period * (1 + 1e-12)) {
        return error_at(sheet->error, yaml_get(sheet->spec, "period")->place,
                        "the period is %.10g, but the contacts of %s go on for %.10g", list->period,
                        sheet->origin, last - first) ||
               error_hint(sheet->error, "give a period at least as long, in the table's own unit");
    }
    if (list->period > 0 || in_run) {
        return true;
    }
    return error_at(sheet->error, sheet->spec->place,
                    "no contact of %s takes any time within the run: they last from t = %.10g to "
                    "%.10g",
                    sheet->origin, request->start + first / list->time_unit,
                    request->start + last / list->time_unit) ||
           error_hint(sheet->error, "give the table's 'unit', as in 'unit: s', and as 'origin' its "
                                    "time at which t is 0");
}

static bool read_spells(Clock *clock) {
    const YamlNode *spec = clock->sheet->spec;
    EdgeList *list = clock->list;
    Error *error = clock->sheet->error;
    const bool has_start = yaml_get(spec, "time");
    const bool has_end = yaml_get(spec, "end");
    const bool has_duration = yaml_get(spec, "duration");
    Times start = {0};
    Times end = {0};
    if (has_start && has_end && has_duration) {
        return error_at(error, spec->place, "give only two of 'time', 'end' and 'duration'");
    }
    if (!read_unit(clock) ||
        !reader_number(clock->reader, spec, "origin", -DBL_MAX, DBL_MAX, &clock->origin) ||
        !reader_number(clock->reader, spec, "period", 0, DBL_MAX, &list->period) ||
        (has_start && !read_times(clock, "time", &start)) ||
        (has_end && !read_times(clock, "end", &end))) {
        return false;
    }
    if (has_start + has_end + has_duration == 1 && (has_end || start.lasts == start.starts)) {
        return error_at(error, spec->place, "it is not said how long each contact lasts") ||
               error_hint(error, "add 'duration', with a number or the name of a column");
    }
    list->starts = start.starts;
    list->ends = has_end ? end.lasts : start.lasts;
    if (has_duration && start.starts) {
        list->ends = shifted(clock, start.starts, 1);
    } else if (has_duration && end.lasts) {
        list->starts = shifted(clock, end.lasts, -1);
    }
    return list->starts && list->ends && check_times(clock, has_end ? end.column : start.column);
}

// The table.

static bool check_keys(const YamlNode *spec, bool temporal, EdgeList *list, Error *error) {
    if (!yaml_check_keys(spec,
                         YAML_WORDS("file", "index", "value", "weight", "directed", "repeats",
                                    "time", "end", "duration", "period", "unit", "origin", "where",
                                    "header", "sheet", "encoding"),
                         "a table of edges", error)) {
        return false;
    }
    for (size_t i = 0; !temporal && i < spec->count; i++) {
        const YamlNode *key = spec->keys[i];
        if (word_is_among(key->text, YAML_WORDS("duration", "period", "unit", "origin"))) {
            return error_at(error, key->place, "'%s' is for contacts that have a 'time'",
                            key->text) ||
                   error_hint(error, "name the column of times in 'time', or the column of "
                                     "weights in 'value'");
        }
    }
    const YamlNode *repeats = yaml_get(spec, "repeats");
    if (repeats && temporal) {
        return error_at(error, repeats->place, "'repeats' is for edges that have no 'time'");
    }
    int choice = REPEATS_REFUSED;
    const bool read =
        !repeats || yaml_choice(repeats, YAML_WORDS("sum", "max"), "'repeats'", &choice, error);
    list->repeats = (Repeats)choice;
    return read;
}

static bool read_pairs(NetworkReader *reader, Sheet *sheet, EdgeList *list) {
    const Table *table = &sheet->table;
    size_t columns[2];
    if (!columns_take_index(sheet, 2, columns)) {
        return false;
    }
    list->source = table->source;
    list->edges.items = ARENA_NEW(&list->memory, Edge, sheet->wanted_count);
    list->offsets = ARENA_NEW(&list->memory, uint32_t, sheet->wanted_count);
    for (size_t row = 0; row < table->rows; row++) {
        if (row % PREFETCHED_ROWS == 0) {
            people_prefetch(reader, table, row, columns[0]);
            people_prefetch(reader, table, row, columns[1]);
        }
        if (!sheet->wanted[row]) {
            continue;
        }
        Edge *edge = &list->edges.items[list->edges.count];
        list->offsets[list->edges.count++] = (uint32_t)table_place(table, row, columns[0]).offset;
        if (!people_identify(reader, table, row, columns[0], &edge->from) ||
            !people_identify(reader, table, row, columns[1], &edge->to)) {
            return false;
        }
    }
    return true;
}

static bool read_columns(NetworkReader *reader, Sheet *sheet, EdgeList *list) {
    const YamlNode *value = yaml_get(sheet->spec, "value");
    const bool temporal = yaml_get(sheet->spec, "time") || yaml_get(sheet->spec, "end");
    if (!check_keys(sheet->spec, temporal, list, reader->error) ||
        !columns_open(reader, sheet, YAML_WORDS("index", "value", "time", "end"), 2)) {
        return false;
    }
    list->weights = value ? read_amounts(sheet, value, "'value'", "a weight", &list->memory) : NULL;
    return (!value || list->weights) &&
           (!temporal || read_spells(&(Clock){reader, sheet, .list = list})) &&
           read_pairs(reader, sheet, list);
}

bool edge_table_read(NetworkReader *reader, const YamlNode *spec, EdgeList *list) {
    Arena scratch = {0};
    Sheet sheet = {&scratch, .spec = spec};
    const bool read = read_columns(reader, &sheet, list);
    if (read) {
        sheet_close(&sheet);
    }
    arena_free(&scratch);
    return read;
}

static void move_edge(EdgeList *list, size_t from, size_t to) {
    double *const columns[] = {list->weights, list->starts, list->ends};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (columns[i]) {
            columns[i][to] = columns[i][from];
        }
    }
    list->offsets[to] = list->offsets[from];
}

// The rows that are left out for one reason.
typedef struct {
    size_t count;
    uint32_t first_offset;
} LeftOut;

static void report(const NetworkReader *reader, const EdgeList *list, LeftOut rows, bool notable,
                   const char *why) {
    if (rows.count > 0) {
        file_omit(reader->request->files, notable,
                  "%s, line %zu: this edge is left out, as it %s%s", list->source->name,
                  place_position((Place){list->source, rows.first_offset}).line, why,
                  rows.count > 1
                      ? text_format(reader->scratch, ", and so %s %s more",
                                    rows.count == 2 ? "is" : "are", text_count(rows.count - 1).text)
                      : "");
    }
}

void edge_table_renumber(const NetworkReader *reader, EdgeList *list) {
    const size_t known = reader->identifiers.known.count;
    uint32_t *persons = ARENA_NEW(&list->memory, uint32_t, known);
    for (size_t i = 0; i < known; i++) {
        persons[i] = reader->identifiers.known.items[i].person;
    }
    LeftOut loops = {0}, outsiders = {0}, instants = {0};
    size_t kept = 0;
    for (size_t i = 0; i < list->edges.count; i++) {
        const Edge edge = {persons[list->edges.items[i].from], persons[list->edges.items[i].to]};
        LeftOut *rows = edge.from == PERSON_LEFT_OUT || edge.to == PERSON_LEFT_OUT ? &outsiders
                        : edge.from == edge.to                                     ? &loops
                        : list->starts && list->starts[i] == list->ends[i]         ? &instants
                                                                                   : NULL;
        if (rows) {
            rows->first_offset = rows->count++ ? rows->first_offset : list->offsets[i];
        } else {
            move_edge(list, i, kept);
            list->edges.items[kept++] = edge;
        }
    }
    list->edges.count = kept;
    report(reader, list, loops, true, "joins a person to themselves");
    report(reader, list, instants, true, "lasts no time");
    report(reader, list, outsiders, false, "has a person whom the 'where' of 'people' leaves out");
}
