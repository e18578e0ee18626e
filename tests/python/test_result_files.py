"""Results that are plain files: listed, downloaded, picked from a sweep, and read by other jobs."""

import math

import pytest

from harness import PATIENCE

BASIS = {"cutoff": 6, "l_max": 0, "angular_widths": [0.05], "radial_widths": [0.05]}
# Each atom of a dimer has 10g² − 9.2g, which is least where g = exp(−0.05r²) f(r) is 0.46.
BOND = 2.5016
RELAX = {
    "type": "descriptors",
    "mode": "relax",
    "relax": {"max_force": 1e-4},
    "network": BASIS | {"activation": "tanh", "layers": [{"weights": [[10], [-9.2]]}]},
}
PATTERN = {"type": "diffraction", "q": [1]}


def bonds_in(text):
    lines = [line.split() for line in text.decode().splitlines() if line.startswith("Au")]
    positions = [[float(word) for word in line[1:4]] for line in lines]
    return [math.dist(*pair) for pair in zip(positions[::2], positions[1::2], strict=True)]


def listed(daemon, number):
    return {file["name"]: file for file in daemon.get(f"/v1/jobs/{number}/results").json()["files"]}


def test_the_relaxed_structure_is_not_mistaken_for_an_upload_of_its_name(daemon):
    daemon.request("PUT", "/v1/drain")
    given = b"2\n\nAu 0 0 0\nAu 0 0 2.1\n"
    relaxed = daemon.submit(RELAX | {"structure": {"file": "structure.xyz"}}, files={"structure.xyz": given})
    early = daemon.submit(PATTERN | {"structure": {"job": relaxed}})
    refusal = daemon.request("POST", "/v1/jobs", PATTERN | {"structure": {"job": early}})
    assert refusal.status == 422 and "will store none" in refusal.json()["detail"]
    assert daemon.request("GET", f"/v1/jobs/{relaxed}/results/structure.xyz").status == 409
    daemon.request("DELETE", "/v1/drain")

    for number in early, daemon.submit(PATTERN | {"structure": {"job": relaxed, "file": "structure.xyz"}}):
        summary = daemon.get(f"/v1/jobs/{number}?wait={PATIENCE}").json()["summary"]
        assert summary["radius_of_gyration"] == pytest.approx(BOND / 2, abs=1e-4)
    file = listed(daemon, relaxed)["structure.xyz"]
    reply = daemon.get(file["url"])
    assert bonds_in(reply.body) == pytest.approx([BOND], abs=2e-4)
    assert (len(reply.body), reply.headers["Accept-Ranges"]) == (file["most_bytes"], "bytes")
    assert daemon.get(f"/v1/jobs/{relaxed}/files/structure.xyz").body == given
    assert daemon.request("GET", file["url"] + "?frame=0").status == 400
    assert daemon.request("GET", f"/v1/jobs/{relaxed}/results/network.json").status == 404


def test_the_frames_of_a_sweep_follow_each_other(shared_daemon):
    dimer = {"elements": ["Au"], "positions": [[0, 0, 0], [0, 0, "r0"]]}
    number = shared_daemon.run(RELAX | {"structure": dimer, "sweep": {"r0": [2.1, 0, 3]}})
    file = listed(shared_daemon, number)["structure.xyz"]
    assert (file["axes"], file["needs_point"]) == (["sweep_r0"], False)
    whole = shared_daemon.get(file["url"]).body
    first, last = (shared_daemon.get(f"{file['url']}?sweep_r0={index}").body for index in (0, -1))
    assert whole == first + last and b'sweep="r0 = 3"' in last
    assert bonds_in(whole) == pytest.approx([BOND, BOND], abs=2e-4)
    assert shared_daemon.request("GET", file["url"] + "?sweep_r0=1").status == 404
    reader = shared_daemon.run(PATTERN | {"structure": {"job": number}})
    assert shared_daemon.job(reader)["summary"]["frames"] == 2
