// How an outcome is distributed over the replicas.
#include <string.h>

#include "analysis/column.h"
#include "analysis/wording.h"
#include "chart/ruler.h"
#include "plot/kinds.h"
#include "plot/labels.h"
#include "plot/layers.h"
#include "plot/spread.h"

// Bins for a histogram, with round edges. Each holds equally many whole numbers if the values are
// whole.

// What the bins must hold. Start with bins_no_extent.
typedef struct {
    double low, high;           // of the finite values
    double bulk_low, bulk_high; // without the outer 0.5% at each end
    double count;               // of the values in all the columns
    bool whole;
} Extent;

typedef struct {
    double *inside; // for each bin, and a spare
    size_t below, above, missing;
} BinCounts;

enum { FEWEST_BINS = 12, MOST_BINS = 70 };

static Extent bins_no_extent(void) {
    return (Extent){INFINITY, -INFINITY, INFINITY, -INFINITY, 0, true};
}

static bool bins_survey(Column *column, Extent *extent, Error *error) {
    ColumnBlock block;
    for (size_t first = 0; first < column->replicas; first += block.count) {
        if (!column_read(column, first, &block, error)) {
            return false;
        }
        for (size_t i = 0; i < block.count; i++) {
            const double value = block.values[i * block.stride];
            if (axis_accepts(value)) {
                extent->low = value < extent->low ? value : extent->low;
                extent->high = value > extent->high ? value : extent->high;
                extent->whole = extent->whole && value == floor(value);
            }
        }
    }
    Moments moments;
    double bulk[2];
    if (!column_moments(column, &moments, error) ||
        !column_quantiles(column, &moments, (const double[]){0.005, 0.995}, 2, bulk, error)) {
        return false;
    }
    extent->bulk_low = fmin(extent->bulk_low, bulk[0]);
    extent->bulk_high = fmax(extent->bulk_high, bulk[1]);
    extent->count += moments.count;
    return true;
}

// A value on an edge belongs above it, even if rounding has put it a little below.
static double bin_number(double value, double first, double width) {
    return floor((value - first) / width + 1e-9);
}

// Gives at most `wanted` bins, or a fitting number for 0. With `trimmed`, they leave out a few far
// values that would squeeze all the rest into a corner.
static Bins bins_choose(const Extent *extent, size_t wanted, bool trimmed) {
    double low = extent->low <= extent->high ? extent->low : 0;
    double high = extent->low <= extent->high ? extent->high : 0;
    const double bulk = extent->bulk_high - extent->bulk_low;
    const double most =
        wanted ? (double)wanted : fmin(fmax(4 * cbrt(extent->count), FEWEST_BINS), MOST_BINS);
    if (trimmed && bulk > 0 && high - low > 4 * bulk && !(extent->whole && high - low < most)) {
        low = fmax(low, extent->bulk_low - bulk / 2);
        high = fmin(high, extent->bulk_high + bulk / 2);
    }
    const double size = fmax(fabs(low), fabs(high));
    if (high - low <= 1e-14 * size + 1e-280) {
        const double width = extent->whole && size < 1e14 ? 1 : fmax(size / 20, 1e-280);
        return (Bins){low - width / 2, width, 1};
    }
    int level = 3 * (int)floor(log10((high - low) / most));
    for (level = extent->whole && level < 0 ? 0 : level;; level++) {
        const double width = ticks_round_step(level);
        const double first = width * bin_number(low, 0, width) - (extent->whole ? 0.5 : 0);
        const double count = bin_number(high, first, width) + 1;
        if (count <= most) {
            return (Bins){first, width, (size_t)fmax(count, 1)};
        }
    }
}

Bins histogram_bins(double low, double high, bool whole, size_t most) {
    return bins_choose(&(Extent){low, high, .whole = whole}, most, false);
}

double histogram_bin(const Bins *bins, double value) {
    return bin_number(value, bins->first, bins->width);
}

static bool bins_count(Column *column, const Bins *bins, BinCounts *counts, Arena *arena,
                       Error *error) {
    *counts = (BinCounts){.inside = ARENA_NEW(arena, double, bins->count + 1)};
    ColumnBlock block;
    for (size_t first = 0; first < column->replicas; first += block.count) {
        if (!column_read(column, first, &block, error)) {
            return false;
        }
        for (size_t i = 0; i < block.count; i++) {
            const double bin = histogram_bin(bins, block.values[i * block.stride]);
            if (bin >= 0 && bin < (double)bins->count) {
                counts->inside[(size_t)bin]++;
            } else {
                ++*(isnan(bin) ? &counts->missing : bin < 0 ? &counts->below : &counts->above);
            }
        }
    }
    return true;
}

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
        text_printf(&note, ", %s in %s of %s", wording_missing(histogram->sheet->reader),
                    text_count(counts->missing).text, text_count(histogram->column.replicas).text);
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
