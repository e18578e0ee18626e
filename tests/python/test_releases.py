"""Each release's data directory opens whole, and its unfinished jobs end as new ones would. None is ever made again."""

import hashlib
import json
import shutil

import numpy as np
import pytest

from harness import PATIENCE, ROOT, Daemon
from keep_release import REPEATED
from known import load

LASTING = ["type", "name", "tags", "owner", "priority", "shared", "keep", "submitted", "spec"]
LASTING_AT_REST = ["state", "started", "finished", "summary", "warnings", "error"]


@pytest.fixture(params=sorted(path.name for path in (ROOT / "tests/releases").iterdir()))
def opened(request, tmp_path):
    release = ROOT / "tests/releases" / request.param
    notes = json.loads((release / "notes.json").read_text())
    daemon = Daemon(tmp_path)
    shutil.copytree(release / "data", daemon.data)
    daemon.start("--threads", "1")
    daemon.token = notes["token"]
    yield daemon, notes
    daemon.stop()


def test_its_users_jobs_and_results_are_all_there(opened):
    daemon, notes = opened
    assert daemon.get("/v1/me").json()["name"] == "lab"
    assert [job["id"] for job in daemon.get("/v1/jobs").json()["jobs"]] == [job["id"] for job in notes["jobs"]]
    for kept in notes["jobs"]:
        found = daemon.job(kept["id"])
        for member in LASTING + (LASTING_AT_REST if kept["state"] != "running" else []):
            assert found[member] == kept[member], (kept["id"], member)
    for url, digest in notes["digests"].items():
        assert hashlib.sha256(daemon.get(url).body).hexdigest() == digest, url
    repeat = daemon.request("POST", "/v1/jobs", notes["repeated"], REPEATED)
    assert (repeat.status, repeat.json()["id"]) == (200, 1)


def test_its_unfinished_jobs_go_on_from_their_checkpoints(opened):
    daemon, notes = opened
    for kept in reversed(notes["jobs"]):
        number = kept["id"]
        if kept["state"] in ("done", "failed"):
            continue
        if kept["state"] in ("paused", "cancelled"):
            assert daemon.request("POST", f"/v1/jobs/{number}/resume").status == 200
        ended = daemon.get(f"/v1/jobs/{number}?wait={PATIENCE}").json()
        assert ended["state"] == "done", ended
        assert (b"Resumed" in daemon.get(f"/v1/jobs/{number}/log").body) == (kept["state"] != "queued"), kept
        fresh = daemon.run(kept["spec"])
        for array in daemon.get(f"/v1/jobs/{fresh}/results").json()["arrays"]:
            expected = load(daemon, fresh, array["name"])
            np.testing.assert_allclose(load(daemon, number, array["name"]), expected, rtol=1e-8, atol=1e-8)
