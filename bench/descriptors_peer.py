#!/usr/bin/env python3
"""Energies and forces of clusters in PyTorch, in double precision, as a lab would write them.

usage: descriptors_peer.py harmonics|legendre|compiled gpu|cpu MODEL.json FRAMES.npy [SECONDS_TO_GET_READY]

Frames go in batches, each as a dense table of pairs, since most of a small cluster is within an atom's cutoff. Forces
are by autograd. `compiled` is `harmonics` under torch.compile.

It gets ready, prints "ready", waits for a line, and then prints JSON: the atoms a second, and the first frame's energy
and forces. Only the arithmetic is timed, with the frames already on the device and the results left there. If PyTorch
is not installed, or is not ready in time, it prints nothing.
"""

import importlib
import importlib.util
import json
import math
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Tensor = Any

SECONDS_TO_GET_READY = 30.0
TIMED_SECONDS = 1.0

# Of a batch on a GPU: enough to hide the cost of a launch, and together within 40 GB.
FRAMES = {"harmonics": 200, "compiled": 200, "legendre": 8}


class Model:
    def __init__(self, torch: Any, device: str, keys: dict[str, Any]) -> None:
        def tensor(values: Any) -> Tensor:
            return torch.tensor(values, dtype=torch.float64, device=device)

        self.torch = torch
        self.cutoff: float = keys["cutoff"]
        self.l_max: int = keys["l_max"]
        self.angular, self.radial = tensor(keys["angular_widths"]), tensor(keys["radial_widths"])
        self.shift, self.scale = tensor(keys["shift"]), tensor(keys["scale"])
        self.layers = [(tensor(layer["weights"]), tensor(layer["bias"])) for layer in keys["layers"]]
        degrees = range(self.l_max + 1)
        # What the square of each of harmonics() counts for in each degree, by the addition theorem.
        self.norms = tensor(
            [
                [(n == degree) * (2 if m else 1) * math.factorial(n - m) / math.factorial(n + m) for degree in degrees]
                for m in degrees
                for n in range(m, self.l_max + 1)
                for _ in range(2 if m else 1)
            ]
        )

    def harmonics(self, directions: Tensor) -> list[Tensor]:
        """Real ones, not normalised: the mth derivative of P_n at z, times each part of (x + iy)^m."""
        x, y, z = directions.unbind(-1)
        cosine, sine = self.torch.ones_like(x), self.torch.zeros_like(x)
        values = []
        for m in range(self.l_max + 1):
            before, now = 0.0, float(math.prod(range(1, 2 * m, 2)))
            for n in range(m, self.l_max + 1):
                values += [now * cosine, now * sine] if m else [now * cosine]
                if n < self.l_max:
                    before, now = now, (2 * n + 1) / (n - m + 1) * z * now - (n + m) / (n - m + 1) * before
            cosine, sine = cosine * x - sine * y, cosine * y + sine * x
        return values

    def by_harmonics(self, directions: Tensor, weights: Tensor) -> Tensor:
        coefficients = self.torch.stack(self.harmonics(directions), dim=-2) @ weights
        return coefficients.square().mT @ self.norms

    def by_legendre(self, directions: Tensor, weights: Tensor) -> Tensor:
        cosines = directions @ directions.mT
        before, now = self.torch.ones_like(cosines), cosines
        spectrum = [weights.sum(-2).square()]
        for n in range(1, self.l_max + 1):
            spectrum.append((weights * (now @ weights)).sum(-2))
            if n < self.l_max:
                before, now = now, (2 * n + 1) / (n + 1) * cosines * now - n / (n + 1) * before
        return self.torch.stack(spectrum, dim=-1)

    def energies(self, positions: Tensor, spectrum_of: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
        torch = self.torch
        bonds = positions[:, None] - positions[:, :, None]
        # An atom is put beyond its own cutoff.
        own = 4 * self.cutoff**2 * torch.eye(positions.shape[1], dtype=positions.dtype, device=positions.device)
        squares = (bonds.square().sum(-1) + own)[..., None]
        distances = squares.sqrt()
        fading = (distances < self.cutoff) * (torch.cos(math.pi / self.cutoff * distances) + 1) / 2
        spectrum = spectrum_of(bonds / distances, torch.exp(-self.angular * squares) * fading)
        sums = (torch.exp(-self.radial * squares) * fading).sum(-2)
        values = (torch.cat([spectrum.flatten(-2), sums], dim=-1) - self.shift) / self.scale
        for weights, bias in self.layers[:-1]:
            values = torch.tanh(values @ weights + bias)
        weights, bias = self.layers[-1]
        return (values @ weights + bias).sum((1, 2))


def main(form: str, device: str, model_path: str, frames_path: str, patience: str = "") -> None:
    if not importlib.util.find_spec("torch"):
        return
    deadline = threading.Timer(float(patience or SECONDS_TO_GET_READY), os._exit, [0])
    deadline.daemon = True
    deadline.start()
    torch = importlib.import_module("torch")
    place = "cuda" if device == "gpu" else "cpu"
    model = Model(torch, place, json.loads(Path(model_path).read_text()))
    frames = torch.from_numpy(importlib.import_module("numpy").load(frames_path)).to(place)
    batches = frames.split(FRAMES[form] if device == "gpu" else 1)

    def plain(positions: Tensor) -> Tensor:
        return model.energies(positions, model.by_legendre if form == "legendre" else model.by_harmonics)

    energies_of = torch.compile(plain, dynamic=False) if form == "compiled" else plain

    def evaluate(batch: Tensor) -> tuple[Tensor, Tensor]:
        positions = batch.detach().requires_grad_()
        energies = energies_of(positions)
        return energies.detach(), -torch.autograd.grad(energies.sum(), positions)[0]

    energy, forces = (result[0].tolist() for result in evaluate(batches[0]))
    deadline.cancel()
    print("ready", flush=True)
    sys.stdin.readline()

    evaluate(batches[0])[0][0].item()
    atoms, start = 0, time.perf_counter()
    for batch in batches:
        energies, _ = evaluate(batch)
        atoms += batch.shape[0] * batch.shape[1]
        if time.perf_counter() - start > TIMED_SECONDS:
            break
    energies[0].item()
    print(json.dumps({"atoms_per_second": atoms / (time.perf_counter() - start), "energy": energy, "forces": forces}))


if __name__ == "__main__":
    main(*sys.argv[1:])
