// Elementary functions on the host, with the very bits that a device gives in double precision.
// docs/internals/random-numbers.md states their accuracy.
#ifndef EPISIM_MATHS_MATHS_H
#define EPISIM_MATHS_MATHS_H

double maths_log(double x);
double maths_log10(double x);
double maths_log1p(double x);
double maths_exp(double x);
double maths_expm1(double x);
double maths_sin(double x); // NaN beyond 2^46, and so is the cosine
double maths_cos(double x);
double maths_tanh(double x);
double maths_pow(double x, double y);
double maths_mod(double x, double y); // has the sign of y; NaN if y is 0
double maths_round(double x);         // halves go away from zero
// Where dx/dt = x[1] + x[2] x leads from x[0], in the time x[3].
double maths_linear_flow(const double *x);

// The logarithm of the chance of the count x[0], under a law whose arguments follow it.
double maths_log_poisson(const double *x);           // mean
double maths_log_binomial(const double *x);          // n, p
double maths_log_negative_binomial(const double *x); // mean, size
double maths_log_beta_binomial(const double *x);     // n, p, size
double maths_log_rounded_normal(const double *x);    // mean, sd

#endif
