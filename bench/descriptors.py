"""The descriptors benchmarks: energies and forces from a 59-30-30-1 network, relaxing with it, and fits."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

import gold
import machine
from service import BenchError, Job, Json, Service, Timing
from table import duration, print_note, print_row, verdict

RUNS = 7
TARGET_ATOMS_PER_SECOND = 1e7
PEER_TARGET = 10
FIT_TARGET_SECONDS = 120
MAX_FORCE = 0.01
PEER_FORMS = ["harmonics", "legendre", "compiled"]


@dataclass(frozen=True)
class Sizes:
    frames: int
    relaxed_frames: int
    crystal_cells: tuple[int, int]


ON_GPU = Sizes(10_000, 1000, (29, 63))
ON_CPU = Sizes(20, 2, (4, 8))
FRAMES_BESIDE_GPU = 1000


def check(what: str, found: float, expected: float, error: float) -> None:
    if not abs(found - expected) <= error:
        raise BenchError(f"{what} is {found!r}, and should be {expected!r} within {error:g}.")


def rate_of(atoms: int, timing: Timing) -> str:
    return f"{atoms / timing.wall_seconds:.3g} atoms/s"


def fit_job(text: str) -> Job:
    """From FILE[,ENERGY_KEY,FORCE_KEY]."""
    path, *keys = text.split(",")
    fit = dict(zip(["energy_key", "force_key"], keys, strict=False))
    spec = {"type": "descriptors", "mode": "fit", "structure": {"file": Path(path).name}, "fit": fit}
    return Job(spec, {}, Path(path).read_bytes())


class Descriptors:
    def __init__(self, service: Service, on_gpu: bool, directory: Path) -> None:
        self.service = service
        self.on_gpu = on_gpu
        self.directory = directory
        self.sizes = ON_GPU if on_gpu else ON_CPU

    @cached_property
    def network(self) -> gold.Network:
        return gold.network()

    @cached_property
    def frames(self) -> gold.Array:
        return gold.shaken(gold.icosahedron(), self.sizes.frames)

    def job_of(self, frames: gold.Array, edge: float = 0) -> Job:
        spec = {"type": "descriptors", "structure": {"file": "gold.xyz"}, "network": {"file": "network.json"}}
        files = {"network.json": json.dumps(self.network.as_json()).encode()}
        return Job(spec, {"frames": (len(frames), 0)}, gold.xyz_text(frames, edge), files)

    @cached_property
    def clusters_job(self) -> Job:
        return self.job_of(self.frames)

    def result(self, timing: Timing, name: str) -> gold.Array:
        return np.asarray(np.load(self.service.download(timing.job_id, f"{name}.npy")))

    def check_clusters(self, timing: Timing, frames: gold.Array) -> None:
        """One slope along a random direction tries all of a frame's forces at once."""
        energies, forces = self.result(timing, "energy"), self.result(timing, "forces").reshape(frames.shape)
        for frame in (0, len(frames) // 2, len(frames) - 1):
            check(f"The energy of frame {frame}", energies[frame], self.network.energy(frames[frame]), 1e-7)
        direction = np.random.default_rng(2).normal(0, 0.1, frames[-1].shape)
        slope = self.network.slope(frames[-1], direction)
        check("The last frame's force along a direction", np.vdot(forces[-1], direction), -slope, 1e-5)

    def time_clusters_on(self, service: Service, job: Job, frames: gold.Array, runs: int) -> Timing:
        service.run(job)
        timing = service.median_run(job, runs)
        self.check_clusters(timing, frames)
        return timing

    @cached_property
    def uploaded(self) -> Timing:
        return self.time_clusters_on(self.service, self.clusters_job, self.frames, RUNS)

    def report_clusters(self, name: str, timing: Timing, disk_bytes: int) -> None:
        atoms = self.frames.size // 3
        floor = machine.sync_seconds(self.directory, 3, disk_bytes)
        met = atoms / timing.wall_seconds >= TARGET_ATOMS_PER_SECOND
        target = verdict(f"{TARGET_ATOMS_PER_SECOND:.0e} atoms/s", met) if self.on_gpu else ""
        comparison = (f"{duration(floor)} to write", f"{floor / timing.wall_seconds:.2f}x", target)
        print_row(f"{len(self.frames)} Au147, {name}", timing, rate_of(atoms, timing), comparison)

    def time_clusters(self) -> None:
        """The baseline is a plain write and sync of as many bytes as the job must make durable."""
        job, result_bytes = self.clusters_job, self.frames.nbytes * 4 // 3
        self.report_clusters("uploaded", self.uploaded, len(job.xyz) + result_bytes)
        held = replace(job, spec=job.spec | {"structure": {"job": self.uploaded.job_id, "file": "gold.xyz"}}, xyz=b"")
        self.report_clusters(
            "another job's file", self.time_clusters_on(self.service, held, self.frames, RUNS), result_bytes
        )
        print_note(f"{len(job.xyz) / 1e6:.1f} MB of XYZ in, {result_bytes / 1e6:.1f} MB of results out")

    def time_on_cpu(self) -> None:
        """The same daemon's CPU worker."""
        if self.on_gpu:
            frames = self.frames[:FRAMES_BESIDE_GPU]
            timing = self.time_clusters_on(Service(self.service.port, "cpu"), self.job_of(frames), frames, 3)
            print_row(f"on the CPU: {len(frames)} Au147, uploaded", timing, rate_of(frames.size // 3, timing))

    def time_crystals(self) -> None:
        for cells in self.sizes.crystal_cells:
            sites, edge = gold.crystal(cells)
            frames = gold.shaken(sites, 1)
            job = self.job_of(frames, edge)
            self.service.run(job)
            timing = self.service.median_run(job, 3)
            energies = self.result(timing, "atom_energy")
            for atom in (0, len(sites) // 2, len(sites) - 1):
                check(
                    f"The energy of atom {atom}", energies[atom], self.network.atom_energy(frames[0], atom, edge), 1e-8
                )
            print_row(f"periodic gold, {len(sites)} atoms, uploaded", timing, rate_of(len(sites), timing))

    def time_relaxing(self) -> None:
        frames = self.frames[: self.sizes.relaxed_frames]
        job = self.job_of(frames)
        job = replace(job, spec=job.spec | {"mode": "relax"}, expected=job.expected | {"max_force": (0, MAX_FORCE)})
        timing = self.service.run(job)
        self.check_clusters(timing, self.result(timing, "positions").reshape(frames.shape))
        print_row(f"{len(frames)} Au147, relaxed", timing, f"{len(frames) / timing.wall_seconds:.3g} frames/s")
        print_note(f"the slowest frame took {timing.summary['steps']} steps")

    def time_fits(self, files: list[str]) -> None:
        for job in map(fit_job, files):
            timing = self.service.run(job)
            met = timing.wall_seconds <= FIT_TARGET_SECONDS
            target = verdict(duration(FIT_TARGET_SECONDS), met) if self.on_gpu else ""
            print_row(f"fit to {job.spec['structure']['file']}", timing, "", ("", "", target))
            for name in ("validation", "linear"):
                energy, force = timing.summary[f"{name}_energy_rmse"], timing.summary[f"{name}_force_rmse"]
                print_note(f"{name}: {1e3 * energy:.3g} meV/atom, {force:.3g} eV/Å")

    def ask_peers(self) -> dict[str, Json]:
        model = {"cutoff": gold.CUTOFF, "l_max": gold.L_MAX} | self.network.as_json()
        model |= {"angular_widths": gold.ANGULAR_WIDTHS.tolist(), "radial_widths": gold.RADIAL_WIDTHS.tolist()}
        (self.directory / "model.json").write_text(json.dumps(model))
        np.save(self.directory / "frames.npy", self.frames)
        files = [str(self.directory / name) for name in ("model.json", "frames.npy")]
        questions = {form: [form, "gpu" if self.on_gpu else "cpu", *files] for form in PEER_FORMS}
        return machine.ask_peers_in_turn("descriptors_peer.py", questions)

    def time_beside_peer(self) -> None:
        ours = self.frames.size // 3 / self.uploaded.wall_seconds
        energy, forces = self.result(self.uploaded, "energy")[0], self.result(self.uploaded, "forces")
        peers = self.ask_peers()
        if not peers:
            print_note("PyTorch is not installed, so it is not timed.")
            return
        for form, answer in peers.items():
            check(f"PyTorch's energy ({form})", answer["energy"], energy, 1e-7)
            apart = np.abs(answer["forces"] - forces[: len(answer["forces"])]).max()
            check(f"The greatest difference from PyTorch's forces ({form})", apart, 0, 1e-8)
        fastest = max(answer["atoms_per_second"] for answer in peers.values())
        target = verdict(f"{PEER_TARGET}x", ours >= PEER_TARGET * fastest) if self.on_gpu else ""
        comparison = (f"{fastest:.3g} atoms/s", f"{ours / fastest:.3g}x", target)
        print_row(f"{len(self.frames)} Au147, beside PyTorch", self.uploaded, f"{ours:.3g} atoms/s", comparison)
        rates = {form: f"{answer['atoms_per_second']:.3g}" for form, answer in peers.items()}
        print_note(", ".join(f"{form} {rates.get(form, 'not ready in time')}" for form in PEER_FORMS))
