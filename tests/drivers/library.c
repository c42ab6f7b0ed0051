// Uses libepisim from start to finish again and again, and says what each use left behind.
//
//   library repeat TIMES MODEL [OPTION VALUE]...
//   library starve STRIDE MODEL [OPTION VALUE]...
//
// To starve, it fails the library's first allocation, then the one STRIDE later, and so on until a
// use needs fewer. Each line has the status, the blocks still allocated, the open files, the bytes
// in the heap, and the error. If the variable SAVE_AS names a file, each result is saved there.
// In place of a model and its options, the word "commands" goes through the commands in memory.
#include <dirent.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "episim.h"

static atomic_long until_failure, blocks;

// The linker sends the library's calls here.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);

void *__wrap_calloc(size_t count, size_t size) {
    if (--until_failure == 0) {
        return NULL;
    }
    blocks++;
    return __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size) {
    return --until_failure == 0 ? NULL : __real_realloc(block, size);
}

void __wrap_free(void *block) {
    blocks -= block != NULL;
    __real_free(block);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static int open_files(void) {
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    while (folder && readdir(folder)) {
        count++;
    }
    return folder && closedir(folder) == 0 ? count : -1;
}

static int read_everything(const EpisimResult *result) {
    int status = episim_result_attribute(result, "device", NULL);
    const char *variable = NULL;
    for (size_t i = 0; !status && (variable = episim_result_list(result, i)); i++) {
        size_t count = 0;
        double last = 0;
        status = episim_result_shape(result, variable, NULL, &count, NULL);
        if (!status && count > 0) {
            status = episim_result_read(result, variable, count - 1, 1, &last);
        }
    }
    return status;
}

static int use(char **words) {
    EpisimModel *model = NULL;
    EpisimResult *result = NULL;
    int status = episim_model_load(*words++, &model);
    for (; !status && words[0]; words += 2) {
        status = episim_model_option(model, words[0], words[1]);
    }
    status = status ? status : episim_run(model, NULL, NULL, &result);
    episim_model_free(model);
    status = status ? status : read_everything(result);
    status = status || !getenv("SAVE_AS") ? status : episim_result_save(result, getenv("SAVE_AS"));
    episim_result_free(result);
    return status;
}

static const char MODEL[] = "time: {start: 2020-03-01, end: 2020-03-03}\n"
                            "dimensions: {age: [young, old]}\n"
                            "parameters: {'gamma[age]': {file: rates.csv}}\n"
                            "compartments: {'I[age]': 5}\n"
                            "transitions: {'recovery[age]': {from: I, per_capita: gamma}}\n";
static const EpisimAxis AGES = {
    .name = "age", .size = 2, .labels = (const char *[]){"old", "young"}};
static const double RATES[] = {0.5, 0.25};

// Each of these steps does nothing after a failure.
#define THEN(call) (status = status ? status : (call))

static int report_on(const EpisimModel *model, const EpisimResult *result, const char *command) {
    EpisimOptions *options = NULL;
    EpisimTable *table = NULL;
    char *text = NULL;
    int status = episim_options_create(command, &options);
    THEN(strcmp(command, "check") == 0
             ? episim_model_describe(model, options, NULL, NULL, &text)
             : episim_result_describe(result, options, NULL, NULL, &text));
    THEN(strcmp(command, "export") == 0 ? episim_result_table(result, options, NULL, NULL, &table)
                                        : 0);
    episim_table_free(table);
    episim_text_free(text);
    episim_options_free(options);
    return status;
}

static int step_through(const EpisimModel *model, const EpisimOptions *options) {
    EpisimSimulation *simulation = NULL;
    EpisimOptions *change = NULL;
    double counts[4] = {0};
    int status = episim_simulation_open(model, options, NULL, NULL, &simulation);
    THEN(episim_simulation_read(simulation, "I", counts, 4));
    THEN(episim_simulation_write(simulation, "I", counts, 4));
    THEN(episim_options_create("run", &change));
    THEN(episim_options_array(change, "gamma", &AGES, 1, RATES));
    THEN(episim_simulation_change(simulation, change));
    episim_options_free(change);
    THEN(episim_simulation_advance(simulation, 1, NULL, NULL));
    episim_simulation_free(simulation);
    return status;
}

static int use_commands(void) {
    EpisimOptions *data = NULL, *options = NULL;
    EpisimModel *model = NULL;
    EpisimResult *result = NULL, *forecast = NULL;
    int status = episim_options_create(NULL, &data);
    THEN(episim_options_file(data, "rates.csv", "age,rate\nyoung,1\nold,2\n"));
    THEN(episim_model_open("model.yaml", MODEL, data, &model));
    episim_options_free(data);
    THEN(episim_options_create("run", &options));
    THEN(episim_options_add(options, "replicas", "2"));
    THEN(step_through(model, options));
    THEN(episim_options_add(options, "keep_state", "true"));
    THEN(episim_model_perform(model, options, NULL, NULL, &result));
    for (const char **next = (const char *[]){"check", "show", "plot", "export", NULL}; *next;
         next++) {
        THEN(report_on(model, result, *next));
    }
    THEN(episim_options_result(options, "earlier", result));
    episim_result_free(result);
    THEN(episim_options_add(options, "start_from", "earlier"));
    THEN(episim_options_add(options, "set", "time.end=2020-03-05"));
    THEN(episim_model_perform(model, options, NULL, NULL, &forecast));
    episim_options_free(options);
    episim_model_free(model);
    episim_result_free(forecast);
    return status;
}

static int use_and_report(char **words, long failing) {
    until_failure = failing;
    const int status = strcmp(words[0], "commands") == 0 ? use_commands() : use(words);
    const struct mallinfo2 heap = mallinfo2();
    printf("%d %ld %d %zu %s\n", status, (long)blocks, open_files(), heap.uordblks + heap.hblkhd,
           status ? episim_error() : "-");
    return status;
}

int main(int argc, char **argv) {
    if (argc < 4) {
        return 2;
    }
    const long number = strtol(argv[2], NULL, 10);
    const bool starves = strcmp(argv[1], "starve") == 0;
    int status = use_and_report(argv + 3, 0);
    for (long i = 1; !starves && i < number; i++) {
        status = use_and_report(argv + 3, 0);
    }
    for (long failing = 1; starves && until_failure <= 0; failing += number) {
        status = use_and_report(argv + 3, failing);
    }
    return status;
}
