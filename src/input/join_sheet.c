#include "input/join_sheet.h"

#include <stdlib.h>

// A table is mostly read once for its labels and once for its values, and is not worth its memory
// after that. One that is read more often is kept, since many entries may each take a column.
enum { PARSINGS_BEFORE_KEEPING = 2 };

static Parsing *find_parsing(Files *files, const Source *source) {
    for (size_t i = 0; i < files->parsings.count; i++) {
        if (files->parsings.items[i].source == source) {
            return &files->parsings.items[i];
        }
    }
    VECTOR_PUSH(files->arena, files->parsings, (Parsing){.source = source});
    return &files->parsings.items[files->parsings.count - 1];
}

static bool parse_table(Sheet *sheet, Files *files, const Source *source) {
    Parsing *parsing = find_parsing(files, source);
    if (parsing->table) {
        sheet->table = *parsing->table;
        return true;
    }
    const bool keep = parsing->count++ >= PARSINGS_BEFORE_KEEPING;
    if (!table_parse(keep ? files->arena : sheet->scratch, source, &sheet->table, sheet->error)) {
        return false;
    }
    parsing->table = keep ? arena_copy(files->arena, &sheet->table, 1, sizeof(Table)) : NULL;
    return true;
}

bool sheet_open(Sheet *sheet, Files *files) {
    const YamlNode *name = yaml_require(sheet->spec, "file", "a table", sheet->error);
    if (!name || !yaml_expect(name, YAML_SCALAR, "'file'", sheet->error)) {
        return false;
    }
    const char *path = file_resolve(sheet->scratch, name->text, name->place);
    const Source *source = file_read(files, path, name->place, sheet->error);
    if (!source || !parse_table(sheet, files, source)) {
        return false;
    }
    sheet->origin = text_format(sheet->scratch, "'%s'", path);
    sheet->wanted = ARENA_NEW(sheet->scratch, bool, sheet->table.rows);
    sheet->taken = ARENA_NEW(sheet->scratch, bool, sheet->table.columns);
    return true;
}

bool sheet_take(Sheet *sheet, const YamlNode *name, const char *what, size_t *column) {
    if (!yaml_expect(name, YAML_SCALAR, what, sheet->error) ||
        !table_require_column(&sheet->table, name->text, name->place, column, sheet->error)) {
        return false;
    }
    sheet->taken[*column] = true;
    return true;
}

static bool refuse_unmatched(const Sheet *sheet, size_t column, const YamlNode *value) {
    const Table *table = &sheet->table;
    Suggestion suggestion = {.typed = value->text};
    for (size_t row = 1; row < table->rows; row++) {
        suggestion_offer(&suggestion, table_text(table, row, column));
    }
    error_record(sheet->error, STATUS_INPUT, value->place, "no row of %s has '%s' under '%s'",
                 sheet->origin, value->text, table_text(table, 0, column));
    error_suggest(sheet->error, &suggestion);
    return false;
}

// Keeps the rows that have one of `values` in the named column.
static bool apply_condition(Sheet *sheet, const YamlNode *name, const YamlNode *values) {
    size_t column;
    if (!sheet_take(sheet, name, "a column in 'where'", &column)) {
        return false;
    }
    Map choices = {.arena = sheet->scratch};
    for (size_t i = 0; i < values->count; i++) {
        if (!yaml_expect(values->items[i], YAML_SCALAR, "a value in 'where'", sheet->error)) {
            return false;
        }
        map_put_name(&choices, values->items[i]->text, (int)i);
    }
    bool *found = ARENA_NEW(sheet->scratch, bool, values->count);
    for (size_t row = 1; row < sheet->table.rows; row++) {
        const int choice = map_get_name(&choices, table_text(&sheet->table, row, column));
        if (choice == MAP_ABSENT) {
            sheet->wanted[row] = false;
        } else {
            found[choice] = true;
        }
    }
    for (size_t i = 0; i < values->count; i++) {
        if (!found[map_get_name(&choices, values->items[i]->text)]) {
            return refuse_unmatched(sheet, column, values->items[i]);
        }
    }
    return true;
}

static void drop_totals(Sheet *sheet, const Axis *axes, size_t rank) {
    const size_t last = sheet->table.rows - 1;
    const char *label = table_text(&sheet->table, last, 0);
    bool totals = last > 1 && !sheet->taken[0] && table_is_total(label);
    for (size_t i = 0; i < rank; i++) {
        totals = totals && !axis_has(&axes[i], label);
    }
    sheet->wanted[last] = sheet->wanted[last] && !totals;
}

bool sheet_pick_rows(Sheet *sheet, bool headed, const Axis *axes, size_t rank) {
    sheet->headed = headed;
    for (size_t row = headed; row < sheet->table.rows; row++) {
        sheet->wanted[row] = true;
    }
    const YamlNode *where = yaml_get(sheet->spec, "where");
    if (where && !yaml_expect(where, YAML_MAPPING, "'where'", sheet->error)) {
        return false;
    }
    for (size_t i = 0; where && i < where->count; i++) {
        if (!apply_condition(sheet, where->keys[i],
                             yaml_as_sequence(sheet->scratch, where->items[i]))) {
            return false;
        }
    }
    drop_totals(sheet, axes, rank);
    for (size_t row = 0; row < sheet->table.rows; row++) {
        sheet->wanted_count += sheet->wanted[row];
    }
    if (sheet->wanted_count == 0 && where) {
        return error_at(sheet->error, where->place, "no row of %s meets all of 'where'",
                        sheet->origin);
    }
    return sheet->wanted_count > 0 ||
           error_at(sheet->error, sheet->spec->place, "%s has a header but no rows", sheet->origin);
}

// Rows looked at to tell what a column holds. Every row is checked when it is read.
enum { SAMPLE_ROWS = 1000 };

const char *sheet_header(const Sheet *sheet, size_t column) {
    return sheet->headed ? table_text(&sheet->table, 0, column) : "";
}

double sheet_share(const Sheet *sheet, size_t column, const Axis *axis) {
    size_t seen = 0;
    size_t found = 0;
    for (size_t row = 0; row < sheet->table.rows && seen < SAMPLE_ROWS; row++) {
        const char *text = table_text(&sheet->table, row, column);
        if (sheet->wanted[row] && (axis || !table_is_missing(text))) {
            seen++;
            found += axis ? axis_has(axis, text) : table_is_number(text);
        }
    }
    return seen == 0 ? 1 : (double)found / (double)seen;
}

bool sheet_is_free_number(const Sheet *sheet, size_t column) {
    return !sheet->taken[column] && sheet_share(sheet, column, NULL) >= 0.5;
}

size_t sheet_count_free_numbers(const Sheet *sheet) {
    size_t count = 0;
    for (size_t column = 0; column < sheet->table.columns; column++) {
        count += sheet_is_free_number(sheet, column);
    }
    return count;
}

bool sheet_is_numbering(const Sheet *sheet, TableRange range, const Axis *axis) {
    const Table *table = &sheet->table;
    long expected = 0;
    for (size_t i = 0; i < range.rows * range.columns; i++, expected++) {
        const char *text =
            table_text(table, range.row + i / range.columns, range.column + i % range.columns);
        const char *digits = text + (text[0] == 'V' || text[0] == 'X');
        char *end;
        const long number = strtol(digits, &end, 10);
        expected += i == 0 && number == 1;
        if (end == digits || *end || number != expected ||
            (axis && !axis->numbered && axis_has(axis, text))) {
            return false;
        }
    }
    return true;
}

static bool is_word(const char *text) {
    return !table_is_number(text) && !table_is_missing(text);
}

// Labels such as 1, 2, 3 look like values, so only the table's shape gives them away.
static bool has_numeric_header(const Sheet *sheet, const Axis *axes, size_t rank) {
    const Table *table = &sheet->table;
    const Axis *across = &axes[rank - 1];
    if (table->columns != across->count && table->columns != across->count + rank - 1) {
        return false;
    }
    const TableRange top = {0, 1, table->columns - across->count, across->count};
    bool labels = true;
    for (size_t column = top.column; column < table->columns; column++) {
        labels = labels && axis_has(across, table_text(table, 0, column));
    }
    const size_t rows = rank == 2 ? axes[0].count : 1;
    const char *corner = table_text(table, 0, 0);
    const bool named = top.column > 0 && is_word(corner) && !axis_has(axes, corner);
    return (labels && named) ||
           (table->rows == rows + 1 && (labels || sheet_is_numbering(sheet, top, across)));
}

bool sheet_has_header(const Sheet *sheet, const Axis *axes, size_t rank) {
    static const char *const naming_keys[] = {"index", "value", "where", "time"};
    const Table *table = &sheet->table;
    for (size_t i = 0; i < COUNT_OF(naming_keys); i++) {
        if (yaml_get(sheet->spec, naming_keys[i])) {
            return true;
        }
    }
    size_t words = 0;
    for (size_t column = 0; column < table->columns; column++) {
        words += is_word(table_text(table, 0, column));
    }
    const bool cornered =
        !table_text(table, 0, 0)[0] && table->rows > 1 && table_text(table, 1, 0)[0];
    if (words == table->columns || cornered) {
        return true;
    }
    // A word above numbers is their name, unless the rest of its row shows that it is a bad value.
    for (size_t column = 0; column < table->columns && table->rows > 1; column++) {
        if (is_word(table_text(table, 0, column)) &&
            table_is_number(table_text(table, 1, column)) &&
            (column == 0 || 2 * words > table->columns)) {
            return true;
        }
    }
    return (rank == 1 || rank == 2) && has_numeric_header(sheet, axes, rank);
}
