/* Matrix products by cuBLAS. */
#include <cublas_v2.h>
#include <math.h>

#include "backend.cuh"
#include "library.cuh"

#define CUBLAS_FUNCTIONS(X)                                                                        \
    X(cublasGetProperty)                                                                           \
    X(cublasCreate_v2)                                                                             \
    X(cublasSetStream_v2)                                                                          \
    X(cublasSetMathMode)                                                                           \
    X(cublasSgemmStridedBatched_64)                                                                \
    X(cublasCgemmStridedBatched_64)                                                                \
    X(cublasDgemmStridedBatched_64)                                                                \
    X(cublasZgemmStridedBatched_64)

static struct { CUBLAS_FUNCTIONS(DECLARE_FUNCTION) } library;
static cublasHandle_t handles[GW_MAX_DEVICES];

static gw_status cublas_status(cublasStatus_t status) {
    if (status == CUBLAS_STATUS_SUCCESS)
        return gw_success();
    CUDA_TRY(cudaDeviceSynchronize()); /* an earlier kernel's fault is the likelier cause */
    if (status == CUBLAS_STATUS_ALLOC_FAILED || gw_is_full())
        return gw_failure(GW_NO_MEMORY, "cuBLAS ran out of GPU memory");
    return gw_failure(GW_DEVICE_ERROR, "cuBLAS could not do this product");
}
#define CUBLAS_TRY(call) GW_TRY(cublas_status(library.call))

gw_status gw_cuda_load_blas(const char *path) {
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    bool found = handle != NULL;
    CUBLAS_FUNCTIONS(LOAD_FUNCTION)
    int major = 0;
    if (!found || library.cublasGetProperty(MAJOR_VERSION, &major) != CUBLAS_STATUS_SUCCESS ||
        major != CUBLAS_VER_MAJOR)
        return gw_failure(GW_DEVICE_ERROR,
                          "this build needs libcublas.so." TEXT_OF(CUBLAS_VER_MAJOR));
    return gw_success();
}

/* cuBLAS adds a product's terms one after another. Equal ones, as at a focus, all round the same
 * way, by up to 2e-8 of a float's sum for each. So single precision adds this many at a time. */
enum { SINGLE_TERMS = 256 };

/* cuBLAS sees each row-major matrix transposed, so it is given them in the other order. */
template <typename Gemm, typename Number>
static gw_status multiply(Gemm gemm, cublasHandle_t handle, const gw_product *p, Number one) {
    const Number zero = {};
    cublasOperation_t first = p->right_by_columns ? CUBLAS_OP_T : CUBLAS_OP_N;
    cublasOperation_t second = p->left_by_columns ? CUBLAS_OP_T : CUBLAS_OP_N;
    int64_t step = p->inner;
    if (p->is_single && !p->terms_vary)
        step = GW_MAX((int64_t)SINGLE_TERMS, (int64_t)sqrt(p->inner));
    for (int64_t term = 0; term < p->inner; term += step) {
        auto right = (const Number *)p->right + term * (p->right_by_columns ? 1 : p->right_pitch);
        auto left = (const Number *)p->left + term * (p->left_by_columns ? p->left_pitch : 1);
        GW_TRY(cublas_status(
            gemm(handle, first, second, p->columns, p->rows, GW_MIN(step, p->inner - term), &one,
                 right, p->right_pitch, p->right_stride, left, p->left_pitch, p->left_stride,
                 term ? &one : &zero, (Number *)p->out, p->out_pitch, p->out_stride, p->batch)));
    }
    return gw_success();
}

/* A hash of all that cuBLAS chooses its kernel by, for gw_room_for_use. */
static uint64_t use_of(const gw_product *p) {
    const int64_t facts[] = {
        p->batch,      p->rows,        p->inner,      p->columns,         p->out_pitch,
        p->left_pitch, p->right_pitch, p->is_complex, p->left_by_columns, p->right_by_columns,
        p->is_single};
    uint64_t use = ((uintptr_t)p->out | (uintptr_t)p->left | (uintptr_t)p->right) % 16;
    for (int64_t fact : facts)
        use = gw_mix(use, fact);
    return use;
}

static gw_status open_blas(int device, cudaStream_t stream) {
    cublasHandle_t created;
    GW_TRY(gw_require_room(2 * GW_CODE_ROOM)); /* it takes work space too */
    CUBLAS_TRY(cublasCreate_v2(&created));
    CUBLAS_TRY(cublasSetStream_v2(created, stream));
    handles[device] = created;
    return gw_success();
}

gw_status gw_cuda_matmul(int device, const gw_product *product) {
    cudaStream_t stream;
    GW_TRY(gw_enter(device, &stream));
    if (!handles[device])
        GW_TRY(gw_repeatable(open_blas(device, stream)));
    GW_TRY(gw_room_for_use(device, use_of(product)));
    /* In the default mode, a variable that other packages set has floats rounded to TF32. */
    cublasMath_t mode = product->is_single ? CUBLAS_PEDANTIC_MATH : CUBLAS_DEFAULT_MATH;
    CUBLAS_TRY(cublasSetMathMode(handles[device], mode));
    if (product->is_single && product->is_complex)
        return multiply(library.cublasCgemmStridedBatched_64, handles[device], product,
                        make_cuComplex(1, 0));
    if (product->is_single)
        return multiply(library.cublasSgemmStridedBatched_64, handles[device], product, 1.0F);
    if (product->is_complex)
        return multiply(library.cublasZgemmStridedBatched_64, handles[device], product,
                        make_cuDoubleComplex(1, 0));
    return multiply(library.cublasDgemmStridedBatched_64, handles[device], product, 1.0);
}
