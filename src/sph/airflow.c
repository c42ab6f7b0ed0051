#include "sph/airflow.h"

#include <math.h>

#include "sph/seed.h"

// How far the vents have opened: from 0 at the start to 1.
static double opening_at(const Scheme *scheme, double time) {
    return fmin(1, (time - scheme->fluid->model->time.start) / scheme->opening_time);
}

// The layers of the lattice that have come through an inlet by a time.
static double layers_by(const Scheme *scheme, const Duct *duct, double time) {
    double opening = opening_at(scheme, time), elapsed = time - scheme->fluid->model->time.start;
    double at_full_speed = opening * (elapsed - opening * scheme->opening_time / 2);
    return fmax(0, duct->speed) * at_full_speed / scheme->lattice.pitch[duct->vent->axis];
}

size_t airflow_spare_slots(const Scheme *scheme) {
    const Lattice *lattice = &scheme->lattice;
    return lattice->duct_count > 0 ? lattice->duct_count + lattice->fluid_count / 8 : 0;
}

bool airflow_check(const Scheme *scheme, Error *error) {
    const Fluid *fluid = scheme->fluid;
    double end = fluid->model->time.outputs[fluid->model->time.count - 1];
    double ids = (double)(scheme->lattice.fluid_count + airflow_spare_slots(scheme));
    for (size_t i = 0; i < fluid->vents.count; i++) {
        const Duct *duct = &scheme->lattice.ducts[i];
        ids += (layers_by(scheme, duct, end) + 1) * (double)duct->columns;
    }
    if (ids < NO_PARTICLE) {
        return true;
    }
    error_record(error, STATUS_INPUT, fluid->spacing_place,
                 "too many particles: %.2g would pass through the vents, and the limit is %.2g",
                 ids, (double)NO_PARTICLE);
    return error_hint(error, "shorten the run, or make 'spacing' larger");
}

static DuctBox box_of(const Scheme *scheme, const Duct *duct) {
    const Lattice *lattice = &scheme->lattice;
    DuctBox box = {0};
    for (int k = 0; k < scheme->fluid->domain.dimensions; k++) {
        box.min[k] = (double)(lattice->layers[k][0] + duct->first[k]) * scheme->physics.pitch[k];
        box.max[k] = (double)(lattice->layers[k][0] + duct->end[k]) * scheme->physics.pitch[k];
    }
    box.velocity[duct->vent->axis] = (duct->vent->end ? -1 : 1) * duct->speed / scheme->units.speed;
    return box;
}

// The newcomers stand at the very back of the duct.
static Buffer *upload_layer(Arena *arena, const Airflow *airflow, const Duct *duct) {
    const Scheme *scheme = airflow->scheme;
    int axis = duct->vent->axis;
    Newcomer *layer = ARENA_NEW(arena, Newcomer, duct->columns), *next = layer;
    int64_t depth = scheme->lattice.layers[axis][duct->vent->end] - 1;
    for (Sites site = sites_of_duct_layer(&scheme->lattice, duct, depth); sites_next(&site);
         next++) {
        for (int k = 0; k < scheme->fluid->domain.dimensions; k++) {
            next->position[k] = scheme_to_device(scheme, k, site.position[k]);
        }
        next->position[axis] = duct->vent->end ? scheme->size[axis] : 0;
        next->excess = scheme_excess(scheme, seed_in_duct(&site).pressure);
    }
    return sph_upload(airflow->fluid->program, layer, duct->columns * SCALARS_IN(Newcomer));
}

Airflow airflow_create(Arena *arena, const Scheme *scheme, Cloud *fluid, Buffer *fault) {
    size_t count = scheme->fluid->vents.count;
    Airflow airflow = {.scheme = scheme,
                       .fluid = fluid,
                       .inlets = ARENA_NEW(arena, Inlet, count),
                       .next_id = scheme->lattice.fluid_count + scheme->lattice.duct_count,
                       .fault = fault};
    DuctBox *boxes = ARENA_NEW(arena, DuctBox, count);
    for (size_t i = 0; i < count; i++) {
        const Duct *duct = &scheme->lattice.ducts[i];
        boxes[i] = box_of(scheme, duct);
        airflow.inlets[i].layer = duct->speed > 0 ? upload_layer(arena, &airflow, duct) : NULL;
    }
    airflow.ducts = sph_upload(fluid->program, boxes, count * SCALARS_IN(DuctBox));
    airflow.drive = sph_kernel(fluid->program, "vents_drive");
    airflow.feed = sph_kernel(fluid->program, "vents_feed");
    return airflow;
}

void airflow_queue_feed(Airflow *airflow, const StepBatch *batch, uint32_t number) {
    const Scheme *scheme = airflow->scheme;
    const Cloud *fluid = airflow->fluid;
    SphProgram *program = fluid->program;
    double time = batch_time(batch, number + 1);
    uint32_t fed = 0;
    for (uint32_t i = 0; i < scheme->fluid->vents.count; i++) {
        const Duct *duct = &scheme->lattice.ducts[i];
        Inlet *inlet = &airflow->inlets[i];
        double advance = layers_by(scheme, duct, time) - (double)inlet->layers_fed - 0.5;
        if (advance <= 0) {
            continue;
        }
        sph_launch(program, airflow->feed, duct->columns,
                   ARGUMENTS(argument_buffer(fluid->grid), CLOUD_ARGUMENTS(*fluid),
                             argument_buffer(fluid->ids),
                             argument_uint((uint32_t)fluid->shape.slots),
                             argument_int(fluid->shape.fields), argument_buffer(airflow->ducts),
                             argument_uint(i), sph_scalar(program, opening_at(scheme, time)),
                             sph_scalar(program, advance * scheme->physics.pitch[duct->vent->axis]),
                             argument_buffer(inlet->layer), argument_uint((uint32_t)duct->columns),
                             argument_uint(fed), argument_uint((uint32_t)airflow->next_id),
                             argument_uint(number), argument_buffer(airflow->fault)));
        inlet->layers_fed++;
        fed += (uint32_t)duct->columns;
        airflow->next_id += duct->columns;
    }
}

// The speed is for the middle of the next step.
void airflow_queue_drive(Airflow *airflow, const StepBatch *batch, uint32_t number) {
    const Cloud *fluid = airflow->fluid;
    size_t count = airflow->scheme->fluid->vents.count;
    double opening = opening_at(airflow->scheme, batch_time(batch, number + 1.5));
    sph_launch(fluid->program, airflow->drive, count > 0 ? fluid->shape.slots : 0,
               ARGUMENTS(argument_buffer(fluid->grid), CLOUD_ARGUMENTS(*fluid),
                         argument_buffer(airflow->ducts), argument_uint((uint32_t)count),
                         sph_scalar(fluid->program, opening)));
}
