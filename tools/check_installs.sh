#!/usr/bin/env bash
# Installs the wheel, the sdist and a git URL, with nvcc and without, each into a clean environment
# outside the checkout, and runs the demo there. Takes a Python that has `build` and `mypy`.
set -euo pipefail
python=$(realpath --no-symlinks "$1")
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The work tree as it stands, less what git ignores.
git init --quiet "$scratch/source"
git ls-files -z --cached --others --exclude-standard |
    tar --create --null --files-from=- --ignore-failed-read | tar --extract -C "$scratch/source"
cd "$scratch"
git -C source add --all
git -C source -c user.name=check -c user.email=check@localhost commit --quiet --message=Check

export GRIDWAVE_CUDA_ARCHS=${GRIDWAVE_CUDA_ARCHS:-90}
export PIP_NO_CACHE_DIR=1 # or pip would reuse a wheel from the other build
export PIP_COMPILE=0 # most of what is installed is never imported
export PIP_DISABLE_PIP_VERSION_CHECK=1
unset PYTHONPATH GRIDWAVE_CUDA GRIDWAVE_DEVICE

# Takes a folder for the packages, and how `info` must describe the build. Leaves the wheel in env/.
check_each_source() {
    "$python" -m build --outdir "$1" source >build.log 2>&1 || { cat build.log && false; }
    for package in "git+file://$scratch/source" "$1"/*.tar.gz "$1"/*.whl; do
        echo "-- $package, $2"
        "$python" -m venv --clear env
        env/bin/pip install --quiet "$package"
        env/bin/gridwave info | grep "^built *$2"
        env/bin/gridwave demo >demo.log || { cat demo.log && false; }
    done
}

(
    PATH=$(tr : '\n' <<<"$PATH" | while read -r bin; do [ -x "$bin/nvcc" ] || echo "$bin"; done | paste -sd:)
    CUDA_HOME=$scratch/nowhere check_each_source plain "without CUDA"
)
check_each_source cuda "with CUDA"

echo "-- Without extras, the self-test passes and a picture names its extra"
env/bin/gridwave selftest | tail -n 1
(env/bin/gridwave demo --out pictures 2>&1 || true) | grep -F "pip install 'gridwave[plot]'"

echo "-- The types are shipped"
"$python" -m mypy --strict --python-executable env/bin/python -c '
import typing, gridwave as gw
typing.assert_type(gw.Plane([0], [0]).shape, tuple[int, int])
typing.assert_type(gw.compare(1, 1).ok, bool)
error: RuntimeError = gw.DeviceError()'

echo "-- The extra for this CUDA brings libraries that load"
extra=$(env/bin/gridwave info | grep -q "with CUDA 12" && echo cuda12 || echo cuda)
env/bin/pip install --quiet "gridwave[$extra]"
env/bin/python -c '
import sys
from gridwave._cuda import TABLE
from gridwave._runtime.libraries import load
for name in "cuFFT", "cuBLAS":
    assert load(name, (TABLE, 0)).startswith(sys.prefix), name

from cuda.pathfinder import load_nvidia_dynamic_lib
from gridwave._ops.arithmetic.choice import cupy_version
assert cupy_version().startswith("14.")
for name in "nvrtc", "cusolver":
    assert load_nvidia_dynamic_lib(name).abs_path.startswith(sys.prefix), name'
