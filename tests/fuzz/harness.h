// What the fuzz targets share.
#ifndef EPISIM_TESTS_FUZZ_HARNESS_H
#define EPISIM_TESTS_FUZZ_HARNESS_H

#include <stdio.h>
#include <stdlib.h>

#include "job/settings.h"

// One input, in an empty working folder.
typedef struct {
    Arena *arena;
    const char *bytes; // followed by a NUL
    size_t size;
    const char *home; // where the program was started, which is the top of the repository
} Input;

// Each target defines this. Refusing an input is fine; crashing, leaking or hanging is not.
void fuzz(Input input);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void harness_require(bool holds, const char *claim) {
    if (!holds) {
        fprintf(stderr, "not so: %s\n", claim);
        abort();
    }
}

Text harness_read(Arena *arena, const char *path);
void harness_write(const char *name, const char *bytes, size_t size);
// A refusal must have a status and a cause, and be printable.
void harness_check_refusal(Arena *arena, const Error *error);
// Takes model.yaml as far as `episim check` and `episim run` go without a device.
void harness_load_model(Arena *arena, const ModelSettings *settings);
// Does with a result what the commands do. `other` is compared with it, and `choice` picks a plot.
void harness_read_result(Arena *arena, const char *path, const char *other, size_t choice);

#endif
