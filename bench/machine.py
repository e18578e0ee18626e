"""What is measured without the daemon: the plain baselines, the disk, and the GPU's memory."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from service import BenchError, Job, Json, Service, check_answer

NO_GPU_HINT = "To try the benchmark without a GPU, at small sizes, add --device cpu."


@dataclass(frozen=True)
class Baselines:
    card: str
    copy_bytes_per_second: float
    split_step_microseconds: dict[str, float]
    stencil_cells_per_second: float
    small_stencil_cells_per_second: float
    debye_terms_per_second: float


def measure_baselines(programs: Path) -> Baselines:
    program = programs / "simq-baselines"
    if not program.exists():
        raise BenchError(f"There is no {program}: it is built only with a CUDA toolkit.\n{NO_GPU_HINT}")
    result = subprocess.run([program], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise BenchError(f"{result.stderr.strip()}\n{NO_GPU_HINT}")
    return Baselines(**json.loads(result.stdout))


def ask_peer(script: str, *arguments: str) -> Json:
    """In a process of their own, which gives the card's memory back."""
    command = [sys.executable, str(Path(__file__).with_name(script)), *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise BenchError(f"{script} failed:\n{result.stderr.strip()}")
    return dict(json.loads(result.stdout))


def ask_peers_in_turn(script: str, arguments: dict[str, list[str]]) -> dict[str, Json]:
    """They get ready side by side, and are then timed one at a time. One that prints nothing is left out."""
    command = [sys.executable, str(Path(__file__).with_name(script))]
    answers = {}
    with ExitStack() as stack:
        peers = {
            name: stack.enter_context(
                subprocess.Popen(command + own, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            )
            for name, own in arguments.items()
        }
        ready = {name: peer for name, peer in peers.items() if "ready\n" in (peer.stdout or [])}
        for name, peer in ready.items():
            output, _ = peer.communicate("go\n")
            if peer.returncode == 0:
                answers[name] = dict(json.loads(output.splitlines()[-1]))
    if failed := [name for name, peer in peers.items() if peer.returncode != 0]:
        raise BenchError(f"{script} failed for {' and '.join(failed)}. The other answers: {answers}")
    return answers


def sync_seconds(directory: Path, runs: int, size: int = 1024) -> float:
    """The median time to write and fsync a new file. A durable job cannot do without several of these."""
    content = b"x" * size
    times = []
    for run in range(runs):
        start = time.perf_counter()
        with (directory / f"sync-{size}-{run}").open("wb", buffering=0) as file:
            file.write(content)
            os.fsync(file.fileno())
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def ask_nvidia_smi(*options: str) -> list[list[int]]:
    """The rows of the answer that are all numbers: none if the program is missing, or does not know."""
    command = ["nvidia-smi", "--format=csv,noheader,nounits", *options]
    try:
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    except (OSError, subprocess.CalledProcessError):
        return []
    rows = [line.split(", ") for line in lines]
    return [[int(cell) for cell in row] for row in rows if all(cell.isdigit() for cell in row)]


def process_mebibytes(pid: int) -> int | None:
    """None in most containers, where the driver knows a process by another id."""
    rows = ask_nvidia_smi("--query-compute-apps=pid,used_memory")
    return next((used for owner, used in rows if owner == pid), None)


def card_mebibytes() -> int | None:
    rows = ask_nvidia_smi("--query-gpu=memory.used", "--id=0")
    return rows[0][0] if rows else None


@dataclass(frozen=True)
class MemorySeen:
    """In MiB."""

    whose: str
    before: int
    peak: int

    def __str__(self) -> str:
        return (
            f"GPU memory of {self.whose}, by nvidia-smi: {self.before} MiB before the job, {self.peak} MiB at the peak"
        )


def watch_memory(service: Service, job: Job) -> MemorySeen | None:
    """Runs the job untimed, since asking the driver slows it down."""
    whose = "the worker"
    reading: Callable[[], int | None] = partial(process_mebibytes, service.device_status()["pid"])
    if reading() is None:
        whose, reading = "the whole card", card_mebibytes
    before = reading()
    peak = 0
    job_id = service.submit(job)
    while (answer := service.get(job_id))["finished"] is None:
        peak = max(peak, reading() or 0)
    check_answer(job, answer, service.device)
    return MemorySeen(whose, before, peak) if before is not None and peak > 0 else None
