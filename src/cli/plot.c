#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/utf8.h"
#include "chart/render.h"
#include "cli/terminal.h"
#include "input/file.h"
#include "plot/plot.h"
#include "result/staged.h"

typedef struct {
    PlotOptions plot;
    const char *output;
    bool quiet;
} Settings;

static const Option OPTIONS[] = {
    OPTION("plot", INCLUDE, Settings, plot, .table = plot_options),
    OPTION("output", TEXT, Settings, output, .letter = 'o', .value = "FILE",
           .help =
               "where to write the picture; - is standard output (default: sir.svg for sir.h5)"),
    OPTION("quiet", FLAG, Settings, quiet, .letter = 'q', .help = "print nothing but errors"),
    {0},
};

// Its first element is <svg>, after any declaration, comment or doctype.
static bool is_svg(const char *path) {
    char start[4096];
    file_peek(path, start, sizeof start);
    const char *at = start + (strncmp(start, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    for (;;) {
        at += strspn(at, " \t\r\n");
        if (at[0] != '<' || (at[1] != '?' && at[1] != '!')) {
            return strncmp(at, "<svg", 4) == 0 && at[4] && strchr(" \t\r\n>", at[4]);
        }
        const char *ending = strncmp(at, "<!--", 4) == 0 ? "-->" : ">";
        const char *end = strstr(at, ending);
        if (!end) {
            return false;
        }
        at = end + strlen(ending);
    }
}

// Whoever asks for a PNG would be surprised by SVG under that name.
static bool check_format(const char *path, Error *error) {
    static const char *const others[] = {".png", ".pdf", ".jpg", ".jpeg",
                                         ".eps", ".gif", ".tif", ".tiff"};
    static const char *const vectors[] = {".pdf", ".eps", NULL};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < COUNT_OF(others); i++) {
        if (strcasecmp(dot, others[i]) == 0) {
            error_record(error, STATUS_INPUT, (Place){0}, "plot writes SVG, not %s", dot);
            const char *format = word_is_among(dot, vectors) ? dot + 1 : "png";
            return error_hint(error,
                              "to get this format, convert the SVG: episim plot FILE -o - | "
                              "rsvg-convert -f %s -o picture.%s",
                              format, format);
        }
    }
    return true;
}

static const char *listed(Words names, Arena *arena) {
    enum { MOST_LISTED = 8 };
    return utf8_printable(arena, words_list(arena, names, MOST_LISTED));
}

static bool run(const Invocation *invocation, Error *error) {
    const Settings *settings = invocation->settings;
    // Only the user can choose a name whose picture is someone else's.
    const FileKind kind = {.name = "picture",
                           .opening = settings->output ? NULL : RENDER_OPENING,
                           .recognise = is_svg};
    Arena *arena = invocation->arena;
    const char *path = invocation->operands.items[0];
    const char *output =
        settings->output ? settings->output : text_format(arena, "%s.svg", file_stem(arena, path));
    PlotOptions options = settings->plot;
    options.has_paths = words_contain(invocation->given, "paths");
    Picture picture;
    const bool is_piped = text_equal(output, "-");
    ResultReader *reader = check_format(output, error) ? result_reader_open(path, error) : NULL;
    const bool is_drawn = reader && plot_draw(reader, &options, arena, &picture, error);
    result_reader_close(reader);
    if (!is_drawn || (!is_piped && !staged_write_text(output, &kind, picture.svg.bytes,
                                                      picture.svg.length, error))) {
        return false;
    }
    if (!settings->quiet) {
        terminal_note_if_edited(path);
    }
    for (size_t i = 0; !settings->quiet && i < picture.notes.count; i++) {
        terminal_note(utf8_printable(arena, picture.notes.items[i]));
    }
    if (is_piped) {
        fputs(text_string(&picture.svg), stdout);
    } else if (!settings->quiet) {
        printf("Wrote %s: %s\n", utf8_printable(arena, output), listed(picture.drawn, arena));
        if (invocation->given.count == 0) {
            printf("choose with --var, --select or --kind (%s)\n", listed(picture.kinds, arena));
        }
    }
    return true;
}

const Command plot_command = {
    .name = "plot",
    .operands = "FILE",
    .summary = "draw a result as SVG",
    .description =
        "Draws each series with its median, bands between its quantiles, and the paths of\n"
        "a few replicas. Each outcome is drawn as a histogram, or against the parameter\n"
        "of a sweep. Scenarios have different colours. Fluids and hosts are drawn as\n"
        "snapshots and maps. A fit is drawn as the data over what it predicts, and the\n"
        "posterior of each parameter over its prior.\n",
    .examples = "  episim plot sir.h5\n"
                "  episim plot sir.h5 --var S,I,R --overlay variable -o curves.svg\n"
                "  episim plot covid.h5 --var S --select age=0-4,75+ --select time=..2020-06-30\n"
                "  episim plot wave.h5 --kind map --var I\n"
                "  episim plot boarding_school.fit.h5 --kind pairs\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS,
    .settings_size = sizeof(Settings),
    .run = run,
};
