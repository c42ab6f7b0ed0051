// A vent is a duct through the wall's layers, full of fluid particles that are moved at its speed.
// Their density follows from the flow like any other's, so they pass the pressure on.

INLINE bool duct_holds(constant DuctBox *duct, Vector position) {
    bool holds = true;
    EACH_AXIS(k) holds &= position.along[k] >= duct->min[k] && position.along[k] <= duct->max[k];
    return holds;
}

// Follows the kick, and undoes it for the particles in a duct. `opening` is from 0 to 1.
kernel void vents_drive(constant CellGrid *grid, CLOUD_PARAMETERS(fluid), constant DuctBox *ducts,
                        uint duct_count, Scalar opening) {
    Cloud fluid = CLOUD(fluid);
    uint i = get_global_id(0);
    if (i >= cloud_count(grid, fluid)) {
        return;
    }
    Vector position = vector_load(fluid, FIELD_POSITION, i);
    for (uint d = 0; d < duct_count; d++) {
        if (!duct_holds(&ducts[d], position)) {
            continue;
        }
        EACH_AXIS(k) {
            field(fluid.fields, FIELD_VELOCITY + k)[i] = opening * ducts[d].velocity[k];
            field(fluid.fields, FIELD_ACCELERATION + k)[i] = 0;
            field(fluid.fields, FIELD_SHIFT + k)[i] = 0;
        }
        field(fluid.fields, FIELD_EXCESS)[i] = field(fluid.fields, FIELD_NEXT_EXCESS)[i];
    }
}

// Follows the drift, and adds a layer of clean particles at the back of an inlet, `advance`
// spacings in. They take the slots from `first_spare` on past the last particle.
kernel void vents_feed(constant CellGrid *grid, CLOUD_PARAMETERS(fluid), global uint *ids,
                       uint slots, int fields, constant DuctBox *ducts, uint duct, Scalar opening,
                       Scalar advance, global const Newcomer *layer, uint count, uint first_spare,
                       uint first_id, uint step_number, global uint *fault) {
    Cloud fluid = CLOUD(fluid);
    uint n = get_global_id(0), i = cloud_count(grid, fluid) + first_spare + n;
    if (n >= count) {
        return;
    }
    if (i >= slots) {
        atomic_min(fault, step_number * FAULT_KINDS + FAULT_CROWDING);
        return;
    }
    for (int number = 0; number < fields; number++) {
        field(fluid.fields, number)[i] = 0;
    }
    EACH_AXIS(k) {
        Scalar velocity = ducts[duct].velocity[k];
        field(fluid.fields, FIELD_POSITION + k)[i] =
            layer[n].position[k] + advance * sign(velocity);
        field(fluid.fields, FIELD_VELOCITY + k)[i] = opening * velocity;
        field(fluid.fields, FIELD_VISCOUS_VELOCITY + k)[i] = opening * velocity;
    }
    field(fluid.fields, FIELD_EXCESS)[i] = layer[n].excess;
    field(fluid.fields, FIELD_MASS)[i] = 1 + layer[n].excess;
    ids[i] = first_id + n;
}
