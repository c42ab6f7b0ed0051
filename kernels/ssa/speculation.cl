// Makes many of the rejection solver's proposals at once, with the bits that one after another
// would give. A GPU waits hundreds of cycles for each proposal's chain of reads.
//
// Each assistant takes one of the next draws, and works out what it would do to the present state.
// That is right unless an earlier one changes a cell that it has read. So they are all carried out
// up to the first such conflict, or the first that needs more than a simple exit, which is left to
// the replica's own work-item. True rates and changes of tokens are taken in turn.
#if SPECULATES

// What a draw would do.
typedef struct {
    int place, group;
    real count, rate, rest;
    bool fires; // unless its true rate rejects it
    bool trims, rises, is_hard;
    Exit exit;
    real counts[EXIT_CHANGES];
} Guess;

// The exit of a group that has a target. The cache has no room for all their rows.
static inline INLINED Exit passage_exit(int group, Target target) {
    Exit exit = {{{target.cell, 1}, {group, -1}}};
    UNROLLED
    for (int i = 2; i < EXIT_CHANGES; i++) {
        exit.changes[i].cell = CELL_CHOICE;
    }
    return exit;
}

static inline INLINED Guess guess_at(Replica *r, const Tokens *tokens,
                                     DRAW_SPACE const Draws *draws, uint i) {
    Guess guess = {.place = draws->places[i]};
    guess.group = *token_at(r, guess.place);
    const Target target = (&ROW(Target, TARGETS))[guess.group];
    const Rivals rivals = (&ROW(Rivals, RIVALS))[guess.group];
    const real held = HELD(guess.group);
    guess.count = group_count(r, guess.group);
    guess.rate = guess.count == 0 ? 0 : guess.count * HAZARD(guess.group);
    guess.rest = draws->shares[i] * held;
    guess.fires = guess.rest < guess.rate;
    guess.trims =
        is_far_beyond(tokens, guess.rest, guess.rate) & (held - tokens->unit >= guess.rate);
    guess.is_hard = (draws->shares[i] == REAL_INFINITY) | !(HAZARD(guess.group) < REAL_INFINITY);
    if (guess.fires) {
        if (target.group == GROUPS) {
            guess.exit = *choose_exit(r, guess.group, rivals, guess.count, &guess.rest);
        } else {
            guess.exit = passage_exit(guess.group, target);
        }
        const bool is_opaque = guess.exit.exact.begin != guess.exit.exact.end &&
                               guess.exit.sums == guess.exit.sums_end;
        guess.is_hard |= is_opaque | exit_read(r, &guess.exit, guess.counts) |
                         guard_is_tripped(r, guess.exit.guard);
        guess.rises = !group_is_held(r, exit_gainer(&guess.exit), guess.counts[0]);
    }
    return guess;
}

// Whether an earlier assistant may change what this one has read.
static inline INLINED bool guess_conflicts(const Guess *guess, DRAW_SPACE Speculation *shared,
                                           int member, int tokens) {
    DRAW_SPACE uint *writers[EXIT_CHANGES + 1];
    bool writes[EXIT_CHANGES + 1];
    UNROLLED
    for (int i = 0; i <= EXIT_CHANGES; i++) {
        const uint cell = (uint)(i < EXIT_CHANGES ? guess->exit.changes[i].cell : guess->group);
        writers[i] = shared->writers + cell % WRITERS;
        writes[i] = i < EXIT_CHANGES ? guess->exit.changes[i].amount != 0 : guess->trims;
        if (writes[i]) {
            atomic_min(writers[i], (uint)member);
        }
    }
    warp_meet(ONLY_ASSISTANTS);
    uint first = *writers[EXIT_CHANGES];
    UNROLLED
    for (int i = 0; i < EXIT_CHANGES; i++) {
        first = min(first, writes[i] ? *writers[i] : UINT_MAX);
    }
    warp_meet(ONLY_ASSISTANTS);
    UNROLLED
    for (int i = 0; i <= EXIT_CHANGES; i++) {
        if (writes[i]) {
            *writers[i] = UINT_MAX;
        }
    }
    // Tokens leave the end of the array, and join it.
    const uint earlier = (1U << member) - 1;
    const int trims = popcount(assistants_vote(guess->trims) & earlier);
    const int rises = popcount(assistants_vote(guess->rises) & earlier);
    return (first < (uint)member) | ((guess->place >= tokens - trims) &
                                     (guess->place < tokens + MOST_TOKENS_IN_A_RISE * rises));
}

// A simple exit's slice only works terms out from counts, so any number can be made together.
static inline INLINED void guess_commit(Replica *r, const Guess *guess, bool is_due) {
    const bool fires = is_due & guess->fires;
    if (fires) {
        exit_write(r, &guess->exit, guess->counts);
    }
    warp_meet(ONLY_ASSISTANTS);
    if (fires) {
        model_rates_slice(r, 0, guess->exit.effects.stale.begin, guess->exit.effects.stale.end);
    }
    warp_meet(ONLY_ASSISTANTS);
}

// Returns the first of the members whose bits are set, or ASSISTANTS.
static inline INLINED int first_of(uint members) {
    members |= 1U << ASSISTANTS;
    return 31 - (int)clz(members & -members);
}

// Gives the member `taker` the true hazard of its exit. The members are dealt out among the sums.
static inline INLINED real linear_together(Replica *r, int sums, int end, int member, int taker) {
    sums = assistants_read(sums, taker);
    const uint count = (uint)(assistants_read(end, taker) - sums) / SUM_LENGTH;
    const uint bits = 32 - clz(count - 1), sum = (uint)member & ((1U << bits) - 1);
    const uint rank = (uint)member >> bits, members = ASSISTANTS >> bits;
    real part = 0;
    if ((sum < count) & (rank < members)) {
        part = linear_part(r, sums + (int)sum * SUM_LENGTH, rank, members);
    }
    return assistants_add(part, member, taker);
}

// What one assistant does in its turn.
static inline INLINED void guess_take_turn(Replica *r, Guess *guess, Tokens *tokens,
                                           Verdict verdict) {
    if (verdict == VERDICT_REJECTED) {
        guess->fires = false;
        tokens->needs_review = count_as_wasted(r);
    } else if (guess->trims) {
        tokens_trim(r, tokens, guess->group, guess->place, guess->rate);
    } else if (guess->rises & (verdict == VERDICT_ACCEPTED)) {
        tokens_cover(r, tokens, exit_gainer(&guess->exit), guess->counts[0]);
    }
}

// Makes as many of the next proposals as it can. Returns whether another try would make more.
static inline INLINED bool speculate_once(Replica *r, DRAW_SPACE Speculation *shared,
                                          DRAW_SPACE const Draws *draws, int member) {
    Tokens tokens = shared->tokens;
    const uint used = shared->used;
    const int left = (int)(shared->end - used), own = min(member, left - 1);
    Guess guess = guess_at(r, &tokens, draws, used + (uint)own);
    const bool is_due = shared->clocks[used + (uint)own + 1].time <= M(CELL_LIMIT);
    const int conflict =
        first_of(assistants_vote(guess_conflicts(&guess, shared, member, tokens.count)));
    const int hard = first_of(assistants_vote(guess.is_hard | !is_due));
    int cut = min(min(conflict, hard), left);
    bool goes_on = cut < left && (conflict <= hard);
    const uint bounded = assistants_vote(guess.exit.sums != guess.exit.sums_end);
    uint waiting = bounded | assistants_vote(guess.trims | guess.rises);
#pragma unroll 1
    for (int done = 0;; waiting &= waiting - 1) {
        const int turn = min(first_of(waiting), cut);
        Verdict verdict = VERDICT_ACCEPTED;
        if (turn == cut || (bounded >> turn & 1)) {
            guess_commit(r, &guess, (member >= done) & (member < turn));
            done = turn;
            if (turn == cut) {
                break;
            }
            const real hazard =
                linear_together(r, guess.exit.sums, guess.exit.sums_end, member, turn);
            verdict = linear_verdict(guess.count * hazard, guess.rest, guess.rate);
        }
        if (member == turn) {
            guess_take_turn(r, &guess, &tokens, verdict);
        }
        warp_meet(ONLY_ASSISTANTS);
        // The count is all that changes in tokens that need no review.
        const int news = assistants_read(
            tokens.count << 2 | tokens.needs_review << 1 | (verdict == VERDICT_UNSURE), turn);
        tokens.count = news >> 2;
        if ((news & 3) != 0) {
            cut = turn + !(news & 1);
            goes_on = false;
        }
    }
    const uint rejected = assistants_vote(!guess.fires & (member < cut));
    if (member == cut - 1) {
        shared->tokens = tokens;
        shared->used = used + (uint)cut;
        shared->rejected += popcount(rejected);
    }
    warp_meet(ONLY_ASSISTANTS);
    return goes_on;
}

// The total rate stays as it is until the tokens need a review, so the times are known beforehand.
static inline INLINED void speculate(Replica *r, DRAW_SPACE Speculation *shared,
                                     DRAW_SPACE const Draws *draws, int member) {
    if (member == 0) {
        const Tokens tokens = shared->tokens;
        const real total = tokens_total(&tokens), mean_wait = SINGLE ? 0 : ep_mean_wait(total);
        Clock clock = shared->clocks[shared->used];
        // The reads of a batch do not wait for its writes. What lies beyond the end is never used.
#pragma unroll 1
        for (int i = (int)shared->used, end = (int)shared->end; i < end; i += CLOCK_BATCH) {
            real waits[CLOCK_BATCH];
            UNROLLED
            for (int k = 0; k < CLOCK_BATCH; k++) {
                waits[k] = draws->waits[min(i + k, DRAWS_IN_A_ROUND - 1)];
            }
            UNROLLED
            for (int k = 0; k < CLOCK_BATCH; k++) {
                shared->clocks[i + k + 1] = clock = clock_after(clock, waits[k], total, mean_wait);
            }
        }
    }
    warp_meet(ONLY_ASSISTANTS);
#pragma unroll 1
    while (speculate_once(r, shared, draws, member)) {
    }
}

#endif
