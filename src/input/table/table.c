// Finds the rectangle among a file's rows, and columns by name.
//
// From the header on, a row with as many cells as the header is data, whatever it starts with. The
// rows that are not are titles above the header, comments of another width, copies of the header,
// and footnotes at the end. Each of them is recorded in Table.skips, so that no row goes without a
// trace.
#include "input/table/table.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_TITLE_ROWS = 50, MOST_LISTED_COLUMNS = 12 };

// The rows from `first` up to `end` are the table's.
typedef struct {
    Split *split;
    SplitShape usual;
    SplitRow *first, *end;
    size_t width;
    bool cornerless; // the header has no cell above the row labels, as R writes it
    Arena *arena;    // of the table
    Table *table;
} Body;

static const char *leading_text(const Body *body, const SplitRow *row) {
    size_t column = 0;
    while (column + 1 < row->count && !split_text(body->split, row, column)[0]) {
        column++;
    }
    return split_text(body->split, row, column);
}

static void skip(const Body *body, const SplitRow *row, const char *why) {
    const char *text = leading_text(body, row);
    VECTOR_PUSH(body->arena, body->table->skips,
                (TableSkip){row->line, why, text_copy(body->arena, text, strlen(text))});
}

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
        return !fits(body, row) ||
               ((row->gap || spaced) && fits(body, row + 1) && row[1].filled + 1 >= row->filled);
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

// Whether a row that starts with '#', just above the rest, belongs to the table: it is a header as
// NumPy writes it, a header whose first column is called '#', or data with a label such as '#1'.
static bool is_marked_part(const Body *body, const SplitRow *row, const SplitRow *below) {
    const char *text = split_text(body->split, row, 0);
    const bool bare = text_equal(text, "#");
    const size_t count = row->count - (bare && body->split->separator == ' ');
    return count == body->usual.count && row->filled == row->count && text[0] == '#' &&
           !strchr(text, ':') && (bare ? row->count > 1 : text[strspn(text, "# ")] != 0) &&
           (is_numeric(body, below) || (bare && body->split->separator != ' '));
}

static void unmark_header(const Body *body, SplitRow *row) {
    const char *text = split_text(body->split, row, 0);
    if (text[1]) {
        body->split->cells.items[row->first].text += (uint32_t)strspn(text, "# ");
    } else if (body->split->separator == ' ') {
        row->first++;
        row->count--;
        row->filled--;
    }
}

static void drop_comments(Body *body) {
    SplitRow *top = body->first;
    while (top < body->end && top->marked) {
        top++;
    }
    top -= top == body->end;
    while (top > body->first && is_marked_part(body, top - 1, top)) {
        if (!is_numeric(body, --top)) {
            unmark_header(body, top);
            break;
        }
    }
    SplitRow *kept = body->first;
    bool below_header = false;
    for (const SplitRow *row = body->first; row < body->end; row++) {
        const bool wide = row->count == body->usual.count && *leading_text(body, row) != '`';
        if (row < top || (row > top && row->marked && !(wide && below_header))) {
            skip(body, row, "a comment");
        } else {
            below_header |= row->count + 1 >= body->usual.count;
            *kept++ = *row;
        }
    }
    body->end = kept;
}

static bool opens_as_footnote(const char *text) {
    static const char *const openings[] = {
        "source:", "source :", "sources:", "data source:", "note:",
        "notes:",  "quelle:",  "fuente:",  "\u00A9",       "footnotes:"};
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        if (strncasecmp(text, openings[i], strlen(openings[i])) == 0) {
            return true;
        }
    }
    return false;
}

static bool could_be_footnote(const Body *body, const SplitRow *row) {
    return row->filled == 1 || opens_as_footnote(leading_text(body, row)) ||
           (row->count != body->usual.count && !is_numeric(body, row));
}

// A label alone is a row that has lost its values, so a footnote has to show what it is: by its
// first word, or as a sentence below a blank row.
static bool starts_footnotes(const Body *body, const SplitRow *row) {
    const char *text = leading_text(body, row);
    if (opens_as_footnote(text) || text[0] == '*') {
        return body->usual.count > 1 || text[0] != '*';
    }
    size_t words = row->filled;
    for (const char *at = text; *at; at++) {
        words += *at == ' ';
    }
    return row[-1].gap && body->usual.filled > 1 &&
           (words > 5 || (!isdigit((unsigned char)text[0]) && strchr(text, ':')) ||
            strcasecmp(text, "notes") == 0 || (words > 2 && text[strlen(text) - 1] == '.'));
}

// Files that are joined end to end bring their header again.
static void drop_repeated_headers(Body *body) {
    const SplitRow *header = body->first;
    if (header->count < 2 || is_numeric(body, header)) {
        return;
    }
    SplitRow *kept = body->first + 1;
    for (const SplitRow *row = kept; row < body->end; row++) {
        bool same = row->count == header->count;
        for (size_t i = 0; i < row->count && same; i++) {
            same = text_equal(split_text(body->split, row, i), split_text(body->split, header, i));
        }
        if (same) {
            skip(body, row, "the header again");
        } else {
            *kept++ = *row;
        }
    }
    body->end = kept;
}

static int compare_skips(const void *left, const void *right) {
    const TableSkip *a = left;
    const TableSkip *b = right;
    return (a->line > b->line) - (a->line < b->line);
}

static void find_body(Body *body) {
    drop_comments(body);
    SplitRow *notes = body->end;
    for (SplitRow *row = body->end - 1; row > body->first && could_be_footnote(body, row); row--) {
        notes = starts_footnotes(body, row) ? row : notes;
    }
    while (body->end > notes) {
        skip(body, --body->end, "a footnote");
    }
    for (int i = 0;
         i < MOST_TITLE_ROWS && body->end - body->first > 1 && is_title(body, body->first); i++) {
        skip(body, body->first++, "a title above the header");
    }
    drop_repeated_headers(body);
    body->cornerless = strchr(" \t", body->split->separator) &&
                       body->first->count + 1 == body->usual.count &&
                       body->usual.filled == body->usual.count;
    body->width = body->first->count + body->cornerless;
    if (body->table->skips.count > 1) {
        qsort(body->table->skips.items, body->table->skips.count, sizeof(TableSkip), compare_skips);
    }
}

static Place cell_place(const Split *split, const SplitRow *row, size_t column) {
    return (Place){split->source, split->cells.items[row->first + column].offset};
}

static size_t count_separators(const Body *body, const char *text, size_t length) {
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        count += text[i] == body->split->separator;
    }
    return count;
}

// Two stray quotes can enclose whole rows. The sign of it is a cell of several lines, of which the
// first would complete this row, and the last would begin one.
static bool check_quotes(const Body *body, const SplitRow *row, Error *error) {
    const Split *split = body->split;
    if (row->stray_quote) {
        return error_at(error, ((Place){split->source, row->stray_quote - 1}),
                        "this quote is not closed at the end of its cell") ||
               error_hint(error, "remove it, or put quotes around the whole cell and write each "
                                 "quote inside it twice");
    }
    for (size_t column = 0; row->folded && column < row->count; column++) {
        const char *text = split_text(split, row, column);
        const size_t first = strcspn(text, "\r\n");
        const char *last = text + strlen(text);
        while (last > text && !strchr("\r\n", last[-1])) {
            last--;
        }
        if (text[first] && count_separators(body, text, first) + column + 1 == body->width &&
            count_separators(body, last, strlen(last)) == column) {
            return error_at(error, cell_place(split, row, column),
                            "this quote may open one cell of several lines, or may be a stray one "
                            "that hides rows") ||
                   error_hint(error, "remove the quotes, or put the cell on one line");
        }
    }
    return true;
}

// Spreadsheets leave out empty cells at the end of a row. Between spaces, none can be placed.
static bool check_width(const Body *body, const SplitRow *row, Error *error) {
    const Split *split = body->split;
    size_t count = row->count;
    while (count > body->width && !split_text(split, row, count - 1)[0]) {
        count--;
    }
    if (count == 1 && body->width > 1 && strchr(split_text(split, row, 0), ' ')) {
        return error_at(error, cell_place(split, row, 0),
                        "this row may be a note, or a label whose values are missing") ||
               error_hint(error, "start it with '#' if it is a note, or else add its other cells");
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

static void copy_body(const Body *body) {
    Arena *arena = body->arena;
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
    *body->table = (Table){split->source, rows,  kept.count,        split->separator,
                           cells,         texts, body->table->skips};
}

static bool build_table(Arena *arena, Split *split, Table *table, Error *error) {
    const char *name = split->source->name;
    if (split->rows.count == 0) {
        return error_set(error, STATUS_INPUT, "'%s' is empty", name);
    }
    *table = (Table){0};
    Body body = {
        split,          split->usual,  split->rows.items, split->rows.items + split->rows.count,
        .arena = arena, .table = table};
    find_body(&body);
    if (split->cells.count > TABLE_MAX_CELLS || split->rows.count > TABLE_MAX_CELLS / body.width) {
        return error_set(error, STATUS_INPUT, "'%s' has more than the limit of %s cells", name,
                         text_count(TABLE_MAX_CELLS).text);
    }
    for (const SplitRow *row = body.first; row < body.end; row++) {
        if (!check_quotes(&body, row, error) ||
            (row > body.first && !check_width(&body, row, error))) {
            return false;
        }
    }
    copy_body(&body);
    return true;
}

bool table_parse(Arena *arena, const Source *source, Table *table, Error *error) {
    Arena scratch = {0};
    Split split = split_source(&scratch, source);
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
    if (!*skip_punctuation(a)) {
        return text_equal(a, b);
    }
    for (;; a++, b++) {
        a = skip_punctuation(a);
        b = skip_punctuation(b);
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b)) {
            return !*a && !*b;
        }
    }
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

// Whether a comma or a point marks decimals is settled once for a whole range, by the cells that
// can be read in only one way.

typedef struct {
    size_t row, column;
    const char *text; // NULL if there is no such cell
} FoundCell;

// The first cells that only a decimal point explains, only a decimal comma, and either.
typedef struct {
    FoundCell point, comma, either;
} Evidence;

static Evidence gather_evidence(const Table *table, TableRange range, const bool *wanted) {
    Evidence evidence = {0};
    for (size_t row = range.row; row < range.row + range.rows; row++) {
        for (size_t i = 0; i < range.columns && (!wanted || wanted[row]); i++) {
            const char *text = table_text(table, row, range.column + i);
            // One more cell with a single point says nothing new, and most tables have no other.
            const char *mark = strpbrk(text, ".,");
            if (!mark || (evidence.point.text && *mark == '.' && !strpbrk(mark + 1, ".,"))) {
                continue;
            }
            double value;
            const bool point = table_read_number(text, MARK_POINT, &value);
            const bool comma = table_read_number(text, MARK_COMMA, &value);
            FoundCell *kind = point && comma ? &evidence.either
                              : point        ? &evidence.point
                                             : &evidence.comma;
            if ((point || comma) && !kind->text) {
                *kind = (FoundCell){row, range.column + i, text};
            }
        }
    }
    return evidence;
}

// For a cell such as 1,234 or 1.234: what the rest of the table does, or else its separator's
// custom.
static int customary_mark(const Table *table, const char *text) {
    const TableRange all = {.rows = table->rows, .columns = table->columns};
    const Evidence evidence = gather_evidence(table, all, NULL);
    if (!evidence.point.text != !evidence.comma.text) {
        return evidence.point.text ? MARK_POINT : MARK_COMMA;
    }
    if (strchr(text, '.')) {
        return table->separator == ';' ? MARK_EITHER : MARK_POINT;
    }
    return table->separator == ';'   ? MARK_COMMA
           : table->separator == ',' ? MARK_POINT
                                     : MARK_EITHER;
}

static Place found_place(const Table *table, FoundCell cell) {
    return table_place(table, cell.row, cell.column);
}

static bool find_mark(const Table *table, TableRange range, const bool *wanted, int *mark,
                      Error *error) {
    const Evidence evidence = gather_evidence(table, range, wanted);
    if (evidence.point.text && evidence.comma.text) {
        return error_at(error, found_place(table, evidence.comma),
                        "'%s' needs a decimal comma, but '%s' on line %zu needs a decimal point",
                        evidence.comma.text, evidence.point.text,
                        place_position(found_place(table, evidence.point)).line) ||
               error_hint(error, "write all the numbers with the same decimal mark");
    }
    *mark = evidence.comma.text ? MARK_COMMA : MARK_POINT;
    if (evidence.point.text || evidence.comma.text || !evidence.either.text) {
        return true;
    }
    *mark = customary_mark(table, evidence.either.text);
    return *mark != MARK_EITHER ||
           error_at(error, found_place(table, evidence.either),
                    "'%s' is ambiguous: its mark may stand for decimals or for thousands",
                    evidence.either.text) ||
           error_hint(error, "remove the marks if they are for thousands, or add a 0 at the end of "
                             "this number if they are for decimals");
}

double *table_numbers(Arena *arena, const Table *table, TableRange range, const bool *wanted,
                      Error *error) {
    int mark;
    if (!find_mark(table, range, wanted, &mark, error)) {
        return NULL;
    }
    double *values = ARENA_NEW(arena, double, range.rows *range.columns);
    for (size_t i = 0; i < range.rows * range.columns; i++) {
        const size_t row = range.row + i / range.columns;
        const size_t column = range.column + i % range.columns;
        const char *text = table_text(table, row, column);
        const bool skipped = wanted && !wanted[row];
        if (!skipped && table_read_number(text, mark, &values[i])) {
            continue;
        }
        if (!skipped && !table_is_missing(text)) {
            error_record(error, STATUS_INPUT, table_place(table, row, column),
                         "expected a finite number, found '%s'", text);
            return NULL;
        }
        values[i] = NAN;
    }
    return values;
}
