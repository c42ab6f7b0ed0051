// Picks a member of a pool in proportion to a whole weight. People lie in blocks of CHUNKS vectors,
// and a pool keeps only a tree over its blocks' totals. A node holds for each child the total of
// those before it, so searching or changing a node is one comparison of vectors. The weights within
// a block are found from its people's cohorts and stored weights. Whole numbers never drift.

#define POSITIONS (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)

static inline INLINED uint vector_total(uint16 x) {
    const uint8 eight = x.lo + x.hi;
    const uint4 four = eight.lo + eight.hi;
    const uint2 two = four.lo + four.hi;
    return two.x + two.y;
}

static inline INLINED uint count_at_most(uint16 x, uint bound) {
    return 0U - vector_total(as_uint16(x <= bound));
}

// Each item plus those before it.
static inline INLINED uint16 running_totals(uint16 x) {
    x += (uint16)(0U, x.s012, x.s3456, x.s789abcde);
    x += (uint16)((uint2)0, x.s01, x.s2345, x.s6789abcd);
    x += (uint16)((uint4)0, x.s0123, x.s456789ab);
    return x + (uint16)((uint8)0, x.lo);
}

static inline INLINED __global uint16 *pool_tree(const Population *n, int pool) {
    return PEOPLE_PART(uint16, n->layout->at_trees + pool * n->layout->pools.nodes);
}

static inline INLINED uint pool_total(const Population *n, int pool) {
    return AS_WHOLE(GET(POOL_TOTAL, pool));
}

// The weights of NODE_WIDTH people, which are 0 for those in other cohorts.
static inline INLINED uint16 chunk_weights(const Population *n, int cohort, int slot, uint chunk) {
    const short16 is_member = ((__global ushort16 *)people_cohorts(n))[chunk] == (ushort)cohort;
    const ushort16 weights =
        slot == ABSENT ? (ushort16)1 : ((__global ushort16 *)people_weights(n, slot))[chunk];
    return convert_uint16(weights & as_ushort16(is_member));
}

// Fetches ahead what a proposal from a person, or a move of theirs, most often reads.
static inline INLINED void person_fetch(const Population *n, uint person) {
    __constant NetworkLayout *layout = n->layout;
    fetch_ahead(people_weights(n, 0) + person);
    fetch_ahead(n->words + LAYER(0).sides[0].first + person);
    if (EVER_BYTES) {
        fetch_ahead(PEOPLE_PART(uchar, layout->at_ever) + (ulong)person * EVER_BYTES);
    }
    const uint node = layout->pools.level_starts[layout->pools.levels - 1] +
                      person / (NODE_WIDTH * NODE_WIDTH * CHUNKS);
    for (int pool = 0; pool < (POOLS <= 4 ? NVIDIA * POOLS : 0); pool++) {
        fetch_ahead(pool_tree(n, pool) + node);
        fetch_ahead((__global const uint8 *)(pool_tree(n, pool) + node) + 1);
    }
}

// `position` is below the pool's total.
static inline INLINED uint pool_find(const Population *n, int pool, uint position) {
    __global const uint16 *tree = pool_tree(n, pool);
    uint at = 0;
    for (uint level = 0; level < n->layout->pools.levels; level++) {
        __global const uint16 *node = tree + n->layout->pools.level_starts[level] + at;
        const uint child = count_at_most(*node, position) - 1;
        position -= ((__global const uint *)node)[child];
        at = at * NODE_WIDTH + child;
    }
    fetch_ahead(people_cohorts(n) + at * CHUNKS * NODE_WIDTH);
    person_fetch(n, at * CHUNKS * NODE_WIDTH);
    for (uint chunk = at * CHUNKS;; chunk++) {
        const uint16 totals =
            running_totals(chunk_weights(n, POOL(pool).cohort, POOL(pool).slot, chunk));
        if (CHUNKS == 1 || position < totals.sf) {
            return chunk * NODE_WIDTH + count_at_most(totals, position);
        }
        position -= totals.sf;
    }
}

// An amount that is to be taken away wraps around.
static inline INLINED void pool_add(Population *n, int pool, uint person, uint amount) {
    __global uint16 *tree = pool_tree(n, pool);
    uint at = person / (NODE_WIDTH * CHUNKS);
    for (uint level = n->layout->pools.levels; level-- > 0; at /= NODE_WIDTH) {
        tree[n->layout->pools.level_starts[level] + at / NODE_WIDTH] +=
            as_uint16(POSITIONS > (int)(at % NODE_WIDTH)) & amount;
    }
    PUT(POOL_TOTAL, pool, FROM_WHOLE(pool_total(n, pool) + amount));
    n->changed_bands |= 1U << pool / BAND;
}

// Makes the tree anew, from the people's cohorts and stored weights.
static inline void pool_build(Population *n, int pool, bool is_empty) {
    __constant NetworkLayout *layout = n->layout;
    __global uint16 *tree = pool_tree(n, pool);
    for (uint node = 0; node < layout->pools.nodes; node++) {
        tree[node] = 0;
    }
    __global uint *totals =
        (__global uint *)(tree + layout->pools.level_starts[layout->pools.levels - 1]);
    const int cohort = POOL(pool).cohort, slot = POOL(pool).slot;
    for (uint chunk = 0; !is_empty && chunk < layout->blocks * CHUNKS; chunk++) {
        totals[chunk / CHUNKS] += vector_total(chunk_weights(n, cohort, slot, chunk));
    }
    uint total = 0;
    for (uint level = layout->pools.levels, end = layout->pools.nodes; !is_empty && level-- > 0;) {
        const uint first = layout->pools.level_starts[level];
        for (uint node = first; node < end; node++) {
            const uint16 running = running_totals(tree[node]);
            tree[node] = running - tree[node];
            total = running.sf;
            if (level > 0) {
                ((__global uint *)(tree + layout->pools.level_starts[level - 1]))[node - first] =
                    total;
            }
        }
        end = first;
    }
    PUT(POOL_TOTAL, pool, FROM_WHOLE(total));
    n->work += layout->people / 256;
}
