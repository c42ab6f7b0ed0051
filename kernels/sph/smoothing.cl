// The Wendland C2 kernel (Wendland 1995), as a function of closeness: 1 - r / radius, and 0 from
// the radius on.

#if DIMENSIONS == 2
#define WENDLAND_PEAK(radius) ((Scalar)2.2281692f / ((radius) * (radius))) // 7 / pi
#else
#define WENDLAND_PEAK(radius) ((Scalar)3.3422538f / ((radius) * (radius) * (radius))) // 21 / 2 pi
#endif

// W(r) / W(0).
#define WENDLAND_SHAPE(u) (((u) * (u)) * ((u) * (u)) * (5 - 4 * (u)))

INLINE Pack wendland_shape(Pack closeness) {
    return WENDLAND_SHAPE(closeness);
}

// -W'(r) / r is WENDLAND_SLOPE times this. The gradient at a from b is W'(r) / r (x_a - x_b).
INLINE Pack wendland_slope_shape(Pack closeness) {
    return closeness * closeness * closeness;
}

#define WENDLAND_SLOPE(radius) (20 * WENDLAND_PEAK(radius) / ((radius) * (radius)))
