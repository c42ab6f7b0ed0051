// Turns each transition into channels: one for each instance, branch and choice of stages. A
// `duration` with n stages is a chain of n exponential stays, each left at n over the mean (the
// linear chain trick). Any other transition takes from each stage in proportion to those who are in
// it. A channel whose rate is plainly 0 is left out.
#include "expr/algebra.h"
#include "expr/build.h"
#include "model/read/stays.h"

enum { MAX_STAGED_TAKEN = 8 };

static const double SHARE_TOLERANCE = 1e-9;

typedef struct {
    Transition transition;
    bool warned;
    NodeId *shares;
} Lowering;

// One branch of one instance, on its way to becoming channels.
typedef struct {
    const Scope *scope;
    Channel channel;    // all but its rate and changes
    Endpoints from, to; // less the individuals that are on both sides
    NodeId share;
    // The individuals that it takes from staged compartments, and the stage chosen for each.
    const Endpoint *taken[MAX_STAGED_TAKEN];
    int stages[MAX_STAGED_TAKEN];
    size_t taken_count;
} Draft;

static void add_change(Arena *arena, Channel *channel, int cell, int change) {
    if (change < 0 && channel->source < 0) {
        channel->source = cell;
    }
    for (size_t i = 0; i < channel->changes.count; i++) {
        if (channel->changes.items[i].cell == cell) {
            channel->changes.items[i].change += change;
            return;
        }
    }
    if (change != 0) {
        VECTOR_PUSH(arena, channel->changes, (Change){cell, change});
    }
}

static bool refuse_too_many(const Scope *scope) {
    error_record(scope->error, STATUS_INPUT, scope->owner->place,
                 "the transitions have more than %s instances, with their strata and stages",
                 text_count(MODEL_MAX_CHANNELS).text);
    return error_hint(scope->error, "if most rates are zero, multiply them by a sparse table: one "
                                    "that lists only the others, with 'default: 0'");
}

static bool push_channel(const Scope *scope, const Channel *channel) {
    Model *model = scope->model;
    if (model->channels.count == MODEL_MAX_CHANNELS) {
        return refuse_too_many(scope);
    }
    if (channel->rate != NODE_ZERO) {
        VECTOR_PUSH(model->arena, model->channels, *channel);
    }
    return true;
}

// With `keep_stages`, one who arrives in another stratum of the same compartment keeps the stage.
static bool add_channel(const Draft *draft, NodeId rate, bool keep_stages) {
    Arena *arena = draft->scope->model->arena;
    Graph *graph = draft->scope->model->graph;
    Channel channel = draft->channel;
    channel.rate = MULTIPLY(rate, draft->share);
    for (size_t i = 0, next = 0; i < draft->from.count; i++) {
        const Endpoint *member = &draft->from.members[i];
        for (; next < draft->taken_count && draft->taken[next] == member; next++) {
            add_change(arena, &channel, member->chain->first_cell + draft->stages[next], -1);
        }
        if (member->chain->stages == 1) {
            add_change(arena, &channel, member->chain->first_cell, -member->count);
        }
    }
    bool placed[MAX_STAGED_TAKEN] = {0};
    for (size_t i = 0; i < draft->to.count; i++) {
        const Endpoint *member = &draft->to.members[i];
        int left = member->count;
        for (size_t k = 0; keep_stages && left > 0 && k < draft->taken_count; k++) {
            if (!placed[k] && draft->taken[k]->symbol == member->symbol) {
                const int last = member->chain->stages - 1;
                const int stage = draft->stages[k] < last ? draft->stages[k] : last;
                add_change(arena, &channel, member->chain->first_cell + stage, 1);
                placed[k] = true;
                left--;
            }
        }
        add_change(arena, &channel, member->chain->first_cell, left);
    }
    return push_channel(draft->scope, &channel);
}

// Picks a stage for each individual taken, in proportion to those still there.
static bool choose_stages(Draft *draft, size_t chosen, NodeId rate, bool per_capita) {
    if (chosen == draft->taken_count) {
        return add_channel(draft, rate, true);
    }
    const Model *model = draft->scope->model;
    Graph *graph = model->graph;
    const StageChain *chain = draft->taken[chosen]->chain;
    const bool whole = model_cell_is_whole(model, chain->first_cell);
    for (int stage = 0; stage < chain->stages; stage++) {
        int gone = 0;
        int gone_here = 0;
        for (size_t i = 0; i < chosen && whole; i++) {
            gone += draft->taken[i]->chain == chain;
            gone_here += draft->taken[i]->chain == chain && draft->stages[i] == stage;
        }
        NodeId weight = model->cells.items[chain->first_cell + stage];
        weight = gone_here ? GREATEST(SUBTRACT(weight, NUMBER(gone_here)), NODE_ZERO) : weight;
        if (!per_capita) {
            weight = algebra_quotient(graph, weight, SUBTRACT(chain->total, NUMBER(gone)), true);
        }
        // What flows into an empty compartment is taken from the first stage, where it arrives.
        if (!per_capita && stage == 0 && !whole) {
            weight = IF(chain->total, weight, NODE_ONE);
        }
        draft->stages[chosen] = stage;
        if (!choose_stages(draft, chosen + 1, MULTIPLY(rate, weight), per_capita)) {
            return false;
        }
    }
    return true;
}

static bool add_immediate(Draft *draft, NodeId speed, bool per_capita) {
    Graph *graph = draft->scope->model->graph;
    for (size_t i = 0; i < draft->from.count; i++) {
        Endpoint *member = &draft->from.members[i];
        for (size_t k = 0; k < draft->to.count; k++) {
            Endpoint *twin = &draft->to.members[k];
            const int fewer = member->count < twin->count ? member->count : twin->count;
            member->count -= twin->chain == member->chain ? fewer : 0;
            twin->count -= twin->chain == member->chain ? fewer : 0;
        }
        for (int k = 0; member->chain->stages > 1 && k < member->count; k++) {
            if (draft->taken_count == MAX_STAGED_TAKEN) {
                return error_at(draft->scope->error, draft->scope->owner->place,
                                "a transition can take at most %d individuals from compartments "
                                "with stages",
                                MAX_STAGED_TAKEN);
            }
            draft->taken[draft->taken_count++] = member;
        }
    }
    double choices = 1;
    for (size_t i = 0; i < draft->taken_count; i++) {
        choices *= draft->taken[i]->chain->stages;
    }
    if (choices > MODEL_MAX_CHANNELS) {
        return refuse_too_many(draft->scope);
    }
    if (per_capita && draft->taken_count == 0) {
        speed = MULTIPLY(speed, draft->from.members[0].chain->total);
    }
    return choose_stages(draft, 0, speed, per_capita);
}

// `speed` is the rate at which one individual leaves a stage.
static bool add_timed(Draft *draft, NodeId speed, bool with_passages) {
    const Model *model = draft->scope->model;
    Graph *graph = model->graph;
    const StageChain *chain = draft->from.members[0].chain;
    const int last = chain->first_cell + chain->stages - 1;
    for (int cell = chain->first_cell; with_passages && cell < last; cell++) {
        Channel passage = draft->channel;
        passage.branch = -1;
        passage.arrivals.count = 0;
        passage.rate = MULTIPLY(speed, model->cells.items[cell]);
        add_change(model->arena, &passage, cell, -1);
        add_change(model->arena, &passage, cell + 1, 1);
        if (!push_channel(draft->scope, &passage)) {
            return false;
        }
    }
    draft->taken[0] = &draft->from.members[0];
    draft->stages[0] = chain->stages - 1;
    draft->taken_count = chain->stages > 1;
    return add_channel(draft, MULTIPLY(speed, model->cells.items[last]), false);
}

// The method says when a stay ends: see model/stay.h.
static bool add_stay_exit(Draft *draft, NodeId flow) {
    VECTOR_PUSH(draft->scope->model->arena, draft->channel.needs,
                (Need){draft->from.members[0].chain->total, 1});
    return add_channel(draft, flow, false);
}

static bool check_share(const Scope *scope, NodeId share, Place place) {
    Graph *graph = scope->model->graph;
    if (!graph_is_known(graph, share)) {
        return true;
    }
    const Violation violation = checks_examine(scope, AT_MOST(NUMBER(-SHARE_TOLERANCE), share));
    if (violation.found) {
        expand_fail(scope, place, "", "this share is %s, not between 0 and 1",
                    text_number(graph_value_at(graph, share, violation.point)).text);
        checks_blame(scope, violation);
    }
    return !violation.found;
}

// Sets `sum` if it is for the replicas to check.
static bool expand_shares(const Scope *scope, const Lowering *lowering, NodeId *sum) {
    Graph *graph = scope->model->graph;
    const Place place = yaml_get(scope->owner->yaml, "to")->place;
    NodeId total = NODE_ZERO;
    for (size_t i = 0; i < lowering->transition.branches.count; i++) {
        const Syntax *syntax = lowering->transition.branches.items[i].share;
        const NodeId share = expand_exactly(scope, syntax);
        if (share == NODE_NONE) {
            return false;
        }
        if (!check_share(scope, share, syntax->place)) {
            return false;
        }
        // 1 - 0.9 - 0.1 is a hair below 0.
        lowering->shares[i] =
            graph_has(graph, share, TRAIT_NONNEGATIVE) ? share : GREATEST(share, NODE_ZERO);
        total = ADD(total, lowering->shares[i]);
    }
    if (!graph_is_known(graph, total)) {
        *sum = total;
        return true;
    }
    const NodeId excess = UNARY(OP_ABS, SUBTRACT(total, NODE_ONE));
    const Violation violation = checks_examine(scope, AT_MOST(excess, NUMBER(SHARE_TOLERANCE)));
    if (violation.found) {
        expand_fail(scope, place, "", "the shares of %s sum to %.12g, not to 1",
                    symbol_element_name(graph->arena, scope->owner, scope_element(scope)),
                    graph_value_at(graph, total, violation.point));
        checks_blame(scope, violation);
    }
    return !violation.found;
}

static void warn_of_speed(const Scope *scope, Lowering *lowering, NodeId speed,
                          const Endpoint *source) {
    Model *model = scope->model;
    const Transition *transition = &lowering->transition;
    const char *name = source->symbol->name;
    if (transition->kind == SPEED_PER_CAPITA &&
        algebra_vanishes_with(model->graph, speed, source->chain->total) &&
        transition->branches.items[0].to->operands.count > 0) {
        model_warn(model, transition->speed_yaml->place,
                   "if this is the total rate, write 'rate' in place of 'per_capita'",
                   "per_capita is multiplied by %s, but this already multiplies by it", name);
        lowering->warned = true;
    }
}

// A mean field has the noise's mean, which is 1.
static bool add_noise(const Scope *scope, const Syntax *syntax, Channel *channel) {
    Model *model = scope->model;
    Graph *graph = model->graph;
    Scope fixed = scope_within(scope, CONTEXT_PARAMETER);
    fixed.checks = &model->start_checks;
    const Subject subject = {"the noise of", scope->owner, channel->instance, syntax->place};
    NodeId sigma = checks_finite(&fixed, &subject, expand(&fixed, syntax));
    sigma = checks_require(&fixed, &subject, sigma, AT_MOST(NODE_ZERO, sigma),
                           ", but cannot be negative", "");
    model->has_noise = true;
    if (sigma == NODE_NONE || sigma == NODE_ZERO || model->options.continuous) {
        return sigma != NODE_NONE;
    }
    channel->noise = (int)model->noises.count;
    VECTOR_PUSH(model->arena, model->noises, (Noise){sigma, draws_site(scope, 0)});
    return model->dt > 0 ||
           error_at(scope->error, syntax->place,
                    "'noise' is drawn once in each step of 'dt', but the model has no 'dt'") ||
           error_hint(scope->error, "add a line such as 'dt: 0.1', or give --dt");
}

// Waits until a branch is known to exist, because the others may read outside a dimension.
static NodeId start_instance(const Scope *scope, Lowering *lowering, Draft *draft) {
    Graph *graph = scope->model->graph;
    const Transition *transition = &lowering->transition;
    const Endpoint *source = draft->from.count ? &draft->from.members[0] : NULL;
    const NodeId speed =
        transition->kind == SPEED_STAY && source ? stays_flow(scope->model, source->chain)
        : transition->kind == SPEED_DURATION && source

            ? DIVIDE(NUMBER(source->chain->stages), expand_exactly(scope, transition->speed))
            : expand(scope, transition->speed);
    if (speed == NODE_NONE || speed == NODE_ZERO) {
        return speed;
    }
    if (transition->branches.items[0].share &&
        !expand_shares(scope, lowering, &draft->channel.share_sum)) {
        return NODE_NONE;
    }
    if (transition->noise && !add_noise(scope, transition->noise, &draft->channel)) {
        return NODE_NONE;
    }
    if (source && !lowering->warned) {
        warn_of_speed(scope, lowering, speed, source);
    }
    for (size_t i = 0; transition->kind == SPEED_RATE && i < draft->from.count; i++) {
        const Endpoint *member = &draft->from.members[i];
        VECTOR_PUSH(graph->arena, draft->channel.needs,
                    (Need){member->chain->total, member->count});
    }
    return speed;
}

static bool add_instance(const Scope *scope, int64_t instance, void *context) {
    Lowering *lowering = context;
    const Transition *transition = &lowering->transition;
    Draft common;
    common.scope = scope;
    common.taken_count = 0;
    common.channel = (Channel){.transition = scope->owner,
                               .instance = instance,
                               .share_sum = NODE_NONE,
                               .source = -1,
                               .noise = -1};
    if (!endpoints_locate(scope, transition->from, &common.from)) {
        return false;
    }
    NodeId speed = NODE_NONE;
    for (size_t i = 0; i < transition->branches.count && !common.from.outside; i++) {
        if (!endpoints_locate(scope, transition->branches.items[i].to, &common.to)) {
            return false;
        }
        if (common.to.outside) {
            continue;
        }
        const bool first = speed == NODE_NONE;
        speed = first ? start_instance(scope, lowering, &common) : speed;
        if (speed == NODE_NONE || speed == NODE_ZERO) {
            return speed == NODE_ZERO;
        }
        Draft draft = common;
        const Endpoints *home = draft.from.count ? &draft.from : &draft.to;
        draft.channel.stratum = home->count ? home->members[0].element : 0;
        draft.channel.branch = (int)i;
        draft.share = transition->branches.items[i].share ? lowering->shares[i] : NODE_ONE;
        if (!arrivals_add(scope, transition->branches.items[i].to, &draft.channel)) {
            return false;
        }
        if (transition->kind == SPEED_STAY ? !add_stay_exit(&draft, speed)
            : transition->kind == SPEED_DURATION

                ? !add_timed(&draft, speed, first)
                : !add_immediate(&draft, speed, transition->kind == SPEED_PER_CAPITA)) {
            return false;
        }
    }
    return true;
}

static bool begin_lowering(Model *model, Symbol *symbol, Lowering *lowering, Error *error) {
    if (!transition_parse(model, symbol, &lowering->transition, error)) {
        return false;
    }
    lowering->shares = ARENA_NEW(model->arena, NodeId, lowering->transition.branches.count);
    return true;
}

static const Syntax *gate_of(const Transition *transition) {
    return transition->kind >= SPEED_DURATION ? NULL : transition->speed;
}

static size_t count_channels(const Scope *scope, int64_t instance, void *lowering) {
    const size_t before = scope->model->channels.count;
    const size_t noises = scope->model->noises.count;
    const size_t added =
        add_instance(scope, instance, lowering) ? scope->model->channels.count - before : 0;
    scope->model->channels.count = before;
    scope->model->noises.count = noises;
    return added;
}

static bool check_sampled_size(Model *model, Error *error) {
    double least = 0;
    for (size_t i = 0; i < model->symbols.count; i++) {
        Symbol *symbol = model->symbols.items[i];
        Lowering lowering = {.warned = true};
        if (symbol->kind != SYMBOL_TRANSITION) {
            continue;
        }
        if (!begin_lowering(model, symbol, &lowering, error)) {
            return false;
        }
        const Scope scope = scope_outermost(model, symbol, CONTEXT_RATE, error);
        least +=
            instances_least_yield(scope, gate_of(&lowering.transition), count_channels, &lowering);
        if (least > MODEL_MAX_CHANNELS) {
            return refuse_too_many(&scope);
        }
    }
    return true;
}

static bool visit_instance(const Scope *scope, int64_t instance, void *lowering) {
    Model *model = scope->model;
    const bool was_small = model->channels.count < MODEL_SAMPLED_AT;
    return add_instance(scope, instance, lowering) &&
           (!was_small || model->channels.count < MODEL_SAMPLED_AT ||
            check_sampled_size(model, scope->error));
}

static bool read_transition(Model *model, Symbol *symbol, Error *error) {
    Lowering lowering = {0};
    return begin_lowering(model, symbol, &lowering, error) &&
           instances_of_owner(scope_outermost(model, symbol, CONTEXT_RATE, error),
                              gate_of(&lowering.transition), visit_instance, &lowering);
}

bool channels_read(Model *model, Error *error) {
    if (!model_each_symbol(model, SYMBOL_TRANSITION, read_transition, error)) {
        return false;
    }
    stays_link(model);
    return true;
}
