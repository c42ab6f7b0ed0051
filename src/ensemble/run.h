// One worker's part in an ensemble. The workers call every function here that takes an Error
// together, and in the same order.
#ifndef EPISIM_ENSEMBLE_RUN_H
#define EPISIM_ENSEMBLE_RUN_H

#include "ensemble/memory_layout.h"
#include "ensemble/store/result_gather.h"
#include "simulation/simulation.h"

// How far a run has come. It is the same in every worker, and a checkpoint holds it.
typedef struct {
    uint64_t first_point, points; // of the round; there are no points before it has begun
    uint64_t low, high;           // the rows from `low` up to `high` are yet to be written
    uint64_t streamed;
    uint64_t has_chosen; // under --given, it is in its second stage: see given.c
    // The slab in progress. A resident one has the rows from `low` up to `edge`, and a streamed
    // one those from `edge` up to `high`. Between slabs it has none.
    uint64_t edge;
    uint64_t queue_cells;          // in each of the saved slots
    ReduceMark mark;               // of a streamed slab
    uint64_t events, round_events; // of the earlier rounds, and so far of this one
    double seconds;                // of simulating, when it was saved
} RunPosition;

// How the work is divided among the workers.
typedef struct {
    bool by_points;       // a worker takes whole points, and not some replicas of each
    uint64_t *speeds;     // by rank
    uint64_t *capacities; // by rank: the most points, or else replicas, in a batch
    uint64_t *shares;     // by rank: scratch
    uint64_t lanes;       // the replicas that it takes to keep every device busy
    const char *devices;  // their names
} Division;

// What calibration showed of a worker. Zero until then.
typedef struct {
    uint64_t speed;     // work in a second, in no particular unit
    double job_seconds; // a rough estimate of the whole job on it alone
} MeasuredSpeed;

// What --given needs, beside the shard's subset.
typedef struct {
    bool holds_outputs; // the first stage leaves them all on the device
    ReplicaList kept;   // those whose trajectories are stored
    Kernel *pack;
    uint32_t *slots;          // that are to be packed
    Buffer *sources, *packed; // those on the device, and their values
    double *statistics;       // of a slab, [statistic][row][point][series]
} Given;

enum { MERGED_AT_ONCE = 1 << 20 };

typedef struct {
    Arena arena;
    const SimulationOptions *options;
    const EnsembleOptions *ensemble;
    const Observer *observer; // the user's, or NULL
    Workers *workers;
    Shard *shard;
    bool is_started;
    Observer between_launches;
    Layout layout;
    MeasuredSpeed measured;
    Division division;
    Reducer *reducer; // the shard's, or NULL if no series is recorded
    ResultGather gather;
    Checkpoint *checkpoint; // NULL if there is none to read or write
    double *staging;
    Given given;

    RunPosition at;
    Batch batch;       // this worker's
    uint64_t finished; // replicas that it has taken to the end
    double origin;     // the clock, less the time spent simulating in this process and before it
    double last_saved;
    // Of the latest run_advance.
    double advance_started, advance_seconds; // the slowest worker's
    bool must_save, may_pause;               // before it stops; in the middle of the slab
    Error pause_failure;
} Run;

static inline size_t run_outputs(const Run *run) {
    return run->shard->plan->model->time.count;
}

// Of its batch, counted from the run's first.
static inline uint64_t run_first_replica(const Run *run) {
    return run->batch.first - run->options->first_replica;
}

static inline size_t run_batch_points(const Run *run) {
    return run->batch.count ? run->batch.count / run->batch.replicas : 0;
}

// Whether it is in the first stage of --given, which writes only the finals.
static inline bool run_is_choosing(const Run *run) {
    return run->shard->subset && !run->at.has_chosen;
}

// calibrate.c: starts the shard, unless that has been done.
bool run_start_shard(Run *run, Error *error);

// work_division.c
ReduceShape run_shape(Run *run);
// Measures the workers, and sets `division` and `layout`.
bool run_divide(Run *run, Error *error);
// The most points that a round can have.
uint64_t run_round_points(const Run *run);
// The most replicas that a streamed batch of all the workers can have.
uint64_t run_round_replicas(const Run *run);
// Sets `batch` to this worker's share of these replicas of the round's points.
void run_take_share(Run *run, uint64_t first_replica, uint64_t replicas);
// This worker's share of all the work, from 0 to 1.
double run_fraction(const Run *run);

// calibrate.c: sets `measured`, in about so many seconds.
#define CALIBRATION_SECONDS 0.25
bool run_calibrate(Run *run, double seconds, Error *error);

// device_filter.c: leaves out the workers, which are threads, that would slow the run down. Those
// that are left come first in `runs`, in the same order.
bool runs_filter_devices(Run **runs, size_t *count, const Observer *observer, Error *error);

// write_slab.c: these write a slab's trajectories, with the finals after the last, and its
// statistics.
bool run_write_replicas(Run *run, size_t first_row, size_t rows, Error *error);
bool run_write_statistics(Run *run, size_t first_row, size_t rows, Error *error);

// Forgets what the round has added up, unless all its replicas have been to the end.
void run_restart_round(Run *run);
// Moves every worker's sums to the leader.
bool run_pool_sums(Run *run, Error *error);
// Likewise, and writes them.
bool run_write_sums(Run *run, Error *error);

// given.c: the first two do nothing without --given.
bool given_allocate(Run *run, Error *error);
void given_release(Run *run);
// Between the stages: tells every worker which replicas have met the condition.
bool given_share_subset(Run *run, Error *error);
// Sets `reducer` for the round.
bool given_begin_round(Run *run, Error *error);
// These leave a slab's statistics in `given`: a resident one's, or batch by batch a streamed one's.
bool given_reduce_slab(Run *run, size_t rows, Error *error);
bool given_feed_batch(Run *run, size_t rows, Error *error);
bool given_end_streamed_slab(Run *run, size_t rows, Error *error);
// Makes NaN of the finals of the replicas that have not met it.
void given_blank_finals(const Run *run, double *finals, size_t replicas);
bool given_post_trajectories(Run *run, Block slab, Error *error);

// checkpoint_validate.c: whether a saved record, or the position taken from one, could be this
// run's.
bool run_record_fits(const Run *run, RunRecord record);
bool run_position_fits(const Run *run);

// save_and_resume.c: a checkpoint's use of a run.
Fingerprint run_fingerprint(const Simulation *simulation, const EnsembleOptions *ensemble);
// Checks the saved checkpoint, and that the workers have the same inputs.
bool run_find_checkpoint(Run *run, Fingerprint fingerprint, Error *error);
// Fails unless the disk has room for the checkpoints beside the result.
bool run_check_checkpoint_room(const Run *run, ResultWriter *writer, Error *error);
// Takes the result so far, and the position, from the saved checkpoint if there is one.
bool run_restore_result(Run *run, Error *error);
// Loads the states or the reduction that go with that position, for the batch.
bool run_load(Run *run, Error *error);
// For when they cannot be used.
void run_note_repeated_work(const Run *run);
bool run_save(Run *run, Error *error);

#endif
