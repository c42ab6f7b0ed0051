// Proposes a group in constant time. There is an array of *tokens*, each of which names a group and
// stands for the same rate, the *unit*. A group holds enough of them to cover its rate, so a
// uniform token proposes it at least as often as it fires, and the excess is rejected.
//
// A rate that rises takes more tokens at once. One that falls keeps them, until a proposal finds a
// token to be spare. So most changes touch no token. A rise that would take many is covered by the
// group's *overflow* instead, which has any size and lies in a tree of sums. When rejections and
// overflows have cost some times as much as dealing all the tokens anew, that is done, with a unit
// that suits the rates.
//
// A draw falls on one of some *places* in the array. They are a few more than the tokens, and those
// left over name the empty group, COUNTED. So the total rate seldom changes, and where the draws
// fall can be worked out for many of them at once.
//
// The invariant: a group's held rate and its overflow add up to at least its rate.

// A deal gives the groups that can fire about this many tokens each.
#define TOKENS_IN_A_DEAL 2
#define MOST_TOKENS_IN_A_RISE 8
// Costs are counted in rejections.
#define OVERFLOW_COST 4
#define COST_OF_A_DEAL (64 + 8 * GROUPS)

#define HAZARD(group) (&M(group))[CELL_HAZARDS]
#define HELD(group) (&M(group))[CELL_HELD]
#define OVERFLOW(level, node) M(level_starts[level] + (node))

CONSTANT int level_starts[] = {LEVEL_STARTS};

// What the hot loop keeps in registers.
typedef struct {
    int count, places;
    int spent;        // since the last deal
    int needs_review; // the total may have changed, or the hot loop may have to stop
    real unit;
    real overflows; // their total; NaN once a rate has made no sense
} Tokens;

static inline INLINED CELL_SPACE TOKEN_TYPE *token_at(Replica *r, int index) {
    return (CELL_SPACE TOKEN_TYPE *)&M(CELL_TOKENS) + index;
}

static inline INLINED Tokens tokens_of(Replica *r) {
    return (Tokens){(int)real_to_bits(M(CELL_TOKEN_COUNT)),
                    (int)real_to_bits(M(CELL_PLACES)),
                    (int)real_to_bits(M(CELL_SPENT)),
                    false,
                    M(CELL_UNIT),
                    M(CELL_OVERFLOWS)};
}

static inline INLINED real tokens_total(const Tokens *tokens) {
    return fma((real)tokens->places, tokens->unit, tokens->overflows);
}

// The places change only when the tokens have outgrown them, or leave a sixteenth of them empty.
static inline INLINED void tokens_fit_places(Tokens *tokens) {
    const int spare = (int)((uint)tokens->count / 32);
    if ((uint)(tokens->places - tokens->count) > (uint)(2 * spare + 1)) {
        tokens->places = min(tokens->count + spare, MOST_TOKENS);
        tokens->needs_review = true;
    }
}

static inline INLINED void tokens_put_away(Replica *r, const Tokens *tokens) {
    M(CELL_PLACES) = real_from_bits((word)tokens->places);
    M(CELL_TOKEN_COUNT) = real_from_bits((word)tokens->count);
    M(CELL_SPENT) = real_from_bits((word)tokens->spent);
    M(CELL_UNIT) = tokens->unit;
    M(CELL_OVERFLOWS) = tokens->overflows;
    M(CELL_TOTAL) = tokens_total(tokens);
}

// The first cells of the state are the counts of the first groups.
static inline INLINED real group_count(Replica *r, int group) {
    return GROUPS == COUNTED + 1 || group < COUNTED ? M(group) : 1;
}

static inline INLINED real group_rate(Replica *r, int group, real count) {
    return ep_times(count, HAZARD(group));
}

// Returns the total of the overflows. Sums are added anew, so nothing drifts.
static OUTLINED real overflow_set(CELL_SPACE real *cells, int node, real rate) {
    for (int level = 0; level < LEVELS; level++) {
        CELL_SPACE real *children = cells + level_starts[level] + (node & ~3);
        children[node & 3] = rate;
        rate = children[0] + children[1] + children[2] + children[3];
        node >>= 2;
    }
    return rate;
}

// The group in whose overflow `*draw` falls, which becomes what is left of it there. Rounding can
// take it past the end of a node, and then it is COUNTED, which never fires.
static inline INLINED int overflow_choose(Replica *r, real *draw) {
    int node = 0;
#pragma unroll 1
    for (int level = LEVELS - 1; level >= 0; level--) {
        int child = 4 * node;
#pragma unroll 1
        for (; child < 4 * node + 4 && !(*draw < OVERFLOW(level, child)); child++) {
            *draw -= OVERFLOW(level, child);
        }
        if (child == 4 * node + 4) {
            return COUNTED;
        }
        node = child;
    }
    return node;
}

static inline INLINED void tokens_add(Replica *r, Tokens *tokens, int group, real held, real rate) {
#pragma unroll 1
    for (; held < rate && tokens->count < MOST_TOKENS; held += tokens->unit) {
        *token_at(r, tokens->count++) = (TOKEN_TYPE)group;
    }
    HELD(group) = held;
    if (tokens->count > tokens->places) {
        tokens_fit_places(tokens);
    }
}

static inline INLINED void tokens_overflow(Replica *r, Tokens *tokens, int group, real rate) {
    const real total = overflow_set(r->cells, group, rate);
    tokens->overflows = tokens->overflows == tokens->overflows ? total : REAL_NAN;
    tokens->needs_review = true;
    tokens->spent += tokens->spent < COST_OF_A_DEAL ? OVERFLOW_COST : 0;
}

// Whether its tokens cover its rate. As bits, a negative number and NaN are larger than any.
static inline INLINED bool group_is_held(Replica *r, int group, real count) {
    return real_to_bits(count * HAZARD(group)) <= real_to_bits(HELD(group));
}

// Restores the invariant after a group's count or hazard has changed.
static inline INLINED void tokens_cover(Replica *r, Tokens *tokens, int group, real count) {
    if (group_is_held(r, group, count)) {
        return;
    }
    const real held = HELD(group);
    const real rate = group_rate(r, group, count), lack = rate - held;
    if ((rate >= 0) & (lack <= MOST_TOKENS_IN_A_RISE * tokens->unit) &
        (tokens->count < MOST_TOKENS - MOST_TOKENS_IN_A_RISE)) {
        tokens_add(r, tokens, group, held, rate);
    } else if (!(rate >= 0 && rate < TOTAL_LIMIT)) {
        tokens->overflows = REAL_NAN;
        tokens->needs_review = true;
    } else if (lack > OVERFLOW(0, group)) {
        tokens_overflow(r, tokens, group, lack * REAL(1.125));
    }
}

// A proposal this far beyond its group's rate takes a token away, if one is spare. Nearer ones do
// not, since the rate would soon need it again.
static inline INLINED bool is_far_beyond(const Tokens *tokens, real rest, real rate) {
    return !(rest < fma(rate, (real)2, REAL(0.875) * tokens->unit));
}

// After a proposal that was beyond the group's rate. It came from a token, or from the overflow if
// `token` is -1.
static inline INLINED void tokens_trim(Replica *r, Tokens *tokens, int group, int token,
                                       real rate) {
    const real held = HELD(group);
    if (token < 0) {
        tokens_overflow(r, tokens, group, ep_greater(rate - held, 0));
    } else if (held - tokens->unit >= rate) {
        HELD(group) = held - tokens->unit;
        *token_at(r, token) = *token_at(r, --tokens->count);
        *token_at(r, tokens->count) = COUNTED;
        tokens_fit_places(tokens);
    }
}

// Returns whether the rates make sense. If not, it leaves the reason for the slow path.
static inline bool tokens_deal(Replica *r) {
    real total = 0, lowest = 0;
    int active = 0;
    for (int group = 0; group < GROUPS; group++) {
        const real rate = group_rate(r, group, group_count(r, group));
        total += rate;
        lowest = ep_lesser(rate, lowest);
        active += rate > 0;
    }
    M(CELL_LOWEST) = lowest;
    if (!(total < TOTAL_LIMIT) || lowest < 0) {
        M(CELL_TOTAL) = total;
        M(CELL_OVERFLOWS) = REAL_NAN;
        return false;
    }
    // The multiples of a unit with few digits are exact.
    const real share = ep_greater(total / (real)max(TOKENS_IN_A_DEAL * active, 1), 4 * REAL_MIN);
    const word digits = ~(word)0 << (FRACTION_BITS - 2);
    Tokens tokens = {0, 0, 0, false, total > 0 ? real_from_bits(real_to_bits(share) & digits) : 0,
                     0};
    M(CELL_PER_UNIT) = total > 0 ? 1 / tokens.unit : 0;
    // No rate of the one after the last group is ever covered: see Target.
    HAZARD(GROUPS) = 1;
    for (int i = 0; i < MOST_TOKENS; i++) {
        *token_at(r, i) = COUNTED;
    }
    for (int cell = level_starts[0]; cell < level_starts[LEVELS]; cell++) {
        M(cell) = 0;
    }
    for (int group = 0; group < GROUPS; group++) {
        const real count = group_count(r, group);
        tokens_add(r, &tokens, group, 0, group_rate(r, group, count));
        if (tokens.count == MOST_TOKENS) {
            tokens_cover(r, &tokens, group, count);
        }
    }
    tokens_put_away(r, &tokens);
    return true;
}

static inline INLINED bool tokens_need_a_deal(const Tokens *tokens) {
    return (tokens->spent >= COST_OF_A_DEAL) | !(tokens->overflows < TOTAL_LIMIT);
}

// After any rates may have changed. If none has risen, the tokens and so the path stay as they are.
static inline bool tokens_cover_all(Replica *r) {
    Tokens tokens = tokens_of(r);
    tokens.spent = tokens_total(&tokens) == 0 ? COST_OF_A_DEAL : tokens.spent;
    for (int group = 0; group < GROUPS && !tokens_need_a_deal(&tokens); group++) {
        tokens_cover(r, &tokens, group, group_count(r, group));
    }
    tokens_put_away(r, &tokens);
    return !tokens_need_a_deal(&tokens) || tokens_deal(r);
}
