#!/usr/bin/env python3
"""The split step as a lab would write it in JAX and in CuPy. Prints microseconds a step as JSON.

Only the steps are timed: there is no set-up, sampling or output. A library that is not installed is left out.
"""

import importlib
import importlib.util
import json
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# An array of whichever library is being timed, or that library.
Array = Any
Library = Any


@dataclass(frozen=True)
class Problem:
    members: int
    points: tuple[int, ...]
    interacts: bool
    steps: int


PROBLEMS = {
    "packet": Problem(1, (4096,), False, 2000),
    "sweep": Problem(1056, (4096,), False, 200),
    "plane": Problem(1, (1024, 1024), True, 200),
    "box": Problem(1, (256, 256, 256), True, 20),
}


def step(xp: Library, problem: Problem, psi: Array, potential: Array, drift: Array) -> Array:
    """Without interaction the potential comes as a table of factors."""
    axes = tuple(range(1, psi.ndim))
    kick = xp.exp(-1j * (potential + 0.1 * (psi.real**2 + psi.imag**2))) if problem.interacts else potential
    return xp.fft.ifftn(drift * xp.fft.fftn(kick * psi, axes=axes), axes=axes)


def arrays_of(xp: Library, problem: Problem) -> list[Array]:
    draw = importlib.import_module("numpy").random.default_rng(0).random
    psi = xp.exp(6j * xp.asarray(draw((problem.members, *problem.points))))
    potential, drift = xp.asarray(draw(problem.points)), xp.exp(1j * xp.asarray(draw(problem.points)))
    return [psi, potential if problem.interacts else xp.exp(-1j * potential), drift]


def in_jax(problem: Problem) -> Callable[[], None]:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    arrays = arrays_of(jax.numpy, problem)

    def steps(psi: Array, *tables: Array) -> Array:
        return jax.lax.fori_loop(0, problem.steps, lambda _, now: step(jax.numpy, problem, now, *tables), psi)

    compiled = jax.jit(steps)

    def run() -> None:
        compiled(*arrays).block_until_ready()

    return run


def in_cupy(problem: Problem) -> Callable[[], None]:
    cupy = importlib.import_module("cupy")
    first, *tables = arrays_of(cupy, problem)

    def run() -> None:
        psi = first
        for _ in range(problem.steps):
            psi = step(cupy, problem, psi, *tables)
        cupy.cuda.get_current_stream().synchronize()

    return run


def microseconds(run: Callable[[], None], steps: int) -> float:
    """The median of five runs, after one that compiles."""
    times = []
    for _ in range(6):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times[1:]) / steps


def main() -> None:
    figures = {
        name: {key: microseconds(prepare(problem), problem.steps) for key, problem in PROBLEMS.items()}
        for name, module, prepare in [("JAX", "jax", in_jax), ("CuPy", "cupy", in_cupy)]
        if importlib.util.find_spec(module)
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
