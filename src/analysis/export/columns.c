// The table is written as for a file, so that the two cannot differ, but with a reference such as
// #17 in the place of each label. No cell then needs quotes, and its first bytes tell its kind. One
// pass over that text finds the kind of each column, and a second reads the values.
#include "analysis/export/columns.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/date.h"

static bool append(void *text, const char *bytes, size_t length, Error *error) {
    (void)error;
    text_add_bytes(text, bytes, length);
    return true;
}

bool export_text(ResultReader *reader, const ExportRequest *request, Text *out, Error *error) {
    Export *export = export_prepare(reader, request, out->arena, error);
    return export && export_write(export, (CsvSink){append, out}, error);
}

static ColumnKind kind_of_cell(const char *cell) {
    if (isdigit((unsigned char)cell[0]) && date_scan(cell, &(Date){0}) > 0) {
        return COLUMN_DATES;
    }
    const char *digits = cell + (cell[0] == '-');
    if (!digits[strspn(digits, "0123456789")]) {
        return COLUMN_INTEGERS;
    }
    return isdigit((unsigned char)digits[0]) || text_equal(digits, "NaN") ||
                   text_equal(digits, "Inf")
               ? COLUMN_NUMBERS
               : COLUMN_LABELS;
}

// A column that mixes kinds, other than numbers and integers, is text.
static ColumnKind common_kind(ColumnKind a, ColumnKind b) {
    return a == b                                         ? a
           : a <= COLUMN_INTEGERS && b <= COLUMN_INTEGERS ? COLUMN_NUMBERS
                                                          : COLUMN_LABELS;
}

static double read_date(const char *cell) {
    Date date;
    char *rest = (char *)cell + date_scan(cell, &date);
    double seconds = 0;
    while (*rest) { // " 06:00:00"
        seconds = 60 * seconds + strtod(rest + 1, &rest);
    }
    return (double)date_to_day(date) + seconds / 86400;
}

static const char *label_of(const char *cell, Words references) {
    return cell[0] == '#' ? references.items[strtoul(cell + 1, NULL, 10)] : cell;
}

static double read_label(const char *label, TypedColumn *column, Map *positions, Arena *arena) {
    int position = map_get_name(positions, label);
    if (position == MAP_ABSENT) {
        position = (int)column->labels.count;
        map_put_name(positions, label, position);
        VECTOR_PUSH(arena, column->labels, text_copy(arena, label, strlen(label)));
    }
    return position;
}

static const char *next_cell(const char *cell) {
    return cell + strlen(cell) + 1;
}

// A value that happens to be whole is still a real number, so only numberings are integers.
static void find_kinds(const char *cell, TypedTable *table, Arena *scratch) {
    static const char *const numberings[] = {"replica", "sample", "chain",   "draw",    "start",
                                             "repeat",  "id",     "stratum", "horizon", NULL};
    bool *has_cell = ARENA_NEW(scratch, bool, table->columns.count);
    for (size_t row = 0; row < table->rows; row++) {
        for (size_t i = 0; i < table->columns.count; i++, cell = next_cell(cell)) {
            TypedColumn *column = &table->columns.items[i];
            if (cell[0] && column->kind != COLUMN_LABELS) {
                const ColumnKind kind = kind_of_cell(cell);
                column->kind = has_cell[i] ? common_kind(column->kind, kind) : kind;
                has_cell[i] = true;
            }
        }
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        TypedColumn *column = &table->columns.items[i];
        if (column->kind == COLUMN_INTEGERS && !word_is_among(column->name, numberings)) {
            column->kind = COLUMN_NUMBERS;
        }
    }
}

static void read_values(const char *cell, Words references, TypedTable *table, Arena *scratch,
                        Arena *arena) {
    Map *positions = ARENA_NEW(scratch, Map, table->columns.count);
    for (size_t i = 0; i < table->columns.count; i++) {
        positions[i].arena = scratch;
        table->columns.items[i].values = ARENA_NEW(arena, double, table->rows);
    }
    for (size_t row = 0; row < table->rows; row++) {
        for (size_t i = 0; i < table->columns.count; i++, cell = next_cell(cell)) {
            TypedColumn *column = &table->columns.items[i];
            column->values[row] =
                !cell[0] ? NAN
                : column->kind == COLUMN_LABELS
                    ? read_label(label_of(cell, references), column, &positions[i], arena)
                : column->kind == COLUMN_DATES ? read_date(cell)
                                               : strtod(cell, NULL);
        }
    }
}

bool export_columns(ResultReader *reader, ExportRequest request, Arena *scratch, Arena *arena,
                    TypedTable *table, Error *error) {
    Words references = {0};
    Text text = {.arena = scratch};
    request.labels = &references;
    if (!export_text(reader, &request, &text, error)) {
        return false;
    }
    const char *body = strchr(text.bytes, '\n') + 1;
    *table = (TypedTable){0};
    for (char *at = text.bytes; at < text.bytes + text.length; at++) {
        table->rows += *at == '\n' && at >= body;
        *at = *at == ',' || *at == '\n' ? '\0' : *at;
    }
    for (const char *cell = text.bytes; cell < body; cell = next_cell(cell)) {
        const char *name = text_format(arena, "%s", label_of(cell, references));
        VECTOR_PUSH(arena, table->columns, (TypedColumn){.name = name});
    }
    find_kinds(body, table, scratch);
    read_values(body, references, table, scratch, arena);
    return true;
}
