"""simq get: choosing results, and downloads that break."""

import json
import signal

import pytest

from harness import wait_until
from simq_tools import ENDLESS, ROD, finish

FIELD = "/v1/jobs/1/results/temperature.npy"


@pytest.fixture
def whole(daemon):
    """The bytes of an array of a job that is done."""
    daemon.run(ROD)
    return daemon.get(FIELD).body


def cut(relay, count, held=None):
    def rule(exchange):
        relay.forward(exchange)
        exchange.sent, exchange.held = count, held

    return rule


def ranges(relay):
    return [exchange.headers.get("Range") for exchange in relay.requests("/results/")]


def test_get_takes_names_formats_and_slices(simq, daemon, whole):
    assert simq.json("get", 1, "--list") == daemon.get("/v1/jobs/1/results").json()
    assert "11x200" in simq("get", 1, "-l").out
    simq("get", 1, "x", "t.json", "results.h5", "--format", "npy,csv", "-o", "a")
    assert simq.names("a") == ["results.h5", "t.json", "x.csv", "x.npy"]

    sliced = daemon.get("/v1/jobs/1/results/temperature.csv?t=-1&x=2:5").body.decode()
    words = ["get", 1, "temperature.csv", "--slice", "t=-1", "--slice", "x=2:5"]
    assert simq(*words, "--wait", "-o", "-").out == sliced
    simq(*words)
    assert (simq.folder / "job1/temperature_t=-1_x=2_5.csv").read_text() == sliced

    assert 'Did you mean "temperature"' in simq("get", 1, "temprature", code=2).err
    assert "Only one file" in simq("get", 1, "-o", "-", code=2).err
    simq("get", 1, "x.gif", "t", "-o", "b", code=2)
    assert simq.names("b") == ["t.npy"]


def test_get_says_when_a_job_is_not_done(simq, daemon):
    daemon.submit(ENDLESS)
    wait_until(lambda: daemon.get("/v1/jobs/1/results").json()["arrays"])
    simq("cancel", 1)
    assert "not done but cancelled" in simq("get", 1, "x").err
    simq("get", 1, "--wait", "-o", "none", code=1)
    assert simq.names(".") == ["job1"]


def test_a_download_goes_on_where_it_broke(simq, relay, whole):
    relay.spoil(FIELD, cut(relay, 1000), times=2)
    simq("get", 1, "temperature")
    assert ranges(relay) == [None, "bytes=1000-", "bytes=2000-"]
    assert simq.names("job1") == ["temperature.npy"] and (simq.folder / "job1/temperature.npy").read_bytes() == whole


def test_a_download_that_cannot_be_resumed_starts_again_and_leaves_nothing_if_it_fails(simq, daemon, relay, whole):
    relay.spoil("temperature.csv", cut(relay, 1000), times=2)
    simq("get", 1, "temperature.csv", "--retry", 0, code=3)
    assert simq.names("job1") == []
    assert simq("get", 1, "temperature.csv", "-o", "-").out == daemon.get(FIELD.replace("npy", "csv")).body.decode()
    assert ranges(relay) == [None] * 3


def test_a_failed_download_keeps_the_old_file_and_the_next_goes_on_with_it(simq, relay, whole):
    path = simq.folder / simq.write("job1/temperature.npy", "from before")
    relay.spoil(FIELD, cut(relay, 1000))
    assert "To get them:  simq get 1\n" in simq("get", 1, "--retry", 0, code=3).err
    assert path.read_text() == "from before" and "job1.json" not in simq.names("job1")
    simq("get", 1)
    assert relay.requests(FIELD)[1].headers["Range"] == "bytes=1000-" and path.read_bytes() == whole
    assert not any(name.startswith(".") for name in simq.names("job1"))


@pytest.mark.parametrize("change", ["another version", "another job", "a longer part"])
def test_a_part_that_does_not_belong_is_not_continued(simq, daemon, relay, whole, change):
    relay.spoil(FIELD, cut(relay, 1000))
    simq("get", 1, "temperature", "-o", "out", "--retry", 0, code=3)
    (simq.folder / "out/.temperature.npy.part").write_bytes(b"?" * (len(whole) if change == "a longer part" else 1000))
    if change == "another version":
        (daemon.data / "jobs/1/results/temperature.npy").touch()
    simq("get", daemon.run(ROD) if change == "another job" else 1, "temperature", "-o", "out")
    assert (simq.folder / "out/temperature.npy").read_bytes() == whole


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_download_has_no_final_name_and_two_do_not_mix(simq, relay, whole, how):
    relay.spoil(FIELD, cut(relay, 1000, held=relay.closing))
    getter = simq.start("get", 1, "temperature")
    part = simq.folder / "job1/.temperature.npy.part"
    wait_until(lambda: part.exists() and part.stat().st_size == 1000)
    assert "Another simq" in simq("get", 1, "temperature", code=4).err
    getter.send_signal(how)
    finish(getter, -how)
    assert "temperature.npy" not in simq.names("job1")
    simq("get", 1, "temperature")
    assert ranges(relay) == [None, "bytes=1000-" if how == signal.SIGINT else None]
    assert (simq.folder / "job1/temperature.npy").read_bytes() == whole


def test_results_that_cannot_be_saved_give_4_and_no_half_file(simq, whole):
    assert "Cannot write job1/temperature.npy" in simq("get", 1, "temperature", "t", limit_bytes=4096, code=4).err
    assert simq.names("job1") == ["t.npy"]
    printed = simq("run", simq.write("job.json", ROD), "-o", "job.json/out", code=4)
    assert "Cannot make the folder" in printed.err and "simq get 2" in printed.err


def test_names_from_a_server_never_leave_the_folder(simq, daemon, relay, whole, tmp_path):
    names = ["../up", str(tmp_path / "home/absolute"), "sub/../../up", "..\\up", "..", ".", ".profile", "", "a\nb"]

    def rule(exchange):
        if exchange.path.endswith("/results"):
            results = {
                "arrays": [{"name": "../array", "formats": ["npy"]}],
                "files": [{"name": name, "url": FIELD} for name in [*names, "fine"]]
                + [{"name": "elsewhere", "url": daemon.url + FIELD}],
            }
            exchange.status, exchange.reply = 200, json.dumps(results).encode()
        else:
            relay.forward(exchange)

    relay.rule = rule
    (simq.folder / "job1/sub").mkdir(parents=True)
    assert simq("get", 1, code=4).err.count("no plain name") == len(names) + 1
    assert simq.names(".") == ["job1"] and simq.names("job1") == ["fine", "sub"]
    assert relay.seen[-1].path == f"/{daemon.url}{FIELD}"


def test_links_in_the_folder_are_not_written_through(simq, whole):
    precious = simq.folder / simq.write("precious", "mine")
    (simq.folder / "job1").mkdir()
    for name in ["temperature.npy", ".x.npy.part", ".t.npy.tag"]:
        (simq.folder / "job1" / name).symlink_to(precious)
    simq("get", 1, "temperature", "x", "t", code=4)
    assert precious.read_text() == "mine" and (simq.folder / "job1/temperature.npy").read_bytes() == whole
