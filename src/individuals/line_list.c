// The kernel appends rows to one buffer, which the host empties after each launch into a list for
// each replica. A replica may have run on another device, or before a checkpoint, or have
// overfilled the buffer. Then it is simulated again when the result is written, which gives the
// same rows.
#include "individuals/line_list.h"

#include <string.h>

#include "base/number.h"
#include "base/size.h"
#include "ensemble/store/store.h"
#include "ensemble/store/variable.h"

// Unless it is asked for, a list is left out if its replicas have more people than this in all.
static const double USUAL_MOST_PEOPLE = 2e7;
enum { FEWEST_ROWS = 1 << 12, MOST_FIRST_ROWS = 1 << 20, WRITTEN_AT_ONCE = 1 << 16 };

typedef struct {
    VECTOR(LogRow) rows;
    enum { LOG_MISSING, LOG_OPEN, LOG_WHOLE } state;
} ReplicaLog;

struct LineList {
    Shard *shard;
    Buffer *buffer;
    LogHeader header;
    int32_t budget; // of the last launch
    // These are set by the first launch of a run that has something to log.
    Arena arena;
    ReplicaList kept; // rising, from the run's first
    ReplicaLog *logs; // [point][kept]
};

static void forget(LineList *list) {
    arena_free(&list->arena);
    *list = (LineList){list->shard, list->buffer, .header.capacity = list->header.capacity};
}

static bool reserve(LineList *list, size_t rows, Error *error) {
    list->header.capacity = (uint)size_min(rows, INT32_MAX);
    return shard_reserve(list->shard, &list->buffer, (1 + rows) * sizeof(LogRow), error);
}

LineList *line_list_create(Shard *shard, Error *error) {
    const Individuals *individuals = shard->plan->section;
    LineList *list = ARENA_NEW(&shard->arena, LineList, 1);
    list->shard = shard;
    shard->engine_arena = &list->arena;
    const size_t rows =
        size_max(size_min(16 * shard->plan->model->contacts->people, MOST_FIRST_ROWS), FEWEST_ROWS);
    return reserve(list, individuals->line_list == UNWANTED ? 0 : rows, error) ? list : NULL;
}

Buffer *line_list_buffer(const LineList *list) {
    return list->buffer;
}

static bool is_too_large(const Shard *shard) {
    const Individuals *individuals = shard->plan->section;
    return individuals->line_list == WANTED_IF_SMALL &&
           (double)shard->stored * (double)shard->plan->graph->points *
                   (double)shard->plan->model->contacts->people >
               USUAL_MOST_PEOPLE;
}

static bool is_wanted(const Shard *shard) {
    const Individuals *individuals = shard->plan->section;
    return individuals->line_list != UNWANTED && shard->stored > 0 && !is_too_large(shard);
}

static void list_kept(LineList *list) {
    const Shard *shard = list->shard;
    if (shard->subset) {
        list->kept = subset_first(shard->subset, shard->stored, &list->arena);
    }
    for (uint64_t replica = 0; !shard->subset && replica < shard->stored; replica++) {
        VECTOR_PUSH(&list->arena, list->kept, replica);
    }
    list->logs =
        ARENA_NEW(&list->arena, ReplicaLog, (shard->plan->graph->points * list->kept.count));
}

// The log of a slot's replica, or NULL if it has none.
static ReplicaLog *log_of(const LineList *list, Batch batch, uint32_t slot) {
    const size_t point = batch.first_point + slot / batch.replicas;
    const uint64_t replica =
        batch.first - list->shard->options->first_replica + slot % batch.replicas;
    const size_t low = number_rank(&replica, list->kept.items, list->kept.count, sizeof replica,
                                   number_compare_uint64);
    return low < list->kept.count && list->kept.items[low] == replica &&
                   subset_has(list->shard->subset, point, replica)
               ? &list->logs[point * list->kept.count + low]
               : NULL;
}

// Puts the batch's logs that are in the state `from` into another. One that is opened starts empty.
static void set_states(LineList *list, Batch batch, unsigned from, unsigned to) {
    for (uint32_t first = 0; first < batch.count; first += batch.replicas) {
        for (uint32_t slot = first; slot < first + list->header.replicas; slot++) {
            ReplicaLog *log = log_of(list, batch, slot);
            if (log && log->state == from) {
                log->state = to;
                log->rows.count = to == LOG_OPEN ? 0 : log->rows.count;
            }
        }
    }
}

bool line_list_open(LineList *list, const Launch *launch, bool is_first, Error *error) {
    Shard *shard = list->shard;
    const Batch batch = launch->batch;
    // A launch that the log has cut short says nothing about a longer one.
    if (list->header.count > 0 && list->header.count >= list->header.capacity / 2 &&
        shard->budget > list->budget) {
        shard->budget = list->budget;
    }
    list->budget = shard->budget;
    if (is_first) {
        list->header.replicas = 0;
    }
    if (is_first && !shard->replaying && is_wanted(shard)) {
        if (!list->logs) {
            list_kept(list);
        }
        const uint64_t before = batch.first - shard->options->first_replica;
        const uint64_t end = list->kept.count ? list->kept.items[list->kept.count - 1] + 1 : 0;
        list->header.replicas = (uint)size_min(end - size_min(end, before), batch.replicas);
        if (launch->first == 0) {
            set_states(list, batch, LOG_OPEN, LOG_MISSING);
            set_states(list, batch, LOG_MISSING, LOG_OPEN);
        }
    }
    list->header.count = 0;
    return (!is_first && list->header.replicas == 0) ||
           buffer_write(list->buffer, 0, sizeof list->header, &list->header, error);
}

bool line_list_drain(LineList *list, const Launch *launch, bool is_last, Error *error) {
    if (list->header.replicas == 0) {
        return true;
    }
    if (!buffer_read(list->buffer, 0, sizeof list->header, &list->header, error)) {
        return false;
    }
    const size_t count = list->header.count;
    if (count > list->header.capacity) {
        set_states(list, launch->batch, LOG_OPEN, LOG_MISSING);
        return reserve(list, 2 * count, error);
    }
    Arena scratch = {0};
    LogRow *rows = ARENA_NEW(&scratch, LogRow, count);
    const bool ok = buffer_read(list->buffer, sizeof *rows, count * sizeof *rows, rows, error);
    for (size_t i = 0; ok && i < count; i++) {
        ReplicaLog *log = log_of(list, launch->batch, rows[i].slot);
        if (log && log->state == LOG_OPEN) {
            VECTOR_PUSH(&list->arena, log->rows, rows[i]);
        }
    }
    arena_free(&scratch);
    if (is_last) {
        set_states(list, launch->batch, LOG_OPEN, LOG_WHOLE);
    }
    return ok;
}

// Writing.

// Simulates a kept replica, together with as many of those that follow it as there is room for.
static bool simulate_again(LineList *list, size_t point, size_t place, Error *error) {
    Shard *shard = list->shard;
    const uint64_t *kept = list->kept.items + place;
    uint32_t count = 1;
    while (place + count < list->kept.count && count < shard->slots &&
           kept[count] == *kept + count) {
        count++;
    }
    const Batch batch = {shard->options->first_replica + *kept, count, (uint32_t)point, count};
    const size_t outputs = shard->output_times.count;
    const Observer *observer = shard->observer;
    shard->observer = NULL;
    shard->replaying = false;
    bool ok = true;
    for (size_t row = 0; ok && row < outputs; row += shard->rows) {
        ok = shard_advance(shard, batch, row, size_min(row + shard->rows, outputs), error);
    }
    shard->observer = observer;
    return ok;
}

enum { POINT, REPLICA, TIME, PERSON, FROM, TO, TRANSITION, SOURCE, LAYER, COLUMNS };

typedef struct {
    const Plan *plan;
    ResultWriter *writer;
    ResultNode columns[COLUMNS];
    int64_t *numbers; // of the transitions, by symbol
} Sheet;

static const char *names_of(Sheet *sheet, SymbolKind kind, Arena *arena) {
    const Model *model = sheet->plan->model;
    Text names = {.arena = arena};
    for (size_t i = 0, count = 0; i < model->symbols.count; i++) {
        if (model->symbols.items[i]->kind == kind) {
            text_printf(&names, "%s%s", count ? " " : "", model->symbols.items[i]->name);
            sheet->numbers[i] = (int64_t)count++;
        }
    }
    return text_string(&names);
}

static Sheet declare_columns(const Plan *plan, const Frame *frame) {
    static const char *const names[] = {"point", "replica",    "time",   "person", "from",
                                        "to",    "transition", "source", "layer"};
    const Contacts *contacts = plan->model->contacts;
    ResultWriter *writer = frame->writer;
    Sheet sheet = {plan, writer,
                   .numbers = ARENA_NEW(frame->arena, int64_t, plan->model->symbols.count)};
    const ResultNode group = result_writer_group(writer, RESULT_ROOT, "line_list");
    for (int i = 0; i < COLUMNS; i++) {
        sheet.columns[i] = i == TIME
                               ? result_writer_growing(writer, group, names[i], RESULT_FLOAT64, 0)
                               : result_writer_codes(writer, group, names[i]);
    }
    const char *units = store_time_units(&plan->model->time, frame->arena);
    if (units) {
        result_writer_set_text(writer, sheet.columns[TIME], "units", units);
    }
    const char *compartments = names_of(&sheet, SYMBOL_COMPARTMENT, frame->arena);
    result_writer_set_text(writer, sheet.columns[FROM], "names", compartments);
    result_writer_set_text(writer, sheet.columns[TO], "names", compartments);
    result_writer_set_text(writer, sheet.columns[TRANSITION], "names",
                           names_of(&sheet, SYMBOL_TRANSITION, frame->arena));
    Text layers = {.arena = frame->arena};
    for (size_t i = 0; i < contacts->layers.count; i++) {
        text_printf(&layers, "%s%s", i ? " " : "", contacts->layers.items[i].name);
    }
    result_writer_set_text(writer, sheet.columns[LAYER], "names", text_string(&layers));
    return sheet;
}

static double time_of(const Plan *plan, const LogRow *row) {
    float narrow = 0;
    double wide = 0;
    memcpy(&narrow, row->time, sizeof narrow);
    memcpy(&wide, row->time, sizeof wide);
    const Timeline *time = &plan->model->time;
    return (time->start + (plan_is_single(plan) ? narrow : wide)) *
           (time->dated ? time->unit_days : 1);
}

static bool write_rows(const Sheet *sheet, size_t point, uint64_t replica, const LogRow *rows,
                       size_t count, Error *error) {
    const Individuals *individuals = sheet->plan->section;
    const Channel *channels = sheet->plan->model->channels.items;
    Arena scratch = {0};
    int64_t *values = ARENA_NEW(&scratch, int64_t, (COLUMNS * count));
    double *times = ARENA_NEW(&scratch, double, count);
    for (size_t i = 0; i < count; i++) {
        const LogRow *row = &rows[i];
        const int64_t line[COLUMNS] = {
            [POINT] = (int64_t)point,
            [REPLICA] = (int64_t)replica,
            [PERSON] = row->person,
            [FROM] = individuals->cohorts[row->from].number,
            [TO] = individuals->cohorts[row->to].number,
            [TRANSITION] = row->channel == ABSENT
                               ? ABSENT
                               : sheet->numbers[channels[row->channel].transition->id],
            [SOURCE] = row->source,
            [LAYER] = row->layer};
        for (size_t k = 0; k < COLUMNS; k++) {
            values[k * count + i] = line[k];
        }
        times[i] = time_of(sheet->plan, row);
    }
    bool ok = true;
    for (size_t k = 0; ok && k < COLUMNS; k++) {
        ok = result_writer_append(sheet->writer, sheet->columns[k], count,
                                  k == TIME ? (const void *)times : values + k * count, error);
    }
    arena_free(&scratch);
    return ok;
}

bool line_list_is_written(LineList *list) {
    if (is_too_large(list->shard)) {
        observer_note(list->shard->observer,
                      "the line list is left out, as it could be very long: store fewer "
                      "--trajectories, or write 'line_list: true' or 'line_list: false' under "
                      "'network'");
    }
    return is_wanted(list->shard);
}

bool line_list_write(LineList *list, const Frame *frame, Error *error) {
    const Shard *shard = list->shard;
    const Sheet sheet = declare_columns(shard->plan, frame);
    if (!list->logs) {
        list_kept(list);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < shard->plan->graph->points * list->kept.count; i++) {
        const size_t point = i / list->kept.count, place = i % list->kept.count;
        const ReplicaLog *log = &list->logs[i];
        while (ok && log->state != LOG_WHOLE &&
               subset_has(shard->subset, point, list->kept.items[place])) {
            ok = simulate_again(list, point, place, error);
        }
        for (size_t done = 0; ok && done < log->rows.count; done += WRITTEN_AT_ONCE) {
            ok = write_rows(&sheet, point, shard->options->first_replica + list->kept.items[place],
                            log->rows.items + done,
                            size_min(WRITTEN_AT_ONCE, log->rows.count - done), error);
        }
    }
    forget(list);
    return ok;
}
