// What a step of many firings does to the counts. The kernel draws each exit's firings, from the
// individuals who were in its cell at the start of the step, so no count can go below 0. Sums over
// exits are placed by group, and a group's number comes from its cell. So leaving out a channel of
// rate 0 changes no sum and no random stream.
#include "plan/stepped/stepped.h"

#include <math.h>
#include <stdlib.h>

#include "expr/build.h"
#include "plan/arrivals.h"

#include "stepped/group.cl"

// The count of all firings is two cells, so that it stays exact beyond the largest count.
enum { FIRINGS_RADIX = 1 << 16 };

// See Group.number.
static int group_of(const Plan *plan, const Channel *channel) {
    if (channel->source >= 0) {
        return 2 * channel->source;
    }
    const bool adds = channel->changes.count > 0 &&
                      model_is_headcount(plan->model, channel->changes.items[0].cell);
    const int arrival = channel->arrivals.count > 0 ? channel->arrivals.items[0].cell : 0;
    return 2 * (adds ? channel->changes.items[0].cell : arrival) + 1;
}

static int compare_exits(const void *left, const void *right) {
    const Exit *a = left;
    const Exit *b = right;
    return a->group != b->group ? a->group - b->group : (int)(a->channel - b->channel);
}

static Exits gather(Plan *plan) {
    const Model *model = plan->model;
    Exits exits = {plan, ARENA_NEW(plan->arena, Exit, model->channels.count),
                   model->channels.count};
    for (size_t i = 0; i < exits.count; i++) {
        const Channel *channel = &model->channels.items[i];
        exits.items[i] = (Exit){.channel = channel,
                                .group = group_of(plan, channel),
                                .rate = faults_checked_rate(plan, i)};
    }
    qsort(exits.items, exits.count, sizeof(Exit), compare_exits);
    const NodeId held = plan_add_leaves(plan, "RATES", exits.count, 0, false);
    const NodeId fired = plan_add_leaves(plan, "FIRED", exits.count, TRAIT_FINITE, false);
    for (size_t i = 0; i < exits.count; i++) {
        exits.items[i].held = held + (NodeId)i;
        exits.items[i].fired = fired + (NodeId)i;
    }
    return exits;
}

static void tabulate(const Exits *exits) {
    Plan *plan = exits->plan;
    bool births = false;
    int groups = 0;
    for (Group group = {0}; group.end < (int)exits->count; groups++) {
        group = (Group){group.end, group.end, exits->items[group.end].group};
        while (group.end < (int)exits->count && exits->items[group.end].group == group.number) {
            group.end++;
        }
        births |= group.number % 2 == 1;
        plan_add_row(plan, &plan->tables, &group, sizeof group);
    }
    plan_define(plan, "GROUPS", "%d", groups);
    plan_define(plan, "EXITS", "%zu", exits->count);
    plan_define(plan, "HAS_BIRTHS", "%d", births);
    plan_define(plan, "HAS_COMPETING_EXITS", "%d", groups < (int)exits->count);
}

void exits_add_term(const Exits *exits, Terms *sum, const Exit *exit, double weight, NodeId value) {
    Graph *graph = exits->plan->graph;
    if (weight == 0) {
        return;
    }
    value = MULTIPLY(NUMBER(weight), value);
    Term *last = sum->count > 0 ? &sum->items[sum->count - 1] : NULL;
    if (last && last->position == exit->group) {
        last->value = ADD(last->value, value);
    } else {
        VECTOR_PUSH(graph->arena, *sum, (Term){exit->group, NODE_ONE, value});
    }
}

NodeId exits_sum(const Exits *exits, Terms *sum) {
    return algebra_sum(exits->plan->graph, sum->items, sum->count);
}

static void lower_rates(const Exits *exits) {
    Plan *plan = exits->plan;
    Graph *graph = plan->graph;
    Assignments rates = {0};
    Nodes added = {0};
    Nodes doubtful = {0};
    for (size_t i = 0; i < exits->count; i++) {
        const Exit *exit = &exits->items[i];
        plan_assign(plan, &rates, exit->held, exit->rate);
        // A leap adds up its rates anyway, but with bounds for those that change with time.
        if (!plan_is_adaptive(plan) || graph_depends(graph, exit->rate, DEPENDS_TIME)) {
            VECTOR_PUSH(plan->arena, added, exit->held);
        }
        if (!graph_has(graph, exit->rate, TRAIT_NONNEGATIVE)) {
            VECTOR_PUSH(plan->arena, doubtful, exit->held);
        }
    }
    routine_add_vector(plan, "rates", rates);
    const NodeId lowest = graph_fold(graph, OP_MIN, doubtful.items, doubtful.count, NODE_ZERO);
    const NodeId total = algebra_total(graph, added.items, added.count);
    Assignments check = {0};
    plan_assign(plan, &check, plan_add_working(plan, "RATES_VALID", false),
                AND(AT_MOST(NODE_ZERO, lowest), LESS(total, NUMBER(INFINITY))));
    routine_add_vector(plan, "check", check);
}

static bool needs_partners(const Channel *channel) {
    int taken = 0;
    for (size_t i = 0; i < channel->changes.count; i++) {
        taken -= channel->changes.items[i].change < 0 ? channel->changes.items[i].change : 0;
    }
    return taken > 1;
}

// The most of an exit's firings that the individuals `left` in each cell allow.
static NodeId allowed_firings(Graph *graph, const Exit *exit, const NodeId *left) {
    NodeId fired = exit->fired;
    for (size_t k = 0; k < exit->channel->changes.count; k++) {
        const Change change = exit->channel->changes.items[k];
        if (change.change < 0) {
            fired = LEAST(fired, FLOOR(DIVIDE(left[change.cell], NUMBER(-change.change))));
        }
    }
    return fired;
}

static void take_individuals(Graph *graph, const Exit *exit, NodeId fired, NodeId *left) {
    for (size_t k = 0; k < exit->channel->changes.count; k++) {
        const Change change = exit->channel->changes.items[k];
        if (change.change < 0) {
            left[change.cell] =
                SUBTRACT(left[change.cell], MULTIPLY(fired, NUMBER(-change.change)));
        }
    }
}

// A draw from a cell finds one individual for each firing. Exits that take more than one come after
// the others, in turn, and each fires as often as those who are left allow.
static void lower_share(const Exits *exits) {
    Plan *plan = exits->plan;
    const Exit *const end = exits->items + exits->count;
    NodeId *left =
        arena_copy(plan->arena, plan->model->cells.items, plan->model->cells.count, sizeof *left);
    bool any = false;
    for (const Exit *exit = exits->items; exit < end; exit++) {
        any |= needs_partners(exit->channel);
    }
    for (const Exit *exit = exits->items; any && exit < end; exit++) {
        if (!needs_partners(exit->channel)) {
            take_individuals(plan->graph, exit, exit->fired, left);
        }
    }
    Assignments share = {0};
    for (const Exit *exit = exits->items; exit < end; exit++) {
        if (needs_partners(exit->channel)) {
            const NodeId fired = allowed_firings(plan->graph, exit, left);
            take_individuals(plan->graph, exit, fired, left);
            plan_assign(plan, &share, exit->fired, fired);
        }
    }
    routine_add_vector(plan, "share", share);
}

static void count_firings(const Exits *exits, Assignments *apply) {
    Plan *plan = exits->plan;
    Graph *graph = plan->graph;
    const NodeId low = plan_add_leaf(plan, "FIRINGS", DEPENDS_SCRATCH, TRAIT_FINITE, true);
    const NodeId high = plan_add_leaf(plan, "FIRINGS_HIGH", DEPENDS_SCRATCH, TRAIT_FINITE, true);
    Terms all = {0};
    for (size_t i = 0; i < exits->count; i++) {
        exits_add_term(exits, &all, &exits->items[i], 1, exits->items[i].fired);
    }
    const NodeId radix = NUMBER(FIRINGS_RADIX);
    const NodeId fired = exits_sum(exits, &all);
    const NodeId carried = FLOOR(MULTIPLY(fired, NUMBER(1.0 / FIRINGS_RADIX)));
    const NodeId rest = ADD(low, SUBTRACT(fired, MULTIPLY(carried, radix)));
    const NodeId wraps = AT_MOST(radix, rest);
    plan_assign(plan, apply, low, IF(wraps, SUBTRACT(rest, radix), rest));
    plan_assign(plan, apply, high, ADD(high, ADD(carried, wraps)));
    plan_define(plan, "FIRINGS_RADIX", "%d", FIRINGS_RADIX);
}

// Each cell gathers its own changes, so no two statements write to one.
static void lower_apply(const Exits *exits) {
    Plan *plan = exits->plan;
    Graph *graph = plan->graph;
    const Nodes *cells = &plan->model->cells;
    Terms *gains = ARENA_NEW(plan->arena, Terms, cells->count);
    Terms *losses = ARENA_NEW(plan->arena, Terms, cells->count);
    for (const Exit *exit = exits->items; exit < exits->items + exits->count; exit++) {
        for (size_t k = 0; k < exit->channel->changes.count; k++) {
            const Change change = exit->channel->changes.items[k];
            exits_add_term(exits, &(change.change > 0 ? gains : losses)[change.cell], exit,
                           abs(change.change), exit->fired);
        }
        for (size_t k = 0; k < exit->channel->arrivals.count; k++) {
            exits_add_term(exits, &gains[exit->channel->arrivals.items[k].cell], exit, 1,
                           arrivals_in_step(plan, exit->channel, k, exit->fired));
        }
    }
    Assignments apply = {0};
    Nodes fits = {0};
    for (size_t cell = 0; cell < cells->count; cell++) {
        const NodeId stay = SUBTRACT(cells->items[cell], exits_sum(exits, &losses[cell]));
        const NodeId arrive = exits_sum(exits, &gains[cell]);
        plan_assign(plan, &apply, cells->items[cell], ADD(stay, arrive));
        if (arrive != NODE_ZERO && !(plan->closed && model_is_headcount(plan->model, (int)cell))) {
            VECTOR_PUSH(plan->arena, fits, AT_MOST(arrive, SUBTRACT(LARGEST_COUNT, stay)));
        }
    }
    plan_assign(plan, &apply, plan->fault,
                IF(graph_fold(graph, OP_AND, fits.items, fits.count, NODE_ONE), plan->fault,
                   NUMBER(FAULT_OVERFLOW)));
    count_firings(exits, &apply);
    routine_add_vector(plan, "apply", apply);
}

Exits exits_lower(Plan *plan) {
    const Exits exits = gather(plan);
    tabulate(&exits);
    lower_rates(&exits);
    lower_share(&exits);
    lower_apply(&exits);
    return exits;
}
