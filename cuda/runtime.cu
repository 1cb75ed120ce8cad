/* Finding devices, their streams, and what errors mean. */
#include <dlfcn.h>
#include <stdio.h>

#include "backend.cuh"

static cudaStream_t streams[GW_MAX_DEVICES];

static const char NO_KERNELS[] =
    "gridwave was built without kernels for this GPU; rebuild with its "
    "compute capability in GRIDWAVE_CUDA_ARCHS, as 87 for 8.7";

/* The driver API's functions: restoring by cudaSetDevice would create a context where none was. */
static int (*get_context)(void **context), (*set_context)(void *context);
/* And the runtime API does not launch a kernel that another library has loaded. */
static int (*launch_kernel)(void *kernel, unsigned, unsigned, unsigned, unsigned, unsigned,
                            unsigned, unsigned shared_bytes, cudaStream_t, void **parameters,
                            void **extra);

static bool find_driver(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    return driver && (get_context = (int (*)(void **))dlsym(driver, "cuCtxGetCurrent")) &&
           (set_context = (int (*)(void *))dlsym(driver, "cuCtxSetCurrent")) &&
           (launch_kernel = (decltype(launch_kernel))dlsym(driver, "cuLaunchKernel"));
}

void *gw_current_context(void) {
    void *context = NULL;
    get_context(&context);
    return context;
}

void gw_restore_context(void *context) {
    if (context != gw_current_context())
        set_context(context);
}

/* After these, every call in the process fails with the same error. */
static bool is_sticky(cudaError_t error) {
    enum { CONTAINED = 226, TENSOR_MEMORY_LEAK = 721 }; /* CUDA 12.0 has no names for them */
    const int sticky[] = {cudaErrorIllegalAddress,
                          cudaErrorMisalignedAddress,
                          cudaErrorInvalidAddressSpace,
                          cudaErrorIllegalInstruction,
                          cudaErrorInvalidPc,
                          cudaErrorHardwareStackError,
                          cudaErrorLaunchFailure,
                          cudaErrorLaunchTimeout,
                          cudaErrorAssert,
                          cudaErrorECCUncorrectable,
                          cudaErrorMpsClientTerminated,
                          cudaErrorExternalDevice,
                          CONTAINED,
                          TENSOR_MEMORY_LEAK};
    for (int code : sticky)
        if (code == error)
            return true;
    return false;
}

gw_status gw_cuda_status(cudaError_t error) {
    if (error == cudaSuccess)
        return gw_success();
    cudaGetLastError(); /* or the next launch would report this error as its own */
    if (error == cudaErrorMemoryAllocation)
        return gw_failure(GW_NO_MEMORY, "out of GPU memory");
    if (is_sticky(error))
        return gw_failure(GW_DEVICE_ERROR, "a GPU kernel in this process failed beyond recovery; "
                                           "restart Python to use the GPU again");
    if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorUnsupportedPtxVersion ||
        error == cudaErrorJitCompilerNotFound || error == cudaErrorJitCompilationDisabled)
        return gw_failure(GW_DEVICE_ERROR, NO_KERNELS);
    return gw_failure(GW_DEVICE_ERROR, cudaGetErrorString(error));
}

gw_status gw_cuda_count(int *devices) {
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0 || !find_driver())
        return gw_failure(GW_DEVICE_ERROR, "no NVIDIA driver is installed");
    cudaError_t error = cudaGetDeviceCount(devices);
    if (error == cudaErrorInsufficientDriver)
        return gw_failure(GW_DEVICE_ERROR, "the NVIDIA driver is older than the CUDA toolkit that "
                                           "built gridwave; update it or build with an older nvcc");
    if (error == cudaErrorInitializationError)
        return gw_failure(GW_DEVICE_ERROR, "CUDA could not start; if this process was forked from "
                                           "one that used CUDA, start it with 'spawn' instead");
    CUDA_TRY(error);
    *devices = GW_MIN(*devices, GW_MAX_DEVICES);
    return gw_success();
}

/* Machine code serves later chips of its own major version, except the integrated ones of Tegra
 * boards. The newest build also has PTX, which serves all later chips. */
static bool has_kernels_for(const cudaDeviceProp *properties) {
    const int built[] = {__CUDA_ARCH_LIST__};
    const int count = sizeof built / sizeof built[0];
    int chip = 100 * properties->major + 10 * properties->minor;
    for (int i = 0; i < count; i++) {
        bool is_kin = built[i] / 100 == properties->major && !properties->integrated;
        if (built[i] == chip || (built[i] < chip && (is_kin || i == count - 1)))
            return true;
    }
    return false;
}

/* At its highest clocks. */
static gw_status find_rates(int device, const cudaDeviceProp *properties, gw_description *rates) {
    int kilohertz, memory_kilohertz, ratio;
    CUDA_TRY(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, device));
    CUDA_TRY(cudaDeviceGetAttribute(&memory_kilohertz, cudaDevAttrMemoryClockRate, device));
    CUDA_TRY(cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, device));
    int lanes = 10 * properties->major + properties->minor <= 80 ? 64 : 128;
    rates->float32_rate = 1e3 * kilohertz * lanes * properties->multiProcessorCount;
    rates->float64_rate = rates->float32_rate / GW_MAX(ratio, 1);
    rates->bandwidth = 2e3 * memory_kilohertz * properties->memoryBusWidth / 8;
    return gw_success();
}

/* Creates no context, which would take memory on a GPU that is only being listed. */
gw_status gw_cuda_describe(int device, gw_description *description) {
    cudaDeviceProp properties;
    CUDA_TRY(cudaGetDeviceProperties(&properties, device));
    if (!has_kernels_for(&properties))
        return gw_failure(GW_DEVICE_ERROR, NO_KERNELS);
    snprintf(description->name, sizeof description->name, "%s", properties.name);
    description->memory = (int64_t)properties.totalGlobalMem;
    description->pair_tile = GW_PAIR_THREADS * GW_PAIR_TARGETS_PER_THREAD;
    description->matrix_components = properties.major == 9 ? GW_MATRIX_COMPONENTS : 0;
    description->multiprocessors = properties.multiProcessorCount;
    description->convolution_run = GW_CUDA_CONVOLUTION_RUN;
    description->line_bytes = (int64_t)properties.sharedMemPerBlockOptin;
    return find_rates(device, &properties, description);
}

gw_status gw_open_stream(cudaStream_t *stream) {
    return gw_cuda_status(*stream ? cudaSuccess
                                  : cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
}

/* On a full GPU it can fail half way, and be called again. */
gw_status gw_cuda_open(int device, void **stream) {
    CUDA_TRY(cudaSetDevice(device));
    GW_TRY(gw_open_stream(&streams[device]));
    *stream = streams[device];
    GW_TRY(gw_cuda_open_extrema(device));
    return gw_cuda_open_transfers(device);
}

gw_status gw_enter(int device, cudaStream_t *stream) {
    *stream = streams[device];
    return gw_cuda_status(cudaSetDevice(device));
}

gw_status gw_cuda_synchronize(int device) {
    cudaStream_t stream;
    GW_TRY(gw_enter(device, &stream));
    GW_TRY(gw_cuda_finish_transfers(device));
    return gw_cuda_status(cudaStreamSynchronize(stream));
}

gw_status gw_cuda_wait_for_others(int device) {
    CUDA_TRY(cudaSetDevice(device));
    return gw_cuda_status(cudaDeviceSynchronize());
}

gw_status gw_cuda_order_streams(int device, void *earlier, void *later) {
    CUDA_TRY(cudaSetDevice(device));
    /* The event would draw our stream into the graph, which would keep the addresses of scratch
     * that the pool goes on to reuse. */
    cudaStreamCaptureStatus capture;
    CUDA_TRY(cudaStreamIsCapturing((cudaStream_t)earlier, &capture));
    if (capture != cudaStreamCaptureStatusNone)
        return gw_failure(GW_DEVICE_ERROR, "gridwave's work cannot be captured in a CUDA graph");

    cudaEvent_t reached;
    CUDA_TRY(cudaEventCreateWithFlags(&reached, cudaEventDisableTiming));
    cudaError_t error = cudaEventRecord(reached, (cudaStream_t)earlier);
    if (error == cudaSuccess)
        error = cudaStreamWaitEvent((cudaStream_t)later, reached, 0);
    cudaEventDestroy(reached); /* CUDA keeps it until it has happened */
    return gw_cuda_status(error);
}

gw_status gw_cuda_run_compiled(int device, void *kernel, int blocks, int threads,
                               void **parameters) {
    cudaStream_t stream;
    GW_TRY(gw_enter(device, &stream));
    GW_TRY(gw_room_for_use(device, (uintptr_t)kernel));
    int error = launch_kernel(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, parameters, NULL);
    return gw_repeatable(gw_cuda_status((cudaError_t)error)); /* both APIs number errors alike */
}
