// The number types of a program, as scalars and as vectors of WIDTH lanes. prelude_add defines
// WIDTH and SINGLE. The host includes this file as C, with one lane in double precision.
//
//     real   vreal   the floating-point type
//     word   vword   the unsigned integer of the same size
//     mask   vmask   what a comparison gives: use it with ?:, &&, || and !, never as a number
//     real32, word32 and their vectors have 32 bits in either precision
//
// Results have the same bits everywhere as long as code keeps to correctly rounded operations.

#ifdef __OPENCL_C_VERSION__
#pragma OPENCL FP_CONTRACT OFF
#define CONSTANT __constant
#define TABLE_POINTER __constant scalar *
#define UNROLLED _Pragma("unroll")
#else
#define CONSTANT static const
#define TABLE_POINTER const scalar *
#define UNROLLED
#endif

// Its compiler takes inline PTX.
#if defined(cl_nv_pragma_unroll) || defined(__NV_CL_C_VERSION)
#define NVIDIA 1
#else
#define NVIDIA 0
#endif

// For functions whose call would cost as much as their body, or whose arguments are constants.
#define INLINED __attribute__((always_inline))
// For large functions with many callers. Compilers would inline them too, and take long over it.
#define OUTLINED __attribute__((noinline, unused))
// For most of a kernel's work. On a CPU, PoCL would compile a copy for each of the kernel's three
// entry points, as it still does if the function asks for a work-item's id. A GPU reads a kernel's
// own arguments for free, and a function's at a cost.
#if __x86_64__ || __aarch64__
#define KERNEL_BODY static OUTLINED
#else
#define KERNEL_BODY static inline INLINED
#endif
#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)

#if SINGLE
#define REAL_TYPE float
#define WORD_TYPE uint
#define MASK_TYPE int
#define REAL(literal) JOIN(literal, f)
#define BY_PRECISION(wide, narrow) (narrow)
#else
#ifdef __OPENCL_C_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define REAL_TYPE double
#define WORD_TYPE ulong
#define MASK_TYPE long
#define REAL(literal) literal
#define BY_PRECISION(wide, narrow) (wide)
#endif

#define REAL_EPSILON BY_PRECISION(0x1p-52, 0x1p-23f)
#define REAL_MIN BY_PRECISION(0x1p-1022, 0x1p-126f)
#define REAL_INFINITY ((REAL_TYPE)INFINITY)
// Devices differ in the NaN that arithmetic makes, so every function here returns this one.
#define REAL_NAN JOIN(as_, REAL_TYPE)(BY_PRECISION(0x7FF8000000000000UL, 0x7FC00000U))
// Every whole number up to this one is a real.
#define COUNT_LIMIT BY_PRECISION(0x1p53, 0x1p24f)

#define FRACTION_BITS BY_PRECISION(52, 23)
#define EXPONENT_BIAS BY_PRECISION(1023, 127)
#define EXPONENT_FIELD BY_PRECISION(0x7FF0000000000000UL, 0x7F800000U)
#define SIGN_BIT BY_PRECISION(0x8000000000000000UL, 0x80000000U)
#define ONE_BITS BY_PRECISION(0x3FF0000000000000UL, 0x3F800000U)
// Just under the square root of 1/2, where logarithms split their argument.
#define ROOT_HALF_BITS BY_PRECISION(0x3FE6A09E00000000UL, 0x3F3504F3U)
#define LN2 REAL(0.6931471805599453094)

// PoCL's floor, any and mul_hi take dozens of instructions, where its compiler knows how to use
// one. NVIDIA's does better with mul_hi than with a 64-bit product.
#if defined(__OPENCL_C_VERSION__) && __clang_major__ >= 14 && (__SSE4_1__ || __aarch64__)
#define FLOOR(x) __builtin_elementwise_floor(x)
#define ANY(m) (__builtin_reduce_or(m) < 0)
#define CONVERT(x, type) __builtin_convertvector(x, LANES(type))
#define MUL_HI(a, b) (uint)((ulong)(a) * (b) >> 32)
#else
#define FLOOR(x) floor(x)
#define ANY(m) any(m)
#define CONVERT(x, type) LANES(JOIN(convert_, type))(x)
#define MUL_HI(a, b) mul_hi(a, b)
#endif

typedef REAL_TYPE real;
typedef WORD_TYPE word;
typedef int mask;
// A real that stays one number in the vector form of a file.
typedef REAL_TYPE scalar;
typedef float real32;
typedef uint word32;

#define real_to_bits(x) JOIN(as_, WORD_TYPE)(x)
#define real_from_bits(w) JOIN(as_, REAL_TYPE)(w)
#define real_from_word(w) ((real)(w))
// Quicker, for a word whose top bit is clear.
#define real_from_small(w) ((real)(MASK_TYPE)(w))
#define word_from_real(x) ((word)(x))
#define real_floor(x) FLOOR(x)
#define real_narrow(x) ((float)(x))
#define real_widen(x) ((real)(x))
#define real32_to_bits(x) JOIN(as_, uint)(x)
#define real32_from_bits(w) as_float(w)
#define word_narrow(w) ((uint)(w))
#define real32_from_signed(w) ((float)(int)(w))
// Whether the mask holds in some lane.
#define mask_any(m) (m)

// NVIDIA's integers have 32 bits, and its compiler seldom sees that half of a long would do. What
// is written with these gives the same bits as the plain form beside it.
#define HALVES (NVIDIA && WIDTH == 1 && !SINGLE)
#if HALVES
// The low half comes first.
static inline INLINED uint2 halves_split(ulong w) {
    uint low, high;
    __asm__("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "l"(w));
    return (uint2)(low, high);
}

static inline INLINED ulong halves_join(uint low, uint high) {
    ulong w;
    __asm__("mov.b64 %0, {%1, %2};" : "=l"(w) : "r"(low), "r"(high));
    return w;
}

// The low half of halves_join(low, high) >> places.
static inline INLINED uint halves_shift(uint low, uint high, uint places) {
    uint w;
    __asm__("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(w) : "r"(low), "r"(high), "r"(places));
    return w;
}
#endif

#if WIDTH == 1
typedef real vreal;
typedef word vword;
typedef mask vmask;
typedef real32 vreal32;
typedef word32 vword32;

#define vreal_to_bits(x) real_to_bits(x)
#define vreal_from_bits(w) real_from_bits(w)
#define vreal_from_word(w) real_from_word(w)
#define vreal_from_small(w) real_from_small(w)
#define vword_from_real(x) word_from_real(x)
#define vreal_narrow(x) real_narrow(x)
#define vreal_widen(x) real_widen(x)
#define vreal32_to_bits(x) real32_to_bits(x)
#define vreal32_from_bits(w) real32_from_bits(w)
#define vword_narrow(w) word_narrow(w)
#define vreal32_from_signed(w) real32_from_signed(w)
#define vload_real(p) (*(p))
#define vstore_real(x, p) (*(p) = (x))
#define vany(m) (m)
#else
#define LANES(name) JOIN(name, WIDTH)
typedef LANES(REAL_TYPE) vreal;
typedef LANES(WORD_TYPE) vword;
typedef LANES(MASK_TYPE) vmask;
typedef LANES(float) vreal32;
typedef LANES(uint) vword32;

#define vreal_to_bits(x) LANES(JOIN(as_, WORD_TYPE))(x)
#define vreal_from_bits(w) LANES(JOIN(as_, REAL_TYPE))(w)
#define vreal_from_word(w) LANES(JOIN(convert_, REAL_TYPE))(w)
#define vreal_from_small(w) vreal_from_word(LANES(JOIN(as_, MASK_TYPE))(w))
#define vword_from_real(x) LANES(JOIN(convert_, WORD_TYPE))(x)
#define vreal_narrow(x) CONVERT(x, float)
#define vreal_widen(x) CONVERT(x, REAL_TYPE)
#define vreal32_to_bits(x) LANES(as_uint)(x)
#define vreal32_from_bits(w) LANES(as_float)(w)
#define vword_narrow(w) CONVERT(w, uint)
#define vreal32_from_signed(w) CONVERT(LANES(as_int)(w), float)
// `p` points to WIDTH scalars in any address space, and needs only their alignment.
#define vload_real(p) LANES(vload)(0, p)
#define vstore_real(x, p) LANES(vstore)(x, 0, p)
#define vany(m) ANY(m)
#endif

#define vload_word(p) vload_real(p)
#define vstore_word(w, p) vstore_real(w, p)
#define vreal_floor(x) FLOOR(x)
#define vmask_any(m) vany(m)
