#!/bin/sh
# Runs clang-tidy on the C core, and on the vector kernels once for each instruction set
# and precision.
# Usage: tools/tidy.sh PYTHON
set -eu
includes=$("$1" -c 'import numpy, sysconfig
print("-isystem", numpy.get_include(), "-isystem", sysconfig.get_path("include"))')
flags="-std=c11 -D_GNU_SOURCE=1 -DPy_LIMITED_API=0x030B0000 -Icsrc $includes"

clang-tidy --quiet csrc/*.c csrc/cpu/*.c csrc/binding/*.c -- $flags
tidy_set() {
    clang-tidy --quiet csrc/cpu/vector/*.c -- $flags "$@"
    grep -l 'GW_IN_PRECISION(' csrc/cpu/vector/*.c | xargs -I FILE clang-tidy --quiet FILE -- $flags -DGW_SINGLE "$@"
}
tidy_set -DGW_SET=portable
if [ "$(uname -m)" = x86_64 ]; then
    tidy_set -DGW_SET=avx2 -mavx2 -mfma
    tidy_set -DGW_SET=avx512 -mavx512f
fi
