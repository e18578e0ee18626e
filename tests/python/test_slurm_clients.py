"""A job on the cluster, as simq, the Python module and the dashboard show it. Slurm is a mock."""

import re
import signal

import numpy as np
import pytest

import simq

from browser import browser, chromium  # noqa: F401
from known import assert_close, coordinates, heat_job, on_grid, temperature
from simq_tools import Simq, finish, read_until
from slurm_tools import ENDLESS_JOB, TINY_JOB

# ruff: noqa: F811

PENDING = "Slurm to start its job 101 (Resources)"


@pytest.fixture
def daemon(lab):
    lab.start()
    return lab


@pytest.fixture
def command(daemon, tmp_path):
    client = Simq(tmp_path / "home", daemon.url)
    yield client
    client.close()


def test_simq_follows_it_from_slurms_queue_to_its_results(command, daemon, slurm):
    exact = on_grid(temperature, coordinates())
    np.save(command.folder / "start.npy", exact[0])
    job = command.write("job.json", heat_job(initial={"file": "start.npy"}))
    runner = command.start("run", job, "--set", "device=slurm")
    read_until(runner.stderr, "Submitted job 1.")
    daemon.until_it_waits_for(1, PENDING)
    shown = command("show", 1).out
    assert PENDING in shown and re.search(r"^slurm job +101$", shown, re.MULTILINE)
    assert re.search(
        r"^slurm +partition main, on CPUs +ready +0 of 20 +0 B\b(?! of)", command("status").out, re.MULTILINE
    )

    daemon.stop(signal.SIGKILL)
    slurm.run(101)
    daemon.start()
    assert re.match(r"Job 1 is done, after .* on slurm\.", finish(runner).out)
    assert_close(np.load(command.folder / "job1/temperature.npy"), exact)
    assert "Slurm job 101 is on the node" in command("log", 1).out


def test_simq_tells_of_a_refusal_in_slurms_words(command, slurm):
    slurm.put("before-sbatch", "echo 'sbatch: error: Invalid account' >&2; exit 1")
    printed = command("run", command.write("job.json", TINY_JOB), code=1)
    assert "Job 1 failed: Slurm refused the job: sbatch: error: Invalid account" in printed.err


def test_python_learns_why_it_was_cancelled_and_resumes_it(daemon, slurm):
    exact = on_grid(temperature, coordinates())
    job = simq.Client(daemon.url).submit(heat_job(device="slurm", initial=exact[0]))
    daemon.until_it_waits_for(job.id, PENDING)
    with pytest.raises(simq.StillRunning, match=re.escape(f"queued, waiting for {PENDING}")):
        job.wait(0)
    slurm.set_state(101, "CANCELLED")
    with pytest.raises(simq.JobCancelled, match="Slurm job 101 was cancelled on the cluster"):
        job.wait()
    job.resume()
    slurm.run(102)
    assert_close(job["temperature"], exact)
    assert repr(job).endswith("on slurm>")


def test_the_dashboard_shows_its_slurm_job_the_cluster_and_the_time_used_there(browser, daemon, slurm):
    daemon.slow_down()
    number = daemon.submit(ENDLESS_JOB)
    browser.open(f"{daemon.url}/#/jobs/{number}")
    daemon.until_it_waits_for(number, PENDING)
    browser.see("Slurm job\n101")
    browser.see(PENDING)

    slurm.start(101)
    daemon.until(number, lambda job: job["run_seconds"] > 1.1)
    browser.press("Overview")
    browser.see("1 of 20 slots", ".device")
    cluster = browser.texts(".device")[-1]
    assert "partition main" in cluster and f"#{number}" in cluster and "Memory" not in cluster
    daemon.speed_up()
    daemon.steer(number, "cancel")
    browser.see("on Slurm", ".usage")
