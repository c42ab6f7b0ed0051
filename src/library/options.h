// The options of one command, with the data in memory that they and the model name.
#ifndef EPISIM_LIBRARY_OPTIONS_H
#define EPISIM_LIBRARY_OPTIONS_H

#include "episim.h"
#include "input/stand_in.h"
#include "library/commands.h"

// Values for a parameter, which only a model can put in the order of its dimensions.
typedef struct {
    const char *name;
    const EpisimAxis *axes;
    size_t rank;
    const double *values;
} GivenArray;

// One thing that was added to the options. Each lives in an arena of its own, so that running out
// of memory while adding one leaves the others whole.
typedef struct Given {
    Arena arena;
    const char *word; // --name or --name=value; or NULL
    StandIn stand_in; // if it has a name
    GivenArray array; // likewise
    struct Given *next;
} Given;

struct EpisimOptions {
    Arena arena; // the handle lives in it
    CommandKind command;
    Given *first, **end;
};

// Appends the options' words and stand-ins, which they still own. It leaves out the arrays.
void options_gather(const EpisimOptions *options, Arena *arena, Words *words, StandIns *stand_ins);

// A copy that holds the results too, until stand_ins_release.
StandIns stand_ins_copy(Arena *arena, const StandIns *stand_ins);
void stand_ins_release(const StandIns *stand_ins);

#endif
