"""The examples, and the theory that their comments quote. The slower ones are run on coarser grids."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

from harness import PATIENCE, ROOT, Daemon, form_of, wait_until
from known import load


@pytest.fixture
def daemon(tmp_path):
    """With one thread, since two wait for each other at every step when other tests keep the cores busy."""
    started = Daemon(tmp_path)
    started.start("--threads", "1")
    yield started
    started.stop()


def example(daemon, name):
    return daemon.get(f"/v1/examples/wave/{name}").json()


def coarser(job):
    return job | {"grid": job["grid"] | {"points": [points // 2 for points in job["grid"]["points"]]}}


def test_every_example_is_accepted_with_no_warning_and_runs(daemon):
    """One that is too long for a test must only get under way."""
    # condensate_stirred starts from job 1.
    assert daemon.run(example(daemon, "condensate")) == 1
    assert daemon.job(1)["summary"]["chemical_potential"] == approx(np.sqrt(1000 / np.pi), rel=0.005)
    paths = list(ROOT.glob("examples/*/*.json"))
    assert paths
    for path in paths:
        files = {file.name: file.read_bytes() for file in path.parent.iterdir() if f'"{file.name}"' in path.read_text()}
        body, media_type = form_of(path.read_bytes(), files)
        reply = daemon.request("POST", "/v1/jobs?dry_run=1", body, {"Content-Type": media_type})
        assert (reply.status, reply.json().get("warnings")) == (200, []), (path, reply.body)
        number = daemon.submit(path.read_text(), files)
        wait_until(lambda number=number: (job := daemon.job(number))["progress"] or job["finished"], path)
        daemon.request("POST", f"/v1/jobs/{number}/cancel")
        assert daemon.get(f"/v1/jobs/{number}?wait={PATIENCE}").json()["state"] in ("done", "cancelled"), path


def test_the_fitted_gold_cluster_relaxes_to_near_the_classical_minimum(daemon, tmp_path):
    command = [sys.executable, "-B", ROOT / "examples/descriptors/gold_cluster.py", "--frames", "12", "--epochs", "2"]
    settings = os.environ | {"SIMQ_URL": daemon.url, "PYTHONPATH": str(ROOT / "python")}
    said = subprocess.run(command, cwd=tmp_path, env=settings, check=True, stdout=subprocess.PIPE, text=True).stdout
    there, least = map(float, re.findall(r"The classical \D+: (\S+) eV", said))
    # The start is about 5 eV above it.
    assert least <= there < least + 0.3, said
    assert (tmp_path / "intensity.png").read_bytes().startswith(b"\x89PNG")


def test_the_sweep_gives_the_transmission_of_eckart(daemon):
    job = example(daemon, "tunnelling_sweep")
    job["sweep"]["energy"] = [1.8]
    number = daemon.run(job)
    deviations = np.linspace(-6, 6, 101)
    p = np.sqrt(2 * 1.8) + deviations / (2 * job["initial"]["gaussian"]["width"])
    thickness = np.array(job["sweep"]["thickness"])[:, None]
    s = np.sinh(np.pi * p * thickness) ** 2
    c = np.cosh(np.pi / 2 * np.sqrt(8 * job["constants"]["height"] * thickness**2 - 1)) ** 2
    expected = np.average(s / (s + c), axis=1, weights=np.exp(-(deviations**2) / 2))
    found = load(daemon, number, "observable_transmitted", "sweep_energy=0&sample_t=-1")
    assert found == approx(expected, abs=2e-4)


def test_the_double_slit_is_dark_where_the_paths_differ_by_half_a_wave(daemon):
    job = coarser(example(daemon, "double_slit")) | {"output": {"snapshots": 1, "samples": 2}}
    job["time"]["step"] *= 3
    number = daemon.run(job)
    kx, ky = (load(daemon, number, name) for name in ("kx", "ky"))
    onwards = load(daemon, number, "momentum_density", "t=-1")[kx > 0].sum(axis=0)
    is_dark = (onwards < np.roll(onwards, 1)) & (onwards < np.roll(onwards, -1))
    expected = (np.arange(-3, 3) + 0.5) * 2 * np.pi / job["constants"]["apart"]
    assert ky[is_dark & (abs(ky) < 4.5)] == approx(expected)


def test_the_solitons_are_shifted_as_zakharov_and_shabat_found(daemon):
    job = example(daemon, "soliton_collision")
    ended = daemon.job(daemon.run(job))
    a, b, v, away = (job["constants"][name] for name in ("a", "b", "v", "away"))
    shift = np.log(((a + b) ** 2 + (2 * v) ** 2) / ((a - b) ** 2 + (2 * v) ** 2))
    assert ended["summary"]["observable_tall"] == approx(away + shift / a, abs=1e-4)
    assert ended["summary"]["observable_short"] == approx(-away - shift / b, abs=1e-4)
    assert ended["warnings"] == []


def test_the_vortex_lattice_has_the_density_of_feynman(daemon):
    job = coarser(example(daemon, "vortex_lattice"))
    x, y, charge = load(daemon, daemon.run(job), "vortices").T
    assert set(charge) == {1}
    spacing = np.sqrt(np.pi / job["rotation"] / np.sin(np.pi / 3))
    shells = np.repeat([0, 1, np.sqrt(3), 2], [1, 6, 6, 6])
    assert np.sort(np.hypot(x, y))[:19] == approx(spacing * shells, rel=0.025, abs=0.01)


def test_the_gold_particles_have_the_widths_of_scherrer(daemon):
    job = daemon.get("/v1/examples/diffraction/gold_sizes").json()
    number = daemon.run(job | {"sweep": {"D": [60]}, "two_theta": {"from": 35.5, "to": 41, "step": 0.02}})
    angles, intensity = load(daemon, number, "two_theta"), load(daemon, number, "intensity", "sweep_D=0")
    wavelength = daemon.job(number)["summary"]["wavelength"][0]
    theta = np.arcsin(wavelength * np.sqrt(3) / (2 * job["structure"]["a"]))
    assert angles[intensity.argmax()] == approx(2 * np.degrees(theta), abs=0.1)
    width = np.ptp(angles[intensity > intensity.max() / 2])
    assert width == approx(np.degrees(1.107 * wavelength / (60 * np.cos(theta))), rel=0.05)


@pytest.mark.parametrize(("name", "sign"), [("rutile_pdf", 1), ("rutile_neutrons", -1)])
def test_the_bond_in_rutile_is_a_peak_for_x_rays_and_a_dip_for_neutrons(daemon, name, sign):
    job = daemon.get(f"/v1/examples/diffraction/{name}").json()
    job["structure"]["shape"]["sphere"]["diameter"] = 15
    job["q"]["step"] *= 4
    number = daemon.run(job, {"rutile.cif": daemon.get("/v1/examples/diffraction/rutile.cif").body})
    r, g = load(daemon, number, "r"), sign * load(daemon, number, "pdf")
    # Abrahams and Bernstein give four bonds of 1.9485 Å and two of 1.9800 Å.
    assert r[g[r < 2.3].argmax()] == approx((4 * 1.9485 + 2 * 1.98) / 6, abs=0.015)
    assert g[r < 2.3].max() > 2


def heat_example(daemon, name):
    return daemon.get(f"/v1/examples/heat/{name}").json()


def summary_of(daemon, job):
    ended = daemon.job(daemon.run(job))
    assert ended["warnings"] == []
    return ended["summary"]


def test_the_block_on_a_hot_plate_warms_as_one_lump(daemon):
    job = coarser(heat_example(daemon, "hot_plate")) | {"time": {"end": 65}, "output": {"samples": 2, "snapshots": 1}}
    job["boundaries"]["default"] = "insulated"
    assert (200 - summary_of(daemon, job)["mean_temperature"]) / 180 == approx(np.exp(-1), rel=0.02)


def test_the_fins_of_the_heat_sink_cool_as_thin_fins_do(daemon):
    job = heat_example(daemon, "heat_sink")
    summary, given = summary_of(daemon, job), job["constants"]
    flows = [value for name, value in summary.items() if name.startswith("heat_flow")]
    assert sum(flows) == approx(-given["power"], rel=1e-6)
    m = np.sqrt(2 * given["film"] / (167 * given["thickness"]))
    length = given["fin_height"] + given["thickness"] / 2  # the tip is cooled too
    kept = (summary["probe_fin_tip"] - given["air"]) / (summary["probe_fin_root"] - given["air"])
    assert kept == approx(1 / np.cosh(m * length), rel=0.01)


def test_the_wall_without_its_bridge_loses_what_its_layers_give(daemon):
    job = heat_example(daemon, "thermal_bridge")
    transmittance = 1 / (0.04 + 0.2 / 0.895 + 0.1 / 0.0355 + 0.13)
    assert 20 - summary_of(daemon, job)["probe_plain_wall"] == approx(20 * transmittance * 0.13, rel=0.01)
    plain = summary_of(daemon, job | {"regions": job["regions"][:-1]})
    assert -plain["heat_flow_x_min"] == approx(20 * transmittance * 2.2, rel=1e-6)


def test_the_laser_spot_leaves_a_sum_of_gaussians(daemon):
    job = heat_example(daemon, "laser_spot") | {"time": {"end": 0.17}, "output": {"samples": 2, "snapshots": 1}}
    # One side of the track, which is the other's mirror image.
    job["grid"] = {"points": [55, 18, 18], "min": [-0.001, 0, -0.0018], "max": [0.0045, 0.0018, 0]}
    summary, given = summary_of(daemon, job), job["constants"]
    capacity = 7900 * 500
    diffusivity = 15 / capacity
    # Over the root of the heat's age, in which the integrand is smooth.
    roots = (np.arange(2000) + 0.5) / 2000 * np.sqrt(0.17)
    ages = roots**2
    variances = given["spot"] ** 2 + 2 * diffusivity * ages
    for name, (x, _, z) in job["probes"].items():
        along = np.exp(-((x - given["speed"] * (0.17 - ages)) ** 2) / (2 * variances)) / (2 * np.pi * variances)
        down = 2 * np.exp(-(z**2) / (4 * diffusivity * ages)) / np.sqrt(np.pi * diffusivity)
        rise = given["power"] / capacity * np.mean(along * down) * np.sqrt(0.17)
        assert summary[f"probe_{name}"] - 20 == approx(rise, rel=0.02)
