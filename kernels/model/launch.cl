// What the host and an engine's kernel tell each other. Compiled as C too, where `uint` is 32 bits.

// The host sets the first two before a launch and zeroes the rest, which count what the launch did.
typedef struct {
    uint claimed;   // the next slot that no lane has taken
    uint failed;    // the lowest slot that has failed; those above it no longer matter
    uint recorded;  // outputs
    uint events[2]; // of the replicas that finished: the low word, then the high
    uint held;      // replicas that lanes still hold at the end of the launch
    uint fired[2];  // events of the exact method, whether their replicas finished or not
    uint wanted;    // cells that a replica has found no room for in its queues
} LaunchCounters;

// In the cell FAULT. A positive one is the number, from 1, of a failed check.
enum { FAULT_RATE = -1, FAULT_OVERFLOW = -2, FAULT_EVENTS = -3, FAULT_LOOP = -4, FAULT_STIFF = -5 };

// The slot of a lane that has none. Between launches a work-item keeps the slot of each of its
// lanes, and then the two ends of a run of slots that it has claimed.
enum { NO_REPLICA = -1, HELD_RUN = 2 };
