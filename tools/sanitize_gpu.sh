#!/bin/sh
# Runs the GPU's tests under compute-sanitizer. Usage: tools/sanitize_gpu.sh PYTHON [TOOL...]
set -eu
python=$1
shift
[ $# -gt 0 ] || set -- memcheck racecheck initcheck
for tool in "$@"; do
    # Host backtraces keep Python frames, and so arrays, alive. Some tests provoke API errors.
    GRIDWAVE_DEVICE=cuda compute-sanitizer --tool "$tool" --error-exitcode 1 \
        --show-backtrace device --report-api-errors no \
        "$python" -m pytest -q --exact-memory -k cuda -m "not large"
done
