// A result stores a row for each time that a person changes compartment, with the neighbour who
// caused it, if any. Export adds what follows from those: the generation, the generation time and
// the offspring of each case.
//
// Tracing has a source too, so only some transitions count as infections. A case is an infection,
// or a seed: somebody who comes to be infected without a source, for the first time or from a
// compartment that infections take people from. An infection's parent is the latest case of its
// source. One trajectory is in memory at a time.
#include "analysis/export/line_list.h"

#include <math.h>
#include <string.h>

#include "base/utf8.h"

// The stored columns. From PERSON on, each holds positions among labels, or -1 for none.
enum { POINT, REPLICA, TIME, PERSON, FROM, TO, TRANSITION, SOURCE, LAYER, COLUMNS };

static const char *const COLUMN_NAMES[] = {"point", "replica",    "time",   "person", "from",
                                           "to",    "transition", "source", "layer"};

typedef struct {
    double time;
    int32_t at[COLUMNS]; // from PERSON on
    int32_t generation;  // or -1
    int32_t offspring;   // or -1, if it is not a case
    double generation_time;
} Row;

// A column of labels.
typedef struct {
    ResultDimension dimension;
    const char **cells; // made when first needed
    Picks picks;
} Labels;

// What a compartment is to some transitions, as a set: they take people from it, lead to it, or
// have their sources in it. It is clear if none of the infections does either of the last two.
enum { SUSCEPTIBLE = 1, REACHED = 2, INFECTIOUS = 4, INFECTED = REACHED | INFECTIOUS, CLEAR = 8 };

typedef struct {
    Window windows[COLUMNS];
    size_t count;
    Labels labels[COLUMNS]; // SOURCE has the cells of PERSON
    Labels *axes;           // of the study
    size_t rank;
    ResultDimension replicas;
    Picks replica_picks;
    CsvCalendar calendar;
    bool *infects;            // [transition]
    unsigned char *own_roles; // [transition][1 + compartment]
    unsigned char *roles;     // [compartment], to all the infections together
    // The trajectory at hand.
    double point, replica;
    VECTOR(Row) rows;
    size_t *latest; // [person]: 1 + the position of a row of theirs, or 0
} LineList;

// Reading.

static bool read_row(Export *export, size_t position, double *values, Error *error) {
    LineList *list = export->layout;
    for (int i = 0; i < COLUMNS; i++) {
        if (!window_read(&list->windows[i], export->reader, position, &values[i], error)) {
            return false;
        }
        const double least = i == TIME ? -INFINITY : i > PERSON ? -1 : 0;
        const double end = i == TIME      ? INFINITY
                           : i == REPLICA ? 0x1p53
                                          : (double)list->labels[i].dimension.size;
        if (!(values[i] >= least && values[i] < end)) {
            return result_reader_damaged(export->reader, list->windows[i].variable->path, error);
        }
    }
    return true;
}

// Reads the trajectory that starts at `position`, and moves that past it.
static bool read_trajectory(Export *export, size_t *position, Error *error) {
    LineList *list = export->layout;
    for (size_t i = 0; i < list->rows.count; i++) {
        list->latest[list->rows.items[i].at[PERSON]] = 0;
    }
    for (list->rows.count = 0; *position < list->count; ++*position) {
        double values[COLUMNS];
        if (!read_row(export, *position, values, error)) {
            return false;
        }
        if (list->rows.count &&
            (values[POINT] != list->point || values[REPLICA] != list->replica)) {
            break;
        }
        list->point = values[POINT];
        list->replica = values[REPLICA];
        Row row = {values[TIME], .generation = -1, .offspring = -1, .generation_time = NAN};
        for (int i = PERSON; i < COLUMNS; i++) {
            row.at[i] = (int32_t)values[i];
        }
        VECTOR_PUSH(export->arena, list->rows, row);
    }
    return true;
}

static bool has_source(const Row *row) {
    return row->at[SOURCE] >= 0 && row->at[TRANSITION] >= 0;
}

// Which transitions are infections.

// By compartment, from -1 for none.
static unsigned char *roles_of(const LineList *list, size_t transition) {
    return list->own_roles + transition * (list->labels[TO].dimension.size + 1) + 1;
}

static void note_roles(LineList *list) {
    for (size_t i = 0; i < list->rows.count; i++) {
        const Row *row = &list->rows.items[i];
        if (has_source(row) && row->at[FROM] >= 0) {
            const size_t latest = list->latest[row->at[SOURCE]];
            const int32_t source_in = latest ? list->rows.items[latest - 1].at[TO] : 0;
            unsigned char *own = roles_of(list, (size_t)row->at[TRANSITION]);
            own[row->at[FROM]] |= SUSCEPTIBLE;
            own[row->at[TO]] |= row->at[TO] == row->at[FROM] ? 0 : REACHED;
            own[source_in] |= INFECTIOUS;
            list->infects[row->at[TRANSITION]] = true;
        }
        list->latest[row->at[PERSON]] = i + 1;
    }
}

static void gather_roles(LineList *list) {
    for (size_t k = 0; k < list->labels[TO].dimension.size; k++) {
        list->roles[k] = 0;
        for (size_t i = 0; i < list->labels[TRANSITION].dimension.size; i++) {
            list->roles[k] |= list->infects[i] ? roles_of(list, i)[k] : 0;
        }
        list->roles[k] |= list->roles[k] & INFECTED ? 0 : CLEAR;
    }
}

// Whether some compartment has the role `own` to a transition, and `common` to the infections.
static bool shares_role(const LineList *list, size_t transition, unsigned own, unsigned common) {
    for (size_t k = 0; k < list->labels[TO].dimension.size; k++) {
        if ((roles_of(list, transition)[k] & own) && (list->roles[k] & common)) {
            return true;
        }
    }
    return false;
}

static bool is_named_as_infection(const char *name) {
    return strstr(name, "nfect") || strstr(name, "ransmi") || strstr(name, "xpos");
}

static bool choose_as_asked(Export *export, Words asked, Error *error) {
    LineList *list = export->layout;
    const ResultDimension *transitions = &list->labels[TRANSITION].dimension;
    const Words known = {(const char **)transitions->labels, transitions->size, 0};
    for (size_t i = 0; i < asked.count; i++) {
        if (!words_contain(known, asked.items[i])) {
            return error_set(error, STATUS_INPUT, "--infections: the model has no transition '%s'",
                             asked.items[i]) ||
                   selection_hint(asked.items[i], "it has", known.items, known.count, error);
        }
    }
    for (size_t i = 0; i < known.count; i++) {
        list->infects[i] = words_contain(asked, known.items[i]);
    }
    return true;
}

// Of the transitions that have sources: those that are named so, if any are. Then one that takes
// only people whom the others have infected is tracing, unless it is called an infection. And one
// that leads where the others do is an infection, such as that of the vaccinated.
static void choose_by_default(Export *export) {
    LineList *list = export->layout;
    const ResultDimension *transitions = &list->labels[TRANSITION].dimension;
    bool named = false;
    size_t sourced = 0;
    for (size_t i = 0; i < transitions->size; i++) {
        named |= list->infects[i] && is_named_as_infection(transitions->labels[i]);
        sourced += list->infects[i];
    }
    for (size_t i = 0; i < transitions->size; i++) {
        list->infects[i] &= !named || is_named_as_infection(transitions->labels[i]);
    }
    for (size_t i = transitions->size; i-- > 0;) {
        if (list->infects[i] && !strstr(transitions->labels[i], "nfection")) {
            list->infects[i] = false;
            gather_roles(list);
            list->infects[i] =
                shares_role(list, i, SUSCEPTIBLE, CLEAR) || shares_role(list, i, REACHED, REACHED);
        }
    }
    gather_roles(list);
    Words chosen = {0};
    for (size_t i = 0; i < transitions->size; i++) {
        list->infects[i] |=
            shares_role(list, i, REACHED, REACHED) && !shares_role(list, i, SUSCEPTIBLE, INFECTED);
        if (list->infects[i]) {
            VECTOR_PUSH(export->arena, chosen, transitions->labels[i]);
        }
    }
    if (sourced > 1) {
        export->advice = text_format(
            export->arena,
            "several transitions have sources; offspring and generations follow only %s, unless "
            "you name others with --infections",
            utf8_printable(export->arena, words_list(export->arena, chosen, chosen.count)));
    }
}

static bool survey(Export *export, Error *error) {
    LineList *list = export->layout;
    const size_t transitions = list->labels[TRANSITION].dimension.size;
    const size_t width = list->labels[TO].dimension.size + 1;
    list->own_roles = ARENA_NEW(export->arena, unsigned char, transitions *width);
    list->infects = ARENA_NEW(export->arena, bool, transitions);
    list->roles = ARENA_NEW(export->arena, unsigned char, width) + 1; // so that -1 has none
    double least = INFINITY, most = -INFINITY;
    for (size_t position = 0; position < list->count;) {
        if (!read_trajectory(export, &position, error)) {
            return false;
        }
        note_roles(list);
        least = fmin(least, list->replica);
        most = fmax(most, list->replica);
    }
    list->replicas = (ResultDimension){"replica", list->count ? (size_t)(most - least) + 1 : 0,
                                       .numbered = true, .first = list->count ? (int64_t)least : 0};
    const Words words = export->request->infections;
    if (words.count == 0) {
        choose_by_default(export);
    } else if (!choose_as_asked(export, selection_split(words.items, words.count, export->arena),
                                error)) {
        return false;
    }
    gather_roles(list);
    return true;
}

// Chains of infection.

static bool is_seed(const LineList *list, const Row *row) {
    const unsigned from = list->roles[row->at[FROM]], to = list->roles[row->at[TO]];
    if (!(to & INFECTED) || row->at[FROM] == row->at[TO]) {
        return false;
    }
    return !list->latest[row->at[PERSON]] || from == (SUSCEPTIBLE | CLEAR);
}

// A result has no row at the start for those in the first compartment. If they are cases, they need
// one. It has the time of the others' rows at the start.
static void add_first_cases(Export *export) {
    LineList *list = export->layout;
    size_t listed = 0;
    while (listed < list->rows.count && list->rows.items[listed].at[FROM] < 0) {
        listed++;
    }
    if (!(list->roles[0] & INFECTED) || listed == 0) {
        return;
    }
    const size_t people = list->labels[PERSON].dimension.size, count = list->rows.count;
    Row row = list->rows.items[0];
    for (size_t i = listed; i < people; i++) {
        VECTOR_PUSH(export->arena, list->rows, row);
    }
    Row *rows = list->rows.items;
    memmove(rows + list->rows.count - count, rows, count * sizeof *rows);
    // The rows at the start are in the order of the people.
    const Row *next = rows + list->rows.count - count, *end = next + listed;
    row.at[TO] = 0;
    for (size_t person = 0; person < people; person++) {
        row.at[PERSON] = (int32_t)person;
        rows[person] = next < end && next->at[PERSON] == row.at[PERSON] ? *next++ : row;
    }
}

static void link_cases(LineList *list) {
    for (size_t i = 0; i < list->rows.count; i++) {
        Row *row = &list->rows.items[i];
        const bool infection = has_source(row) && list->infects[row->at[TRANSITION]];
        const size_t latest = infection ? list->latest[row->at[SOURCE]] : 0;
        if (latest) {
            Row *parent = &list->rows.items[latest - 1];
            parent->offspring++;
            row->generation = parent->generation < 0 ? -1 : parent->generation + 1;
            row->generation_time = row->time - parent->time;
        }
        if (infection || is_seed(list, row)) {
            row->offspring = 0;
            row->generation = infection ? row->generation : 0;
            list->latest[row->at[PERSON]] = i + 1;
        }
    }
}

// Writing.

static bool is_picked(const Picks *picks, int64_t index) {
    bool picked = !picks->chosen;
    for (size_t i = 0; i < picks->spans.count && index >= 0; i++) {
        picked |= (size_t)index - picks->spans.items[i].first < picks->spans.items[i].count;
    }
    return picked;
}

static const char *cell_of(Export *export, Labels *labels, int64_t index) {
    const ResultDimension *dimension = &labels->dimension;
    if (index >= 0 && !labels->cells[index]) {
        const char *label = result_dimension_label(dimension, (size_t)index, export->arena);
        labels->cells[index] =
            dimension->labels ? export_label(export, dimension->name, label, export->arena) : label;
    }
    return index < 0 ? "" : labels->cells[index];
}

static int64_t axis_index(const LineList *list, size_t axis) {
    size_t point = (size_t)list->point;
    for (size_t later = axis + 1; later < list->rank; later++) {
        point /= list->axes[later].dimension.size;
    }
    return (int64_t)(point % list->axes[axis].dimension.size);
}

static bool has_column(const LineList *list, int column) {
    return column != LAYER || list->labels[LAYER].dimension.size > 1;
}

static bool write_row(Export *export, const Row *row, Csv *csv, Error *error) {
    LineList *list = export->layout;
    for (int i = PERSON; i < COLUMNS; i++) {
        if (!is_picked(&list->labels[i].picks, row->at[i])) {
            return true;
        }
    }
    for (size_t axis = 0; axis < list->rank; axis++) {
        csv_add(csv, cell_of(export, &list->axes[axis], axis_index(list, axis)));
    }
    csv_add(csv, csv_number(list->replica).text);
    csv_add(csv, csv_number(row->time).text);
    if (list->calendar.dated) {
        csv_add(csv, csv_date(&list->calendar, floor(row->time)).text);
    }
    for (int i = PERSON; i < COLUMNS; i++) {
        if (has_column(list, i)) {
            csv_add(csv, cell_of(export, &list->labels[i], row->at[i]));
        }
    }
    csv_add(csv, row->generation < 0 ? "" : csv_number(row->generation).text);
    csv_add(csv, isnan(row->generation_time) ? "" : csv_number(row->generation_time).text);
    csv_add(csv, row->offspring < 0 ? "" : csv_number(row->offspring).text);
    return csv_end_row(csv, error);
}

static bool write_rows(Export *export, Csv *csv, Error *error) {
    LineList *list = export->layout;
    bool ok = true;
    for (size_t position = 0; ok && position < list->count;) {
        ok = read_trajectory(export, &position, error);
        bool picked =
            ok && is_picked(&list->replica_picks, (int64_t)list->replica - list->replicas.first);
        for (size_t axis = 0; picked && axis < list->rank; axis++) {
            picked = is_picked(&list->axes[axis].picks, axis_index(list, axis));
        }
        if (picked) {
            add_first_cases(export);
            link_cases(list);
        }
        for (size_t i = 0; ok && picked && i < list->rows.count; i++) {
            ok = write_row(export, &list->rows.items[i], csv, error);
        }
    }
    return ok;
}

// Preparing.

static bool open_labels(Export *export, ResultDimension dimension, Labels *labels, Error *error) {
    labels->dimension = dimension;
    labels->cells = ARENA_NEW(export->arena, const char *, dimension.size);
    return selection_pick(&export->selection, &labels->dimension, &labels->picks, error);
}

// The study's axes come before the time of any series, and before the replica of any outcome.
static bool open_study(Export *export, Error *error) {
    static const char *const groups[][2] = {
        {"mean", "time"}, {"outcomes", "replica"}, {"ever", "person"}};
    LineList *list = export->layout;
    ResultGroup group = {0};
    const char *after = NULL;
    for (size_t i = 0; i < COUNT_OF(groups) && group.variable_count == 0; i++) {
        after = groups[i][1];
        if (!result_reader_group(export->reader, groups[i][0], &group, error)) {
            return false;
        }
    }
    const int rank = group.variable_count ? result_variable_axis(group.variables, after) : 0;
    list->rank = rank > 0 ? (size_t)rank : 0;
    list->axes = ARENA_NEW(export->arena, Labels, list->rank);
    list->labels[POINT].dimension.size = 1;
    for (size_t axis = 0; axis < list->rank; axis++) {
        const ResultDimension dimension = group.variables->dimensions[axis];
        list->labels[POINT].dimension.size *= dimension.size;
        export_add_heading(export, dimension.name);
        if (!open_labels(export, dimension, &list->axes[axis], error)) {
            return false;
        }
    }
    return true;
}

static const ResultVariable *find(Export *export, const char *group, const char *name,
                                  Error *error) {
    const ResultVariable *variable = NULL;
    const bool found =
        result_reader_find(export->reader, group, name, &variable, error) &&
        ((variable && variable->rank == 1) || result_reader_damaged(export->reader, group, error));
    return found ? variable : NULL;
}

static ResultDimension listed_names(Export *export, const ResultVariable *variable) {
    char *names = text_format(export->arena, "%s",
                              result_reader_variable_text(export->reader, variable, "names"));
    Words words = {0};
    for (char *rest = NULL, *name; (name = strtok_r(names, " ", &rest)); names = NULL) {
        VECTOR_PUSH(export->arena, words, name);
    }
    if (words.count == 0) { // as for the one layer that `edges` makes
        VECTOR_PUSH(export->arena, words, "");
    }
    return (ResultDimension){.size = words.count, .labels = words.items};
}

static bool open_columns(Export *export, Error *error) {
    LineList *list = export->layout;
    const ResultVariable *people = find(export, "people", "number", error);
    for (int i = 0; people && i < COLUMNS; i++) {
        const ResultVariable *variable = find(export, "line_list", COLUMN_NAMES[i], error);
        if (!variable) {
            return false;
        }
        list->windows[i] = window_create(variable, COLUMNS, export->arena);
        list->count = list->windows[0].variable->count;
        ResultDimension dimension =
            i == PERSON || i == SOURCE ? people->dimensions[0] : listed_names(export, variable);
        dimension.name = COLUMN_NAMES[i];
        if (variable->count != list->count || dimension.size > INT32_MAX ||
            (i == TO && dimension.size != list->labels[FROM].dimension.size)) {
            return result_reader_damaged(export->reader, variable->path, error);
        }
        if (i >= PERSON && !open_labels(export, dimension, &list->labels[i], error)) {
            return false;
        }
    }
    list->labels[SOURCE].cells = list->labels[PERSON].cells;
    list->latest = ARENA_NEW(export->arena, size_t, list->labels[PERSON].dimension.size);
    return people != NULL;
}

bool export_line_list(Export *export, Error *error) {
    LineList *list = ARENA_NEW(export->arena, LineList, 1);
    export->layout = list;
    export->write_rows = write_rows;
    if (export->request->variables.count > 0) {
        return error_set(error, STATUS_INPUT, "the line list has no variables to choose from") ||
               error_hint(error, "choose its rows, as with --select transition=infection");
    }
    if (!open_study(export, error) || !open_columns(export, error) || !survey(export, error)) {
        return false;
    }
    list->calendar.dated = result_dimension_origin(
        &(ResultDimension){.units = list->windows[TIME].variable->units}, &list->calendar.origin);
    for (int i = REPLICA; i < COLUMNS; i++) {
        if (has_column(list, i)) {
            export_add_heading(export, COLUMN_NAMES[i]);
        }
        if (i == TIME && list->calendar.dated) {
            export_add_heading(export, "date");
        }
    }
    export_add_heading(export, "generation");
    export_add_heading(export, "generation_time");
    export_add_heading(export, "offspring");
    return selection_pick(&export->selection, &list->replicas, &list->replica_picks, error);
}
