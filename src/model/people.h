// What expressions can read of one person on a network: attributes, traits and neighbours(). Each
// is a cell, which the engine fills for the person at hand.
#ifndef EPISIM_MODEL_PEOPLE_H
#define EPISIM_MODEL_PEOPLE_H

#include "model/model.h"
#include "network/contacts.h"

enum { PEOPLE_MAX_VALUES = 31 }; // attributes and traits together

// The cell behind neighbours(): the sum over a layer's edges from those whom the cells from `first`
// up to `end` count, each with the edge's weight times the neighbour's own `weight`.
typedef struct {
    int first, end, layer;
    NodeId weight, leaf;
} NeighbourSum;

typedef struct {
    NodeId value; // reads the person's number, their attributes and their earlier traits
    Checks checks;
} Trait;

typedef struct People {
    NodeId person; // a cell: their number. Those of the attributes follow it, and then the traits'.
    Map names;     // to the leaves of those
    VECTOR(Trait) traits;
    VECTOR(NeighbourSum) sums;
    Map leaves; // from the rest of a NeighbourSum to its leaf

    // People fall into groups by the strata that both they and the compartments have.
    unsigned grouped_by; // a bit for each of the network's strata
    size_t groups;
    uint32_t *group_of; // [person]
    // By label of the column of states: its compartment, or NULL for an empty cell.
    const Symbol **states;
    Map given; // from a compartment's id and element to how many that column puts there
} People;

// read/people.c

// Declares the attributes and the traits, and matches the column of states to compartments. This
// and the next do nothing without a network.
bool people_declare(Model *model, Error *error);
// Requires the initial counts to add up to the people.
bool people_check_start(Model *model, Error *error);

// What a compartment starts with, if its entry says `written`.
NodeId people_initial_value(Model *model, const Symbol *compartment, int64_t element,
                            NodeId written);

// The element of its compartment in which the column of states puts a person.
int64_t people_element(const Model *model, const Symbol *compartment, size_t person);
// The group whose people an element of a compartment holds, or -1 if it is not of one group.
int64_t people_group(const Model *model, const Symbol *compartment, int64_t element);

// Reports an event that would create people.
bool people_refuse_new(Place place, Error *error);

// expand/neighbours.c

// The leaf of an attribute or a trait, or NODE_NONE.
NodeId people_find(const Model *model, const char *name);

#endif
