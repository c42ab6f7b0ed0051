// Applies one function, chosen by number, to arrays of arguments. The driver compiles this twice:
// as C with the scalar names, and for a device with the vector names. The numbers follow the lists
// in tests/maths_probe.py.

#ifdef __OPENCL_C_VERSION__
#define FORM(name) v##name
#else
#define FORM(name) name
#endif

#if PROBE_GROUP == 2
// These have no vector form, so a device takes them at the width 1.
KERNEL_BODY real probe(int which, ulong seed, word item, const real *x) {
    (void)seed;
    (void)item;
    switch (which) {
    case 0:
        return ep_log_poisson(x[0], x[1]);
    case 1:
        return ep_log_binomial(x[0], x[1], x[2]);
    case 2:
        return ep_log_negative_binomial(x[0], x[1], x[2]);
    case 3:
        return ep_log_beta_binomial(x[0], x[1], x[2], x[3]);
    default:
        return ep_log_rounded_normal(x[0], x[1], x[2]);
    }
}
#elif PROBE_GROUP == 1
// An attempt of rejection for p, the mean, a random word and a uniform: a count, or no number.
KERNEL_BODY FORM(real) probe_quick_attempt(const FORM(real) * x) {
    const FORM(real) whole = FORM(real_floor)(x[1]);
    const FORM(ep_quick_law) law = FORM(ep_quick_law_of)(
        FORM(real_narrow)(x[1]), FORM(real_narrow)(x[1] - whole), FORM(real_narrow)(x[0]));
    const FORM(ep_quick_proposal) proposal = FORM(ep_quick_propose)(law, FORM(real_to_bits)(x[2]));
    return whole + FORM(real_widen)(FORM(ep_quick_verdict)(law, proposal, FORM(real_narrow)(x[3])));
}

// Each item is a replica of its own.
KERNEL_BODY FORM(real) probe(int which, ulong seed, FORM(word) item, const FORM(real) * x) {
    FORM(RandomStream) stream = FORM(ep_stream)(seed, item, 3, 7);
    switch (which) {
    case 0:
        return FORM(ep_uniform)(&stream, x[0], x[1]);
    case 1:
        return FORM(ep_normal)(&stream, x[0], x[1]);
    case 2:
        return FORM(ep_lognormal)(&stream, x[0], x[1]);
    case 3:
        return FORM(ep_gamma)(&stream, x[0], x[1]);
    case 4:
        return FORM(ep_beta)(&stream, x[0], x[1]);
    case 5:
        return FORM(ep_exponential)(&stream, x[0]);
    case 6:
        return FORM(ep_poisson)(&stream, x[0]);
    case 7:
        return FORM(ep_binomial)(&stream, x[0], x[1]);
    case 8:
        return FORM(ep_negative_binomial)(&stream, x[0], x[1]);
    case 9:
        return FORM(ep_hypergeometric)(&stream, x[0], x[1], x[2]);
    case 10:
        FORM(ep_poisson)(&stream, x[1]);
        return FORM(ep_poisson)(&stream, x[0]);
    case 11:
        return FORM(ep_fine_uniform)(FORM(real_to_bits)(x[0]), FORM(real_to_bits)(x[1]));
    case 12:
        return FORM(ep_count_by_inversion)(x[0], x[1], x[2]);
    case 13:
        return FORM(real_widen)(FORM(ep_quick_inversion)(
            FORM(real_narrow)(x[0]), FORM(real_narrow)(x[1]), FORM(real_narrow)(x[2])));
    case 14:
        return probe_quick_attempt(x);
    case 15:
        return FORM(ep_count_exactly)(&stream, x[0], x[1], x[2]);
    default: {
        const FORM(ep_proposal) proposal = FORM(ep_count_proposal)(x[0], x[1], x[2], x[3]);
        return which == 16 ? proposal.count : proposal.chance;
    }
    }
}
#else
// Random words come and go in the bits of the reals.
KERNEL_BODY FORM(real) probe(int which, ulong seed, FORM(word) item, const FORM(real) * x) {
    (void)item;
    FORM(word) a = FORM(real_to_bits)(x[0]), b = FORM(real_to_bits)(x[1]);
    FORM(word) c = FORM(real_to_bits)(x[2]), d = FORM(real_to_bits)(x[3]);
    switch (which) {
    case 0:
        return FORM(ep_log)(x[0]);
    case 1:
        return FORM(ep_log10)(x[0]);
    case 2:
        return FORM(ep_log1p)(x[0]);
    case 3:
        return FORM(ep_exp)(x[0]);
    case 4:
        return FORM(ep_expm1)(x[0]);
    case 5:
        return FORM(ep_sin)(x[0]);
    case 6:
        return FORM(ep_cos)(x[0]);
    case 7:
        return FORM(ep_tanh)(x[0]);
    case 8:
        return FORM(ep_pow)(x[0], x[1]);
    case 9:
        return FORM(ep_mod)(x[0], x[1]);
    case 10:
        return FORM(ep_round)(x[0]);
    case 11:
        return FORM(ep_choice)(a, b);
    case 12:
        return FORM(ep_wait)(a, b);
    case 13:
    case 14: {
        FORM(real) waits[2];
        const FORM(RandomBlock) block = {{a, b, c, d}};
        FORM(ep_waits)(&block, 1, waits);
        return waits[which - 13];
    }
    default: {
        FORM(RandomBlock) block = FORM(ep_philox)(seed, a, b, c, d);
        return FORM(real_from_bits)(block.w[which - 15]);
    }
    }
}
#endif

#ifdef __OPENCL_C_VERSION__
// `in` holds four rows of `count` arguments, and `count` is a multiple of WIDTH.
__kernel void apply(int which, ulong seed, uint count, __global const real *in,
                    __global real *out) {
    size_t first = get_global_id(0) * WIDTH;
    if (first >= count) {
        return;
    }
    word items[WIDTH];
    for (int lane = 0; lane < WIDTH; lane++) {
        items[lane] = first + lane;
    }
    vreal x[4];
    for (size_t i = 0; i < 4; i++) {
        x[i] = vload_real(in + i * count + first);
    }
    vstore_real(probe(which, seed, vload_word(items), x), out + first);
}
#endif
