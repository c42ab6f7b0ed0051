#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "analysis/export/export.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "input/file.h"
#include "result/staged.h"

typedef struct {
    ExportRequest request;
    const char *output;
} Settings;

static const Option OPTIONS[] = {
    OPTION("request", INCLUDE, Settings, request, .table = export_options),
    OPTION("output", TEXT, Settings, output, .letter = 'o', .value = "FILE",
           .help = "write this file instead of standard output"),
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
    return staged_append(context, bytes, length, error);
}

// CSV has no mark of its maker, so any text may be replaced but a model's. A result, like most
// binary files, has a zero among its first bytes.
static bool is_table(const char *path) {
    const char *dot = strrchr(path, '.');
    char start[4096];
    return !(dot && word_is_among(dot, (const char *[]){".yaml", ".yml", NULL})) &&
           file_peek(path, start, sizeof start) == (long)strlen(start);
}

// The run's working folder was most likely this one, or the result's.
static bool check_not_input(ResultReader *reader, const char *path, Arena *arena, Error *error) {
    const ResultInputs inputs =
        access(path, F_OK) == 0 ? result_reader_inputs(reader, arena) : (ResultInputs){0};
    const Place beside_result = {&(Source){.name = result_reader_path(reader)}, 0};
    for (size_t i = 0; i < inputs.count; i++) {
        const char *input = inputs.items[i].name;
        if (file_is_same(path, input) ||
            file_is_same(path, file_resolve(arena, input, beside_result))) {
            error_record(error, STATUS_INPUT, (Place){0},
                         "'%s' is an input of the model, so it will not be overwritten", path);
            return error_hint(error, "choose another name with -o");
        }
    }
    return true;
}

static bool save(Export *export, const char *path, Arena *arena, Error *error) {
    static const FileKind kind = {.name = "export", .recognise = is_table};
    StagedFile staged;
    if (!staged_create(&staged, path, &kind, arena, error)) {
        return false;
    }
    staged_hide(&staged, staged.descriptor);
    const bool saved =
        export_write(export, (CsvSink){append, &staged}, error) && staged_publish(&staged, error);
    staged_discard(&staged);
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
    const char *path = invocation->operands.items[0];
    ResultReader *reader = result_reader_open(path, error);
    if (reader) {
        terminal_note_if_edited(path);
    }
    Export *export =
        reader ? export_prepare(reader, &settings->request, invocation->arena, error) : NULL;
    const bool exported = export &&
                          (!settings->output ||
                           check_not_input(reader, settings->output, invocation->arena, error)) &&
                          deliver(export, settings->output, invocation->arena, error);
    result_reader_close(reader);
    return exported;
}

const Command export_command = {
    .name = "export",
    .operands = "FILE",
    .summary = "print part of a result as a CSV table",
    .description = "Prints a row for each value in a group of the result: the variable's name, a\n"
                   "column for each dimension, and the value. Numbers keep all their digits. A\n"
                   "count covers the time from its row's period_start up to its time or date.\n",
    .examples = "  episim export sir.h5 > mean.csv\n"
                "  episim export sir.h5 --group outcomes --wide -o outcomes.csv\n"
                "  episim export sir.h5 --group quantiles --var I --select time=0..60\n"
                "  episim export flu.forecast.h5 --hub --target 'cases=wk inc flu hosp'\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS,
    .settings_size = sizeof(Settings),
    .run = run,
};
