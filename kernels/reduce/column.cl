// Reading some replicas of one cell, as keys.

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

// A member reads a block of keys before it works on them, so that the loads overlap. A CPU can then
// run the work in vector lanes; a GPU keeps the block in registers if its loops are unrolled.
#if TEAM == 1
#define BLOCK 1024u
#define FOR_KEYS(i, block) for (uint i = 0, keys = (block)->count; i < keys; i++)
#else
#define BLOCK (SORTS ? (uint)SORTED_BLOCK : 4u)
#define FOR_KEYS(i, block)                                                                         \
    _Pragma("unroll") for (uint i = 0; i < BLOCK; i++) if (i < (block)->count)
#endif

typedef struct {
    ulong keys[BLOCK];
    uint count;
} Block;

typedef struct {
    __global const Real *first;
    __local const Real *copy; // dense, where cells come in bundles: see compact.cl
    ulong stride;
    uint count;
    bool whole;
    uint held; // where `block` starts; a short column is read once for all its passes
    Block block;
} Column;

// `count` replicas from `start` on, out of the `batch` in each row.
static void column_open(Column *column, __constant Setup *setup, __global const uchar *whole,
                        __global const Real *values, ulong cell, uint batch, uint start,
                        uint count) {
    ulong row = cell / setup->series, series = cell % setup->series;
    column->first = values + (row * batch + start) * setup->series + series;
    column->stride = setup->series;
    column->count = count;
    column->whole = whole[series] != 0;
    column->held = UINT_MAX;
}

static ulong count_key(Real value) {
    return (ulong)(long)value;
}

static ulong real_key(Real value) {
    ulong bits = real_bits(value);
    return bits ^ (bits & SIGN_BIT ? SIGN_BIT | (SIGN_BIT - 1) : SIGN_BIT);
}

#define FOR_BLOCKS(at, column) for (uint at = MEMBER; at < (column)->count; at += TEAM * BLOCK)

// This member's keys from `at` on, which is within the column.
STEP const Block *column_read(Column *column, uint at) {
    Block *block = &column->block;
    if (column->held == at) {
        return block;
    }
    column->held = at;
    block->count = min(BLOCK, (column->count - at + TEAM - 1) / TEAM);
#if BUNDLE > 1
    __local const Real *first = column->copy + at;
    ulong stride = 1;
#else
    __global const Real *first = column->first + at * column->stride;
    ulong stride = TEAM * column->stride;
#endif
    if (TEAM == 1 && column->whole) { // a CPU converts one while it waits for the next
        FOR_KEYS(i, block) {
            block->keys[i] = count_key(first[i * stride]);
        }
        return block;
    }
    Real values[BLOCK];
    FOR_KEYS(i, block) {
        values[i] = first[i * stride];
    }
    if (column->whole) {
        FOR_KEYS(i, block) {
            block->keys[i] = count_key(values[i]);
        }
    } else {
        FOR_KEYS(i, block) {
            block->keys[i] = real_key(values[i]);
        }
    }
    return block;
}
