#include "plot/plot.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/wording.h"
#include "base/date.h"
#include "base/map.h"
#include "chart/render.h"
#include "plot/compose.h"

const char *const plot_kind_names[] = {"auto", "series",    "histogram", "outcomes",
                                       "map",  "particles", NULL};

static const char *describe_run(const Sheet *sheet) {
    ResultReader *reader = sheet->reader;
    Arena *arena = sheet->arena;
    const char *description = wording_attribute(reader, "description", arena);
    const char *method = wording_attribute(reader, "method", arena);
    const uint64_t particles = result_reader_count(reader, "particles");
    const uint64_t replicas = result_reader_count(reader, "replicas");
    const char *work =
        particles ? text_format(arena, "%s particles", text_count(particles).text)
        : replicas == 1 && text_equal(method, "ode")
            ? "Solved as an ODE"
            : text_format(arena, "%s replica%s, %s, seed %" PRIu64, text_count(replicas).text,
                          text_plural(replicas), method, result_reader_count(reader, "seed"));
    const size_t length = strlen(description);
    const char *stop = length == 0 ? "" : description[length - 1] == '.' ? " " : ". ";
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
        if (!text_equal(other, "replica") && !text_equal(other, "quantile")) {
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
    for (size_t i = 0; i < figure->sections.count; i++) {
        Section *section = figure->sections.items[i];
        section->columns = options->columns;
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
    for (size_t i = 0; i < sheet->figure.footnotes.count; i++) {
        VECTOR_PUSH(arena, picture->notes, sheet->figure.footnotes.items[i]);
    }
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
    sheet->is_fluid = text_equal(result_reader_text(sheet->reader, "kind"), "fluid");
    if (!selection_parse(options->choices.items, options->choices.count, sheet->arena,
                         &sheet->selection, sheet->error) ||
        !catalogue_read(sheet, &all) || !catalogue_choose(sheet, &all, kind, &chosen) ||
        !compose_figure(sheet, &chosen, kind) || !check_options_used(sheet)) {
        return false;
    }
    finish_figure(sheet);
    report(sheet, &all, &chosen, picture);
    return render_figure(&sheet->figure, (double)options->width, (double)options->height,
                         &picture->svg, sheet->error);
}

bool plot_draw(const char *path, const PlotOptions *options, Arena *arena, Picture *picture,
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
    Sheet sheet = {arena, result_reader_open(path, error), .options = options,
                   .figure.arena = arena, .error = error};
    const bool drawn = sheet.reader && draw(&sheet, picture);
    result_reader_close(sheet.reader);
    return drawn;
}
