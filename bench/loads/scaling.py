"""What ten times the input costs: the processor time and the peak memory of one CPU worker, from reading to `done`."""

import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from loads.box import Setup
from loads.report import megabytes, print_row
from service import BenchError, Job, Json
from table import duration

ONE_OUTPUT = {"output": {"snapshots": 1, "samples": 2}}
DUMP_HEAD = "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n{}\nITEM: BOX BOUNDS ff ff ff\n0 1\n0 1\n0 1\n"
DUMP_HEAD += "ITEM: ATOMS element x y z\n"
CIF_HEAD = "data_a\nloop_\n" + "".join(
    f"_atom_site.{tag}\n" for tag in ("type_symbol", "Cartn_x", "Cartn_y", "Cartn_z")
)


def atom_lines(atoms: int) -> str:
    return "".join(f"Au {3 * (i % 40)}.1 {3 * (i // 40 % 40)}.2 {3 * (i // 1600)}.3\n" for i in range(atoms))


def described(text: str) -> Job:
    spec = {"type": "descriptors", "structure": {"file": "input"}, "cutoff": 4, "l_max": 1, "radial_widths": []}
    return Job(spec, {}, text.encode())


def plate(cells: int, **more: object) -> Json:
    grid = {"points": [cells // 100, 100], "max": [cells / 1e5, 1e-3]}
    spec = {"type": "heat", "grid": grid, "material": "copper", "boundaries": {"y_min": {"temperature": 0}}}
    return spec | {"initial": 1, "method": "explicit", "time": {"end": 1e-6, "step": 1e-7}} | ONE_OUTPUT | more


def steady_plate(cells: int) -> Job:
    spec = {key: value for key, value in plate(cells).items() if key not in ("time", "method", "output")}
    return Job(spec | {"mode": "steady", "source": 1e9}, {})


def table(cells: int) -> Job:
    text = (",".join(f"{20 + column / 7:.6f}" for column in range(100)) + "\n") * (cells // 100)
    return Job(plate(cells, initial={"file": "input"}), {}, text.encode())


def wave(points: int) -> Job:
    grid = {"points": points, "min": -points / 10, "max": points / 10}
    spec = {"type": "wave", "grid": grid, "initial": "exp(-x^2)", "time": {"end": 0.01, "step": 1e-3}}
    return Job(spec | ONE_OUTPUT, {})


def pattern(atoms: int, method: str) -> Job:
    shape = {"sphere": {"diameter": 3.19 * atoms ** (1 / 3)}}
    structure = {"lattice": "fcc", "a": 4.078, "elements": ["Au"], "shape": shape}
    return Job({"type": "diffraction", "structure": structure, "method": method, "q": [1, 2, 3]}, {})


INPUTS: dict[str, tuple[int, Callable[[int], Job]]] = {
    "atoms of an XYZ file, described": (100_000, lambda n: described(f"{n}\n\n{atom_lines(n)}")),
    "atoms of a LAMMPS dump": (100_000, lambda n: described(DUMP_HEAD.format(n) + atom_lines(n))),
    "atoms of an mmCIF file": (100_000, lambda n: described(CIF_HEAD + atom_lines(n))),
    "frames of ten atoms": (10_000, lambda n: described(f"10\n\n{atom_lines(10)}" * n)),
    "cells from a text table": (1_000_000, table),
    "cells of a steady plate": (200_000, steady_plate),
    "points of a sweep": (2_000, lambda n: Job(plate(100, sweep={"a": {"from": 0, "to": 1, "count": n}}), {})),
    "points of a wave": (200_000, wave),
    "atoms of a crystal, by `lattice`": (500_000, lambda n: pattern(n, "lattice")),
    "atoms, by `histogram`": (8_000, lambda n: pattern(n, "histogram")),
}


def cost_of(setup: Setup, job: Job) -> tuple[float, int]:
    """Through GNU time, since a child of this process would start out with its peak."""
    with tempfile.TemporaryDirectory(prefix="simq-bench-", dir=setup.parent) as name:
        directory = Path(name)
        (directory / "spec.json").write_text(json.dumps(job.spec))
        (directory / "files").mkdir()
        (directory / "files/input").write_bytes(job.xyz)
        worker = [str(setup.programs / "simq-worker-cpu"), "run", name, "--threads=1"]
        command = ["env", "OMP_NUM_THREADS=1", "time", "--format=%U %S %M", *worker]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise BenchError(result.stdout + result.stderr)
    user, system, kibibytes = result.stderr.split()[-3:]
    return float(user) + float(system), 1024 * int(kibibytes)


def measure(setup: Setup) -> None:
    for what, (usual, job_of) in INPUTS.items():
        size = usual // 100 if setup.quick else usual
        (seconds, memory), (more_seconds, more_memory) = (cost_of(setup, job_of(n)) for n in (size, 10 * size))
        ratios = f"ten times as many: {more_seconds / max(seconds, 0.01):.1f}x, {more_memory / memory:.1f}x"
        print_row(f"{size} {what}", f"{duration(seconds)}, {megabytes(memory)}", ratios)
