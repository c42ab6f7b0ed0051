#include "plot/snapshots.h"

#include "base/size.h"
#include "plot/space.h"

enum { BATCH = 1 << 16 };

bool snapshots_is_tracer(const ResultVariable *variable) {
    static const char *const others[] = {"velocity", "pressure", "density", "compartment",
                                         "stratum"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (text_equal(variable->name, others[i])) {
            return false;
        }
    }
    return true;
}

// The time axis of the result's other groups, or NULL.
static bool find_outputs(Sheet *sheet, const ResultDimension **outputs) {
    ResultGroup group;
    if (!result_reader_group(sheet->reader, sheet->is_fluid ? "totals" : "mean", &group,
                             sheet->error)) {
        return false;
    }
    const ResultVariable *first = group.variable_count ? group.variables : NULL;
    const int axis = first && first->count > 0 ? result_variable_axis(first, "time") : NO_AXIS;
    if (axis > 0) { // the study's dimensions come before time
        figure_add_footnote(&sheet->figure, "Snapshots are of the study's first point.");
    }
    *outputs = axis != NO_AXIS && first->dimensions[axis].values ? &first->dimensions[axis] : NULL;
    return true;
}

// Snapshots are timed in the model's unit, and a dated model's other results in days. The last
// snapshot is at the last output, which gives the ratio.
static bool open_times(Snapshots *snapshots) {
    Sheet *sheet = snapshots->sheet;
    ResultDimension time = snapshots->particles.time;
    const ResultDimension *outputs = NULL;
    if (!find_outputs(sheet, &outputs)) {
        return false;
    }
    time.units = outputs ? outputs->units : NULL;
    const double last = time.values[time.size - 1];
    int64_t origin = 0;
    if (outputs && result_dimension_origin(outputs, &origin) && last != 0) {
        double *days = ARENA_NEW(sheet->arena, double, time.size);
        for (size_t i = 0; i < time.size; i++) {
            days[i] = time.values[i] * outputs->values[outputs->size - 1] / last;
        }
        time.values = days;
    }
    return view_of_dimension(sheet, &time, &snapshots->times);
}

static bool choose_component(Snapshots *snapshots) {
    Sheet *sheet = snapshots->sheet;
    const size_t axes = result_reader_count(sheet->reader, "dimensions") == 2 ? 2 : 3;
    const ResultDimension dimension = {.name = "axis", .size = axes, .labels = space_axis_names};
    Picks picks;
    if (!selection_pick(&sheet->selection, &dimension, &picks, sheet->error)) {
        return false;
    }
    if (picks.count == 1) {
        snapshots->component = (int)picks_index(&picks, 0);
        snapshots->name = text_format(sheet->arena, "%s along %s", snapshots->name,
                                      space_axis_names[snapshots->component]);
    } else {
        snapshots->name = "speed"; // velocity is the only vector
    }
    return true;
}

bool snapshots_open(Sheet *sheet, const ResultVariable *array, Snapshots *snapshots) {
    *snapshots = (Snapshots){sheet,
                             array,
                             NO_AXIS,
                             array->name,
                             .positions = ARENA_NEW(sheet->arena, double, 3 * (size_t)BATCH),
                             .values = ARENA_NEW(sheet->arena, double, 3 * (size_t)BATCH)};
    if (!particles_open(sheet->reader, sheet->arena, &snapshots->particles, sheet->error)) {
        return false;
    }
    if (snapshots->particles.time.size == 0) {
        result_reader_damaged(sheet->reader, "VTKHDF", sheet->error);
        return false;
    }
    return open_times(snapshots) && (particles_width(array) == 1 || choose_component(snapshots));
}

size_t snapshots_size(const Snapshots *snapshots, size_t snapshot) {
    const size_t *first_rows = snapshots->particles.first_rows;
    return first_rows[snapshot + 1] - first_rows[snapshot];
}

static double value_of(const Snapshots *snapshots, size_t i) {
    if (particles_width(snapshots->array) == 1) {
        return snapshots->values[i];
    }
    const double *v = snapshots->values + 3 * i;
    return snapshots->component == NO_AXIS ? sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2])
                                           : v[snapshots->component];
}

bool snapshots_visit(Snapshots *snapshots, size_t snapshot, ParticleVisitor *visit, void *context) {
    const Sheet *sheet = snapshots->sheet;
    const size_t size = snapshots_size(snapshots, snapshot);
    for (size_t done = 0; done < size; done += BATCH) {
        const size_t start[] = {snapshots->particles.first_rows[snapshot] + done, 0};
        const size_t count[] = {size_min(size - done, BATCH), 3};
        if (!result_reader_read(sheet->reader, snapshots->particles.points, start, count,
                                snapshots->positions, sheet->error) ||
            !result_reader_read(sheet->reader, snapshots->array, start, count, snapshots->values,
                                sheet->error)) {
            return false;
        }
        for (size_t i = 0; i < count[0]; i++) {
            const double *at = snapshots->positions + 3 * i;
            if (axis_accepts(at[0]) && axis_accepts(at[1]) && axis_accepts(at[2])) {
                visit(context, at, value_of(snapshots, i));
            }
        }
    }
    return true;
}
