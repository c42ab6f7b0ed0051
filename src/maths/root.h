// The host's form of kernels/model/root.cl.
#ifndef EPISIM_MATHS_ROOT_H
#define EPISIM_MATHS_ROOT_H

#include "model/root_program.cl"

// `registers` has room for all of the program's, and begins with its operands.
double maths_root(double *registers, const double *program);

#endif
