// The `sir` workload as one would write it by hand in CUDA: a thread for each replica, cuRAND's
// Philox, doubles, and the counts stored at each output, with no reduction.
// Usage: plain_sir REPLICAS. Prints the events, the seconds and the mean final size.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <curand_kernel.h>

constexpr int OUTPUTS = 161;

__global__ void simulate(int replicas, int *paths, unsigned long long *totals) {
    const int replica = blockIdx.x * blockDim.x + threadIdx.x;
    if (replica >= replicas) {
        return;
    }
    curandStatePhilox4_32_10_t state;
    curand_init(1, replica, 0, &state);
    int s = 9990, i = 10, events = 0;
    double t = 0;
    for (int output = 0;; events++) {
        const double2 u = curand_uniform2_double(&state);
        const double infection = 0.3 / 10000 * s * i, total = infection + 0.1 * i;
        t -= log(u.x) / total;
        for (; output < OUTPUTS && output < t; output++) {
            int *row = paths + 3L * output * replicas + replica;
            row[0] = s;
            row[replicas] = i;
            row[2 * replicas] = 10000 - s - i;
        }
        if (output == OUTPUTS) {
            break;
        }
        const int infected = u.y * total <= infection;
        s -= infected;
        i += 2 * infected - 1;
    }
    atomicAdd(&totals[0], (unsigned long long)events);
    atomicAdd(&totals[1], (unsigned long long)(10000 - s - i));
}

int main(int argc, char **argv) {
    const int replicas = argc > 1 ? atoi(argv[1]) : 1;
    int *paths;
    unsigned long long *totals, sums[2];
    cudaMalloc(&paths, sizeof(int) * 3 * OUTPUTS * replicas);
    cudaMalloc(&totals, sizeof sums);
    simulate<<<1, 1>>>(1, paths, totals); // loads the code
    cudaMemset(totals, 0, sizeof sums);
    cudaDeviceSynchronize();
    const auto started = std::chrono::steady_clock::now();
    simulate<<<(replicas + 127) / 128, 128>>>(replicas, paths, totals);
    if (cudaMemcpy(sums, totals, sizeof sums, cudaMemcpyDeviceToHost) != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(cudaGetLastError()));
        return 3;
    }
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - started;
    printf("%llu %.6f %.6f\n", sums[0], seconds.count(), double(sums[1]) / replicas);
}
