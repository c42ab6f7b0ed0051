// Gives each chosen variable its kind of plot, and its section of the figure.
#ifndef EPISIM_PLOT_COMPOSE_H
#define EPISIM_PLOT_COMPOSE_H

#include "plot/catalogue.h"

bool compose_figure(Sheet *sheet, const Catalogue *chosen, PlotKind kind);

#endif
