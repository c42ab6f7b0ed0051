#include "plan/cost_estimate.h"

#include <math.h>

#include "model/stay.h"
#include "plan/mean_field.h"

// The steps are as many as it takes to evaluate about this many operands, within these limits.
static const double AFFORDABLE_OPERANDS = 3e7, FEWEST_STEPS = 100, MOST_STEPS = 20000;
// Steps are shortened while the total rate grows by more than this in each.
static const double GROWTH = 0.1;

CostEstimate estimate_events(const Plan *plan, double limit) {
    const double duration = model_duration(plan->model);
    const double steps =
        fmin(floor(AFFORDABLE_OPERANDS / (double)plan->graph->operands.count), MOST_STEPS);
    if (steps < FEWEST_STEPS || !mean_field_follows(plan->model)) {
        return (CostEstimate){NAN, duration};
    }
    Arena arena = {0};
    MeanField field = mean_field_create(plan, &arena);
    mean_field_start(&field);
    double events = 0;
    double step = duration / steps;
    double before = INFINITY;
    for (int64_t taken = 0; field.t < duration && events <= limit; taken++) {
        const double total = mean_field_rates(&field);
        const double wanted = step * fmax(0.1, fmin(2, GROWTH * before / fabs(total - before)));
        const bool resolves = total > before && (double)taken < steps;
        step = resolves ? fmin(wanted, duration / steps) : duration / steps;
        before = total;
        events += mean_field_step(&field, fmin(step, duration - field.t));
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
    MeanField field = mean_field_create(plan, &arena);
    ChannelSums *sums = ARENA_NEW(&arena, ChannelSums, model->channels.count);
    mean_field_start(&field);
    for (int taken = 0; taken < steps; taken++) {
        mean_field_rates(&field);
        for (size_t i = 0; i < model->channels.count; i++) {
            const int source = model->channels.items[i].source;
            const double rate = field.rates[i];
            ChannelSums *sum = &sums[i];
            sum->firings += rate * step;
            sum->hazards += source < 0 ? 0 : rate * step * rate / fmax(field.cells[source], 1);
            sum->variation += taken > 0 ? fabs(rate - sum->rate) : 0;
            sum->rate = rate;
        }
        mean_field_step(&field, step);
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
    MeanField field = mean_field_create(plan, &arena);
    mean_field_start(&field);
    double most = 0;
    for (int taken = 0; taken <= steps; taken++) {
        double count = 0;
        for (size_t i = 0; i < model->stays->list.count; i++) {
            count += field.cells[model->stays->list.items[i].cell];
        }
        most = fmax(count, most);
        mean_field_rates(&field);
        mean_field_step(&field, (model_duration(model) - model->time.resumed) / steps);
    }
    arena_free(&arena);
    return most;
}

static void mix(MeanField *field, double volume) {
    const Model *model = field->plan->model;
    const double people = mean_field_people(field), counts = (double)model_headcounts(model);
    for (int cell = 0; cell < (int)model->cells.count; cell++) {
        field->cells[cell] = model_is_headcount(model, cell) ? people / counts : field->cells[cell];
    }
    for (size_t i = 0; i < model->densities.count; i++) {
        const Density density = model->densities.items[i];
        field->cells[model_cell_index(model, density.leaf)] =
            (density.end - density.first) * people / counts / volume;
    }
    mean_field_load(field);
}

double *estimate_when_mixed(const Plan *plan, const Nodes *values, double volume) {
    Arena arena = {0};
    MeanField field = mean_field_create(plan, &arena);
    double *greatest = ARENA_NEW(plan->arena, double, plan->graph->points);
    for (size_t point = 0; point < plan->graph->points; point++) {
        field.evaluator.point = point;
        mean_field_start(&field);
        mix(&field, volume);
        for (size_t i = 0; i < values->count; i++) {
            const double value = fabs(evaluator_get(&field.evaluator, values->items[i]));
            greatest[point] = fmax(greatest[point], isfinite(value) ? value : 0);
        }
    }
    arena_free(&arena);
    return greatest;
}
