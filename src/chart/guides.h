// Draws what explains the data: axes, colour bars and legends.
#ifndef EPISIM_CHART_GUIDES_H
#define EPISIM_CHART_GUIDES_H

#include "chart/marks.h"

enum { LINE_HEIGHT = 15 };

// The room that an axis takes beside its panel, with a title if that is not NULL.
double guides_left_room(const Ruler *ruler, const char *title);
double guides_bottom_room(const Ruler *ruler, const char *title);
void guides_draw_grid(const Canvas *canvas, Text *out);
void guides_draw_axes(const Canvas *canvas, const char *x_title, const char *y_title, Text *out);

// A colour bar stands to the right of `beside`.
double guides_bar_room(const Axis *axis, double height, Arena *arena);
void guides_draw_bar(const Axis *axis, Rectangle beside, Text *out);

// Fills rows of the box from its top, and returns their height.
double guides_draw_legend(const Section *section, Rectangle box, Text *out);

#endif
