"""A daemon of the benchmark's own, and the requests that it is sent."""

import http.client
import io
import json
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PATIENCE_SECONDS = 120
BOUNDARY = "simq-bench-boundary"


class BenchError(Exception):
    """Something that would make a figure meaningless."""


@dataclass(frozen=True)
class Job:
    spec: Json
    # Numbers that the summary must have, each as (value, greatest error), so that a wrong answer sets no record.
    expected: dict[str, tuple[float, float]]
    # The text of the XYZ file that the spec names, if it does.
    xyz: bytes = b""
    # Any others, by name.
    files: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Timing:
    wall_seconds: float
    run_seconds: float
    summary: Json
    job_id: int


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise BenchError(f"Waited {PATIENCE_SECONDS} s for {what}.")
        time.sleep(0.01)


def encode(job: Job, device: str) -> tuple[bytes, str]:
    """The body of a submission, and its content type."""
    spec = json.dumps(job.spec | {"device": device}).encode()
    files = job.files | ({job.spec["structure"]["file"]: job.xyz} if job.xyz else {})
    if not files:
        return spec, "application/json"
    opening = f"--{BOUNDARY}\r\nContent-Disposition: form-data; name="
    parts = [
        f'{opening}"job"\r\n\r\n'.encode() + spec,
        *(f'{opening}"file"; filename="{name}"\r\n\r\n'.encode() + content for name, content in files.items()),
        f"--{BOUNDARY}--\r\n".encode(),
    ]
    return b"\r\n".join(parts), f"multipart/form-data; boundary={BOUNDARY}"


def check_answer(job: Job, answer: Json, device: str) -> None:
    name = f"The {job.spec['type']} job {answer['id']}"
    if answer["state"] != "done" or answer["device"] != device:
        raise BenchError(f"{name} is {answer['state']} on {answer['device']}, not done on {device}: {answer['error']}")
    for key, (value, error) in job.expected.items():
        found = answer["summary"].get(key)
        # A sweep gives the least and the greatest.
        if found is None or not all(
            abs(each - value) <= error for each in (found if isinstance(found, list) else [found])
        ):
            raise BenchError(f"{name} has {key} = {found}, which should be {value:.10g} within {error:.2g}.")


class Service:
    """Runs jobs on one device of a daemon."""

    def __init__(self, port: int, device: str) -> None:
        self.port = port
        self.device = device

    def fetch(self, method: str, path: str, body: bytes = b"", content_type: str = "application/json") -> bytes:
        """Connects anew each time, as curl does."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=2 * PATIENCE_SECONDS)
        try:
            connection.request(method, path, body or None, {"Content-Type": content_type} if body else {})
            response = connection.getresponse()
            answer = response.read()
        finally:
            connection.close()
        if response.status not in (200, 201):
            raise BenchError(f"{method} {path} gave {response.status}: {json.loads(answer).get('detail')}")
        return answer

    def request(self, method: str, path: str, body: bytes = b"", content_type: str = "application/json") -> Json:
        return dict(json.loads(self.fetch(method, path, body, content_type)))

    def submit(self, job: Job) -> int:
        return int(self.request("POST", "/v1/jobs", *encode(job, self.device))["id"])

    def estimate(self, job: Job) -> Json:
        return dict(self.request("POST", "/v1/jobs?dry_run=1", *encode(job, self.device))["estimate"])

    def get(self, job_id: int, wait: int = 0) -> Json:
        return self.request("GET", f"/v1/jobs/{job_id}" + (f"?wait={wait}" if wait else ""))

    def array(self, job_id: int, name: str) -> list[float]:
        return list(self.request("GET", f"/v1/jobs/{job_id}/results/{name}.json")["data"])

    def download(self, job_id: int, name: str) -> io.BytesIO:
        return io.BytesIO(self.fetch("GET", f"/v1/jobs/{job_id}/results/{name}"))

    def cancel(self, job_id: int) -> None:
        self.request("POST", f"/v1/jobs/{job_id}/cancel")
        if self.get(job_id, PATIENCE_SECONDS)["state"] != "cancelled":
            raise BenchError(f"Job {job_id} did not stop when it was cancelled.")

    def run(self, job: Job) -> Timing:
        """Times a job from before its connection opens to the end of the answer that says it is done."""
        body, content_type = encode(job, self.device)
        start = time.perf_counter()
        answer = self.request("POST", f"/v1/jobs?wait={PATIENCE_SECONDS}", body, content_type)
        seconds = time.perf_counter() - start
        check_answer(job, answer, self.device)
        return Timing(seconds, answer["run_seconds"], answer["summary"], answer["id"])

    def median_run(self, job: Job, runs: int) -> Timing:
        """The run with the median wall time. The caller warms up."""
        return median_timing([self.run(job) for _ in range(runs)])

    def device_status(self) -> Json:
        for device in self.request("GET", "/v1/status")["devices"]:
            if device["name"] == self.device:
                if device["state"] == "down":
                    raise BenchError(f"{self.device} is down: {device['problem']}")
                return dict(device)
        raise BenchError(f"The daemon has no device {self.device}.")


def median_timing(timings: list[Timing]) -> Timing:
    return sorted(timings, key=lambda timing: timing.wall_seconds)[len(timings) // 2]


@contextmanager
def start_service(programs: Path, directory: Path, device: str) -> Iterator[Service]:
    """Yields once the device's worker is ready. The data and the log go under `directory`."""
    log_path = directory / "simqd.log"
    command = [str(programs / "simqd"), "--data", str(directory / "data"), "--listen", "127.0.0.1:0"]
    command += ["--gpus", "none" if device == "cpu" else "all"]
    with log_path.open("w") as log, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as daemon:
        try:
            assert daemon.stdout
            listening = re.match(r"listening on http://[\d.]+:(\d+)", daemon.stdout.readline())
            if not listening:
                raise BenchError("simqd did not start.")
            service = Service(int(listening[1]), device)
            wait_until(lambda: service.device_status()["state"] == "ready", f"the worker of {device}")
            yield service
        except (BenchError, OSError) as error:
            last_lines = "\n".join(log_path.read_text().splitlines()[-10:])
            raise BenchError(f"{error}\nThe daemon's log ends:\n{last_lines}") from error
        finally:
            daemon.terminate()
