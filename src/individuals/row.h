// The engine of individuals on a contact network, as a row of the table of engines. plan/engine.h
// says what these do.
#ifndef EPISIM_INDIVIDUALS_ROW_H
#define EPISIM_INDIVIDUALS_ROW_H

#include "simulation/shard.h"

bool individuals_need_tables(const Model *model);
const void *individuals_read(Model *model, Error *error);
bool individuals_lower(Plan *plan, Error *error);
bool individuals_start(Shard *shard, Program *program, Error *error);
bool individuals_advance(Shard *shard, Launch *launch, Error *error);
bool individuals_write(const Shard *shard, const Frame *frame, int time, Error *error);

#endif
