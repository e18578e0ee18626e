# shellcheck shell=bash
# The packages that the project needs, and how it is built. Sourced from the root of the repository.

# The names are the same in Debian 12 and Ubuntu 24.04. The CUDA toolkit is optional, and is never installed here.
# shellcheck disable=SC2034
{
    build_packages=(build-essential cmake ninja-build pkg-config python3 python3-periodictable curl file
        libmicrohttpd-dev libgnutls28-dev libcjson-dev libsqlite3-dev libsodium-dev libsystemd-dev zlib1g-dev
        libfftw3-dev libcairo2-dev libfontconfig-dev fonts-dejavu-core libhdf5-dev libjs-chart.js libcurl4-openssl-dev
        libsymspg-dev)
    test_packages=(libcmocka-dev openssl strace systemd git iproute2 groff-base time
        python3-{pytest,jsonschema,selenium,numpy,pil,h5py,h5netcdf,netcdf4,xarray,vtk9,pip,hatchling})
    # Ubuntu has Chromium only as a snap. Without it, the browser's tests are reported as skipped.
    if grep -qx ID=debian /etc/os-release 2>/dev/null; then
        test_packages+=(chromium-headless-shell chromium-driver)
    fi
    slurm_packages=(slurm-wlm munge)
    # Each release of these formats or warns a little differently. Debian 12 and Ubuntu 24.04 both have this LLVM.
    llvm=14
    lint_packages=(git shellcheck python3-venv eslint node-typescript "clang-format-$llvm" "clang-tidy-$llvm"
        "libomp-$llvm-dev")
}

say() {
    printf '\n== %s\n' "$*"
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

# A package counts if another provides it, as pkgconf does pkg-config.
installed_packages() {
    dpkg-query --show --showformat '${db:Status-Status} ${Package}, ${Provides}\n' |
        sed -n 's/^installed //p' | tr ',' '\n' | awk '{print $1}'
}

# usage: install_packages NAME...
install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "There is no apt-get here. Going on as if you have your system's equivalents of: $*"
        return
    fi
    local installed package missing=() sudo=()
    installed=$(installed_packages)
    for package in "$@"; do
        grep -qxF "$package" <<<"$installed" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    say "Installing the packages that are missing: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "There is no sudo. As root, run: apt-get install ${missing[*]}"
        sudo=(sudo)
    fi
    # One broken source of packages fails the update, though it may have nothing that is needed here.
    "${sudo[@]}" apt-get update -qq || say "apt-get update failed; trying with the lists that are there"
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# The test of Slurm starts daemons of its own, so the services that come with a new package are neither started nor
# left enabled. Those that were there before are not touched. It takes root.
install_slurm() {
    local policy=/usr/sbin/policy-rc.d installed service new=()
    command -v apt-get >/dev/null || return 0
    installed=$(installed_packages)
    for service in munge slurmctld slurmd; do
        grep -qxF "$service" <<<"$installed" || new+=("$service")
    done
    ((${#new[@]})) || return 0
    (
        if [[ ! -e $policy ]]; then
            trap 'rm -f "$policy"' EXIT
            printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$policy"
        fi
        install_packages "${slurm_packages[@]}"
    )
    for service in "${new[@]}"; do
        update-rc.d "$service" disable
        if command -v systemctl >/dev/null; then
            systemctl --quiet disable "$service"
        fi
    done
}

# usage: build PRESET [CMAKE_OPTION...]
build() {
    say "Building in build/$1"
    cmake --preset "$@"
    cmake --build --preset "$1"
}
