// Philox4x32 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits from a seed and a counter.
//
//     RandomBlock block = ep_philox(seed, replica, draw_low, draw_high, purpose);
//
// Only the low 32 bits of each counter word are read, and each word of a block is below 2^32. The
// scalar form is Random123's, whose header comes before this file.

// The fewest with which its authors found it to pass all of TestU01's BigCrush.
#define PHILOX_ROUNDS 7

typedef struct {
    word w[4];
} RandomBlock;

static inline INLINED RandomBlock ep_philox(ulong seed, word c0, word c1, word c2, word c3) {
    philox4x32_ctr_t counter = {{(uint)c0, (uint)c1, (uint)c2, (uint)c3}};
    philox4x32_key_t key = {{(uint)seed, (uint)(seed >> 32)}};
    philox4x32_ctr_t out = philox4x32_R(PHILOX_ROUNDS, counter, key);
    RandomBlock block = {{out.v[0], out.v[1], out.v[2], out.v[3]}};
    return block;
}

#if WIDTH == 1
typedef RandomBlock vRandomBlock;
#define vep_philox ep_philox
#else
typedef struct {
    vword w[4];
} vRandomBlock;

// A vword seen as 64-bit lanes, where a processor multiplies 32 by 32 bits in one instruction.
#if !SINGLE
#define WIDE_TYPE LANES(ulong)
#elif WIDTH == 2
#define WIDE_TYPE ulong
#elif WIDTH == 4
#define WIDE_TYPE ulong2
#elif WIDTH == 8
#define WIDE_TYPE ulong4
#else
#define WIDE_TYPE ulong8
#endif
#define LOW_HALF 0xFFFFFFFFUL

// Works on the low half of each lane. The multiplication ignores the high half for free, so that
// is cleared only at the end.
static inline INLINED void philox_rounds(ulong seed, WIDE_TYPE *c) {
    ulong key0 = seed, key1 = seed >> 32;
    UNROLLED
    for (int i = 0; i < PHILOX_ROUNDS; i++) {
        WIDE_TYPE product0 = (c[0] & LOW_HALF) * 0xD2511F53UL;
        WIDE_TYPE product1 = (c[2] & LOW_HALF) * 0xCD9E8D57UL;
        c[0] = (product1 >> 32) ^ (c[1] ^ key0);
        c[1] = product1;
        c[2] = (product0 >> 32) ^ (c[3] ^ key1);
        c[3] = product0;
        key0 += 0x9E3779B9UL;
        key1 += 0xBB67AE85UL;
    }
    // This is LOW_HALF, since seed (seed + 1) is even. A compiler that sees the constant merges the
    // caller's shifts into the last round, and ends up with 64-bit multiplications.
    ulong low_half = LOW_HALF + (seed * (seed + 1) & 1);
    UNROLLED
    for (int i = 0; i < 4; i++) {
        c[i] &= low_half;
    }
}

static inline INLINED vRandomBlock vep_philox(ulong seed, vword c0, vword c1, vword c2, vword c3) {
    WIDE_TYPE low[4] = {JOIN(as_, WIDE_TYPE)(c0), JOIN(as_, WIDE_TYPE)(c1),
                        JOIN(as_, WIDE_TYPE)(c2), JOIN(as_, WIDE_TYPE)(c3)};
#if SINGLE
    WIDE_TYPE high[4] = {low[0] >> 32, low[1] >> 32, low[2] >> 32, low[3] >> 32};
    philox_rounds(seed, high);
#endif
    philox_rounds(seed, low);
    vRandomBlock block;
    UNROLLED
    for (int i = 0; i < 4; i++) {
#if SINGLE
        low[i] |= high[i] << 32;
#endif
        block.w[i] = vreal_to_bits(low[i]);
    }
    return block;
}
#endif
