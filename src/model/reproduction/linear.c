// Reads `infected`, and sorts what the channels do to those states into F and V.
//
// A transition that takes an uninfected individual and gives an infected one is a new infection.
// One that takes only infected individuals moves each of them to the compartment that stands in the
// same place in its `to`, and whoever else it gives is a new infection too. But an infected state
// that no host is ever in, such as a pathogen in water, is a reservoir: shedding into it is part of
// V, so that one generation leads from host to host.
#include "model/reproduction/linear.h"

#include <stdlib.h>

#include "expr/algebra.h"
#include "expr/build.h"
#include "model/stay.h"

static void add_element(Model *model, Infected *infected, const Symbol *symbol, int64_t element) {
    const StageChain own = {.first_cell = symbol->first_cell + (int)element, .stages = 1};
    const StageChain *chain = symbol->chains ? &symbol->chains[element] : &own;
    for (int cell = chain->first_cell; cell < chain->first_cell + chain->stages; cell++) {
        if (infected->places[cell] < 0) {
            infected->places[cell] = (int)infected->states.count;
            VECTOR_PUSH(model->arena, infected->states,
                        (InfectedState){symbol, element, cell, .susceptible = -1});
        }
    }
}

static bool read_item(Model *model, const YamlNode *yaml, Error *error) {
    const Scope scope = scope_outermost(model, NULL, CONTEXT_PARAMETER, error);
    const Syntax *name = names_parse(&scope, yaml, "an item of 'infected'");
    if (!name) {
        return false;
    }
    Symbol *symbol = name->kind == SYNTAX_NAME ? scope_symbol(&scope, name->name) : NULL;
    if (!symbol || (symbol->kind != SYMBOL_COMPARTMENT && !symbol->equation)) {
        error_record(error, STATUS_INPUT, yaml->place,
                     "'%s' is not a compartment or a continuous state", yaml->text);
        return error_hint(error, "list those that carry the infection, as in infected: [E, I]");
    }
    const bool is_whole = syntax_is_bare(name);
    const int64_t first = is_whole ? 0 : elements_locate(&scope, name, symbol);
    if (first == ELEMENT_OUTSIDE) {
        return error_at(error, yaml->place, "this is outside the dimensions of '%s'", symbol->name);
    }
    for (int64_t i = first; first >= 0 && i < (is_whole ? symbol->elements : first + 1); i++) {
        add_element(model, model->infected, symbol, i);
    }
    return first >= 0;
}

bool infected_read(Model *model, Error *error) {
    const YamlNode *yaml = yaml_get(model->root, "infected");
    if (!yaml) {
        return true;
    }
    Infected *infected = model->infected = ARENA_NEW(model->arena, Infected, 1);
    infected->cells = model->cells.count;
    infected->places = ARENA_NEW(model->arena, int, infected->cells);
    for (size_t cell = 0; cell < infected->cells; cell++) {
        infected->places[cell] = -1;
    }
    const YamlNode *items = yaml_as_sequence(model->arena, yaml);
    for (size_t i = 0; i < items->count; i++) {
        if (!read_item(model, items->items[i], error)) {
            return false;
        }
    }
    return items->count > 0 || error_at(error, yaml_get_key(model->root, "infected")->place,
                                        "'infected' lists no compartment");
}

// Gradients by the infected states, in forward mode. In a product that is 0 without the infected,
// such as I (N - I) / N, only the factor that makes it so is differentiated. So is a dividend
// alone. The others, the population among them, keep their present values.

typedef struct {
    VECTOR(Term) terms; // by rising state, which is the position; the weights are not used
    bool vanishes;      // the expression is 0 where nobody is infected
} Gradient;

typedef struct {
    Model *model;
    Infected *infected;
    Substitution to_cells; // takes a plan's paths out of the rates again
    Map known;
    VECTOR(Gradient) gradients;
    bool *is_host; // by symbol
} Lineariser;

static int place_of(const Infected *infected, int cell) {
    return (size_t)cell < infected->cells ? infected->places[cell] : -1;
}

static Gradient gradient_of(Lineariser *lineariser, NodeId id);

static NodeId partial_of(Graph *graph, NodeId id, int index) {
    const Node node = *graph_node(graph, id);
    if (node.op == OP_ADD || node.op == OP_SUM) {
        return NODE_ONE;
    }
    if (node.op == OP_MULTIPLY || node.op == OP_DOT) {
        return graph_operand(graph, id, index ^ 1);
    }
    const NodeId operand = graph_operand(graph, id, index);
    Substitution derivative = derivative_create(graph);
    for (int i = 0; i < node.count; i++) {
        const NodeId other = graph_operand(graph, id, i);
        substitution_add(&derivative, other, other == operand ? NODE_ONE : NODE_ZERO);
    }
    return substitute(&derivative, id);
}

static bool vanishes(Op op, const Gradient *operands, int count) {
    bool all = true;
    for (int i = op == OP_IF; i < count; i += op == OP_MULTIPLY || op == OP_DOT ? 2 : 1) {
        all &= operands[i].vanishes ||
               ((op == OP_MULTIPLY || op == OP_DOT) && operands[i + 1].vanishes);
    }
    if (op == OP_DIVIDE || op == OP_POW) {
        return operands[0].vanishes;
    }
    return all && op != OP_EXP && op != OP_COS && op != OP_DIVISOR && !op_is_logical(op);
}

static bool is_held(Op op, const Gradient *operands, int index) {
    const bool is_factor = op == OP_MULTIPLY || op == OP_DOT;
    return (op == OP_DIVIDE && index == 1) ||
           (is_factor && !operands[index].vanishes && operands[index ^ 1].vanishes);
}

static int compare_terms(const void *left, const void *right) {
    const Term *a = left;
    const Term *b = right;
    return a->position != b->position ? (int)(a->position - b->position) : a->weight - b->weight;
}

static Gradient gradient_of_operation(Lineariser *lineariser, NodeId id) {
    Graph *graph = lineariser->model->graph;
    const Node node = *graph_node(graph, id);
    Gradient *operands = ARENA_NEW(graph->arena, Gradient, node.count);
    for (int i = 0; i < node.count; i++) {
        operands[i] = gradient_of(lineariser, graph_operand(graph, id, i));
    }
    for (int i = 0; i < node.count; i++) {
        lineariser->infected->work += operands[i].terms.count;
    }
    if (lineariser->infected->work > INFECTED_MOST_WORK) {
        return (Gradient){0};
    }
    Terms all = {0}; // the weight is the number of the operand, which fixes the order of a sum
    for (int i = 0; i < node.count; i++) {
        const bool counts = operands[i].terms.count > 0 && !is_held(node.op, operands, i);
        const NodeId partial = counts ? partial_of(graph, id, i) : NODE_ZERO;
        for (size_t k = 0; partial != NODE_ZERO && k < operands[i].terms.count; k++) {
            const Term term = operands[i].terms.items[k];
            VECTOR_PUSH(graph->arena, all, (Term){term.position, i, MULTIPLY(partial, term.value)});
        }
    }
    if (all.count > 1) {
        qsort(all.items, all.count, sizeof(Term), compare_terms);
    }
    Gradient gradient = {{.items = all.items}, vanishes(node.op, operands, node.count)};
    for (size_t i = 0; i < all.count; i++) {
        Term *last = gradient.terms.count > 0 ? &all.items[gradient.terms.count - 1] : NULL;
        if (last && last->position == all.items[i].position) {
            last->value = ADD(last->value, all.items[i].value);
        } else {
            all.items[gradient.terms.count++] = all.items[i];
        }
    }
    return gradient;
}

static Gradient gradient_of(Lineariser *lineariser, NodeId id) {
    Graph *graph = lineariser->model->graph;
    if (!graph_depends(graph, id, DEPENDS_STATE)) {
        return (Gradient){.vanishes = id == NODE_ZERO};
    }
    const int known = map_get(&lineariser->known, &id, sizeof id);
    if (known != MAP_ABSENT && lineariser->gradients.items) {
        return lineariser->gradients.items[known];
    }
    Gradient gradient = {0};
    if (graph_node(graph, id)->op != OP_CELL) {
        gradient = gradient_of_operation(lineariser, id);
    } else if (place_of(lineariser->infected, graph_node(graph, id)->tag) >= 0) {
        const int state = place_of(lineariser->infected, graph_node(graph, id)->tag);
        VECTOR_PUSH(graph->arena, gradient.terms, (Term){state, NODE_ONE, NODE_ONE});
        gradient.vanishes = true;
    }
    map_put(&lineariser->known, &id, sizeof id, (int)lineariser->gradients.count);
    VECTOR_PUSH(graph->arena, lineariser->gradients, gradient);
    return gradient;
}

// What the channels do.

typedef struct {
    int cell, state; // the state is -1 for the uninfected
    NodeId count;
} Party;

// Whom a channel takes and gives, in the order in which they are written.
typedef struct {
    VECTOR(Party) taken, given;
    int susceptible; // the first uninfected cell that it takes from, or -1
} Exchange;

static Exchange exchange_of(Lineariser *lineariser, const Channel *channel) {
    const Model *model = lineariser->model;
    Exchange exchange = {.susceptible = -1};
    for (size_t i = 0; i < channel->changes.count; i++) {
        const Change change = channel->changes.items[i];
        const Party party = {change.cell, place_of(lineariser->infected, change.cell),
                             graph_literal(model->graph, abs(change.change))};
        if (!model_is_headcount(model, change.cell) || change.change == 0) {
            continue;
        }
        if (change.change > 0) {
            VECTOR_PUSH(model->arena, exchange.given, party);
            continue;
        }
        VECTOR_PUSH(model->arena, exchange.taken, party);
        if (party.state < 0 && exchange.susceptible < 0) {
            exchange.susceptible = change.cell;
        }
    }
    for (size_t i = 0; i < channel->arrivals.count; i++) {
        const Arrival *arrival = &channel->arrivals.items[i];
        VECTOR_PUSH(model->arena, exchange.given,
                    (Party){arrival->cell, place_of(lineariser->infected, arrival->cell),
                            substitute(&lineariser->to_cells, arrival->mean)});
    }
    return exchange;
}

// The state that the individual at this place among those given was in, or -1 if it is new.
static int earlier_state(const Exchange *exchange, size_t place) {
    const bool goes_on = exchange->susceptible < 0 && place < exchange->taken.count &&
                         exchange->given.items[place].count == NODE_ONE &&
                         exchange->taken.items[place].count == NODE_ONE;
    return goes_on ? exchange->taken.items[place].state : -1;
}

// Follows one individual on, or back. Returns whether anything was learnt.
static bool trace_host(Lineariser *lineariser, InfectedState *from, InfectedState *to) {
    bool *a = &lineariser->is_host[from->symbol->id];
    bool *b = &lineariser->is_host[to->symbol->id];
    const bool is_journey = from->symbol == to->symbol && from->element != to->element;
    const bool inherits = to->susceptible < 0 && from->susceptible >= 0 && !is_journey;
    const bool spreads = *a != *b;
    to->susceptible = inherits ? from->susceptible : to->susceptible;
    *a = *b = *a || *b;
    return inherits || spreads;
}

// Where nobody is susceptible, as in a branching process, every compartment holds hosts.
static void find_hosts(Lineariser *lineariser, const Exchange *exchanges) {
    const Model *model = lineariser->model;
    InfectedState *states = lineariser->infected->states.items;
    bool has_susceptible = false;
    for (bool learnt = true; learnt;) {
        learnt = false;
        for (const Exchange *at = exchanges; at < exchanges + model->channels.count; at++) {
            for (size_t i = 0; i < at->given.count; i++) {
                InfectedState *to =
                    at->given.items[i].state < 0 ? NULL : &states[at->given.items[i].state];
                if (to && at->susceptible >= 0 && to->susceptible < 0) {
                    to->susceptible = at->susceptible;
                    lineariser->is_host[to->symbol->id] = has_susceptible = learnt = true;
                } else if (to && earlier_state(at, i) >= 0) {
                    learnt |= trace_host(lineariser, &states[earlier_state(at, i)], to);
                }
            }
        }
    }
    for (size_t i = 0; !has_susceptible && i < model->symbols.count; i++) {
        lineariser->is_host[i] = true;
    }
}

static NodeId fill_state(Substitution *substitution, NodeId id) {
    Graph *graph = substitution->graph;
    const Node *node = graph_node(graph, id);
    return node->op == OP_CELL && place_of(substitution->context, node->tag) >= 0
               ? GREATEST(id, NUMBER(1e-12))
               : NODE_NONE;
}

// The rate for each individual in a state. If nobody is there, it is the limit for a few.
static NodeId hazard_of(Lineariser *lineariser, NodeId rate, int state) {
    Graph *graph = lineariser->model->graph;
    const NodeId count =
        lineariser->model->cells.items[lineariser->infected->states.items[state].cell];
    const Gradient gradient = gradient_of(lineariser, rate);
    if (gradient.vanishes && gradient.terms.count == 1 &&
        gradient.terms.items[0].position == state &&
        !graph_depends(graph, gradient.terms.items[0].value, DEPENDS_STATE)) {
        return gradient.terms.items[0].value;
    }
    Substitution filled = substitution_create(graph, DEPENDS_STATE);
    filled.replace = fill_state;
    filled.context = lineariser->infected;
    return DIVIDE(substitute(&filled, rate), substitute(&filled, count));
}

// The infected never prevent an infection, though they may make a rate lower.
static void add_flux(Graph *graph, Fluxes *fluxes, Flux flux) {
    if (!graph_has(graph, flux.value, TRAIT_NONNEGATIVE)) {
        flux.value = GREATEST(flux.value, NODE_ZERO);
    }
    if (flux.value != NODE_ZERO) {
        VECTOR_PUSH(graph->arena, *fluxes, flux);
    }
}

// `share` is that of a stay's branch, or NODE_NONE if the channel does not end a stay.
static void add_channel(Lineariser *lineariser, const Channel *channel, const Exchange *exchange,
                        NodeId share) {
    Graph *graph = lineariser->model->graph;
    Infected *infected = lineariser->infected;
    InfectedState *states = infected->states.items;
    const bool ends_stay = share != NODE_NONE;
    const NodeId rate = substitute(&lineariser->to_cells, ends_stay ? share : channel->rate);
    for (size_t i = 0; !ends_stay && i < exchange->taken.count; i++) {
        const Party taken = exchange->taken.items[i];
        if (taken.state >= 0) {
            states[taken.state].leaving =
                ADD(states[taken.state].leaving,
                    MULTIPLY(taken.count, hazard_of(lineariser, rate, taken.state)));
        }
    }
    for (size_t i = 0; i < exchange->given.count; i++) {
        const Party given = exchange->given.items[i];
        if (given.state < 0) {
            continue;
        }
        const int earlier = earlier_state(exchange, i);
        const bool is_new = earlier < 0 && lineariser->is_host[states[given.state].symbol->id];
        Fluxes *fluxes = ends_stay ? (is_new ? &infected->begun_at_ends : &infected->at_ends)
                                   : (is_new ? &infected->infections : &infected->transfers);
        const bool has_cause = exchange->susceptible < 0 && exchange->taken.count > 0;
        if (has_cause) {
            const int cause = earlier < 0 ? exchange->taken.items[0].state : earlier;
            const NodeId hazard = ends_stay ? rate : hazard_of(lineariser, rate, cause);
            add_flux(graph, fluxes, (Flux){given.state, cause, MULTIPLY(given.count, hazard)});
            if (!ends_stay && earlier >= 0 &&
                states[earlier].symbol == states[given.state].symbol) {
                states[earlier].moving = ADD(states[earlier].moving, hazard);
            }
        }
        const Gradient gradient = has_cause ? (Gradient){0} : gradient_of(lineariser, rate);
        for (size_t k = 0; !ends_stay && k < gradient.terms.count; k++) {
            const Term term = gradient.terms.items[k];
            add_flux(graph, fluxes,
                     (Flux){given.state, (int)term.position, MULTIPLY(given.count, term.value)});
        }
    }
}

static void add_continuous(Lineariser *lineariser, const ContinuousState *state) {
    Graph *graph = lineariser->model->graph;
    Infected *infected = lineariser->infected;
    const int row = place_of(infected, model_cell_index(lineariser->model, state->cell));
    const Gradient gradient = row < 0 ? (Gradient){0} : gradient_of(lineariser, state->change);
    for (size_t k = 0; k < gradient.terms.count; k++) {
        const Term term = gradient.terms.items[k];
        if (term.position == row) {
            infected->states.items[row].leaving = NEGATE(term.value);
        } else {
            add_flux(graph, &infected->transfers, (Flux){row, (int)term.position, term.value});
        }
    }
}

// By channel, its share of the ends of a stay, or NODE_NONE.
static NodeId *find_shares(const Model *model) {
    NodeId *shares = ARENA_NEW(model->arena, NodeId, model->channels.count);
    for (size_t i = 0; i < model->channels.count; i++) {
        shares[i] = NODE_NONE;
    }
    for (size_t i = 0; model->stays && i < model->stays->list.count; i++) {
        const Stay *stay = &model->stays->list.items[i];
        for (size_t k = 0; k < stay->exits.count; k++) {
            shares[stay->exits.items[k].channel] = stay->exits.items[k].share;
        }
    }
    return shares;
}

// What the list leaves out.

// By cell: whether it is not listed, but the infected feed it.
static bool *find_suspects(Lineariser *lineariser, const Exchange *exchanges) {
    const Model *model = lineariser->model;
    bool *suspects = ARENA_NEW(model->arena, bool, model->cells.count);
    for (size_t i = 0; i < model->channels.count; i++) {
        const NodeId rate = substitute(&lineariser->to_cells, model->channels.items[i].rate);
        const Exchange *exchange = &exchanges[i];
        const bool is_fed = (exchange->taken.count > 0 && exchange->susceptible < 0) ||
                            gradient_of(lineariser, rate).terms.count > 0;
        for (size_t k = 0; is_fed && k < exchange->given.count; k++) {
            suspects[exchange->given.items[k].cell] = exchange->given.items[k].state < 0;
        }
    }
    for (size_t i = 0; i < model->continuous_states.count; i++) {
        const ContinuousState *state = &model->continuous_states.items[i];
        const int cell = model_cell_index(model, state->cell);
        suspects[cell] = place_of(lineariser->infected, cell) < 0 &&
                         gradient_of(lineariser, state->change).terms.count > 0;
    }
    for (size_t i = 0; i < lineariser->infected->states.count; i++) {
        const int susceptible = lineariser->infected->states.items[i].susceptible;
        suspects[susceptible < 0 ? 0 : susceptible] = false;
    }
    return suspects;
}

// Lists the suspects too, and looks for a new infection that is 0 without them all, and rises with
// one of them.
static const Symbol *find_omitted(Lineariser *lineariser, const Exchange *exchanges) {
    Model *model = lineariser->model;
    const Infected *listed = lineariser->infected;
    const bool *suspects = find_suspects(lineariser, exchanges);
    Infected wider = {.cells = listed->cells,
                      .places =
                          arena_copy(model->arena, listed->places, listed->cells, sizeof(int))};
    VECTOR_APPEND(model->arena, wider.states, listed->states);
    for (size_t i = 0; i < model->symbols.count; i++) {
        const Symbol *symbol = model->symbols.items[i];
        for (int64_t k = 0; (symbol->chains || symbol->equation) && k < symbol->elements; k++) {
            if (suspects[symbol->chains ? symbol->chains[k].first_cell : symbol->first_cell + k]) {
                add_element(model, &wider, symbol, k);
            }
        }
    }
    Lineariser trial = {model, &wider, .known = {.arena = model->arena}};
    for (size_t i = 0; i < model->channels.count; i++) {
        const Exchange *exchange = &exchanges[i];
        if (exchange->susceptible < 0 || exchange->given.count == 0 ||
            exchange->given.items[0].state < 0) {
            continue;
        }
        const Gradient gradient =
            gradient_of(&trial, substitute(&lineariser->to_cells, model->channels.items[i].rate));
        const int64_t last =
            gradient.terms.count > 0 ? gradient.terms.items[gradient.terms.count - 1].position : -1;
        if (gradient.vanishes && last >= (int64_t)listed->states.count &&
            wider.states.items[last].cell != exchange->susceptible) {
            return wider.states.items[last].symbol;
        }
    }
    return NULL;
}

void infected_linearise(Model *model) {
    Infected *infected = model->infected;
    if (infected->is_linear) {
        return;
    }
    infected->is_linear = true;
    Lineariser lineariser = {model, infected, substitution_create(model->graph, ~0U),
                             .known = {.arena = model->arena},
                             .is_host = ARENA_NEW(model->arena, bool, model->symbols.count)};
    for (size_t i = 0; i < model->continuous_states.count; i++) {
        const ContinuousState *state = &model->continuous_states.items[i];
        substitution_add(&lineariser.to_cells, state->path, state->cell);
        add_continuous(&lineariser, state);
    }
    lineariser.to_cells.within = model->continuous_states.count > 0 ? ~(unsigned)DEPENDS_START : 0;
    Exchange *exchanges = ARENA_NEW(model->arena, Exchange, model->channels.count);
    for (size_t i = 0; i < model->channels.count; i++) {
        exchanges[i] = exchange_of(&lineariser, &model->channels.items[i]);
    }
    find_hosts(&lineariser, exchanges);
    const NodeId *shares = find_shares(model);
    for (size_t i = 0; i < model->channels.count; i++) {
        add_channel(&lineariser, &model->channels.items[i], &exchanges[i], shares[i]);
    }
    infected->omitted = find_omitted(&lineariser, exchanges);
}
