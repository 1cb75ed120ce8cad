/* 8 * steps independent fused multiply-adds in each thread. */
extern "C" __global__ void multiply_adds(double *out, double factor, int steps) {
    double values[8];
    for (int i = 0; i < 8; i++)
        values[i] = threadIdx.x + i;
#pragma unroll 16
    for (int step = 0; step < steps; step++)
        for (int i = 0; i < 8; i++)
            values[i] = values[i] * factor + 0.5;
    for (int i = 0; i < 8; i++)
        out[blockIdx.x * blockDim.x + threadIdx.x] += values[i];
}
