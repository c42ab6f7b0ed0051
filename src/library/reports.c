// What the commands that only read would print, as text or as typed columns.
#include <stdlib.h>
#include <string.h>

#include "analysis/compare/compare.h"
#include "analysis/export/columns.h"
#include "job/reports.h"
#include "library/call.h"
#include "library/options.h"
#include "plot/plot.h"
#include "simulation/device_report.h"

typedef struct Report {
    bool (*write)(Call *call, const struct Report *report, Text *out, Error *error);
    const EpisimModel *model;
    const EpisimResult *result, *other;
    const EpisimOptions *options;
    double tolerance;
    bool as_json;
    char **text;
} Report;

static bool deliver(Call *call, Error *error) {
    const Report *report = call->arguments;
    Text out = {.arena = &call->scratch};
    if (!report->write(call, report, &out, error)) {
        return false;
    }
    *report->text = calloc(out.length + 1, 1);
    if (!*report->text) {
        return error_set(error, STATUS_FAILURE, "out of memory");
    }
    memcpy(*report->text, text_string(&out), out.length);
    return true;
}

static int call_report(const char *function, bool is_given, Report report, EpisimProgress progress,
                       void *context) {
    FILL(report.text, NULL);
    return is_given && report.text
               ? call_make((Call){deliver, &report, .progress = progress, .context = context})
               : call_refuse_null(function);
}

void episim_text_free(char *text) {
    free(text);
}

static bool write_check(Call *call, const Report *report, Text *out, Error *error) {
    EpisimModel view;
    CheckSettings settings = {0};
    JobRequest request;
    return options_check_command(report->options, COMMAND_CHECK, COMMAND_CHECK,
                                 "episim_model_describe", error) &&
           model_handle_view(report->model, report->options, call, &view, error) &&
           model_handle_request(&view, call, &settings, &request, error) &&
           report_model(request, &settings, out, error) &&
           model_handle_check_read(&view, &request, NULL, error);
}

int episim_model_describe(const EpisimModel *model, const EpisimOptions *options,
                          EpisimProgress progress, void *context, char **text) {
    const Report report = {write_check, model, .options = options, .text = text};
    return call_report(__func__, model && options, report, progress, context);
}

static bool parse(const EpisimOptions *options, Arena *arena, void *settings, Words *given,
                  StandIns *stand_ins, Error *error) {
    Words words = {0};
    options_gather(options, arena, &words, stand_ins);
    return options_parse(arena, command_options(options->command), words, settings, &(Words){0},
                         given, error);
}

static bool write_plot(Call *call, const Report *report, Text *out, Error *error) {
    StandIns stand_ins = {.model_path = ""};
    PlotOptions options = {.stand_ins = &stand_ins};
    Words given = {0};
    Picture picture;
    if (!parse(report->options, out->arena, &options, &given, &stand_ins, error)) {
        return false;
    }
    options.has_paths = words_contain(given, "paths");
    if (!plot_draw(result_handle_reader(report->result), &options, out->arena, &picture, error)) {
        return false;
    }
    for (size_t i = 0; i < picture.notes.count; i++) {
        call->observer.note(call, picture.notes.items[i]);
    }
    *out = picture.svg;
    return stand_ins_check_read(&stand_ins, 0, (Words){0}, error);
}

static bool write_result(Call *call, const Report *report, Text *out, Error *error) {
    ResultReader *reader = result_handle_reader(report->result);
    const EpisimOptions *options = report->options;
    ShowSettings show = {0};
    ExportRequest export = {0};
    if (!options_check_command(options, COMMAND_SHOW, COMMAND_EXPORT, "episim_result_describe",
                               error)) {
        return false;
    }
    if (options->command == COMMAND_PLOT) {
        return write_plot(call, report, out, error);
    }
    const bool is_show = options->command == COMMAND_SHOW;
    return parse(options, out->arena, is_show ? (void *)&show : &export, &(Words){0},
                 &(StandIns){0}, error) &&
           (is_show ? report_result(reader, &show, out, error)
                    : export_text(reader, &export, out, error));
}

int episim_result_describe(const EpisimResult *result, const EpisimOptions *options,
                           EpisimProgress progress, void *context, char **text) {
    const Report report = {write_result, .result = result, .options = options, .text = text};
    return call_report(__func__, result && options, report, progress, context);
}

static bool write_comparison(Call *call, const Report *report, Text *out, Error *error) {
    Comparison comparison;
    if (!(report->tolerance >= 0)) {
        return error_set(error, STATUS_INPUT, "a tolerance cannot be %s",
                         text_number(report->tolerance).text);
    }
    if (!compare_results(result_handle_reader(report->result), result_handle_reader(report->other),
                         report->tolerance, &call->scratch, &comparison, error)) {
        return false;
    }
    if (report->as_json) {
        Json json = {.text = out};
        json_begin_object(&json, NULL);
        compare_encode(&comparison, &json);
        json_end_object(&json);
    } else {
        compare_describe(&comparison, out);
    }
    return true;
}

int episim_result_compare(const EpisimResult *result, const EpisimResult *other, double tolerance,
                          int as_json, char **text) {
    const Report report = {write_comparison,       .result = result,   .other = other,
                           .tolerance = tolerance, .as_json = as_json, .text = text};
    return call_report(__func__, result && other, report, NULL, NULL);
}

static bool write_devices(Call *call, const Report *report, Text *out, Error *error) {
    DeviceList list;
    if (!device_list(&call->scratch, &list, error)) {
        return false;
    }
    device_report(&list, report->as_json, out);
    return true;
}

int episim_devices(int as_json, char **text) {
    return call_report(__func__, true, (Report){write_devices, .as_json = as_json, .text = text},
                       NULL, NULL);
}

struct EpisimTable {
    Arena arena; // the handle lives in it
    VECTOR(EpisimColumn) columns;
};

_Static_assert(EPISIM_NUMBERS == (int)COLUMN_NUMBERS && EPISIM_INTEGERS == (int)COLUMN_INTEGERS &&
                   EPISIM_LABELS == (int)COLUMN_LABELS && EPISIM_DATES == (int)COLUMN_DATES,
               "the public kinds are those of the columns");

typedef struct {
    const EpisimResult *result;
    const EpisimOptions *options;
    EpisimTable **table;
} Tabulation;

static bool tabulate(Call *call, Error *error) {
    const Tabulation *asked = call->arguments;
    ExportRequest request = {0};
    Arena arena = {0};
    TypedTable typed;
    if (!options_check_command(asked->options, COMMAND_EXPORT, COMMAND_EXPORT,
                               "episim_result_table", error) ||
        !parse(asked->options, &call->scratch, &request, &(Words){0}, &(StandIns){0}, error) ||
        !export_columns(result_handle_reader(asked->result), request, &call->scratch, &arena,
                        &typed, error)) {
        return false;
    }
    EpisimTable *table = ARENA_NEW(&arena, EpisimTable, 1);
    for (size_t i = 0; i < typed.columns.count; i++) {
        const TypedColumn *column = &typed.columns.items[i];
        VECTOR_PUSH(&arena, table->columns,
                    (EpisimColumn){column->name, (int)column->kind, typed.rows, column->values,
                                   column->labels.items, column->labels.count});
    }
    table->arena = arena;
    *asked->table = table;
    return true;
}

int episim_result_table(const EpisimResult *result, const EpisimOptions *options,
                        EpisimProgress progress, void *context, EpisimTable **table) {
    Tabulation asked = {result, options, table};
    FILL(table, NULL);
    return result && options && table
               ? call_make((Call){tabulate, &asked, .progress = progress, .context = context})
               : call_refuse_null(__func__);
}

const EpisimColumn *episim_table_column(const EpisimTable *table, size_t index) {
    return table && index < table->columns.count ? &table->columns.items[index] : NULL;
}

void episim_table_free(EpisimTable *table) {
    if (table) {
        arena_free(&table->arena);
    }
}
