// The input is model.yaml. A line "#= NAME" starts another file, and the one called `options` holds
// the words of a command line, one on each line.
#include <stdlib.h>
#include <string.h>

#include "harness.h"

static const char DIVIDER[] = "\n#= ";

static Words split_lines(Arena *arena, const char *text, const char *end) {
    Words lines = {0};
    for (; text < end; text += strcspn(text, "\n") + 1) {
        VECTOR_PUSH(arena, lines, text_copy(arena, text, strcspn(text, "\n")));
    }
    return lines;
}

static Words unpack(Input input) {
    Words options = {0};
    const char *name = "model.yaml";
    for (const char *text = input.bytes;;) {
        const char *divider = strstr(text, DIVIDER);
        const char *end = divider ? divider : input.bytes + input.size;
        harness_write(name[0] ? name : "unnamed", text, (size_t)(end - text));
        options = text_equal(name, "options") ? split_lines(input.arena, text, end) : options;
        if (!divider) {
            return options;
        }
        text = divider + strlen(DIVIDER);
        const size_t length = text[0] == '.' ? 0 : strspn(text, "abcdefghijklmnopqrstuvwxyz_.");
        name = text_copy(input.arena, text, length < 99 ? length : 0);
        text += length + (text[length] == '\n');
    }
}

void fuzz(Input input) {
    ModelSettings settings = {0};
    Error error = {0};
    if (!options_parse(input.arena, model_options, unpack(input), &settings, &(Words){0},
                       &(Words){0}, &error)) {
        harness_check_refusal(input.arena, &error);
        return;
    }
    settings.samples = settings.samples ? "samples.csv" : NULL;
    setenv("EPISIM_FORM", input.size % 2 ? "tabled" : "auto", 1);
    harness_load_model(input.arena, &settings);
}
