// The exact method's hot loop: Gillespie's direct method, two transitions to a block of random
// bits.

// Uses the first or the `second` draw of a block, in the lanes that are to use it and whose next
// transition comes by their limit. Returns those lanes.
static inline INLINED vmask ssa_step(Lanes *r, Replica *alone, vreal exponential, vword a, vword b,
                                     int second) {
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
    V(CELL_DRAWS) = vreal_from_bits((vword)(lanes_draws(r) - (go ? ~(vcounter)0 : (vcounter)0)));
    solver_fire(r, alone, go, vep_share(a, b, total));
    return go;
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
    return (uint)all;
}

// The loops over packs stay short, so that a processor has several packs under way at once: each
// of these stages is one long chain of operations.
#if PACKS == 1
enum { pack = 0 };
#define EACH_PACK
#else
#define EACH_PACK _Pragma("unroll 1") for (int pack = 0; pack < packs; pack++)
#endif

// `all` points at the first of `packs` packs. Returns a bit for each lane that needs the slow path.
static inline INLINED uint ssa_hot_loop(Lanes all, Replica *alone, const vword *replicas,
                                        int packs) {
    vRandomBlock blocks[PACKS];
    vreal waits[PACKS][2];
    vword bits = vload_word(lane_bits), needs_slow_path = 0;
    Lanes lanes = all, *r = &lanes;
    EACH_PACK {
        r->cells = all.cells + pack * CELLS;
        blocks[pack] = vep_philox(alone->seed, replicas[pack], lanes_draws(r) >> 1,
                                  vreal_to_bits(V(CELL_DRAWS_HIGH)), PURPOSE_TRANSITIONS);
    }
    EACH_PACK {
        vep_waits(blocks[pack], waits[pack]);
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
            const vword *w = blocks[pack].w;
            const vmask went = ssa_step(r, alone, second ? waits[pack][1] : waits[pack][0],
                                        second ? w[2] : w[0], second ? w[3] : w[1], second);
            if (second) {
                const vmask goes_on = went & !lanes_alerted(r) & (lanes_draws(r) != COUNTER_PERIOD);
                needs_slow_path |= goes_on ? (vword)0 : bits;
                bits <<= WIDTH;
            }
        }
    }
    return lanes_union(needs_slow_path);
}
