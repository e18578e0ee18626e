"""What is measured without the daemon: the plain baselines, the disk, and the GPU's memory."""

import json
import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from service import BenchError

NO_GPU_HINT = "To try the benchmark without a GPU, at small sizes, add --device cpu."


@dataclass(frozen=True)
class Baselines:
    card: str
    copy_bytes_per_second: float
    split_step_microseconds: float
    stencil_cells_per_second: float
    debye_terms_per_second: float


def measure_baselines(programs: Path) -> Baselines:
    program = programs / "simq-baselines"
    if not program.exists():
        raise BenchError(f"There is no {program}: it is built only with a CUDA toolkit.\n{NO_GPU_HINT}")
    result = subprocess.run([program], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise BenchError(f"{result.stderr.strip()}\n{NO_GPU_HINT}")
    return Baselines(**json.loads(result.stdout))


def sync_seconds(directory: Path, runs: int) -> float:
    """The median time to write and fsync a small new file. A durable job cannot do without several of these."""
    times = []
    for run in range(runs):
        start = time.perf_counter()
        with (directory / f"sync-{run}").open("wb", buffering=0) as file:
            file.write(b"x" * 1024)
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
