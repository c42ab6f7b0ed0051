#include "sph/tracer_record.h"

#include <math.h>

// The share by which the two halves of a window may differ.
static const double SETTLED = 0.05;

static const char *const LEDGER_NAMES[LEDGER_ENTRIES] = {
    [LEDGER_EMITTED] = "emitted", [LEDGER_DECAYED] = "decayed", [LEDGER_VENTED] = "vented"};

static ResultNode group_in(ResultWriter *writer, const char *outer, const char *inner) {
    ResultNode group = result_writer_group(writer, RESULT_ROOT, outer);
    return inner ? result_writer_group(writer, group, inner) : group;
}

// A concentration for each unit of rate is a time over a volume, so it has the unit of time.
static void declare_transfer(Arena *arena, TracerRecord *record, const Tracer *tracer, int point) {
    const Timeline *time = &record->fluid->model->time;
    ResultWriter *writer = record->writer;
    record->transfer =
        result_writer_variable(writer, group_in(writer, "transfer", NULL),
                               &(ResultDeclaration){.name = tracer->name,
                                                    .rank = 2,
                                                    .dimensions = (const int[]){point, point},
                                                    .units = time->unit});
    result_writer_set_number(writer, record->transfer, "window_from",
                             time->outputs[tracer->window[0]]);
    result_writer_set_number(writer, record->transfer, "window_to",
                             time->outputs[tracer->window[1]]);
    for (int half = 0; half < 2; half++) {
        record->halves[half] = ARENA_NEW(arena, double, tracer->channels * tracer->channels);
    }
}

TracerRecord tracer_record_begin(Arena *arena, const Fluid *fluid, size_t number,
                                 ResultWriter *writer, int time, const int *points) {
    const Tracer *tracer = &fluid->tracers.items[number];
    TracerRecord record = {.fluid = fluid,
                           .number = number,
                           .writer = writer,
                           .probes = ARENA_NEW(arena, ResultNode, fluid->probes.sets.count)};
    ResultDeclaration series = {.name = tracer->name, .rank = 1, .dimensions = &time};
    record.held = result_writer_variable(writer, group_in(writer, "totals", NULL), &series);
    for (int entry = 0; entry < LEDGER_ENTRIES; entry++) {
        series.name = LEDGER_NAMES[entry];
        record.ledger[entry] =
            result_writer_variable(writer, group_in(writer, "balance", tracer->name), &series);
    }
    for (size_t i = 0; i < fluid->probes.sets.count; i++) {
        record.probes[i] = result_writer_variable(
            writer, group_in(writer, "probes", fluid->probes.sets.items[i].name),
            &(ResultDeclaration){
                .name = tracer->name, .rank = 2, .dimensions = (const int[]){time, points[i]}});
    }
    if (tracer->each) {
        declare_transfer(arena, &record, tracer, points[tracer->each - fluid->probes.sets.items]);
    }
    return record;
}

// An output stands for the time that is nearer to it than to any other. This is the share of the
// span that it stands for.
static double weight_in(const Timeline *time, size_t output, double from, double to) {
    const double *times = time->outputs;
    double low = output > 0 ? (times[output - 1] + times[output]) / 2 : -INFINITY;
    double high = output + 1 < time->count ? (times[output] + times[output + 1]) / 2 : INFINITY;
    return fmax(0, fmin(high, to) - fmax(low, from)) / (to - from);
}

static void add_to_transfer(TracerRecord *record, const Gauges *gauges, size_t output) {
    const Tracer *tracer = &record->fluid->tracers.items[record->number];
    const Timeline *time = &record->fluid->model->time;
    double from = time->outputs[tracer->window[0]], to = time->outputs[tracer->window[1]];
    const double edges[] = {from, (from + to) / 2, to};
    size_t size = tracer->channels;
    for (int half = 0; half < 2; half++) {
        double weight = weight_in(time, output, edges[half], edges[half + 1]);
        for (size_t i = 0; i < size * size; i++) {
            record->halves[half][i] +=
                weight * gauges_concentration(gauges, tracer->each->first + i / size,
                                              record->number, i % size);
        }
    }
}

bool tracer_record_output(Arena *scratch, TracerRecord *record, const Gauges *gauges, size_t output,
                          Error *error) {
    const Fluid *fluid = record->fluid;
    const Tracer *tracer = &fluid->tracers.items[record->number];
    const Balance *balance = &gauges->balances[record->number];
    const size_t start[] = {output, 0}, one = 1;
    bool written =
        result_writer_write(record->writer, record->held, start, &one, &balance->held, error);
    for (int entry = 0; written && entry < LEDGER_ENTRIES; entry++) {
        written = result_writer_write(record->writer, record->ledger[entry], start, &one,
                                      &balance->ledger[entry], error);
    }
    for (size_t p = 0; written && p < fluid->probes.sets.count; p++) {
        const Probe *probe = &fluid->probes.sets.items[p];
        double *sums = ARENA_NEW(scratch, double, probe->count);
        for (size_t i = 0; i < probe->count; i++) {
            for (size_t channel = 0; channel < tracer->channels; channel++) {
                sums[i] += gauges_concentration(gauges, probe->first + i, record->number, channel);
            }
        }
        written = result_writer_write(record->writer, record->probes[p], start,
                                      (const size_t[]){1, probe->count}, sums, error);
    }
    if (tracer->each) {
        add_to_transfer(record, gauges, output);
    }
    return written;
}

bool tracer_record_end(Arena *scratch, const TracerRecord *record, const Observer *observer,
                       Error *error) {
    const Tracer *tracer = &record->fluid->tracers.items[record->number];
    if (!tracer->each) {
        return true;
    }
    size_t count = tracer->channels * tracer->channels;
    double *mean = ARENA_NEW(scratch, double, count), sum = 0, change = 0;
    for (size_t i = 0; i < count; i++) {
        mean[i] = (record->halves[0][i] + record->halves[1][i]) / 2;
        sum += mean[i];
        change += fabs(record->halves[1][i] - record->halves[0][i]);
    }
    double share = sum > 0 ? change / sum : 0;
    result_writer_set_number(record->writer, record->transfer, "change_in_window", share);
    if (share > SETTLED) {
        observer->note(
            observer->context,
            text_format(scratch,
                        "the transfer matrix of '%s' has not settled: it changes by %.0f%% "
                        "between the halves of its window; run for longer",
                        tracer->name, 100 * share));
    }
    return result_writer_write(record->writer, record->transfer, NULL, NULL, mean, error);
}
