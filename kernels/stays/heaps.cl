// Stays under the exact method. Each stay has a binary heap of the times at which its individuals
// are due to leave, so the earliest is at hand, and so is one who is chosen at random. A tournament
// tree over the stays gives the earliest of all, at which the slow path stops.
//
// Level k of a heap is a run of 2^k cells. It is taken from the replica's queues when the heap
// reaches it, and given back when it is empty. So the memory follows the individuals who are in
// stays now, whatever the strata and the population. If there is no room, the replica fails and
// asks for more, and the host does that stretch again: see src/simulation/queues.c.

#define HEAP(stay) ((__global StayHeap *)(r->queues + STAY_HEAPS) + (stay))
#define DUE(i) r->queues[heap->levels[31 - clz((uint)(i))] + (uint)(i)]
// Node 1 is the root, and the stays are the nodes from STAYS on.
#define EARLIEST(node) r->queues[STAY_TREE + (node)]

static inline void heap_announce(Replica *r, int stay) {
    __global StayHeap *heap = HEAP(stay);
    real earliest = heap->size > 0 ? DUE(1) : REAL_INFINITY;
    for (int node = STAYS + stay; node > 0 && EARLIEST(node) != earliest; node /= 2) {
        EARLIEST(node) = earliest;
        earliest = node > 1 ? ep_lesser(earliest, EARLIEST(node ^ 1)) : earliest;
    }
}

static inline bool heap_has_room(Replica *r, ulong cells) {
    const ulong wanted = STAY_HEADER->used + cells;
    if (wanted > r->queue_cells) {
        atomic_max(r->wanted, (uint)min(wanted, (ulong)UINT_MAX));
        M(CELL_FAULT) = FAULT_OVERFLOW;
    }
    return wanted <= r->queue_cells;
}

// Puts `due` in the empty place `i`, or above it.
static inline void heap_raise(Replica *r, __global StayHeap *heap, uint i, real due) {
    for (; i > 1 && due < DUE(i / 2); i /= 2) {
        DUE(i) = DUE(i / 2);
    }
    DUE(i) = due;
}

static inline bool heap_add(Replica *r, __global StayHeap *heap, real due) {
    const uint i = heap->size + 1, level = 31 - clz(i);
    if ((i & (i - 1)) == 0) {
        uint run = STAY_HEADER->spare[level];
        if (run != 0) {
            STAY_HEADER->spare[level] = (uint)real_to_bits(r->queues[run]);
        } else if (heap_has_room(r, i)) {
            run = STAY_HEADER->used;
            STAY_HEADER->used += i;
        } else {
            return false;
        }
        heap->levels[level] = run - i;
    }
    heap->size = i;
    heap_raise(r, heap, i, due);
    return true;
}

// The gap sinks to the bottom, and the last one rises from there, which is seldom far (Floyd).
static inline real heap_remove(Replica *r, __global StayHeap *heap, uint i) {
    const uint last = heap->size--;
    const real removed = DUE(i), due = DUE(last);
    if ((last & (last - 1)) == 0) {
        const uint level = 31 - clz(last);
        DUE(last) = real_from_bits((word)STAY_HEADER->spare[level]);
        STAY_HEADER->spare[level] = heap->levels[level] + last;
    }
    if (i < last) {
        __global real *const cells = r->queues, *gap = &DUE(i);
        __global const uint *level = heap->levels + (32 - clz(i));
        // Times are never negative, so their bits are in order, and a processor need not branch.
        for (; 2 * i + 1 < last; level++) {
            __global real *child = cells + (*level + 2 * i);
#if __x86_64__ || __aarch64__
            __builtin_prefetch((const void *)(ulong)(cells + (level[2] + 8 * i)));
#endif
            const word first = real_to_bits(child[0]), second = real_to_bits(child[1]);
            const uint later = (uint)((second - first) >> (8 * sizeof(word) - 1));
            *gap = real_from_bits(min(first, second));
            gap = child + later;
            i = 2 * i + later;
        }
        if (2 * i < last) {
            i *= 2;
            *gap = DUE(i);
        }
        heap_raise(r, heap, i, due);
    }
    return removed;
}

// The time that this share of a kept state's individuals outlast.
static inline real kept_quantile(StayArguments kept, real share) {
    int i = 1;
    while (i < KEPT_TIMES && kept[1 + i] >= share) {
        i++;
    }
    if (i == KEPT_TIMES) {
        return kept[0];
    }
    const real low = kept_time(kept[0], i - 1), high = kept_time(kept[0], i);
    return low + (high - low) * ((kept[i] - share) / (kept[i] - kept[1 + i]));
}

// Gives a time to each individual in the count who has none. They have just arrived, unless the
// replica `starts`.
static OUTLINED void heap_fill(Replica *r, RandomStream *stream, int stay, real t, bool starts) {
    __global StayHeap *heap = HEAP(stay);
    const StayRow row = STAY(stay);
    const StayLawRow law = STAY_LAW(row.law);
    const StayArguments x = r->queues + law.arguments, kept = r->queues + row.origin;
    const real count = STAY_COUNT(stay);
    bool fits = !starts || heap_has_room(r, (ulong)count);
    while (fits && (real)heap->size < count) {
        real length;
        if (starts && row.origin > 0 && kept[1] > 0) {
            length = kept_quantile(kept, 1 - ((real)heap->size + REAL(0.5)) / count);
        } else if (starts && row.is_spread) {
            length = stay_draw_rest(stream, law.kind, x, law.count);
        } else {
            length = stay_draw(stream, law.kind, x, law.count);
        }
        fits = heap_add(r, heap, length >= 0 ? t + length : REAL_INFINITY);
    }
    heap_announce(r, stay);
}

static OUTLINED void stays_take(Replica *r, RandomStream *stream, int from, int to, real count) {
    __global StayHeap *heap = HEAP(from);
    for (bool fits = true; fits && count > 0 && heap->size > 0; count--) {
        const real due = heap_remove(r, heap, 1 + (uint)stays_pick(stream, heap->size));
        fits = to < 0 || heap_add(r, HEAP(to), due);
    }
    heap_announce(r, from);
    if (to >= 0) {
        heap_announce(r, to);
    }
}

static inline void stays_follow_tally(Replica *r, RandomStream *stream, int i) {
    const StayTallyRow tally = STAY_TALLY(i);
    if (M(tally.cell) != 0) {
        stays_take(r, stream, tally.from, tally.to, M(tally.cell));
        M(tally.cell) = 0;
    }
}

static inline void stays_match(Replica *r, RandomStream *stream, int stay, real t) {
    const real gain = STAY_COUNT(stay) - (real)HEAP(stay)->size;
    if (gain > 0) {
        heap_fill(r, stream, stay, t, false);
    } else if (gain < 0) {
        stays_take(r, stream, stay, -1, -gain);
    }
}

static OUTLINED void stays_after_event(Replica *r, real t) {
    RandomStream stream = stays_open(r);
    for (int i = 0; i < STAY_TALLIES; i++) {
        stays_follow_tally(r, &stream, i);
    }
    for (int stay = 0; stay < STAYS; stay++) {
        stays_match(r, &stream, stay, t);
    }
    stays_close(r, &stream);
}

// A channel that changes a stay's count adds to CELL_STAY_NOTICE the place of its list: its tallies
// and then, as their complements, the stays that it changes. The list starts with its own end.
static inline void stays_after_transition(Replica *r, real t) {
    const int list = STAY_NOTICES + (int)M(CELL_STAY_NOTICE);
    RandomStream stream = stays_open(r);
    for (int i = list + 1; i < STAY_NOTICES + r->tables[list]; i++) {
        if (r->tables[i] >= 0) {
            stays_follow_tally(r, &stream, r->tables[i]);
        } else {
            stays_match(r, &stream, ~r->tables[i], t);
        }
    }
    stays_close(r, &stream);
    cell_assign(r, CELL_STAY_NOTICE, 0);
}

// Ends the stays that are due, and returns how many. Stays of no length could follow each other for
// ever, so it stops once there are more than the queues held.
static inline uint stays_end(Replica *r, real t) {
    RandomStream stream = stays_open(r);
    const uint most = STAY_HEADER->used;
    uint ended = 0;
    for (; EARLIEST(1) <= t + time_slack(t) && ended < most && M(CELL_FAULT) == 0; ended++) {
        int node = 1;
        while (node < STAYS) {
            node = 2 * node + (EARLIEST(2 * node) != EARLIEST(node));
        }
        heap_remove(r, HEAP(node - STAYS), 1);
        heap_announce(r, node - STAYS);
        stays_leave(r, &stream, node - STAYS, 1, t);
    }
    stays_close(r, &stream);
    return ended;
}

// Follows the last transition, and then ends the stays that are due. Returns how many those are.
static OUTLINED uint stays_settle(Replica *r, real t) {
    if (M(CELL_STAY_NOTICE) != 0) {
        stays_after_transition(r, t);
    }
    return stays_end(r, t);
}

static OUTLINED void stays_begin(Replica *r, real t, bool starts) {
    if (!starts) {
        stays_after_event(r, t);
        return;
    }
    *STAY_HEADER = (StayHeader){STAY_CELLS_USED};
    for (int i = 0; i < 2 * STAYS; i++) {
        EARLIEST(i) = REAL_INFINITY;
    }
    RandomStream stream = stays_open(r);
    for (int stay = 0; stay < STAYS; stay++) {
        *HEAP(stay) = (StayHeap){0};
        heap_fill(r, &stream, stay, t, true);
    }
    stays_close(r, &stream);
}

static inline void stay_keep(Replica *r, int stay, real t, __global real *kept) {
    __global StayHeap *heap = HEAP(stay);
    real longest = 0;
    for (uint i = 1; i <= heap->size; i++) {
        longest = ep_greater(DUE(i) - t, longest);
    }
    for (int i = 0; i < KEPT_TIMES; i++) {
        kept[1 + i] = 0;
    }
    for (uint i = 1; i <= heap->size; i++) {
        const real place = sqrt(ep_greater(DUE(i) - t, 0) / longest) * (KEPT_TIMES - 1);
        kept[1 + (place < KEPT_TIMES - 1 ? (int)place : KEPT_TIMES - 1)] += 1;
    }
    real beyond = 0;
    for (int i = KEPT_TIMES - 1; i >= 0; i--) {
        beyond += kept[1 + i];
        kept[1 + i] = ep_over(beyond, (real)heap->size);
    }
    kept[0] = longest;
}
