/* The screen sum as a careful user writes it: a thread for each pixel, and three components.
 * sincospi spares it the slow argument reduction that sincos needs for phases this large. */
extern "C" __global__ void plain_screen(const double4 *__restrict__ sources,
                                        const double2 *__restrict__ field,
                                        const double3 *__restrict__ pixels, double2 *out,
                                        int source_count, int pixel_count, double wavelength) {
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    if (t >= pixel_count)
        return;
    double3 pixel = pixels[t];
    double2 sums[3] = {};
    double half_turns = 2 / wavelength;
    for (int s = 0; s < source_count; s++) {
        double4 source = sources[s]; /* w is the optical path up to the source */
        double dx = pixel.x - source.x, dy = pixel.y - source.y, dz = pixel.z - source.z;
        double d = sqrt(dx * dx + dy * dy + dz * dz) + source.w;
        double re, im, amplitude = 1 / d;
        sincospi(half_turns * d, &im, &re);
        re *= amplitude;
        im *= amplitude;
        for (int c = 0; c < 3; c++) {
            double2 value = field[c * source_count + s];
            sums[c].x = sums[c].x + value.x * re - value.y * im;
            sums[c].y = sums[c].y + value.x * im + value.y * re;
        }
    }
    for (int c = 0; c < 3; c++)
        out[c * pixel_count + t] = sums[c];
}

/* An expert's: blocks of 128 threads share tiles of sources, a reciprocal root replaces the root,
 * and the sources are split over gridDim.y, so that a small screen fills the GPU too.
 * out starts at zero, and both counts are multiples of 128. */
extern "C" __global__ void tiled_screen(const double4 *__restrict__ sources,
                                        const double2 *__restrict__ field,
                                        const double3 *__restrict__ pixels, double2 *out,
                                        int source_count, int pixel_count, double wavelength) {
    __shared__ double4 points[128];
    __shared__ double2 values[3][128];
    int t = blockIdx.x * 128 + threadIdx.x;
    double3 pixel = pixels[t];
    double2 sums[3] = {};
    double half_turns = 2 / wavelength;
    for (int first = blockIdx.y * 128; first < source_count; first += gridDim.y * 128) {
        __syncthreads();
        points[threadIdx.x] = sources[first + threadIdx.x];
        for (int c = 0; c < 3; c++)
            values[c][threadIdx.x] = field[c * source_count + first + threadIdx.x];
        __syncthreads();
#pragma unroll 4
        for (int s = 0; s < 128; s++) {
            double4 source = points[s];
            double dx = pixel.x - source.x, dy = pixel.y - source.y, dz = pixel.z - source.z;
            double square = dx * dx + dy * dy + dz * dz;
            double d = square * rsqrt(square) + source.w;
            double re, im, amplitude = __drcp_rn(d);
            sincospi(half_turns * d, &im, &re);
            re *= amplitude;
            im *= amplitude;
            for (int c = 0; c < 3; c++) {
                double2 value = values[c][s];
                sums[c].x = sums[c].x + value.x * re - value.y * im;
                sums[c].y = sums[c].y + value.x * im + value.y * re;
            }
        }
    }
    for (int c = 0; c < 3; c++) {
        atomicAdd(&out[c * pixel_count + t].x, sums[c].x);
        atomicAdd(&out[c * pixel_count + t].y, sums[c].y);
    }
}
