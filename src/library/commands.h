// The commands that the library offers, and their tables of options.
#ifndef EPISIM_LIBRARY_COMMANDS_H
#define EPISIM_LIBRARY_COMMANDS_H

#include "input/options.h"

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

#endif
