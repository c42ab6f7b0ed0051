// Data in memory that take the place of files, as a data frame from Python or R does.
#ifndef EPISIM_INPUT_STAND_IN_H
#define EPISIM_INPUT_STAND_IN_H

#include "base/error.h"

// It has either a text or a result.
typedef struct {
    const char *name; // of the file, as the model or an option writes it
    const char *text;
    struct ResultReader *result;
    uint64_t identity; // equal ones have equal contents
    bool is_read;
} StandIn;

typedef struct {
    VECTOR(StandIn) all; // of two with one name, the later counts
    const char *model_path;
} StandIns;

// What stands in for the file at `path`, which file_resolve has made of a name at `named_at`. It is
// marked as read. Gives NULL if there is none, or if `stand_ins` is NULL.
const StandIn *stand_in_find(StandIns *stand_ins, const char *path, Place named_at);

// Refuses any from the position `first` on that nothing has read, since a mistaken name would
// otherwise leave the file on the disk in use.
bool stand_ins_check_read(const StandIns *stand_ins, size_t first, Words files, Error *error);

#endif
