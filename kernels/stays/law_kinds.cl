// The laws of a stay's length, with their arguments. Compiled as C too.
typedef enum {
    STAY_GAMMA,     // shape, scale
    STAY_LOGNORMAL, // meanlog, sdlog
    STAY_WEIBULL,   // shape, scale
    STAY_UNIFORM,   // lo, hi
    STAY_TABLE,     // a length and its probability, for each row; a fixed stay has one row
} StayLaw;
