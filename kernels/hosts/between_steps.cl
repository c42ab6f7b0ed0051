// What is done for each replica between two steps of its hosts: their transitions are counted,
// events fire, outputs are recorded, and the next step is set.

// The cohorts from and to which events move hosts, and the cell that says how many.
CONSTANT int transfers[TRANSFERS + 1][3] = {TRANSFER_ROWS{0}};

// Moves up to `wanted` hosts, of whom every set is as likely as another (Knuth's algorithm S).
// Returns how many it moved.
static inline uint transfer_pick(const Chunk *chunk, uint replica, int transfer, uint wanted,
                                 uint step, uint purpose) {
    global real *cohorts = field(chunk->fields, DIMENSIONS);
    const real from = transfers[transfer][0];
    const uint first = replica * chunk->hosts;
    uint left = 0;
    for (uint slot = first; slot < first + chunk->hosts; slot++) {
        left += cohorts[slot] == from;
    }
    const uint moved = min(wanted, left);
    for (uint slot = first, due = moved; due > 0; slot++) {
        if (cohorts[slot] == from &&
            mul_hi((uint)host_draw(chunk, replica, slot, step, purpose).w[0], left--) < due) {
            cohorts[slot] = transfers[transfer][1];
            due--;
        }
    }
    return moved;
}

// A replica, with what it takes to move its hosts. A pointer to the first is one to the whole.
typedef struct {
    Replica replica;
    const Chunk *chunk;
    uint number;  // in the chunk
    uint purpose; // of the next pick's random numbers
} HostedReplica;

// Events need not have fired in the order of this list, so a move may have to wait for its hosts to
// arrive. What can never be made goes round in a circle, and changes no count.
INLINE void replica_transfer(Replica *r) {
    HostedReplica *hosted = (HostedReplica *)r;
    for (bool again = true; again;) {
        again = false;
        for (int i = 0; i < TRANSFERS; i++) {
            if (M(transfers[i][2]) > 0) {
                const uint moved =
                    transfer_pick(hosted->chunk, hosted->number, i, (uint)M(transfers[i][2]),
                                  (uint)real_to_bits(M(CELL_STEPS)), hosted->purpose++);
                M(transfers[i][2]) -= moved;
                again |= moved > 0;
            }
        }
    }
    for (int i = 0; i < TRANSFERS; i++) {
        M(transfers[i][2]) = 0;
    }
}

#if AGENDA && TRANSFERS
static inline void agenda_move_hosts(Replica *r) {
    replica_transfer(r);
}
#endif

INLINE Lanes replica_lanes(Replica *r) {
    return (Lanes){r->cells, r->constants, r->tables};
}

// Takes account of the step that the hosts have made.
INLINE void replica_close_step(const Chunk *chunk, Replica *r, uint replica) {
    global uint *tallies = chunk->tallies + (ulong)replica * TALLIES;
    if (tallies[TALLY_FAULTY_SLOT] != 0) {
        // This leaves the fault, and what the host read, in the replica's cells.
        const uint slot = ~tallies[TALLY_FAULTY_SLOT];
        host_rates(chunk, r, replica_cloud(chunk, chunk->other_fields, replica), slot,
                   host_load(chunk->other_fields, slot));
        return;
    }
    for (int i = 0; i < EXITS; i++) {
        M(CELL_FIRED + i) = (real)tallies[i];
        tallies[i] = 0;
    }
    M(CELL_STEPS) = real_from_bits(real_to_bits(M(CELL_STEPS)) + 1);
    M(CELL_CLOCK) = M(CELL_STEP_END);
    Lanes lanes = replica_lanes(r);
    model_apply(&lanes, M(CELL_CLOCK));
}

// Returns the end of the next step, or 0 if the output comes first, which it then records.
INLINE real replica_open_step(Replica *r, Job *job, uint slot) {
    Lanes lanes = replica_lanes(r);
    const real end = grid_limit(&lanes), output = job->times[(uint)M(CELL_OUTPUT)];
    while (HAS_OUTCOME_BREAKS && M(CELL_OUTCOME_BREAK) + time_slack(M(CELL_OUTCOME_BREAK)) < end &&
           M(CELL_OUTCOME_BREAK) <= output + time_slack(output)) {
        stepped_pass_break(r);
    }
    if (output + time_slack(output) < end) {
        replica_record(r, job, slot);
        return 0;
    }
    if (real_to_bits(M(CELL_STEPS)) >= min(job->max_events, MOST_STEPS)) {
        replica_fail(r, FAULT_EVENTS);
        return 0;
    }
    return end;
}

// The cell STEP_END is 0 unless the hosts are to make a step, or have just made one.
KERNEL_BODY real replica_between_steps(const Chunk *chunk, Replica *r, Job *job, uint replica,
                                       bool begins) {
    if (begins) {
        replica_begin(r, job);
    } else if (M(CELL_STEP_END) > 0) {
        replica_close_step(chunk, r, replica);
    }
    if ((begins || M(CELL_STEP_END) > 0) && stepped_settle(r)) {
        replica_transfer(r);
    }
    return M(CELL_FAULT) == 0 && (uint)M(CELL_OUTPUT) < job->last_output
               ? replica_open_step(r, job, chunk->first_slot + replica)
               : 0;
}

// Takes the chunk's replicas a step nearer to the output before `last_output`. The counter `held`
// counts those that are not there yet.
kernel void advance(HOSTS_PARAMETERS, Counters counters, global const real *times,
                    global real *values, global real *finals, global const real *points,
                    ulong max_events, uint count, uint first_output, uint last_output, uint outputs,
                    int begins) {
    const uint replica = get_global_id(0), slot = first_slot + replica;
    if (replica >= chunk_replicas) {
        return;
    }
    const Chunk chunk = CHUNK;
    global real *state = chunk_state(&chunk, replica);
    for (int i = 0; begins && first_output == 0 && i < SAVED_CELLS; i++) {
        state[i] = 0;
    }
    real cells[CELLS];
    HostedReplica hosted = {chunk_replica(&chunk, replica, cells), &chunk, replica,
                            PURPOSE_FIRST_PICK};
    Replica *r = &hosted.replica;
    global real *const queues = 0; // hosts have no stays
    const ulong queue_cells = 0;
    Job job = ADVANCE_JOB;
    replica_select(r, &job, slot);
    M(CELL_STEP_END) = replica_between_steps(&chunk, r, &job, replica, begins);
    if (M(CELL_FAULT) != 0) {
        counter_fail(counters, slot);
    }
    counter_add(&counters->held, M(CELL_STEP_END) > 0);
    counter_add(&counters->recorded, job.recorded);
    counter_add_wide(counters->events,
                     job.recorded && last_output == outputs ? stepped_firings(r) : 0);
    for (int i = 0; i < SAVED_CELLS; i++) {
        state[i] = cells[i];
    }
}
