/* Device blocks and pinning. Python pools both; giving either back waits for queued work. */
#include "backend.cuh"

gw_status gw_cuda_allocate(int device, int64_t bytes, void **block) {
    CUDA_TRY(cudaSetDevice(device));
    return gw_cuda_status(cudaMalloc(block, (size_t)bytes));
}

gw_status gw_cuda_release(int device, void *block, int64_t bytes) {
    GW_TRY(gw_cuda_synchronize(device));
    return gw_cuda_status(cudaFree(block));
}

gw_status gw_cuda_pin(int device, void *host_block, int64_t bytes) {
    CUDA_TRY(cudaSetDevice(device));
    return gw_cuda_status(cudaHostRegister(host_block, (size_t)bytes, cudaHostRegisterPortable));
}

gw_status gw_cuda_unpin(int device, void *host_block, int64_t bytes) {
    GW_TRY(gw_cuda_synchronize(device));
    return gw_cuda_status(cudaHostUnregister(host_block));
}
