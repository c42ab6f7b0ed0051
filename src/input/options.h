// Command-line options, described by tables from which both the parser and the help work.
#ifndef EPISIM_INPUT_OPTIONS_H
#define EPISIM_INPUT_OPTIONS_H

#include <stddef.h>

#include "base/error.h"
#include "base/words.h"

// Each names the type of the field that it fills.
typedef enum {
    OPTION_FLAG = 1, // bool
    OPTION_TEXT,     // const char *
    OPTION_LIST,     // Words; the only kind that adds to an earlier use instead of replacing it
    OPTION_COUNT,    // uint64_t: 1000, 1e6, 2.5e3, 1_000_000
    OPTION_SIZE,     // uint64_t bytes: 512M, 1.5G
    OPTION_POSITIVE, // double, finite and above 0
    OPTION_CHOICE,   // int or enum: the position in `choices`
    OPTION_INCLUDE,  // the struct that `table` fills; `choices` may name the rows to take
} OptionKind;

// A table ends with a zeroed row. Fields that no option and no fallback sets stay zero.
typedef struct Option {
    const char *name; // without the dashes
    OptionKind kind;
    size_t offset;        // of the field in the command's settings
    const char *value;    // what the help calls the value, such as "N"; not needed for a choice
    const char *help;     // lower case, no full stop; the fallback is appended
    const char *fallback; // the default, as a user would type it, or NULL
    char letter;          // the short form, or 0
    uint64_t min, max;    // for a count; a max of 0 is no limit
    const char *const *choices; // ends with NULL
    const struct Option *table;
} Option;

// A row that fills a member of the settings. The other fields follow by name, as in
// OPTION("seed", COUNT, Settings, seed, .value = "S", .help = "...").
#define OPTION(name, kind, type, member, ...)                                                      \
    { name, OPTION_##kind, offsetof(type, member), __VA_ARGS__ }

// Fills `settings` from the words, and gathers those that are not options in `operands`, and the
// names of those that are in `given`.
bool options_parse(Arena *arena, const Option *table, Words words, void *settings, Words *operands,
                   Words *given, Error *error);

typedef VECTOR(Option) Options;

// The rows, with those of included tables in their places.
Options options_list(Arena *arena, const Option *table);
// What the help calls an option's value: "N", "ssa|tau", or "" for a flag.
const char *options_value_name(Arena *arena, const Option *option);

// The option with this name, which has no dashes.
const Option *options_find(Arena *arena, const Option *table, const char *name, Error *error);

// Reads the value of a count option by hand, for one such as `--trajectories N|all`.
bool options_read_count(const Option *option, const char *text, uint64_t *count, Error *error);

// Appends the help for each option.
void options_describe(const Option *table, Text *out);

// "episim COMMAND WORDS", quoted for a shell.
const char *options_command_line(Arena *arena, const char *command, Words words);

#endif
