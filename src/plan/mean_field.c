#include "plan/mean_field.h"

#include <math.h>
#include <string.h>

#include "model/stay.h"

bool mean_field_follows(const Model *model) {
    return !model->agenda.used && model->row_events.count == 0 && model->histories.count == 0;
}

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

static bool is_own(const Graph *graph, NodeId draw) {
    return !graph_depends(graph, draw, ~(unsigned)DEPENDS_START);
}

// The laws that can have a mean of 0 are moved by their spread, and the others by a factor of 2.
static double leaning_draw(MeanField *field, NodeId draw, int lean) {
    const Graph *graph = field->plan->graph;
    const Op law = graph_node(graph, draw)->op;
    const double mean = mean_of_draw(field, draw);
    if (law != OP_NORMAL && law != OP_UNIFORM) {
        return ldexp(mean, lean);
    }
    const double second = evaluator_get(&field->evaluator, graph_operand(graph, draw, 1));
    return mean + lean * (law == OP_NORMAL ? 2.5 * second : 0.99 * (second - mean));
}

void mean_field_load(MeanField *field) {
    evaluator_reset(&field->evaluator);
    evaluator_set(&field->evaluator, NODE_TIME, field->t);
    for (size_t i = 0; i < field->leaves.count; i++) {
        const NodeId leaf = field->leaves.items[i];
        evaluator_set(&field->evaluator, leaf,
                      field->cells[graph_node(field->plan->graph, leaf)->tag]);
    }
    for (size_t i = 0, own = 0; i < field->draws.count; i++) {
        const NodeId draw = field->draws.items[i];
        const int lean = is_own(field->plan->graph, draw) ? field->leans[own++ % 2] : 0;
        evaluator_set(&field->evaluator, draw, leaning_draw(field, draw, lean));
    }
}

static void assign(MeanField *field, const Assignments *assignments) {
    mean_field_load(field);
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

double mean_field_rates(MeanField *field) {
    const Plan *plan = field->plan;
    settle(field);
    double total = 0;
    const Stays *stays = plan->model->stays;
    for (size_t i = 0; stays && i < stays->list.count; i++) {
        const Stay *stay = &stays->list.items[i]; // it is taken to be exponential
        field->cells[model_cell_index(plan->model, stay->flow)] =
            field->cells[stay->cell] / fmax(stay->mean, 1e-30);
    }
    mean_field_load(field);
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

double mean_field_step(MeanField *field, double step) {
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

MeanField mean_field_create(const Plan *plan, Arena *arena) {
    MeanField field = {.plan = plan,
                       .evaluator = evaluator_create(arena, plan->graph),
                       .scratch = graph_create(arena),
                       .cells = ARENA_NEW(arena, double, plan->saved.count),
                       .demands = ARENA_NEW(arena, double, plan->model->cells.count),
                       .rates = ARENA_NEW(arena, double, plan->model->channels.count)};
    for (NodeId id = 0; id < (NodeId)plan->graph->nodes.count; id++) {
        const Op op = graph_node(plan->graph, id)->op;
        // Another plan of the model may have more cells.
        if (op == OP_CELL && (size_t)graph_node(plan->graph, id)->tag < plan->saved.count) {
            VECTOR_PUSH(arena, field.leaves, id);
        } else if (op_is_draw(op)) {
            VECTOR_PUSH(arena, field.draws, id);
            field.own_draws += is_own(plan->graph, id);
        }
    }
    return field;
}

static void take_row(MeanField *field, NodeId cell, size_t rows) {
    field->cells[model_cell_index(field->plan->model, cell)] =
        floor(field->row * (double)(rows - 1));
}

void mean_field_start(MeanField *field) {
    const Model *model = field->plan->model;
    field->t = model->time.resumed;
    memset(field->cells, 0, field->plan->saved.count * sizeof *field->cells);
    if (model->origin) {
        take_row(field, model->origin->row, model->origin->rows);
    }
    if (model->study.pool_rows > 0) {
        take_row(field, model->study.pool_row, model->study.pool_rows);
    }
    assign(field, &model->start);
    assign(field, &field->plan->start);
}

double mean_field_people(const MeanField *field) {
    double people = 0;
    for (int cell = 0; cell < (int)field->plan->model->cells.count; cell++) {
        people += model_is_headcount(field->plan->model, cell) ? field->cells[cell] : 0;
    }
    return people;
}
