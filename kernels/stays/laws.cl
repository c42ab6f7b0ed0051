// The length of a stay: a draw of it, and the chance that it is longer than a given time. `x` holds
// the law's `count` arguments, which the model has checked. It is for one lane, needs the samplers
// and maths/densities.cl, and is compiled as C too.

#ifdef __OPENCL_C_VERSION__
typedef __global const real *StayArguments;
#else
typedef const real *StayArguments;
#endif

static OUTLINED real stay_draw(RandomStream *stream, int law, StayArguments x, int count) {
    if (law == STAY_GAMMA) {
        return ep_gamma(stream, x[0], x[1]);
    }
    if (law == STAY_LOGNORMAL) {
        return ep_lognormal(stream, x[0], x[1]);
    }
    if (law == STAY_WEIBULL) {
        return x[1] * ep_exp(ep_log(ep_exponential(stream, REAL(1.0))) / x[0]);
    }
    if (law == STAY_UNIFORM) {
        return ep_uniform(stream, x[0], x[1]);
    }
    // What rounding leaves over goes to the last row that can happen.
    real rest = count > 2 ? ep_uniform(stream, REAL(0.0), REAL(1.0)) : REAL(0.0), length = x[0];
    for (int i = 0; i < count && rest >= 0; i += 2) {
        length = x[i + 1] > 0 ? x[i] : length;
        rest -= x[i + 1];
    }
    return length;
}

// What is left of a stay that is met at a random moment of a steady flow: a uniform share of a
// length that is drawn in proportion to itself.
static inline real stay_draw_rest(RandomStream *stream, int law, StayArguments x, int count) {
    real length = 0;
    if (law == STAY_GAMMA) {
        length = ep_gamma(stream, x[0] + 1, x[1]);
    } else if (law == STAY_LOGNORMAL) {
        length = ep_lognormal(stream, x[0] + x[1] * x[1], x[1]);
    } else if (law == STAY_WEIBULL) {
        length = x[1] * ep_pow(ep_gamma(stream, 1 + 1 / x[0], REAL(1.0)), 1 / x[0]);
    } else if (law == STAY_UNIFORM) {
        length = sqrt(ep_uniform(stream, x[0] * x[0], x[1] * x[1]));
    } else {
        real rest = 0;
        for (int i = 0; i < count; i += 2) {
            rest += x[i] * x[i + 1];
        }
        rest = ep_uniform(stream, REAL(0.0), rest);
        for (int i = 0; i < count && rest >= 0; i += 2) {
            length = x[i + 1] > 0 ? x[i] : length;
            rest -= x[i] * x[i + 1];
        }
    }
    return ep_uniform(stream, REAL(0.0), length);
}

// The regularised upper incomplete gamma function Q(a, y), from the series of its complement or
// from Legendre's continued fraction, evaluated by Lentz's method.
static inline real stay_gamma_tail(real a, real y) {
    const real front = y < REAL_INFINITY ? ep_exp(ep_log_poisson(a, y)) : REAL(0.0);
    if (front == 0) {
        return y < a ? REAL(1.0) : REAL(0.0);
    }
    if (y < a + 1) {
        real sum = 1, term = 1;
        for (int k = 1; term > sum * REAL_EPSILON && k < 100000; k++) {
            term *= y / (a + (real)k);
            sum += term;
        }
        return front * sum < 1 ? 1 - front * sum : REAL(0.0);
    }
    real b = y + 1 - a, c = REAL(1e30), d = 1 / b, fraction = d, factor = 0;
    for (int k = 1; fabs(factor - 1) > 4 * REAL_EPSILON && k < 100000; k++) {
        const real numerator = (real)k * (a - (real)k);
        b += 2;
        d = 1 / (numerator * d + b);
        c = b + numerator / c;
        factor = c * d;
        fraction *= factor;
    }
    return a * front * fraction;
}

// The chance that the stay is longer than `t`.
static OUTLINED real stay_survival(int law, StayArguments x, int count, real t) {
    if (law == STAY_TABLE) {
        real longer = 0;
        for (int i = 0; i < count; i += 2) {
            longer += x[i] > t ? x[i + 1] : REAL(0.0);
        }
        return longer;
    }
    if (t <= 0) {
        return 1;
    }
    if (law == STAY_GAMMA) {
        return stay_gamma_tail(x[0], t / x[1]);
    }
    if (law == STAY_WEIBULL) {
        return ep_exp(-ep_pow(t / x[1], x[0]));
    }
    if (law == STAY_UNIFORM) {
        return t >= x[1] ? REAL(0.0) : t <= x[0] ? REAL(1.0) : (x[1] - t) / (x[1] - x[0]);
    }
    const real z = (ep_log(t) - x[0]) / x[1];
    const real tail = REAL(0.5) * stay_gamma_tail(REAL(0.5), REAL(0.5) * z * z);
    return z > 0 ? tail : 1 - tail;
}
