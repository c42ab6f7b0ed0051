// The elementary functions, from correctly rounded operations alone. They are Taylor series after
// an exact reduction; docs/internals/random-numbers.md gives their accuracy.
// Written once for scalars and vectors: see codegen/prelude.h.

// What is left of log(2) after LN2.
#define LN2_LOW BY_PRECISION(0x1.abc9e3b39803fp-56, -0x1.05c61p-29f)
// Adding this to a number under 2^51 (single: 2^22) leaves the nearest integer in the low bits.
#define ROUNDER BY_PRECISION(0x1.8p52, 0x1.8p23f)
#define INVERSE(n) (REAL(1.0) / REAL(n))

CONSTANT scalar ep_inverse_factorials[] = {
    INVERSE(1.0),           INVERSE(1.0),           INVERSE(2.0),           INVERSE(6.0),
    INVERSE(24.0),          INVERSE(120.0),         INVERSE(720.0),         INVERSE(5040.0),
    INVERSE(40320.0),       INVERSE(362880.0),      INVERSE(3628800.0),     INVERSE(39916800.0),
    INVERSE(479001600.0),   INVERSE(6227020800.0),  INVERSE(87178291200.0), INVERSE(1307674368e3),
    INVERSE(20922789888e3), INVERSE(355687428096e3)};

// 1/3, 1/5, ...: atanh(s) = s + s^3 (1/3 + s^2 / 5 + ...)
CONSTANT scalar ep_inverse_odds[] = {INVERSE(3.0),  INVERSE(5.0),  INVERSE(7.0),  INVERSE(9.0),
                                     INVERSE(11.0), INVERSE(13.0), INVERSE(15.0), INVERSE(17.0),
                                     INVERSE(19.0), INVERSE(21.0), INVERSE(23.0), INVERSE(25.0)};

// A number of twice the precision, as the sum of two.
typedef struct {
    real high, low;
} ep_pair;

// Exactly a + b (Knuth's two-sum).
static inline INLINED ep_pair ep_exact_sum(real a, real b) {
    real high = a + b, b_part = high - a;
    ep_pair sum = {high, (a - (high - b_part)) + (b - b_part)};
    return sum;
}

static inline INLINED ep_pair ep_pair_product(ep_pair a, real high, real low) {
    real leading = a.high * high;
    ep_pair product = {leading, fma(a.high, high, -leading) + fma(a.high, low, a.low * high)};
    return product;
}

// A polynomial of an even number of terms, as two halves that a processor works on together.
static inline INLINED real ep_split_polynomial(real x, TABLE_POINTER coefficients, int count) {
    return fma(x, ep_polynomial(x * x, coefficients + 1, count / 2, 2),
               ep_polynomial(x * x, coefficients, count / 2, 2));
}

// A NaN stays one.
static inline INLINED real ep_clamp(real x, real low, real high) {
    return x < low ? low : x > high ? high : x;
}

static inline INLINED real ep_times_sign(real x, real sign) {
    return real_from_bits(real_to_bits(x) ^ (real_to_bits(sign) & SIGN_BIT));
}

// k is whole, and in the range of normal numbers.
static inline INLINED real ep_power_of_two(real k) {
    return real_from_bits(real_to_bits(k + (ROUNDER + EXPONENT_BIAS)) << FRACTION_BITS);
}

// Writes a positive, finite x as 2^exponent (1 + f), with f in about [-0.3, 0.42], and returns f.
static inline INLINED real ep_log_reduce(real x, real *exponent) {
    mask subnormal = x < REAL_MIN;
    word bits = real_to_bits(subnormal ? x * COUNT_LIMIT : x) + (ONE_BITS - ROOT_HALF_BITS);
    real biased = real_from_bits(bits >> FRACTION_BITS | real_to_bits((real)ROUNDER)) - ROUNDER;
    *exponent = biased - (subnormal ? (real)(EXPONENT_BIAS + FRACTION_BITS + 1) : EXPONENT_BIAS);
    return real_from_bits((bits & ~EXPONENT_FIELD) + ROOT_HALF_BITS) - REAL(1.0);
}

// Puts in the logarithms of 0, infinity and negative numbers.
static inline INLINED real ep_log_limits(real x, real logarithm) {
    real inside = x < REAL_INFINITY ? logarithm : x;
    return x > REAL(0.0) ? inside : x == REAL(0.0) ? (real)-REAL_INFINITY : REAL_NAN;
}

// log(x) + small, for a positive, finite x. log(1 + f) = 2 atanh(s), where s = f / (2 + f) and so
// 2 s = f - s f.
static inline INLINED real ep_log_plus(real x, real small) {
    real k, f = ep_log_reduce(x, &k);
    real s = f / (REAL(2.0) + f), z = s * s;
    real series = ep_split_polynomial(z, ep_inverse_odds, BY_PRECISION(10, 4));
    real rest = fma(s, fma(z + z, series, -f), fma(k, (real)LN2_LOW, small));
    return fma(k, (real)LN2, f + rest);
}

static inline real ep_log(real x) {
    return ep_log_limits(x, ep_log_plus(x, REAL(0.0)));
}

static inline real ep_log1p(real x) {
    ep_pair sum = ep_exact_sum(REAL(1.0), x);
    real result = ep_log_limits(sum.high, ep_log_plus(sum.high, sum.low / sum.high));
    return fabs(x) < REAL_EPSILON / 4 ? x : result;
}

// The same series with about 12 more bits: its first two terms are carried as pairs.
static inline ep_pair ep_log_pair(real x) {
    real k, f = ep_log_reduce(x, &k);
    real quotient = f / (REAL(2.0) + f), z = quotient * quotient;
    ep_pair s = {quotient, fma(-quotient, f, f - REAL(2.0) * quotient) / (REAL(2.0) + f)};
    ep_pair cube = ep_pair_product(ep_pair_product(s, s.high, s.low), s.high, s.low);
    ep_pair factor = ep_exact_sum(
        INVERSE(3.0), fma(z, ep_polynomial(z, ep_inverse_odds + 1, BY_PRECISION(11, 5), 1),
                          (real)BY_PRECISION(0x1.5555555555555p-56, -0x1.555556p-27f)));
    ep_pair rest = ep_pair_product(cube, factor.high, factor.low);
    ep_pair series = ep_exact_sum(s.high, rest.high);
    ep_pair doublings = ep_pair_product((ep_pair){LN2, LN2_LOW}, k, REAL(0.0));
    ep_pair sum = ep_exact_sum(doublings.high, REAL(2.0) * series.high);
    return ep_exact_sum(sum.high,
                        sum.low + doublings.low + REAL(2.0) * (series.low + s.low + rest.low));
}

static inline real ep_log10(real x) {
    ep_pair result =
        ep_pair_product(ep_log_pair(x), BY_PRECISION(0x1.bcb7b1526e50ep-2, 0x1.bcb7b2p-2f),
                        BY_PRECISION(0x1.95355baaafad3p-57, -0x1.5b235ep-27f));
    return ep_log_limits(x, result.high + result.low);
}

// (exp(r) - 1 - r) / r^2 for |r| <= log(2) / 2.
static inline INLINED real ep_exp_series(real r) {
    return ep_split_polynomial(r, ep_inverse_factorials + 2, BY_PRECISION(12, 6));
}

// Writes exp(x + small) as 2^exponent (1 + high + low), with |high| under 0.35.
static inline INLINED ep_pair ep_exp_reduce(real x, real small, real *exponent) {
    real k = fma(x, (real)REAL(1.4426950408889634), (real)ROUNDER) - ROUNDER;
    real leading = fma(k, (real)-LN2, x), trailing = fma(k, (real)-LN2_LOW, small);
    real r = leading + trailing, lost = (leading - r) + trailing;
    ep_pair result = {r, fma(r, fma(r, ep_exp_series(r), lost), lost)};
    *exponent = k;
    return result;
}

// exp(x + small)
static inline INLINED real ep_exp_plus(real x, real small) {
    real limit = BY_PRECISION(750.0, 105.0f), k;
    ep_pair r = ep_exp_reduce(ep_clamp(x, -limit, limit), small, &k);
    real leading = REAL(1.0) + r.high;
    real centred = leading + (((REAL(1.0) - leading) + r.high) + r.low);
    real part = fma(k, (real)REAL(0.5), (real)ROUNDER) - ROUNDER;
    real result = centred * ep_power_of_two(part) * ep_power_of_two(k - part);
#if SINGLE
    result = result < REAL_MIN ? 0.0f : result; // subnormal floats are optional in OpenCL
#endif
    return x == x ? result : REAL_NAN;
}

static inline real ep_exp(real x) {
    return ep_exp_plus(x, REAL(0.0));
}

// Computes half of the result first, since 2^k may overflow when the result does not.
static inline real ep_expm1(real x) {
    if (!mask_any(!(fabs(x) < REAL(0.34)))) { // what follows comes to this where k is 0
        return fabs(x) < REAL_EPSILON / 4 ? x : x + x * (x * ep_exp_series(x));
    }
    real k;
    ep_pair r = ep_exp_reduce(ep_clamp(x, REAL(-40.0), BY_PRECISION(710.0, 89.0f)), REAL(0.0), &k);
    real scale = ep_power_of_two(k - REAL(1.0));
    real result = REAL(2.0) * fma(scale, r.low, fma(scale, r.high, scale - REAL(0.5)));
    return fabs(x) < REAL_EPSILON / 4 ? x : x == x ? result : REAL_NAN;
}

// The solution of dx/dt = a + g x after the time s. It keeps its digits both where little changes
// and after a long decay, and is not negative unless x or a is.
static inline real ep_linear_flow(real x, real a, real g, real s) {
    real z = g * s;
    mask is_long = !(fabs(z) < REAL(0.3));
    real near = x + (a + g * x) * s * (REAL(1.0) + z * ep_exp_series(z));
    if (!mask_any(is_long)) {
        return near;
    }
    real balance = -a / g;
    return is_long ? (x == balance ? x : balance + (x - balance) * ep_exp(z)) : near;
}

static inline real ep_tanh(real x) {
    real grown = ep_expm1(REAL(2.0) * ep_clamp(fabs(x), REAL(0.0), REAL(20.0)));
    ep_pair divisor = ep_exact_sum(grown, REAL(2.0));
    real quotient = grown / divisor.high;
    real result = ep_times_sign(fma(-quotient, divisor.low / divisor.high, quotient), x);
    return fabs(x) < REAL_EPSILON ? x : x == x ? result : REAL_NAN;
}

// With C's special cases. The error before the last rounding is under half a unit, so a power that
// is representable is exact.
static inline real ep_pow(real x, real y) {
    real size = fabs(x);
    ep_pair logarithm = ep_log_pair(size);
    logarithm.high = ep_log_limits(size, logarithm.high);
    ep_pair power = ep_pair_product(logarithm, y, REAL(0.0));
    real result = ep_exp_plus(power.high, fabs(power.high) < REAL(750.0) ? power.low : REAL(0.0));
    result = size == REAL(1.0) && y == y ? REAL(1.0) : result;
    mask whole = real_floor(y) == y, odd = whole && REAL(2.0) * real_floor(REAL(0.5) * y) != y;
    result = odd && x == x ? ep_times_sign(result, x) : result;
    result = x < REAL(0.0) && size < REAL_INFINITY && !whole ? REAL_NAN : result;
    return y == REAL(0.0) || x == REAL(1.0) ? REAL(1.0) : result;
}

// sin(x + quarter_turns pi / 2), with pi / 2 in three parts. Past the limit, where neighbouring
// numbers are degrees apart, the result is NaN.
static inline INLINED real ep_turned_sine(real x, WORD_TYPE quarter_turns) {
    real rounded = fma(x, (real)REAL(0.63661977236758134), (real)ROUNDER), k = rounded - ROUNDER;
    ep_pair rest = {BY_PRECISION(0x1.1a62633145c07p-54, -0x1.777a5cp-25f),
                    BY_PRECISION(-0x1.f1976b7ed8fbcp-110, -0x1.ee59dap-50f)};
    rest = ep_pair_product(rest, -k, REAL(0.0));
    ep_pair r = ep_exact_sum(fma(k, (real)-REAL(1.5707963267948966192), x), rest.high);
    r = ep_exact_sum(r.high, r.low + rest.low);
    real z = -r.high * r.high;
    real odd = ep_polynomial(z, ep_inverse_factorials + 3, BY_PRECISION(8, 4), 2);
    real even = ep_polynomial(z, ep_inverse_factorials + 2, BY_PRECISION(8, 5), 2);
    real sine = r.high + fma(r.high * z, odd, r.low);
    real cosine = REAL(1.0) + fma(z, even, -r.high * r.low);
    word quadrant = real_to_bits(rounded) + quarter_turns;
    real result = (quadrant & 1U) != 0U ? cosine : sine;
    result = (quadrant & 2U) != 0U ? -result : result;
    return fabs(x) <= BY_PRECISION(0x1p46, 0x1p20f) ? result : REAL_NAN;
}

static inline real ep_sin(real x) {
    return fabs(x) < REAL_EPSILON ? x : ep_turned_sine(x, 0);
}

static inline real ep_cos(real x) {
    return ep_turned_sine(x, 1);
}

// One step of long division: takes from x, exactly, a multiple of the positive divisor.
static inline real ep_mod_step(real x, real divisor) {
    real digit = COUNT_LIMIT / 4;
    while (mask_any(x >= divisor * digit)) {
        divisor = x >= divisor * digit ? divisor * digit : divisor;
    }
    real rest = fma(-real_floor(x / divisor), divisor, x);
    return x < divisor ? x : rest < REAL(0.0) ? rest + divisor : rest;
}

// The remainder with the sign of y, as Python's x % y; NaN if y is 0.
static inline real ep_mod(real x, real y) {
    mask valid = fabs(x) < REAL_INFINITY && fabs(y) > REAL(0.0);
    real rest = valid ? fabs(x) : REAL(0.0), divisor = valid ? fabs(y) : REAL(1.0);
    while (mask_any(rest >= divisor)) {
        rest = ep_mod_step(rest, divisor);
    }
    rest = rest > REAL(0.0) && ep_times_sign(x, y) < REAL(0.0) ? divisor - rest : rest;
    return valid ? ep_times_sign(rest, y) : REAL_NAN;
}

// Halves go away from zero.
static inline real ep_round(real x) {
    real whole = real_floor(fabs(x));
    real result = ep_times_sign(fabs(x) - whole >= REAL(0.5) ? whole + REAL(1.0) : whole, x);
    return x == x ? result : REAL_NAN;
}
