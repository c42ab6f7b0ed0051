// Cells with few replicas, all at hand: one team makes every pass, and nothing waits for the host.

STEP void team_make_passes(const Search *search, Column *column, __global const uint *ranks,
                           Summary *summary) {
    if (search->target_count > 0) {
        team_sample(search->shared->scratch, column, summary);
        team_open_first_window(search, summary);
        team_clear_tally(search);
    }
    team_first_pass(search, column, summary);
    if (search->target_count > 0) {
        team_narrow_first(search, ranks, summary);
    }
    for (bool sum = !column->whole; team_open_windows(search) || sum; sum = false) {
        team_clear_tally(search);
        team_later_pass(search, column, summary, sum);
        team_narrow_later(search);
    }
}

// With many series, each of a cell's values lies in a cache line of its own. So a CPU copies the
// BUNDLE cells that share those lines, in one sweep, and makes its passes over the copies.
static void bundle_copy(Column *columns, __local Real *copies) {
    uint count = columns[0].count;
    ulong stride = columns[0].stride;
    for (uint k = 0; k < BUNDLE; k++) {
        columns[k].copy = copies + k * copy_length(count);
    }
    for (uint i = 0; i < count; i++) {
#pragma unroll
        for (uint k = 0; k < BUNDLE; k++) {
            copies[k * copy_length(count) + i] = columns[k].first[i * stride];
        }
    }
}

// A team takes BUNDLE of the `count` cells from `first` on. Their results are stored from index 0
// on. Any copies follow the tally.
__kernel void reduce_cells(ulong first, __constant Setup *setup, __global const uchar *whole,
                           __global const Real *values, uint replicas, __global const uint *ranks,
                           __global Summary *summaries, __global Target *targets, uint count,
                           __local uint *tally) {
    __local Shared shared;
    uint start = (uint)get_group_id(0) * BUNDLE;
    Column columns[BUNDLE];
    for (uint k = 0; k < BUNDLE; k++) {
        column_open(&columns[k], setup, whole, values, first + min(start + k, count - 1), replicas,
                    0, replicas);
    }
    if (BUNDLE > 1) {
        bundle_copy(columns, (__local Real *)(tally + tally_words(setup->bins)));
    }
    for (uint k = 0; k < BUNDLE && start + k < count; k++) {
        Search search;
        Summary summary = {0};
        search_open(&search, setup, &shared, tally, targets, start + k);
        team_make_passes(&search, &columns[k], ranks, &summary);
        if (MEMBER == 0) {
            summaries[start + k] = summary;
        }
    }
}
