#!/usr/bin/env bash
# Installs the packages that are missing, builds, and leaves a Debian package in build/package/.
#
# usage: scripts/package.sh [CMAKE_OPTION...]    -DSIMQD_CUDA=OFF leaves the GPU worker out
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

install_packages "${build_packages[@]}"
build release -DSIMQD_TESTS=OFF "$@"
say "Packaging"
rm -rf build/package
cpack --config build/release/CPackConfig.cmake -B build/package
say "Done. To install it: sudo apt install $(echo ./build/package/simqd_*.deb)"
