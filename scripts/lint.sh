#!/usr/bin/env bash
# Checks the format of every source file and runs the linters, installing those that are missing. All of them run,
# whichever fail.
#
# usage: scripts/lint.sh
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

# Pinned, since each release formats or warns a little differently.
python_tools=(ruff==0.17.8 mypy==2.5.0 numpy==2.4.6)
venv=build/lint-venv
failed=()

# usage: check PATTERNS COMMAND...    Gives the command the files that match, tracked or new.
check() {
    local patterns files=() file
    read -ra patterns <<<"$1"
    while IFS= read -r -d '' file; do
        [[ ! -e $file ]] || files+=("$file")
    done < <(git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}")
    ((${#files[@]})) || die "git lists no files that match $1."
    say "${*:2}"
    "${@:2}" "${files[@]}" || failed+=("${2##*/}")
}

# One file to a process: given several, the analyzer loses track of va_start() after the first. The count of warnings
# that it prints for each file is of those in system headers, which it does not show.
clang_tidy() {
    printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" "clang-tidy-$llvm" -p build/lint --quiet 2>&1 |
        sed '/^[0-9]* warnings\? generated\.$/d'
}

install_packages "${build_packages[@]}" "${test_packages[@]}" "${lint_packages[@]}"
[[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check "${python_tools[@]}"

# clang-tidy needs the compiler's commands and the generated tables.
cmake -S . -B build/lint -G Ninja -DSIMQD_CUDA=OFF --log-level=WARNING
cmake --build build/lint --target formats/space_groups.inc sim/xray_fits.inc sim/neutron_lengths.inc embedded_files

check '*.c *.h *.cu *.cuh' "clang-format-$llvm" --dry-run --Werror
check '*.sh *.bash .ci/run packaging/debian/p*rm packaging/debian/postinst' shellcheck --external-sources
check '*.py' "$venv/bin/ruff" format --diff
check '*.py' "$venv/bin/ruff" check
check '*.py :!tests' "$venv/bin/mypy" --strict
# Debian's eslint keeps its modules where only Debian's build of node looks by itself.
NODE_PATH=/usr/share/nodejs check '*.js' eslint --format unix --max-warnings 0
say "tsc --project tsconfig.json"
tsc --project tsconfig.json || failed+=(tsc)
say scripts/check_includes.sh
scripts/check_includes.sh || failed+=(includes)
check '*.c' clang_tidy

((${#failed[@]} == 0)) || die "These checks failed: ${failed[*]}"
