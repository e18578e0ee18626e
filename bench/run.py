#!/usr/bin/env python3
"""Times whole jobs through the API, from request to done, beside plain baselines measured in the same run.

It starts a daemon of its own on a free port, and checks each job's answer against a formula. A missed target is
marked in the table; the exit status is non-zero only if a job fails or gives a wrong answer.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import descriptors
import heat
import jobs
import machine
import patterns
import waves
from options import find_places, make_parser
from service import BenchError, Job, Service, median_timing, start_service, wait_until
from table import duration, print_heading, print_row, verdict

RUNS = 3
TINY_RUNS = 40
TINY_TARGET_SECONDS = 0.025


@dataclass(frozen=True)
class Sizes:
    atoms: int
    heat_side: int
    wave_side: int


GPU_SIZES = Sizes(atoms=1_000_000, heat_side=512, wave_side=256)
CPU_SIZES = Sizes(atoms=10_000, heat_side=64, wave_side=48)


@dataclass(frozen=True)
class Bench:
    service: Service
    sizes: Sizes
    directory: Path
    # None on the CPU, where the targets do not apply.
    baselines: machine.Baselines | None
    heat: heat.Heat
    descriptors: descriptors.Descriptors
    fit_files: list[str]


def measure_wave_memory(bench: Bench) -> None:
    if bench.baselines:
        waves.measure_memory(bench.service)


def time_tiny(bench: Bench) -> None:
    sync = machine.sync_seconds(bench.directory, TINY_RUNS)
    for job in jobs.tiny_jobs():
        bench.service.run(job)
        timing = bench.service.median_run(job, TINY_RUNS)
        target = verdict(duration(TINY_TARGET_SECONDS), timing.wall_seconds <= TINY_TARGET_SECONDS)
        comparison = (f"{duration(sync)} fsync", "", target if bench.baselines else "")
        print_row(f"tiny {job.spec['type']} job", timing, f"{timing.wall_seconds / sync:.1f} fsyncs", comparison)


def time_beside(service: Service, long_job: Job, short_jobs: list[Job], seconds_alone: float) -> None:
    name = f"long {long_job.spec['type']} job"
    job_id = service.submit(long_job)

    def is_under_way() -> bool:
        answer = service.get(job_id)
        if answer["finished"] is not None:
            raise BenchError(f"The {name} is {answer['state']} too soon: {answer['error']}")
        return bool(answer["state"] == "running" and answer["device"] == service.device and answer["progress"])

    wait_until(is_under_way, f"the {name} to make progress")
    timings = [service.run(job) for job in short_jobs]
    overtook = is_under_way()
    service.cancel(job_id)
    timing = median_timing(timings)
    slowest = max(each.wall_seconds for each in timings)
    ratio = f"{seconds_alone / timing.wall_seconds:.2f}x"
    comparison = (f"{duration(seconds_alone)} alone", ratio, verdict("done first", overtook))
    print_row(f"tiny jobs beside a {name}", timing, f"slowest {duration(slowest)}", comparison)


def time_company(bench: Bench) -> None:
    for job in jobs.tiny_jobs():
        bench.service.run(job)
    short_jobs = RUNS * jobs.tiny_jobs()
    alone = median_timing([bench.service.run(job) for job in short_jobs])
    for long_job in jobs.endless_jobs(bench.sizes.wave_side, bench.sizes.atoms, bench.sizes.heat_side):
        time_beside(bench.service, long_job, short_jobs, alone.wall_seconds)


BENCHMARKS: dict[str, Callable[[Bench], None]] = {
    "wave": lambda bench: waves.time_steps(bench.service, bench.baselines),
    "wave-variants": lambda bench: waves.time_variants(bench.service, bench.baselines),
    "ground-state": lambda bench: waves.time_ground_state(bench.service, bench.baselines),
    "wave-memory": measure_wave_memory,
    "xyz": lambda bench: patterns.time_files(bench.service, bench.baselines),
    "crystal": lambda bench: patterns.time_crystals(bench.service, bench.baselines),
    "ten-million": lambda bench: patterns.time_largest(bench.service, bench.baselines),
    "cpu-pairs": lambda bench: patterns.time_on_cpu(bench.service, bench.baselines),
    "debye-peer": lambda bench: patterns.time_beside_peer(bench.service, bench.baselines, bench.directory),
    "heat-uniform": lambda bench: bench.heat.time_uniform(),
    "heat-materials": lambda bench: bench.heat.time_materials(),
    "heat-small": lambda bench: bench.heat.time_small(),
    "heat-auto": lambda bench: bench.heat.time_auto(),
    "heat-steady": lambda bench: bench.heat.time_steady(),
    "heat-single": lambda bench: bench.heat.time_single(),
    "heat-implicit": lambda bench: bench.heat.time_implicit(),
    "heat-moving": lambda bench: bench.heat.time_moving(),
    "heat-peers": lambda bench: bench.heat.time_beside_peers(),
    "descriptors-clusters": lambda bench: bench.descriptors.time_clusters(),
    "descriptors-cpu": lambda bench: bench.descriptors.time_on_cpu(),
    "descriptors-crystals": lambda bench: bench.descriptors.time_crystals(),
    "descriptors-relax": lambda bench: bench.descriptors.time_relaxing(),
    "descriptors-fit": lambda bench: bench.descriptors.time_fits(bench.fit_files),
    "descriptors-peer": lambda bench: bench.descriptors.time_beside_peer(),
    "tiny": time_tiny,
    "company": time_company,
}


def run_parts(bench: Bench, names: list[str]) -> None:
    """One that fails does not cost the others their figures."""
    failed = []
    for name in names:
        try:
            BENCHMARKS[name](bench)
        except BenchError as failure:
            print(f"{name} FAILED: {failure}", flush=True)
            failed.append(name)
    if failed:
        raise BenchError(f"These failed: {', '.join(failed)}.")


def run_benchmarks(arguments: argparse.Namespace) -> None:
    programs, parent = find_places(arguments)
    on_gpu = arguments.device == "gpu"
    baselines = machine.measure_baselines(programs) if on_gpu else None
    with (
        tempfile.TemporaryDirectory(prefix="simq-bench-", dir=parent) as directory,
        start_service(programs, Path(directory), "gpu:0" if on_gpu else "cpu") as service,
    ):
        if baselines:
            print(f"{baselines.card}: copies {baselines.copy_bytes_per_second / 1e12:.2f} TB/s, read plus written")
            print(f"The direct sum is scaled up from a sample, at {baselines.debye_terms_per_second:.3g} terms/s.")
        else:
            print("A smoke test on the CPU: small sizes, and no baselines.")
        print(f"Data in {parent}. A ratio above 1 is faster than the baseline.\n")
        print_heading()
        sizes = GPU_SIZES if on_gpu else CPU_SIZES
        of_types = heat.Heat(service, baselines), descriptors.Descriptors(service, on_gpu, Path(directory))
        run_parts(Bench(service, sizes, Path(directory), baselines, *of_types, arguments.fit), arguments.only)


def read_arguments() -> argparse.Namespace:
    parser = make_parser(__doc__, BENCHMARKS, "cpu is a smoke test: small sizes, no baselines")
    parser.add_argument(
        "--fit",
        action="append",
        default=[],
        metavar="FILE[,ENERGY_KEY,FORCE_KEY]",
        help="extended XYZ for descriptors-fit; may be given again",
    )
    return parser.parse_args()


if __name__ == "__main__":
    try:
        run_benchmarks(read_arguments())
    except (BenchError, OSError) as failure:
        sys.exit(f"bench/run.py: {failure}")
