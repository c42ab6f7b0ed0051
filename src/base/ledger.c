#include "base/ledger.h"

#include <stdlib.h>

static _Thread_local Ledger *current;

Ledger *ledger_current(void) {
    return current;
}

void ledger_make_current(Ledger *ledger) {
    current = ledger;
}

void ledger_add(LedgerEntry *entry) {
    Ledger *ledger = entry->ledger;
    if (!ledger) {
        return;
    }
    pthread_mutex_lock(&ledger->mutex);
    entry->older = ledger->newest;
    entry->newer = NULL;
    if (entry->older) {
        entry->older->newer = entry;
    }
    ledger->newest = entry;
    pthread_mutex_unlock(&ledger->mutex);
}

void ledger_remove(const LedgerEntry *entry) {
    Ledger *ledger = entry->ledger;
    if (!ledger) {
        return;
    }
    pthread_mutex_lock(&ledger->mutex);
    *(entry->newer ? &entry->newer->older : &ledger->newest) = entry->older;
    if (entry->older) {
        entry->older->newer = entry->newer;
    }
    pthread_mutex_unlock(&ledger->mutex);
}

void ledger_close(Ledger *ledger, bool frees) {
    while (ledger->newest) {
        LedgerEntry *entry = ledger->newest;
        ledger->newest = entry->older;
        entry->ledger = NULL;
        if (frees) {
            free(entry);
        }
    }
}
