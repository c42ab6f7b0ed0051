// Reading a cell's values as keys, and their extremes and exact sums.

#if SINGLE
typedef float Real;
#define real_bits(value) ((ulong)as_uint(value))
#define MANTISSA_BITS 23
#define SIGN_BIT (1ul << 31)
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Real;
#define real_bits(value) as_ulong(value)
#define MANTISSA_BITS 52
#define SIGN_BIT (1ul << 63)
#endif

// Some replicas of one cell.
typedef struct {
    __global const Real *first;
    ulong stride;
    uint count;
    bool whole;
} Column;

// A member reads a block of keys before it works on them, so that the loads overlap. A CPU can then
// run the work in vector lanes; a GPU keeps the block in registers if its loops are unrolled.
#if TEAM == 1
#define BLOCK 128u
#define FOR_KEYS(i, block) for (uint i = 0; i < (block)->count; i++)
#else
#define BLOCK 4u
#define FOR_KEYS(i, block) _Pragma("unroll") for (uint i = 0; i < BLOCK; i++) if (i < (block)->count)
#endif

typedef struct {
    ulong keys[BLOCK];
    uint count;
} Block;

#define FOR_BLOCKS(at, column) for (uint at = MEMBER; at < (column).count; at += TEAM * BLOCK)

static ulong real_key(Real value) {
    ulong bits = real_bits(value);
    return bits ^ (bits & SIGN_BIT ? SIGN_BIT | (SIGN_BIT - 1) : SIGN_BIT);
}

static void block_read(Block *block, Column column, uint at) {
    Real values[BLOCK];
    block->count = min(BLOCK, (column.count - at + TEAM - 1) / TEAM);
    FOR_KEYS(i, block) values[i] = column.first[(at + i * TEAM) * column.stride];
    if (column.whole) {
        FOR_KEYS(i, block) block->keys[i] = (ulong)convert_long(values[i]);
    } else {
        FOR_KEYS(i, block) block->keys[i] = real_key(values[i]);
    }
}

static void summary_add_extremes(Summary *summary, const Block *block) {
    FOR_KEYS(i, block) {
        summary->not_min = max(summary->not_min, ~block->keys[i]);
        summary->max = max(summary->max, block->keys[i]);
    }
}

static void add_product(ulong *sums, uint a, uint b) {
    ulong product = (ulong)a * b;
    sums[0] += (uint)product;
    sums[1] += product >> 32;
}

static void summary_add_integer(Summary *summary, ulong u) {
    uint low = (uint)u, high = (uint)(u >> 32);
    summary->sums[SUM_LOW] += low;
    summary->sums[SUM_HIGH] += high;
    add_product(&summary->sums[SUM_LOW_LOW], low, low);
    add_product(&summary->sums[SUM_LOW_HIGH], low, high);
    add_product(&summary->sums[SUM_HIGH_HIGH], high, high);
}

static ulong key_magnitude(ulong key) {
    return (key & SIGN_BIT ? key : ~key) & (SIGN_BIT - 1);
}

// Biased; subnormal numbers have the scale of the least normal ones.
static ulong key_exponent(ulong key) {
    return max(key_magnitude(key) >> MANTISSA_BITS, 1ul);
}

// `top` is the largest exponent in the cell. Integer arithmetic keeps subnormal numbers on devices
// that would flush them.
static void summary_add_real(Summary *summary, ulong key, ulong top) {
    ulong exponent = key_exponent(key), drop = top - exponent;
    ulong mantissa = key_magnitude(key) - ((exponent - 1) << MANTISSA_BITS);
    ulong aligned = mantissa << (LEADING_BIT - MANTISSA_BITS);
    ulong units = aligned >> min(drop, 63ul);
    uint fraction = (uint)(drop < 32 ? aligned << (32 - drop) : aligned >> min(drop - 32, 63ul));
    bool positive = key & SIGN_BIT;
    summary_add_integer(summary, (1ul << 63) + (positive ? units : -units - (fraction != 0)));
    summary->sums[SUM_FRACTION] += positive ? fraction : -fraction;
}

// `least` and `most` are the extreme keys of the whole cell.
static void summary_add_reals(Summary *summary, const Block *block, ulong least, ulong most) {
    ulong top = max(key_exponent(least), key_exponent(most));
    FOR_KEYS(i, block) summary_add_real(summary, block->keys[i], top);
}

static Summary summary_merge(Summary a, Summary b) {
    a.not_min = max(a.not_min, b.not_min);
    a.max = max(a.max, b.max);
    for (uint i = 0; i < SUMS; i++)
        a.sums[i] += b.sums[i];
    return a;
}

static void team_merge_extremes(__local ulong *scratch, Summary *summary) {
    summary->not_min = team_fold(scratch, summary->not_min, false);
    summary->max = team_fold(scratch, summary->max, false);
}

static void team_merge_sums(__local ulong *scratch, Summary *summary) {
#pragma unroll
    for (uint i = 0; i < SUMS; i++)
        summary->sums[i] = team_fold(scratch, summary->sums[i], true);
}
