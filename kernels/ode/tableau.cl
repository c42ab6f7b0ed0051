// The numbers of Dormand and Prince's method, and its tolerance. Compiled as C too.

// The error that a step may make, as a share of each count plus NEGLIGIBLE. That is far below one
// individual because an infection can come back from a deep trough.
#define TOLERANCE BY_PRECISION(1e-9, 1e-5f)
#define NEGLIGIBLE BY_PRECISION(1e-15, 1e-10f)
// A continuous state that is smaller than this is taken to be 0.
#define NEGLIGIBLE_STATE (1000 * TOLERANCE * NEGLIGIBLE)

#define OVER(a, b) ((real)(a) / (real)(b))
// clang-format off
CONSTANT real stage_times[STAGES] = {0, OVER(1, 5), OVER(3, 10), OVER(4, 5), OVER(8, 9), 1, 1};
// The last row gives the step's result.
CONSTANT real stage_weights[STAGES][STAGES] = {
    {0},
    {OVER(1, 5)},
    {OVER(3, 40), OVER(9, 40)},
    {OVER(44, 45), OVER(-56, 15), OVER(32, 9)},
    {OVER(19372, 6561), OVER(-25360, 2187), OVER(64448, 6561), OVER(-212, 729)},
    {OVER(9017, 3168), OVER(-355, 33), OVER(46732, 5247), OVER(49, 176), OVER(-5103, 18656)},
    {OVER(35, 384), 0, OVER(500, 1113), OVER(125, 192), OVER(-2187, 6784), OVER(11, 84)},
};
// The result less that of order 4.
CONSTANT real error_weights[STAGES] = {
    OVER(71, 57600), 0, OVER(-71, 16695), OVER(71, 1920), OVER(-17253, 339200), OVER(22, 525),
    OVER(-1, 40)};
CONSTANT real path_weights[STAGES] = {
    OVER(-12715105075, 11282082432), 0, OVER(87487479700, 32700410799),
    OVER(-10690763975, 1880347072), OVER(701980252875, 199316789632), OVER(-1453857185, 822651844),
    OVER(69997945, 29380423)};
// clang-format on
