/* Asynchronous 2-D copies between pinned host memory and the GPU. csrc/ring.c drives them. */
#include "backend.cuh"

static struct {
    cudaEvent_t slot_moved[GW_RING_SLOTS], computed;
    cudaStream_t ahead, behind; /* for the moves that overlap kernels; see gw_order */
    bool is_behind;             /* whether that stream may have work */
} transfers[GW_MAX_DEVICES];

static gw_status open_event(cudaEvent_t *event) {
    return gw_cuda_status(*event ? cudaSuccess
                                 : cudaEventCreateWithFlags(event, cudaEventDisableTiming));
}

gw_status gw_cuda_open_transfers(int device) {
    for (int slot = 0; slot < GW_RING_SLOTS; slot++)
        GW_TRY(open_event(&transfers[device].slot_moved[slot]));
    GW_TRY(open_event(&transfers[device].computed));
    GW_TRY(gw_open_stream(&transfers[device].ahead));
    return gw_open_stream(&transfers[device].behind);
}

gw_status gw_cuda_move_rows(int device, const gw_row_move *move, int slot) {
    auto *own = &transfers[device];
    cudaStream_t kernels;
    GW_TRY(gw_enter(device, &kernels));
    cudaStream_t stream = move->order == GW_AHEAD    ? own->ahead
                          : move->order == GW_BEHIND ? own->behind
                                                     : kernels;
    if (move->order == GW_BEHIND) {
        CUDA_TRY(cudaEventRecord(own->computed, kernels));
        CUDA_TRY(cudaStreamWaitEvent(stream, own->computed));
        own->is_behind = true;
    }
    if (move->count == 1) /* a single row may be wider than the largest pitch */
        CUDA_TRY(cudaMemcpyAsync(move->to, move->from, move->width, cudaMemcpyDefault, stream));
    else
        CUDA_TRY(cudaMemcpy2DAsync(move->to, move->to_pitch, move->from, move->from_pitch,
                                   move->width, move->count, cudaMemcpyDefault, stream));
    if (slot == GW_NO_SLOT)
        return gw_success();
    CUDA_TRY(cudaEventRecord(own->slot_moved[slot], stream));
    if (move->order == GW_AHEAD)
        CUDA_TRY(cudaStreamWaitEvent(kernels, own->slot_moved[slot]));
    return gw_success();
}

gw_status gw_cuda_wait_for_slot(int device, int slot) {
    CUDA_TRY(cudaSetDevice(device));
    return gw_cuda_status(cudaEventSynchronize(transfers[device].slot_moved[slot]));
}

gw_status gw_cuda_finish_transfers(int device) {
    if (transfers[device].is_behind)
        CUDA_TRY(cudaStreamSynchronize(transfers[device].behind));
    transfers[device].is_behind = false;
    return gw_success();
}
