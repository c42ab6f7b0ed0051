// Finds the least number s that passes a test, which every greater number passes too. The test is
// that each pivot of a Gaussian elimination is positive: see src/model/reproduction/elimination.c.
// It is a short program on registers, of which the first are its operands, and the next is s.
// Compiled as C too.
//
// The search keeps a bracket. Where only the last pivot fails, that is a smooth and rising function
// of s, and the Illinois method (Dowell and Jarratt, 1971) finds its zero. Elsewhere it halves.

#ifdef __OPENCL_C_VERSION__
typedef CELL_SPACE real *RootRegisters; // those of one lane
typedef __global const int *RootProgram;
#else
typedef real *RootRegisters;
typedef const double *RootProgram;
#endif

#define ROOT_REGISTER(i) registers[(long)(i)*WIDTH]

static inline real root_operate(int kind, real a, real b, real c) {
    switch (kind) {
    case ROOT_DIVIDE:
        return a / b;
    case ROOT_SUBTRACT:
        return a - b;
    case ROOT_EXP:
        return ep_exp(a);
    case ROOT_LOG:
        return ep_log(a);
    case ROOT_IF:
        return a != 0 ? b : c;
    case ROOT_FLOW:
        return ep_linear_flow(0, 1, a, b);
    default:
        return a;
    }
}

// The last pivot, or NaN if an earlier one is not positive.
static inline real root_test(RootRegisters registers, RootProgram program, real s) {
    ROOT_REGISTER(program[ROOT_OPERANDS]) = s;
    RootProgram at = program + ROOT_HEADER;
    for (int left = (int)program[ROOT_LENGTH]; left > 1; left--, at += ROOT_INSTRUCTION) {
        const real a = ROOT_REGISTER(at[2]), b = ROOT_REGISTER(at[3]), c = ROOT_REGISTER(at[4]);
        if (at[0] == ROOT_ADD_PRODUCT) {
            ROOT_REGISTER(at[1]) = fma(b, c, a);
        } else if (at[0] != ROOT_PIVOT) {
            ROOT_REGISTER(at[1]) = root_operate((int)at[0], a, b, c);
        } else if (!(a > 0)) {
            return REAL_NAN;
        }
    }
    return ROOT_REGISTER(at[2]);
}

// An end that has not been found is infinite, and the search goes out towards it from 0.
static inline real root_next(real low, real high, real at_low, real at_high, real slack) {
    if (low == -REAL_INFINITY || high == REAL_INFINITY) {
        return low == -REAL_INFINITY ? 4 * high - 1 : 4 * low + 1;
    }
    const real share = at_low / (at_low - at_high);
    const real s = low + (share >= 0 && share <= 1 ? share : REAL(0.5)) * (high - low);
    return s < low + slack ? low + slack : s > high - slack ? high - slack : s;
}

// NaN if no number passes, or all do.
static OUTLINED real root_find(RootRegisters registers, RootProgram program) {
    enum { MOST_TESTS = 300, BISECT_EVERY = 6 };
    real low = -REAL_INFINITY, high = REAL_INFINITY, at_low = REAL_NAN, at_high = REAL_NAN, s = 0;
    bool passed = false;
    for (int tests = 1; tests <= MOST_TESTS && fabs(s) < REAL(1e30); tests++) {
        const real pivot = root_test(registers, program, s);
        const real discount = (pivot > 0) == passed ? REAL(0.5) : 1;
        passed = pivot > 0;
        low = passed ? low : s;
        high = passed ? s : high;
        at_low = passed ? discount * at_low : pivot;
        at_high = passed ? pivot : discount * at_high;
        const real slack = 2 * REAL_EPSILON * (fabs(s) + REAL_EPSILON);
        if (pivot == 0 || high - low <= 2 * slack) {
            return low;
        }
        s = root_next(low, high, tests % BISECT_EVERY == 0 ? REAL_NAN : at_low, at_high, slack);
    }
    return high - low < REAL_INFINITY ? low : REAL_NAN;
}

#ifdef __OPENCL_C_VERSION__
static inline vreal vroot_find(CELL_SPACE vreal *registers, RootProgram program) {
    real roots[WIDTH];
    for (int lane = 0; lane < WIDTH; lane++) {
        roots[lane] = root_find((RootRegisters)registers + lane, program);
    }
    return vload_real(roots);
}
#endif
