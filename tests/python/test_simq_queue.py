"""simq's commands for looking at jobs and steering them, and its help, manual and completion."""

import json
import re
import subprocess
from pathlib import Path

from harness import ROOT, wait_until
from simq_tools import ENDLESS, ROD, finish, read_until


def states(daemon):
    return [job["state"] for job in reversed(daemon.get("/v1/jobs").json()["jobs"])]


def test_ls_lines_up_its_columns_and_filters(simq, daemon):
    daemon.run(ROD | {"name": "Å & 100%", "tags": ["a b"]})
    daemon.request("PUT", "/v1/drain")
    daemon.submit(ROD)
    daemon.submit(ROD | {"priority": 1})
    daemon.submit(ROD)
    simq.environment["TZ"] = "XXX-5:30"
    head, *rows = simq("ls").out.splitlines()
    assert [row.split()[:2] for row in rows] == [["4", "queued"], ["3", "queued"], ["2", "queued"], ["1", "done"]]
    assert rows[3][head.index("NAME") :] == "Å & 100%"
    local = simq.shell(f"date -d {daemon.job(1)['submitted']} '+%F %T'").strip()
    assert rows[3][head.index("SUBMITTED") :].startswith(local)

    for words in [["--name", "& 100%"], ["--tag", "a b"], ["--state", "done,failed"], ["--before", "2", "--mine"]]:
        assert simq("ls", "--ids", *words).out == "1\n"
    assert simq("ls", "--ids", "--queue").out == "3\n2\n4\n"
    assert simq.json("ls", "--state", "done") == {
        "jobs": daemon.get("/v1/jobs?state=done").json()["jobs"],
        "more": False,
    }
    assert "There are more" in simq("ls", "-n", 3).err


def test_ls_joins_pages(simq, daemon, relay):
    def in_twos(exchange):
        exchange.path = re.sub(r"limit=\d+", "limit=2", exchange.path)
        relay.forward(exchange)

    daemon.request("PUT", "/v1/drain")
    for _ in range(5):
        daemon.submit(ROD)
    relay.rule = in_twos
    assert simq("ls", "--ids").out.split() == ["5", "4", "3", "2", "1"]
    listed = simq.json("ls", "-n", 3)
    assert ([job["id"] for job in listed["jobs"]], listed["more"]) == ([5, 4, 3], True)


def test_a_jobs_name_cannot_drive_the_terminal(simq, daemon, relay):
    name = "a\033[2J\u009b\x7f\nb"

    def rename(exchange):
        relay.forward(exchange)
        exchange.reply = exchange.reply.replace(b'"rod"', json.dumps(name).encode())

    daemon.run(ROD)
    relay.rule = rename
    assert "a?[2J???b\n" in simq("ls").out
    assert "a?[2J???b\n" in simq("show", 1).out
    as_json = simq("show", 1, "--json").out
    assert as_json[:-1].isprintable() and json.loads(as_json)["name"] == name


def test_show_log_and_status_give_what_the_daemon_has(simq, daemon):
    job = daemon.job(daemon.run(ROD))
    shown = dict(line.split(maxsplit=1) for line in simq("show", 1).out.splitlines() if line != "summary")
    assert (shown["state"], shown["max_temperature"]) == ("done", f"{job['summary']['max_temperature']:.7g}")
    assert simq.json("show", 1) == job
    assert json.loads(simq("show", 1, "--spec").out) == job["spec"]
    assert simq("log", 1).out == simq.json("log", 1)["log"] == daemon.get("/v1/jobs/1/log").body.decode()
    assert re.search(r"local \(admin\).* 1 done.*\ncpu +2 threads +ready", simq("status").out, re.DOTALL)
    assert simq.json("status")["me"]["name"] == "local"
    with Path("/dev/full").open("w") as full:
        assert "standard output" in simq("show", 1, stdout=full, code=4).err


def test_pause_and_cancel_return_only_once_the_job_has_stopped(simq, daemon):
    daemon.submit(ENDLESS)
    follower = simq.start("log", 1, "--follow")
    begun = read_until(follower.stdout, "Started")
    assert simq("pause", 1).out == "Job 1 is paused.\n"
    assert simq.json("change", 1, "--set", "priority=3", "--set", "name=a b")["priority"] == 3
    simq("resume", 1)
    wait_until(lambda: states(daemon) == ["running"])
    assert simq("cancel", 1).out == "Job 1 is cancelled.\n"
    assert begun + finish(follower).out == daemon.get("/v1/jobs/1/log").body.decode()
    assert simq("rm", 1).out == "Job 1 is deleted.\n"
    assert states(daemon) == []


def test_filters_steer_only_the_users_own_jobs_that_match(simq, daemon):
    tokens = daemon.add_user("root", admin=True), daemon.add_user("other")
    daemon.token = simq.environment["SIMQ_TOKEN"] = tokens[0]
    daemon.request("PUT", "/v1/drain")
    for daemon.token, tag in [(tokens[1], "a"), (tokens[0], "a"), (tokens[0], "b"), (tokens[0], "a")]:
        daemon.submit(ROD | {"tags": [tag]})
    simq("pause", "--tag", "a")
    assert states(daemon) == ["queued", "paused", "queued", "paused"]
    assert simq("cancel", "--tag", "a", "--before", 4).out == "Cancelled 1 job.\n"
    simq("resume", "--mine")
    assert states(daemon) == ["queued", "cancelled", "queued", "queued"]
    assert simq("change", "--tag", "a", "--set", "keep=true").out == "Job 2 is changed.\nJob 4 is changed.\n"
    assert simq.json("rm", "--mine") == {"count": 1}

    printed = simq("cancel", 2, 3, code=2)
    assert "no job 2" in printed.err and printed.out == "Job 3 is cancelled.\n"


def test_wait_exits_with_the_worst_of_its_jobs(simq, daemon):
    daemon.request("PUT", "/v1/drain")
    for tag in "aab":
        daemon.submit(ROD | {"tags": [tag]})
    daemon.request("POST", "/v1/jobs/3/cancel")
    waiter = simq.start("wait", "--tag", "a", "--json")
    assert "Job 1 (1 of 2): queued" in read_until(waiter.stderr, "drained")
    daemon.request("DELETE", "/v1/drain")
    assert [json.loads(line) for line in finish(waiter).out.splitlines()] == [daemon.job(1), daemon.job(2)]
    assert simq("wait", 3, 1, code=1).out.startswith("Job 3 was cancelled.\nJob 1 is done")
    simq("wait", 9, 3, code=2)
    assert simq("wait", "--tag", "c").err == "No job matches.\n"


def test_the_manual_and_the_docs_have_every_command_and_option(simq):
    manual = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", ROOT / "client/simq.1"],
        capture_output=True,
        text=True,
    )
    assert manual.stderr == ""
    docs = (ROOT / "docs/client.md").read_text()
    commands = re.findall(r"^  (\w+)  ", simq("--help").out, re.MULTILINE)
    assert {"run", "submit", "ls", "show", "wait", "log", "get", "cancel", "pause", "resume", "rm"} < set(commands)
    for command in commands:
        text = simq(command, "--help").out
        assert f"\n  simq {command}" in text or f"$(simq {command}" in text, "It has no example"
        for word in [f"simq {command}", *re.findall(r"--[a-z-]+", text)]:
            assert word in manual.stdout and word in docs


def test_bash_completes_commands_options_values_and_ids(simq, daemon):
    def complete(*words):
        quoted = " ".join(f"'{word}'" for word in ["simq", *words])
        script = f"""source '{ROOT}/client/simq.bash'; COMP_WORDS=({quoted}); COMP_CWORD={len(words)}
            _simq simq "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}" """
        return simq.shell(script).split()

    daemon.run(ROD)
    daemon.request("PUT", "/v1/drain")
    daemon.submit(ROD)
    assert complete("r") == complete("-q", "r") == complete("help", "r") == ["run", "resume", "rm"]
    assert complete("run", "--d") == ["--dry-run"] and complete("ls", "--d") == []
    assert complete("ls", "--state", "=", "done,f") == ["done,failed"]
    assert (complete("rm", ""), complete("pause", ""), complete("get", "--wait", "")) == (["1"], ["2"], ["2", "1"])
    assert complete("run", "") == complete("get", "1", "--output", "") == []
