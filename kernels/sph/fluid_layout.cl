// What the host and the fluid's kernels agree on. Compiled as C too, where Scalar is double.
//
// The device's units make the particle spacing, the rest density and the speed of sound all 1, so
// single precision serves a capillary as well as a harbour, whatever the unit of time.

// Twice the smoothing length.
#define SMOOTHING_RADIUS(dimensions) ((dimensions) == 2 ? 4 : 3)

// Narrower than the flow's in two dimensions, where that would blur a tracer's finer structure.
#define TRACER_RADIUS ((Scalar)3)

// Each is the number of a field, or of the first of three.
enum {
    FIELD_POSITION = 0,
    FIELD_VELOCITY = 3,
    FIELD_VISCOUS_VELOCITY = 6, // what viscosity acts on: predicted, or for a wall mirrored
    FIELD_MASS = 9,
    FIELD_EXCESS,        // of the density over 1, which keeps the digits that make the pressure
    FIELD_NEXT_EXCESS,   // the sort leaves the fields from here up to FIELD_VOLUME behind
    FIELD_PRESSURE_TERM, // pressure / density^2
    FIELD_NEAR_WALL,     // 0 if the walls need no search in this step
    FIELD_ACCELERATION,
    FIELD_SHIFT = FIELD_ACCELERATION + 3, // the velocity at which the particle is shifted
    FIELD_VOLUME = FIELD_SHIFT + 3,       // from here on, only with tracers
};

// The next field holds what rounding has left over.
#define FIELD_CONCENTRATION(channel) (FIELD_VOLUME + 1 + 2 * (channel))

typedef struct {
    Scalar gravity[3];
    Scalar borne_gravity[3]; // the part that pressure balances: none along a periodic axis
    Scalar viscosity, artificial_viscosity, density_diffusion;
    Scalar shifting_speed; // the most that the stirring can call for
    Scalar least_wall_pressure;
    Scalar pitch[3];                  // of the lattice, which starts at the origin
    Scalar bounds[3][2], sides[3][2]; // by axis, then lower and upper
} Physics;

enum { FAULT_NONE, FAULT_SPEED, FAULT_DENSITY, FAULT_CROWDING, FAULT_KINDS };

// The sums and extremes of one block of particles.
typedef struct {
    Scalar count, mass, kinetic_energy, top_speed;
    Scalar momentum[3], extent_min[3], extent_max[3];
} Totals;

// At one point of a probe.
typedef struct {
    Scalar velocity[3], pressure;
} Reading;

// A vent's way through the wall, and the velocity in it when it is fully open.
typedef struct {
    Scalar min[3], max[3], velocity[3];
} DuctBox;

// A particle that an inlet adds.
typedef struct {
    Scalar position[3], excess;
} Newcomer;

// A tracer's source.
typedef struct {
    Scalar at[3], radius;
} Emitter;

// Amounts of a tracer since the start.
enum { LEDGER_EMITTED, LEDGER_DECAYED, LEDGER_VENTED, LEDGER_ENTRIES };

typedef struct {
    Scalar held, ledger[LEDGER_ENTRIES];
} Balance;
