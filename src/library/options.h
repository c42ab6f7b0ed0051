// The options of one command, with the data in memory that they and the model name.
#ifndef EPISIM_LIBRARY_OPTIONS_H
#define EPISIM_LIBRARY_OPTIONS_H

#include "episim.h"
#include "input/options.h"
#include "input/stand_in.h"

typedef enum {
    COMMAND_RUN,
    COMMAND_FILTER,
    COMMAND_FIT,
    COMMAND_CHECK,
    COMMAND_SHOW,
    COMMAND_PLOT,
    COMMAND_EXPORT,
    COMMAND_NONE // the options hold only data
} CommandKind;

extern const char *const command_names[]; // ends with NULL
const Option *command_options(CommandKind command);
bool command_find(const char *name, CommandKind *command, Error *error);
// What Python and R call an option: "keep_state", "start_from".
const char *option_keyword(Arena *arena, const char *name);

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

// Refuses options that are for a command outside this range. `function` is for the message.
bool options_check_command(const EpisimOptions *options, CommandKind first, CommandKind last,
                           const char *function, Error *error);

// Appends the options' words and stand-ins, which they still own. It leaves out the arrays.
void options_gather(const EpisimOptions *options, Arena *arena, Words *words, StandIns *stand_ins);

// A copy that holds the results too, until stand_ins_release.
StandIns stand_ins_copy(Arena *arena, const StandIns *stand_ins);
void stand_ins_release(const StandIns *stand_ins);

#endif
