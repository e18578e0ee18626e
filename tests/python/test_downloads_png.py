"""Plots. The tests find the frame in the picture, and look at the pixels where the formula puts things."""

import io

import numpy as np
import pytest
from PIL import Image

from known import HIGH, LOW, heat_job, refusal, results_of, store, stored_path, wave_job

OUTLINE = (0x5C, 0x64, 0x70)
LINE = (0x25, 0x63, 0xC9)
ORANGE = (0xE0, 0x78, 0x1A)
LOWEST, MIDDLE, HIGHEST = (0x44, 0x01, 0x54), (0x21, 0x91, 0x8C), (0xFD, 0xE7, 0x25)
NO_VALUE = (0xB4, 0xB4, 0xB4)


def near(pixels, colour, tolerance=8):
    return (abs(pixels - colour) <= tolerance).all(axis=-1)


def long_lines(is_outline, length=60):
    """The columns that hold an unbroken line of the outline's colour."""
    counts = is_outline.cumsum(axis=0)
    return np.flatnonzero((counts[length:] - counts[:-length] == length).any(axis=0))


@pytest.fixture
def picture(shared_daemon):
    def fetch(number, name, query=""):
        reply = shared_daemon.get(results_of(number, f"/{name}.png?{query}"))
        assert reply.headers["Content-Type"] == "image/png"
        return np.asarray(Image.open(io.BytesIO(reply.body)).convert("RGB")).astype(np.int16)

    return fetch


@pytest.fixture
def frame(picture):
    def fetch(*what):
        """What is inside the frame, as [x, y] with y running upwards."""
        pixels = picture(*what)
        is_outline = near(pixels, OUTLINE, 0)
        left, right = long_lines(is_outline)[:2]
        top, bottom = long_lines(is_outline[:, left:right].T)[[0, -1]]
        return pixels[top + 1 : bottom, left + 1 : right][::-1].swapaxes(0, 1)

    return fetch


def at(frame, across, up):
    return frame[int(across * frame.shape[0]), int(up * frame.shape[1])]


def centre_of(found):
    return (np.argwhere(found).mean(axis=0) + 0.5) / found.shape


def top_of(found):
    """Where the highest pixels are, from 0 to 1 along each side."""
    up = np.argwhere(found)[:, 1].max()
    return centre_of(found[:, up])[0], up / found.shape[1]


def share(value, axis):
    return (value - LOW[axis]) / (HIGH[axis] - LOW[axis])


def still_job(points, initial, **changes):
    return heat_job(points, initial=initial, source=0, **changes)


def test_a_map_has_its_peak_where_the_formula_does_and_is_true_to_shape(shared_daemon, frame):
    number = shared_daemon.run(still_job([70, 50, 30], "exp(-9*((x - 1.5)^2 + (y - 2.4)^2 + (z - 3)^2))"))
    peak, sides = [1.5, 2.4, 3], np.subtract(HIGH, LOW)
    for query, axes in ("", [0, 1]), ("y=16", [0, 2]), ("x=50", [1, 2]):
        pixels = frame(number, "temperature", query)
        assert centre_of(near(pixels, HIGHEST, 30)) == pytest.approx([share(peak[i], i) for i in axes], abs=0.02)
        assert pixels.shape[0] / pixels.shape[1] == pytest.approx(sides[axes[0]] / sides[axes[1]], rel=0.01)
        assert near(at(pixels, 0.01, 0.99), LOWEST)


def test_spare_axes_default_to_the_last_time_and_the_middle_plane(shared_daemon, picture):
    number = shared_daemon.run(heat_job())
    default = picture(number, "temperature")
    assert (default == picture(number, "temperature", "t=2&z=1")).all()
    for query in "t=1", "z=0":
        assert (default != picture(number, "temperature", query)).any()


def test_many_snapshots_are_a_map_with_time_running_upwards(shared_daemon, frame):
    number = shared_daemon.run(heat_job([7], initial=0, time={"end": 40, "step": 1}, output={"snapshots": 41}))
    pixels = frame(number, "temperature")
    for up, colour in (0.005, LOWEST), (0.5, MIDDLE), (0.995, HIGHEST):
        assert near(at(pixels, 0.3, up), colour)
    assert near(at(frame(number, "temperature", "min=0&max=20000"), 0.3, 0.25), MIDDLE, 12)


def test_a_few_snapshots_are_curves_unless_a_map_is_asked_for(shared_daemon, frame):
    number = shared_daemon.run(heat_job([70], initial=0))
    column = frame(number, "temperature")[123]
    is_coloured = np.ptp(column, axis=-1) > 60
    middles = np.flatnonzero(is_coloured[1:] & ~is_coloured[:-1]) / len(column)
    assert middles == pytest.approx(np.array([0.05, 0.55, 1.05]) / 1.1, abs=0.01)
    assert near(at(frame(number, "temperature", "kind=map"), 0.5, 0.5), MIDDLE)


def test_uneven_times_get_bands_of_their_own_height(shared_daemon, frame):
    number = shared_daemon.run(heat_job([7], initial=0, time={"end": 8, "step": 1}, output={"snapshots": [0, 1, 8]}))
    column = frame(number, "temperature", "kind=map")[100]
    borders = (np.flatnonzero(np.diff(column, axis=0).any(axis=-1)) + 1) / len(column)
    # Half way between the times, on an axis from −2 to 10.
    assert borders == pytest.approx([2.5 / 12, 6.5 / 12], abs=0.005)


def test_a_curve_keeps_a_peak_of_one_point_in_a_million(shared_daemon, frame):
    points, peak = 1000003, 700001
    number = shared_daemon.run(still_job([points], 0, output={"snapshots": 1, "samples": 1}))
    np.load(stored_path(shared_daemon, number, "temperature"), mmap_mode="r+")[0, peak] = 1
    assert top_of(near(frame(number, "temperature"), LINE, 60)) == pytest.approx((peak / points, 1.05 / 1.1), abs=0.005)


def test_a_log_scale_makes_an_exponential_straight(shared_daemon, frame):
    found = near(frame(shared_daemon.run(still_job([200], "exp(5*x)")), "temperature", "t=0&log=1"), LINE, 60)
    across, up = (np.argwhere(found) / found.shape).T
    assert np.ptp(across) > 0.98
    assert up == pytest.approx((0.05 + across) / 1.1, abs=0.01)


def test_points_out_of_order_are_drawn_at_their_coordinates(shared_daemon, frame):
    job = {"type": "diffraction", "structure": {"file": "a.xyz"}, "q": [*np.geomspace(9, 1, 50)]}
    found = near(frame(shared_daemon.run(job, {"a.xyz": b"1\n\nAu 0 0 0\n"}), "q"), LINE, 60)
    across, up = (np.argwhere(found) / found.shape).T
    assert up == pytest.approx((0.05 + across) / 1.1, abs=0.02)


def test_a_complex_map_shows_the_part_that_is_asked_for_in_colours_that_suit_it(shared_daemon, frame):
    grid = {"points": [41, 41], "min": -20.5, "max": 20.5}
    number = shared_daemon.run(wave_job(grid=grid, initial="x + 0.5 + i*(y + 0.5)", potential=0))
    size, real, imag, phase = (frame(number, "psi", query) for query in ("", "part=real", "part=imag", "part=phase"))
    assert near(at(size, 0.5, 0.5), LOWEST) and near(at(size, 0.99, 0.01), HIGHEST)
    blue, white, red = (0x05, 0x30, 0x61), (0xF7, 0xF7, 0xF7), (0x67, 0x00, 0x1F)
    for place, colour in (0.01, blue), (0.5, white), (0.99, red):
        assert near(at(real, place, 0.2), colour) and near(at(imag, 0.2, place), colour)
    # No seam where the phase jumps from π to −π.
    assert near(at(phase, 0.01, 0.53), at(phase, 0.01, 0.47), 10)
    assert not near(at(phase, 0.01, 0.5), at(phase, 0.99, 0.5), 100)


@pytest.mark.parametrize("low, high", [(-1.7e308, 1.7e308), (0, 5e-321), (1e-300, 2e-300), (1, 1 + 1e-11)])
def test_values_of_any_size_fill_the_frame(shared_daemon, frame, picture, low, high):
    number = shared_daemon.run(heat_job([70, 50]))
    stored = np.load(stored_path(shared_daemon, number, "temperature"), mmap_mode="r+")
    stored[:] = low
    stored[:, 35:] = high
    found = near(frame(number, "temperature", "t=0&y=0"), LINE, 60)
    assert centre_of(found[:300])[1] == pytest.approx(0.05 / 1.1, abs=0.005)
    assert centre_of(found[-300:])[1] == pytest.approx(1.05 / 1.1, abs=0.005)
    pixels = frame(number, "temperature")
    assert not near(at(pixels, 0.25, 0.5), at(pixels, 0.75, 0.5), 60)
    for query in "log=1", "log=1&y=0", f"min={high}", f"max={low}&y=0", f"log=1&min={high}&y=0":
        picture(number, "temperature", query.replace("+", ""))


def test_nan_is_a_gap_in_a_curve_and_grey_in_a_map(shared_daemon, frame):
    number = shared_daemon.run(heat_job([70, 50]))
    stored = np.load(stored_path(shared_daemon, number, "temperature"), mmap_mode="r+")
    stored[:, 28:42] = np.nan
    stored[:, 30] = np.inf
    stored[1] = np.nan
    assert centre_of(near(frame(number, "temperature"), NO_VALUE, 0)) == pytest.approx([0.5, 0.5], abs=0.005)
    has_line = near(frame(number, "temperature", "t=0&y=0"), LINE, 60).any(axis=1)
    assert [has_line[int(across * len(has_line))] for across in (0.38, 0.42, 0.58, 0.62)] == [True, False, False, True]
    assert near(at(frame(number, "temperature", "t=1"), 0.1, 0.1), NO_VALUE, 0)
    assert not near(frame(number, "temperature", "t=1&y=0"), LINE, 30).any()


def test_a_lone_value_between_gaps_is_a_dot(shared_daemon, frame):
    number = shared_daemon.run(heat_job([70]))
    stored = np.load(stored_path(shared_daemon, number, "temperature"), mmap_mode="r+")
    stored[0, np.arange(70) != 17] = np.nan
    assert centre_of(near(frame(number, "temperature", "t=0"), LINE)) == pytest.approx([0.25, 0.5], abs=0.005)


def test_a_constant_a_single_point_and_nothing_at_all_are_drawn_too(shared_daemon, frame):
    number = shared_daemon.run(still_job([70, 50], 0))
    assert near(frame(number, "temperature"), MIDDLE).all()
    for query in "t=0&y=0", "t=0&x=3&y=0", "t=:1&x=3:4&y=:1":
        assert centre_of(near(frame(number, "temperature", query), LINE, 60)) == pytest.approx([0.5, 0.5], abs=0.005)
    for query in "x=0:0", "t=0:0", "y=0:0&kind=map", "t=0&y=0&log=1":
        assert not near(frame(number, "temperature", query), LINE, 30).any()


@pytest.mark.parametrize("width, height", [(200, 200), (3000, 200), (200, 3000), (1920, 1200)])
def test_a_plot_has_the_size_that_was_asked_for(shared_daemon, picture, width, height):
    number = shared_daemon.run(heat_job())
    for query in "", "y=0&z=0":
        assert picture(number, "temperature", f"width={width}&height={height}&{query}").shape == (height, width, 3)


def test_any_name_is_drawn_as_a_title_that_stays_inside_the_picture(shared_daemon, picture):
    plain = picture(shared_daemon.run(heat_job()), "temperature")
    odd = picture(shared_daemon.run(heat_job(name="<b>%s\r\n\ufffe\ufdd0\U0001ffff日本 " + "W" * 150)), "temperature")
    assert (odd[:36] != plain[:36]).any() and (odd[36:] == plain[36:]).all()
    assert (odd[:36, :8] == 255).all() and (odd[:36, -8:] == 255).all()


@pytest.mark.parametrize(
    "query, phrase",
    [
        ("width=199", "from 200 to 3000"),
        ("heigth=300", 'Did you mean "height"'),
        ("part=imaginary", "abs, real, imag, phase"),
        ("min=2&max=1", "below max"),
        ("min=nan", "must be a number"),
        ("log=1&min=0", "above 0"),
        ("kind=map&t=0&y=0&z=0", "needs two axes"),
    ],
)
def test_an_option_that_makes_no_sense_is_refused(shared_daemon, query, phrase):
    assert phrase in refusal(shared_daemon, results_of(shared_daemon.run(heat_job()), f"/temperature.png?{query}"))


def test_the_same_numbers_give_the_same_picture_in_every_dtype(shared_daemon, frame):
    values = np.arange(3 * 5000).reshape(3, 5000) % 7
    arrays = {dtype: (["x", "y"], values.astype(dtype)) for dtype in ("float64", "float32", "complex64", "int64")}
    number = store(shared_daemon, {"x": [0, 1, 2]}, **arrays, mask=(["x", "y"], values > 2))
    expected = frame(number, "float64", "y=:9")
    for dtype in "float32", "complex64", "int64":
        assert (frame(number, dtype, "y=:9") == expected).all()
    assert (frame(number, "complex64") == frame(number, "float64")).all()
    mask = frame(number, "mask", "x=:2&y=:7")
    assert near(at(mask, 0.1, 0.1), LOWEST) and near(at(mask, 0.1, 0.9), HIGHEST)


def test_spare_axes_default_to_the_lowest_state_and_the_first_point_that_has_not_failed(shared_daemon, picture):
    density = np.random.default_rng(1).random((4, 3, 5, 6), np.float32)
    density[0] = np.nan
    axes = {"sweep_g": [1, 2, 3, 4], "state": range(3), "x": range(5), "y": range(6)}
    number = store(shared_daemon, axes, density=(list(axes), density))
    assert (picture(number, "density") == picture(number, "density", "sweep_g=1&state=0")).all()
    assert near(picture(number, "density", "sweep_g=0"), NO_VALUE, 0).mean() > 0.2


def test_energy_levels_run_along_a_sweep_whose_equal_ratios_are_equal_steps(shared_daemon, frame):
    energy = np.array([[0, 1], [0, 1], [0, 2], [0, 1], [0, 1]], float)
    number = store(shared_daemon, {"sweep_g": np.logspace(0, 4, 5)}, energy=(["sweep_g", "state"], energy))
    assert top_of(np.ptp(frame(number, "energy"), axis=-1) > 60)[0] == pytest.approx(0.5, abs=0.01)


def test_a_complex_potential_is_mapped_by_its_real_part(shared_daemon, picture):
    potential = np.array([[1, -2], [3, 4 - 9j]])
    number = store(shared_daemon, {"x": [0, 1], "y": [0, 1]}, potential=(["x", "y"], potential))
    assert (picture(number, "potential") == picture(number, "potential", "part=real")).all()


def test_a_potential_that_only_absorbs_is_mapped_by_its_imaginary_part(shared_daemon, picture):
    number = shared_daemon.run(wave_job([7, 5], initial=1, potential="-i*x^2"))
    assert (picture(number, "potential") == picture(number, "potential", "part=imag")).all()


def test_vortices_are_dots_in_the_plane_coloured_by_their_sign(shared_daemon, frame):
    vortices = np.array([[-1, 0, 1], [1, 4, -2]], np.float32)
    number = store(shared_daemon, {}, vortices=(["vortex", "vortex_column"], vortices))
    pixels = frame(number, "vortices")
    across, up = (centre_of(near(pixels, LINE)) - centre_of(near(pixels, ORANGE))) * pixels.shape[:2]
    assert [across, up] == pytest.approx(np.array([2, 4]) * pixels.shape[1] / 4.8, abs=2)
    assert not near(frame(number, "vortices", "vortex=0:0"), ORANGE).any()
