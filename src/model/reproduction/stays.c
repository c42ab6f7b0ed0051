#include "model/reproduction/linear.h"

bool stay_transform(Model *model, int cell, NodeId hazard, NodeId *chance, NodeId *length) {
    (void)model, (void)cell, (void)hazard, (void)chance, (void)length;
    return false;
}
