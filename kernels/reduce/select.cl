// Order statistics by radix selection. A pass lays a window over each interval that holds targets,
// and counts the keys in the window's bins; each target then moves into the bin that has its rank.

// Its first bin takes the keys below `low`, each next one 2^shift keys, and its last all the rest.
typedef struct {
    ulong low, high;
    uint shift;
} Window;

enum { GUIDE = 256, NO_WINDOW = 255, OUTER_BINS = 2, LEAST_WIDTH = 8 };

// A team's local memory, but for the tally.
typedef struct {
    ulong scratch[TEAM];
    Window windows[WINDOWS]; // ascending and disjoint
    uint open, width;        // windows in use, and bins in each
    // The first window that meets each step of 2^guide_shift keys, from the first window on. Most
    // keys are in no window, and one look here shows it.
    uint guide_shift;
    uchar guide[GUIDE + 1];
} Shared;

// The search for one cell's targets.
typedef struct {
    __local Shared *shared;
    __local uint *tally;
    __global Target *targets; // by ascending rank
    uint target_count, bins;
} Search;

// The least shift that brings `span` below `steps`.
static uint shift_to_fit(ulong span, uint steps) {
    uint shift = (uint)sub_sat(clz((ulong)steps), clz(span));
    return shift + (span >> shift >= steps);
}

static uint window_bin(Window window, uint width, ulong key) {
    ulong step = min((key - window.low) >> window.shift, (ulong)(width - OUTER_BINS));
    return key < window.low ? 0 : (uint)step + 1;
}

static uint search_bins_used(Search search) {
    return search.shared->open * search.shared->width;
}

static __local uint *search_witness(Search search, uint window) {
    return search.tally + search.bins + window * WITNESS_WORDS;
}

static void team_clear_tally(Search search) {
    uint used = search_bins_used(search), witnesses = search.shared->open * WITNESS_WORDS;
    FOR_SHARE(i, used) search.tally[i] = 0;
    FOR_SHARE(i, witnesses) search_witness(search, 0)[i] = 0;
    team_wait();
}

// The first pass has one window, centred on the extreme keys of a sample. Any sample gives the same
// result; a bad one costs a pass.
static void team_open_first_window(Search search, ulong least, ulong most) {
    if (MEMBER == 0) {
        uint steps = search.bins - OUTER_BINS, shift = shift_to_fit(most - least, steps);
        uint needed = (uint)((most - least) >> shift) + 1;
        uint margin = min((steps - needed) / 2, needed / 2 + 2);
        Window window = {sub_sat(least, (ulong)margin << shift), ULONG_MAX, shift};
        search.shared->windows[0] = window;
        search.shared->open = 1;
        search.shared->width = needed + 2 * margin + OUTER_BINS;
    }
    team_wait();
}

// Returns the widest window's span.
static ulong place_windows(Search search) {
    __local Window *windows = search.shared->windows;
    uint open = 0, most = min((uint)WINDOWS, search.bins / LEAST_WIDTH);
    ulong widest = 0;
    for (uint i = 0; i < search.target_count && open < most; i++) {
        Target target = search.targets[i];
        if (target.low >= target.high || (open > 0 && target.low == windows[open - 1].low))
            continue;
        windows[open].low = target.low;
        windows[open++].high = target.high;
        widest = max(widest, target.high - target.low);
    }
    search.shared->open = open;
    return widest;
}

static void divide_windows(__local Shared *shared, uint bins, ulong widest) {
    uint steps = (uint)min(widest, (ulong)(bins / shared->open - OUTER_BINS - 1)) + 1;
    ulong base = shared->windows[0].low;
    uint guide_shift = shift_to_fit(shared->windows[shared->open - 1].high - base, GUIDE);
    for (uint i = shared->open; i-- > 0;) {
        ulong low = shared->windows[i].low, high = shared->windows[i].high;
        shared->windows[i].shift = shift_to_fit(high - low, steps);
        for (ulong at = (low - base) >> guide_shift; at <= (high - base) >> guide_shift; at++)
            shared->guide[min(at, (ulong)GUIDE)] = (uchar)i;
    }
    shared->width = steps + OUTER_BINS;
    shared->guide_shift = guide_shift;
}

// The windows of a later pass. False if every target has been found.
static bool team_open_windows(Search search) {
    FOR_SHARE(i, GUIDE + 1) search.shared->guide[i] = NO_WINDOW;
    team_wait();
    if (MEMBER == 0) {
        search.shared->width = 0;
        ulong widest = place_windows(search);
        if (search.shared->open > 0)
            divide_windows(search.shared, search.bins, widest);
    }
    team_wait();
    return search.shared->open > 0;
}

// The window that holds the key, or NO_WINDOW; it is not before window `at`.
static uint window_from(__local const Shared *shared, uint at, ulong key) {
    while (at < shared->open && key > shared->windows[at].high)
        at++;
    return at < shared->open && key >= shared->windows[at].low ? at : NO_WINDOW;
}

static void tally_first(Search search, const Block *block) {
    Window window = search.shared->windows[0];
    uint width = search.shared->width, bins[BLOCK];
    FOR_KEYS(i, block) bins[i] = window_bin(window, width, block->keys[i]);
    FOR_KEYS(i, block) shared_increment(&search.tally[bins[i]]);
}

static void tally_key(Search search, uint at, ulong key) {
    Window window = search.shared->windows[at];
    uint width = search.shared->width;
    shared_increment(&search.tally[at * width + 1 + (uint)((key - window.low) >> window.shift)]);
    if (window.shift > 0) {
        __local uint *witness = search_witness(search, at);
        shared_or(&witness[0], (uint)key);
        shared_or(&witness[1], (uint)(key >> 32));
        shared_or(&witness[2], (uint)~key);
        shared_or(&witness[3], (uint)(~key >> 32));
    }
}

static void tally_later(Search search, const Block *block) {
    __local const Shared *shared = search.shared;
    ulong base = shared->windows[0].low;
    uint shift = shared->guide_shift;
    FOR_KEYS(i, block) {
        ulong key = block->keys[i];
        uint at = shared->guide[min((key - base) >> shift, (ulong)GUIDE)];
        if (at != NO_WINDOW && (at = window_from(shared, at, key)) != NO_WINDOW)
            tally_key(search, at, key);
    }
}

// Moves a target into its bin, once the bins have been accumulated.
static Target target_narrow(Target target, Search search, uint at) {
    Window window = search.shared->windows[at];
    uint width = search.shared->width, bin = 0;
    __local const uint *totals = search.tally + at * width;
    uint before = at > 0 ? totals[-1] : 0, rank = before + (uint)target.rank;
    for (uint left = width; left > 1; left -= left / 2)
        bin += totals[bin + left / 2 - 1] <= rank ? left / 2 : 0;
    target.rank = rank - (bin > 0 ? totals[bin - 1] : before);
    if (bin == 0) {
        target.high = min(target.high, window.low - 1);
        return target;
    }
    ulong start = add_sat(window.low, (ulong)(bin - 1) << window.shift);
    target.low = max(target.low, start);
    if (bin < width - 1)
        target.high = min(target.high, add_sat(start, (1ul << window.shift) - 1));
    return target;
}

// No key is less than the bits that all have, or more than the bits that any has. So a window with
// one distinct key ends the search, long before the 64 bits of a real number have been narrowed.
static Target target_clip(Target target, __local const uint *witness) {
    target.low = max(target.low, ~upsample(witness[3], witness[2]));
    target.high = min(target.high, upsample(witness[1], witness[0]));
    return target;
}

static void team_narrow_first(Search search, __global const uint *ranks, const Summary *cell) {
    team_accumulate(search.shared->scratch, search.tally, search_bins_used(search));
    FOR_SHARE(i, search.target_count) {
        Target target = {~cell->not_min, cell->max, ranks[i]};
        search.targets[i] = target_narrow(target, search, 0);
    }
    team_wait();
}

static void team_narrow_later(Search search) {
    team_accumulate(search.shared->scratch, search.tally, search_bins_used(search));
    uint at = 0;
    FOR_SHARE(i, search.target_count) {
        Target target = search.targets[i];
        if (target.low >= target.high)
            continue;
        at = window_from(search.shared, at, target.low);
        if (at == NO_WINDOW)
            break;
        target = target_narrow(target, search, at);
        if (search.shared->windows[at].shift > 0)
            target = target_clip(target, search_witness(search, at));
        search.targets[i] = target;
    }
    team_wait();
}
