"""The Python module when the way to the daemon is not smooth: restarts, lost answers, early refusals and TLS."""

import os
import re
import signal
import socket
import socketserver
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import simq

from harness import PATIENCE, wait_until

ROD = {"type": "heat", "grid": {"points": 64, "max": 0.1}, "material": "copper", "initial": "x", "time": {"end": 5}}
DIMER = {"type": "diffraction", "structure": simq.File("dimer.xyz", "2\n\nAu 0 0 0\nAu 0 0 2.5\n"), "q": [1, 2]}


class Relay(socketserver.TCPServer):
    """Passes requests on to a daemon. Each entry of `faults` is given one answer, and returns what gets through."""

    def __init__(self, daemon):
        super().__init__(("127.0.0.1", 0), RelayedRequest)
        self.daemon = daemon
        self.faults = []
        self.url = f"http://127.0.0.1:{self.server_address[1]}"


def read_message(stream):
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        line = stream.readline()
        assert line, head
        head += line
    length = re.search(rb"Content-Length: (\d+)", head)
    return head + stream.read(int(length[1]) if length else 0)


class RelayedRequest(socketserver.StreamRequestHandler):
    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.daemon.port)) as onward, onward.makefile("rb") as back:
            onward.sendall(read_message(self.rfile))
            answer = read_message(back)
        self.wfile.write(self.server.faults.pop(0)(answer) if self.server.faults else answer)


@pytest.fixture
def relay(daemon):
    with Relay(daemon) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def ids_on(daemon):
    return [job["id"] for job in daemon.get("/v1/jobs").json()["jobs"]]


def test_a_job_whose_answer_is_lost_in_a_crash_is_not_submitted_twice(daemon, relay):
    def crash(answer):
        assert answer.startswith(b"HTTP/1.1 201")
        daemon.stop(signal.SIGKILL)
        daemon.start()
        return b""

    client = simq.Client(relay.url)
    client.dry_run(DIMER)
    relay.faults = [crash, lambda answer: b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n"]
    job = client.run(DIMER)
    assert not relay.faults and ids_on(daemon) == [job.id]


def test_a_client_that_gives_up_names_the_key_that_makes_another_try_safe(daemon, relay):
    client = simq.Client(relay.url, retry=0)
    client.dry_run(DIMER)
    relay.faults = [lambda answer: b""]
    with pytest.raises(simq.Unreachable, match="may have arrived") as caught:
        client.submit(DIMER)
    (arrived,) = ids_on(daemon)
    key = re.search("key='(.+)'", str(caught.value))[1]
    assert simq.Client(daemon.url).submit(DIMER, key=key).id == arrived and ids_on(daemon) == [arrived]


def refusal(status):
    body = b'{"detail": "No room."}'
    return lambda answer: b"HTTP/1.1 %d No\r\nContent-Length: %d\r\n\r\n%b" % (status, len(body), body)


def test_a_refusal_that_follows_a_lost_answer_names_the_key_too(relay):
    client = simq.Client(relay.url)
    client.dry_run(DIMER)
    relay.faults = [refusal(507), lambda answer: b"", refusal(507)]
    with pytest.raises(simq.Refused, match=r"^No room\.$"):
        client.submit(DIMER)
    with pytest.raises(simq.Refused, match=r"No room\. The job may have arrived.*key="):
        client.submit(DIMER)


def test_an_interrupted_submission_names_the_key_too(daemon, relay, capsys, monkeypatch):
    def interrupt(seconds):
        raise KeyboardInterrupt

    client = simq.Client(relay.url)
    client.dry_run(DIMER)
    relay.faults = [lambda answer: b""]
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("time.sleep", interrupt)
        client.submit(DIMER)
    key = re.search("key='(.+)'", capsys.readouterr().err)[1]
    assert [client.submit(DIMER, key=key).id] == ids_on(daemon)


def test_a_wait_goes_on_when_too_many_requests_are_waiting(daemon, relay):
    daemon.request("PUT", "/v1/drain")
    job = simq.Client(relay.url).submit(ROD)
    daemon.request("DELETE", "/v1/drain")
    relay.faults = [refusal(429)]
    assert job.wait().state == "done" and not relay.faults


def test_a_frozen_server_holds_up_neither_a_wait_with_a_timeout_nor_a_notebook(daemon, monkeypatch):
    monkeypatch.setattr("simq.handle.LATE_SECONDS", 0.05)
    daemon.request("PUT", "/v1/drain")
    job = simq.Client(daemon.url).submit(ROD)
    daemon.process.send_signal(signal.SIGSTOP)
    os.waitpid(daemon.process.pid, os.WUNTRACED)
    try:
        with pytest.raises(simq.Unreachable, match="timed out"):
            job.wait(0)
        assert "queued" in job._repr_html_()
    finally:
        daemon.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize(("address", "scheme"), [("box:8470", "https"), ("localhost:1", "http"), ("[::1]:1", "http")])
def test_an_address_without_a_scheme_is_encrypted_unless_it_is_loopback(address, scheme):
    assert repr(simq.Client(address)) == f"simq.Client('{scheme}://{address}')"


def test_a_download_that_is_cut_short_is_fetched_again(daemon, relay, tmp_path):
    job = simq.Client(relay.url).run(ROD)
    stored = np.load(daemon.data / f"jobs/{job.id}/results/temperature.npy")
    for read in lambda: job["temperature"], lambda: np.load(job.download("temperature.npy", tmp_path)):
        relay.faults = [lambda answer: answer[:-8], lambda answer: answer[: answer.index(b"NUMPY")]]
        assert np.array_equal(read(), stored) and not relay.faults


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_wait_and_a_submission_ride_out_a_restart(daemon, how):
    client = simq.Client(daemon.url)
    daemon.request("PUT", "/v1/drain")
    first = client.submit(ROD)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(first.wait)
        wait_until(lambda: daemon.get("/v1/status").json()["waiting_requests"])
        daemon.stop(how)
        submitting = pool.submit(client.run, ROD)
        assert "queued" in first._repr_html_()
        daemon.start()
        daemon.request("DELETE", "/v1/drain")
        assert np.array_equal(waiting.result(PATIENCE)["temperature"], submitting.result(PATIENCE)["temperature"])
    assert len(ids_on(daemon)) == 2


def test_a_server_that_is_not_there_is_a_connection_error(monkeypatch):
    monkeypatch.setenv("SIMQ_RETRY", "0.1")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"http://{address}: Connection refused.*SIMQ_URL") as caught:
            simq.Client(address).submit(ROD)
    assert isinstance(caught.value, simq.Unreachable) and "arrived" not in str(caught.value)


def test_an_upload_that_is_refused_half_way_gives_the_servers_reason(daemon):
    daemon.stop()
    daemon.start("--max-upload", "1MiB")
    with pytest.raises(simq.Refused, match="max-upload") as caught:
        simq.Client(daemon.url).submit(DIMER | {"structure": simq.File("large.xyz", bytes(32 << 20))})
    assert caught.value.status == 413


def test_tls_needs_a_certificate_that_is_trusted(daemon, tmp_path, monkeypatch):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=box"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert]
    subprocess.run(["openssl", "req", *options.split(), *names], check=True, capture_output=True)
    daemon.stop()
    daemon.start("--tls-cert", cert, "--tls-key", key, "--max-upload", "1MiB")
    url = daemon.url.replace("http", "https")
    with pytest.raises(simq.Unreachable, match="not trusted"):
        simq.Client(url).status()
    assert simq.Client(url, cacert=cert).run(DIMER).summary["atoms"] == 2
    monkeypatch.setenv("SIMQ_CACERT", str(cert))
    with pytest.raises(simq.Refused, match="max-upload"):
        simq.Client(url).submit(DIMER | {"structure": simq.File("large.xyz", bytes(32 << 20))})
