// Fires the rows of events, such as records of movements. The rows are a table that is sorted by
// time and shared by all replicas, each of which keeps only a cursor. A row first works out its
// amounts, from the state before it, and then makes its moves in order. It reads and writes only
// the cells that it names. One member of a team does all of this.

#define ROWS_EVENT(i) ((__global const RowsEvent *)(r->tables + FIRST_ROWS_EVENT) + (i))
#define TAKEN(i) M(item->taken + (i))

// Up to this many for each cell, it is quicker to pick the individuals one at a time.
#define MOST_PICKED 16

typedef struct {
    __global const int *starts, *cells;
    int count; // of its cells
} Side;

static inline Side side_at(Replica *r, int place, int members) {
    __global const int *starts = r->tables + place;
    return (Side){starts, starts + members + 1, starts[members]};
}

#if ROWS_ARE_WHOLE
static inline void rows_pick_singly(Replica *r, __global const RowsItem *item, Side from,
                                    RandomStream *stream, int count, ulong left) {
    RandomBlock block;
    for (int k = 0; k < count; k++, left--) {
        if (k % 2 == 0) {
            block = ep_next_block(stream, true);
        }
        const ulong bits =
            k % 2 ? (ulong)block.w[2] << 32 | block.w[3] : (ulong)block.w[0] << 32 | block.w[1];
        real rank = (real)(long)mul_hi(bits, left);
        int i = 0;
        while (i + 1 < from.count && (rank -= M(from.cells[i]) - TAKEN(i)) >= 0) {
            i++;
        }
        TAKEN(i) += 1;
    }
}
#endif

// Shares `count` out over the cells, as if individuals were drawn without replacement: the
// multivariate hypergeometric law, or its mean. Returns whether there were enough.
static inline bool rows_choose(Replica *r, __global const RowsItem *item, Side from,
                               RandomStream *stream, real count) {
    real total = 0;
    int occupied = 0;
    for (int i = 0; i < from.count; i++) {
        total += M(from.cells[i]);
        occupied += M(from.cells[i]) > 0;
        TAKEN(i) = 0;
    }
    if (count >= total || occupied == 1) {
        for (int i = 0; i < from.count; i++) {
            TAKEN(i) = ep_lesser(M(from.cells[i]), count);
        }
        return count <= (ROWS_ARE_WHOLE ? total : total * (1 + BY_PRECISION(1e-7, 1e-4f)));
    }
#if ROWS_ARE_WHOLE
    if (count <= MOST_PICKED * occupied) {
        rows_pick_singly(r, item, from, stream, (int)count, (ulong)total);
        return true;
    }
    if (total > COUNT_LIMIT) {
        M(CELL_FAULT) = FAULT_OVERFLOW;
        return true;
    }
    for (int i = 0; i < from.count && count > 0; i++) {
        total -= M(from.cells[i]);
        TAKEN(i) = ep_hypergeometric(stream, M(from.cells[i]), total, count);
        count -= TAKEN(i);
    }
#else
    for (int i = 0; i < from.count; i++) {
        TAKEN(i) = M(from.cells[i]) * (count / total);
    }
#endif
    return true;
}

static inline void rows_choose_fraction(Replica *r, __global const RowsItem *item, Side from,
                                        RandomStream *stream) {
    for (int i = 0; i < from.count; i++) {
#if ROWS_ARE_WHOLE
        TAKEN(i) = ep_binomial(stream, M(from.cells[i]), M(item->amount));
#else
        TAKEN(i) = M(from.cells[i]) * M(item->amount);
#endif
    }
}

// Takes those who are chosen and still there, and returns their number.
static inline real rows_take(Replica *r, __global const RowsItem *item, Side from) {
    real moved = 0;
    for (int i = 0; i < from.count; i++) {
        TAKEN(i) = ep_lesser(TAKEN(i), M(from.cells[i]));
        if (TAKEN(i) != 0) {
            cell_assign(r, from.cells[i], M(from.cells[i]) - TAKEN(i));
            moved += TAKEN(i);
        }
    }
#if ROWS_ARE_WHOLE
    return moved;
#else
    // The shares of 50 must add up to 50 and not to just under it, or `>= 50` would be false.
    const real whole = ep_round(moved);
    return fabs(moved - whole) <= BY_PRECISION(1e-11 * (whole + 1), 1e-6f * whole) ? whole : moved;
#endif
}

#ifdef PEOPLE_MOVE
// See network/people.cl.
static inline uint people_choose(Replica *r, int from, uint count);
static inline void people_send(Replica *r, int to, uint count);
#endif

static inline void rows_give(Replica *r, __global const RowsItem *item, Side from, Side to) {
#ifdef PEOPLE_MOVE
    for (int i = 0; i < from.count; i++) {
        people_choose(r, from.cells[i], (uint)TAKEN(i));
    }
    for (int i = 0; item->to_members == 0 && i < from.count; i++) {
        people_send(r, 0, (uint)TAKEN(i));
    }
#endif
    for (int member = 0; item->to_members > 0 && member < item->from_members; member++) {
        const int target = item->to_members == 1 ? 0 : member, first = to.starts[target];
        const int last = item->keeps_stage >> member & 1 ? to.starts[target + 1] - 1 : first;
        for (int i = from.starts[member]; i < from.starts[member + 1]; i++) {
            const int cell = to.cells[min(first + i - from.starts[member], last)];
            cell_add(r, cell, TAKEN(i));
#ifdef PEOPLE_MOVE
            people_send(r, cell, (uint)TAKEN(i));
#endif
        }
    }
}

// A compartment gains in its first stage, and loses evenly.
static inline void rows_set_count(Replica *r, __global const RowsItem *item, Side side,
                                  RandomStream *stream) {
    real total = 0;
    for (int i = 0; i < side.count; i++) {
        total += M(side.cells[i]);
    }
    if (total > M(item->amount)) {
        rows_choose(r, item, side, stream, total - M(item->amount));
        rows_take(r, item, side);
    } else {
        cell_add(r, side.cells[0], M(item->amount) - total);
    }
}

// Returns how many it has moved.
static inline real rows_apply(Replica *r, __global const RowsEvent *event,
                              __global const RowsItem *item, Side from, Side to,
                              RandomStream *stream) {
    const real amount = M(item->amount);
    if (item->kind == ROWS_SET_VARIABLE) {
        M(to.cells[0]) = amount;
        return 0;
    }
    if (item->kind == ROWS_SET_COUNT) {
        rows_set_count(r, item, to, stream);
        return 0;
    }
    if (item->from_members == 0) {
        cell_add(r, to.cells[0], amount);
        return amount;
    }
    if (item->kind == ROWS_COUNT && !rows_choose(r, item, from, stream, amount)) {
        M(event->too_few) += 1;
    }
    const real moved = rows_take(r, item, from);
    rows_give(r, item, from, to);
    return moved;
}

#if STAYS
// Has the stays follow an item that has been applied. A stay is a compartment's only cell.
static inline void rows_follow_stays(Replica *r, real t, __global const RowsItem *item, Side from,
                                     Side to) {
    const bool moves = item->kind == ROWS_COUNT || item->kind == ROWS_FRACTION;
    for (int member = 0; moves && member < item->from_members; member++) {
        const int i = from.starts[member], target = item->to_members == 1 ? 0 : member;
        stays_note_move(r, from.cells[i], item->to_members > 0 ? to.cells[to.starts[target]] : -1,
                        TAKEN(i));
    }
    for (int i = 0; i < to.count; i++) {
        stays_note_count(r, to.cells[i], t);
    }
}
#endif

// A fraction is of those who were there before the row, so the first pass chooses those.
static inline real rows_apply_items(Replica *r, real t, __global const RowsEvent *event,
                                    __global const int *sides) {
    __global const RowsItem *items = (__global const RowsItem *)(r->tables + event->first_item);
    RandomStream stream = ep_stream(r->seed, r->id, (word)event->site, 0);
    real moved = 0;
    for (int pass = !ROWS_HAVE_FRACTIONS; pass < 2; pass++) {
        for (int i = 0; i < event->items; i++) {
            if (sides[2 * i] < 0 || sides[2 * i + 1] < 0) {
                continue;
            }
            const Side from = side_at(r, sides[2 * i], items[i].from_members);
            if (pass == 1) {
                const Side to = side_at(r, sides[2 * i + 1], items[i].to_members);
                moved += rows_apply(r, event, &items[i], from, to, &stream);
#if STAYS
                rows_follow_stays(r, t, &items[i], from, to);
#endif
            } else if (items[i].kind == ROWS_FRACTION) {
                rows_choose_fraction(r, &items[i], from, &stream);
            }
        }
    }
    return moved;
}

static inline void rows_fire_one(Replica *r, real t, __global const RowsEvent *event, int number) {
    __global const int *row = r->tables + event->first_row + number * event->width;
    M(event->value) = r->series[event->values + number];
    for (int i = 0; i < event->formulas; i++, row++) {
        if (*row >= 0) {
            model_rows_slice(r, t, r->tables[*row], r->tables[*row + 1]);
        }
        if (M(CELL_FAULT) != 0) {
            return;
        }
    }
    const real moved = rows_apply_items(r, t, event, row);
    row += 2 * event->items;
    for (int i = 0; moved != 0 && i < event->tallies; i++) {
        const int weight = r->tables[event->weights + i];
        if (weight < 0) {
            cell_add(r, row[i], moved);
        } else if (row[i] >= 0) {
            cell_assign(r, row[i], M(row[i]) + M(weight) * moved);
        }
    }
}

// Fires the rows of one event that are due.
static inline void rows_fire(Replica *r, real t, int which) {
    __global const RowsEvent *event = ROWS_EVENT(which);
    __global const real *times = r->series + event->times;
    int cursor = (int)real_to_bits(M(event->cursor));
    for (; times[cursor] <= M(CELL_NOW) && M(CELL_FAULT) == 0; cursor++) {
        Replica own = replica_on_occasion(r, (ulong)(event->skipped + cursor));
        rows_fire_one(&own, t, event, cursor);
    }
    M(event->cursor) = real_from_bits((word)cursor);
    M(event->next) = times[cursor];
    M(CELL_NEXT_EVENT) = (real)(event->position - 1);
}

// The first event whose rows are due, unless CELL_NEXT_EVENT comes before it in the file; or -1.
static inline INLINED int rows_due(Replica *r) {
    int due = -1;
    UNROLLED
    for (int i = ROW_EVENTS - 1; i >= 0; i--) {
        const bool is_next =
            M(CELL_NEXT_EVENT) < 0 || (real)ROWS_EVENT(i)->position <= M(CELL_NEXT_EVENT);
        due = M(CELL_NEXT_ROWS + i) <= M(CELL_NOW) && is_next ? i : due;
    }
    return due;
}
