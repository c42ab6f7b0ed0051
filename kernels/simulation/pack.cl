// Packs the `count` slots that `slots` names, out of the `batch` in each row of `from`, into the
// rows of `to`. A slot has `words` words, and `members` neighbouring work-items share it.
kernel void pack_slots(global uint *to, global const uint *from, global const uint *slots,
                       uint count, uint batch, ulong rows, ulong words, uint members) {
    const ulong place = get_global_id(0) / members, row = place / count;
    if (row < rows) {
        const ulong source = row * batch + slots[place - row * count];
        for (ulong i = get_global_id(0) - place * members; i < words; i += members) {
            to[place * words + i] = from[source * words + i];
        }
    }
}
