"""A real Slurm of one node. It and the daemon are in a network namespace that has nothing but loopback."""

import contextlib
import ctypes
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import wait_until
from installing import output_of
from known import assert_close, coordinates, heat_job, load, on_grid, temperature
from slurm_tools import ENDLESS_JOB, LONG_JOB, ClusterDaemon

CLONE_NEWNET = 0x40000000
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"

CONFIG = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={home}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=4000
PartitionName=main Nodes=localhost State=UP
"""

# Closing its input ends the first process of the namespace, and so every other.
START = """
    set -e
    hostname localhost
    mkdir state spool
    mungekey --create --keyfile "$PWD/munge.key"
    munged --force --key-file "$PWD/munge.key" --socket "$PWD/munge.socket" --pid-file "$PWD/munge.pid" \\
        --seed-file "$PWD/munge.seed" --log-file "$PWD/munge.log"
    slurmctld -D &
    until scontrol ping; do sleep 0.1; done
    slurmd -D &
    while read -r _; do :; done
"""


@contextlib.contextmanager
def network_of_its_own():
    """For this thread, and all that it starts."""
    libc = ctypes.CDLL(None, use_errno=True)
    with Path("/proc/thread-self/ns/net").open() as before:
        if os.geteuid() != 0 or libc.unshare(CLONE_NEWNET) != 0:
            pytest.skip("It takes root, and a network namespace")
        try:
            output_of("ip", "link", "set", "lo", "up")
            # With no other address than 127.0.0.1, getaddrinfo() would not resolve even that.
            output_of("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
            yield
        finally:
            libc.setns(before.fileno(), CLONE_NEWNET)


@pytest.fixture(scope="module")
def slurm():
    if not all(shutil.which(program, path=PATH) for program in ["munged", "slurmctld", "slurmd", "sbatch"]):
        pytest.skip("It takes slurm-wlm and munge")
    unshare = ["unshare", "--uts", "--pid", "--mount-proc", "--fork", "--kill-child"]
    # Not pytest's directory, whose name may be too long for a socket.
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(dir="/tmp") as name:
        home = Path(name)
        (home / "slurm.conf").write_text(CONFIG.format(home=home))
        patch.setenv("SLURM_CONF", str(home / "slurm.conf"))
        patch.setenv("PATH", PATH)
        with network_of_its_own(), (home / "log").open("w") as log:
            if subprocess.run([*unshare, "true"]).returncode != 0:
                pytest.skip("It takes namespaces for processes and the host's name")
            command = [*unshare, "sh", "-c", START]
            with subprocess.Popen(command, cwd=home, stdin=subprocess.PIPE, stdout=log, stderr=log) as holder:
                try:
                    wait_until(lambda: holder.poll() is not None or node_is_idle(), "Slurm's node")
                    assert holder.poll() is None
                    yield
                finally:
                    print((home / "log").read_text())


def node_is_idle():
    return subprocess.run(["sinfo", "--noheader", "--format=%T"], capture_output=True, text=True).stdout == "idle\n"


def slurm_jobs():
    """The state of each, by its id."""
    lines = output_of("squeue", "--noheader", "--states=all", "--format=%i %T").splitlines()
    return {int(number): state for number, state in map(str.split, lines)}


@pytest.fixture
def daemon(slurm, tmp_path):
    daemon = ClusterDaemon(tmp_path)
    daemon.start()
    yield daemon
    daemon.speed_up()
    daemon.stop()


def test_a_job_is_done_on_the_node(daemon):
    before = slurm_jobs()
    number = daemon.run(heat_job(device="slurm"))
    assert_close(load(daemon, number, "temperature"), on_grid(temperature, coordinates()))
    (own,) = slurm_jobs().keys() - before.keys()
    assert daemon.job(number)["device"] == "slurm"
    assert f"Slurm job {own} is on the node localhost." in daemon.log(number)
    daemon.until(number, lambda job: job["slurm_job"] is None)
    assert slurm_jobs()[own] == "COMPLETED"


def test_a_job_is_cancelled_while_it_runs_and_one_while_it_is_pending(daemon):
    daemon.restart(signal.SIGTERM, "--slurm-cpus", "4")
    daemon.slow_down()
    running, pending = daemon.submit(ENDLESS_JOB), daemon.submit(ENDLESS_JOB)
    first = daemon.until_under_way(running)["slurm_job"]
    second = daemon.until_it_waits_for(pending, "Slurm to start its job")["slurm_job"]

    assert daemon.steer(pending, "cancel")["state"] == "cancelled"
    wait_until(lambda: slurm_jobs()[second] == "CANCELLED")
    daemon.steer(running, "cancel")
    daemon.speed_up()
    assert daemon.until(running, "cancelled")["error"] is None
    wait_until(node_is_idle)
    assert slurm_jobs()[first] != "RUNNING"


def test_a_job_that_is_requeued_and_then_warned_of_its_time_has_the_same_bits(daemon):
    daemon.slow_down()
    number = daemon.submit(LONG_JOB)
    own = daemon.until_under_way(number)["slurm_job"]
    output_of("scontrol", "requeue", str(own))
    saved = daemon.until_it_waits_for(number, f"Slurm to start its job {own}")["progress"]
    assert saved > 0
    # Slurm would hold it for two minutes. In the second in which it was killed, the node would turn it away.
    output_of("scontrol", "update", f"JobId={own}", "StartTime=now+2")
    assert daemon.until_under_way(number, beyond=saved)["slurm_job"] == own

    # The signal that Slurm sends before time is up, which it checks only twice a minute.
    output_of("scancel", "--batch", "--signal=USR1", str(own))
    daemon.until(number, lambda job: job["slurm_job"] not in {own, None})
    daemon.speed_up()
    assert daemon.until(number, "done")["warnings"] == []
    assert daemon.log(number).count("Resumed from its checkpoint") == 2
    assert daemon.bits(number) == daemon.bits(daemon.run(LONG_JOB | {"device": "cpu"}))


def test_a_job_outlives_a_daemon_that_is_stopped_and_one_that_is_killed(daemon):
    before = slurm_jobs()
    daemon.slow_down()
    number = daemon.submit(LONG_JOB)
    job = daemon.until_under_way(number)
    daemon.restart(signal.SIGTERM)
    assert daemon.until_under_way(number, beyond=job["progress"])["slurm_job"] == job["slurm_job"]

    daemon.stop(signal.SIGKILL)
    daemon.speed_up()
    wait_until(lambda: slurm_jobs()[job["slurm_job"]] == "COMPLETED")
    daemon.start()
    done = daemon.until(number, "done")
    assert slurm_jobs().keys() - before.keys() == {job["slurm_job"]}
    assert daemon.log(number).count("Started on") == 1
    assert daemon.get("/v1/me").json()["total_seconds"]["slurm"] == pytest.approx(done["run_seconds"], abs=0.002)


def test_a_job_that_an_admin_cancels_on_the_cluster_is_saved_and_says_so(daemon):
    daemon.slow_down()
    number = daemon.submit(ENDLESS_JOB)
    own = daemon.until_under_way(number)["slurm_job"]
    output_of("scancel", str(own))
    job = daemon.until(number, "cancelled")
    assert f"Slurm job {own} was cancelled on the cluster" in job["error"]
    assert (daemon.job_data / f"jobs/{number}/checkpoint").exists()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["--slurm-partition", "absent"], "invalid partition specified: absent"),
        (["--slurm-gpu", "any"], "Invalid generic resource (gres) specification"),
    ],
)
def test_a_refusal_is_in_slurms_words(daemon, settings, words):
    daemon.restart(signal.SIGTERM, *settings)
    job = daemon.until(daemon.submit(LONG_JOB), "failed")
    assert job["error"].startswith("Slurm refused the job: sbatch: error:") and words in job["error"]
    assert job["started"] is None
