// Gives each slot of `to` what the slot of `from` holds that `sources` names for it, or its own if
// that is NULL. A slot's first word counts its cells that are in use, unless `cell_words` is 0.
// `members` neighbouring work-items share a slot.
kernel void copy_queues(global uint *to, global const uint *from, global const uint *sources,
                        uint count, ulong to_words, ulong from_words, uint cell_words,
                        uint members) {
    const ulong slot = get_global_id(0) / members;
    if (slot < count) {
        from += (sources ? sources[slot] : slot) * from_words;
        to += slot * to_words;
        const ulong words = cell_words ? min((ulong)from[0] * cell_words, from_words) : from_words;
        for (ulong i = get_global_id(0) % members; i < words; i += members) {
            to[i] = from[i];
        }
    }
}
