// The exact method's hot loop: Gillespie's direct method, two transitions to a block of random
// bits.

// Moves the clock on by the first or the `second` draw of a block, in the lanes that are to use it
// and whose next transition comes by their limit. Returns those lanes.
static inline INLINED vmask ssa_wait(Lanes *r, vreal exponential, int second) {
    const vmask live = ((lanes_draws(r) & 1) == (uint)second) & !lanes_alerted(r);
    solver_rates(r);
    const vreal clock = V(CELL_CLOCK), total = V(CELL_TOTAL);
#if SINGLE
    // With what the clock's own digits have left out so far.
    const vreal wait = exponential / fabs(total) + V(CELL_CLOCK_REST), next = clock + wait;
#else
    const vreal next = fma(exponential, vep_mean_wait(total), clock);
#endif
    const vmask go = live & (next <= V(CELL_LIMIT)) & (total < TOTAL_LIMIT) & (V(CELL_LOWEST) >= 0);
    // A lane that sits out the first step takes the second.
    V(CELL_NEXT) = !second ? next : live ? next : V(CELL_NEXT);
#if SINGLE
    V(CELL_CLOCK_REST) = go ? wait - (next - clock) : V(CELL_CLOCK_REST);
#endif
    V(CELL_CLOCK) = go ? next : clock;
    return go;
}

// Makes the transition in those lanes.
static inline INLINED void ssa_fire(Lanes *r, Replica *alone, vmask go, vword a, vword b) {
    V(CELL_DRAWS) = vreal_from_bits((vword)(lanes_draws(r) - lanes_all_ones(go)));
    solver_fire(r, alone, go, vep_share(a, b, V(CELL_TOTAL)));
}

CONSTANT word lane_bits[] = {0x1,   0x2,   0x4,   0x8,   0x10,   0x20,   0x40,   0x80,
                             0x100, 0x200, 0x400, 0x800, 0x1000, 0x2000, 0x4000, 0x8000};

static inline INLINED uint lanes_union(vword bits) {
    word each[WIDTH], all = 0;
    vstore_word(bits, each);
    UNROLLED
    for (int lane = 0; lane < WIDTH; lane++) {
        all |= each[lane];
    }
    // The high half is 0. A compiler that could leave it out would make narrow copies of the masks.
    return (uint)(all | all >> BY_PRECISION(32, 0));
}

// A round is a few stages, each of which is a short loop over the packs. A stage is one long chain
// of operations, so a processor must have several packs under way at once.
#if PACKS == 1
enum { pack = 0 };
#define PACK_LOOP(end, step)
#else
#define PACK_LOOP(end, step) _Pragma("unroll 1") for (int pack = 0; pack < (end); pack += (step))
#endif
#define EACH_PACK PACK_LOOP(packs, 1)
#define PACKS_AT_ONCE (PACKS < MOST_BLOCKS_AT_ONCE ? PACKS : MOST_BLOCKS_AT_ONCE)

// `all` points at the first of `packs` packs. Returns a bit for each lane that needs the slow path.
static inline INLINED uint ssa_hot_loop(Lanes all, Replica *alone, const vword *replicas,
                                        int packs) {
    vRandomBlock blocks[PACKS];
    vreal waits[2 * PACKS];
    vmask go[PACKS];
    vword bits = vload_word(lane_bits), needs_slow_path = 0;
    Lanes lanes = all, *r = &lanes;
    PACK_LOOP((packs + PACKS_AT_ONCE - 1) & -PACKS_AT_ONCE, 1) {
        r->cells = all.cells + pack * CELLS;
        blocks[pack] = vep_philox(all.seed, replicas[pack], lanes_draws(r) >> 1,
                                  vreal_to_bits(V(CELL_DRAWS_HIGH)), PURPOSE_TRANSITIONS);
    }
    PACK_LOOP(packs, PACKS_AT_ONCE) {
        vep_waits(blocks + pack, PACKS_AT_ONCE, waits + 2 * pack);
    }
    // A second copy of a large step would double the time to compile it, and gain nothing. One of a
    // tabled step gains a GPU 3%.
#if SMALL_STEP || (TABLED && NVIDIA)
    UNROLLED
#else
#pragma unroll 1
#endif
    for (int second = 0; second < 2; second++) {
#if LARGE_STEP
        // This adds 0, as seed (seed + 1) is even. A compiler that saw the same constants in both
        // steps would copy them all to the stack before each round. Pairs of them stay aligned.
        r->constants = all.constants + 2 * (alone->seed * (alone->seed + 1) & second);
#endif
        EACH_PACK {
            r->cells = all.cells + pack * CELLS;
            go[pack] = ssa_wait(r, second ? waits[2 * pack + 1] : waits[2 * pack], second);
        }
        EACH_PACK {
            r->cells = all.cells + pack * CELLS;
            const vword *w = blocks[pack].w;
            ssa_fire(r, alone, go[pack], second ? w[2] : w[0], second ? w[3] : w[1]);
#if SCATTERS
        }
        EACH_PACK {
            r->cells = all.cells + pack * CELLS;
            solver_scatter(r);
#endif
            if (second) {
                const vmask goes_on =
                    go[pack] & !lanes_alerted(r) & (lanes_draws(r) != COUNTER_PERIOD);
                needs_slow_path |= goes_on ? (vword)0 : bits;
                bits <<= WIDTH;
            }
        }
    }
    return lanes_union(needs_slow_path);
}
