#include "sph/vent.h"

static bool read_side(const SettingReader *reader, const YamlNode *mapping, const Domain *domain,
                      Vent *vent) {
    const char *names[2 * 3 + 1] = {0};
    for (int side = 0; side < 2 * domain->dimensions; side++) {
        names[side] = side_name(side / 2, side % 2);
    }
    int choice = 0;
    const YamlNode *node = yaml_require(mapping, "side", "a vent", reader->error);
    if (!node || !yaml_choice(node, names, "a vent's 'side'", &choice, reader->error)) {
        return false;
    }
    vent->axis = choice / 2;
    vent->end = choice % 2;
    const Side *side = &domain->sides[vent->axis][vent->end];
    return side_is_solid(side) ||
           error_at(reader->error, node->place, "a vent must be in a wall, and %s is %s",
                    node->text, side_kind_name(side->kind));
}

// A corner has all the coordinates, or only those along the side.
static bool read_corner(const SettingReader *reader, const YamlNode *node, int axis,
                        double corner[3]) {
    if (!node) {
        return true;
    }
    SettingReader along_side = *reader;
    along_side.dimensions--;
    bool is_short = node->count == (size_t)along_side.dimensions;
    double read[3] = {0};
    if (!setting_read_vector(is_short ? &along_side : reader, node, "a vent's corner", read)) {
        return false;
    }
    for (int k = 0; k < reader->dimensions; k++) {
        if (k != axis) {
            corner[k] = read[k - (is_short && k > axis)];
        }
    }
    return true;
}

static bool read_opening(const SettingReader *reader, const YamlNode *node, const Box *domain,
                         Vent *vent) {
    Box *box = &vent->box;
    *box = *domain;
    box->min[vent->axis] = box->max[vent->axis] =
        (vent->end ? domain->max : domain->min)[vent->axis];
    if (!read_corner(reader, yaml_get(node, "min"), vent->axis, box->min) ||
        !read_corner(reader, yaml_get(node, "max"), vent->axis, box->max)) {
        return false;
    }
    vent->area = 1;
    for (int k = 0; k < reader->dimensions; k++) {
        if (k == vent->axis) {
            continue;
        }
        double slack = 1e-9 * (domain->max[k] - domain->min[k]);
        if (box->max[k] <= box->min[k] || box->min[k] < domain->min[k] - slack ||
            box->max[k] > domain->max[k] + slack) {
            return error_at(reader->error, node->place,
                            "along %s this vent runs from %g to %g, which is not a part of its "
                            "side (%g to %g)",
                            axis_names[k], box->min[k], box->max[k], domain->min[k],
                            domain->max[k]);
        }
        vent->area *= box->max[k] - box->min[k];
    }
    return true;
}

static bool read_direction(const SettingReader *reader, const YamlNode *node, Vent *vent) {
    const YamlNode *outflow = yaml_get(node, "outflow");
    bool is_outlet = false;
    if ((outflow && !yaml_boolean(outflow, "'outflow'", &is_outlet, reader->error)) ||
        !setting_number(reader, node, "inflow", NULL, SETTING_POSITIVE, &vent->inflow)) {
        return false;
    }
    return is_outlet != (vent->inflow > 0) ||
           error_at(reader->error, node->place,
                    "a vent must have either 'inflow: SPEED' or 'outflow: true'");
}

bool vents_read(const SettingReader *reader, const YamlNode *list, const Domain *domain,
                Vents *vents) {
    list = yaml_as_sequence(reader->arena, list);
    for (size_t i = 0; i < list->count; i++) {
        const YamlNode *node = list->items[i];
        Vent vent = {.place = node->place};
        if (!yaml_check_keys(node, YAML_WORDS("side", "min", "max", "inflow", "outflow"), "a vent",
                             reader->error) ||
            !read_side(reader, node, domain, &vent) ||
            !read_opening(reader, node, &domain->box, &vent) ||
            !read_direction(reader, node, &vent)) {
            return false;
        }
        VECTOR_PUSH(reader->arena, *vents, vent);
    }
    bool has_inlet = vents_flow(vents) > 0;
    if (has_inlet == (vents_outlet_area(vents) > 0)) {
        return true;
    }
    error_record(reader->error, STATUS_INPUT, list->place, "the fluid has a way %s, but none %s",
                 has_inlet ? "in" : "out", has_inlet ? "out" : "in");
    return error_hint(reader->error, "add a vent with %s",
                      has_inlet ? "'outflow: true'" : "'inflow: SPEED'");
}

double vents_outlet_area(const Vents *vents) {
    double area = 0;
    for (size_t i = 0; i < vents->count; i++) {
        area += vents->items[i].inflow > 0 ? 0 : vents->items[i].area;
    }
    return area;
}

double vents_flow(const Vents *vents) {
    double flow = 0;
    for (size_t i = 0; i < vents->count; i++) {
        flow += vents->items[i].inflow * vents->items[i].area;
    }
    return flow;
}
