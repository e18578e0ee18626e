"""simq run and simq submit: what is sent, what is printed, and the exit codes."""

import json
import os
import re

import numpy as np
import pytest

from simq_tools import ATOMS, ENDLESS, ROD, xyz


def test_run_uploads_prints_the_summary_and_saves_the_results(simq, daemon):
    simq.write("project/data/three.xyz", xyz(3))
    job = "// a comment\n" + json.dumps(ATOMS | {"structure": {"file": "data/three.xyz"}})
    printed = simq("run", simq.write("project/job.json", job))

    assert printed.out.startswith("Job 1 is done") and ["formula", "Au3"] in map(str.split, printed.out.splitlines())
    assert "\r" not in printed.err and "\033" not in printed.err
    arrays = [f"{array['name']}.npy" for array in daemon.get("/v1/jobs/1/results").json()["arrays"]]
    assert simq.names("job1") == sorted([*arrays, "intensity.png", "job1.json"])
    assert np.load(simq.folder / "job1/intensity.npy")[0] == pytest.approx((3 * 79) ** 2, rel=2e-3)
    assert json.loads((simq.folder / "job1/job1.json").read_text()) == daemon.job(1)
    assert (simq.folder / "job1").stat().st_mode == (simq.folder / "project").stat().st_mode


def test_json_is_the_job_alone_and_quiet_says_nothing(simq, daemon):
    printed = simq("run", "-", "--json", "-q", "-o", "a/b/", "--format", "h5", given=json.dumps(ROD))
    assert json.loads(printed.out) == daemon.job(1) | {"saved": ["a/b/results.h5", "a/b/job1.json"]}
    assert printed.err == ""
    assert (simq.folder / "a/b/results.h5").read_bytes() == daemon.get("/v1/jobs/1/results.h5").body


def test_a_sweep_needs_nothing_more(simq):
    printed = simq("run", simq.write("job.json", ROD), "--set", "sweep.cold=[0, 10]", "--set", "initial=cold")
    assert re.search(r"min_temperature +\[\S+, 10\]", printed.out)
    assert np.load(simq.folder / "job1/temperature.npy")[:, 0, -1].tolist() == [0, 10]


def test_warnings_are_said_once_even_when_quiet(simq, daemon):
    coarse = {
        "type": "wave",
        "grid": {"points": 16, "min": -2, "max": 2},
        "initial": {"gaussian": {"width": 0.5, "momentum": 11}},
        "time": {"end": 0.1, "step": 0.01},
    }
    printed = simq("run", simq.write("job.json", coarse), "-q")
    warnings = daemon.job(1)["warnings"]
    assert warnings and sorted(printed.err.splitlines()) == sorted(f"warning: {text}" for text in warnings)


def test_files_are_found_anywhere_and_each_gets_a_name_of_its_own(simq, relay):
    paths = ["a/v.npy", "b/v.npy", "2-v.npy", '.odd "\\ name', "../above.txt", "x" * 230 + ".xyz"]
    for path in paths:
        simq.write(f"project/{path}", f"content of {path}")
    job = {
        "type": "of the future",
        "list": [1, [{"deep": {"file": path, "beside": 1}} for path in paths]],
        "again": {"file": str(simq.folder / "project/b/../a/v.npy")},
        "stored": {"job": 3, "file": "on the/daemon.npy"},
        "no upload": {"file": 3},
    }
    assert "/type" in simq("submit", simq.write("project/job.json", job), code=2).err

    sent, files = relay.requests("POST")[0].form()
    names = [entry["deep"]["file"] for entry in sent["list"][1]]
    assert names == ["v.npy", "2-v.npy", "2-2-v.npy", "_odd __ name", "above.txt", "x" * 186 + ".xyz"]
    assert files == {name: f"content of {path}".encode() for name, path in zip(names, paths, strict=True)}
    assert sent["again"] == {"file": "v.npy"}
    assert (sent["stored"], sent["no upload"]) == (job["stored"], job["no upload"])


def test_two_files_of_one_name_and_a_file_of_another_job_reach_their_fields(simq):
    for folder, value in [("cold", 5.0), ("heater", 12.0)]:
        (simq.folder / folder).mkdir()
        np.save(simq.folder / folder / "field.npy", np.full(200, value))
    material = {"conductivity": 1e-3, "density": 2, "specific_heat": 3}
    fields = {"initial": {"file": "cold/field.npy"}, "source": {"file": "heater/field.npy"}}
    simq.write("job.json", ROD | fields | {"material": material, "boundaries": {}})
    assert simq.json("run", "job.json")["summary"]["mean_temperature"] == pytest.approx(5 + 12 / (2 * 3))
    again = simq.json("run", "job.json", "--set", 'initial={"job": 1, "file": "2-field.npy"}')
    assert again["summary"]["mean_temperature"] == pytest.approx(12 + 12 / (2 * 3))


def test_a_file_on_the_command_line_stands_in_for_the_one_of_its_name(simq, daemon):
    simq.write("project/job.json", ATOMS)
    for path, count in [("project/atoms.xyz", 1), ("b/atoms.xyz", 2), ("c/atoms.xyz", 3), ("é.txt", 0)]:
        simq.write(path, xyz(count))
    printed = simq("submit", "project/job.json", "b/atoms.xyz", "é.txt")
    assert printed.out == "1\n" and "does not name é.txt" in printed.err
    assert daemon.get("/v1/jobs/1/files/atoms.xyz").body.decode() == xyz(2)
    assert "b/atoms.xyz or c/atoms.xyz" in simq("submit", "project/job.json", "b/atoms.xyz", "c/atoms.xyz", code=2).err


def test_a_result_never_replaces_an_input(simq):
    simq.write("intensity.npy", xyz(2))
    simq.write("job1.json", ATOMS | {"structure": {"file": "intensity.npy"}})
    assert "result-intensity.npy" in simq("run", "job1.json", "-o", ".").err
    assert (simq.folder / "intensity.npy").read_text() == xyz(2)
    assert "id" not in json.loads((simq.folder / "job1.json").read_text())
    assert np.load(simq.folder / "result-intensity.npy").shape == (3,)


def test_set_and_unset_change_the_job_in_their_order(simq, relay):
    simq.write("job.json", {"a": {"list": [1, 2, 3], "old": 0}, "exact": 0.1 + 0.2, "gone": 1})
    changes = ["a.list.1=2*pi", "a.old=[true]", "b.c.d=1e-3", 'b.text="7"', "b.sum=x==1", "n=1", "n=null", "e="]
    simq("submit", "job.json", *(f"--set={text}" for text in changes), "--unset=gone", "--unset=a.list.0", code=2)
    assert json.loads(relay.requests("POST")[0].body) == {
        "a": {"list": ["2*pi", 3], "old": [True]},
        "exact": 0.1 + 0.2,
        "b": {"c": {"d": 0.001}, "text": "7", "sum": "x==1"},
        "n": None,
        "e": "",
    }


def test_slips_are_refused_with_2_and_their_cause_before_anything_is_sent(simq, relay):
    simq.write("job.json", ROD | {"tags": ["a"]})
    simq.write("p/atoms.json", ATOMS)
    simq.write("broken.json", '{\n"type": heat}')
    simq.write("list.json", [1])
    os.mkfifo(simq.folder / "pipe")
    for words, cause in [
        ("run nothing.json", "Cannot read nothing.json: No such file"),
        ("run broken.json", "broken.json: This is not JSON: at line 2, column 9"),
        ("run list.json", "A job is a JSON object"),
        ("run p/atoms.json", "/structure/file: Cannot read p/atoms.xyz"),
        ("run job.json pipe", "pipe is not a plain file"),
        ("run job.json --set time.end", "Give a key and a value"),
        ("run job.json --set tags=[a]", "This is not JSON"),
        ("run job.json --set tags.1=b", "no index of a list of 1"),
        ("run job.json --set initial.x=1", "is a single value"),
        ("run job.json --set time..end=1", "is empty"),
        ("run job.json --unset time.step", 'no "step"'),
        ("run job.json --format npy,cvs", 'Did you mean "csv"'),
        ("run job.json --key é", "one word of ASCII"),
        ("run job.json -o -", "needs a folder"),
        ("run job.json --dryrun", "Did you mean --dry-run?"),
        ("run job.json -o", "--output DIR"),
        ("run job.json --all", "run has no option --all"),
        ("run", "run takes JOB.json"),
        ("sumbit", 'Did you mean "submit"'),
        ("rm", "Say which jobs"),
        ("rm 1 --tag a", "Say which jobs"),
        ("rm --name=", "--name is empty"),
        ("rm --tag a --tag b", "given twice"),
        ("rm 1 x", '"x" is not a job\'s id'),
        ("change 1", "Say what to change"),
        ("get 1 --slice t=0", "Name the arrays"),
        ("ls --queue --mine", "does not go with"),
        ("ls -n 0", "from 1 up"),
        ("ls --retry soon", "take seconds"),
        ("ls --url file:///tmp", "not a daemon's address"),
    ]:
        assert cause in simq(*words.split(), code=2).err, words
    assert relay.seen == []


def test_a_refusal_exits_with_2_in_the_daemons_words(simq, daemon):
    problem = daemon.request("POST", "/v1/jobs", ROD | {"gird": 1}).json()
    printed = simq("run", simq.write("job.json", ROD), "--set", "gird=1", "--json", code=2)
    assert printed.err == f"simq: /gird: {problem['detail']}\n"
    assert json.loads(printed.out) == {"exit_code": 2, "detail": problem["detail"], "field": "/gird", "job": None}


def test_an_upload_over_the_limit_is_a_refusal_and_not_a_broken_connection(simq, daemon):
    daemon.stop()
    daemon.start("--max-upload", "100KiB")
    simq.write("atoms.xyz", " " * 5_000_000)
    assert "--max-upload" in simq("run", simq.write("job.json", ATOMS), code=2).err


def test_a_failed_job_exits_with_1_and_downloads_nothing(simq, daemon):
    printed = simq("run", simq.write("job.json", ENDLESS | {"time_limit": 0.01}), code=1)
    assert f"Job 1 failed: {daemon.job(1)['error']}" in printed.err
    assert simq.names(".") == ["job.json"]


def test_a_dry_run_estimates_and_queues_nothing(simq, daemon):
    simq.write("job.json", ROD)
    assert simq.json("submit", "job.json", "--dry-run") == daemon.request("POST", "/v1/jobs?dry_run=1", ROD).json()
    assert "device   cpu" in simq("run", "job.json", "--dry-run").out
    assert daemon.get("/v1/jobs").json()["jobs"] == []


def test_only_a_key_makes_two_submissions_one(simq):
    simq.write("job.json", ROD)
    keys = [[], [], ["--key", "k"], ["--key", "k"]]
    assert [simq("submit", "job.json", *key).out for key in keys] == ["1\n", "2\n", "3\n", "3\n"]
    simq("submit", "job.json", "--key", "k", "--set", "initial=0", code=2)
