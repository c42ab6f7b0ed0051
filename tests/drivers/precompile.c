// Compiles the kernels of runs that tests are about to start, which then find them in the cache.
// PoCL spends a second on its own library in each process that compiles, and this one pays it once.
//
// A request is a list of words that each end in a NUL, the last being empty: the run's folder, then
// NAME=VALUE for each variable to set, then its model and options. The answer is a newline, also
// when the run is going to be refused: reporting that is left to the run.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/job.h"

// False at the end of the input.
static bool read_request(Arena *arena, Words *words) {
    char *word = NULL;
    size_t room = 0;
    ssize_t length = 0;
    while ((length = getdelim(&word, &room, '\0', stdin)) > 1) {
        VECTOR_PUSH(arena, *words, text_copy(arena, word, (size_t)length - 1));
    }
    free(word);
    return length == 1 && words->count > 0;
}

// Returns the words that follow the folder and the variables.
static Words enter(Arena *arena, Words request) {
    size_t at = 1;
    for (; at < request.count && strncmp(request.items[at], "EPISIM_", 7) == 0; at++) {
        const char *word = request.items[at], *sign = strchr(word, '=');
        setenv(text_copy(arena, word, (size_t)(sign - word)), sign + 1, true);
    }
    const bool entered = chdir(request.items[0]) == 0;
    return (Words){.items = request.items + at, .count = entered ? request.count - at : 0};
}

static void compile(Arena *arena, Words words, Device *device) {
    RunSettings settings = {0};
    Words operands = {0};
    JobRequest request = {.arena = arena, .world = &(Workers){.link.count = 1}};
    Error error = {0};
    Job job = {0};
    if (!options_parse(arena, run_options, words, &settings, &operands, &request.given, &error) ||
        operands.count != 1) {
        return;
    }
    request.path = operands.items[0];
    if (job_prepare(request, &settings.job, &job, &error) && job.simulation.plan) {
        const Simulation *simulation = &job.simulation;
        program_build(
            device, shard_source(device_info(device), simulation->plan, &simulation->options).text,
            &error);
    }
    job_close(&job);
}

int main(void) {
    Device *device = device_acquire(NULL, PRECISION_DOUBLE, NULL, &(Error){0});
    if (device && !device_is_pocl(device_info(device))) {
        device_close(device);
        device = NULL;
    }
    for (bool more = true; more;) {
        Arena arena = {0};
        Words request = {0};
        more = read_request(&arena, &request);
        if (more && device) {
            compile(&arena, enter(&arena, request), device);
        }
        arena_free(&arena);
        more = more && puts("") >= 0 && fflush(stdout) == 0;
    }
    device_close(device);
    return 0;
}
