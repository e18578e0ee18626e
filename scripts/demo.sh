#!/usr/bin/env bash
# Installs the packages that are missing, builds, starts a daemon, and runs one example of each job type with curl.
# The answers and the downloaded results are left in demo-output/.
#
# usage: scripts/demo.sh [PRESET]    PRESET is release (the default), strict or sanitize
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

preset=${1:-release}
[[ $preset != -* ]] || die "usage: scripts/demo.sh [release|strict|sanitize]"
output=demo-output

stop_daemon() {
    kill "$daemon" 2>/dev/null || true
    wait "$daemon" || true
    rm -rf "$data"
}

# Sets url. The port is a free one and the data is thrown away, so that a simqd already in use is not disturbed.
start_daemon() {
    local line
    data=$(mktemp -d "$output/data.XXXXXX")
    mkfifo "$data/stdout"
    "build/$preset/bin/simqd" --data "$data/simqd" --listen 127.0.0.1:0 >"$data/stdout" 2>"$output/simqd.log" &
    daemon=$!
    trap stop_daemon EXIT
    exec 3<"$data/stdout"
    read -r -t 120 line <&3 || die "simqd did not start: $(cat "$output/simqd.log")"
    echo "$line"
    url=${line#listening on }
    url=${url%%,*}
}

# Shows a curl command, quoted so that it can be pasted, and runs it.
request() {
    local word shown='$ curl'
    for word in "$@"; do
        [[ $word != *\?* ]] || word="'$word'"
        shown+=" $word"
    done
    echo "$shown"
    curl --silent --show-error --fail-with-body --noproxy '*' "$@"
}

# usage: run_job NAME CURL_OPTION...    Sets job_url.
run_job() {
    local answer=$output/$1.json id
    request "${@:2}" "$url/v1/jobs?wait=300" -o "$answer" || die "The job was not accepted: $(cat "$answer")"
    python3 scripts/show_job.py "$answer"
    id=$(python3 -c 'import json, sys; print(json.load(sys.stdin)["id"])' <"$answer")
    job_url=$url/v1/jobs/$id
}

# usage: download ARRAY.FORMAT[?SLICE] FILE
download() {
    request "$job_url/results/$1" -o "$output/$2"
}

install_packages "${build_packages[@]}"
build "$preset" -DSIMQD_TESTS=OFF
mkdir -p "$output"

say "Starting the daemon"
start_daemon

say "A wave packet tunnels through a barrier"
run_job wave --json @examples/wave/tunnelling.json
download density.npy wave-density.npy
download observable_transmitted.csv wave-transmitted.csv

say "The X-ray pattern of a gold cluster, from an XYZ file"
run_job diffraction -F job=@examples/diffraction/icosahedron.json -F file=@examples/diffraction/au147.xyz
download intensity.csv diffraction-intensity.csv

say "A hot spot in a copper block"
run_job heat --json @examples/heat/heat_spreader.json
download probe_hot_spot.csv heat-hot-spot.csv
download 'temperature.csv?t=-1&z=-1' heat-top-face.csv

say "A particle relaxes in a small network"
run_job descriptors --json @examples/descriptors/pair_potential.json
download structure.xyz descriptors-relaxed.xyz

say "Done. The answers and results are in $output/. To keep a daemon running: build/$preset/bin/simqd"
