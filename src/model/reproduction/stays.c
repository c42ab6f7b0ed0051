// The Laplace transforms of a stay's law, and of its survival function. A gamma law has them in
// closed form. Any other is a weighted sum of fixed stays: a table's rows, or the points of the
// trapezoid rule after a change of variable that makes its density fall fast on both sides. That
// rule's error falls exponentially with its step (Trefethen and Weideman, 2014), to about 1e-8
// here.
#include "expr/algebra.h"
#include "expr/build.h"
#include "maths/maths.h"
#include "model/reproduction/linear.h"
#include "model/stay.h"

// The integral of exp(-hazard t) from 0 to `length`.
static NodeId survived(Graph *graph, NodeId hazard, NodeId length) {
    return graph_apply(graph, OP_LINEAR_FLOW, 0,
                       (NodeId[]){NODE_ZERO, NODE_ONE, NEGATE(hazard), length}, 4);
}

// It is completed as often as a fixed stay of the length shape * log(1 + scale * hazard) / hazard.
// Dividing by what was really added to 1 keeps the digits of a small hazard.
static NodeId gamma_length(Graph *graph, const NodeId *x, NodeId hazard) {
    const NodeId sum = ADD(NODE_ONE, MULTIPLY(x[1], hazard));
    const NodeId added = SUBTRACT(sum, NODE_ONE);
    return MULTIPLY(MULTIPLY(x[0], x[1]), IF(added, DIVIDE(UNARY(OP_LOG, sum), added), NODE_ONE));
}

// A length, and its weight up to a common factor.
static Term point_at(Graph *graph, const Stay *stay, double y) {
    const NodeId *x = stay->arguments.items;
    if (stay->law == STAY_LOGNORMAL) {
        return (Term){0, NUMBER(maths_exp(-y * y / 2)),
                      UNARY(OP_EXP, ADD(x[0], MULTIPLY(x[1], NUMBER(y))))};
    }
    if (stay->law == STAY_WEIBULL) {
        return (Term){0, NUMBER(maths_exp(y - maths_exp(y))),
                      MULTIPLY(x[1], UNARY(OP_EXP, DIVIDE(NUMBER(y), x[0])))};
    }
    const double share = 1 / (1 + maths_exp(-y));
    return (Term){0, NUMBER(share * (1 - share)),
                  ADD(x[0], MULTIPLY(SUBTRACT(x[1], x[0]), NUMBER(share)))};
}

static Terms points_of(Graph *graph, const Stay *stay, NodeId hazard) {
    static const struct {
        double first, step;
        int count;
    } grids[] = {[STAY_LOGNORMAL] = {-6.5, 0.5, 31},
                 [STAY_WEIBULL] = {-20, 0.5, 49},
                 [STAY_UNIFORM] = {-20, 0.8, 51}};
    const NodeId *x = stay->arguments.items;
    Terms points = {0};
    if (stay->law == STAY_GAMMA) {
        VECTOR_PUSH(graph->arena, points, (Term){0, NODE_ONE, gamma_length(graph, x, hazard)});
    } else if (stay->law == STAY_TABLE) {
        for (size_t i = 0; i < stay->arguments.count; i += 2) {
            VECTOR_PUSH(graph->arena, points, (Term){0, x[i + 1], x[i]});
        }
    } else {
        for (int i = 0; i < grids[stay->law].count; i++) {
            VECTOR_PUSH(graph->arena, points,
                        point_at(graph, stay, grids[stay->law].first + i * grids[stay->law].step));
        }
    }
    return points;
}

NodeId stay_takes_time(Model *model, int cell) {
    Graph *graph = model->graph;
    const int place = model->stays ? stays_find(model, cell) : -1;
    if (place < 0 || model->stays->list.items[place].law != STAY_TABLE) {
        return NODE_ONE;
    }
    const Terms points = points_of(graph, &model->stays->list.items[place], NODE_ZERO);
    NodeId mean = NODE_ZERO;
    for (size_t i = 0; i < points.count; i++) {
        mean = ADD(mean, MULTIPLY(points.items[i].weight, points.items[i].value));
    }
    return LESS(NODE_ZERO, mean);
}

bool stay_transform(Model *model, int cell, NodeId hazard, NodeId *chance, NodeId *length) {
    Graph *graph = model->graph;
    const int place = model->stays ? stays_find(model, cell) : -1;
    if (place < 0) {
        return false;
    }
    const Terms points = points_of(graph, &model->stays->list.items[place], hazard);
    NodeId total = *chance = *length = NODE_ZERO;
    for (size_t i = 0; i < points.count; i++) {
        const Term point = points.items[i];
        total = ADD(total, point.weight);
        *chance = ADD(*chance,
                      MULTIPLY(point.weight, UNARY(OP_EXP, MULTIPLY(NEGATE(hazard), point.value))));
        *length = ADD(*length, MULTIPLY(point.weight, survived(graph, hazard, point.value)));
    }
    *chance = DIVIDE(*chance, total);
    *length = DIVIDE(*length, total);
    return true;
}
