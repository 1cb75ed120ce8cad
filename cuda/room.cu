/* Checks for free memory before code is loaded. CUDA and its libraries load each kernel at its
 * first use, and a load that runs out of memory can fail for good: cuBLAS then refuses every later
 * product. So no load is begun without room to spare. */
#include "backend.cuh"

enum { REMEMBERED_BITS = 10 };
static uint64_t used_before[GW_MAX_DEVICES][1 << REMEMBERED_BITS];

/* A hash table of the code that is loaded already. A collision only costs another check. */
static uint64_t *slot_of(int device, uint64_t use) {
    return &used_before[device][gw_mix(0, use) >> (64 - REMEMBERED_BITS)];
}

gw_status gw_require_room(size_t bytes) {
    size_t free, total;
    CUDA_TRY(cudaMemGetInfo(&free, &total));
    if (free >= bytes)
        return gw_success();
    void *block; /* a GPU that shares the host's memory can get more than it calls free */
    gw_status status = gw_cuda_status(cudaMalloc(&block, bytes));
    if (status.code == GW_NO_MEMORY)
        return gw_failure(GW_NO_ROOM,
                          "the GPU's memory is too full to load the code for this work");
    return status.code == GW_OK ? gw_cuda_status(cudaFree(block)) : status;
}

gw_status gw_room_for_use(int device, uint64_t use) {
    if (*slot_of(device, use) != use) {
        GW_TRY(gw_require_room(GW_CODE_ROOM));
        *slot_of(device, use) = use;
    }
    return gw_success();
}

void gw_forget_use(int device, uint64_t use) {
    *slot_of(device, use) = 0;
}

/* On a full GPU, cuFFT and cuBLAS fail with codes that do not say so. */
bool gw_is_full(void) {
    return gw_require_room(GW_CODE_ROOM).code == GW_NO_ROOM;
}
