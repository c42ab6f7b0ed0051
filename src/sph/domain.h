// The box that particles live in, and what happens at its sides.
#ifndef EPISIM_SPH_DOMAIN_H
#define EPISIM_SPH_DOMAIN_H

#include "sph/neighbours.h"
#include "sph/shape.h"

typedef struct {
    SideKind kind;
    double velocity[3]; // of a wall, along itself
    Place place;        // nowhere for the default
} Side;

typedef struct {
    int dimensions;
    Box box;
    Side sides[3][2]; // by axis, then lower and upper
    Place place;
} Domain;

// Reads the entries `domain` and `sides` of a section, and sets the reader's dimensions.
bool domain_read(SettingReader *reader, const YamlNode *section, const char *what, Domain *domain);

bool domain_check_point(const Domain *domain, const double point[3], Place place, Error *error);

bool domain_is_periodic(const Domain *domain, int axis);
double domain_extent(const Domain *domain, int axis);

bool side_is_solid(const Side *side);
bool side_slides(const Side *side);
const char *side_name(int axis, int end); // such as "x_min"
const char *side_kind_name(SideKind kind);

#endif
