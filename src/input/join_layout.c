#include "input/join_layout.h"

#include <string.h>
#include <strings.h>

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
    if (sheet->headed && !sheet_header(sheet, 0)[0] &&
        sheet_is_numbering(sheet, first, layout->rank > 0 ? layout->axes : NULL)) {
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
        const double share = sheet->taken[column] ? 0 : sheet_share(sheet, column, axis);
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
                            sheet_is_free_number(sheet, best.column[1]) &&
                            sheet_count_free_numbers(sheet) == 2;
    return !sheet->headed || only_value ||
           (starts_with_any(sheet_header(sheet, best.column[0]),
                            YAML_WORDS("from", "ori", "source", "src")) &&
            starts_with_any(sheet_header(sheet, best.column[1]),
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
        if (!sheet->taken[column] && !sheet_is_free_number(sheet, column)) {
            set_label_column(layout, axis, column);
            return true;
        }
    }
    const bool bare = sheet_count_free_numbers(sheet) <= (layout->value_columns.count == 0);
    for (size_t column = 0; column < sheet->table.columns && !bare && !down->numbered; column++) {
        if (!sheet->taken[column]) {
            set_label_column(layout, axis, column);
            return true;
        }
    }
    if (layout->timed || count_unknown(layout) > 1) {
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
    const bool last_number = layout->value_columns.count == 0 &&
                             sheet_count_free_numbers(sheet) == 1 &&
                             sheet_is_free_number(sheet, best.column[0]);
    if (best.share[0] <= (down->numbered ? 0.5 : 0) || last_number) {
        return fall_back(layout, axis);
    }
    if (best.share[1] == best.share[0] && !is_plainly_first(layout, axis, best)) {
        return error_at(sheet->error, sheet->spec->place,
                        "in %s, both '%s' and '%s' hold labels of '%s'", sheet->origin,
                        sheet_header(sheet, best.column[0]), sheet_header(sheet, best.column[1]),
                        down->name) ||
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
        if (sheet_is_free_number(sheet, column)) {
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
                    sheet_header(sheet, columns[0]), sheet_header(sheet, columns[1])) ||
           error_hint(sheet->error, "choose one with 'value'");
}

static bool is_label_header(const Sheet *sheet, size_t column, const Axis *axis) {
    return !sheet->taken[column] && sheet->headed && axis_has(axis, sheet_header(sheet, column));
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
    const size_t numbers = sheet_count_free_numbers(sheet);
    for (size_t axis = 0; axis < layout->rank; axis++) {
        const Candidates best = find_candidates(sheet, &layout->axes[axis]);
        if (layout->labels_at[axis] == LABELS_UNKNOWN &&
            column_named_after(layout, axis) == TABLE_NO_COLUMN &&
            best.share[has_twin(layout, axis)] <= 0.5) {
            return numbers < 2 || (layout->rank == 1 && !layout->timed && sheet->wanted_count > 1);
        }
    }
    return sheet->headed || numbers < 2 || sheet->table.columns == layout->rank + 1;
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
                        sheet_count_free_numbers(sheet) == layout->axes[*across].count;
    const size_t count = layout->axes[*across].count;
    const TableRange top = {0, 1, sheet->table.columns - count, count};
    return (shaped && (!sheet->headed || sheet_is_numbering(sheet, top, NULL))) ||
           count_unknown(layout) < layout->rank || !looks_long(layout);
}

static void take_value_column(Layout *layout, size_t column) {
    layout->sheet->taken[column] = true;
    VECTOR_PUSH(layout->sheet->scratch, layout->value_columns, column);
}

// The columns of numbers, less those on the left that may hold the labels of the other axes.
static void take_value_columns(Layout *layout, const Axis *across) {
    Sheet *sheet = layout->sheet;
    for (size_t column = 0; column < sheet->table.columns; column++) {
        const char *name = sheet_header(sheet, column);
        sheet->taken[column] |= column > 0 && table_is_total(name) && !axis_has(across, name);
    }
    const size_t numbers = sheet_count_free_numbers(sheet);
    const TableRange all = {0, 1, 0, sheet->table.columns};
    const bool labelled =
        count_label_headers(sheet, across) > 0 && !sheet_is_numbering(sheet, all, across);
    size_t spare = labelled || numbers > across->count ? count_unknown(layout) : 0;
    for (size_t column = 0; column < sheet->table.columns; column++) {
        if (is_label_header(sheet, column, across) ||
            (spare == 0 && sheet_is_free_number(sheet, column))) {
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
    if (!sheet->headed || (count == across->count && sheet_is_numbering(sheet, top, across))) {
        layout->labels_at[axis] = LABELS_BY_COLUMN;
    }
    if (!sheet->headed && (count != across->count || sheet_count_free_numbers(sheet) > 0) &&
        !(count == across->count && find_candidates(sheet, layout->axes).share[0] > 0.5)) {
        return error_at(sheet->error, sheet->spec->place,
                        "%s has %zu columns of numbers without labels, but '%s' has %zu labels",
                        sheet->origin, count + sheet_count_free_numbers(sheet), across->name,
                        across->count);
    }
    return find_label_columns(layout);
}

bool layout_find(Layout *layout) {
    if (!sheet_pick_rows(layout->sheet, sheet_has_header(layout->sheet, layout->axes, layout->rank),
                         layout->axes, layout->rank) ||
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
