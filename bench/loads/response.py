"""How soon a short job starts on a box that another user has filled, and how soon a job stops when it is told to."""

import random
import time
from datetime import datetime

import jobs
from loads.box import USERS, Box, Setup, start_box
from loads.client import Client
from loads.report import judge, percentile, print_row
from service import PATIENCE_SECONDS, BenchError, Job, Json, wait_until
from table import duration, print_note

START_TARGET_SECONDS = 1
STOP_TARGET_SECONDS = 0.5
# Just inside what the scheduler takes for short, so that such jobs also fill the slot that is kept for short ones.
NEARLY_A_SECOND = 0.95
POLL_SECONDS = 0.005
HOG, OTHER = USERS[:2]


def endless_jobs(setup: Setup) -> list[Job]:
    return jobs.endless_jobs(256, 1_000_000, 512) if setup.on_gpu else jobs.endless_jobs(48, 20_000, 64)


def nearly_long_job(client: Client) -> Job:
    steps = 10_000
    for _ in range(3):
        seconds = client.submit(jobs.packet([4096], 40, steps), "?dry_run=1")["estimate"]["seconds"]
        steps = int(steps * NEARLY_A_SECOND / seconds)
    return jobs.packet([4096], 40, steps)


def time_starts(box: Box, backlog: str) -> None:
    waits, walls = [], []
    with box.connect(OTHER) as client:
        for job in (jobs.tiny_jobs() * 7)[: 2 if box.setup.quick else 20]:
            # So that the tries fall on all phases of the other jobs.
            time.sleep(0 if box.setup.quick else random.random())
            sent = time.time()
            answer = client.run(job)
            walls.append(time.time() - sent)
            waits.append(max(datetime.fromisoformat(answer["started"]).timestamp() - sent, 0))
    print_row(
        f"a short job's start, behind {backlog}",
        f"worst {duration(max(waits))}",
        f"median {duration(percentile(waits, 50))}; done in {duration(max(walls))} at worst",
        judge(box.setup, duration(START_TARGET_SECONDS), max(waits) <= START_TARGET_SECONDS),
    )


def measure_starts(setup: Setup) -> None:
    count = 20 if setup.quick else 1000
    with start_box(setup) as box, box.connect(HOG) as hog:
        long_slots = box.device_status()["slots"] - 1
        for job in (endless_jobs(setup) * long_slots)[:long_slots]:
            await_progress(hog, hog.submit(job)["id"], 0)
        short = nearly_long_job(hog)
        box.submit_many(endless_jobs(setup)[0], range(count), [HOG])
        time_starts(box, f"{count} long ones")
        box.ask("POST", f"/v1/jobs/cancel?owner={HOG}&state=queued")
        box.submit_many(short, range(count), [HOG])
        time_starts(box, f"{count} of nearly 1 s")
        if ran := box.ask("GET", f"/v1/jobs?owner={HOG}&state=done")["jobs"]:
            print_note(
                f"in that company those ran for {duration(percentile([j['run_seconds'] for j in ran], 50))} each"
            )


def await_progress(client: Client, job_id: int, beyond: float) -> None:
    def is_under_way() -> bool:
        job = client.ask("GET", f"/v1/jobs/{job_id}")
        if job["finished"] is not None:
            raise BenchError(f"The long {job['type']} job is {job['state']} too soon: {job['error']}")
        return bool(job["state"] == "running" and job["progress"] > beyond)

    wait_until(is_under_way, f"job {job_id} to make progress")


def time_stop(client: Client, job_id: int, command: str) -> tuple[float, float, Json]:
    """The times until the last step and until the job is saved. The first is an upper bound: it is when the progress
    last changed, and a worker tells that ten times a second."""
    began = time.perf_counter()
    job = client.ask("POST", f"/v1/jobs/{job_id}/{command}")
    stepped = seconds = time.perf_counter() - began
    while job["state"] == "running" and seconds < PATIENCE_SECONDS:
        time.sleep(POLL_SECONDS)
        progress, job = job["progress"], client.ask("GET", f"/v1/jobs/{job_id}")
        seconds = time.perf_counter() - began
        stepped = seconds if job["progress"] != progress else stepped
    if job["state"] != {"pause": "paused", "cancel": "cancelled"}[command]:
        raise BenchError(f"Job {job_id} is {job['state']} after a {command}.")
    return stepped, seconds, job


def time_stops(setup: Setup, client: Client, job: Job, command: str) -> None:
    answer = client.submit(job)
    stepping, saving = [], []
    for _ in range(1 if setup.quick else 5):
        client.ask("POST", f"/v1/jobs/{answer['id']}/resume")
        await_progress(client, answer["id"], answer["progress"])
        time.sleep(0 if setup.quick else random.uniform(0.3, 0.6))
        stepped, saved, answer = time_stop(client, answer["id"], command)
        stepping.append(stepped)
        saving.append(saved)
    print_row(
        f"{command} of a {job.spec['type']} job, to its last step",
        f"worst {duration(max(stepping))}",
        f"{answer['state']} in {duration(max(saving))}, with {answer['stored_bytes'] / 1e6:.3g} MB saved",
        judge(setup, duration(STOP_TARGET_SECONDS), max(stepping) <= STOP_TARGET_SECONDS),
    )


def measure_stops(setup: Setup) -> None:
    with start_box(setup) as box, box.connect(OTHER) as client:
        for job in endless_jobs(setup):
            for command in ("pause", "cancel"):
                time_stops(setup, client, job, command)
