// Where the picks along an axis lie across a panel.
#ifndef EPISIM_PLOT_ABSCISSA_H
#define EPISIM_PLOT_ABSCISSA_H

#include "plot/view.h"

typedef struct {
    Axis axis;
    bool is_continuous; // so that neighbours may be joined
    size_t count;
    const double *x;     // rising
    const size_t *picks; // the number of the pick at each x
} Abscissa;

// The axis that --against names, or NO_AXIS. For a probe, x, y and z name that of its points.
int abscissa_named(const Sheet *sheet, const View *view);
bool abscissa_create(Sheet *sheet, const View *view, int along, Abscissa *abscissa);
// Puts values that are in the order of the picks into that of x, and moves x by `shift`.
Points abscissa_points(const Abscissa *abscissa, const double *values, double shift, Arena *arena);

#endif
