// The named entries of a model file, and the dimensions that index them.
#ifndef EPISIM_MODEL_SYMBOL_H
#define EPISIM_MODEL_SYMBOL_H

#include "expr/graph.h"
#include "expr/syntax.h"
#include "input/table/join.h"

enum { MAX_RANK = JOIN_MAX_RANK };

// One for each section of the file. The order matters, as code tests ranges of it: what --set can
// change is PARAMETER to VARIABLE, what can be recorded COMPARTMENT to OBSERVATION, and so on.
typedef enum {
    SYMBOL_DIMENSION,
    SYMBOL_PARAMETER,
    SYMBOL_COMPARTMENT,
    SYMBOL_VARIABLE,
    SYMBOL_DEFINE,
    SYMBOL_OUTPUT,
    SYMBOL_OBSERVATION,
    SYMBOL_OUTCOME,
    SYMBOL_TRANSITION,
    SYMBOL_EVENT,
    SYMBOL_KINDS
} SymbolKind;

typedef struct {
    JoinAxis axis;
    Map positions; // of labels, from 0
} Dimension;

// One value of a list, a map or a file: a formula, or else a number.
typedef struct {
    int64_t element;
    const Syntax *formula;
    double number;
} Item;

// The counts of one element of a compartment: one for each stage, in consecutive cells. Several
// stages in a row make the stay Erlang-distributed (the linear chain trick).
typedef struct {
    int first_cell, stages;
    bool whole; // its cells are to be whole; initial values need to know before there are any
    NodeId total;
    const struct Symbol *timed_by; // the transition that gives its `duration`
} StageChain;

typedef struct SeriesData SeriesData;
typedef struct Sweep Sweep;
typedef VECTOR(struct Symbol *) Versions;

typedef struct Symbol {
    SymbolKind kind;
    int id;
    const char *name;
    Place place;
    const YamlNode *yaml;
    VECTOR(Binder) binders; // those of its key, then those that `stratify` added
    size_t own_rank;        // how many are its key's
    bool used;              // something reads or changes it

    // Set by symbol_prepare. An element is a flat row-major position along the binders.
    enum { SYMBOL_DECLARED, SYMBOL_PREPARING, SYMBOL_READY } state;
    const Dimension *axes[MAX_RANK]; // NULL where a binder runs over compartments
    int64_t extents[MAX_RANK];
    int64_t elements;
    Dimension dimension; // if it is one

    // Its value is a series, or else an item, or else the formula; with none of these it is 0.
    // Items are sorted, and their elements count along its own binders only.
    SeriesData *series;
    VECTOR(Item) items;
    const Syntax *formula;
    bool tabulated;
    int64_t *by_axis[MAX_RANK]; // its items' elements with that axis made the fastest, sorted

    // If a study varies it, its values are those of its versions: see study/versions.c. Then
    // `series` is only a sign that one of them is a series.
    Versions versions;
    unsigned swept_axes; // a bit for the study's axis that lists its values, if there is one
    bool is_sampled;     // a table of parameter sets gives its values: --samples, or --pool
    // These are a version's.
    NodeId overruled; // true at the points where another version holds
    bool in_scenario;
    Sweep *sweep; // if this is set, every element has the value `swept`
    NodeId swept;
    NodeId *swept_elements; // or each has its own, unless this is NULL

    size_t draws; // how many its own expressions have made
    Nodes leaves; // of its elements that are plain numbers, which model_bind can change

    StageChain *chains; // a compartment's, by element
    int first_cell;     // a variable's
    // A continuous state is a variable that has this: its whole entry. `yaml` is its initial value.
    const YamlNode *equation;
} Symbol;

typedef struct Model Model;

static inline size_t symbol_rank(const Symbol *symbol) {
    return symbol->binders.count;
}

// "parameters", and "parameter".
const char *symbol_section(SymbolKind kind);
const char *symbol_noun(SymbolKind kind);

// The distance between neighbouring elements along an axis, and an element's position on it.
int64_t symbol_stride(const Symbol *symbol, size_t axis);
int64_t symbol_position(const Symbol *symbol, int64_t element, size_t axis);
// An element, counted along the symbol's own binders only.
int64_t symbol_own_element(const Symbol *symbol, int64_t element);

// As in `S["0-4", "north"]`.
const char *symbol_element_name(Arena *arena, const Symbol *symbol, int64_t element);

// The position of a label, from 0, or -1 after reporting it at `place`.
int64_t dimension_find(const Dimension *dimension, const char *label, Place place, Error *error);
const char *dimension_label(Arena *arena, const Dimension *dimension, int64_t position);

#endif
