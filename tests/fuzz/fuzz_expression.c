// The input is an expression, whose length picks its place in a model, and the method.
#include <string.h>

#include "expr/syntax.h"
#include "harness.h"

enum { PARAMETER, INITIAL, RATE, STAY, CONDITION, COUNT, OUTPUT, OUTCOME, PLACES };
enum { METHODS = 4 };

static const char MODEL[] = "time: {start: 2020-03-01, end: 2020-03-09, unit: day}\n"
                            "dimensions: {age: [young, old]}\n"
                            "parameters:\n"
                            "  beta: 0.3\n"
                            "  gamma: uniform(0.1, 0.2)\n"
                            "  contact[age, age]: [[2, 0], [1, 3]]\n"
                            "  doses: {times: [0, 3], values: [1, 2], interpolate: linear}\n"
                            "  p[age]: %s\n"
                            "variables: {v: 1}\n"
                            "compartments:\n"
                            "  S[age]: 50\n"
                            "  I[age]: %s\n"
                            "  R[age]: 0\n"
                            "define:\n"
                            "  N[age]: S + I + R\n"
                            "transitions:\n"
                            "  infection[age]: {from: S, to: I, rate: %s}\n"
                            "  recovery[age]: {from: I, to: R, stages: 2, duration: %s}\n"
                            "events:\n"
                            "  alarm[age]: {when: %s, move: {from: S, to: R, count: %s}}\n"
                            "outputs:\n"
                            "  cases[age]: %s\n"
                            "outcomes:\n"
                            "  last[age]: %s\n";

static const char *quoted(Arena *arena, const char *text) {
    Text out = {.arena = arena};
    text_add(&out, "'");
    for (; *text; text++) {
        text_printf(&out, *text == '\'' ? "'%c" : "%c", *text);
    }
    text_add(&out, "'");
    return text_string(&out);
}

void fuzz(Input input) {
    const Source source = {"expression", input.bytes, strlen(input.bytes)};
    const Place start = {&source, 0};
    Error error = {0};
    syntax_parse_key(input.arena, input.bytes, start, &error);
    syntax_parse_side(input.arena, input.bytes, start, &error);
    if (!syntax_parse(input.arena, input.bytes, start, &error)) {
        harness_check_refusal(input.arena, &error);
        return;
    }
    const size_t place = input.size % PLACES;
    const char *at[PLACES] = {"1", "1", "S", "5", "I > 3", "1", "I", "1"};
    at[place] = quoted(input.arena, input.bytes);
    const char *model = text_format(input.arena, MODEL, at[PARAMETER], at[INITIAL], at[RATE],
                                    at[STAY], at[CONDITION], at[COUNT], at[OUTPUT], at[OUTCOME]);
    harness_write("model.yaml", model, strlen(model));
    const int method = (int)(input.size / PLACES % METHODS);
    harness_load_model(input.arena, &(ModelSettings){.method = method});
}
