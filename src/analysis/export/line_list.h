// The line list of a network's stored trajectories, with its chains of infection.
#ifndef EPISIM_ANALYSIS_EXPORT_LINE_LIST_H
#define EPISIM_ANALYSIS_EXPORT_LINE_LIST_H

#include "analysis/export/table.h"

// Adds the headings, and sets `write_rows`.
bool export_line_list(Export *export, Error *error);

#endif
