// Text and lists of any length lie in HDF5's global heap, which has no checksum. HDF5 trusts the
// sizes and indices there, and crashes or hangs if they are damaged. So they are checked first.
#ifndef EPISIM_RESULT_HEAP_H
#define EPISIM_RESULT_HEAP_H

#include <hdf5.h>
#include <stdbool.h>

// Reads all `count` values of an attribute or dataset as `type`, whether or not they are in the
// heap.
bool heap_read(hid_t holder, hid_t type, size_t count, void *values);

#endif
