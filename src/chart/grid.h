// Lays out and draws the panels of a section.
#ifndef EPISIM_CHART_GRID_H
#define EPISIM_CHART_GRID_H

#include "chart/guides.h"

// The part of a page that is still to fill.
typedef struct {
    Text *out;
    double x, y, width;
    bool is_shared;     // by several sections, so that each is kept low
    double stretch;     // panels are so many times their natural height
    double stretchable; // the natural height of the rows drawn so far
    double least_side;  // of the panels drawn so far; one drawn to scale counts its longer side
} Page;

// Moves page->y down past them.
void grid_draw(const Section *section, Page *page);

#endif
