#include "plot/catalogue.h"

#include "plot/layers.h"
#include "plot/snapshots.h"

static bool is_drawable(DataSource source, const ResultVariable *variable) {
    const bool has_draws = result_variable_has_draws(variable);
    const bool has_time = result_variable_axis(variable, "time") >= 0;
    switch (source) {
    case SOURCE_PREDICTED:
    case SOURCE_PATH:
        return has_draws && result_variable_axis(variable, "time") == 2;
    case SOURCE_PARAMETER:
    case SOURCE_MATCHED:
    case SOURCE_DERIVED:
        return has_draws && !has_time;
    case SOURCE_LIKELIHOOD:
        return text_equal(variable->name, "log_likelihood") && variable->rank > 0;
    case SOURCE_OUTCOME:
        return result_variable_axis(variable, "replica") >= 0;
    case SOURCE_PARTICLE:
        return !text_equal(variable->name, "id");
    case SOURCE_TRANSFER:
        return variable->rank >= 2;
    default:
        return has_time;
    }
}

static bool add_group(Sheet *sheet, const char *path, DataSource source, Catalogue *catalogue) {
    ResultGroup group;
    const bool read = result_reader_group(sheet->reader, path, &group, sheet->error);
    for (size_t i = 0; i < group.variable_count; i++) {
        if (is_drawable(source, &group.variables[i])) {
            VECTOR_PUSH(sheet->arena, catalogue->of[source], &group.variables[i]);
        }
    }
    return read;
}

static bool add_subgroups(Sheet *sheet, const char *path, DataSource source, Catalogue *catalogue) {
    ResultGroup group;
    bool read = result_reader_group(sheet->reader, path, &group, sheet->error);
    for (size_t i = 0; read && i < group.group_count; i++) {
        read = add_group(sheet, group.groups[i], source, catalogue);
    }
    return read;
}

static bool add_inferred(Sheet *sheet, Catalogue *catalogue) {
    return add_group(sheet, "posterior_predictive", SOURCE_PREDICTED, catalogue) &&
           add_group(sheet, "paths", SOURCE_PATH, catalogue) &&
           add_group(sheet, "posterior", SOURCE_PARAMETER, catalogue) &&
           add_group(sheet, "posterior_predictive", SOURCE_MATCHED, catalogue) &&
           add_group(sheet, "outcomes", SOURCE_DERIVED, catalogue) &&
           add_group(sheet, "likelihood", SOURCE_LIKELIHOOD, catalogue);
}

bool catalogue_read(Sheet *sheet, Catalogue *catalogue) {
    *catalogue = (Catalogue){0};
    ResultGroup snapshots;
    return add_group(sheet, "mean", SOURCE_SERIES, catalogue) &&
           add_group(sheet, "outcomes", SOURCE_OUTCOME, catalogue) &&
           add_group(sheet, "given", SOURCE_OUTCOME, catalogue) &&
           (!sheet->is_inferred || add_inferred(sheet, catalogue)) &&
           add_group(sheet, "maps", SOURCE_DENSITY, catalogue) &&
           add_group(sheet, "transfer", SOURCE_TRANSFER, catalogue) &&
           add_subgroups(sheet, "probes", SOURCE_PROBE, catalogue) &&
           add_group(sheet, "totals", SOURCE_TOTAL, catalogue) &&
           add_subgroups(sheet, "balance", SOURCE_TOTAL, catalogue) &&
           result_reader_group(sheet->reader, "VTKHDF", &snapshots, sheet->error) &&
           (snapshots.group_count == 0 ||
            add_group(sheet, "VTKHDF/PointData", SOURCE_PARTICLE, catalogue));
}

static bool makes_map(const Sheet *sheet, DataSource source, const ResultVariable *variable) {
    const View view = {.variable = variable};
    if (sheet->options->places) {
        return source <= SOURCE_OUTCOME && view_strata(&view);
    }
    switch (source) {
    case SOURCE_SERIES:
        return variable->rank > 1;
    case SOURCE_OUTCOME:
        return variable->rank > 2;
    case SOURCE_PARTICLE:
        return sheet->is_fluid;
    default:
        return source == SOURCE_DENSITY || source == SOURCE_TRANSFER;
    }
}

static bool suits(const Sheet *sheet, PlotKind kind, DataSource source,
                  const ResultVariable *variable) {
    switch (kind) {
    case PLOT_SERIES:
        return source == SOURCE_SERIES || source == SOURCE_PROBE || source == SOURCE_TOTAL ||
               source == SOURCE_PREDICTED || source == SOURCE_PATH;
    case PLOT_HISTOGRAM:
        return source == SOURCE_OUTCOME || source == SOURCE_DERIVED;
    case PLOT_PREDICTIVE:
        return source == SOURCE_PREDICTED || source == SOURCE_MATCHED;
    case PLOT_POSTERIOR:
    case PLOT_PAIRS:
    case PLOT_TRACES:
        return source == SOURCE_PARAMETER ||
               (source == SOURCE_DERIVED && sheet->options->variables.count > 0);
    case PLOT_LIKELIHOOD:
        return source == SOURCE_LIKELIHOOD;
    case PLOT_OUTCOMES:
        return source == SOURCE_OUTCOME && (variable->rank > 1 || sheet->options->against);
    case PLOT_MAP:
        return makes_map(sheet, source, variable);
    case PLOT_PARTICLES:
        return source == SOURCE_PARTICLE;
    default:
        return true;
    }
}

Catalogue catalogue_of_kind(const Sheet *sheet, const Catalogue *catalogue, PlotKind kind) {
    Catalogue suited = {0};
    for (DataSource source = 0; source < SOURCES; source++) {
        const ChosenVariables *variables = &catalogue->of[source];
        for (size_t i = 0; i < variables->count; i++) {
            if (suits(sheet, kind, source, variables->items[i])) {
                VECTOR_PUSH(sheet->arena, suited.of[source], variables->items[i]);
            }
        }
    }
    return suited;
}

size_t catalogue_size(const Catalogue *catalogue) {
    size_t size = 0;
    for (DataSource source = 0; source < SOURCES; source++) {
        size += catalogue->of[source].count;
    }
    return size;
}

static bool refuse_kind(Sheet *sheet, const Catalogue *catalogue, const char *subject,
                        PlotKind kind) {
    Text kinds = {.arena = sheet->arena};
    for (PlotKind other = PLOT_AUTO + 1; other < PLOT_KINDS; other++) {
        const Catalogue suited = catalogue_of_kind(sheet, catalogue, other);
        if (catalogue_size(&suited) > 0) {
            text_printf(&kinds, "%s%s", kinds.length ? ", " : "", plot_kind_names[other]);
        }
    }
    error_record(
        sheet->error, STATUS_INPUT, (Place){0}, "'%s' has nothing to draw%s", subject,
        sheet->options->places ? " at --places, which needs a series or an outcome with strata"
        : kind == PLOT_AUTO    ? ""
                            : text_format(sheet->arena, " with --kind %s", plot_kind_names[kind]));
    return kinds.length && error_hint(sheet->error, "its kinds are %s", text_string(&kinds));
}

// Appends those that have one of the names, in the order of the names.
static bool find_named(Sheet *sheet, const Catalogue *all, Words names, Catalogue *named) {
    ChosenVariables candidates = {0};
    for (DataSource source = 0; source < SOURCES; source++) {
        for (size_t i = 0; i < all->of[source].count; i++) {
            VECTOR_PUSH(sheet->arena, candidates, all->of[source].items[i]);
        }
    }
    ChosenVariables found;
    *named = (Catalogue){0};
    if (!selection_variables(names.items, names.count, candidates.items, candidates.count,
                             sheet->arena, &found, sheet->error)) {
        return false;
    }
    for (size_t k = 0; k < found.count; k++) {
        for (DataSource source = 0; source < SOURCES; source++) {
            for (size_t i = 0; i < all->of[source].count; i++) {
                if (all->of[source].items[i] == found.items[k]) {
                    VECTOR_PUSH(sheet->arena, named->of[source], found.items[k]);
                }
            }
        }
    }
    return true;
}

static bool choose_named(Sheet *sheet, const Catalogue *all, PlotKind kind, Catalogue *chosen) {
    const Words words = sheet->options->variables;
    const Words names = selection_split(words.items, words.count, sheet->arena);
    for (size_t i = 0; i < names.count; i++) {
        Catalogue named;
        if (!find_named(sheet, all, (Words){&names.items[i], 1, 1}, &named)) {
            return false;
        }
        const Catalogue suited = catalogue_of_kind(sheet, &named, kind);
        if (catalogue_size(&suited) == 0) {
            return refuse_kind(sheet, &named, names.items[i], kind);
        }
    }
    const Catalogue suited = catalogue_of_kind(sheet, all, kind);
    return find_named(sheet, &suited, names, chosen);
}

static bool is_leading_array(const ResultVariable *variable) {
    return text_equal(variable->name, "velocity") || text_equal(variable->name, "compartment");
}

static bool is_leading_total(const ResultVariable *variable) {
    return text_equal(variable->name, "kinetic_energy") || text_equal(variable->name, "top_speed");
}

// Keeps those that pass the test, unless none does.
static bool prefer(ChosenVariables *variables, bool (*test)(const ResultVariable *)) {
    size_t kept = 0;
    for (size_t i = 0; i < variables->count; i++) {
        if (test(variables->items[i])) {
            variables->items[kept++] = variables->items[i];
        }
    }
    variables->count = kept ? kept : variables->count;
    return kept > 0;
}

// Whether the user has left several points of a sweep or of samples to draw.
static bool has_several_points(Sheet *sheet, const ResultVariable *outcome) {
    View view;
    return view_open(sheet, outcome, &view) &&
           view_varying(&view, view_study(&view) & ~axis_bit(view_axis(&view, "scenario")));
}

// A study is best told by its outcomes, and a single replica by its series.
static void choose_series_or_outcomes(Sheet *sheet, ChosenVariables *of) {
    const char *against = sheet->options->against;
    const bool wants_series =
        layers_are_variables(sheet) || (against && text_equal(against, "time"));
    if (!wants_series && (against || has_several_points(sheet, of[SOURCE_OUTCOME].items[0]))) {
        of[SOURCE_SERIES].count = of[SOURCE_PARTICLE].count = 0;
    } else if (wants_series || result_reader_count(sheet->reader, "replicas") < 2) {
        of[SOURCE_OUTCOME].count = 0;
    }
}

static void choose_overview(Sheet *sheet, Catalogue *chosen) {
    ChosenVariables *of = chosen->of;
    of[SOURCE_DENSITY].count = of[SOURCE_TRANSFER].count = 0;
    of[SOURCE_PATH].count = of[SOURCE_DERIVED].count = 0;
    if (of[SOURCE_LIKELIHOOD].count > 0) { // it is drawn unless --select leaves one point
        View view;
        const bool varies = view_open(sheet, of[SOURCE_LIKELIHOOD].items[0], &view) &&
                            view_varying(&view, view_axes(&view));
        of[varies ? SOURCE_SERIES : SOURCE_LIKELIHOOD].count = 0;
    }
    prefer(&of[SOURCE_PROBE], snapshots_is_tracer);
    prefer(&of[SOURCE_TOTAL], is_leading_total);
    of[SOURCE_TOTAL].count = of[SOURCE_PROBE].count ? 0 : of[SOURCE_TOTAL].count;
    if (of[SOURCE_OUTCOME].count > 0 && of[SOURCE_SERIES].count > 0) {
        choose_series_or_outcomes(sheet, of);
    }
}

static void choose_maps(Catalogue *chosen) {
    ChosenVariables *of = chosen->of;
    of[SOURCE_OUTCOME].count = of[SOURCE_DENSITY].count ? 0 : of[SOURCE_OUTCOME].count;
    of[SOURCE_SERIES].count =
        of[SOURCE_DENSITY].count || of[SOURCE_OUTCOME].count ? 0 : of[SOURCE_SERIES].count;
}

bool catalogue_choose(Sheet *sheet, const Catalogue *all, PlotKind kind, Catalogue *chosen) {
    if (sheet->options->variables.count > 0) {
        return choose_named(sheet, all, kind, chosen);
    }
    *chosen = catalogue_of_kind(sheet, all, kind);
    if (catalogue_size(chosen) == 0) {
        return refuse_kind(sheet, all, result_reader_path(sheet->reader), kind);
    }
    if (!prefer(&chosen->of[SOURCE_PARTICLE], snapshots_is_tracer)) {
        prefer(&chosen->of[SOURCE_PARTICLE], is_leading_array);
    }
    if (kind == PLOT_AUTO) {
        choose_overview(sheet, chosen);
    } else if (kind == PLOT_MAP) {
        choose_maps(chosen);
    }
    return true;
}
