#include "ensemble/selftest.h"

#include "base/embedded.h"
#include "codegen/prelude.h"
#include "device/cache.h"
#include "ensemble/selftest_single.h"
#include "maths/portable.h"

#include "selftest.cl"

enum { CASES = 256, VECTOR_LANES = 4 };
static const uint64_t SEED = 0x243F6A8885A308D3U;

static const char *const FAULTS[CHECK_COUNT] = {
    [CHECK_PHILOX] = "its random numbers differ from Random123's",
    [CHECK_CONTRACTION] = "it does not round a product before adding to it",
    [CHECK_FMA] = "its fma is not correctly rounded",
    [CHECK_ORDER] = "it reorders sums",
    [CHECK_DIVIDE] = "its division is not correctly rounded",
    [CHECK_SQRT] = "its square root is not correctly rounded",
    [CHECK_DENORMALS] = "it flushes denormal numbers to zero",
    [CHECK_NAN] = "it compares NaN wrongly",
    [CHECK_LOG] = "its logarithms differ from the host's",
    [CHECK_EXP] = "its exponentials differ from the host's",
    [CHECK_WAIT] = "its waiting times differ from the host's",
    [CHECK_MEAN_WAIT] = "its reciprocals differ from the host's",
};

typedef uint64_t Answers[CHECK_COUNT];

bool selftest_waives_denormals(const DeviceInfo *info, Precision precision) {
    return precision == PRECISION_SINGLE && !info->single_denormals;
}

static bool ask_device(Device *device, const char *source, int width, Answers *table,
                       Error *error) {
    const size_t bytes = CASES * sizeof *table;
    Program *program = program_build(device, source, error);
    Kernel *kernel = program ? program_kernel(program, "selftest", error) : NULL;
    Buffer *buffer = kernel ? buffer_upload(device, table, bytes, error) : NULL;
    const bool answered =
        buffer &&
        kernel_launch(kernel, CASES / (size_t)width, 1,
                      ARGUMENTS(argument_ulong(SEED), argument_buffer(buffer)), error) &&
        buffer_read(buffer, 0, bytes, table, error);
    buffer_release(buffer);
    return answered;
}

// Names the earliest check that fails, since the later ones build on it.
static bool mark(Arena *arena, const DeviceInfo *info, Precision precision, Answers *given,
                 Error *error) {
    Answers *right = ARENA_NEW(arena, Answers, CASES);
    for (uint32_t i = 0; i < CASES; i++) {
        if (precision == PRECISION_SINGLE) {
            selftest_single_answer(SEED, i, right[i]);
        } else {
            selftest_answer(SEED, i, right[i]);
        }
    }
    for (int check = 0; check < CHECK_COUNT; check++) {
        const bool waived = check == CHECK_DENORMALS && selftest_waives_denormals(info, precision);
        for (size_t i = 0; i < CASES && !waived; i++) {
            if (given[i][check] != right[i][check]) {
                error_record(error, STATUS_FAILURE, (Place){0},
                             "%s fails the self-test in %s precision: %s", info->name,
                             precision_name(precision), FAULTS[check]);
                return error_hint(error, "its results could not be trusted; update its driver, or "
                                         "use another device or precision");
            }
        }
    }
    return true;
}

bool selftest_run(Device *device, Precision precision, Error *error) {
    const DeviceInfo *info = device_info(device);
    const int width = info->float_width >= VECTOR_LANES ? VECTOR_LANES : 1;
    Arena arena = {0};
    Text source = {.arena = &arena};
    prelude_add(&source, precision, width, PRELUDE_MATHS);
    text_add(&source, embedded_kernel("selftest.cl"));
    const CacheEntry pass = cache_entry(&arena, info, "self-test passed", text_string(&source));
    bool passed = cache_read(&pass).data != NULL;
    if (!passed) {
        Answers *given = ARENA_NEW(&arena, Answers, CASES);
        passed = ask_device(device, text_string(&source), width, given, error) &&
                 mark(&arena, info, precision, given, error);
        if (passed) {
            cache_write(&pass, (Bytes){"", 0});
        }
    }
    arena_free(&arena);
    return passed;
}
