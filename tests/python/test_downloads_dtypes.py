""".npy, .json and .csv of every dtype and every kind of axis, on results that numpy has written."""

import io

import numpy as np
import pytest

from known import load, refusal, results_of, store

VORTEX_AXES = ["vortex", "vortex_column"]


def fetch(daemon, number, file):
    return daemon.get(results_of(number, f"/{file}"))


def csv_lines(daemon, number, file):
    return fetch(daemon, number, file).body.decode().splitlines()


@pytest.mark.parametrize("dtype", ["float32", "complex64", "int64", "bool"])
def test_slices_keep_the_dtype_and_text_reads_back_the_same(shared_daemon, dtype):
    parts = np.random.default_rng(1).normal(size=(2, 3, 3000, 2))
    values = {"complex64": parts[0] + 1j * parts[1], "int64": 1000 * parts[0], "bool": parts[0] > 0}
    values = values.get(dtype, parts[0]).astype(dtype)
    number = store(shared_daemon, {"sweep_g": [3, 1, 2]}, field=(["sweep_g", "x", "y"], values))
    for query, expected in ("", values), ("y=1", values[..., 1]), ("sweep_g=-1&x=5::7", values[-1, 5::7]):
        np.testing.assert_array_equal(load(shared_daemon, number, "field", query), expected, strict=True)
        data = np.array(fetch(shared_daemon, number, f"field.json?{query}").json()["data"])
        table = np.loadtxt(csv_lines(shared_daemon, number, f"field.csv?{query}")[1:], delimiter=",")
        for numbers in data, table[:, expected.ndim :]:
            found = numbers @ [1, 1j] if dtype == "complex64" else numbers
            assert found.astype(dtype).tobytes() == expected.tobytes()


def test_a_range_of_bytes_is_that_of_the_file_that_numpy_writes(shared_daemon):
    values, file = np.float32([1, 2, 3]), io.BytesIO()
    np.save(file, values)
    number = store(shared_daemon, {}, line=(["x"], values))
    reply = shared_daemon.request("GET", results_of(number, "/line.npy"), headers={"Range": "bytes=-8"})
    assert (reply.status, reply.body) == (206, file.getvalue()[-8:])


def test_a_single_is_printed_with_as_few_digits_as_numpy_needs(shared_daemon):
    edges = np.float32([0.1, 1 / 3, -0.0, 1e-45, 1.1754944e-38, 3.4028235e38, 16777216, 123456792])
    bits = np.random.default_rng(1).integers(0, 0x7F800000, 5000, np.uint32)
    values = np.concatenate([edges, bits.view(np.float32)])
    number = store(shared_daemon, {}, x=(["x"], values))
    lines = csv_lines(shared_daemon, number, "x.csv")[1:]
    assert lines[:4] == ["0.1", "0.33333334", "-0", "1e-45"]
    assert np.float32([float(line) for line in lines]).tobytes() == values.tobytes()

    def digits(text):
        return len(text.partition("e")[0].replace(".", "").strip("-0"))

    assert [value for value, line in zip(values, lines, strict=True) if digits(line) > digits(str(value))] == []


def test_a_failed_point_is_0_and_nan_and_large_integers_are_exact(shared_daemon):
    arrays = {
        "sweep_ok": np.array([True, False]),
        "psi": np.complex64([0.1 - 0.2j, complex(np.nan, -np.nan)]),
        "pairs": np.array([2**63 - 1, -(2**53) - 1]),
    }
    number = store(shared_daemon, {"sweep_g": [0.1, 5]}, **{name: (["sweep_g"], arrays[name]) for name in arrays})
    for name, data, rows in (
        ("sweep_ok", "[1,0]", ["0.1,1", "5,0"]),
        ("psi", "[[0.1,-0.2],[null,null]]", ["0.1,0.1,-0.2", "5,nan,nan"]),
        ("pairs", f"[{2**63 - 1},{-(2**53) - 1}]", [f"0.1,{2**63 - 1}", f"5,{-(2**53) - 1}"]),
    ):
        assert fetch(shared_daemon, number, f"{name}.json").body.decode().endswith(f'"data": {data}}}\n')
        assert csv_lines(shared_daemon, number, f"{name}.csv")[1:] == rows


def test_an_axis_without_coordinates_is_counted_from_0(shared_daemon):
    number = store(shared_daemon, {}, vortices=(VORTEX_AXES, np.arange(12.0).reshape(4, 3) / 2))
    lines = csv_lines(shared_daemon, number, "vortices.csv?vortex=1::2&vortex_column=1:")
    assert lines == ["vortex,vortex_column,vortices", "1,1,2", "1,2,2.5", "3,1,5", "3,2,5.5"]
    assert load(shared_daemon, number, "vortices", "vortex=-1").tolist() == [4.5, 5, 5.5]


def test_an_empty_array_comes_in_every_format_that_is_listed(shared_daemon):
    number = store(shared_daemon, {}, vortices=(VORTEX_AXES, np.zeros((0, 3), np.float32)))
    (listed,) = shared_daemon.get(results_of(number)).json()["arrays"]
    assert listed["formats"] == ["npy", "json", "csv", "png"]
    assert load(shared_daemon, number, "vortices").shape == (0, 3)
    assert load(shared_daemon, number, "vortices", "vortex_column=2").shape == (0,)
    whole = fetch(shared_daemon, number, "vortices.json").json()
    assert (whole["shape"], whole["data"]) == ([0, 3], [])
    assert csv_lines(shared_daemon, number, "vortices.csv") == ["vortex,vortex_column,vortices"]
    for query in "", "kind=curves", "kind=map", "vortex_column=0":
        assert fetch(shared_daemon, number, f"vortices.png?{query}").body.startswith(b"\x89PNG")
    assert "is empty along vortex" in refusal(shared_daemon, results_of(number, "/vortices.npy?vortex=0"))
