#!/usr/bin/env python3
"""From a fit to a relaxed Au147 and its diffraction pattern, as three jobs that are all sent at once.

The frames are labelled here, by a classical potential, so the network can be no better than that potential. For
research, put frames from an electronic-structure code in their place. What a classical potential does give is a known
answer: the script ends by comparing the network's minimum with the potential's own.

    pip install .    # in the repository, for the module simq
    examples/descriptors/gold_cluster.py

The fit takes seconds on a GPU. Without one, try --frames 20 --epochs 5.

It leaves gold.xyz, network.json, structure.xyz and intensity.png in the working directory.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import simq

Array = NDArray[np.float64]

# Gupta's form, with the parameters for gold of Cleri and Rosato, Phys. Rev. B 48, 22 (1993). In eV and Å.
A, XI, P, Q, R0 = 0.2061, 1.790, 10.229, 4.036, 2.884


def gupta(positions: Array) -> tuple[float, Array]:
    """E = Σᵢ [A Σⱼ exp(−p sᵢⱼ) − ξ √(Σⱼ exp(−2q sᵢⱼ))] with s = r/r₀ − 1, and the forces."""
    bonds = positions[:, None] - positions
    r = np.linalg.norm(bonds, axis=2)
    np.fill_diagonal(r, np.inf)
    repulsion = A * np.exp(-P * (r / R0 - 1))
    hopping = XI**2 * np.exp(-2 * Q * (r / R0 - 1))
    band = np.sqrt(hopping.sum(axis=1))
    push = (2 * P * repulsion - Q * hopping * (1 / band[:, None] + 1 / band)) / R0
    return float(repulsion.sum() - band.sum()), np.einsum("ij,ijk->ik", push / r, bonds)


def slide(positions: Array, steps: int) -> Array:
    """Downhill along the classical forces."""
    for _ in range(steps):
        positions = positions + np.clip(0.04 * gupta(positions)[1], -0.1, 0.1)
    return positions


def icosahedron(spacing: float) -> Array:
    """Mackay's, with three shells, and this spacing along a radius."""
    golden = (1 + np.sqrt(5)) / 2
    corners = np.array([np.roll([0, a, b * golden], turn) for a in (1, -1) for b in (1, -1) for turn in range(3)])
    faces = [face for face in itertools.combinations(corners, 3) if min(np.ravel(face @ np.transpose(face))) > 0]
    steps = [step for step in itertools.product(range(4), repeat=3) if sum(step) <= 3]
    sites = np.concatenate([np.dot(steps, face) for face in faces])
    distinct = np.unique(sites.round(6), axis=0, return_index=True)[1]
    return np.asarray(sites[distinct] * spacing / np.hypot(1, golden))


def labelled_frames(random: np.random.Generator, count: int) -> str:
    """Squeezed or stretched, shaken, and then let slide for a little, so that they surround the way to the minimum."""
    lines = []
    for _ in range(count):
        shaken = icosahedron(random.uniform(2.55, 2.9)) + random.normal(0, random.uniform(0, 0.2), (147, 3))
        positions = slide(shaken, int(random.choice([0, 1, 3, 10, 30])))
        energy, forces = gupta(positions)
        lines += ["147", f"Properties=species:S:1:pos:R:3:forces:R:3 energy={energy:.8f} labels=classical_Gupta"]
        lines += ["Au " + " ".join(f"{number:.8f}" for number in row) for row in np.hstack([positions, forces])]
    return "\n".join(lines) + "\n"


def distances(positions: Array) -> Array:
    """Between all pairs, which neither a shift nor a turn changes."""
    return np.asarray(np.linalg.norm(positions[:, None] - positions, axis=2)[np.triu_indices(len(positions), 1)])


def report(fit: simq.Job, relaxed: simq.Job, start: Array) -> None:
    for name, label in ("linear", "A linear fit"), ("validation", "The network"):
        energy, force = fit.summary[f"{name}_energy_rmse"], fit.summary[f"{name}_force_rmse"]
        print(f"{label} is off by {1000 * energy:.2f} meV/atom and {1000 * force:.1f} meV/Å on held-out frames.")
    classical = slide(start, 1000)
    print(f"The network's minimum, after {relaxed.summary['steps']} steps: {relaxed.summary['energy']:.3f} eV")
    print(f"The classical energy there: {gupta(relaxed['positions'])[0]:.3f} eV")
    print(f"The classical minimum: {gupta(classical)[0]:.3f} eV")
    apart = abs(distances(relaxed["positions"]) - distances(classical))
    print(
        f"The distances in the two minima differ by {np.sqrt(np.mean(apart**2)):.4f} Å, and at most {apart.max():.4f}."
    )
    for warning in fit.warnings + relaxed.warnings:
        print("Warning:", warning)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=200)
    parser.add_argument("--epochs", type=int, default=200)
    sizes = parser.parse_args()
    random = np.random.default_rng(147)
    frames = Path("gold.xyz")
    frames.write_text(labelled_frames(random, sizes.frames))
    start = icosahedron(2.79) + random.normal(0, 0.05, (147, 3))

    training = {"mode": "fit", "structure": frames, "fit": {"epochs": sizes.epochs}}
    fit = simq.submit({"type": "descriptors", "name": "Gupta gold"} | training)
    relaxed = simq.submit(
        {
            "type": "descriptors",
            "name": "Au147, relaxed",
            "mode": "relax",
            "structure": {"elements": ["Au"], "positions": start},
            "network": fit,
            "relax": {"max_force": 1e-4},
        }
    )
    pattern = simq.submit({"type": "diffraction", "name": "Au147, relaxed", "structure": relaxed})

    fit.download("network.json")
    relaxed.download("structure.xyz")
    pattern.download("intensity.png")
    report(fit, relaxed, start)


if __name__ == "__main__":
    main()
