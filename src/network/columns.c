// The columns of a table of people or of edges. Networks are often published without a header, so
// a column can be picked by its number, and the first row then has to show what it is.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "network/reader.h"

// The column's number, from 1, or 0 if the text is a name.
static size_t number_of(const char *text) {
    const size_t digits = strspn(text, "0123456789");
    return digits <= 3 && !text[digits] ? strtoul(text, NULL, 10) : 0;
}

static bool names_a_column(const YamlNode *yaml) {
    bool named = yaml->kind == YAML_SCALAR && !number_of(yaml->text);
    for (size_t i = 0; i < yaml->count; i++) {
        named = named || names_a_column(yaml->items[i]);
    }
    return named;
}

static bool is_usual_heading(const char *text) {
    static const char *const headings[] = {
        "id",    "i",  "from", "source", "person",  "node",   "name",       "identifier", "id1",
        "node1", "V1", "ego",  "u",      "person1", "vertex", "individual", "node a"};
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        if (table_names_agree(text, headings[i])) {
            return true;
        }
    }
    return false;
}

// Whether a word of the first row comes again below, as a heading would not.
static bool first_row_recurs(const Table *table) {
    for (size_t top = 0; top < table->columns; top++) {
        const char *text = table_text(table, 0, top);
        const size_t cells = sheet_is_word(text) ? table->rows * table->columns : 0;
        for (size_t i = table->columns; i < cells; i++) {
            if (text_equal(table->texts + table->cells[i].text, text)) {
                return true;
            }
        }
    }
    return false;
}

enum { MOST_COLUMNS_WITHOUT_HEADER = 16 };

// A wrong guess would lose an edge or invent one, so the signs must all point one way.
static bool find_header(const Sheet *sheet, size_t count, bool *headed) {
    const Table *table = &sheet->table;
    bool has_number = false, is_usual = false, names_numbers = false;
    for (size_t column = 0; column < table->columns; column++) {
        const char *text = table_text(table, 0, column);
        has_number |= table_is_number(text);
        is_usual |= is_usual_heading(text);
        names_numbers |=
            sheet_is_word(text) && table->rows > 1 && table_is_number(table_text(table, 1, column));
    }
    *headed = !table_text(table, 0, 0)[0] || table->columns > MOST_COLUMNS_WITHOUT_HEADER ||
              (is_usual && names_numbers);
    if (*headed) {
        return true;
    }
    const bool recurs = first_row_recurs(table);
    *headed = is_usual || (names_numbers && !recurs);
    return *headed != (has_number || recurs) ||
           error_at(sheet->error, table_place(table, 0, 0),
                    "this row may be a header, or may hold %s",
                    count == 2 ? "an edge" : "a person") ||
           error_hint(sheet->error, "add 'header: true' or 'header: false' beside 'file'");
}

// Where two files were joined, a first row of numbers with another separator passes for a title.
static bool check_titles(const Sheet *sheet) {
    const Place first = table_place(&sheet->table, 0, 0);
    for (size_t i = 0; i < sheet->table.skips.count; i++) {
        const TableSkip skip = sheet->table.skips.items[i];
        if (!skip.text[strspn(skip.text, "0123456789. \t,;|")] && strpbrk(skip.text, " \t,;|") &&
            strpbrk(skip.text, "0123456789") && skip.line < place_position(first).line) {
            return error_at(sheet->error, first,
                            "line %zu holds numbers too, but they are not separated as in this row",
                            skip.line) ||
                   error_hint(sheet->error, "use one separator in all the rows, or start that line "
                                            "with '#' if it is a title");
        }
    }
    return true;
}

bool columns_open(const NetworkReader *reader, Sheet *sheet, const char *const *keys,
                  size_t count) {
    sheet->files = reader->request->files;
    sheet->error = reader->error;
    sheet->is_network = true;
    if (!sheet_open(sheet) || !check_titles(sheet)) {
        return false;
    }
    const YamlNode *header = yaml_get(sheet->spec, "header");
    const YamlNode *naming = yaml_get(sheet->spec, "where");
    for (; *keys && !naming; keys++) {
        const YamlNode *yaml = yaml_get(sheet->spec, *keys);
        naming = yaml && names_a_column(yaml) ? yaml : NULL;
    }
    bool headed = true;
    if (header ? !yaml_boolean(header, "'header'", &headed, sheet->error)
               : !naming && !find_header(sheet, count, &headed)) {
        return false;
    }
    if (naming && !headed) {
        return error_at(sheet->error, naming->place,
                        "a table without a header has no names for its columns") ||
               error_hint(sheet->error, "give their numbers, as in 'index: [2, 3]'");
    }
    return sheet_pick_rows(sheet, headed);
}

bool columns_take(Sheet *sheet, const YamlNode *name, const char *what, unsigned use,
                  size_t *column) {
    const size_t number = number_of(name->text);
    if (sheet->headed &&
        (!number || table_find_column(&sheet->table, name->text) != TABLE_NO_COLUMN)) {
        const bool taken = sheet_take(sheet, name, what, use, column);
        if (!taken && table_is_number(table_text(&sheet->table, 0, sheet->table.columns > 1))) {
            error_record_hint(sheet->error, "if the table has no header, give the numbers of its "
                                            "columns, which count from 1");
        }
        return taken;
    }
    if (number == 0 || number > sheet->table.columns) {
        return error_at(sheet->error, name->place,
                        "%s has %s, so %s must be a number from 1 to %zu", sheet->origin,
                        sheet->headed ? "no such column" : "no header", what, sheet->table.columns);
    }
    *column = number - 1;
    sheet->uses[*column] |= use;
    return true;
}

// A column without a name holds the row numbers that pandas and R write.
static bool is_free(const Sheet *sheet, size_t column) {
    return !sheet->uses[column] && (!sheet->headed || sheet_header(sheet, column)[0]);
}

static bool find_index(Sheet *sheet, size_t count, size_t *columns) {
    const int id = sheet->headed ? table_find_column(&sheet->table, "id") : TABLE_NO_COLUMN;
    size_t found = 0;
    for (size_t column = 0; column < sheet->table.columns; column++) {
        if (is_free(sheet, column) && found++ < count) {
            columns[found - 1] = column;
        }
    }
    if (count == 1 && id != TABLE_NO_COLUMN) {
        columns[0] = (size_t)id;
    } else if (found != count && !(count == 1 && found > 0 && columns[0] == 0)) {
        return error_at(sheet->error, sheet->spec->place,
                        "it is not clear which column%s of %s hold%s the identifiers of people",
                        text_plural(count), sheet->origin, count == 1 ? "s" : "") ||
               error_hint(sheet->error, "add %s beside 'file'",
                          count == 1      ? "'index', as in 'index: id',"
                          : sheet->headed ? "their names, as in 'index: [i, j]',"
                                          : "their numbers, as in 'index: [1, 2]',");
    }
    const char *first = sheet_header(sheet, columns[0]);
    if (count == 2 && (table_names_agree(first, "to") || table_names_agree(first, "target"))) {
        const size_t to = columns[0];
        columns[0] = columns[1];
        columns[1] = to;
    }
    for (size_t i = 0; i < count; i++) {
        sheet->uses[columns[i]] |= USE_LABELS;
    }
    return true;
}

bool columns_take_index(Sheet *sheet, size_t count, size_t *columns) {
    const YamlNode *index = yaml_get(sheet->spec, "index");
    if (!index) {
        return find_index(sheet, count, columns);
    }
    const YamlNode *names = yaml_as_sequence(sheet->scratch, index);
    if (names->count != count) {
        return error_at(sheet->error, index->place, "'index' must name %s",
                        count == 1 ? "the column of the people's identifiers"
                                   : "the two columns of the people that an edge joins, as in "
                                     "'index: [i, j]'");
    }
    for (size_t i = 0; i < count; i++) {
        if (!columns_take(sheet, names->items[i], "a column in 'index'", USE_LABELS, &columns[i])) {
            return false;
        }
    }
    return count == 1 || columns[0] != columns[1] ||
           error_at(sheet->error, index->place, "'index' names one column twice");
}

double *columns_picked(const Sheet *sheet, const double *values, Arena *arena) {
    double *picked = ARENA_NEW(arena, double, sheet->wanted_count);
    for (size_t row = 0, count = 0; row < sheet->table.rows; row++) {
        if (sheet->wanted[row]) {
            picked[count++] = values[row];
        }
    }
    return picked;
}

double *columns_numbers(const Sheet *sheet, size_t column, const char *noun, Arena *arena) {
    const Table *table = &sheet->table;
    Arena scratch = {0};
    const double *values = table_numbers(&scratch, table, (TableRange){0, table->rows, column, 1},
                                         sheet->wanted, sheet->error);
    for (size_t row = 0; values && row < table->rows; row++) {
        if (sheet->wanted[row] && isnan(values[row])) {
            error_record(sheet->error, STATUS_INPUT, table_place(table, row, column),
                         "%s is missing here", noun);
            error_record_hint(sheet->error, "fill the cell in, or delete its row");
            values = NULL;
        }
    }
    double *picked = values ? columns_picked(sheet, values, arena) : NULL;
    arena_free(&scratch);
    return picked;
}
