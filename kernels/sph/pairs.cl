// Loops over a particle's neighbours, a pack at a time.

// A sorted set of particles.
typedef struct {
    Fields fields;
    global const uint *starts;
} Cloud;

#define CLOUD_PARAMETERS(name)                                                                     \
    global Scalar *name##_values, uint name##_stride, global const uint *name##_starts
#define CLOUD(name) ((Cloud){{name##_values, name##_stride}, name##_starts})

// Of one group.
INLINE uint grid_cell_count(constant CellGrid *grid) {
    return (uint)grid->cells[0] * (uint)grid->cells[1] * (uint)grid->cells[2];
}

// Of a cloud that has one group.
INLINE uint cloud_count(constant CellGrid *grid, Cloud cloud) {
    return cloud.starts[grid_cell_count(grid)];
}

typedef struct {
    Scalar along[DIMENSIONS];
} Vector;

INLINE Vector vector_load(Cloud cloud, int first_field, uint i) {
    Vector vector;
    EACH_AXIS(k) vector.along[k] = field(cloud.fields, first_field + k)[i];
    return vector;
}

INLINE void vector_store(Cloud cloud, int first_field, uint i, Vector vector) {
    EACH_AXIS(k) field(cloud.fields, first_field + k)[i] = vector.along[k];
}

INLINE Scalar vector_dot(Vector a, Vector b) {
    Scalar sum = 0;
    EACH_AXIS(k) sum += a.along[k] * b.along[k];
    return sum;
}

// A point's images in the sides of a box, itself among them. The digits of an image's number in
// base 3 say, for each axis, whether it is mirrored in no side, the lower or the upper.
enum { MIRROR_IMAGES = DIMENSIONS == 2 ? 9 : 27 };

// One particle's view of a pack of others.
typedef struct {
    Fields others;
    uint first;
    Scalar radius;
    Pack offset[DIMENSIONS]; // from the other to the particle
    Pack square;             // of the distance
    uint count;              // of lanes that belong to the run
} Pairs;

INLINE Pack pairs_load(const Pairs *pairs, int number) {
    return pack_load(field(pairs->others, number) + pairs->first);
}

INLINE Pack pairs_dot(const Pack *a, const Pack *b) {
    Pack sum = a[0] * b[0];
    EACH_AXIS(k) if (k > 0) sum += a[k] * b[k];
    return sum;
}

// False if none can be in reach. With several lanes, asking would cost more than it saves.
INLINE bool pairs_meet(Pairs *pairs, Cloud cloud, const Search *search, uint first, Scalar radius) {
    pairs->radius = radius;
    pairs->others = cloud.fields;
    pairs->first = first;
    pairs->count = search->end - first;
    EACH_AXIS(k) pairs->offset[k] = search->from[k] - pairs_load(pairs, k);
    pairs->square = pairs_dot(pairs->offset, pairs->offset);
#if PACK == 1
    return pairs->square < radius * radius;
#else
    return true;
#endif
}

// Runs the statement that follows with `pairs` set to each pack of `cloud` near `point`.
#define EACH_PAIRS_WITHIN(pairs, grid, cloud, point, radius)                                       \
    for (Search search = search_start(grid, (cloud).starts, (point).along, radius);                \
         search_next(&search);)                                                                    \
        for (uint other = search.begin; other < search.end; other += PACK)                         \
            if (pairs_meet(&pairs, cloud, &search, other, radius))

INLINE Pack pairs_closeness(const Pairs *pairs) {
    Pack closeness = 1 - QUICK_SQRT(pairs->square) * (1 / pairs->radius);
    return pack_keep_first(POSITIVE_PART(closeness), pairs->count);
}
