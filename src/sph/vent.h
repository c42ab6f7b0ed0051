// Openings in the walls through which fluid is blown in or drawn out.
#ifndef EPISIM_SPH_VENT_H
#define EPISIM_SPH_VENT_H

#include "sph/domain.h"

typedef struct {
    int axis, end; // of its side
    Box box;       // flat along the axis
    double area;   // a length in two dimensions
    double inflow; // the speed; 0 for an outlet, which takes its share of all that comes in
    Place place;
} Vent;

typedef VECTOR(Vent) Vents;

// `list` may be NULL. Unless there is no vent, there are both inlets and outlets.
bool vents_read(const SettingReader *reader, const YamlNode *list, const Domain *domain,
                Vents *vents);

double vents_outlet_area(const Vents *vents);
// The volume that passes in a unit of time; an area in two dimensions.
double vents_flow(const Vents *vents);

#endif
