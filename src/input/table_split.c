#include "input/table_split.h"

#include <string.h>
#include <strings.h>

#include "base/size.h"

enum { SAMPLE_ROWS = 200 };

static bool ends_line(char character) {
    return character == '\n' || character == '\r' || character == '\0';
}

static const char *next_line(const char *at) {
    at += strcspn(at, "\r\n");
    return at + (at[0] == '\r' && at[1] == '\n' ? 2 : at[0] != '\0');
}

// The bytes of a space, a no-break space or a tab that is no separator at `at`, or 0.
static size_t padding(const char *at, char separator) {
    if (*at == ' ' || (*at == '\t' && separator != '\t')) {
        return 1;
    }
    return at[0] == '\xC2' && at[1] == '\xA0' ? 2 : 0;
}

static const char *skip_padding(const char *at, char separator) {
    while (padding(at, separator)) {
        at += padding(at, separator);
    }
    return at;
}

static bool ends_cell(char character, char separator) {
    return character == separator || ends_line(character) ||
           (separator == ' ' && character == '\t');
}

static const char *read_quoted(Split *split, const char *quote) {
    const char *at = skip_padding(quote + 1, '"');
    for (const char *end; (end = strchr(at, '"')); at = end + 2) {
        const bool doubled = end[1] == '"';
        text_add_bytes(&split->texts, at, (size_t)(end - at) + doubled);
        if (!doubled) {
            return end + 1;
        }
    }
    split->unclosed = (Place){split->source, (size_t)(quote - split->source->text)};
    return at + strlen(at);
}

static void trim_end(Text *texts, size_t start) {
    while (texts->length > start) {
        const char *last = texts->bytes + texts->length - 1;
        if (*last == ' ' || *last == '\t') {
            texts->length--;
        } else if (texts->length - start >= 2 && padding(last - 1, ' ') == 2) {
            texts->length -= 2;
        } else {
            return;
        }
    }
}

static const char *read_cell(Split *split, const char *at, SplitRow *row) {
    at = skip_padding(at, split->separator);
    const TableCell cell = {(uint32_t)split->texts.length, (uint32_t)(at - split->source->text)};
    at += at[0] == '=' && at[1] == '"'; // how ="01000" keeps its zero in a spreadsheet
    if (*at == '"') {
        at = read_quoted(split, at);
    }
    const char *rest = at;
    while (!ends_cell(*at, split->separator)) {
        at++;
    }
    text_add_bytes(&split->texts, rest, (size_t)(at - rest));
    trim_end(&split->texts, cell.text);
    row->count++;
    row->filled += split->texts.length > cell.text;
    text_add_bytes(&split->texts, "", 1);
    VECTOR_PUSH(split->arena, split->cells, cell);
    return split->separator == ' ' ? skip_padding(at, ' ') : at;
}

static const char *read_row(Split *split, const char *at, SplitRow *row) {
    *row = (SplitRow){.first = (uint32_t)split->cells.count};
    at = read_cell(split, at, row);
    while (!ends_line(*at) && split->cells.count <= TABLE_MAX_CELLS) {
        at = read_cell(split, at + (split->separator != ' '), row);
    }
    return next_line(at);
}

// Below the top, "#1" may be a label and "#N/A" a value.
static bool is_comment(const char *line, bool top) {
    return (line[0] == '#' && (top || strchr(" #\r\n", line[1]))) || strncmp(line, "```", 3) == 0;
}

Split split_rows(Arena *arena, const Source *source, size_t start, char separator, size_t limit) {
    Split split = {arena, source, separator, .texts = {.arena = arena}};
    text_add_bytes(&split.texts, "", 1);
    const char *at = source->text + start;
    while (*at && split.rows.count < limit && split.cells.count <= TABLE_MAX_CELLS) {
        const bool top = split.rows.count == 0;
        if (is_comment(at, top)) {
            split.comment = top && *at == '#' ? (size_t)(at + 1 - source->text) : split.comment;
            at = next_line(at);
            continue;
        }
        SplitRow row;
        at = read_row(&split, at, &row);
        if (row.filled > 0) {
            VECTOR_PUSH(arena, split.rows, row);
            continue;
        }
        split.cells.count = row.first;
        if (!top) {
            split.rows.items[split.rows.count - 1].gap = true;
        }
    }
    return split;
}

void split_uncomment(Split *split) {
    SplitRow row;
    read_row(split, split->source->text + split->comment, &row);
    VECTOR_PUSH(split->arena, split->rows, row);
    memmove(split->rows.items + 1, split->rows.items, (split->rows.count - 1) * sizeof row);
    split->rows.items[0] = row;
}

const char *split_text(const Split *split, const SplitRow *row, size_t column) {
    return split->texts.bytes + split->cells.items[row->first + column].text;
}

size_t split_count_numbers(const Split *split, const SplitRow *row) {
    size_t numbers = 0;
    for (size_t column = 0; column < row->count; column++) {
        const char *text = split_text(split, row, column);
        numbers += text[0] && (table_is_number(text) || table_is_missing(text));
    }
    return numbers;
}

// A tie goes to the later row, since titles come first.
SplitShape split_usual_shape(const Split *split, size_t fewest) {
    const SplitRow *rows = split->rows.items;
    const size_t sample = size_min(split->rows.count, SAMPLE_ROWS);
    SplitShape usual = {0};
    size_t most_alike = 0;
    for (size_t i = 0; i < sample; i++) {
        size_t same_count = 0;
        size_t alike = 0;
        for (size_t k = 0; k < sample && rows[i].count >= fewest; k++) {
            same_count += rows[k].count == rows[i].count;
            alike += rows[k].count == rows[i].count && rows[k].filled == rows[i].filled;
        }
        if (same_count > usual.rows || (same_count == usual.rows && alike && alike >= most_alike)) {
            usual = (SplitShape){rows[i].count, rows[i].filled, same_count};
            most_alike = alike;
        }
    }
    return usual;
}

// A name above whole lines such as "0,5" or "1 200".
static bool is_column_of_numbers(const Split *lines) {
    for (size_t i = 1; i < lines->rows.count; i++) {
        if (split_count_numbers(lines, &lines->rows.items[i]) == 0) {
            return false;
        }
    }
    return lines->rows.count > 1 && !strpbrk(split_text(lines, lines->rows.items, 0), ",;\t| ");
}

// A single column of labels may hold spaces too, as "Region 1" and "New York" do.
static bool is_spaced(const Split *words) {
    const SplitShape usual = split_usual_shape(words, 2);
    if (usual.rows == 0 || 2 * usual.rows < words->rows.count) {
        return false;
    }
    const SplitRow *rows = words->rows.items;
    if (rows[0].count == 1 && !rows[0].gap) {
        const size_t numbers = split_count_numbers(words, &rows[1]);
        const bool quoted = words->source->text[words->cells.items[0].offset] == '"';
        if (numbers > 0 && numbers < rows[1].count && !quoted) {
            return false;
        }
    }
    for (size_t i = 0; i < words->rows.count; i++) {
        if (rows[i].count == usual.count && split_count_numbers(words, &rows[i]) > 0) {
            return true;
        }
    }
    return false;
}

// Commas also come in numbers and titles, so a later candidate has to explain more rows, and
// clearly.
static bool explains_more(SplitShape later, SplitShape best) {
    return later.rows > best.rows && (later.count > best.count || later.rows >= 2 * best.rows);
}

static char guess_separator(Arena *scratch, const Source *source) {
    const Split lines = split_rows(scratch, source, 0, '\n', SAMPLE_ROWS);
    if (is_column_of_numbers(&lines)) {
        return '\n';
    }
    char separator = '\n';
    SplitShape best = {0};
    for (const char *candidate = "\t;|,"; *candidate; candidate++) {
        const Split split = split_rows(scratch, source, 0, *candidate, SAMPLE_ROWS);
        const SplitShape usual = split_usual_shape(&split, 2);
        if (explains_more(usual, best)) {
            separator = *candidate;
            best = usual;
        }
    }
    if (2 * best.rows >= lines.rows.count) {
        return separator;
    }
    const Split words = split_rows(scratch, source, 0, ' ', SAMPLE_ROWS);
    if (is_spaced(&words)) {
        return ' ';
    }
    return best.rows > 1 ? separator : (char)'\n';
}

char split_find_separator(const Source *source, size_t *start) {
    const char *line = source->text + (source->text[0] == '"');
    if (strncasecmp(line, "sep=", 4) == 0 && line[4] && strchr(",;\t| ", line[4])) {
        *start = (size_t)(next_line(line) - source->text);
        return line[4];
    }
    *start = 0;
    Arena scratch = {0};
    const char separator = guess_separator(&scratch, source);
    arena_free(&scratch);
    return separator;
}
