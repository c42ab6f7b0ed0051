#include "ensemble/courier.h"

static void *scratch_take(Scratch *scratch, size_t bytes) {
    if (bytes > scratch->bytes) {
        arena_free(&scratch->arena);
        scratch->data = arena_alloc(&scratch->arena, bytes, 1);
        scratch->bytes = bytes;
    }
    return scratch->data;
}

void *courier_inbox(Courier *courier, size_t bytes) {
    return scratch_take(&courier->inbox, bytes);
}

void courier_free(Courier *courier) {
    arena_free(&courier->inbox.arena);
    arena_free(&courier->spare.arena);
}

static bool store_record(Courier *courier, Record record, const void *body, Error *error) {
    if (record.kind >= RECORD_STANDING) {
        return true;
    }
    double *spare = scratch_take(&courier->spare, record.bytes);
    if (record.kind == RECORD_STATISTIC) {
        return store_statistic(courier->store, record.array, record.block, body, spare, error);
    }
    return (record.kind == RECORD_FINALS ? store_finals : store_trajectories)(
        courier->store, record.block, body, spare, error);
}

bool courier_post(Courier *courier, Record record, const void *body, Error *error) {
    if (!peers_lead(courier->peers)) {
        peers_send(courier->peers, &record, sizeof record);
        peers_send(courier->peers, body, record.bytes);
        return true;
    }
    return store_record(courier, record, body, error) &&
           (!courier->checkpoint ||
            checkpoint_add(courier->checkpoint, &record, sizeof record, body, record.bytes, error));
}

// After a failure the records are still taken, because their sender waits for that.
static bool receive_all(Courier *courier, size_t sender, bool ok, Error *error) {
    Record record;
    while (peers_receive(courier->peers, sender, &record, sizeof record),
           record.kind != RECORD_END) {
        void *body = courier_inbox(courier, record.bytes);
        peers_receive(courier->peers, sender, body, record.bytes);
        ok = ok && courier_post(courier, record, body, error);
    }
    return ok;
}

bool courier_finish(Courier *courier, bool ok, Error *error) {
    if (!peers_lead(courier->peers)) {
        return courier_post(courier, (Record){.kind = RECORD_END}, NULL, error) && ok;
    }
    for (size_t sender = 1; sender < courier->peers->link.count; sender++) {
        ok = receive_all(courier, sender, ok, error);
    }
    return ok;
}
