// How an outcome is distributed over the replicas.
#include <string.h>

#include "analysis/wording.h"
#include "plot/bins.h"
#include "plot/kinds.h"
#include "plot/labels.h"
#include "plot/layers.h"
#include "plot/spread.h"

typedef struct {
    Sheet *sheet;
    Section *section;
    Layers layers;
    Column column;
    Spot spot;
} Histogram;

static void enter_column(Histogram *histogram, size_t layer) {
    const Layers *layers = &histogram->layers;
    view_locate(layers->view, axis_bit(layers->axis), layer, &histogram->spot);
    histogram->column.element = spread_element(layers->view, &histogram->spot);
}

static void note_left_out(const Histogram *histogram, Panel *panel, const Bins *bins,
                          const BinCounts *counts, const char *layer) {
    Arena *arena = histogram->sheet->arena;
    const double end = bins->first + bins->width * (double)bins->count;
    const bool whole = panel->x->whole;
    Text note = {.arena = arena};
    if (counts->missing) {
        text_printf(&note, ", never (NaN) in %s of %s", text_count(counts->missing).text,
                    text_count(histogram->column.replicas).text);
    }
    if (counts->below) {
        text_printf(&note, ", %s more below %s", text_count(counts->below).text,
                    wording_number(whole ? ceil(bins->first) : bins->first, arena));
    }
    if (counts->above) {
        text_printf(&note, ", %s more above %s", text_count(counts->above).text,
                    wording_number(whole ? floor(end) : end, arena));
    }
    if (note.length) {
        sheet_annotate(histogram->sheet, panel, layer, text_string(&note) + strlen(", "));
    }
}

static bool add_bars(Histogram *histogram, Panel *panel, const Bins *bins, size_t number) {
    Sheet *sheet = histogram->sheet;
    const size_t layers = histogram->layers.count;
    Mark mark = {MARK_BARS, "bars", .opacity = layers > 1 ? 0.35 : 0.55, .size = 0.6};
    const Layer layer =
        layers_enter(sheet, &histogram->layers, number, &histogram->spot, histogram->section, mark);
    enter_column(histogram, number);
    BinCounts counts;
    if (!bins_count(&histogram->column, bins, &counts, sheet->arena, sheet->error)) {
        return false;
    }
    double *edges = ARENA_NEW(sheet->arena, double, bins->count + 1);
    for (size_t i = 0; i <= bins->count; i++) {
        edges[i] = bins->first + bins->width * (double)i;
    }
    mark.name = layer.name;
    mark.colour = layer.colour;
    mark.points = (Points){edges, counts.inside, bins->count + 1};
    figure_add_mark(&sheet->figure, panel, mark);
    note_left_out(histogram, panel, bins, &counts, layer.name);
    return true;
}

static bool fill_panel(Histogram *histogram, Panel *panel) {
    const PlotOptions *options = histogram->sheet->options;
    Extent extent = bins_no_extent();
    for (size_t i = 0; i < histogram->layers.count; i++) {
        enter_column(histogram, i);
        if (!bins_survey(&histogram->column, &extent, histogram->sheet->error)) {
            return false;
        }
    }
    const Bins bins = bins_choose(&extent, options->bins, !options->log);
    panel->colours = histogram->layers.bar;
    panel->x->whole = extent.whole;
    panel->x->padded = true;
    if (extent.low == extent.high) {
        sheet_annotate(histogram->sheet, panel, NULL,
                       text_format(histogram->sheet->arena, "every value is %s",
                                   wording_number(extent.low, histogram->sheet->arena)));
    }
    if (bins.count == 1) { // or it would fill the panel
        axis_include(panel->x, bins.first - 2 * bins.width);
        axis_include(panel->x, bins.first + 3 * bins.width);
    }
    if (options->log) {
        axis_include(panel->y, 0.6); // so that a bar of 1 has a height
    }
    for (size_t i = 0; i < histogram->layers.count; i++) {
        if (!add_bars(histogram, panel, &bins, i)) {
            return false;
        }
    }
    return true;
}

bool histogram_draw(Sheet *sheet, Section *section, View *view) {
    Arena scratch = {0};
    Histogram histogram = {sheet, section,
                           .layers = layers_choose(sheet, view, view_axes(view), section)};
    const AxisSet facets = view_axes(view) & ~axis_bit(histogram.layers.axis);
    bool drawn =
        column_open(&histogram.column, sheet->reader, view->variable, &scratch, sheet->error);
    for (size_t i = 0; drawn && i < view_count(view, facets); i++) {
        view_locate(view, facets, i, &histogram.spot);
        Axis *y = sheet_value_axis(sheet, "replicas");
        y->whole = y->from_zero = y->padded = true;
        const char *part = labels_spot(view, facets, &histogram.spot, sheet->arena);
        Panel *panel = sheet_add_panel(sheet, section, sheet_title(sheet, view->variable, part),
                                       axis_create(NULL, sheet->arena), y);
        if (!panel) {
            break;
        }
        drawn = fill_panel(&histogram, panel);
    }
    arena_free(&scratch);
    return drawn;
}
