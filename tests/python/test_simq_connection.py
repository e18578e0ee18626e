"""simq when the daemon is away, restarts or asks for a token, and when the user presses Ctrl-C."""

import fcntl
import os
import pty
import re
import signal
import socket
import struct
import termios

import pytest

from harness import wait_until
from simq_tools import ATOMS, ENDLESS, ROD, finish, read_until, xyz


def ids(daemon):
    return [job["id"] for job in daemon.get("/v1/jobs").json()["jobs"]]


def advice(printed, label):
    return re.search(f"{label}: +(.*)", printed.err)[1]


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_crash_in_mid_submission_makes_one_job(simq, daemon, relay, is_stored):
    def crash(exchange):
        with socket.create_connection(("127.0.0.1", daemon.port)) as connection:
            if is_stored:
                relay.forward(exchange)
            else:
                headers = "".join(f"{name}: {value}\r\n" for name, value in exchange.headers.items())
                connection.sendall(f"POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode())
                connection.sendall(exchange.body[:150_000])
                wait_until(lambda: list(daemon.data.glob("staging/*/files/*")))
            daemon.stop(signal.SIGKILL)
        daemon.start()
        exchange.status = 0

    relay.spoil("POST", crash)
    simq.write("atoms.xyz", xyz(2) + "\n" * 300_000)
    assert simq.json("run", simq.write("job.json", ATOMS))["summary"]["atoms"] == 2
    assert [exchange.status for exchange in relay.requests("POST")] == [0, 200 if is_stored else 201]
    assert ids(daemon) == [1]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_run_rides_out_a_restart_in_mid_wait(simq, daemon, how):
    daemon.request("PUT", "/v1/drain")
    runner = simq.start("run", simq.write("job.json", ROD))
    read_until(runner.stderr, "Job 1: queued")
    daemon.stop(how)
    read_until(runner.stderr, "Trying again")
    daemon.start()
    daemon.request("DELETE", "/v1/drain")
    assert "Connected again" in finish(runner).err
    assert ids(daemon) == [1] and "temperature.npy" in simq.names("job1")


def test_a_daemon_that_stays_away_gives_3_and_the_way_to_go_on(simq, daemon):
    runner = simq.start("run", simq.write("job.json", ENDLESS), "--retry", 0.1, "--json")
    read_until(runner.stderr, "Job 1: running")
    daemon.stop(signal.SIGKILL)
    printed = finish(runner, 3)
    assert advice(printed, "To pick it up") == "simq get 1 --wait" and '"job": 1' in printed.out
    for words in [["run", "job.json"], ["wait", 1], ["status"]]:
        assert f"No connection to {daemon.url}" in simq(*words, "--retry", 0, code=3).err


def test_without_retry_a_daemon_that_never_answered_is_not_waited_for(simq, relay):
    relay.rule = lambda exchange: None
    assert "Trying again" not in simq("run", simq.write("job.json", ROD), code=3).err
    assert relay.requests("POST") == []


def test_a_stopping_daemon_a_full_waiting_room_and_a_lost_answer_are_no_errors(simq, daemon, relay):
    def answer(status):
        return lambda exchange: setattr(exchange, "status", status)

    def lose(exchange):
        relay.forward(exchange)
        exchange.status = 0

    relay.spoil("POST", answer(503), times=2)
    simq("run", simq.write("job.json", ROD))
    relay.spoil("?wait", answer(429), times=9)
    simq("wait", 1)
    relay.spoil("DELETE", lose)
    simq("rm", 1, "--retry", "inf")
    simq("rm", 1, code=2)


def test_a_refusal_that_follows_a_lost_answer_does_not_hide_that_the_job_arrived(simq, daemon, relay):
    def lose_and_then_refuse(exchange):
        is_first = len(relay.requests("POST")) == 1
        relay.forward(exchange)
        exchange.status, exchange.reply = 0 if is_first else 507, b'{"detail": "The disk is full."}'

    relay.spoil("POST", lose_and_then_refuse, times=2)
    printed = simq("submit", simq.write("job.json", ROD), code=2)
    assert "The disk is full." in printed.err
    assert simq("submit", "job.json", *advice(printed, "repeat the command with").split()).out == "1\n"


def test_another_kind_of_server_is_no_connection_and_its_redirects_are_not_followed(simq, daemon, relay):
    for status in [200, 302, 404]:

        def page(exchange, status=status):
            exchange.status, exchange.reply, exchange.reply_headers = status, b"<html>", {"Location": daemon.url}

        relay.rule = page
        assert f"(HTTP {status}) is not one of simqd's" in simq("ls", code=3).err


def test_ctrl_c_leaves_the_job_and_its_advice_works(simq, daemon):
    simq.environment["SIMQ_URL"] = "not an address"
    daemon.request("PUT", "/v1/drain")
    runner = simq.start("run", simq.write("job.json", ROD), "-o", "it's here", "--format", "csv", "--url", daemon.url)
    read_until(runner.stderr, "queued")
    runner.send_signal(signal.SIGINT)
    printed = finish(runner, -signal.SIGINT)
    assert daemon.job(1)["state"] == "queued"
    assert simq.shell(advice(printed, "To cancel it")) == "Job 1 is cancelled.\n"

    daemon.request("POST", "/v1/jobs/1/resume")
    waiter = simq.start("wait", "--mine", "--name", "ro", "--url", daemon.url)
    read_until(waiter.stderr, "queued")
    waiter.terminate()
    again = advice(finish(waiter, -signal.SIGTERM), "To pick it up")
    daemon.request("DELETE", "/v1/drain")
    simq.shell(advice(printed, "To pick it up"))
    assert "temperature.csv" in simq.names("it's here")
    assert simq.shell(again).startswith("Job 1 is done")


def test_ctrl_c_in_mid_submission_gives_the_key_that_finds_the_job(simq, daemon, relay):
    def interrupt(exchange):
        relay.forward(exchange)
        exchange.status, exchange.held = 0, relay.closing
        wait_until(lambda: simq.started)[0].send_signal(signal.SIGINT)

    relay.spoil("POST", interrupt)
    printed = simq("submit", simq.write("job.json", ROD), code=-signal.SIGINT)
    assert simq("submit", "job.json", *advice(printed, "the command with").split()).out == "1\n"
    assert ids(daemon) == [1]


@pytest.mark.parametrize("columns", [100, 30])
def test_a_terminal_gets_a_bar_that_fits_and_is_cleared(simq, daemon, columns):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    runner = simq.start("run", simq.write("job.json", ENDLESS), stdout=terminal, stderr=terminal)
    os.close(terminal)
    shown = read_until(screen, " left" if columns == 100 else "%")
    daemon.request("POST", "/v1/jobs/1/cancel")
    shown += read_until(screen, "\r\033[KJob 1 was cancelled.\r\n")
    finish(runner, 1)
    os.close(screen)

    drawn = re.findall(r"\r([^\r\n]+)\033\[K", shown)
    assert drawn and max(map(len, drawn)) < columns and shown.count("\n") == 2
    assert columns == 30 or re.search(r"Job 1: running \[\.{30}\]   0%  on cpu, \d.* left", shown)


def test_a_token_comes_from_the_environment_or_a_file(simq, daemon):
    token, other = daemon.add_user("first"), daemon.add_user("second")
    simq.write("job.json", ROD)
    assert "needs a token" in simq("run", "job.json", code=2).err
    for wrong, cause in [("wrong", "does not know your token"), ("a\r\nHost: b", "one word")]:
        simq.environment["SIMQ_TOKEN"] = wrong
        assert simq("show", 1, 2, code=2).err.count(cause) == 1
    simq.environment["SIMQ_TOKEN"] = other
    assert "Cannot read missing" in simq("ls", "--token-file", "missing", code=2).err
    assert simq.json("run", "job.json", "--token-file", simq.write("token", token + "\r\n"))["owner"] == "first"

    assert simq("wait", 1).out.startswith("Job 1 is done")
    for words in [["get", 1], ["get", 1, "--wait"], ["log", 1], ["rm", 1], ["show", 1, "--spec"]]:
        assert "cancel" not in simq(*words, code=2).err


def test_tls_needs_a_certificate_that_is_trusted_and_is_for_that_host(simq, daemon):
    def restart_as(host):
        make = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=box"
        )
        simq.shell(f"{make} -addext subjectAltName={host}")
        daemon.stop()
        daemon.start("--tls-cert", simq.folder / "cert", "--tls-key", simq.folder / "key")

    secure = daemon.url.replace("http:", "https:")
    assert "starts with http://" in simq("status", "--url", secure, "--retry", 0, code=3).err
    simq.environment["SIMQ_TOKEN"] = daemon.add_user("first")
    restart_as("DNS:box")
    assert "target host name" in simq("status", "--url", secure, "--cacert", "cert", code=3).err
    restart_as("IP:127.0.0.1")
    assert "starts with https://" in simq("status", "--retry", 0, code=3).err

    simq.environment["SIMQ_URL"] = secure + "/"
    assert "SIMQ_CACERT" in simq("status", "--retry", "inf", code=3).err
    assert "Cannot read the certificate" in simq("status", "--cacert", "missing", code=2).err
    simq.write("atoms.xyz", xyz(2))
    simq("run", simq.write("job.json", ATOMS), "--cacert", "cert")
    for name in ["CURL_CA_BUNDLE", "SIMQ_CACERT"]:
        simq.environment |= {"CURL_CA_BUNDLE": "missing", name: "cert"}
        simq("status")


def test_loopback_needs_no_scheme_and_goes_through_no_proxy(simq, daemon, relay):
    simq.environment |= {
        "SIMQ_URL": f"127.0.0.1:{daemon.port}",
        "http_proxy": relay.url,
        "no_proxy": "",
        "NO_PROXY": "",
    }
    assert daemon.url in simq("status").out
    assert relay.seen == []
