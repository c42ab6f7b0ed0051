// A table or an array is first turned into entries, each a value with its element and its time.
// These are then sorted and checked for repeats and gaps, in the same way for every source.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/words.h"
#include "input/table/join_axis.h"
#include "input/table/join_layout.h"

typedef struct {
    int64_t element;
    double time, value; // the value is NaN if it is missing
    size_t offset;      // in Entries.source
} Entry;

typedef struct {
    Arena *scratch;
    const Join *join;
    const Axis *axes;
    const char *origin;   // with its quotes
    const Source *source; // NULL if the entries are not from text
    VECTOR(Entry) list;
    Error *error;
} Entries;

static int compare_entries(const void *left, const void *right) {
    const Entry *a = left;
    const Entry *b = right;
    if (a->element != b->element) {
        return a->element < b->element ? -1 : 1;
    }
    if (a->time != b->time) {
        return a->time < b->time ? -1 : 1;
    }
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void sort(Entries *entries) {
    Entry *items = entries->list.items;
    for (size_t i = 1; i < entries->list.count; i++) {
        if (compare_entries(&items[i - 1], &items[i]) > 0) {
            qsort(items, entries->list.count, sizeof *items, compare_entries);
            return;
        }
    }
}

static Place entry_place(const Entries *entries, const Entry *entry) {
    return entries->source ? (Place){entries->source, entry->offset} : entries->join->spec->place;
}

// " for age '0-4'", or nothing where there are no axes.
static const char *for_element(const Entries *entries, int64_t element) {
    const size_t rank = entries->join->rank;
    return rank == 0 ? ""
                     : text_format(entries->scratch, " for %s",
                                   axes_describe(entries->scratch, entries->axes, rank, element));
}

static bool refuse_repeat(const Entries *entries, const Entry *again, bool timed) {
    error_record(entries->error, STATUS_INPUT, entry_place(entries, again),
                 "%s has a second value%s%s", entries->origin, for_element(entries, again->element),
                 timed ? " at this time" : "");
    if (entries->source) {
        error_record_hint(
            entries->error,
            "the first is on line %zu; remove one, or tell them apart with 'where'%s. "
            "If they are counts of separate groups, 'repeats: sum' adds them up",
            place_position(entry_place(entries, again - 1)).line,
            timed ? " or a dimension" : ", 'time' or a dimension");
    }
    return false;
}

// Sorts the entries, and merges those that repeat if `repeats` asks for it.
// A default does not fill a gap in a series, as it does not say whether to hold the value before.
static bool check_entries(Entries *entries, bool timed) {
    const YamlNode *repeats = yaml_get(entries->join->spec, "repeats");
    int choice;
    if (repeats && !yaml_choice(repeats, YAML_WORDS("sum"), "'repeats'", &choice, entries->error)) {
        return false;
    }
    sort(entries);
    size_t kept = 0;
    for (size_t i = 0; i < entries->list.count; i++) {
        const Entry *entry = &entries->list.items[i];
        Entry *last = &entries->list.items[kept - (kept > 0)];
        const bool again = kept > 0 && last->element == entry->element && last->time == entry->time;
        if (again && !repeats) {
            return refuse_repeat(entries, entry, timed);
        }
        if (again && !isfinite(last->value += entry->value)) {
            return error_at(entries->error, entry_place(entries, entry),
                            "the values%s cannot be added up: one is missing, or too large",
                            for_element(entries, entry->element));
        }
        if (isnan(entry->value) &&
            !(timed ? entries->join->has_gaps : entries->join->has_default)) {
            return error_at(entries->error, entry_place(entries, entry),
                            "a value%s is missing in %s", for_element(entries, entry->element),
                            entries->origin) ||
                   error_hint(entries->error, "fill it in, or %s",
                              timed ? "delete the row, if it has no other values"
                                    : "give a 'default' if all empty cells stand for one value");
        }
        if (!again) {
            entries->list.items[kept++] = *entry;
        }
    }
    entries->list.count = kept;
    return true;
}

static bool check_complete(const Entries *entries) {
    int64_t next = 0;
    for (size_t i = 0; i < entries->list.count && entries->list.items[i].element <= next; i++) {
        next = entries->list.items[i].element + 1;
    }
    return entries->join->has_default || next == axes_size(entries->axes, entries->join->rank) ||
           error_at(entries->error, entries->join->spec->place, "%s has no value%s",
                    entries->origin, for_element(entries, next)) ||
           error_hint(entries->error,
                      "add it; or, if the table lists only some elements on purpose, give the "
                      "others a value, as in 'default: 0'");
}

static bool entries_to_values(Entries *entries, JoinValues *values) {
    if (!check_entries(entries, false) || !check_complete(entries)) {
        return false;
    }
    *values = (JoinValues){
        .items = ARENA_NEW(entries->join->files->arena, JoinValue, entries->list.count)};
    for (size_t i = 0; i < entries->list.count; i++) {
        const Entry *entry = &entries->list.items[i];
        if (!isnan(entry->value)) {
            values->items[values->count++] = (JoinValue){entry->element, entry->value};
        }
    }
    return true;
}

static bool entries_to_series(Entries *entries, JoinSeries *series) {
    if (!check_entries(entries, true) || !check_complete(entries)) {
        return false;
    }
    Arena *arena = entries->join->files->arena;
    double *times = ARENA_NEW(arena, double, entries->list.count);
    double *values = ARENA_NEW(arena, double, entries->list.count);
    size_t *offsets = ARENA_NEW(arena, size_t, entries->list.count);
    VECTOR(JoinCurve) curves = {0};
    for (size_t i = 0; i < entries->list.count; i++) {
        const Entry *entry = &entries->list.items[i];
        if (i == 0 || entry[-1].element != entry->element) {
            VECTOR_PUSH(arena, curves,
                        (JoinCurve){entry->element, 0, times + i, values + i, offsets + i});
        }
        times[i] = entry->time;
        values[i] = entry->value;
        offsets[i] = entry->offset;
        curves.items[curves.count - 1].count++;
    }
    series->items = curves.items;
    series->count = curves.count;
    series->source = entries->source;
    return true;
}

// Values and series from labelled arrays.

// For each position along one of the array's axes, its share of the flat element.
static int64_t *locate_axis(const Entries *entries, const JoinAxis *given, const Axis *axis) {
    const Place place = entries->join->spec->place;
    if (!given->labels && given->count != axis->count) {
        error_record(entries->error, STATUS_INPUT, place,
                     "%s has %zu values along '%s', which has %zu labels", entries->origin,
                     given->count, axis->name, axis->count);
        return NULL;
    }
    int64_t *shares = ARENA_NEW(entries->scratch, int64_t, given->count);
    for (size_t i = 0; i < given->count; i++) {
        if (!given->labels) {
            shares[i] = (int64_t)i * axis->stride;
        } else if (!axis_locate(axis, given->labels[i], entries->origin, place, &shares[i],
                                entries->error)) {
            return NULL;
        }
    }
    return shares;
}

static bool gather_array(Entries *entries, const JoinArray *array, const double *times) {
    const Join *join = entries->join;
    const size_t timed = times != NULL;
    if (array->rank != join->rank + timed) {
        return error_at(entries->error, join->spec->place,
                        "%s has %zu dimensions, not the %zu expected%s", array->name, array->rank,
                        join->rank + timed, timed ? " with time" : "");
    }
    entries->origin = array->name;
    entries->axes = axes_prepare(entries->scratch, join->axes, join->rank);
    const JoinAxis *given = array->axes + timed;
    const int64_t **shares = ARENA_NEW(entries->scratch, const int64_t *, join->rank);
    size_t size = timed ? array->axes[0].count : 1;
    for (size_t axis = 0; axis < join->rank; axis++) {
        shares[axis] = locate_axis(entries, &given[axis], &entries->axes[axis]);
        if (!shares[axis]) {
            return false;
        }
        size *= given[axis].count;
    }
    for (size_t i = 0; i < size; i++) {
        Entry entry = {.value = array->values[i]};
        size_t rest = i;
        for (size_t axis = join->rank; axis-- > 0; rest /= given[axis].count) {
            entry.element += shares[axis][rest % given[axis].count];
        }
        entry.time = timed ? times[rest] : 0;
        if (isinf(entry.value) || !isfinite(entry.time)) {
            return error_at(entries->error, join->spec->place, "%s has a %s that is not finite",
                            array->name, isinf(entry.value) ? "value" : "time");
        }
        VECTOR_PUSH(entries->scratch, entries->list, entry);
    }
    return true;
}

bool join_array(const Join *join, const JoinArray *array, JoinValues *values, Error *error) {
    Arena scratch = {0};
    Entries entries = {&scratch, join, .error = error};
    const bool joined = gather_array(&entries, array, NULL) && entries_to_values(&entries, values);
    arena_free(&scratch);
    return joined;
}

bool join_array_series(const Join *join, const JoinArray *array, const double *times,
                       JoinSeries *series, Error *error) {
    Arena scratch = {0};
    Entries entries = {&scratch, join, .error = error};
    series->dated = false;
    const bool joined = gather_array(&entries, array, times) && entries_to_series(&entries, series);
    arena_free(&scratch);
    return joined;
}

static bool find_labels(Sheet *sheet, const char *name, size_t *column) {
    const YamlNode *given = yaml_get(sheet->spec, "column");
    if (given) {
        return sheet_take(sheet, given, "'column'", USE_LABELS, column);
    }
    const int named = name ? table_find_column(&sheet->table, name) : TABLE_NO_COLUMN;
    *column = named == TABLE_NO_COLUMN ? 0 : (size_t)named;
    sheet->uses[*column] |= USE_LABELS;
    return named != TABLE_NO_COLUMN ||
           error_at(sheet->error, sheet->spec->place, "which column of %s holds the labels?",
                    sheet->origin) ||
           error_hint(sheet->error, "name it by its header, as in 'column: %s'",
                      table_text(&sheet->table, 0, 0));
}

static bool collect_labels(Arena *arena, const Sheet *sheet, size_t column, JoinAxis *axis) {
    Map seen = {.arena = sheet->scratch};
    Words labels = {0};
    for (size_t row = 0; row < sheet->table.rows; row++) {
        const char *label = table_text(&sheet->table, row, column);
        double number = 0;
        // NumPy writes the label 1 as 1.000000000000000000e+00.
        if ((strstr(label, "e+") || strstr(label, "e-")) && label_is_number(label, &number)) {
            label = text_format(sheet->scratch, "%s", text_number(number).text);
        }
        if (!sheet->wanted[row] || map_get_name(&seen, label) != MAP_ABSENT) {
            continue;
        }
        if (!label[0]) {
            return error_at(sheet->error, table_place(&sheet->table, row, column),
                            "this row has no label under '%s'",
                            table_text(&sheet->table, 0, column)) ||
                   error_hint(sheet->error, "fill it in, or delete the row if it is not data");
        }
        map_put_name(&seen, label, 0);
        VECTOR_PUSH(arena, labels, text_copy(arena, label, strlen(label)));
    }
    axis->labels = labels.items;
    axis->count = labels.count;
    return true;
}

bool join_labels(Files *files, const YamlNode *spec, JoinAxis *axis, Error *error) {
    Arena scratch = {0};
    Sheet sheet = {&scratch, files, spec, .error = error};
    size_t column;
    const bool joined = sheet_open(&sheet) && sheet_pick_rows(&sheet, true) &&
                        find_labels(&sheet, axis->name, &column) && totals_drop(&sheet, NULL, 0) &&
                        collect_labels(files->arena, &sheet, column, axis);
    if (joined) {
        sheet_close(&sheet);
    }
    arena_free(&scratch);
    return joined;
}

static bool locate_cell(const Layout *layout, size_t axis, size_t row, size_t column,
                        int64_t *element) {
    const Sheet *sheet = layout->sheet;
    return axis_locate(&layout->axes[axis], table_text(&sheet->table, row, column), sheet->origin,
                       table_place(&sheet->table, row, column), element, sheet->error);
}

// The share of the flat element that comes from the row, which is the `ordinal`th wanted one.
static bool locate_row(const Layout *layout, size_t row, size_t ordinal, int64_t *element) {
    *element = 0;
    for (size_t axis = 0; axis < layout->rank; axis++) {
        if (layout->labels_at[axis] == LABELS_BY_ROW) {
            *element += (int64_t)ordinal * layout->axes[axis].stride;
        } else if (layout->labels_at[axis] == LABELS_IN_COLUMN &&
                   !locate_cell(layout, axis, row, layout->label_column[axis], element)) {
            return false;
        }
    }
    return true;
}

// One column of values, with its share of the flat element.
typedef struct {
    size_t column;
    int64_t element;
    const double *values; // that of a row is values[row * stride]
    size_t stride;
} ValueColumn;

static bool locate_column(const Layout *layout, size_t ordinal, ValueColumn *out) {
    *out = (ValueColumn){.column = layout->value_columns.items[ordinal]};
    for (size_t axis = 0; axis < layout->rank; axis++) {
        if (layout->labels_at[axis] == LABELS_BY_COLUMN) {
            out->element = (int64_t)ordinal * layout->axes[axis].stride;
        } else if (layout->labels_at[axis] == LABELS_IN_HEADER &&
                   !locate_cell(layout, axis, 0, out->column, &out->element)) {
            return false;
        }
    }
    return true;
}

// If the header of a square matrix is in another order than the dimension, rows without labels
// could be in either order.
static bool check_row_order(const Layout *layout, size_t ordinal, const ValueColumn *column) {
    const Sheet *sheet = layout->sheet;
    for (size_t down = 0; down < layout->rank; down++) {
        for (size_t across = 0; layout->labels_at[down] == LABELS_BY_ROW && across < layout->rank;
             across++) {
            const Axis *axis = &layout->axes[across];
            if (layout->labels_at[across] == LABELS_IN_HEADER &&
                text_equal(axis->name, layout->axes[down].name) &&
                column->element != (int64_t)ordinal * axis->stride) {
                return error_at(sheet->error, table_place(&sheet->table, 0, column->column),
                                "the rows of %s have no labels, so they could be in the order of "
                                "its header or in that of '%s'",
                                sheet->origin, axis->name) ||
                       error_hint(sheet->error, "add a first column with the label of each row");
            }
        }
    }
    return true;
}

// Neighbouring columns are read together, so that a matrix has one decimal mark.
static ValueColumn *read_columns(const Layout *layout) {
    const Sheet *sheet = layout->sheet;
    const size_t count = layout->value_columns.count;
    const size_t *columns = layout->value_columns.items;
    ValueColumn *read = ARENA_NEW(sheet->scratch, ValueColumn, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && columns[end] - columns[first] == end - first) {
            end++;
        }
        const TableRange range = {0, sheet->table.rows, columns[first], end - first};
        const double *values =
            table_numbers(sheet->scratch, &sheet->table, range, sheet->wanted, sheet->error);
        for (size_t i = first; i < end; i++) {
            if (!values || !locate_column(layout, i, &read[i]) ||
                !check_row_order(layout, i, &read[i])) {
                return NULL;
            }
            read[i].values = values + (i - first);
            read[i].stride = range.columns;
        }
    }
    return read;
}

static bool gather_rows(const Layout *layout, const double *times, Entries *entries) {
    const Sheet *sheet = layout->sheet;
    const ValueColumn *columns = read_columns(layout);
    for (size_t row = 0, ordinal = 0; columns && row < sheet->table.rows; row++) {
        int64_t element;
        if (!sheet->wanted[row]) {
            continue;
        }
        if (!locate_row(layout, row, ordinal++, &element)) {
            return false;
        }
        for (size_t i = 0; i < layout->value_columns.count; i++) {
            const ValueColumn *column = &columns[i];
            const Entry entry = {element + column->element,
                                 times ? times[layout->times_across ? i : row - 1] : 0,
                                 column->values[row * column->stride],
                                 table_place(&sheet->table, row, column->column).offset};
            VECTOR_PUSH(sheet->scratch, entries->list, entry);
        }
    }
    return columns != NULL;
}

// `series` is NULL unless one is wanted.
static bool gather_table(Entries *entries, JoinSeries *series) {
    const Join *join = entries->join;
    entries->axes = axes_prepare(entries->scratch, join->axes, join->rank);
    Sheet sheet = {entries->scratch, join->files, join->spec, .error = entries->error};
    Layout layout = {&sheet, entries->axes, join->rank, .timed = series != NULL};
    if (!sheet_open(&sheet) || !layout_find(&layout)) {
        return false;
    }
    sheet_close(&sheet);
    entries->origin = sheet.origin;
    entries->source = sheet.table.source;
    if (!series) {
        return gather_rows(&layout, NULL, entries);
    }
    const TableRange down = {1, sheet.table.rows - 1, layout.time_column, 1};
    const TableRange across = {0, 1, layout.value_columns.items[0], layout.value_columns.count};
    TableTimes times;
    if (!table_times(sheet.scratch, &sheet.table, layout.times_across ? across : down,
                     layout.times_across ? NULL : sheet.wanted, join->files->clock, &times,
                     sheet.error)) {
        return false;
    }
    series->dated = times.dated;
    series->period = times.period;
    return gather_rows(&layout, times.values, entries);
}

bool join_values(const Join *join, JoinValues *values, Error *error) {
    Arena scratch = {0};
    Entries entries = {&scratch, join, .error = error};
    const bool joined = gather_table(&entries, NULL) && entries_to_values(&entries, values);
    arena_free(&scratch);
    return joined;
}

bool join_series(const Join *join, JoinSeries *series, Error *error) {
    Arena scratch = {0};
    Entries entries = {&scratch, join, .error = error};
    const bool joined = gather_table(&entries, series) && entries_to_series(&entries, series);
    arena_free(&scratch);
    return joined;
}
