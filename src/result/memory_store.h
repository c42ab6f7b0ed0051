// The back end that keeps a result's values in its contents.
#ifndef EPISIM_RESULT_MEMORY_STORE_H
#define EPISIM_RESULT_MEMORY_STORE_H

#include "result/contents.h"

// Fails unless the expected bytes fit.
bool memory_store_check_room(const Contents *contents, Error *error);

// The block must lie inside the node.
void memory_store_write(Contents *contents, ResultNode number, Block block, const double *values);
void memory_store_read(const Node *node, Block block, double *values);
// It keeps `non_zeros`, which must be in the contents' arena.
void memory_store_write_sparse(Contents *contents, ResultNode number, NonZero *non_zeros,
                               size_t count);
// Fills the last rows of a node that has just grown by them.
void memory_store_append(Contents *contents, ResultNode number, size_t rows, const void *values);

// Closing the reader frees the contents, which must not change any more.
ResultReader *memory_store_reader(Contents *contents);

#endif
