// What the files of the engine of networks share. docs/internals/networks.md explains the algorithm
// and its terms.
#ifndef EPISIM_INDIVIDUALS_INDIVIDUALS_H
#define EPISIM_INDIVIDUALS_INDIVIDUALS_H

#include "individuals/row.h"
#include "model/people.h"

#include "network/layout.cl"

// The people whom one cell of a replica counts: one stage of one stratum of a compartment. Cohorts
// are numbered as the cells are, so one without a compartment is some other cell, and holds nobody.
typedef struct {
    const Symbol *compartment;
    int64_t element;
    int number;     // of its compartment, in the order of the file; or ABSENT
    bool is_picked; // events move people from it
} PeopleCohort;

// What lowering decides of a replica's state.
typedef struct {
    NetworkLayout layout; // all but where the network's arrays lie
    size_t pools, slots;  // the second is the most weights that a person has
    size_t law_arguments; // of all the stays
    unsigned watched;     // a bit for each layer in which a factor reads neighbours
} StateShape;

typedef enum { WANTED_IF_SMALL, WANTED, UNWANTED } Wanted;

typedef struct {
    Model *model;
    PeopleCohort *cohorts;
    size_t cohort_count;
    VECTOR(const Symbol *) marked; // the compartments of which it is noted who was ever in them
    bool has_moves;                // some event moves people
    Wanted line_list;
    StateShape *shape;
} Individuals;

static inline size_t individuals_mark_bytes(const Individuals *individuals) {
    return (individuals->marked.count + 7) / 8;
}

#endif
