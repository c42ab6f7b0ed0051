// What a back end gives the readers of reader.h. Several threads may call one reader's functions.
#ifndef EPISIM_RESULT_BACK_END_H
#define EPISIM_RESULT_BACK_END_H

#include <stdatomic.h>

#include "base/map.h"
#include "base/words.h"
#include "result/variable.h"

typedef struct ResultReader ResultReader;

enum { RESULT_FORMAT_VERSION = 2 };
#define RESULT_FORMAT "episim"
#define RESULT_TIME_BOUNDS "time_bounds"

// A longer dimension is read without its coordinates: a file may claim any size at no cost.
enum { RESULT_MAX_COORDINATES = 1 << 25 };

// So many values are read or copied at a time, so that no thread holds HDF5's lock for long.
enum { RESULT_PIECE_VALUES = 1 << 20 };

// An attribute that holds one value. For any other, or none, it is {.number = NAN}.
typedef struct {
    bool is_text;
    const char *text; // a number's too
    double number;    // NaN for a text
    uint64_t count;   // the whole number, as a double cannot hold every seed
} AttributeValue;

AttributeValue attribute_from_number(double number, uint64_t count, Arena *arena);

typedef struct {
    VECTOR(ResultVariable) variables;
    Map names; // to the variables
    Words groups;
} Listing;

void listing_add(Listing *listing, ResultVariable variable, Arena *arena);

typedef struct {
    // `path` is that of a variable, or "" for the root. At most one allocation, the last, is from
    // the reader's arena.
    AttributeValue (*attribute)(ResultReader *reader, const char *path, const char *name);
    bool (*list)(ResultReader *reader, const char *path, Listing *listing, Error *error);
    // It uses only the variable's path and rank.
    bool (*read)(ResultReader *reader, const ResultVariable *variable, const size_t *start,
                 const size_t *count, double *values);
    ResultInputs (*inputs)(ResultReader *reader, Arena *arena);
    bool (*save)(ResultReader *reader, const char *path, Error *error);
    void (*close)(ResultReader *reader);
} BackEnd;

// The first member of a back end's own reader.
struct ResultReader {
    const BackEnd *back_end;
    const char *path;
    atomic_size_t sharers; // beyond its first holder
};

#endif
