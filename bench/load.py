#!/usr/bin/env python3
"""Measures the service under load: submissions, status requests, downloads, memory, and how soon jobs start and stop.

Each part starts a daemon of its own on loopback, with users and tokens. Daemon, workers and clients share two cores. A
missed target is marked in the table; the exit status is non-zero only if a request fails, or a job is lost or wrong.
"""

import argparse
import os
import signal
import sys

from loads import download, memory, response, scaling, soak, status, submissions
from loads.box import Setup
from loads.report import print_heading
from options import find_places, make_parser
from service import BenchError

CORES = 2

PARTS = {
    "submit": submissions.measure,
    "status": status.measure,
    "download": download.measure,
    "memory": memory.measure,
    "start": response.measure_starts,
    "stop": response.measure_stops,
    "scaling": scaling.measure,
    "soak": soak.measure,
}


def parse_arguments() -> argparse.Namespace:
    parser = make_parser(__doc__, PARTS, "where the jobs run [gpu]")
    parser.add_argument("--quick", action="store_true", help="a smoke test: small sizes, and no targets")
    parser.set_defaults(only=None)
    arguments = parser.parse_args()
    # That one takes an hour, so it must be asked for.
    arguments.only = arguments.only or [name for name in PARTS if arguments.quick or name != "soak"]
    return arguments


def run_parts(arguments: argparse.Namespace) -> None:
    programs, parent = find_places(arguments)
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
