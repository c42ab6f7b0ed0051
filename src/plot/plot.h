// Draws a result as SVG.
#ifndef EPISIM_PLOT_PLOT_H
#define EPISIM_PLOT_PLOT_H

#include "plot/options.h"

typedef struct {
    Text svg;
    Words drawn; // the variables
    Words notes; // what was left out; the picture says so too
    Words kinds; // that the result can be drawn as
} Picture;

bool plot_draw(ResultReader *reader, const PlotOptions *options, Arena *arena, Picture *picture,
               Error *error);

#endif
