"""Makes the data directory that stands for a release in tests/releases, and notes what the daemon says of it.

usage: SIMQD_BIN=build/release/bin /usr/bin/python3 tests/python/keep_release.py tests/releases/VERSION
"""

import hashlib
import json
import shutil
import signal
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from harness import PATIENCE, Daemon, wait_until

LITTLE = {"output": {"snapshots": 2, "samples": 5}}
ROD = {"type": "heat", "grid": {"points": 16, "max": 1}, "material": "copper", "initial": "100*sin(pi*x)"} | LITTLE
ROD |= {"boundaries": {"default": {"temperature": 0}}, "method": "explicit", "time": {"end": 100}}
PACKET = {"type": "wave", "grid": {"points": 32, "min": -8, "max": 8}, "potential": "x^2/2"} | LITTLE
PACKET |= {"initial": "exp(-(x - 1)^2/2)", "time": {"end": 1, "step": 0.01}}
GOLD = {"lattice": "fcc", "a": 4.08, "elements": ["Au"]}
PATTERN = {"type": "diffraction", "q": [1, 2, 3], "method": "direct", "structure": {"file": "dimers.xyz"}}
FIT = {"type": "descriptors", "mode": "fit", "structure": {"file": "dimers.xyz"}, "cutoff": 6, "l_max": 0}
FIT |= {"angular_widths": [0.05], "radial_widths": [0.3], "fit": {"hidden": [4], "epochs": 3, "force_key": None}}
DIMERS = {"dimers.xyz": b"".join(b"2\nenergy=%g\nAu 0 0 0\nAu 0 0 %g\n" % ((r - 3) ** 2, r) for r in (2, 2.5, 3, 4))}
REPEATED = {"Idempotency-Key": "kept"}


def particle(diameter):
    return GOLD | {"shape": {"sphere": {"diameter": diameter}}}


# Each takes about a second, and stores little.
LONG_JOBS = [
    ROD | {"time": {"end": 100, "step": 2e-5}},
    PACKET | {"time": {"end": 1, "step": 5e-6}, "sweep": {"unused": [1, 2]}},
    PATTERN | {"structure": particle(55)},
    FIT | {"structure": {"job": 3, "file": "dimers.xyz"}, "fit": FIT["fit"] | {"hidden": [30, 30], "epochs": 3000}},
]


def listed(daemon):
    return [job["id"] for job in daemon.get("/v1/jobs").json()["jobs"]]


def digests(daemon, number):
    results = daemon.get(f"/v1/jobs/{number}/results").json()
    urls = [entry["url"] for entry in results["arrays"] + results["files"]]
    return {url: hashlib.sha256(daemon.get(url).body).hexdigest() for url in urls}


def stopped_part_way(daemon, job, command):
    number = daemon.submit(job)
    wait_until(lambda: daemon.job(number)["progress"] > 0.1, "a part of a job")
    assert daemon.request("POST", f"/v1/jobs/{number}/{command}").status == 200
    wait_until(lambda: daemon.job(number)["state"] != "running", "a job to stop")
    assert (daemon.data / f"jobs/{number}/checkpoint").exists(), daemon.job(number)
    return number


def fill(daemon):
    """Returns the digests of the results that are done, and leaves a job running."""
    assert daemon.request("POST", "/v1/jobs", ROD, REPEATED).status == 201
    daemon.run(PACKET | {"name": "Schrödinger", "tags": ["a", "b"], "sweep": {"unused": [1, 2]}, "keep": True})
    daemon.run(PATTERN, DIMERS)
    daemon.run(PATTERN | {"structure": particle(8), "shared": True})
    daemon.run({"type": "descriptors", "structure": GOLD, "network": {"job": daemon.run(FIT, DIMERS)}})
    assert daemon.request("DELETE", f"/v1/jobs/{daemon.run(ROD)}").status == 204
    sums = {url: digest for job in listed(daemon) for url, digest in digests(daemon, job).items()}
    heat = LONG_JOBS[0]
    paused = [stopped_part_way(daemon, job, "pause") for job in LONG_JOBS]
    stopped_part_way(daemon, heat, "cancel")
    daemon.get(f"/v1/jobs/{daemon.submit(ROD | {'source': '1/(t < 50)'})}?wait={PATIENCE}")
    daemon.submit(ROD | {"initial": {"job": paused[0], "array": "temperature"}, "time": {"end": 200}})
    running = daemon.submit(heat)
    wait_until((daemon.data / f"jobs/{running}/checkpoint").exists, "a checkpoint")
    return sums


def keep(target):
    with tempfile.TemporaryDirectory() as directory:
        daemon = Daemon(Path(directory))
        daemon.start("--threads", "1", "--checkpoint-every", "0.1s")
        try:
            daemon.token = daemon.add_user("lab", admin=True)
            sums = fill(daemon)
            jobs = [daemon.job(number) for number in listed(daemon)]
        finally:
            daemon.stop(signal.SIGKILL)
        with closing(sqlite3.connect(daemon.data / "jobs.db")) as database:
            states = {state for (state,) in database.execute("SELECT state FROM jobs")}
        assert states == {"queued", "running", "paused", "done", "failed", "cancelled"}, states
        shutil.copytree(daemon.data, target / "data", ignore=shutil.ignore_patterns("reserve", "lock", "parsed"))
    notes = {"token": daemon.token, "repeated": ROD, "jobs": jobs, "digests": sums}
    (target / "notes.json").write_text(json.dumps(notes, indent=1) + "\n")


if __name__ == "__main__":
    keep(Path(sys.argv[1]))
