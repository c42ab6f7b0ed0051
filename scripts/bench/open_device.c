// Opens the first OpenCL device of a type, cpu or gpu, and does nothing with it.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <string.h>

enum { MOST_PLATFORMS = 16 };

int main(int argc, char **argv) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    if (argc != 2 || clGetPlatformIDs(MOST_PLATFORMS, platforms, &count) != CL_SUCCESS) {
        return 1;
    }
    const cl_device_type type =
        strcmp(argv[1], "gpu") == 0 ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++) {
        cl_device_id device = NULL;
        if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS) {
            cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
            return !context || !clCreateCommandQueue(context, device, 0, NULL);
        }
    }
    return 1;
}
