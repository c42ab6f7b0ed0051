// A roll call is a small merge that busy workers answer between launches, without waiting. Idle
// workers call the roll again and again, and a meeting is the first one in which nobody is busy.
#include "peers/peers.h"

#include <string.h>

static const double MILLION = 1e6;

static bool is_alone(const Peers *peers) {
    return peers->link.count == 1;
}

static void merge_start(Peers *peers, void *words, size_t count, Merge how) {
    if (!is_alone(peers)) {
        peers->link.calls->merge_start(peers->link.context, words, count, how);
        peers->sent += count * merge_word_bytes(how);
    }
}

static bool merge_finish(Peers *peers, bool wait) {
    return is_alone(peers) || peers->link.calls->merge_finish(peers->link.context, wait);
}

static void merge(Peers *peers, void *words, size_t count, Merge how) {
    merge_start(peers, words, count, how);
    merge_finish(peers, true);
}

static void roll_start(Peers *peers, bool busy) {
    peers->pending = peers->said;
    peers->pending.busy = busy;
    peers->is_pending = true;
    merge_start(peers, &peers->pending, sizeof(Roll) / sizeof(uint64_t), MERGE_MAX_64);
}

static void roll_finish(Peers *peers, bool wait) {
    if (peers->is_pending && merge_finish(peers, wait)) {
        peers->is_pending = false;
        peers->heard = peers->pending;
    }
}

static void observe(Peers *peers) {
    const Observer *observer = peers->observer;
    const uint64_t left =
        peers->heard.left > peers->said.left ? peers->heard.left : peers->said.left;
    if (observer && !observer->progress(observer->context, 1 - (double)left / MILLION)) {
        peers->said.interrupted = true;
    }
}

void peers_poll(Peers *peers, double done) {
    peers->said.left = (uint64_t)(MILLION * (1 - done));
    observe(peers);
    roll_finish(peers, false);
    if (!peers->is_pending) {
        roll_start(peers, true);
        roll_finish(peers, false);
    }
}

static void await_all(Peers *peers) {
    roll_finish(peers, true);
    for (bool busy = true; busy;) {
        roll_start(peers, false);
        roll_finish(peers, true);
        busy = peers->heard.busy;
        if (busy) {
            observe(peers);
        }
    }
}

// `own` is NULL in a worker that has not failed.
static void choose_failure(Peers *peers, const Error *own) {
    const uint64_t count = peers->link.count;
    const uint64_t claim =
        own ? count - peers->link.rank + (own->status == STATUS_INTERRUPTED ? 0 : count) : 0;
    uint64_t best = claim;
    merge(peers, &best, 1, MERGE_MAX_64);
    uint32_t words[sizeof(Error) / sizeof(uint32_t)] = {0};
    if (own && best == claim) {
        memcpy(words, own, sizeof words);
    }
    merge(peers, words, COUNT_OF(words), MERGE_OR_32);
    memcpy(&peers->failure, words, sizeof words);
    peers->has_failed = true;
}

bool peers_agree(Peers *peers, bool ok, Error *error) {
    if (!peers->has_failed) {
        peers->said.failed = !ok;
        await_all(peers);
        if (!peers->heard.failed) {
            return true;
        }
        choose_failure(peers, ok ? NULL : error);
    }
    *error = peers->failure;
    return false;
}

bool peers_meet(Peers *peers, Error *error) {
    return peers_agree(peers, true, error);
}

bool peers_merge(Peers *peers, void *words, size_t count, Merge how, Error *error) {
    if (!peers_meet(peers, error)) {
        return false;
    }
    merge(peers, words, count, how);
    return true;
}

bool peers_least(Peers *peers, uint64_t *value, Error *error) {
    uint64_t complement = ~*value;
    const bool ok = peers_merge(peers, &complement, 1, MERGE_MAX_64, error);
    *value = ~complement;
    return ok;
}

bool peers_gather(Peers *peers, uint64_t value, uint64_t *all, Error *error) {
    memset(all, 0, peers->link.count * sizeof *all);
    all[peers->link.rank] = value;
    return peers_merge(peers, all, peers->link.count, MERGE_ADD_64, error);
}

void peers_send(Peers *peers, const void *data, size_t bytes) {
    if (bytes > 0) {
        peers->link.calls->send(peers->link.context, data, bytes);
        peers->sent += bytes;
    }
}

void peers_receive(Peers *peers, size_t sender, void *data, size_t bytes) {
    if (bytes > 0) {
        peers->link.calls->receive(peers->link.context, sender, data, bytes);
    }
}

void peers_lock(Peers *peers, bool locked) {
    if (!is_alone(peers)) {
        peers->link.calls->lock(peers->link.context, locked);
    }
}
