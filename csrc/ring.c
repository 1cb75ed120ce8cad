#include "ring.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "cpu/threads.h"
#include "loop.h"

enum { WORKERS = 12, TASK_BYTES = 64 << 10 };
enum { SMALLEST_MOVE = 512 << 10, MOVES = 16 }; /* uploads; the bus idles between copies */
enum { SMALLEST_CHUNK = 2 << 20, CHUNKS = 4 };  /* downloads; each must repay waking threads */
enum { CACHE_LINE = 64, PAGE = 4096 };

/* A chunk is several whole rows, or one piece of a long row. */
typedef struct {
    const gw_ring *ring;
    const gw_pitched *rows;
    const gw_loop *host;
    int64_t row_count, rows_per_chunk, pieces_per_row, piece_bytes, chunk_count;
    int64_t least_move; /* bytes */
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
    part.staged = job->ring->slots + (int64_t)part.slot * GW_SLOT_BYTES;
    return part;
}

/* Non-temporal stores, which bypass the caches, halve the time of an upload of a few megabytes. */
static void copy_for_gpu(char *to, const char *from, int64_t bytes) {
    int64_t done = 0;
#ifdef __SSE2__
    done = GW_MIN((int64_t)(-(uintptr_t)to % CACHE_LINE), bytes);
    memcpy(to, from, (size_t)done);
    for (; done + CACHE_LINE <= bytes; done += CACHE_LINE) {
        __builtin_prefetch(gw_offset(from, done + PAGE)); /* hardware prefetch stops at a page */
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

static int64_t tasks_in(const chunk *part) {
    return GW_CEIL_DIV(part->count * part->width, TASK_BYTES);
}

static void stage_task(chunk *part, int64_t task, gw_row_function *visit) {
    int64_t per_task = TASK_BYTES / part->host->operand[0].dtype.size;
    int64_t begin = part->begin + task * per_task;
    gw_for_each_row(part->host, begin, GW_MIN(begin + per_task, part->end), visit, part);
}

/* The caller sends the start of a chunk while the rest is still being packed. */
typedef struct {
    const transfer *job;
    chunk part;
    pthread_t caller;
    atomic_bool is_packed[GW_SLOT_BYTES / TASK_BYTES];
    int64_t packed_tasks, sent_bytes; /* counted from the start; only the caller writes them */
    gw_status status;
} sending;

/* Queues the copy of the chunk up to `bytes`: in whole rows, unless it has only one. */
static gw_status send_up_to(sending *state, int64_t bytes, int slot) {
    const chunk *part = &state->part;
    int64_t sent = state->sent_bytes, pitch = state->job->rows->pitch;
    gw_row_move up = {.to_pitch = pitch, .from = part->staged + sent, .from_pitch = part->width};
    up.to = part->remote + sent / part->width * pitch + sent % part->width;
    up.width = part->count > 1 ? part->width : bytes - sent;
    up.count = (bytes - sent) / up.width;
    state->sent_bytes += up.count * up.width;
    const gw_ring *ring = state->job->ring;
    up.order = ring->order;
    return up.count > 0 ? ring->backend->move_rows(ring->device, &up, slot) : gw_success();
}

static void pack_and_send(void *context, int64_t task) {
    sending *state = context;
    stage_task(&state->part, task, pack_row);
    state->is_packed[task] = true;
    if (!pthread_equal(pthread_self(), state->caller) || state->status.code != GW_OK)
        return;
    /* The last task's bytes are left for the final copy, which wait_for_slot waits for. */
    while (state->packed_tasks < tasks_in(&state->part) - 1 &&
           state->is_packed[state->packed_tasks])
        state->packed_tasks++;
    int64_t bytes = state->packed_tasks * TASK_BYTES;
    if (bytes - state->sent_bytes >= state->job->least_move)
        state->status = send_up_to(state, bytes, GW_NO_SLOT);
}

static gw_status send(const transfer *job) {
    for (int64_t number = 0; number < job->chunk_count; number++) {
        sending state = {.job = job, .part = chunk_of(job, number), .caller = pthread_self()};
        GW_TRY(job->ring->backend->wait_for_slot(job->ring->device, state.part.slot));
        gw_parallel_for(tasks_in(&state.part), WORKERS, pack_and_send, &state);
        GW_TRY(state.status);
        GW_TRY(send_up_to(&state, state.part.count * state.part.width, state.part.slot));
    }
    return gw_success();
}

static void unpack(void *part, int64_t task) {
    stage_task(part, task, unpack_row);
}

static gw_status receive(const transfer *job) {
    const gw_ring *ring = job->ring;
    for (int64_t number = 0, asked = 0; number < job->chunk_count; number++) {
        for (; asked < GW_MIN(number + GW_RING_SLOTS, job->chunk_count); asked++) {
            chunk next = chunk_of(job, asked);
            gw_row_move down = {next.staged, next.width, next.remote, job->rows->pitch,
                                next.width,  next.count, GW_IN_ORDER};
            GW_TRY(ring->backend->move_rows(ring->device, &down, next.slot));
        }
        chunk part = chunk_of(job, number);
        GW_TRY(ring->backend->wait_for_slot(ring->device, part.slot));
        gw_parallel_for(tasks_in(&part), WORKERS, unpack, &part);
    }
    return gw_success();
}

gw_status gw_ring_transfer(const gw_ring *ring, const gw_pitched *rows, const gw_loop *host,
                           bool upload) {
    int size = host->operand[0].dtype.size;
    int64_t bytes = host->size * size;
    /* In a download, unpacking and copying overlap only from one chunk to the next. */
    int64_t chunk_bytes = GW_MIN(GW_MAX(bytes / CHUNKS + size, SMALLEST_CHUNK), GW_SLOT_BYTES);
    if (upload)
        chunk_bytes = GW_SLOT_BYTES;

    transfer job = {.ring = ring, .rows = rows, .host = host, .row_count = bytes / rows->width};
    job.piece_bytes = GW_MIN(rows->width, chunk_bytes / size * size);
    job.pieces_per_row = GW_CEIL_DIV(rows->width, job.piece_bytes);
    job.rows_per_chunk = GW_MAX(chunk_bytes / rows->width, 1);
    job.chunk_count = GW_CEIL_DIV(job.row_count, job.rows_per_chunk) * job.pieces_per_row;
    job.least_move = GW_MAX(bytes / MOVES, SMALLEST_MOVE);
    return upload ? send(&job) : receive(&job);
}
