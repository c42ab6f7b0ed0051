// For code that finds its cells through tables: the agenda, rows of events, and arrivals.
#ifndef WITH_TABLES

// Has one member of the team carry out an action on `r`. A GPU can keep a small state in registers
// only if no table leads into it, so there the action is given a copy.
#if !TABLED && WIDTH == 1 && CELLS <= 128 && !TRANSFERS
static inline INLINED void copy_cells(real *to, const real *from) {
    UNROLLED
    for (int i = 0; i < CELLS; i++) {
        to[i] = from[i];
    }
}

#define WITH_TABLES(action)                                                                        \
    do {                                                                                           \
        real cells[CELLS];                                                                         \
        Replica copy = *r;                                                                         \
        copy.cells = cells;                                                                        \
        copy_cells(cells, r->cells);                                                               \
        {                                                                                          \
            Replica *r = &copy;                                                                    \
            action;                                                                                \
        }                                                                                          \
        copy_cells(r->cells, cells);                                                               \
    } while (0)
#else
#define WITH_TABLES(action) FOR_TEAM(action)
#endif

// Gives one of the model's cells a value. While the trackers are held, the cells that change are
// linked into a list, for ssa/touches.cl. A link is 1 more than the head that it replaced.
static inline void cell_assign(Replica *r, int cell, real value) {
    M(cell) = value;
#ifdef CELL_CHANGED
    if (M(CELL_HOLDING) != 0 && M(CELL_LINKS + cell) == 0) {
        M(CELL_LINKS + cell) = M(CELL_CHANGED) + 1;
        M(CELL_CHANGED) = (real)(cell + 1);
    }
#endif
}

static inline void cell_add(Replica *r, int cell, real count) {
    if (count > COUNT_LIMIT - M(cell)) {
        M(CELL_FAULT) = FAULT_OVERFLOW;
    } else if (count != 0) {
        cell_assign(r, cell, M(cell) + count);
    }
}

// The same replica, with random numbers that belong to one occasion of very many.
static inline Replica replica_on_occasion(const Replica *r, ulong occasion) {
    Replica own = *r;
    own.seed ^= (occasion + 1) * 0xD1342543DE82EF95UL;
    return own;
}

#endif
