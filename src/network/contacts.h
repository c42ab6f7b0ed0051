// A contact network on the host: people, and layers of edges between them as compressed sparse
// rows. People are numbered from 0. The same `network` section gives the same arrays on every
// machine.
#ifndef EPISIM_NETWORK_CONTACTS_H
#define EPISIM_NETWORK_CONTACTS_H

#include <stdint.h>

#include "base/fuzzing.h"
#include "input/table/join.h"

enum {
    CONTACTS_MAX_PEOPLE = SIZE_LIMIT(100000000),
    CONTACTS_MAX_EDGES = SIZE_LIMIT(500000000), // in a layer
    CONTACTS_MAX_LAYERS = 16,
};

// A time during which an edge is there: from `start` up to, but not including, `end`. Times are in
// the model's unit, and count from the start of the run.
typedef struct {
    double start, end, weight;
} Spell;

// The entries of person p are those from first[p] up to first[p + 1], in rising order of the other
// person. No pair comes twice, nobody is their own neighbour, and every weight is finite and above
// 0.
typedef struct {
    const uint32_t *first; // [people + 1]
    const uint32_t *other; // [entry]
    const double *weights; // [entry], or NULL if all are Layer.weight; the largest of its spells'
    // These are NULL unless the layer is temporal. Entry e has the spells from first_spell[e] up to
    // first_spell[e + 1]: at least one, in order of time, and none overlapping.
    const uint32_t *first_spell;
    const Spell *spells;
} Adjacency;

typedef struct {
    const char *name; // "" for `edges`, which is then the only layer
    Place place;
    bool directed;
    size_t edges; // an undirected one counts once, though it has an entry at each end
    // An edge from i to j lets j count i among its neighbours. `out` lists j under i, and `in`
    // lists i under j. In an undirected layer they hold the same arrays.
    Adjacency out, in;
    double weight; // of every edge, where there is no array of weights
    double period; // with which the spells repeat, and then they lie from 0 to it; or 0
} Layer;

// A column of `people` that holds labels.
typedef struct {
    JoinAxis axis;
    const uint32_t *positions; // [person], on that axis
} PeopleLabels;

typedef struct {
    const char *name;
    Place place;
    const double *values; // [person], finite
} PeopleAttribute;

typedef struct Contacts {
    size_t people;                  // at least 1
    const char *const *identifiers; // [person], or NULL for "1", "2", ...
    VECTOR(PeopleLabels) strata;    // each axis is one of the model's dimensions
    VECTOR(PeopleAttribute) attributes;
    // The initial states, whose `positions` is NULL if none are given. The labels are the distinct
    // texts of the column, which the caller matches to compartments, and "" for an empty cell.
    PeopleLabels states;
    const Place *state_places; // where each of those labels first stands
    VECTOR(Layer) layers;      // at least 1
    uint64_t digest;           // of all the above
} Contacts;

// What the reader needs to know of the model.
typedef struct {
    Files *files;                             // the network lives in their arena
    const YamlNode *section;                  // `network`; some of its keys are for the caller
    double start;                             // the value of t at the start of the run
    double duration;                          // of the run
    double start_day;                         // days since 1970-01-01, if files->clock is dated
    double (*unit_seconds)(const char *unit); // NaN for an unknown unit of time
    void *context;
    // Works out a scalar such as `mean_degree: 2 * k`. `what` names it in messages.
    bool (*constant)(void *context, const YamlNode *yaml, const char *what, double *value,
                     Error *error);
    // The dimension that a scalar names, or NULL after an error.
    const JoinAxis *(*dimension)(void *context, const YamlNode *name, Error *error);
} ContactsRequest;

// Fills in a zeroed `contacts`. Its `people` is set before any layer is built, so that the layers'
// constants can read it.
bool contacts_read(const ContactsRequest *request, Contacts *contacts, Error *error);

// Appends what `episim check` prints of the network.
void contacts_describe(const Contacts *contacts, Text *out);

static inline double adjacency_weight(const Layer *layer, const Adjacency *adjacency,
                                      size_t entry) {
    return adjacency->weights ? adjacency->weights[entry] : layer->weight;
}

#endif
