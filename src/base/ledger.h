// A record of the memory that a piece of work holds, so that it can be freed if the work is
// abandoned (see rescue.h) with arenas that nothing else knows of.
#ifndef EPISIM_BASE_LEDGER_H
#define EPISIM_BASE_LEDGER_H

#include <pthread.h>
#include <stdbool.h>

typedef struct Ledger Ledger;

// The first member of a block from malloc.
typedef struct LedgerEntry {
    Ledger *ledger; // or NULL
    struct LedgerEntry *older, *newer;
} LedgerEntry;

// Start one with `Ledger ledger = {.mutex = PTHREAD_MUTEX_INITIALIZER};`. Threads may share it.
struct Ledger {
    pthread_mutex_t mutex;
    LedgerEntry *newest;
};

// Where this thread's arenas enter their new blocks. NULL, as at first, is nowhere.
Ledger *ledger_current(void);
void ledger_make_current(Ledger *ledger);

// These add the entry to its ledger and remove it, if it has one.
void ledger_add(LedgerEntry *entry);
void ledger_remove(const LedgerEntry *entry);

// Frees the blocks that are still entered, or else leaves them to their arenas.
void ledger_close(Ledger *ledger, bool frees);

#endif
