// What every method does with stays. One member of a team does all of it.
//
// The counts change as they do in any model, and the queues follow. Tallies say how many have been
// taken from a stay, or moved on to another stratum. Whoever else is in a count and not in its
// queue has just arrived. So no way into a compartment has to know of stays.

#define STAY_HEADER ((__global StayHeader *)r->queues)
#define STAY(i) ((__global const StayRow *)(r->tables + STAY_ROWS))[i]
#define STAY_LAW(i) ((__global const StayLawRow *)(r->tables + STAY_LAW_ROWS))[i]
#define STAY_TALLY(i) ((__global const StayTallyRow *)(r->tables + STAY_TALLY_ROWS))[i]
#define STAY_CHANGE(i) ((__global const StayChange *)(r->tables + STAY_CHANGES))[i]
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

#if STAYS_WHOLE
// The method's own ways to learn that a count has changed, and that a stay has gained individuals.
static inline void stays_touch(Replica *r, int cell);
static inline void stays_enter(Replica *r, RandomStream *stream, int stay, real t);

// Shares those whose stays have ended among the branches, and makes each branch's changes.
static OUTLINED void stays_leave(Replica *r, RandomStream *stream, int stay, real count, real t) {
    const StayRow row = STAY(stay);
    model_stay_shares_slice(r, t, row.first_share, row.end_share);
    for (int exit = row.end_exit - 1; exit >= row.first_exit && count > 0; exit--) {
        real sum = 0;
        for (int i = 0; i <= exit - row.first_exit; i++) {
            sum += M(CELL_STAY_SHARES + i);
        }
        const real share = M(CELL_STAY_SHARES + exit - row.first_exit);
        const real taken = exit > row.first_exit ? stays_portion(stream, count, share / sum) : count;
        const int first = r->tables[STAY_EXITS + exit], end = r->tables[STAY_EXITS + exit + 1];
        for (int i = first; i < end && taken > 0; i++) {
            const StayChange change = STAY_CHANGE(i);
            if (M(change.cell) > COUNT_LIMIT - taken * (real)change.amount) {
                M(CELL_FAULT) = FAULT_OVERFLOW;
                return;
            }
            M(change.cell) += taken * (real)change.amount;
            stays_touch(r, change.cell);
            if (change.stay >= 0) {
                stays_enter(r, stream, change.stay, t);
            }
        }
        count -= taken;
    }
}
#endif
