"""A real simqd on a free loopback port, and requests to it."""

import http.client
import json
import os
import signal
import subprocess
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("SIMQD_BIN", ROOT / "build/release/bin"))

# Long enough that only a hang uses it up, even under the sanitizers on a busy machine.
PATIENCE = 120


def wait_until(condition, what="a condition"):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.02)
    return value


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


def form_of(job, files):
    """The body and the content type of a submission with files, which map names to bytes."""
    boundary = uuid.uuid4().hex
    parts = [('name="job"', job)] + [(f'name="file"; filename="{name}"', data) for name, data in files.items()]
    body = b"".join(
        f"--{boundary}\r\nContent-Disposition: form-data; {label}\r\n\r\n".encode() + data + b"\r\n"
        for label, data in parts
    )
    return body + f"--{boundary}--\r\n".encode(), f"multipart/form-data; boundary={boundary}"


class Daemon:
    def __init__(self, directory):
        self.data = directory / "data"
        self.errors = directory / "simqd.log"
        self.process = None
        self.port = 0
        self.token = None  # sent with each request

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self, *settings):
        """After a stop, it comes back on the same port."""
        command = [BIN / "simqd", "--data", self.data, "--listen", f"127.0.0.1:{self.port}", "--gpus", "none"]
        with self.errors.open("ab") as errors:
            self.process = subprocess.Popen(
                [*command, "--threads", "2", *settings], stdout=subprocess.PIPE, stderr=errors, text=True
            )
        line = self.process.stdout.readline()
        assert line.startswith("listening on"), self.errors.read_text()
        self.port = int(line.split(",")[0].rsplit(":", 1)[1])

    def stop(self, how=signal.SIGTERM):
        process, self.process = self.process, None
        process.send_signal(how)
        try:
            process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
        errors = self.errors.read_text(errors="replace")
        assert how == signal.SIGKILL or process.returncode == 0, errors
        assert "Sanitizer" not in errors and "runtime error:" not in errors, errors

    def user(self, *words):
        """Runs `simqd user`, and returns what it printed."""
        command = [BIN / "simqd", "user", *words, "--data", self.data]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def add_user(self, name, admin=False):
        return self.user("add", name, *(["--admin"] if admin else []))

    def request(self, method, path, body=None, headers=None):
        """A body that is neither bytes nor text is sent as JSON."""
        sent = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if body is not None and not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=2 * PATIENCE)
        try:
            connection.request(method, path, body, sent | (headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path):
        """The reply to a GET that must succeed."""
        reply = self.request("GET", path)
        assert reply.status == 200, reply.body
        return reply

    def job(self, number):
        return self.get(f"/v1/jobs/{number}").json()

    def submit(self, job, files=None):
        """Returns the id of a job that must be accepted."""
        body, headers = job, {}
        if files:
            body, headers["Content-Type"] = form_of((job if isinstance(job, str) else json.dumps(job)).encode(), files)
        reply = self.request("POST", "/v1/jobs", body, headers)
        assert reply.status == 201, reply.body
        return reply.json()["id"]

    def run(self, job, files=None):
        """The same, once the job is done."""
        number = self.submit(job, files)
        ended = self.get(f"/v1/jobs/{number}?wait={PATIENCE}").json()
        assert ended["state"] == "done", ended
        return number
