"""Fields from files that NumPy wrote, and from simqd's own downloads."""

import io
import json

import numpy as np
import pytest

from harness import form_of

SHAPE = (19, 4, 5)
VALUES = np.arange(380).reshape(SHAPE) * 7 % 101


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, np.asanyarray(array), version)
    return file.getvalue()


def written(save, *arguments, **options):
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def wave(shape, **keys):
    return {
        "type": "wave",
        "grid": {"points": list(shape), "min": -1, "max": 2},
        "initial": {"file": "field"},
        "normalize": False,
        "time": {"end": 1e-3, "step": 1e-3},
        "output": {"fields": ["wavefunction"], "snapshots": 2},
    } | keys


def array_of(daemon, number, name):
    return np.load(io.BytesIO(daemon.get(f"/v1/jobs/{number}/results/{name}.npy").body))


def read_back(daemon, content, shape):
    return array_of(daemon, daemon.run(wave(shape), {"field": content}), "wavefunction")[0]


def expect_values(found, expected):
    """The first snapshot may have been through a transform and back."""
    np.testing.assert_allclose(found, expected.astype(complex), rtol=0, atol=1e-13 * float(abs(expected).max()))


@pytest.mark.parametrize("code", "?bBhHiIqQefdgFDG")
def test_every_type_is_read_in_both_byte_orders_and_both_layouts(shared_daemon, code):
    kind = np.dtype(code).kind
    values = {"b": VALUES % 2, "u": VALUES, "i": VALUES - 50, "f": VALUES / 3 - 9, "c": VALUES / 3 - 1j * VALUES[::-1]}
    plain = values[kind].astype(code)
    turned = np.asfortranarray(plain.byteswap().view(plain.dtype.newbyteorder()))
    expect_values(read_back(shared_daemon, npy(plain), SHAPE), plain)
    expect_values(read_back(shared_daemon, npy(turned, (2 + (kind == "f"), 0)), SHAPE), plain)


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (VALUES[0, 0] / 3, {}),
        (VALUES[0] / 3, {"delimiter": ",", "header": "made by hand", "newline": "\r\n"}),
        (VALUES[0] / 3 - 1j * VALUES[1], {}),
        (VALUES[0] - 1j * VALUES[1], {"delimiter": "\t", "fmt": "%g"}),
    ],
)
def test_what_savetxt_writes_is_read(shared_daemon, values, options):
    expect_values(read_back(shared_daemon, written(np.savetxt, values, **options), values.shape), values)


@pytest.mark.parametrize("download", ["psi.csv", "wavefunction.csv?t=-1", "wavefunction.csv?t=-1:", "psi.npy"])
def test_a_download_can_be_sent_again(shared_daemon, download):
    first = shared_daemon.run(wave(SHAPE, initial="exp(-x^2 + i*y) + z"))
    content = shared_daemon.get(f"/v1/jobs/{first}/results/{download}").body
    expect_values(read_back(shared_daemon, content, SHAPE), array_of(shared_daemon, first, "psi"))


def test_a_complex_file_with_no_imaginary_part_is_a_real_field(shared_daemon):
    job = {"type": "heat", "grid": {"points": SHAPE, "max": 1}, "material": "copper", "time": {"end": 1}}
    number = shared_daemon.run(job | {"initial": {"file": "t.npy"}}, {"t.npy": npy(VALUES + 0j)})
    np.testing.assert_array_equal(array_of(shared_daemon, number, "temperature")[0], VALUES)


def with_entry(value):
    values = np.ones((3, 4), type(value))
    values[2, 1] = value
    return npy(values)


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (npy(np.ones((4, 3))), "Its shape is (4, 3), but the grid's is (3, 4). The first axis is x"),
        (npy(np.ones(12)), "Its shape is (12), but"),
        (npy(np.ones((3, 4)))[:-1], "takes 96 bytes of data, and there are 95"),
        (npy(np.array([{}, 1], object)), "Python objects"),
        (npy(np.array(["1"])), "text (dtype <U1)"),
        (npy(np.zeros(3, "datetime64[s]")), "dates"),
        (npy(np.zeros(3, [("shape", float)])), "records"),
        (written(np.savez, np.ones((3, 4))), ".npz"),
        (with_entry(np.nan), "field is NaN at the index (2, 1), where x = 2.5, y = 1.5"),
        (with_entry(-np.inf), "infinite at the index (2, 1)"),
        (with_entry(1j), "complex at the index (2, 1)"),
        (written(np.savetxt, np.ones((4, 3))), "Transpose it"),
        (b"", "no row of numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_will_not_do_is_refused_with_the_cause(shared_daemon, content, phrase):
    job = {"type": "heat", "grid": {"points": [3, 4], "max": [3, 4]}, "material": "copper", "time": {"end": 1}}
    body, media_type = form_of(
        json.dumps(job | {"initial": 0, "source": {"file": "field"}}).encode(), {"field": content}
    )
    reply = shared_daemon.request("POST", "/v1/jobs", body, {"Content-Type": media_type})
    assert reply.status == 422
    assert reply.json()["field"].startswith("/source")
    assert phrase in reply.json()["detail"]
