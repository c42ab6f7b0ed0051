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
#include "model/reproduction/gradient.h"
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

// What the channels do.

typedef struct {
    int cell, state; // the state is -1 for the uninfected
    NodeId count;
} Party;

// Whom a channel takes and gives, in the order in which they are written.
typedef struct {
    VECTOR(Party) taken, given;
    int susceptible; // the first uninfected cell that it takes from, or -1
    NodeId share;    // of the ends of a stay, or NODE_NONE if it does not end one
} Exchange;

static Exchange exchange_of(Lineariser *lineariser, const Channel *channel, NodeId share) {
    const Model *model = lineariser->model;
    Exchange exchange = {.susceptible = -1, .share = share};
    for (size_t i = 0; i < channel->changes.count; i++) {
        Change change = channel->changes.items[i];
        const int state = place_of(lineariser->infected, change.cell);
        // One who goes straight back changes no count, but ends one stay and starts another.
        if (share != NODE_NONE && state >= 0 && change.cell == channel->source &&
            change.change >= 0) {
            VECTOR_PUSH(model->arena, exchange.taken, (Party){change.cell, state, NODE_ONE});
            change.change++;
        }
        const Party party = {change.cell, state, graph_literal(model->graph, abs(change.change))};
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
    return DIVIDE(substitute(&lineariser->filled, rate), substitute(&lineariser->filled, count));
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

static void add_channel(Lineariser *lineariser, const Channel *channel, const Exchange *exchange) {
    Graph *graph = lineariser->model->graph;
    Infected *infected = lineariser->infected;
    InfectedState *states = infected->states.items;
    const bool ends_stay = exchange->share != NODE_NONE;
    const NodeId rate =
        substitute(&lineariser->to_cells, ends_stay ? exchange->share : channel->rate);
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
            if (!ends_stay && earlier >= 0 && lineariser->model->stays &&
                stays_find(lineariser->model, given.cell) >= 0 &&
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

static bool gives_infected(const Exchange *exchange) {
    return exchange->given.count > 0 && exchange->given.items[0].state >= 0;
}

// Whether a channel takes the unlisted into a listed state.
static bool is_entry(const Exchange *exchange) {
    return exchange->susceptible >= 0 && gives_infected(exchange);
}

// Whether an entry goes at a pace that no other count affects, as a relapse does.
static bool is_progression(Lineariser *lineariser, const Channel *channel,
                           const Exchange *exchange) {
    const Model *model = lineariser->model;
    const NodeId rate = substitute(&lineariser->to_cells, channel->rate);
    if (gradient_of(lineariser, rate).terms.count > 0) {
        return false;
    }
    Substitution alone = substitution_create(model->graph, DEPENDS_STATE);
    substitution_add(&alone, model->cells.items[exchange->susceptible], NODE_ONE);
    return exchange->share != NODE_NONE ||
           !graph_depends(model->graph, substitute(&alone, rate), DEPENDS_STATE);
}

// By cell: whether it is neither listed nor susceptible, but the infected feed it.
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
    for (size_t i = 0; i < model->channels.count; i++) {
        if (is_entry(&exchanges[i]) && suspects[exchanges[i].susceptible]) {
            suspects[exchanges[i].susceptible] =
                is_progression(lineariser, &model->channels.items[i], &exchanges[i]);
        }
    }
    return suspects;
}

// The last of the suspects that a gradient rises with, or NULL.
static const Symbol *suspect_in(Gradient gradient, const Infected *listed, const Infected *wider) {
    const int64_t last =
        gradient.terms.count > 0 ? gradient.terms.items[gradient.terms.count - 1].position : -1;
    return last >= (int64_t)listed->states.count ? wider->states.items[last].symbol : NULL;
}

// Lists the suspects too. One of them is omitted if its members go on to a listed state, if it
// feeds a listed continuous state, or if a new infection is 0 without them all and rises with it.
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
    Lineariser *trial = lineariser_create(model, &wider);
    const Symbol *omitted = NULL;
    for (size_t i = 0; !omitted && i < model->channels.count; i++) {
        const Channel *channel = &model->channels.items[i];
        const Exchange *exchange = &exchanges[i];
        const int source = is_entry(exchange) ? place_of(&wider, exchange->susceptible) : -1;
        if (source >= 0) {
            omitted = is_progression(lineariser, channel, exchange)
                          ? wider.states.items[source].symbol
                          : NULL;
        } else if (is_entry(exchange) || (exchange->taken.count == 0 && gives_infected(exchange))) {
            const Gradient gradient =
                gradient_of(trial, substitute(&trial->to_cells, channel->rate));
            omitted = gradient.vanishes ? suspect_in(gradient, listed, &wider) : NULL;
        }
    }
    for (size_t i = 0; !omitted && i < model->continuous_states.count; i++) {
        const ContinuousState *state = &model->continuous_states.items[i];
        if (place_of(listed, model_cell_index(model, state->cell)) >= 0) {
            omitted = suspect_in(gradient_of(trial, state->change), listed, &wider);
        }
    }
    return omitted;
}

void infected_linearise(Model *model) {
    Infected *infected = model->infected;
    if (infected->is_linear) {
        return;
    }
    infected->is_linear = true;
    Lineariser *lineariser = lineariser_create(model, infected);
    for (size_t i = 0; i < model->continuous_states.count; i++) {
        add_continuous(lineariser, &model->continuous_states.items[i]);
    }
    const NodeId *shares = find_shares(model);
    Exchange *exchanges = ARENA_NEW(model->arena, Exchange, model->channels.count);
    for (size_t i = 0; i < model->channels.count; i++) {
        exchanges[i] = exchange_of(lineariser, &model->channels.items[i], shares[i]);
    }
    find_hosts(lineariser, exchanges);
    for (size_t i = 0; i < model->channels.count; i++) {
        add_channel(lineariser, &model->channels.items[i], &exchanges[i]);
    }
    infected->omitted = find_omitted(lineariser, exchanges);
}
