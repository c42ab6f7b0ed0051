// Follows the mean field, and counts the events of the exact method and the steps that
// kernels/stepped/tau.cl would take. The cost of an event grows little with the model, but a step
// costs a draw for every channel. To take exact steps where some replicas have very many events
// would be the worse mistake, so high and low values of the replica's own draws are tried too, and
// several rows of a pool or of a forecast's origin, and the costs are averaged.
#include "plan/method_costs.h"

#include <math.h>

#include "base/size.h"
#include "plan/lower.h"
#include "plan/mean_field.h"
#include "plan/stepped/stepped.h"

// The nodes that may be evaluated in all, and the fewest steps that a path is allowed.
static const double AFFORDABLE_NODES = 2e7, FEWEST_STEPS = 100;
// Beyond this many events, the rest of a path could hardly turn the decision.
static const double PLENTY_OF_EVENTS = 1e9;
enum { MOST_POINTS = 12 };

static const int LEANS[][2] = {{0, 0}, {1, 1}, {-1, -1}, {1, -1}, {-1, 1}};

typedef struct {
    MeanField field;
    double *gains; // by cell; its losses are the field's `demands`
    double events, steps;
} Tally;

// In a unit of time.
typedef struct {
    double steps;
    double hazard; // of leaving a count: the mean over the firings
} Pace;

// A count hovers round its mean, so it is often small when that is twice the limit.
static bool is_small(double count) {
    return count < 2 * TAU_FEW_FIRINGS;
}

// Returns the rate of the channels that change a small count.
static double add_gains(Tally *tally) {
    const MeanField *field = &tally->field;
    const Model *model = field->plan->model;
    double critical = 0;
    for (size_t i = 0; i < model->channels.count; i++) {
        const Channel *channel = &model->channels.items[i];
        bool is_critical = false;
        for (size_t k = 0; k < channel->changes.count; k++) {
            const Change change = channel->changes.items[k];
            tally->gains[change.cell] += change.change > 0 ? change.change * field->rates[i] : 0;
            is_critical |=
                model_is_headcount(model, change.cell) && is_small(field->cells[change.cell]);
        }
        critical += is_critical ? field->rates[i] : 0;
    }
    return critical;
}

static Pace find_pace(Tally *tally, double total) {
    const MeanField *field = &tally->field;
    const Model *model = field->plan->model;
    const double critical = add_gains(tally);
    double of_all = 0, of_large = 0, hazards = 0;
    for (int cell = 0; cell < (int)model->cells.count; cell++) {
        const double gains = tally->gains[cell], losses = field->demands[cell];
        tally->gains[cell] = 0;
        if (model_is_headcount(model, cell) && gains + losses > 0) {
            const double count = field->cells[cell];
            const double leaps =
                fmax(fabs(gains - losses) / fmax(count, 1 / TAU_EPSILON), losses / fmax(count, 1)) /
                TAU_EPSILON;
            of_all = fmax(of_all, leaps);
            of_large = count < TAU_FEW_FIRINGS ? of_large : fmax(of_large, leaps);
            hazards += count > 0 ? losses * losses / count : 0;
        }
    }
    const double steps = critical >= TAU_WORTH_A_WHOLE_LEAP * of_all ? of_all
                         : total < TAU_WORTH_A_LEAP * fmax(of_large, critical)
                             ? total
                             : of_large + critical;
    return (Pace){steps, total > 0 ? hazards / total : 0};
}

// Returns whether so many steps were enough to follow it.
static bool follow(Tally *tally, double most_steps) {
    MeanField *field = &tally->field;
    const double end = model_duration(field->plan->model), span = end - field->t;
    double events = 0;
    while (field->t < end && events < PLENTY_OF_EVENTS) {
        const Pace pace = find_pace(tally, mean_field_rates(field));
        const double shortest = span / most_steps;
        if (pace.hazard * shortest > 4) {
            return false;
        }
        const double wanted = fmax(fmin(0.5 / pace.hazard, span / FEWEST_STEPS), shortest);
        const double step = fmin(wanted, fmax(end - field->t, shortest));
        // A step in which everyone would leave twice moves them only once.
        events += mean_field_step(field, step) * fmax(1, pace.hazard * step);
        tally->steps += pace.steps * step;
    }
    tally->events += events;
    return true;
}

// The mean field draws no noise and keeps no queues.
static bool can_tell(const Model *model) {
    return mean_field_follows(model) && !model->has_noise && !model->stays &&
           model->continuous_states.count == 0;
}

// About those that the rates take, whatever else the graph holds.
static double count_nodes(const Plan *plan, Arena *arena) {
    const Graph *graph = plan->graph;
    bool *needed = ARENA_NEW(arena, bool, graph->nodes.count);
    for (size_t i = 0; i < plan->model->channels.count; i++) {
        needed[plan->rates[i]] = true;
    }
    size_t nodes = plan->model->cells.count + plan->model->channels.count;
    for (NodeId id = (NodeId)graph->nodes.count; id-- > 0;) {
        const bool varies = needed[id] && graph_depends(graph, id, DEPENDS_STATE | DEPENDS_TIME);
        for (int k = 0; varies && k < graph_node(graph, id)->count; k++, nodes++) {
            needed[graph_operand(graph, id, k)] = true;
        }
    }
    return (double)nodes;
}

MethodCosts estimate_method_costs(const Plan *plan) {
    const Model *model = plan->model;
    Arena arena = {0};
    Tally tally = {mean_field_create(plan, &arena), ARENA_NEW(&arena, double, model->cells.count),
                   0, 0};
    MeanField *field = &tally.field;
    const size_t points = plan->graph->points, taken = size_min(points, MOST_POINTS);
    const bool has_rows = model->study.pool_rows > 1 || (model->origin && model->origin->rows > 1);
    const size_t variants =
        has_rows || field->own_draws > 1 ? COUNT_OF(LEANS) : 1 + 2 * field->own_draws;
    const size_t paths = taken * variants, last_lean = COUNT_OF(LEANS) - 1;
    const double nodes = count_nodes(plan, &arena);
    const double most_steps = fmin(AFFORDABLE_NODES / nodes / (double)paths, 1e5);
    MethodCosts costs = {.is_rough = !can_tell(model)};
    bool is_known = most_steps >= FEWEST_STEPS;
    for (size_t path = 0; path < paths; path++) {
        field->evaluator.point = path / variants * (points - 1) / size_max(taken - 1, 1);
        field->leans[0] = LEANS[path % variants][0];
        field->leans[1] = LEANS[path % variants][1];
        field->row = (double)(path % variants) / (double)last_lean;
        mean_field_start(field);
        costs.people = fmax(costs.people, mean_field_people(field));
        is_known = is_known && follow(&tally, most_steps);
    }
    // If no path had an epidemic, another replica or point still may. So may one in which chance
    // sets off an event.
    const bool is_sample = variants > 1 || taken < points || model->events.count > 0;
    costs.is_rough |= is_sample && tally.events < costs.people / 10;
    arena_free(&arena);
    const double share = is_known ? (double)points / (double)paths : NAN;
    const double channels = (double)model->channels.count;
    const double event =
        ssa_is_by_rejection(model) ? fmin(70 + nodes / 300, 400) : fmin(5 + nodes / 25, 100);
    costs.exact = share * event * tally.events;
    costs.leaps =
        share * (80 + 25 * channels + nodes / 4) * (tally.steps + FEWEST_STEPS * (double)paths);
    return costs;
}
