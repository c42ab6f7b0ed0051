// Euler steps on the host, in which every draw is its mean and no count gives more than it has.
#include "plan/cost_estimate.h"

#include <math.h>

#include "model/stay.h"

// The steps are as many as it takes to evaluate about this many operands, within these limits.
static const double AFFORDABLE_OPERANDS = 3e7, FEWEST_STEPS = 100, MOST_STEPS = 20000;
// Steps are shortened while the total rate grows by more than this in each.
static const double GROWTH = 0.1;

typedef struct {
    const Plan *plan;
    Evaluator evaluator;
    Graph *scratch;
    Nodes leaves, draws;
    double *cells, *demands; // by cell
    double *rates;           // by channel
    double t;
} MeanField;

static double mean_of_draw(MeanField *field, NodeId draw) {
    const Graph *graph = field->plan->graph;
    const Op law = graph_node(graph, draw)->op;
    NodeId arguments[3] = {0};
    for (int i = 0; i < op_info(law)->arity; i++) {
        arguments[i] = graph_literal(
            field->scratch, evaluator_get(&field->evaluator, graph_operand(graph, draw, i)));
    }
    return graph_value(field->scratch, algebra_mean(field->scratch, law, arguments));
}

static void load(MeanField *field) {
    evaluator_reset(&field->evaluator);
    evaluator_set(&field->evaluator, NODE_TIME, field->t);
    for (size_t i = 0; i < field->leaves.count; i++) {
        const NodeId leaf = field->leaves.items[i];
        evaluator_set(&field->evaluator, leaf,
                      field->cells[graph_node(field->plan->graph, leaf)->tag]);
    }
    for (size_t i = 0; i < field->draws.count; i++) {
        const NodeId draw = field->draws.items[i];
        evaluator_set(&field->evaluator, draw, mean_of_draw(field, draw));
    }
}

static void assign(MeanField *field, const Assignments *assignments) {
    load(field);
    for (size_t i = 0; i < assignments->count; i++) {
        field->cells[assignments->items[i].cell] =
            evaluator_get(&field->evaluator, assignments->items[i].value);
    }
}

static void run_routine(MeanField *field, const char *name) {
    for (size_t i = 0; i < field->plan->routines.count; i++) {
        if (text_equal(field->plan->routines.items[i]->name, name)) {
            assign(field, &field->plan->routines.items[i]->assignments);
        }
    }
}

// Each of the model's events fires at most once a step.
static void settle(MeanField *field) {
    const Model *model = field->plan->model;
    field->cells[model_cell_index(model, field->plan->now)] = field->t;
    // Between these, a continuous state follows its path as it does on a device.
    for (const char *const *name =
             YAML_WORDS("continuous_arrive", "continuous_renew", "continuous_piece");
         *name; name++) {
        run_routine(field, *name);
    }
    if (model->agenda.used) {
        return;
    }
    if (model->events.count > 0) {
        run_routine(field, "mark_due");
    }
    for (size_t i = 0; i < model->events.count; i++) {
        const Event *event = &model->events.items[i];
        bool due = false;
        for (int64_t k = 0; k < event->symbol->elements; k++) {
            due |= field->cells[model_cell_index(model, event->triggers[k].pending)] != 0;
        }
        if (due) {
            run_routine(field, text_format(field->scratch->arena, "event_%zu", i));
        }
    }
}

// Returns their total.
static double find_rates(MeanField *field) {
    const Plan *plan = field->plan;
    double total = 0;
    const Stays *stays = plan->model->stays;
    for (size_t i = 0; stays && i < stays->list.count; i++) {
        const Stay *stay = &stays->list.items[i]; // it is taken to be exponential
        field->cells[model_cell_index(plan->model, stay->flow)] =
            field->cells[stay->cell] / fmax(stay->mean, 1e-30);
    }
    load(field);
    for (size_t cell = 0; cell < plan->model->cells.count; cell++) {
        field->demands[cell] = 0;
    }
    for (size_t i = 0; i < plan->model->channels.count; i++) {
        const Channel *channel = &plan->model->channels.items[i];
        const double rate = evaluator_get(&field->evaluator, plan->rates[i]);
        field->rates[i] = isfinite(rate) ? fmax(rate, 0) : 0;
        total += field->rates[i];
        for (size_t k = 0; k < channel->changes.count; k++) {
            const Change change = channel->changes.items[k];
            field->demands[change.cell] -= change.change < 0 ? change.change * field->rates[i] : 0;
        }
    }
    return total;
}

// Returns the events in the step.
static double take_step(MeanField *field, double step) {
    const Model *model = field->plan->model;
    double *lasts = field->demands; // for how much of the step each count meets the demand on it
    for (size_t cell = 0; cell < model->cells.count; cell++) {
        lasts[cell] = fmin(step, fmax(field->cells[cell], 0) / field->demands[cell]);
    }
    double events = 0;
    for (size_t i = 0; i < model->channels.count; i++) {
        const Channel *channel = &model->channels.items[i];
        const Change *changes = channel->changes.items;
        double span = step;
        for (size_t k = 0; k < channel->changes.count; k++) {
            span = changes[k].change < 0 ? fmin(span, lasts[changes[k].cell]) : span;
        }
        for (size_t k = 0; k < channel->changes.count; k++) {
            field->cells[changes[k].cell] += changes[k].change * field->rates[i] * span;
        }
        for (size_t k = 0; k < channel->arrivals.count; k++) {
            const Arrival *arrival = &channel->arrivals.items[k];
            field->cells[arrival->cell] +=
                evaluator_get(&field->evaluator, arrival->mean) * field->rates[i] * span;
        }
        events += field->rates[i] * span;
    }
    field->t += step;
    return events;
}

static MeanField field_create(const Plan *plan, Arena *arena) {
    MeanField field = {.plan = plan,
                       .t = plan->model->time.resumed,
                       .evaluator = evaluator_create(arena, plan->graph),
                       .scratch = graph_create(arena),
                       .cells = ARENA_NEW(arena, double, plan->saved.count),
                       .demands = ARENA_NEW(arena, double, plan->model->cells.count),
                       .rates = ARENA_NEW(arena, double, plan->model->channels.count)};
    for (NodeId id = 0; id < (NodeId)plan->graph->nodes.count; id++) {
        const Op op = graph_node(plan->graph, id)->op;
        if (op == OP_CELL) {
            VECTOR_PUSH(arena, field.leaves, id);
        } else if (op_is_draw(op)) {
            VECTOR_PUSH(arena, field.draws, id);
        }
    }
    return field;
}

// Works before the plan's own routine for the start is compiled.
static void start(MeanField *field) {
    assign(field, &field->plan->model->start);
    assign(field, &field->plan->start);
}

CostEstimate estimate_events(const Plan *plan, double limit) {
    const double duration = model_duration(plan->model);
    const double steps =
        fmin(floor(AFFORDABLE_OPERANDS / (double)plan->graph->operands.count), MOST_STEPS);
    if (steps < FEWEST_STEPS || plan->model->agenda.used || plan->rows ||
        plan->model->histories.count > 0) {
        return (CostEstimate){NAN, duration};
    }
    Arena arena = {0};
    MeanField field = field_create(plan, &arena);
    start(&field);
    double events = 0;
    double step = duration / steps;
    double before = INFINITY;
    for (int64_t taken = 0; field.t < duration && events <= limit; taken++) {
        settle(&field);
        const double total = find_rates(&field);
        const double wanted = step * fmax(0.1, fmin(2, GROWTH * before / fabs(total - before)));
        const bool resolves = total > before && (double)taken < steps;
        step = resolves ? fmin(wanted, duration / steps) : duration / steps;
        before = total;
        events += take_step(&field, fmin(step, duration - field.t));
    }
    arena_free(&arena);
    return (CostEstimate){events, field.t};
}

// Sums over the steps, for one channel.
typedef struct {
    double rate, firings, hazards, variation;
} ChannelSums;

Fastest estimate_fastest(const Plan *plan) {
    const Model *model = plan->model;
    const int steps = (int)fmax(16, fmin(2000, 2e6 / (double)plan->graph->operands.count));
    const double step = (model_duration(model) - model->time.resumed) / steps;
    Arena arena = {0};
    MeanField field = field_create(plan, &arena);
    ChannelSums *sums = ARENA_NEW(&arena, ChannelSums, model->channels.count);
    start(&field);
    for (int taken = 0; taken < steps; taken++) {
        settle(&field);
        find_rates(&field);
        for (size_t i = 0; i < model->channels.count; i++) {
            const int source = model->channels.items[i].source;
            const double rate = field.rates[i];
            ChannelSums *sum = &sums[i];
            sum->firings += rate * step;
            sum->hazards += source < 0 ? 0 : rate * step * rate / fmax(field.cells[source], 1);
            sum->variation += taken > 0 ? fabs(rate - sum->rate) : 0;
            sum->rate = rate;
        }
        take_step(&field, step);
    }
    Fastest fastest = {0};
    for (size_t i = 0; i < model->channels.count; i++) {
        const double pace = fmax(sums[i].hazards, sums[i].variation) / sums[i].firings;
        fastest = pace > fastest.pace ? (Fastest){pace, &model->channels.items[i]} : fastest;
    }
    arena_free(&arena);
    return fastest;
}

double estimate_most_in_stays(const Plan *plan) {
    const Model *model = plan->model;
    const int steps = (int)fmax(16, fmin(2000, 2e6 / (double)plan->graph->operands.count));
    Arena arena = {0};
    MeanField field = field_create(plan, &arena);
    start(&field);
    double most = 0;
    for (int taken = 0; taken <= steps; taken++) {
        settle(&field);
        double count = 0;
        for (size_t i = 0; i < model->stays->list.count; i++) {
            count += field.cells[model->stays->list.items[i].cell];
        }
        most = fmax(count, most);
        find_rates(&field);
        take_step(&field, (model_duration(model) - model->time.resumed) / steps);
    }
    arena_free(&arena);
    return most;
}

static void mix(MeanField *field, double volume) {
    const Model *model = field->plan->model;
    double people = 0, counts = 0;
    for (int cell = 0; cell < (int)model->cells.count; cell++) {
        people += model_is_headcount(model, cell) ? field->cells[cell] : 0;
        counts += model_is_headcount(model, cell);
    }
    for (int cell = 0; cell < (int)model->cells.count; cell++) {
        field->cells[cell] = model_is_headcount(model, cell) ? people / counts : field->cells[cell];
    }
    for (size_t i = 0; i < model->densities.count; i++) {
        const Density density = model->densities.items[i];
        field->cells[model_cell_index(model, density.leaf)] =
            (density.end - density.first) * people / counts / volume;
    }
    load(field);
}

double *estimate_when_mixed(const Plan *plan, const Nodes *values, double volume) {
    Arena arena = {0};
    MeanField field = field_create(plan, &arena);
    double *greatest = ARENA_NEW(plan->arena, double, plan->graph->points);
    for (size_t point = 0; point < plan->graph->points; point++) {
        field.evaluator.point = point;
        start(&field);
        mix(&field, volume);
        for (size_t i = 0; i < values->count; i++) {
            const double value = fabs(evaluator_get(&field.evaluator, values->items[i]));
            greatest[point] = fmax(greatest[point], isfinite(value) ? value : 0);
        }
    }
    arena_free(&arena);
    return greatest;
}
