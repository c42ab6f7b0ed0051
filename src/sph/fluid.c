#include "sph/fluid.h"

#include "sph/vtk.h"

static const double WATER_DENSITY = 1000;

static bool read_properties(const SettingReader *reader, const YamlNode *node, Fluid *fluid) {
    const char *what = "'fluid'";
    return (reader->dimensions == 3 ||
            setting_number(reader, node, "thickness", NULL, SETTING_POSITIVE, &fluid->thickness)) &&
           setting_number(reader, node, "spacing", what, SETTING_POSITIVE, &fluid->spacing) &&
           setting_number(reader, node, "max_speed", what, SETTING_POSITIVE, &fluid->max_speed) &&
           setting_number(reader, node, "density", NULL, SETTING_POSITIVE, &fluid->density) &&
           setting_number(reader, node, "viscosity", NULL, SETTING_NOT_NEGATIVE,
                          &fluid->viscosity) &&
           setting_number(reader, node, "artificial_viscosity", NULL, SETTING_NOT_NEGATIVE,
                          &fluid->artificial_viscosity) &&
           setting_vector(reader, node, "acceleration", NULL, fluid->acceleration);
}

static bool read_field(const SettingReader *reader, const YamlNode *node, const char *what,
                       Profile **formula) {
    *formula = profile_of_place(reader, node, what);
    return *formula != NULL;
}

static bool read_fill(const SettingReader *reader, const YamlNode *node, Fill *fill) {
    const char *what = "a fill";
    if (!yaml_check_keys(node, YAML_WORDS(SHAPE_KEYS, "velocity", "pressure"), what,
                         reader->error) ||
        !shape_read(reader, node, what, &fill->shape)) {
        return false;
    }
    const YamlNode *velocity = yaml_get(node, "velocity"), *pressure = yaml_get(node, "pressure");
    if (velocity && !setting_expect_vector(reader, velocity, "'velocity'")) {
        return false;
    }
    for (size_t k = 0; velocity && k < velocity->count; k++) {
        if (!read_field(reader, velocity->items[k], "'velocity'", &fill->velocity[k])) {
            return false;
        }
    }
    return !pressure || read_field(reader, pressure, "'pressure'", &fill->pressure);
}

static bool read_fills(const SettingReader *reader, const YamlNode *section, Fluid *fluid) {
    const YamlNode *list = yaml_as_sequence(reader->arena, yaml_get(section, "fill"));
    for (size_t i = 0; i < list->count; i++) {
        Fill fill = {0};
        if (!read_fill(reader, list->items[i], &fill)) {
            return false;
        }
        VECTOR_PUSH(reader->arena, fluid->fills, fill);
    }
    const Domain *domain = &fluid->domain;
    if (list->count == 0) {
        VECTOR_PUSH(reader->arena, fluid->fills,
                    (Fill){.shape = shape_of_box(domain->box, domain->dimensions, domain->place)});
    }
    return true;
}

static bool read_obstacles(const SettingReader *reader, const YamlNode *section, Fluid *fluid) {
    const char *what = "an obstacle";
    const YamlNode *list = yaml_as_sequence(reader->arena, yaml_get(section, "obstacles"));
    for (size_t i = 0; i < list->count; i++) {
        Shape shape;
        if (!yaml_check_keys(list->items[i], YAML_WORDS(SHAPE_KEYS), what, reader->error) ||
            !shape_read(reader, list->items[i], what, &shape)) {
            return false;
        }
        VECTOR_PUSH(reader->arena, fluid->obstacles, shape);
    }
    return true;
}

bool fluid_read(Arena *arena, Model *model, Fluid *fluid, Error *error) {
    const YamlNode *section = yaml_get(model->root, "fluid");
    SettingReader reader = {.arena = arena, .model = model, .error = error};
    *fluid = (Fluid){
        .model = model, .density = WATER_DENSITY, .thickness = 1, .artificial_viscosity = NAN};
    if (!yaml_check_keys(section,
                         YAML_WORDS("spacing", "density", "viscosity", "artificial_viscosity",
                                    "max_speed", "acceleration", "domain", "sides", "fill",
                                    "obstacles", "vents", "thickness", "snapshots"),
                         "'fluid'", error) ||
        !domain_read(&reader, section, "'fluid'", &fluid->domain) ||
        !read_properties(&reader, section, fluid)) {
        return false;
    }
    fluid->spacing_place = yaml_get(section, "spacing")->place;
    fluid->snapshots = fluid->model->time.count;
    return vtk_read_schedule(&reader, section, &fluid->snapshots) &&
           read_fills(&reader, section, fluid) && read_obstacles(&reader, section, fluid) &&
           vents_read(&reader, yaml_get(section, "vents"), &fluid->domain, &fluid->vents) &&
           probes_read(&reader, yaml_get(model->root, "probes"), &fluid->domain, &fluid->probes) &&
           tracers_read(&reader, yaml_get(model->root, "tracers"), &fluid->domain, &fluid->probes,
                        &fluid->tracers);
}
