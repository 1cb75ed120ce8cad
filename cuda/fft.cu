/* Transforms by cuFFT. */
#include <cufft.h>

#include "backend.cuh"
#include "library.cuh"

#define CUFFT_FUNCTIONS(X)                                                                         \
    X(cufftGetProperty)                                                                            \
    X(cufftCreate)                                                                                 \
    X(cufftDestroy)                                                                                \
    X(cufftSetAutoAllocation)                                                                      \
    X(cufftMakePlanMany64)                                                                         \
    X(cufftSetStream)                                                                              \
    X(cufftSetWorkArea)                                                                            \
    X(cufftExecR2C)                                                                                \
    X(cufftExecC2R)                                                                                \
    X(cufftExecC2C)                                                                                \
    X(cufftExecD2Z)                                                                                \
    X(cufftExecZ2D)                                                                                \
    X(cufftExecZ2Z)

static struct { CUFFT_FUNCTIONS(DECLARE_FUNCTION) } library;

static gw_status cufft_status(cufftResult result) {
    if (result == CUFFT_SUCCESS)
        return gw_success();
    CUDA_TRY(cudaDeviceSynchronize()); /* an earlier kernel's fault is the likelier cause */
    if (result == CUFFT_ALLOC_FAILED || gw_is_full())
        return gw_failure(GW_NO_MEMORY, "cuFFT ran out of GPU memory");
    switch (result) {
    case CUFFT_INTERNAL_ERROR:
        return gw_failure(GW_NO_MEMORY, "cuFFT failed internally, as it does when memory is short");
    case CUFFT_INVALID_SIZE:
        return gw_failure(GW_NO_MEMORY, "this transform is too large for cuFFT");
    default:
        return gw_failure(GW_DEVICE_ERROR, "cuFFT could not do this transform");
    }
}
#define CUFFT_TRY(call) GW_TRY(cufft_status(library.call))

gw_status gw_cuda_load_fft(const char *path) {
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    bool found = handle != NULL;
    CUFFT_FUNCTIONS(LOAD_FUNCTION)
    int major = 0;
    if (!found || library.cufftGetProperty(MAJOR_VERSION, &major) != CUFFT_SUCCESS ||
        major != CUFFT_VER_MAJOR)
        return gw_failure(GW_DEVICE_ERROR,
                          "this build needs libcufft.so." TEXT_OF(CUFFT_VER_MAJOR));
    return gw_success();
}

static gw_status make_plan(cufftHandle plan, const gw_fft_shape *shape, cudaStream_t stream,
                           size_t *work_bytes) {
    bool real = shape->kind == GW_FFT_REAL, real_inverse = shape->kind == GW_FFT_REAL_INVERSE;
    long long lengths[GW_MAX_FFT_AXES], in[GW_MAX_FFT_AXES], out[GW_MAX_FFT_AXES];
    long long in_size = 1, out_size = 1, stride = shape->columns ? shape->batch : 1;
    for (int axis = 0; axis < shape->axes; axis++) {
        long long length = lengths[axis] = shape->lengths[axis];
        long long bins = axis == shape->axes - 1 ? length / 2 + 1 : length;
        in_size *= in[axis] = real_inverse ? bins : length;
        out_size *= out[axis] = real ? bins : length;
    }
    cufftType type = real ? CUFFT_D2Z : real_inverse ? CUFFT_Z2D : CUFFT_Z2Z;
    if (shape->is_single)
        type = real ? CUFFT_R2C : real_inverse ? CUFFT_C2R : CUFFT_C2C;
    CUFFT_TRY(cufftSetAutoAllocation(plan, 0));
    CUFFT_TRY(cufftMakePlanMany64(plan, shape->axes, lengths, in, stride,
                                  shape->columns ? 1 : in_size, out, stride,
                                  shape->columns ? 1 : out_size, type, shape->batch, work_bytes));
    CUFFT_TRY(cufftSetStream(plan, stream));
    /* Planning may return while its tables are still on their way, on the default stream. Ours does
     * not wait for that one, so a transform could start without them. */
    return gw_cuda_status(cudaDeviceSynchronize());
}

static uint64_t use_of(int plan) {
    return gw_mix(1, plan);
}

gw_status gw_cuda_plan_fft(int device, const gw_fft_shape *shape, int *plan, int64_t *work_bytes) {
    cudaStream_t stream;
    GW_TRY(gw_enter(device, &stream));
    GW_TRY(gw_require_room(GW_CODE_ROOM));
    GW_TRY(gw_repeatable(cufft_status(library.cufftCreate(plan))));
    gw_forget_use(device, use_of(*plan)); /* an earlier plan may have had this number */
    size_t bytes = 0;
    gw_status status = make_plan(*plan, shape, stream, &bytes);
    if (status.code != GW_OK)
        library.cufftDestroy(*plan);
    *work_bytes = (int64_t)bytes;
    return gw_repeatable(status);
}

gw_status gw_cuda_run_fft(int device, int plan, gw_fft_kind kind, bool is_single, void *in,
                          void *out, void *work) {
    CUDA_TRY(cudaSetDevice(device));
    GW_TRY(gw_room_for_use(device, use_of(plan)));
    CUFFT_TRY(cufftSetWorkArea(plan, work));
    if (kind == GW_FFT_REAL)
        return cufft_status(is_single ? library.cufftExecR2C(plan, (float *)in, (float2 *)out)
                                      : library.cufftExecD2Z(plan, (double *)in, (double2 *)out));
    if (kind == GW_FFT_REAL_INVERSE)
        return cufft_status(is_single ? library.cufftExecC2R(plan, (float2 *)in, (float *)out)
                                      : library.cufftExecZ2D(plan, (double2 *)in, (double *)out));
    int direction = kind == GW_FFT_COMPLEX ? CUFFT_FORWARD : CUFFT_INVERSE;
    return cufft_status(is_single
                            ? library.cufftExecC2C(plan, (float2 *)in, (float2 *)out, direction)
                            : library.cufftExecZ2Z(plan, (double2 *)in, (double2 *)out, direction));
}

gw_status gw_cuda_destroy_fft(int device, int plan) {
    GW_TRY(gw_cuda_synchronize(device));
    return cufft_status(library.cufftDestroy(plan));
}
