// Finds the rectangle among a file's rows, and columns by name.
#include "input/table.h"

#include <ctype.h>
#include <string.h>

#include "input/table_split.h"

enum { MOST_TITLE_ROWS = 50, MOST_LISTED_COLUMNS = 12 };

// The rows from `first` up to `end`, which are neither titles nor footnotes.
typedef struct {
    const Split *split;
    SplitShape usual;
    const SplitRow *first, *end;
    size_t width;
    bool cornerless; // the header has no cell above the row labels, as R writes it
} Body;

static bool is_numeric(const Body *body, const SplitRow *row) {
    return split_count_numbers(body->split, row) > 0;
}

// Whether the row has as many cells as a header would; the corner may be empty.
static bool fits(const Body *body, const SplitRow *row) {
    const bool corner = !split_text(body->split, row, 0)[0];
    return row->filled + corner >= body->usual.filled && row->filled <= body->usual.count;
}

static bool is_title(const Body *body, const SplitRow *row) {
    const char *text = split_text(body->split, row, 0);
    const bool spaced = body->split->separator == ' ';
    const bool one_short = row->count + 1 == body->usual.count;
    if (split_count_numbers(body->split, row) == row->filled) {
        return false;
    }
    if (text[0] && text[strlen(text) - 1] == ':') {
        return true;
    }
    if (!is_numeric(body, row + 1) && is_numeric(body, body->end - 1)) {
        return !fits(body, row) || ((row->gap || spaced) && fits(body, row + 1));
    }
    if (fits(body, row)) {
        return body->usual.count == 1 && row->gap && !row[1].gap && strchr(text, ' ');
    }
    if (spaced) {
        return row->gap || !one_short ||
               (row->count == 1 && split_count_numbers(body->split, row + 1) == row[1].count);
    }
    return row->gap || row->filled == 1 || 2 * row->filled < body->usual.filled;
}

// A lone label at the end is not a note but a row that has lost its values, and must be reported.
static bool is_note(const Body *body, const SplitRow *row) {
    const char *text = split_text(body->split, row, 0);
    const bool spaced = body->split->separator == ' ';
    if (body->usual.filled < 2 || (spaced ? row->count == body->usual.count : row->filled > 1)) {
        return false;
    }
    const bool dated = isdigit((unsigned char)text[0]);
    return !dated && (strchr(text, ':') || strchr(text, ' ') != strrchr(text, ' ') || row[-1].gap);
}

// NumPy writes the header as a comment.
static bool comment_is_header(const Split *split) {
    if (!split->comment || split_count_numbers(split, split->rows.items) == 0) {
        return false;
    }
    Arena scratch = {0};
    const Split comment = split_rows(&scratch, split->source, split->comment, split->separator, 1);
    const SplitRow *row = comment.rows.items;
    const char *line = split->source->text + split->comment;
    const size_t length = strcspn(line, "\r\n");
    const bool header = strspn(line, " #") < length && !memchr(line, ':', length) && row &&
                        row->filled == split->rows.items[0].count && row->count == row->filled &&
                        split_count_numbers(&comment, row) == 0;
    arena_free(&scratch);
    return header;
}

static Body find_body(const Split *split) {
    Body body = {split, split_usual_shape(split, split->separator == '\n' ? 1 : 2),
                 .first = split->rows.items, .end = split->rows.items + split->rows.count};
    while (body.end - body.first > 1 && is_note(&body, body.end - 1)) {
        body.end--;
    }
    for (int i = 0; i < MOST_TITLE_ROWS && body.end - body.first > 1 && is_title(&body, body.first);
         i++) {
        body.first++;
    }
    body.cornerless = strchr(" \t", split->separator) && body.first->count + 1 == body.usual.count;
    body.width = body.first->count + body.cornerless;
    return body;
}

static Place cell_place(const Split *split, const SplitRow *row, size_t column) {
    return (Place){split->source, split->cells.items[row->first + column].offset};
}

// Spreadsheets leave out empty cells at the end of a row. Between spaces, none can be placed.
static bool check_width(const Body *body, const SplitRow *row, Error *error) {
    const Split *split = body->split;
    size_t count = row->count;
    while (count > body->width && !split_text(split, row, count - 1)[0]) {
        count--;
    }
    if (count == body->width || (count < body->width && split->separator != ' ')) {
        return true;
    }
    error_record(error, STATUS_INPUT, cell_place(split, row, count > body->width ? body->width : 0),
                 "this row has %zu cells, but the table's first row (line %zu) has %zu", count,
                 place_position(cell_place(split, body->first, 0)).line, body->width);
    if (split->separator == ' ') {
        return error_hint(error, "quote a label that holds a space, and write NA for no value");
    }
    return error_hint(error, "put quotes around a number or label that holds the separator");
}

static TableCell cell_at(const Body *body, const SplitRow *row, size_t column) {
    const TableCell *cells = body->split->cells.items + row->first;
    const size_t shift = body->cornerless && row == body->first;
    if (column < shift || column - shift >= row->count) {
        return (TableCell){.offset = cells[column < shift ? 0 : row->count - 1].offset};
    }
    return cells[column - shift];
}

static bool is_empty_column(const Body *body, size_t column) {
    for (const SplitRow *row = body->first; row < body->end; row++) {
        if (body->split->texts.bytes[cell_at(body, row, column).text]) {
            return false;
        }
    }
    return true;
}

static Table copy_body(Arena *arena, const Body *body) {
    const Split *split = body->split;
    VECTOR(size_t) kept = {0};
    for (size_t column = 0; column < body->width; column++) {
        if (!is_empty_column(body, column)) {
            VECTOR_PUSH(split->arena, kept, column);
        }
    }
    const size_t rows = (size_t)(body->end - body->first);
    TableCell *cells = ARENA_NEW(arena, TableCell, rows * kept.count);
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < kept.count; i++) {
            cells[row * kept.count + i] = cell_at(body, body->first + row, kept.items[i]);
        }
    }
    const char *texts = arena_copy(arena, split->texts.bytes, split->texts.length, 1);
    return (Table){split->source, rows, kept.count, split->separator, cells, texts};
}

static bool build_table(Arena *arena, Split *split, Table *table, Error *error) {
    const char *name = split->source->name;
    if (split->unclosed.source) {
        return error_at(error, split->unclosed, "this quote is not closed");
    }
    if (split->rows.count == 0) {
        return error_set(error, STATUS_INPUT, "'%s' is empty", name);
    }
    if (comment_is_header(split)) {
        split_uncomment(split);
    }
    const Body body = find_body(split);
    if (split->cells.count > TABLE_MAX_CELLS || split->rows.count > TABLE_MAX_CELLS / body.width) {
        return error_set(error, STATUS_INPUT, "'%s' has more than the limit of %s cells", name,
                         text_count(TABLE_MAX_CELLS).text);
    }
    for (const SplitRow *row = body.first + 1; row < body.end; row++) {
        if (!check_width(&body, row, error)) {
            return false;
        }
    }
    *table = copy_body(arena, &body);
    return true;
}

bool table_parse(Arena *arena, const Source *source, Table *table, Error *error) {
    size_t start;
    const char separator = split_find_separator(source, &start);
    Arena scratch = {0};
    Split split = split_rows(&scratch, source, start, separator, SIZE_MAX);
    const bool built = build_table(arena, &split, table, error);
    arena_free(&scratch);
    return built;
}

const char *table_text(const Table *table, size_t row, size_t column) {
    return table->texts + table->cells[row * table->columns + column].text;
}

Place table_place(const Table *table, size_t row, size_t column) {
    return (Place){table->source, table->cells[row * table->columns + column].offset};
}

static const char *skip_punctuation(const char *at) {
    while (*at && (unsigned char)*at < 0x80 && !isalnum((unsigned char)*at)) {
        at++;
    }
    return at;
}

bool table_names_agree(const char *a, const char *b) {
    for (;; a++, b++) {
        a = skip_punctuation(a);
        b = skip_punctuation(b);
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b)) {
            return !*a && !*b;
        }
    }
}

bool table_is_total(const char *text) {
    return table_names_agree(text, "total") || table_names_agree(text, "totals") ||
           table_names_agree(text, "grand total");
}

static int find_from(const Table *table, size_t start, const char *name,
                     bool (*same)(const char *, const char *)) {
    for (size_t column = start; column < table->columns; column++) {
        if (same(table_text(table, 0, column), name)) {
            return (int)column;
        }
    }
    return TABLE_NO_COLUMN;
}

int table_find_column(const Table *table, const char *name) {
    const int exact = find_from(table, 0, name, text_equal);
    return exact != TABLE_NO_COLUMN ? exact : find_from(table, 0, name, table_names_agree);
}

static bool hint_columns(const Table *table, const char *name, Error *error) {
    Arena scratch = {0};
    Text list = {.arena = &scratch};
    Suggestion suggestion = {.typed = name};
    for (size_t column = 0; column < table->columns; column++) {
        suggestion_offer(&suggestion, table_text(table, 0, column));
        if (column < MOST_LISTED_COLUMNS) {
            text_printf(&list, "%s'%s'", column == 0 ? "" : ", ", table_text(table, 0, column));
        }
    }
    error_record_hint(error, "its header, on line %zu, has %s%s",
                      place_position(table_place(table, 0, 0)).line, text_string(&list),
                      table->columns > MOST_LISTED_COLUMNS ? ", ..." : "");
    error_suggest(error, &suggestion);
    arena_free(&scratch);
    return false;
}

bool table_require_column(const Table *table, const char *name, Place named_at, size_t *column,
                          Error *error) {
    const int found = table_find_column(table, name);
    if (found == TABLE_NO_COLUMN) {
        return error_at(error, named_at, "'%s' has no column '%s'", table->source->name, name) ||
               hint_columns(table, name, error);
    }
    *column = (size_t)found;
    const bool exact = text_equal(table_text(table, 0, *column), name);
    const int again = find_from(table, *column + 1, name, exact ? text_equal : table_names_agree);
    return again == TABLE_NO_COLUMN ||
           error_at(error, table_place(table, 0, (size_t)again), "two columns are called '%s'",
                    name) ||
           error_hint(error, "rename one of them");
}
