#include "input/join_layout.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

// Rows looked at to tell what a column holds. Every row is checked when it is read.
enum { SAMPLE_ROWS = 1000 };

static const char *header(const Sheet *sheet, size_t column) {
    return sheet->headed ? table_text(&sheet->table, 0, column) : "";
}

// The share of the column's cells that are labels of `axis`, or numbers if that is NULL.
static double share_of(const Sheet *sheet, size_t column, const Axis *axis) {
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

static bool is_free_number(const Sheet *sheet, size_t column) {
    return !sheet->taken[column] && share_of(sheet, column, NULL) >= 0.5;
}

static size_t count_free_numbers(const Sheet *sheet) {
    size_t count = 0;
    for (size_t column = 0; column < sheet->table.columns; column++) {
        count += is_free_number(sheet, column);
    }
    return count;
}

// Whether the cells only count, as the 0, 1, ... of pandas and the 1, 2, ... or V1, V2, ... of R
// do, and say nothing that the labels of `axis` could contradict.
static bool is_numbering(const Table *table, TableRange range, const Axis *axis) {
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
static bool has_numeric_header(const Layout *layout) {
    const Table *table = &layout->sheet->table;
    const Axis *across = &layout->axes[layout->rank - 1];
    if (table->columns != across->count && table->columns != across->count + layout->rank - 1) {
        return false;
    }
    const TableRange top = {0, 1, table->columns - across->count, across->count};
    bool labels = true;
    for (size_t column = top.column; column < table->columns; column++) {
        labels = labels && axis_has(across, table_text(table, 0, column));
    }
    const size_t rows = layout->rank == 2 ? layout->axes[0].count : 1;
    const char *corner = table_text(table, 0, 0);
    const bool named = top.column > 0 && is_word(corner) && !axis_has(layout->axes, corner);
    return (labels && named) ||
           (table->rows == rows + 1 && (labels || is_numbering(table, top, across)));
}

static bool has_header(const Layout *layout) {
    static const char *const naming_keys[] = {"index", "value", "where", "time"};
    const Table *table = &layout->sheet->table;
    for (size_t i = 0; i < COUNT_OF(naming_keys); i++) {
        if (yaml_get(layout->sheet->spec, naming_keys[i])) {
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
    return (layout->rank == 1 || layout->rank == 2) && has_numeric_header(layout);
}

static void set_label_column(Layout *layout, size_t axis, size_t column) {
    layout->labels_at[axis] = LABELS_IN_COLUMN;
    layout->label_column[axis] = column;
    layout->sheet->taken[column] = true;
}

static bool take_named_columns(Layout *layout) {
    Sheet *sheet = layout->sheet;
    const YamlNode *time = yaml_get(sheet->spec, "time");
    const YamlNode *value = yaml_get(sheet->spec, "value");
    size_t column;
    if (layout->timed && !(yaml_require(sheet->spec, "time", "a series", sheet->error) &&
                           sheet_take(sheet, time, "'time'", &layout->time_column))) {
        return false;
    }
    if (value && !sheet_take(sheet, value, "'value'", &column)) {
        return false;
    }
    if (value) {
        VECTOR_PUSH(sheet->scratch, layout->value_columns, column);
    }
    const YamlNode *index = yaml_as_sequence(sheet->scratch, yaml_get(sheet->spec, "index"));
    if (index->count > 0 && index->count != layout->rank &&
        (value || index->count + 1 != layout->rank)) {
        return error_at(sheet->error, index->place,
                        "'index' needs one column for each dimension: %zu, not %zu", layout->rank,
                        index->count);
    }
    for (size_t i = 0; i < index->count; i++) {
        if (!sheet_take(sheet, index->items[i], "a column in 'index'", &column)) {
            return false;
        }
        set_label_column(layout, i, column);
    }
    return true;
}

static void ignore_row_numbers(Layout *layout) {
    Sheet *sheet = layout->sheet;
    const TableRange first = {1, sheet->table.rows - 1, 0, 1};
    if (sheet->headed && !header(sheet, 0)[0] &&
        is_numbering(&sheet->table, first, layout->rank > 0 ? layout->axes : NULL)) {
        sheet->taken[0] = true;
    }
}

static bool is_twin(const Layout *layout, size_t axis, size_t other) {
    return other != axis && text_equal(layout->axes[other].name, layout->axes[axis].name);
}

static bool has_twin(const Layout *layout, size_t axis) {
    for (size_t other = 0; other < layout->rank; other++) {
        if (is_twin(layout, axis, other) && layout->labels_at[other] == LABELS_UNKNOWN) {
            return true;
        }
    }
    return false;
}

// The free column that is named after the axis. A dimension used twice is `age`, then `age_2`.
static int column_named_after(const Layout *layout, size_t axis) {
    const Sheet *sheet = layout->sheet;
    const char *name = layout->axes[axis].name;
    const int column = sheet->headed ? table_find_column(&sheet->table, name) : TABLE_NO_COLUMN;
    if (column == TABLE_NO_COLUMN || sheet->taken[column]) {
        return TABLE_NO_COLUMN;
    }
    const char *second = text_format(sheet->scratch, "%s_2", name);
    const bool clear =
        !has_twin(layout, axis) || table_find_column(&sheet->table, second) != TABLE_NO_COLUMN;
    return clear ? column : TABLE_NO_COLUMN;
}

// The two free columns with the largest share of an axis's labels, the left one first in a tie.
typedef struct {
    size_t column[2];
    double share[2];
} Candidates;

static Candidates find_candidates(const Sheet *sheet, const Axis *axis) {
    Candidates best = {0};
    for (size_t column = 0; column < sheet->table.columns; column++) {
        const double share = sheet->taken[column] ? 0 : share_of(sheet, column, axis);
        if (share > best.share[0]) {
            best = (Candidates){{column, best.column[0]}, {share, best.share[0]}};
        } else if (share > best.share[1]) {
            best.column[1] = column;
            best.share[1] = share;
        }
    }
    return best;
}

static bool starts_with_any(const char *text, const char *const *prefixes) {
    while (*prefixes && strncasecmp(text, *prefixes, strlen(*prefixes)) != 0) {
        prefixes++;
    }
    return *prefixes != NULL;
}

// Whether the left of two columns of the same labels is plainly the one for this axis.
static bool is_plainly_first(const Layout *layout, size_t axis, Candidates best) {
    const Sheet *sheet = layout->sheet;
    const bool only_value = layout->value_columns.count == 0 && !has_twin(layout, axis) &&
                            is_free_number(sheet, best.column[1]) && count_free_numbers(sheet) == 2;
    return !sheet->headed || only_value ||
           (starts_with_any(header(sheet, best.column[0]),
                            YAML_WORDS("from", "ori", "source", "src")) &&
            starts_with_any(header(sheet, best.column[1]),
                            YAML_WORDS("to", "dest", "target", "dst")));
}

static size_t count_unknown(const Layout *layout) {
    size_t count = 0;
    for (size_t axis = 0; axis < layout->rank; axis++) {
        count += layout->labels_at[axis] == LABELS_UNKNOWN;
    }
    return count;
}

// No column holds the labels. Either one holds them all wrongly, or the rows are simply in order.
static bool fall_back(Layout *layout, size_t axis) {
    Sheet *sheet = layout->sheet;
    const Axis *down = &layout->axes[axis];
    for (size_t column = 0; column < sheet->table.columns; column++) {
        if (!sheet->taken[column] && !is_free_number(sheet, column)) {
            set_label_column(layout, axis, column);
            return true;
        }
    }
    const bool bare = count_free_numbers(sheet) <= (layout->value_columns.count == 0);
    if (layout->timed || count_unknown(layout) > 1 || !(bare || down->numbered)) {
        return error_at(sheet->error, sheet->spec->place,
                        "no column of %s holds labels of '%s', such as '%s'", sheet->origin,
                        down->name, down->labels[0]) ||
               error_hint(sheet->error, "add one, or name it with 'index'");
    }
    layout->labels_at[axis] = LABELS_BY_ROW;
    return sheet->wanted_count == down->count ||
           error_at(sheet->error, sheet->spec->place,
                    "%s has %zu rows without labels, but '%s' has %zu labels", sheet->origin,
                    sheet->wanted_count, down->name, down->count);
}

static bool find_label_column(Layout *layout, size_t axis) {
    Sheet *sheet = layout->sheet;
    const Axis *down = &layout->axes[axis];
    const Candidates best = find_candidates(sheet, down);
    // Small numbers match the labels 1, 2, ... by chance, and the last column of them is the
    // values.
    const bool last_number = layout->value_columns.count == 0 && count_free_numbers(sheet) == 1 &&
                             is_free_number(sheet, best.column[0]);
    if (best.share[0] <= (down->numbered ? 0.5 : 0) || last_number) {
        return fall_back(layout, axis);
    }
    if (best.share[1] == best.share[0] && !is_plainly_first(layout, axis, best)) {
        return error_at(sheet->error, sheet->spec->place,
                        "in %s, both '%s' and '%s' hold labels of '%s'", sheet->origin,
                        header(sheet, best.column[0]), header(sheet, best.column[1]), down->name) ||
               error_hint(sheet->error, "list the column for each dimension, in order, in 'index'");
    }
    set_label_column(layout, axis, best.column[0]);
    return true;
}

static bool find_label_columns(Layout *layout) {
    for (size_t axis = 0; axis < layout->rank; axis++) {
        const int named = column_named_after(layout, axis);
        if (layout->labels_at[axis] == LABELS_UNKNOWN && named != TABLE_NO_COLUMN) {
            set_label_column(layout, axis, (size_t)named);
        }
    }
    for (size_t axis = 0; axis < layout->rank; axis++) {
        if (layout->labels_at[axis] == LABELS_UNKNOWN && !find_label_column(layout, axis)) {
            return false;
        }
    }
    return true;
}

static bool find_value_column(Layout *layout) {
    Sheet *sheet = layout->sheet;
    for (size_t column = 0; column < sheet->table.columns; column++) {
        if (is_free_number(sheet, column)) {
            VECTOR_PUSH(sheet->scratch, layout->value_columns, column);
        }
    }
    const size_t *columns = layout->value_columns.items;
    if (layout->value_columns.count == 0) {
        return error_at(sheet->error, sheet->spec->place, "%s has no column of numbers to read",
                        sheet->origin);
    }
    if (layout->value_columns.count > 1 && !sheet->headed) {
        return error_at(sheet->error, sheet->spec->place,
                        "%s has %zu columns of numbers, where one was expected", sheet->origin,
                        layout->value_columns.count) ||
               error_hint(sheet->error, "give it a header, and choose a column with 'value'");
    }
    return layout->value_columns.count == 1 ||
           error_at(sheet->error, sheet->spec->place,
                    "in %s, both '%s' and '%s' could be the values", sheet->origin,
                    header(sheet, columns[0]), header(sheet, columns[1])) ||
           error_hint(sheet->error, "choose one with 'value'");
}

static bool is_label_header(const Sheet *sheet, size_t column, const Axis *axis) {
    return !sheet->taken[column] && sheet->headed && axis_has(axis, header(sheet, column));
}

static size_t count_label_headers(const Sheet *sheet, const Axis *axis) {
    size_t count = 0;
    for (size_t column = 0; column < sheet->table.columns; column++) {
        count += is_label_header(sheet, column, axis);
    }
    return count;
}

static bool looks_long(const Layout *layout) {
    const Sheet *sheet = layout->sheet;
    const size_t numbers = count_free_numbers(sheet);
    for (size_t axis = 0; axis < layout->rank; axis++) {
        const Candidates best = find_candidates(sheet, &layout->axes[axis]);
        if (layout->labels_at[axis] == LABELS_UNKNOWN &&
            column_named_after(layout, axis) == TABLE_NO_COLUMN &&
            best.share[has_twin(layout, axis)] <= 0.5) {
            return numbers < 2 || (layout->rank == 1 && !layout->timed && sheet->wanted_count > 1);
        }
    }
    return sheet->headed || sheet->table.columns == layout->rank + 1;
}

// Finds the axis, if any, that runs across the columns.
static bool find_across(const Layout *layout, size_t *across) {
    const Sheet *sheet = layout->sheet;
    if (layout->value_columns.count > 0 || count_unknown(layout) == 0) {
        return false;
    }
    for (*across = layout->rank; (*across)-- > 0;) {
        if (layout->labels_at[*across] == LABELS_UNKNOWN &&
            count_label_headers(sheet, &layout->axes[*across]) > 0) {
            return true;
        }
    }
    *across = layout->rank - 1;
    const size_t rows = layout->rank == 2 ? layout->axes[0].count : 1;
    const bool shaped = layout->rank <= 2 && sheet->wanted_count == rows &&
                        count_free_numbers(sheet) == layout->axes[*across].count;
    return (shaped && !sheet->headed) || count_unknown(layout) < layout->rank ||
           !looks_long(layout);
}

static void take_value_column(Layout *layout, size_t column) {
    layout->sheet->taken[column] = true;
    VECTOR_PUSH(layout->sheet->scratch, layout->value_columns, column);
}

// The columns of numbers, less those on the left that may hold the labels of the other axes.
static void take_value_columns(Layout *layout, const Axis *across) {
    Sheet *sheet = layout->sheet;
    for (size_t column = 0; column < sheet->table.columns; column++) {
        const char *name = header(sheet, column);
        sheet->taken[column] |= column > 0 && sheet_is_total(name) && !axis_has(across, name);
    }
    const size_t numbers = count_free_numbers(sheet);
    const bool labelled = count_label_headers(sheet, across) > 0;
    size_t spare = labelled || numbers > across->count ? count_unknown(layout) : 0;
    for (size_t column = 0; column < sheet->table.columns; column++) {
        if (is_label_header(sheet, column, across) ||
            (spare == 0 && is_free_number(sheet, column))) {
            take_value_column(layout, column);
            spare = 0;
        } else if (spare > 0 && !sheet->taken[column]) {
            spare--;
        }
    }
}

static bool find_wide(Layout *layout, size_t axis) {
    Sheet *sheet = layout->sheet;
    const Axis *across = &layout->axes[axis];
    layout->labels_at[axis] = LABELS_IN_HEADER;
    take_value_columns(layout, across);
    const size_t count = layout->value_columns.count;
    if (count == 0) {
        return find_value_column(layout);
    }
    const TableRange top = {0, 1, layout->value_columns.items[0], count};
    if (!sheet->headed || (count == across->count && is_numbering(&sheet->table, top, across))) {
        layout->labels_at[axis] = LABELS_BY_COLUMN;
    }
    if (!sheet->headed && (count != across->count || count_free_numbers(sheet) > 0) &&
        !(count == across->count && find_candidates(sheet, layout->axes).share[0] > 0.5)) {
        return error_at(sheet->error, sheet->spec->place,
                        "%s has %zu columns of numbers without labels, but '%s' has %zu labels",
                        sheet->origin, count + count_free_numbers(sheet), across->name,
                        across->count);
    }
    return find_label_columns(layout);
}

bool layout_find(Layout *layout) {
    if (!sheet_pick_rows(layout->sheet, has_header(layout), layout->axes, layout->rank) ||
        !take_named_columns(layout)) {
        return false;
    }
    ignore_row_numbers(layout);
    size_t across;
    if (find_across(layout, &across)) {
        return find_wide(layout, across);
    }
    return find_label_columns(layout) &&
           (layout->value_columns.count > 0 || find_value_column(layout));
}
