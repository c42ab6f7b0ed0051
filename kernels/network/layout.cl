// What the host tells the kernel of a network and of the model's hazards. Compiled as C too.
// docs/internals/networks.md explains the terms.

enum {
    NODE_WIDTH = 16, // the children of a node of a tree, which fill one line of a cache
    LINE_BYTES = 64,
    MOST_LEVELS = 8,
    MOST_LAYERS = 16,
    ABSENT = -1,
    GONE = 0, // the cohort of those who have left the model; cell 0 is never a count
};

// Where one direction of a layer lies in the network's words, or for the last three in its reals.
typedef struct {
    uint first, other;        // as in src/network/contacts.h
    uint first_spell, spells; // a spell is its first moment, and the first after it
    uint weights, running;    // by entry; the second adds them up over each person's entries
    uint spell_weights;
} AdjacencyRow;

// The times at which a temporal layer's edges come and go cut time into *moments*.
typedef struct {
    AdjacencyRow sides[2]; // out, and in
    uint is_weighted;      // if not, `weights` has one for all the entries
    uint moments;          // 0 unless it is temporal
    uint times;            // in the reals: the moments' starts, and then the period or infinity
    // Unless this is 0, a replica stops at each moment. It leads to the people whose edges change.
    uint first_touched, touched;
    uint rests; // for such a layer in single precision: what rounding has left out of `times`
} LayerRow;

typedef struct {
    uint levels, nodes;
    uint level_starts[MOST_LEVELS]; // in nodes; level 0 is the root
} TreeShape;

typedef struct {
    uint people, most_weight; // the second keeps a tree's total within 32 bits
    uint blocks;
    TreeShape pools, deadlines;
    // The parts of a replica's state, in lines. Its people come last, from their cohorts on.
    uint state_lines, people_lines, cohort_lines;
    uint at_ever, at_weights, at_trees, at_traits, at_deadlines, at_laws, at_chosen;
    uint attributes[32]; // in the reals
    // In the words: each person's given cohort, or GONE; by cohort, how many those are; by group,
    // where its other people begin in `members`.
    uint given, given_counts, groups, first_member, members;
    LayerRow layers[MOST_LAYERS];
} NetworkLayout;

// The other rows are in the plan's tables.

typedef struct {
    int first_pool, end_pool; // that its members are in
    int plain_pool;           // the one in which they all weigh 1, or ABSENT
    int group;                // of its people at the start, or ABSENT
    int ever;                 // the bit of its compartment, or ABSENT
    int compartment;          // its number, or ABSENT
    int element, stages;      // the first cohort of its stages, and how many they are
    int wakes;                // a bit for each layer along which proposals reach it
    // Its stay, unless the law is ABSENT. The endings are channels.
    int law, first_argument, arguments, is_spread, first_ending, end_ending;
} CohortRow;

// The members of a cohort, each with a weight, from whom proposals come.
typedef struct {
    int cohort;
    int factor; // weighs them
    int layer;  // whose edges weigh them too, and carry their proposals; or ABSENT
    int slot;   // which of a person's stored weights is this one's; ABSENT if all weigh 1
    int varies; // a member's weight may change while they stay
    int first_term, end_term;
} PoolRow;

// A function of one person. Factor 0 is 1.
typedef struct {
    int ceiling;            // a factor that bounds its size while what it reads stays in range
    int values;             // a bit for each attribute and trait that it reads
    int first_sum, end_sum; // in the list of sums that factors read
    int end_blamed;         // those before this raise it, and so name who infected whom
    int has_peak;           // a cell keeps the most that its ceiling is for anybody
} FactorRow;

typedef struct {
    int first_cohort, end_cohort, layer, factor, cell;
    int is_watched; // a factor reads it
} SumRow;

// A person's hazard for a channel is the sum of its parts: coefficient x factor x sum.
typedef struct {
    int channel, from, coefficient, factor, sum; // the last may be ABSENT
} PartRow;

typedef struct {
    int to, first_change, end_change; // a change is a cell and an amount
    int first_part, end_part;
    int is_signed; // one of its factors may be negative
} ChannelRow;

// The cell `tally` counts those whom an event has moved between two cohorts.
typedef struct {
    int from, to, tally;
} TransferRow;

// A row of the line list. The time is a real, in the first one or two words.
typedef struct {
    uint time[2];
    uint slot;
    int person, source, layer, channel;
    unsigned short from, to;
} LogRow;

// The start of the log's buffer, in the room of one row.
typedef struct {
    uint count, capacity; // rows beyond the capacity are counted, but lost
    uint replicas;        // at each point, those in so many slots are logged
} LogHeader;
