#include "analysis/export.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "result/draft.h"

typedef struct {
    ExportRequest request;
    const char *output;
} Settings;

static const Option OPTIONS[] = {
    {.name = "group",
     .kind = OPTION_TEXT,
     .offset = offsetof(Settings, request.group),
     .value = "NAME",
     .help = "mean (the default), sd, min, max, quantiles, trajectories, outcomes, parameters, "
             "maps or particles; for a fluid, totals (the default), probes/NAME, balance, "
             "transfer or particles"},
    {.name = "var",
     .kind = OPTION_LIST,
     .offset = offsetof(Settings, request.variables),
     .value = "NAMES",
     .help = "only these variables, such as I,R"},
    {.name = "select",
     .kind = OPTION_LIST,
     .offset = offsetof(Settings, request.choices),
     .value = "DIM=LABELS",
     .help = "only these labels of a dimension, such as age=0-4,5-9 or time=10..50; repeatable"},
    {.name = "wide",
     .kind = OPTION_FLAG,
     .offset = offsetof(Settings, request.wide),
     .help = "give each variable a column of its own"},
    {.name = "output",
     .kind = OPTION_TEXT,
     .offset = offsetof(Settings, output),
     .letter = 'o',
     .value = "FILE",
     .help = "write this file instead of standard output"},
    {0},
};

static bool print(void *context, const char *bytes, size_t length, Error *error) {
    if (fwrite(bytes, 1, length, context) == length) {
        return true;
    }
    error_record(error, STATUS_FAILURE, (Place){0}, "cannot write to standard output: %s",
                 strerror(errno));
    clearerr(context); // or main would report it again, without the cause
    return false;
}

static bool append(void *context, const char *bytes, size_t length, Error *error) {
    return draft_append(context, bytes, length, error);
}

// CSV has no mark of its maker, so the columns tell an earlier export from a model's table.
static bool save(Export *export, const char *path, Arena *arena, Error *error) {
    const DraftKind kind = {.name = "export with the same columns",
                            .opening = text_format(arena, "%s\n", export_header(export))};
    Draft draft;
    if (!draft_create(&draft, path, &kind, arena, error)) {
        return false;
    }
    draft_hide(&draft, draft.descriptor);
    const bool saved =
        export_write(export, (CsvSink){append, &draft}, error) && draft_publish(&draft, error);
    draft_discard(&draft);
    return saved;
}

static bool deliver(Export *export, const char *output, Arena *arena, Error *error) {
    const bool written = output && !text_equal(output, "-")
                             ? save(export, output, arena, error)
                             : export_write(export, (CsvSink){print, stdout}, error);
    if (written && export_advice(export)) {
        fflush(stdout);
        terminal_note(export_advice(export));
    }
    return written || signals_pipe_closed();
}

static bool run(const Invocation *invocation, Error *error) {
    const Settings *settings = invocation->settings;
    ResultReader *reader = result_reader_open(invocation->operands.items[0], error);
    Export *export =
        reader ? export_prepare(reader, &settings->request, invocation->arena, error) : NULL;
    const bool exported = export && deliver(export, settings->output, invocation->arena, error);
    result_reader_close(reader);
    return exported;
}

const Command export_command = {
    .name = "export",
    .operands = "FILE",
    .summary = "print a group of a result as tidy CSV",
    .description = "Prints a row for each value in a group of the result: the variable's name, a\n"
                   "column for each dimension, and the value. Numbers keep all their digits.\n",
    .examples = "  episim export sir.h5 > mean.csv\n"
                "  episim export sir.h5 --group outcomes --wide -o outcomes.csv\n"
                "  episim export sir.h5 --group quantiles --var I --select time=0..60\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS,
    .settings_size = sizeof(Settings),
    .run = run,
};
