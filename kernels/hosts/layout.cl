// What the host program tells the kernels of hosts. Compiled as C too, where Scalar is double.

typedef enum { PLACE_BOX, PLACE_SPHERE, PLACE_CYLINDER, PLACE_POINTS, PLACE_GRID } PlaceKind;

// Hosts are drawn in the box until one falls inside the shape. A sphere's centre is `from`.
typedef struct {
    Scalar min[3], max[3];
    Scalar from[3], to[3], radius;
} Region;

// `table` is where its numbers lie among the series: a Region, the coordinates of points, or the
// running sums of a grid's shares, row by row.
typedef struct {
    int kind, table;
    int first_point;
    int columns, rows;
} Placement;

// A cohort is the hosts that one cell of a replica counts: one stage of one stratum of a
// compartment. The tables have a row for each cell up to the last of these.
typedef struct {
    // A replica's hosts are numbered through the cohorts in which they start.
    int first_host, end_host;
    int first_exit;
    int searches; // whether it needs its neighbours
    int map;      // or -1
    Placement placement;
} CohortRow;

// A host's fields are its coordinates, from the domain's corner, and then its cohort.
#define HOST_FIELDS(dimensions) ((dimensions) + 1)
