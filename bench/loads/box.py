"""A lab's box: a daemon with users, which can be killed and started again, and what /proc says of its processes."""

import os
import re
import socket
import ssl
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from loads.client import Client, exchange, submission_bytes
from service import PATIENCE_SECONDS, BenchError, Job, Json, wait_until

ADMIN = "admin"
USERS = [f"user{number}" for number in range(5)]
CONNECTIONS = 16


@dataclass(frozen=True)
class Setup:
    programs: Path
    parent: Path  # of the temporary data directories
    device: str
    quick: bool
    all_cores: set[int]  # that this process had before it was pinned

    @property
    def on_gpu(self) -> bool:
        return self.device != "cpu"


@dataclass(frozen=True)
class Footprint:
    resident_bytes: int
    peak_bytes: int
    descriptors: int
    threads: int


def footprint(pid: int) -> Footprint:
    status = Path(f"/proc/{pid}/status").read_text()
    numbers = {name: int(value) for name, value in re.findall(r"^(\w+):\s+(\d+)\b", status, re.MULTILINE)}
    # Some sandboxes keep no peak.
    resident, peak = numbers["VmRSS"], numbers.get("VmHWM", 0)
    return Footprint(1024 * resident, 1024 * peak, len(list(Path(f"/proc/{pid}/fd").iterdir())), numbers["Threads"])


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Box:
    def __init__(self, setup: Setup, directory: Path) -> None:
        self.setup = setup
        self.directory = directory
        self.data = directory / "data"
        self.log = directory / "simqd.log"
        self.tokens = {name: self.add_user(name) for name in [ADMIN, *USERS]}
        self.lifetime = ExitStack()  # of the daemon that is running, and of the connections to it
        self.tls: ssl.SSLContext | None = None

    def add_user(self, name: str) -> str:
        command = [str(self.setup.programs / "simqd"), "user", "add", name, "--data", str(self.data)]
        result = subprocess.run(command + ["--admin"] * (name == ADMIN), capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise BenchError(result.stderr.strip())
        return result.stdout.strip()

    def start(self, certificate: Path | None = None, key: Path | None = None) -> float:
        """Returns the time until it listened, once the device's worker is ready too."""
        command = [str(self.setup.programs / "simqd"), "--data", str(self.data), "--listen", "127.0.0.1:0"]
        command += ["--gpus", "all" if self.setup.on_gpu else "none", "--max-queued", "off"]
        command += ["--tls-cert", str(certificate), "--tls-key", str(key)] if certificate else []
        self.tls = ssl.create_default_context(cafile=certificate) if certificate else None
        began = time.perf_counter()
        with self.log.open("a") as log:
            self.daemon = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        self.lifetime.enter_context(self.daemon)
        self.lifetime.callback(self.daemon.kill)
        assert self.daemon.stdout
        listening = re.match(r"listening on https?://[\d.]+:(\d+)", self.daemon.stdout.readline())
        seconds = time.perf_counter() - began
        if not listening:
            raise BenchError("simqd did not start.")
        self.port = int(listening[1])
        wait_until(lambda: self.device_status()["state"] == "ready", f"the worker of {self.setup.device}")
        return seconds

    def kill(self) -> None:
        self.daemon.kill()
        self.lifetime.close()

    def connect(self, user: str) -> Client:
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=2 * PATIENCE_SECONDS)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self.tls:
            connection = self.tls.wrap_socket(connection, server_hostname="127.0.0.1")
        return self.lifetime.enter_context(Client(connection, self.tokens[user], self.setup.device))

    def ask(self, method: str, path: str) -> Json:
        """As the admin, on a new connection, since the daemon closes one that is idle for long."""
        with self.connect(ADMIN) as client:
            return client.ask(method, path)

    def drain(self) -> None:
        self.ask("PUT", f"/v1/drain?wait={PATIENCE_SECONDS}")

    def open(self) -> None:
        self.ask("DELETE", "/v1/drain")

    def counts(self) -> dict[str, int]:
        return dict(self.ask("GET", "/v1/status")["queue"])

    def device_status(self) -> Json:
        for device in self.ask("GET", "/v1/status")["devices"]:
            if device["name"] == self.setup.device:
                if device["state"] == "down":
                    raise BenchError(f"{self.setup.device} is down: {device['problem']}")
                return dict(device)
        raise BenchError(f"The daemon has no device {self.setup.device}.")

    def submit_many(
        self, job: Job, numbers: Iterable[int], users: list[str], connections: int = CONNECTIONS
    ) -> list[bytes]:
        """The users take turns. The answers are left unparsed, which keeps the client out of the timing."""
        with ExitStack() as stack:
            clients = [stack.enter_context(self.connect(users[i % len(users)])) for i in range(connections)]
            forms = [submission_bytes(self.tokens[user], job, self.setup.device) for user in users]
            return [body for _, body in exchange(clients, (forms[i % len(forms)] for i in numbers))]


@contextmanager
def start_box(setup: Setup) -> Iterator[Box]:
    with tempfile.TemporaryDirectory(prefix="simq-bench-", dir=setup.parent) as directory:
        box = Box(setup, Path(directory))
        try:
            box.start()
            yield box
            # Not a kill, since a worker could then still be writing to the directory as it is removed.
            box.daemon.terminate()
            if box.daemon.wait(PATIENCE_SECONDS) != 0:
                raise BenchError(f"simqd ended with status {box.daemon.returncode}.")
        except (BenchError, OSError) as error:
            last_lines = "\n".join(box.log.read_text().splitlines()[-10:])
            raise BenchError(f"{error}\nThe daemon's log ends:\n{last_lines}") from error
        finally:
            box.lifetime.close()
