// Lowers the checks by which a replica notices a fault. faults.c puts what it found into words.
#include <math.h>

#include "expr/build.h"
#include "plan/parts.h"

typedef struct {
    NodeId code, value;
} Verdict;

// The first check that fails, or a code of 0.
static Verdict first_failure(Plan *plan, const Check *checks, size_t count) {
    Graph *graph = plan->graph;
    if (count == 1) {
        VECTOR_PUSH(plan->arena, plan->checks, checks[0]);
        return (Verdict){IF(checks[0].failed, NUMBER((double)plan->checks.count), NODE_ZERO),
                         checks[0].value};
    }
    const Verdict early = first_failure(plan, checks, count / 2);
    const Verdict late = first_failure(plan, checks + count / 2, count - count / 2);
    return (Verdict){IF(early.code, early.code, late.code),
                     IF(early.code, early.value, late.value)};
}

void faults_add_checks(Plan *plan, const Checks *checks, Assignments *assignments) {
    if (checks->count > 0) {
        const Verdict verdict = first_failure(plan, checks->items, checks->count);
        plan_assign(plan, assignments, plan->fault, verdict.code);
        plan_assign(plan, assignments, plan->fault_value, verdict.value);
    }
}

NodeId faults_checked_rate(Plan *plan, size_t channel) {
    Graph *graph = plan->graph;
    const NodeId rate = plan->rates[channel];
    const NodeId shares = plan->model->channels.items[channel].share_sum;
    if (shares == NODE_NONE) {
        return rate;
    }
    const NodeId sum = piecewise_rewrite(&plan->steps, shares);
    const NodeId sound = AT_MOST(UNARY(OP_ABS, SUBTRACT(sum, NODE_ONE)), NUMBER(SHARE_SLACK));
    return MULTIPLY(rate, IF(sound, NODE_ONE, NUMBER(NAN)));
}
