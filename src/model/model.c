#include "model/model.h"

#include <math.h>

enum { MOST_WARNINGS = 100 };

static Namespace namespace_of(SymbolKind kind) {
    if (kind == SYMBOL_OUTCOME) {
        return NAMES_OF_OUTCOMES;
    }
    return kind < SYMBOL_OUTCOME ? NAMES_OF_VALUES : NAMES_OF_PROCESSES;
}

Symbol *model_find(const Model *model, SymbolKind kind, const char *name) {
    const int id = map_get_name(&model->expansion.names[namespace_of(kind)], name);
    return id == MAP_ABSENT ? NULL : model->symbols.items[id];
}

bool model_each_symbol(Model *model, SymbolKind kind, SymbolReader read, Error *error) {
    for (size_t i = 0; i < model->symbols.count; i++) {
        Symbol *symbol = model->symbols.items[i];
        if (symbol->kind == kind && !read(model, symbol, error)) {
            return false;
        }
    }
    return true;
}

void model_offer_names(const Model *model, SymbolKind first, SymbolKind last,
                       Suggestion *suggestion) {
    for (size_t i = 0; i < model->symbols.count; i++) {
        const Symbol *symbol = model->symbols.items[i];
        if (symbol->kind >= first && symbol->kind <= last) {
            suggestion_offer(suggestion, symbol->name);
        }
    }
}

void model_declare(Model *model, Symbol *symbol) {
    const Symbol *replaced = model_find(model, symbol->kind, symbol->name);
    if (replaced) {
        symbol->id = replaced->id;
        model->symbols.items[symbol->id] = symbol;
        return;
    }
    symbol->id = (int)model->symbols.count;
    VECTOR_PUSH(model->arena, model->symbols, symbol);
    map_put_name(&model->expansion.names[namespace_of(symbol->kind)], symbol->name, symbol->id);
}

NodeId model_add_cell(Model *model, unsigned depends, unsigned traits) {
    const NodeId cell = graph_cell(model->graph, (int)model->cells.count, depends, traits);
    VECTOR_PUSH(model->arena, model->cells, cell);
    return cell;
}

NodeId model_add_count(Model *model, bool whole, unsigned traits) {
    return model_add_cell(model, DEPENDS_STATE | (whole ? 0 : DEPENDS_REAL),
                          traits | TRAIT_FINITE | TRAIT_NONNEGATIVE | (whole ? TRAIT_WHOLE : 0));
}

void model_warn(Model *model, Place place, const char *hint, const char *format, ...) {
    if (model->warnings.count >= MOST_WARNINGS) {
        if (model->warnings.count == MOST_WARNINGS) {
            VECTOR_PUSH(model->arena, model->warnings,
                        "episim: warning: further warnings about this model are left out\n");
        }
        return;
    }
    Text message = {.arena = model->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    Error warning;
    error_record(&warning, STATUS_OK, place, "%s", text_string(&message));
    error_record_hint(&warning, "%s", hint);
    Text report = {.arena = model->arena};
    error_describe(&warning, "warning", &report);
    VECTOR_PUSH(model->arena, model->warnings, text_string(&report));
}

// Binding finds the leaves of the graph that stand for a named symbol, and gives them new values.

typedef VECTOR(LeafValues) Leaves;

// A plain number was checked before it became a leaf, so the graph holds no check of it.
static bool is_plainly_valid(const Model *model, const Symbol *symbol, double value) {
    if (symbol->kind != SYMBOL_COMPARTMENT) {
        return isfinite(value);
    }
    return value >= 0 && value <= 0x1p53 &&
           (value == floor(value) || !model_cell_is_whole(model, symbol->first_cell));
}

static bool add_leaves(const Model *model, NamedValues given, Arena *arena, Leaves *leaves) {
    const Symbol *symbol = model_find(model, SYMBOL_PARAMETER, given.name);
    if (!symbol) {
        return false;
    }
    const Symbol *base = symbol->versions.count > 0 ? symbol->versions.items[0] : symbol;
    if (base->sweep) {
        const size_t rows = study_samples(&model->study);
        VECTOR_PUSH(arena, *leaves, (LeafValues){base->swept, given.values, given.count});
        return symbol->is_sampled && symbol->swept_axes &&
               (given.count == 1 || given.count == rows);
    }
    for (size_t i = 0; i < base->leaves.count; i++) {
        VECTOR_PUSH(arena, *leaves, (LeafValues){base->leaves.items[i], given.values, 1});
    }
    return given.count == 1 && base->leaves.count > 0 &&
           (int64_t)base->leaves.count == base->elements &&
           is_plainly_valid(model, symbol, given.values[0]);
}

bool model_bind(Model *model, const NamedValues *values, size_t count) {
    Arena scratch = {0};
    Leaves leaves = {0};
    bool ok = !model->options.keeps_state && !model->origin; // their settings are read as text
    for (size_t i = 0; ok && i < count; i++) {
        ok = add_leaves(model, values[i], &scratch, &leaves);
    }
    ok = ok && graph_bind(model->graph, leaves.items, leaves.count);
    arena_free(&scratch);
    return ok;
}

size_t model_headcounts(const Model *model) {
    size_t counts = 0;
    for (int cell = 0; cell < (int)model->cells.count; cell++) {
        counts += model_is_headcount(model, cell);
    }
    return counts;
}
