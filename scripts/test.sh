#!/usr/bin/env bash
# Installs the packages that are missing, builds, and runs the tests. Those that need a GPU are skipped without one.
#
# usage: scripts/test.sh [PRESET [CTEST_OPTION...]]    PRESET is release (the default), strict, sanitize or threads
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

preset=${1:-release}
[[ $preset != -* ]] || die "usage: scripts/test.sh [release|strict|sanitize|threads [CTEST_OPTION...]]"

install_packages "${build_packages[@]}" "${test_packages[@]}"
# Its test is for root alone.
((EUID != 0)) || install_slurm
# Said outright, because demo.sh turns the tests off in the same build directory.
build "$preset" -DSIMQD_TESTS=ON
say "Testing build/$preset"
ctest --preset "$preset" --no-tests=error "${@:2}"
