// The passes over a cell, and two ways to run them: all in one team when the cell is small and at
// hand, or else a launch at a time, with the cell's replicas spread over many teams.
//
// A launch starts at its `first` task. Neighbouring tasks take neighbouring series of the same
// replicas, so that they find each other's memory in the cache.

// Replicas from `start` on, out of the `batch` in each row.
static Column cell_column(__constant Setup *setup, __global const uchar *whole,
                          __global const Real *values, ulong cell, uint batch, uint start,
                          uint count) {
    ulong row = cell / setup->series, series = cell % setup->series;
    Column column = {values + (row * batch + start) * setup->series + series, setup->series, count,
                     whole[series] != 0};
    return column;
}

static Search cell_search(__constant Setup *setup, __local Shared *shared, __local uint *tally,
                          __global Target *targets, ulong cell) {
    Search search = {shared, tally, targets + cell * setup->targets, setup->targets, setup->bins};
    return search;
}

static Summary team_sample(__local ulong *scratch, Column column) {
    Summary sample = {0};
    column.count = min(column.count, (uint)SAMPLE);
    FOR_BLOCKS(at, column) {
        Block block;
        block_read(&block, column, at);
        summary_add_extremes(&sample, &block);
    }
    team_merge_extremes(scratch, &sample);
    return sample;
}

// Finds the extremes and the sums of counts, and tallies the first window if there are targets.
static Summary team_first_pass(Search search, Column column) {
    Summary summary = {0};
    FOR_BLOCKS(at, column) {
        Block block;
        block_read(&block, column, at);
        summary_add_extremes(&summary, &block);
        if (column.whole) {
            FOR_KEYS(i, &block) summary_add_integer(&summary, block.keys[i]);
        }
        if (search.target_count > 0)
            tally_first(search, &block);
    }
    team_merge_extremes(search.shared->scratch, &summary);
    if (column.whole)
        team_merge_sums(search.shared->scratch, &summary);
    return summary;
}

// Tallies the open windows. If `sum`, it also returns the sums of real numbers within `cell`.
static Summary team_later_pass(Search search, Column column, const Summary *cell, bool sum) {
    Summary summary = {0};
    FOR_BLOCKS(at, column) {
        Block block;
        block_read(&block, column, at);
        if (sum)
            summary_add_reals(&summary, &block, ~cell->not_min, cell->max);
        if (search.shared->open > 0)
            tally_later(search, &block);
    }
    if (sum)
        team_merge_sums(search.shared->scratch, &summary);
    return summary;
}

// A task is a cell, from start to end. The launch's results are stored from index 0 on.
__kernel void reduce_cells(ulong first, __constant Setup *setup, __global const uchar *whole,
                           __global const Real *values, uint replicas, __global const uint *ranks,
                           __global Summary *summaries, __global Target *targets,
                           __local uint *tally) {
    __local Shared shared;
    ulong task = get_group_id(0);
    Column column = cell_column(setup, whole, values, first + task, replicas, 0, replicas);
    Search search = cell_search(setup, &shared, tally, targets, task);
    if (search.target_count > 0) {
        Summary sample = team_sample(shared.scratch, column);
        team_open_first_window(search, ~sample.not_min, sample.max);
        team_clear_tally(search);
    }
    Summary summary = team_first_pass(search, column);
    if (search.target_count > 0)
        team_narrow_first(search, ranks, &summary);
    for (bool sum = !column.whole; team_open_windows(search) || sum; sum = false) {
        team_clear_tally(search);
        summary = summary_merge(summary, team_later_pass(search, column, &summary, sum));
        team_narrow_later(search);
    }
    if (MEMBER == 0)
        summaries[task] = summary;
}

// A task is a cell. Until the first pass has ended, its summary is that of this sample.
__kernel void reduce_sample(ulong first, __constant Setup *setup, __global const uchar *whole,
                            __global const Real *values, uint batch, __global Summary *summaries) {
    __local ulong scratch[TEAM];
    ulong cell = first + get_group_id(0);
    Summary sample = team_sample(scratch, cell_column(setup, whole, values, cell, batch, 0, batch));
    if (MEMBER == 0)
        summaries[cell] = sample;
}

// Every team of a pass opens the same windows. False if there is nothing to tally.
static bool team_open_pass(Search search, uint pass, const Summary *cell) {
    if (pass > 0 || search.target_count == 0)
        return team_open_windows(search);
    team_open_first_window(search, ~cell->not_min, cell->max);
    return true;
}

static __global uint *cell_tally(__constant Setup *setup, __global uint *tallies, ulong cell) {
    return tallies + cell * tally_words(setup->bins);
}

static void team_publish_tally(Search search, __global uint *total) {
    uint used = search_bins_used(search), witnesses = search.shared->open * WITNESS_WORDS;
    team_wait();
    FOR_SHARE(i, used) {
        if (search.tally[i] != 0)
            atomic_add(&total[i], search.tally[i]);
    }
    FOR_SHARE(i, witnesses) atomic_or(&total[search.bins + i], search_witness(search, 0)[i]);
}

// A task is a chunk of a cell, among the `count` replicas from `start` on. Each chunk has a slot of
// its own for its summary, as there may be no 64-bit atomics.
__kernel void reduce_feed(ulong first, __constant Setup *setup, __global const uchar *whole,
                          __global const Real *values, uint batch, uint start, uint count,
                          uint pass, __global const Summary *summaries, __global Target *targets,
                          __global Summary *slots, __global uint *tallies, __local uint *tally) {
    __local Shared shared;
    ulong task = first + get_group_id(0), series = setup->series;
    uint chunks = (count - 1) / setup->chunk + 1, chunk = (uint)(task / series % chunks);
    uint skip = chunk * setup->chunk;
    ulong cell = task / series / chunks * series + task % series;
    Column column = cell_column(setup, whole, values, cell, batch, start + skip,
                                min(setup->chunk, count - skip));
    Search search = cell_search(setup, &shared, tally, targets, cell);
    Summary known = summaries[cell];
    bool sum = pass == 1 && !column.whole;
    if (!team_open_pass(search, pass, &known) && pass > 0 && !sum)
        return;
    team_clear_tally(search);
    Summary part =
        pass == 0 ? team_first_pass(search, column) : team_later_pass(search, column, &known, sum);
    team_publish_tally(search, cell_tally(setup, tallies, cell));
    __global Summary *slot = &slots[cell * setup->slots + chunk];
    if (MEMBER == 0)
        *slot = summary_merge(*slot, part);
}

// Leaves `total` zeroed for the next pass.
static void team_collect_tally(Search search, __global uint *total) {
    uint words = tally_words(search.bins);
    FOR_SHARE(i, words) {
        search.tally[i] = total[i];
        total[i] = 0;
    }
}

// A task is a cell. If it needs another pass, *passes rises to the number then made.
__kernel void reduce_end_pass(ulong first, __constant Setup *setup, __global const uchar *whole,
                              uint pass, __global const uint *ranks, __global Summary *summaries,
                              __global Target *targets, __global const Summary *slots,
                              __global uint *tallies, __global uint *passes, __local uint *tally) {
    __local Shared shared;
    ulong cell = first + get_group_id(0);
    Search search = cell_search(setup, &shared, tally, targets, cell);
    Summary known = summaries[cell], summary = {0};
    FOR_SHARE(i, setup->slots) summary = summary_merge(summary, slots[cell * setup->slots + i]);
    team_merge_extremes(shared.scratch, &summary);
    team_merge_sums(shared.scratch, &summary);
    if (team_open_pass(search, pass, &known)) {
        team_collect_tally(search, cell_tally(setup, tallies, cell));
        if (pass == 0)
            team_narrow_first(search, ranks, &summary);
        else
            team_narrow_later(search);
    }
    bool again = team_open_windows(search) || (pass == 0 && !whole[cell % setup->series]);
    if (MEMBER == 0) {
        summaries[cell] = summary;
        atomic_max(passes, pass + 1 + again);
    }
}
