// Reads an event that has `rows`: see model/rows.h. Each row is one firing, and those of one time
// follow each other in the order of the file.
#include "model/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/expand/counters.h"
#include "model/read/moves.h"
#include "model/read/timeline.h"
#include "model/state.h"

static int compare_rows(const void *left, const void *right) {
    const JoinRow *a = left;
    const JoinRow *b = right;
    if (a->time != b->time) {
        return a->time < b->time ? -1 : 1;
    }
    return (a->offset > b->offset) - (a->offset < b->offset);
}

// A record of a day, a week or a month happens at noon of its middle day. At the midnight that
// begins it, it would come before the output there, and be counted in the period before its own.
static double moment_within(TablePeriod period, double day) {
    return period == PERIOD_INSTANT ? day : floor((day + table_period_end(period, day)) / 2) + 0.5;
}

// Gives the rows in their order, with their times counted from the start.
static bool read_table(Model *model, const Symbol *symbol, JoinRows *table, Error *error) {
    const YamlNode *spec = yaml_get(symbol->yaml, "rows");
    const Timeline *time = &model->time;
    JoinAxis axes[MAX_RANK];
    for (size_t i = 0; i < symbol->own_rank; i++) {
        if (!symbol->axes[i]) {
            return error_at(error, symbol->binders.items[i].place,
                            "an event with 'rows' cannot run over compartments") ||
                   error_hint(error, "list them in the move, as in from: [\"S[a]\", \"I[a]\"]");
        }
        axes[i] = symbol->axes[i]->axis;
    }
    const char *const *keys =
        YAML_WORDS("file", "time", "index", "value", "where", "sheet", "encoding", "totals");
    if (!yaml_check_keys(spec, keys, "'rows'", error) ||
        !join_rows(&(Join){&model->files, spec, axes, .rank = symbol->own_rank}, table, error)) {
        return false;
    }
    if (table->dated && !time->dated) {
        return error_at(error, spec->place,
                        "the times of '%s' are dates, but the model does not start on one",
                        symbol->name) ||
               error_hint(error, "give 'time' a date as its 'start'");
    }
    for (JoinRow *row = table->items; row < table->items + table->count; row++) {
        row->time = table->dated
                        ? timeline_elapsed_at_day(time, moment_within(table->period, row->time))
                        : row->time - time->start;
    }
    qsort(table->items, table->count, sizeof(JoinRow), compare_rows);
    return true;
}

static size_t rows_before(const JoinRows *table, double time) {
    size_t count = 0;
    while (count < table->count && table->items[count].time < time) {
        count++;
    }
    return count;
}

// Rows at the very time at which a forecast starts have passed, if its origin had rows then.
static bool keep_rows_of_run(Model *model, RowEvent *event, const JoinRows *table, Error *error) {
    const double start = timeline_begins(&model->time), end = model_duration(model);
    const NodeId was_due = origin_read(model, STATE_DUE, event->whole, 0, error);
    const double slack = fmax(state_slack(model, start), 1e-12);
    const size_t first = rows_before(table, was_due == NODE_ZERO ? start - slack : start + slack);
    const size_t last = rows_before(table, end + state_slack(model, end));
    if (!model->origin && !table->dated && first == table->count) {
        return error_at(error, yaml_get(event->symbol->yaml, "rows")->place,
                        "all the rows of '%s' come before the start, %s", table->source->name,
                        timeline_format(&model->time, start).text) ||
               error_hint(error, "their times are values of t, and do not count from the start");
    }
    if (last - first < table->count) {
        file_omit(&model->files, first == last && !model->origin,
                  "%s: %s of its %s rows, whose times are outside the run", table->source->name,
                  text_count(table->count - (last - first)).text, text_count(table->count).text);
    }
    const NodeId due =
        rows_before(table, end - state_slack(model, end)) < last ? NODE_ONE : NODE_ZERO;
    state_keep(model, STATE_DUE, event->whole, arena_copy(model->arena, &due, 1, sizeof due));
    event->rows = table->items + first;
    event->count = last - first;
    event->skipped = first;
    return was_due != NODE_NONE;
}

// Under `stratify`, each row stands for one in every stratum.
static bool repeat_in_strata(Model *model, RowEvent *event, Error *error) {
    const Symbol *symbol = event->symbol;
    const size_t strata =
        (size_t)(symbol->own_rank ? symbol_stride(symbol, symbol->own_rank - 1) : symbol->elements);
    if ((double)strata * (double)event->count > MODEL_MAX_ROWS) {
        return error_at(error, symbol->place, "event '%s' has more than %s rows within the run",
                        symbol->name, text_count(MODEL_MAX_ROWS).text);
    }
    if (strata > 1) {
        JoinRow *rows = ARENA_NEW(model->arena, JoinRow, event->count * strata);
        for (size_t i = 0; i < event->count * strata; i++) {
            rows[i] = event->rows[i / strata];
            rows[i].element = rows[i].element * (int64_t)strata + (int64_t)(i % strata);
        }
        event->rows = rows;
        event->count *= strata;
        event->skipped *= strata;
    }
    return true;
}

// The items.

typedef struct {
    RowEvent *event;
    const Source *source;
    Scope scope;   // in which `value` has a meaning
    Scope unbound; // and the indices too, for parsing
} Reader;

// Adds the chains that an end of a move, or a key of `set`, means for one instance.
static bool add_choice(const Scope *scope, const Syntax *end, bool is_source, RowSide *side,
                       int32_t *chosen) {
    Arena *arena = scope->model->arena;
    Endpoints found;
    *chosen = (int32_t)(side->chains.count / side->members);
    if (end->kind == SYNTAX_NAME) {
        Symbol *symbol = scope_symbol(scope, end->name);
        const int64_t element = elements_locate(scope, end, symbol);
        if (element >= 0) {
            const StageChain variable = {symbol->first_cell + (int)element, .stages = 1};
            VECTOR_PUSH(arena, side->chains, symbol->chains ? symbol->chains[element] : variable);
        }
        *chosen = element < 0 ? NO_CHOICE : *chosen;
        return element != ELEMENT_ERROR;
    }
    if (!move_locate(scope, end, is_source, &found)) {
        return false;
    }
    for (size_t i = 0; i < found.count && !found.outside; i++) {
        VECTOR_PUSH(arena, side->chains, *found.members[i].chain);
    }
    *chosen = found.outside ? NO_CHOICE : *chosen;
    return true;
}

static bool read_side(const Reader *reader, const Syntax *end, bool is_source, RowSide *side) {
    Model *model = reader->scope.model;
    const RowEvent *event = reader->event;
    const uint32_t axes = row_values_axes(model, event->symbol, end);
    side->members = end->kind == SYNTAX_NAME ? 1 : end->operands.count;
    side->chosen = ARENA_NEW(model->arena, int32_t, event->count);
    Arena scratch = {0};
    Map first_rows = {.arena = &scratch};
    bool ok = true;
    for (size_t row = 0; ok && side->members > 0 && row < event->count; row++) {
        const int64_t instance = row_values_project(event->symbol, axes, event->rows[row].element);
        const int earlier = map_get(&first_rows, &instance, sizeof instance);
        if (earlier != MAP_ABSENT) {
            side->chosen[row] = side->chosen[earlier];
            continue;
        }
        Binding bindings[MAX_RANK];
        const Scope scope = scope_of_element(reader->scope, instance, bindings);
        map_put(&first_rows, &instance, sizeof instance, (int)row);
        ok = add_choice(&scope, end, is_source, side, &side->chosen[row]);
    }
    arena_free(&scratch);
    return ok;
}

static NodeId check_count(const Scope *scope, const Subject *subject, NodeId value) {
    return checks_count(scope, subject, value, !scope->model->options.continuous);
}

// An amount that is plainly `value` is checked here, where the message can name its row.
static NodeId read_amount(const Reader *reader, const YamlNode *yaml, const char *title,
                          ValueCheck check) {
    const RowEvent *event = reader->event;
    const Syntax *syntax = names_parse(&reader->unbound, yaml, title);
    const Binding *binding =
        syntax && syntax_is_bare(syntax) ? scope_binding(&reader->unbound, syntax->name) : NULL;
    if (!syntax && text_equal(yaml->text, "value")) {
        error_record_hint(reader->scope.error,
                          "name its column under 'rows', as in 'value: animals'");
    }
    if (!binding || binding->binder || check == checks_finite) {
        return syntax ? row_values_expand(&reader->scope, reader->event, syntax, title, check)
                      : NODE_NONE;
    }
    for (const JoinRow *row = event->rows; row < event->rows + event->count; row++) {
        const double value = row->value;
        const bool is_sound =
            value >= 0 &&
            (check == check_count ? value == floor(value) && value <= 0x1p53 : value <= 1);
        if (is_sound) {
            continue;
        }
        Graph *graph = reader->scope.model->graph;
        const Subject subject = {title, event->symbol, row->element, {reader->source, row->offset}};
        const NodeId checked = check(&reader->scope, &subject, graph_literal(graph, value));
        if (checked == NODE_NONE) {
            return NODE_NONE;
        }
        event->rows[row - event->rows].value = graph_value(graph, checked);
    }
    return event->value;
}

static bool read_set(Reader *reader, const YamlNode *key, const YamlNode *yaml) {
    const Syntax *name = NULL;
    const Symbol *symbol = set_parse(&reader->unbound, key, &name);
    if (!symbol) {
        return false;
    }
    RowItem item = {.kind = symbol->chains ? ITEM_SET_COUNT : ITEM_SET_VARIABLE};
    reader->scope.salt = hash_bytes(0, key->text, strlen(key->text));
    item.amount = read_amount(reader, yaml, "the value set by event",
                              symbol->chains ? check_count : checks_finite);
    if (item.amount == NODE_NONE || !read_side(reader, name, false, &item.from)) {
        return false;
    }
    item.to = item.from;
    VECTOR_PUSH(reader->scope.model->arena, reader->event->items, item);
    return true;
}

static bool read_move(Reader *reader, const YamlNode *yaml, size_t number) {
    Move move;
    if (!move_parse(&reader->unbound, yaml, &move)) {
        return false;
    }
    RowItem item = {.kind = move.is_fraction ? ITEM_FRACTION : ITEM_COUNT};
    reader->scope.salt = number;
    item.amount =
        move.is_fraction
            ? read_amount(reader, move.amount, "the fraction of event", move_check_fraction)
            : read_amount(reader, move.amount, "the count of event", check_count);
    if (item.amount == NODE_NONE || !read_side(reader, move.from, true, &item.from) ||
        !read_side(reader, move.to, false, &item.to)) {
        return false;
    }
    for (size_t i = 0; item.to.members > 0 && i < item.from.members; i++) {
        const Syntax *to = syntax_operand(move.to, move_destination(i, item.to.members));
        item.keeps_stage |= (uint32_t)text_equal(syntax_operand(move.from, i)->name, to->name) << i;
    }
    VECTOR_PUSH(reader->scope.model->arena, reader->event->items, item);
    return true;
}

static bool read_items(Model *model, RowEvent *event, const Source *source, Error *error) {
    const YamlNode *yaml = event->symbol->yaml;
    const YamlNode *set = yaml_get(yaml, "set");
    const YamlNode *moves = yaml_as_sequence(model->arena, yaml_get(yaml, "move"));
    const Binding value = {"value", .value = event->value};
    Reader reader = {event, source,
                     .scope = scope_outermost(model, event->symbol, CONTEXT_CURRENT, error)};
    reader.scope.occasion = event->occasion;
    event->site = draws_site(&reader.scope, -1);
    reader.scope.bindings = yaml_get(yaml_get(yaml, "rows"), "value") ? &value : NULL;
    Binding bindings[MAX_RANK];
    reader.unbound = scope_of_element(reader.scope, POSITION_UNBOUND, bindings);
    bool ok = !set || yaml_expect(set, YAML_MAPPING, "'set'", error);
    for (size_t i = 0; ok && set && i < set->count; i++) {
        ok = read_set(&reader, set->keys[i], set->items[i]);
    }
    for (size_t i = 0; ok && i < moves->count; i++) {
        ok = read_move(&reader, moves->items[i], i);
    }
    return ok;
}

bool rows_read(Model *model, Symbol *symbol, Error *error) {
    if (model->particles) {
        return error_at(error, yaml_get_key(symbol->yaml, "rows")->place,
                        "an event with 'rows' cannot be run with 'particles'") ||
               error_hint(error, "give the event an index over the rows, and 'at'");
    }
    RowEvent *event = ARENA_NEW(model->arena, RowEvent, 1);
    const CounterKey all = {symbol->id, 0, UINT64_MAX};
    *event = (RowEvent){.symbol = symbol,
                        .whole = counters_symbol(model, symbol, &all),
                        .position = model->events.count};
    event->value = model_add_cell(model, DEPENDS_SCRATCH, TRAIT_FINITE);
    event->occasion = model_add_cell(model, DEPENDS_SCRATCH, TRAIT_FINITE);
    event->too_few = model_add_cell(model, DEPENDS_SCRATCH, TRAIT_FINITE | TRAIT_NONNEGATIVE);
    VECTOR_PUSH(model->arena, model->row_events, event);
    JoinRows table;
    return read_table(model, symbol, &table, error) &&
           keep_rows_of_run(model, event, &table, error) && repeat_in_strata(model, event, error) &&
           read_items(model, event, table.source, error);
}

// Whether it takes a number of individuals from somewhere.
static bool can_find_too_few(const RowEvent *event) {
    bool can = false;
    for (size_t i = 0; i < event->items.count; i++) {
        can |= event->items.items[i].kind == ITEM_COUNT && event->items.items[i].from.members > 0;
    }
    return can;
}

// They come first, so that a summary that has no room for all the outcomes shows them.
void rows_add_outcomes(Model *model) {
    Quantities outcomes = {0};
    for (size_t i = 0; i < model->row_events.count; i++) {
        const RowEvent *event = model->row_events.items[i];
        if (!can_find_too_few(event)) {
            continue;
        }
        Symbol *symbol = arena_copy(model->arena, event->whole, 1, sizeof *symbol);
        symbol->kind = SYMBOL_OUTCOME;
        symbol->yaml = event->symbol->yaml;
        symbol->name = text_format(model->arena, "%s_moves_with_too_few", symbol->name);
        while (model_find(model, SYMBOL_OUTCOME, symbol->name)) {
            symbol->name = text_format(model->arena, "%s_", symbol->name);
        }
        VECTOR_PUSH(model->arena, outcomes,
                    (Quantity){symbol, 1, .nodes = &event->too_few, .depends = DEPENDS_SCRATCH,
                               .whole = !model->options.continuous});
    }
    VECTOR_APPEND(model->arena, outcomes, model->outcomes);
    model->outcomes = outcomes;
}

RowEvent *rows_find(const Model *model, const Symbol *symbol) {
    for (size_t i = 0; i < model->row_events.count; i++) {
        if (model->row_events.items[i]->symbol == symbol) {
            return model->row_events.items[i];
        }
    }
    return NULL;
}

bool rows_set_values(const RowEvent *event) {
    return event->items.count > 0 && event->items.items[0].kind >= ITEM_SET_COUNT;
}

static void mark_side(const RowSide *side, bool *changed) {
    for (size_t i = 0; i < side->chains.count; i++) {
        for (int stage = 0; stage < side->chains.items[i].stages; stage++) {
            changed[side->chains.items[i].first_cell + stage] = true;
        }
    }
}

void rows_mark_changed(const RowEvent *event, bool *changed) {
    for (size_t i = 0; i < event->items.count; i++) {
        mark_side(&event->items.items[i].from, changed);
        mark_side(&event->items.items[i].to, changed);
    }
}
