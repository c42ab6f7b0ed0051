#include "sph/lattice.h"

#include <math.h>

static bool fit_axis(Lattice *lattice, int axis, Error *error) {
    const Fluid *fluid = lattice->fluid;
    double size = domain_extent(&fluid->domain, axis);
    double sites = round(size / fluid->spacing);
    bool periodic = domain_is_periodic(&fluid->domain, axis);
    double least = SMOOTHING_RADIUS(fluid->domain.dimensions) + (periodic ? 1 : 0);
    if (sites < least) {
        error_record(error, STATUS_INPUT, fluid->spacing_place,
                     "the domain is %.3g spacings across along %s, and needs at least %g",
                     size / fluid->spacing, axis_names[axis], least);
        return error_hint(error, "make 'spacing' %.3g or less", size / least);
    }
    if (sites > LATTICE_MAX_SITES_ALONG) {
        error_record(error, STATUS_INPUT, fluid->spacing_place,
                     "too many particles: the domain is %.3g spacings across along %s, and the "
                     "limit is %s",
                     sites, axis_names[axis], text_count(LATTICE_MAX_SITES_ALONG).text);
        return error_hint(error, "make 'spacing' larger or the domain smaller");
    }
    lattice->sites[axis] = (int64_t)sites;
    lattice->pitch[axis] = size / sites;
    return true;
}

static bool fit_domain(Lattice *lattice, Error *error) {
    const Domain *domain = &lattice->fluid->domain;
    lattice->spacing = 1;
    for (int k = 0; k < domain->dimensions; k++) {
        if (!fit_axis(lattice, k, error)) {
            return false;
        }
        lattice->spacing *= pow(lattice->pitch[k], 1.0 / domain->dimensions);
    }
    lattice->radius = SMOOTHING_RADIUS(domain->dimensions) * lattice->spacing;
    for (int k = 0; k < domain->dimensions; k++) {
        for (int end = 0; end < 2; end++) {
            if (side_is_solid(&domain->sides[k][end])) {
                lattice->layers[k][end] = (int64_t)round(lattice->radius / lattice->pitch[k]);
            }
        }
    }
    return true;
}

static double count_side_sites(const Lattice *lattice) {
    double count = 0;
    for (int side = 0; side < 6; side++) {
        Sites sites = sites_of_side(lattice, side / 2, side % 2);
        count += sites_count(&sites);
    }
    return count;
}

// From the shapes' bounds, so that a mistyped spacing is refused before any site is visited.
static bool check_size(const Lattice *lattice, Error *error) {
    const Fluid *fluid = lattice->fluid;
    double count = count_side_sites(lattice);
    for (size_t i = 0; i < fluid->fills.count + fluid->obstacles.count; i++) {
        Sites sites = sites_of_shape(
            lattice, i < fluid->fills.count ? &fluid->fills.items[i].shape
                                            : &fluid->obstacles.items[i - fluid->fills.count]);
        count += sites_count(&sites);
    }
    if (count <= LATTICE_MAX_PARTICLES) {
        return true;
    }
    error_record(error, STATUS_INPUT, fluid->spacing_place,
                 "too many particles: about %.2g with the walls, and the limit is %s", count,
                 text_count(LATTICE_MAX_PARTICLES).text);
    return error_hint(error, "make 'spacing' larger: %.2g gives about a million",
                      fluid->spacing * pow(count / 1e6, 1.0 / fluid->domain.dimensions));
}

static bool refuse_empty(const Shape *shape, const char *what, Error *error) {
    error_record(error, STATUS_INPUT, shape->place,
                 "this %s holds no particle: it is outside the domain, or thinner than the spacing",
                 what);
    return error_hint(error, "move or enlarge it, or make 'spacing' smaller");
}

static bool count_obstacles(Lattice *lattice, size_t *solid, Error *error) {
    const Fluid *fluid = lattice->fluid;
    for (size_t i = 0; i < fluid->obstacles.count; i++) {
        const Shape *shape = &fluid->obstacles.items[i];
        bool any = false;
        for (Sites site = sites_of_shape(lattice, shape); sites_next(&site);) {
            any = any || site_is_in(&site, shape);
            if (site_belongs_to_obstacle(&site, i)) {
                ++*solid;
                lattice->wall_count += site_is_near_surface(&site, shape);
            }
        }
        if (!any) {
            return refuse_empty(shape, "obstacle", error);
        }
    }
    return true;
}

static bool count_fills(Lattice *lattice, Error *error) {
    const Fluid *fluid = lattice->fluid;
    for (size_t i = 0; i < fluid->fills.count; i++) {
        const Shape *shape = &fluid->fills.items[i].shape;
        bool any = false;
        for (Sites site = sites_of_shape(lattice, shape); sites_next(&site);) {
            any = any || site_is_in(&site, shape);
            lattice->fluid_count += site_belongs_to_fill(&site, i);
        }
        if (!any) {
            return refuse_empty(shape, "fill", error);
        }
    }
    if (lattice->fluid_count > 0) {
        return true;
    }
    error_record(error, STATUS_INPUT, fluid->obstacles.items[0].place,
                 "the obstacles cover all of the fluid");
    return error_hint(error, "make them smaller, or fill another part of the domain");
}

static bool check_point(const Lattice *lattice, const double point[3], Place place, Error *error) {
    for (size_t i = 0; i < lattice->fluid->obstacles.count; i++) {
        if (shape_depth(&lattice->fluid->obstacles.items[i], point) > lattice->spacing / 2) {
            return error_at(error, place,
                            "this point lies inside obstacle %zu, where there is no fluid", i + 1);
        }
    }
    return true;
}

static bool check_points(const Lattice *lattice, Error *error) {
    const Fluid *fluid = lattice->fluid;
    bool clear = true;
    for (size_t i = 0; clear && i < fluid->probes.points.count; i++) {
        const ProbePoint *point = &fluid->probes.points.items[i];
        clear = check_point(lattice, point->at, point->place, error);
    }
    for (size_t t = 0; t < fluid->tracers.count; t++) {
        for (size_t i = 0; clear && i < fluid->tracers.items[t].sources.count; i++) {
            const TracerSource *source = &fluid->tracers.items[t].sources.items[i];
            clear = check_point(lattice, source->at, source->place, error);
        }
    }
    return clear;
}

// The vent's edges go to the nearest lines of the lattice. One that lies halfway goes up, however
// its coordinate was rounded.
static Duct fit_duct(const Lattice *lattice, const Vent *vent) {
    const Fluid *fluid = lattice->fluid;
    Sites wall = sites_of_side(lattice, vent->axis, vent->end);
    Duct duct = {.vent = vent, .end = {1, 1, 1}, .columns = 1};
    double area = 1;
    for (int k = 0; k < fluid->domain.dimensions; k++) {
        if (k == vent->axis) {
            duct.first[k] = wall.first[k];
            duct.end[k] = wall.end[k];
            continue;
        }
        double origin = fluid->domain.box.min[k], pitch = lattice->pitch[k];
        duct.first[k] = llround((vent->box.min[k] - origin) / pitch + 1e-6);
        duct.end[k] = llround((vent->box.max[k] - origin) / pitch + 1e-6);
        duct.columns *= (size_t)(duct.end[k] - duct.first[k]);
        area *= pitch * (double)(duct.end[k] - duct.first[k]);
    }
    double outflow = vents_flow(&fluid->vents) / vents_outlet_area(&fluid->vents);
    duct.speed = (vent->inflow > 0 ? vent->inflow : -outflow) * vent->area / area;
    return duct;
}

static bool check_duct(const Lattice *lattice, size_t number, Error *error) {
    const Duct *duct = &lattice->ducts[number];
    Place place = duct->vent->place;
    if (!lattice->enclosed) {
        error_record(error, STATUS_INPUT, place, "vents need a fluid with no free surface");
        return error_hint(error, "fill the whole domain, and leave no side open");
    }
    for (int k = 0; k < lattice->fluid->domain.dimensions; k++) {
        if (duct->end[k] - duct->first[k] < 2) {
            error_record(error, STATUS_INPUT, place,
                         "this vent is less than two spacings wide along %s", axis_names[k]);
            return error_hint(error, "widen it, or make 'spacing' smaller");
        }
    }
    for (Sites site = sites_of_duct_layer(lattice, duct, 0); sites_next(&site);) {
        if (site_is_in_duct(&site, number)) {
            return error_at(error, place, "this vent overlaps an earlier one");
        }
    }
    for (Sites site = sites_of_duct_layer(lattice, duct, -1); sites_next(&site);) {
        if (site_is_in_obstacle(&site, 0)) {
            return error_at(error, place, "an obstacle blocks this vent");
        }
    }
    return true;
}

static bool fit_ducts(Arena *arena, Lattice *lattice, Error *error) {
    const Vents *vents = &lattice->fluid->vents;
    lattice->ducts = ARENA_NEW(arena, Duct, vents->count);
    for (size_t i = 0; i < vents->count; i++) {
        lattice->ducts[i] = fit_duct(lattice, &vents->items[i]);
        if (!check_duct(lattice, i, error)) {
            return false;
        }
        Sites sites = sites_of_duct(lattice, &lattice->ducts[i]);
        lattice->duct_count += (size_t)sites_count(&sites);
    }
    lattice->wall_count -= lattice->duct_count;
    return true;
}

static bool has_open_side(const Domain *domain) {
    for (int k = 0; k < domain->dimensions; k++) {
        if (domain->sides[k][0].kind == SIDE_OPEN || domain->sides[k][1].kind == SIDE_OPEN) {
            return true;
        }
    }
    return false;
}

bool lattice_plan(Arena *arena, const Fluid *fluid, Lattice *lattice, Error *error) {
    *lattice = (Lattice){.fluid = fluid, .sites = {1, 1, 1}};
    size_t solid = 0;
    if (!fit_domain(lattice, error) || !check_size(lattice, error) ||
        !count_obstacles(lattice, &solid, error) || !count_fills(lattice, error)) {
        return false;
    }
    lattice->wall_count += (size_t)count_side_sites(lattice);
    size_t all = (size_t)(lattice->sites[0] * lattice->sites[1] * lattice->sites[2]);
    lattice->enclosed = lattice->fluid_count + solid == all && !has_open_side(&fluid->domain);
    return fit_ducts(arena, lattice, error) && check_points(lattice, error);
}
