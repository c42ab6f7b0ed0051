// plan_create makes the cells and rates that every method has, lowers the events, and hands over to
// the engine. Compiling a routine adds assignments to model_refresh, model_start and model_point,
// so those three come last, in that order. Then the number of cells is known, and each gets its
// place in the state.
#include "plan/lower.h"

#include <float.h>
#include <math.h>

#include "base/size.h"
#include "expr/build.h"
#include "plan/arrivals.h"
#include "plan/continuous/continuous.h"
#include "plan/mean_field.h"
#include "plan/rows.h"
#include "plan/stays/stays.h"
#include "plan/weighing.h"

// Beyond these, unrolled code takes too long to compile, and recomputing every rate too long to
// run.
enum { MOST_UNROLLED_CHANNELS = 128, MOST_UNROLLED_OPERANDS = 6000, MOST_UNROLLED_CELLS = 400 };

// What the plan adds for a continuous state, roughly.
enum { OPERANDS_OF_A_PATH = 400 };

static const double LARGEST_NARROW_COUNT = 0x1p24;

// An agenda's actions are tabled anyway, but what they read of draws and points takes cells.
static bool is_large(const Model *model) {
    const Graph *graph = model->graph;
    size_t operands = OPERANDS_OF_A_PATH * model->continuous_states.count;
    size_t cells = model->cells.count + 2 * model->agenda.timers;
    for (NodeId id = 0; id < (NodeId)graph->nodes.count; id++) {
        if (id < model->agenda.first_node || id >= model->agenda.end_node) {
            operands += graph_is_known(graph, id) ? 0 : (size_t)graph_node(graph, id)->count;
        } else if (!graph_is_constant(graph, id)) {
            cells += !graph_depends(graph, id, ~(unsigned)DEPENDS_START);
        }
    }
    for (size_t i = 0; i < model->recorded.count; i++) {
        operands += model->recorded.items[i].count;
    }
    return model->channels.count > MOST_UNROLLED_CHANNELS || operands > MOST_UNROLLED_OPERANDS ||
           cells > MOST_UNROLLED_CELLS;
}

static NodeId rate_of(Plan *plan, const Channel *channel) {
    Graph *graph = plan->graph;
    NodeId rate = channel->rate;
    for (size_t i = 0; i < channel->needs.count; i++) {
        const Need need = channel->needs.items[i];
        const bool any = need.count == 1;
        if (!any || !algebra_vanishes_with(graph, channel->rate, need.available)) {
            rate = IF(any ? LESS(NODE_ZERO, need.available)
                          : AT_MOST(NUMBER(need.count), need.available),
                      rate, NODE_ZERO);
        }
    }
    return piecewise_rewrite(&plan->steps, rate);
}

static bool adds_individuals(const Model *model, const Channel *channel) {
    int net = 0;
    for (size_t i = 0; i < channel->changes.count; i++) {
        net += model_is_headcount(model, channel->changes.items[i].cell)
                   ? channel->changes.items[i].change
                   : 0;
    }
    return net > 0 || channel->arrivals.count > 0;
}

// The first point at which a known condition is true, or the number of points.
static size_t first_true(const Graph *graph, NodeId condition) {
    size_t point = 0;
    while (point < graph->points && graph_value_at(graph, condition, point) == 0) {
        point = graph_is_constant(graph, condition) ? graph->points : point + 1;
    }
    return point;
}

// An initial count that is known is checked now, and one that is drawn when a replica starts.
static bool check_narrow_start(Plan *plan, const Symbol *compartment, NodeId count, Checks *checks,
                               Error *error) {
    Graph *graph = plan->graph;
    const Check check = {.failed = LESS(NUMBER(LARGEST_NARROW_COUNT), count),
                         .value = count,
                         .place = compartment->yaml->place,
                         .subject = compartment->name,
                         .problem = ", but single precision counts up to 16,777,216",
                         .hint = "use --precision double"};
    if (!graph_is_known(graph, count)) {
        VECTOR_PUSH(plan->arena, *checks, check);
        return true;
    }
    const size_t point = first_true(graph, check.failed);
    if (point == graph->points) {
        return true;
    }
    error_record(error, STATUS_INPUT, check.place, "%s is %s%s", check.subject,
                 text_number(graph_value_at(graph, count, point)).text, check.problem);
    if (!graph_is_constant(graph, count)) {
        study_blame(&plan->model->study, point, error);
    }
    return error_hint(error, "%s", check.hint);
}

// How many of the start's assignments are of counts. They come first, in the order of their cells.
static size_t initial_counts(const Model *model) {
    size_t count = 0;
    while (count < model->start.count &&
           model_is_headcount(model, model->start.items[count].cell)) {
        count++;
    }
    return count;
}

static int end_of_cells(const Symbol *compartment) {
    const StageChain *last = &compartment->chains[compartment->elements - 1];
    return last->first_cell + last->stages;
}

// Refuses initial counts that single precision cannot hold.
static bool check_initial_counts(Plan *plan, Checks *checks, Error *error) {
    const Model *model = plan->model;
    const size_t count = initial_counts(model);
    Symbol *const *symbol = model->symbols.items;
    for (size_t i = 0; i < count; i++) {
        const Assignment initial = model->start.items[i];
        while (!(*symbol)->chains || end_of_cells(*symbol) <= initial.cell) {
            symbol++;
        }
        if (plan_cell_is_narrow(plan, initial.cell) &&
            !check_narrow_start(plan, *symbol, initial.value, checks, error)) {
            return false;
        }
    }
    return true;
}

// Whether the population starts below the largest count, and can never grow.
static bool is_closed(const Plan *plan) {
    const Model *model = plan->model;
    Graph *graph = plan->graph;
    const size_t count = initial_counts(model);
    NodeId *starts = ARENA_NEW(plan->arena, NodeId, count);
    bool closed = model->events.count + model->row_events.count == 0;
    bool narrow = false;
    for (size_t i = 0; i < count; i++) {
        starts[i] = model->start.items[i].value;
        closed &= graph_is_known(graph, starts[i]);
        narrow |= plan_cell_is_narrow(plan, model->start.items[i].cell);
    }
    const NodeId limit = NUMBER(narrow ? LARGEST_NARROW_COUNT : 0x1p53);
    closed = closed && first_true(graph, AT_MOST(limit, algebra_total(graph, starts, count))) ==
                           graph->points;
    for (size_t i = 0; closed && i < model->channels.count; i++) {
        closed = !adds_individuals(model, &model->channels.items[i]);
    }
    return closed;
}

void plan_start_clock(Plan *plan, NodeId cell) {
    if (plan->model->origin) {
        plan_assign(plan, &plan->start, cell,
                    graph_parameter(plan->graph, plan->model->time.resumed));
    }
}

static void add_common_cells(Plan *plan) {
    const Model *model = plan->model;
    while (plan->saved.count < model->cells.count) {
        plan_add_cell(plan, true);
    }
    plan_name_cell(plan, "OUTPUT", model_cell_index(model, model->output_index));
    plan->clock = plan_add_leaf(plan, "CLOCK", DEPENDS_SCRATCH, TRAIT_FINITE, true);
    plan->now = plan_add_leaf(plan, "NOW", DEPENDS_EPOCH, TRAIT_FINITE | TRAIT_NONNEGATIVE, true);
    plan->fault = plan_add_leaf(plan, "FAULT", DEPENDS_SCRATCH, TRAIT_FINITE, true);
    plan->fault_value = plan_add_working(plan, "FAULT_VALUE", true);
    plan_start_clock(plan, plan->clock);
    if (model->origin) {
        plan_name_cell(plan, "ORIGIN_ROW", model_cell_index(model, model->origin->row));
        plan_define(plan, "ORIGIN_ROWS", "%zuU", model->origin->rows);
    }
    if (model->study.pool_rows > 0) {
        plan_name_cell(plan, "POOL_ROW", model_cell_index(model, model->study.pool_row));
        plan_define(plan, "POOL_ROWS", "%zuU", model->study.pool_rows);
    }
    plan->steps = piecewise_create(plan->graph, plan->now, false);
    // Long steps end on the edges of a pulse of t % period. The exact method bounds it instead.
    plan->steps.sawtooth =
        plan->options.engine->continuous || (plan_is_adaptive(plan) && !model->particles);
    plan->conditions = piecewise_create(plan->graph, plan->now, true);
}

// A resumed replica does not make its start again, so the parameters that the engine reads only
// there cannot change. A draw is different: it is meant to stay as it was drawn.
static void pin_parameters(Plan *plan, NodeId id, bool *seen) {
    const Graph *graph = plan->graph;
    const Node *node = graph_node(graph, id);
    if (seen[id] || !node->is_open) {
        return;
    }
    seen[id] = true;
    if (graph_is_known(graph, id)) {
        graph_value(graph, id);
        return;
    }
    for (int i = 0; i < node->count; i++) {
        pin_parameters(plan, graph_operand(graph, id, i), seen);
    }
}

static void lower_start(Plan *plan, const Checks *checks) {
    const Model *model = plan->model;
    bool *seen = ARENA_NEW(plan->arena, bool, plan->options.resumable * plan->graph->nodes.count);
    for (size_t i = 0; plan->options.resumable && i < plan->start.count; i++) {
        pin_parameters(plan, plan->start.items[i].value, seen);
    }
    Routine routine = {.name = "start", .reuse = REUSE_NOTHING, .assignments = plan->start};
    for (size_t i = 0; i < model->start.count; i++) {
        if (model->start.items[i].value != NODE_ZERO) {
            VECTOR_PUSH(plan->arena, routine.assignments, model->start.items[i]);
        }
    }
    faults_add_checks(plan, checks, &routine.assignments);
    routine_compile(plan, routine);
}

static void lay_out_cells(Plan *plan) {
    while (plan->alignment > 0 && plan->saved.count % plan->alignment != 0) {
        plan_add_cell(plan, true);
    }
    plan->slots = ARENA_NEW(plan->arena, int, plan->saved.count);
    for (size_t cell = 0; cell < plan->saved.count; cell++) {
        plan->saved_cells += plan->saved.items[cell];
    }
    // The next free slot: of a cell that is not saved, and of one that is.
    int next[] = {(int)plan->saved_cells, 0};
    for (size_t cell = 0; cell < plan->saved.count; cell++) {
        plan->slots[cell] = next[plan->saved.items[cell]]++;
    }
    for (size_t cell = 0; plan->model_slots && cell < plan->model->cells.count; cell++) {
        plan->slots[cell] = plan->model_slots[cell];
    }
    plan_define(plan, "CELLS", "%zu", plan->saved.count);
    plan_define(plan, "SAVED_CELLS", "%zu", plan->saved_cells);
    if (plan->trailing_cells > 0) { // they end on a line of a cache
        plan->saved_cells = size_round_up(plan->saved_cells + plan->trailing_cells, 16);
    }
}

static void define_common_macros(Plan *plan) {
    plan_define(plan, "RESUMABLE", "%d", plan->options.resumable);
    plan_define(plan, "TABLED", "%d", plan->tabled);
    plan_define(plan, "CONSTANTS", "%zu", plan->constants.count);
    plan_define(plan, "SERIES", "%zu", plan->series);
    plan_define(plan, "FINALS", "%zu", plan->finals);
    plan_define(plan, "VARYING", "%zu", plan->varying.count);
    plan_define(plan, "HAS_STOPS", "%d", plan->has_stops);
    plan_define(plan, "START_SLACK", "REAL(%a)", 4 * DBL_EPSILON * fabs(plan->model->time.start));
}

static void add_rates(Plan *plan) {
    const Model *model = plan->model;
    plan->rates = ARENA_NEW(plan->arena, NodeId, model->channels.count);
    for (size_t i = 0; i < model->channels.count; i++) {
        plan->rates[i] = rate_of(plan, &model->channels.items[i]);
    }
}

Plan *plan_sketch(Model *model, const Engine *engine) {
    Plan *plan = ARENA_NEW(model->arena, Plan, 1);
    *plan = (Plan){
        .arena = model->arena, .model = model, .graph = model->graph, .options.engine = engine};
    plan->signatures = ARENA_NEW(plan->arena, uint64_t, model->cells.count);
    add_common_cells(plan);
    add_rates(plan);
    if (mean_field_follows(model)) {
        schedule_lower_events(plan, &(Error){0}); // the real plan reports a fault
    }
    return plan;
}

Plan *plan_create(Model *model, const PlanOptions *options, const void *section, Error *error) {
    Plan *plan = ARENA_NEW(model->arena, Plan, 1);
    *plan = (Plan){.arena = model->arena,
                   .model = model,
                   .graph = model->graph,
                   .options = *options,
                   .section = section};
    plan->tabled = !options->engine->is_always_unrolled &&
                   (options->form == FORM_AUTO ? is_large(model) : options->form == FORM_TABLED);
    plan->needs_tables = options->engine->needs_tables && options->engine->needs_tables(model);
    plan->tabled |= plan->needs_tables;
    stays_prepare(plan);
    add_common_cells(plan);
    weighing_add_cells(plan);
    plan->signatures = ARENA_NEW(plan->arena, uint64_t, model->cells.count);
    arrivals_prepare(plan);
    if (plan_is_exact(plan)) {
        rows_sign_cells(plan);
    }
    continuous_begin(plan);
    add_rates(plan);
    noise_lower(plan);
    Checks start_checks = {0};
    VECTOR_APPEND(plan->arena, start_checks, model->start_checks);
    plan->closed = is_closed(plan);
    arrivals_lower(plan);
    if (!stays_lower(plan, error)) {
        return NULL;
    }
    rows_lower(plan);
    burn_in_prepare(plan);
    if (!check_initial_counts(plan, &start_checks, error) || !schedule_lower_events(plan, error)) {
        return NULL;
    }
    continuous_lower(plan);
    if (!options->engine->lower(plan, error)) {
        return NULL;
    }
    burn_in_lower(plan);
    schedule_lower_refresh(plan);
    lower_start(plan, &start_checks);
    routine_compile_point(plan);
    lay_out_cells(plan);
    arrivals_tabulate(plan);
    rows_tabulate(plan);
    stays_finish(plan);
    define_common_macros(plan);
    model->graph->is_built = true;
    return plan;
}

// What a replica writes out: its series at each output time, and its finals at the end. Finals are
// the outcomes, then the parameters that it drew, and then any state that is kept.

static void add_values(Plan *plan, Nodes *outputs, const Quantity *quantity) {
    for (size_t i = 0; i < quantity->count; i++) {
        VECTOR_PUSH(plan->arena, *outputs, quantity->nodes[i]);
    }
}

// The reduction takes a count to be at most 2^53, which a sum or a draw need not be.
static void check_sizes(Plan *plan, const Quantity *quantity, Checks *checks) {
    Graph *graph = plan->graph;
    for (size_t i = 0; quantity->whole && i < quantity->count; i++) {
        const NodeId value = quantity->nodes[i];
        const Op op = graph_node(graph, value)->op;
        if (!plan->closed && (op == OP_ADD || op == OP_SUM || op_is_draw(op))) {
            VECTOR_PUSH(plan->arena, *checks,
                        (Check){LESS(NUMBER(0x1p53), value), value, quantity->symbol->place,
                                quantity->symbol->name, ", an overflow of the largest count, 2^53",
                                ""});
        }
    }
}

static Assignment at_own_outputs(Plan *plan, Assignment update) {
    Graph *graph = plan->graph;
    const NodeId is_own = plan->model->is_own_output;
    if (is_own != NODE_ONE) {
        update.value = IF(is_own, update.value, graph_cell(graph, update.cell, DEPENDS_SCRATCH, 0));
    }
    return update;
}

static void lower_observe(Plan *plan, const Tracking *tracking) {
    const Model *model = plan->model;
    Routine routine = {.name = "observe", .reuse = REUSE_DRAWS};
    for (size_t i = 0; i < tracking->at_outputs.count; i++) {
        VECTOR_PUSH(plan->arena, routine.assignments,
                    at_own_outputs(plan, tracking->at_outputs.items[i]));
    }
    Checks checks = {0};
    VECTOR_APPEND(plan->arena, checks, model->output_checks);
    for (size_t i = 0; i < model->recorded.count; i++) {
        add_values(plan, &routine.outputs, &model->recorded.items[i]);
        check_sizes(plan, &model->recorded.items[i], &checks);
    }
    // An output may look into a step, whose firings so far have not been accrued yet.
    Substitution totals = tracking->totals;
    for (size_t i = 0; totals.done.count > 0 && i < routine.outputs.count; i++) {
        routine.outputs.items[i] = substitute(&totals, routine.outputs.items[i]);
    }
    faults_add_checks(plan, &checks, &routine.assignments);
    VECTOR_APPEND(plan->arena, routine.assignments, model->at_outputs);
    plan->series = routine.outputs.count;
    if (plan_is_weighed(plan)) {
        weighing_lower(plan, &routine, &totals);
    }
    routine_compile(plan, routine);
}

static void lower_finish(Plan *plan) {
    const Model *model = plan->model;
    Routine routine = {.name = "finish", .reuse = REUSE_DRAWS};
    for (size_t i = 0; i < model->outcomes.count; i++) {
        add_values(plan, &routine.outputs, &model->outcomes.items[i]);
    }
    for (size_t i = 0; i < model->parameters.count; i++) {
        if (quantity_is_drawn(&model->parameters.items[i])) {
            add_values(plan, &routine.outputs, &model->parameters.items[i]);
        }
    }
    for (size_t i = 0; i < model->kept.count; i++) {
        add_values(plan, &routine.outputs, &model->kept.items[i].quantity);
    }
    plan->finals = routine.outputs.count;
    routine_compile(plan, routine);
}

void recording_lower(Plan *plan, const Tracking *tracking) {
    Routine track = {.name = "track", .reuse = REUSE_DRAWS, .assignments = plan->noise_draws};
    VECTOR_APPEND(plan->arena, track.assignments, tracking->after_stops);
    routine_compile(plan, track);
    lower_observe(plan, tracking);
    routine_add(plan, "conclude", REUSE_DRAWS, tracking->at_end);
    lower_finish(plan);
}
