/* Cloud-in-cell weighting, on side³ cells in the unit box. Returns the index of the c-th of a
 * particle's eight cells, and multiplies *portion by that cell's weight. */
__device__ int plain_corner(const double *position, int side, int c, double *portion) {
    int cell = 0;
    for (int a = 0; a < 3; a++) {
        double t = position[a] * side - 0.5, lower = floor(t);
        int upper = c >> (2 - a) & 1;
        cell = cell * side + min(max((int)lower + upper, 0), side - 1);
        *portion *= upper ? t - lower : 1 - (t - lower);
    }
    return cell;
}

extern "C" __global__ void plain_deposit(int count, const double *__restrict__ positions,
                                         const double *__restrict__ weights, int side,
                                         double *out) {
    int p = blockIdx.x * blockDim.x + threadIdx.x;
    if (p >= count)
        return;
    double position[] = {positions[3 * p], positions[3 * p + 1], positions[3 * p + 2]};
    double weight = weights ? weights[p] : 1;
#pragma unroll
    for (int c = 0; c < 8; c++) {
        double portion = weight;
        int cell = plain_corner(position, side, c, &portion);
        atomicAdd(out + cell, portion);
    }
}

/* Interpolates a field of three components to a particle. */
__device__ void plain_field_at(const double *position, const double *field, int side,
                               double *sums) {
#pragma unroll
    for (int c = 0; c < 8; c++) {
        double portion = 1;
        int cell = plain_corner(position, side, c, &portion);
        for (int k = 0; k < 3; k++)
            sums[k] += portion * field[k * side * side * side + cell];
    }
}

extern "C" __global__ void plain_gather(int count, const double *__restrict__ positions,
                                        const double *__restrict__ field, int side, double *out) {
    int p = blockIdx.x * blockDim.x + threadIdx.x;
    if (p >= count)
        return;
    double sums[3] = {};
    plain_field_at(positions + 3 * p, field, side, sums);
    for (int k = 0; k < 3; k++)
        out[k * count + p] = sums[k];
}

/* A gather and a leapfrog step in one, so that the particles' forces are never stored. */
extern "C" __global__ void gather_and_push(int count, const double *__restrict__ positions,
                                           const double *__restrict__ velocities,
                                           const double *__restrict__ slopes, int side, double dt,
                                           double *new_positions, double *new_velocities) {
    int p = blockIdx.x * blockDim.x + threadIdx.x;
    if (p >= count)
        return;
    double position[] = {positions[3 * p], positions[3 * p + 1], positions[3 * p + 2]};
    double slope[3] = {};
    plain_field_at(position, slopes, side, slope);
    for (int k = 0; k < 3; k++) {
        double velocity = velocities[3 * p + k] - dt * slope[k];
        new_velocities[3 * p + k] = velocity;
        new_positions[3 * p + k] = position[k] + dt * velocity;
    }
}

/* Softened gravity by direct summation, with a thread for each body and the sources tiled through
 * shared memory. w is a body's mass, and count must be a multiple of 256. */
extern "C" __global__ void plain_accelerations(int count, const double4 *__restrict__ bodies,
                                               double softening_square, double3 *out) {
    __shared__ double4 tile[256];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double4 own = bodies[i];
    double3 sum = {};
    for (int first = 0; first < count; first += 256) {
        __syncthreads();
        tile[threadIdx.x] = bodies[first + threadIdx.x];
        __syncthreads();
#pragma unroll 8
        for (int j = 0; j < 256; j++) {
            double dx = tile[j].x - own.x, dy = tile[j].y - own.y, dz = tile[j].z - own.z;
            double inverse = rsqrt(softening_square + dx * dx + dy * dy + dz * dz);
            double strength = tile[j].w * inverse * inverse * inverse;
            sum.x += strength * dx;
            sum.y += strength * dy;
            sum.z += strength * dz;
        }
    }
    out[i] = sum;
}
