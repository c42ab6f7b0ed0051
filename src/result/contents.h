// What a result holds: a tree of named nodes, with their shapes and attributes. writer.c decides
// all of it. The two back ends, memory_store.h and file_store.h, only store it.
#ifndef EPISIM_RESULT_CONTENTS_H
#define EPISIM_RESULT_CONTENTS_H

#include "result/back_end.h"

typedef enum {
    ATTRIBUTE_TEXT,
    ATTRIBUTE_ASCII,
    ATTRIBUTE_FLOAT64,
    ATTRIBUTE_INT32,
    ATTRIBUTE_INT64,
    ATTRIBUTE_UINT64,
    ATTRIBUTE_INT64_LIST,
} AttributeType;

typedef struct {
    const char *name;
    AttributeType type;
    AttributeValue value;
    const int64_t *list;
    size_t list_length;
} Attribute;

// A scale holds the coordinates of one dimension in one group. A text is an input file, or
// labels along a dimension.
typedef enum { NODE_GROUP, NODE_VARIABLE, NODE_GROWING, NODE_SCALE, NODE_TEXT } NodeKind;

typedef struct {
    uint64_t position;
    double value;
} NonZero;

typedef struct {
    NodeKind kind;
    ResultNode parent;
    const char *name, *path; // as stored
    ResultType type;
    bool is_sparse;
    bool is_compressed; // in a file, where it is growing
    size_t rank;
    size_t *sizes;
    const ResultNode *scales;     // of a variable, one for each dimension
    int dimension;                // of a scale
    const char *text;             // of a text
    const char *const *labels;    // of a text that has a dimension
    VECTOR(Attribute) attributes; // in the order of setting: the last of each name counts

    // The values that are in memory: all of them in the stored type, or the non-zeros in order, or
    // none. Coordinates and bounds are here for either back end.
    void *values;
    size_t capacity; // in bytes, of a growing node
    const NonZero *non_zeros;
    size_t non_zero_count;
} Node;

typedef struct {
    Arena arena; // everything lives in it, this structure too
    VECTOR(ResultDimension) dimensions;
    VECTOR(Node) nodes; // in the order of their making: each after its group and its scales
    Map paths;          // to the nodes
    double expected_bytes;
    uint64_t fingerprint;
} Contents;

// count[i] positions from start[i] on along each dimension, or a whole node if both are NULL.
typedef struct {
    const size_t *start, *count;
} Block;

bool block_is_inside(Block block, const Node *node);

size_t result_type_size(ResultType type);
// These convert `count` values to and from their stored type, at the position `first` of `stored`.
// Numbers beyond a type's range become its ends, and an integer type cuts fractions off.
void values_encode(ResultType type, void *stored, size_t first, size_t count, const double *values);
void values_decode(ResultType type, const void *stored, size_t first, size_t count, double *values);

#endif
