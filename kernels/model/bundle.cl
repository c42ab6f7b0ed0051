// The statements of a tabled routine that have one level, one form and one number of operands.
// Compiled as C too.
typedef struct {
    int form, count;
    int place, length; // of the first statement's operands in the tables, as A(1) to A(length)
    int shift;         // gives the bundles of a level to different members of a team
    int ends_level;
} Bundle;
