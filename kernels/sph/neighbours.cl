// The neighbour search: a sort of particles by (group, cell, id), and a walk over the runs of
// sorted particles that may lie near a point. Groups, such as replicas, share a grid and never
// meet.
//
// Cells come from single correctly rounded products, and ids break every tie, so the order is the
// same on every device. A particle's position is its first DIMENSIONS fields.

INLINE int grid_cell_along(constant CellGrid *grid, int axis, Scalar x) {
    Scalar cell = x * grid->cells_per_length[axis];
    int truncated = (int)cell;
    return truncated - (cell < truncated);
}

INLINE int grid_clamp(constant CellGrid *grid, int axis, int cell) {
    int last = (int)grid->cells[axis] - 1;
    return cell < 0 ? 0 : cell > last ? last : cell;
}

// Brings a coordinate that is less than one period outside back into the box.
INLINE Scalar grid_wrap(constant CellGrid *grid, int axis, Scalar x) {
    Scalar period = grid->periodic[axis] * grid->size[axis];
    return x < 0 ? x + period : x >= period ? x - period : x;
}

// Gives each particle its cell, and an arbitrary turn within it.
kernel void neighbours_count(constant CellGrid *grid, global Scalar *values, uint stride,
                             global const uint *ids, uint slots, uint group_size, uint group_cells,
                             global uint *counts, global uint2 *tickets) {
    uint i = get_global_id(0);
    if (i >= slots) {
        return;
    }
    if (ids[i] == NO_PARTICLE) {
        tickets[i] = NO_PARTICLE;
        return;
    }
    Fields fields = {values, stride};
    uint cell = 0;
    for (int k = DIMENSIONS - 1; k >= 0; k--) {
        cell = cell * (uint)grid->cells[k] +
               grid_clamp(grid, k, grid_cell_along(grid, k, field(fields, k)[i]));
    }
    cell += ids[i] / group_size * group_cells;
    tickets[i] = (uint2)(cell, atomic_inc(&counts[cell]));
}

// The two halves of a prefix sum, over blocks of `block` counts: a multiple of 4.
kernel void neighbours_sum_blocks(global const uint4 *counts, uint block, uint blocks,
                                  global uint *sums) {
    uint b = get_global_id(0);
    if (b >= blocks) {
        return;
    }
    uint4 sum = 0;
    for (uint i = b * (block / 4); i < (b + 1) * (block / 4); i++) {
        sum += counts[i];
    }
    sums[b] = sum.x + sum.y + sum.z + sum.w;
}

// Also clears the counts for the next sort.
kernel void neighbours_scan_blocks(global uint4 *counts, uint block, uint blocks,
                                   global const uint *sums, global uint4 *starts) {
    uint b = get_global_id(0);
    if (b >= blocks) {
        return;
    }
    uint start = 0;
    for (uint earlier = 0; earlier < b; earlier++) {
        start += sums[earlier];
    }
    for (uint i = b * (block / 4); i < (b + 1) * (block / 4); i++) {
        uint4 n = counts[i];
        starts[i] = start + (uint4)(0, n.x, n.x + n.y, n.x + n.y + n.z);
        start += n.x + n.y + n.z + n.w;
        counts[i] = 0;
    }
}

// Lists the ids of each cell, in the order of their turns.
kernel void neighbours_list(global const uint *ids, uint slots, global const uint2 *tickets,
                            global const uint *starts, global uint *listed) {
    uint i = get_global_id(0);
    if (i < slots && tickets[i].x != NO_PARTICLE) {
        listed[starts[tickets[i].x] + tickets[i].y] = ids[i];
    }
}

// Moves each particle's fields, but for those from `scratch` to before `after_scratch`, to its
// cell, behind the particles with smaller ids.
kernel void neighbours_move(global Scalar *values, global const uint *ids, uint stride, uint slots,
                            int field_count, int scratch, int after_scratch,
                            global const uint2 *tickets, global const uint *starts, uint cells,
                            global const uint *listed, global Scalar *sorted_values,
                            global uint *sorted_ids) {
    uint i = get_global_id(0);
    if (i >= slots) {
        return;
    }
    if (i >= starts[cells]) {
        sorted_ids[i] = NO_PARTICLE;
    }
    uint cell = tickets[i].x, id = ids[i];
    if (cell == NO_PARTICLE) {
        return;
    }
    uint to = starts[cell];
#pragma nounroll
    for (uint j = starts[cell], end = starts[cell + 1]; j < end; j++) {
        to += listed[j] < id;
    }
    Fields fields = {values, stride}, sorted = {sorted_values, stride};
    for (int number = 0; number < scratch; number++) {
        field(sorted, number)[to] = field(fields, number)[i];
    }
    for (int number = after_scratch; number < field_count; number++) {
        field(sorted, number)[to] = field(fields, number)[i];
    }
    sorted_ids[to] = id;
}

// A walk over the rows of cells around a point, each cut to the chord that the radius reaches:
//
//     for (Search search = search_start(grid, starts, point, radius); search_next(&search);)
//         for (uint j = search.begin; j < search.end; j++)
//             ... search.from[k] - field(fields, k)[j] ...
//
// Cells are visited in ascending order as seen from the point, going on across periodic sides. A
// run holds particles beyond the radius too, and the one at the point itself.
typedef struct {
    uint begin, end;
    Scalar from[DIMENSIONS]; // the image of the point that is near this run

    constant CellGrid *grid;
    global const uint *starts;
    Scalar point[DIMENSIONS], reach;
    int next[DIMENSIONS], last[DIMENSIONS], first_row; // cells, before wrapping
    uint row;                                          // the number of the row's first cell
} Search;

INLINE void search_span(Search *search, int axis, Scalar reach) {
    constant CellGrid *grid = search->grid;
    int first = grid_cell_along(grid, axis, search->point[axis] - reach);
    int last = grid_cell_along(grid, axis, search->point[axis] + reach);
    bool periodic = grid->periodic[axis] != 0;
    search->next[axis] = periodic ? first : grid_clamp(grid, axis, first);
    search->last[axis] = periodic ? last : grid_clamp(grid, axis, last);
}

// `starts` is that of the group's first cell. The point lies in the box, and the radius is less
// than any period.
INLINE Search search_start(constant CellGrid *grid, global const uint *starts, const Scalar *point,
                           Scalar radius) {
    Search search = {.grid = grid, .starts = starts, .reach = radius + grid->margin};
    EACH_AXIS(k) {
        search.point[k] = point[k];
        search_span(&search, k, search.reach);
    }
    search.first_row = search.next[1];
    search.next[0] = search.last[0] + 1;
    return search;
}

// Returns the next cell along an axis, wrapped, and moves `from` to the same period.
INLINE int search_wrap(Search *search, int axis) {
    int cell = search->next[axis], cells = (int)search->grid->cells[axis];
    int period = (cell >= cells) - (cell < 0);
    search->from[axis] = search->point[axis] - period * search->grid->size[axis];
    return cell - period * cells;
}

INLINE bool search_next_row(Search *search) {
    constant CellGrid *grid = search->grid;
    if (search->next[1] > search->last[1]) {
        if (DIMENSIONS == 2 || ++search->next[DIMENSIONS - 1] > search->last[DIMENSIONS - 1]) {
            return false;
        }
        search->next[1] = search->first_row;
    }
    Scalar chord = search->reach * search->reach;
    uint row = 0;
#pragma unroll
    for (int k = DIMENSIONS - 1; k > 0; k--) {
        Scalar below = search->next[k] * grid->cell_size[k] - search->point[k];
        Scalar above = -below - grid->cell_size[k];
        Scalar gap = POSITIVE_PART(below > above ? below : above);
        chord -= gap * gap;
        row = (row + search_wrap(search, k)) * (uint)grid->cells[k - 1];
    }
    search->row = row;
    search->next[1]++;
    search_span(search, 0, sqrt(POSITIVE_PART(chord)));
    return true;
}

INLINE bool search_next(Search *search) {
    if (search->next[0] > search->last[0] && !search_next_row(search)) {
        return false;
    }
    int first = search_wrap(search, 0);
    int count = min(search->last[0] + 1 - search->next[0], (int)search->grid->cells[0] - first);
    search->begin = search->starts[search->row + first];
    search->end = search->starts[search->row + first + count];
    search->next[0] += count;
    return true;
}
