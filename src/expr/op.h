// The operations of expressions. A new function is a row here and in op.c.
#ifndef EPISIM_EXPR_OP_H
#define EPISIM_EXPR_OP_H

#include <stdbool.h>

typedef enum {
    // Leaves
    OP_LITERAL,   // known when the model is compiled
    OP_PARAMETER, // known when it is run
    OP_CELL,      // a number in a replica's state
    OP_TIME,      // since the start of the run
    // Operators. Comparisons and logic give 0 or 1.
    OP_NEGATE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY, // zero times anything is 0
    OP_DIVIDE,   // zero over anything is 0
    OP_MOD,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_EQUAL,
    OP_NOT,
    OP_AND,
    OP_OR,
    // Functions
    OP_IF,
    OP_MIN,
    OP_MAX,
    OP_ABS,
    OP_FLOOR,
    OP_CEIL,
    OP_ROUND,
    OP_SQRT,
    OP_EXP,
    OP_LOG,
    OP_LOG10,
    OP_SIN,
    OP_COS,
    OP_TANH,
    OP_POW,
    // Only the compiler writes these.
    OP_LINEAR_FLOW, // (x, a, g, s): where dx/dt = a + g x leads in the time s
    OP_SUM,         // a + b + ..., from the left
    OP_DOT,         // a * b + c * d + ..., from the left, with fused multiply-adds
    OP_FMA,         // a * b + c, rounded once
    OP_DIVISOR,     // of a count: 1 in place of 0
    OP_SEARCH, // (x, lag, i): i + how many times of the row from item i, plus lag, are at most x
    OP_LOOKUP, // (i): a table's item
    OP_LIMIT,  // (): the largest count
    // (entries...) of a known matrix. Its table holds the number of rows, then each one's position.
    OP_SPECTRAL_RADIUS,
    // (registers...): the least number that passes a test. Its table is kernels/model/root.cl's.
    OP_ROOT,
    // (y, the law's own arguments): the logarithm of the chance of the count y.
    OP_LOG_POISSON,
    OP_LOG_BINOMIAL,
    OP_LOG_NEGATIVE_BINOMIAL,
    OP_LOG_BETA_BINOMIAL,
    OP_LOG_ROUNDED_NORMAL,
    // Random draws. A last operand, after the law's own, numbers the occasion.
    OP_UNIFORM,
    OP_NORMAL,
    OP_LOGNORMAL,
    OP_GAMMA,
    OP_BETA,
    OP_EXPONENTIAL,
    OP_POISSON,
    OP_BINOMIAL,
    OP_NEGATIVE_BINOMIAL,
    OP_HYPERGEOMETRIC,
    OP_COUNT
} Op;

// What is known of a value whatever the state, which lets the generated code leave checks out.
enum {
    TRAIT_FINITE = 1, // short of overflow in arithmetic
    TRAIT_NONNEGATIVE = 2,
    TRAIT_NONZERO = 4,
    TRAIT_WHOLE = 8,      // a count
    TRAIT_BOOLEAN = 16,   // 0 or 1
    TRAIT_HEADCOUNT = 32, // a plain sum of compartments
};

typedef struct {
    const char *name;       // as a model calls it, or NULL
    const char *parameters; // for messages
    // In generated code: an infix or prefix operator, or a function. "ep_" marks one of ours.
    const char *code;
    double (*unary)(double);
    double (*binary)(double, double);
    int arity;
    unsigned gives; // traits that the result always has
    unsigned keeps; // traits that it has if every operand does
    bool rises;     // it never falls as an operand rises
    double (*log_density)(const double *operands);
    double (*of_many)(const double *operands); // any other with more than two
} OpInfo;

const OpInfo *op_info(Op op);
// The operation that a model calls by this name, or OP_COUNT.
Op op_named(const char *name);

static inline bool op_is_leaf(Op op) {
    return op <= OP_TIME;
}

static inline bool op_is_logical(Op op) {
    return op >= OP_LESS && op <= OP_OR;
}

static inline bool op_is_draw(Op op) {
    return op >= OP_UNIFORM;
}

#endif
