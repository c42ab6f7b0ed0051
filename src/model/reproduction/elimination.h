// The least s for which a matrix that depends on it is an M-matrix, as a node of the graph.
#ifndef EPISIM_MODEL_REPRODUCTION_ELIMINATION_H
#define EPISIM_MODEL_REPRODUCTION_ELIMINATION_H

#include "model/reproduction/linear.h"

// s is a leaf with this flag, which no rate has here.
enum { DEPENDS_UNKNOWN = DEPENDS_HOST };

typedef struct {
    int size;
    const NodeId *diagonal; // each rises with s
    Fluxes entries;         // to subtract from that; none is negative, and places may repeat
    int first_late;         // the rows from this one on are to be eliminated last
} ZMatrix;

// Infinite if a pivot that does not read s is not positive. NODE_NONE if it takes too many steps.
NodeId elimination_find_root(Graph *graph, const ZMatrix *matrix);

#endif
