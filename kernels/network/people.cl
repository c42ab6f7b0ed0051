// How people start, and how they change cohorts. The counts are the caller's to change.

// A bit for each side of each layer along which a move changes what others weigh.
static inline INLINED uint move_reach(const Population *n, int from, int to) {
    uint reach = N(HAS_RESTING) != 0 ? (uint)COHORT(to).wakes << MOST_LAYERS : 0;
    for (int sum = 0; WATCHED && sum < SUMS; sum++) {
        const int first = SUM(sum).first_cohort, end = SUM(sum).end_cohort;
        const bool differs = (from >= first && from < end) != (to >= first && to < end);
        reach |= (uint)(differs && SUM(sum).is_watched) << SUM(sum).layer;
    }
    return reach;
}

static inline INLINED void person_move(Population *n, Happening what, int to, real t) {
    const uint person = (uint)what.person;
    const int from = people_cohorts(n)[person];
    for (int pool = COHORT(from).first_pool; pool < COHORT(from).end_pool; pool++) {
        const int slot = POOL(pool).slot;
        pool_add(n, pool, person, 0U - (slot == ABSENT ? 1 : people_weights(n, slot)[person]));
    }
    people_cohorts(n)[person] = (ushort)to;
    for (int pool = COHORT(to).first_pool; pool < COHORT(to).end_pool; pool++) {
        if (POOL(pool).slot == ABSENT) {
            pool_add(n, pool, person, 1);
        } else {
            pool_weigh(n, pool, person, 0, t);
        }
    }
#if DEADLINES
    deadline_move(n, what, from, to, t);
#endif
    person_mark(n, person, to);
    population_log(n, what, from, to, t);
    for (uint reach = move_reach(n, from, to); reach != 0;) {
        const int bit = 31 - (int)clz(reach), layer = bit % MOST_LAYERS, side = bit / MOST_LAYERS;
        const Entries entries = entries_of(n, layer, side, person);
        for (uint entry = entries.first; entry < entries.end; entry++) {
            person_touch(n, entry_other(n, layer, side, entry), t);
        }
        n->work += (entries.end - entries.first) / 4;
        reach &= ~(1U << bit);
    }
}

#ifdef PEOPLE_MOVE
// An event's people are all chosen before any is sent, so that nobody is moved twice who need not
// be. The chosen wait in a list. Until the first is sent, this bit of their cohort hides them.
enum { HIDDEN = 0x8000 };

// Lists up to `count` members of a cohort, of whom every set is as likely as another. Returns how
// many.
static inline uint people_choose(Replica *r, int from, uint count) {
    Population *n = r->population;
    const int pool = COHORT(from).plain_pool;
    count = min(count, pool_total(n, pool));
    for (uint i = 0; i < count; i++) {
        const RandomBlock block = population_draw(n, n->draws++, PURPOSE_EXTRA);
        const uint person =
            pool_find(n, pool, choose_below(block.w[0], block.w[1], pool_total(n, pool)));
        people_cohorts(n)[person] |= HIDDEN;
        pool_add(n, pool, person, UINT_MAX);
        PEOPLE_PART(uint, n->layout->at_chosen)[n->chosen++] = person;
    }
    n->work += count;
    return count;
}

// Moves the next `count` of the list.
static inline void people_send(Replica *r, int to, uint count) {
    Population *n = r->population;
    __global const uint *list = PEOPLE_PART(uint, n->layout->at_chosen);
    for (uint i = 0; count > 0 && n->sent == 0 && i < n->chosen; i++) {
        people_cohorts(n)[list[i]] &= ~HIDDEN;
        pool_add(n, COHORT(people_cohorts(n)[list[i]]).plain_pool, list[i], 1);
    }
    for (uint i = 0; i < count; i++) {
        person_move(n, (Happening){(int)list[n->sent++], ABSENT, ABSENT, ABSENT}, to, N(PRESENT));
    }
    if (n->sent == n->chosen) {
        n->sent = n->chosen = 0;
    }
}

// Moves those whom the last event has counted. A move that takes more than were there before the
// event waits for them to arrive.
static inline void people_follow_event(Replica *r) {
    Population *n = r->population;
    __global const TransferRow *rows = ROWS(Transfer, TRANSFER);
    for (bool again = true; again;) {
        for (int i = 0; i < TRANSFER_COUNT; i++) {
            const real wanted = GET(MODEL, rows[i].tally);
            PUT(TRANSFER, i, (real)people_choose(r, rows[i].from, (uint)wanted));
        }
        again = n->chosen > 0;
        for (int i = 0; i < TRANSFER_COUNT; i++) {
            people_send(r, rows[i].to, (uint)GET(TRANSFER, i));
            PUT(MODEL, rows[i].tally, again ? GET(MODEL, rows[i].tally) - GET(TRANSFER, i) : 0);
        }
    }
}

// The next event is looked for after each one, which is soon enough for an agenda too.
#define model_mark_due(r, t) (people_follow_event(r), model_mark_due(r, t))
static inline void agenda_move_hosts(Replica *r) {
}
#endif

// Of a cohort's stages together.
static inline INLINED uint stages_total(const Population *n, int cohort) {
    uint total = 0;
    for (int stage = 0; stage < COHORT(cohort).stages; stage++) {
        total += (uint)GET(MODEL, COHORT(cohort).element + stage);
    }
    return total;
}

// How many are left for the replica to place in a cohort. At first, all are in first stages.
static inline INLINED uint cohort_unplaced(const Population *n, int cohort) {
    return COHORT(cohort).element == cohort
               ? stages_total(n, cohort) - n->words[n->layout->given_counts + cohort]
               : 0;
}

// Deals people out to the stages in which the counts have them. It takes each from a count as it
// goes, and then counts them again.
static inline void stages_spread(Population *n, ulong *draws) {
    for (int pass = 0; pass < 2; pass++) {
        for (uint person = 0; person < n->layout->people; person++) {
            int cohort = people_cohorts(n)[person];
            if (COHORT(cohort).stages > 1 && pass == 0) {
                const RandomBlock block = population_draw(n, (*draws)++, PURPOSE_PLACE);
                uint place = choose_below(block.w[0], block.w[1], stages_total(n, cohort));
                while (place >= (uint)GET(MODEL, cohort)) {
                    place -= (uint)GET(MODEL, cohort++);
                }
                people_cohorts(n)[person] = (ushort)cohort;
            }
            PUT(MODEL, cohort, GET(MODEL, cohort) + (pass ? 1 : -1));
        }
    }
}

// All of a group start in its largest cohort, and those of the others are then picked from there.
static inline void group_place(Population *n, int group, ulong *draws) {
    __global const uint *first = n->words + n->layout->first_member + group;
    __global const uint *members = n->words + n->layout->members + first[0];
    const uint size = first[1] - first[0];
    int largest = GONE;
    uint most = 0;
    for (int cohort = 1; cohort < COHORTS; cohort++) {
        if (COHORT(cohort).group == group && cohort_unplaced(n, cohort) > most) {
            largest = cohort;
            most = cohort_unplaced(n, cohort);
        }
    }
    for (uint i = 0; i < size; i++) {
        people_cohorts(n)[members[i]] = (ushort)largest;
    }
    for (int cohort = 1; cohort < COHORTS; cohort++) {
        const bool is_picked = COHORT(cohort).group == group && cohort != largest;
        for (uint left = is_picked ? cohort_unplaced(n, cohort) : 0; left > 0; n->work++) {
            const RandomBlock block = population_draw(n, (*draws)++, PURPOSE_PLACE);
            const uint person = members[choose_below(block.w[0], block.w[1], size)];
            if (people_cohorts(n)[person] == largest) {
                people_cohorts(n)[person] = (ushort)cohort;
                left--;
            }
        }
    }
}

// A float's smallest numbers differ between devices, so they are taken as 0.
static inline void person_draw_traits(Population *n, uint person) {
    Replica *r = &n->replica;
    N(PERSON) = (real)person;
    person_load(n, person, (1 << ATTRIBUTES) - 1);
    UNROLLED
    for (int trait = 0; trait < TRAITS; trait++) {
        if (N(FAULT) == 0) {
            switch (trait) { TRAIT_CASES }
            const float value = fabs(N(VALUE)) < REAL(0x1p-120) ? 0 : (float)N(VALUE);
            people_trait(n, trait)[person] = value;
            M(CELL_PERSON + 1 + ATTRIBUTES + trait) = value;
        }
    }
}

// The counts have their initial values. It leaves the pools that have weights stale.
static inline void people_start(Population *n, real t) {
    __constant NetworkLayout *layout = n->layout;
    for (uint line = 0; line < layout->cohort_lines; line++) {
        *PEOPLE_PART(uint16, line) = 0;
    }
    for (uint person = 0; layout->given != 0 && person < layout->people; person++) {
        people_cohorts(n)[person] = (ushort)n->words[layout->given + person];
    }
    ulong draws = 0;
    for (int group = 0; group < (int)layout->groups; group++) {
        group_place(n, group, &draws);
    }
    if (SPREAD) {
        stages_spread(n, &draws);
    }
    for (uint person = 0; TRAITS && person < layout->people && N(FAULT) == 0; person++) {
        person_draw_traits(n, person);
    }
#if DEADLINES
    deadlines_clear(n);
    for (uint person = 0; person < layout->people; person++) {
        const int cohort = people_cohorts(n)[person];
        if (COHORT(cohort).law != ABSENT) {
            deadline_set(n, person, t + person_draw_stay(n, cohort, COHORT(cohort).is_spread));
        }
    }
#endif
    for (int pool = 0; pool < POOLS; pool++) {
        PUT(UNIT, pool, POOL(pool).slot == ABSENT ? 1 : STALE);
        if (POOL(pool).slot == ABSENT) {
            pool_build(n, pool, GET(MODEL, POOL(pool).cohort) == 0);
        }
    }
    n->work += layout->people / (TRAITS ? 1 : 32);
}

// Begins the marks and the line list, at the start or after a burn-in. The list leaves out those
// who are in the first compartment.
static inline void people_begin_records(Population *n, real t) {
    N(IS_RECORDING) = 1;
    for (uint line = n->layout->at_ever; line < n->layout->at_weights; line++) {
        *PEOPLE_PART(uint16, line) = 0;
    }
    for (uint person = 0; (EVER_BYTES || n->is_logged) && person < n->layout->people; person++) {
        const int cohort = people_cohorts(n)[person];
        person_mark(n, person, cohort);
        if (n->is_logged && COHORT(cohort).compartment > 0) {
            population_log(n, (Happening){(int)person, ABSENT, ABSENT, ABSENT}, GONE, cohort, t);
        }
    }
}

// Counts, for each of the `bits` and each person, the slots of a run in which that mark is set.
__kernel void count_ever(__global const uchar *states, __constant NetworkLayout *layout,
                         uint first_slot, uint end_slot, uint bits, __global uint *counts) {
    const ulong item = get_global_id(0);
    if (item >= (ulong)layout->people * EVER_BYTES) {
        return;
    }
    uint8 sums = 0;
    for (uint slot = first_slot; slot < end_slot; slot++) {
        const ulong line = (slot + 1UL) * layout->state_lines - layout->people_lines;
        const uint marks = states[(line + layout->at_ever) * LINE_BYTES + item];
        sums += ((uint8)marks >> (uint8)(0, 1, 2, 3, 4, 5, 6, 7)) & 1U;
    }
    uint each[8];
    vstore8(sums, 0, each);
    const uint bytes = max(EVER_BYTES, 1), first_bit = (uint)(item % bytes) * 8;
    for (uint bit = first_bit; bit < min(first_bit + 8, bits); bit++) {
        counts[(ulong)bit * layout->people + item / bytes] = each[bit - first_bit];
    }
}
