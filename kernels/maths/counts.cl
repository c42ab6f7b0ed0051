// Draws of whole numbers, exact and in bounded expected time. A Poisson, binomial or hypergeometric
// draw whose result is certain or NaN leaves its stream alone, so a mean of 0 turns a lane off.
// Written once for scalars and vectors: see codegen/prelude.h.
//
// One sampler serves the binomial law with p <= 1/2 and, as its limit p = 0, the Poisson law.

// Inversion is the quicker below this mean. The hat and Stirling's series rely on it too.
#define REJECTION_FROM REAL(32.0)
#define ROOF REAL(1.12)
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

// A law as rejection sees it. Counts are offsets from `whole`, so that huge ones skip no numbers.
typedef struct {
    real p, whole, room; // the count is at most whole + room
    real centre;         // mean + 1/2 - whole
    real a, b;           // the shape of the hat
} ep_law;

static inline INLINED ep_law ep_count_law(real n, real p, real mean) {
    real whole = real_floor(mean);
    real b = fma(sqrt(fma(-mean, p, mean)), (real)REAL(2.53), (real)REAL(1.15));
    real a = fma(b, (real)REAL(0.0248), fma(p, (real)REAL(0.01), (real)REAL(-0.0873)));
    ep_law law = {p, whole, n - whole, (mean - whole) + REAL(0.5), a, b};
    return law;
}

// A binomial count is a Poisson count of successes and one of failures, given their sum. Here both
// are plus 1/2; the successes are `gap` above (n + 1) p, and the failures as far below (n + 1) q.
typedef struct {
    real successes, failures, gap;
} ep_outcome;

static inline INLINED ep_outcome ep_count_outcome(ep_law law, real offset) {
    ep_outcome outcome = {(law.whole + REAL(0.5)) + offset, (law.room + REAL(0.5)) - offset,
                          offset + (REAL(1.0) - law.p - law.centre)};
    return outcome;
}

// 1 / the chance of the outcome, scaled to about 1 at the mode.
static inline real ep_rarity(real successes, real failures, real gap) {
    real failing = failures < REAL_INFINITY ? ep_surprise(failures, -gap) : REAL(0.0);
    return ep_exp(ep_surprise(successes, gap) + failing);
}

// The deviance in ep_surprise is gap s (1 + s/3 + s^2/3 + s^3/5 + s^4/5 + ...); this is never more.
static inline INLINED real ep_least_deviance(real x, real gap) {
    real s = gap / ((x + x) - gap), third = s * (REAL(1.0) / 3);
    return gap * s * fma(s * s, fma(s, (real)REAL(0.2), (real)(REAL(1.0) / 3)), REAL(1.0) + third);
}

// Quick bounds on ep_rarity that settle all but about one attempt in 200. The margins cover
// Stirling's correction and what both series leave out. The tests check them.
static inline INLINED ep_pair ep_rarity_bounds(ep_outcome outcome) {
    real deviance = ep_least_deviance(outcome.successes, outcome.gap) +
                    ep_least_deviance(outcome.failures, -outcome.gap);
    real power = ep_polynomial(deviance * REAL(0.125), ep_inverse_factorials, 5, 1);
    power *= power;
    power *= power;
    power *= power;
    real margin = fma(deviance * deviance, deviance * REAL(2e-4), (real)REAL(1.0001));
    ep_pair bounds = {power * (deviance < REAL(8.0) ? margin : REAL_INFINITY), power * REAL(0.997)};
    return bounds;
}

// Transformed rejection (Hormann, 1993): for u uniform on [-1/2, 1/2), the proposal is the floor of
// mean + 1/2 + u (b + 2 a / (1/2 - |u|)). The slope of that map is never above ROOF b times the
// rarity, which the tests check too. Returns the offset.
static inline INLINED real ep_count_proposal(ep_law law, real u, real *slope) {
    real stretch = REAL(1.0) / (REAL(0.5) - fabs(u)), bend = law.a * stretch;
    *slope = fma(bend, stretch, law.b);
    return real_floor(fma(u, law.b + (bend + bend), law.centre));
}

// Hormann's squeeze: a uniform that is below this, once multiplied by b, is accepted whatever the
// rarity. That settles up to four attempts in five. The tests check it.
static inline INLINED real ep_count_squeeze(ep_law law, real u) {
    return fabs(u) < REAL(0.43) ? fma(law.b, (real)REAL(0.92), (real)REAL(-4.2)) : REAL(0.0);
}

// Keeps a finite `chosen`. Otherwise returns an accepted offset, or infinity.
static inline INLINED real ep_count_attempt(ep_law law, word a, word b, real chosen) {
    real u = ep_choice(a, b) - REAL(0.5), uniform = ep_fine_uniform(b, a);
    real slope, offset = ep_count_proposal(law, u, &slope);
    if (!mask_any(chosen == REAL_INFINITY && uniform * law.b >= ep_count_squeeze(law, u))) {
        return chosen == REAL_INFINITY ? offset : chosen;
    }
    ep_outcome outcome = ep_count_outcome(law, offset);
    ep_pair bounds = ep_rarity_bounds(outcome);
    real height = uniform * (ROOF * law.b), rarity = bounds.high;
    slope = outcome.successes * outcome.failures > REAL(0.0) ? slope : -REAL_INFINITY;
    slope = chosen < REAL_INFINITY ? -REAL_INFINITY : slope;
    mask doubtful = height * bounds.low < slope && !(height * bounds.high < slope);
    if (mask_any(doubtful)) {
        rarity = doubtful ? ep_rarity(outcome.successes, outcome.failures, outcome.gap) : rarity;
    }
    return height * rarity < slope ? offset : chosen;
}

// Lanes whose mean is small get 0. A block serves two attempts.
static inline INLINED real ep_count_by_rejection(RandomStream *stream, RandomBlock block, real n,
                                                 real p, real mean) {
    ep_law law = ep_count_law(n, p, mean);
    real chosen = mean < REJECTION_FROM ? -law.whole : REAL_INFINITY;
    for (int attempt = 1;; attempt++) {
        chosen = ep_count_attempt(law, block.w[0], block.w[1], chosen);
        if (!mask_any(chosen == REAL_INFINITY)) {
            return law.whole + chosen;
        }
        block.w[0] = block.w[2];
        block.w[1] = block.w[3];
        if (attempt % 2 == 0) {
            block = ep_next_block(stream, chosen == REAL_INFINITY);
        }
    }
}

// The mean is n p, or for the Poisson law any amount, with p = 0 and an infinite n.
static inline INLINED real ep_count_in_line(RandomStream *stream, real n, real p, real mean) {
    real count = REAL(0.0);
    if (!mask_any(mean > REAL(0.0))) {
        return count;
    }
    RandomBlock block = ep_next_block(stream, mean > REAL(0.0));
    real uniform = ep_fine_uniform(block.w[0], block.w[1]);
    real small_mean = mean < REJECTION_FROM ? mean : REAL(0.0);
    if (mask_any(uniform < small_mean)) { // the chance of any at all is below the mean
        count = ep_count_by_inversion(small_mean, small_mean > REAL(0.0) ? p : REAL(0.0), uniform);
        count = uniform < small_mean ? (count < n ? count : n) : REAL(0.0);
    }
    if (mask_any(mean >= REJECTION_FROM)) {
        count += ep_count_by_rejection(stream, block, n, p, mean);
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
