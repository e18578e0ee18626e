"""Running simq as a user does, and a relay between it and a real daemon that can spoil what passes."""

import email
import json
import os
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import BIN, PATIENCE

ROD = {
    "type": "heat",
    "name": "rod",
    "grid": {"points": 200, "max": 1},
    "material": "copper",
    "initial": 20,
    "boundaries": {"x_min": {"temperature": 100}},
    "time": {"end": 1},
    "method": "explicit",
}
ENDLESS = ROD | {"grid": {"points": 2000, "max": 1}, "time": {"end": 1e8}}
ATOMS = {"type": "diffraction", "structure": {"file": "atoms.xyz"}, "radiation": "xray", "q": [0, 1, 2]}


def xyz(count):
    return f"{count}\n\n" + "".join(f"Au {3 * i} 0 0\n" for i in range(count))


class Simq:
    """In a folder of its own, with none of the caller's SIMQ_ variables."""

    def __init__(self, folder, url):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.started = []
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("SIMQ_")}
        self.environment |= {"SIMQ_URL": url, "TERM": "xterm", "PATH": f"{BIN}:{os.environ['PATH']}"}
        self.environment.pop("CURL_CA_BUNDLE", None)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return name

    def start(self, *words, limit_bytes=None, **streams):
        limit = ["prlimit", f"--fsize={limit_bytes}"] if limit_bytes else []
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams
        # A test runner in the background ignores SIGINT, and simq would inherit that.
        command = ["env", "--default-signal=INT", *limit, BIN / "simq", *map(str, words)]
        self.started.append(subprocess.Popen(command, cwd=self.folder, env=self.environment, text=True, **pipes))
        return self.started[-1]

    def __call__(self, *words, code=0, given="", **options):
        return finish(self.start(*words, **options), code, given)

    def json(self, *words, code=0):
        return json.loads(self(*words, "--json", code=code).out)

    def shell(self, script):
        ran = subprocess.run(
            ["bash", "-c", script], cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    def names(self, folder):
        return sorted(path.name for path in (self.folder / folder).iterdir())

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()


@dataclass
class Printed:
    out: str
    err: str


def finish(process, code=0, given=""):
    printed = Printed(*process.communicate(given, timeout=PATIENCE))
    assert process.returncode == code, printed
    assert "Sanitizer" not in (printed.err or "") and "runtime error" not in (printed.err or ""), printed.err
    return printed


def read_until(stream, text):
    """Takes one byte at a time, so that the rest is left for finish(). Returns what it read."""
    seen = b""
    while not seen.endswith(text.encode()):
        byte = os.read(stream if isinstance(stream, int) else stream.fileno(), 1)
        assert byte, f"It ended without saying {text!r}: {seen!r}"
        seen += byte
    return seen.decode()


@dataclass
class Exchange:
    method: str
    path: str
    headers: dict
    body: bytes
    status: int = 0
    reply_headers: dict = field(default_factory=dict)
    reply: bytes = b""
    sent: int | None = None  # how much of the reply's body to send before hanging up
    held: threading.Event | None = None  # what to wait for before hanging up

    def form(self):
        """The job, and the files by their names."""
        message = email.message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + self.body)
        parts = {part.get_filename(): part.get_payload(decode=True) for part in message.get_payload()}
        assert len(parts) == len(message.get_payload())
        return json.loads(parts.pop(None)), parts


class RelayHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name: value for name, value in self.headers.items() if name not in ("Host", "Expect")}
        exchange = Exchange(self.command, self.path, headers, body)
        self.server.seen.append(exchange)
        self.server.rule(exchange)
        if exchange.status:
            self.send_response(exchange.status)
            for name, value in (exchange.reply_headers | {"Content-Length": len(exchange.reply)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(exchange.reply[: exchange.sent])
        if exchange.held:
            exchange.held.wait(PATIENCE)
        self.close_connection = not exchange.status or exchange.sent is not None

    do_GET = do_POST = do_DELETE = relay  # noqa: N815

    def log_message(self, *_):
        pass


class Relay(ThreadingHTTPServer):
    """`rule` fills in each exchange's reply. Where it leaves the status at 0, the relay hangs up."""

    def __init__(self, daemon):
        super().__init__(("127.0.0.1", 0), RelayHandler)
        self.target = daemon
        self.seen = []
        self.rule = self.forward
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def forward(self, exchange):
        reply = self.target.request(exchange.method, exchange.path, exchange.body, exchange.headers)
        exchange.status, exchange.reply = reply.status, reply.body
        exchange.reply_headers = {name: value for name, value in reply.headers.items() if name != "Transfer-Encoding"}

    def spoil(self, part, rule, times=1):
        """Has `rule` deal with the next few requests whose "METHOD PATH" holds `part`."""
        turns = iter(range(times))

        def choose(exchange):
            is_chosen = part in f"{exchange.method} {exchange.path}" and next(turns, None) is not None
            (rule if is_chosen else self.forward)(exchange)

        self.rule = choose

    def requests(self, part):
        return [exchange for exchange in self.seen if part in f"{exchange.method} {exchange.path}"]

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()
