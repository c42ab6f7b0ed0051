// The infected subsystem, as the linear equations dx/dt = (F - V) x. F holds the new infections,
// and V all else that happens to the infected (van den Driessche and Watmough, 2002).
#ifndef EPISIM_MODEL_REPRODUCTION_LINEAR_H
#define EPISIM_MODEL_REPRODUCTION_LINEAR_H

#include "model/reproduction/reproduction.h"

// Each of the infected in the column's state adds this many to the row's in a unit of time.
typedef struct {
    int row, column;
    NodeId value;
} Flux;

typedef VECTOR(Flux) Fluxes;

// One stage of one stratum of a compartment, or one element of a continuous state.
typedef struct {
    const Symbol *symbol;
    int64_t element;
    int cell;
    int susceptible; // the cell that those in it were infected from, or -1
    NodeId leaving;  // the rate at which each one leaves, other than at the end of a stay
    NodeId moving;   // the part of that which leads to the same stay in another stratum
} InfectedState;

enum { INFECTED_MOST_WORK = SIZE_LIMIT(3000000) };

typedef struct Infected {
    VECTOR(InfectedState) states;
    int *places; // by cell, of those that there were: its state, or -1
    size_t cells;
    bool is_linear;               // the rest has been worked out
    Fluxes infections, transfers; // F, and what lies off the diagonal of -V
    Fluxes at_ends,
        begun_at_ends;     // likewise, for each stay that ends in place of each unit of time
    size_t work;           // terms of derivatives; beyond the most, the fluxes are incomplete
    const Symbol *omitted; // something that passes the infection on but is not listed, or NULL
    NodeId number, growth; // the two functions, or NODE_ZERO until they are needed
} Infected;

// Works the fluxes out, once.
void infected_linearise(Model *model);

// The chance that a stay is completed, and its mean length, where something else ends it at the
// rate `hazard`. False if the cell has no stay.
bool stay_transform(Model *model, int cell, NodeId hazard, NodeId *chance, NodeId *length);
// 0 if the cell has a stay whose length is always 0, and otherwise 1.
NodeId stay_takes_time(Model *model, int cell);

// The spectral radius of F (V + discount)^-1, or NODE_NONE after an error at `place`.
NodeId infected_number(Model *model, NodeId discount, Place place, Error *error);
NodeId infected_growth(Model *model, Place place, Error *error);

#endif
