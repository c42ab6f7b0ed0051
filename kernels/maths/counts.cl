// Draws of whole numbers, exact and in bounded expected time. A Poisson, binomial or hypergeometric
// draw whose result is certain or NaN leaves its stream alone, so a mean of 0 turns a lane off.
// Written once for scalars and vectors: see codegen/prelude.h.
//
// One sampler serves the binomial law with p <= 1/2 and, as its limit p = 0, the Poisson law. It is
// written twice. ep_count_exactly defines the draw. ep_count_in_line works out the same draw from
// the same random numbers in single precision, with bounds on its errors. That is much quicker, and
// leaves only a few draws in 1,000 so close to a step that they need the first.

// Inversion serves below this mean. The hat, Stirling's series and the quick bounds rely on it.
#define REJECTION_FROM REAL(32.0)
#define TERMS_PER_CHECK 4

// Uniform on (0, 1], and as fine near 0 as 52 bits are.
static inline INLINED real ep_fine_uniform(word a, word b) {
#if SINGLE
    real low = real_from_small(b & 0x3FFFFFU) + 0.5f;
    return fma(low, (real)0x1p-53f, real_from_small(a >> 1) * 0x1p-31f);
#else
    return ep_choice(a, b) + 0x1p-53;
#endif
}

// Counts the k for which P(X > k) is above the uniform. Going by the upper tail keeps tiny means.
static inline INLINED real ep_count_by_inversion(real mean, real p, real uniform) {
    real q = REAL(1.0) - p, log_of_none = -mean, odds = REAL(0.0), growth = mean;
    if (mask_any(p > REAL(0.0))) {
        real s = p / (REAL(2.0) - p);
        real hazard = REAL(2.0) * (s + ep_atanh_excess(s, REAL(1.0), q)); // -log(q)
        log_of_none = p > REAL(0.0) ? -mean * (hazard / p) : log_of_none;
        odds = p / q;
        growth = (mean + p) / q;
    }
    real exponent;
    ep_pair r = ep_exp_reduce(log_of_none, REAL(0.0), &exponent);
    real scale = ep_power_of_two(exponent);
    real term = fma(scale, r.high + r.low, scale);
    real tail = -fma(scale, r.high + r.low, scale - REAL(1.0));
    real left = tail - uniform, negligible = tail * (REAL_EPSILON / 4), count = REAL(0.0);
    scalar k = 0;
    do {
        term = left > REAL(0.0) ? term : REAL(0.0); // a lane that has finished stays so
        UNROLLED
        for (int i = 0; i < TERMS_PER_CHECK; i++) {
            count += left > REAL(0.0) ? (real)REAL(1.0) : REAL(0.0);
            k += 1;
            term *= fma(growth, (real)(1 / k), -odds);
            left -= term;
        }
        // Rounding may leave a remainder that the terms will never use up.
        left = term > (k < mean ? REAL(0.0) : negligible) ? left : REAL(0.0);
    } while (mask_any(left > REAL(0.0)));
    return count;
}

// log(k!) - (x log(x) - x + log(2 pi) / 2) at x = k + 1/2, in odd powers of 1 / x. It is rough for
// the first few k, but their chances are so small that none is off by more than 10^-14.
CONSTANT scalar ep_stirling_series[] = {REAL(-1.0) / 24, REAL(7.0) / 2880, REAL(-31.0) / 40320,
                                        REAL(127.0) / 215040};

// -log of the Poisson chance of x - 1/2 at the mean x - gap, less a term that x does not change.
static inline INLINED real ep_surprise(real x, real gap) {
    real mean = x - gap, s = gap / (x + mean), inverse = REAL(1.0) / x;
    real deviance = fma(x + x, ep_atanh_excess(s, x, mean), gap * s);
    return fma(inverse, ep_polynomial(inverse * inverse, ep_stirling_series, 4, 1), deviance);
}

// The hat of transformed rejection (Hormann, 1993). For u uniform on [-1/2, 1/2), the proposal is
// the floor of mean + 1/2 + u (b + 2 a / (1/2 - |u|)). The slope of that map, times the
// chance of the count beside that of the mode, is never above ROOF b. The tests check it.
#define ROOF REAL(1.12)
#define HAT_B(type, sd) fma(sd, (type)REAL(2.53), (type)REAL(1.15))
#define HAT_A(type, b, p) fma(b, (type)REAL(0.0248), fma(p, (type)REAL(0.01), (type)-REAL(0.0873)))

// A count, and the chance that it is accepted.
typedef struct {
    real count, chance;
} ep_proposal;

// A binomial count is a Poisson count of successes and one of failures, given their sum. Here both
// are plus 1/2; the successes are `gap` above (n + 1) p, and the failures as far below (n + 1) q.
// Counts are offsets from `whole`, so that huge ones skip no numbers.
static inline INLINED ep_proposal ep_count_proposal(real n, real p, real mean, real u) {
    real whole = real_floor(mean), centre = (mean - whole) + REAL(0.5);
    real b = HAT_B(real, sqrt(fma(-mean, p, mean))), stretch = REAL(1.0) / (REAL(0.5) - fabs(u));
    real bend = HAT_A(real, b, p) * stretch, offset = real_floor(fma(u, b + (bend + bend), centre));
    real successes = (whole + REAL(0.5)) + offset, failures = ((n - whole) + REAL(0.5)) - offset;
    real gap = offset + (REAL(1.0) - p - centre), surprise = ep_surprise(successes, gap);
    surprise += failures < REAL_INFINITY ? ep_surprise(failures, -gap) : REAL(0.0);
    real chance = fma(bend, stretch, b) / (ROOF * b) * ep_exp(-surprise);
    mask possible = successes > REAL(0.0) && failures > REAL(0.0);
    ep_proposal proposal = {whole + offset, possible ? chance : REAL(0.0)};
    return proposal;
}

// The mean is n p, or for the Poisson law any amount, with p = 0 and an infinite n. A block serves
// one inversion or two attempts of rejection.
static OUTLINED real ep_count_exactly(RandomStream *stream, real n, real p, real mean) {
    RandomBlock block = ep_next_block(stream, mean > REAL(0.0));
    real count = mean < REJECTION_FROM ? (real)REAL(0.0) : REAL(-1.0);
    mask small = mean > REAL(0.0) && mean < REJECTION_FROM;
    if (mask_any(small)) {
        real inverse = ep_count_by_inversion(small ? mean : REAL(0.0), small ? p : REAL(0.0),
                                             ep_fine_uniform(block.w[0], block.w[1]));
        count = small ? (inverse < n ? inverse : n) : count;
    }
    for (int attempt = 0; mask_any(count < REAL(0.0)); attempt++) {
        if (attempt > 0 && attempt % 2 == 0) {
            block = ep_next_block(stream, count < REAL(0.0));
        }
        word a = block.w[0], b = block.w[1];
        ep_proposal proposal = ep_count_proposal(n, p, mean, ep_choice(a, b) - REAL(0.5));
        count =
            count < REAL(0.0) && ep_fine_uniform(b, a) < proposal.chance ? proposal.count : count;
        block.w[0] = block.w[2];
        block.w[1] = block.w[3];
    }
    return count;
}

// The quick form. Its bounds allow for a division and a root that are 3 units out in the last
// place, and the tests check them.
#define UNSURE NAN
#define REFUSED INFINITY

// Less than 2^-31 below ep_fine_uniform, before rounding.
static inline INLINED real32 ep_quick_uniform(word a) {
    return real32_from_signed(word_narrow(a) >> 1) * 0x1p-31f;
}

// A polynomial of 8 terms, as a short chain of operations.
static inline INLINED real32 ep_quick_series(real32 x, TABLE_POINTER terms) {
    real32 pairs[4], square = x * x;
    UNROLLED
    for (int i = 0; i < 4; i++) {
        pairs[i] = fma(x, (real32)(float)terms[i + i + 1], (real32)(float)terms[i + i]);
    }
    return fma(square * square, fma(square, pairs[3], pairs[2]), fma(square, pairs[1], pairs[0]));
}

// The count, or UNSURE.
static inline INLINED real32 ep_quick_inversion(real32 mean, real32 p, real32 uniform) {
    real32 inverse = 1.0f / (2.0f - p), s = p * inverse, z = s * s, part = -2.0f * mean * inverse;
    real32 log_of_none = fma(part * z, ep_quick_series(z, ep_inverse_odds), part);
    const float rounder = 0x1.8p23f + 127;
    real32 exponent = fma(log_of_none, (real32)1.44269504f, (real32)rounder);
    real32 rest = fma(exponent - rounder, (real32)-0.693147181f, log_of_none);
    real32 scale = real32_from_bits(real32_to_bits(exponent) << 23);
    real32 term = scale * ep_quick_series(rest, ep_inverse_factorials);
    real32 per_q = 1.0f / (1.0f - p), odds = p * per_q, growth = (mean + p) * per_q;
    real32 error = fma(mean, (real32)1.5e-6f, (real32)2e-6f);
    real32 left = (1.0f - uniform) - term, nearest = fabs(left), count = 0.0f;
    float k = 0;
    do {
        term = left > 0.0f ? term : 0.0f; // subnormal numbers are slow
        UNROLLED
        for (int i = 0; i < TERMS_PER_CHECK; i++) {
            count += left > 0.0f ? (real32)1.0f : 0.0f;
            k += 1;
            term *= fma(growth, (real32)(1 / k), -odds);
            left -= term;
            nearest = fabs(left) < nearest ? fabs(left) : nearest;
        }
    } while (mask_any(left > error));
    return nearest > error ? count : UNSURE;
}

// With the share p moved a third of the way to that of the outcome, gap^2 / (2 (n + 1) p q) is a
// close lower bound on the deviance.
typedef struct {
    real32 a, b, centre, first_gap; // that of the offset 0
    real32 divisor[3];              // 16 (n + 1) p q after the move, by powers of the gap
    real32 roof;                    // a little under ROOF b, for Stirling's correction
    real32 margin[3];               // of the bound, by powers of the square of an eighth of it
} ep_quick_law;

// `fraction` is what the mean has above a whole number.
static inline INLINED ep_quick_law ep_quick_law_of(real32 mean, real32 fraction, real32 p) {
    real32 q = 1.0f - p, b = HAT_B(real32, sqrt(mean * q));
    real32 variance = (mean + p) * q, slack = 1.0f / variance;
    ep_quick_law law = {HAT_A(real32, b, p),
                        b,
                        fraction + 0.5f,
                        (0.5f - p) - fraction,
                        {16.0f * variance, (q - p) * (16.0f / 3), p * q * (-16.0f / 9) * slack},
                        b * fma(slack, (real32)(-0.046f * ROOF), (real32)(0.99998f * ROOF)),
                        {fma(slack, (real32)0.01f, (real32)1.00004f), 9.0f * slack,
                         fma(slack, (real32)36.0f, (real32)0.4f)}};
    return law;
}

static inline INLINED real32 ep_quick_quadratic(real32 x, real32 c0, real32 c1, real32 c2) {
    return fma(fma(c2, x, c1), x, c0);
}

typedef struct {
    real32 x, offset, slope; // the offset is the floor of x
    real32 eighth;           // of the bound on the deviance
} ep_quick_proposal;

static inline INLINED ep_quick_proposal ep_quick_propose(ep_quick_law law, word a) {
    real32 edge = real32_from_signed(word_narrow(a)) * 0x1p-32f; // u's distance from its end
    real32 u = edge - real32_from_bits((real32_to_bits(edge) & 0x80000000U) | 0x3F000000U);
    real32 stretch = 1.0f / fabs(edge), slope = fma(law.a * stretch, stretch, law.b);
    real32 x = fma(u * (law.a + law.a), stretch, fma(u, law.b, law.centre)), offset = real_floor(x);
    real32 gap = offset + law.first_gap;
    real32 divisor = ep_quick_quadratic(gap, law.divisor[0], law.divisor[1], law.divisor[2]);
    ep_quick_proposal proposal = {x, offset, slope, fabs(gap * gap / divisor)};
    return proposal;
}

// The offset if it is accepted, REFUSED or UNSURE.
static inline INLINED real32 ep_quick_verdict(ep_quick_law law, ep_quick_proposal proposal,
                                              real32 uniform) {
    real32 x = proposal.x, eighth = proposal.eighth, square = eighth * eighth;
    real32 root = fma(square, fma(eighth, (real32)(1.0f / 6), (real32)0.5f), 1.0f + eighth);
    root *= root;
    root *= root;
    real32 least = uniform * law.roof * root * root;
    real32 most = least * ep_quick_quadratic(square, law.margin[0], law.margin[1], law.margin[2]);
    real32 verdict = most < proposal.slope && eighth < 0.75f ? proposal.offset : UNSURE;
    verdict = least > proposal.slope ? REFUSED : verdict;
    real32 reach = fma(fabs(x), (real32)-1.5e-6f, fma(law.b, (real32)-1e-7f, (real32)0.499997f));
    return fabs((x - proposal.offset) - 0.5f) < reach ? verdict : UNSURE;
}

// A block's two attempts, in an order that lets a processor work on them side by side.
static inline INLINED real32 ep_quick_rejection(ep_quick_law law, RandomBlock block) {
    ep_quick_proposal first = ep_quick_propose(law, block.w[0]);
    ep_quick_proposal second = ep_quick_propose(law, block.w[2]);
    real32 verdict = ep_quick_verdict(law, first, ep_quick_uniform(block.w[1]));
    real32 other = ep_quick_verdict(law, second, ep_quick_uniform(block.w[3]));
    return verdict == REFUSED ? other : verdict;
}

// As ep_count_exactly.
static inline INLINED real ep_count_in_line(RandomStream *stream, real n, real p, real mean) {
    real count = REAL(0.0);
    if (!mask_any(mean > REAL(0.0))) {
        return count;
    }
    word first_block = stream->block;
    RandomBlock block = ep_next_block(stream, mean > REAL(0.0));
    real32 small_mean = real_narrow(mean < REJECTION_FROM ? mean : REAL(0.0));
    real32 chance = real_narrow(p), uniform = ep_quick_uniform(block.w[0]), found = 0.0f;
    if (mask_any(uniform <= small_mean * 1.000001f)) { // the chance of any at all is below the mean
        found = ep_quick_inversion(small_mean, chance, uniform);
        found = uniform <= small_mean * 1.000001f ? found : 0.0f;
    }
    if (mask_any(mean >= REJECTION_FROM)) {
        count = mean < REJECTION_FROM ? count : real_floor(mean);
        real32 large_mean = real_narrow(mean);
        ep_quick_law law = ep_quick_law_of(large_mean, real_narrow(mean - count), chance);
        found = large_mean == small_mean ? found : REFUSED;
        for (;;) {
            real32 verdict = ep_quick_rejection(law, block);
            found = found == REFUSED ? verdict : found;
            if (!mask_any(found == REFUSED)) {
                break;
            }
            block = ep_next_block(stream, real_widen(found) == REAL_INFINITY);
        }
    }
    count += real_widen(found);
    if (mask_any(found != found)) {
        mask unsure = count != count;
        RandomStream again = *stream;
        again.block = first_block;
        real exact = ep_count_exactly(&again, n, p, unsure ? mean : REAL(0.0));
        stream->block = unsure ? again.block : stream->block;
        count = unsure ? exact : count;
    }
    return count;
}

static OUTLINED real ep_count(RandomStream *stream, real n, real p, real mean) {
    return ep_count_in_line(stream, n, p, mean);
}

// Draws above COUNT_LIMIT are rounded. A mean above 2^100 is invalid.
static inline real ep_poisson(RandomStream *stream, real mean) {
    mask valid = mean >= REAL(0.0) && mean <= REAL(0x1p100);
    real count = ep_count(stream, REAL_INFINITY, REAL(0.0), valid ? mean : REAL(0.0));
    return valid ? count : REAL_NAN;
}

static inline INLINED mask ep_is_count(real n) {
    return n >= REAL(0.0) && n <= COUNT_LIMIT && real_floor(n) == n;
}

// For the one call in a hot loop, where `n` is known to be a count and `p` a chance.
static inline INLINED real ep_binomial_in_line(RandomStream *stream, real n, real p) {
    real rarer = p > REAL(0.5) ? REAL(1.0) - p : p;
    real count = ep_count_in_line(stream, n, rarer, n * rarer);
    return p > REAL(0.5) ? n - count : count;
}

static inline real ep_binomial(RandomStream *stream, real n, real p) {
    mask valid = ep_is_count(n) && p >= REAL(0.0) && p <= REAL(1.0), mirrored = p > REAL(0.5);
    real rarer = mirrored ? REAL(1.0) - p : p;
    real count = ep_count(stream, n, rarer, valid ? n * rarer : REAL(0.0));
    return valid ? (mirrored ? n - count : count) : REAL_NAN;
}

// The variance is mean + mean^2 / size, and an infinite size gives the Poisson law.
static inline real ep_negative_binomial(RandomStream *stream, real mean, real size) {
    real factor = ep_gamma(stream, size, REAL(1.0)) / size;
    factor = size == REAL_INFINITY ? REAL(1.0) : factor;
    return ep_poisson(stream, ep_is_amount(mean) ? mean * factor : REAL_NAN);
}

// How many of `draws` individuals, taken without replacement, are good. Marking everyone with the
// same chance gives a uniform subset of nearly the right size. If it is too large, we draw from it;
// if not, we keep it and draw the rest from the others. Each round leaves about the square root of
// the discrepancy, so even 2^53 individuals need only about ten.
static inline real ep_hypergeometric(RandomStream *stream, real good, real bad, real draws) {
    mask valid = ep_is_count(good) && ep_is_count(bad) && ep_is_count(draws) &&
                 good <= COUNT_LIMIT - bad && draws <= good + bad;
    real count = REAL(0.0);
    draws = valid ? draws : REAL(0.0);
    for (;;) {
        mask going = draws > REAL(0.0) && good > REAL(0.0) && bad > REAL(0.0);
        if (!mask_any(going)) {
            return valid ? count + (good > REAL(0.0) ? draws : REAL(0.0)) : REAL_NAN;
        }
        real p = going ? draws / (good + bad) : REAL(0.0);
        real marked_good = ep_binomial(stream, good, p), marked_bad = ep_binomial(stream, bad, p);
        mask kept = marked_good + marked_bad <= draws;
        count += kept ? marked_good : REAL(0.0);
        draws -= kept ? marked_good + marked_bad : REAL(0.0);
        good = kept ? good - marked_good : marked_good;
        bad = kept ? bad - marked_bad : marked_bad;
    }
}
