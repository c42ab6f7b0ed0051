// A variable's mean as colours: in a grid of cells, or at given positions.
#include "analysis/strata.h"
#include "analysis/wording.h"
#include "base/map.h"
#include "base/size.h"
#include "input/table/join.h"
#include "plot/abscissa.h"
#include "plot/kinds.h"
#include "plot/labels.h"
#include "plot/space.h"
#include "plot/tally.h"

enum { MOST_ACROSS = 240, MOST_DOWN = 200 };

typedef struct {
    TallyAxes axes;
    Axis *x, *y;
    const char *meaning; // of the colours, or NULL
} Chart;

// A mean over a stretch of time or space is no surprise, but one over strata is.
static void note_merging(Sheet *sheet, const View *view, AxisSet axes, size_t cells) {
    const size_t count = view_count(view, axes);
    if (cells < count && !view_is_measure(view, view_last(axes))) {
        figure_add_footnote(
            &sheet->figure, "A cell of a map is the mean of about %s neighbours in %s.",
            wording_number(round(10.0 * (double)count / (double)cells) / 10, sheet->arena),
            labels_dimensions(view, axes, sheet->arena));
    }
}

// If there are too many picks, neighbours share a cell.
static void count_cells(const View *view, TallyAxes axes, size_t *columns, size_t *rows) {
    const size_t panels =
        view_count(view, view_axes(view) & ~(axes.across | axes.down | axes.merged));
    *columns = size_min(view_count(view, axes.across), MOST_ACROSS);
    *rows = size_min(view_count(view, axes.down), MOST_DOWN);
    while (*columns * *rows * size_min(panels, SHEET_MOST_PANELS) > SHEET_MOST_CELLS) {
        --*(*columns > *rows ? columns : rows);
    }
}

static Tally create_cells(Sheet *sheet, const View *view, TallyAxes axes, Arena *arena) {
    size_t columns = 0;
    size_t rows = 0;
    count_cells(view, axes, &columns, &rows);
    note_merging(sheet, view, axes.across, columns);
    note_merging(sheet, view, axes.down, rows);
    return tally_create(columns, rows, arena);
}

// Leaves strata out until each has a cell of its own.
static void thin_strata(Sheet *sheet, View *view, AxisSet axes, size_t cells) {
    const size_t all = view_count(view, axes);
    if (all <= cells || (axes & ~view_strata(view))) {
        return;
    }
    while (view_count(view, axes) > cells) {
        const int axis = view_longest(view, axes);
        view_step(view, axis, (view_count(view, axes) + cells - 1) / cells, sheet->arena);
    }
    figure_add_footnote(&sheet->figure, "Of the %s strata of %s, %s are drawn, at equal steps.",
                        text_count(all).text, view->variable->name,
                        text_count(view_count(view, axes)).text);
}

static bool draw_chart(Sheet *sheet, Section *section, const View *view, const Chart *chart) {
    const TallyAxes axes = chart->axes;
    const AxisSet facets = view_axes(view) & ~(axes.across | axes.down | axes.merged);
    Axis *colours = sheet_value_axis(sheet, chart->meaning);
    bool drawn = true;
    for (size_t i = 0; drawn && i < view_count(view, facets); i++) {
        Spot spot = {0};
        view_locate(view, facets, i, &spot);
        const char *part = labels_spot(view, facets, &spot, sheet->arena);
        Panel *panel = sheet_add_panel(sheet, section, sheet_title(sheet, view->variable, part),
                                       chart->x, chart->y);
        if (!panel) {
            break;
        }
        panel->colours = colours;
        Arena scratch = {0};
        Tally tally = create_cells(sheet, view, axes, &scratch);
        drawn = tally_gather(sheet, view, axes, &spot, &tally);
        figure_add_mark(&sheet->figure, panel,
                        (Mark){MARK_RASTER, "cells", .values = tally_means(&tally),
                               .columns = tally.columns, .rows = tally.rows});
        arena_free(&scratch);
    }
    return drawn;
}

static Chart chart_of(Sheet *sheet, const View *view, TallyAxes axes, const char *meaning) {
    return (Chart){axes, labels_cell_axis(view, axes.across, sheet->arena),
                   labels_cell_axis(view, axes.down, sheet->arena), meaning};
}

// The coordinates are the centres of equal cells.
static void find_edges(const ResultDimension *dimension, double *low, double *high) {
    const double first = result_dimension_number(dimension, 0);
    const double last = result_dimension_number(dimension, dimension->size - 1);
    const double half =
        dimension->size > 1 ? (last - first) / (double)(dimension->size - 1) / 2 : 0.5;
    *low = first - half;
    *high = last + half;
}

bool maps_draw_space(Sheet *sheet, Section *section, View *view) {
    int axes[3];
    double low[3] = {0};
    double high[3] = {0};
    for (int k = 0; k < 3; k++) {
        axes[k] = view_axis(view, space_axis_names[k]);
        if (axes[k] != NO_AXIS) {
            find_edges(&view->variable->dimensions[axes[k]], &low[k], &high[k]);
        }
    }
    const int time = view_axis(view, "time");
    if (time == NO_AXIS || axes[0] == NO_AXIS || axes[1] == NO_AXIS) {
        return result_reader_damaged(sheet->reader, view->variable->path, sheet->error);
    }
    Viewpoint viewpoint;
    if (!space_choose_viewpoint(sheet, low, high, &viewpoint)) {
        return false;
    }
    TallyAxes roles = {axis_bit(axes[viewpoint.across]), axis_bit(axes[viewpoint.up]), 0};
    const int depth = viewpoint.depth;
    if (depth != NO_AXIS && isnan(viewpoint.slice)) {
        roles.merged = axis_bit(axes[depth]);
        section->heading = text_format(sheet->arena, "Means along %s", space_axis_names[depth]);
    } else if (depth != NO_AXIS) {
        const double layers = (double)view->variable->dimensions[axes[depth]].size;
        const double layer = layers * (viewpoint.slice - low[depth]) / (high[depth] - low[depth]);
        view->picks[axes[depth]] = (Picks){.count = 1};
        VECTOR_PUSH(sheet->arena, view->picks[axes[depth]].spans,
                    (PickSpan){(size_t)fmin(fmax(layer, 0), layers - 1), 1});
    }
    if (!view->picks[time].chosen) {
        view_thin(view, time, SHEET_MOMENTS, sheet->arena);
    }
    const Chart chart = chart_of(sheet, view, roles, "mean density");
    section->to_scale = !chart.x->labels && !chart.y->labels;
    const bool drawn = draw_chart(sheet, section, view, &chart);
    if (section->panels.count > view->picks[time].count) {
        sheet_align(section, 0, view->picks[time].count);
    }
    return drawn;
}

// Time and the strata, or else two sweeps, or else the last two axes that vary.
static TallyAxes choose_table_axes(Sheet *sheet, const View *view) {
    const AxisSet varying = view_varying(view, view_axes(view));
    const AxisSet sweeps = varying & view_study(view) & ~axis_bit(view_axis(view, "scenario"));
    const bool has_two = sweeps != axis_bit(view_first(sweeps));
    const int time = view_first(varying & axis_bit(view_axis(view, "time")));
    const int named = abscissa_named(sheet, view);
    sheet->used_against |= named != NO_AXIS;
    int across = has_two ? view_first(sweeps) : view_last(varying);
    across = time != NO_AXIS ? time : across;
    across = named != NO_AXIS ? named : across;
    const AxisSet rest = varying & ~axis_bit(across);
    const AxisSet strata = rest & view_strata(view);
    const int other = has_two ? view_first(rest & sweeps) : view_last(rest);
    return (TallyAxes){axis_bit(across), across == time && strata ? strata : axis_bit(other),
                       axis_bit(view_axis(view, "replica"))};
}

bool maps_draw_table(Sheet *sheet, Section *section, View *view) {
    const TallyAxes axes = choose_table_axes(sheet, view);
    if (!axes.down) {
        error_record(sheet->error, STATUS_INPUT, (Place){0},
                     "a map needs two dimensions, but '%s' has %s", view->variable->name,
                     axes.across ? "one" : "none");
        return axes.across &&
               error_hint(
                   sheet->error,
                   "to draw strata on a map, give a table of their positions with --places FILE");
    }
    if (!strata_are_additive(sheet->reader, view->variable)) { // so their mean means nothing
        size_t columns = 0;
        size_t rows = 0;
        count_cells(view, axes, &columns, &rows);
        thin_strata(sheet, view, axes.across, columns);
        thin_strata(sheet, view, axes.down, rows);
    }
    const bool has_replicas = result_reader_count(sheet->reader, "replicas") > 1;
    Chart chart = chart_of(sheet, view, axes, has_replicas ? "mean" : NULL);
    if (view_is_under(view, "transfer/")) {
        const bool is_turned = axes.across < axes.down;
        (is_turned ? chart.y : chart.x)->title = "source";
        (is_turned ? chart.x : chart.y)->title = "receiver";
        chart.meaning = "concentration per rate of shedding";
    }
    return draw_chart(sheet, section, view, &chart);
}

// Strata as dots at the positions that a table gives them, coloured by a variable's mean.

enum { MOST_NAMED = 40 };

typedef struct {
    Table table;
    const double *at[2]; // for each row after the header
} Positions;

static bool read_positions(Sheet *sheet, Positions *positions) {
    Files files = {.arena = sheet->arena, .stand_ins = sheet->options->stand_ins};
    const Table *table = &positions->table;
    if (!join_records(&files, sheet->options->places, (Place){0}, &positions->table,
                      sheet->error)) {
        return false;
    }
    for (int k = 0; k < 2; k++) {
        TableRange range = {.row = 1, .rows = table->rows - 1, .columns = 1};
        if (!table_require_column(table, space_axis_names[k], table_place(table, 0, 0),
                                  &range.column, sheet->error) ||
            !(positions->at[k] = table_numbers(sheet->arena, table, range, NULL, sheet->error))) {
            return false;
        }
    }
    return true;
}

// The axis after which a column is named, or else the last stratum.
static int placed_axis(const View *view, const Table *table, size_t *column) {
    int axis = view_last(view_strata(view));
    int found = table_find_column(table, "label");
    for (int i = 0; i < (int)view->variable->rank; i++) {
        const int named = table_find_column(table, view->variable->dimensions[i].name);
        if ((view_strata(view) & axis_bit(i)) && named != TABLE_NO_COLUMN) {
            axis = i;
            found = named;
        }
    }
    *column = found == TABLE_NO_COLUMN ? 0 : (size_t)found;
    return axis;
}

// Gives the mark the position and the name of each pick.
static bool join_positions(Sheet *sheet, const View *view, const Positions *positions, int axis,
                           size_t column, Mark *mark) {
    const Table *table = &positions->table;
    const ResultDimension *dimension = &view->variable->dimensions[axis];
    Map rows = {.arena = sheet->arena};
    for (size_t row = 1; row < table->rows; row++) {
        const char *label = table_text(table, row, column);
        if (map_get_name(&rows, label) != MAP_ABSENT) {
            return error_at(sheet->error, table_place(table, row, column), "'%s' has two rows",
                            label);
        }
        map_put_name(&rows, label, (int)row - 1);
    }
    const size_t count = view->picks[axis].count;
    double *x = ARENA_NEW(sheet->arena, double, count);
    double *y = ARENA_NEW(sheet->arena, double, count);
    const char **names = ARENA_NEW(sheet->arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        names[i] =
            result_dimension_label(dimension, picks_index(&view->picks[axis], i), sheet->arena);
        const int row = map_get_name(&rows, names[i]);
        if (row == MAP_ABSENT || isnan(x[i] = positions->at[0][row]) ||
            isnan(y[i] = positions->at[1][row])) {
            return error_at(sheet->error,
                            table_place(table, row == MAP_ABSENT ? 0 : (size_t)row + 1, column),
                            "the table has no position for %s '%s'", dimension->name, names[i]);
        }
    }
    mark->points = (Points){x, y, count};
    mark->names = count <= MOST_NAMED ? names : NULL;
    return true;
}

// Leaves room for the dots at the edges and their names, even if all are in one line.
static void surround(Panel *panel) {
    const double size = fmax(panel->x->high - panel->x->low, panel->y->high - panel->y->low);
    for (int k = 0; k < 2; k++) {
        Axis *axis = k ? panel->y : panel->x;
        axis_include(axis, axis->low - 0.1 * size);
        axis_include(axis, axis->high + 0.1 * size);
    }
}

bool places_draw(Sheet *sheet, Section *section, View *view) {
    Positions positions;
    if (!read_positions(sheet, &positions)) {
        return false;
    }
    size_t column = 0;
    const int axis = placed_axis(view, &positions.table, &column);
    if (axis == NO_AXIS) {
        return error_set(sheet->error, STATUS_INPUT, "--places: '%s' has no strata",
                         view->variable->name);
    }
    const int time = view_axis(view, "time");
    if (time != NO_AXIS && !view->picks[time].chosen) {
        view_thin(view, time, SHEET_MOMENTS, sheet->arena);
    }
    const AxisSet facets = view_axes(view) & ~axis_bit(axis);
    const double dots = (double)(view->picks[axis].count * view_count(view, facets));
    Mark mark = {view->picks[axis].count <= 4 * MOST_NAMED ? MARK_PLACES : MARK_DOTS, "places",
                 .opacity = 1, .size = fmin(fmax(260 / sqrt(dots), 2.5), 26)};
    if (!join_positions(sheet, view, &positions, axis, column, &mark)) {
        return false;
    }
    section->to_scale = true;
    Axis *colours = sheet_value_axis(sheet, "mean");
    for (size_t i = 0; i < view_count(view, facets); i++) {
        Spot spot = {0};
        view_locate(view, facets, i, &spot);
        Panel *panel = sheet_add_panel(
            sheet, section,
            sheet_title(sheet, view->variable, labels_spot(view, facets, &spot, sheet->arena)),
            axis_create("x", sheet->arena), axis_create("y", sheet->arena));
        if (!panel) {
            break;
        }
        panel->colours = colours;
        mark.values = tally_along(sheet, view, axis, axis_bit(view_axis(view, "replica")), &spot,
                                  sheet->arena);
        if (!mark.values) {
            return false;
        }
        figure_add_mark(&sheet->figure, panel, mark);
        surround(panel);
    }
    return true;
}
