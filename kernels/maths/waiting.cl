// The two draws of an exact event, from two 32-bit random words: the inner loop of the simulator.
// Written once for scalars and vectors: see codegen/prelude.h.

// The sum of coefficients[i * stride] * x^i over i < count.
static inline INLINED real ep_polynomial(real x, TABLE_POINTER coefficients, int count,
                                         int stride) {
    real sum = coefficients[(count - 1) * stride];
    UNROLLED
    for (int i = count - 2; i >= 0; i--) {
        sum = fma(sum, x, (real)coefficients[i * stride]);
    }
    return sum;
}

// The power of two that takes a normal, positive x into about [1/sqrt(2), sqrt(2)], as bits.
static inline INLINED word ep_centring_bits(real x) {
    const WORD_TYPE from = ONE_BITS + ROOT_HALF_BITS + ((WORD_TYPE)1 << FRACTION_BITS) - 1;
#if HALVES
    const uint high = (uint)(from >> 32) - halves_split(real_to_bits(x)).y;
    return halves_join(0, high & (uint)(EXPONENT_FIELD >> 32));
#else
    return (from - real_to_bits(x)) & EXPONENT_FIELD;
#endif
}

// A wait is `halvings` - log(1 + f).
typedef struct {
    real f, halvings;
} RandomWait;

// ep_choice(a, b) is uniform on [0, 1), and ep_wait(a, b) is exponential with mean 1 and never 0.
// The choice takes its leading 32 bits from a and the wait from b, so the two are independent down
// to one part in 2^32. Each goes on with the low 20 bits of the other word, to resolve rare things.
// ep_share(a, b, total) is the choice times the total, and is less than a normal total.
// ep_wait_table approximates log(1 + f) / f for f in [-0.2929, 0.4143].
#define WAIT_TERMS BY_PRECISION(11, 9)
#if SINGLE

// From mpmath.chebyfit.
CONSTANT scalar ep_wait_table[] = {0.999999974f,  -0.499999964f, 0.33334194f,
                                   -0.250013473f, 0.199559033f,  -0.165781005f,
                                   0.149778543f,  -0.142686011f, 0.0853107517f};

static inline INLINED real ep_choice(word a, word b) {
    (void)b;
    return real_from_small(a >> 8) * 0x1p-24f;
}

static inline INLINED real ep_share(word a, word b, real total) {
    return ep_choice(a, b) * total;
}

// A float cannot hold a uniform near 1, so there we convert its distance from 1.
static inline INLINED RandomWait ep_split_wait(word a, word b) {
    word flip = 0U - (b >> 31);
    real low = real_from_small((a ^ flip) & 0xFFFFFU) + 0.5f;
    real distance = fma(low, (real)0x1p-52f, real_from_small(b ^ flip) * 0x1p-32f);
    real origin = real_from_bits(flip & ONE_BITS);
    real offset = real_from_bits(real_to_bits(distance) | (flip & SIGN_BIT));
    word centring = ep_centring_bits(origin + offset);
    real scale = real_from_bits(centring);
    real f = fma(offset, scale, fma(origin, scale, (real)-1.0f));
    real halvings = real_from_small(centring - ONE_BITS) * (LN2 * 0x1p-23f);
    return (RandomWait){f, halvings};
}

#else

// A minimax fit in which each coefficient after the first was rounded in turn to 21 bits, which a
// GPU holds inside an instruction, and the rest fitted again.
CONSTANT scalar ep_wait_table[] = {0x1.00000002c6199p+0, -0x1p-1,       0x1.55554p-2, -0x1.fffffp-3,
                                   0x1.99a6dp-3,         -0x1.5561cp-3, 0x1.231d7p-3, -0x1.fb775p-4,
                                   0x1.e7835p-4,         -0x1.e19fdp-4, 0x1.1701dp-4};

// The number whose exponent is given and whose fraction is `high` followed by 20 bits of `low`.
static inline INLINED real ep_with_fraction(ulong exponent_bits, word high, word low) {
#if HALVES
    return real_from_bits(halves_join((uint)high << 20 | ((uint)low & 0xFFFFFU),
                                      halves_shift((uint)high, (uint)(exponent_bits >> 52), 12)));
#else
    return real_from_bits(exponent_bits | high << 20 | (low & 0xFFFFFUL));
#endif
}

static inline INLINED real ep_choice(word a, word b) {
    return ep_with_fraction(ONE_BITS, a, b) - 1.0;
}

static inline INLINED real ep_share(word a, word b, real total) {
    return fma(ep_with_fraction(ONE_BITS, a, b), total, -total);
}

// (52 bits + 1/2) / 2^52, times 2^power.
static inline INLINED real ep_open_uniform(word a, word b, int power) {
    const ulong bits = (ulong)(EXPONENT_BIAS + power) << FRACTION_BITS;
    return ep_with_fraction(bits, b, a) - as_double(bits - 1);
}

// A uniform u = (1 + f) / 2^k gives the wait k log(2) - log(1 + f). Converting k from an integer is
// slow on every device. Instead we centre u / 2, which takes the exponent field 1024 + k; seven
// places to the right, those bits spell 2^-1015 (1 + k / 128).
static inline INLINED RandomWait ep_split_half(real half_u) {
    word centring = ep_centring_bits(half_u);
    real f = fma(half_u, real_from_bits(centring), (real)-1.0);
    real halvings = fma(real_from_bits(centring >> 7), (real)(LN2 * 0x1p1022), (real)(LN2 * -128));
    return (RandomWait){f, halvings};
}

static inline INLINED RandomWait ep_split_wait(word a, word b) {
    return ep_split_half(ep_open_uniform(a, b, -1));
}

#endif

static inline INLINED real ep_wait(word a, word b) {
    RandomWait wait = ep_split_wait(a, b);
    return fma(-wait.f, ep_polynomial(wait.f, ep_wait_table, WAIT_TERMS, 1), wait.halvings);
}

// Works out several waits side by side, so that their chains of operations overlap on a CPU.
static inline INLINED void ep_join_waits(const RandomWait *parts, int count, real *waits) {
    UNROLLED
    for (int k = 0; k < count; k++) {
        waits[k] = ep_wait_table[WAIT_TERMS - 1];
    }
    UNROLLED
    for (int i = WAIT_TERMS - 2; i >= 0; i--) {
        UNROLLED
        for (int k = 0; k < count; k++) {
            waits[k] = fma(waits[k], parts[k].f, (real)ep_wait_table[i]);
        }
    }
    UNROLLED
    for (int k = 0; k < count; k++) {
        waits[k] = fma(-parts[k].f, waits[k], parts[k].halvings);
    }
}

// ep_waits makes two waits from each of a few blocks.
#define MOST_BLOCKS_AT_ONCE BY_PRECISION(4, 2)
#if SINGLE

static inline INLINED void ep_waits(const RandomBlock *blocks, int count, real *waits) {
    RandomWait parts[2 * MOST_BLOCKS_AT_ONCE];
    UNROLLED
    for (int k = 0; k < count; k++) {
        parts[2 * k] = ep_split_wait(blocks[k].w[0], blocks[k].w[1]);
        parts[2 * k + 1] = ep_split_wait(blocks[k].w[2], blocks[k].w[3]);
    }
    ep_join_waits(parts, 2 * count, waits);
}

#else

// Uniform on (1, 2). It leads with the low bits of the exclusive or of all four words, and those
// are independent of any three.
static inline INLINED real ep_cut(const word *w) {
    const word three = w[0] ^ w[1] ^ w[2];
#if HALVES
    return real_from_bits(
        halves_join((uint)three | 1, ((uint)(three ^ w[3]) & 0xFFFFFU) | ONE_BITS >> 32));
#else
    return real_from_bits(((three ^ w[3]) & 0xFFFFFUL) << 32 | three | (ONE_BITS | 1));
#endif
}

// Two waits take one logarithm. That of a product of two uniforms is the sum of two exponentials,
// and a third uniform cuts such a sum into independent ones (Devroye, 1986).
static inline INLINED void ep_waits(const RandomBlock *blocks, int count, real *waits) {
    RandomWait parts[MOST_BLOCKS_AT_ONCE];
    real sums[MOST_BLOCKS_AT_ONCE];
    UNROLLED
    for (int k = 0; k < count; k++) {
        const word *w = blocks[k].w;
        parts[k] = ep_split_half(ep_open_uniform(w[0], w[1], -1) * ep_open_uniform(w[2], w[3], 0));
    }
    ep_join_waits(parts, count, sums);
    UNROLLED
    for (int k = 0; k < count; k++) {
        waits[2 * k] = fma(ep_cut(blocks[k].w), sums[k], -sums[k]);
        waits[2 * k + 1] = sums[k] - waits[2 * k];
    }
}

#endif

// 1 / |rate|, correctly rounded, but without the rate's last bit. For a rate that is 0, subnormal,
// or at least 2^1022, devices differ: the first two give NaN or at least 2^1022.
static inline INLINED real ep_mean_wait(real rate) {
    real x = real_from_bits(real_to_bits(rate) & ~(SIGN_BIT | 1));
#if HALVES
    // NVIDIA's division would branch to a routine for extreme numbers. The last step here rounds
    // correctly unless every bit of x is set (Markstein, 1990).
    real y;
    __asm__("rcp.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
    real error = fma(-x, y, 1.0);
    y = fma(y, fma(error, error, error), y);
    return fma(y, fma(-x, y, 1.0), y);
#else
    return 1 / x;
#endif
}
