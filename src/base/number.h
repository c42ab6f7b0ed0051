// Numbers as the model language spells them: 12, 010, .5, 1e-3, 1_000_000.
#ifndef EPISIM_BASE_NUMBER_H
#define EPISIM_BASE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

// The length of the unsigned number at the start of `text`, or 0 if there is none. The value is
// correctly rounded, and infinite if it is too large.
size_t number_scan(const char *text, double *value);

// Whether the whole of `text` is a finite number, with an optional sign.
bool number_parse(const char *text, double *value);

// For qsort: puts doubles in rising order.
int number_compare(const void *a, const void *b);
// Likewise, for int32_t.
int number_compare_int32(const void *a, const void *b);

// Likewise, for uint64_t, and for structures that start with one.
int number_compare_uint64(const void *a, const void *b);

// How many of the items, which are in rising order, lie below `key`. Its arguments are bsearch's.
size_t number_rank(const void *key, const void *items, size_t count, size_t size,
                   int (*compare)(const void *, const void *));

#endif
