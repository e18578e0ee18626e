"""A job on the cluster is like any other. Slurm is a mock, and the workers are real."""

import http.client
import io
import json
import signal
import subprocess

import numpy as np
import pytest

from harness import BIN, PATIENCE, wait_until
from known import assert_close, coordinates, heat_job, load, on_grid, results_of, temperature
from slurm_tools import ENDLESS_JOB, LONG_JOB, TINY_JOB, write_program


def test_without_a_partition_the_device_is_refused(daemon):
    reply = daemon.request("POST", "/v1/jobs", TINY_JOB)
    assert (reply.status, reply.json()["field"]) == (422, "/device")
    assert "slurm-partition" in reply.json()["detail"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["--slurm-partition", "a b"], "takes a name"),
        (["--slurm-options=--qos low"], "takes long options"),
        (["--slurm-options=--qos=low --clusters=other"], "but not --array, --clusters"),
        (["--slurm-cpus", "0"], "from 1 to"),
        (["--slurm-spill-after", "1h"], "no slurm-partition"),
        (["--job-data", "unmounted"], "Cannot use unmounted as job-data"),
        (["--job-data", "."], "Move that directory"),
    ],
)
def test_a_wrong_setting_stops_the_daemon(tmp_path, settings, words):
    (tmp_path / "data/jobs/1").mkdir(parents=True)
    command = [BIN / "simqd", "--data", "data", "--listen", "127.0.0.1:0", *settings]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE)
    assert ended.returncode == 1 and words in ended.stderr


def test_sbatch_gets_the_settings_and_nothing_of_the_user_or_the_environment(lab, slurm, monkeypatch):
    for name in "SBATCH_PARTITION", "CUDA_VISIBLE_DEVICES", "SIMQ_TOKEN":
        monkeypatch.setenv(name, "leak")
    lab.start("--slurm-account", "optics", "--slurm-gpu", "a100", "--slurm-options=--qos=low  --nice=5")
    job = ENDLESS_JOB | {"name": "leak $(id) %j\n#SBATCH --uid=0", "tags": ["leak"]}
    estimate = lab.request("POST", "/v1/jobs?dry_run=1", job).json()["estimate"]
    lab.submit(job)
    arguments = slurm.arguments(101)
    assert {"--partition=main", "--account=optics", "--gres=gpu:a100:1", "--qos=low", "--nice=5"} <= set(arguments)
    assert {"--parsable", "--requeue", "--signal=B:USR1@120", str(lab.node_programs / "simq-worker-cuda")} <= set(
        arguments
    )
    assert estimate["device"] == "slurm"
    assert estimate["seconds"] < 60 * int(slurm.option(101, "time")) <= 4 * 3600
    assert 2**20 * int(slurm.option(101, "mem").removesuffix("M")) > estimate["memory_bytes"]
    (script,) = lab.job_data.glob("slurm/*/batch.sh")
    assert "leak" not in str([arguments, slurm.lines("jobs/101/environment"), script.read_text()])


def test_it_is_queued_until_a_node_starts_it_and_then_tells_of_its_progress(lab, slurm):
    lab.start()
    lab.slow_down()
    number = lab.submit(LONG_JOB)
    job = lab.until_it_waits_for(number, "Slurm to start its job 101 (Resources)")
    assert (job["state"], job["started"], job["slurm_job"]) == ("queued", None, 101)
    assert [job["id"] for job in lab.get("/v1/jobs?order=queue").json()["jobs"]] == [number]

    stream = http.client.HTTPConnection("127.0.0.1", lab.port, timeout=PATIENCE)
    stream.request("GET", "/v1/events")
    events = (json.loads(line[5:]) for line in stream.getresponse() if line.startswith(b"data:"))
    worker = slurm.start(101)
    assert next(event for event in events if "state" not in event and event.get("progress"))["id"] == number
    assert lab.cluster()["running"] == [number]
    wait_until(lambda: lab.get(results_of(number)).json()["arrays"], "partial results")
    assert 0 < len(load(lab, number, "t")) < 41
    lab.speed_up()
    assert next(event for event in events if event.get("state") == "done")["device"] == "slurm"
    stream.close()

    assert slurm.finish(101, worker) == 0
    wait_until(lambda: not any((lab.job_data / "slurm").iterdir()), "the launch to be cleared away")
    assert lab.request("DELETE", f"/v1/jobs/{number}").status == 204
    assert not any((lab.job_data / "jobs").iterdir())
    assert slurm.lines("cancelled") == []


def test_a_pause_a_drain_and_a_time_limit_each_save_it(lab, slurm):
    lab.start()
    lab.slow_down()
    number = lab.submit(LONG_JOB)

    def stop_by(slurm_job, method, path, body=None):
        before = lab.job(number)["progress"]
        worker = slurm.start(slurm_job)
        lab.until_under_way(number, beyond=before)
        assert lab.request(method, path, body).status == 200
        assert slurm.finish(slurm_job, worker) == 3
        return lab.until(number, lambda job: job["slurm_job"] is None)

    assert stop_by(101, "POST", f"/v1/jobs/{number}/pause")["state"] == "paused"
    lab.steer(number, "resume")
    assert "drained" in stop_by(102, "PUT", f"/v1/drain?wait={PATIENCE}")["waiting_for"]
    lab.request("DELETE", "/v1/drain")
    assert "time_limit" in stop_by(103, "PATCH", f"/v1/jobs/{number}", {"time_limit": 0.001})["error"]
    lab.request("PATCH", f"/v1/jobs/{number}", {"time_limit": None})
    lab.steer(number, "resume")
    lab.speed_up()
    slurm.run(104)
    lab.until(number, "done")
    assert lab.log(number).count("Resumed from its checkpoint") == 3
    assert lab.bits(number) == lab.bits(lab.run(LONG_JOB | {"device": "cpu"}))


def test_a_pending_job_is_taken_back_for_a_drain_and_when_it_is_deleted(lab, slurm):
    lab.start()
    number = lab.submit(TINY_JOB)
    lab.until_it_waits_for(number, "its job 101")
    lab.request("PUT", "/v1/drain")
    lab.until_it_waits_for(number, "drained")
    lab.request("DELETE", "/v1/drain")
    lab.until_it_waits_for(number, "its job 102")

    slurm.put("before-squeue", "exit 1")
    lab.steer(number, "cancel")
    assert lab.request("DELETE", f"/v1/jobs/{number}").status == 204
    slurm.put("before-squeue", "")
    wait_until(lambda: slurm.lines("cancelled") == ["101", "102"], "scancel, of these jobs alone")


def test_files_sweeps_and_jobs_that_read_from_others_work(lab, slurm):
    lab.start()
    start = on_grid(temperature, coordinates())[0]
    file = io.BytesIO()
    np.save(file, start)
    first = lab.submit(heat_job(device="slurm", initial={"file": "start.npy"}), {"start.npy": file.getvalue()})
    source = {"job": first, "array": "temperature", "at": {"t": -1}}
    sweep = {"source": "q", "sweep": {"q": [0, 500]}, "time": {"end": 4, "step": 1}}
    second = lab.submit(heat_job(device="slurm", initial=source) | sweep)
    slurm.run(101)
    slurm.run(102)
    lab.until(second, "done")
    assert_close(load(lab, second, "temperature")[:, -1], [start + 2000, start + 3000])


def test_a_failure_on_the_node_is_the_jobs_error(lab, slurm):
    lab.start()
    overflowing = TINY_JOB | {"initial": 1e308, "source": 1e308, "time": {"end": 1e8, "step": 50}}
    here, there = lab.submit(overflowing | {"device": "cpu"}), lab.submit(overflowing)
    assert slurm.run(101) == 1
    assert lab.until(there, "failed")["error"] == lab.until(here, "failed")["error"]


def test_slurm_has_so_many_jobs_at_a_time_and_users_take_turns(lab, slurm):
    lab.start("--slurm-max-jobs", "2")
    admin, other = lab.add_user("admin", admin=True), lab.add_user("other")
    lab.token = admin
    lab.request("PUT", "/v1/drain")
    early = [lab.submit(TINY_JOB) for _ in range(3)]
    lab.token = other
    late = lab.submit(TINY_JOB)
    lab.token = admin
    lab.request("DELETE", "/v1/drain")
    lab.until_it_waits_for(late, "its job 102")
    slurm.let_polls_pass()
    assert slurm.ids() == [101, 102]
    assert lab.job(early[1])["waiting_for"] == "one of the 2 jobs that Slurm has to end"
    slurm.run(101)
    lab.until_it_waits_for(early[1], "its job 103")


def test_auto_jobs_spill_over_and_come_back_if_slurm_refuses_or_this_box_is_free_first(lab, slurm):
    lab.start("--slurm-spill-after", "1s")
    auto = ENDLESS_JOB | {"device": "auto", "time_limit": 600}
    blocker = lab.submit(auto)
    lab.until(blocker, "running")
    pinned = lab.submit(auto | {"device": "cpu"})
    spilled = lab.submit(auto)
    worker = slurm.start(101)
    assert lab.until(spilled, "running")["device"] == "slurm"
    lab.steer(spilled, "cancel")
    slurm.finish(101, worker)

    slurm.put("before-sbatch", "echo 'sbatch: error: Invalid account' >&2; exit 1")
    refused = lab.submit(auto)
    wait_until(lambda: "Invalid account" in lab.log(refused))
    assert lab.until(refused, lambda job: job["queue_position"] == 2)["state"] == "queued"
    slurm.put("before-sbatch", "")

    recalled = lab.submit(auto)
    lab.until_it_waits_for(recalled, "its job 102")
    for number in refused, pinned, blocker:
        lab.steer(number, "cancel")
    assert lab.until(recalled, "running")["device"] == "cpu"
    assert (slurm.ids(), slurm.lines("cancelled")) == ([101, 102], ["102"])


# A GPU that is there, and does not work.
BROKEN_GPU_WORKER = """#!/bin/sh
[ "$1" = count ] && echo '{"count": 1}' && exit
echo '{"is": "broken", "error": "The card is on fire."}' >&3
"""


def test_a_job_that_waits_for_a_gpu_spills_over_only_to_one_and_only_if_it_is_auto(lab, slurm, tmp_path):
    (tmp_path / "workers").mkdir()
    (tmp_path / "workers/simq-worker-cpu").symlink_to(BIN / "simq-worker-cpu")
    write_program(tmp_path / "workers/simq-worker-cuda", BROKEN_GPU_WORKER)
    settings = ["--gpus", "all", "--workers", tmp_path / "workers", "--slurm-spill-after", "1s"]
    lab.start(*settings)
    auto, _ = (lab.submit(ENDLESS_JOB | {"device": device}) for device in ["auto", "gpu"])
    lab.submit(TINY_JOB)
    slurm.let_polls_pass()
    assert slurm.ids() == [101]

    lab.restart(signal.SIGTERM, *settings, "--slurm-gpu", "any")
    lab.until_it_waits_for(auto, "its job 102")
    slurm.let_polls_pass()
    assert (slurm.ids(), slurm.option(102, "gres")) == ([101, 102], "gpu:1")
