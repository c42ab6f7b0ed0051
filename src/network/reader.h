// What the files of this folder share while they read a `network` section.
#ifndef EPISIM_NETWORK_READER_H
#define EPISIM_NETWORK_READER_H

#include "input/table/join_sheet.h"
#include "network/contacts.h"

// In place of a person's number.
static const uint32_t PERSON_UNKNOWN = UINT32_MAX, PERSON_LEFT_OUT = UINT32_MAX - 1;

typedef struct {
    const char *text;
    Place place; // where it first stands
    uint32_t person;
} Identifier;

// The distinct identifiers of all the tables, in order of first appearance.
typedef struct {
    VECTOR(Identifier) known;
    Map by_text;
    uint32_t *by_number; // 1 + the position, for those that are small whole numbers; or 0
} Identifiers;

typedef struct {
    const ContactsRequest *request;
    Contacts *contacts;
    Arena *arena, *scratch; // for the network, and for what is needed only until it is read
    Identifiers identifiers;
    Sheet people; // its `spec` is NULL unless they come from a table
    Error *error;
} NetworkReader;

typedef struct {
    uint32_t from, to;
} Edge;

// What to make of a pair that several edges join.
typedef enum { REPEATS_SUM, REPEATS_MAX, REPEATS_REFUSED } Repeats;

// A layer as it is read or generated: in any order, and with repeats.
typedef struct {
    Arena memory;
    VECTOR(Edge) edges;
    Repeats repeats;
    double *weights; // [edge], or NULL if all are 1
    // These are for edges from a table.
    const Source *source;
    uint32_t *offsets;     // [edge], of its row in the source
    double *starts, *ends; // [edge], if they are temporal; from the start of the run
    double period;         // or 0
    double time_unit;      // how many of the unit of those three make the model's own
} EdgeList;

static inline const char *reader_key(const NetworkReader *reader, const char *key) {
    return text_format(reader->scratch, "'%s'", key);
}

// reader.c

// Reads a constant that lies from `least` to `most`. If the key is absent, `value` stays as it is.
bool reader_number(const NetworkReader *reader, const YamlNode *mapping, const char *key,
                   double least, double most, double *value);
// Likewise, for a whole number.
bool reader_whole(const NetworkReader *reader, const YamlNode *mapping, const char *key,
                  double least, double most, double *value);

// columns.c: tables whose columns are picked by name or, where they have no header, by number.

// Opens the table, settles whether it has a header, and picks its rows. `keys` are those that may
// name its columns. It has `count` columns of identifiers.
bool columns_open(const NetworkReader *reader, Sheet *sheet, const char *const *keys, size_t count);
bool columns_take(Sheet *sheet, const YamlNode *name, const char *what, unsigned use,
                  size_t *column);
// Takes the columns of identifiers: those of `index`, or else the evident ones.
bool columns_take_index(Sheet *sheet, size_t count, size_t *columns);
// A number for each picked row. None may be missing.
double *columns_numbers(const Sheet *sheet, size_t column, const char *noun, Arena *arena);
// Leaves of a value for each row of the table those of the picked rows.
double *columns_picked(const Sheet *sheet, const double *values, Arena *arena);

// people.c

// Reads `people`, which may be NULL.
bool people_read(NetworkReader *reader, const YamlNode *yaml);
// The position among the identifiers of the one in a cell, which is added if it is new.
bool people_identify(NetworkReader *reader, const Table *table, size_t row, size_t column,
                     uint32_t *position);
// Makes that quicker for PREFETCHED_ROWS cells, from this one down.
enum { PREFETCHED_ROWS = 64 };
void people_prefetch(const NetworkReader *reader, const Table *table, size_t row, size_t column);
// Gives each identifier its person, once all the tables of edges have been read.
bool people_number(NetworkReader *reader);
// Each person's group by a column of their table, or PERSON_LEFT_OUT where the cell is empty.
uint32_t *people_groups(NetworkReader *reader, const YamlNode *name, Arena *arena, size_t *count);

// edge_table.c

// The edges then join identifiers, until they are renumbered.
bool edge_table_read(NetworkReader *reader, const YamlNode *spec, EdgeList *list);
// Makes them join people, and leaves out those that join nobody else.
void edge_table_renumber(const NetworkReader *reader, EdgeList *list);

// generators.c

bool generators_run(NetworkReader *reader, const YamlNode *spec, const char *name, EdgeList *list);

// adjacency.c

// Gives the layer, whose direction is set, its edges, with their weights times `factor`.
bool adjacency_build(const NetworkReader *reader, const EdgeList *list, double factor,
                     Layer *layer);

#endif
