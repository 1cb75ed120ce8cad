#!/bin/sh
# Runs the tests on a C core built with AddressSanitizer and UBSan, then with ThreadSanitizer.
# Needs GCC. Usage: tools/sanitize_cpu.sh PYTHON
set -eu
python=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Arguments: the sanitizers, their run-time library, and pytest's options.
check() {
    site=$scratch/$2
    # -fwrapv, which Python's own flags add, would hide signed overflow.
    CC=gcc GRIDWAVE_CUDA=0 LDFLAGS="-fsanitize=$1" \
        CFLAGS="-g1 -fno-wrapv -fsanitize=$1 -fno-sanitize-recover=all" \
        "$python" -m pip install --quiet --no-deps --target "$site" .
    # Python was not built with the run-time library, which must see SciPy's C++ exceptions too.
    preload="$(gcc -print-file-name="$2.so") $(gcc -print-file-name=libstdc++.so)"
    shift 2
    # The run-time libraries cannot cope with the address randomisation of newer kernels.
    setarch -R env LD_PRELOAD="$preload" PYTHONPATH="$site" GRIDWAVE_DEVICE=cpu \
        "$python" -m pytest -q -rf --capture=sys -m "not large" "$@"
}

# Python leaks at exit by design, and some tests ask for more memory than there is.
export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1
# glibc frees an ended thread's local storage under a lock that the sanitizer cannot see.
echo race:_dl_deallocate_tls >"$scratch/known"
export TSAN_OPTIONS="halt_on_error=1:suppressions=$scratch/known"
# Diagnosis, plots and the readers of files are all Python, so their tests would only add time.
check address,undefined,float-cast-overflow libasan --exact-memory -k "not cuda" \
    --numprocesses auto --dist worksteal \
    --ignore tests/compare --ignore tests/plot --ignore-glob 'tests/matlab/test_*_files.py' \
    --ignore tests/matlab/test_listings.py --ignore tests/matlab/test_objects.py \
    --ignore tests/matlab/test_octave_text.py
# Nor can it see how OpenBLAS hands work to its own threads.
export OPENBLAS_NUM_THREADS=1
check thread libtsan -k "not cuda" tests/runtime/test_thread_pool.py \
    tests/runtime/test_threads_and_forks.py
