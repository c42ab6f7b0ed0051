// The workers of one run. Each runs the same code on a device of its own, and worker 0 leads: it
// writes the files and speaks to the user. A lone worker goes through the same calls.
//
// Every worker makes the calls that take an Error in the same order. One that fails just returns,
// up to peers_agree. The others then fail in their next such call with its error, so none is left
// waiting.
#ifndef EPISIM_PEERS_PEERS_H
#define EPISIM_PEERS_PEERS_H

#include <stdint.h>

#include "base/error.h"
#include "base/observer.h"
#include "peers/link.h"

// What a worker answers in a roll call. Everyone hears the largest answers.
typedef struct {
    uint64_t busy, failed;
    uint64_t interrupted, save; // it has been asked to stop; it wants a checkpoint
    uint64_t left;              // millionths of its work
} Roll;

// Start one with `Peers peers = {.link = link};`.
typedef struct {
    Link link;
    const Observer *observer; // hears the progress of the slowest worker, and interrupts; or NULL
    Roll said, heard;
    uint64_t sent; // bytes that this worker has given to merges and to the leader

    Roll pending;
    bool is_pending, has_failed;
    Error failure;
} Peers;

static inline bool peers_lead(const Peers *peers) {
    return peers->link.rank == 0;
}

// For a busy worker, several times a second: brings `heard` up to date without waiting.
void peers_poll(Peers *peers, double done);

// Waits for the others. Afterwards `heard` is the same for all.
bool peers_meet(Peers *peers, Error *error);
// Meets, and gives every worker the merge of all their words.
bool peers_merge(Peers *peers, void *words, size_t count, Merge how, Error *error);
bool peers_least(Peers *peers, uint64_t *value, Error *error);
// Gives every worker the values of all, by rank.
bool peers_gather(Peers *peers, uint64_t value, uint64_t *all, Error *error);

// Meets, and tells whether all are `ok`. If not, all get the same error: the first worker's, except
// that a failure goes before an interruption.
bool peers_agree(Peers *peers, bool ok, Error *error);

// After a meeting, the leader takes what the others send. Neither side may return early.
void peers_send(Peers *peers, const void *data, size_t bytes);
void peers_receive(Peers *peers, size_t sender, void *data, size_t bytes);

// Threads share the plan, and its arena. Make no other call here while it is locked.
void peers_lock(Peers *peers, bool locked);

#endif
