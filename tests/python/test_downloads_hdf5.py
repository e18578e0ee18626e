"""results.h5: what is in it, and its life as a cache."""

import fcntl
import http.client
import io
import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray

import harness
from known import (
    assert_close,
    coordinates,
    heat_job,
    load,
    on_grid,
    refusal,
    results_of,
    store,
    stored_path,
    temperature,
    wave_job,
    wavefunction,
)


def open_hdf5(daemon, number):
    return h5py.File(io.BytesIO(daemon.get(results_of(number, ".h5")).body))


@pytest.fixture(params=["h5netcdf", "netcdf4"])
def open_dataset(request, shared_daemon, tmp_path):
    def read(number):
        path = tmp_path / "results.h5"
        path.write_bytes(shared_daemon.get(results_of(number, ".h5")).body)
        return xarray.load_dataset(path, engine=request.param)

    return read


@pytest.mark.parametrize("job", [heat_job(probes={"middle": [0, 3, 1]}), wave_job()], ids=["heat", "wave"])
def test_h5py_finds_every_array_with_its_scales_and_units(shared_daemon, job):
    number = shared_daemon.run(job)
    arrays = shared_daemon.get(results_of(number)).json()["arrays"]
    with open_hdf5(shared_daemon, number) as file:
        assert set(file) - {"complex128"} == {array["name"] for array in arrays}
        for array in arrays:
            dataset = file[array["name"]]
            assert dataset.dtype == array["dtype"]
            assert dataset[()].tobytes() == load(shared_daemon, number, array["name"]).tobytes()
            assert (dataset.attrs.get("units", ""), dataset.attrs["long_name"]) == (array["unit"], array["description"])
            axes = [dataset.name] if h5py.h5ds.is_scale(dataset.id) else [axis[0].name for axis in dataset.dims]
            assert axes == [f"/{axis}" for axis in array["axes"]]


@pytest.mark.parametrize("points, stride", [([7], 1), ([7, 5], 1), ([7, 5, 3], 1), ([7, 5, 3], 2), ([61, 59, 53], 1)])
def test_xarray_finds_the_formula_on_its_coordinates(shared_daemon, open_dataset, points, stride):
    data = open_dataset(shared_daemon.run(heat_job(points, output={"snapshots": 3, "stride": stride})))
    t, *space = coordinates(points)
    axes = [t] + [axis[::stride] for axis in space]
    assert data.temperature.dims == tuple("txyz"[: len(axes)])
    for name, expected in zip(data.temperature.dims, axes, strict=True):
        assert_close(data.temperature.coords[name].values, expected)
    assert_close(data.temperature.values, on_grid(temperature, axes))
    assert (data.temperature.units, data.x.units, data.t.units) == ("°C", "m", "s")


def test_xarray_finds_complex_numbers(shared_daemon, open_dataset):
    data = open_dataset(shared_daemon.run(wave_job(output={"snapshots": 3, "stride": 2, "fields": ["wavefunction"]})))
    whole = on_grid(wavefunction, coordinates(offset=0))
    # The netcdf4 engine gives pairs {r, i}.
    assert_close(data.wavefunction.values.view(complex), whole[:, ::2, ::2, ::2])
    assert_close(data.psi.values.view(complex), whole[-1])
    assert data.psi.dims == ("x_full", "y_full", "z_full")


@pytest.fixture(scope="module")
def job_with_long_spec(shared_daemon):
    q = [1 + i / 60001 for i in range(60000)]
    spec = {"type": "diffraction", "name": 'An "ätom"\n<b>', "structure": {"file": "a.xyz"}, "q": q}
    return shared_daemon.job(shared_daemon.run(spec, {"a.xyz": b"1\n\nAu 0 0 0\n"}))


def test_the_file_says_how_it_was_made_however_long_the_spec_is(job_with_long_spec, open_dataset):
    job = job_with_long_spec
    name, number = job["name"], job["id"]
    attributes = open_dataset(number).attrs
    assert len(attributes["spec"]) > 1e6
    for key in "spec", "summary", "warnings":
        assert json.loads(attributes[key]) == job[key]
    version = subprocess.run([harness.BIN / "simqd", "--version"], capture_output=True, text=True).stdout.strip()
    expected = {"title": name, "job_id": number, "job_type": "diffraction", "device": "cpu", "program": version}
    assert {key: attributes[key] for key in expected} == expected
    assert attributes["platform"].startswith(f"2 threads ({version} build ")


def files_in(directory):
    return [path for path in directory.rglob("*") if path.is_file()]


def test_it_is_not_charged_to_the_owner_and_follows_a_change_of_name(daemon):
    number = daemon.run(heat_job(name="before"))
    bare = daemon.job(number)["stored_bytes"]
    first = daemon.get(results_of(number, ".h5"))
    assert daemon.job(number)["stored_bytes"] == bare

    daemon.stop()
    daemon.start()
    assert daemon.get(results_of(number, ".h5")).headers["ETag"] == first.headers["ETag"]

    assert daemon.request("PATCH", f"/v1/jobs/{number}", {"name": "after"}).status == 200
    second = daemon.request("GET", results_of(number, ".h5"), headers={"If-None-Match": first.headers["ETag"]})
    with h5py.File(io.BytesIO(second.body)) as file:
        assert file.attrs["title"] == json.loads(file.attrs["spec"])["name"] == "after"
    assert daemon.job(number)["stored_bytes"] == bare
    assert daemon.get("/v1/me").json()["stored_bytes"] == bare
    assert len(files_in(daemon.data / f"jobs/{number}/cache")) == 1


def take_lease(file):
    with suppress(BlockingIOError):
        return fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK) == 0
    return False


@contextmanager
def held_half_way(daemon, number, requests=1):
    """Asks for the file, and keeps the daemon from opening the main array meanwhile, by a lease on that."""
    earlier_handler = signal.signal(signal.SIGIO, signal.SIG_IGN)
    with ThreadPoolExecutor(requests) as pool, stored_path(daemon, number, "temperature").open("r+b") as array:
        harness.wait_until(lambda: take_lease(array), "the worker to close the array")
        replies = [pool.submit(daemon.request, "GET", results_of(number, ".h5")) for _ in range(requests)]
        harness.wait_until(lambda: fcntl.fcntl(array, fcntl.F_GETLEASE) != fcntl.F_WRLCK, "the copy to start")
        yield replies
    signal.signal(signal.SIGIO, earlier_handler)


def test_requests_that_come_together_get_the_one_file(daemon):
    number, other = daemon.run(heat_job()), daemon.run(heat_job())
    with held_half_way(daemon, number, requests=5) as replies:
        daemon.get(results_of(other, ".h5"))
        assert len(files_in(daemon.data / "staging")) == 1
    answers = {(reply.result().status, reply.result().headers["ETag"], reply.result().body) for reply in replies}
    assert [status for status, *_ in answers] == [200]


def test_a_job_deleted_meanwhile_stays_deleted(daemon):
    number = daemon.run(heat_job())
    with held_half_way(daemon, number, requests=2) as replies:
        assert daemon.request("DELETE", f"/v1/jobs/{number}").status == 204
    assert [reply.result().status for reply in replies] == [404, 404]
    assert not [*(daemon.data / "jobs").iterdir(), *(daemon.data / "staging").iterdir()]
    assert daemon.get("/v1/me").json()["stored_bytes"] == 0


def test_a_daemon_that_is_told_to_stop_does_not_finish_the_file(daemon):
    number = daemon.run(heat_job())
    events = http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=harness.PATIENCE)
    events.request("GET", "/v1/events")
    stream = events.getresponse()
    with held_half_way(daemon, number):
        daemon.process.terminate()
        with suppress(http.client.IncompleteRead, ConnectionError):
            stream.read()  # it ends once the daemon has begun to stop
    events.close()
    daemon.stop()
    assert not [*files_in(daemon.data / f"jobs/{number}/cache"), *(daemon.data / "staging").iterdir()]


def test_half_a_file_is_cleared_away_after_a_crash(daemon):
    number = daemon.run(heat_job())
    with held_half_way(daemon, number):
        daemon.stop(signal.SIGKILL)
    daemon.start()
    assert not files_in(daemon.data / "staging")
    with open_hdf5(daemon, number) as file:
        assert_close(file["temperature"][()], on_grid(temperature, coordinates()))


@pytest.fixture
def daemon_on_small_disk(tmp_path, monkeypatch):
    """Its data is a tmpfs in a mount namespace of its own, which the test reaches through /proc."""
    daemon = harness.Daemon(tmp_path)
    daemon.data.mkdir()
    mount = f"mount -t tmpfs -o size=64m tmpfs {daemon.data}"
    if subprocess.run(f"unshare -rm {mount}", shell=True, capture_output=True).returncode != 0:
        pytest.skip("User namespaces are not allowed here")
    wrapper = tmp_path / "simqd"
    wrapper.write_text(f'#!/bin/sh\nexec unshare -rm sh -c \'{mount} && exec "$0" "$@"\' {harness.BIN}/simqd "$@"\n')
    wrapper.chmod(0o700)
    monkeypatch.setattr(harness, "BIN", tmp_path)
    daemon.start()
    daemon.data = Path(f"/proc/{daemon.process.pid}/root{daemon.data}")
    yield daemon
    daemon.stop()


def test_a_full_disk_gives_507_and_leaves_nothing_behind(daemon_on_small_disk):
    daemon = daemon_on_small_disk
    points = [41, 37, 31]
    number = daemon.run(heat_job(points))
    size = daemon.job(number)["stored_bytes"]
    filler = daemon.data / "filler"
    with held_half_way(daemon, number) as replies, pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(64 << 20))
    assert replies[0].result().status == 507
    assert "Download the arrays as .npy" in refusal(daemon, results_of(number, ".h5"), 507)
    assert not [*files_in(daemon.data / f"jobs/{number}/cache"), *(daemon.data / "staging").iterdir()]
    assert daemon.job(number)["stored_bytes"] == size

    filler.unlink()
    with open_hdf5(daemon, number) as file:
        assert_close(file["temperature"][()], on_grid(temperature, coordinates(points)))


@pytest.mark.parametrize("vortices", [0, 2])
def test_every_dtype_and_axes_without_coordinates_reach_h5py_and_xarray(shared_daemon, open_dataset, vortices):
    arrays = {
        "sweep_ok": (["sweep_g"], np.array([True, False])),
        "count": (["sweep_g", "state"], np.array([[1, -2, 2**60 + 1], [0, 0, 0]])),
        "energy": (["sweep_g", "state"], np.float32([[0.1, 0.2, 0.3], [np.nan] * 3])),
        "psi": (["state"], np.complex64([0.1j, 2, 3])),
        "potential": (["state"], np.array([0.1j, 2, 3])),
        "vortices": (["vortex", "vortex_column"], np.arange(3.0 * vortices).reshape(vortices, 3)),
    }
    number = store(shared_daemon, {"sweep_g": [5, 1]}, **arrays)
    dataset = open_dataset(number)
    assert dataset.state.values.tolist() == [0, 1, 2]
    with open_hdf5(shared_daemon, number) as file:
        for name, (axes, values) in arrays.items():
            assert dataset[name].dims == tuple(axes)
            found = dataset[name].values
            for read in file[name][()], found.view(values.dtype) if found.dtype.names else found:
                np.testing.assert_array_equal(read, values, strict=True)
