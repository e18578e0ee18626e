"""HTTP on a bare socket that is kept open. http.client takes longer over an answer than the daemon does."""

import json
import re
import selectors
import socket
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

from service import PATIENCE_SECONDS, BenchError, Job, Json, check_answer, encode

PIECE_BYTES = 2**20
CONTENT_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)


def request_bytes(token: str, method: str, path: str, body: bytes = b"", content_type: str = "") -> bytes:
    head = f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n"
    if body:
        head += f"Content-Type: {content_type}\r\nContent-Length: {len(body)}\r\n"
    return f"{head}\r\n".encode() + body


def submission_bytes(token: str, job: Job, device: str, query: str = "") -> bytes:
    return request_bytes(token, "POST", f"/v1/jobs{query}", *encode(job, device))


class Client:
    """One user's connection. Any status but 2xx is an error, so that a quick refusal sets no record."""

    def __init__(self, connection: socket.socket, token: str, device: str) -> None:
        self.socket = connection
        self.reader = connection.makefile("rb", buffering=2**16)
        self.token = token
        self.device = device

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.reader.close()
        self.socket.close()

    def send(self, method: str, path: str) -> None:
        self.socket.sendall(request_bytes(self.token, method, path))

    def receive_head(self) -> int:
        """Returns the length of the body."""
        head = b""
        while (line := self.reader.readline()) != b"\r\n":
            if not line:
                raise BenchError("The daemon closed a connection without an answer.")
            head += line
        found = CONTENT_LENGTH.search(head)
        length = int(found[1]) if found else 0
        if not head.startswith(b"HTTP/1.1 2"):
            raise BenchError(f"{head.splitlines()[0].decode()}: {self.reader.read(length).decode()}")
        return length

    def receive(self) -> bytes:
        return self.reader.read(self.receive_head())

    def ask(self, method: str, path: str) -> Json:
        self.send(method, path)
        return dict(json.loads(self.receive()))

    def submit(self, job: Job, query: str = "") -> Json:
        self.socket.sendall(submission_bytes(self.token, job, self.device, query))
        return dict(json.loads(self.receive()))

    def run(self, job: Job) -> Json:
        answer = self.submit(job, f"?wait={PATIENCE_SECONDS}")
        check_answer(job, answer, self.device)
        return answer

    def download(self, path: str) -> tuple[int, bytes]:
        """Returns the length and the last piece, and keeps no more than that."""
        self.send("GET", path)
        length = left = self.receive_head()
        piece = memoryview(bytearray(PIECE_BYTES))
        while left > 0:
            wanted = left % PIECE_BYTES or PIECE_BYTES
            if self.reader.readinto(piece[:wanted]) != wanted:
                raise BenchError(f"The download of {path} broke off.")
            left -= wanted
        return length, bytes(piece[:length])


def exchange(clients: Sequence[Client], requests: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Keeps one request under way on each connection. Yields each request's number with its answer, as those come."""
    unsent = enumerate(requests)
    with selectors.DefaultSelector() as selector:
        under_way: dict[Client, int] = {}

        def send_next(client: Client) -> None:
            if following := next(unsent, None):
                under_way[client] = following[0]
                client.socket.sendall(following[1])

        for client in clients:
            selector.register(client.socket, selectors.EVENT_READ, client)
            send_next(client)
        while under_way:
            ready = selector.select(2 * PATIENCE_SECONDS)
            if not ready:
                raise BenchError(f"No answer came for {2 * PATIENCE_SECONDS} s.")
            for key, _ in ready:
                body = key.data.receive()
                number = under_way.pop(key.data)
                send_next(key.data)
                yield number, body
