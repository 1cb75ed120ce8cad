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

/* With by_warp, a warp whose particles share a cell adds once. Every warp must then be full. */
template <bool by_warp>
__device__ void deposit(int count, const double *__restrict__ positions, int side, double *out) {
    int p = blockIdx.x * blockDim.x + threadIdx.x;
    if (p >= count)
        return;
    double position[] = {positions[3 * p], positions[3 * p + 1], positions[3 * p + 2]};
#pragma unroll
    for (int c = 0; c < 8; c++) {
        double portion = 1;
        int cell = plain_corner(position, side, c, &portion);
        if (by_warp && __all_sync(~0u, cell == __shfl_sync(~0u, cell, 0))) {
            for (int step = 16; step; step /= 2)
                portion += __shfl_down_sync(~0u, portion, step);
            if (threadIdx.x % 32 == 0)
                atomicAdd(out + cell, portion);
        } else {
            atomicAdd(out + cell, portion);
        }
    }
}

extern "C" __global__ void plain_deposit(int count, const double *__restrict__ positions, int side,
                                         double *out) {
    deposit<false>(count, positions, side, out);
}

extern "C" __global__ void warp_deposit(int count, const double *__restrict__ positions, int side,
                                        double *out) {
    deposit<true>(count, positions, side, out);
}

/* Interpolates a field of three components to a particle. A packed one has four doubles a cell. */
template <bool packed>
__device__ void field_at(const double *position, const double *field, int side, double *sums) {
#pragma unroll
    for (int c = 0; c < 8; c++) {
        double portion = 1;
        int cell = plain_corner(position, side, c, &portion);
        if (packed) {
            double2 pair = ((const double2 *)field)[2 * cell];
            sums[0] += portion * pair.x;
            sums[1] += portion * pair.y;
            sums[2] += portion * field[4 * cell + 2];
        } else {
            for (int k = 0; k < 3; k++)
                sums[k] += portion * field[k * side * side * side + cell];
        }
    }
}

#define GATHER(name, packed)                                                                       \
    extern "C" __global__ void name(int count, const double *__restrict__ positions,               \
                                    const double *__restrict__ field, int side, double *out) {     \
        int p = blockIdx.x * blockDim.x + threadIdx.x;                                             \
        if (p >= count)                                                                            \
            return;                                                                                \
        double sums[3] = {};                                                                       \
        field_at<packed>(positions + 3 * p, field, side, sums);                                    \
        for (int k = 0; k < 3; k++)                                                                \
            out[k * count + p] = sums[k];                                                          \
    }
GATHER(plain_gather, false)
GATHER(packed_gather, true)

/* A gather and a leapfrog step in one, so that the particles' forces are never stored. */
#define PUSH(name, packed)                                                                         \
    extern "C" __global__ void name(int count, const double *__restrict__ positions,               \
                                    const double *__restrict__ velocities,                         \
                                    const double *__restrict__ slopes, int side, double dt,        \
                                    double *new_positions, double *new_velocities) {               \
        int p = blockIdx.x * blockDim.x + threadIdx.x;                                             \
        if (p >= count)                                                                            \
            return;                                                                                \
        double position[] = {positions[3 * p], positions[3 * p + 1], positions[3 * p + 2]};        \
        double slope[3] = {};                                                                      \
        field_at<packed>(position, slopes, side, slope);                                           \
        for (int k = 0; k < 3; k++) {                                                              \
            double velocity = velocities[3 * p + k] - dt * slope[k];                               \
            new_velocities[3 * p + k] = velocity;                                                  \
            new_positions[3 * p + k] = position[k] + dt * velocity;                                \
        }                                                                                          \
    }
PUSH(plain_push, false)
PUSH(packed_push, true)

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
