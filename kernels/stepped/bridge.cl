// The state inside a leap. Its firings fall evenly in time, so each is in the first half with the
// chance 1/2, and so on down. Every interval of that tree has random numbers of its own: all the
// outputs in one leap lie on one path, and it is the same whichever of them are asked for.
//
// No leap takes more from a cell than it had at the start, so no part of one makes a count
// negative.

#define BRIDGE_DEPTH 16
// Above every group's number.
#define PURPOSE_BRIDGE (1 << 25)

// The step's rates and flags have served by now.
#define WHOLE(exit) ALONE(exit)   // the firings of the whole step
#define UNPLACED(exit) RATE(exit) // those in the interval at hand

// Leaves the group's firings up to `share` of the leap, a multiple of 2^-BRIDGE_DEPTH, in FIRED.
static inline INLINED void bridge_group(Lanes *r, const Turn *turn, Group group, vreal picked,
                                        vreal share) {
    for (int exit = group.begin; exit < group.end; exit++) {
        WHOLE(exit) = FIRED(exit);
        UNPLACED(exit) = vep_greater(FIRED(exit) - pick_is(picked, exit), 0);
        FIRED(exit) = 0;
    }
    for (vreal interval = 1; vany(share > 0);) {
        vRandomStream stream = turn_stream(r, turn, PURPOSE_BRIDGE + group.number);
        stream.block =
            vword_from_real(interval) << (32 - BRIDGE_DEPTH) | 0xFFFFFFFFU >> BRIDGE_DEPTH;
        const vmask late = share >= REAL(0.5);
        vreal unplaced = 0;
        for (int exit = group.begin; exit < group.end; exit++) {
            const vreal count = share > 0 ? UNPLACED(exit) : (vreal)0;
            const vreal early = vep_binomial(&stream, count, (vreal)REAL(0.5));
            FIRED(exit) += late ? early : (vreal)0;
            UNPLACED(exit) = late ? count - early : early;
            unplaced += UNPLACED(exit);
        }
        interval = 2 * interval + vep_flag(late);
        share = unplaced > 0 ? 2 * share - vep_flag(late) : (vreal)0;
    }
}

// Moves the counts through `share` of the leap, which is less than 1. The exact firing that is
// `picked` comes at its very end.
static inline void bridge_enter(Lanes *r, const Turn *turn, vreal picked, vreal share) {
    const real parts = 1 << BRIDGE_DEPTH;
    share = vep_lesser(vreal_floor(share * parts + REAL(0.5)), (vreal)(parts - 1)) * (1 / parts);
    team_sync();
    for (int i = TEAM_MEMBER; i < GROUPS; i += TEAM_SIZE) {
        bridge_group(r, turn, group_at(r, i), picked, share);
    }
    team_sync();
    model_apply(r, V(CELL_CLOCK));
}

// Counts are whole, so this restores them exactly.
static inline void bridge_leave(Lanes *r) {
    team_sync();
    for (int exit = TEAM_MEMBER; exit < EXITS; exit += TEAM_SIZE) {
        FIRED(exit) = -FIRED(exit);
    }
    team_sync();
    model_apply(r, V(CELL_CLOCK));
    for (int exit = TEAM_MEMBER; exit < EXITS; exit += TEAM_SIZE) {
        FIRED(exit) = WHOLE(exit);
    }
    team_sync();
}
