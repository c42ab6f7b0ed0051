// The edges of a layer, as they are at a time.

enum { OUT_SIDE, IN_SIDE };

#define SIDE(layer, side) LAYER(layer).sides[side]

// A person's entries on one side of a layer.
typedef struct {
    uint first, end;
} Entries;

static inline INLINED Entries entries_of(const Population *n, int layer, int side, uint person) {
    __global const uint *first = n->words + SIDE(layer, side).first + person;
    return (Entries){first[0], first[1]};
}

static inline INLINED uint entry_other(const Population *n, int layer, int side, uint entry) {
    return n->words[SIDE(layer, side).other + entry];
}

static inline INLINED bool layer_is_temporal(const Population *n, int layer) {
    return TEMPORAL && LAYER(layer).moments > 0;
}

// Whether a replica stops as its edges come and go, and keeps its moment in a cell.
static inline INLINED bool layer_is_followed(const Population *n, int layer) {
    return TEMPORAL && LAYER(layer).first_touched != 0;
}

// How many of the `count` rising items are at most `x`.
static inline uint count_rising(__global const real *items, uint count, real x) {
    uint low = 0;
    while (low < count) {
        const uint middle = (low + count) / 2;
        if (items[middle] <= x) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

// How many periods of a temporal layer have passed by a time.
static inline INLINED real layer_cycle(const Population *n, int layer, real t) {
    const real period = n->reals[LAYER(layer).times + LAYER(layer).moments];
    return t < period ? 0 : real_floor(t / period);
}

static inline INLINED uint layer_find_moment(const Population *n, int layer, real t) {
    __global const real *times = n->reals + LAYER(layer).times;
    const real phase = t - ep_times(layer_cycle(n, layer, t), times[LAYER(layer).moments]);
    return count_rising(times + 1, LAYER(layer).moments - 1, phase);
}

static inline INLINED uint layer_moment(const Population *n, int layer, real t) {
    if (!layer_is_temporal(n, layer) || layer_is_followed(n, layer)) {
        return TEMPORAL ? AS_WHOLE(GET(MOMENT, layer)) : 0;
    }
    return layer_find_moment(n, layer, t);
}

// When the present moment of a followed layer ends.
static inline INLINED real layer_next_change(const Population *n, int layer) {
    __global const real *times = n->reals + LAYER(layer).times;
    return ep_times(GET(CYCLE, layer), times[LAYER(layer).moments]) +
           times[AS_WHOLE(GET(MOMENT, layer)) + 1];
}

// In single precision, how much later than that it really ends. A brief contact can be shorter than
// the clock's last digit.
static inline INLINED real layer_change_rest(const Population *n, int layer) {
    __global const real *times = n->reals + LAYER(layer).times;
    const uint next = AS_WHOLE(GET(MOMENT, layer)) + 1;
    const real cycles = ep_times(GET(CYCLE, layer), times[LAYER(layer).moments]);
    return ((cycles - layer_next_change(n, layer)) + times[next]) +
           n->reals[LAYER(layer).rests + next];
}

// Moves a followed layer on to the moment before that of a later time, and touches nobody.
static inline void layer_skip(Population *n, int layer, real t) {
    const real cycle = layer_cycle(n, layer, t);
    const uint moment = max(layer_find_moment(n, layer, t), 1U) - 1;
    if (cycle > GET(CYCLE, layer) ||
        (cycle == GET(CYCLE, layer) && moment > AS_WHOLE(GET(MOMENT, layer)))) {
        PUT(CYCLE, layer, cycle);
        PUT(MOMENT, layer, FROM_WHOLE(moment));
    }
}

// The most that it weighs at any time.
static inline INLINED real entry_most(const Population *n, int layer, int side, uint entry) {
    return n->reals[SIDE(layer, side).weights + (LAYER(layer).is_weighted ? entry : 0)];
}

static inline INLINED real entry_weight(const Population *n, int layer, int side, uint entry,
                                        uint moment) {
    if (!layer_is_temporal(n, layer)) {
        return entry_most(n, layer, side, entry);
    }
    __global const uint *first = n->words + SIDE(layer, side).first_spell + entry;
    __global const uint *spells = n->words + SIDE(layer, side).spells;
    uint low = first[0];
    for (uint high = first[1]; high - low > 1;) {
        const uint middle = (low + high) / 2;
        if (spells[2 * middle] <= moment) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return spells[2 * low] <= moment && moment < spells[2 * low + 1]
               ? n->reals[SIDE(layer, side).spell_weights + low]
               : 0;
}

// What an edge that leads from a person weighs in proposals. Where the layer is temporal but not
// followed, that is the most that it ever weighs.
static inline INLINED real entry_proposed(const Population *n, int layer, uint entry) {
    return layer_is_followed(n, layer)
               ? entry_weight(n, layer, OUT_SIDE, entry, AS_WHOLE(GET(MOMENT, layer)))
               : entry_most(n, layer, OUT_SIDE, entry);
}

// The sum of those.
static inline INLINED real entries_strength(const Population *n, int layer, Entries entries) {
    real strength = 0;
    if (layer_is_followed(n, layer)) {
        for (uint entry = entries.first; entry < entries.end; entry++) {
            strength += entry_proposed(n, layer, entry);
        }
    } else if (!LAYER(layer).is_weighted) {
        strength = (real)(entries.end - entries.first) * entry_most(n, layer, OUT_SIDE, 0);
    } else if (entries.first < entries.end) {
        strength = n->reals[SIDE(layer, OUT_SIDE).running + entries.end - 1];
    }
    return strength;
}

// One of them, in proportion to that weight, from two random words. Their strength is not 0.
static inline INLINED uint entries_choose(const Population *n, int layer, Entries entries, word a,
                                          word b) {
    const uint count = entries.end - entries.first;
    if (!layer_is_followed(n, layer) && !LAYER(layer).is_weighted) {
        return entries.first + choose_below(a, b, count);
    }
    const real share = ep_share(a, b, entries_strength(n, layer, entries));
    if (!layer_is_followed(n, layer)) {
        __global const real *running = n->reals + SIDE(layer, OUT_SIDE).running + entries.first;
        return entries.first + count_rising(running, count - 1, share);
    }
    uint entry = entries.first;
    for (real sum = 0; entry + 1 < entries.end; entry++) {
        sum += entry_proposed(n, layer, entry);
        if (share < sum) {
            break;
        }
    }
    return entry;
}
