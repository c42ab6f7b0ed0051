// What `check` says of the spread: R0, and at the start R, the growth rate, the doubling time and
// the mean generation time. The host evaluates the same formulas as a device would. Each draw takes
// its mean, and a study its first point.
#include <math.h>

#include "base/utf8.h"
#include "expr/algebra.h"
#include "expr/build.h"
#include "model/reproduction/linear.h"

typedef struct {
    double basic, number, growth, generation_time;
    bool has_draws;
    const char *problem; // why a value is NaN, or NULL
} Spread;

typedef struct {
    Model *model;
    Evaluator evaluator;
    Nodes draws, means; // of parameters and initial values
    double *cells;
} Start;

static void find_draws(Start *start) {
    Graph *graph = start->model->graph;
    const NodeId end = (NodeId)graph->nodes.count;
    for (NodeId id = 0; id < end; id++) {
        const Node node = *graph_node(graph, id);
        if (op_is_draw(node.op) && !(node.depends & ~(unsigned)DEPENDS_START)) {
            NodeId x[3] = {0};
            for (int i = 0; i < op_info(node.op)->arity; i++) {
                x[i] = graph_operand(graph, id, i);
            }
            VECTOR_PUSH(graph->arena, start->draws, id);
            VECTOR_PUSH(graph->arena, start->means, algebra_mean(graph, node.op, x));
        }
    }
}

static void load(Start *start) {
    const Model *model = start->model;
    Evaluator *evaluator = &start->evaluator;
    evaluator_reset(evaluator);
    evaluator_set(evaluator, NODE_TIME, model->time.resumed);
    for (size_t i = 0; i < model->cells.count; i++) {
        evaluator_set(evaluator, model->cells.items[i], start->cells[i]);
    }
    for (size_t i = 0; i < start->draws.count; i++) {
        evaluator_set(evaluator, start->draws.items[i],
                      evaluator_get(evaluator, start->means.items[i]));
    }
}

// Makes the infected susceptible again, and empties the reservoirs.
static void remove_infection(Start *start) {
    const Infected *infected = start->model->infected;
    for (size_t i = 0; i < infected->states.count; i++) {
        const InfectedState *state = &infected->states.items[i];
        if (state->susceptible >= 0) {
            start->cells[state->susceptible] += start->cells[state->cell];
        }
        start->cells[state->cell] = 0;
    }
}

// Discounting the infections by their age, at the rate s, multiplies R by the Laplace transform of
// the generation time. So the mean of that is the slope of -log R. No step suits every unit of
// time, so the step is taken anew from each estimate.
static double generation_time(Start *start, NodeId discount, NodeId discounted, double number) {
    double mean = 1e6;
    for (int round = 0; round < 4; round++) {
        const double step = 1e-6 / mean;
        load(start);
        evaluator_set(&start->evaluator, discount, step);
        mean = fmax(log(number / evaluator_get(&start->evaluator, discounted)), 1e-13) / step;
    }
    return number > 0 && number < INFINITY ? mean : NAN;
}

// Adding 0 makes a negative zero plain.
static double value_of(Start *start, NodeId id) {
    return evaluator_get(&start->evaluator, id) + 0.0;
}

static bool reads_draw(Graph *graph, NodeId id) {
    return id != NODE_NONE && graph_depends(graph, id, DEPENDS_REPLICA);
}

static Spread spread_of(Model *model) {
    Graph *graph = model->graph;
    Error error = {0};
    const Place place = yaml_get_key(model->root, "infected")->place;
    const NodeId discount = graph_cell(graph, 0, DEPENDS_SCRATCH, TRAIT_FINITE);
    const NodeId growth = infected_growth(model, place, &error);
    const NodeId number =
        growth == NODE_NONE ? growth : infected_number(model, NODE_ZERO, place, &error);
    const NodeId discounted =
        number == NODE_NONE ? number : infected_number(model, discount, place, &error);
    Spread spread = {NAN,
                     NAN,
                     NAN,
                     NAN,
                     reads_draw(graph, growth),
                     discounted == NODE_NONE ? text_format(model->arena, "%s", error.message)
                                             : NULL};
    Start start = {model, .cells = ARENA_NEW(model->arena, double, model->cells.count)};
    find_draws(&start);
    start.evaluator = evaluator_create(model->arena, graph);
    load(&start);
    for (size_t i = 0; i < model->start.count; i++) {
        const Assignment initial = model->start.items[i];
        start.cells[initial.cell] = evaluator_get(&start.evaluator, initial.value);
        spread.has_draws |= reads_draw(graph, initial.value);
    }
    load(&start);
    spread.growth = growth == NODE_NONE ? NAN : value_of(&start, growth);
    if (discounted != NODE_NONE) {
        spread.number = value_of(&start, number);
        spread.generation_time = generation_time(&start, discount, discounted, spread.number);
        remove_infection(&start);
        load(&start);
        spread.basic = value_of(&start, number);
    }
    return spread;
}

static void add_time(const Model *model, const char *name, double time, Text *out) {
    if (isfinite(time)) {
        text_printf(out, "  %s = %.4g", name, time);
        if (model->time.unit) {
            text_printf(out, " (%s)", utf8_printable(model->arena, model->time.unit));
        }
        text_add(out, "\n");
    }
}

void reproduction_describe(Model *model, Text *out) {
    if (!model->infected) {
        return;
    }
    const Spread spread = spread_of(model);
    text_printf(out, "\nSpread of the infection%s%s\n",
                model->graph->points > 1 ? ", at the study's first point" : "",
                spread.has_draws ? ", with the mean of each draw" : "");
    if (model->infected->omitted) {
        text_printf(out,
                    "  These leave out %s, which seems to pass it on but is not in 'infected'.\n",
                    model->infected->omitted->name);
    }
    if (spread.problem) {
        text_printf(out, "  R0 is not known: %s\n", utf8_printable(model->arena, spread.problem));
    } else {
        text_printf(out, "  R0 = %.4g  (if those who start infected were susceptible)\n",
                    spread.basic);
        text_printf(out, "  R at the start = %.4g\n", spread.number);
    }
    if (!isnan(spread.growth)) {
        text_printf(out, "  growth rate = %.4g per %s\n", spread.growth,
                    model->time.unit ? utf8_printable(model->arena, model->time.unit)
                                     : "unit of time");
    }
    add_time(model, spread.growth > 0 ? "doubling time" : "halving time",
             M_LN2 / fabs(spread.growth), out);
    add_time(model, "mean generation time", spread.generation_time, out);
}

void reproduction_encode(Model *model, Json *json) {
    if (!model->infected) {
        return;
    }
    const Spread spread = spread_of(model);
    json_begin_object(json, "spread");
    json_number(json, "R0", spread.basic);
    json_number(json, "reproduction_number", spread.number);
    json_number(json, "growth_rate", spread.growth);
    json_number(json, "doubling_time", spread.growth > 0 ? M_LN2 / spread.growth : NAN);
    json_number(json, "generation_time", spread.generation_time);
    json_string(json, "problem", spread.problem);
    json_end_object(json);
}
