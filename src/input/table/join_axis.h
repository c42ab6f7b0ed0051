// Looking labels up, and explaining those that do not match. For the join, and for networks.
#ifndef EPISIM_INPUT_TABLE_JOIN_AXIS_H
#define EPISIM_INPUT_TABLE_JOIN_AXIS_H

#include "base/map.h"
#include "input/table/join.h"

typedef struct {
    const char *name;
    const char *const *labels; // never NULL
    size_t count;
    bool numbered;  // the labels are 1, 2, ...
    int64_t stride; // between neighbours, in flat elements
    Map positions;
    Map by_value; // of the labels that are numbers
} Axis;

Axis *axes_prepare(Arena *arena, const JoinAxis *axes, size_t rank);
int64_t axes_size(const Axis *axes, size_t rank);
// "age '0-4', patch 'north'"
const char *axes_describe(Arena *arena, const Axis *axes, size_t rank, int64_t element);

// Whether the label is a number, rather than a code such as 01000 or 0_4 that only has digits.
bool label_is_number(const char *label, double *value);
// The label's position, or MAP_ABSENT. Numbers match by value: 1.0e+00 is 1.
int axis_find(const Axis *axis, const char *label);
bool axis_has(const Axis *axis, const char *label);
// Adds the label's share of a flat element. `origin` names where the label is from, with its
// quotes.
bool axis_locate(const Axis *axis, const char *label, const char *origin, Place place,
                 int64_t *element, Error *error);

#endif
