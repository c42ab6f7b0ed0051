#include "plot/scene.h"

#define REACH 0.7         // of a particle in a field, in spacings: enough to leave no holes
#define HOST_SLICE 0.1    // the thickness of a slice through hosts, as a share of the depth
#define HOST_MARGIN 0.015 // of the longest side

static void enclose(void *context, const double position[3], double value) {
    (void)value;
    Scene *scene = context;
    for (int k = 0; k < 3; k++) {
        scene->low[k] = position[k] < scene->low[k] ? position[k] : scene->low[k];
        scene->high[k] = position[k] > scene->high[k] ? position[k] : scene->high[k];
    }
}

// The file does not store the domain. The first and the last snapshot count even if they are not
// drawn, so that pictures of single moments are alike.
static bool find_box(Scene *scene) {
    Snapshots *snapshots = &scene->snapshots;
    const Picks *picks = snapshots->times.picks;
    const size_t last = snapshots->times.variable->count - 1;
    bool read = snapshots_visit(snapshots, 0, enclose, scene) &&
                snapshots_visit(snapshots, last, enclose, scene);
    for (size_t i = 0; read && i < picks->count; i++) {
        const size_t snapshot = picks_index(picks, i);
        read = snapshot == 0 || snapshot == last ||
               snapshots_visit(snapshots, snapshot, enclose, scene);
    }
    if (scene->low[0] > scene->high[0]) {
        enclose(scene, (const double[3]){0}, 0);
    }
    const double side = fmax(scene->high[0] - scene->low[0], scene->high[1] - scene->low[1]);
    const double margin = scene->spacing > 0 ? REACH * scene->spacing
                          : side > 0         ? HOST_MARGIN * side
                                             : 1;
    for (int k = 0; k < (scene->low[2] < scene->high[2] ? 3 : 2); k++) {
        scene->low[k] -= margin;
        scene->high[k] += margin;
    }
    return read;
}

static Axis *create_axis(const Scene *scene, int k, Arena *arena) {
    Axis *axis = axis_create(space_axis_names[k], arena);
    axis_include(axis, scene->low[k]);
    axis_include(axis, scene->high[k]);
    return axis;
}

bool scene_open(Sheet *sheet, const ResultVariable *array, size_t moments, Scene *scene) {
    const double spacing = result_reader_number(sheet->reader, "spacing");
    *scene = (Scene){.spacing = spacing > 0 && axis_accepts(spacing) ? spacing : 0,
                     .low = {INFINITY, INFINITY, INFINITY},
                     .high = {-INFINITY, -INFINITY, -INFINITY}};
    if (!snapshots_open(sheet, array, &scene->snapshots)) {
        return false;
    }
    if (!scene->snapshots.times.picks->chosen) {
        view_thin(&scene->snapshots.times, 0, moments, sheet->arena);
    }
    if (!find_box(scene) ||
        !space_choose_viewpoint(sheet, scene->low, scene->high, &scene->viewpoint)) {
        return false;
    }
    const int depth = scene->viewpoint.depth;
    if (depth != NO_AXIS) {
        scene->thickness = scene->spacing > 0
                               ? 2 * REACH * scene->spacing
                               : HOST_SLICE * (scene->high[depth] - scene->low[depth]);
    }
    scene->x = create_axis(scene, scene->viewpoint.across, sheet->arena);
    scene->y = create_axis(scene, scene->viewpoint.up, sheet->arena);
    return true;
}

bool scene_shows(const Scene *scene, const double position[3]) {
    const Viewpoint *viewpoint = &scene->viewpoint;
    return isnan(viewpoint->slice) ||
           fabs(position[viewpoint->depth] - viewpoint->slice) <= scene->thickness / 2;
}

typedef struct {
    const Scene *scene;
    size_t seen, step; // a step of 0 only counts
    Dots *dots;
    Arena *arena;
} Sampler;

static void sample(void *context, const double position[3], double value) {
    Sampler *sampler = context;
    const Viewpoint *viewpoint = &sampler->scene->viewpoint;
    if (!scene_shows(sampler->scene, position)) {
        return;
    }
    if (sampler->step > 0 && sampler->seen % sampler->step == 0) {
        VECTOR_PUSH(sampler->arena, sampler->dots->x, position[viewpoint->across]);
        VECTOR_PUSH(sampler->arena, sampler->dots->y, position[viewpoint->up]);
        VECTOR_PUSH(sampler->arena, sampler->dots->values, value);
    }
    sampler->seen++;
}

bool scene_read_dots(Scene *scene, size_t snapshot, size_t most, Dots *dots, size_t *step,
                     Arena *arena) {
    *dots = (Dots){0};
    Sampler sampler = {scene, snapshots_size(&scene->snapshots, snapshot), 0, dots, arena};
    if (!isnan(scene->viewpoint.slice)) {
        sampler.seen = 0;
        if (!snapshots_visit(&scene->snapshots, snapshot, sample, &sampler)) {
            return false;
        }
    }
    *step = sampler.step = sampler.seen > most ? (sampler.seen + most - 1) / most : 1;
    sampler.seen = 0;
    return snapshots_visit(&scene->snapshots, snapshot, sample, &sampler);
}

Tally scene_create_field(const Scene *scene, size_t cells, Arena *arena) {
    const double width = scene->x->high - scene->x->low;
    const double height = scene->y->high - scene->y->low;
    const double side = fmax(sqrt(width / (double)cells * height), scene->spacing / 3);
    return tally_create((size_t)fmin(fmax(width / side, 1), (double)cells),
                        (size_t)fmin(fmax(height / side, 1), (double)cells), arena);
}

typedef struct {
    const Scene *scene;
    Tally *field;
} Painter;

typedef struct {
    size_t first, last;
} Cover;

// The cells whose centres a particle reaches, or else the one that it is in.
static Cover cover(const Axis *axis, size_t cells, double position, double reach) {
    const double scale = (double)cells / (axis->high - axis->low);
    const double centre = (position - axis->low) * scale - 0.5;
    reach = fmax(reach * scale, 0.5);
    const double last = (double)cells - 1;
    return (Cover){(size_t)fmin(fmax(ceil(centre - reach), 0), last),
                   (size_t)fmin(fmax(floor(centre + reach), 0), last)};
}

static void paint(void *context, const double position[3], double value) {
    const Scene *scene = ((Painter *)context)->scene;
    Tally *field = ((Painter *)context)->field;
    if (!scene_shows(scene, position)) {
        return;
    }
    const double reach = REACH * scene->spacing;
    const Cover columns = cover(scene->x, field->columns, position[scene->viewpoint.across], reach);
    const Cover rows = cover(scene->y, field->rows, position[scene->viewpoint.up], reach);
    for (size_t row = rows.first; row <= rows.last; row++) {
        for (size_t column = columns.first; column <= columns.last; column++) {
            tally_add(field, column, row, value);
        }
    }
}

bool scene_add_to_field(Scene *scene, size_t snapshot, Tally *field) {
    return snapshots_visit(&scene->snapshots, snapshot, paint, &(Painter){scene, field});
}
