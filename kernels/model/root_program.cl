// The programs that root.cl runs. Compiled as C too.

// A program is these three numbers, and then for each instruction its kind, the register that it
// writes, and three that it may read.
enum { ROOT_OPERANDS, ROOT_REGISTERS, ROOT_LENGTH, ROOT_HEADER, ROOT_INSTRUCTION = 5 };

typedef enum {
    ROOT_ADD_PRODUCT, // a + b c
    ROOT_DIVIDE,
    ROOT_SUBTRACT,
    ROOT_EXP,
    ROOT_LOG,
    ROOT_IF,
    ROOT_FLOW,  // the integral of exp(a t) up to t = b
    ROOT_PIVOT, // a must be positive; the program ends with one of these
} RootInstruction;
