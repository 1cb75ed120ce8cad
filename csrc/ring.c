#include "ring.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "cpu/threads.h"
#include "loop.h"

enum { WORKERS = 8, TASK_BYTES = 128 << 10, SMALLEST_CHUNK = 2 << 20, CHUNKS = 4 };
enum { CACHE_LINE = 64, PAGE = 4096 };

/* A chunk is several whole rows, or one piece of a long row. */
typedef struct {
    const gw_ring *ring;
    const gw_pitched *rows;
    const gw_loop *host;
    int64_t row_count, rows_per_chunk, pieces_per_row, piece_bytes, chunk_count;
} transfer;

typedef struct {
    const gw_loop *host;
    int64_t begin, end; /* elements */
    char *staged, *remote;
    int64_t width, count;
    int slot;
} chunk;

static chunk chunk_of(const transfer *job, int64_t number) {
    const gw_pitched *rows = job->rows;
    int64_t first_row = number / job->pieces_per_row * job->rows_per_chunk;
    int64_t first_byte = number % job->pieces_per_row * job->piece_bytes;
    int size = job->host->operand[0].dtype.size;

    chunk part = {.host = job->host, .remote = rows->data + first_row * rows->pitch + first_byte};
    part.count = GW_MIN(job->rows_per_chunk, job->row_count - first_row);
    part.width = GW_MIN(job->piece_bytes, rows->width - first_byte);
    part.begin = (first_row * rows->width + first_byte) / size;
    part.end = part.begin + part.count * part.width / size;
    part.slot = (int)((job->ring->first_slot + number) % GW_RING_SLOTS);
    part.staged = job->ring->slots + part.slot * job->ring->slot_bytes;
    return part;
}

/* Stores that bypass the caches halve the time of an upload of a few megabytes. */
static void copy_for_gpu(char *to, const char *from, int64_t bytes) {
    int64_t done = 0;
#ifdef __SSE2__
    done = GW_MIN((int64_t)(-(uintptr_t)to % CACHE_LINE), bytes);
    memcpy(to, from, (size_t)done);
    for (; done + CACHE_LINE <= bytes; done += CACHE_LINE) {
        __builtin_prefetch(gw_offset(from, done + PAGE)); /* the processor's own stops at pages */
        for (int64_t at = done; at < done + CACHE_LINE; at += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + at), _mm_loadu_si128((const __m128i *)(from + at)));
    }
    _mm_sfence();
#endif
    memcpy(to + done, from + done, (size_t)(bytes - done));
}

static void pack_row(const gw_row *row, void *context) {
    const chunk *part = context;
    int size = row->loop->operand[0].dtype.size;
    char *staged = part->staged + (row->first - part->begin) * size;
    if (row->step[0] == size && row->count * size >= PAGE)
        copy_for_gpu(staged, row->start.at[0], row->count * size);
    else
        gw_copy_strided(staged, size, row->start.at[0], row->step[0], row->count, size);
}

static void unpack_row(const gw_row *row, void *context) {
    const chunk *part = context;
    int size = row->loop->operand[0].dtype.size;
    const char *staged = part->staged + (row->first - part->begin) * size;
    gw_copy_strided(row->start.at[0], row->step[0], staged, size, row->count, size);
}

typedef struct {
    chunk part;
    gw_row_function *visit;
    int64_t per_task;
} staging;

static void stage_some(void *context, int64_t task) {
    staging *job = context;
    int64_t begin = job->part.begin + task * job->per_task;
    int64_t end = GW_MIN(begin + job->per_task, job->part.end);
    gw_for_each_row(job->part.host, begin, end, job->visit, &job->part);
}

static void stage(chunk part, gw_row_function *visit) {
    staging job = {part, visit, TASK_BYTES / part.host->operand[0].dtype.size};
    gw_parallel_for(GW_CEIL_DIV(part.end - part.begin, job.per_task), WORKERS, stage_some, &job);
}

static gw_status send(const transfer *job) {
    const gw_ring *ring = job->ring;
    for (int64_t number = 0; number < job->chunk_count; number++) {
        chunk part = chunk_of(job, number);
        gw_row_move up = {part.remote, job->rows->pitch, part.staged,
                          part.width,  part.width,       part.count};
        GW_TRY(ring->backend->wait_for_slot(ring->device, part.slot));
        stage(part, pack_row);
        GW_TRY(ring->backend->move_rows(ring->device, &up, part.slot));
    }
    return gw_success();
}

static gw_status receive(const transfer *job) {
    const gw_ring *ring = job->ring;
    for (int64_t number = 0, asked = 0; number < job->chunk_count; number++) {
        for (; asked < GW_MIN(number + GW_RING_SLOTS, job->chunk_count); asked++) {
            chunk next = chunk_of(job, asked);
            gw_row_move down = {next.staged,      next.width, next.remote,
                                job->rows->pitch, next.width, next.count};
            GW_TRY(ring->backend->move_rows(ring->device, &down, next.slot));
        }
        chunk part = chunk_of(job, number);
        GW_TRY(ring->backend->wait_for_slot(ring->device, part.slot));
        stage(part, unpack_row);
    }
    return gw_success();
}

gw_status gw_ring_transfer(const gw_ring *ring, const gw_pitched *rows, const gw_loop *host,
                           bool upload) {
    int size = host->operand[0].dtype.size;
    int64_t bytes = host->size * size;
    /* Several, so that staging and moving overlap; each worth waking the threads for. */
    int64_t chunk_bytes = GW_MIN(GW_MAX(bytes / CHUNKS + size, SMALLEST_CHUNK), ring->slot_bytes);

    transfer job = {.ring = ring, .rows = rows, .host = host, .row_count = bytes / rows->width};
    job.piece_bytes = GW_MIN(rows->width, chunk_bytes / size * size);
    job.pieces_per_row = GW_CEIL_DIV(rows->width, job.piece_bytes);
    job.rows_per_chunk = GW_MAX(chunk_bytes / rows->width, 1);
    job.chunk_count = GW_CEIL_DIV(job.row_count, job.rows_per_chunk) * job.pieces_per_row;
    return upload ? send(&job) : receive(&job);
}
