/* Copies and casts within a GPU. */
#include "backend.cuh"
#include "formula/elementwise.h"

template <typename Word> __global__ void copy_kernel(GW_PARAMETER gw_loop loop) {
    FOR_EACH_INDEX (index, loop.size) {
        gw_element element = gw_element_at(&loop, index);
        *(Word *)element.at[0] = element.at[1] ? *(const Word *)element.at[1] : Word{};
    }
}

enum { TILE = WARP, TILE_ROWS_AT_ONCE = GW_LOOP_THREADS / TILE };

/* Whether the source runs down the last two axes' columns, and the target along their rows. */
static bool transposes(const gw_loop *loop) {
    int last = loop->ndim - 1, size = loop->operand[0].dtype.size;
    return last > 0 && loop->shape[last] >= TILE && loop->shape[last - 1] >= TILE &&
           loop->operand[0].strides[last] == size && loop->operand[1].data &&
           loop->operand[1].strides[last - 1] == size && loop->operand[1].strides[last] != 0;
}

/* A block turns one tile at a time in shared memory, so that both sides' accesses coalesce. */
template <typename Word>
__global__ void transpose_kernel(GW_PARAMETER gw_loop loop, int64_t tiles) {
    __shared__ Word tile[TILE][TILE + 1];
    const int last = loop.ndim - 1, lane = threadIdx.x % TILE, first = threadIdx.x / TILE;
    const int64_t rows = loop.shape[last - 1], columns = loop.shape[last];
    const int64_t down = GW_CEIL_DIV(rows, TILE), across = GW_CEIL_DIV(columns, TILE);
    for (int64_t number = blockIdx.x; number < tiles; number += gridDim.x) {
        int64_t band = number / across, plane = band / down;
        int64_t top = (band - plane * down) * TILE, left = (number - band * across) * TILE;
        gw_element corner = gw_element_at(&loop, (plane * rows + top) * columns + left);
        GW_UNROLL
        for (int n = 0; n < TILE / TILE_ROWS_AT_ONCE; n++) {
            int column = first + n * TILE_ROWS_AT_ONCE;
            const char *from = corner.at[1] + column * loop.operand[1].strides[last];
            if (left + column < columns && top + lane < rows)
                tile[column][lane] = ((const Word *)from)[lane];
        }
        __syncthreads();
        GW_UNROLL
        for (int n = 0; n < TILE / TILE_ROWS_AT_ONCE; n++) {
            int row = first + n * TILE_ROWS_AT_ONCE;
            char *to = corner.at[0] + row * loop.operand[0].strides[last - 1];
            if (top + row < rows && left + lane < columns)
                ((Word *)to)[lane] = tile[lane][row];
        }
        __syncthreads();
    }
}

template <typename Word> static gw_status copy_words(int device, const gw_loop *loop) {
    if (!transposes(loop))
        return gw_launch_loop(device, copy_kernel<Word>, loop);
    int64_t rows = loop->shape[loop->ndim - 2], columns = loop->shape[loop->ndim - 1];
    int64_t tiles =
        loop->size / (rows * columns) * GW_CEIL_DIV(rows, TILE) * GW_CEIL_DIV(columns, TILE);
    return gw_launch(device, transpose_kernel<Word>, GW_MIN(tiles, (int64_t)GW_LOOP_BLOCKS),
                     GW_LOOP_THREADS, *loop, tiles);
}

__global__ void cast_kernel(GW_PARAMETER gw_loop loop) {
    FOR_EACH_INDEX (index, loop.size)
        gw_cast(gw_element_at(&loop, index), loop.operand[0].dtype, loop.operand[1].dtype);
}

gw_status gw_cuda_copy(int device, const gw_loop *loop) {
    if (!gw_has_one_type(loop))
        return gw_launch_loop(device, cast_kernel, loop);
    int size = loop->operand[0].dtype.size;
    auto copy = size == 16  ? copy_words<uint4>
                : size == 8 ? copy_words<uint64_t>
                : size == 4 ? copy_words<uint32_t>
                : size == 2 ? copy_words<uint16_t>
                            : copy_words<uint8_t>;
    return copy(device, loop);
}
