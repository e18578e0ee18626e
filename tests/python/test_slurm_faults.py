"""What a real Slurm cannot be made to do at the right moment. Slurm is a mock, and the workers are real."""

import os
import signal
from pathlib import Path

import pytest

from harness import PATIENCE, wait_until
from known import SMALLEST_JOB
from slurm_tools import ENDLESS_JOB, LONG_JOB, TINY_JOB, write_program

SHORT_GRACE = ["--slurm-grace", "200ms"]
TIMED_OUT = "echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2; exit 1"
DOWN = "echo 'slurm_load_jobs error: Unable to contact slurm controller (connect failure)' >&2; exit 1"


def kill(worker):
    os.killpg(worker.pid, signal.SIGKILL)


def test_a_daemon_that_is_killed_during_sbatch_finds_the_job_and_does_not_submit_it_again(lab, slurm):
    slurm.put("after-sbatch", "exec sleep 1000")
    lab.start()
    number = lab.submit(TINY_JOB)
    slurm.arguments(101)
    # The sbatch that hangs holds up neither the API nor this box's jobs.
    lab.run(SMALLEST_JOB)
    assert lab.job(number)["waiting_for"] == "Slurm to take it"
    lab.restart(signal.SIGKILL, *SHORT_GRACE)
    lab.until_it_waits_for(number, "its job 101")
    slurm.let_polls_pass(8)
    slurm.run(101)
    lab.until(number, "done")
    assert slurm.ids() == [101]


def test_a_job_that_ran_and_was_forgotten_before_anyone_knew_its_id_is_done(lab, slurm):
    slurm.put("after-sbatch", "exec sleep 1000")
    lab.start()
    number = lab.submit(TINY_JOB)
    slurm.arguments(101)
    lab.stop(signal.SIGKILL)
    slurm.finish(101, slurm.start(101), "forgotten")
    lab.start(*SHORT_GRACE)
    lab.until(number, "done")
    assert slurm.ids() == [101]


def test_an_sbatch_that_times_out_is_repeated_only_if_it_did_not_submit(lab, slurm):
    slurm.put("after-sbatch", TIMED_OUT)
    lab.start(*SHORT_GRACE)
    lab.until_it_waits_for(lab.submit(TINY_JOB), "its job 101")
    slurm.put("before-sbatch", TIMED_OUT)
    number = lab.submit(TINY_JOB)
    wait_until(lambda: lab.log(number).count("Handed to Slurm") >= 2)
    slurm.put("before-sbatch", "")
    lab.until_it_waits_for(number, "its job 102")
    assert slurm.ids() == [101, 102]


def test_a_submission_that_shows_up_after_it_was_given_up_is_cancelled_and_cannot_run(lab, slurm):
    slurm.put("after-sbatch", f"echo forgotten >jobs/$id/state; : >after-sbatch; {TIMED_OUT}")
    lab.start(*SHORT_GRACE)
    number = lab.submit(TINY_JOB)
    lab.until_it_waits_for(number, "its job 102")
    wait_until(lambda: len(list((lab.job_data / "slurm").iterdir())) == 1)
    assert slurm.start(101).wait(PATIENCE) != 0
    wait_until(lambda: "101" in slurm.lines("cancelled"))
    assert "Started on" not in lab.log(number)


def test_while_slurm_is_down_no_job_fails_and_those_that_run_can_be_followed_and_cancelled(lab, slurm):
    lab.start(*SHORT_GRACE)
    lab.slow_down()
    running, pending = lab.submit(ENDLESS_JOB), lab.submit(TINY_JOB)
    worker = slurm.start(101)
    lab.until_it_waits_for(pending, "its job 102")
    slurm.put("before-squeue", DOWN)
    wait_until(lambda: lab.cluster()["state"] == "down")
    assert "Unable to contact slurm controller" in lab.cluster()["problem"]
    unsent = lab.submit(TINY_JOB)
    slurm.let_polls_pass(8)
    for number in pending, unsent:
        assert "Unable to contact slurm controller" in lab.job(number)["waiting_for"]
    lab.until_under_way(running)
    lab.steer(running, "cancel")
    lab.speed_up()
    lab.until(running, "cancelled")
    slurm.finish(101, worker)

    slurm.put("before-squeue", "")
    for slurm_job, number in (102, pending), (103, unsent):
        slurm.run(slurm_job)
        lab.until(number, "done")
    assert slurm.ids() == [101, 102, 103]


def test_after_a_lost_node_and_a_time_out_it_goes_on_from_its_checkpoint(lab, slurm):
    lab.start(*SHORT_GRACE, "--checkpoint-every", "1ms")
    lab.slow_down()
    number = lab.submit(LONG_JOB)
    worker = slurm.start(101)
    wait_until((lab.job_data / f"jobs/{number}/checkpoint").exists)
    kill(worker)
    slurm.finish(101, worker, "PENDING")
    wait_until(lambda: "Slurm has queued it again" in lab.log(number))
    assert lab.job(number)["state"] == "queued"
    worker = slurm.start(101)
    wait_until(lambda: "Resumed from its checkpoint" in lab.log(number))
    kill(worker)
    slurm.finish(101, worker, "TIMEOUT")
    lab.speed_up()
    slurm.run(102)
    lab.until(number, "done")
    assert "Slurm job 101 ended as TIMEOUT." in lab.log(number)
    assert lab.bits(number) == lab.bits(lab.run(LONG_JOB | {"device": "cpu"}))


def test_a_job_that_runs_out_of_memory_gets_twice_as_much_three_times(lab, slurm):
    lab.start(*SHORT_GRACE)
    number = lab.submit(TINY_JOB)
    asked = []
    for slurm_job in range(101, 105):
        asked.append(int(slurm.option(slurm_job, "mem").removesuffix("M")))
        slurm.set_state(slurm_job, "OUT_OF_MEMORY")
    assert "OUT_OF_MEMORY" in lab.until(number, "failed")["error"]
    assert asked == pytest.approx([asked[0] * factor for factor in (1, 2, 4, 8)], rel=0.01)


def test_a_worker_that_is_not_on_the_node_fails_the_job_in_the_shells_words(lab, slurm):
    lab.start(*SHORT_GRACE, "--slurm-workers", "/absent")
    number = lab.submit(TINY_JOB)
    slurm.run(101)
    slurm.run(102)
    assert "/absent/simq-worker-cpu" in lab.until(number, "failed")["error"]


def test_a_second_worker_waits_for_as_long_as_the_first_one_reports(lab, slurm):
    lab.start()
    lab.slow_down()
    number = lab.submit(ENDLESS_JOB)
    first = slurm.start(101)
    lab.until_under_way(number)
    slurm.start(101)
    slurm.let_polls_pass(12)
    assert lab.log(number).count("is on the node") == 1
    first.send_signal(signal.SIGTERM)
    wait_until(lambda: "Resumed from its checkpoint" in lab.log(number))
    assert lab.log(number).index("Stopped after") < lab.log(number).rindex("is on the node")


def test_a_frozen_worker_that_was_replaced_stops_dead_when_it_wakes(lab, slurm):
    lab.start(*SHORT_GRACE)
    number = lab.submit(ENDLESS_JOB)
    frozen = slurm.start(101)
    lab.until_under_way(number)
    frozen.send_signal(signal.SIGSTOP)
    second = slurm.start(101)
    wait_until(lambda: lab.log(number).count("Started on") == 2)
    frozen.send_signal(signal.SIGCONT)
    assert frozen.wait(PATIENCE) == 1
    assert second.poll() is None and " after " not in lab.log(number)


def test_a_worker_that_hangs_is_cancelled_and_the_job_is_tried_again(lab, slurm):
    lab.start(*SHORT_GRACE)
    number = lab.submit(ENDLESS_JOB)
    worker = slurm.start(101)
    lab.until_under_way(number)
    worker.send_signal(signal.SIGSTOP)
    lab.restart(signal.SIGTERM, *SHORT_GRACE, "--hang-after", "100ms")
    wait_until(lambda: "101" in slurm.lines("cancelled"))
    kill(worker)
    slurm.finish(101, worker, "CANCELLED")
    lab.until_it_waits_for(number, "its job 102")


def test_a_worker_that_hangs_before_its_first_report_fails_the_job_at_the_second_time(lab, slurm):
    write_program(lab.node_programs / "simq-worker-cpu", "#!/bin/sh\necho 'Loading modules' >&2; exec sleep 1000\n")
    lab.start(*SHORT_GRACE, "--hang-after", "100ms")
    number = lab.submit(TINY_JOB)

    def hang(slurm_job):
        worker = slurm.start(slurm_job, "CONFIGURING")
        output = Path(worker.args[2]) / "output"
        wait_until(lambda: output.exists() and output.read_text())
        slurm.set_state(slurm_job, "RUNNING")
        wait_until(lambda: str(slurm_job) in slurm.lines("cancelled"))
        kill(worker)
        slurm.finish(slurm_job, worker, "CANCELLED")

    hang(101)
    hang(102)
    assert "It printed: Loading modules" in lab.until(number, "failed")["error"]


@pytest.mark.parametrize("state", ["REQUEUE_HOLD", "SPECIAL_EXIT"])
def test_a_job_that_is_killed_and_then_held_is_queued_and_can_be_cancelled(lab, slurm, state):
    lab.start(*SHORT_GRACE)
    number = lab.submit(ENDLESS_JOB)
    worker = slurm.start(101)
    lab.until_under_way(number)
    kill(worker)
    slurm.finish(101, worker, state)
    lab.until_it_waits_for(number, "Slurm to start its job 101")
    assert lab.steer(number, "cancel")["state"] == "cancelled"
    wait_until(lambda: "101" in slurm.lines("cancelled"))


@pytest.mark.parametrize("late", ["slurm/*/1/report.json", "jobs/1/results/temperature.npy"])
def test_a_job_is_done_only_once_its_report_and_its_results_show_on_this_box(lab, slurm, tmp_path, late):
    lab.start()
    number = lab.submit(TINY_JOB)
    lab.until_it_waits_for(number, "its job 101")
    lab.stop()
    slurm.run(101)
    (path,) = lab.job_data.glob(late)
    path.rename(tmp_path / "on its way")
    lab.start()
    slurm.let_polls_pass(6)
    assert lab.job(number)["state"] in {"queued", "running"}
    (tmp_path / "on its way").rename(path)
    lab.until(number, "done")
    assert slurm.ids() == [101]


def test_a_node_waits_for_the_directory_to_show(lab, slurm):
    lab.start()
    number = lab.submit(TINY_JOB)
    lab.until_it_waits_for(number, "its job 101")
    directory = lab.job_data / f"jobs/{number}"
    directory.rename(lab.job_data / "on its way")
    worker = slurm.start(101)
    lab.until(number, "running")
    (lab.job_data / "on its way").rename(directory)
    assert slurm.finish(101, worker) == 0
    lab.until(number, "done")
