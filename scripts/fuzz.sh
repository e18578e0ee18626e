#!/usr/bin/env bash
# Fuzzes the parsers with libFuzzer, under the sanitizers. What it learns stays in build/fuzz/corpus for the next time.
# An input that crashes or hangs goes to build/fuzz/found: mend the fault, and add the input to tests/fuzz/inputs.
#
# usage: scripts/fuzz.sh [SECONDS [TARGET...]]    600 s each, and every folder in tests/fuzz/inputs, by default
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <(ls tests/fuzz/inputs)

install_packages "${build_packages[@]}" libcmocka-dev "clang-$llvm" "libclang-rt-$llvm-dev" "libomp-$llvm-dev"
cmake --preset fuzz
cmake --build build/fuzz --target simq-fuzz

# Words of the specs, which the fuzzer would be slow to guess.
grep -oP '^\| \W\K[a-z_.]+' docs/keys.md | tr . '\n' | sort -u | sed 's/.*/"\\"&\\""/' >build/fuzz/keys.dict

for target in "${targets[@]}"; do
    say "Fuzzing $target"
    mkdir -p "build/fuzz/corpus/$target" "build/fuzz/found/$target"
    more=()
    [[ $target != job && $target != run ]] || more=(-dict=build/fuzz/keys.dict examples/*/)
    OMP_NUM_THREADS=1 build/fuzz/bin/simq-fuzz --target="$target" -max_total_time="$seconds" -max_len=4096 -timeout=60 \
        -artifact_prefix="build/fuzz/found/$target/" "build/fuzz/corpus/$target" "tests/fuzz/inputs/$target" "${more[@]}"
done
