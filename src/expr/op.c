#include "expr/op.h"

#include <math.h>

#include "base/text.h"
#include "maths/maths.h"
#include "maths/portable.h"

// The devices' own operations, compiled as C.
#include "model/operations.cl"

static double negate(double a) {
    return -a;
}

static double add(double a, double b) {
    return a + b;
}

static double subtract(double a, double b) {
    return a - b;
}

static double less(double a, double b) {
    return a < b;
}

static double less_equal(double a, double b) {
    return a <= b;
}

static double equal(double a, double b) {
    return a == b;
}

static double is_zero(double a) {
    return a == 0;
}

static double both(double a, double b) {
    return a != 0 && b != 0;
}

static double either(double a, double b) {
    return a != 0 || b != 0;
}

enum {
    FINITE = TRAIT_FINITE,
    SIZE = TRAIT_FINITE | TRAIT_NONNEGATIVE,
    WHOLE = SIZE | TRAIT_WHOLE,
    BOOLEAN = WHOLE | TRAIT_BOOLEAN,
    PEOPLE = WHOLE | TRAIT_HEADCOUNT,
};

// A draw from an impossible law stops the run, so that readers may take draws to be finite.
// clang-format off
static const OpInfo table[OP_COUNT] = {
    [OP_TIME]       = {.gives = SIZE},
    [OP_NEGATE]     = {.code = "-",  .arity = 1, .unary = negate,      .keeps = FINITE},
    [OP_ADD]        = {.code = "+",  .arity = 2, .binary = add,        .keeps = PEOPLE, .rises = true},
    [OP_SUBTRACT]   = {.code = "-",  .arity = 2, .binary = subtract,   .keeps = FINITE},
    [OP_MULTIPLY]   = {.code = "*",  .arity = 2, .binary = ep_times,   .keeps = SIZE},
    [OP_DIVIDE]     = {.code = "/",  .arity = 2, .binary = ep_over,    .keeps = SIZE},
    [OP_MOD]        = {.code = "ep_mod", .arity = 2, .binary = maths_mod},
    [OP_LESS]       = {.code = "<",  .arity = 2, .binary = less,       .gives = BOOLEAN},
    [OP_LESS_EQUAL] = {.code = "<=", .arity = 2, .binary = less_equal, .gives = BOOLEAN},
    [OP_EQUAL]      = {.code = "==", .arity = 2, .binary = equal,      .gives = BOOLEAN},
    [OP_NOT]        = {.code = "!",  .arity = 1, .unary = is_zero,     .gives = BOOLEAN},
    [OP_AND]        = {.code = "&",  .arity = 2, .binary = both,       .gives = BOOLEAN},
    [OP_OR]         = {.code = "|",  .arity = 2, .binary = either,     .gives = BOOLEAN},

    [OP_IF]    = {"if",    "condition, a, b", .arity = 3, .keeps = BOOLEAN},
    [OP_MIN]   = {"min",   "a, b, ...", "ep_min", .arity = 2, .binary = ep_min,   .keeps = BOOLEAN, .rises = true},
    [OP_MAX]   = {"max",   "a, b, ...", "ep_max", .arity = 2, .binary = ep_max,   .keeps = BOOLEAN, .rises = true},
    [OP_ABS]   = {"abs",   "x", "fabs",     fabs,        .arity = 1, .gives = TRAIT_NONNEGATIVE, .keeps = FINITE},
    [OP_FLOOR] = {"floor", "x", "real_floor", floor,       .arity = 1, .keeps = SIZE, .rises = true},
    [OP_CEIL]  = {"ceil",  "x", "ep_ceil", ceil,        .arity = 1, .keeps = SIZE, .rises = true},
    [OP_ROUND] = {"round", "x", "ep_round", maths_round, .arity = 1, .keeps = SIZE, .rises = true},
    [OP_SQRT]  = {"sqrt",  "x", "sqrt",     sqrt,        .arity = 1, .gives = TRAIT_NONNEGATIVE},
    [OP_EXP]   = {"exp",   "x", "ep_exp",   maths_exp,   .arity = 1, .gives = TRAIT_NONNEGATIVE, .rises = true},
    [OP_LOG]   = {"log",   "x", "ep_log",   maths_log,   .arity = 1},
    [OP_LOG10] = {"log10", "x", "ep_log10", maths_log10, .arity = 1},
    [OP_SIN]   = {"sin",   "x", "ep_sin",   maths_sin,   .arity = 1, .keeps = FINITE},
    [OP_COS]   = {"cos",   "x", "ep_cos",   maths_cos,   .arity = 1, .keeps = FINITE},
    [OP_TANH]  = {"tanh",  "x", "ep_tanh",  maths_tanh,  .arity = 1, .keeps = SIZE, .rises = true},
    [OP_POW]   = {"pow",   "x, y", "ep_pow", .binary = maths_pow, .arity = 2, .keeps = TRAIT_NONNEGATIVE},

    [OP_LINEAR_FLOW] = {.code = "ep_linear_flow", .arity = 4, .of_many = maths_linear_flow, .gives = FINITE},
    [OP_SUM]     = {.code = "+", .keeps = PEOPLE, .rises = true},
    [OP_DOT]     = {.code = "fma", .keeps = SIZE},
    [OP_FMA]     = {.code = "fma", .arity = 3, .keeps = SIZE},
    [OP_DIVISOR] = {.code = "ep_divisor", .arity = 1, .unary = ep_divisor, .gives = TRAIT_NONZERO, .keeps = SIZE, .rises = true},
    [OP_SEARCH]  = {.code = "ep_search", .arity = 3, .gives = SIZE},
    [OP_LOOKUP]  = {.code = "ep_lookup", .arity = 1, .gives = FINITE},
    [OP_LIMIT]   = {.code = "COUNT_LIMIT", .gives = SIZE},
    [OP_SPECTRAL_RADIUS] = {.gives = TRAIT_NONNEGATIVE},

    [OP_LOG_POISSON]           = {.code = "ep_log_poisson",           .arity = 2, .log_density = maths_log_poisson},
    [OP_LOG_BINOMIAL]          = {.code = "ep_log_binomial",          .arity = 3, .log_density = maths_log_binomial},
    [OP_LOG_NEGATIVE_BINOMIAL] = {.code = "ep_log_negative_binomial", .arity = 3, .log_density = maths_log_negative_binomial},
    [OP_LOG_BETA_BINOMIAL]     = {.code = "ep_log_beta_binomial",     .arity = 4, .log_density = maths_log_beta_binomial},
    [OP_LOG_ROUNDED_NORMAL]    = {.code = "ep_log_rounded_normal",    .arity = 3, .log_density = maths_log_rounded_normal},

    [OP_UNIFORM]           = {"uniform", "lo, hi",            "ep_uniform",     .arity = 2, .gives = FINITE},
    [OP_NORMAL]            = {"normal", "mean, sd",           "ep_normal",      .arity = 2, .gives = FINITE},
    [OP_LOGNORMAL]         = {"lognormal", "meanlog, sdlog",  "ep_lognormal",   .arity = 2, .gives = SIZE},
    [OP_GAMMA]             = {"gamma", "shape, scale",        "ep_gamma",       .arity = 2, .gives = SIZE},
    [OP_BETA]              = {"beta", "a, b",                 "ep_beta",        .arity = 2, .gives = SIZE},
    [OP_EXPONENTIAL]       = {"exponential", "mean",          "ep_exponential", .arity = 1, .gives = SIZE},
    [OP_POISSON]           = {"poisson", "mean",              "ep_poisson",     .arity = 1, .gives = WHOLE},
    [OP_BINOMIAL]          = {"binomial", "n, p",             "ep_binomial",    .arity = 2, .gives = WHOLE},
    [OP_NEGATIVE_BINOMIAL] = {"negative_binomial", "mean, size", "ep_negative_binomial", .arity = 2, .gives = WHOLE},
    [OP_HYPERGEOMETRIC]    = {.code = "ep_hypergeometric", .arity = 3, .gives = WHOLE},
};
// clang-format on

const OpInfo *op_info(Op op) {
    return &table[op];
}

Op op_named(const char *name) {
    Op op = OP_LITERAL;
    while (op < OP_COUNT && !(table[op].name && text_equal(table[op].name, name))) {
        op++;
    }
    return op;
}
