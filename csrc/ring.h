/* Moves ordinary host memory to or from a device through a ring of pinned buffers.
 * The threads fill or empty one buffer, or slot, while the GPU copies others. Only the calling
 * thread talks to the driver. */
#ifndef GW_RING_H
#define GW_RING_H

#include "gridwave.h"

enum { GW_SLOT_BYTES = 8 << 20 };

typedef struct {
    const gw_backend *backend;
    int device;
    char *slots;    /* GW_RING_SLOTS pinned buffers, end to end */
    int first_slot; /* callers vary it, so that a run of small uploads never waits */
    gw_order order; /* of an upload */
} gw_ring;

/* The device side: rows of `width` contiguous bytes, as many bytes in all as the host side. */
typedef struct {
    char *data;
    int64_t width, pitch;
} gw_pitched;

/* `host` is a loop with one operand. On return it has been read or written, though an upload may
 * still be on its way from the ring. */
gw_status gw_ring_transfer(const gw_ring *ring, const gw_pitched *rows, const gw_loop *host,
                           bool upload);

#endif
