#include "maths/root.h"

#include <stdbool.h>

#include "maths/portable.h"
#include "model/root.cl"

double maths_root(double *registers, const double *program) {
    return root_find(registers, program);
}
