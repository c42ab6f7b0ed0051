// Opens the table that a mapping names, picks its rows, and tells what its columns look like.
#include "input/table/join_sheet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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

// Neighbouring rows that are skipped for one reason share a line.
static void report_skips(const Sheet *sheet) {
    const TableSkip *skips = sheet->table.skips.items;
    for (size_t first = 0, last = 0; first < sheet->table.skips.count; first = ++last) {
        while (last + 1 < sheet->table.skips.count && skips[last + 1].why == skips[first].why &&
               skips[last + 1].line == skips[last].line + 1) {
            last++;
        }
        const char *lines = last > first
                                ? text_format(sheet->scratch, "lines %zu to %zu", skips[first].line,
                                              skips[last].line)
                                : text_format(sheet->scratch, "line %zu", skips[first].line);
        file_omit(sheet->files, false, "%s, %s: %s ('%.60s%s')", sheet->table.source->name, lines,
                  skips[first].why, skips[first].text,
                  last > first || strlen(skips[first].text) > 60 ? " ..." : "");
    }
}

static void list_columns(const Sheet *sheet, Parsing *parsing) {
    Arena *arena = sheet->files->arena;
    parsing->columns = sheet->table.columns;
    parsing->unread = ARENA_NEW(arena, const char *, parsing->columns);
    for (size_t column = 0; column < parsing->columns; column++) {
        const char *name = table_text(&sheet->table, 0, column);
        parsing->unread[column] = name[0] ? text_format(arena, "column '%s'", name)
                                          : text_format(arena, "column %zu (no name)", column + 1);
    }
}

static bool open_file(Sheet *sheet, FileRequest request) {
    Files *files = sheet->files;
    request.limit = FILE_MAX_BYTES;
    request.is_table = true;
    const Source *source = file_read_as(files, request, sheet->error);
    if (!source) {
        return false;
    }
    Parsing *parsing = find_parsing(files, source);
    if (request.encoding && parsing->encoding &&
        strcasecmp(request.encoding, parsing->encoding) != 0) {
        return error_at(sheet->error, request.named_at,
                        "the encoding of '%s' is given as both %s and %s", source->name,
                        parsing->encoding, request.encoding);
    }
    if (request.encoding && !parsing->encoding) {
        parsing->encoding = text_copy(files->arena, request.encoding, strlen(request.encoding));
    }
    const bool keep = parsing->count++ >= PARSINGS_BEFORE_KEEPING;
    if (parsing->table) {
        sheet->table = *parsing->table;
    } else if (!table_parse(keep ? files->arena : sheet->scratch, source, &sheet->table,
                            sheet->error)) {
        return false;
    } else if (keep) {
        parsing->table = arena_copy(files->arena, &sheet->table, 1, sizeof(Table));
    }
    if (!parsing->unread) {
        list_columns(sheet, parsing);
        report_skips(sheet);
    }
    sheet->origin = text_format(sheet->scratch, "'%s'", source->name);
    sheet->wanted = ARENA_NEW(sheet->scratch, bool, sheet->table.rows);
    sheet->uses = ARENA_NEW(sheet->scratch, unsigned char, sheet->table.columns);
    return true;
}

bool sheet_open(Sheet *sheet) {
    const YamlNode *name = yaml_require(sheet->spec, "file", "a table", sheet->error);
    const YamlNode *encoding = yaml_get(sheet->spec, "encoding");
    const YamlNode *page = yaml_get(sheet->spec, "sheet");
    return name && yaml_expect(name, YAML_SCALAR, "'file'", sheet->error) &&
           (!encoding || yaml_expect(encoding, YAML_SCALAR, "'encoding'", sheet->error)) &&
           (!page || yaml_expect(page, YAML_SCALAR, "'sheet'", sheet->error)) &&
           open_file(sheet, (FileRequest){file_resolve(sheet->scratch, name->text, name->place),
                                          name->place, .has_keys = true,
                                          .encoding = encoding ? encoding->text : NULL,
                                          .sheet = page ? page->text : NULL});
}

void sheet_close(const Sheet *sheet) {
    Parsing *parsing = find_parsing(sheet->files, sheet->table.source);
    if (sheet->is_network) {
        file_abridge(sheet->files, parsing);
    }
    for (size_t column = 0; column < parsing->columns; column++) {
        if (sheet->uses[column] & (USE_CONDITION | USE_LABELS | USE_VALUES)) {
            parsing->unread[column] = NULL;
        } else if (parsing->unread[column] && !sheet->headed) {
            parsing->unread[column] = text_format(sheet->files->arena, "column %zu", column + 1);
        }
    }
}

bool sheet_take(Sheet *sheet, const YamlNode *name, const char *what, unsigned use,
                size_t *column) {
    if (!yaml_expect(name, YAML_SCALAR, what, sheet->error) ||
        !table_require_column(&sheet->table, name->text, name->place, column, sheet->error)) {
        return false;
    }
    sheet->uses[*column] |= use;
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
    if (!sheet_take(sheet, name, "a column in 'where'", USE_CONDITION, &column)) {
        return false;
    }
    const char **texts = ARENA_NEW(sheet->scratch, const char *, values->count);
    for (size_t i = 0; i < values->count; i++) {
        if (!yaml_expect(values->items[i], YAML_SCALAR, "a value in 'where'", sheet->error)) {
            return false;
        }
        texts[i] = values->items[i]->text;
    }
    const Axis *choices = axes_prepare(sheet->scratch, &(JoinAxis){"", texts, values->count}, 1);
    bool *found = ARENA_NEW(sheet->scratch, bool, values->count);
    for (size_t row = 1; row < sheet->table.rows; row++) {
        const int choice = axis_find(choices, table_text(&sheet->table, row, column));
        if (choice == MAP_ABSENT) {
            sheet->wanted[row] = false;
        } else {
            found[choice] = true;
        }
    }
    for (size_t i = 0; i < values->count; i++) {
        if (!found[axis_find(choices, texts[i])]) {
            return refuse_unmatched(sheet, column, values->items[i]);
        }
    }
    return true;
}

bool sheet_pick_rows(Sheet *sheet, bool headed) {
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
    for (size_t row = 0; row < sheet->table.rows; row++) {
        sheet->wanted_count += sheet->wanted[row];
    }
    if (sheet->wanted_count == 0 && where) {
        return error_at(sheet->error, where->place, "no row of %s meets all of 'where'",
                        sheet->origin);
    }
    const size_t rows = sheet->table.rows - headed;
    if (where && sheet->wanted_count < rows) {
        file_omit(sheet->files, false, "%s: %s of its %s rows, by the 'where' on line %zu of %s",
                  sheet->table.source->name, text_count(rows - sheet->wanted_count).text,
                  text_count(rows).text, place_position(where->place).line,
                  where->place.source->name);
    }
    return sheet->wanted_count > 0 || !sheet->spec ||
           error_at(sheet->error, sheet->spec->place, "%s has a header but no rows", sheet->origin);
}

bool join_records(Files *files, const char *path, Place named_at, Table *table, Error *error) {
    Sheet sheet = {files->arena, files, .error = error};
    if (!open_file(&sheet, (FileRequest){path, named_at, .has_keys = false}) ||
        !sheet_pick_rows(&sheet, true) || !totals_drop(&sheet, NULL, 0)) {
        return false;
    }
    *table = sheet.table;
    TableCell *cells =
        ARENA_NEW(files->arena, TableCell, (sheet.wanted_count + 1) * table->columns);
    table->cells = cells;
    table->rows = 0;
    for (size_t row = 0; row < sheet.table.rows; row++) {
        if (row == 0 || sheet.wanted[row]) {
            memcpy(cells + table->rows++ * table->columns, sheet.table.cells + row * table->columns,
                   table->columns * sizeof *cells);
        }
    }
    memset(sheet.uses, USE_VALUES, table->columns);
    sheet_close(&sheet);
    return true;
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
    return !sheet->uses[column] && sheet_share(sheet, column, NULL) >= 0.5;
}

size_t sheet_count_free_numbers(const Sheet *sheet) {
    size_t count = 0;
    for (size_t column = 0; column < sheet->table.columns; column++) {
        count += sheet_is_free_number(sheet, column);
    }
    return count;
}

bool sheet_is_numbering(const Sheet *sheet, TableRange range) {
    const Table *table = &sheet->table;
    long expected = 0;
    for (size_t i = 0; i < range.rows * range.columns; i++, expected++) {
        const char *text =
            table_text(table, range.row + i / range.columns, range.column + i % range.columns);
        const char *digits = text + (text[0] == 'V' || text[0] == 'X');
        char *end;
        const long number = strtol(digits, &end, 10);
        expected += i == 0 && number == 1;
        if (end == digits || *end || number != expected) {
            return false;
        }
    }
    return true;
}

bool sheet_is_word(const char *text) {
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
    const bool named = top.column > 0 && sheet_is_word(corner) && !axis_has(axes, corner);
    return (labels && named) ||
           (table->rows == rows + 1 && (labels || sheet_is_numbering(sheet, top)));
}

// As in "town,2020". A first row of data with a misspelt label looks the same, but then an element
// is missing, which is an error unless there is a default.
static bool heads_labels(const Sheet *sheet, const Axis *axis) {
    const char *corner = table_text(&sheet->table, 0, 0);
    if (sheet->table.rows < 2 || !sheet_is_word(corner) || axis_has(axis, corner)) {
        return false;
    }
    const long year = strtol(table_text(&sheet->table, 0, sheet->table.columns - 1), NULL, 10);
    return table_names_agree(corner, axis->name) ||
           (year >= 1900 && year <= 2100 && !yaml_get(sheet->spec, "default"));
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
        words += sheet_is_word(table_text(table, 0, column));
    }
    const bool cornered =
        !table_text(table, 0, 0)[0] && table->rows > 1 && table_text(table, 1, 0)[0];
    if (words == table->columns || cornered || (rank > 0 && heads_labels(sheet, axes))) {
        return true;
    }
    // A word above numbers is their name, unless the rest of its row shows that it is a bad value.
    for (size_t column = 0; column < table->columns && table->rows > 1; column++) {
        if (sheet_is_word(table_text(table, 0, column)) &&
            table_is_number(table_text(table, 1, column)) &&
            (column == 0 || 2 * words > table->columns)) {
            return true;
        }
    }
    return (rank == 1 || rank == 2) && has_numeric_header(sheet, axes, rank);
}

// Rows of totals. A row that is named like a total is left out if its numbers prove it to be one,
// and is otherwise an error, unless the key `totals` says what to do. A long table may have a total
// for each date or region, so each is compared with the rows of its own group.

// Published totals are often added up before their parts are rounded.
static const double TOLERANCE = 1e-3;

typedef enum { TOTALS_KEEP, TOTALS_DROP, TOTALS_VERIFY } Policy;

bool totals_is_name(const char *text) {
    static const char *const names[] = {
        "total",     "totals",         "subtotal",    "sum",         "overall",    "all",
        "all ages",  "all age groups", "all persons", "all regions", "both sexes", "gesamt",
        "insgesamt", "summe",          "totale",      "totaal",      "ensemble"};
    for (size_t i = 0; i < COUNT_OF(names) && *text > '9'; i++) {
        if (table_names_agree(text, names[i])) {
            return true;
        }
    }
    const char *last = strrchr(text, ' ');
    return last && (strncasecmp(text, "total ", 6) == 0 || table_names_agree(last, "total"));
}

// The rows that are named like totals in one column.
typedef struct {
    Sheet *sheet;
    size_t column;
    bool *is_total; // for each row
    size_t count;
    int *groups; // for each row, below group_count
    size_t group_count;
} Totals;

static bool leads_row(const Table *table, size_t row, size_t column) {
    while (column > 0 && !table_text(table, row, column - 1)[0]) {
        column--;
    }
    return column == 0;
}

// Such a name counts among labels or times, or as the first thing in its row. Where rows are added
// up, it counts in any column.
static Totals find_totals(Sheet *sheet, size_t column, const Axis *axes, size_t rank) {
    Totals totals = {sheet, column, .group_count = 1};
    bool has_labels = (sheet->uses[column] & USE_LABELS) || yaml_get(sheet->spec, "repeats");
    for (size_t i = 0; i < rank && !has_labels; i++) {
        has_labels = sheet_share(sheet, column, &axes[i]) > 0;
    }
    for (size_t row = 0; row < sheet->table.rows; row++) {
        const char *text = table_text(&sheet->table, row, column);
        bool named = sheet->wanted[row] && (has_labels || leads_row(&sheet->table, row, column)) &&
                     totals_is_name(text);
        for (size_t i = 0; i < rank && named; i++) {
            named = !axis_has(&axes[i], text);
        }
        if (named && totals.count++ == 0) {
            totals.is_total = ARENA_NEW(sheet->scratch, bool, sheet->table.rows);
        }
        if (named) {
            totals.is_total[row] = true;
        }
    }
    return totals;
}

// Splits the groups by another column, if that tells totals apart and leaves each of them some
// rows to add up. Gives the number of groups that have a total.
static size_t split_groups(Totals *totals, size_t column, size_t distinct) {
    const Sheet *sheet = totals->sheet;
    Arena scratch = {0};
    Map numbers = {.arena = &scratch};
    Text key = {.arena = &scratch};
    int *groups = ARENA_NEW(&scratch, int, sheet->table.rows);
    unsigned char *kinds = ARENA_NEW(&scratch, unsigned char, sheet->table.rows);
    enum { HAS_PART = 1, HAS_TOTAL = 2 };
    for (size_t row = 0; row < sheet->table.rows; row++) {
        if (sheet->wanted[row]) {
            key.length = 0;
            text_printf(&key, "%d %s", totals->groups[row], table_text(&sheet->table, row, column));
            if (map_get_name(&numbers, key.bytes) == MAP_ABSENT) {
                map_put_name(&numbers, key.bytes, (int)numbers.count);
            }
            groups[row] = map_get_name(&numbers, key.bytes);
            kinds[groups[row]] |= totals->is_total[row] ? HAS_TOTAL : HAS_PART;
        }
    }
    size_t found = 0;
    for (size_t i = 0; i < numbers.count; i++) {
        found += kinds[i] == (HAS_PART | HAS_TOTAL);
    }
    const bool better = found > distinct && !memchr(kinds, HAS_TOTAL, numbers.count);
    if (better) {
        memcpy(totals->groups, groups, sheet->table.rows * sizeof *groups);
        totals->group_count = numbers.count;
    }
    arena_free(&scratch);
    return better ? found : distinct;
}

enum { ADDS_UP = 1, IS_ZERO = 2, DIFFERS = 4 };

// Adds to each total's set of findings what one column shows, if it holds numbers.
static void compare_sums(const Totals *totals, size_t column, unsigned char *findings) {
    const Sheet *sheet = totals->sheet;
    const size_t rows = sheet->table.rows;
    Arena scratch = {0};
    Error ignored = {0};
    const double *values = table_numbers(&scratch, &sheet->table, (TableRange){0, rows, column, 1},
                                         sheet->wanted, &ignored);
    double *sums = ARENA_NEW(&scratch, double, totals->group_count);
    for (size_t row = 0; values && row < rows; row++) {
        sums[totals->groups[row]] += totals->is_total[row] || isnan(values[row]) ? 0 : values[row];
    }
    for (size_t row = 0; values && row < rows; row++) {
        if (totals->is_total[row] && !isnan(values[row])) {
            const double gap = fabs(sums[totals->groups[row]] - values[row]);
            findings[row] |= gap > TOLERANCE * fabs(values[row]) ? DIFFERS
                             : values[row] == 0                  ? IS_ZERO
                                                                 : ADDS_UP;
        }
    }
    arena_free(&scratch);
}

// One column that adds up is proof, since rates and means do not. Columns to the left of the name
// are mostly codes, where 1 + 2 = 3 proves nothing.
static bool verify(Totals *totals) {
    const Sheet *sheet = totals->sheet;
    const Table *table = &sheet->table;
    totals->groups = ARENA_NEW(sheet->scratch, int, table->rows);
    unsigned char *findings = ARENA_NEW(sheet->scratch, unsigned char, table->rows);
    size_t distinct = 1;
    bool *groups_by = ARENA_NEW(sheet->scratch, bool, table->columns);
    for (size_t column = 0; column < table->columns && distinct < totals->count; column++) {
        const size_t before = distinct;
        if (column != totals->column && !(sheet->uses[column] & USE_VALUES)) {
            distinct = split_groups(totals, column, distinct);
        }
        groups_by[column] = distinct > before;
    }
    for (size_t column = 0; column < table->columns; column++) {
        const unsigned use = sheet->uses[column];
        const bool right = column > totals->column || totals->column + 1 == table->columns;
        if ((use & USE_VALUES) || (right && !use && !groups_by[column])) {
            compare_sums(totals, column, findings);
        }
    }
    for (size_t row = 0; row < table->rows; row++) {
        if (totals->is_total[row] && !(findings[row] & ADDS_UP) && findings[row] != IS_ZERO) {
            return error_at(sheet->error, table_place(table, row, totals->column),
                            "'%s' is named like a total, but is not the sum of the other rows",
                            table_text(table, row, totals->column)) ||
                   error_hint(sheet->error,
                              sheet->spec ? "add 'totals: drop' beside 'file' to leave it out, or "
                                            "'totals: keep' to read it like any other row"
                                          : "delete the row, or rename it to keep it");
        }
    }
    return true;
}

static void drop(const Totals *totals, Policy policy) {
    Sheet *sheet = totals->sheet;
    size_t first = 0;
    for (size_t row = sheet->table.rows; row-- > 0;) {
        first = totals->is_total[row] ? row : first;
        sheet->wanted[row] &= !totals->is_total[row];
    }
    sheet->wanted_count -= totals->count;
    const size_t more = totals->count - 1;
    file_omit(
        sheet->files, true, "%s, line %zu: '%s' is left out, %s%s", sheet->table.source->name,
        place_position(table_place(&sheet->table, first, totals->column)).line,
        table_text(&sheet->table, first, totals->column),
        policy == TOTALS_DROP ? "as 'totals: drop' asks" : "as it is the sum of other rows",
        more ? text_format(sheet->scratch, ", and so %s %zu more", more == 1 ? "is" : "are", more)
             : "");
}

bool totals_drop(Sheet *sheet, const Axis *axes, size_t rank) {
    const YamlNode *given = yaml_get(sheet->spec, "totals");
    int policy = TOTALS_VERIFY;
    if (given &&
        !yaml_choice(given, YAML_WORDS("keep", "drop"), "'totals'", &policy, sheet->error)) {
        return false;
    }
    for (size_t column = 0; column < sheet->table.columns && policy != TOTALS_KEEP; column++) {
        if (sheet->uses[column] & (USE_CONDITION | USE_VALUES)) {
            continue;
        }
        Totals totals = find_totals(sheet, column, axes, rank);
        if (totals.count == 0 || totals.count == sheet->wanted_count) {
            continue;
        }
        if (policy == TOTALS_VERIFY && !verify(&totals)) {
            return false;
        }
        drop(&totals, policy);
    }
    return true;
}
