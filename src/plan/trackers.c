// Lowers peak(), integral() and the like to assignments. Making one twice with the same state
// changes nothing, so a method may make it as often as suits it.
#include <float.h>
#include <math.h>

#include "expr/bound.h"
#include "expr/build.h"
#include "model/expand/expand.h"
#include "plan/lower.h"

typedef VECTOR(Tracker) Trackers;

// Adds `amount` to the cell `sum`, if `wanted`. In single precision a second cell carries what
// rounding leaves out (Kahan, 1965), since a long sum of small terms would drift.
static void accumulate(Plan *plan, NodeId sum, NodeId amount, NodeId wanted, Assignments *list) {
    Graph *graph = plan->graph;
    if (plan_is_single(plan)) {
        const NodeId carry = plan_add_leaf(plan, NULL, DEPENDS_SCRATCH, TRAIT_FINITE, true);
        burn_in_reset(plan, carry, 1, NODE_ZERO);
        amount = ADD(amount, carry);
        const NodeId lost = SUBTRACT(amount, SUBTRACT(ADD(sum, amount), sum));
        const NodeId finite = LESS(UNARY(OP_ABS, lost), NUMBER(INFINITY));
        plan_assign(plan, list, carry, IF(AND(wanted, finite), lost, carry));
    }
    plan_assign(plan, list, sum, IF(wanted, ADD(sum, amount), sum));
}

typedef struct {
    Plan *plan;
    Assignments *updates;
} Holder;

static NodeId hold_part(Substitution *substitution, NodeId id) {
    const Holder *holder = substitution->context;
    if (graph_depends(substitution->graph, id, DEPENDS_TIME)) {
        return NODE_NONE;
    }
    const unsigned traits = graph_node(substitution->graph, id)->traits &
                            (TRAIT_FINITE | TRAIT_NONNEGATIVE | TRAIT_BOOLEAN);
    const NodeId cell = plan_add_leaf(holder->plan, NULL, DEPENDS_SCRATCH, traits, true);
    plan_assign(holder->plan, holder->updates, cell, id);
    return cell;
}

// Gives the expression, with each largest part that changes during a run but does not read the time
// replaced by a cell. `updates` gets the assignments that bring those cells up to date.
static Substitution hold_parts(Plan *plan, Assignments *updates) {
    Substitution hold = substitution_create(plan->graph, ~(unsigned)DEPENDS_START);
    hold.replace = hold_part;
    hold.context = arena_copy(plan->arena, &(Holder){plan, updates}, 1, sizeof(Holder));
    return hold;
}

// The expression at another time, and with the same state.
static NodeId at_time(Graph *graph, NodeId x, NodeId time) {
    Substitution then = substitution_create(graph, DEPENDS_TIME);
    substitution_add(&then, NODE_TIME, time);
    return substitute(&then, x);
}

// The integral of an expression that has a meaning at output times only. A count, or a draw that
// reads one, is spread evenly over the interval that it covers. Other parts go in a straight line
// from one output to the next, and the time itself is sampled by Gauss's rule of three points.

typedef struct {
    Plan *plan;
    Assignments *updates;
    Map earlier;       // from a part to the cell that has its value at the last output
    NodeId span, back; // of the interval; and the share of it from the sample to its end
} GridSample;

static NodeId interpolate(GridSample *sample, NodeId id) {
    Plan *plan = sample->plan;
    Graph *graph = plan->graph;
    NodeId earlier = map_get(&sample->earlier, &id, sizeof id);
    if (earlier == MAP_ABSENT) {
        earlier = plan_add_working(plan, NULL, true);
        map_put(&sample->earlier, &id, sizeof id, earlier);
        plan_assign(plan, sample->updates, earlier, id);
    }
    return IF(plan->model->output_index, ADD(id, MULTIPLY(sample->back, SUBTRACT(earlier, id))),
              id);
}

static NodeId sample_part(Substitution *substitution, NodeId id) {
    GridSample *sample = substitution->context;
    Graph *graph = substitution->graph;
    const bool is_draw = op_is_draw(graph_node(graph, id)->op);
    if (counters_is_count(graph, id) || (is_draw && counters_reads_count(graph, &id, 1))) {
        return DIVIDE(id, sample->span);
    }
    if (id == NODE_TIME) {
        return GREATEST(SUBTRACT(NODE_TIME, MULTIPLY(sample->back, sample->span)), NODE_ZERO);
    }
    return is_draw || !graph_depends(graph, id, DEPENDS_GRID | DEPENDS_TIME)
               ? interpolate(sample, id)
               : NODE_NONE;
}

// For an integral that reads count() or a draw.
static void add_grid_integral(Plan *plan, const Tracker *tracker, Tracking *tracking) {
    Graph *graph = plan->graph;
    const NodeId since = plan_add_leaf(plan, NULL, DEPENDS_SCRATCH, TRAIT_FINITE, true);
    plan_start_clock(plan, since);
    burn_in_reset(plan, since, 1, NODE_TIME);
    // What is counted at the very start is spread over next to no time.
    GridSample sample = {plan,
                         &tracking->at_outputs,
                         {.arena = plan->arena},
                         .span = GREATEST(SUBTRACT(NODE_TIME, since), NUMBER(0x1p-64))};
    NodeId mean = NODE_ZERO;
    for (int point = -1; point <= 1; point++) {
        sample.back = NUMBER(0.5 + point * sqrt(0.15));
        Substitution substitution = substitution_create(graph, ~(unsigned)DEPENDS_START);
        substitution.replace = sample_part;
        substitution.context = &sample;
        mean = ADD(mean, MULTIPLY(NUMBER(point ? 5 : 8), substitute(&substitution, tracker->x)));
    }
    const NodeId area = MULTIPLY(DIVIDE(mean, NUMBER(18)), sample.span);
    accumulate(plan, tracker->result, area, NODE_ONE, &tracking->at_outputs);
    plan_assign(plan, &tracking->at_outputs, since, NODE_TIME);
}

// Lowers the trackers of expressions that change smoothly with time, as sin(t) * I does, for
// the methods whose state changes in jumps.
//
// The parts that read the state are held in cells. When one of them changes, the trackers catch up
// from the last such change, with the values from before it. So they depend on the path alone, and
// on no output or launch. They go in pieces, each sampled at the five points of Lobatto's rule. A
// piece is halved while it is too long for a function of time in it, while that rule differs from
// Simpson's, or while it holds a new peak. The rule is of order 8, so where Simpson's is off by
// 1e-6 it is near to rounding. The routine tries one piece, and kernels/model/smooth.cl repeats it.

// Pieces that show the search to have stalled are counted as in kernels/ode/runge_kutta.cl.
enum { POINTS = 5, MOST_STALLS = 1000 };

// One tracker's values at the points of the piece.
typedef struct {
    const Tracker *tracker;
    NodeId x, at[POINTS];
    NodeId best; // a cell: the highest value so far, or for an integral the largest in size
} Samples;

typedef struct {
    Plan *plan;
    NodeId times[POINTS];
    NodeId epsilon;
    Assignments updates;
} Piece;

// An equality holds where its sides have crossed since the piece began.
static NodeId cross_equality(Substitution *substitution, NodeId id) {
    Graph *graph = substitution->graph;
    const Piece *piece = substitution->context;
    if (graph_node(graph, id)->op != OP_EQUAL) {
        return NODE_NONE;
    }
    const NodeId gap = SUBTRACT(graph_operand(graph, id, 0), graph_operand(graph, id, 1));
    return OR(id, LESS(MULTIPLY(at_time(graph, gap, piece->times[0]), gap), NODE_ZERO));
}

static NodeId lobatto_mean(Graph *graph, const NodeId *y) {
    const NodeId ends = MULTIPLY(NUMBER(9), ADD(y[0], y[4]));
    const NodeId inner = ADD(MULTIPLY(NUMBER(49), ADD(y[1], y[3])), MULTIPLY(NUMBER(64), y[2]));
    return DIVIDE(ADD(ends, inner), NUMBER(180));
}

// How much the quartic through the samples rises from one end, over half the piece at that slope.
static NodeId rise_from(Graph *graph, const NodeId *y, int end) {
    const double weights[POINTS] = {0, (49 + 7 * sqrt(21)) / 12, -8.0 / 3, (49 - 7 * sqrt(21)) / 12,
                                    -0.5};
    NodeId rise = NODE_ZERO;
    for (int i = 1; i < POINTS; i++) {
        rise = ADD(rise, MULTIPLY(NUMBER(weights[i]), SUBTRACT(y[end ? end - i : i], y[end])));
    }
    return rise;
}

static NodeId magnitude(Graph *graph, const NodeId *y) {
    return GREATEST(GREATEST(UNARY(OP_ABS, y[0]), UNARY(OP_ABS, y[2])), UNARY(OP_ABS, y[4]));
}

static NodeId needs_halving(const Piece *piece, const Samples *samples) {
    Graph *graph = piece->plan->graph;
    const NodeId *y = samples->at;
    const NodeId result = samples->tracker->result;
    if (samples->tracker->kind == TRACK_FIRST_TIME) {
        const Interval window = {piece->times[0], piece->times[POINTS - 1]};
        const Nodes condition = {.items = &(NodeId){samples->x}, .count = 1};
        return AND(NOT(EQUAL(result, result)), bound_may_hide_change(graph, window, &condition, 0));
    }
    const NodeId simpson = DIVIDE(ADD(ADD(y[0], y[4]), MULTIPLY(NUMBER(4), y[2])), NUMBER(6));
    // The far tail of a bell curve is steep, and of no account.
    const NodeId size = ADD(magnitude(graph, y), NUMBER(1e-30));
    const NodeId best = UNARY(OP_ABS, samples->best);
    const NodeId allowed = MULTIPLY(NUMBER(plan_is_single(piece->plan) ? 1e-4 : 1e-6),
                                    IF(LESS(best, NUMBER(INFINITY)), GREATEST(size, best), size));
    const NodeId rough = LESS(allowed, UNARY(OP_ABS, SUBTRACT(lobatto_mean(graph, y), simpson)));
    if (samples->tracker->kind == TRACK_INTEGRAL) {
        return rough;
    }
    const NodeId first = rise_from(graph, y, 0);
    const NodeId last = rise_from(graph, y, POINTS - 1);
    const NodeId turns = AND(LESS(NODE_ZERO, first), LESS(NODE_ZERO, last));
    const NodeId rise = ADD(first, last);
    const NodeId matters = AND(LESS(samples->best, ADD(GREATEST(y[0], y[4]), rise)),
                               LESS(MULTIPLY(MULTIPLY(NUMBER(64), piece->epsilon), size), rise));
    return OR(rough, AND(turns, matters));
}

// What a tracker makes of a piece, if that is `taken`.
static void add_piece_updates(Piece *piece, const Samples *samples, NodeId taken) {
    Plan *plan = piece->plan;
    Graph *graph = plan->graph;
    const TrackKind kind = samples->tracker->kind;
    NodeId result = samples->tracker->result;
    NodeId best = samples->best;
    for (int i = 0; kind != TRACK_INTEGRAL && i < POINTS; i++) {
        const NodeId y = samples->at[i];
        const NodeId t = ADD(NUMBER(plan->model->time.start), piece->times[i]);
        // A wave's later crests are no higher than its first, whatever rounding says.
        const NodeId noise = MULTIPLY(MULTIPLY(NUMBER(32), piece->epsilon), UNARY(OP_ABS, y));
        const NodeId is_new = kind == TRACK_FIRST_TIME ? AND(y, NOT(EQUAL(result, result)))
                                                       : LESS(ADD(best, noise), y);
        result = kind == TRACK_PEAK ? GREATEST(y, result) : IF(is_new, t, result);
        best = kind == TRACK_PEAK_TIME ? IF(is_new, y, best) : best;
    }
    if (kind == TRACK_INTEGRAL) {
        const NodeId length = SUBTRACT(piece->times[POINTS - 1], piece->times[0]);
        accumulate(plan, result, MULTIPLY(lobatto_mean(graph, samples->at), length), taken,
                   &piece->updates);
        best = GREATEST(magnitude(graph, samples->at), best);
    } else {
        plan_assign(plan, &piece->updates, samples->tracker->result,
                    IF(taken, result, samples->tracker->result));
    }
    plan_assign(plan, &piece->updates, samples->best, IF(taken, best, samples->best));
}

static Samples sample_tracker(Piece *piece, const Tracker *tracker, NodeId x) {
    Plan *plan = piece->plan;
    Graph *graph = plan->graph;
    Samples samples = {tracker, x, .best = tracker->result};
    for (int i = 0; i < POINTS; i++) {
        samples.at[i] = at_time(graph, x, piece->times[i]);
    }
    if (tracker->kind == TRACK_INTEGRAL || tracker->kind == TRACK_PEAK_TIME) {
        samples.best = plan_add_working(plan, NULL, true);
        burn_in_reset(plan, samples.best, 1,
                      NUMBER(tracker->kind == TRACK_INTEGRAL ? 0 : -INFINITY));
    }
    if (tracker->kind == TRACK_PEAK_TIME) {
        plan_assign(plan, &plan->start, samples.best, NUMBER(-INFINITY));
    }
    return samples;
}

// The methods keep each part current in one cell, and it is held in another. Returns the trackers'
// expressions in terms of the held cells, and lists those with their current ones in `held`.
static NodeId *hold_state(Piece *piece, const Trackers *trackers, Tracking *tracking,
                          Assignments *held) {
    Plan *plan = piece->plan;
    Assignments parts = {0};
    Substitution hold = hold_parts(plan, &parts);
    Substitution cross = substitution_create(plan->graph, DEPENDS_TIME);
    cross.replace = cross_equality;
    cross.context = piece;
    NodeId *xs = ARENA_NEW(plan->arena, NodeId, trackers->count);
    for (size_t i = 0; i < trackers->count; i++) {
        xs[i] = substitute(&cross, substitute(&hold, trackers->items[i].x));
    }
    for (size_t i = 0; i < parts.count; i++) {
        const NodeId current = plan_add_working(plan, NULL, true);
        plan_assign(plan, &tracking->after_transitions, current, parts.items[i].value);
        plan_assign(plan, &tracking->after_stops, current, parts.items[i].value);
        VECTOR_PUSH(plan->arena, *held, (Assignment){parts.items[i].cell, current});
    }
    return xs;
}

static NodeId has_changed(Plan *plan, const Assignments *held) {
    Graph *graph = plan->graph;
    NodeId *changes = ARENA_NEW(plan->arena, NodeId, held->count);
    for (size_t i = 0; i < held->count; i++) {
        const NodeId a = graph_cell(graph, held->items[i].cell, DEPENDS_SCRATCH, 0);
        const NodeId b = held->items[i].value;
        changes[i] = AND(NOT(EQUAL(a, b)), OR(EQUAL(a, a), EQUAL(b, b)));
    }
    return graph_fold(graph, OP_OR, changes, held->count, NODE_ZERO);
}

// Returns whether the piece is too long.
static NodeId sample_all(Piece *piece, const Trackers *trackers, const NodeId *xs,
                         Samples *samples) {
    Graph *graph = piece->plan->graph;
    Nodes doubts = {0};
    Nodes lasting = {0}; // the expressions that matter all through the run
    for (size_t i = 0; i < trackers->count; i++) {
        samples[i] = sample_tracker(piece, &trackers->items[i], xs[i]);
        VECTOR_PUSH(graph->arena, doubts, needs_halving(piece, &samples[i]));
        if (trackers->items[i].kind != TRACK_FIRST_TIME) {
            VECTOR_PUSH(graph->arena, lasting, xs[i]);
        }
    }
    const Interval window = {piece->times[0], piece->times[POINTS - 1]};
    return OR(bound_may_hide_change(graph, window, &lasting, 0),
              graph_fold(graph, OP_OR, doubts.items, doubts.count, NODE_ZERO));
}

// The file wraps routines that the method's own files call.
static void compile_piece(Plan *plan, Assignments updates) {
    routine_add(plan, "piece", REUSE_DRAWS, updates);
    const bool has_lanes = !plan->tabled || plan->vector_draws;
    if (has_lanes) {
        routine_compile(plan, (Routine){"piece_lanes", true, REUSE_DRAWS, .assignments = updates});
    }
    plan_define(plan, "SMOOTH_LANES", "%d", has_lanes);
    VECTOR_PUSH(plan->arena, plan->files, NULL);
    for (size_t i = plan->files.count - 1; i > 0; i--) {
        plan->files.items[i] = plan->files.items[i - 1];
    }
    plan->files.items[0] = "model/smooth.cl";
}

// For the trackers whose `x` changes between breaks. They are rewritten for those already.
static void add_smooth(Plan *plan, const Trackers *trackers, Tracking *tracking) {
    Graph *graph = plan->graph;
    const bool single = plan_is_single(plan);
    Piece piece = {.plan = plan, .epsilon = NUMBER(single ? FLT_EPSILON : DBL_EPSILON)};
    const NodeId phase =
        plan_add_working(plan, "PHASE", true); // 0 at the start, then 1, and 2 at the end
    const NodeId since = plan_add_working(plan, NULL, true);
    const NodeId width = plan_add_working(plan, NULL, true);
    const NodeId stalls = plan_add_working(plan, NULL, true);
    plan_start_clock(plan, since);
    burn_in_reset(plan, since, 1, NODE_TIME);
    plan_assign(plan, &plan->start, width, NUMBER(INFINITY));

    // A lane that has no replica may be at any time at all.
    const NodeId target = LEAST(NODE_TIME, graph_parameter(graph, model_duration(plan->model)));
    const NodeId short_piece = MULTIPLY(target, NUMBER(single ? 1e-4 : 1e-6));
    const NodeId beyond = SUBTRACT(stalls, NUMBER(MOST_STALLS));
    const NodeId finest =
        IF(LESS(beyond, NODE_ZERO), MULTIPLY(target, MULTIPLY(NUMBER(4), piece.epsilon)),
           MULTIPLY(short_piece, ADD(NODE_ONE, DIVIDE(beyond, NUMBER(16)))));
    const NodeId wanted = GREATEST(width, finest);
    const NodeId stops_short = LESS(ADD(since, wanted), target);
    const NodeId end = IF(stops_short, ADD(since, wanted), GREATEST(since, target));
    const NodeId length = SUBTRACT(end, since);
    for (int i = 0; i < POINTS; i++) {
        const NodeId inner = ADD(since, MULTIPLY(length, NUMBER(0.5 + (i - 2) * sqrt(3.0 / 28))));
        piece.times[i] = i == 0 ? since : i == POINTS - 1 ? end : inner;
    }

    Assignments held = {0};
    const NodeId *xs = hold_state(&piece, trackers, tracking, &held);
    Samples *samples = ARENA_NEW(plan->arena, Samples, trackers->count);
    const NodeId doubtful = sample_all(&piece, trackers, xs, samples);
    const NodeId tries = AND(phase, OR(EQUAL(phase, NUMBER(2)), has_changed(plan, &held)));
    const NodeId halves = AND(AND(tries, doubtful), LESS(finest, LEAST(wanted, length)));
    const NodeId taken = AND(tries, NOT(halves));
    for (size_t i = 0; i < trackers->count; i++) {
        add_piece_updates(&piece, &samples[i], taken);
    }

    Assignments *updates = &piece.updates;
    const NodeId done = OR(NOT(phase), AND(taken, NOT(stops_short)));
    const NodeId weight = IF(AND(doubtful, stops_short), NUMBER(16),
                             IF(LESS(wanted, short_piece), NUMBER(0.0625), NUMBER(-64)));
    plan_assign(plan, updates, stalls, IF(taken, GREATEST(ADD(stalls, weight), NODE_ZERO), stalls));
    plan_assign(plan, updates, since, IF(taken, end, since));
    const NodeId wider = IF(taken, GREATEST(MULTIPLY(NUMBER(2), length), width), width);
    plan_assign(plan, updates, width, IF(halves, MULTIPLY(NUMBER(0.5), length), wider));
    plan_assign(plan, updates, phase, IF(done, NODE_ONE, phase));
    plan_assign(plan, updates, plan_add_working(plan, "BEHIND", false), AND(tries, NOT(done)));
    for (size_t i = 0; i < held.count; i++) {
        const NodeId cell = graph_cell(graph, held.items[i].cell, DEPENDS_SCRATCH, 0);
        plan_assign(plan, updates, cell, IF(done, held.items[i].value, cell));
    }
    compile_piece(plan, piece.updates);
}

// The trackers of what changes only in jumps, and the choice among the three kinds.

// One tracker's argument, and for peak_time() the cell of its highest value.
typedef struct {
    Plan *plan;
    const Tracker *tracker;
    NodeId x, extra;
} Track;

// `moment` is the time as at() sees it.
static void add_updates(const Track *track, NodeId moment, Assignments *updates) {
    Plan *plan = track->plan;
    Graph *graph = plan->graph;
    const NodeId x = track->x;
    const NodeId result = track->tracker->result;
    const NodeId t = ADD(NUMBER(plan->model->time.start), NODE_TIME);
    switch (track->tracker->kind) {
    case TRACK_PEAK:
        plan_assign(plan, updates, result, GREATEST(x, result));
        break;
    case TRACK_PEAK_TIME:
        plan_assign(plan, updates, result, IF(LESS(track->extra, x), t, result));
        plan_assign(plan, updates, track->extra, GREATEST(x, track->extra));
        break;
    case TRACK_AT:
        plan_assign(plan, updates, result, IF(AT_MOST(moment, track->tracker->time), x, result));
        break;
    case TRACK_FIRST_TIME:
        plan_assign(plan, updates, result, IF(AND(x, NOT(EQUAL(result, result))), t, result));
        break;
    default:
        plan_assign(plan, updates, result, x);
    }
}

static void add_after_both(Plan *plan, const Assignments *updates, Tracking *tracking) {
    VECTOR_APPEND(plan->arena, tracking->after_transitions, *updates);
    VECTOR_APPEND(plan->arena, tracking->after_stops, *updates);
}

// Of an integrand that changes only in jumps, but for an exponential factor.
static void add_integral(Plan *plan, NodeId integrand, NodeId result, Tracking *tracking) {
    Graph *graph = plan->graph;
    Exponential parts;
    exponential_find(graph, integrand, &parts);
    const NodeId x = parts.height;
    const NodeId height = plan_add_working(plan, NULL, true);
    const NodeId since = plan_add_leaf(plan, NULL, DEPENDS_SCRATCH, TRAIT_FINITE, true);
    burn_in_reset(plan, since, 1, NODE_TIME);
    const NodeId area = MULTIPLY(height, exponential_integral(graph, &parts, since, NODE_TIME));
    const NodeId changes = NOT(EQUAL(x, height));
    Assignments updates = {0};
    // Over a leap, by the trapezoid rule.
    const NodeId origin = GREATEST(since, SUBTRACT(NODE_TIME, plan->leap));
    const NodeId triangle = MULTIPLY(MULTIPLY(SUBTRACT(x, height), NUMBER(0.5)),
                                     exponential_integral(graph, &parts, origin, NODE_TIME));
    accumulate(plan, result, ADD(area, IF(plan->leap, triangle, NODE_ZERO)), changes, &updates);
    plan_assign(plan, &updates, since, IF(changes, NODE_TIME, since));
    plan_assign(plan, &updates, height, x);
    add_after_both(plan, &updates, tracking);
    plan_assign(plan, &tracking->at_end, result, ADD(result, area));
}

static void add_start_and_end(Plan *plan, const Tracker *tracker, Assignments *at_end) {
    Graph *graph = plan->graph;
    const NodeId result = tracker->result;
    if (tracker->kind != TRACK_INTEGRAL) {
        plan_assign(plan, &plan->start, result,
                    NUMBER(tracker->kind == TRACK_PEAK ? -INFINITY : NAN));
    }
    if (tracker->kind == TRACK_AT) {
        plan_assign(plan, at_end, result,
                    IF(AT_MOST(tracker->time, NODE_TIME), result, NUMBER(NAN)));
    }
}

void trackers_add(Plan *plan, const Tracker *tracker, Piecewise *pieces, NodeId moment,
                  Tracking *tracking) {
    Graph *graph = plan->graph;
    Track track = {.plan = plan, .tracker = tracker, .x = tracker->x};
    const bool on_grid = graph_depends(graph, tracker->x, DEPENDS_GRID);
    if (!on_grid && tracker->kind == TRACK_FINAL) {
        add_updates(&track, NODE_TIME, &tracking->at_end);
        return;
    }
    add_start_and_end(plan, tracker, &tracking->at_end);
    if (tracker->kind == TRACK_PEAK_TIME) {
        track.extra = plan_add_working(plan, NULL, true);
        plan_assign(plan, &plan->start, track.extra, NUMBER(-INFINITY));
        burn_in_reset(plan, track.extra, 1, NUMBER(-INFINITY));
    }
    if (on_grid && tracker->kind == TRACK_INTEGRAL) {
        add_grid_integral(plan, tracker, tracking);
    } else if (on_grid) {
        add_updates(&track, NODE_TIME, &tracking->at_outputs);
    } else if (tracker->kind == TRACK_INTEGRAL) {
        add_integral(plan, piecewise_rewrite(pieces, tracker->x), tracker->result, tracking);
    } else {
        track.x = at_time(graph, piecewise_rewrite(pieces, tracker->x), tracker->time);
        add_updates(&track, moment, &tracking->after_transitions);
        // At a stop, a time that is equal but for rounding has come; `now` is that much ahead.
        const NodeId at_stop = SUBTRACT(NODE_TIME, SUBTRACT(pieces->now, NODE_TIME));
        add_updates(&track, at_stop, &tracking->after_stops);
    }
}

// What the firings since the last update are worth, with the state from before them. Those of a
// leap are spread evenly over it, by Gauss's rule of three points. `leap` is its length.
static NodeId worth(Graph *graph, NodeId value, NodeId leap) {
    if (leap == NODE_ZERO || !graph_depends(graph, value, DEPENDS_TIME)) {
        return value;
    }
    NodeId sum = NODE_ZERO;
    for (int point = -1; point <= 1; point++) {
        const NodeId time = SUBTRACT(NODE_TIME, MULTIPLY(leap, NUMBER(0.5 + point * sqrt(0.15))));
        sum = ADD(sum, MULTIPLY(NUMBER(point ? 5 : 8), at_time(graph, value, time)));
    }
    return DIVIDE(sum, NUMBER(18));
}

// Returns what puts the accruals' new totals in the place of their cells.
static Substitution add_accruals(Plan *plan, Piecewise *pieces, bool leaps, Assignments *updates) {
    Graph *graph = plan->graph;
    Substitution totals = substitution_create(graph, DEPENDS_SCRATCH);
    Substitution hold = hold_parts(plan, updates);
    NodeId leap = NODE_ZERO;
    for (size_t i = 0; i < plan->model->trackers.count; i++) {
        const Tracker *tracker = &plan->model->trackers.items[i];
        if (tracker->kind != TRACK_ACCRUED) {
            continue;
        }
        const NodeId value = substitute(&hold, piecewise_rewrite(pieces, tracker->x));
        if (leaps && leap == NODE_ZERO && graph_depends(graph, value, DEPENDS_TIME)) {
            // A method sets the cell FIRED_AT_END after a step whose one firing comes at its end.
            const NodeId since = plan_add_leaf(plan, NULL, DEPENDS_SCRATCH, TRAIT_FINITE, true);
            const NodeId sudden = plan_add_working(plan, "FIRED_AT_END", true);
            leap = IF(sudden, NODE_ZERO, SUBTRACT(NODE_TIME, since));
            plan_assign(plan, updates, since, NODE_TIME);
            plan_assign(plan, updates, sudden, NODE_ZERO);
        }
        const NodeId counted = plan_add_leaf(plan, NULL, DEPENDS_SCRATCH, TRAIT_FINITE, true);
        burn_in_reset(plan, counted, 1, NODE_ZERO);
        const NodeId firings = SUBTRACT(tracker->counter, counted);
        plan_assign(plan, updates, counted, tracker->counter);
        accumulate(plan, tracker->result, MULTIPLY(firings, worth(graph, value, leap)), firings,
                   updates);
        substitution_add(&totals, tracker->result, updates->items[updates->count - 1].value);
    }
    return totals;
}

static void substitute_values(Substitution *substitution, const Assignments *list) {
    for (size_t i = 0; substitution->done.count > 0 && i < list->count; i++) {
        list->items[i].value = substitute(substitution, list->items[i].value);
    }
}

// Whether a tracker must be followed between the changes of state.
static bool is_smooth(Graph *graph, Piecewise *pieces, const Tracker *tracker) {
    if (tracker->kind == TRACK_FINAL || tracker->kind == TRACK_AT ||
        graph_depends(graph, tracker->x, DEPENDS_GRID)) {
        return false;
    }
    const NodeId x = piecewise_rewrite(pieces, tracker->x);
    return tracker->kind == TRACK_INTEGRAL ? !exponential_find(graph, x, &(Exponential){0})
                                           : graph_depends(graph, x, DEPENDS_TIME);
}

static Tracking lower(Plan *plan, Piecewise *pieces, NodeId moment, bool leaps) {
    Graph *graph = plan->graph;
    Tracking tracking = {0};
    Trackers smooth = {0};
    for (size_t i = 0; i < plan->model->trackers.count; i++) {
        Tracker tracker = plan->model->trackers.items[i];
        if (tracker.kind == TRACK_ACCRUED) {
            continue;
        }
        if (!is_smooth(graph, pieces, &tracker)) {
            trackers_add(plan, &tracker, pieces, moment, &tracking);
        } else {
            add_start_and_end(plan, &tracker, &tracking.at_end);
            tracker.x = piecewise_rewrite(pieces, tracker.x);
            VECTOR_PUSH(plan->arena, smooth, tracker);
        }
    }
    if (smooth.count > 0) {
        add_smooth(plan, &smooth, &tracking);
    }
    Assignments accruals = {0};
    tracking.totals = add_accruals(plan, pieces, leaps, &accruals);
    substitute_values(&tracking.totals, &tracking.after_transitions);
    substitute_values(&tracking.totals, &tracking.after_stops);
    substitute_values(&tracking.totals, &tracking.at_outputs);
    substitute_values(&tracking.totals, &tracking.at_end);
    add_after_both(plan, &accruals, &tracking);
    return tracking;
}

Tracking trackers_lower_on(Plan *plan, Piecewise *pieces, NodeId moment) {
    return lower(plan, pieces, moment, true);
}

// A stop that changed no rate leaves the method's clock behind `now`.
Tracking trackers_lower(Plan *plan) {
    Graph *graph = plan->graph;
    return lower(plan, &plan->conditions, GREATEST(NODE_TIME, plan->now), false);
}
