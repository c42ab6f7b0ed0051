// The operations of expressions that differ from C's. src/expr/op.c compiles them for the host.
// Written once for scalars and vectors: see codegen/prelude.h.

static inline INLINED real ep_flag(mask holds) {
    return holds ? (real)REAL(1.0) : (real)REAL(0.0);
}

// Both are worked out. A compiler would otherwise choose between the addresses of two cells, and
// then keep no cell in a register.
static inline INLINED real ep_if(mask holds, real a, real b) {
    return holds ? a : b;
}

// Zero times anything is 0, and so is zero over anything.
static inline INLINED real ep_times(real a, real b) {
    return ((a == 0) | (b == 0)) ? (real)REAL(0.0) : a * b;
}

static inline INLINED real ep_fma(real a, real b, real sum) {
    return ((a == 0) | (b == 0)) ? sum : fma(a, b, sum);
}

static inline INLINED real ep_over(real a, real b) {
    return a == 0 ? (real)REAL(0.0) : a / b;
}

static inline INLINED real ep_divisor(real a) {
    return a == 0 ? (real)REAL(1.0) : a;
}

// These two are for an `a` that is known not to be NaN.
static inline INLINED real ep_lesser(real a, real b) {
    return a < b ? a : b;
}

static inline INLINED real ep_greater(real a, real b) {
    return a > b ? a : b;
}

static inline INLINED real ep_min(real a, real b) {
    return a != a ? a : ep_lesser(a, b);
}

static inline INLINED real ep_max(real a, real b) {
    return a != a ? a : ep_greater(a, b);
}

static inline INLINED real ep_ceil(real a) {
    return -real_floor(-a);
}
