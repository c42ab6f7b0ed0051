// The methods that --method names.
#include "plan/parts.h"

const char *const method_names[] = {"ssa", NULL};

const Method *method_at(int position) {
    static const Method methods[] = {{"ssa", false, ssa_lower}};
    return &methods[position];
}
