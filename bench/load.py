#!/usr/bin/env python3
"""Measures the service under load: submissions, status requests, downloads, memory, and how soon jobs start and stop.

Each part starts a daemon of its own on loopback, with users and tokens. Daemon, workers and clients share two cores. A
missed target is marked in the table; the exit status is non-zero only if a request fails, or a job is lost or wrong.
"""

import argparse
import os
import signal
import sys
from pathlib import Path

from loads import download, memory, response, status, submissions
from loads.box import Setup
from loads.report import print_heading
from service import BenchError

BUILD = Path(__file__).resolve().parent.parent / "build"
CORES = 2

PARTS = {
    "submit": submissions.measure,
    "status": status.measure,
    "download": download.measure,
    "memory": memory.measure,
    "start": response.measure_starts,
    "stop": response.measure_stops,
}


def part_names(text: str) -> list[str]:
    names = text.split(",")
    for name in names:
        if name not in PARTS:
            raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(PARTS)}")
    return names


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--bin", type=Path, default=BUILD / "release/bin", metavar="DIR", help="the programs [build/release/bin]")
    add("--data", type=Path, metavar="DIR", help="where the temporary data directories go [the parent of --bin]")
    add("--only", type=part_names, default=list(PARTS), metavar="NAME,...", help=", ".join(PARTS))
    add("--device", choices=["gpu", "cpu"], default="gpu", help="where the jobs run [gpu]")
    add("--quick", action="store_true", help="a smoke test: small sizes, and no targets")
    return parser.parse_args()


def run_parts(arguments: argparse.Namespace) -> None:
    programs = arguments.bin.resolve()
    if not (programs / "simqd").exists():
        raise BenchError(f"There is no simqd in {programs}. Build it, or say where it is with --bin.")
    # Not /tmp, which is often in memory, where a sync costs nothing.
    parent = arguments.data or programs.parent
    parent.mkdir(parents=True, exist_ok=True)
    device = "gpu:0" if arguments.device == "gpu" else "cpu"
    setup = Setup(programs, parent.resolve(), device, arguments.quick, os.sched_getaffinity(0))
    cores = sorted(setup.all_cores)[:CORES]
    os.sched_setaffinity(0, cores)
    print(f"On cores {cores}, with jobs on {device} and data in {parent}.{' A smoke test.' * setup.quick}\n")
    print_heading()
    for name in arguments.only:
        PARTS[name](setup)


if __name__ == "__main__":
    # So that the daemon and its gigabytes go too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("bench/load.py: terminated"))
    try:
        run_parts(parse_arguments())
    except (BenchError, OSError) as failure:
        sys.exit(f"bench/load.py: {failure}")
