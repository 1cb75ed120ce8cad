/* Asynchronous 2-D copies between pinned host memory and the GPU. csrc/ring.c drives them. */
#include "backend.cuh"

static cudaEvent_t slot_moved[GW_MAX_DEVICES][GW_RING_SLOTS];

gw_status gw_cuda_open_slots(int device) {
    for (int slot = 0; slot < GW_RING_SLOTS; slot++)
        if (!slot_moved[device][slot])
            CUDA_TRY(cudaEventCreateWithFlags(&slot_moved[device][slot], cudaEventDisableTiming));
    return gw_success();
}

gw_status gw_cuda_move_rows(int device, const gw_row_move *move, int slot) {
    cudaStream_t stream;
    GW_TRY(gw_enter(device, &stream));
    if (move->count == 1) /* a single row may be wider than the largest pitch */
        CUDA_TRY(cudaMemcpyAsync(move->to, move->from, move->width, cudaMemcpyDefault, stream));
    else
        CUDA_TRY(cudaMemcpy2DAsync(move->to, move->to_pitch, move->from, move->from_pitch,
                                   move->width, move->count, cudaMemcpyDefault, stream));
    if (slot != GW_NO_SLOT)
        CUDA_TRY(cudaEventRecord(slot_moved[device][slot], stream));
    return gw_success();
}

gw_status gw_cuda_wait_for_slot(int device, int slot) {
    CUDA_TRY(cudaSetDevice(device));
    return gw_cuda_status(cudaEventSynchronize(slot_moved[device][slot]));
}
