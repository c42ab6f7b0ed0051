// The floating-point type that a device computes in.
#ifndef EPISIM_BASE_PRECISION_H
#define EPISIM_BASE_PRECISION_H

#include <float.h>
#include <math.h>
#include <stddef.h>

typedef enum { PRECISION_DOUBLE, PRECISION_SINGLE } Precision;

static inline size_t precision_bytes(Precision precision) {
    return precision == PRECISION_SINGLE ? sizeof(float) : sizeof(double);
}

static inline const char *precision_name(Precision precision) {
    return precision == PRECISION_SINGLE ? "single" : "double";
}

// C leaves the conversion of a value beyond a float's range undefined.
static inline float precision_narrow(double value) {
    return (float)(fabs(value) > FLT_MAX ? copysign(INFINITY, value) : value);
}

#endif
