// The columns and rows of an exported table. Rows are counted off like an odometer, with a cursor
// along each dimension, and values are read through a window, so memory does not grow with the
// table.
#include "analysis/export/table.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/period.h"
#include "base/size.h"
#include "input/yaml/yaml.h"

// Which series cover the interval up to their time, as counts do. A result marks them, except in
// format 1. There the stored model tells: an output covers an interval if it calls count(), or
// reads another output that does.

typedef struct {
    ResultReader *reader;
    double start; // of the first, or NaN
    Map counts;   // by name, in format 1
} Periods;

static size_t name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] & 0x80) {
        length++;
    }
    return length;
}

// Leaves out labels, which are in quotes.
static bool reads_count(const char *expression, const Map *counts) {
    char quote = 0;
    for (const char *at = expression; *at;) {
        const size_t length = quote ? 0 : name_length(at);
        const bool is_call = at[length + strspn(at + length, " ")] == '(';
        if (is_call ? length == strlen("count") && strncmp(at, "count", length) == 0
                    : length > 0 && map_get(counts, at, length) != MAP_ABSENT) {
            return true;
        }
        quote = *at == quote ? 0 : !quote && strchr("\"'", *at) ? *at : quote;
        at += length > 0 ? length : 1;
    }
    return false;
}

typedef struct {
    const char *key, *expression;
} Output;

typedef VECTOR(Output) Outputs;

// A model is read before those that it extends, so the first definition of a name holds.
static Outputs stored_outputs(ResultReader *reader, Arena *arena) {
    const ResultInputs inputs = result_reader_inputs(reader, arena);
    Outputs outputs = {0};
    Map seen = {.arena = arena};
    for (size_t i = 0; i < inputs.count; i++) {
        Error not_a_model;
        const YamlNode *section =
            strstr(inputs.items[i].text, "outputs")
                ? yaml_get(yaml_parse(arena, &inputs.items[i], &not_a_model), "outputs")
                : NULL;
        for (size_t k = 0; section && section->kind == YAML_MAPPING && k < section->count; k++) {
            const char *key = section->keys[k]->text;
            if (map_get(&seen, key, name_length(key)) == MAP_ABSENT) {
                map_put(&seen, key, name_length(key), 0);
                VECTOR_PUSH(arena, outputs, (Output){key, section->items[k]->text});
            }
        }
    }
    return outputs;
}

static Periods periods_find(ResultReader *reader, Arena *arena) {
    Periods periods = {reader, result_reader_start(reader), {.arena = arena}};
    if (result_reader_count(reader, "format_version") > 1) {
        return periods;
    }
    const Outputs outputs = stored_outputs(reader, arena);
    for (size_t known = SIZE_MAX; known != periods.counts.count;) {
        known = periods.counts.count;
        for (size_t i = 0; i < outputs.count; i++) {
            const Output output = outputs.items[i];
            if (reads_count(output.expression, &periods.counts)) {
                map_put(&periods.counts, output.key, name_length(output.key), 0);
            }
        }
    }
    return periods;
}

static bool periods_cover(const Periods *periods, const ResultVariable *variable) {
    const int time = result_variable_axis(variable, "time");
    return time >= 0 && variable->dimensions[time].values &&
           (map_get_name(&periods->counts, variable->name) != MAP_ABSENT ||
            result_reader_variable_text(periods->reader, variable, "period")[0]);
}

// Of the interval that ends at this position.
// In format 1 the first count is 0, and covers no time.
static double periods_start(const Periods *periods, const ResultDimension *time, size_t index) {
    return index > 0               ? time->values[index - 1]
           : isnan(periods->start) ? time->values[0]
                                   : periods->start;
}

enum { WINDOW_VALUES = 1 << 13, ALL_WINDOWS_VALUES = 1 << 22 };

// Keeps a heading from export_add_heading, for export_add_reserved to add later.
static void export_reserve(Export *export, const char *heading) {
    map_put_name(&export->headings, heading, 0);
}

static const char *label_cell(const Export *export, const char *label, Arena *arena) {
    Words *labels = export->request->labels;
    if (!labels) {
        return csv_label(arena, label);
    }
    VECTOR_PUSH(export->arena, *labels, text_copy(export->arena, label, strlen(label)));
    return text_format(arena, "#%zu", labels->count - 1);
}

static void export_add_reserved(Export *export, const char *heading) {
    text_printf(&export->header, "%s%s", export->header.length ? "," : "",
                label_cell(export, heading, export->arena));
}

const char *export_add_heading(Export *export, const char *heading) {
    while (map_get_name(&export->headings, heading) != MAP_ABSENT) {
        heading = text_format(export->arena, "%s_", heading);
    }
    export_reserve(export, heading);
    export_add_reserved(export, heading);
    return heading;
}

const char *export_label(Export *export, const char *heading, const char *label, Arena *arena) {
    if (!export->advice && csv_is_fragile(label)) {
        export->advice = text_format(
            export->arena,
            "to keep the label '%s', read its column as text. In "
            "pandas: dtype={\"%s\": str}, keep_default_na=False, na_values=[\"\", \"NaN\"]. "
            "In R: colClasses = c(%s = \"character\"), na.strings = \"\"",
            label, heading, heading);
    }
    return label_cell(export, label, arena);
}

Window window_create(const ResultVariable *variable, size_t sharers, Arena *arena) {
    const size_t capacity =
        size_min(variable->count, size_min(WINDOW_VALUES, 1 + ALL_WINDOWS_VALUES / sharers));
    return (Window){variable, ARENA_NEW(arena, double, capacity), capacity, 0, 0};
}

bool window_read(Window *window, ResultReader *reader, size_t position, double *value,
                 Error *error) {
    if (position < window->first || position >= window->first + window->count) {
        window->first = position - position % window->capacity;
        window->count = size_min(window->capacity, window->variable->count - window->first);
        if (!result_reader_read_range(reader, window->variable, window->first, window->count,
                                      window->values, error)) {
            return false;
        }
    }
    *value = window->values[position - window->first];
    return true;
}

// Variables with labelled dimensions as rows. Each dimension that any of them has is a column.

typedef struct {
    const char *dimension, *heading;
    bool dated; // the column "date" follows it
} Column;

// Variables of one shape, whose values share rows: one variable, unless the table is wide.
typedef struct {
    const ResultVariable *const *variables;
    size_t count;
    Picks *picks;    // for each dimension
    bool has_period; // some variable is a count
} Block;

typedef struct {
    VECTOR(Column) columns;
    VECTOR(Block) blocks;
    size_t folder_length;
    Periods periods;
    bool has_period;   // the column "period_start" follows the time and its date
    CalendarStep step; // unless it is plain, a column of its labels follows those
} Layout;

// A block's place along one of its dimensions.
typedef struct {
    const ResultDimension *dimension;
    const Picks *picks;
    size_t stride;
    size_t pick, index;
    const char **labels; // as cells, for each pick, if the dimension has labels
    const char **steps;  // likewise, if it is the time and the steps are the calendar's
    CsvCalendar calendar;
    ShortText number, date, period_start;
} Cursor;

typedef struct {
    Cursor cursors[RESULT_MAX_RANK];
    size_t rank;
    const Cursor **cursor_of_column; // NULL where the block lacks the dimension
    const char *name;                // as a cell; NULL in a wide table
    Window *windows;
    Window *starts; // for each variable: of its periods, if it has its own
    bool *counts;   // for each variable: whether it covers a period
} Rows;

static const char *dimension_name(const ResultVariable *variable, size_t axis, Arena *arena) {
    const char *name = variable->dimensions[axis].name;
    return name[0] ? name : text_format(arena, "dim_%zu", axis);
}

static size_t find_column(const Layout *layout, const char *dimension) {
    size_t i = 0;
    while (i < layout->columns.count &&
           !text_equal(layout->columns.items[i].dimension, dimension)) {
        i++;
    }
    return i;
}

// A new column goes before that of the variable's next dimension, so each variable's stay in order.
static void add_columns(Layout *layout, const ResultVariable *variable, Arena *arena) {
    size_t next = layout->columns.count;
    for (size_t axis = variable->rank; axis-- > 0;) {
        const Column column = {dimension_name(variable, axis, arena), NULL,
                               csv_calendar(&variable->dimensions[axis]).dated};
        const size_t found = find_column(layout, column.dimension);
        if (found < layout->columns.count) {
            next = found;
            continue;
        }
        VECTOR_PUSH(arena, layout->columns, column);
        Column *place = &layout->columns.items[next];
        memmove(place + 1, place, (found - next) * sizeof *place);
        *place = column;
    }
}

static bool same_coordinates(const ResultDimension *a, const ResultDimension *b) {
    bool same = text_equal(a->name, b->name) && a->size == b->size && !a->labels == !b->labels;
    for (size_t i = 0; same && a->labels && i < a->size; i++) {
        same = text_equal(a->labels[i], b->labels[i]);
    }
    return same;
}

static bool same_shape(const ResultVariable *a, const ResultVariable *b) {
    bool same = a->rank == b->rank;
    for (size_t i = 0; same && i < a->rank; i++) {
        same = same_coordinates(&a->dimensions[i], &b->dimensions[i]);
    }
    return same;
}

static bool check_shapes(const ChosenVariables *variables, size_t folder_length, Arena *arena,
                         Error *error) {
    const ResultVariable *first = variables->items[0];
    const ResultVariable *other = NULL;
    Text alike = {.arena = arena};
    text_add(&alike, first->path + folder_length);
    for (size_t i = 1; i < variables->count; i++) {
        if (same_shape(first, variables->items[i])) {
            text_printf(&alike, ",%s", variables->items[i]->path + folder_length);
        } else if (!other) {
            other = variables->items[i];
        }
    }
    return !other ||
           error_set(error, STATUS_INPUT,
                     "--wide needs variables with the same dimensions, but '%s' and '%s' differ",
                     first->path + folder_length, other->path + folder_length) ||
           error_hint(error, "leave out --wide, or add --var %s", text_string(&alike));
}

static bool add_block(Export *export, Block block, Error *error) {
    Layout *layout = export->layout;
    const ResultVariable *shape = block.variables[0];
    block.picks = ARENA_NEW(export->arena, Picks, shape->rank);
    for (size_t i = 0; i < shape->rank; i++) {
        if (!selection_pick(&export->selection, &shape->dimensions[i], &block.picks[i], error)) {
            return false;
        }
    }
    for (size_t i = 0; i < block.count && !block.has_period; i++) {
        block.has_period = periods_cover(&layout->periods, block.variables[i]);
    }
    layout->has_period |= block.has_period;
    add_columns(layout, shape, export->arena);
    if (shape->count > 0) {
        VECTOR_PUSH(export->arena, layout->blocks, block);
    }
    return true;
}

static bool precedes_period(const Layout *layout, const Column *column) {
    return layout->has_period && text_equal(column->dimension, "time");
}

static bool precedes_step(const Layout *layout, const Column *column) {
    return layout->step && column->dated && text_equal(column->dimension, "time");
}

static void add_headings(Export *export, const ChosenVariables *variables) {
    Layout *layout = export->layout;
    const bool wide = export->request->wide;
    if (!wide) {
        export_add_heading(export, "variable");
        export_reserve(export, "value");
    }
    for (size_t i = 0; i < layout->columns.count; i++) {
        Column *column = &layout->columns.items[i];
        column->heading = export_add_heading(export, column->dimension);
        if (column->dated) {
            export_add_heading(export, "date");
        }
        if (precedes_period(layout, column)) {
            export_add_heading(export, "period_start");
        }
        if (precedes_step(layout, column)) {
            export_add_heading(export, period_name(layout->step));
        }
    }
    for (size_t i = 0; wide && i < variables->count; i++) {
        export_add_heading(export, variables->items[i]->path + layout->folder_length);
    }
    if (!wide) {
        export_add_reserved(export, "value");
    }
}

static void move_cursor(Cursor *cursor, size_t pick) {
    const ResultDimension *dimension = cursor->dimension;
    cursor->pick = pick;
    cursor->index = picks_index(cursor->picks, pick);
    if (dimension->labels) {
        return;
    }
    const double number = result_dimension_number(dimension, cursor->index);
    cursor->number = csv_number(number);
    cursor->date = csv_date(&cursor->calendar, number);
}

// Each time has the label of the period that leads up to it. Nothing leads up to the start.
static const char **label_steps(Export *export, const Cursor *cursor, Arena *scratch) {
    const Layout *layout = export->layout;
    const char **cells = ARENA_NEW(scratch, const char *, cursor->picks->count);
    for (size_t i = 0; i < cursor->picks->count; i++) {
        const double days = cursor->dimension->values[picks_index(cursor->picks, i)];
        cells[i] = "";
        if (days > layout->periods.start && fabs(days) < 1e6) {
            const int64_t day = period_day_before((double)cursor->calendar.origin + days);
            cells[i] = label_cell(export, period_label(layout->step, day).text, scratch);
        }
    }
    return cells;
}

static Cursor create_cursor(Export *export, const Block *block, size_t axis, const char *heading,
                            Arena *scratch) {
    const ResultDimension *dimension = &block->variables[0]->dimensions[axis];
    Cursor cursor = {.dimension = dimension,
                     .picks = &block->picks[axis],
                     .stride = result_variable_stride(block->variables[0], axis)};
    cursor.calendar = csv_calendar(dimension);
    if (dimension->labels) {
        cursor.labels = ARENA_NEW(scratch, const char *, cursor.picks->count);
        for (size_t i = 0; i < cursor.picks->count; i++) {
            const char *label = dimension->labels[picks_index(cursor.picks, i)];
            cursor.labels[i] = export_label(export, heading, label, scratch);
        }
    }
    move_cursor(&cursor, 0);
    return cursor;
}

static bool start_rows(Export *export, const Block *block, Arena *scratch, Rows *rows,
                       Error *error) {
    const Layout *layout = export->layout;
    const ResultVariable *shape = block->variables[0];
    rows->rank = shape->rank;
    rows->cursor_of_column = ARENA_NEW(scratch, const Cursor *, layout->columns.count);
    for (size_t axis = 0; axis < shape->rank; axis++) {
        const size_t column = find_column(layout, dimension_name(shape, axis, scratch));
        const char *heading = layout->columns.items[column].heading;
        rows->cursors[axis] = create_cursor(export, block, axis, heading, scratch);
        if (precedes_step(layout, &layout->columns.items[column]) &&
            rows->cursors[axis].calendar.dated) {
            rows->cursors[axis].steps = label_steps(export, &rows->cursors[axis], scratch);
        }
        rows->cursor_of_column[column] = &rows->cursors[axis];
    }
    const char *name = shape->path + layout->folder_length;
    rows->name = export->request->wide ? NULL : export_label(export, "variable", name, scratch);
    rows->windows = ARENA_NEW(scratch, Window, block->count);
    rows->counts = ARENA_NEW(scratch, bool, block->count);
    rows->starts = ARENA_NEW(scratch, Window, block->count);
    for (size_t i = 0; i < block->count; i++) {
        const ResultVariable *variable = block->variables[i];
        const ResultVariable *starts = NULL;
        rows->counts[i] = periods_cover(&layout->periods, variable);
        if (rows->counts[i] &&
            !result_reader_find(export->reader, "period_starts", variable->name, &starts, error)) {
            return false;
        }
        rows->windows[i] = window_create(variable, block->count, scratch);
        if (starts && starts->count > 0) {
            rows->starts[i] = window_create(starts, block->count, scratch);
        }
    }
    return true;
}

// False after the last row.
static bool next_row(Rows *rows) {
    for (size_t axis = rows->rank; axis-- > 0;) {
        Cursor *cursor = &rows->cursors[axis];
        const bool wraps = cursor->pick + 1 == cursor->picks->count;
        move_cursor(cursor, wraps ? 0 : cursor->pick + 1);
        if (!wraps) {
            return true;
        }
    }
    return false;
}

static void add_coordinates(const Layout *layout, const Rows *rows, Csv *csv) {
    if (rows->name) {
        csv_add(csv, rows->name);
    }
    for (size_t i = 0; i < layout->columns.count; i++) {
        const Cursor *cursor = rows->cursor_of_column[i];
        csv_add(csv, !cursor          ? ""
                     : cursor->labels ? cursor->labels[cursor->pick]
                                      : cursor->number.text);
        if (layout->columns.items[i].dated) {
            csv_add(csv, cursor ? cursor->date.text : "");
        }
        if (precedes_period(layout, &layout->columns.items[i])) {
            csv_add(csv, cursor ? cursor->period_start.text : "");
        }
        if (precedes_step(layout, &layout->columns.items[i])) {
            csv_add(csv, cursor && cursor->steps ? cursor->steps[cursor->pick] : "");
        }
    }
}

// The cell is left empty if no count has a value in this row, or if their periods differ.
static bool find_period(Export *export, const Block *block, Rows *rows, size_t position,
                        Error *error) {
    const Periods *periods = &((const Layout *)export->layout)->periods;
    Cursor *time = &rows->cursors[result_variable_axis(block->variables[0], "time")];
    double earliest = INFINITY;
    double latest = -INFINITY;
    for (size_t i = 0; i < block->count; i++) {
        Window *own = &rows->starts[i];
        double start = rows->counts[i] ? periods_start(periods, time->dimension, time->index) : NAN;
        if (own->variable &&
            !window_read(own, export->reader, position % own->variable->count, &start, error)) {
            return false;
        }
        earliest = fmin(earliest, start);
        latest = fmax(latest, start);
    }
    time->period_start = earliest != latest     ? (ShortText){0}
                         : time->calendar.dated ? csv_date(&time->calendar, latest)
                                                : csv_number(latest);
    return true;
}

static bool write_row(Export *export, const Block *block, Rows *rows, Csv *csv, Error *error) {
    size_t position = 0;
    for (size_t axis = 0; axis < rows->rank; axis++) {
        position += rows->cursors[axis].index * rows->cursors[axis].stride;
    }
    if (block->has_period && !find_period(export, block, rows, position, error)) {
        return false;
    }
    add_coordinates(export->layout, rows, csv);
    for (size_t i = 0; i < block->count; i++) {
        double value = 0;
        if (!window_read(&rows->windows[i], export->reader, position, &value, error)) {
            return false;
        }
        csv_add(csv, csv_number(value).text);
    }
    return csv_end_row(csv, error);
}

static bool write_rows(Export *export, Csv *csv, Error *error) {
    const Layout *layout = export->layout;
    bool ok = true;
    for (size_t i = 0; ok && i < layout->blocks.count; i++) {
        Arena scratch = {0};
        Rows rows;
        ok = start_rows(export, &layout->blocks.items[i], &scratch, &rows, error);
        do {
            ok = ok && write_row(export, &layout->blocks.items[i], &rows, csv, error);
        } while (ok && next_row(&rows));
        arena_free(&scratch);
    }
    return ok;
}

bool export_arrays(Export *export, const ChosenVariables *variables, const char *folder,
                   Error *error) {
    Layout *layout = ARENA_NEW(export->arena, Layout, 1);
    layout->folder_length = strlen(folder);
    layout->periods = periods_find(export->reader, export->arena);
    layout->step = period_named(result_reader_text(export->reader, "calendar_step"));
    export->layout = layout;
    export->write_rows = write_rows;
    const bool wide = export->request->wide;
    bool ok = !wide || check_shapes(variables, layout->folder_length, export->arena, error);
    const size_t in_a_block = wide ? variables->count : 1;
    for (size_t i = 0; ok && i < variables->count; i += in_a_block) {
        ok = add_block(export, (Block){.variables = &variables->items[i], .count = in_a_block},
                       error);
    }
    add_headings(export, variables);
    return ok;
}
