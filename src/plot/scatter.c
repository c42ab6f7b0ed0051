// An outcome against parameters that are sampled, or drawn for each replica.
#include "analysis/wording.h"
#include "base/size.h"
#include "plot/kinds.h"
#include "plot/labels.h"
#include "plot/layers.h"
#include "plot/tally.h"

enum { MOST_POINTS = 3000 };

// The outcome's axis along which the parameter gives a value for each dot, or NO_AXIS.
static int shared_axis(const View *view, const ResultVariable *parameter) {
    for (size_t i = 0; i < parameter->rank; i++) {
        const int axis = view_axis(view, parameter->dimensions[i].name);
        if (axis == NO_AXIS ||
            view->variable->dimensions[axis].size != parameter->dimensions[i].size) {
            return NO_AXIS;
        }
    }
    const char *name = result_variable_axis(parameter, "replica") >= 0 ? "replica" : "sample";
    return result_variable_axis(parameter, name) >= 0 ? view_axis(view, name) : NO_AXIS;
}

bool scatter_find_parameters(Sheet *sheet, const View *view, Parameters *parameters) {
    const char *against = sheet->options->against;
    const AxisSet samples = view_varying(view, axis_bit(view_axis(view, "sample")));
    ResultGroup group;
    *parameters = (Parameters){0};
    if (!result_reader_group(sheet->reader, "parameters", &group, sheet->error)) {
        return false;
    }
    for (size_t i = 0; i < group.variable_count; i++) {
        const ResultVariable *parameter = &group.variables[i];
        const AxisSet along = axis_bit(shared_axis(view, parameter));
        if (along) {
            VECTOR_PUSH(sheet->arena, sheet->parameters, parameter->name);
        }
        if (against ? along && text_equal(against, parameter->name) : (along & samples) != 0) {
            VECTOR_PUSH(sheet->arena, *parameters, parameter);
            sheet->used_against = true;
        }
    }
    return true;
}

// Replicas are alike, and a table of samples usually covers its space from the start.
static void keep_first(Sheet *sheet, View *view, int along, size_t most) {
    const Picks all = view->picks[along];
    if (all.count <= most) {
        return;
    }
    Picks kept = {.chosen = all.chosen};
    for (const PickSpan *span = all.spans.items; kept.count < most; span++) {
        const size_t count = size_min(span->count, most - kept.count);
        VECTOR_PUSH(sheet->arena, kept.spans, (PickSpan){span->first, count});
        kept.count += count;
    }
    view->picks[along] = kept;
    figure_add_footnote(&sheet->figure, "The first %s of the %s %ss are drawn.",
                        text_count(most).text, text_count(all.count).text,
                        view->variable->dimensions[along].name);
}

static const double *read_parameter(Sheet *sheet, const View *view, const ResultVariable *parameter,
                                    int along, const Spot *spot) {
    View own = {.variable = parameter};
    Spot own_spot = {0};
    for (size_t i = 0; i < parameter->rank; i++) {
        const int axis = view_axis(view, parameter->dimensions[i].name);
        own.picks[i] = view->picks[axis];
        own_spot.at[i] = spot->at[axis];
    }
    return tally_along(sheet, &own, view_axis(&own, view->variable->dimensions[along].name), 0,
                       &own_spot, sheet->arena);
}

static void note_missing(Sheet *sheet, Panel *panel, Points points, const char *layer) {
    size_t missing = 0;
    for (size_t i = 0; i < points.count; i++) {
        missing += isnan(points.y[i]) != 0;
    }
    if (missing) {
        sheet_annotate(sheet, panel, layer,
                       text_format(sheet->arena, "%s in %s of %s", wording_missing(sheet->reader),
                                   text_count(missing).text, text_count(points.count).text));
    }
}

static bool fill_panel(Sheet *sheet, Section *section, Panel *panel, const Layers *layers,
                       const ResultVariable *parameter, Spot spot) {
    const View *view = layers->view;
    const int along = shared_axis(view, parameter);
    const AxisSet replicas = axis_bit(view_axis(view, "replica")) & ~axis_bit(along);
    const size_t count = view->picks[along].count;
    panel->colours = layers->bar;
    panel->x->padded = panel->y->padded = true;
    for (size_t i = 0; i < layers->count; i++) {
        Mark mark = {MARK_DOTS, "dots", .opacity = 0.7, .size = 5};
        const Layer layer = layers_enter(sheet, layers, i, &spot, section, mark);
        mark.colour = layer.name ? COLOUR_MUTED : layer.colour;
        mark.name = view_count(view, replicas) > 1 ? "a sample's mean"
                    : replicas                     ? "a sample"
                                                   : "a replica";
        mark.is_style = true;
        figure_add_key(&sheet->figure, section, mark);
        const double *x = read_parameter(sheet, view, parameter, along, &spot);
        const double *y = x ? tally_along(sheet, view, along, replicas, &spot, sheet->arena) : NULL;
        if (!y) {
            return false;
        }
        mark.name = layer.name;
        mark.colour = layer.colour;
        mark.size = fmin(fmax(70 / sqrt((double)count), 2), 5);
        mark.points = (Points){x, y, count};
        figure_add_mark(&sheet->figure, panel, mark);
        note_missing(sheet, panel, mark.points, layer.name);
    }
    return true;
}

bool scatter_draw(Sheet *sheet, Section *section, View *view, const Parameters *parameters) {
    const int along = shared_axis(view, parameters->items[0]);
    const AxisSet others = view_axes(view) & ~axis_bit(along);
    const Layers layers = layers_choose(sheet, view, others, section);
    const AxisSet facets = others & ~axis_bit(layers.axis);
    const size_t panels = view_count(view, facets) * parameters->count;
    const size_t first = section->panels.count;
    keep_first(sheet, view, along,
               size_min(MOST_POINTS,
                        2 * SHEET_MOST_DOTS / size_min(panels, SHEET_MOST_PANELS) / layers.count));
    for (size_t i = 0; i < panels; i++) {
        const ResultVariable *parameter = parameters->items[i % parameters->count];
        Spot spot = {0};
        view_locate(view, facets, i / parameters->count, &spot);
        Panel *panel = sheet_add_panel(
            sheet, section,
            sheet_title(sheet, view->variable, labels_spot(view, facets, &spot, sheet->arena)),
            axis_create(sheet_title(sheet, parameter, ""), sheet->arena),
            sheet_value_axis(sheet, NULL));
        if (!panel) {
            break;
        }
        if (!fill_panel(sheet, section, panel, &layers, parameter, spot)) {
            return false;
        }
    }
    sheet_align(section, first, parameters->count);
    return true;
}
