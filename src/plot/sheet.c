#include "plot/sheet.h"

#include <string.h>

// Panels share an axis if each then fills at least this much of it.
#define LEAST_FILL 0.125

Panel *sheet_add_panel(Sheet *sheet, Section *section, const char *title, Axis *x, Axis *y) {
    if (section->panels.count < SHEET_MOST_PANELS) {
        return figure_add_panel(&sheet->figure, section, title, x, y);
    }
    figure_add_footnote(&sheet->figure,
                        "Only the first %d panels are drawn. Choose "
                        "others with --var or --select.",
                        SHEET_MOST_PANELS);
    return NULL;
}

Axis *sheet_value_axis(const Sheet *sheet, const char *title) {
    Axis *axis = axis_create(title, sheet->arena);
    axis->log = sheet->options->log;
    return axis;
}

static double extent(const Axis *axis) {
    return axis->from_zero ? fmax(axis->high, 0) - fmin(axis->low, 0) : axis->high - axis->low;
}

void sheet_share_y(Section *section, size_t first) {
    if (first >= section->panels.count) {
        return;
    }
    Panel **panels = section->panels.items;
    Axis all = *panels[first]->y;
    double least = INFINITY;
    for (size_t i = first; i < section->panels.count; i++) {
        const Axis *y = panels[i]->y;
        axis_include(&all, y->low);
        axis_include(&all, y->high);
        axis_include(&all, y->least_positive);
        least = extent(y) > 0 ? fmin(least, extent(y)) : least;
    }
    for (size_t i = first;
         (all.log || least >= LEAST_FILL * extent(&all)) && i < section->panels.count; i++) {
        *panels[i]->y = all;
    }
}

void sheet_align(Section *section, size_t first, size_t period) {
    if (first < section->panels.count) {
        section->period = first == 0 || section->period == period ? period : 0;
    }
}

void sheet_annotate(Sheet *sheet, Panel *panel, const char *layer, const char *text) {
    text = layer ? text_format(sheet->arena, "%s: %s", layer, text) : text;
    if (!panel->note) {
        panel->note = text;
    } else if (!strstr(panel->note, text)) {
        panel->note = text_format(sheet->arena, "%s; %s", panel->note, text);
    }
}

const char *sheet_title(const Sheet *sheet, const ResultVariable *variable, const char *part) {
    const char *name = variable->units && variable->units[0]
                           ? text_format(sheet->arena, "%s (%s)", variable->name, variable->units)
                           : variable->name;
    return part[0] ? text_format(sheet->arena, "%s, %s", name, part) : name;
}
