// A channel's rate is a sum of *parts*, each a coefficient that is the same for everybody, times a
// factor of the person's own, and perhaps times one sum over their neighbours. A part with a sum is
// proposed by the neighbours, along their edges. Any other is proposed by the person. Those who
// make the proposals of some parts, and weigh the same in them, are a *pool*.
#include "individuals/hazards.h"

#include <stdlib.h>

#include "expr/build.h"
#include "expr/separate.h"
#include "model/stay.h"

enum { MOST_TERMS = 4000000 };

typedef struct {
    PoolRow row;
    Integers parts;
} Pool;

typedef struct {
    Hazards *hazards;
    Arena *arena;
    Map coefficients, factors, sums, places; // the last is of the pools
    VECTOR(Pool) pools;
    size_t terms;
} Analysis;

static int find_node(const Map *map, NodeId id) {
    return map_get(map, &id, sizeof id);
}

static int add_coefficient(Analysis *analysis, NodeId common, NodeId count) {
    Hazards *hazards = analysis->hazards;
    Graph *graph = hazards->plan->graph;
    NodeId value = count == NODE_ONE ? common : separate_factor(graph, common, count);
    value = value == NODE_NONE ? IF(count, DIVIDE(common, count), NODE_ZERO) : value;
    if (find_node(&analysis->coefficients, value) == MAP_ABSENT) {
        map_put(&analysis->coefficients, &value, sizeof value, (int)hazards->coefficients.count);
        VECTOR_PUSH(graph->arena, hazards->coefficients, value);
    }
    return find_node(&analysis->coefficients, value);
}

// Lists the sums that an expression reads and that `seen` lacks. With `raising`, it leaves out
// those that only divide.
static void list_sums(Analysis *analysis, NodeId id, bool raising, Map *seen) {
    Hazards *hazards = analysis->hazards;
    const Graph *graph = hazards->plan->graph;
    const Node *node = graph_node(graph, id);
    const int32_t key[] = {id, raising && node->op != OP_CELL};
    if (!(node->depends & DEPENDS_NEIGHBOURS) || map_get(seen, key, sizeof key) != MAP_ABSENT) {
        return;
    }
    map_put(seen, key, sizeof key, 1);
    if (node->op == OP_CELL) {
        const int sum = find_node(&analysis->sums, id);
        hazards->sums.items[sum].is_watched = true;
        VECTOR_PUSH(graph->arena, hazards->listed, sum);
    }
    for (int i = 0; i < (raising && node->op == OP_DIVIDE ? 1 : node->count); i++) {
        list_sums(analysis, graph_operand(graph, id, i), raising, seen);
    }
}

static int add_factor(Analysis *analysis, NodeId value) {
    Hazards *hazards = analysis->hazards;
    const Model *model = hazards->plan->model;
    if (find_node(&analysis->factors, value) != MAP_ABSENT) {
        return find_node(&analysis->factors, value);
    }
    FactorRow row = {.first_sum = (int)hazards->listed.count};
    Map seen = {.arena = analysis->arena};
    list_sums(analysis, value, true, &seen);
    row.end_blamed = (int)hazards->listed.count;
    list_sums(analysis, value, false, &seen);
    row.end_sum = (int)hazards->listed.count;
    Nodes read = {0};
    graph_gather(model->graph, value, DEPENDS_HOST, &(Map){.arena = analysis->arena}, &read);
    for (size_t i = 0; i < read.count; i++) {
        const Node *node = graph_node(model->graph, read.items[i]);
        if (node->op == OP_CELL && !(node->depends & DEPENDS_NEIGHBOURS)) {
            row.values |= 1 << (node->tag - model_cell_index(model, model->people->person) - 1);
        }
    }
    map_put(&analysis->factors, &value, sizeof value, (int)hazards->factors.count);
    VECTOR_PUSH(model->arena, hazards->factors, (Factor){value, row});
    return (int)hazards->factors.count - 1;
}

static void add_sums(Analysis *analysis) {
    const Model *model = analysis->hazards->plan->model;
    for (size_t i = 0; i < model->people->sums.count; i++) {
        const NeighbourSum sum = model->people->sums.items[i];
        map_put(&analysis->sums, &sum.leaf, sizeof sum.leaf, (int)i);
        VECTOR_PUSH(model->arena, analysis->hazards->sums,
                    (SumRow){sum.first, sum.end, sum.layer, add_factor(analysis, sum.weight),
                             model_cell_index(model, sum.leaf), false});
    }
}

static Pool *pool_of(Analysis *analysis, int cohort, int factor, int layer) {
    const int key[] = {cohort, factor, layer};
    if (map_get(&analysis->places, key, sizeof key) == MAP_ABSENT) {
        map_put(&analysis->places, key, sizeof key, (int)analysis->pools.count);
        VECTOR_PUSH(analysis->arena, analysis->pools,
                    (Pool){.row = {.cohort = cohort, .factor = factor, .layer = layer}});
    }
    return &analysis->pools.items[map_get(&analysis->places, key, sizeof key)];
}

static void add_term(Analysis *analysis, int cohort, int factor, int layer) {
    Pool *pool = pool_of(analysis, cohort, factor, layer);
    VECTOR_PUSH(analysis->arena, pool->parts, (int32_t)analysis->hazards->parts.count);
    analysis->terms++;
}

static bool may_be_negative(const Hazards *hazards, int factor) {
    return !graph_has(hazards->plan->graph, hazards->factors.items[factor].value,
                      TRAIT_NONNEGATIVE);
}

// Nobody proposes the parts of a channel that `ends` a stay.
static void add_part(Analysis *analysis, Product product, int from, bool ends,
                     ChannelRow *channel) {
    Hazards *hazards = analysis->hazards;
    const Model *model = hazards->plan->model;
    const PartRow part = {
        .channel = (int)hazards->channels.count,
        .from = from,
        .coefficient =
            add_coefficient(analysis, product.common, ends ? NODE_ONE : model->cells.items[from]),
        .factor = add_factor(analysis, product.own),
        .sum = product.linear == NODE_ONE ? ABSENT : find_node(&analysis->sums, product.linear)};
    channel->is_signed |= may_be_negative(hazards, part.factor);
    if (!ends && part.sum == ABSENT) {
        add_term(analysis, from, part.factor, ABSENT);
    } else if (!ends) {
        const SumRow sum = hazards->sums.items[part.sum];
        channel->is_signed |= may_be_negative(hazards, sum.factor);
        hazards->factors.items[part.factor].row.has_peak = part.factor != 0;
        for (int cohort = sum.first_cohort; cohort < sum.end_cohort; cohort++) {
            add_term(analysis, cohort, sum.factor, sum.layer);
        }
    }
    VECTOR_PUSH(model->arena, hazards->parts, part);
}

// Whether a channel ends a stay. If so, its branch's share takes the place of its rate.
static bool take_ending(Plan *plan, size_t number) {
    const Model *model = plan->model;
    const int place = stays_find(model, model->channels.items[number].source);
    const Stay *stay = place < 0 ? NULL : &model->stays->list.items[place];
    for (size_t i = 0; stay && i < stay->exits.count; i++) {
        if (stay->exits.items[i].channel == number) {
            plan->rates[number] = piecewise_rewrite(&plan->steps, stay->exits.items[i].share);
            return true;
        }
    }
    return false;
}

static void add_channel(Analysis *analysis, size_t number) {
    Hazards *hazards = analysis->hazards;
    Plan *plan = hazards->plan;
    const Channel *channel = &plan->model->channels.items[number];
    ChannelRow row = {.to = GONE,
                      .first_change = (int)hazards->listed.count,
                      .first_part = (int)hazards->parts.count};
    for (size_t i = 0; i < channel->changes.count; i++) {
        const Change change = channel->changes.items[i];
        if (change.change >= 0 && model_is_headcount(plan->model, change.cell)) {
            row.to = change.cell;
        }
        plan_add_row(plan, &hazards->listed, &change, sizeof change);
    }
    row.end_change = (int)hazards->listed.count;
    const Separation separation = {plan->graph, DEPENDS_HOST, DEPENDS_NEIGHBOURS, false};
    const bool ends = take_ending(plan, number);
    const Products products = separate(&separation, faults_checked_rate(plan, number));
    for (size_t i = 0; channel->source >= 0 && i < products.count; i++) {
        add_part(analysis, products.items[i], channel->source, ends, &row);
    }
    row.end_part = (int)hazards->parts.count;
    VECTOR_PUSH(plan->arena, hazards->channels, row);
}

static int compare_pools(const void *left, const void *right) {
    const PoolRow *a = left, *b = right;
    return a->cohort != b->cohort   ? a->cohort - b->cohort
           : a->factor != b->factor ? a->factor - b->factor
                                    : a->layer - b->layer;
}

static void list_pools(Analysis *analysis) {
    Hazards *hazards = analysis->hazards;
    Arena *arena = hazards->plan->arena;
    qsort(analysis->pools.items, analysis->pools.count, sizeof(Pool), compare_pools);
    for (size_t i = 0, slots = 0; i < analysis->pools.count; i++) {
        const Pool *pool = &analysis->pools.items[i];
        PoolRow row = pool->row;
        slots = i > 0 && pool[-1].row.cohort == row.cohort ? slots : 0;
        row.slot = row.factor == 0 && row.layer == ABSENT ? ABSENT : (int)slots++;
        row.first_term = (int)hazards->listed.count;
        VECTOR_APPEND(arena, hazards->listed, pool->parts);
        row.end_term = (int)hazards->listed.count;
        VECTOR_PUSH(arena, hazards->pools, row);
    }
}

bool hazards_analyse(Plan *plan, Hazards *hazards, Error *error) {
    const Model *model = plan->model;
    Arena scratch = {0};
    const Map empty = {.arena = &scratch};
    *hazards = (Hazards){.plan = plan};
    Analysis analysis = {hazards, &scratch, empty, empty, empty, .places = empty};
    add_factor(&analysis, NODE_ONE);
    add_sums(&analysis);
    for (size_t i = 0; i < model->channels.count && analysis.terms <= MOST_TERMS; i++) {
        add_channel(&analysis, i);
    }
    // Events pick from the plain pools. The kernel needs one pool at least.
    const Individuals *individuals = plan->section;
    for (int i = 0; i < (int)individuals->cohort_count; i++) {
        if (individuals->cohorts[i].is_picked) {
            pool_of(&analysis, i, 0, ABSENT);
        }
    }
    if (analysis.pools.count == 0) {
        pool_of(&analysis, GONE, 0, ABSENT);
    }
    list_pools(&analysis);
    arena_free(&scratch);
    return analysis.terms <= MOST_TERMS ||
           error_at(error, yaml_get_key(model->root, "transitions")->place,
                    "with their strata, stages and layers, the rates have more than %s terms",
                    text_count(MOST_TERMS).text);
}
