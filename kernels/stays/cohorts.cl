// Stays under the methods that take steps. A cohort is those who are due to leave in one interval
// of time, and a stay has a ring of them. Tick k of the grid deals with the time up to k steps, and
// a cohort is a whole number of ticks wide.
//
// Those who arrive are *fresh* until the cohort at hand is over. They are then shared among the
// coming ones, as if they had arrived evenly over its width, which keeps the mean of the stay. What
// an event brings is shared out from its own moment. Those who are due beyond the ring are *late*,
// and join its far end at the rate that keeps their mean.
//
// Whole individuals leave at the ticks. Under tau, a tick comes half a step early, in the middle of
// the times that it stands for. Real counts flow out all the time, at a rate that is set at each
// tick. Either way the error is of second order in the step.

#define COHORT(part) cohorts[COHORT_##part]
#define RING(i) cohorts[COHORTS + (ring.head + (i) - (ring.head + (i) < ring.size ? 0 : ring.size))]

// A smaller share of a law is left out.
#define NEGLIGIBLE_SHARE BY_PRECISION(1e-10, 1e-7f)
// Up to these many, individuals are picked and placed one by one.
#define FEW_PLACED 12
#define FEW_TAKEN 24

typedef struct {
    int size, head;
    real width, end; // of the cohort at hand
} Ring;

static inline __global real *cohorts_of(Replica *r, int stay) {
    return r->queues + STAY(stay).cohorts;
}

static inline Ring ring_of(Replica *r, StayLawRow law) {
    const int number = ((int)M(CELL_STAY_TICK) - 1) / law.ticks;
    return (Ring){law.cohorts, number % law.cohorts, (real)law.ticks * M(CELL_STAY_STEP),
                  (real)((number + 1) * law.ticks) * M(CELL_STAY_STEP)};
}

// The mean chance that a stay is longer than a time from `t` to `t + span`, by Gauss's rule.
static OUTLINED real stay_mean_survival(Replica *r, StayLawRow law, real t, real span) {
    const StayArguments x = r->queues + law.arguments;
    real mean = 0;
    if (law.kind == STAY_TABLE) {
        for (int i = 0; i < law.count; i += 2) {
            mean += x[i] >= t + span - time_slack(t + span)
                        ? x[i + 1]
                        : x[i + 1] * ep_greater((x[i] - time_slack(t) - t) / span, 0);
        }
        return mean;
    }
    for (int point = -1; point <= 1; point++) {
        const real at = t + span * (REAL(0.5) + (real)point * REAL(0.3872983346207417));
        mean += stay_longer_than(r, law, at) * (point == 0 ? REAL(8.0) : REAL(5.0));
    }
    return mean / 18;
}

// The integral of the survival from `t` on, in pieces that start at `span` and grow.
static OUTLINED real stay_excess(Replica *r, StayLawRow law, real t, real span) {
    real sum = 0, mean = 1;
    for (int i = 0; i < 400 && mean * t > NEGLIGIBLE_SHARE * sum; i++, span *= REAL(1.25)) {
        mean = stay_mean_survival(r, law, t, span);
        sum += mean * span;
        t += span;
    }
    return sum;
}

// Weight j is the chance that a fresh individual outlasts the coming cohort j. The last one is the
// share of the late who join the ring in each turn. Some fresh ones should have left already, and
// the others' stays are shortened to make up for them.
static inline void stay_weigh(Replica *r, StayLawRow law) {
    __global real *weights = r->queues + law.weights;
    const real width = (real)law.ticks * M(CELL_STAY_STEP), lead = STAY_LEAD * M(CELL_STAY_STEP);
    real sum = 0, weight = 1;
    for (int j = 0; j < law.cohorts; j++) {
        weight = weight > 0 ? stay_mean_survival(r, law, lead + (real)(j + 1) * width, width) : 0;
        weight = weights[j] = weight > NEGLIGIBLE_SHARE ? weight : 0;
        sum += weight;
    }
    const real beyond =
        weight > 0 ? stay_excess(r, law, lead + (real)(law.cohorts + 1) * width, width) / width : 0;
    weights[law.cohorts] = weight > 0 ? weight / (weight + beyond) : 1;
    const real overdue = 1 - stay_mean_survival(r, law, lead, width);
    const real kept = ep_greater(1 - ep_over(overdue, sum + beyond), 0);
    for (int j = 0; j < law.cohorts; j++) {
        weights[j] *= kept;
    }
}

// The share of a kept state's individuals that outlast `t`.
static inline real kept_survival(StayArguments kept, real t) {
    if (!(t < kept[0])) {
        return 0;
    }
    const int i = min((int)(sqrt(t / kept[0]) * (KEPT_TIMES - 1)), KEPT_TIMES - 2);
    const real low = kept_time(kept[0], i), high = kept_time(kept[0], i + 1);
    return kept[1 + i] + (kept[2 + i] - kept[1 + i]) * ((t - low) / (high - low));
}

enum { PLACE_FRESH, PLACE_NOW, PLACE_SPREAD, PLACE_KEPT };

// Shares individuals among the cohorts. The caller has counted them in the total.
static OUTLINED void cohorts_place(Replica *r, RandomStream *stream, int stay, real count, real t,
                                   int how) {
    const StayRow row = STAY(stay);
    const StayLawRow law = STAY_LAW(row.law);
    const Ring ring = ring_of(r, law);
    __global real *cohorts = cohorts_of(r, stay);
    const real all = count, first = ring.end - t;
    real before = 1;
    if (how == PLACE_SPREAD) {
        before = stay_excess(r, law, first + (real)(ring.size - 1) * ring.width, ring.width);
        for (int j = 0; j < ring.size; j++) {
            const real span = j > 0 ? ring.width : first;
            before += span * stay_mean_survival(r, law, first + (real)j * ring.width - span, span);
        }
    }
    const real negligible = NEGLIGIBLE_SHARE * before;
    int j = 0;
    const real few = STAYS_WHOLE && how == PLACE_FRESH ? FEW_PLACED : 0;
    for (; j < ring.size && count > few; j++) {
        const real left = first + (real)j * ring.width, span = j > 0 ? ring.width : first;
        const real slack = time_slack(t + left);
        real after = how == PLACE_FRESH ? r->queues[law.weights + j]
                     : how == PLACE_NOW ? stay_longer_than(r, law, left + slack)
                     : how == PLACE_KEPT
                         ? kept_survival(r->queues + row.origin, left + slack)
                         : before - span * stay_mean_survival(r, law, left - span, span);
        after = after > negligible ? ep_lesser(after, before) : 0;
        // A kept state has been drawn already, and is only rounded.
        const real due = STAYS_WHOLE && how == PLACE_KEPT
                             ? count - ep_round(all * after)
                             : stays_portion(stream, count, after > 0 ? 1 - after / before : 1);
        RING(j) += due;
        count -= due;
        before = after;
    }
    int end = j;
    for (; few > 0 && j < ring.size && count > 0; count--) {
        const real share = ep_uniform(stream, REAL(0.0), before);
        int own = j;
        while (own < ring.size && r->queues[law.weights + own] > share) {
            own++;
        }
        *(own < ring.size ? &RING(own) : &COHORT(LATE)) += 1;
        end = max(end, min(own + 1, ring.size));
    }
    COHORT(EXTENT) = ep_greater(COHORT(EXTENT), (real)end);
    COHORT(LATE) += count;
}

// The parts of a stay are the fresh (-2), the late (-1), and then the cohorts that are in use.
static inline int cohorts_part(Ring ring, int i) {
    const int place = ring.head + i;
    return i < 0 ? COHORT_LATE + 1 + i : COHORTS + place - (place < ring.size ? 0 : ring.size);
}

static OUTLINED void stays_take(Replica *r, RandomStream *stream, int from, int to, real count) {
    const Ring ring = ring_of(r, STAY_LAW(STAY(from).law));
    __global real *cohorts = cohorts_of(r, from), *others = cohorts_of(r, to < 0 ? from : to);
    const int extent = (int)COHORT(EXTENT);
    real total = COHORT(TOTAL);
    count = ep_lesser(count, total);
    if (!(count > 0)) {
        return;
    }
    COHORT(TOTAL) -= count;
    if (to >= 0) {
        others[COHORT_TOTAL] += count;
        others[COHORT_EXTENT] = ep_greater(others[COHORT_EXTENT], COHORT(EXTENT));
    }
    const real share = count / total;
    int first = -2; // of the parts that are still to give
    for (int i = -2; i < extent && (!STAYS_WHOLE || count > FEW_TAKEN); i++) {
        const int part = cohorts_part(ring, i);
        const real here = cohorts[part];
        total -= here;
        const real taken =
            STAYS_WHOLE ? ep_hypergeometric(stream, here, total, count) : here * share;
        cohorts[part] = here - taken;
        others[part] += to < 0 ? 0 : taken;
        count -= taken;
        first = i + 1;
    }
    for (; STAYS_WHOLE && count > 0; count--, total--) {
        int i = first;
        for (real rank = (real)stays_pick(stream, (ulong)total);
             i + 1 < extent && (rank -= cohorts[cohorts_part(ring, i)]) >= 0;) {
            i++;
        }
        cohorts[cohorts_part(ring, i)] -= 1;
        others[cohorts_part(ring, i)] += to < 0 ? 0 : 1;
    }
}

static inline void cohorts_add_fresh(__global real *cohorts, real count) {
    COHORT(FRESH) += count;
    COHORT(TOTAL) += count;
}

#if STAYS_WHOLE

static inline void cohorts_flow(Replica *r, int stay, real span) {
}
#else
#define STAY_FLOW(stay) M(r->tables[STAY_FLOWS + (stay)])

// Takes from the cohort at hand what has flowed out in a time.
static inline void cohorts_flow(Replica *r, int stay, real span) {
    const Ring ring = ring_of(r, STAY_LAW(STAY(stay).law));
    __global real *cohorts = cohorts_of(r, stay);
    RING(0) -= STAY_FLOW(stay) * span;
    COHORT(TOTAL) -= STAY_FLOW(stay) * span;
}
#endif

// Makes the cohorts add up to the count. Those that it gains have arrived at `t` if `is_sudden`.
static inline void cohorts_match(Replica *r, RandomStream *stream, int stay, real t,
                                 bool is_sudden) {
    __global real *cohorts = cohorts_of(r, stay);
    const real count = STAY_COUNT(stay), gain = count - COHORT(TOTAL);
    if (gain < 0) {
        stays_take(r, stream, stay, -1, -gain);
    } else if (is_sudden && gain > (STAYS_WHOLE ? 0 : 16 * REAL_EPSILON * count)) {
        COHORT(TOTAL) = count;
        cohorts_place(r, stream, stay, gain, t, PLACE_NOW);
    } else {
        cohorts_add_fresh(cohorts, gain);
    }
}

static inline void stays_match(Replica *r, RandomStream *stream, int stay, real t) {
    cohorts_match(r, stream, stay, t, true);
}

// Follows what the counts have done since the last call, over a `span` that is 0 for an event.
// Those who arrived or left in it were there for half of it, except that a binomial step takes only
// from those who were there at its start.
static OUTLINED void cohorts_follow(Replica *r, real t, real span) {
    RandomStream stream = stays_open(r);
    const bool has_middle = STAY_TALLIES > 0 && span > 0 && (!STAYS_WHOLE || STAY_LEAD > 0);
    for (int i = 0; has_middle && i < STAY_TALLIES; i++) {
        const StayTallyRow tally = STAY_TALLY(i);
        cohorts_of(r, tally.from)[COHORT_NET] += M(tally.cell);
        if (tally.to >= 0) {
            cohorts_of(r, tally.to)[COHORT_NET] -= M(tally.cell);
        }
    }
    for (int stay = 0; has_middle && stay < STAYS; stay++) {
        __global real *cohorts = cohorts_of(r, stay);
        const real before = COHORT(TOTAL);
        cohorts_flow(r, stay, span / 2);
        const real arrived = STAY_COUNT(stay) - (2 * COHORT(TOTAL) - before - COHORT(NET));
        cohorts_add_fresh(cohorts, stays_portion(&stream, ep_greater(arrived, 0), REAL(0.5)));
        COHORT(HAZARD) = COHORT(TOTAL) > 0 ? COHORT(NET) / COHORT(TOTAL) / span : 0;
        COHORT(NET) = 0;
    }
    for (int i = 0; i < STAY_TALLIES; i++) {
        const StayTallyRow tally = STAY_TALLY(i);
        if (M(tally.cell) > 0) {
            stays_take(r, &stream, tally.from, tally.to, M(tally.cell));
        }
        M(tally.cell) = 0;
    }
    for (int stay = 0; stay < STAYS; stay++) {
        cohorts_flow(r, stay, has_middle ? span / 2 : span);
        cohorts_match(r, &stream, stay, t, span == 0);
    }
    stays_close(r, &stream);
}

// Moves on from the cohort that is over. Of a real count, it may have a little left, or lack it.
static inline void cohorts_turn(Replica *r, RandomStream *stream, int stay, StayLawRow law) {
    const Ring ring = ring_of(r, law);
    __global real *cohorts = cohorts_of(r, stay);
    const real rest = RING(ring.size - 1), fresh = COHORT(FRESH);
    const real joining = stays_portion(stream, COHORT(LATE), r->queues[law.weights + ring.size]);
    COHORT(TOTAL) -= ep_lesser(rest, 0);
    RING(0) += ep_greater(rest, 0);
    RING(ring.size - 1) = joining;
    COHORT(LATE) -= joining;
    COHORT(EXTENT) = joining > 0 ? (real)ring.size : ep_greater(COHORT(EXTENT) - 1, 1);
    COHORT(FRESH) = 0;
    if (fresh > 0) {
        cohorts_place(r, stream, stay, fresh, 0, PLACE_FRESH);
    }
    if (!STAYS_WHOLE) {
        real total = COHORT(LATE);
        for (int j = 0; j < (int)COHORT(EXTENT); j++) {
            total += RING(j);
        }
        COHORT(TOTAL) = total;
    }
}

static inline void cohorts_set_tick(Replica *r, int tick) {
    M(CELL_STAY_TICK) = (real)tick;
    M(CELL_STAY_NEXT) = ((real)tick - STAY_LEAD) * M(CELL_STAY_STEP);
}

static OUTLINED void cohorts_tick(Replica *r, real t) {
    RandomStream stream = stays_open(r);
    const int tick = (int)M(CELL_STAY_TICK);
#if STAYS_WHOLE
    for (int stay = 0; stay < STAYS; stay++) {
        const StayLawRow law = STAY_LAW(STAY(stay).law);
        const Ring ring = ring_of(r, law);
        __global real *cohorts = cohorts_of(r, stay);
        const real ticks_left = (real)(law.ticks - (tick - 1) % law.ticks);
        const real leaving = stays_portion(&stream, RING(0), 1 / ticks_left);
        if (leaving > 0) {
            RING(0) -= leaving;
            COHORT(TOTAL) -= leaving;
            M(CELL_FIRINGS) += leaving;
            stays_leave(r, &stream, stay, leaving, t);
        }
    }
#endif
    cohorts_set_tick(r, tick + 1);
    for (int stay = 0; stay < STAYS; stay++) {
        const StayLawRow law = STAY_LAW(STAY(stay).law);
        __global real *cohorts = cohorts_of(r, stay);
        const bool turns = tick % law.ticks == 0;
        // Of those who have come from another stay, some stand for times that are still ahead.
        const real gain = STAYS_WHOLE ? STAY_COUNT(stay) - COHORT(TOTAL) : 0;
        const real ahead = turns ? stays_portion(&stream, gain, STAY_LEAD) : 0;
        cohorts_add_fresh(cohorts, gain - ahead);
        if (turns) {
            cohorts_turn(r, &stream, stay, law);
        }
        cohorts_add_fresh(cohorts, ahead);
    }
    stays_close(r, &stream);
}

static inline void stays_before_events(Replica *r, real t) {
    cohorts_follow(r, t, t - M(CELL_STAY_SINCE));
    M(CELL_STAY_SINCE) = t;
    while (M(CELL_STAY_NEXT) <= t + time_slack(t) && M(CELL_FAULT) == 0) {
        cohorts_tick(r, t);
    }
}

static inline void stays_after_event(Replica *r, real t) {
    cohorts_follow(r, t, 0);
}

#if !STAYS_WHOLE
// The flow empties the cohort at hand by its end, if the other exits go on as they have.
static inline void stays_set_flows(Replica *r, real t) {
    for (int stay = 0; stay < STAYS; stay++) {
        const Ring ring = ring_of(r, STAY_LAW(STAY(stay).law));
        __global real *cohorts = cohorts_of(r, stay);
        const real left = ring.end - t, loss = ep_greater(COHORT(HAZARD) * left, -1);
        STAY_FLOW(stay) = ep_greater(RING(0), 0) / left * (loss != 0 ? loss / ep_expm1(loss) : 1);
    }
}
#endif

static OUTLINED void stays_begin(Replica *r, real t, bool starts) {
    for (int i = 0; i < STAY_LAWS; i++) {
        const StayLawRow law = STAY_LAW(i);
        __global real *seen = r->queues + law.weights - law.count;
        bool is_new = starts;
        for (int k = 0; k < law.count; k++) {
            is_new = is_new || seen[k] != r->queues[law.arguments + k];
            seen[k] = r->queues[law.arguments + k];
        }
        if (is_new) {
            stay_weigh(r, law);
        }
    }
    if (!starts) {
        return;
    }
    *STAY_HEADER = (StayHeader){(uint)r->queue_cells};
    M(CELL_STAY_SINCE) = t;
    cohorts_set_tick(r, (int)((t + time_slack(t)) / M(CELL_STAY_STEP)) + 1);
    RandomStream stream = stays_open(r);
    for (int stay = 0; stay < STAYS; stay++) {
        const StayRow row = STAY(stay);
        __global real *cohorts = cohorts_of(r, stay);
        for (int i = 0; i < COHORTS + STAY_LAW(row.law).cohorts; i++) {
            cohorts[i] = 0;
        }
        COHORT(TOTAL) = STAY_COUNT(stay);
        const bool is_kept = row.origin > 0 && r->queues[row.origin + 1] > 0;
        if (COHORT(TOTAL) > 0) {
            cohorts_place(r, &stream, stay, COHORT(TOTAL), t,
                          is_kept         ? PLACE_KEPT
                          : row.is_spread ? PLACE_SPREAD
                                          : PLACE_NOW);
        }
    }
    stays_close(r, &stream);
}

static inline void stay_keep(Replica *r, int stay, real t, __global real *kept) {
    const StayLawRow law = STAY_LAW(STAY(stay).law);
    const Ring ring = ring_of(r, law);
    __global real *cohorts = cohorts_of(r, stay);
    const real first = ep_greater(ring.end - t, NEGLIGIBLE_SHARE * ring.width);
    const real fresh = COHORT(FRESH) + ep_greater(STAY_COUNT(stay) - COHORT(TOTAL), 0);
    const real age = ep_greater(ring.width - first + STAY_LEAD * M(CELL_STAY_STEP), 0) / 2;
    const real total = COHORT(TOTAL) - COHORT(FRESH) + fresh, least = REAL(1e-6) * total;
    int last = ring.size - 1;
    for (real beyond = COHORT(LATE); last > 0; last--) {
        beyond += RING(last);
        if (beyond + fresh * r->queues[law.weights + last - 1] > least) {
            break;
        }
    }
    const real waits = COHORT(LATE) > least ? 1 / r->queues[law.weights + ring.size] : 0;
    const real longest = first + ((real)last + waits) * ring.width;
    real beyond = COHORT(LATE);
    int j = ring.size - 1;
    for (int i = KEPT_TIMES - 1; i >= 0; i--) {
        const real time = kept_time(longest, i);
        for (; j > 0 && first + (real)(j - 1) * ring.width >= time; j--) {
            beyond += RING(j);
        }
        const real part = (first + (real)j * ring.width - time) / (j > 0 ? ring.width : first);
        const real placed = beyond + ep_greater(RING(j), 0) * ep_greater(part, 0);
        kept[1 + i] = placed + fresh * stay_longer_than(r, law, time + age);
    }
    for (int i = KEPT_TIMES - 1; i >= 0; i--) {
        kept[1 + i] = ep_over(kept[1 + i], kept[1]);
    }
    kept[0] = longest;
}
