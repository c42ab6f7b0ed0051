// Reading the value of one option.
#ifndef EPISIM_INPUT_OPTION_VALUE_H
#define EPISIM_INPUT_OPTION_VALUE_H

#include "input/options.h"

// `field` has the type that the option's kind names. `text` is NULL for a flag.
bool option_value_read(Arena *arena, const Option *option, const char *text, void *field,
                       Error *error);

const char *option_value_choices(Arena *arena, const Option *option, const char *separator);

#endif
