// For a matrix A without negative entries, s lies above the spectral radius exactly if Gaussian
// elimination of s I - A meets only positive pivots. So bisection finds the radius however close
// the other eigenvalues lie to it, as they do in a long chain, a ring or a grid. Each elimination
// that succeeds also serves for inverse iteration, whose vector x puts the radius between the least
// and the largest of (A x)[i] / x[i] (Collatz and Wielandt), and so saves most of the bisections.
//
// Entries between strongly connected components bear on no eigenvalue, and are dropped. The rows
// are put in the order of George's nested dissection, which keeps the factors sparse.
#include "maths/perron_root.h"

#include <math.h>

#include "base/arena.h"
#include "base/fuzzing.h"
#include "maths/maths.h"

enum { NONE = -1, MOST_FILL = SIZE_LIMIT(30000000), INVERSE_ITERATIONS = 20 };

static const double MOST_STEPS = 100.0 * MOST_FILL; // of ordering, or of one elimination
static const double TOLERANCE = 1e-13;

// An entry off the diagonal, as it is listed under its row and again under its column.
typedef struct {
    int other;
    double in_row, in_column; // one of them is 0
} Link;

typedef struct {
    Arena *arena;
    int size;
    double *diagonal;
    size_t *first; // [size + 1], in `links`
    Link *links;
} Sparse;

// Only the entries whose row and column are in one group, unless `groups` is NULL.
static Sparse link_entries(Arena *arena, const Matrix *matrix, const int *groups) {
    const size_t n = matrix->size;
    Sparse sparse = {arena, (int)n, ARENA_NEW(arena, double, n), ARENA_NEW(arena, size_t, n + 2),
                     ARENA_NEW(arena, Link, 2 * matrix->count)};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < matrix->count; i++) {
            const size_t row = matrix->entries[i].position / n;
            const size_t column = matrix->entries[i].position % n;
            const double value = matrix->entries[i].value;
            if (row == column) {
                sparse.diagonal[row] = value;
            } else if (value == 0 || (groups && groups[row] != groups[column])) {
                continue;
            } else if (pass == 0) {
                sparse.first[row + 2]++;
                sparse.first[column + 2]++;
            } else {
                sparse.links[sparse.first[row + 1]++] = (Link){(int)column, value, 0};
                sparse.links[sparse.first[column + 1]++] = (Link){(int)row, 0, value};
            }
        }
        for (size_t i = 2; pass == 0 && i < n + 2; i++) {
            sparse.first[i] += sparse.first[i - 1];
        }
    }
    return sparse;
}

// Searches in depth, along rows or else along columns, and labels what it finds with the root.
typedef struct {
    int *labels, *stack, *finished;
    size_t *next;
    int count; // of the finished
} Search;

static Search search_all(const Sparse *sparse, const int *roots, bool along_rows) {
    const int n = sparse->size;
    Search search = {ARENA_NEW(sparse->arena, int, n), ARENA_NEW(sparse->arena, int, n),
                     ARENA_NEW(sparse->arena, int, n),
                     arena_copy(sparse->arena, sparse->first, (size_t)n, sizeof(size_t)), 0};
    for (int i = n - 1; i >= 0; i--) {
        const int root = roots ? roots[i] : i;
        int depth = !search.labels[root];
        search.stack[0] = root;
        while (depth > 0) {
            const int at = search.stack[depth - 1];
            search.labels[at] = root + 1;
            if (search.next[at] == sparse->first[at + 1]) {
                search.finished[search.count++] = search.stack[--depth];
                continue;
            }
            const Link link = sparse->links[search.next[at]++];
            if ((link.in_row > 0) == along_rows && !search.labels[link.other]) {
                search.stack[depth++] = link.other;
            }
        }
    }
    return search;
}

// Kosaraju's two searches.
static const int *strong_components(const Sparse *sparse) {
    return search_all(sparse, search_all(sparse, NULL, true).finished, false).labels;
}

// The logarithms of the scales that make the matrix symmetric along a tree of its two-way links.
static const double *tree_scales(const Sparse *sparse) {
    const int n = sparse->size;
    double *scales = ARENA_NEW(sparse->arena, double, n);
    double *back = ARENA_NEW(sparse->arena, double, n);
    int *queue = ARENA_NEW(sparse->arena, int, n);
    bool *reached = ARENA_NEW(sparse->arena, bool, n);
    for (int turn = 0, count = 0, root = 0; turn < n; turn++) {
        for (; turn == count; root++) {
            queue[count] = root;
            count += !reached[root];
            reached[root] = true;
        }
        const Link *first = sparse->links + sparse->first[queue[turn]];
        const Link *end = sparse->links + sparse->first[queue[turn] + 1];
        for (const Link *link = first; link < end; link++) {
            back[link->other] += link->in_column;
        }
        for (const Link *link = first; link < end; link++) {
            if (link->in_row > 0 && back[link->other] > 0 && !reached[link->other]) {
                scales[link->other] = scales[queue[turn]] +
                                      (maths_log(back[link->other]) - maths_log(link->in_row)) / 2;
                reached[link->other] = true;
                queue[count++] = link->other;
            }
        }
        for (const Link *link = first; link < end; link++) {
            back[link->other] = 0;
        }
    }
    return scales;
}

// Along a river, where more goes down than up, the factors would grow beyond the range of numbers.
// Scaling rows and columns inversely keeps the eigenvalues, and is done if it lessens the entries.
static void balance(Sparse *sparse) {
    const double *scales = tree_scales(sparse);
    Link *scaled = ARENA_NEW(sparse->arena, Link, sparse->first[sparse->size]);
    double gain = 0;
    for (int row = 0; row < sparse->size; row++) {
        for (size_t k = sparse->first[row]; k < sparse->first[row + 1]; k++) {
            const Link link = sparse->links[k];
            const double gap = scales[link.other] - scales[row];
            scaled[k] =
                (Link){link.other, link.in_row * maths_exp(gap), link.in_column * maths_exp(-gap)};
            gain += link.in_row - scaled[k].in_row;
        }
    }
    sparse->links = gain > 0 ? scaled : sparse->links;
}

// Nested dissection: the rows that cut a connected part in two come after both halves.

typedef struct {
    const Sparse *sparse;
    int *order, *rank; // the rows by their turn, and each row's turn or NONE
    int *queue, *level;
    int left; // rows without a turn
    double steps;
} Dissection;

// Lists by distance, from 1, the rows without a turn that the root reaches. Gives their number.
static int spread(Dissection *dissection, int root, int earlier) {
    const Sparse *sparse = dissection->sparse;
    for (int i = 0; i < earlier; i++) {
        dissection->level[dissection->queue[i]] = 0;
    }
    int count = 1;
    dissection->queue[0] = root;
    dissection->level[root] = 1;
    for (int i = 0; i < count; i++) {
        const int at = dissection->queue[i];
        dissection->steps += (double)(sparse->first[at + 1] - sparse->first[at]);
        for (size_t k = sparse->first[at]; k < sparse->first[at + 1]; k++) {
            const int other = sparse->links[k].other;
            if (dissection->rank[other] == NONE && !dissection->level[other]) {
                dissection->level[other] = dissection->level[at] + 1;
                dissection->queue[count++] = other;
            }
        }
    }
    return count;
}

static int cut(Dissection *dissection, int root, int earlier) {
    const Sparse *sparse = dissection->sparse;
    const int count = spread(dissection, root, earlier);
    spread(dissection, dissection->queue[count - 1], count);
    const int levels = dissection->level[dissection->queue[count - 1]];
    const int middle = (levels + 1) / 2;
    for (int i = 0; i < count; i++) {
        const int at = dissection->queue[i];
        bool cuts = levels < 3;
        for (size_t k = sparse->first[at];
             !cuts && dissection->level[at] == middle && k < sparse->first[at + 1]; k++) {
            cuts = dissection->level[sparse->links[k].other] == middle + 1;
        }
        if (cuts) {
            dissection->rank[at] = --dissection->left;
            dissection->order[dissection->left] = at;
        }
    }
    return count;
}

static Dissection dissect(const Sparse *sparse) {
    Arena *arena = sparse->arena;
    const int n = sparse->size;
    Dissection dissection = {sparse,
                             ARENA_NEW(arena, int, n),
                             ARENA_NEW(arena, int, n),
                             ARENA_NEW(arena, int, n),
                             ARENA_NEW(arena, int, n),
                             .left = n};
    for (int row = 0; row < n; row++) {
        dissection.rank[row] = NONE;
    }
    for (int row = 0, reached = 0; row < n; row++) {
        while (dissection.rank[row] == NONE && dissection.steps < MOST_STEPS) {
            reached = cut(&dissection, row, reached);
        }
    }
    return dissection;
}

// s I - A = L D U, by turns. L has the pattern of the transpose of U, and both are made a turn at a
// time from the paths up the elimination tree, as in Davis's LDL (2005).

typedef struct {
    int turn;
    double lower, upper;
} Fill;

typedef struct {
    const Sparse *sparse;
    const int *order, *rank;
    int *parent, *seen, *path;
    size_t *first, *end; // of each turn's entries in `fills`
    Fill *fills;
    double *pivots, *row, *column;
} Factors;

// Puts at the end of `path` the earlier turns that bear on this one, and gives where they start.
static int find_path(const Factors *factors, int turn) {
    const Sparse *sparse = factors->sparse;
    const int own = factors->order[turn];
    int start = sparse->size;
    factors->seen[turn] = turn;
    for (size_t k = sparse->first[own]; k < sparse->first[own + 1]; k++) {
        int length = 0;
        for (int at = factors->rank[sparse->links[k].other]; at < turn && factors->seen[at] != turn;
             at = factors->parent[at]) {
            factors->parent[at] = factors->parent[at] ? factors->parent[at] : turn;
            factors->seen[at] = turn;
            factors->path[length++] = at;
        }
        while (length > 0) {
            factors->path[--start] = factors->path[--length];
        }
    }
    return start;
}

static bool make_room(Factors *factors) {
    const int n = factors->sparse->size;
    double fill = 0, steps = 0;
    for (int turn = 0; turn < n; turn++) {
        for (int i = find_path(factors, turn); i < n; i++) {
            fill++;
            steps += (double)factors->first[factors->path[i] + 1]++;
        }
        if (fill > MOST_FILL || steps > MOST_STEPS) {
            return false;
        }
    }
    for (int turn = 0; turn < n; turn++) {
        factors->first[turn + 1] += factors->first[turn];
    }
    factors->fills = ARENA_NEW(factors->sparse->arena, Fill, factors->first[n]);
    return true;
}

// Gives the first pivot that is not positive, or else 1.
static double eliminate(const Factors *factors, double shift) {
    const Sparse *sparse = factors->sparse;
    double *row = factors->row, *column = factors->column;
    for (int turn = 0; turn < sparse->size; turn++) {
        const int own = factors->order[turn];
        for (size_t k = sparse->first[own]; k < sparse->first[own + 1]; k++) {
            const int at = factors->rank[sparse->links[k].other];
            row[at] -= at < turn ? sparse->links[k].in_row : 0;
            column[at] -= at < turn ? sparse->links[k].in_column : 0;
        }
        double pivot = shift - sparse->diagonal[own];
        factors->end[turn] = factors->first[turn];
        for (int i = find_path(factors, turn); i < sparse->size; i++) {
            const int at = factors->path[i];
            const double left = row[at], above = column[at];
            row[at] = column[at] = 0;
            for (size_t k = factors->first[at]; k < factors->end[at]; k++) {
                const Fill fill = factors->fills[k];
                row[fill.turn] -= fill.upper * left;
                column[fill.turn] -= fill.lower * above;
            }
            const Fill fill = {turn, left / factors->pivots[at], above / factors->pivots[at]};
            factors->fills[factors->end[at]++] = fill;
            pivot -= fill.lower * above;
        }
        factors->pivots[turn] = pivot;
        if (!(pivot > 0)) {
            return pivot;
        }
    }
    return 1;
}

static void solve(const Factors *factors, double *x) {
    const int n = factors->sparse->size;
    for (int turn = 0; turn < n; turn++) {
        for (size_t k = factors->first[turn]; k < factors->end[turn]; k++) {
            x[factors->fills[k].turn] -= factors->fills[k].lower * x[turn];
        }
        x[turn] /= factors->pivots[turn];
    }
    for (int turn = n - 1; turn >= 0; turn--) {
        for (size_t k = factors->first[turn]; k < factors->end[turn]; k++) {
            x[turn] -= factors->fills[k].upper * x[factors->fills[k].turn];
        }
    }
}

typedef struct {
    double low, high;
    bool stalled; // inverse iteration no longer lowers `high`
    double *x, *y;
} Bracket;

// Any positive vector gives true bounds, so one that would underflow is simply held up.
static void iterate(const Factors *factors, double shift, Bracket *bracket) {
    const int n = factors->sparse->size;
    for (int i = 0; i < n; i++) {
        bracket->y[i] = bracket->x[i] = fmax(bracket->x[i], 1e-200);
    }
    solve(factors, bracket->y);
    double least = INFINITY, most = 0, sum = 0;
    for (int i = 0; i < n; i++) {
        least = fmin(least, bracket->x[i] / bracket->y[i]);
        most = fmax(most, bracket->x[i] / bracket->y[i]);
        sum += bracket->y[i];
    }
    bracket->stalled = !isfinite(sum) || shift - least > bracket->high * (1 - TOLERANCE / 4);
    if (isfinite(sum)) {
        bracket->low = fmax(bracket->low, shift - most);
        bracket->high = fmin(bracket->high, shift - least);
        for (int i = 0; i < n; i++) {
            bracket->x[i] = bracket->y[i] / sum;
        }
    }
}

static double bisect(const Factors *factors) {
    const Sparse *sparse = factors->sparse;
    Bracket bracket = {.x = ARENA_NEW(sparse->arena, double, sparse->size),
                       .y = ARENA_NEW(sparse->arena, double, sparse->size)};
    for (int row = 0; row < sparse->size; row++) {
        double sum = sparse->diagonal[row];
        bracket.low = fmax(bracket.low, sum);
        for (size_t k = sparse->first[row]; k < sparse->first[row + 1]; k++) {
            sum += sparse->links[k].in_row;
        }
        bracket.high = fmax(bracket.high, sum);
        bracket.x[row] = 1;
    }
    // A probe just below the upper end finishes the search if that end has come down to the radius.
    // Overflow suggests that a shift is too low, but the last lower end must not rest on it.
    double shift = bracket.high * (1 + 1e-6), overflowed = NAN;
    for (bool probed = false; bracket.high - bracket.low > TOLERANCE * bracket.high + 1e-300;) {
        const double pivot = eliminate(factors, shift);
        const bool above = pivot > 0;
        overflowed = isfinite(pivot) ? overflowed : shift;
        bracket.low = above ? bracket.low : shift;
        bracket.high = above ? fmin(bracket.high, shift) : bracket.high;
        bracket.stalled = false;
        for (int i = 0; above && i < INVERSE_ITERATIONS && !(bracket.stalled && i > 1); i++) {
            iterate(factors, shift, &bracket);
        }
        probed = bracket.stalled && !probed;
        shift = probed ? bracket.high * (1 - TOLERANCE / 2) : bracket.low / 2 + bracket.high / 2;
    }
    return bracket.low == overflowed ? NAN : bracket.high;
}

bool perron_root(const Matrix *matrix, double *root) {
    Arena arena = {0};
    const Sparse whole = link_entries(&arena, matrix, NULL);
    Sparse sparse = link_entries(&arena, matrix, strong_components(&whole));
    balance(&sparse);
    const Dissection dissection = dissect(&sparse);
    const size_t n = matrix->size;
    Factors factors = {&sparse,
                       dissection.order,
                       dissection.rank,
                       .parent = ARENA_NEW(&arena, int, n),
                       .seen = ARENA_NEW(&arena, int, n),
                       .path = ARENA_NEW(&arena, int, n),
                       .first = ARENA_NEW(&arena, size_t, n + 1),
                       .end = ARENA_NEW(&arena, size_t, n),
                       .pivots = ARENA_NEW(&arena, double, n),
                       .row = ARENA_NEW(&arena, double, n),
                       .column = ARENA_NEW(&arena, double, n)};
    const bool fits = dissection.left == 0 && make_room(&factors);
    *root = fits ? bisect(&factors) : NAN;
    arena_free(&arena);
    return fits;
}
