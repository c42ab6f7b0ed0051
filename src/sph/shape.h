// Boxes, spheres and cylinders. In two dimensions z is 0, and the last two are a disc and a bar.
#ifndef EPISIM_SPH_SHAPE_H
#define EPISIM_SPH_SHAPE_H

#include "sph/setting.h"

typedef struct {
    double min[3], max[3];
} Box;

typedef struct {
    enum { SHAPE_BOX, SHAPE_SPHERE, SHAPE_CYLINDER } kind;
    Place place;
    int dimensions;
    Box bounds;
    double from[3], to[3], radius; // a sphere's centre is `from`
} Shape;

#define SHAPE_KEYS "box", "sphere", "cylinder"

// Reads `min` and `max`. The caller checks the mapping's keys.
bool box_read(const SettingReader *reader, const YamlNode *mapping, const char *what, Box *box);
Shape shape_of_box(Box box, int dimensions, Place place);

// Reads the one of SHAPE_KEYS that the mapping has. The caller checks its other keys.
bool shape_read(const SettingReader *reader, const YamlNode *mapping, const char *what,
                Shape *shape);

// How far the point lies below the surface; negative outside.
double shape_depth(const Shape *shape, const double point[3]);

#endif
