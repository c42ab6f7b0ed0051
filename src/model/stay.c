#include "model/stay.h"

#include "maths/portable.h"
#include "stays/laws.cl"

int stays_find(const Model *model, int cell) {
    return model->stays ? map_get(&model->stays->places, &cell, sizeof cell) : -1;
}

double stays_survival(StayLaw law, const double *arguments, size_t count, double t) {
    return stay_survival((int)law, arguments, (int)count, t);
}
