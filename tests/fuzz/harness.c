#include "harness.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/compare/compare.h"
#include "analysis/export/export.h"
#include "analysis/summary/summary.h"
#include "job/job.h"
#include "plot/plot.h"
#include "result/dataset.h"

// The linker puts this in the place of file_resolve, so that an input reads only its own files.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
const char *__wrap_file_resolve(Arena *arena, const char *path, Place named_at) {
    (void)named_at;
    const char *slash = strrchr(path, '/');
    return text_format(arena, "%s", slash ? slash + 1 : path);
}

Text harness_read(Arena *arena, const char *path) {
    Text bytes = {.arena = arena};
    FILE *file = fopen(path, "rb");
    harness_require(file, "a file can be read");
    for (char chunk[4096]; !feof(file) && !ferror(file);) {
        text_add_bytes(&bytes, chunk, fread(chunk, 1, sizeof chunk, file));
    }
    fclose(file);
    return bytes;
}

void harness_write(const char *name, const char *bytes, size_t size) {
    FILE *file = fopen(name, "wb");
    harness_require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0,
                    "a file can be written");
}

void harness_check_refusal(Arena *arena, const Error *error) {
    harness_require(error->status == STATUS_INPUT, "a refusal blames the input");
    harness_require(error->message[0], "a refusal has a cause");
    error_describe(error, "error", &(Text){.arena = arena});
}

void harness_load_model(Arena *arena, const ModelSettings *settings) {
    Job job = {0};
    Error error = {0};
    if (job_load((JobRequest){.arena = arena, .path = "model.yaml"}, settings, &job, &error)) {
        job_describe(&job, false, &(Text){.arena = arena});
        job_describe(&job, true, &(Text){.arena = arena});
    } else {
        harness_check_refusal(arena, &error);
    }
    job_close(&job);
}

static bool take_some(void *written, const char *bytes, size_t length, Error *error) {
    (void)bytes;
    *(size_t *)written += length;
    return *(size_t *)written < 10000 || error_set(error, STATUS_INPUT, "that is enough");
}

static void export_groups(Arena *arena, const char *path) {
    static const char *const groups[] = {NULL, "outcomes", "parameters", "VTKHDF"};
    Error error = {0};
    ResultReader *reader = result_reader_open(path, &error);
    for (size_t i = 0; reader && i < COUNT_OF(groups); i++) {
        const ExportRequest request = {.group = groups[i], .wide = i % 2};
        Export *export = export_prepare(reader, &request, arena, &error);
        if (!export || !export_write(export, (CsvSink){take_some, &(size_t){0}}, &error)) {
            harness_check_refusal(arena, &error);
        }
    }
    result_reader_close(reader);
}

void harness_read_result(Arena *arena, const char *path, const char *other, size_t choice) {
    Text out = {.arena = arena};
    Json json = {.text = &out};
    Comparison comparison;
    Dataset dataset;
    Error error = {0};
    json_begin_object(&json, NULL);
    ResultReader *reader = result_reader_open(path, &error);
    if (!reader || !summary_describe(reader, true, &out, &error) ||
        !summary_encode(reader, &json, &error)) {
        harness_check_refusal(arena, &error);
    }
    ResultReader *second = reader ? result_reader_open(other, &error) : NULL;
    if (second && compare_results(reader, second, 0, arena, &comparison, &error)) {
        compare_describe(&comparison, &out);
        compare_encode(&comparison, &json);
    } else {
        harness_check_refusal(arena, &error);
    }
    result_reader_close(reader);
    result_reader_close(second);
    export_groups(arena, path);
    const PlotOptions options = {.kind = choice % PLOT_KINDS, .width = 800};
    reader = result_reader_open(path, &error);
    const bool is_drawn = reader && plot_draw(reader, &options, arena, &(Picture){0}, &error);
    result_reader_close(reader);
    if (!is_drawn) {
        harness_check_refusal(arena, &error);
    }
    if (!dataset_read(path, "mean/I", 1 << 20, (Place){0}, arena, &dataset, &error)) {
        harness_check_refusal(arena, &error);
    }
}

static void remove_files(void) {
    DIR *folder = opendir(".");
    harness_require(folder, "the working folder can be listed");
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        unlink(entry->d_name);
    }
    closedir(folder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    char home[4096];
    const char *folder = file_make_scratch_folder(&arena, &(Error){0});
    harness_require(folder && getcwd(home, sizeof home) && chdir(folder) == 0,
                    "there is a scratch folder");
    fuzz((Input){&arena, text_copy(&arena, (const char *)data, size), size, home});
    remove_files();
    harness_require(chdir(home) == 0 && rmdir(folder) == 0, "the scratch folder can be removed");
    arena_free(&arena);
    return 0;
}
