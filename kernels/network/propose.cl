// One proposal. A pool is picked in proportion to its rate, and a member by weight. If the pool has
// a layer, the proposal then goes along one of that member's edges (the phantom events of Cota and
// Ferreira, 2017). It is accepted for each part of the hazard of the person whom it reaches, in
// proportion to that part's true value.

// After about this many proposals in a row have come to nothing, their source may be put to rest.
enum { PATIENCE = 8 };

static inline INLINED real pool_rate(const Population *n, int pool) {
    return ep_times(GET(BOUND, pool), GET(UNIT, pool) * (real)pool_total(n, pool));
}

// The total rate. Of many pools, only the bands that have changed are added up anew.
static inline INLINED real pools_rate(Population *n) {
    real total = 0;
    UNROLLED
    for (int band = 0; band < BANDS; band++) {
        if (BAND == 1 || n->changed_bands >> band & 1) {
            real sum = 0;
            for (int pool = band * BAND; pool < min((band + 1) * BAND, POOLS); pool++) {
                sum += pool_rate(n, pool);
            }
            n->band_rates[band] = sum;
        }
        total += n->band_rates[band];
    }
    n->changed_bands = 0;
    return total;
}

// `share` is below the total rate. Rounding never leads to a pool without one.
static inline INLINED int pools_choose(const Population *n, real share) {
    int band = 0;
    real before = 0, start = 0;
    UNROLLED
    for (int i = 0; i < BANDS; i++) {
        const bool is_reached = (before <= share) & (n->band_rates[i] > 0);
        band = is_reached ? i : band;
        start = is_reached ? before : start;
        before += n->band_rates[i];
    }
    int chosen = band;
    for (int pool = band * BAND; BAND > 1 && pool < min((band + 1) * BAND, POOLS); pool++) {
        const real rate = pool_rate(n, pool);
        chosen = start <= share && rate > 0 ? pool : chosen;
        start += rate;
    }
    return chosen;
}

// Undoes the rounding of a member's weight, and the ceiling. `chance` is uniform.
static inline INLINED bool member_is_kept(Population *n, int pool, uint person, real chance,
                                          real t) {
    const int factor = POOL(pool).factor;
    const bool is_ranged = RANGED && FACTOR(factor).ceiling != factor;
    const real whole = people_weights(n, POOL(pool).slot)[person];
    if (!is_ranged && chance * whole < whole - 1) {
        return true;
    }
    const real weight = pool_weight(n, pool, factor, person, t);
    if (!(weight < REAL_INFINITY)) {
        population_fail(n, (int)person);
    }
    const bool is_kept = chance * whole * GET(UNIT, pool) < weight;
    N(WASTED) += is_ranged && !is_kept;
    return is_kept;
}

// The part in which `share` falls among those of the person whom a proposal has reached, or ABSENT.
// `presence` is the share of the edge's weight that it has now.
static inline INLINED int part_choose(Population *n, int pool, uint person, real share,
                                      real presence, real t) {
    const int cohort = people_cohorts(n)[person];
    real sum = 0;
    bool is_ranged = false;
    for (int term = POOL(pool).first_term; term < POOL(pool).end_term; term++) {
        const int part = LISTED(term);
        if (PART(part).from != cohort) {
            continue;
        }
        real value = GET(COEFFICIENT, PART(part).coefficient);
        if (FACTORS > 1 && POOL(pool).layer != ABSENT) {
            value = ep_times(value, factor_own(n, PART(part).factor, person, t));
            is_ranged |= RANGED && FACTOR(PART(part).factor).ceiling != PART(part).factor;
        }
        sum += TEMPORAL ? ep_times(fabs(value), presence) : fabs(value);
        if (!(sum < REAL_INFINITY)) {
            population_fail(n, (int)person);
        }
        if (share < sum) {
            return part;
        }
    }
    N(WASTED) += is_ranged;
    return ABSENT;
}

// A person's whole hazard for a channel. For one that ends a stay, it is the branch's share.
static inline Gathered hazard_gather(Population *n, int channel, uint person, real t) {
    Gathered hazard = {0, 0};
    for (int part = CHANNEL(channel).first_part; part < CHANNEL(channel).end_part; part++) {
        const int sum = PART(part).sum;
        const real value = ep_times(GET(COEFFICIENT, PART(part).coefficient),
                                    factor_value(n, PART(part).factor, person, t));
        const Gathered gathered = sum == ABSENT ? (Gathered){1, 1} : sum_value(n, sum, person, t);
        hazard.total += ep_times(value, gathered.total);
        hazard.size += ep_times(fabs(value), gathered.size);
    }
    // Parts that cancel may leave a little rounding.
    if (!(hazard.total >= -64 * REAL_EPSILON * hazard.size)) {
        population_fail(n, (int)person);
    }
    return hazard;
}

// Parts are proposed by their sizes. Where one may be negative, the whole hazard decides.
static inline bool hazard_accepts(Population *n, int channel, uint person, real t) {
    const int first = CHANNEL(channel).first_part, end = CHANNEL(channel).end_part;
    bool is_signed = CHANNEL(channel).is_signed;
    for (int part = first; part < end; part++) {
        is_signed |= GET(COEFFICIENT, PART(part).coefficient) < 0;
    }
    if (!is_signed) {
        return true;
    }
    const Gathered hazard = hazard_gather(n, channel, person, t);
    const RandomBlock block = population_draw(n, n->draws - 1, PURPOSE_EXTRA);
    return ep_share(block.w[0], block.w[1], hazard.size) < hazard.total;
}

// Names a neighbour for a factor that reads some, in proportion to what each adds to its sums.
static inline void factor_blame(Population *n, int factor, Happening *what, real t) {
    const RandomBlock block = population_draw(n, n->draws - 1, PURPOSE_EXTRA);
    Gathered gathered = {0, 0};
    for (int pass = 0; pass < 2; pass++) {
        const real share = ep_share(block.w[2], block.w[3], gathered.size);
        gathered = (Gathered){0, 0};
        for (int i = FACTOR(factor).first_sum; i < FACTOR(factor).end_blamed; i++) {
            gathered = sum_gather(n, LISTED(i), (uint)what->person, t, gathered, share, what);
        }
    }
}

// Whether a proposal along an edge could be accepted, before something touches its source.
static inline bool entry_is_live(Population *n, int pool, uint entry, real t) {
    const int layer = POOL(pool).layer;
    const uint other = entry_other(n, layer, OUT_SIDE, entry);
    bool is_live = false;
    for (int term = POOL(pool).first_term; !is_live && term < POOL(pool).end_term; term++) {
        is_live = PART(LISTED(term)).from == people_cohorts(n)[other] &&
                  factor_own(n, FACTOR(PART(LISTED(term)).factor).ceiling, other, t) != 0;
    }
    return is_live && entry_proposed(n, layer, entry) > 0;
}

// A source that has nobody left to reach weighs 0 until a neighbour enters a cohort that it could.
// Otherwise a compartment that nobody leaves would make idle proposals for ever. Returns whether
// the source was put to rest.
static inline bool source_try_rest(Population *n, int pool, uint source, real t) {
    const Entries entries = entries_of(n, POOL(pool).layer, OUT_SIDE, source);
    if (N(IDLE) < PATIENCE + (entries.end - entries.first) / 4) {
        return false;
    }
    for (uint entry = entries.first; entry < entries.end; entry++) {
        if (entry_is_live(n, pool, entry, t)) {
            N(IDLE) = 0;
            return false;
        }
    }
    __global ushort *weight = people_weights(n, POOL(pool).slot) + source;
    pool_add(n, pool, source, 0U - *weight);
    *weight = 0;
    N(HAS_RESTING) = 1;
    return true;
}

// `block` is the last draw's, whose first half gave the wait. The channel is ABSENT if nothing
// comes of it.
static inline INLINED Happening population_propose(Population *n, RandomBlock block, real t) {
    const int pool = pools_choose(n, ep_share(block.w[0], block.w[1], n->total));
    const int layer = POOL(pool).layer;
    const uint total = pool_total(n, pool);
    const uint member = pool_find(n, pool, choose_below(block.w[2], block.w[3], total));
    const RandomBlock contact = population_draw(n, n->draws - 1, PURPOSE_CONTACT);
    const real share = ep_share(contact.w[2], contact.w[3], GET(BOUND, pool));
    Happening what = {(int)member, ABSENT, ABSENT, layer};
    if (THINNED) {
        model_exact(&n->replica, t);
        if (share >= GET(EXACT_BOUND, pool)) {
            N(REJECTED)++;
            return what;
        }
    }
    // What the choice of the member left of its 64 bits is uniform still.
    const uint left = (uint)block.w[2] * total + MUL_HI((uint)block.w[3], total);
    if (POOL(pool).slot != ABSENT &&
        !member_is_kept(n, pool, member, ep_choice(left, (uint)block.w[3] * total >> 12), t)) {
        return what;
    }
    real presence = 1;
    if (layer != ABSENT) {
        const Entries entries = entries_of(n, layer, OUT_SIDE, member);
        const uint entry = entries_choose(n, layer, entries, contact.w[0], contact.w[1]);
        what.source = (int)member;
        what.person = (int)entry_other(n, layer, OUT_SIDE, entry);
        person_fetch(n, (uint)what.person);
        if (layer_is_temporal(n, layer) && !layer_is_followed(n, layer)) {
            presence = entry_weight(n, layer, OUT_SIDE, entry, layer_moment(n, layer, t)) /
                       entry_most(n, layer, OUT_SIDE, entry);
        }
    }
    const int part = part_choose(n, pool, (uint)what.person, share, presence, t);
    if (part == ABSENT) {
        if (layer != ABSENT && ++N(IDLE) >= PATIENCE && source_try_rest(n, pool, member, t)) {
            n->total = pools_rate(n);
        }
    } else if (!MAY_BE_NEGATIVE || hazard_accepts(n, PART(part).channel, (uint)what.person, t)) {
        what.channel = PART(part).channel;
        if (WATCHED && n->is_logged && layer == ABSENT) {
            factor_blame(n, PART(part).factor, &what, t);
        }
    }
    return what;
}

#if DEADLINES
// Chooses the branch that ends the earliest stay. The shares sum to 1, or the replica fails.
static inline INLINED Happening stay_end(Population *n, real t) {
    Happening what = {(int)deadline_person(n), ABSENT, ABSENT, ABSENT};
    const CohortRow row = COHORT(people_cohorts(n)[what.person]);
    const RandomBlock block = population_draw(n, n->draws++, PURPOSE_EXTRA);
    real rest = ep_choice(block.w[0], block.w[1]);
    model_exact(&n->replica, t);
    for (int channel = row.first_ending; channel < row.end_ending && rest >= 0; channel++) {
        const real share = hazard_gather(n, channel, (uint)what.person, t).total;
        what.channel = share > 0 ? channel : what.channel;
        rest -= share;
    }
    if (what.channel == ABSENT) {
        population_fail(n, what.person);
    }
    return what;
}
#endif
