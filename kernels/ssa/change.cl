// Changes one replica's count, which has been read already.
static inline INLINED void count_change(Replica *r, int cell, real count, int amount) {
    if (CAN_OVERFLOW && count > COUNT_LIMIT - (real)amount) {
        replica_fail(r, FAULT_OVERFLOW);
    }
    M(cell) = count + (real)amount;
}
