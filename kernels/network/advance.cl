// The kernel of a network. A work-item takes one replica at a time through its outputs, a *turn* at
// a time: a proposal, or else whatever comes before the next one.
//
// Draw n gives the wait from the clock. The clock moves only when a draw is used, so an output, or
// a stop that leaves the total rate as it was, leaves the next proposal where it was.

// A window is halved after this many rejections, and doubled if it ends with a quarter as many.
#define MOST_REJECTIONS 12
#define TOTAL_LIMIT BY_PRECISION(0x1p1022, REAL_INFINITY)

#ifdef CELL_BURN_IN_END
#define RECORDS_BEGIN N(BURN_IN_END)
#else
#define RECORDS_BEGIN 0
#endif

// What is to be brought up to date at the present time.
typedef struct {
    bool rates, events;
    real width; // of a new window; or 0
    int ranges;
} Due;

static inline INLINED real window_width(const Population *n) {
    return N(WINDOW_END) - N(WINDOW_START);
}

// A rate with no bound in a window this short is taken to have none.
static inline INLINED real pole_window(real t) {
    return ep_greater(t * REAL(1e-6), REAL(1e-30));
}

// Weighing everybody costs about as much as a proposal for each. So ranges grow while they are left
// sooner than that, and shrink once they have wasted as much.
static inline INLINED int ranges_wanted(const Population *n) {
    const real cost = 16 + ep_lesser((real)n->layout->people / 4, REAL(0x1p23));
    if (RANGED && N(WASTED) > cost) {
        return RANGES_TIGHT;
    }
    return !RANGED || N(OUTSIDE) == 0 ? RANGES_KEPT
           : N(PROPOSED) < cost       ? RANGES_GROWN
                                      : RANGES_WIDE;
}

// The next event, break in time or end of a window.
static inline INLINED real population_own_stop(const Population *n) {
    return THINNED ? ep_lesser(N(STOP), N(WINDOW_END)) : N(STOP);
}

// The next time at which the replica must stop, whatever it proposes.
static inline INLINED real population_stop(const Population *n) {
    real stop = population_own_stop(n);
    for (int layer = 0; TEMPORAL && layer < LAYERS; layer++) {
        stop = layer_is_followed(n, layer) ? ep_lesser(stop, layer_next_change(n, layer)) : stop;
    }
    return stop;
}

// In single precision, the layer whose change at this stop really comes first, or ABSENT.
static inline INLINED int stop_layer(const Population *n, real stop) {
    int first = ABSENT;
    for (int layer = 0; SINGLE && TEMPORAL && stop < REAL_INFINITY && layer < LAYERS; layer++) {
        if (layer_is_followed(n, layer) && layer_next_change(n, layer) == stop &&
            (first == ABSENT || layer_change_rest(n, layer) < layer_change_rest(n, first))) {
            first = layer;
        }
    }
    return first;
}

static inline INLINED void population_update(Population *n, Due due, real t) {
    Replica *r = &n->replica;
    if (due.events && N(IS_RECORDING) == 0 && RECORDS_BEGIN <= t + time_slack(t)) {
        people_begin_records(n, t);
    }
    if (due.events && !replica_fire_events(r, t)) {
        return;
    }
    for (bool refreshes = due.events || due.width > 0; N(FAULT) == 0; refreshes = true) {
        if (THINNED && due.width > 0) {
            N(REJECTED) = 0;
            N(WINDOW_START) = t;
            N(WINDOW_END) = t + ep_greater(due.width, ep_greater(4 * REAL_EPSILON * t, REAL_MIN));
        }
        if (refreshes) {
            model_refresh(r, t);
        }
        model_moving(r, t);
        const int ranges = due.ranges == RANGES_KEPT ? ranges_wanted(n) : due.ranges;
        due = (Due){.ranges = RANGES_KEPT};
        const bool renews = ranges != RANGES_KEPT || n->has_stale_pool;
        if (renews) {
            pools_renew(n, ranges, t);
        }
        if (BOUNDS_MOVE || refreshes || renews) {
            n->changed_bands = UINT_MAX;
        }
        n->total = pools_rate(n);
        const bool is_bounded = N(FAULT) == 0 && n->total < TOTAL_LIMIT;
        if (!is_bounded && THINNED && window_width(n) > 2 * pole_window(t)) {
            due = (Due){.width = window_width(n) / 2,
                        .ranges = RANGED_IN_TIME || N(FAULT) != 0 ? RANGES_TIGHT : RANGES_KEPT};
            N(FAULT) = 0;
        } else if (renews) {
            continue; // the bounds read the factors' peaks
        } else if (is_bounded) {
            break;
        } else {
            population_fail(n, ABSENT);
        }
    }
}

static inline INLINED void population_fire(Population *n, Happening what, real t) {
    Replica *r = &n->replica;
    const int channel = what.channel;
    for (int i = CHANNEL(channel).first_change; i < CHANNEL(channel).end_change; i += 2) {
        const real count = GET(MODEL, LISTED(i));
        if (SINGLE && count > COUNT_LIMIT - (real)LISTED(i + 1)) {
            replica_fail(r, FAULT_OVERFLOW);
        }
        PUT(MODEL, LISTED(i), count + (real)LISTED(i + 1));
    }
    person_move(n, what, CHANNEL(channel).to, t);
    N(IDLE) = 0;
    n->events++;
    Lanes lanes = {r->cells, r->constants, r->tables};
    model_after(&lanes, t);
#if defined(SMOOTH_LANES) && !SMOOTH_LANES
    smooth_catch_up(r, t);
#endif
}

static inline INLINED Due population_begin(Population *n, const Job *job) {
    const bool is_new = job->first_output == 0;
    replica_begin(&n->replica, job);
    N(CLOCK_REST) = 0;
    N(PRESENT) = N(CLOCK);
#if DEADLINES
    laws_write(n);
#endif
    if (is_new && N(FAULT) == 0) {
        people_start(n, N(CLOCK));
    }
    return (Due){true, true, THINNED && window_width(n) > 0 ? window_width(n) : THINNED,
                 is_new || FACTORS_MAY_CHANGE ? RANGES_WIDE : RANGES_KEPT};
}

// Whether nothing can happen before the next stop of another kind, whatever the edges do.
static inline INLINED bool edges_are_idle(const Population *n) {
    bool are_idle = n->total == 0;
    for (int pool = 0; are_idle && pool < POOLS; pool++) {
        are_idle = !POOL(pool).varies || GET(MODEL, POOL(pool).cohort) == 0;
    }
    return are_idle;
}

// What is due at a stop.
static inline INLINED Due population_pass_stop(Population *n, const Job *job, real stop) {
    N(PRESENT) = ep_greater(stop, N(PRESENT));
    const int first = stop_layer(n, stop);
    for (int layer = 0; TEMPORAL && layer < LAYERS; layer++) {
        if (SINGLE ? layer == first
                   : layer_is_followed(n, layer) && layer_next_change(n, layer) == stop) {
            layer_change(n, layer, N(PRESENT));
            if (edges_are_idle(n)) {
                const real end =
                    ep_lesser(population_own_stop(n), job->times[job->last_output - 1]);
                layer_skip(n, layer, DEADLINES ? ep_lesser(end, N(DEADLINE)) : end);
            }
        }
    }
    const real growth = N(REJECTED) <= MOST_REJECTIONS / 4 ? 2 : 1;
    return (Due){true, stop == N(STOP),
                 THINNED && stop == N(WINDOW_END) ? growth * window_width(n) : 0, RANGES_KEPT};
}

// Returns whether the replica has more to do.
static inline INLINED bool population_turn(Population *n, Job *job, bool begins) {
    Happening what = {.channel = ABSENT};
    Due due = {.ranges = RANGES_KEPT};
    const ulong draws = n->draws;
    const real total = n->total;
    bool is_stop = false;
    real stop_rest = 0;
    if (begins) {
        due = population_begin(n, job);
    } else {
        const real output = job->times[(uint)N(OUTPUT)], stop = population_stop(n);
        const bool stops = stop <= output + time_slack(output);
        const real limit = stops ? stop : output;
        const bool ends = DEADLINES && N(DEADLINE) <= limit + time_slack(limit);
        const RandomBlock block = population_draw(n, draws, PURPOSE_WAIT);
        // In single precision, with what the clock's own digits have left out so far.
        const real wait = ep_wait(block.w[0], block.w[1]) / total + (SINGLE ? N(CLOCK_REST) : 0);
        const int layer = stops && !ends ? stop_layer(n, stop) : ABSENT;
        stop_rest = layer == ABSENT ? 0 : layer_change_rest(n, layer);
        const real reached = N(CLOCK) + wait;
        const real next =
            layer == ABSENT ? reached : ep_greater(ep_lesser(reached, stop), N(PRESENT));
        if (layer == ABSENT ? next <= (ends ? N(DEADLINE) : limit)
                            : wait <= (stop - N(CLOCK)) + stop_rest) {
            N(CLOCK_REST) = SINGLE ? wait - (next - N(CLOCK)) : 0;
            N(CLOCK) = N(PRESENT) = next;
            N(PROPOSED) += RANGED;
            n->draws++;
            const real wasted = N(WASTED);
            what = population_propose(n, block, next);
            N(REJECTED) += RANGED_IN_TIME && N(WASTED) != wasted;
            due.width = THINNED && N(REJECTED) >= MOST_REJECTIONS ? window_width(n) / 2 : 0;
            due.rates = due.width > 0 || ranges_wanted(n) != RANGES_KEPT;
#if DEADLINES
        } else if (ends) {
            N(PRESENT) = ep_greater(N(DEADLINE), N(PRESENT));
            what = stay_end(n, N(PRESENT));
            is_stop = true;
#endif
        } else if (stops) {
            due = population_pass_stop(n, job, stop);
            is_stop = true;
        } else {
            n->work += SERIES / 16;
            return replica_record(&n->replica, job, n->slot) && (uint)N(OUTPUT) < job->last_output;
        }
    }
    if (what.channel != ABSENT && N(FAULT) == 0) {
        population_fire(n, what, N(PRESENT));
        due.rates = true;
        due.events |= N(TRIGGERED) != 0;
        if (n->events > job->max_events) {
            N(FAULT) = FAULT_EVENTS;
        }
    }
    if (due.rates && N(FAULT) == 0) {
        population_update(n, due, N(PRESENT));
    }
    // Waits have no memory, so under another total rate a new one can start here.
    if (is_stop && (n->total != total || n->draws != draws || N(FAULT) != 0)) {
        N(CLOCK) = N(PRESENT);
        N(CLOCK_REST) = stop_rest;
        n->draws++;
    }
    return N(FAULT) == 0;
}

// Leaves in the cells what the person at fault read, for the host to explain. Where a rate is at
// fault for everybody, any values but 0 show it.
static inline void population_explain(Population *n) {
    for (int sum = 0; sum < SUMS; sum++) {
        const real value =
            n->culprit == ABSENT ? 1 : sum_value(n, sum, (uint)n->culprit, N(CLOCK)).total;
        PUT(MODEL, SUM(sum).cell, value);
    }
    person_load(n, (uint)max(n->culprit, 0), -1);
}

static inline INLINED ulong joined_count(real low, real high) {
    return (ulong)AS_WHOLE(high) << 31 | AS_WHOLE(low);
}

static inline INLINED __global real *slot_state(const Population *n, __global real *states) {
    return states + (ulong)n->slot * n->layout->state_lines * (LINE_BYTES / sizeof(real));
}

static inline INLINED void population_load(Population *n, __global real *states, const Job *job,
                                           uint slot, bool is_new) {
    Replica *r = &n->replica;
    n->slot = slot;
    __global real *state = slot_state(n, states);
    n->people = (__global uchar *)state +
                (ulong)(n->layout->state_lines - n->layout->people_lines) * LINE_BYTES;
    n->is_logged = slot % job->replicas < n->log->replicas;
    n->culprit = ABSENT;
    replica_select(r, job, slot);
#if TABLED
    r->cells = state;
    for (int i = 0; is_new && i < CELLS; i++) {
        M(i) = 0;
    }
#else
    UNROLLED
    for (int i = 0; i < CELLS; i++) {
        M(i) = i < SAVED_CELLS && !is_new ? state[i] : 0;
    }
#endif
    n->draws = joined_count(N(DRAWS), N(DRAWS_HIGH));
    n->events = joined_count(N(FIRED), N(FIRED_HIGH));
    n->changed_bands = UINT_MAX;
    n->total = pools_rate(n);
    n->work += CELLS / 16;
}

static inline INLINED void population_save(Population *n, __global real *states) {
    N(DRAWS) = FROM_WHOLE(n->draws & INT_MAX);
    N(DRAWS_HIGH) = FROM_WHOLE(n->draws >> 31);
    N(FIRED) = FROM_WHOLE(n->events & INT_MAX);
    N(FIRED_HIGH) = FROM_WHOLE(n->events >> 31);
#if !TABLED
    __global real *state = slot_state(n, states);
    UNROLLED
    for (int i = 0; i < SAVED_CELLS; i++) {
        state[i] = n->replica.cells[i];
    }
#endif
}

// `held` is the work-item's own, or NULL if it is to do nothing.
KERNEL_BODY void population_run(Population population, Job job, __global real *states,
                                __global int *held, Counters counters, int budget) {
    Population *n = &population;
#ifdef PEOPLE_MOVE
    n->replica.population = n;
#endif
#if !TABLED
    real cells[CELLS];
    n->replica.cells = cells;
#endif
    int slot = held ? *held : NO_REPLICA;
    bool is_loaded = false, goes_on = held != 0;
    ulong fired = 0, finished = 0;
    for (; neighbours_go_on(goes_on); n->work++) {
        if (!goes_on) {
            continue;
        }
        const bool is_claimed = slot == NO_REPLICA;
        if (!is_loaded) {
            slot = is_claimed ? (int)min(atomic_inc(&counters->claimed), job.count) : slot;
            if ((uint)slot >= (WEIGHED ? job.count : atomic_or(&counters->failed, 0))) {
                slot = NO_REPLICA;
                goes_on = false;
                continue;
            }
            population_load(n, states, &job, (uint)slot, is_claimed && job.first_output == 0);
            fired -= n->events;
        }
        // A particle that has failed stays as it is.
        const bool is_running =
            N(FAULT) == 0 && population_turn(n, &job, is_claimed && job_begins(&job));
        goes_on = n->work < budget;
        is_loaded = is_running && goes_on;
        if (!is_loaded) {
            if (!WEIGHED && N(FAULT) == FAULT_RATE) {
                population_explain(n);
            }
            population_save(n, states);
            fired += n->events;
            if (N(FAULT) != 0) {
                counter_fail(counters, (uint)slot);
            } else if (!is_running && job.last_output == job.outputs) {
                finished += n->events;
            }
            slot = is_running ? slot : NO_REPLICA;
        }
    }
    if (held) {
        *held = slot;
    }
    counter_add(&counters->held, slot != NO_REPLICA);
    counter_add(&counters->recorded, job.recorded);
    counter_add_wide(counters->events, finished);
    counter_add_wide(counters->fired, fired);
}

__kernel void advance(ADVANCE_PARAMETERS, __constant NetworkLayout *layout,
                      __global const uint *words, __global const real *reals,
                      volatile __global LogHeader *log, uint workers) {
    const Population population = {
        {0, constants, series, tables, 0, seed, 0}, layout, words, reals, log};
    const Job job = ADVANCE_JOB;
    population_run(population, job, states,
                   get_global_id(0) < workers ? held + get_global_id(0) : 0, counters, budget);
}
