// Stays of any shape. Each individual who enters such a compartment draws the length of its stay.
//
// The compartment is one cell. The ends of the stay are ordinary channels, one for each branch,
// whose rate is the branch's share times the cell `flow`. That cell is 0 unless the counts are
// real: a method that counts individuals fires those channels itself, when a stay is over. Every
// other channel that takes from the cell competes with the stay.
#ifndef EPISIM_MODEL_STAY_H
#define EPISIM_MODEL_STAY_H

#include "model/model.h"
#include "stays/law_kinds.cl"

typedef struct {
    size_t channel; // its place in Model.channels
    NodeId share;
} StayExit;

// The stay in one element of a compartment.
typedef struct {
    const Symbol *transition, *compartment;
    int64_t element;
    int cell; // the compartment's
    StayLaw law;
    Nodes arguments; // they read parameters only, which may be drawn; a table's chances sum to 1
    NodeId flow;     // a cell: the individuals whose stays end in a unit of time
    VECTOR(StayExit) exits;
    size_t twin;    // the first stay in this compartment that has the same law and arguments
    bool is_spread; // its initial count is part of the way through it
    // In a forecast, the kept shape of its queue (see kernels/stays/layout.cl); or else none.
    Nodes origin;
    int kept;    // its place among all the values in Model.kept, or -1
    double mean; // roughly, where the arguments are uncertain; a plan sets it
} Stay;

// Those whom transitions and events have taken from a stay before it was over. They go on with it
// in the stay `to`, which is in another stratum of the same compartment; or else `to` is -1.
typedef struct {
    int from, to;
    NodeId counter;
} StayTally;

// Model.stays is NULL in a model that has none.
typedef struct Stays {
    VECTOR(Stay) list;
    Map places; // from a compartment's StageChain, and later from its cell, to its stay
    VECTOR(StayTally) tallies;
    Map tally_places, twins;

    // A plan sets these: see plan/stays/stays.c.
    double step;
    NodeId notice;
    VECTOR(int) notices;
} Stays;

// The place in the list of the stay in this cell, or -1.
int stays_find(const Model *model, int cell);

// The cell that counts those who are taken from the count in the cell `from` to that in `to`, which
// may be NOBODY; or -1 if no stay needs to know.
int stays_tally(Model *model, int from, int to);

// Gamma(x) for an x of 1 or more, with the same bits on every host.
double stays_gamma_function(double x);
// The chance that a stay is longer than `t`, given the values of its law's arguments.
double stays_survival(StayLaw law, const double *arguments, size_t count, double t);

#endif
