// Lowers the hazards of people on a network to cells, routines and tables.
//
// A coefficient is bounded over a window of time, as the exact method bounds a rate. A factor may
// read what changes during a run without being a product with it, as exp(-effort * risk) does. Then
// each such *input* has a range in two cells, and people weigh the factor's *ceiling*: its bound
// over those ranges. They are weighed anew only when an input leaves its range.
#include "plan/lower.h"

#include "base/size.h"
#include "expr/bound.h"
#include "expr/build.h"
#include "individuals/arrays.h"
#include "individuals/hazards.h"
#include "model/stay.h"
#include "plan/continuous/continuous.h"

// A range reaches this share beyond an input that transitions or the time change.
static const double RANGE_MARGIN = 0.125;

typedef struct {
    NodeId value;
    NodeId stand_in; // takes its place in a factor that is being bounded
    Interval range;  // cells
} Input;

typedef struct {
    Plan *plan;
    const Individuals *individuals;
    Hazards hazards;
    VECTOR(Input) inputs;
    Interval window;
    Bounder bounder; // over the window
    NodeId value;    // the cell in which the routines of factors and traits answer
    Assignments moving, exact;
    bool is_thinned;
} Lowering;

// A run of cells that the kernel reaches by GET and PUT.
static NodeId add_run(Plan *plan, const char *name, size_t count, unsigned depends) {
    const NodeId first = plan_add_leaf(plan, name, depends, 0, true);
    for (size_t i = 1; i < count; i++) {
        plan_add_leaf(plan, NULL, depends, 0, true);
    }
    plan_define(plan, text_format(plan->arena, "%s_COUNT", name), "%zu", count);
    return first;
}

// Has a cell kept current: at each transition, or only at stops if no transition changes it.
static void keep_current(Lowering *lowering, NodeId cell, NodeId value) {
    Plan *plan = lowering->plan;
    node_info_update(plan);
    const bool moves = plan->node_info.items[value].moves ||
                       graph_depends(plan->graph, value, DEPENDS_SCRATCH | DEPENDS_GRID);
    plan_assign(plan, moves ? &lowering->moving : &plan->refresh, cell, value);
}

// Factors and their ceilings.

static NodeId replace_input(Substitution *substitution, NodeId id) {
    Lowering *lowering = substitution->context;
    Plan *plan = lowering->plan;
    if (graph_depends(plan->graph, id, DEPENDS_HOST)) {
        return NODE_NONE;
    }
    const unsigned traits = graph_node(plan->graph, id)->traits & TRAIT_NONNEGATIVE;
    Input input = {.value = id, .stand_in = graph_cell(plan->graph, 0, DEPENDS_TIME, traits)};
    input.range.low = plan_add_leaf(plan, NULL, DEPENDS_EPOCH, traits, true);
    input.range.high = plan_add_leaf(plan, NULL, DEPENDS_EPOCH, traits, true);
    VECTOR_PUSH(plan->arena, lowering->inputs, input);
    return input.stand_in;
}

// Adds a factor for each ceiling that differs from its own.
static void add_ceilings(Lowering *lowering) {
    Plan *plan = lowering->plan;
    Hazards *hazards = &lowering->hazards;
    const size_t count = hazards->factors.count;
    Substitution inputs =
        substitution_create(plan->graph, DEPENDS_EPOCH | DEPENDS_STATE | DEPENDS_TIME);
    inputs.replace = replace_input;
    inputs.context = lowering;
    NodeId *ranged = ARENA_NEW(plan->arena, NodeId, count);
    for (size_t i = 0; i < count; i++) {
        ranged[i] = substitute(&inputs, hazards->factors.items[i].value);
    }
    Bounder bounder = bounder_create(plan->graph, lowering->window);
    for (size_t i = 0; i < lowering->inputs.count; i++) {
        bounder.known[lowering->inputs.items[i].stand_in] = lowering->inputs.items[i].range;
    }
    for (size_t i = 0; i < count; i++) {
        Factor *factor = &hazards->factors.items[i];
        const bool is_ranged = ranged[i] != factor->value;
        factor->row.ceiling = (int)(is_ranged ? hazards->factors.count : i);
        if (is_ranged) {
            Factor ceiling = {bound_magnitude(&bounder, ranged[i]), factor->row};
            ceiling.row.has_peak = false;
            VECTOR_PUSH(plan->arena, hazards->factors, ceiling);
        }
    }
}

static void lower_factors(Lowering *lowering) {
    Plan *plan = lowering->plan;
    const Hazards *hazards = &lowering->hazards;
    Text cases = {.arena = plan->arena};
    bool may_change = false;
    for (size_t i = 1; i < hazards->factors.count; i++) {
        const NodeId value = hazards->factors.items[i].value;
        Assignments assignments = {0};
        plan_assign(plan, &assignments, lowering->value, value);
        routine_add(plan, text_format(plan->arena, "factor_%zu", i), REUSE_DRAWS, assignments);
        text_printf(&cases, " case %zu: model_factor_%zu(r, t); break;", i, i);
        may_change |= graph_node(plan->graph, value)->is_open ||
                      graph_depends(plan->graph, value, DEPENDS_POINT);
    }
    plan_define(plan, "FACTOR_CASES", "%s", text_string(&cases));
    plan_define(plan, "FACTORS", "%zu", hazards->factors.count);
    plan_define(plan, "FACTORS_MAY_CHANGE", "%d", may_change && plan->options.resumable);
}

// `end` moved away from the range's middle, which lies in the direction of -`sign`. Its sign stays.
static NodeId widened(Graph *graph, NodeId end, double sign) {
    return MULTIPLY(end, IF(LESS(end, NODE_ZERO), NUMBER(1 - sign * RANGE_MARGIN),
                            NUMBER(1 + sign * RANGE_MARGIN)));
}

// The cell WIDENING holds one of the kinds in kernels/network/weights.cl: tight, wide or grown.
static void lower_ranges(Lowering *lowering) {
    Plan *plan = lowering->plan;
    Graph *graph = plan->graph;
    const NodeId widening = plan_add_working(plan, "WIDENING", false);
    const NodeId grows = LESS(NODE_ONE, widening);
    Assignments ranges = {0};
    NodeId outside = NODE_ZERO;
    bool is_timed = false;
    for (size_t i = 0; i < lowering->inputs.count; i++) {
        const Input input = lowering->inputs.items[i];
        const Interval old = input.range, now = bound_range(&lowering->bounder, input.value);
        const NodeId widens =
            graph_depends(graph, input.value, DEPENDS_STATE | DEPENDS_TIME) ? widening : NODE_ZERO;
        const NodeId low = IF(widens, widened(graph, now.low, -1), now.low);
        const NodeId high = IF(widens, widened(graph, now.high, 1), now.high);
        plan_assign(plan, &ranges, old.low, IF(AND(grows, LESS(old.low, low)), old.low, low));
        plan_assign(plan, &ranges, old.high, IF(AND(grows, LESS(high, old.high)), old.high, high));
        const NodeId inside = AND(AT_MOST(old.low, now.low), AT_MOST(now.high, old.high));
        const NodeId has_value = OR(AT_MOST(old.low, old.high), AT_MOST(now.low, now.high));
        outside = OR(outside, AND(has_value, NOT(inside)));
        is_timed |= graph_depends(graph, input.value, DEPENDS_TIME);
    }
    routine_add(plan, "ranges", REUSE_DRAWS, ranges);
    plan_assign(plan, &lowering->moving, plan_add_working(plan, "OUTSIDE", outside != NODE_ZERO),
                outside);
    plan_define(plan, "RANGED", "%d", lowering->inputs.count > 0);
    plan_define(plan, "RANGED_IN_TIME", "%d", is_timed);
    lowering->is_thinned |= is_timed;
}

// The bounds of pools.

// A pool proposes for one cohort at a time, so its bound is the greatest of their sums of `sizes`.
static NodeId pool_bound(const Lowering *lowering, const PoolRow *pool, const NodeId *sizes,
                         NodeId peaks) {
    const Hazards *hazards = &lowering->hazards;
    Graph *graph = lowering->plan->graph;
    Arena scratch = {0};
    Map places = {.arena = &scratch};
    Nodes sums = {0};
    for (int term = pool->first_term; term < pool->end_term; term++) {
        const PartRow part = hazards->parts.items[hazards->listed.items[term]];
        const bool has_peak = pool->layer != ABSENT && part.factor != 0;
        const NodeId size =
            MULTIPLY(sizes[part.coefficient], has_peak ? peaks + part.factor : NODE_ONE);
        const int place = map_get(&places, &part.from, sizeof part.from);
        if (place != MAP_ABSENT && sums.items) {
            sums.items[place] = ADD(sums.items[place], size);
        } else {
            map_put(&places, &part.from, sizeof part.from, (int)sums.count);
            VECTOR_PUSH(&scratch, sums, size);
        }
    }
    const NodeId bound = graph_fold(graph, OP_MAX, sums.items, sums.count, NODE_ZERO);
    arena_free(&scratch);
    return bound;
}

static void lower_bounds(Lowering *lowering) {
    Plan *plan = lowering->plan;
    Graph *graph = plan->graph;
    const Hazards *hazards = &lowering->hazards;
    const size_t count = hazards->coefficients.count;
    const NodeId coefficients = add_run(plan, "COEFFICIENT", count, DEPENDS_SCRATCH);
    NodeId *most = ARENA_NEW(plan->arena, NodeId, count);
    NodeId *now = ARENA_NEW(plan->arena, NodeId, count);
    bool is_signed = false;
    for (size_t i = 0; i < count; i++) {
        const NodeId value = hazards->coefficients.items[i];
        most[i] = bound_magnitude(&lowering->bounder, value);
        now[i] = UNARY(OP_ABS, value);
        is_signed |= now[i] != value;
        if (graph_depends(graph, value, DEPENDS_TIME)) {
            lowering->is_thinned = true;
            plan_assign(plan, &lowering->exact, coefficients + (NodeId)i, value);
        } else {
            keep_current(lowering, coefficients + (NodeId)i, value);
        }
    }
    const size_t pools = hazards->pools.count;
    const NodeId peaks = add_run(plan, "PEAK", hazards->factors.count, DEPENDS_EPOCH);
    const NodeId bounds = add_run(plan, "BOUND", pools, DEPENDS_SCRATCH);
    const NodeId exact =
        add_run(plan, "EXACT_BOUND", lowering->is_thinned * pools, DEPENDS_SCRATCH);
    const size_t moving = lowering->moving.count;
    for (size_t i = 0; i < pools; i++) {
        const PoolRow *pool = &hazards->pools.items[i];
        const NodeId bound = pool_bound(lowering, pool, most, peaks);
        const NodeId present = pool_bound(lowering, pool, now, peaks);
        keep_current(lowering, bounds + (NodeId)i, bound);
        if (lowering->is_thinned && present == bound) {
            keep_current(lowering, exact + (NodeId)i, bound);
        } else if (lowering->is_thinned) {
            plan_assign(plan, &lowering->exact, exact + (NodeId)i, present);
        }
    }
    for (size_t i = 0; i < hazards->channels.count; i++) {
        is_signed |= hazards->channels.items[i].is_signed != 0;
    }
    plan_define(plan, "BOUNDS_MOVE", "%d", lowering->moving.count > moving);
    plan_define(plan, "MAY_BE_NEGATIVE", "%d", is_signed);
    plan_define(plan, "THINNED", "%d", lowering->is_thinned);
}

static void lower_traits(const Lowering *lowering) {
    Plan *plan = lowering->plan;
    const Model *model = plan->model;
    Text cases = {.arena = plan->arena};
    for (size_t i = 0; i < model->people->traits.count; i++) {
        const Trait *trait = &model->people->traits.items[i];
        Assignments assignments = {0};
        plan_assign(plan, &assignments, lowering->value, trait->value);
        faults_add_checks(plan, &trait->checks, &assignments);
        routine_add(plan, text_format(plan->arena, "trait_%zu", i), REUSE_NOTHING, assignments);
        text_printf(&cases, " case %zu: model_trait_%zu(r, 0); break;", i, i);
    }
    plan_define(plan, "TRAIT_CASES", "%s", text_string(&cases));
    plan_define(plan, "TRAITS", "%zu", model->people->traits.count);
    plan_define(plan, "ATTRIBUTES", "%zu", model->contacts->attributes.count);
    plan_name_cell(plan, "PERSON", model_cell_index(model, model->people->person));
}

// The tables.

static void add_table(Plan *plan, const char *name, const void *rows, size_t bytes) {
    plan_define(plan, name, "%zu", plan->tables.count);
    plan_add_row(plan, &plan->tables, rows, bytes);
}

#define ADD_TABLE(plan, name, rows)                                                                \
    add_table(plan, name "_TABLE", (rows).items, (rows).count * sizeof *(rows).items)

static CohortRow cohort_row(const Individuals *individuals, size_t number) {
    const PeopleCohort *cohort = &individuals->cohorts[number];
    CohortRow row = {.plain_pool = ABSENT,
                     .group = ABSENT,
                     .ever = ABSENT,
                     .compartment = cohort->number,
                     .law = ABSENT};
    if (cohort->compartment) {
        row.group = (int)people_group(individuals->model, cohort->compartment, cohort->element);
        row.stages = cohort->compartment->chains[cohort->element].stages;
        row.element = cohort->compartment->chains[cohort->element].first_cell;
    }
    for (size_t i = 0; i < individuals->marked.count; i++) {
        row.ever = individuals->marked.items[i] == cohort->compartment ? (int)i : row.ever;
    }
    return row;
}

// Fills in the cohorts' stays, and compiles model_laws.
static void lower_stays(Plan *plan, CohortRow *rows, StateShape *shape) {
    const Model *model = plan->model;
    Routine laws = {.name = "laws", .reuse = REUSE_DRAWS};
    for (size_t i = 0; model->stays && i < model->stays->list.count; i++) {
        const Stay *stay = &model->stays->list.items[i];
        CohortRow *row = &rows[stay->cell];
        if (stay->exits.count == 0) {
            continue;
        }
        row->law = (int)stay->law;
        row->first_argument = (int)laws.outputs.count;
        row->arguments = (int)stay->arguments.count;
        row->is_spread = stay->is_spread;
        row->first_ending = (int)stay->exits.items[0].channel;
        row->end_ending = row->first_ending + (int)stay->exits.count;

        VECTOR_APPEND(plan->arena, laws.outputs, stay->arguments);
    }
    shape->law_arguments = laws.outputs.count;
    routine_compile(plan, laws);
    plan_define(plan, "DEADLINES", "%d", model->stays != NULL);
}

// Whether anybody may start in a stage other than the first.
static bool is_spread(const Model *model, const CohortRow *rows) {
    bool found = false;
    for (size_t i = 0; i < model->start.count; i++) {
        const Assignment start = model->start.items[i];
        found |= model_is_headcount(model, start.cell) && start.value != NODE_ZERO &&
                 rows[start.cell].element != start.cell;
    }
    return found;
}

static void tabulate_cohorts(const Lowering *lowering) {
    Plan *plan = lowering->plan;
    const Hazards *hazards = &lowering->hazards;
    const size_t count = lowering->individuals->cohort_count;
    CohortRow *rows = ARENA_NEW(plan->arena, CohortRow, count);
    for (size_t i = 0; i < count; i++) {
        rows[i] = cohort_row(lowering->individuals, i);
    }
    for (int i = 0; i < (int)hazards->pools.count; i++) {
        const PoolRow *pool = &hazards->pools.items[i];
        CohortRow *row = &rows[pool->cohort];
        row->first_pool = row->end_pool == 0 ? i : row->first_pool;
        row->end_pool = i + 1;
        row->plain_pool = pool->slot == ABSENT ? i : row->plain_pool;
        for (int term = pool->first_term; pool->layer != ABSENT && term < pool->end_term; term++) {
            rows[hazards->parts.items[hazards->listed.items[term]].from].wakes |= 1 << pool->layer;
        }
    }
    lower_stays(plan, rows, lowering->individuals->shape);
    plan_define(plan, "SPREAD", "%d", is_spread(plan->model, rows));
    add_table(plan, "COHORT_TABLE", rows, count * sizeof *rows);
    plan_define(plan, "COHORTS", "%zu", count);
}

// Decides which weights change while their people stay, and how many a person has.
static void shape_pools(Lowering *lowering) {
    Hazards *hazards = &lowering->hazards;
    StateShape *shape = lowering->individuals->shape;
    for (size_t i = 0; i < hazards->sums.count; i++) {
        shape->watched |= (unsigned)hazards->sums.items[i].is_watched
                          << hazards->sums.items[i].layer;
    }
    for (size_t i = 0; i < hazards->pools.count; i++) {
        PoolRow *pool = &hazards->pools.items[i];
        const FactorRow *factor = &hazards->factors.items[pool->factor].row;
        pool->varies = factor->first_sum < factor->end_sum ||
                       (pool->layer != ABSENT && arrays_follow(lowering->individuals, pool->layer));
        shape->slots = size_max(shape->slots, (size_t)(pool->slot - ABSENT));
    }
    shape->pools = hazards->pools.count;
}

static void tabulate(Lowering *lowering) {
    Plan *plan = lowering->plan;
    const Model *model = plan->model;
    const Hazards *hazards = &lowering->hazards;
    tabulate_cohorts(lowering);
    ADD_TABLE(plan, "POOL", hazards->pools);
    ADD_TABLE(plan, "SUM", hazards->sums);
    ADD_TABLE(plan, "PART", hazards->parts);
    ADD_TABLE(plan, "CHANNEL", hazards->channels);
    ADD_TABLE(plan, "LIST", hazards->listed);
    plan_define(plan, "FACTOR_TABLE", "%zu", plan->tables.count);
    for (size_t i = 0; i < hazards->factors.count; i++) {
        plan_add_row(plan, &plan->tables, &hazards->factors.items[i].row, sizeof(FactorRow));
    }
    plan_define(plan, "TRANSFER_TABLE", "%zu", plan->tables.count);
    for (size_t i = 0; i < model->transfers.count; i++) {
        const Transfer transfer = model->transfers.items[i];
        const TransferRow row = {transfer.from, transfer.to == NOBODY ? GONE : transfer.to,
                                 transfer.tally};
        plan_add_row(plan, &plan->tables, &row, sizeof row);
    }
    add_run(plan, "TRANSFER", model->transfers.count, DEPENDS_SCRATCH);
    if (lowering->individuals->has_moves) {
        plan_define(plan, "PEOPLE_MOVE", "1");
        plan_define(plan, "TRANSFERS",
                    "1"); // events then work on the replica itself, not on a copy
    }
    plan_define(plan, "POOLS", "%zu", hazards->pools.count);
    plan_define(plan, "SUMS", "%zu", hazards->sums.count);
    plan_define(plan, "WATCHED", "%d", lowering->individuals->shape->watched != 0);
    plan_define(plan, "MODEL_COUNT", "%zu", model->cells.count);
}

// The kernel's own cells.
static void add_cells(Plan *plan, size_t pools) {
    const Contacts *contacts = plan->model->contacts;
    bool is_temporal = false;
    for (size_t i = 0; i < contacts->layers.count; i++) {
        is_temporal |= contacts->layers.items[i].out.first_spell != NULL;
    }
    plan_define(plan, "TEMPORAL", "%d", is_temporal);
    plan_define(plan, "LAYERS", "%zu", contacts->layers.count);
    add_run(plan, "MOMENT", is_temporal * contacts->layers.count, DEPENDS_SCRATCH);
    add_run(plan, "CYCLE", is_temporal * contacts->layers.count, DEPENDS_SCRATCH);
    add_run(plan, "UNIT", pools, DEPENDS_SCRATCH);
    add_run(plan, "POOL_TOTAL", pools, DEPENDS_SCRATCH);
    for (const char *const *name = YAML_WORDS(
             "DRAWS", "DRAWS_HIGH", "FIRED", "FIRED_HIGH", "CLOCK_REST", "PRESENT", "REJECTED",
             "PROPOSED", "WASTED", "IDLE", "HAS_RESTING", "IS_RECORDING", "DEADLINE");
         *name; name++) {
        plan_add_working(plan, *name, true);
    }
}

// Beyond this, unrolled code takes long to compile, and gains nothing.
bool individuals_need_tables(const Model *model) {
    enum { MOST_UNROLLED_CHANNELS = 40 };
    return model->channels.count > MOST_UNROLLED_CHANNELS;
}

static bool check_precision(const Plan *plan, Error *error) {
    const size_t people = plan->model->contacts->people;
    if (!plan_is_single(plan) || people <= 1 << 24) {
        return true;
    }
    error_record(error, STATUS_INPUT, yaml_get_key(plan->model->root, "network")->place,
                 "there are %s people, but single precision counts up to 16,777,216",
                 text_count(people).text);
    return error_hint(error, "use --precision double");
}

bool individuals_lower(Plan *plan, Error *error) {
    const Individuals *individuals = plan->section;
    Lowering lowering = {.plan = plan, .individuals = individuals};
    if (!check_precision(plan, error) || !hazards_analyse(plan, &lowering.hazards, error)) {
        return false;
    }
    plan->widest = 1;
    plan->has_stops = true;
    if (plan->model->stays) {
        plan_add_files(plan, YAML_WORDS("stays/law_kinds.cl", "stays/laws.cl"));
    }
    plan_add_files(plan, YAML_WORDS("network/layout.cl", "network/population.cl", "network/tree.cl",
                                    "network/edges.cl", "network/weights.cl",
                                    "network/deadlines.cl", "network/people.cl", "model/replica.cl",
                                    "network/propose.cl", "network/advance.cl"));
    const Tracking tracking = trackers_lower(plan);
    const unsigned traits = TRAIT_FINITE | TRAIT_NONNEGATIVE;
    lowering.window.low = plan_add_leaf(plan, "WINDOW_START", DEPENDS_EPOCH, traits, true);
    lowering.window.high = plan_add_leaf(plan, "WINDOW_END", DEPENDS_EPOCH, traits, true);
    lowering.bounder = bounder_create(plan->graph, lowering.window);
    lowering.value = plan_add_working(plan, "VALUE", false);
    add_ceilings(&lowering);
    lower_factors(&lowering);
    lower_ranges(&lowering);
    lower_bounds(&lowering);
    lower_traits(&lowering);
    routine_add(plan, "moving", REUSE_EPOCH, lowering.moving);
    routine_add(plan, "exact", REUSE_EPOCH, lowering.exact);
    Assignments after = tracking.after_transitions;
    plan_assign(plan, &after, plan_add_working(plan, "TRIGGERED", false), plan->triggered);
    continuous_follow(plan, &after);
    routine_add_vector(plan, "after", after);
    recording_lower(plan, &tracking);
    shape_pools(&lowering);
    add_cells(plan, lowering.hazards.pools.count);
    tabulate(&lowering);
    arrays_lay_out_state(plan);
    return true;
}
