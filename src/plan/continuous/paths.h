// The paths of continuous states between the changes of the counts.
#ifndef EPISIM_PLAN_CONTINUOUS_PATHS_H
#define EPISIM_PLAN_CONTINUOUS_PATHS_H

#include "plan/plan.h"

enum { PATH_DEGREE = 4 };

typedef struct {
    ContinuousState *state;
    NodeId change;
    NodeId source, growth; // if the change is source + growth * the state; or both NODE_NONE
    // Cells: the value at the group's origin, and for a polynomial its other coefficients.
    NodeId terms[PATH_DEGREE + 1];
    // In a resumable plan, a cell: what the kernel last left in the state's own. If that differs,
    // the caller has set it between two advances. Otherwise NODE_ZERO.
    NodeId written;
} Path;

// A cell that has what `value` was when the paths were last worked out.
typedef struct {
    NodeId cell, value;
} Held;

// States that read each other, or that one comparison in a `when` reads, are solved together.
typedef struct {
    VECTOR(Path *) paths;
    bool is_linear;      // each of its paths is
    bool moves;          // transitions change an input
    VECTOR(Held) inputs; // all else that the changes and the comparisons read, but for the time
    VECTOR(Held) comparisons; // as they were at the last stop
    // Cells: the time at which the paths begin, the length of their piece, and whether a transition
    // has left that too long.
    NodeId origin, span, is_spoiled;
} Group;

typedef struct Paths {
    Nodes changes; // by state
    Path *items;   // likewise
    VECTOR(Group *) groups;
    NodeId until;     // a cell: where the pieces end; or NODE_ZERO if no group has any
    NodeId has_begun; // a cell: while it is 0, the paths are taken from the states' own cells
    Substitution to_paths, kept;
} Paths;

// Whether its paths hold only up to Paths.until.
static inline bool group_has_pieces(const Group *group) {
    return !group->is_linear || group->comparisons.count > 0;
}

// Sets `source` and `growth`.
void path_find_linear(Graph *graph, Path *path);
// Finds the groups, gives them their cells, and sets each state's `path`.
void paths_create(Plan *plan);

// How a group's paths are to begin anew.
typedef struct {
    NodeId wanted;        // otherwise they stay as they are
    NodeId origin, end;   // times
    const NodeId *values; // by path of the group: at the origin
    bool at_stop;         // the inputs that no transition changes may have changed too
} Renewal;

// Whether an input differs from what the paths were worked out with.
NodeId group_has_changed(Plan *plan, const Group *group, bool at_stop);
// Adds the assignments to `list` and to `renewed` unless that is NULL. Returns the error over what
// is allowed.
NodeId group_renew(Plan *plan, const Group *group, const Renewal *renewal, Assignments *list,
                   Substitution *renewed);

// The size below which the solvers take a state to be 0.
NodeId paths_negligible(const Plan *plan);

#endif
