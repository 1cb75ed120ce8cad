#include "ring.h"

#include "cpu/threads.h"
#include "loop.h"

enum { WORKERS = GW_RING_SLOTS / 2, SMALLEST_CHUNK = 256 << 10 };

typedef struct {
    const gw_ring *ring;
    const gw_pitched *rows;
    const gw_loop *host;
    bool upload;
    int64_t row_count;
    /* A chunk is several whole rows, or one piece of a long row. */
    int64_t rows_per_chunk, pieces_per_row, piece_bytes;
    struct {
        int chunks_done;
        gw_status status;
    } worker[WORKERS];
} transfer;

static void pack_row(const gw_row *row, void *context) {
    char **cursor = context;
    int size = row->loop->operand[0].dtype.size;
    gw_copy_strided(*cursor, size, row->start.at[0], row->step[0], row->count, size);
    *cursor += row->count * size;
}

static void unpack_row(const gw_row *row, void *context) {
    char **cursor = context;
    int size = row->loop->operand[0].dtype.size;
    gw_copy_strided(row->start.at[0], row->step[0], *cursor, size, row->count, size);
    *cursor += row->count * size;
}

static gw_status move_chunk(const transfer *job, int64_t chunk, int slot) {
    const gw_ring *ring = job->ring;
    const gw_pitched *rows = job->rows;
    int64_t first_row = chunk / job->pieces_per_row * job->rows_per_chunk;
    int64_t first_byte = chunk % job->pieces_per_row * job->piece_bytes;
    int64_t count = GW_MIN(job->rows_per_chunk, job->row_count - first_row);
    int64_t width = GW_MIN(job->piece_bytes, rows->width - first_byte);

    int size = job->host->operand[0].dtype.size;
    int64_t begin = (first_row * rows->width + first_byte) / size;
    int64_t end = begin + count * width / size;
    char *staged = ring->slots + slot * ring->slot_bytes;
    char *remote = rows->data + first_row * rows->pitch + first_byte;
    char *cursor = staged;

    if (job->upload) {
        gw_row_move up = {remote, rows->pitch, staged, width, width, count};
        GW_TRY(ring->backend->wait_for_slot(ring->device, slot));
        gw_for_each_row(job->host, begin, end, pack_row, &cursor);
        return ring->backend->move_rows(ring->device, &up, slot);
    }
    gw_row_move down = {staged, width, remote, rows->pitch, width, count};
    GW_TRY(ring->backend->move_rows(ring->device, &down, slot));
    GW_TRY(ring->backend->wait_for_slot(ring->device, slot));
    gw_for_each_row(job->host, begin, end, unpack_row, &cursor);
    return gw_success();
}

static void run_chunk(void *context, int64_t chunk, int worker) {
    transfer *job = context;
    int own_slot = 2 * worker + job->worker[worker].chunks_done++ % 2;
    if (job->worker[worker].status.code == GW_OK)
        job->worker[worker].status =
            move_chunk(job, chunk, (job->ring->first_slot + own_slot) % GW_RING_SLOTS);
}

gw_status gw_ring_transfer(const gw_ring *ring, const gw_pitched *rows, const gw_loop *host,
                           bool upload) {
    int size = host->operand[0].dtype.size;
    int64_t bytes = host->size * size;
    /* Small enough to use every slot, large enough to be worth a call to the driver. */
    int64_t chunk_bytes = GW_MIN(GW_MAX(bytes / GW_RING_SLOTS, SMALLEST_CHUNK), ring->slot_bytes);

    transfer job = {.ring = ring, .rows = rows, .host = host, .upload = upload};
    job.row_count = bytes / rows->width;
    job.piece_bytes = GW_MIN(rows->width, chunk_bytes / size * size);
    job.pieces_per_row = GW_CEIL_DIV(rows->width, job.piece_bytes);
    job.rows_per_chunk = GW_MAX(chunk_bytes / rows->width, 1);

    int64_t chunks = GW_CEIL_DIV(job.row_count, job.rows_per_chunk) * job.pieces_per_row;
    gw_parallel_for(chunks, WORKERS, run_chunk, &job);
    for (int worker = 0; worker < WORKERS; worker++)
        GW_TRY(job.worker[worker].status);
    return gw_success();
}
