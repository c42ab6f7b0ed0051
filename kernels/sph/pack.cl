// The number types of the particle kernels. A Pack holds one value for each of PACK neighbours that
// lie next to each other in memory: a vector register on a CPU, and one number on a GPU.
//
// The host defines DIMENSIONS (2 or 3), PACK (1, 4, 8 or 16) and SCALAR (float or double), and
// QUICK_SQRT and QUICK_DIVIDE, which need not be correctly rounded.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define PACK_JOIN_(a, b) a##b
#define PACK_JOIN(a, b) PACK_JOIN_(a, b)
#define INLINE static inline __attribute__((always_inline))
#define EACH_AXIS(k) _Pragma("unroll") for (int k = 0; k < DIMENSIONS; k++)

typedef SCALAR Scalar;

#if PACK == 1

typedef Scalar Pack;

INLINE Pack pack_load(global const Scalar *values) {
    return *values;
}

INLINE Pack pack_keep_first(Pack values, uint count) {
    return values;
}

INLINE Scalar pack_sum(Pack values) {
    return values;
}

#else

typedef PACK_JOIN(SCALAR, PACK) Pack;
typedef Pack __attribute__((aligned(sizeof(Scalar)))) UnalignedPack;

INLINE Pack pack_load(global const Scalar *values) {
    return *(global const UnalignedPack *)values;
}

// 0, 1, 2, ...
INLINE Pack pack_lanes(void) {
#if PACK == 16
    return (Pack)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
#elif PACK == 8
    return (Pack)(0, 1, 2, 3, 4, 5, 6, 7);
#else
    return (Pack)(0, 1, 2, 3);
#endif
}

// Zeroes the lanes from `count` on.
INLINE Pack pack_keep_first(Pack values, uint count) {
    return pack_lanes() < (Scalar)(int)count ? values : 0;
}

INLINE Scalar pack_sum(Pack values) {
#if PACK == 16
    PACK_JOIN(SCALAR, 4) four = (values.lo.lo + values.lo.hi) + (values.hi.lo + values.hi.hi);
#elif PACK == 8
    PACK_JOIN(SCALAR, 4) four = values.lo + values.hi;
#else
    Pack four = values;
#endif
    return (four.x + four.z) + (four.y + four.w);
}

#endif

// Unlike fmax, this needs no care for NaN, and so is one instruction.
#define POSITIVE_PART(x) ((x) > 0 ? (x) : 0)

// Particles are stored field by field: all their x, then all their y, and so on.
typedef struct {
    global Scalar *values;
    size_t stride;
} Fields;

INLINE global Scalar *field(Fields fields, int number) {
    return fields.values + number * fields.stride;
}
