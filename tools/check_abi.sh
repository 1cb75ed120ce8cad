#!/usr/bin/env bash
# Builds the wheel on one Python and uses it on an older one, as its abi3 tag allows.
# Usage: tools/check_abi.sh NEWER_PYTHON OLDER_PYTHON
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export GRIDWAVE_CUDA_ARCHS=${GRIDWAVE_CUDA_ARCHS:-90} PIP_COMPILE=0 PIP_DISABLE_PIP_VERSION_CHECK=1
unset PYTHONPATH

# From a copy, so that nothing that another Python built is reused.
mkdir "$scratch/source"
git ls-files -z --cached --others --exclude-standard |
    tar --create --null --files-from=- --ignore-failed-read | tar --extract -C "$scratch/source"
"$1" -m pip wheel --quiet --no-deps --no-cache-dir --wheel-dir "$scratch" "$scratch/source"
"$2" -m venv "$scratch/env"
"$scratch/env/bin/pip" install --quiet "$scratch"/*.whl
echo "-- built on $("$1" --version), run on $("$2" --version)"
"$scratch/env/bin/gridwave" selftest | tail -n 1
"$scratch/env/bin/python" tools/small_calls.py
