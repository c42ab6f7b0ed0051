#include "model/stay.h"

#include "maths/portable.h"
#include "stays/laws.cl"

int stays_find(const Model *model, int cell) {
    return model->stays ? map_get(&model->stays->places, &cell, sizeof cell) : -1;
}

int stays_tally(Model *model, int from, int to) {
    Stays *stays = model->stays;
    int pair[] = {stays_find(model, from), stays_find(model, to)};
    if (pair[0] < 0 || from == to) {
        return -1;
    }
    const Stay *list = stays->list.items;
    pair[1] = pair[1] >= 0 && list[pair[0]].compartment == list[pair[1]].compartment ? pair[1] : -1;
    if (map_get(&stays->tally_places, pair, sizeof pair) == MAP_ABSENT) {
        const NodeId counter = model_add_count(model, !model->options.continuous, 0);
        VECTOR_PUSH(model->arena, model->counters, counter);
        map_put(&stays->tally_places, pair, sizeof pair, model_cell_index(model, counter));
        VECTOR_PUSH(model->arena, stays->tallies, (StayTally){pair[0], pair[1], counter});
    }
    return map_get(&stays->tally_places, pair, sizeof pair);
}

// A Poisson law with the mean 1 gives y the chance 1 / (e Gamma(y + 1)).
double stays_gamma_function(double x) {
    return ep_exp(-1 - ep_log_poisson(x - 1, 1));
}

double stays_survival(StayLaw law, const double *arguments, size_t count, double t) {
    return stay_survival((int)law, arguments, (int)count, t);
}
