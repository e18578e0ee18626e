"""Descriptors jobs through the daemon and its clients: chains of jobs, result files, sweeps and downloads."""

import io
import json

import h5py
import numpy as np
import pytest
from pytest import approx

import simq

# A dimer in this network has the energy 2 (10g² − 9.2g), whose minimum is at g = 0.46.
BASIS = {"cutoff": 6, "l_max": 0, "angular_widths": [0.05], "radial_widths": [0.05]}
NETWORK = BASIS | {"layers": [{"weights": [[10], [-9.2]]}]}
LENGTHS = np.linspace(2, 3.2, 13)


def g(r):
    return np.exp(-0.05 * r**2) * (np.cos(np.pi * r / 6) + 1) / 2


def energy(r):
    return 2 * (10 * g(r) ** 2 - 9.2 * g(r))


BOND = np.interp(-0.46, -g(fine := np.linspace(2.4, 2.6, 2001)), fine)


def dimer(r):
    return {"elements": ["Au"], "positions": [[0, 0, 0], [0, 0, r]]}


def labelled_dimers(name="dimers.xyz"):
    slopes = (energy(LENGTHS + 1e-5) - energy(LENGTHS - 1e-5)) / 2e-5
    frames = [
        f"2\nProperties=species:S:1:pos:R:3:forces:R:3 energy={energy(r)}\nAu 0 0 0 0 0 {f}\nAu 0 0 {r} 0 0 {-f}\n"
        for r, f in zip(LENGTHS, slopes, strict=True)
    ]
    return simq.File(name, "".join(frames))


def fit_job():
    return BASIS | {"type": "descriptors", "mode": "fit", "structure": labelled_dimers(), "fit": {"hidden": []}}


def relax_job(structure, network=NETWORK):
    relax = {"max_force": 1e-8}
    return {"type": "descriptors", "mode": "relax", "structure": structure, "network": network, "relax": relax}


@pytest.fixture
def client(shared_daemon):
    return simq.Client(shared_daemon.url)


def test_a_chain_from_a_fit_to_a_pattern_can_be_sent_before_any_of_it_has_run(daemon):
    client = simq.Client(daemon.url)
    assert daemon.request("PUT", "/v1/drain").status == 200
    fit = client.submit(fit_job())
    relaxed = client.submit(relax_job(dimer(3), fit))
    pattern = client.submit({"type": "diffraction", "structure": relaxed, "radiation": "unit", "q": [1, 2, 5]})
    other_cutoff = client.submit(relax_job(dimer(3), fit) | {"cutoff": 5})
    with pytest.raises(simq.InvalidJob, match='in the mode "fit"'):
        client.submit(relax_job(dimer(3), relaxed))
    with pytest.raises(simq.InvalidJob, match=r"structure\.xyz"):
        client.submit(relax_job(fit))
    assert daemon.request("DELETE", "/v1/drain").status == 200

    assert pattern["intensity"] == approx(2 + 2 * np.sinc(pattern["q"] * BOND / np.pi), abs=1e-4)
    assert relaxed.summary["energy"] == approx(-4.232, abs=1e-6)
    assert daemon.job(relaxed.id)["spec"]["cutoff"] == 6
    with pytest.raises(simq.JobFailed, match="This is 5, but the network is for 6"):
        other_cutoff.wait()


def test_a_fitted_network_is_the_same_from_its_job_its_file_and_its_object(client, tmp_path):
    fit = client.run(fit_job())
    path = fit.download("network.json", tmp_path)
    job = {"type": "descriptors", "structure": dimer(2.7)}
    forms = fit, fit.file("network.json"), path, json.loads(path.read_text())
    energies = {client.run(job | {"network": form}).summary["energy"] for form in forms}
    assert list(energies) == approx([energy(2.7)], abs=1e-6)
    with pytest.warns(simq.JobWarning, match="leave the range"):
        client.run(job | {"network": fit, "structure": dimer(1.5)})
    with pytest.raises(simq.InvalidJob, match="trained on Au, but the atoms are Ag"):
        client.submit(job | {"network": fit, "structure": dimer(2.7) | {"elements": ["Ag"]}})


def test_what_was_relaxed_is_not_mistaken_for_an_upload_of_its_name(client):
    relaxed = client.run(relax_job(labelled_dimers("structure.xyz")))
    again = client.run({"type": "descriptors", "structure": relaxed} | BASIS)
    assert again["descriptors"] == approx(np.tile([0.46**2, 0.46], (2 * len(LENGTHS), 1)))


def test_a_sweep_of_a_lattice_gives_its_equation_of_state(client):
    # Six neighbours at a, and no others within the cutoff.
    network = BASIS | {"layers": [{"weights": np.array([[0], [-1.0]])}], "scale": np.array([1, 2])}
    crystal = {"lattice": "sc", "a": "a", "elements": ["Po"]}
    job = client.run({"type": "descriptors", "structure": crystal, "network": network, "sweep": {"a": [4.5, 5, 5.5]}})
    assert job["energy"][:, 0] == approx(-3 * g(job["sweep_a"]))


@pytest.mark.filterwarnings("ignore::simq.JobWarning")
def test_a_sweep_of_relaxations_joins_the_files_of_the_points_that_came_to_rest(client):
    job = relax_job(dimer("start")) | {"sweep": {"start": [2.4, 5.5, 2.6]}}
    swept = client.run(job | {"relax": job["relax"] | {"steps": 10}})
    assert list(swept["sweep_ok"]) == [True, False, True]
    again = client.run({"type": "descriptors", "structure": swept, "network": NETWORK})
    assert list(again["energy"]) == list(swept["energy"][[0, 2], 0])


def test_every_array_comes_in_every_format_that_it_lists(client, shared_daemon):
    fields = {"output": {"fields": ["descriptors", "atom_energy", "forces"]}}
    for job in client.run(relax_job(labelled_dimers()) | fields), client.run(fit_job()):
        listed = shared_daemon.get(f"/v1/jobs/{job.id}/results").json()
        assert listed["main"] in job
        with h5py.File(io.BytesIO(shared_daemon.get(f"/v1/jobs/{job.id}/results.h5").body)) as whole:
            for array in listed["arrays"]:
                values, url = job[array["name"]], array["url"].removesuffix(".npy")
                got = {form: shared_daemon.get(f"{url}.{form}").body for form in array["formats"]}
                table = np.loadtxt(io.BytesIO(got["csv"]), delimiter=",", skiprows=1, ndmin=2)
                assert np.array_equal(table[:, -1], values.ravel())
                assert np.array_equal(json.loads(got["json"])["data"], values)
                assert np.array_equal(whole[array["name"]], values)
                assert got["png"].startswith(b"\x89PNG")


def test_the_command_sends_the_network_and_fetches_the_structure(simq):
    simq.write("gold.json", NETWORK)
    simq("run", simq.write("relax.json", relax_job(dimer(3), {"file": "gold.json"})), "-o", "out")
    ends = np.loadtxt(simq.folder / "out/structure.xyz", skiprows=2, usecols=3)
    assert np.ptp(ends) == approx(BOND)
