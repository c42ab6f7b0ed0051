#include "sph/scheme.h"

#include <math.h>

static const double SOUND_OVER_MAX_SPEED = 10;
static const double TAIT_EXPONENT = 7;
static const double DENSITY_DIFFUSION = 0.1;
// As Monaghan's alpha. Artificial viscosity makes up what the real one lacks of it.
static const double LEAST_VISCOSITY = 0.02;
// Over max_speed. The Taylor-Green vortex is too quickly damped below 2, and 5 is unstable.
static const double SHIFTING = 3;
// Sound on the lattice is stable up to 1.7, and impacts stiffen the fluid.
static const double COURANT = 0.7;
static const double MAX_STEPS = 1e11;

static Units choose_units(const Fluid *fluid, const Lattice *lattice) {
    Units units = {.length = lattice->spacing, .speed = SOUND_OVER_MAX_SPEED * fluid->max_speed};
    units.time = units.length / units.speed;
    units.pressure = fluid->density * units.speed * units.speed;
    units.volume = fluid->thickness * pow(units.length, fluid->domain.dimensions);
    units.mass = fluid->density * units.volume;
    return units;
}

static void place_axis(Scheme *scheme, int k) {
    const Domain *domain = &scheme->fluid->domain;
    const Lattice *lattice = &scheme->lattice;
    Physics *physics = &scheme->physics;
    int64_t sites = lattice->layers[k][0] + lattice->sites[k] + lattice->layers[k][1];
    scheme->origin[k] = domain->box.min[k] - (double)lattice->layers[k][0] * lattice->pitch[k];
    scheme->size[k] = (double)sites * lattice->pitch[k] / scheme->units.length;
    physics->pitch[k] = lattice->pitch[k] / scheme->units.length;
    physics->bounds[k][0] = scheme_to_device(scheme, k, domain->box.min[k]);
    physics->bounds[k][1] = scheme_to_device(scheme, k, domain->box.max[k]);
    physics->sides[k][0] = domain->sides[k][0].kind;
    physics->sides[k][1] = domain->sides[k][1].kind;
    physics->gravity[k] = scheme->fluid->acceleration[k] * scheme->units.time / scheme->units.speed;
    physics->borne_gravity[k] = domain_is_periodic(domain, k) ? 0 : physics->gravity[k];
}

// The viscosity that Monaghan's term amounts to, for a coefficient of 1 (Monaghan 2005).
static double viscosity_of_artificial(int dimensions) {
    return SMOOTHING_RADIUS(dimensions) / 2.0 / (2 * (dimensions + 2));
}

static void choose_physics(Scheme *scheme) {
    const Fluid *fluid = scheme->fluid;
    Physics *physics = &scheme->physics;
    physics->viscosity = fluid->viscosity / (scheme->units.length * scheme->units.speed);
    double lacking =
        LEAST_VISCOSITY - physics->viscosity / viscosity_of_artificial(fluid->domain.dimensions);
    physics->artificial_viscosity =
        isnan(fluid->artificial_viscosity) ? fmax(0, lacking) : fluid->artificial_viscosity;
    physics->density_diffusion = DENSITY_DIFFUSION;

    physics->shifting_speed = SHIFTING / SOUND_OVER_MAX_SPEED;
    // Suction would glue a free surface to the walls.
    physics->least_wall_pressure = scheme->lattice.enclosed ? -1 : 0;
}

static double greatest_diffusivity(const Scheme *scheme) {
    double greatest = 0;
    for (size_t i = 0; i < scheme->fluid->tracers.count; i++) {
        greatest = fmax(greatest, scheme->fluid->tracers.items[i].diffusivity);
    }
    return greatest / (scheme->units.length * scheme->units.speed);
}

static void choose_step(Scheme *scheme) {
    const Physics *physics = &scheme->physics;
    int dimensions = scheme->fluid->domain.dimensions;
    double h = SMOOTHING_RADIUS(dimensions) / 2.0;
    double gravity = hypot(hypot(physics->gravity[0], physics->gravity[1]), physics->gravity[2]);
    double viscosity =
        physics->viscosity + physics->artificial_viscosity * viscosity_of_artificial(dimensions);
    const struct {
        const char *name;
        double step;
    } limits[] = {{"sound", COURANT * h / (1 + 1 / SOUND_OVER_MAX_SPEED)},
                  {"viscosity", 0.1 * h * h / viscosity},
                  {"diffusion", 0.125 * pow(TRACER_RADIUS / 2, 2) / greatest_diffusivity(scheme)},
                  {"acceleration", 0.25 * sqrt(h / gravity)}};
    size_t least = 0;
    for (size_t i = 1; i < COUNT_OF(limits); i++) {
        if (limits[i].step < limits[least].step) {
            least = i;
        }
    }
    scheme->longest_step = limits[least].step * scheme->units.time;
    scheme->step_limit = limits[least].name;
}

static bool count_steps(Scheme *scheme, Error *error) {
    const Timeline *time = &scheme->fluid->model->time;
    double steps = model_duration(scheme->fluid->model) / scheme->longest_step;
    if (!(steps <= MAX_STEPS && isfinite(scheme->longest_step))) {
        error_record(error, STATUS_INPUT, scheme->fluid->spacing_place,
                     "too many steps: %s limits a step to %.2g, so the run would take %.2g",
                     scheme->step_limit, scheme->longest_step, steps);
        return error_hint(error, "check that 'time', 'max_speed', 'viscosity' and 'acceleration' "
                                 "use one unit of time, or make 'spacing' larger");
    }
    for (size_t output = 0; output < time->count; output++) {
        scheme->steps += scheme_steps_to(scheme, output);
    }
    return true;
}

bool scheme_plan(Arena *arena, const Fluid *fluid, Scheme *scheme, Error *error) {
    *scheme = (Scheme){.fluid = fluid};
    if (!lattice_plan(arena, fluid, &scheme->lattice, error)) {
        return false;
    }
    scheme->units = choose_units(fluid, &scheme->lattice);
    for (int k = 0; k < fluid->domain.dimensions; k++) {
        place_axis(scheme, k);
    }
    choose_physics(scheme);
    choose_step(scheme);
    // Opening over one period of the longest sound wave does not set it ringing.
    scheme->opening_time = 2 * scheme_longest_side(scheme) * scheme->units.time;
    return count_steps(scheme, error);
}

double scheme_added_viscosity(const Scheme *scheme) {
    return scheme->physics.artificial_viscosity *
           viscosity_of_artificial(scheme->fluid->domain.dimensions) * scheme->units.length *
           scheme->units.speed;
}

double scheme_longest_side(const Scheme *scheme) {
    return fmax(fmax(scheme->size[0], scheme->size[1]), scheme->size[2]);
}

double scheme_time_before(const Scheme *scheme, size_t output) {
    const Timeline *time = &scheme->fluid->model->time;
    return output == 0 ? time->start : time->outputs[output - 1];
}

// Rounding must not add a step to some of several equal intervals.
uint64_t scheme_steps_to(const Scheme *scheme, size_t output) {
    double interval =
        scheme->fluid->model->time.outputs[output] - scheme_time_before(scheme, output);
    return (uint64_t)ceil(interval / scheme->longest_step * (1 - 1e-9));
}

double scheme_to_device(const Scheme *scheme, int axis, double coordinate) {
    return (coordinate - scheme->origin[axis]) / scheme->units.length;
}

double scheme_to_model(const Scheme *scheme, int axis, double coordinate) {
    return scheme->origin[axis] + coordinate * scheme->units.length;
}

double scheme_excess(const Scheme *scheme, double pressure) {
    double load = fmax(-1, TAIT_EXPONENT * pressure / scheme->units.pressure);
    return expm1(log1p(load) / TAIT_EXPONENT);
}

double scheme_pressure(const Scheme *scheme, double excess) {
    return scheme->units.pressure * expm1(TAIT_EXPONENT * log1p(excess)) / TAIT_EXPONENT;
}
