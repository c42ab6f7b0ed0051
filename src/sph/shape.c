#include "sph/shape.h"

#include <math.h>

bool box_read(const SettingReader *reader, const YamlNode *mapping, const char *what, Box *box) {
    *box = (Box){0};
    if (!setting_vector(reader, mapping, "min", what, box->min) ||
        !setting_vector(reader, mapping, "max", what, box->max)) {
        return false;
    }
    for (int k = 0; k < reader->dimensions; k++) {
        if (box->max[k] <= box->min[k]) {
            return error_at(reader->error, yaml_get(mapping, "max")->items[k]->place,
                            "%s is empty: along %s, 'max' (%g) must be above 'min' (%g)", what,
                            axis_names[k], box->max[k], box->min[k]);
        }
    }
    return true;
}

Shape shape_of_box(Box box, int dimensions, Place place) {
    return (Shape){.kind = SHAPE_BOX, .place = place, .dimensions = dimensions, .bounds = box};
}

static double distance(const double a[3], const double b[3]) {
    return hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

static bool read_box(const SettingReader *reader, const YamlNode *node, Shape *shape) {
    return yaml_check_keys(node, YAML_WORDS("min", "max"), "the box", reader->error) &&
           box_read(reader, node, "the box", &shape->bounds);
}

static bool read_sphere(const SettingReader *reader, const YamlNode *node, Shape *shape) {
    const char *what = "the sphere";
    if (!yaml_check_keys(node, YAML_WORDS("centre", "radius"), what, reader->error) ||
        !setting_vector(reader, node, "centre", what, shape->from) ||
        !setting_number(reader, node, "radius", what, SETTING_POSITIVE, &shape->radius)) {
        return false;
    }
    for (int k = 0; k < shape->dimensions; k++) {
        shape->bounds.min[k] = shape->from[k] - shape->radius;
        shape->bounds.max[k] = shape->from[k] + shape->radius;
    }
    return true;
}

static bool read_cylinder(const SettingReader *reader, const YamlNode *node, Shape *shape) {
    const char *what = "the cylinder";
    if (!yaml_check_keys(node, YAML_WORDS("from", "to", "radius"), what, reader->error) ||
        !setting_vector(reader, node, "from", what, shape->from) ||
        !setting_vector(reader, node, "to", what, shape->to) ||
        !setting_number(reader, node, "radius", what, SETTING_POSITIVE, &shape->radius)) {
        return false;
    }
    double length = distance(shape->from, shape->to);
    if (length == 0) {
        return error_at(reader->error, node->place,
                        "the cylinder has no length: 'from' and 'to' must differ");
    }
    for (int k = 0; k < shape->dimensions; k++) {
        double cosine = (shape->to[k] - shape->from[k]) / length;
        double rim = shape->radius * sqrt(fmax(0, 1 - cosine * cosine));
        shape->bounds.min[k] = fmin(shape->from[k], shape->to[k]) - rim;
        shape->bounds.max[k] = fmax(shape->from[k], shape->to[k]) + rim;
    }
    return true;
}

static double box_depth(const Shape *shape, const double point[3]) {
    double depth = INFINITY;
    for (int k = 0; k < shape->dimensions; k++) {
        depth = fmin(depth, fmin(point[k] - shape->bounds.min[k], shape->bounds.max[k] - point[k]));
    }
    return depth;
}

static double sphere_depth(const Shape *shape, const double point[3]) {
    return shape->radius - distance(point, shape->from);
}

static double cylinder_depth(const Shape *shape, const double point[3]) {
    double length = distance(shape->from, shape->to), along = 0, foot[3];
    for (int k = 0; k < 3; k++) {
        along += (point[k] - shape->from[k]) * (shape->to[k] - shape->from[k]) / length;
    }
    for (int k = 0; k < 3; k++) {
        foot[k] = shape->from[k] + along / length * (shape->to[k] - shape->from[k]);
    }
    return fmin(shape->radius - distance(point, foot), fmin(along, length - along));
}

static const struct {
    const char *key;
    bool (*read)(const SettingReader *reader, const YamlNode *node, Shape *shape);
    double (*depth)(const Shape *shape, const double point[3]);
} kinds[] = {
    [SHAPE_BOX] = {"box", read_box, box_depth},
    [SHAPE_SPHERE] = {"sphere", read_sphere, sphere_depth},
    [SHAPE_CYLINDER] = {"cylinder", read_cylinder, cylinder_depth},
};

bool shape_read(const SettingReader *reader, const YamlNode *mapping, const char *what,
                Shape *shape) {
    *shape = (Shape){.place = mapping->place, .dimensions = reader->dimensions};
    size_t found = 0;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        if (yaml_get(mapping, kinds[kind].key)) {
            shape->kind = kind;
            found++;
        }
    }
    if (found != 1) {
        return error_at(reader->error, mapping->place,
                        "%s must have exactly one of 'box', 'sphere' and 'cylinder'", what);
    }
    return kinds[shape->kind].read(reader, yaml_get(mapping, kinds[shape->kind].key), shape);
}

double shape_depth(const Shape *shape, const double point[3]) {
    return kinds[shape->kind].depth(shape, point);
}
