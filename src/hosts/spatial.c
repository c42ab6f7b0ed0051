#include "hosts/spatial.h"

#include <math.h>
#include <string.h>

#include "base/size.h"
#include "simulation/shard.h"
#include "sph/vtk.h"

// The usual sizes are those that the defaults keep within.
enum {
    USUAL_MAP_CELLS = 4096,
    USUAL_MAP_VALUES = 1 << 22,
    MOST_MAP_VALUES = 1 << 28,
    USUAL_SNAPSHOT_HOSTS = 2000000,
    MOST_SNAPSHOT_HOSTS = 250000000,
};

// A host in a snapshot. It fills a whole number of sums.
typedef struct {
    float at[3];
    int32_t cohort;
} HostRecord;

enum { SUMS_A_RECORD = sizeof(HostRecord) / sizeof(uint64_t) };

static const VtkArray ARRAYS[] = {
    {"compartment", RESULT_INT64, 0}, {"id", RESULT_INT64, 0}, {"stratum", RESULT_INT64, 0}};

static size_t cells_in_a_map(const Hosts *hosts) {
    return hosts->map_cells[0] * hosts->map_cells[1] * hosts->map_cells[2];
}

// Of every compartment, output and point.
static double maps_in_all(const Hosts *hosts) {
    const Model *model = hosts->model;
    return (double)hosts->mapped.count * (double)model->time.count * (double)model->graph->points;
}

// Cells are a radius wide, unless that would make too many.
static void choose_map_cells(const Hosts *hosts, double cells[3]) {
    const double most = fmax(1, fmin(USUAL_MAP_CELLS, USUAL_MAP_VALUES / maps_in_all(hosts)));
    double width = hosts->radius;
    do {
        for (int k = 0; k < hosts->domain.dimensions; k++) {
            cells[k] = fmax(1, round(domain_extent(&hosts->domain, k) / width));
        }
        width *= 1.05;
    } while (cells[0] * cells[1] * cells[2] > most);
}

static void list_maps(Hosts *hosts, bool wanted) {
    const Quantities *recorded = &hosts->model->recorded;
    for (size_t c = 0; c < hosts->cohort_count; c++) {
        hosts->cohorts[c].map = -1;
    }
    for (size_t i = 0; wanted && i < recorded->count; i++) {
        const Symbol *symbol = recorded->items[i].symbol;
        for (size_t c = 0; c < hosts->cohort_count; c++) {
            if (hosts->cohorts[c].compartment == symbol) {
                hosts->cohorts[c].map = (int)hosts->mapped.count;
            }
        }
        if (symbol->chains) {
            VECTOR_PUSH(hosts->model->arena, hosts->mapped, symbol);
        }
    }
}

static bool read_maps(const SettingReader *reader, Hosts *hosts) {
    const YamlNode *section = hosts->model->particles, *node = yaml_get(section, "maps");
    const bool wanted = !node || !text_equal(node->text, "none");
    double cells[3] = {1, 1, 1};
    list_maps(hosts, wanted);
    if (!node) {
        choose_map_cells(hosts, cells);
    } else if (wanted && !setting_read_vector(reader, node, "'maps'", cells)) {
        return false;
    }
    const Place place = node ? node->place : section->place;
    for (int k = 0; k < 3; k++) {
        if (cells[k] < 1 || cells[k] != floor(cells[k])) {
            return error_at(reader->error, place,
                            "'maps' is none, or the whole number of cells along each axis");
        }
    }
    if (cells[0] * cells[1] * cells[2] * fmax(1, maps_in_all(hosts)) > MOST_MAP_VALUES) {
        error_record(reader->error, STATUS_INPUT, place, "the maps would hold more than %s values",
                     text_count(MOST_MAP_VALUES).text);
        return error_hint(reader->error, "give 'maps' fewer cells, or write 'maps: none'");
    }
    for (int k = 0; k < 3; k++) {
        hosts->map_cells[k] = (size_t)cells[k];
    }
    return true;
}

bool spatial_read(const SettingReader *reader, Hosts *hosts) {
    const YamlNode *section = hosts->model->particles;
    hosts->snapshots = size_max(2, USUAL_SNAPSHOT_HOSTS / hosts->count);
    if (!read_maps(reader, hosts) || !vtk_read_schedule(reader, section, &hosts->snapshots)) {
        return false;
    }
    return hosts->snapshots * hosts->count <= MOST_SNAPSHOT_HOSTS ||
           error_at(reader->error, yaml_get(section, "snapshots")->place,
                    "so many snapshots would hold more than %s hosts in all",
                    text_count(MOST_SNAPSHOT_HOSTS).text);
}

double spatial_bytes(const Hosts *hosts) {
    return maps_in_all(hosts) * (double)cells_in_a_map(hosts) * sizeof(double) +
           vtk_bytes(ARRAYS, COUNT_OF(ARRAYS), hosts->count, hosts->snapshots);
}

size_t spatial_map_count(const Hosts *hosts) {
    return hosts->mapped.count * cells_in_a_map(hosts);
}

static size_t snapshot_offset(const Hosts *hosts, size_t snapshot) {
    return snapshot * hosts->count * SUMS_A_RECORD;
}

size_t spatial_map_offset(const Hosts *hosts, size_t point, size_t output) {
    return snapshot_offset(hosts, hosts->snapshots) +
           (point * hosts->model->time.count + output) * spatial_map_count(hosts);
}

static size_t snapshot_output(const Hosts *hosts, size_t snapshot) {
    return vtk_scheduled_output(snapshot, hosts->snapshots, hosts->model->time.count);
}

static void take_snapshot(const Hosts *hosts, const Cloud *cloud, size_t replica, uint64_t *sums) {
    const int dimensions = hosts->domain.dimensions;
    Arena arena = {0};
    const size_t first = replica * hosts->count, end = first + hosts->count;
    uint32_t *ids = ARENA_NEW(&arena, uint32_t, hosts->count);
    double *values = ARENA_NEW(&arena, double, end);
    HostRecord *records = ARENA_NEW(&arena, HostRecord, hosts->count);
    sph_read_words(cloud->program, cloud->ids, first, hosts->count, ids);
    for (int k = 0; k < HOST_FIELDS(dimensions); k++) {
        cloud_read(cloud, k, end, values);
        for (size_t slot = 0; !cloud->program->failed && slot < hosts->count; slot++) {
            if (k < dimensions) {
                records[ids[slot] - first].at[k] =
                    (float)(hosts->domain.box.min[k] + values[first + slot]);
            } else {
                records[ids[slot] - first].cohort = (int32_t)values[first + slot];
            }
        }
    }
    memcpy(sums, records, hosts->count * sizeof *records);
    arena_free(&arena);
}

void spatial_snapshot(const Hosts *hosts, const Cloud *cloud, size_t replica, size_t output,
                      uint64_t *sums) {
    // Snapshots are evenly spread, so the search can start just before this guess.
    const size_t guess = hosts->snapshots * output / hosts->model->time.count;
    for (size_t snapshot = size_max(guess, 1) - 1;
         snapshot < hosts->snapshots && snapshot_output(hosts, snapshot) <= output; snapshot++) {
        if (snapshot_output(hosts, snapshot) == output) {
            take_snapshot(hosts, cloud, replica, sums + snapshot_offset(hosts, snapshot));
        }
    }
}

// Its coordinates are the centres of the cells.
static int declare_axis(const Hosts *hosts, int axis, const Frame *frame) {
    const size_t cells = hosts->map_cells[axis];
    double *centres = ARENA_NEW(frame->arena, double, cells);
    for (size_t i = 0; i < cells; i++) {
        centres[i] = hosts->domain.box.min[axis] +
                     ((double)i + 0.5) * domain_extent(&hosts->domain, axis) / (double)cells;
    }
    return result_writer_dimension(
        frame->writer,
        &(ResultDimension){.name = axis_names[axis], .size = cells, .values = centres});
}

// What turns a count over so many replicas into a mean density.
static double map_divisor(const Hosts *hosts, uint64_t replicas) {
    double divisor = replicas > 0 ? (double)replicas : NAN;
    for (int k = hosts->domain.dimensions; k-- > 0;) {
        divisor *= domain_extent(&hosts->domain, k) / (double)hosts->map_cells[k];
    }
    return divisor;
}

static bool write_maps(const Hosts *hosts, const Shard *shard, const Frame *frame, int time,
                       Error *error) {
    int dimensions[STUDY_MAX_AXES + 4];
    size_t rank = hosts->model->study.rank;
    memcpy(dimensions, frame->axes, rank * sizeof *dimensions);
    dimensions[rank++] = time;
    double divisor = NAN;
    for (int k = hosts->domain.dimensions; k-- > 0;) {
        dimensions[rank++] = declare_axis(hosts, k, frame);
    }
    const size_t cells = cells_in_a_map(hosts);
    const size_t rows = hosts->model->graph->points * hosts->model->time.count;
    const ResultNode group = result_writer_group(frame->writer, RESULT_ROOT, "maps");
    Arena arena = {0};
    double *values = ARENA_NEW(&arena, double, (rows * cells));
    bool ok = true;
    for (size_t map = 0; ok && map < hosts->mapped.count; map++) {
        for (size_t row = 0; row < rows; row++) {
            const uint64_t *counts = shard->sums + spatial_map_offset(hosts, 0, row) + map * cells;
            if (row % hosts->model->time.count == 0) {
                divisor =
                    map_divisor(hosts, subset_count(shard->subset, row / hosts->model->time.count,
                                                    shard->options->replicas));
            }
            for (size_t i = 0; i < cells; i++) {
                values[row * cells + i] = (double)counts[i] / divisor;
            }
        }
        const ResultDeclaration declaration = {.name = hosts->mapped.items[map]->name,
                                               .type = RESULT_FLOAT64,
                                               .rank = rank,
                                               .dimensions = dimensions};
        const ResultNode node = result_writer_variable(frame->writer, group, &declaration);
        ok = result_writer_write(frame->writer, node, NULL, NULL, values, error);
    }
    arena_free(&arena);
    return ok;
}

// Numbers the compartments from 0, and names them in that order. Returns each cohort's number.
static int64_t *number_compartments(const Hosts *hosts, Arena *arena, Text *names) {
    int64_t *numbers = ARENA_NEW(arena, int64_t, hosts->cohort_count);
    const Symbol *last = NULL;
    int64_t count = 0;
    for (size_t c = 0; c < hosts->cohort_count; c++) {
        if (hosts->cohorts[c].compartment && hosts->cohorts[c].compartment != last) {
            last = hosts->cohorts[c].compartment;
            text_printf(names, "%s%s", count++ ? " " : "", last->name);
        }
        numbers[c] = count - 1;
    }
    return numbers;
}

static bool write_snapshots(const Hosts *hosts, const uint64_t *sums, ResultWriter *writer,
                            Error *error) {
    Arena arena = {0};
    Text names = {.arena = &arena};
    const int64_t *numbers = number_compartments(hosts, &arena, &names);
    VtkSeries series = vtk_series_begin(&arena, writer, ARRAYS, COUNT_OF(ARRAYS));
    result_writer_set_text(writer, series.arrays[0], "names", text_string(&names));
    float *positions = ARENA_NEW(&arena, float, 3 * hosts->count);
    int64_t *compartments = ARENA_NEW(&arena, int64_t, 3 * hosts->count);
    int64_t *ids = compartments + hosts->count, *strata = ids + hosts->count;
    bool ok = true;
    for (size_t snapshot = 0; ok && snapshot < hosts->snapshots; snapshot++) {
        size_t present = 0;
        for (size_t id = 0; id < hosts->count; id++) {
            HostRecord host;
            memcpy(&host, sums + snapshot_offset(hosts, snapshot) + id * SUMS_A_RECORD,
                   sizeof host);
            if (host.cohort != NOBODY) {
                memcpy(positions + 3 * present, host.at, sizeof host.at);
                compartments[present] = numbers[host.cohort];
                strata[present] = hosts->cohorts[host.cohort].element;
                ids[present++] = (int64_t)id;
            }
        }
        ok = vtk_series_add(&series, hosts->model->time.outputs[snapshot_output(hosts, snapshot)],
                            present, positions, (const void *[]){compartments, ids, strata}, error);
    }
    arena_free(&arena);
    return ok;
}

bool spatial_write(const Shard *shard, const Frame *frame, int time, Error *error) {
    const Hosts *hosts = shard->plan->section;
    const uint64_t *sums = shard->sums;
    const bool is_pictured = subset_count(shard->subset, 0, shard->options->replicas) > 0;
    return (hosts->mapped.count == 0 || write_maps(hosts, shard, frame, time, error)) &&
           (hosts->snapshots == 0 || !is_pictured ||
            write_snapshots(hosts, sums, frame->writer, error));
}
