"""Durable submissions a second, and whether they were durable."""

import json
import time
from itertools import count, takewhile

import jobs
import machine
from loads.box import CONNECTIONS, USERS, Box, Setup, cpu_seconds, start_box
from loads.report import judge, print_row
from service import BenchError
from table import duration

TARGET_RATE = 1000
SYNC_RUNS = 100


def time_submissions(box: Box, connections: int, situation: str) -> list[bytes]:
    seconds = 0.05 if box.setup.quick else 3
    job = jobs.tiny_jobs()[0]
    done, used, began = box.counts()["done"], cpu_seconds(box.daemon.pid), time.perf_counter()
    numbers = takewhile(lambda number: number == 0 or time.perf_counter() < began + seconds, count())
    answers = box.submit_many(job, numbers, USERS, connections)
    rate = len(answers) / (time.perf_counter() - began)
    each = (cpu_seconds(box.daemon.pid) - used) / len(answers)
    print_row(
        f"submissions, {connections} at a time, {situation}",
        f"{rate:.0f}/s",
        f"{duration(each)} of simqd's CPU each; {box.counts()['done'] - done} jobs ran",
        judge(box.setup, f"{TARGET_RATE}/s", rate >= TARGET_RATE),
    )
    return answers


def stored_ids(box: Box) -> set[int]:
    ids: set[int] = set()
    path = "/v1/jobs?limit=1000"
    while path:
        page = box.ask("GET", path)
        ids.update(job["id"] for job in page["jobs"])
        path = page["next"]
    return ids


def measure(setup: Setup) -> None:
    with start_box(setup) as box:
        sync = machine.sync_seconds(box.directory, SYNC_RUNS)
        print_row("the disk: a small new file and its fsync", f"{1 / sync:.0f}/s", f"{duration(sync)}, the median")
        answers: list[bytes] = []
        for situation, arrange in (("drained", box.drain), ("jobs running", box.open)):
            arrange()
            for connections in (1, CONNECTIONS):
                answers += time_submissions(box, connections, situation)
        box.kill()
        box.start()
        box.drain()
        found = len({json.loads(answer)["id"] for answer in answers} & stored_ids(box))
        print_row("acknowledged jobs found after a SIGKILL", str(found), f"of {len(answers)}")
        if found != len(answers):
            raise BenchError("Jobs that were acknowledged are lost.")
