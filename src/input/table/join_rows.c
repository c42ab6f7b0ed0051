// Reads a table of records, such as movements of animals. Unlike the values of a series, records
// may repeat, and most elements have none.
#include <math.h>

#include "input/table/join_sheet.h"

typedef struct {
    size_t time, value, labels[JOIN_MAX_RANK];
    bool has_value;
} Columns;

// Without `index`, each column has the name of its dimension.
static bool find_labels(Sheet *sheet, const Axis *axes, size_t rank, Columns *columns) {
    const YamlNode *given = yaml_get(sheet->spec, "index");
    const YamlNode *names = yaml_as_sequence(sheet->scratch, given);
    if (given && names->count != rank) {
        return error_at(sheet->error, given->place,
                        "'index' names %zu column%s, but this entry has %zu %s", names->count,
                        text_plural(names->count), rank, rank == 1 ? "index" : "indices");
    }
    for (size_t i = 0; given && i < rank; i++) {
        if (!sheet_take(sheet, names->items[i], "a column in 'index'", USE_LABELS,
                        &columns->labels[i])) {
            return false;
        }
    }
    for (size_t i = 0; !given && i < rank; i++) {
        const int column = table_find_column(&sheet->table, axes[i].name);
        if (column == TABLE_NO_COLUMN || (sheet->uses[column] & USE_LABELS)) {
            return error_at(sheet->error, sheet->spec->place,
                            "which columns of %s hold the labels of '%s'?", sheet->origin,
                            axes[i].name) ||
                   error_hint(sheet->error, "name one for each index, as in "
                                            "'index: [source, destination]'");
        }
        sheet->uses[column] |= USE_LABELS;
        columns->labels[i] = (size_t)column;
    }
    return true;
}

static bool find_columns(Sheet *sheet, const Axis *axes, size_t rank, Columns *columns) {
    const YamlNode *time = yaml_require(sheet->spec, "time", "'rows'", sheet->error);
    const YamlNode *value = yaml_get(sheet->spec, "value");
    columns->has_value = value != NULL;
    return time && sheet_take(sheet, time, "'time'", USE_LABELS, &columns->time) &&
           (!value || sheet_take(sheet, value, "'value'", USE_VALUES, &columns->value)) &&
           find_labels(sheet, axes, rank, columns);
}

static bool locate_row(const Sheet *sheet, const Axis *axes, size_t rank, const Columns *columns,
                       size_t row, int64_t *element) {
    for (size_t i = 0; i < rank; i++) {
        const size_t column = columns->labels[i];
        if (!axis_locate(&axes[i], table_text(&sheet->table, row, column), sheet->origin,
                         table_place(&sheet->table, row, column), element, sheet->error)) {
            return false;
        }
    }
    return true;
}

static bool gather(Sheet *sheet, const Axis *axes, size_t rank, const Columns *columns,
                   JoinRows *rows) {
    const Table *table = &sheet->table;
    TableTimes times;
    if (!table_times(sheet->scratch, table, (TableRange){1, table->rows - 1, columns->time, 1},
                     sheet->wanted, sheet->files->clock, &times, sheet->error)) {
        return false;
    }
    const TableRange range = {0, table->rows, columns->value, 1};
    const double *values = columns->has_value ? table_numbers(sheet->scratch, table, range,
                                                              sheet->wanted, sheet->error)
                                              : NULL;
    if (columns->has_value && !values) {
        return false;
    }
    *rows = (JoinRows){ARENA_NEW(sheet->files->arena, JoinRow, sheet->wanted_count), 0, times.dated,
                       table->source, times.period};
    for (size_t row = 1; row < table->rows; row++) {
        if (!sheet->wanted[row]) {
            continue;
        }
        const Place place = table_place(table, row, values ? columns->value : columns->time);
        JoinRow *own = &rows->items[rows->count++];
        *own = (JoinRow){0, times.values[row - 1], values ? values[row] : 1, place.offset};
        if (!locate_row(sheet, axes, rank, columns, row, &own->element)) {
            return false;
        }
        if (isnan(own->value)) {
            return error_at(sheet->error, place, "this row of %s has no value under '%s'",
                            sheet->origin, table_text(table, 0, columns->value)) ||
                   error_hint(sheet->error, "fill it in, or delete the row");
        }
    }
    return true;
}

bool join_rows(const Join *join, JoinRows *rows, Error *error) {
    Arena scratch = {0};
    Sheet sheet = {&scratch, join->files, join->spec, .error = error};
    const Axis *axes = axes_prepare(&scratch, join->axes, join->rank);
    Columns columns = {0};
    const bool joined = sheet_open(&sheet) && sheet_pick_rows(&sheet, true) &&
                        find_columns(&sheet, axes, join->rank, &columns) &&
                        totals_drop(&sheet, axes, join->rank) &&
                        gather(&sheet, axes, join->rank, &columns, rows);
    if (joined) {
        sheet_close(&sheet);
    }
    arena_free(&scratch);
    return joined;
}
