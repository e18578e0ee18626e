"""The page of limits, what lies far past them, and clients that are slow on purpose."""

import gzip
import json
import re
import resource
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import PATIENCE, ROOT, form_of, wait_until

ROD = {"type": "heat", "grid": {"points": 8, "max": 1}, "material": "copper", "initial": 1, "time": {"end": 1}}
ATOMS = {"type": "diffraction", "structure": {"file": "atoms"}}
FIELD = ROD | {"initial": {"file": "atoms"}}
UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
NPY = b"\x93NUMPY\x01\x00\x76\x00" + b"{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000000,), }".ljust(118)
DUMP = b"ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n%d\nITEM: BOX BOUNDS\n0 1\n0 1\n0 1\n"
DUMP += b"ITEM: ATOMS element x y z\nAu 0 0 0\n"
PARTICLE = {"lattice": "fcc", "a": 4, "elements": ["Au"], "shape": {"sphere": {"diameter": 1e7}}}


def test_the_page_of_limits_has_those_of_the_status(shared_daemon):
    rows = re.findall(r"^\| `(\w+)` \| ([\de]+) ?(\w*) \|", (ROOT / "docs/limits.md").read_text(), re.MULTILINE)
    written = {name: float(number) * UNITS[unit] for name, number, unit in rows}
    assert written == shared_daemon.get("/v1/status").json()["limits"]


FAR_PAST = {
    "grid": (ROD | {"grid": {"points": [1e6] * 3, "max": 1}}, None, "1e+12"),
    "memory": (ROD | {"grid": {"points": [1e4] * 3, "max": 1}}, None, "of memory"),
    "sweep": (ROD | {"sweep": {name: {"from": 0, "to": 1, "count": 1e6} for name in "ab"}}, None, "100000"),
    "range": (ROD | {"output": {"samples": {"from": 0, "to": 1, "step": 1e-15}}}, None, "1000000"),
    "steps": (ROD | {"time": {"end": 1, "step": 1e-15}}, None, "1e+12"),
    "brackets of JSON": ("[" * 10**6, None, "64"),
    "brackets of an expression": (ROD | {"initial": "(" * 10**6 + "1" + ")" * 10**6}, None, "100 deep"),
    "signs of an expression": (ROD | {"initial": "-" * 10**6 + "1"}, None, "100 deep"),
    "terms of an expression": (ROD | {"initial": "x+" * 10**6 + "1"}, None, "4096"),
    "constants": (ROD | {"constants": {f"c{i}": 1 for i in range(10**5)}}, None, "1000"),
    "particle": ({"type": "diffraction", "structure": PARTICLE}, None, "50000000 rows"),
    # Each member unpacks to 16 MiB, and a terabyte of them would be refused at the same one.
    "gzip": (ATOMS, gzip.compress(b" " * 2**24) * 600, "100 times"),
    "XYZ": (ATOMS, b"1000000000000\n\nAu 0 0 0\n", "100000000"),
    "XYZ within the limit": (ATOMS, b"99999999\n\nAu 0 0 0\n", "promises 99999999 atoms"),
    "dump": (ATOMS, DUMP % 10**12, "100000000"),
    "POSCAR": (ATOMS, b"\n1\n1 0 0\n0 1 0\n0 0 1\nAu\n1000000000000\nDirect\n0 0 0\n", "100000000"),
    "npy": (FIELD, NPY, "cut short"),
}


def is_sanitized(daemon):
    return re.search("lib[at]san", Path(f"/proc/{daemon.process.pid}/maps").read_text()) is not None


@pytest.mark.parametrize("case", FAR_PAST)
def test_what_is_far_past_a_limit_is_refused_in_little_memory(daemon, case):
    """The planning child inherits the cap. A sanitizer's shadow memory is beyond any."""
    job, content, words = FAR_PAST[case]
    if not is_sanitized(daemon):
        resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (2**29, 2**29))
    body, headers = (job if isinstance(job, str) else json.dumps(job)).encode(), {}
    if content:
        body, headers["Content-Type"] = form_of(body, {"atoms": content})
    reply = daemon.request("POST", "/v1/jobs", body, headers)
    assert reply.status in (400, 422), reply.body
    assert words in reply.json()["detail"]


@pytest.mark.parametrize(
    "name", ["spec.json", "checkpoint", "log", "results", "manifest.json", "a.atoms", "%2e%2e%2fa"]
)
def test_a_file_cannot_take_the_place_of_one_of_the_jobs_own(shared_daemon, name):
    number = shared_daemon.run(ROD | {"initial": {"file": name}}, {name: b"7\n" * 8})
    assert shared_daemon.job(number)["summary"]["mean_temperature"] == pytest.approx(7)
    assert [path.name for path in (shared_daemon.data / f"jobs/{number}/files").iterdir()] == [name]
    assert b"Done after" in shared_daemon.get(f"/v1/jobs/{number}/log").body


@pytest.fixture
def connect(daemon):
    """Opens a connection that lasts until the test ends, and sends some bytes on it."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as stack:

        def connect(start):
            link = stack.enter_context(socket.create_connection(("127.0.0.1", daemon.port), PATIENCE))
            link.sendall(start)
            return link

        yield connect


def start_of_upload(token, body, media_type):
    head = f"POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
    return f"{head}Content-Type: {media_type}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body[:-20]


def staged(daemon):
    return len(list(daemon.data.glob("staging/*")))


def test_strangers_who_never_finish_their_headers_displace_only_each_other(daemon, connect):
    daemon.token = daemon.add_user("ann")
    body, media_type = form_of(json.dumps(FIELD).encode(), {"atoms": b"7\n" * 8 + b" " * 2**17})
    upload = connect(start_of_upload(daemon.token, body, media_type))
    wait_until(lambda: staged(daemon) == 1, "the upload to begin")
    most = daemon.get("/v1/status").json()["limits"]["connections"]
    for number in range(most + 200):
        connect(b"GET /v1/status HTTP/1.1\r\nHost: local")
        if number % 50 == 0:
            daemon.get("/v1/status")
    upload.sendall(body[-20:])
    assert upload.recv(12) == b"HTTP/1.1 201"


def test_a_user_with_too_many_slow_uploads_holds_up_nobody_else_and_leaves_nothing(daemon, connect):
    slow, other = daemon.add_user("ann"), daemon.add_user("bob")
    daemon.token = other
    most = daemon.get("/v1/status").json()["limits"]["requests_of_a_user"]
    start = start_of_upload(slow, *form_of(b"{}", {"atoms": b"7" * 1000}))
    uploads = [connect(start) for _ in range(most)]
    wait_until(lambda: staged(daemon) == most, "the uploads to begin")
    daemon.run(ROD)

    daemon.token = slow
    refusal = daemon.request("GET", "/v1/status")
    assert (refusal.status, "requests under way" in refusal.json()["detail"]) == (429, True)
    for upload in uploads:
        upload.close()
    wait_until(lambda: staged(daemon) == 0, "the uploads to be removed")
    daemon.run(ROD)
