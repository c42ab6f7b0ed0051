// What every method does with stays. One member of a team does all of it.
//
// The counts change as they do in any model, and the queues follow. Tallies say how many have been
// taken from a stay, or moved on to another stratum. Whoever else is in a count and not in its
// queue has just arrived. So no way into a compartment has to know of stays.

#define STAY_HEADER ((__global StayHeader *)r->queues)
#define STAY(i) ((__global const StayRow *)(r->tables + STAY_ROWS))[i]
#define STAY_LAW(i) ((__global const StayLawRow *)(r->tables + STAY_LAW_ROWS))[i]
#define STAY_TALLY(i) ((__global const StayTallyRow *)(r->tables + STAY_TALLY_ROWS))[i]
#define STAY_EXIT(i) ((__global const StayExitRow *)(r->tables + STAY_EXITS))[i]
#define STAY_IN(cell) r->tables[STAY_OF_SLOT + (cell)] // or -1
#define STAY_COUNT(i) M(r->tables[STAY_CELLS + (i)])

// Above those of the steps' groups, and below the sites of the model's own draws.
#define PURPOSE_STAYS 0x3500000U

// The stream counts as taken once stays_close has seen that it was drawn from.
static inline RandomStream stays_open(Replica *r) {
    return ep_stream(r->seed, r->id, PURPOSE_STAYS + STAY_HEADER->draws_high, STAY_HEADER->draws);
}

static inline void stays_close(Replica *r, const RandomStream *stream) {
    if (stream->block != 0 && ++STAY_HEADER->draws == 0) {
        STAY_HEADER->draws_high++;
    }
}

static inline real stay_longer_than(Replica *r, StayLawRow law, real t) {
    return stay_survival(law.kind, r->queues + law.arguments, law.count, t);
}

// Uniform from 0 to `count` - 1.
static inline ulong stays_pick(RandomStream *stream, ulong count) {
    const RandomBlock block = ep_next_block(stream, true);
    return ((ulong)block.w[0] << 32 | block.w[1]) % count;
}

// How many of `count` individuals have something that each has with this chance.
static inline real stays_portion(RandomStream *stream, real count, real chance) {
    if (!(chance > 0) || chance >= 1 || count == 0) {
        return chance >= 1 ? count : REAL(0.0);
    }
    return STAYS_WHOLE ? ep_binomial(stream, count, chance) : count * chance;
}

// In a kept state, time number `i` is this share of the longest. So the near future is the finest.
static inline real kept_time(real longest, int i) {
    return longest * ((real)(i * i) / ((KEPT_TIMES - 1) * (KEPT_TIMES - 1)));
}

// Each method has these. The first takes individuals at random from one stay, and they keep their
// times in the stay `to`, unless that is -1. The second makes a queue as large as its count.
static OUTLINED void stays_take(Replica *r, RandomStream *stream, int from, int to, real count);
static inline void stays_match(Replica *r, RandomStream *stream, int stay, real t);
// Writes the longest time that anyone has left, and then the shares that outlast each kept time.
static inline void stay_keep(Replica *r, int stay, real t, __global real *kept);

static inline void stays_keep(Replica *r, real t) {
    for (int stay = 0; stay < STAYS; stay++) {
        stay_keep(r, stay, t, r->out + FIRST_KEPT + STAY(stay).kept);
    }
}

// For the rows of events, which change a few cells of many. The cell `to` may be -1.
static inline void stays_note_move(Replica *r, int from, int to, real count) {
    const int source = STAY_IN(from), target = to < 0 ? -1 : STAY_IN(to);
    if (source >= 0 && source != target && count > 0) {
        const bool goes_on = target >= 0 && STAY(target).compartment == STAY(source).compartment;
        RandomStream stream = stays_open(r);
        stays_take(r, &stream, source, goes_on ? target : -1, count);
        stays_close(r, &stream);
    }
}

static inline void stays_note_count(Replica *r, int cell, real t) {
    if (STAY_IN(cell) >= 0) {
        RandomStream stream = stays_open(r);
        stays_match(r, &stream, STAY_IN(cell), t);
        stays_close(r, &stream);
    }
}

#if STAYS_WHOLE
// Cohorts take in their arrivals later.
static inline void stays_change(Replica *r, RandomStream *stream, int cell, real change, real t) {
    cell_add(r, cell, change);
#ifdef CELL_STAY_NOTICE
    if (change >= 0 && STAY_IN(cell) >= 0) {
        stays_match(r, stream, STAY_IN(cell), t);
    }
#endif
}

// The counts in `to` that are formulas.
static inline void stays_count_arrivals(Replica *r, RandomStream *stream, StayExitRow exit,
                                        real count, real t) {
#if ARRIVALS
    for (int i = exit.first_arrival; i < exit.end_arrival; i++) {
        M(ARRIVAL(i)->arrived) =
            arrivals_count(r, t, ARRIVAL(i), count, stays_pick(stream, ULONG_MAX));
    }
#endif
}

// Those formulas are made for the state after the other changes under the exact method, and for
// that before them under the others.
static inline void stays_fire(Replica *r, RandomStream *stream, StayExitRow exit, real count,
                              real t) {
#ifndef CELL_STAY_NOTICE
    stays_count_arrivals(r, stream, exit, count, t);
#endif
    __global const int *changes = r->tables + STAY_CHANGES;
    for (int i = 2 * exit.first_change; i < 2 * exit.end_change; i += 2) {
        stays_change(r, stream, changes[i], count * (real)changes[i + 1], t);
    }
#ifdef CELL_STAY_NOTICE
    stays_count_arrivals(r, stream, exit, count, t);
#endif
#if ARRIVALS
    for (int i = exit.first_arrival; i < exit.end_arrival; i++) {
        stays_change(r, stream, ARRIVAL(i)->cell, M(ARRIVAL(i)->arrived), t);
    }
#endif
}

// Shares those whose stays have ended among the branches.
static OUTLINED void stays_leave(Replica *r, RandomStream *stream, int stay, real count, real t) {
    const StayRow row = STAY(stay);
    model_stay_shares_slice(r, t, row.first_share, row.end_share);
    for (int k = row.end_exit - row.first_exit - 1; k >= 0 && count > 0 && M(CELL_FAULT) == 0;
         k--) {
        real sum = 0;
        for (int i = 0; i <= k; i++) {
            sum += M(CELL_STAY_SHARES + i);
        }
        const real taken =
            k > 0 ? stays_portion(stream, count, M(CELL_STAY_SHARES + k) / sum) : count;
        if (taken > 0) {
            stays_fire(r, stream, STAY_EXIT(row.first_exit + k), taken, t);
        }
        count -= taken;
    }
}
#endif
