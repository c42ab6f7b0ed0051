// One case of the self-test. The host includes this file as C to learn the right answers.

enum {
    CHECK_PHILOX,
    CHECK_CONTRACTION,
    CHECK_FMA,
    CHECK_ORDER,
    CHECK_DIVIDE,
    CHECK_SQRT,
    CHECK_DENORMALS,
    CHECK_NAN,
    CHECK_LOG,
    CHECK_EXP,
    CHECK_WAIT,
    CHECK_MEAN_WAIT,
    CHECK_COUNT
};

#ifndef __OPENCL_C_VERSION__
#define vep_log ep_log
#define vep_exp ep_exp
#define vep_waits ep_waits
#define vep_mean_wait ep_mean_wait
#endif

// A number in [1, 2) with a random fraction.
static inline vreal selftest_operand(vword high, vword low) {
    vword bits = BY_PRECISION((high << 20) ^ low, high ^ low);
    return vreal_from_bits((bits & ~(SIGN_BIT | EXPONENT_FIELD)) | ONE_BITS);
}

// The operands come from the seed, so no compiler can work the answers out in advance.
static OUTLINED void selftest_answer(ulong seed, vword index, vword *answers) {
    vRandomBlock block = vep_philox(seed, index, ~index, index << 16, index + 1);
    vreal a = selftest_operand(block.w[0], block.w[1]);
    vreal b = selftest_operand(block.w[2], block.w[3]);
    vreal c = selftest_operand(block.w[1], block.w[2]);
    vreal not_a_number = vreal_from_bits(vreal_to_bits(a) | real_to_bits(REAL_NAN));
    answers[CHECK_PHILOX] = block.w[0] ^ block.w[1] ^ block.w[2] ^ block.w[3];
    answers[CHECK_CONTRACTION] = vreal_to_bits(b * c - a);
    answers[CHECK_FMA] = vreal_to_bits(fma(a, b, -c));
    answers[CHECK_ORDER] = vreal_to_bits((a + b) - b);
    answers[CHECK_DIVIDE] = vreal_to_bits(a / b);
    answers[CHECK_SQRT] = vreal_to_bits(sqrt(a + c - REAL(1.5)));
    answers[CHECK_DENORMALS] = vreal_to_bits(a * REAL_MIN * REAL(0.125) * b);
    answers[CHECK_NAN] = vreal_to_bits(not_a_number >= REAL(0.0) ? a : b);
    answers[CHECK_LOG] = vreal_to_bits(vep_log(a - REAL(0.999)));
    answers[CHECK_EXP] = vreal_to_bits(vep_exp((a - b) * REAL(40.0)));
    vreal waits[2];
    vep_waits(&block, 1, waits);
    answers[CHECK_WAIT] = vreal_to_bits(waits[0]) + vreal_to_bits(waits[1]);
    // Numbers just under a power of two are the hardest to invert.
    vword ones = (vword) ~(SIGN_BIT | EXPONENT_FIELD) >> (index & 31) << (index & 31);
    answers[CHECK_MEAN_WAIT] =
        vreal_to_bits(vep_mean_wait(vreal_from_bits(vreal_to_bits(a) | ones)));
}

#ifdef __OPENCL_C_VERSION__
// Fills table[case][check].
kernel void selftest(ulong seed, global ulong *table) {
    size_t first = get_global_id(0) * WIDTH;
    word lanes[WIDTH];
    for (int lane = 0; lane < WIDTH; lane++)
        lanes[lane] = first + lane;
    vword answers[CHECK_COUNT];
    selftest_answer(seed, vload_word(lanes), answers);
    for (int check = 0; check < CHECK_COUNT; check++) {
        vstore_word(answers[check], lanes);
        for (int lane = 0; lane < WIDTH; lane++)
            table[(first + lane) * CHECK_COUNT + check] = lanes[lane];
    }
}
#endif
