// The agenda finds and fires the instances of events that are due, and reads no others.
//
// Constant times are in a sorted timetable that all replicas share, and each keeps only a cursor.
// Periods, and times that are drawn or swept, are timers: the leaves of a tournament tree, in which
// each node holds the earliest time below it (Knuth, The Art of Computer Programming, 5.4.1). What
// has come due is a set of bits, under levels that have a bit for each word that is not 0. So the
// instances fire in the order of the file, whatever made them due. The set is empty between stops.
//
// From each of these places on, the tables have:
//
//     AGENDA_EVENTS      an AgendaEvent for each event
//     AGENDA_INSTANCES   an AgendaInstance for each instance
//     AGENDA_PARTS       where each part of model_actions begins, and then where the last ends
//     AGENDA_COPIED      pairs of a cell and its working copy
//     AGENDA_TIMETABLE   the instance for each time in `series`, from AGENDA_TIMES on
//     AGENDA_TIMERS      the instance for each timer
//     AGENDA_CONDITIONS  for each `when`, the cell that says it is due, and its instance
//
// One member of a team does all of this.

#define AGENDA_EVENT(i) ((__global const AgendaEvent *)(r->tables + AGENDA_EVENTS))[i]
#define AGENDA_INSTANCE(i) ((__global const AgendaInstance *)(r->tables + AGENDA_INSTANCES))[i]
#define NO_INSTANCE INT_MAX

CONSTANT int due_starts[] = {DUE_STARTS};

#define DUE_WORD(level, i) M(CELL_DUE_SET + due_starts[level] + ((i) >> DUE_SHIFT))

static inline void due_add(Replica *r, int i) {
    for (int level = 0; level < DUE_LEVELS; level++, i >>= DUE_SHIFT) {
        DUE_WORD(level, i) =
            real_from_bits(real_to_bits(DUE_WORD(level, i)) | (word)1 << (i & (DUE_RADIX - 1)));
    }
}

static inline void due_remove(Replica *r, int i) {
    word rest = 0;
    for (int level = 0; level < DUE_LEVELS && rest == 0; level++, i >>= DUE_SHIFT) {
        rest = real_to_bits(DUE_WORD(level, i)) & ~((word)1 << (i & (DUE_RADIX - 1)));
        DUE_WORD(level, i) = real_from_bits(rest);
    }
}

// The first instance from `i` on that is due.
static inline int due_from(Replica *r, int i) {
    for (int level = 0; level < DUE_LEVELS;) {
        const uint bits = (uint)real_to_bits(DUE_WORD(level, i)) >> (i & (DUE_RADIX - 1));
        if (bits == 0) {
            i = (i >> DUE_SHIFT) + 1;
            level++;
            continue;
        }
        i += (int)popcount(~bits & (bits - 1));
        if (level == 0) {
            return i;
        }
        i <<= DUE_SHIFT;
        level--;
    }
    return NO_INSTANCE;
}

// Node 1 is the root, and the timers are the nodes from TIMERS on.
#define TIMER_NODE(node) M(CELL_TIMERS + (node))

static inline void timers_replay(Replica *r, int node) {
    TIMER_NODE(node) = ep_lesser(TIMER_NODE(2 * node), TIMER_NODE(2 * node + 1));
}

static inline void timers_update(Replica *r, int timer) {
    for (int node = (TIMERS + timer) / 2; node > 0; node /= 2) {
        timers_replay(r, node);
    }
}

// Follows model_start, which sets the timers.
static inline void agenda_start(Replica *r, real t) {
    for (int node = TIMERS - 1; node > 0; node--) {
        timers_replay(r, node);
    }
}

// Adds what has come due to the set, and notes the time of what comes next.
static inline void agenda_collect(Replica *r) {
    const real now = M(CELL_NOW);
    __global const real *times = r->series + AGENDA_TIMES;
    word cursor = real_to_bits(M(CELL_CURSOR));
    for (; times[cursor] <= now; cursor++) {
        due_add(r, r->tables[AGENDA_TIMETABLE + cursor]);
    }
    M(CELL_CURSOR) = real_from_bits(cursor);
    M(CELL_UPCOMING) = times[cursor];
#if TIMERS
    while (TIMER_NODE(1) <= now) {
        int node = 1;
        while (node < TIMERS) {
            node = 2 * node + !(TIMER_NODE(2 * node) <= now);
        }
        due_add(r, r->tables[AGENDA_TIMERS + node - TIMERS]);
        TIMER_NODE(node) = REAL_INFINITY;
        timers_update(r, node - TIMERS);
    }
    M(CELL_UPCOMING) = ep_lesser(times[cursor], TIMER_NODE(1));
#endif
    for (int i = AGENDA_CONDITIONS; i < AGENDA_CONDITIONS + 2 * CONDITIONS; i += 2) {
        if (M(r->tables[i]) != 0) {
            due_add(r, r->tables[i + 1]);
        }
    }
}

// Moves CELL_NEXT_EVENT from the event that fired last to the next that is due; or to -1.
static inline void agenda_choose(Replica *r, real t) {
    agenda_collect(r);
    const int last = (int)M(CELL_NEXT_EVENT);
    int next = last < 0 ? NO_INSTANCE : due_from(r, AGENDA_EVENT(last).end);
    next = next == NO_INSTANCE ? due_from(r, 0) : next;
    M(CELL_NEXT_EVENT) = next == NO_INSTANCE ? -1 : (real)AGENDA_INSTANCE(next).event;
}

// Makes the working copies of the cells that an instance changes, or with `back` takes them over.
static inline void agenda_copy(Replica *r, AgendaInstance instance, int back) {
    __global const int *pairs = r->tables + AGENDA_COPIED;
    for (int i = instance.first_copied; i < instance.end_copied; i += 2) {
        M(pairs[i + 1 - back]) = M(pairs[i + back]);
    }
}

#if TRANSFERS
// See hosts/between_steps.cl.
static inline void agenda_move_hosts(Replica *r);
#endif

static inline void agenda_run(Replica *r, real t, int part) {
    model_actions_slice(r, t, r->tables[AGENDA_PARTS + part], r->tables[AGENDA_PARTS + part + 1]);
}

// Fires the next event's instances that are due. All of them take one item of `set` or `move`
// before any takes the next.
static inline void agenda_fire(Replica *r, real t) {
    const AgendaEvent event = AGENDA_EVENT((int)M(CELL_NEXT_EVENT));
    const int first = due_from(r, event.first);
    for (int i = first; i < event.end; i = due_from(r, i + 1)) {
        agenda_copy(r, AGENDA_INSTANCE(i), 0);
    }
    agenda_run(r, t, event.first_part);
    for (int item = 0; item <= event.items; item++) {
        for (int i = first; i < event.end; i = due_from(r, i + 1)) {
            agenda_run(r, t, event.first_part + 1 + (i - event.first) * (event.items + 1) + item);
            if (M(CELL_FAULT) != 0) {
                return;
            }
#if TRANSFERS
            agenda_move_hosts(r);
#endif
        }
    }
    for (int i = first; i < event.end; i = due_from(r, i + 1)) {
        const AgendaInstance instance = AGENDA_INSTANCE(i);
        agenda_copy(r, instance, 1);
        due_remove(r, i);
        if (TIMERS > 0 && instance.timer >= 0) {
            timers_update(r, instance.timer);
        }
    }
}
