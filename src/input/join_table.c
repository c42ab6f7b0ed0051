// Labels, values and series from text tables.
#include <string.h>

#include "base/words.h"
#include "input/join_entries.h"
#include "input/join_layout.h"

static bool find_labels(Sheet *sheet, const char *name, size_t *column) {
    const YamlNode *given = yaml_get(sheet->spec, "column");
    if (given) {
        return sheet_take(sheet, given, "'column'", column);
    }
    const int named = name ? table_find_column(&sheet->table, name) : TABLE_NO_COLUMN;
    *column = named == TABLE_NO_COLUMN ? 0 : (size_t)named;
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
    Sheet sheet = {&scratch, spec, .error = error};
    size_t column;
    const bool joined = sheet_open(&sheet, files) && sheet_pick_rows(&sheet, true, NULL, 0) &&
                        find_labels(&sheet, axis->name, &column) &&
                        collect_labels(files->arena, &sheet, column, axis);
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
            if (!values || !locate_column(layout, i, &read[i])) {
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
            const Entry entry = {element + column->element, times ? times[row - 1] : 0,
                                 column->values[row * column->stride],
                                 table_place(&sheet->table, row, column->column).offset};
            VECTOR_PUSH(sheet->scratch, entries->list, entry);
        }
    }
    return columns != NULL;
}

// `dated` is NULL unless a series is wanted.
static bool gather(Entries *entries, bool *dated) {
    const Join *join = entries->join;
    entries->axes = axes_prepare(entries->scratch, join->axes, join->rank);
    Sheet sheet = {entries->scratch, join->spec, .error = entries->error};
    Layout layout = {&sheet, entries->axes, join->rank, .timed = dated != NULL};
    if (!sheet_open(&sheet, join->files) || !layout_find(&layout)) {
        return false;
    }
    entries->origin = sheet.origin;
    entries->source = sheet.table.source;
    if (!dated) {
        return gather_rows(&layout, NULL, entries);
    }
    const TableRange range = {1, sheet.table.rows - 1, layout.time_column, 1};
    const double *times =
        table_times(sheet.scratch, &sheet.table, range, sheet.wanted, dated, sheet.error);
    return times && gather_rows(&layout, times, entries);
}

bool join_values(const Join *join, JoinValues *values, Error *error) {
    Arena scratch = {0};
    Entries entries = {&scratch, join, .error = error};
    const bool joined = gather(&entries, NULL) && entries_to_values(&entries, values);
    arena_free(&scratch);
    return joined;
}

bool join_series(const Join *join, JoinSeries *series, Error *error) {
    Arena scratch = {0};
    Entries entries = {&scratch, join, .error = error};
    const bool joined = gather(&entries, &series->dated) && entries_to_series(&entries, series);
    arena_free(&scratch);
    return joined;
}
