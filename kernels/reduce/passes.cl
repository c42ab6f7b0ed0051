// The passes that a team makes over a column.
//
// A launch gives each team a task, counting from `first`. Neighbouring tasks take neighbouring
// series of the same replicas, so that they find each other's memory in the cache.

static void search_open(Search *search, __constant Setup *setup, __local Shared *shared,
                        __local uint *tally, __global Target *targets, ulong cell) {
    search->shared = shared;
    search->tally = tally;
    search->targets = targets + cell * setup->targets;
    search->target_count = setup->targets;
    search->bins = setup->bins;
}

// Adds the extremes of each member's first block.
STEP void team_sample(__local ulong *scratch, Column *column, Summary *sample) {
    if (MEMBER < column->count) {
        summary_add_extremes(sample, column_read(column, MEMBER));
    }
    team_merge_extremes(scratch, sample);
}

// Adds the extremes and the sums of counts, and tallies the first window if there are targets.
STEP void team_first_pass(const Search *search, Column *column, Summary *summary) {
    FOR_BLOCKS(at, column) {
        const Block *block = column_read(column, at);
        summary_add_extremes(summary, block);
        if (column->whole) {
            summary_add_counts(summary, block);
        }
        if (search->target_count > 0) {
            tally_first(search, block);
        }
    }
    team_merge_extremes(search->shared->scratch, summary);
    if (column->whole) {
        team_merge_sums(search->shared->scratch, summary);
    }
}

// Tallies the open windows. If `sum`, it also adds the sums of real numbers to a summary that has
// only the cell's extremes.
STEP void team_later_pass(const Search *search, Column *column, Summary *summary, bool sum) {
    FOR_BLOCKS(at, column) {
        const Block *block = column_read(column, at);
        if (sum) {
            summary_add_reals(summary, block);
        }
        if (search->shared->open > 0) {
            tally_later(search, block);
        }
    }
    if (sum) {
        team_merge_sums(search->shared->scratch, summary);
    }
}
