// Workers as threads of this process.
#ifndef EPISIM_PEERS_THREADS_H
#define EPISIM_PEERS_THREADS_H

#include "peers/peers.h"

typedef bool (*Work)(void *context, Peers *peers, Error *error);

// Runs `work` as `count` workers, of which the caller is the leader, and ends with peers_agree.
bool threads_run(size_t count, Work work, void *context, Error *error);

#endif
