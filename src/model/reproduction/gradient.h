// The derivatives of rates by the infected states.
#ifndef EPISIM_MODEL_REPRODUCTION_GRADIENT_H
#define EPISIM_MODEL_REPRODUCTION_GRADIENT_H

#include "expr/algebra.h"
#include "model/reproduction/infected.h"

typedef struct {
    VECTOR(Term) terms; // by rising state, which is the position; the weights are not used
    bool vanishes;      // the expression is 0 where nobody is infected
} Gradient;

typedef struct {
    Model *model;
    Infected *infected;
    Substitution to_cells; // takes a plan's paths out of the rates again
    Substitution filled;   // puts a few infected into each state that has none
    Substitution switches; // does so only within the conditions on the infected
    Map known;
    VECTOR(Gradient) gradients;
    bool *is_host; // by symbol
} Lineariser;

static inline int place_of(const Infected *infected, int cell) {
    return (size_t)cell < infected->cells ? infected->places[cell] : -1;
}

Lineariser *lineariser_create(Model *model, Infected *infected);
Gradient gradient_of(Lineariser *lineariser, NodeId id);

#endif
