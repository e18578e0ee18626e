"""Random jobs, each from a seed: two ways to one result agree, and absurd numbers harm nothing but their own job.

SIMQD_SEEDS=1000 tries more of them.
"""

import copy
import json
import os
import random

import numpy as np
import pytest

from harness import PATIENCE
from known import load

pytestmark = pytest.mark.parametrize("seed", range(int(os.environ.get("SIMQD_SEEDS", "12"))))

ABSURD = [0, -1, 1e-300, 1e-30, 1e-9, 1e9, 1e30, 1e300, -1e300, 2**31, 2**53]


def smooth_field(draw, axes, low, high):
    waves = [f"cos({draw.uniform(0, 4):.3f}*{axis} + {draw.uniform(0, 6):.3f})" for axis in "xyz"[:axes]]
    return f"{(low + high) / 2} + {(high - low) / 2}*{'*'.join(waves)}"


def material(draw):
    return {"conductivity": draw.uniform(0.3, 3), "density": draw.uniform(0.5, 2), "specific_heat": 1}


def heat_job(draw, is_plain=False):
    """A plain one suits every method."""
    axes = draw.randint(1, 3)
    faces = ["insulated", {"temperature": draw.uniform(0, 100)}, {"flux": draw.uniform(-50, 50)}]
    if not is_plain:
        faces += [{"convection": {"h": draw.uniform(0.1, 20), "ambient": "50 + 20*sin(30*t)"}}]
        faces += [{"radiation": {"emissivity": draw.random(), "ambient": 100}}]
    boundaries = {}
    for axis in "xyz"[:axes]:
        pair = ["periodic"] * 2 if draw.random() < 0.2 else draw.choices(faces, k=2)
        boundaries |= {f"{axis}_min": pair[0], f"{axis}_max": pair[1]}
    job = {
        "type": "heat",
        "grid": {
            "points": [draw.randint(2, 7) for _ in range(axes)],
            "max": [draw.uniform(0.8, 2) for _ in range(axes)],
        },
        "material": material(draw),
        "initial": smooth_field(draw, axes, 0, 100),
        "source": draw.choice([0, 30, smooth_field(draw, axes, -50, 50)]),
        "boundaries": boundaries,
        "temperature_unit": "C",
        "time": {"end": draw.uniform(0.005, 0.05)},
        "output": {"snapshots": 3, "samples": 2},
    }
    if not is_plain:
        job["material"]["conductivity"] = draw.choice([1, "1 + T/200", smooth_field(draw, axes, 0.5, 2)])
        job["regions"] = [{"where": f"r < {draw.uniform(0.3, 1.2)}", "material": material(draw)}]
    return job


def wave_job(draw):
    axes = draw.choice([1, 1, 2])
    return {
        "type": "wave",
        "grid": {"points": [draw.randint(24, 40) for _ in range(axes)], "min": -7, "max": 7},
        "boundaries": draw.choice(["periodic", "walls"]),
        "mass": draw.uniform(0.7, 2),
        "potential": draw.choice(["r^2/4", "0.3*x*sin(5*t)", smooth_field(draw, axes, -1, 1)]),
        "interaction": draw.choice([0, draw.uniform(-1, 3)]),
        "initial": {"gaussian": {"center": draw.uniform(-1, 1), "width": 1, "momentum": draw.uniform(-1, 1)}},
        "time": {"end": 0.2, "step": 0.001},
        "output": {"snapshots": 2, "samples": 2, "fields": ["wavefunction"]},
    }


def diffraction_job(draw):
    size = [draw.uniform(7, 16) for _ in range(3)]
    shapes = [{"sphere": {"diameter": size[0]}}, {"box": {"size": size}}, {"cells": [draw.randint(1, 3)] * 3}]
    structure = {
        "lattice": draw.choice(["sc", "bcc", "fcc", "diamond", "hcp"]),
        "a": draw.uniform(3, 5.5),
        "elements": [draw.choice(["Au", "Si", "Ti", "D"])],
        "shape": draw.choice(shapes) | draw.choice([{}, {"where": "x + 0.3*y < 2"}]),
    }
    return {
        "type": "diffraction",
        "structure": structure,
        "radiation": "unit",
        "q": {"from": 0, "to": draw.uniform(2, 30), "count": 60},
        "tolerance": 10 ** draw.uniform(-6, -2),
    }


def descriptors_job(draw):
    return {
        "type": "descriptors",
        "structure": {"lattice": draw.choice(["sc", "fcc", "hcp"]), "a": draw.uniform(3, 4), "elements": ["Au"]},
        "cutoff": draw.uniform(2, 7),
        "l_max": draw.randint(0, 6),
        "angular_widths": [draw.random() for _ in range(draw.randint(1, 10))],
        "radial_widths": [draw.random() for _ in range(draw.randint(0, 3))],
    }


def result(daemon, job, name, files=None):
    return load(daemon, daemon.run(job, files), name)


@pytest.mark.parametrize("is_plain", [True, False])
def test_heat_is_the_same_by_each_method_and_in_each_precision(shared_daemon, seed, is_plain):
    """Implicit steps promise 1e-4 of the range. Explicit ones are of first order, so two runs leave 1/steps²."""
    job = heat_job(random.Random(seed), is_plain)

    def explicit(steps, **more):
        time = job["time"] | {"step": job["time"]["end"] / steps}
        return result(shared_daemon, job | {"method": "explicit", "time": time} | more, "temperature")

    coarse = explicit(500)
    limit = 2 * explicit(1000) - coarse
    spread = np.ptp(limit)
    assert abs(explicit(500, precision="single") - coarse).max() < 500 * 2**-24 * abs(coarse).max()
    assert abs(result(shared_daemon, job | {"method": "implicit"}, "temperature") - limit).max() < 1e-4 * spread
    if is_plain:
        assert abs(result(shared_daemon, job | {"method": "spectral"}, "temperature") - limit).max() < spread / 500**2


def test_a_wave_is_the_same_in_each_order_and_precision(shared_daemon, seed):
    """The 200 steps of order 2 are off by about the square of one, and each rounds by 1e-7 in single precision."""
    job = wave_job(random.Random(seed))
    second = result(shared_daemon, job, "wavefunction")
    assert abs(result(shared_daemon, job | {"order": 4}, "wavefunction") - second).max() < 1e-6
    assert abs(result(shared_daemon, job | {"precision": "single"}, "wavefunction") - second).max() < 200 * 1e-7


def test_a_pattern_is_within_its_bound_by_each_method(shared_daemon, seed):
    job = diffraction_job(random.Random(seed))
    direct = shared_daemon.run(job | {"method": "direct"})
    exact, atoms = load(shared_daemon, direct, "intensity"), shared_daemon.job(direct)["summary"]["atoms"]
    assert exact[0] == pytest.approx(atoms**2)
    for method in "histogram", "lattice":
        found = result(shared_daemon, job | {"method": method}, "intensity")
        assert (abs(found - exact) <= job["tolerance"] * np.maximum(exact, atoms)).all()


def test_descriptors_are_the_same_in_a_cell_and_in_a_sheared_double_of_it(shared_daemon, seed):
    draw = np.random.default_rng(seed)
    cell = np.diag(draw.uniform(3, 6, 3)) + draw.uniform(-0.5, 0.5, (3, 3))
    atoms = np.array([[0, 0, 0], [0.5, 0.5, 0.5]]) @ cell + draw.uniform(-0.3, 0.3, (2, 3))
    doubled = np.array([[2, 0, 0], [draw.integers(-3, 4), 1, 0], [*draw.integers(-3, 4, 2), 1]]) @ cell
    text = ""
    for vectors, positions in (cell, atoms), (doubled, np.vstack([atoms + 8 * cell[1], atoms - cell[0]])):
        text += f'{len(positions)}\nLattice="{" ".join(map(str, vectors.ravel()))}"\n'
        text += "".join(f"Au {x} {y} {z}\n" for x, y, z in positions)
    job = descriptors_job(random.Random(seed)) | {"structure": {"file": "a.xyz"}}
    found = result(shared_daemon, job, "descriptors", {"a.xyz": text.encode()})
    np.testing.assert_allclose(found[2:], np.tile(found[:2], (2, 1)), rtol=0, atol=1e-11 * (1 + found.max()))


def places_of_numbers(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        if isinstance(value[key], dict | list):
            yield from places_of_numbers(value[key])
        elif not isinstance(value[key], str):
            yield value, key


@pytest.mark.parametrize("make", [heat_job, wave_job, diffraction_job, descriptors_job])
def test_a_job_with_absurd_numbers_is_refused_or_ends(shared_daemon, seed, make):
    draw = random.Random(seed)
    job = copy.deepcopy(make(draw)) | {"time_limit": 0.3}
    for holder, key in draw.sample(list(places_of_numbers(job))[:-1], draw.randint(1, 2)):
        holder[key] = draw.choice(ABSURD)
    reply = shared_daemon.request("POST", f"/v1/jobs?wait={PATIENCE}", job)
    assert reply.status in (201, 422, 507), (job, reply.body)
    if reply.status == 201:
        ended = reply.json()
        assert ended["state"] == "done" or (ended["state"] == "failed" and "fault" not in ended["error"]), ended
        assert "null" not in json.dumps(ended["summary"] or {}), ended
    assert shared_daemon.get("/v1/status").json()["devices"][0]["worker_deaths"] == 0
