// The input is a result file. Most of its structure has checksums, so this reaches the rest: the
// values, the heap and the indices of chunks.
#include "harness.h"

void fuzz(Input input) {
    harness_write("a.h5", input.bytes, input.size);
    harness_read_result(input.arena, "a.h5", "a.h5", 0);
}
