// Chooses the step and the cohorts from the laws of the stays. The shortest stay sets the step, and
// a longer one has wider cohorts, so that its ring stays short. With --dt, all shrink with it.
//
// A law whose arguments are drawn, fitted or changed on the way is measured at low and high
// values of them, and its ring gets room to spare. No size can lose an individual or change a mean
// stay, because those who are due beyond the ring are kept apart.
#include "plan/stays/sizes.h"

#include <math.h>

#include "expr/build.h"
#include "maths/maths.h"

enum {
    STEPS_IN_A_STAY = 32,
    MOST_SMOOTH_COHORTS = 512,
    MOST_SHARP_COHORTS = 2048,
    MOST_RING = 1 << 16
};
// The ring of an uncertain law reaches this many times as far.
enum { SPARE_REACH = 4 };
// The ring covers all but this share of the stays.
static const double BEYOND_RING = 1e-6;

typedef struct {
    double mean, sd, reach;
    bool is_sharp; // its density jumps, or it has none
    bool is_uncertain;
} Shape;

// Gives uncertain arguments values that are low, middling or high.
typedef struct {
    const Model *model;
    double score; // standard deviations from the middle
} Typical;

enum { TYPICALS = 3 };

// Near enough the quantile of a draw. Those of the laws that are not listed are their means.
static NodeId typical_draw(Graph *graph, Op law, const NodeId *x, double score) {
    const NodeId mean = algebra_mean(graph, law, x), z = NUMBER(score);
    switch (law) {
    case OP_UNIFORM:
        return ADD(mean, MULTIPLY(SUBTRACT(x[1], x[0]), NUMBER(0.3 * score)));
    case OP_NORMAL:
        return ADD(mean, MULTIPLY(x[1], z));
    case OP_LOGNORMAL:
        return UNARY(OP_EXP, ADD(x[0], MULTIPLY(x[1], z)));
    case OP_GAMMA:
        return MULTIPLY(mean, UNARY(OP_EXP, DIVIDE(z, UNARY(OP_SQRT, GREATEST(x[0], NODE_ONE)))));
    case OP_EXPONENTIAL:
        return MULTIPLY(mean, UNARY(OP_EXP, z));
    default:
        return mean;
    }
}

// A replica that reads a row of a table stands for the first row.
static NodeId replace_by_typical(Substitution *substitution, NodeId id) {
    const Typical *typical = substitution->context;
    const Model *model = typical->model;
    Graph *graph = substitution->graph;
    const Op op = graph_node(graph, id)->op;
    for (size_t i = 0; op == OP_CELL && i < model->priors.count; i++) {
        if (model->priors.items[i].cell == id) {
            return substitute(substitution, model->priors.items[i].draw);
        }
    }
    if (!op_is_draw(op)) {
        return op == OP_CELL ? NODE_ZERO : NODE_NONE;
    }
    NodeId arguments[3] = {0};
    for (int i = 0; i < op_info(op)->arity; i++) {
        arguments[i] = substitute(substitution, graph_operand(graph, id, i));
    }
    return typical_draw(graph, op, arguments, typical->score);
}

// The time that only this share of the stays outlast, to three digits.
static double outlasted_by(StayLaw law, const double *x, size_t count, double share) {
    double low = 0x1p-64, high = 0x1p64;
    for (int i = 0; i < 18; i++) {
        const double middle = sqrt(low * high);
        *(stays_survival(law, x, count, middle) > share ? &low : &high) = middle;
    }
    return high;
}

static Shape shape_of(StayLaw law, const double *x, size_t count) {
    Shape shape = {.reach = outlasted_by(law, x, count, BEYOND_RING),
                   .is_sharp = law == STAY_TABLE || law == STAY_UNIFORM};
    for (size_t i = 0; law == STAY_TABLE && i < count; i += 2) {
        shape.mean += x[i] * x[i + 1];
    }
    if (law != STAY_TABLE) {
        const double weibull = stays_gamma_function(1 + 1 / x[0]);
        shape.mean = law == STAY_GAMMA       ? x[0] * x[1]
                     : law == STAY_LOGNORMAL ? maths_exp(x[0] + x[1] * x[1] / 2)
                     : law == STAY_WEIBULL   ? x[1] * weibull
                                             : (x[0] + x[1]) / 2;
    }
    // As wide as the middle of a normal law with this sd.
    shape.sd = (outlasted_by(law, x, count, 0.16) - outlasted_by(law, x, count, 0.84)) / 2;
    return shape;
}

static Shape join_shapes(Shape a, Shape b) {
    return (Shape){fmin(a.mean, b.mean), fmin(a.sd, b.sd), fmax(a.reach, b.reach),
                   a.is_sharp || b.is_sharp, a.is_uncertain || b.is_uncertain};
}

static const Shape NO_SHAPE = {INFINITY, INFINITY, 0, false, false};

// Over all the points of the study. A stay of no length sets no size.
static Shape measure(Plan *plan, const Stay *stay, Substitution *typical) {
    Graph *graph = plan->graph;
    const size_t count = stay->arguments.count;
    NodeId *nodes = ARENA_NEW(plan->arena, NodeId, count);
    double *x = ARENA_NEW(plan->arena, double, count);
    bool is_certain = true, varies = false;
    for (size_t i = 0; i < count; i++) {
        nodes[i] = substitute(typical, stay->arguments.items[i]);
        is_certain &= nodes[i] == stay->arguments.items[i] && !graph_node(graph, nodes[i])->is_open;
        varies |= !graph_is_constant(graph, nodes[i]);
    }
    // A few hundred points stand for a larger study.
    const size_t points = varies ? graph->points : 1, stride = 1 + points / 256;
    Shape all = NO_SHAPE;
    for (size_t point = 0; point < points; point += stride) {
        for (size_t i = 0; i < count; i++) {
            const bool binds = graph_node(graph, nodes[i])->is_open || plan_is_exact(plan);
            x[i] = (binds ? graph_current_value : graph_value_at)(graph, nodes[i], point);
        }
        const bool is_possible =
            stay->law == STAY_TABLE ||
            (x[1] > 0 && (x[0] > 0 || stay->law == STAY_LOGNORMAL || stay->law == STAY_UNIFORM));
        Shape shape = is_possible ? shape_of(stay->law, x, count) : NO_SHAPE;
        shape.is_uncertain = !is_certain || stride > 1;
        shape.reach *= shape.is_uncertain ? SPARE_REACH : 1;
        all = shape.mean > 0 && shape.mean < INFINITY ? join_shapes(all, shape) : all;
    }
    return all;
}

// By stay.
static Shape *measure_all(Plan *plan) {
    const Stays *stays = plan->model->stays;
    Typical typicals[TYPICALS] = {{plan->model, 0}, {plan->model, -1.3}, {plan->model, 1.3}};
    Substitution values[TYPICALS];
    for (int k = 0; k < TYPICALS; k++) {
        values[k] = substitution_create(plan->graph, DEPENDS_REPLICA);
        values[k].replace = replace_by_typical;
        values[k].context = &typicals[k];
    }
    Shape *shapes = ARENA_NEW(plan->arena, Shape, stays->list.count);
    for (size_t i = 0; i < stays->list.count; i++) {
        const size_t twin = stays->list.items[i].twin;
        Stay *stay = &stays->list.items[i];
        shapes[i] = twin < i ? shapes[twin] : measure(plan, stay, &values[0]);
        stay->mean = twin < i ? stays->list.items[twin].mean : shapes[i].mean;
        for (int k = 1; twin == i && shapes[i].is_uncertain && k < TYPICALS; k++) {
            shapes[i] = join_shapes(shapes[i], measure(plan, stay, &values[k]));
        }
    }
    return shapes;
}

static double power_of_two_within(double x) {
    return ldexp(1, ilogb(x));
}

// Powers of two are exact in either precision, and whole units of time lie on their grid. A step
// of several units would blur the day on which a long fixed stay ends.
static double default_step(double shortest_mean) {
    if (isinf(shortest_mean)) {
        return 1;
    }
    const double step = shortest_mean / STEPS_IN_A_STAY;
    return power_of_two_within(step > 1 ? fmax(1, step / STEPS_IN_A_STAY) : step);
}

static bool is_whole(double x) {
    return fabs(x - round(x)) < 1e-9 * x;
}

// A draw for each cohort costs more than the scaling of real ones, so whole ones are wider.
static RingSize size_ring(Shape shape, double step, double usual_step, bool is_real) {
    const double finer = fmax(1, usual_step / step);
    const double width = shape.is_sharp ? shape.reach / MOST_SHARP_COHORTS
                                        : fmin(shape.mean / 8, shape.sd / 3) / (is_real ? 4 : 1);
    const double most = fmin(fmax(1, floor(width / fmax(step, usual_step))), 1 << 20);
    double ticks = isinf(shape.mean) ? 1 : most;
    while (ticks > 1 && !is_whole(ticks * step) && !is_whole(1 / (ticks * step))) {
        ticks--;
    }
    const double needed = ceil(shape.reach / (ticks * step)) + 2;
    const double room =
        finer * (shape.is_sharp ? 4 * MOST_SHARP_COHORTS
                                : (shape.is_uncertain ? 4 : 1) * MOST_SMOOTH_COHORTS);
    return (RingSize){(int)fmin(needed, fmin(room, MOST_RING)), (int)ticks};
}

double stays_size(Plan *plan, RingSize *rings) {
    const Model *model = plan->model;
    const Stay *stays = model->stays->list.items;
    const size_t count = model->stays->list.count;
    const Shape *shapes = measure_all(plan);
    Shape *joined = ARENA_NEW(plan->arena, Shape, model->symbols.count); // by compartment
    for (size_t i = 0; i < model->symbols.count; i++) {
        joined[i] = NO_SHAPE;
    }
    Shape all = NO_SHAPE;
    for (size_t i = 0; i < count; i++) {
        joined[stays[i].compartment->id] = join_shapes(joined[stays[i].compartment->id], shapes[i]);
        all = join_shapes(all, shapes[i]);
    }
    // The file's own `dt` may be there for its noise, or for another method.
    const bool is_asked =
        model->options.dt > 0 || (plan->options.dt > 0 && !plan_is_adaptive(plan));
    const double usual = default_step(all.mean);
    const double step = is_asked || (model->dt > 0 && model->dt < usual) ? model->dt : usual;
    for (size_t i = 0; i < count; i++) {
        rings[i] = i > 0 && stays[i].compartment == stays[i - 1].compartment
                       ? rings[i - 1]
                       : size_ring(joined[stays[i].compartment->id], step, usual,
                                   model->options.continuous);
    }
    return step;
}
