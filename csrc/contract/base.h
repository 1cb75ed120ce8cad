/* What every entry of a back end is made of: statuses, arrays and loops. */
#ifndef GW_CONTRACT_BASE_H
#define GW_CONTRACT_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define GW_INLINE static __device__ __forceinline__
#define GW_HOST_DEVICE static __host__ __device__ inline
#define GW_UNROLL _Pragma("unroll")
#define GW_UNROLL_LONG GW_UNROLL
#else
#define GW_INLINE static inline __attribute__((always_inline))
#define GW_HOST_DEVICE static inline
#define GW_UNROLL _Pragma("GCC unroll 8")
#define GW_UNROLL_LONG _Pragma("GCC unroll 16")
#endif

#define GW_TURN 6.283185307179586 /* 2π */
#define GW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GW_MAX(a, b) ((a) > (b) ? (a) : (b))
#define GW_CEIL_DIV(a, b) (((a) + (b)-1) / (b))

enum {
    GW_MAX_DIMS = 32,
    GW_MAX_OPERANDS = 4,
    GW_MAX_FFT_AXES = 3,
    GW_SPACE = 3,          /* the most coordinates that a particle has */
    GW_MAX_COMPONENTS = 8, /* fields in one pair sum, which reuse each phasor */
    GW_RING_SLOTS = 4,     /* staging buffers between the host and one GPU */
    GW_NO_SLOT = -1,
};

/* ---- Status ---- */

/* GW_NO_ROOM means that memory ran short before anything was done, so the caller may empty its
 * caches and call the entry again. GW_NO_MEMORY makes no such promise. */
typedef enum { GW_OK, GW_NO_MEMORY, GW_NO_ROOM, GW_DEVICE_ERROR } gw_code;

typedef struct {
    gw_code code;
    const char *message; /* static storage; NULL on success */
} gw_status;

static inline gw_status gw_failure(gw_code code, const char *message) {
    gw_status status = {code, message};
    return status;
}

static inline gw_status gw_success(void) {
    return gw_failure(GW_OK, NULL);
}

#define GW_TRY(call)                                                                               \
    do {                                                                                           \
        gw_status tried = (call);                                                                  \
        if (tried.code != GW_OK)                                                                   \
            return tried;                                                                          \
    } while (0)

/* ---- Arrays ---- */

typedef struct {
    double re, im;
} gw_complex;

typedef struct {
    float re, im;
} gw_single_complex;

/* A file that names a function by GW_IN_PRECISION is compiled a second time, with GW_SINGLE
 * defined. Its data are gw_scalar and gw_value, and a job's `is_single` chooses between the two. */
#ifdef GW_SINGLE
#define GW_IN_PRECISION(name) name##_single
#define GW_IS_SINGLE true
typedef float gw_scalar;
typedef gw_single_complex gw_value;
#else
#define GW_IN_PRECISION(name) name
#define GW_IS_SINGLE false
typedef double gw_scalar;
typedef gw_complex gw_value;
#endif

/* Complex numbers of either precision, for formulas that work in doubles whichever it is. */
typedef struct {
    void *data;
    bool is_single;
} gw_values;

/* An element type as NumPy spells it: kind 'b', 'i', 'u', 'f' or 'c', and a size in bytes. */
typedef struct {
    char kind;
    int size;
} gw_dtype;

/* Whether it is float32 or complex64. */
GW_HOST_DEVICE bool gw_is_single(gw_dtype dtype) {
    return dtype.size == (dtype.kind == 'c' ? 8 : dtype.kind == 'f' ? 4 : -1);
}

/* Elements are aligned and in native byte order. Strides are bytes, of either sign or zero. */
typedef struct {
    char *data;
    gw_dtype dtype;
    int ndim;
    int64_t shape[GW_MAX_DIMS];
    int64_t strides[GW_MAX_DIMS];
} gw_view;

/* Views broadcast to one shape, with as many axes merged as their strides allow; see loop.h.
 * Elements are numbered in C order. An operand that was left out has NULL data. */
typedef struct {
    int64_t size;
    int ndim; /* at least 1 */
    int64_t shape[GW_MAX_DIMS];
    struct {
        char *data;
        gw_dtype dtype;
        int64_t strides[GW_MAX_DIMS];
    } operand[GW_MAX_OPERANDS];
} gw_loop;

/* How a move is ordered among a device's kernels. Those that are not in order overlap them. */
typedef enum {
    GW_IN_ORDER,
    GW_AHEAD,  /* it waits for no kernel; once it is given a slot, later kernels wait for it */
    GW_BEHIND, /* it waits for earlier kernels, and only `synchronize` waits for it */
} gw_order;

/* `count` rows of `width` bytes, whose starts lie `pitch` bytes apart on each side. */
typedef struct {
    char *to;
    int64_t to_pitch;
    const char *from;
    int64_t from_pitch;
    int64_t width, count;
    gw_order order;
} gw_row_move;

typedef struct {
    double low, high;
} gw_range;

#endif
