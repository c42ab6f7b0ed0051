#include <stdio.h>

#include "cli/terminal.h"
#include "job/reports.h"

static bool run(const Invocation *invocation, Error *error) {
    const char *path = invocation->operands.items[0];
    Text out = {.arena = invocation->arena};
    ResultReader *reader = result_reader_open(path, error);
    const bool ok = reader && report_result(reader, invocation->settings, &out, error);
    result_reader_close(reader);
    if (!ok) {
        return false;
    }
    terminal_note_if_edited(path);
    fputs(text_string(&out), stdout);
    return true;
}

const Command show_command = {
    .name = "show",
    .operands = "FILE",
    .summary = "summarise a stored result, and say how it was made",
    .description = "Prints each outcome's mean, median and central 95% of replicas, and the mean\n"
                   "of each series over time. The strata of counts are added up. It also prints\n"
                   "the command and the version that made the file, and the date.\n",
    .examples = "  episim show sir.h5\n"
                "  episim show sir.h5 --json\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = show_options,
    .settings_size = sizeof(ShowSettings),
    .run = run,
};
