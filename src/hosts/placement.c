// Reads where each cohort starts, into tables that kernels/hosts/place.cl draws from.
#include <math.h>

#include "hosts/parts.h"
#include "sph/probe.h"

#define PLACE_KEYS SHAPE_KEYS, "points", "file"

// A shape is sampled at this many points along each axis of its bounds. If it holds too few of
// them, drawing a host inside it would take too many attempts.
enum { SAMPLES = 32, FEWEST_INSIDE = 8 };

// One value of `place`, which several cohorts may share.
typedef struct {
    const SettingReader *reader;
    const Domain *domain;
    const YamlNode *node; // NULL for the whole domain
    Placement placement;
    size_t points, wanted; // listed, and taken by the cohorts
} Site;

static int store(const Site *site, const double *values, size_t count) {
    return graph_table(site->reader->model->graph, values, count);
}

static int samples_inside(const Shape *shape, const Box *box) {
    int inside = 0;
    for (int i = 0; i < SAMPLES * SAMPLES * SAMPLES; i++) {
        double point[3];
        for (int k = 0, rest = i; k < 3; k++, rest /= SAMPLES) {
            point[k] = box->min[k] + (rest % SAMPLES + 0.5) / SAMPLES * (box->max[k] - box->min[k]);
        }
        inside += shape_depth(shape, point) > 0;
    }
    return shape->dimensions == 2 ? inside / SAMPLES : inside;
}

// A shape that crosses a periodic side goes on at the opposite one, unless it would meet itself.
static bool clip(const Domain *domain, Box *box) {
    bool overlaps = true;
    for (int k = 0; k < domain->dimensions; k++) {
        const double min = domain->box.min[k], max = domain->box.max[k];
        overlaps &= box->min[k] < max && box->max[k] > min;
        if (!domain_is_periodic(domain, k) || box->max[k] - box->min[k] > max - min) {
            box->min[k] = fmax(box->min[k], min);
            box->max[k] = fmin(box->max[k], max);
        }
    }
    return overlaps;
}

static bool place_in_shape(Site *site, const Shape *shape) {
    static const PlaceKind kinds[] = {
        [SHAPE_BOX] = PLACE_BOX, [SHAPE_SPHERE] = PLACE_SPHERE, [SHAPE_CYLINDER] = PLACE_CYLINDER};
    Box box = shape->bounds;
    if (!clip(site->domain, &box) ||
        (shape->kind != SHAPE_BOX && samples_inside(shape, &box) < FEWEST_INSIDE)) {
        return error_at(site->reader->error, shape->place,
                        "this shape lies outside the domain, or is too thin to place hosts in");
    }
    Region region = {.radius = shape->radius};
    for (int k = 0; k < 3; k++) {
        const double origin = site->domain->box.min[k];
        region.min[k] = box.min[k] - origin;
        region.max[k] = box.max[k] - origin;
        region.from[k] = shape->from[k] - origin;
        region.to[k] = shape->to[k] - origin;
    }
    site->placement = (Placement){
        .kind = (int)kinds[shape->kind],
        .table = store(site, (const double *)(const void *)&region, SCALARS_IN(Region))};
    return true;
}

static bool place_at_points(Site *site, const YamlNode *list) {
    const size_t dimensions = (size_t)site->domain->dimensions;
    Probes listed = {0};
    if (!probes_read_points(site->reader, list, &(Probe){0}, &listed)) {
        return false;
    }
    site->points = listed.points.count;
    double *values = ARENA_NEW(site->reader->arena, double, (site->points * dimensions));
    for (size_t i = 0; i < site->points; i++) {
        const ProbePoint *point = &listed.points.items[i];
        if (!domain_check_point(site->domain, point->at, point->place, site->reader->error)) {
            return false;
        }
        for (size_t k = 0; k < dimensions; k++) {
            values[i * dimensions + k] = point->at[k] - site->domain->box.min[k];
        }
    }
    site->placement =
        (Placement){.kind = PLACE_POINTS, .table = store(site, values, site->points * dimensions)};
    return true;
}

static bool place_by_grid(Site *site, const Table *table, Place named_at) {
    Error *error = site->reader->error;
    const size_t count = table->rows * table->columns;
    const TableRange all = {.rows = table->rows, .columns = table->columns};
    double *sums = table_numbers(site->reader->arena, table, all, NULL, error);
    if (!sums) {
        return error_hint(error, "a file of positions needs columns headed x and y; a density grid "
                                 "holds numbers alone");
    }
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        if (sums[i] < 0) {
            return error_at(error, table_place(table, i / table->columns, i % table->columns),
                            "a density cannot be negative");
        }
        total += isnan(sums[i]) ? 0 : sums[i];
        sums[i] = total;
    }
    if (!(total > 0 && isfinite(total))) {
        return error_at(error, named_at, "the densities of this grid add up to %g", total);
    }
    for (size_t i = 0; i < count; i++) {
        sums[i] /= total;
    }
    site->placement = (Placement){.kind = PLACE_GRID,
                                  .table = store(site, sums, count),
                                  .columns = (int)table->columns,
                                  .rows = (int)table->rows};
    return true;
}

static bool place_by_file(Site *site, const YamlNode *file) {
    const SettingReader *reader = site->reader;
    Table table;
    if (!setting_read_table(reader, file, &table)) {
        return false;
    }
    if (table_find_column(&table, "x") != TABLE_NO_COLUMN) {
        return place_at_points(site, site->node);
    }
    // So narrow and long a table is far likelier to be positions that lack their header.
    if (table.columns == (size_t)reader->dimensions && table.rows > 4 * table.columns) {
        error_record(reader->error, STATUS_INPUT, table_place(&table, 0, 0),
                     "this could be a list of positions or a density grid");
        return error_hint(reader->error, "head the columns of positions x and y; to keep a grid, "
                                         "write each of its columns twice");
    }
    return place_by_grid(site, &table, file->place);
}

static bool read_site(Site *site) {
    const SettingReader *reader = site->reader;
    const YamlNode *node = site->node;
    Shape shape = shape_of_box(site->domain->box, reader->dimensions, site->domain->place);
    if (!node || (node->kind == YAML_SCALAR && text_equal(node->text, "uniform"))) {
        return place_in_shape(site, &shape);
    }
    if (node->kind == YAML_MAPPING &&
        !yaml_check_keys(node, YAML_WORDS(PLACE_KEYS), "a place", reader->error)) {
        return false;
    }
    if (node->kind != YAML_MAPPING || node->count != 1) {
        return error_at(reader->error, node->place,
                        "a place is 'uniform', or has exactly one of 'box', 'sphere', 'cylinder', "
                        "'points' and 'file'");
    }
    if (yaml_get(node, "file")) {
        return place_by_file(site, node->items[0]);
    }
    if (yaml_get(node, "points")) {
        return place_at_points(site, node->items[0]);
    }
    return shape_read(reader, node, "a place", &shape) && place_in_shape(site, &shape);
}

// Gives the site to the cohorts that name it, which take its points in turn.
static bool settle_site(Site *site, Hosts *hosts, const YamlNode **places) {
    for (size_t c = 0; c < hosts->cohort_count; c++) {
        if (places[c] == site->node) {
            hosts->cohorts[c].placement = site->placement;
            hosts->cohorts[c].placement.first_point = (int)site->wanted;
            site->wanted += hosts->cohorts[c].initial;
        }
    }
    if (site->placement.kind != PLACE_POINTS || site->wanted <= site->points) {
        return true;
    }
    error_record(site->reader->error, STATUS_INPUT, site->node->place,
                 "this has positions for %s of the %s hosts that start here",
                 text_count(site->points).text, text_count(site->wanted).text);
    return error_hint(site->reader->error, "list one for each host, or give a shape");
}

// Whether `place` maps compartments to places, rather than being one place for all. A key such as
// `box` makes it a place, unless a compartment has that name.
static bool is_keyed(const Model *model, const YamlNode *setting) {
    if (!setting || setting->kind != YAML_MAPPING) {
        return false;
    }
    for (const char *const *key = YAML_WORDS(PLACE_KEYS); *key; key++) {
        const Symbol *rival = model_find(model, SYMBOL_COMPARTMENT, *key);
        if (yaml_get(setting, *key) && !(rival && rival->stocks)) {
            return false;
        }
    }
    return true;
}

bool placement_read(const SettingReader *reader, Hosts *hosts) {
    const YamlNode *setting = yaml_get(hosts->model->particles, "place");
    const YamlNode **places =
        targets_share_out(hosts, setting, is_keyed(hosts->model, setting), reader->error);
    bool ok = places != NULL;
    // A place is read once, for the first cohort that has it.
    for (size_t c = 0; ok && c < hosts->cohort_count; c++) {
        size_t first = 0;
        while (places[first] != places[c]) {
            first++;
        }
        Site site = {.reader = reader, .domain = &hosts->domain, .node = places[c]};
        ok = first < c || (read_site(&site) && settle_site(&site, hosts, places));
    }
    return ok;
}
