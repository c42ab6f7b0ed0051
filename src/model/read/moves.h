// What events with rows share with the others: the items of `set` and `move`.
#ifndef EPISIM_MODEL_READ_MOVES_H
#define EPISIM_MODEL_READ_MOVES_H

#include "model/read/read.h"

// One item of `move`, parsed. Each end is a SYNTAX_SUM of the compartments that it lists. `to` has
// one for each of `from`, or one for them all, or none.
typedef struct {
    const Syntax *from, *to;
    const YamlNode *amount;
    bool is_fraction;
} Move;

bool move_parse(const Scope *scope, const YamlNode *yaml, Move *move);

// Finds the members of an end, in their order. Those of a `source` must all differ.
bool move_locate(const Scope *scope, const Syntax *end, bool is_source, Endpoints *side);

// Which of the `count` members of `to` takes those who leave a member of `from`.
static inline size_t move_destination(size_t member, size_t count) {
    return count == 1 ? 0 : member;
}

// Gives the value to use, or NODE_NONE.
NodeId move_check_fraction(const Scope *scope, const Subject *subject, NodeId fraction);

// The variable or compartment that a key of `set` names, and in `name` the key parsed; or NULL.
Symbol *set_parse(const Scope *scope, const YamlNode *key, const Syntax **name);

// rows.c: reads an event that has `rows`, whose keys have been checked.
bool rows_read(Model *model, Symbol *symbol, Error *error);

#endif
