// The states that `infected` lists, and the fluxes between them.
#ifndef EPISIM_MODEL_REPRODUCTION_INFECTED_H
#define EPISIM_MODEL_REPRODUCTION_INFECTED_H

#include "model/model.h"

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

#endif
