/* Host blocks. Large ones are private mappings on huge pages, which are quick to touch and to pin;
 * being private, they are not shared with a forked child as cudaHostAlloc's are. */
#include <stdlib.h>
#include <sys/mman.h>

#include "cpu.h"
#include "threads.h"

enum {
    ALIGNMENT = 64, /* a cache line, and what JAX needs to share a block */
    SMALLEST_PAGE = 4 << 10,
    LARGEST_PAGE = 64 << 10, /* of ordinary pages, on any system */
    HUGE_PAGE = 2 << 20,
};

#ifdef __SANITIZE_ADDRESS__ /* ASan guards the ends of heap blocks only */
#define SMALLEST_MAPPING INT64_MAX
#else
#define SMALLEST_MAPPING (256 << 10)
#endif

static size_t whole(int64_t bytes, int64_t unit) {
    return (size_t)(GW_CEIL_DIV(bytes, unit) * unit);
}

/* Maps a huge page too many, then trims both ends so that the block starts on one. */
static void *map_aligned(size_t bytes) {
    char *mapping =
        mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) // NOLINT(performance-no-int-to-ptr)
        return NULL;
    size_t head = -(uintptr_t)mapping % HUGE_PAGE;
    if (head > 0)
        munmap(mapping, head);
    munmap(mapping + head + bytes, HUGE_PAGE - head);
#ifdef MADV_HUGEPAGE
    madvise(mapping + head, bytes, MADV_HUGEPAGE);
#endif
    return mapping + head;
}

gw_status gw_cpu_allocate(int device, int64_t bytes, void **block) {
    if (bytes >= SMALLEST_MAPPING)
        *block = map_aligned(whole(bytes, LARGEST_PAGE));
    else if (posix_memalign(block, ALIGNMENT, (size_t)bytes) != 0)
        *block = NULL;
    return *block ? gw_success() : gw_failure(GW_NO_MEMORY, "out of host memory");
}

gw_status gw_cpu_release(int device, void *block, int64_t bytes) {
    if (bytes < SMALLEST_MAPPING)
        free(block);
    else
        munmap(block, whole(bytes, LARGEST_PAGE));
    return gw_success();
}

typedef struct {
    char *data;
    int64_t bytes;
} span;

static void touch_huge_page(void *context, int64_t page) {
    const span *block = context;
    int64_t end = GW_MIN((page + 1) * HUGE_PAGE, block->bytes);
    for (int64_t byte = page * HUGE_PAGE; byte < end; byte += SMALLEST_PAGE)
        block->data[byte] = 0;
}

/* Faults the pages in on all the threads, where pinning would do so on one. */
void gw_touch_pages(void *block, int64_t bytes) {
    span whole_block = {block, bytes};
    gw_parallel_for(GW_CEIL_DIV(bytes, HUGE_PAGE), GW_MAX_THREADS, touch_huge_page, &whole_block);
}
