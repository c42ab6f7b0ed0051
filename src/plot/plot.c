// From a result to a picture: catalogue.h chooses the variables, each is given its kind of plot
// (kinds.h), and chart/render.h lays the figure out.
#include "plot/plot.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/given.h"
#include "analysis/wording.h"
#include "base/date.h"
#include "base/map.h"
#include "chart/render.h"
#include "plot/abscissa.h"
#include "plot/catalogue.h"
#include "plot/kinds.h"

// Gives each chosen variable its kind of plot, and its section of the figure.

enum {
    MOST_OVERVIEW_PANELS = 16, // with more, strata share a panel
    MOST_OVERLAID_HISTOGRAMS = 4,
    MOST_SECTIONS = 12, // for each source
};

typedef bool Drawer(Sheet *sheet, Section *section, View *view);

// Whether a source that has so many sections may have another. If not, a footnote says so.
static bool has_room(Sheet *sheet, size_t sections) {
    if (sections >= MOST_SECTIONS) {
        figure_add_footnote(&sheet->figure, "Some variables are left out. Choose them with --var.");
    }
    return sections < MOST_SECTIONS;
}

// Without a section, each variable gets its own.
static bool draw_views(Sheet *sheet, ChosenVariables variables, Section *section, Drawer *draw) {
    for (size_t i = 0; i < variables.count && (section || has_room(sheet, i)); i++) {
        View view;
        if (!view_open(sheet, variables.items[i], &view) ||
            !draw(sheet, section ? section : figure_add_section(&sheet->figure, NULL), &view)) {
            return false;
        }
    }
    return true;
}

// The panels that the series would take with one for each stratum.
static bool count_strata(Sheet *sheet, ChosenVariables variables, size_t *count) {
    *count = 0;
    for (size_t i = 0; i < variables.count; i++) {
        View view;
        if (!view_open(sheet, variables.items[i], &view)) {
            return false;
        }
        const AxisSet taken = axis_bit(view_axis(&view, sheet->options->overlay)) |
                              axis_bit(abscissa_named(sheet, &view));
        *count += view_count(&view, view_strata(&view) & ~taken);
    }
    return true;
}

static bool draw_curves(Sheet *sheet, ChosenVariables variables, const char *heading,
                        bool is_totalled) {
    Section *section = figure_add_section(&sheet->figure, heading);
    for (size_t i = 0; i < variables.count; i++) {
        View view;
        if (!view_open(sheet, variables.items[i], &view) ||
            !curves_draw_series(sheet, section, &view,
                                (Siblings){i, variables.count, is_totalled})) {
            return false;
        }
    }
    return true;
}

static bool draw_series(Sheet *sheet, ChosenVariables variables) {
    const PlotOptions *options = sheet->options;
    size_t strata = 0;
    if (!count_strata(sheet, variables, &strata)) {
        return false;
    }
    const bool is_asked = options->variables.count > 0 || variables.count == 1;
    const bool is_crowded = strata > (is_asked ? SHEET_MOST_PANELS : MOST_OVERVIEW_PANELS);
    const bool wants_curves = options->kind == PLOT_SERIES || options->overlay || options->against;
    if (is_crowded && variables.count == 1 && !wants_curves) {
        return draw_views(sheet, variables, NULL, maps_draw_table);
    }
    return draw_curves(sheet, variables, NULL, is_crowded);
}

// Each group of a fluid, such as a probe, has its own points and so its own legend.
static bool draw_groups(Sheet *sheet, ChosenVariables variables) {
    bool *is_drawn = ARENA_NEW(sheet->arena, bool, variables.count);
    size_t sections = 0;
    for (size_t i = 0; i < variables.count; i++) {
        if (is_drawn[i]) {
            continue;
        }
        if (!has_room(sheet, sections++)) {
            break;
        }
        const char *path = variables.items[i]->path;
        const size_t length = (size_t)(strrchr(path, '/') - path);
        ChosenVariables group = {0};
        for (size_t k = i; k < variables.count; k++) {
            if (!is_drawn[k] && strncmp(variables.items[k]->path, path, length + 1) == 0) {
                VECTOR_PUSH(sheet->arena, group, variables.items[k]);
                is_drawn[k] = true;
            }
        }
        if (!draw_curves(sheet, group, text_copy(sheet->arena, path, length), false)) {
            return false;
        }
    }
    return true;
}

// A sweep comes first, then strata, then scenarios. NO_AXIS asks for a histogram.
static int outcome_axis(const Sheet *sheet, const View *view) {
    const AxisSet free = view_axes(view) & ~axis_bit(view_axis(view, sheet->options->overlay));
    const AxisSet scenario = free & axis_bit(view_axis(view, "scenario"));
    const AxisSet sweeps = view_varying(view, free & view_study(view) & ~scenario);
    const AxisSet strata = view_varying(view, free & view_strata(view));
    if (sweeps || strata) {
        return view_longest(view, sweeps ? sweeps : strata);
    }
    if (sheet->options->kind == PLOT_OUTCOMES) {
        return scenario ? view_first(scenario) : view_last(free);
    }
    const bool has_replicas = view_count(view, axis_bit(view_axis(view, "replica"))) > 1;
    return view_count(view, scenario) > (has_replicas ? MOST_OVERLAID_HISTOGRAMS : 1)
               ? view_first(scenario)
               : NO_AXIS;
}

static bool draw_outcome(Sheet *sheet, Section *section, View *view) {
    const int named = abscissa_named(sheet, view);
    Parameters parameters = {0};
    if (named == NO_AXIS && !scatter_find_parameters(sheet, view, &parameters)) {
        return false;
    }
    if (parameters.count > 0) {
        return scatter_draw(sheet, section, view, &parameters);
    }
    const int along = named != NO_AXIS ? named : outcome_axis(sheet, view);
    if (along == NO_AXIS) {
        return histogram_draw(sheet, section, view);
    }
    const AxisSet others =
        view_study(view) & ~axis_bit(along) & ~axis_bit(view_axis(view, "scenario"));
    const bool is_surface =
        sheet->options->kind == PLOT_AUTO && !sheet->options->overlay && named == NO_AXIS &&
        view_count(view, axis_bit(view_longest(view, others))) > COLOUR_CATEGORIES;
    return is_surface ? maps_draw_table(sheet, section, view)
                      : curves_draw_outcome(sheet, section, view, along);
}

static bool draw_means(Sheet *sheet, ChosenVariables variables) {
    return sheet->options->places
               ? draw_views(sheet, variables, NULL, places_draw)
               : draw_views(sheet, variables, figure_add_section(&sheet->figure, NULL),
                            maps_draw_table);
}

static bool draw_arrays(Sheet *sheet, ChosenVariables arrays, PlotKind kind) {
    for (size_t i = 0; i < arrays.count && has_room(sheet, i); i++) {
        Section *section = figure_add_section(&sheet->figure, NULL);
        if (!(kind == PLOT_MAP ? particles_draw_mean : particles_draw)(sheet, section,
                                                                       arrays.items[i])) {
            return false;
        }
    }
    return true;
}

static bool draw_parameters(Sheet *sheet, ChosenVariables variables, PlotKind kind) {
    Section *section = figure_add_section(&sheet->figure, NULL);
    // Beside the series, four to a row keep them low.
    section->columns = kind == PLOT_AUTO && sheet->options->width >= 800 ? 4 : 0;
    return kind == PLOT_PAIRS
               ? posterior_draw_pairs(sheet, section, variables)
               : draw_views(sheet, variables, section,
                            kind == PLOT_TRACES ? posterior_draw_traces : posterior_draw_density);
}

static bool draw_source(Sheet *sheet, DataSource source, ChosenVariables variables, PlotKind kind) {
    switch (source) {
    case SOURCE_PREDICTED:
    case SOURCE_PATH:
        return draw_curves(sheet, variables, NULL, false);
    case SOURCE_PARAMETER:
    case SOURCE_MATCHED:
    case SOURCE_DERIVED:
        return draw_parameters(sheet, variables, kind);
    case SOURCE_LIKELIHOOD:
        return draw_views(sheet, variables, NULL, likelihood_draw);
    case SOURCE_SERIES:
        return kind == PLOT_MAP ? draw_means(sheet, variables) : draw_series(sheet, variables);
    case SOURCE_OUTCOME:
        return kind == PLOT_MAP
                   ? draw_means(sheet, variables)
                   : draw_views(sheet, variables, figure_add_section(&sheet->figure, NULL),
                                kind == PLOT_HISTOGRAM ? histogram_draw : draw_outcome);
    case SOURCE_PARTICLE:
        return draw_arrays(sheet, variables, kind);
    case SOURCE_DENSITY:
        return draw_views(sheet, variables, NULL, maps_draw_space);
    case SOURCE_TRANSFER:
        return draw_means(sheet, variables);
    default:
        return draw_groups(sheet, variables);
    }
}

static bool compose_figure(Sheet *sheet, const Catalogue *chosen, PlotKind kind) {
    Catalogue drawn = *chosen;
    if (kind == PLOT_PAIRS) { // outcomes pair with parameters
        for (size_t i = 0; i < chosen->of[SOURCE_DERIVED].count; i++) {
            VECTOR_PUSH(sheet->arena, drawn.of[SOURCE_PARAMETER],
                        chosen->of[SOURCE_DERIVED].items[i]);
        }
        drawn.of[SOURCE_DERIVED].count = 0;
    }
    for (DataSource source = 0; source < SOURCES; source++) {
        if (drawn.of[source].count > 0 && !draw_source(sheet, source, drawn.of[source], kind)) {
            return false;
        }
    }
    return true;
}

const char *const plot_kind_names[] = {"auto",  "series",    "histogram",  "outcomes",
                                       "map",   "particles", "predictive", "posterior",
                                       "pairs", "traces",    "likelihood", NULL};

static const char *describe_inference(const Sheet *sheet, const char *method) {
    ResultReader *reader = sheet->reader;
    const char *algorithm = result_reader_text(reader, "algorithm");
    const char *what = text_equal(algorithm, "mcmc")              ? "Posterior"
                       : text_equal(algorithm, "abc")             ? "Posterior by ABC"
                       : result_reader_text(reader, "profile")[0] ? "Profile likelihood"
                       : algorithm[0]                             ? "At the maximum likelihood"
                       : result_reader_count(reader, "exact")     ? "Exact likelihood"
                                                                  : "Particle filter";
    return text_format(sheet->arena, "%s, %s, seed %" PRIu64, what, method,
                       result_reader_count(reader, "seed"));
}

static const char *describe_run(const Sheet *sheet) {
    ResultReader *reader = sheet->reader;
    Arena *arena = sheet->arena;
    const char *description = wording_attribute(reader, "description", arena);
    const char *method = wording_attribute(reader, "method", arena);
    const uint64_t particles = result_reader_count(reader, "particles");
    const uint64_t replicas = result_reader_count(reader, "replicas");
    const char *work =
        sheet->is_inferred ? describe_inference(sheet, method)
        : particles        ? text_format(arena, "%s particles", text_count(particles).text)
        : replicas == 1 && text_equal(method, "ode")
            ? "Solved as an ODE"
            : text_format(arena, "%s replica%s, %s, seed %" PRIu64, text_count(replicas).text,
                          text_plural(replicas), method, result_reader_count(reader, "seed"));
    const size_t length = strlen(description);
    const char *stop = length == 0 ? "" : description[length - 1] == '.' ? " " : ". ";
    GivenTotal given;
    if (given_is_used(reader) && given_total(reader, &given, sheet->error)) {
        work = text_format(arena, "%s. Given %s, which %.3g%% met", work,
                           wording_attribute(reader, "given", arena), 100 * given.met / given.all);
    }
    return text_format(arena, "%s%s%s.", description, stop, work);
}

static bool check_named(const Sheet *sheet, const char *option, const char *name, bool is_used,
                        Words extra) {
    if (!name || is_used) {
        return true;
    }
    Words known = {0};
    for (size_t i = 0; i < sheet->selection.seen.count + extra.count; i++) {
        const char *other =
            i < extra.count ? extra.items[i] : sheet->selection.seen.items[i - extra.count];
        if (text_equal(other, name)) {
            error_record(sheet->error, STATUS_INPUT, (Place){0}, "%s %s has no use in this picture",
                         option, name);
            return error_hint(sheet->error, "choose another picture with --var or --kind");
        }
        if (!word_is_among(other, (const char *[]){"replica", "quantile", "chain", "draw", NULL})) {
            VECTOR_PUSH(sheet->arena, known, other);
        }
    }
    error_record(sheet->error, STATUS_INPUT, (Place){0}, "%s: these variables have no '%s'", option,
                 name);
    return selection_hint(name, "they have", known.items, known.count, sheet->error);
}

// An option that changed nothing is probably a mistake.
static bool check_options_used(const Sheet *sheet) {
    const PlotOptions *options = sheet->options;
    if ((options->slice || options->project) && !sheet->used_depth) {
        return error_set(sheet->error, STATUS_INPUT,
                         "%s needs particles or maps in three dimensions",
                         options->slice ? "--slice" : "--project");
    }
    return selection_check_used(&sheet->selection, sheet->error) &&
           check_named(sheet, "--against", options->against, sheet->used_against,
                       sheet->parameters) &&
           check_named(sheet, "--overlay", options->overlay, sheet->used_overlay,
                       (Words){(const char *[]){"variable"}, 1, 1});
}

static void finish_panel(Panel *panel, Arena *arena) {
    Axis *colours = panel->colours;
    if (colours && colours->ramp == RAMP_RISING && !colours->log &&
        fmin(-colours->low, colours->high) > 0.2 * fmax(-colours->low, colours->high)) {
        colours->ramp = RAMP_SIGNED;
    }
    Axis *x = panel->x;
    if (x->dated && fabs(x->low) < 1e6 && fabs(x->high) < 1e6) { // most ticks have no year
        const int first = date_from_day(x->origin + (int64_t)ceil(x->low)).year;
        const int last = date_from_day(x->origin + (int64_t)floor(x->high)).year;
        x->title = first >= last ? text_format(arena, "date (%d)", last)
                                 : text_format(arena, "date (%d to %d)", first, last);
    }
}

static void finish_figure(Sheet *sheet) {
    const PlotOptions *options = sheet->options;
    Figure *figure = &sheet->figure;
    if (options->title) {
        figure->title = text_equal(options->title, "none") ? "" : options->title;
    } else {
        figure->title = wording_attribute(sheet->reader, "model", sheet->arena);
        figure->subtitle = describe_run(sheet);
    }
    if (result_reader_text(sheet->reader, "algorithm")[0] &&
        !result_reader_count(sheet->reader, "converged")) {
        figure_add_footnote(figure, "The fit has NOT converged, so do not rely on it.");
    }
    for (size_t i = 0; i < figure->sections.count; i++) {
        Section *section = figure->sections.items[i];
        section->columns = options->columns ? options->columns : section->columns;
        for (size_t k = 0; k < section->panels.count; k++) {
            finish_panel(section->panels.items[k], sheet->arena);
        }
    }
}

static void report(const Sheet *sheet, const Catalogue *all, const Catalogue *chosen,
                   Picture *picture) {
    Arena *arena = sheet->arena;
    Map listed = {.arena = arena};
    for (DataSource source = 0; source < SOURCES; source++) {
        for (size_t i = 0; i < chosen->of[source].count; i++) {
            const char *name = chosen->of[source].items[i]->name;
            if (map_get_name(&listed, name) == MAP_ABSENT) {
                map_put_name(&listed, name, 0);
                VECTOR_PUSH(arena, picture->drawn, text_format(arena, "%s", name));
            }
        }
    }
    picture->notes = sheet->figure.footnotes;
    for (PlotKind kind = PLOT_AUTO + 1; kind < PLOT_KINDS; kind++) {
        const Catalogue suited = catalogue_of_kind(sheet, all, kind);
        if (catalogue_size(&suited) > 0) {
            VECTOR_PUSH(arena, picture->kinds, plot_kind_names[kind]);
        }
    }
}

static bool draw(Sheet *sheet, Picture *picture) {
    const PlotOptions *options = sheet->options;
    const PlotKind kind = options->places ? PLOT_MAP : options->kind;
    Catalogue all;
    Catalogue chosen;
    const char *result = result_reader_text(sheet->reader, "kind");
    sheet->is_fluid = text_equal(result, "fluid");
    sheet->is_inferred = text_equal(result, "fit") || text_equal(result, "filter");
    if (!selection_parse(options->choices.items, options->choices.count, sheet->reader,
                         sheet->arena, &sheet->selection, sheet->error) ||
        !given_require_some(sheet->reader, "draw", sheet->error) || !catalogue_read(sheet, &all) ||
        !catalogue_choose(sheet, &all, kind, &chosen) || !compose_figure(sheet, &chosen, kind) ||
        !check_options_used(sheet)) {
        return false;
    }
    finish_figure(sheet);
    report(sheet, &all, &chosen, picture);
    return render_figure(&sheet->figure, (double)options->width, (double)options->height,
                         &picture->svg, sheet->error);
}

bool plot_draw(ResultReader *reader, const PlotOptions *options, Arena *arena, Picture *picture,
               Error *error) {
    if (options->slice && options->project) {
        return error_set(error, STATUS_INPUT, "--slice and --project cannot be used together");
    }
    if (options->places && options->kind != PLOT_AUTO && options->kind != PLOT_MAP) {
        return error_set(error, STATUS_INPUT,
                         "--places draws a map, so it cannot go with --kind %s",
                         plot_kind_names[options->kind]);
    }
    *picture = (Picture){.svg.arena = arena};
    Sheet sheet = {arena, reader, .options = options, .figure.arena = arena, .error = error};
    return draw(&sheet, picture);
}
