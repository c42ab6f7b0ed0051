// An event's `set` and `move` become new values of cells in terms of the old. Its expressions all
// read the values from before it, but its moves are applied in order, and each takes only from
// those who are still there. Where several instances fire together, each has one item applied
// before any has the next.
#include <math.h>
#include <string.h>

#include "base/size.h"
#include "expr/build.h"
#include "model/people.h"
#include "model/read/moves.h"
#include "model/read/timeline.h"
#include "model/state.h"
#include "model/stay.h"

typedef struct {
    Model *model;
    Assignments *list; // the event's effects, or on an agenda the action's
    Map *assigned;     // from a cell to its place in that list
    Scope scope;       // of the instance at hand
    NodeId pending;
    NodeId *moved;
} Effects;

// What stands for a cell's value before these effects.
static NodeId leaf_of(Model *model, int cell) {
    const NodeId leaf = model->cells.items[cell];
    if (!model->agenda.used) {
        return leaf;
    }
    if (map_get(&model->agenda.copies, &cell, sizeof cell) == MAP_ABSENT) {
        const unsigned traits = graph_node(model->graph, leaf)->traits & ~(unsigned)TRAIT_HEADCOUNT;
        map_put(&model->agenda.copies, &cell, sizeof cell,
                model_add_cell(model, DEPENDS_SCRATCH, traits));
    }
    return map_get(&model->agenda.copies, &cell, sizeof cell);
}

// A cell's value after what the event has done so far.
static NodeId current(const Effects *effects, int cell) {
    const int at = map_get(effects->assigned, &cell, sizeof cell);
    return at == MAP_ABSENT ? leaf_of(effects->model, cell) : effects->list->items[at].value;
}

static void assign(Effects *effects, int cell, NodeId value) {
    Assignments *list = effects->list;
    const int at = map_get(effects->assigned, &cell, sizeof cell);
    if (at != MAP_ABSENT) {
        list->items[at].value = value;
        return;
    }
    map_put(effects->assigned, &cell, sizeof cell, (int)list->count);
    VECTOR_PUSH(effects->model->arena, *list, (Assignment){cell, value});
}

static NodeId if_pending(const Effects *effects, NodeId value, NodeId otherwise) {
    return graph_if(effects->model->graph, effects->pending, value, otherwise);
}

static NodeId current_total(const Effects *effects, const StageChain *chain, int first_stage) {
    Graph *graph = effects->model->graph;
    NodeId total = NODE_ZERO;
    for (int stage = chain->stages; stage-- > first_stage;) {
        total = ADD(current(effects, chain->first_cell + stage), total);
    }
    return total;
}

// Shares out `count` individuals, who must be there, over the stages, evenly by individual. The
// compiler's own draws have negative ordinals, apart from those of the expression's.
static void share_out(const Effects *effects, const StageChain *chain, NodeId count,
                      NodeId *taken) {
    Graph *graph = effects->model->graph;
    for (int stage = 0; stage + 1 < chain->stages; stage++) {
        const NodeId here = current(effects, chain->first_cell + stage);
        const NodeId urn[] = {here, current_total(effects, chain, stage + 1), count};
        taken[stage] = LEAST(draws_make(&effects->scope, OP_HYPERGEOMETRIC, -1 - stage, urn), here);
        count = SUBTRACT(count, taken[stage]);
    }
    const int last = chain->stages - 1;
    taken[last] = last ? LEAST(count, current(effects, chain->first_cell + last)) : count;
}

static void take(Effects *effects, int cell, NodeId count) {
    Graph *graph = effects->model->graph;
    assign(effects, cell, SUBTRACT(current(effects, cell), count));
}

static int arrival_cell(const StageChain *chain, int stage) {
    return chain->first_cell + (stage < chain->stages ? stage : chain->stages - 1);
}

static void give(Effects *effects, const Endpoint *to, int stage, NodeId count, Place place) {
    Graph *graph = effects->model->graph;
    const int cell = arrival_cell(to->chain, stage);
    const NodeId before = current(effects, cell);
    const NodeId after = ADD(before, count);
    const Subject subject = {"after a move,", to->symbol, to->element, place};
    checks_require(&effects->scope, &subject, after,
                   AT_MOST(before, SUBTRACT(LARGEST_COUNT, count)),
                   ", an overflow of the largest count", "it is 2^53, or 2^24 in single precision");
    assign(effects, cell, after);
}

// A staged compartment gains in its first stage, and loses evenly.
static void set_compartment(Effects *effects, const Endpoint *member, NodeId value, Place place) {
    Graph *graph = effects->model->graph;
    const StageChain *chain = member->chain;
    const NodeId before = current_total(effects, chain, 0);
    value = if_pending(effects, value, before);
    if (chain->stages == 1) {
        assign(effects, chain->first_cell, NODE_ZERO);
        give(effects, member, 0, value, place);
        return;
    }
    NodeId *taken = ARENA_NEW(graph->arena, NodeId, chain->stages);
    share_out(effects, chain, GREATEST(SUBTRACT(before, value), NODE_ZERO), taken);
    for (int stage = 0; stage < chain->stages; stage++) {
        take(effects, chain->first_cell + stage, taken[stage]);
    }
    give(effects, member, 0, GREATEST(SUBTRACT(value, before), NODE_ZERO), place);
}

static bool refuse_new_hosts(const Scope *scope, Place place) {
    if (scope->model->contacts) {
        return people_refuse_new(place, scope->error);
    }
    error_record(
        scope->error, STATUS_INPUT, place,
        "with 'particles', an event cannot create hosts: a new one would have no position");
    return error_hint(scope->error,
                      "move hosts that exist, as in move: {from: S, to: I, count: 2}");
}

// On an agenda, the hosts are moved after each action, so actions can share a transfer.
static void note_transfer(Effects *effects, int from, int to, NodeId count) {
    Model *model = effects->model;
    size_t at = model->agenda.used ? 0 : model->transfers.count;
    while (at < model->transfers.count &&
           (model->transfers.items[at].from != from || model->transfers.items[at].to != to)) {
        at++;
    }
    if (at == model->transfers.count) {
        const NodeId leaf = model_add_cell(model, DEPENDS_SCRATCH, TRAIT_FINITE);
        VECTOR_PUSH(model->arena, model->transfers,
                    (Transfer){from, to, model_cell_index(model, leaf)});
    }
    const int tally = model->transfers.items[at].tally;
    assign(effects, tally, graph_binary(model->graph, OP_ADD, model->cells.items[tally], count));
}

static bool apply_set(Effects *effects, const YamlNode *key, const YamlNode *yaml) {
    Scope *scope = &effects->scope;
    const Syntax *name = NULL;
    Symbol *symbol = set_parse(scope, key, &name);
    if (!symbol) {
        return false;
    }
    if (symbol->kind == SYMBOL_COMPARTMENT && model_individuals(scope->model)) {
        return refuse_new_hosts(scope, key->place);
    }
    const int64_t element = elements_locate(scope, name, symbol);
    if (element < 0) {
        return element == ELEMENT_OUTSIDE;
    }
    scope->salt = hash_bytes(0, key->text, strlen(key->text));
    const Subject subject = {"the value set for", symbol, element, yaml->place};
    NodeId value = expand_yaml(scope, yaml, "a value in 'set'");
    value = symbol->kind == SYMBOL_VARIABLE
                ? checks_finite(scope, &subject, value)
                : checks_count(scope, &subject, value, symbol->chains[element].whole);
    if (value != NODE_NONE && symbol->kind == SYMBOL_VARIABLE) {
        const int cell = symbol->first_cell + (int)element;
        assign(effects, cell, if_pending(effects, value, current(effects, cell)));
    } else if (value != NODE_NONE) {
        set_compartment(effects, &(Endpoint){symbol, element, &symbol->chains[element], 1}, value,
                        yaml->place);
    }
    return value != NODE_NONE;
}

static void take_fraction(const Effects *effects, const StageChain *from, NodeId fraction,
                          NodeId *taken) {
    const Scope *scope = &effects->scope;
    Graph *graph = scope->model->graph;
    for (int stage = 0; stage < from->stages; stage++) {
        const int cell = from->first_cell + stage;
        const NodeId trials[] = {scope->model->cells.items[cell], fraction};
        taken[stage] =
            LEAST(draws_make(scope, OP_BINOMIAL, -1 - stage, trials), current(effects, cell));
    }
}

// One member's part of `*count`, which becomes what is left for the later members.
static void take_count(const Effects *effects, const Endpoints *from, size_t member, NodeId *count,
                       NodeId *taken) {
    Graph *graph = effects->model->graph;
    const NodeId here = current_total(effects, from->members[member].chain, 0);
    NodeId later = NODE_ZERO;
    for (size_t i = from->count; --i > member;) {
        later = ADD(current_total(effects, from->members[i].chain, 0), later);
    }
    *count = LEAST(*count, ADD(here, later));
    NodeId own = *count;
    if (later != NODE_ZERO) {
        const NodeId urn[] = {here, later, *count};
        own = LEAST(draws_make(&effects->scope, OP_HYPERGEOMETRIC, INT32_MIN, urn), here);
        *count = SUBTRACT(*count, own);
    }
    share_out(effects, from->members[member].chain, own, taken);
}

static NodeId expand_amount(const Effects *effects, const Move *move, const Endpoint *member) {
    const Scope *scope = &effects->scope;
    const Subject subject = {move->is_fraction ? "the fraction of event" : "the count of event",
                             scope->owner, scope_element(scope), move->amount->place};
    const NodeId amount =
        expand_yaml(scope, move->amount, move->is_fraction ? "'fraction'" : "'count'");
    return if_pending(effects,
                      move->is_fraction
                          ? move_check_fraction(scope, &subject, amount)
                          : checks_count(scope, &subject, amount, member->chain->whole),
                      NODE_ZERO);
}

// Either end may be NULL.
static void transfer(Effects *effects, const Endpoint *from, const Endpoint *to,
                     const NodeId *taken, Place place) {
    Graph *graph = effects->model->graph;
    const StageChain *source = from ? from->chain : NULL;
    const bool keeps_stage = from && to && to->symbol == from->symbol;
    for (int stage = 0; stage < (source ? source->stages : 1); stage++) {
        if (source) {
            take(effects, source->first_cell + stage, taken[stage]);
        }
        if (to) {
            give(effects, to, keeps_stage ? stage : 0, taken[stage], place);
        }
        if (source && model_individuals(effects->model)) {
            const int arrival = to ? arrival_cell(to->chain, keeps_stage ? stage : 0) : NOBODY;
            note_transfer(effects, source->first_cell + stage, arrival, taken[stage]);
        }
        const int tally = source && !model_individuals(effects->model)
                              ? stays_tally(effects->model, source->first_cell,
                                            to ? to->chain->first_cell : NOBODY)
                              : -1;
        if (tally >= 0) {
            assign(effects, tally, ADD(current(effects, tally), taken[stage]));
        }
        *effects->moved = ADD(*effects->moved, taken[stage]);
    }
}

// All who move are chosen before any of them does.
static bool apply_move(Effects *effects, const YamlNode *yaml) {
    Scope *scope = &effects->scope;
    Move move;
    Endpoints from;
    Endpoints to;
    if (!move_parse(scope, yaml, &move) || !move_locate(scope, move.from, true, &from) ||
        !move_locate(scope, move.to, false, &to)) {
        return false;
    }
    if (from.outside || to.outside) {
        return true;
    }
    if (from.count == 0 && model_individuals(scope->model)) {
        return refuse_new_hosts(scope, yaml->place);
    }
    NodeId amount = expand_amount(effects, &move, from.count ? from.members : to.members);
    if (amount != NODE_NONE && from.count == 0) {
        transfer(effects, NULL, to.members, &amount, yaml->place);
    }
    NodeId *taken[MAX_ENDPOINTS];
    for (size_t i = 0; amount != NODE_NONE && i < from.count; i++) {
        taken[i] = ARENA_NEW(scope->model->arena, NodeId, from.members[i].chain->stages);
        if (move.is_fraction) {
            take_fraction(effects, from.members[i].chain, amount, taken[i]);
        } else {
            take_count(effects, &from, i, &amount, taken[i]);
        }
        scope->salt += UINT64_C(1) << 32;
    }
    for (size_t i = 0; amount != NODE_NONE && i < from.count; i++) {
        const Endpoint *target = to.count ? &to.members[move_destination(i, to.count)] : NULL;
        transfer(effects, &from.members[i], target, taken[i], yaml->place);
    }
    return amount != NODE_NONE;
}

// Fractions of individuals must be added up in one order, so a cell carries them to the last move.
static void carry_moved(Model *model, Action *earlier, Action *action) {
    const NodeId carried = model_add_cell(model, DEPENDS_SCRATCH, TRAIT_FINITE);
    VECTOR_PUSH(model->arena, earlier->tallies,
                (Assignment){model_cell_index(model, carried), earlier->moved});
    earlier->moved = NODE_ZERO;
    action->moved = carried;
}

// Turns from the event as a whole to one of its actions.
static void open_action(Effects *effects, Action *action, size_t item) {
    if (effects->model->options.continuous && item > 0 && action[-1].moved != NODE_ZERO) {
        carry_moved(effects->model, action - 1, action);
    }
    *effects->assigned = (Map){.arena = effects->assigned->arena};
    effects->list = &action->effects;
    effects->scope.checks = &action->checks;
    effects->pending = NODE_ONE;
    effects->moved = &action->moved;
}

// Applies one of the event's items, which are those of `set` and then the moves, to every instance.
static bool apply_to_instances(Model *model, Event *event, const YamlNode *moves, size_t item,
                               Map *assigned, Error *error) {
    const YamlNode *set = yaml_get(event->symbol->yaml, "set");
    const size_t sets = event->items - moves->count;
    bool ok = true;
    for (int64_t element = 0; ok && element < event->symbol->elements; element++) {
        Binding bindings[MAX_RANK];
        Trigger *trigger = &event->triggers[element];
        Scope scope = scope_outermost(model, event->symbol, CONTEXT_CURRENT, error);
        scope.checks = &event->checks;
        scope.occasion = trigger->firings;
        scope.salt = item < sets ? 0 : item - sets;
        Effects effects = {model,
                           &event->effects,
                           assigned,
                           scope_of_element(scope, element, bindings),
                           trigger->pending,
                           &trigger->moved};
        if (event->actions) {
            open_action(&effects, &event->actions[(size_t)element * event->items + item], item);
        }
        const Guard guard = {effects.pending, NULL};
        effects.scope.guard = &guard;
        ok = item < sets ? apply_set(&effects, set->keys[item], set->items[item])
                         : apply_move(&effects, moves->items[item - sets]);
        if (event->actions) {
            arena_free(assigned->arena);
        }
    }
    return ok;
}

// The event's triggers must be there. Instances that fire together all read the values before.
static bool effects_read(Model *model, Event *event, Error *error) {
    const YamlNode *set = yaml_get(event->symbol->yaml, "set");
    const YamlNode *moves = yaml_as_sequence(model->arena, yaml_get(event->symbol->yaml, "move"));
    if (set && !yaml_expect(set, YAML_MAPPING, "'set'", error)) {
        return false;
    }
    event->items = (set ? set->count : 0) + moves->count;
    if (model->agenda.used) {
        event->actions =
            ARENA_NEW(model->arena, Action, (size_t)event->symbol->elements * event->items);
    }
    Arena scratch = {0};
    Map assigned = {.arena = &scratch};
    bool ok = true;
    for (size_t item = 0; ok && item < event->items; item++) {
        ok = apply_to_instances(model, event, moves, item, &assigned, error);
    }
    arena_free(&scratch);
    return ok;
}

void effects_count_moved(Model *model, Event *event, int64_t instance, int cell, NodeId weight) {
    Graph *graph = model->graph;
    for (size_t item = 0; item < event->items; item++) {
        Action *action = &event->actions[(size_t)instance * event->items + item];
        if (action->moved != NODE_ZERO) {
            const NodeId sum = ADD(model->cells.items[cell], MULTIPLY(weight, action->moved));
            VECTOR_PUSH(model->arena, action->tallies, (Assignment){cell, sum});
        }
    }
}

// When each event fires, and whether the events go on an agenda.

// A periodic event that fired more often than this would never let the run end.
static const double MOST_FIRINGS = 1e7;

// Up to this many schedules, it is quickest to look at all of them whenever an event may be due.
enum { MOST_SCANNED_SCHEDULES = 32 };

static NodeId read_time(const Scope *scope, const YamlNode *yaml, const char *what) {
    const Subject subject = {"a time of event", scope->owner, scope_element(scope), yaml->place};
    return checks_defined(scope, &subject, expand_elapsed(scope, expand_yaml(scope, yaml, what)));
}

// A time within the burn-in becomes one before the run.
static NodeId unless_in_burn_in(Model *model, NodeId time) {
    Graph *graph = model->graph;
    const double end = model->time.burn_in;
    return end > 0 ? IF(LESS(time, NUMBER(end - state_slack(model, end))), NUMBER(-1), time) : time;
}

static bool read_times(const Scope *scope, const YamlNode *yaml, Trigger *trigger) {
    Model *model = scope->model;
    const YamlNode *list = yaml_as_sequence(model->arena, yaml);
    for (size_t i = 0; i < list->count; i++) {
        const NodeId time =
            unless_in_burn_in(model, read_time(scope, list->items[i], "a time in 'at'"));
        if (time == NODE_NONE) {
            return false;
        }
        if (scope_element(scope) == 0 && graph_is_known(model->graph, time) &&
            !graph_assume(model->graph, time, TRAIT_NONNEGATIVE)) {
            model_warn(model, list->items[i]->place, "",
                       "this time is before the start, %s, so event '%s' does not fire then",
                       timeline_format(&model->time, model->time.burn_in).text, scope->owner->name);
        }
        VECTOR_PUSH(model->arena, trigger->times, time);
    }
    return true;
}

static bool read_period(const Scope *scope, const YamlNode *yaml, Trigger *trigger) {
    Graph *graph = scope->model->graph;
    const YamlNode *every = yaml_get(yaml, "every");
    const YamlNode *start = yaml_get(yaml, "start");
    const YamlNode *until = yaml_get(yaml, "until");
    const Subject subject = {"the period of event", scope->owner, scope_element(scope),
                             every->place};
    NodeId period = checks_finite(scope, &subject, expand_yaml(scope, every, "'every'"));
    period = checks_require(
        scope, &subject, period, LESS(NUMBER(model_duration(scope->model) / MOST_FIRINGS), period),
        ", which is too short", "it can fire at most 10,000,000 times in a run");
    const NodeId begin = NUMBER(scope->model->time.burn_in);
    NodeId first = start ? read_time(scope, start, "'start'") : ADD(begin, period);
    const NodeId last = until ? read_time(scope, until, "'until'") : NUMBER(INFINITY);
    // Firings before the run starts are skipped. The slack keeps those that fall on either end.
    const NodeId slack = NUMBER(1e-9);
    const NodeId skipped =
        UNARY(OP_CEIL, SUBTRACT(DIVIDE(NEGATE(SUBTRACT(first, begin)), period), slack));
    first = GREATEST(ADD(first, MULTIPLY(GREATEST(skipped, NODE_ZERO), period)), begin);
    trigger->first = first;
    trigger->period = period;
    trigger->last_firing = FLOOR(ADD(DIVIDE(SUBTRACT(last, first), period), slack));
    return trigger->last_firing != NODE_NONE;
}

static bool read_trigger(Model *model, const Symbol *symbol, int64_t element, Trigger *trigger,
                         Error *error) {
    const YamlNode *yaml = symbol->yaml;
    Binding bindings[MAX_RANK];
    Scope scope =
        scope_of_element(scope_outermost(model, symbol, CONTEXT_CURRENT, error), element, bindings);
    *trigger = (Trigger){.condition = NODE_NONE, .first = NODE_NONE};
    if (yaml_get(yaml, "when")) {
        trigger->condition =
            graph_truth(model->graph, expand_yaml(&scope, yaml_get(yaml, "when"), "'when'"));
        return trigger->condition != NODE_NONE;
    }
    scope.context = CONTEXT_PARAMETER;
    scope.checks = &model->start_checks;
    return yaml_get(yaml, "at") ? read_times(&scope, yaml_get(yaml, "at"), trigger)
                                : read_period(&scope, yaml, trigger);
}

static bool check_keys(const Symbol *symbol, const char *what, Error *error) {
    const YamlNode *yaml = symbol->yaml;
    if (!yaml_check_keys(
            yaml,
            YAML_WORDS("at", "every", "when", "rows", "start", "until", "once", "set", "move"),
            what, error)) {
        return false;
    }
    if (!!yaml_get(yaml, "at") + !!yaml_get(yaml, "every") + !!yaml_get(yaml, "when") +
            !!yaml_get(yaml, "rows") !=
        1) {
        return error_at(error, symbol->place,
                        "%s needs exactly one of 'at', 'every', 'when' and 'rows'", what);
    }
    if (yaml_get(yaml, "rows") && yaml_get(yaml, "once")) {
        return error_at(error, yaml_get_key(yaml, "once")->place,
                        "'once' does not go with 'rows', each of which happens once");
    }
    for (const char *const *key = YAML_WORDS("start", "until"); *key; key++) {
        if (yaml_get(yaml, *key) && !yaml_get(yaml, "every")) {
            return error_at(error, yaml_get_key(yaml, *key)->place, "'%s' goes with 'every'", *key);
        }
    }
    return yaml_get(yaml, "set") || yaml_get(yaml, "move") ||
           error_at(error, symbol->place, "%s does nothing: it needs 'set' or 'move'", what);
}

static bool read_event(Model *model, Symbol *symbol, Error *error) {
    const YamlNode *once = yaml_get(symbol->yaml, "once");
    Event event = {.symbol = symbol};
    if (!symbol_prepare(model, symbol, error) ||
        !check_keys(symbol, text_format(model->arena, "event '%s'", symbol->name), error) ||
        (once && !yaml_boolean(once, "'once'", &event.once, error))) {
        return false;
    }
    if (yaml_get(symbol->yaml, "rows")) {
        return rows_read(model, symbol, error);
    }
    event.triggers = ARENA_NEW(model->arena, Trigger, symbol->elements);
    for (int64_t element = 0; element < symbol->elements; element++) {
        if (!read_trigger(model, symbol, element, &event.triggers[element], error) ||
            !origin_skip_firings(model, &event, element, error)) {
            return false;
        }
    }
    VECTOR_PUSH(model->arena, model->events, event);
    return true;
}

static size_t count_timers(const Graph *graph, const Trigger *trigger) {
    size_t timers = trigger->first != NODE_NONE;
    for (size_t i = 0; i < trigger->times.count; i++) {
        timers += !time_is_fixed(graph, trigger->times.items[i]);
    }
    return timers;
}

static bool same_times(const Trigger *a, const Trigger *b) {
    bool same = a->first == b->first && a->period == b->period && a->last_firing == b->last_firing;
    for (size_t i = 0; i < a->times.count; i++) {
        same &= a->times.items[i] == b->times.items[i];
    }
    return same;
}

// Instances that fire together have one schedule between them. A list of constants is searched, so
// it is one schedule too, but each time that is drawn or swept has to be looked at.
static void choose_agenda(Model *model) {
    size_t schedules = 0;
    size_t timers = 0;
    for (size_t i = 0; i < model->events.count; i++) {
        const Event *event = &model->events.items[i];
        for (int64_t k = 0; k < event->symbol->elements; k++) {
            const size_t own = count_timers(model->graph, &event->triggers[k]);
            timers += own;
            if (k == 0 || !same_times(&event->triggers[k], &event->triggers[k - 1])) {
                schedules += size_max(own, 1);
            }
        }
    }
    if (schedules > MOST_SCANNED_SCHEDULES) {
        model->agenda = (Agenda){.used = true,
                                 .copies = {.arena = model->arena},
                                 .never_fired = model_add_cell(model, DEPENDS_EPOCH, TRAIT_FINITE),
                                 .timers = timers};
    }
}

// On an agenda, an instance that fires at one time has no cell of its own.
static void add_cells(Model *model, Trigger *trigger) {
    const bool listed = model->agenda.used && trigger->condition == NODE_NONE;
    trigger->pending =
        listed ? NODE_ONE : model_add_cell(model, DEPENDS_SCRATCH, TRAIT_FINITE | TRAIT_BOOLEAN);
    trigger->firings = listed && trigger->times.count == 1
                           ? model->agenda.never_fired
                           : model_add_cell(model, DEPENDS_EPOCH, TRAIT_FINITE);
    if (trigger->condition == NODE_NONE) {
        return;
    }
    trigger->held = model_add_cell(model, DEPENDS_EPOCH, TRAIT_FINITE | TRAIT_BOOLEAN);
    if (model->origin) {
        VECTOR_PUSH(model->arena, model->start,
                    (Assignment){model_cell_index(model, trigger->held), trigger->held_before});
        VECTOR_PUSH(model->arena, model->start,
                    (Assignment){model_cell_index(model, trigger->firings), trigger->fired_before});
    }
}

bool events_read(Model *model, Error *error) {
    if (!model_each_symbol(model, SYMBOL_EVENT, read_event, error)) {
        return false;
    }
    choose_agenda(model);
    const NodeId first_node = (NodeId)model->graph->nodes.count;
    for (size_t i = 0; i < model->events.count; i++) {
        Event *event = &model->events.items[i];
        for (int64_t k = 0; k < event->symbol->elements; k++) {
            add_cells(model, &event->triggers[k]);
        }
        if (!effects_read(model, event, error)) {
            return false;
        }
    }
    if (model->agenda.used) {
        model->agenda.first_node = first_node;
        model->agenda.end_node = (NodeId)model->graph->nodes.count;
    }
    return true;
}
