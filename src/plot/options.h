// What the user asks to have drawn.
#ifndef EPISIM_PLOT_OPTIONS_H
#define EPISIM_PLOT_OPTIONS_H

#include "analysis/selection.h"
#include "input/options.h"
#include "input/stand_in.h"

typedef enum {
    PLOT_AUTO,
    PLOT_SERIES,
    PLOT_HISTOGRAM,
    PLOT_OUTCOMES,
    PLOT_MAP,
    PLOT_PARTICLES,
    PLOT_PREDICTIVE,
    PLOT_POSTERIOR,
    PLOT_PAIRS,
    PLOT_TRACES,
    PLOT_LIKELIHOOD,
    PLOT_KINDS,
} PlotKind;

enum { PLOT_MOST_PATHS = 200 };

extern const char *const plot_kind_names[]; // ends with NULL

// Zero and NULL leave a choice to the plot, but for `width`.
typedef struct {
    PlotKind kind;
    Words variables, choices; // as selection.h reads them
    const char *overlay;      // a dimension, or "variable"
    const char *against;      // a dimension, a parameter, or a probe's x, y or z
    const char *places;       // a table of positions
    const char *slice;        // such as "y=0.5"
    const char *project;      // an axis
    const char *title;
    bool has_paths, log;
    uint64_t paths, bins, columns, width, height;
    StandIns *stand_ins; // for `places`
} PlotOptions;

extern const Option plot_options[]; // fill a PlotOptions, but for `has_paths`

#endif
