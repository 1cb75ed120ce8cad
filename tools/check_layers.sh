#!/bin/sh
# Runs import-linter's contracts in pyproject.toml. It does not read stubs, so it gets a copy of
# the package in which they are modules.
# Usage: tools/check_layers.sh LINT_IMPORTS
set -eu
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r python/gridwave "$copy"
for stub in "$copy"/gridwave/*.pyi; do
    mv "$stub" "${stub%i}"
done
PYTHONPATH=$copy "$1" --no-cache --no-logo
