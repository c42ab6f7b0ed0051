// A checkpoint holds the records of the result so far, then the position, and then segments of the
// arrays that the position needs. A resident round's are the replicas' states, with the finals and
// the rows of a slab in progress, each laid out as if one worker had the whole round. A streamed
// round's are its reducer's buffers.
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/embedded.h"
#include "base/size.h"
#include "ensemble/run.h"

enum { ARRAY_STATES, ARRAY_FINALS, ARRAY_QUEUES, ARRAY_ROWS };

// The part of an array that lies in one of this worker's buffers.
typedef struct {
    uint64_t array, offset, bytes;
    Buffer *buffer;
    size_t start;
    uint64_t loaded; // of its bytes
} Segment;

typedef struct {
    Arena arena;
    VECTOR(Segment) list;
} Segments;

static uint64_t hash_text(uint64_t hash, const char *text) {
    return hash_bytes(hash, text, strlen(text));
}

// The graph and the macros have every number that the options put into the model.
static uint64_t hash_plan(uint64_t hash, const Plan *plan) {
    const Graph *graph = plan->graph;
    const Timeline *time = &plan->model->time;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const Node *node = &graph->nodes.items[i];
        hash = hash_bytes(hash + node->op, &node->value, sizeof node->value);
    }
    for (size_t i = 0; i < graph->columns.count; i++) {
        hash = hash_bytes(hash, graph->columns.items[i], graph->points * sizeof(double));
    }
    for (size_t i = 0; i < plan->macros.count; i++) {
        hash = hash_text(hash, plan->macros.items[i].text ? plan->macros.items[i].text : "");
    }
    hash = hash_bytes(hash, graph->operands.items, graph->operands.count * sizeof(NodeId));
    hash = hash_bytes(hash, graph->tables.items, graph->tables.count * sizeof(double));
    hash = hash_bytes(hash, time->outputs, time->count * sizeof(double));
    hash = hash_bytes(hash, &plan->options.dt, sizeof plan->options.dt);
    return hash_text(hash, plan->options.engine->name);
}

Fingerprint run_fingerprint(const Simulation *simulation, const EnsembleOptions *ensemble) {
    const Plan *plan = simulation->plan;
    const SimulationOptions *options = &simulation->options;
    Fingerprint fingerprint = {.program = embedded_kernels_hash() ^
                                          (sizeof(RunRecord) << 16 | sizeof(RunPosition))};
    for (size_t i = 0; i < plan->model->files.sources.count; i++) {
        fingerprint.inputs =
            hash_text(fingerprint.inputs, plan->model->files.sources.items[i]->text);
    }
    const uint64_t numbers[] = {
        options->replicas,      options->first_replica,   options->seed, options->max_events,
        ensemble->trajectories, plan->graph->points,      plan->tabled,  plan->options.precision,
        plan->saved_cells,      options->independent_rows};
    const uint64_t hash = hash_bytes(hash_bytes(0, numbers, sizeof numbers), ensemble->quantiles,
                                     ensemble->quantile_count * sizeof(double));
    fingerprint.options = hash_plan(hash, plan);
    return fingerprint;
}

static bool check_same(Run *run, uint64_t value, const char *what, Error *error) {
    uint64_t both[] = {value, ~value};
    if (!workers_merge(run->workers, both, COUNT_OF(both), MERGE_MAX_64, error)) {
        return false;
    }
    if (both[0] != ~both[1]) {
        error_record(error, STATUS_INPUT, (Place){0}, "the ranks do not all have the same %s",
                     what);
        return error_hint(error,
                          "start all the ranks with the same command, in a folder that they share");
    }
    return true;
}

static bool check_absent(const char *path, Error *error) {
    if (access(path, F_OK) != 0) {
        return true;
    }
    error_record(error, STATUS_INPUT, (Place){0}, "the checkpoint '%s' exists already", path);
    return error_hint(error, "add --resume to go on from it, or remove it to start again");
}

bool run_find_checkpoint(Run *run, Fingerprint fingerprint, Error *error) {
    const CheckpointOptions *options = &run->ensemble->checkpoint;
    const bool leads = workers_lead(run->workers);
    uint64_t checksum = 0;
    if (!check_same(run, hash_bytes(0, &fingerprint, sizeof fingerprint),
                    "version of episim, input files and options", error)) {
        return false;
    }
    if (!options->path) {
        return true;
    }
    run->checkpoint = checkpoint_create(options->path, fingerprint);
    if (!options->resume) {
        return !leads || check_absent(options->path, error);
    }
    if (!checkpoint_find(run->checkpoint, leads, &checksum, error) ||
        !check_same(run, checksum, "checkpoint", error)) {
        return false;
    }
    observer_note(
        run->observer,
        text_format(&run->arena,
                    checksum ? "resuming from '%s'" : "there is no '%s', so the run starts afresh",
                    options->path));
    return true;
}

// Calls `visit` with each record of the saved checkpoint.
static bool scan(Run *run, bool (*visit)(Run *, RunRecord, Cursor, const void *, Error *),
                 const void *context, Error *error) {
    Cursor cursor = {0};
    RunRecord record;
    bool more = true;
    while (checkpoint_next(run->checkpoint, &cursor, &record, sizeof record, &more, error)) {
        if (!more || !visit(run, record, cursor, context, error)) {
            return !more;
        }
    }
    return false;
}

static bool replay(Run *run, RunRecord record, Cursor cursor, const void *context, Error *error) {
    (void)context;
    if (record.bytes != cursor.bytes || !run_record_fits(run, record)) {
        return checkpoint_refuse_damaged(run->checkpoint, error);
    }
    if (record.kind == RECORD_POSITION) {
        return checkpoint_read(run->checkpoint, cursor, 0, sizeof run->at, &run->at, error) &&
               (run_position_fits(run) || checkpoint_refuse_damaged(run->checkpoint, error));
    }
    if (record.kind == RECORD_SEGMENT || !workers_lead(run->workers)) {
        return true;
    }
    if (record.kind == RECORD_SUMS) {
        return checkpoint_read(run->checkpoint, cursor, 0, record.bytes, run->shard->sums, error);
    }
    void *body = gather_inbox(&run->gather, record.bytes);
    return checkpoint_read(run->checkpoint, cursor, 0, record.bytes, body, error) &&
           gather_post(&run->gather, record, body, error);
}

// Near the end, a checkpoint holds all the result and a round's states, and the last one is on the
// disk while the next is written.
bool run_check_checkpoint_room(const Run *run, ResultWriter *writer, Error *error) {
    if (run->ensemble->checkpoint.seconds <= 0 || !workers_lead(run->workers)) {
        return true;
    }
    const Plan *plan = run->shard->plan;
    const size_t points = size_min(run_round_points(run), plan->graph->points);
    const double replicas =
        run->layout.shape.streamed ? 0 : (double)points * (double)run->options->replicas;
    const double states = replicas * (double)((plan->saved_cells + plan->queues.expected) *
                                              precision_bytes(plan->options.precision));
    struct stat saved;
    const double held =
        stat(run->ensemble->checkpoint.path, &saved) == 0 ? (double)saved.st_size : 0;
    return result_writer_check_room(writer, 2 * (result_writer_expected(writer) + states) - held,
                                    error);
}

bool run_restore_result(Run *run, Error *error) {
    if (run->ensemble->checkpoint.seconds > 0 && workers_lead(run->workers)) {
        run->gather.checkpoint = run->checkpoint;
        if (!checkpoint_begin(run->checkpoint, error)) {
            return false;
        }
    }
    return !run->checkpoint || scan(run, replay, NULL, error);
}

// The batch's slots, of so many `reals` each, which lie in the buffer after `skipped` others.
static void add_slots(const Run *run, Segments *segments, uint64_t array, Buffer *buffer,
                      size_t skipped, size_t reals) {
    const Batch batch = run->batch;
    const uint64_t replicas = run->options->replicas;
    const size_t bytes = reals * precision_bytes(run->shard->plan->options.precision);
    const size_t together = batch.replicas == replicas ? batch.count : batch.replicas;
    for (size_t slot = 0; slot < batch.count; slot += together) {
        const uint64_t point = batch.first_point + slot / batch.replicas - run->at.first_point;
        const Segment segment = {array,
                                 (point * replicas + run_first_replica(run)) * bytes,
                                 together * bytes,
                                 buffer,
                                 (skipped + slot) * bytes,
                                 0};
        VECTOR_PUSH(&segments->arena, segments->list, segment);
    }
}

static Segments resident_segments(const Run *run) {
    const RunPosition *at = &run->at;
    const Shard *shard = run->shard;
    const Plan *plan = shard->plan;
    Segments segments = {0};
    if (at->low > 0) {
        add_slots(run, &segments, ARRAY_STATES, shard->states, 0, plan->saved_cells);
    }
    if (at->low > 0 && shard->queues.current) {
        add_slots(run, &segments, ARRAY_QUEUES, shard->queues.current, 0, shard->queues.cells);
    }
    if (at->edge == run_outputs(run)) {
        add_slots(run, &segments, ARRAY_FINALS, shard->finals, 0, plan->finals);
    }
    for (size_t row = 0; at->low + row < at->edge; row++) {
        add_slots(run, &segments, ARRAY_ROWS + row, shard->values, row * run->batch.count,
                  plan->series);
    }
    return segments;
}

static Segments streamed_segments(const Run *run) {
    Segments segments = {0};
    ReduceBuffer buffers[REDUCE_BUFFERS];
    const size_t count = run->reducer ? reducer_buffers(run->reducer, buffers) : 0;
    for (size_t i = 0; i < count; i++) {
        VECTOR_PUSH(&segments.arena, segments.list,
                    (Segment){i, 0, buffers[i].bytes, buffers[i].buffer, 0, 0});
    }
    return segments;
}

static size_t staging_bytes(const Run *run) {
    return run->layout.staging_values * sizeof(double);
}

static bool load_segment(Run *run, Segment *segment, RunRecord record, Cursor cursor,
                         Error *error) {
    const uint64_t end = size_min(segment->offset + segment->bytes, record.offset + record.bytes);
    bool ok = true;
    for (uint64_t at = size_max(segment->offset, record.offset); ok && at < end;
         at += staging_bytes(run)) {
        const size_t bytes = size_min(staging_bytes(run), end - at);
        segment->loaded += bytes;
        ok = checkpoint_read(run->checkpoint, cursor, at - record.offset, bytes, run->staging,
                             error) &&
             buffer_write(segment->buffer, segment->start + at - segment->offset, bytes,
                          run->staging, error);
    }
    return ok;
}

static bool load_record(Run *run, RunRecord record, Cursor cursor, const void *context,
                        Error *error) {
    const Segments *segments = context;
    bool ok = true;
    for (size_t i = 0; ok && record.kind == RECORD_SEGMENT && i < segments->list.count; i++) {
        Segment *segment = &segments->list.items[i];
        ok = segment->array != record.array || load_segment(run, segment, record, cursor, error);
    }
    return ok;
}

bool run_load(Run *run, Error *error) {
    if (!queues_allocate(&run->shard->queues, run->at.queue_cells, error)) {
        return false;
    }
    Segments segments = run->at.streamed ? streamed_segments(run) : resident_segments(run);
    bool ok = scan(run, load_record, &segments, error);
    for (size_t i = 0; ok && i < segments.list.count; i++) {
        const Segment *segment = &segments.list.items[i];
        ok = segment->loaded == segment->bytes || checkpoint_refuse_damaged(run->checkpoint, error);
    }
    arena_free(&segments.arena);
    return ok;
}

void run_note_repeated_work(const Run *run) {
    observer_note(
        run->observer,
        "the work in progress was saved with another --memory or device, and does not suit "
        "this one; that part is simulated again");
}

static bool post_segment(Run *run, Segment segment, Error *error) {
    bool ok = true;
    for (uint64_t done = 0; ok && done < segment.bytes; done += staging_bytes(run)) {
        const RunRecord record = {.kind = RECORD_SEGMENT,
                                  .bytes = size_min(staging_bytes(run), segment.bytes - done),
                                  .array = segment.array,
                                  .offset = segment.offset + done};
        ok = buffer_read(segment.buffer, segment.start + done, record.bytes, run->staging, error) &&
             gather_post(&run->gather, record, run->staging, error);
    }
    return ok;
}

static bool post_sums(Run *run, Error *error) {
    const RunRecord record = {.kind = RECORD_SUMS,
                              .bytes = run->shard->plan->sums * sizeof(uint64_t)};
    return record.bytes == 0 || gather_post(&run->gather, record, run->shard->sums, error);
}

static bool post_state(Run *run, Error *error) {
    bool ok = true;
    if (workers_lead(run->workers)) {
        checkpoint_mark(run->checkpoint);
        ok =
            gather_post(&run->gather, (RunRecord){.kind = RECORD_POSITION, .bytes = sizeof run->at},
                        &run->at, error) &&
            post_sums(run, error);
    } else if (run->at.streamed) {
        return true;
    }
    Segments segments = run->at.streamed ? streamed_segments(run) : resident_segments(run);
    for (size_t i = 0; ok && i < segments.list.count; i++) {
        ok = post_segment(run, segments.list.items[i], error);
    }
    arena_free(&segments.arena);
    return ok;
}

// The slots of all the workers are saved as one array, so their queues must be of one size.
static bool agree_on_queues(Run *run, Error *error) {
    run->at.queue_cells = run->shard->queues.cells;
    return !run->shard->plan->queues.grow ||
           (workers_merge(run->workers, &run->at.queue_cells, 1, MERGE_MAX_64, error) &&
            queues_widen(&run->shard->queues, run->at.queue_cells, error));
}

// The barrier before the file is put in place shows that no worker's part is missing.
bool run_save(Run *run, Error *error) {
    const double started = clock_seconds();
    Workers *workers = run->workers;
    workers->own_status.save = false;
    run->at.seconds = started - run->origin;
    const bool ok = (!run->at.streamed || !run->reducer || reducer_pause(run->reducer, error)) &&
                    agree_on_queues(run, error) && run_pool_sums(run, error) &&
                    workers_barrier(workers, error) &&
                    gather_finish(&run->gather, post_state(run, error), error) &&
                    workers_barrier(workers, error) &&
                    (!workers_lead(workers) || checkpoint_save(run->checkpoint, error)) &&
                    workers_barrier(workers, error);
    run->last_saved = clock_seconds();
    run->origin += run->last_saved - started;
    return ok;
}
