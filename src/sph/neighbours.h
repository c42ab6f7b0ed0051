// Particles on a device, kept in the order in which kernels/sph/neighbours.cl searches them.
#ifndef EPISIM_SPH_NEIGHBOURS_H
#define EPISIM_SPH_NEIGHBOURS_H

#include "sph/program.h"

#include "sph/grid.cl"

typedef struct {
    int dimensions;
    double size[3]; // a periodic one is more than the radius
    bool periodic[3];
    double radius;
    // Cells to a radius: along x, where a finer cut costs the search nothing, and across it, where
    // it trades fewer candidates for more rows. The order of the particles depends on these.
    int along, across;
    size_t max_cells; // they are made larger if there would be more
} GridRequest;

CellGrid cell_grid_make(const GridRequest *request);

typedef struct {
    size_t slots;               // the most particles there can be; fewer than NO_PARTICLE
    size_t group_size;          // a particle's group is its id over this
    size_t groups;              // fewer than 2^31 cells in all
    int fields;                 // Scalars a particle
    int scratch, after_scratch; // a sort does not keep the fields in this range
} CloudShape;

// Kernels take the members up to `starts`, which a sort may exchange for others.
typedef struct {
    Buffer *grid;
    Buffer *values; // field f of particle i is at f * stride + i
    size_t stride;
    Buffer *ids;    // distinct, or NO_PARTICLE
    Buffer *starts; // the first particle of each cell of each group; then the number of particles

    SphProgram *program;
    CloudShape shape;
    size_t group_cells, block, blocks;
    Buffer *spare_values, *spare_ids, *counts, *sums, *tickets, *listed;
    Kernel *count, *sum_blocks, *scan_blocks, *list, *move;
} Cloud;

// The arguments that CLOUD_PARAMETERS stands for in the kernels.
#define CLOUD_ARGUMENTS(cloud)                                                                     \
    argument_buffer((cloud).values), argument_uint((uint32_t)(cloud).stride),                      \
        argument_buffer((cloud).starts)

// The device memory that a cloud takes, and the most in one buffer.
typedef struct {
    uint64_t total, largest;
} CloudBytes;

CloudBytes cloud_bytes(const CellGrid *grid, CloudShape shape, Precision precision);

// The first `count` slots get the ids 0, 1, ..., and every field is 0. Failures stick to `program`.
Cloud cloud_create(SphProgram *program, const CellGrid *grid, CloudShape shape, size_t count);
void cloud_write(Cloud *cloud, int field, size_t count, const double *values);
void cloud_read(const Cloud *cloud, int field, size_t count, double *values);

// Queues a sort by (group, cell, id), which drops the particles whose id is NO_PARTICLE.
void cloud_sort(Cloud *cloud);
// For a kernel that has written the next fields into `spare_values`.
void cloud_exchange_values(Cloud *cloud);
// The number of particles after the last sort.
size_t cloud_count(const Cloud *cloud);

#endif
