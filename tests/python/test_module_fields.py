"""The Python module's arrays and jobs as the fields of a job, and its sweeps."""

import numpy as np
import pytest

import simq

PLATE = {"type": "heat", "grid": {"points": [3, 4], "max": 0.1}, "material": "copper", "time": {"end": 1}}
VALUES = np.arange(12.0).reshape(3, 4)


@pytest.fixture
def client(shared_daemon):
    return simq.Client(shared_daemon.url)


@pytest.mark.parametrize(
    "field",
    [
        VALUES / 7,
        np.asfortranarray(VALUES)[::-1],
        VALUES.astype(">f4"),
        VALUES.astype(np.uint8),
        VALUES > 5,
        list(VALUES),
    ],
    ids=["plain", "strided", "big-endian", "bytes", "mask", "rows"],
)
def test_any_array_is_the_field_that_it_holds(client, field):
    job = client.run(PLATE | {"initial": field})
    assert np.array_equal(job.read("temperature", t=0), field)
    assert (job.spec["initial"] == {"file": "initial.npy"}) == isinstance(field, np.ndarray)


@pytest.mark.filterwarnings("ignore::simq.JobWarning")
def test_complex_arrays_lists_and_numbers_keep_their_phase(client):
    wave = {"type": "wave", "grid": {"points": 16, "max": 2 * np.pi}, "time": {"end": 0.5, "step": 0.1}}
    plane = np.exp(2j * np.linspace(0, 2 * np.pi, 16, endpoint=False))
    for initial, energy in (plane, 2), (list(plane), 2), (np.complex64(1 - 2j), 0):
        psi = client.run(wave | {"initial": initial, "normalize": False})["psi"]
        np.testing.assert_allclose(psi, np.asarray(initial) * np.exp(-0.5j * energy), atol=1e-12)


def test_two_files_of_one_name_stay_apart(client, tmp_path):
    paths = [tmp_path / folder / "v.npy" for folder in "ab"]
    for path, values in zip(paths, [VALUES, np.full((3, 4), 8940.0 * 385)], strict=True):
        path.parent.mkdir()
        np.save(path, values)
    # That source warms copper by 1 K a second.
    job = client.run(PLATE | {"initial": paths[0], "source": paths[1]})
    assert job.summary["mean_temperature"] == pytest.approx(VALUES.mean() + 1)


def test_a_job_starts_from_anothers_array_or_file(client):
    first = client.submit(PLATE | {"initial": VALUES})
    for field, t in (first.field("temperature"), -1), (first.field("temperature", t=0), 0):
        second = client.run(PLATE | {"initial": field, "time": {"start": 0, "end": 1}})
        assert np.array_equal(second.read("temperature", t=0), first["temperature"][t])
    assert np.array_equal(client.run(PLATE | {"initial": first.file("initial.npy")})["temperature"][0], VALUES)


def test_an_array_of_values_makes_a_sweep(client):
    starts = np.linspace(10, 30, 3)
    job = client.run(PLATE | {"initial": "T0", "sweep": {"T0": starts}})
    assert np.array_equal(job["sweep_T0"], starts)
    np.testing.assert_allclose(job.read("temperature", t=-1, x=0, y=0), starts)
    np.testing.assert_allclose(job.read("mean_temperature", sweep_T0=1), 20)
    assert "[10, 30]" in job._repr_html_()
