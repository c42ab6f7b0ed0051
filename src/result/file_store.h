// The back end that writes a result as HDF5. It follows the contents as they grow: each call first
// adds the nodes and attributes that are new, with any values that they hold in memory. After one
// failure, every call reports it.
#ifndef EPISIM_RESULT_FILE_STORE_H
#define EPISIM_RESULT_FILE_STORE_H

#include "base/observer.h"
#include "result/contents.h"

typedef struct FileStore FileStore;

// Refuses a target that cannot or must not be replaced. End with one of commit and abandon.
FileStore *file_store_open(const Contents *contents, const char *path, Error *error);
// Fails unless the disk has room for the expected bytes, and for so many bytes of checkpoints.
bool file_store_check_room(FileStore *store, double checkpoint_bytes, Error *error);

// `values` are doubles, or have the node's own type. A growing node's dataset is extended first.
bool file_store_write(FileStore *store, ResultNode number, Block block, ResultType type,
                      const void *values, Error *error);
bool file_store_read(FileStore *store, ResultNode number, Block block, double *values,
                     Error *error);
bool file_store_write_sparse(FileStore *store, ResultNode number, const NonZero *non_zeros,
                             size_t count, Error *error);

// As result_writer_commit. `observer` hears of an earlier result that is kept; NULL replaces it.
bool file_store_commit(FileStore *store, const Observer *observer, ResultReader **reader,
                       Error *error);
void file_store_abandon(FileStore *store); // takes NULL too

#endif
