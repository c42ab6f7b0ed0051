#include "maths/maths.h"

#include "maths/portable.h"

double maths_log(double x) {
    return ep_log(x);
}

double maths_log10(double x) {
    return ep_log10(x);
}

double maths_log1p(double x) {
    return ep_log1p(x);
}

double maths_exp(double x) {
    return ep_exp(x);
}

double maths_expm1(double x) {
    return ep_expm1(x);
}

double maths_sin(double x) {
    return ep_sin(x);
}

double maths_cos(double x) {
    return ep_cos(x);
}

double maths_tanh(double x) {
    return ep_tanh(x);
}

double maths_pow(double x, double y) {
    return ep_pow(x, y);
}

double maths_mod(double x, double y) {
    return ep_mod(x, y);
}

double maths_round(double x) {
    return ep_round(x);
}

double maths_linear_flow(const double *x) {
    return ep_linear_flow(x[0], x[1], x[2], x[3]);
}

double maths_log_poisson(const double *x) {
    return ep_log_poisson(x[0], x[1]);
}

double maths_log_binomial(const double *x) {
    return ep_log_binomial(x[0], x[1], x[2]);
}

double maths_log_negative_binomial(const double *x) {
    return ep_log_negative_binomial(x[0], x[1], x[2]);
}

double maths_log_beta_binomial(const double *x) {
    return ep_log_beta_binomial(x[0], x[1], x[2], x[3]);
}

double maths_log_rounded_normal(const double *x) {
    return ep_log_rounded_normal(x[0], x[1], x[2]);
}
