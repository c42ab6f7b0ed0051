// Finds the group that is asked for, and writes it as arrays (table.c) or as particles.
#include "analysis/export/export.h"

#include <string.h>

#include "analysis/export/line_list.h"
#include "analysis/export/table.h"
#include "analysis/particles.h"

const Option export_options[] = {
    OPTION("group", TEXT, ExportRequest, group, .value = "NAME",
           .help =
               "mean (the default), sd, min, max, quantiles, trajectories, outcomes, differences, "
               "mean_differences, given, "
               "parameters, observed, maps or particles; for a network, also ever and line_list; "
               "for a fluid, totals (the default), "
               "probes/NAME, "
               "balance, transfer or particles; for a fit, posterior (the default), prior, paths, "
               "posterior_predictive, observed_data, estimate, likelihood and others"),
    OPTION("var", LIST, ExportRequest, variables, .value = "NAMES",
           .help = "export only these variables, such as I,R"),
    OPTION("select", LIST, ExportRequest, choices, .value = "DIM=LABELS",
           .help = "export only these labels of a dimension, such as age=0-4,5-9 or time=10..50; "
                   "you can give this several times"),
    OPTION("infections", LIST, ExportRequest, infections, .value = "NAMES",
           .help = "in a line list, the transitions that count for offspring and generations"),
    OPTION("wide", FLAG, ExportRequest, wide, .help = "give each variable a column of its own"),
    OPTION("hub", FLAG, ExportRequest, hub,
           .help =
               "write the quantiles and trajectories as a forecast hub's table of model output"),
    OPTION("reference-date", TEXT, ExportRequest, reference_date, .value = "DATE",
           .help = "with --hub, the date from which horizons count (default: the day before the "
                   "run or the forecast starts)"),
    OPTION("target", LIST, ExportRequest, targets, .value = "NAME=TEXT",
           .help = "with --hub, export a series under the hub's name for it"),
    OPTION("column", LIST, ExportRequest, constants, .value = "NAME=TEXT",
           .help = "with --hub, add a column that has one value, such as location=US"),
    OPTION("rename", LIST, ExportRequest, renamings, .value = "OLD=NEW",
           .help = "with --hub, give a column the hub's name for it, such as region=location; "
                   "with no new name, leave it out"),
    {0},
};

// Snapshots as rows: one for each particle at each time, with a column for each of its numbers.

typedef struct {
    Particles particles;
    Picks times;
    CsvCalendar calendar;
    VECTOR(Window) windows;
    const char **compartments; // as cells
} ParticleLayout;

static void add_array(Export *export, const ResultVariable *array, const char *name) {
    ParticleLayout *layout = export->layout;
    const size_t sharers = layout->particles.arrays.variable_count + 1;
    VECTOR_PUSH(export->arena, layout->windows, window_create(array, sharers, export->arena));
    if (particles_width(array) == 1) {
        export_add_heading(export, name);
        return;
    }
    for (const char *axis = "xyz"; *axis; axis++) {
        export_add_heading(export,
                           text_format(export->arena, "%s%s%c", name, name[0] ? "_" : "", *axis));
    }
}

static bool add_arrays(Export *export, Error *error) {
    const Particles *particles = &((const ParticleLayout *)export->layout)->particles;
    ChosenVariables all = {0};
    const ResultVariable *ids = NULL;
    for (size_t i = 0; i < particles->arrays.variable_count; i++) {
        const ResultVariable *array = &particles->arrays.variables[i];
        VECTOR_PUSH(export->arena, all, array);
        ids = text_equal(array->name, "id") ? array : ids;
    }
    if (!ids || !particles->points) {
        return result_reader_damaged(export->reader, "VTKHDF", error);
    }
    const Words words = export->request->variables;
    ChosenVariables chosen;
    if (!selection_variables(words.items, words.count, all.items, all.count, export->arena, &chosen,
                             error)) {
        return false;
    }
    add_array(export, ids, "id");
    add_array(export, particles->points, "");
    for (size_t i = 0; i < chosen.count; i++) {
        if (chosen.items[i] != ids) {
            add_array(export, chosen.items[i], chosen.items[i]->name);
        }
    }
    return true;
}

static bool add_cells(const Export *export, Window *window, size_t row, Csv *csv, Error *error) {
    const ParticleLayout *layout = export->layout;
    const size_t width = particles_width(window->variable);
    const size_t names = layout->particles.compartments.count;
    const bool is_named = names > 0 && text_equal(window->variable->name, "compartment");
    for (size_t i = 0; i < width; i++) {
        double value = 0;
        if (!window_read(window, export->reader, row * width + i, &value, error)) {
            return false;
        }
        if (is_named && !(value >= 0 && value < (double)names)) {
            return result_reader_damaged(export->reader, window->variable->path, error);
        }
        csv_add(csv, is_named ? layout->compartments[(size_t)value] : csv_number(value).text);
    }
    return true;
}

static bool write_snapshot(const Export *export, size_t snapshot, Csv *csv, Error *error) {
    ParticleLayout *layout = export->layout;
    const size_t *first_rows = layout->particles.first_rows;
    const double moment = layout->particles.time.values[snapshot];
    const ShortText time = csv_number(moment), date = csv_date(&layout->calendar, moment);
    bool ok = true;
    for (size_t row = first_rows[snapshot]; ok && row < first_rows[snapshot + 1]; row++) {
        csv_add(csv, time.text);
        if (layout->calendar.dated) {
            csv_add(csv, date.text);
        }
        for (size_t i = 0; ok && i < layout->windows.count; i++) {
            ok = add_cells(export, &layout->windows.items[i], row, csv, error);
        }
        ok = ok && csv_end_row(csv, error);
    }
    return ok;
}

static bool write_rows(Export *export, Csv *csv, Error *error) {
    const ParticleLayout *layout = export->layout;
    bool ok = true;
    for (size_t i = 0; ok && i < layout->times.count; i++) {
        ok = write_snapshot(export, picks_index(&layout->times, i), csv, error);
    }
    return ok;
}

static bool export_particles(Export *export, Error *error) {
    ParticleLayout *layout = ARENA_NEW(export->arena, ParticleLayout, 1);
    const Particles *particles = &layout->particles;
    export->layout = layout;
    export->write_rows = write_rows;
    if (!particles_open(export->reader, export->arena, &layout->particles, error)) {
        return false;
    }
    layout->compartments = ARENA_NEW(export->arena, const char *, particles->compartments.count);
    for (size_t i = 0; i < particles->compartments.count; i++) {
        layout->compartments[i] =
            export_label(export, "compartment", particles->compartments.items[i], export->arena);
    }
    export_add_heading(export, "time");
    layout->calendar = csv_calendar(&particles->time);
    if (layout->calendar.dated) {
        export_add_heading(export, "date");
    }
    return add_arrays(export, error) &&
           selection_pick(&export->selection, &particles->time, &layout->times, error);
}

static const char SNAPSHOTS[] = "VTKHDF";
static const char PARTICLES[] = "particles";

typedef struct {
    Words groups; // the names that --group takes
    ChosenVariables variables;
} Contents;

static bool list_contents(Export *export, const char *path, Contents *contents, Error *error) {
    ResultGroup group;
    if (text_equal(path, SNAPSHOTS)) {
        VECTOR_PUSH(export->arena, contents->groups, PARTICLES);
    }
    if (particles_is_in_group(path)) {
        return true;
    }
    if (!result_reader_group(export->reader, path, &group, error)) {
        return false;
    }
    if (path[0] && group.variable_count + group.group_count > 0) {
        VECTOR_PUSH(export->arena, contents->groups, path);
    }
    for (size_t i = 0; i < group.variable_count; i++) {
        VECTOR_PUSH(export->arena, contents->variables, &group.variables[i]);
    }
    for (size_t i = 0; i < group.group_count; i++) {
        if (!list_contents(export, group.groups[i], contents, error)) {
            return false;
        }
    }
    return true;
}

static const char *main_group(const Contents *contents) {
    if (words_contain(contents->groups, "posterior")) {
        return "posterior";
    }
    if (words_contain(contents->groups, "estimate")) {
        return "estimate";
    }
    if (words_contain(contents->groups, "totals")) {
        return "totals";
    }
    return words_contain(contents->groups, "outcomes") && !words_contain(contents->groups, "mean")
               ? "outcomes"
               : "mean";
}

static const char *without_outer_slashes(const char *path, Arena *arena) {
    path += path[0] == '/';
    const size_t length = strlen(path);
    return text_copy(arena, path, length - (length > 0 && path[length - 1] == '/'));
}

// The first that the name matches, or NULL.
static const ResultVariable *find_variable(const ChosenVariables *variables, const char *name) {
    for (size_t i = 0; i < variables->count; i++) {
        if (selection_matches(name, variables->items[i])) {
            return variables->items[i];
        }
    }
    return NULL;
}

static bool hint_at_variable(const char *lead, const ResultVariable *variable, Error *error) {
    const int length = (int)(strlen(variable->path) - strlen(variable->name));
    return error_hint(error, "%s: try --group %.*s --var %s", lead, length > 0 ? length - 1 : 0,
                      variable->path, variable->name);
}

static bool reject_group(const Export *export, const Contents *contents, const char *name,
                         Error *error) {
    error_record(error, STATUS_INPUT, (Place){0}, "'%s' has no group '%s' of numbers",
                 result_reader_path(export->reader), name);
    const ResultVariable *variable = find_variable(&contents->variables, name);
    return variable ? hint_at_variable("that is a variable", variable, error)
                    : selection_hint(name, "it has", contents->groups.items, contents->groups.count,
                                     error);
}

// About the first name that matches nothing `inside` the group, which is the one that was refused.
static bool hint_at_other_group(const Export *export, const Contents *contents,
                                const ChosenVariables *inside, Error *error) {
    const Words words = export->request->variables;
    const Words names = selection_split(words.items, words.count, export->arena);
    for (size_t i = 0; i < names.count; i++) {
        if (!find_variable(inside, names.items[i])) {
            const ResultVariable *variable = find_variable(&contents->variables, names.items[i]);
            return variable && hint_at_variable("another group has it", variable, error);
        }
    }
    return false;
}

static bool prepare_group(Export *export, const Contents *contents, const char *name,
                          Error *error) {
    const char *folder = text_format(export->arena, "%s/", name);
    ChosenVariables inside = {0};
    for (size_t i = 0; i < contents->variables.count; i++) {
        if (strncmp(contents->variables.items[i]->path, folder, strlen(folder)) == 0) {
            VECTOR_PUSH(export->arena, inside, contents->variables.items[i]);
        }
    }
    if (inside.count == 0) {
        return reject_group(export, contents, name, error);
    }
    if (text_equal(name, "line_list")) {
        return export_line_list(export, error);
    }
    const Words words = export->request->variables;
    ChosenVariables chosen;
    if (!selection_variables(words.items, words.count, inside.items, inside.count, export->arena,
                             &chosen, error)) {
        return hint_at_other_group(export, contents, &inside, error);
    }
    return text_equal(name, "posterior") || text_equal(name, "prior")
               ? export_draws(export, &chosen, error)
               : export_arrays(export, &chosen, folder, error);
}

Export *export_prepare(ResultReader *reader, const ExportRequest *request, Arena *arena,
                       Error *error) {
    Export *export = ARENA_NEW(arena, Export, 1);
    *export = (Export){.arena = arena,
                       .reader = reader,
                       .request = request,
                       .header.arena = arena,
                       .headings.arena = arena};
    Contents contents = {0};
    if (!selection_parse(request->choices.items, request->choices.count, reader, arena,
                         &export->selection, error) ||
        !list_contents(export, "", &contents, error)) {
        return NULL;
    }
    if (request->hub) {
        return export_hub(export, error) && selection_check_used(&export->selection, error) ? export
                                                                                            : NULL;
    }
    if (request->reference_date ||
        request->targets.count + request->constants.count + request->renamings.count > 0) {
        error_record(error, STATUS_INPUT, (Place){0},
                     "--reference-date, --target, --column and --rename are only for --hub");
        return NULL;
    }
    const char *name =
        request->group ? without_outer_slashes(request->group, arena) : main_group(&contents);
    const bool wants_particles = text_equal(name, PARTICLES) || text_equal(name, SNAPSHOTS);
    const bool prepared = wants_particles && words_contain(contents.groups, PARTICLES)
                              ? export_particles(export, error)
                              : prepare_group(export, &contents, name, error);
    return prepared && selection_check_used(&export->selection, error) ? export : NULL;
}

bool export_write(Export *export, CsvSink sink, Error *error) {
    Csv csv = {.pending.arena = export->arena, .sink = sink};
    csv_add(&csv, text_string(&export->header));
    return csv_end_row(&csv, error) && export->write_rows(export, &csv, error) &&
           csv_flush(&csv, error);
}

const char *export_advice(const Export *export) {
    return export->advice;
}
