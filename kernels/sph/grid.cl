// The box of cells in which neighbours are sought. Compiled as C too, where Scalar is double.

enum { NO_PARTICLE = 0x7fffffff }; // the id of a particle that the next sort drops

typedef enum { SIDE_WALL, SIDE_SLIP, SIDE_OPEN, SIDE_PERIODIC } SideKind;

// The box starts at the origin. Cells are numbered with x fastest.
typedef struct {
    Scalar size[3];
    Scalar cells[3];
    Scalar cell_size[3], cells_per_length[3];
    Scalar periodic[3]; // 0 or 1
    Scalar margin;      // that a search adds to its radius, for rounding
} CellGrid;
