"""Whether the daemon, the worker and the card hold on to anything as jobs go by."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import jobs
import machine
from loads.box import USERS, Box, Footprint, Setup, footprint, start_box
from loads.client import exchange, submission_bytes
from loads.report import judge, megabytes, print_row
from service import PATIENCE_SECONDS, BenchError, Job, check_answer, wait_until
from table import duration, print_note

STAGES = 10
IN_FLIGHT = 12
# Bounded caches fill during the first half. In the second, flat is less growth than this: 200 bytes a job.
FLAT_BYTES = 2e6
# The driver hands out the card's memory in larger pieces.
FLAT_CARD_BYTES = 32 * 2**20
LITTLE_OUTPUT = {"output": {"snapshots": 2, "samples": 3}}
FEW_Q = {"q": {"from": 0.5, "to": 5, "count": 20}}


@dataclass(frozen=True)
class Reading:
    daemon: Footprint
    worker: Footprint
    card_bytes: int | None


def with_keys(job: Job, **keys: object) -> Job:
    return replace(job, spec=job.spec | keys)


def job_numbered(number: int) -> Job:
    """A few are each unlike any before them, so that a cache of FFT plans with no bound would show."""
    if number % 200 == 7:
        return with_keys(jobs.packet([258 + 2 * (number // 200)], 10, 20), **LITTLE_OUTPUT)
    if number % 50 == 19:
        return with_keys(jobs.random_sphere(50 + number % 47), **FEW_Q)
    if number % 3 == 0:
        return with_keys(jobs.packet([256], 10, 20), **LITTLE_OUTPUT)
    if number % 3 == 1:
        return with_keys(jobs.cooling_cube(8 + number % 7, 20), **LITTLE_OUTPUT)
    return with_keys(jobs.crystal_sphere(55), **FEW_Q)


def run_jobs(box: Box, numbers: range) -> None:
    batch = [job_numbered(number) for number in numbers]
    requests = (
        submission_bytes(box.tokens[USERS[i % len(USERS)]], job, box.setup.device, f"?wait={PATIENCE_SECONDS}")
        for i, job in enumerate(batch)
    )
    with ExitStack() as stack:
        clients = [stack.enter_context(box.connect(USERS[0])) for _ in range(IN_FLIGHT)]
        for i, body in exchange(clients, requests):
            check_answer(batch[i], json.loads(body), box.setup.device)


def take_reading(box: Box, worker: int, label: str) -> Reading:
    """At rest: the threads of the last jobs and connections take a moment to end."""
    if box.device_status()["pid"] != worker:
        raise BenchError("The worker was replaced, which would hide a leak.")
    wait_until(lambda: box.counts()["running"] == 0, "the jobs to end")
    time.sleep(0.02 if box.setup.quick else 0.2)
    card = (machine.process_mebibytes(worker) or machine.card_mebibytes()) if box.setup.on_gpu else None
    now = Reading(footprint(box.daemon.pid), footprint(worker), card and card * 2**20)
    on_card = f"; card {megabytes(now.card_bytes)}" if now.card_bytes else ""
    print_note(f"{label}: simqd {describe(now.daemon)}; worker {describe(now.worker)}{on_card}")
    return now


def describe(process: Footprint) -> str:
    return f"{megabytes(process.resident_bytes)}, {process.descriptors} descriptors, {process.threads} threads"


def growth_of(values: list[int]) -> int:
    """From the end of the first half to the end of the second. malloc keeps a few megabytes at one moment and not at
    the next, while a leak raises the floor, so each end is the least of three readings."""
    return min(values[-3:]) - min(values[: len(values) // 2][-3:])


def print_growth(setup: Setup, name: str, readings: list[Footprint]) -> None:
    growth = growth_of([each.resident_bytes for each in readings])
    descriptors = growth_of([each.descriptors for each in readings])
    threads = growth_of([each.threads for each in readings])
    print_row(
        f"growth of {name} over the second half",
        megabytes(growth),
        f"{descriptors:+} descriptors, {threads:+} threads",
        judge(setup, "flat", growth < FLAT_BYTES and descriptors <= 0 and threads <= 0),
    )


def report_growth(setup: Setup, readings: list[Reading]) -> None:
    print_growth(setup, "simqd", [each.daemon for each in readings])
    print_growth(setup, "the worker", [each.worker for each in readings])
    card_readings = [each.card_bytes for each in readings if each.card_bytes]
    if len(card_readings) == STAGES:
        growth = growth_of(card_readings)
        target = judge(setup, "flat", growth <= FLAT_CARD_BYTES)
        print_row("growth on the card over the second half", megabytes(growth), "by nvidia-smi", target)
    elif setup.on_gpu:
        print_note("nvidia-smi does not tell the GPU's memory")


@contextmanager
def cores_for(setup: Setup) -> Iterator[None]:
    """No time is judged here, and a GPU's four jobs each want a core to wait on."""
    pinned = os.sched_getaffinity(0)
    os.sched_setaffinity(0, setup.all_cores if setup.on_gpu else pinned)
    try:
        yield
    finally:
        os.sched_setaffinity(0, pinned)


def measure(setup: Setup) -> None:
    stage = 4 if setup.quick else 2000
    with cores_for(setup), start_box(setup) as box:
        worker, began = box.device_status()["pid"], time.perf_counter()
        readings = []
        for first in range(0, STAGES * stage, stage):
            run_jobs(box, range(first, first + stage))
            readings.append(take_reading(box, worker, f"{first + stage:>5} jobs"))
        seconds = time.perf_counter() - began
    print_row(f"{STAGES * stage} small jobs, run and checked", duration(seconds), f"{STAGES * stage / seconds:.0f}/s")
    report_growth(setup, readings)
