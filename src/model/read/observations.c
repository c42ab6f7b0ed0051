// Reads `observations` in three passes. The first spells out each law's arguments, which shows
// whether it counts over periods, and reads its rows. The second makes the rows' times into output
// times. The third ties each law to its rows through tables that the number of the output indexes.
#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "expr/algebra.h"
#include "expr/build.h"
#include "model/expand/laws.h"
#include "model/read/data_rows.h"
#include "model/read/read.h"
#include "model/read/timeline.h"

// What the first pass keeps of an observation that has a law.
typedef struct {
    size_t number; // in Model.observations
    const Syntax *call;
    NodeId (*arguments)[LAW_MAX_ARGUMENTS]; // by element
    DataRows *rows;                         // by element
} Draft;

typedef VECTOR(Draft) Drafts;

// The values of one of an observation's keys, read as an entry of this kind would be.
static bool read_as(Model *model, const Symbol *symbol, SymbolKind kind, const YamlNode *yaml,
                    Quantity *quantity, Error *error) {
    Symbol *entry = arena_copy(model->arena, symbol, 1, sizeof *symbol);
    entry->id = (int)(model->symbols.count + model->expansion.versions++);
    entry->kind = kind;
    entry->yaml = yaml;
    entry->state = SYMBOL_DECLARED;
    if (!quantity_read(model, entry, quantity, error)) {
        return false;
    }
    *quantity = quantity_dense(model, *quantity);
    return true;
}

static bool read_numbers(Model *model, const Symbol *symbol, const char *key, double least,
                         double *numbers, Error *error) {
    const YamlNode *yaml = yaml_get(symbol->yaml, key);
    Quantity quantity = {0};
    if (yaml && !read_as(model, symbol, SYMBOL_PARAMETER, yaml, &quantity, error)) {
        return false;
    }
    for (size_t i = 0; i < quantity.count; i++) {
        const NodeId node = quantity.nodes[i];
        numbers[i] = graph_is_constant(model->graph, node) ? graph_value(model->graph, node) : NAN;
        if (!isfinite(numbers[i]) || numbers[i] < least) {
            return error_at(error, yaml->place, "'%s' of %s must be a fixed number%s", key,
                            symbol_element_name(model->arena, symbol, (int64_t)i),
                            least == 0 ? ", 0 or more" : "");
        }
    }
    return true;
}

// Its outcome is stored like any other, unless the model has an outcome of that name.
static bool read_without_law(Model *model, Observation *observation, Error *error) {
    const Symbol *symbol = observation->symbol;
    double *data = ARENA_NEW(model->arena, double, symbol->elements);
    double *within = ARENA_NEW(model->arena, double, symbol->elements);
    Quantity outcome;
    if (!yaml_check_keys(symbol->yaml, YAML_WORDS("outcome", "data", "within"),
                         "an observation of an outcome", error) ||
        !read_as(model, symbol, SYMBOL_OUTCOME, yaml_get(symbol->yaml, "outcome"), &outcome,
                 error) ||
        !read_numbers(model, symbol, "data", -INFINITY, data, error) ||
        !read_numbers(model, symbol, "within", 0, within, error)) {
        return false;
    }
    for (size_t i = 0; i < outcome.count; i++) {
        observation->elements[i] =
            (ObservedElement){.outcome = outcome.nodes[i], .datum = data[i], .within = within[i]};
    }
    if (!model_find(model, SYMBOL_OUTCOME, symbol->name)) {
        VECTOR_PUSH(model->arena, model->outcomes, outcome);
    }
    return true;
}

static Reads find_reads(const Model *model, const Nodes *parts) {
    Map counters = {.arena = model->arena};
    for (size_t i = 0; i < model->counters.count; i++) {
        map_put(&counters, &model->counters.items[i], sizeof(NodeId), 1);
    }
    Reads reads = READS_STATE;
    for (const NodeId *part = parts->items; part < parts->items + parts->count; part++) {
        if (counters_is_count(model->graph, *part)) {
            return READS_PERIOD;
        }
        const bool accrued = graph_depends(model->graph, *part, DEPENDS_SCRATCH);
        if (accrued || map_get(&counters, part, sizeof *part) != MAP_ABSENT) {
            reads = READS_TOTAL;
        }
    }
    return reads;
}

static bool check_values(Model *model, const Observation *observation, const Draft *draft,
                         Error *error) {
    const Symbol *symbol = observation->symbol;
    size_t values = 0;
    for (int64_t element = 0; element < symbol->elements; element++) {
        const DataRows *rows = &draft->rows[element];
        for (const DataRow *row = rows->items; row < rows->items + rows->count; row++) {
            const char *wanted =
                isnan(row->value) ? NULL : law_refuses(observation->law, row->value);
            if (wanted) {
                return error_at(error, row->place, "%s is %s at %s, but %s() gives only %s",
                                symbol_element_name(model->arena, symbol, element),
                                text_number(row->value).text, row->label, draft->call->name,
                                wanted) ||
                       error_hint(error, "empty the cell to treat it as missing, or choose a law "
                                         "that can give this value, such as normal()");
            }
            values += !isnan(row->value);
        }
    }
    return values > 0 || model->options.purpose == PURPOSE_RUN ||
           error_at(error, yaml_get(symbol->yaml, "data")->place,
                    "no value of '%s' falls in the run, which goes from %s to %s", symbol->name,
                    timeline_format(&model->time, model->time.burn_in).text,
                    timeline_format(&model->time, model_duration(model)).text) ||
           error_hint(error, "check the model's 'start' and 'end' against the times of the data");
}

static bool read_with_law(Model *model, Observation *observation, Draft *draft, Error *error) {
    const Symbol *symbol = observation->symbol;
    const Scope outermost = scope_outermost(model, symbol, CONTEXT_OUTPUT, error);
    Binding bindings[MAX_RANK];
    Scope scope = scope_of_element(outermost, POSITION_UNBOUND, bindings);
    if (!yaml_check_keys(symbol->yaml, YAML_WORDS("law", "data", "floor", DATA_ROWS_KEYS),
                         "an observation with a law", error) ||
        !(draft->call = law_parse(&scope, yaml_get(symbol->yaml, "law"), &observation->law))) {
        return false;
    }
    draft->arguments = (NodeId(*)[LAW_MAX_ARGUMENTS])ARENA_NEW(
        model->arena, NodeId, (size_t)symbol->elements * LAW_MAX_ARGUMENTS);
    Map seen = {.arena = model->arena};
    Nodes parts = {0};
    for (int64_t element = 0; element < symbol->elements; element++) {
        scope = scope_of_element(outermost, element, bindings);
        for (size_t i = 0; i < draft->call->operands.count; i++) {
            const NodeId x = expand(&scope, syntax_operand(draft->call, i));
            if (x == NODE_NONE) {
                return false;
            }
            draft->arguments[element][i] = x;
            graph_gather(model->graph, x, DEPENDS_STATE | DEPENDS_SCRATCH, &seen, &parts);
        }
    }
    const Reads reads = find_reads(model, &parts);
    observation->has_periods = reads == READS_PERIOD;
    observation->has_floor = yaml_get(symbol->yaml, "floor") != NULL;
    scope = scope_within(&outermost, CONTEXT_PARAMETER);
    scope.occasion = NODE_NONE;
    draft->rows = data_rows_read(&scope, reads);
    return draft->rows && check_values(model, observation, draft, error);
}

static bool read_entry(Model *model, Symbol *symbol, Drafts *drafts, Error *error) {
    const char *what = text_format(model->arena, "observation '%s'", symbol->name);
    const YamlNode *yaml = symbol->yaml;
    if (!symbol_prepare(model, symbol, error) ||
        !yaml_check_keys(yaml,
                         YAML_WORDS("data", "law", "floor", DATA_ROWS_KEYS, "outcome", "within"),
                         what, error) ||
        !yaml_require(yaml, "data", what, error) ||
        (!yaml_get(yaml, "outcome") && !yaml_require(yaml, "law", what, error))) {
        return false;
    }
    Observation observation = {
        symbol, LAW_NONE, .elements = ARENA_NEW(model->arena, ObservedElement, symbol->elements)};
    Draft draft = {.number = model->observations.count};
    if (yaml_get(yaml, "law") ? !read_with_law(model, &observation, &draft, error)
                              : !read_without_law(model, &observation, error)) {
        return false;
    }
    if (observation.law != LAW_NONE) {
        VECTOR_PUSH(model->arena, *drafts, draft);
    }
    VECTOR_PUSH(model->arena, model->observations, observation);
    return true;
}

// A time that was rounded as it was typed goes back onto the grid of steps.
static double time_of_output(const Model *model, double elapsed) {
    const double on_grid = model->dt > 0 ? round(elapsed / model->dt) * model->dt : 0;
    const double t = fabs(elapsed - on_grid) <= data_rows_slack(model) ? on_grid : elapsed;
    const double burn_in = model->time.burn_in,
                 start = burn_in > 0 ? timeline_begins_at(&model->time) : model->time.start;
    return t == burn_in ? start : timeline_as_typed(start + (t - burn_in));
}

// The first output that is no earlier than `t`, give or take the slack; or else their count.
static size_t find_output(const Timeline *time, double t, double slack) {
    return number_rank(&(double){t - slack}, time->outputs, time->count, sizeof t, number_compare);
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

typedef VECTOR(double) Times;

static void add_time(const Model *model, const Timeline *own, double elapsed, Arena *arena,
                     Times *times) {
    const double slack = data_rows_slack(model);
    const double t = time_of_output(model, elapsed);
    const size_t near = find_output(own, t, slack);
    if (near == own->count || own->outputs[near] > t + slack) {
        VECTOR_PUSH(arena, *times, t);
    }
}

// No output is needed where a period starts with the run, as every count is 0 then.
static Timeline merge_times(const Model *model, const Drafts *drafts) {
    Timeline own = model->time;
    own.count = model->options.purpose == PURPOSE_RUN ? own.count : 0;
    Arena scratch = {0};
    Times times = {0};
    for (size_t i = 0; i < own.count; i++) {
        VECTOR_PUSH(&scratch, times, own.outputs[i]);
    }
    for (const Draft *draft = drafts->items; draft < drafts->items + drafts->count; draft++) {
        const Symbol *symbol = model->observations.items[draft->number].symbol;
        for (const DataRows *rows = draft->rows; rows < draft->rows + symbol->elements; rows++) {
            for (const DataRow *row = rows->items; row < rows->items + rows->count; row++) {
                add_time(model, &own, row->at, &scratch, &times);
                if (row->from > data_rows_slack(model)) {
                    add_time(model, &own, row->from, &scratch, &times);
                }
            }
        }
    }
    if (times.count > 1) {
        qsort(times.items, times.count, sizeof *times.items, compare_times);
    }
    size_t kept = 1;
    for (size_t i = 1; i < times.count; i++) {
        const double t = times.items[i];
        const size_t near = find_output(&own, t, 0);
        if (t > times.items[kept - 1] + data_rows_slack(model) ||
            (near < own.count && own.outputs[near] == t)) {
            times.items[kept++] = t;
        }
    }
    own.outputs = arena_copy(model->arena, times.items, kept, sizeof *times.items);
    own.count = kept;
    arena_free(&scratch);
    return own;
}

// What an element's rows come to at each output, and after the last.
typedef struct {
    Model *model;
    double *has_row, *has_datum, *datum, *stated, *opens;
    NodeId opening; // whether a period starts at this output
    Map *marks;     // from a total and an opening to its cell
} Tables;

static NodeId at_output(Model *model, const double *table) {
    size_t same = 1;
    while (same < model->time.count && table[same] == table[0]) {
        same++;
    }
    return same == model->time.count && (table[0] == 0 || table[0] == 1)
               ? graph_literal(model->graph, table[0])
               : graph_apply(model->graph, OP_LOOKUP,
                             graph_table(model->graph, table, model->time.count + 1),
                             &model->output_index, 1);
}

// In a law, `t` is the time that the row gives, so that a series from the same table is read in the
// same row. count() is since a mark of the law's own, which moves where a period starts.
static NodeId read_for_row(Substitution *substitution, NodeId id) {
    const Tables *tables = substitution->context;
    Model *model = tables->model;
    Graph *graph = model->graph;
    if (id == NODE_TIME) {
        return at_output(model, tables->stated);
    }
    if (!counters_is_count(graph, id) || tables->opening == model->is_own_output) {
        return NODE_NONE;
    }
    const NodeId total = graph_operand(graph, graph_operand(graph, id, 0), 0);
    const NodeId key[] = {total, tables->opening};
    NodeId mark = map_get(tables->marks, key, sizeof key);
    if (mark == MAP_ABSENT) {
        mark = model_add_cell(model, DEPENDS_GRID, 0);
        VECTOR_PUSH(model->arena, model->at_outputs,
                    (Assignment){model_cell_index(model, mark), IF(tables->opening, total, mark)});
        map_put(tables->marks, key, sizeof key, mark);
    }
    return GREATEST(SUBTRACT(total, mark), NODE_ZERO);
}

// `before` is the model as it was with its own times, which set the slack.
static bool place_rows(const Model *before, const DataRows *rows, Tables *tables,
                       ObservedElement *element, Error *error) {
    Model *model = tables->model;
    const Timeline *time = &model->time;
    const double slack = data_rows_slack(before);
    double *data = ARENA_NEW(model->arena, double, time->count);
    for (size_t i = 0; i < time->count; i++) {
        data[i] = NAN;
        tables->stated[i] = time->outputs[i] - time->start;
        tables->has_row[i] = tables->has_datum[i] = tables->datum[i] = 0;
        tables->opens[i] = 1;
    }
    for (const DataRow *row = rows->items; row < rows->items + rows->count; row++) {
        const size_t output = find_output(time, time_of_output(before, row->at), slack);
        const double from = time_of_output(before, row->from);
        if (tables->has_row[output]) {
            return error_at(error, row->place, "the rows at %s and %s are too close to tell apart",
                            row[-1].label, row->label);
        }
        const size_t inside = from > time->start + time->burn_in * (1 + 1e-12)
                                  ? find_output(time, from, slack) + 1
                                  : 0;
        for (size_t i = inside; i < output; i++) {
            tables->opens[i] = 0;
        }
        data[output] = row->value;
        tables->stated[output] = row->stated;
        tables->has_row[output] = 1;
        tables->has_datum[output] = !isnan(row->value);
        tables->datum[output] = isnan(row->value) ? 0 : row->value;
        VECTOR_PUSH(model->arena, element->rows,
                    (ObservedRow){output, from, row->value, row->label});
    }
    element->data = data;
    tables->opening = at_output(model, tables->opens);
    return true;
}

static NodeId read_floor(const Scope *scope) {
    Graph *graph = scope->model->graph;
    const YamlNode *yaml = yaml_get(scope->owner->yaml, "floor");
    const NodeId floor = yaml ? expand_known(scope, yaml, "'floor'") : NODE_ZERO;
    if (!yaml || floor == NODE_NONE) {
        return floor;
    }
    const Subject subject = {"the floor of", scope->owner, scope_element(scope), yaml->place};
    return checks_require(scope, &subject, floor,
                          AND(AT_MOST(NODE_ZERO, floor), LESS(floor, NODE_ONE)),
                          ", but must be at least 0, and below 1", "a usual floor is 1e-18");
}

static bool tie_element(const Draft *draft, int64_t number, Tables *tables, Error *error) {
    Model *model = tables->model;
    Graph *graph = model->graph;
    const Observation *observation = &model->observations.items[draft->number];
    ObservedElement *element = &observation->elements[number];
    const Law law = observation->law;
    Binding bindings[MAX_RANK];
    Scope scope = scope_of_element(
        scope_outermost(model, observation->symbol, CONTEXT_OUTPUT, error), number, bindings);
    Substitution in_row = substitution_create(graph, DEPENDS_TIME | DEPENDS_GRID);
    in_row.replace = read_for_row;
    in_row.context = tables;
    NodeId x[LAW_MAX_ARGUMENTS];
    for (size_t i = 0; i < LAW_MAX_ARGUMENTS; i++) {
        x[i] = substitute(&in_row, draft->arguments[number][i]);
    }
    const NodeId floor = read_floor(&scope);
    const NodeId has_row = at_output(model, tables->has_row);
    const NodeId has_datum = at_output(model, tables->has_datum);
    scope.guard = &(Guard){model->options.purpose == PURPOSE_RUN ? has_row : has_datum, NULL};
    if (floor == NODE_NONE || !law_check(&scope, law, draft->call, x)) {
        return false;
    }
    const NodeId log_density =
        law_log_density(graph, law, at_output(model, tables->datum), x, floor);
    element->log_density = IF(has_datum, log_density, NODE_ZERO);
    element->mean = law_mean(graph, law, x);
    element->draw = IF(has_row, law_draw(&scope, law, draft->call, x), NUMBER(NAN));
    return true;
}

static bool check_size(const Model *model, const Drafts *drafts, Error *error) {
    double values = 0;
    for (const Draft *draft = drafts->items; draft < drafts->items + drafts->count; draft++) {
        const Symbol *symbol = model->observations.items[draft->number].symbol;
        values += (double)symbol->elements * (double)model->time.count;
        if (model->time.count > MODEL_MAX_OUTPUT_TIMES || values > MODEL_MAX_ELEMENTS) {
            return error_at(error, symbol->place,
                            "the observations have too many values: '%s' has %s elements at each "
                            "of %s output times",
                            symbol->name, text_count((uint64_t)symbol->elements).text,
                            text_count(model->time.count).text) ||
                   error_hint(error,
                              "take a longer 'step', or add the data up over longer periods");
        }
    }
    return true;
}

// `own` has the model's own times, and `table` has room for every output.
static void mark_own_outputs(Model *model, const Timeline *own, double *table) {
    Graph *graph = model->graph;
    if (model->options.purpose != PURPOSE_RUN || own->count == model->time.count) {
        return;
    }
    bool *is_own = ARENA_NEW(model->arena, bool, model->time.count);
    for (size_t i = 0; i < own->count; i++) {
        const size_t output = find_output(&model->time, own->outputs[i], 0);
        is_own[output] = true;
        table[output] = 1;
    }
    model->own_outputs = is_own;
    model->is_own_output = at_output(model, table);
    for (size_t i = 0; i < model->at_outputs.count; i++) {
        Assignment *mark = &model->at_outputs.items[i];
        mark->value = IF(model->is_own_output, mark->value, model->cells.items[mark->cell]);
    }
}

static bool tie_to_outputs(Model *model, const Drafts *drafts, Error *error) {
    const Model before = *model;
    model->time = merge_times(model, drafts);
    if (!check_size(model, drafts, error)) {
        return false;
    }
    const size_t length = model->time.count + 1;
    double *room = ARENA_NEW(model->arena, double, 5 * length);
    Tables tables = {model,
                     room,
                     room + length,
                     room + 2 * length,
                     room + 3 * length,
                     room + 4 * length,
                     .marks = &(Map){.arena = model->arena}};
    mark_own_outputs(model, &before.time, tables.opens);
    Nodes terms = {0};
    for (const Draft *draft = drafts->items; draft < drafts->items + drafts->count; draft++) {
        const Observation *observation = &model->observations.items[draft->number];
        for (int64_t i = 0; i < observation->symbol->elements; i++) {
            if (!place_rows(&before, &draft->rows[i], &tables, &observation->elements[i], error) ||
                !tie_element(draft, i, &tables, error)) {
                return false;
            }
            VECTOR_PUSH(model->arena, terms, observation->elements[i].log_density);
        }
    }
    if (model->options.purpose != PURPOSE_RUN) {
        model->log_weight = algebra_total(model->graph, terms.items, terms.count);
    }
    return true;
}

bool observations_read(Model *model, Error *error) {
    Drafts drafts = {0};
    for (size_t i = 0; i < model->symbols.count; i++) {
        Symbol *symbol = model->symbols.items[i];
        if (symbol->kind == SYMBOL_OBSERVATION && !read_entry(model, symbol, &drafts, error)) {
            return false;
        }
    }
    return drafts.count == 0 || tie_to_outputs(model, &drafts, error);
}
