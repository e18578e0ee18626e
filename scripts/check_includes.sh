#!/usr/bin/env bash
# Checks that includes point down the table of folders in docs/architecture.md, and that no job type's headers are
# included from outside its own folders. It prints each line that breaks a rule.
#
# usage: scripts/check_includes.sh
set -euo pipefail
cd "$(dirname "$0")/.."

declare -A below=(
    [daemon]='api/|queue/|db/|base/'
    [api]='queue/|db/|sim/|formats/|base/'
    [queue]='db/|worker/(channel|launch)\.h|sim/|base/'
    [db]='base/'
    [worker]='sim/|base/'
    [cpu]='sim/|base/'
    [gpu]='sim/|base/'
    [sim]='formats/|base/'
    [formats]='base/'
    [client]='base/'
    [base]='base/'
)

faults() {
    local folder type
    for folder in "${!below[@]}"; do
        grep -rnE '^#include "[^"]*/' "$folder" | grep -vE "#include \"($folder/|${below[$folder]})" || true
    done
    for type in $(grep -oE 'X\([a-z_]+\)' sim/job_types.h | tr -d 'X()'); do
        grep -rnE "^#include \"(sim|cpu|gpu)/$type/" "${!below[@]}" | grep -vE "^(sim|cpu|gpu)/$type/" || true
    done
}

! faults | grep .
