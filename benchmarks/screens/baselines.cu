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
