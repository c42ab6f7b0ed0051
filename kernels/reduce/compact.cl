// Cells with few replicas, all at hand: one team makes every pass, and nothing waits for the host.

// A task is a cell. The launch's results are stored from index 0 on.
__kernel void reduce_cells(ulong first, __constant Setup *setup, __global const uchar *whole,
                           __global const Real *values, uint replicas, __global const uint *ranks,
                           __global Summary *summaries, __global Target *targets,
                           __local uint *tally) {
    __local Shared shared;
    ulong task = get_group_id(0);
    Column column;
    Search search;
    Summary summary = {0};
    column_open(&column, setup, whole, values, first + task, replicas, 0, replicas);
    search_open(&search, setup, &shared, tally, targets, task);
    if (search.target_count > 0) {
        team_sample(shared.scratch, &column, &summary);
        team_open_first_window(&search, &summary);
        team_clear_tally(&search);
    }
    team_first_pass(&search, &column, &summary);
    if (search.target_count > 0) {
        team_narrow_first(&search, ranks, &summary);
    }
    for (bool sum = !column.whole; team_open_windows(&search) || sum; sum = false) {
        team_clear_tally(&search);
        team_later_pass(&search, &column, &summary, sum);
        team_narrow_later(&search);
    }
    if (MEMBER == 0) {
        summaries[task] = summary;
    }
}
