"""How long a look at the queue takes when the database is large and many clients are waiting."""

import json
import multiprocessing
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle

import jobs
from loads.box import ADMIN, USERS, Box, Setup, cpu_seconds, footprint, start_box
from loads.client import Client
from loads.report import judge, megabytes, percentile, print_row
from service import BenchError, Job, wait_until
from table import duration, print_note

TARGET_SECONDS = 0.005
SUBMISSIONS_A_SECOND = 100
# Without a pause, most requests would fall into the moments when the daemon answers fastest.
PAUSE_SECONDS = 0.001
LONGEST_WAIT = 3600


@dataclass(frozen=True)
class Sizes:
    cancelled: int
    queued: int
    done: int
    waiting: int
    samples: int


FULL = Sizes(cancelled=89_800, queued=10_000, done=200, waiting=200, samples=2000)
QUICK = Sizes(cancelled=200, queued=100, done=5, waiting=20, samples=20)
LABELS = {"name": "barrier height scan", "tags": ["thesis", "chapter-3"]}


@dataclass(frozen=True)
class Stock:
    """Jobs of the user who looks, who therefore gets their specs and summaries too."""

    ended: list[int]
    queued: list[int]


def long_job() -> Job:
    """On a small grid, which is quick to check at submission."""
    return Job(jobs.packet([64], 10, 10**9).spec | LABELS, {})


def own_ids(answers: list[bytes]) -> list[int]:
    return sorted(job["id"] for job in map(json.loads, answers) if job["owner"] == USERS[0])


def fill(box: Box, sizes: Sizes) -> Stock:
    """Most of the ended jobs are cancelled ones, since to run them would take long. The newest have really run."""
    box.drain()
    ended = own_ids(box.submit_many(long_job(), range(sizes.cancelled), USERS))
    for user in USERS:
        box.ask("POST", f"/v1/jobs/cancel?owner={user}")
    queued = own_ids(box.submit_many(long_job(), range(sizes.queued), USERS))
    ended += own_ids(box.submit_many(Job(jobs.tiny_jobs()[0].spec | LABELS, {}), range(sizes.done), USERS[:1]))
    box.open()
    wait_until(lambda: box.counts()["done"] == sizes.done, "the short jobs to be done")
    box.drain()
    return Stock(ended, queued)


def add_waiting_clients(box: Box, job_ids: list[int], count: int) -> None:
    for user, job_id in zip(cycle(USERS), random.choices(job_ids[len(job_ids) // 2 :], k=count)):
        box.connect(user).send("GET", f"/v1/jobs/{job_id}?wait={LONGEST_WAIT}")
    wait_until(lambda: box.ask("GET", "/v1/status")["waiting_requests"] == count, "the clients to be waiting")


def time_request(client: Client, path: str) -> float:
    began = time.perf_counter()
    client.send("GET", path)
    client.receive()
    return time.perf_counter() - began


def time_looks(box: Box, stock: Stock, samples: int, situation: str) -> None:
    looks: dict[str, Callable[[], str]] = {
        "an ended job": lambda: f"/v1/jobs/{random.choice(stock.ended)}",
        "a queued job": lambda: f"/v1/jobs/{random.choice(stock.queued)}",
        "/v1/status": lambda: "/v1/status",
        "the first page of /v1/jobs": lambda: "/v1/jobs",
    }
    with box.connect(USERS[0]) as client:
        for name, path in looks.items():
            times = []
            used = cpu_seconds(box.daemon.pid)
            for _ in range(samples):
                time.sleep(PAUSE_SECONDS)
                times.append(time_request(client, path()))
            each = (cpu_seconds(box.daemon.pid) - used) / samples
            beside = f"median {duration(percentile(times, 50))}, worst {duration(max(times))}"
            slow = percentile(times, 99)
            print_row(
                f"GET {name}, {situation}",
                f"p99 {duration(slow)}",
                beside + f", CPU {duration(each)}" * (situation == "idle"),
                judge(box.setup, duration(TARGET_SECONDS), slow < TARGET_SECONDS),
            )


def time_searches(box: Box) -> None:
    """A filter that nothing matches has to look at every job."""
    with box.connect(ADMIN) as client:
        for query in ("tag=none", "name=none", "type=heat", "limit=1000"):
            times = [time_request(client, f"/v1/jobs?{query}") for _ in range(5)]
            print_row(f"GET /v1/jobs?{query}", duration(percentile(times, 50)), "the median of 5")


def submit_for_ever(box: Box) -> None:
    clients = [box.connect(user) for user in USERS]
    due = time.perf_counter()
    for client, job in zip(cycle(clients), cycle([long_job(), jobs.tiny_jobs()[0]])):
        client.submit(job)
        due += 1 / SUBMISSIONS_A_SECOND
        time.sleep(max(due - time.perf_counter(), 0))


@contextmanager
def traffic(box: Box) -> Iterator[None]:
    """Long jobs that stay queued and tiny ones that run, from a process whose work does not hold up the stopwatch."""
    before, began = box.counts(), time.perf_counter()
    box.open()
    submitter = multiprocessing.get_context("fork").Process(target=submit_for_ever, args=(box,))
    submitter.start()
    try:
        yield
        if not submitter.is_alive():
            raise BenchError("The client that was to keep submitting has failed.")
    finally:
        submitter.kill()
        submitter.join()
    after, seconds = box.counts(), time.perf_counter() - began
    submitted, done = sum(after.values()) - sum(before.values()), after["done"] - before["done"]
    print_note(
        f"meanwhile {submitted / seconds:.0f} jobs came and {done / seconds:.0f} ended a second, beside long ones"
    )


def measure(setup: Setup) -> None:
    sizes = QUICK if setup.quick else FULL
    with start_box(setup) as box:
        stock = fill(box, sizes)
        box.kill()
        seconds, counts = box.start(), box.counts()
        print_row(f"start-up with {sum(counts.values())} jobs, {counts['queued']} queued", duration(seconds))
        add_waiting_clients(box, stock.queued, sizes.waiting)
        time_looks(box, stock, sizes.samples, "idle")
        time_searches(box)
        with traffic(box):
            time_looks(box, stock, sizes.samples, "busy")
        waiting = box.ask("GET", "/v1/status")["waiting_requests"]
        if waiting != sizes.waiting:
            raise BenchError(f"Only {waiting} of {sizes.waiting} clients were still waiting at the end.")
        print_note(
            f"{waiting} clients waited throughout; simqd has {megabytes(footprint(box.daemon.pid).resident_bytes)}"
        )
