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
    return (ONE_BITS + ROOT_HALF_BITS + ((WORD_TYPE)1 << FRACTION_BITS) - 1 - real_to_bits(x)) &
           EXPONENT_FIELD;
}

// ep_choice(a, b) is uniform on [0, 1), and ep_wait(a, b) is exponential with mean 1 and never 0.
// The choice takes its leading 32 bits from a and the wait from b, so the two are independent down
// to one part in 2^32. Each goes on with the low 20 bits of the other word, to resolve rare things.
// ep_wait_table approximates log(1 + f) / f for f in [-0.2929, 0.4143].
#if SINGLE

// From mpmath.chebyfit.
CONSTANT scalar ep_wait_table[] = {0.999999974f,  -0.499999964f, 0.33334194f,
                                   -0.250013473f, 0.199559033f,  -0.165781005f,
                                   0.149778543f,  -0.142686011f, 0.0853107517f};

static inline INLINED real ep_choice(word a, word b) {
    (void)b;
    return real_from_small(a >> 8) * 0x1p-24f;
}

// A float cannot hold a uniform near 1, so there we convert its distance from 1.
static inline INLINED real ep_wait(word a, word b) {
    word flip = 0U - (b >> 31);
    real low = real_from_small((a ^ flip) & 0xFFFFFU) + 0.5f;
    real distance = fma(low, (real)0x1p-52f, real_from_small(b ^ flip) * 0x1p-32f);
    real origin = real_from_bits(flip & ONE_BITS);
    real offset = real_from_bits(real_to_bits(distance) | (flip & SIGN_BIT));
    word centring = ep_centring_bits(origin + offset);
    real scale = real_from_bits(centring);
    real f = fma(offset, scale, fma(origin, scale, (real)-1.0f));
    real halvings = real_from_small(centring - ONE_BITS) * (LN2 * 0x1p-23f);
    return fma(-f, ep_polynomial(f, ep_wait_table, 9, 1), halvings);
}

#else

// A minimax fit in which each coefficient after the first was rounded in turn to 21 bits, which a
// GPU holds inside an instruction, and the rest fitted again.
CONSTANT scalar ep_wait_table[] = {0x1.00000002c6199p+0, -0x1p-1,       0x1.55554p-2, -0x1.fffffp-3,
                                   0x1.99a6dp-3,         -0x1.5561cp-3, 0x1.231d7p-3, -0x1.fb775p-4,
                                   0x1.e7835p-4,         -0x1.e19fdp-4, 0x1.1701dp-4};

// The number whose exponent is given and whose fraction is `high` followed by 20 bits of `low`.
static inline INLINED real ep_with_fraction(ulong exponent_bits, word high, word low) {
    return real_from_bits(exponent_bits | high << 20 | (low & 0xFFFFFUL));
}

static inline INLINED real ep_choice(word a, word b) {
    return ep_with_fraction(ONE_BITS, a, b) - 1.0;
}

// The uniform is u = (52 bits + 1/2) / 2^52 = (1 + f) / 2^k, and the wait k log(2) - log(1 + f).
// Converting k from an integer is slow on every device. Instead we centre u / 2, which takes the
// exponent field 1024 + k; six places to the right, those bits spell 2^-1007 (1 + k / 64).
static inline INLINED real ep_wait(word a, word b) {
    real half_u = ep_with_fraction(0x3FE0000000000000UL, b, a) - (0.5 - 0x1p-54);
    word centring = ep_centring_bits(half_u);
    real f = fma(half_u, real_from_bits(centring), (real)-1.0);
    real halvings = fma(real_from_bits(centring >> 6), (real)(LN2 * 0x1p1013), (real)(LN2 * -64));
    return fma(-f, ep_polynomial(f, ep_wait_table, 11, 1), halvings);
}

#endif
