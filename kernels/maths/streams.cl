// Streams of random blocks, and draws from continuous laws. Invalid arguments give NaN. What a lane
// draws, and how far its stream moves, depend on its own arguments alone.
// Written once for scalars and vectors: see codegen/prelude.h.

typedef struct {
    ulong seed;
    word replica, purpose, index;
    word block; // the next one: 0, -1, -2, ...
} RandomStream;

// `replica`, `purpose` and `index` (such as the number of a step) have 32 bits each. Any number of
// draws may follow each other on one stream.
static inline RandomStream ep_stream(ulong seed, word replica, word purpose, word index) {
    RandomStream stream = {seed, replica, purpose, index, (word)0};
    return stream;
}

// Only the lanes that are `wanted` move on. Counting down adds the mask as it is; to count up, a
// compiler widens it to ones, which Oclgrind gets wrong.
static inline INLINED RandomBlock ep_next_block(RandomStream *stream, mask wanted) {
    RandomBlock block =
        ep_philox(stream->seed, stream->replica, stream->block, stream->index, stream->purpose);
    stream->block -= wanted ? (word)1 : (word)0;
    return block;
}

static inline INLINED mask ep_is_finite(real x) {
    return fabs(x) < REAL_INFINITY;
}

static inline INLINED mask ep_is_amount(real x) {
    return x >= REAL(0.0) && x < REAL_INFINITY;
}

// atanh(s) - s without cancellation, for positive x and y and s = (x - y) / (x + y).
static inline INLINED real ep_atanh_excess(real s, real x, real y) {
    real z = s * s;
    real excess = s * z * ep_split_polynomial(z, ep_inverse_odds, BY_PRECISION(10, 4));
    mask far = z > REAL(0.03);
    if (mask_any(far)) {
        excess = far ? fma(ep_log(x / y), (real)REAL(0.5), -s) : excess;
    }
    return excess;
}

static inline real ep_uniform(RandomStream *stream, real low, real high) {
    mask valid = ep_is_amount(high - low);
    RandomBlock block = ep_next_block(stream, valid);
    return valid ? fma(ep_choice(block.w[0], block.w[1]), high - low, low) : REAL_NAN;
}

static inline real ep_exponential(RandomStream *stream, real mean) {
    mask valid = ep_is_amount(mean);
    RandomBlock block = ep_next_block(stream, valid);
    return valid ? mean * ep_wait(block.w[0], block.w[1]) : REAL_NAN;
}

// Box and Muller's transformation.
static inline real ep_standard_normal(RandomStream *stream, mask wanted) {
    RandomBlock block = ep_next_block(stream, wanted);
    return sqrt(REAL(2.0) * ep_wait(block.w[0], block.w[1])) *
           ep_cos(REAL(6.283185307179586) * ep_choice(block.w[2], block.w[3]));
}

static inline real ep_normal(RandomStream *stream, real mean, real sd) {
    mask valid = ep_is_finite(mean) && ep_is_amount(sd);
    real draw = fma(ep_standard_normal(stream, valid), sd, mean);
    return valid ? draw : REAL_NAN;
}

static inline real ep_lognormal(RandomStream *stream, real meanlog, real sdlog) {
    return ep_exp(ep_normal(stream, meanlog, sdlog));
}

// A gamma variate of scale 1 is the result times exp(-*decay); small shapes would underflow that
// product. Marsaglia and Tsang's method: d (1 + t)^3 for a normal t, accepted with the probability
// exp(3 d (log(1 + t) - t + t^2 / 2 - t^3 / 3)), which is rearranged here to keep its digits.
static inline real ep_standard_gamma(RandomStream *stream, real shape, mask wanted, real *decay) {
    mask boosted = shape < REAL(1.0);
    real d = shape + (boosted ? (real)(REAL(2.0) / 3) : REAL(-1.0) / 3);
    real spread = REAL(3.0) * sqrt(d), result = REAL(0.0);
    *decay = REAL(0.0);
    while (mask_any(wanted)) {
        real t = ep_standard_normal(stream, wanted) / spread;
        RandomBlock block = ep_next_block(stream, wanted);
        real root = REAL(1.0) + t, s = t / (REAL(2.0) + t);
        real excess = REAL(6.0) * ep_atanh_excess(s, root, REAL(1.0));
        real log_chance = d * fma(t * t, REAL(1.5) * s - t, excess);
        mask taken = wanted && root > REAL(0.0) && -ep_wait(block.w[0], block.w[1]) < log_chance;
        result = taken ? d * (root * root * root) : result;
        *decay = taken && boosted ? ep_wait(block.w[2], block.w[3]) / shape : *decay;
        wanted = wanted && !taken;
    }
    return result;
}

static inline real ep_gamma(RandomStream *stream, real shape, real scale) {
    mask valid = ep_is_amount(shape) && ep_is_amount(scale);
    real decay, draw = ep_standard_gamma(stream, shape, valid && shape > REAL(0.0), &decay);
    return valid ? draw * ep_exp(-decay) * scale : REAL_NAN;
}

static inline real ep_beta(RandomStream *stream, real a, real b) {
    mask valid = a > REAL(0.0) && b > REAL(0.0) && ep_is_finite(a + b);
    real x_decay, x = ep_standard_gamma(stream, a, valid, &x_decay);
    real y_decay, y = ep_standard_gamma(stream, b, valid, &y_decay);
    real shrink = ep_exp(-fabs(x_decay - y_decay));
    x = x_decay > y_decay ? x * shrink : x;
    y = y_decay > x_decay ? y * shrink : y;
    return valid ? x / (x + y) : REAL_NAN;
}
