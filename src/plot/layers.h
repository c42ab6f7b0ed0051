// The things that share a panel and are told apart by colour, such as scenarios.
#ifndef EPISIM_PLOT_LAYERS_H
#define EPISIM_PLOT_LAYERS_H

#include "plot/view.h"

typedef struct {
    const View *view;
    int axis; // or NO_AXIS, for a single layer
    size_t count;
    Axis *bar; // if they are too many for a legend
} Layers;

typedef struct {
    Colour colour;
    const char *name; // NULL for a single layer
} Layer;

// Takes the axis that --overlay names, or else the most natural one of `free` that varies. Thins
// that axis if it has too many picks.
Layers layers_choose(Sheet *sheet, View *view, AxisSet free, const Section *section);
// Sets the layer's index in `spot`, and adds its key, which is like `key`, to the legend.
Layer layers_enter(Sheet *sheet, const Layers *layers, size_t number, Spot *spot, Section *section,
                   Mark key);

// Whether --overlay asks for the variables in one panel.
bool layers_are_variables(const Sheet *sheet);
// The colour of layer `number` among so many.
Colour layers_colour(size_t number, size_t count, bool is_ordered);

#endif
