#include "library/commands.h"

#include <string.h>

#include "analysis/export/export.h"
#include "job/inference.h"
#include "job/reports.h"
#include "plot/options.h"

const char *const command_names[] = {"run",  "filter", "fit",    "check",
                                     "show", "plot",   "export", NULL};

const Option *command_options(CommandKind command) {
    static const Option none[] = {{0}};
    static const Option *const tables[] = {
        run_options,  filter_options, fit_options,    check_options,
        show_options, plot_options,   export_options, none};
    return tables[command];
}

bool command_find(const char *name, CommandKind *command, Error *error) {
    const int position = word_position(name, command_names);
    *command = position < 0 ? COMMAND_NONE : (CommandKind)position;
    return position >= 0 || error_set(error, STATUS_INPUT, "there is no command '%s'", name) ||
           error_hint_words(error, name, "the library has",
                            (Words){(const char **)command_names, COMMAND_NONE, 0}, COMMAND_NONE);
}

const char *option_keyword(Arena *arena, const char *name) {
    char *keyword = text_format(arena, "%s", text_equal(name, "from") ? "start-from" : name);
    for (char *at = keyword; (at = strchr(at, '-'));) {
        *at = '_';
    }
    return keyword;
}
