// Draws the data of a panel.
#ifndef EPISIM_CHART_MARKS_H
#define EPISIM_CHART_MARKS_H

#include "chart/figure.h"
#include "chart/ruler.h"
#include "chart/svg.h"

// Where a panel's data go.
typedef struct {
    Rectangle box;
    Ruler x, y;
    const Axis *colours;
} Canvas;

double canvas_x(const Canvas *canvas, double value);
double canvas_y(const Canvas *canvas, double value);

void marks_draw(const Mark *mark, const Canvas *canvas, Text *out);

#endif
