"""Each kind of result that a wave job has, through every door: the downloads, simq and the viewer."""

import io
import json

import h5py
import numpy as np
import pytest
from pytest import approx
from selenium.webdriver import Keys
from viewer_page import ViewerPage

from browser import browser, chromium  # noqa: F401
from known import load, results_of

LEVELS = {
    "type": "wave",
    "mode": "ground_state",
    "precision": "single",
    "sweep": {"w": [1, 2]},
    "grid": {"points": 32, "min": -6, "max": 6},
    "potential": "(w*x)^2/2",
    "states": 3,
    "output": {"fields": ["density", "wavefunction"]},
}
# Too heavy to move, so the vortices stay at the roots of the polynomial.
VORTICES = {
    "type": "wave",
    "precision": "single",
    "grid": {"points": [32, 32], "min": -4, "max": 4},
    "mass": 1e9,
    "initial": "(x + 1.1 + i*(y + 0.6)) * (x - 0.9 - i*(y - 0.4)) * exp(-r^2/2)",
    "potential": "-i*r^2/100",
    "time": {"end": 1, "step": 1},
}
ROOTS = [{"x": -1.1, "y": -0.6, "charge": 1}, {"x": 0.9, "y": 0.4, "charge": -1}]


@pytest.fixture
def page(browser, daemon):  # noqa: F811
    return ViewerPage(browser, daemon)


@pytest.mark.parametrize("job", [LEVELS, VORTICES], ids=["levels", "vortices"])
def test_every_format_has_the_same_numbers(shared_daemon, job):
    number = shared_daemon.run(job)
    everything = h5py.File(io.BytesIO(shared_daemon.get(results_of(number, ".h5")).body))
    for array in shared_daemon.get(results_of(number)).json()["arrays"]:
        name = array["name"]
        files = {kind: shared_daemon.get(results_of(number, f"/{name}.{kind}")).body for kind in array["formats"]}
        values = np.load(io.BytesIO(files["npy"]))
        assert (values.dtype, list(values.shape)) == (array["dtype"], array["shape"])
        np.testing.assert_array_equal(everything[name], values)
        parts = [1, 1j] if np.iscomplexobj(values) else [1]
        table = np.loadtxt(io.BytesIO(files["csv"]), delimiter=",", skiprows=1, ndmin=2)[:, -len(parts) :]
        for numbers in table, np.reshape(json.loads(files["json"])["data"], (-1, len(parts))):
            np.testing.assert_array_equal((numbers @ parts).astype(values.dtype), values.ravel())
        assert files["png"].startswith(b"\x89PNG")


def test_simq_says_so_when_a_format_leaves_out_the_main_array(simq, daemon):
    number = daemon.run(LEVELS)
    assert "density cannot be had as .vti" in simq("get", number, "--format", "vti", "-o", "a").err
    assert "warning" not in simq("get", number, "--format", "csv,h5", "-o", "b").err


def test_the_viewer_follows_levels_along_a_sweep_and_counts_states_in_whole_numbers(page, daemon):
    page.open(daemon.run(LEVELS), "array=energy&state=1")
    assert np.array(page.chart()["curves"]) == approx(np.array([[[1, 1.5], [2, 3]]]), rel=1e-3)
    page.pick("axes", "Curve along state")
    ticks = "return Chart.getChart(document.querySelector('.viewer-curve')).scales.x.ticks.map(tick => tick.label)"
    assert page.browser.script(ticks) == ["0", "1", "2"]
    summary = page.browser.texts("main")[0]
    assert "0.5 to 1" in summary and "0 to 0" not in summary


def test_the_viewer_draws_vortices_as_dots_at_their_places(page, daemon):
    number = daemon.run(VORTICES)
    page.open(number, "array=vortices")
    # They are 2 apart in x and 1 in y, in a square whose side is 2.4.
    places = [(0.5 + sign / 2.4, 0.5 + sign / 4.8) for sign in (-1, 1)]
    for place, root in zip(places, ROOTS, strict=True):
        assert page.read(*place) == approx(root, abs=0.03)
        red, _, blue, _ = page.colour(*place)
        assert np.sign(red - blue) == root["charge"]
    page.type(Keys.LEFT)
    assert page.readout()["charge"] == 1

    page.drag((0.6, 0.6), (0.98, 0.98))
    assert page.read(0.05, 0.05) == approx(ROOTS[1], abs=0.03)
    assert page.download("png") == daemon.get(results_of(number, "/vortices.png")).body
    np.testing.assert_array_equal(np.load(io.BytesIO(page.download("npy"))), load(daemon, number, "vortices"))

    page.pick("array", "potential")
    assert "Try the imaginary part" in page.notes()
