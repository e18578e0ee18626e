"""Gold for the descriptors benchmarks: frames, a network of the usual size, and its energies by plain numpy.

Nothing here shares a formula with simqd: the descriptors are sums over the angles between neighbours, and forces are
finite differences.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander
from numpy.typing import NDArray

from jobs import GOLD_LATTICE_CONSTANT
from service import Json

Array = NDArray[np.float64]

# A job's defaults.
CUTOFF, L_MAX = 8.0, 9
ANGULAR_WIDTHS = np.array([0.0028, 0.004, 0.011, 0.028, 0.059])
RADIAL_WIDTHS = np.array([0.005, 0.015, 0.023, 0.038, 0.06, 0.09, 0.15, 0.26, 0.48])

NEURONS = 30
DECIMALS = 7


def icosahedron() -> Array:
    """Au147: three shells around an atom, each made of twenty triangles."""
    golden = (1 + np.sqrt(5)) / 2
    corners = np.array([np.roll([0, a, b * golden], turn) for a in (1, -1) for b in (1, -1) for turn in range(3)])
    faces = [face for face in np.array(list(itertools.combinations(corners, 3))) if (face @ face.T).min() > 0]
    steps = np.array([step for step in itertools.product(range(4), repeat=3) if sum(step) <= 3])
    sites = np.unique(np.concatenate([steps @ face for face in faces]).round(9), axis=0)
    return np.asarray(sites * 2.75 / np.hypot(1, golden))


def crystal(cells: int) -> tuple[Array, float]:
    """A cube of fcc, and its edge."""
    corners = np.indices([cells] * 3).reshape(3, -1).T
    sites = corners[:, None] + np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]) / 2
    return sites.reshape(-1, 3) * GOLD_LATTICE_CONSTANT, cells * GOLD_LATTICE_CONSTANT


def shaken(sites: Array, frames: int) -> Array:
    """[frame, atom, 3], as a file will have them."""
    return np.asarray((sites + np.random.default_rng(0).normal(0, 0.08, (frames, *sites.shape))).round(DECIMALS))


def xyz_text(frames: Array, edge: float = 0) -> bytes:
    comment = f'Lattice="{edge} 0 0 0 {edge} 0 0 0 {edge}"' if edge else "shaken gold"
    form = f"{frames.shape[1]}\n{comment}\n" + frames.shape[1] * ("Au" + 3 * f" %.{DECIMALS}f" + "\n")
    return "".join(form % tuple(frame.ravel().tolist()) for frame in frames).encode()


def weights_at(distances: Array, widths: Array) -> Array:
    """[neighbour, width]"""
    fading = (np.cos(np.pi * distances / CUTOFF) + 1) / 2
    return np.asarray(np.exp(-np.outer(distances**2, widths)) * fading[:, None])


def describe(positions: Array, atom: int, edge: float = 0) -> Array:
    """P_nl = Σⱼ Σₖ gₙ(rⱼ) gₙ(rₖ) P_l(cos θⱼₖ), and the radial sums. A cube's edge is over twice the cutoff."""
    bonds = np.delete(positions, atom, axis=0) - positions[atom]
    if edge:
        bonds -= edge * np.round(bonds / edge)
    bonds = bonds[np.linalg.norm(bonds, axis=1) < CUTOFF]
    distances = np.linalg.norm(bonds, axis=1)
    angular = weights_at(distances, ANGULAR_WIDTHS)
    legendre = legvander(bonds @ bonds.T / np.outer(distances, distances), L_MAX)
    spectrum = np.einsum("kn,nkl->nl", angular, np.tensordot(angular.T, legendre, 1))
    return np.concatenate([spectrum.ravel(), weights_at(distances, RADIAL_WIDTHS).sum(axis=0)])


@dataclass(frozen=True)
class Network:
    shift: Array
    scale: Array
    layers: list[tuple[Array, Array]]

    def as_json(self) -> Json:
        layers = [{"weights": weights.tolist(), "bias": bias.tolist()} for weights, bias in self.layers]
        return {"shift": self.shift.tolist(), "scale": self.scale.tolist(), "activation": "tanh", "layers": layers}

    def atom_energy(self, positions: Array, atom: int, edge: float = 0) -> float:
        values = (describe(positions, atom, edge) - self.shift) / self.scale
        for weights, bias in self.layers[:-1]:
            values = np.tanh(values @ weights + bias)
        weights, bias = self.layers[-1]
        return float((values @ weights + bias)[0])

    def energy(self, positions: Array) -> float:
        return sum(self.atom_energy(positions, atom) for atom in range(len(positions)))

    def slope(self, positions: Array, direction: Array) -> float:
        step = 1e-4
        return (self.energy(positions + step * direction) - self.energy(positions - step * direction)) / (2 * step)


def pair_energy() -> Array:
    """The weights of the radial sums that come nearest to half of a Morse bond."""
    distances = np.linspace(2, CUTOFF, 200)
    fall = np.exp(-1.4 * (distances - 2.95))
    return np.asarray(np.linalg.lstsq(weights_at(distances, RADIAL_WIDTHS), 0.2 * fall * (fall - 2), rcond=1e-5)[0])


def network() -> Network:
    """59-30-30-1. The first neuron of each layer carries a pair energy, which holds a cluster together when it is
    relaxed. The others are random, and add a little of every descriptor."""
    cluster = shaken(icosahedron(), 1)[0]
    seen = np.array([describe(cluster, atom) for atom in range(len(cluster))])
    shift, scale = seen.mean(axis=0), seen.std(axis=0)
    draw = np.random.default_rng(1).normal
    first, second = draw(0, 0.05, (len(shift), NEURONS)), draw(0, 0.2, (NEURONS, NEURONS))
    last = draw(0, 0.01, (NEURONS, 1))
    gain = 0.02
    first[:, 0] = second[:, 0] = 0
    first[-len(RADIAL_WIDTHS) :, 0] = gain * pair_energy() * scale[-len(RADIAL_WIDTHS) :]
    second[0, 0], last[0, 0] = 1, 1 / gain
    return Network(shift, scale, [(weights, draw(0, 0.02, weights.shape[1:])) for weights in (first, second, last)])
