"""An hour of what a lab does, from many clients at once. Each deletes its jobs, so nothing should grow."""

import http.client
import json
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass

import jobs
from loads.box import USERS, Box, Setup, start_box
from loads.client import request_bytes, submission_bytes
from loads.memory import FEW_Q, LITTLE_OUTPUT, STAGES, cores_for, growth_of, report_growth, take_reading, with_keys
from loads.report import judge, megabytes, print_row
from service import PATIENCE_SECONDS, BenchError, Job, Json, check_answer, encode
from table import duration

SECONDS = 3600
QUICK_SECONDS = 3
CLIENTS = 20
MEAN_PAUSE_SECONDS = 2
# The database's log grows to a few megabytes before it is reused.
FLAT_DISK_BYTES = 1e6

PAIRS = {"cutoff": 5, "angular_widths": [], "radial_widths": [0.7, 0.1], "layers": [{"weights": [[40], [-2]]}]}


@dataclass(frozen=True)
class Visitor:
    box: Box
    user: str
    chance: random.Random

    def fetch(self, method: str, path: str, job: Job | None = None, expected: int | None = None) -> bytes:
        body, media_type = encode(job, self.box.setup.device) if job else (None, "")
        headers = {"Authorization": f"Bearer {self.box.tokens[self.user]}", "Content-Type": media_type}
        with closing(http.client.HTTPConnection("127.0.0.1", self.box.port, timeout=2 * PATIENCE_SECONDS)) as link:
            link.request(method, path, body, headers)
            answer = link.getresponse()
            content = answer.read()
        if answer.status != expected if expected else answer.status // 100 != 2:
            raise BenchError(f"{method} {path} gave {answer.status}: {content[:300]!r}")
        return content

    def ask(self, method: str, path: str, job: Job | None = None) -> Json:
        return dict(json.loads(self.fetch(method, path, job)))

    def walk_away(self, request: bytes) -> None:
        with self.box.connect(self.user) as client:
            client.socket.sendall(request)
            time.sleep(0.01)

    def small_job(self) -> Job:
        size = self.chance.randrange(8, 24)
        dimer = {"elements": ["Au"], "positions": [[0, 0, 0], [0, 0, 2 + size / 20]]}
        relaxing = {"type": "descriptors", "mode": "relax", "structure": dimer, "network": PAIRS}
        chain = "".join(f"Au 0 0 {3 * atom}\n" for atom in range(size)).encode()
        uploaded = {"type": "diffraction", "structure": {"file": "chain.xyz"}} | FEW_Q
        choices = [
            with_keys(jobs.packet([16 * size], 10, 20), **LITTLE_OUTPUT),
            with_keys(jobs.packet([128], 10, 20), **LITTLE_OUTPUT, sweep={"unused": [1, 2, 3]}),
            with_keys(jobs.cooling_cube(size, 20), **LITTLE_OUTPUT),
            with_keys(jobs.crystal_sphere(55), **FEW_Q),
            Job(uploaded, {"atoms": (size, 0)}, chain),
            Job(relaxing, {"max_force": (0, 0.01)}),
        ]
        return self.chance.choice(choices)


def run_and_download(visitor: Visitor) -> None:
    job = visitor.small_job()
    answer = visitor.ask("POST", f"/v1/jobs?wait={PATIENCE_SECONDS}", job)
    check_answer(job, answer, visitor.box.setup.device)
    path = f"/v1/jobs/{answer['id']}"
    array = visitor.chance.choice(visitor.ask("GET", f"{path}/results")["arrays"])
    url = f"{array['url'].removesuffix('.npy')}.{visitor.chance.choice(array['formats'])}"
    visitor.fetch("GET", visitor.chance.choice([url, url, url, f"{path}/results.h5", f"{path}/log"]))
    visitor.walk_away(request_bytes(visitor.box.tokens[visitor.user], "GET", url))
    visitor.fetch("DELETE", path)


def start_and_cancel(visitor: Visitor) -> None:
    job = visitor.chance.choice(jobs.endless_jobs(16, 20_000, 16))
    path = f"/v1/jobs/{visitor.ask('POST', '/v1/jobs', job)['id']}"
    for command in visitor.chance.choice([["cancel"], ["pause", "cancel"], ["pause", "resume", "cancel"]]):
        time.sleep(visitor.chance.uniform(0, 0.1))
        visitor.fetch("POST", f"{path}/{command}")
    if (state := visitor.ask("GET", f"{path}?wait={PATIENCE_SECONDS}")["state"]) != "cancelled":
        raise BenchError(f"{path} is {state}, though it was cancelled.")
    visitor.fetch("DELETE", path)


def abandon_an_upload(visitor: Visitor) -> None:
    job = Job({"type": "diffraction", "structure": {"file": "big.xyz"}}, {}, b"Au 0 0 0\n" * 50_000)
    visitor.walk_away(submission_bytes(visitor.box.tokens[visitor.user], job, visitor.box.setup.device)[:300_000])


def be_refused(visitor: Visitor) -> None:
    visitor.fetch("POST", "/v1/jobs", Job({"type": "diffraction", "structure": {"file": "a"}}, {}, b"2\n\nAu 0"), 422)


def look_around(visitor: Visitor) -> None:
    visitor.fetch("GET", visitor.chance.choice(["/v1/jobs", "/v1/status", "/v1/usage", "/metrics", "/"]))
    visitor.walk_away(request_bytes(visitor.box.tokens[visitor.user], "GET", "/v1/events"))


WEIGHTS: dict[Callable[[Visitor], None], int] = {
    run_and_download: 12,
    start_and_cancel: 1,
    abandon_an_upload: 1,
    be_refused: 1,
    look_around: 3,
}


def keep_visiting(visitor: Visitor, end: float) -> int:
    visits = 0
    while time.monotonic() < end:
        visitor.chance.choices(list(WEIGHTS), list(WEIGHTS.values()))[0](visitor)
        visits += 1
        time.sleep(max(min(visitor.chance.expovariate(1 / MEAN_PAUSE_SECONDS), end - time.monotonic()), 0))
    return visits


def measure(setup: Setup) -> None:
    seconds, clients = (QUICK_SECONDS, 4) if setup.quick else (SECONDS, CLIENTS)
    with cores_for(setup), start_box(setup) as box, ThreadPoolExecutor(clients) as pool:
        worker = box.device_status()["pid"]
        visitors = [Visitor(box, USERS[number % len(USERS)], random.Random(number)) for number in range(clients)]
        readings, disk, visits = [], [], 0
        for _ in range(STAGES):
            visits += sum(pool.map(keep_visiting, visitors, [time.monotonic() + seconds / STAGES] * clients))
            readings.append(take_reading(box, worker, f"{visits:>6} visits"))
            disk.append(sum(path.stat().st_size for path in box.data.rglob("*")))
        if left := [*box.data.glob("jobs/*"), *box.data.glob("staging/*")]:
            raise BenchError(f"{left[0]} was left behind.")
    print_row(f"{visits} visits from {clients} clients", duration(seconds))
    report_growth(setup, readings)
    flat = judge(setup, "flat", growth_of(disk) < FLAT_DISK_BYTES)
    print_row(
        "growth on the disk over the second half", megabytes(growth_of(disk)), f"{megabytes(disk[-1])} in all", flat
    )
