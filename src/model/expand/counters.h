// What the functions that count firings share: counters.c, recent.c and row_values.c.
#ifndef EPISIM_MODEL_EXPAND_COUNTERS_H
#define EPISIM_MODEL_EXPAND_COUNTERS_H

#include "model/expand/expand.h"

typedef struct {
    int32_t symbol;
    uint32_t bound;    // a bit for each of its axes that is not summed over
    uint64_t branches; // a bit for each that is counted
} CounterKey;

// What a call counts: the instances that match `instance` on the counter's bound axes.
typedef struct {
    Symbol *symbol;
    CounterKey key;
    int64_t instance;
    const Syntax *subscripts[MAX_RANK];
} Selection;

// Reads a call's first argument, and with `has_branch` its second.
bool counters_select(const Scope *scope, const Syntax *call, bool has_branch, Selection *selection);

// An instance's place among those that differ on the `bound` axes.
int64_t counters_offset(const Symbol *symbol, uint32_t bound, int64_t instance);
// The first of a counter's cells, or -1. The transitions and events must have been read.
int counters_cells(const Scope *scope, const Symbol *symbol, const CounterKey *key, Place place);
// What the kept state knows a counter as: a symbol with only the axes that are not summed over.
Symbol *counters_symbol(Model *model, const Symbol *symbol, const CounterKey *key);

// The value of one instance's firings, in accrued().
NodeId counters_value(const Scope *scope, const Selection *selection, int64_t instance,
                      const Syntax *value);

// recent.c

NodeId recent_expand(const Scope *scope, const Syntax *call);
// Makes the counters behind recent(), once all that may call it has been read.
bool recent_finish(Model *model, Error *error);

// row_values.c

// The axes of an event on which an expression in it may depend, as bits.
uint32_t row_values_axes(const Model *model, const Symbol *event, const Syntax *syntax);
// The instance that is like this one on those axes, and at the start of the others.
int64_t row_values_project(const Symbol *event, uint32_t axes, int64_t instance);

// Checks a value, as checks_finite does.
typedef NodeId (*ValueCheck)(const Scope *scope, const Subject *subject, NodeId value);

// The cell that holds an expression's value for the row at hand, or NODE_NONE. The scope is the
// event's, before its indices are bound.
NodeId row_values_expand(const Scope *scope, RowEvent *event, const Syntax *syntax,
                         const char *title, ValueCheck check);

// Has the rows add the individuals that they move to a counter's cells.
void row_values_count(Model *model, RowEvent *event, uint32_t bound, int first);
// The total behind a call of accrued().
NodeId row_values_accrue(const Scope *scope, RowEvent *event, const Selection *selection,
                         const Syntax *call);

#endif
