// Stands in for libFuzzer in an ordinary build: gives the target each file that is named.
#include <stdio.h>

#include "harness.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        Arena arena = {0};
        const Text bytes = harness_read(&arena, argv[i]);
        fprintf(stderr, "%s\n", argv[i]);
        LLVMFuzzerTestOneInput((const uint8_t *)text_string(&bytes), bytes.length);
        arena_free(&arena);
    }
    return 0;
}
