"""HTTP requests that are sent again until the server answers them. Every request of this module is safe to repeat."""

import contextlib
import functools
import http.client
import ipaddress
import json
import math
import ssl
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

from .errors import AccessDenied, Error, InvalidJob, NotFound, Refused, Unreachable

T = TypeVar("T")

CONNECT_SECONDS = 10
# Checking a job with large files, or making its HDF5 file, takes minutes, during which the server says nothing.
SILENCE_SECONDS = 900
# The first allows for a reboot. A server that has never answered is more likely misspelt than restarting, and the
# second just outlasts systemd's delay of 5 s.
RETRY_SECONDS, FIRST_RETRY_SECONDS = 600, 10
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.05, 2
BLOCK_BYTES = 1 << 20

# From a daemon that is stopping, or from a proxy in front of one that is down.
PASSING_STATUSES = 502, 503, 504
REFUSALS: dict[int, type[Refused]] = {401: AccessDenied, 403: AccessDenied, 404: NotFound, 422: InvalidJob}


class _Outage(Exception):
    """A failure that a restart would explain. It is no OSError, so that a fault in a local file cannot pass for it."""


@contextlib.contextmanager
def _on_the_network() -> Iterator[None]:
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        raise Unreachable(
            f"The server's certificate is not trusted: {error.verify_message}. "
            "If your lab made its own, name that file in SIMQ_CACERT, or as Client(cacert=...)."
        ) from None
    except (OSError, http.client.HTTPException) as error:
        raise _Outage(getattr(error, "strerror", None) or str(error)) from None


@dataclass
class Body:
    """`blocks` is called afresh for each attempt, and `times_sent` counts those that reached a server."""

    blocks: Callable[[], Iterable[bytes | memoryview]] = tuple
    headers: Mapping[str, str] = field(default_factory=dict)
    times_sent: int = 0

    @classmethod
    def of_json(cls, text: bytes) -> "Body":
        return cls(lambda: [text], {"Content-Type": "application/json", "Content-Length": str(len(text))})


@dataclass(frozen=True)
class Haste:
    """The most seconds for which a request sits out an outage, and for which the server may say nothing."""

    outage: float = math.inf
    silence: float = SILENCE_SECONDS


NO_HASTE = Haste()


class Answer:
    """The body of a response. Unlike http.client's, it never takes a broken connection for the end."""

    def __init__(self, response: http.client.HTTPResponse) -> None:
        self._response = response

    def read(self, size: int | None = None) -> bytes:
        with _on_the_network():
            data = self._response.read(size)
        if size and not data and self._response.length:
            raise _Outage("The answer was cut short")
        return data


@functools.cache
def _tls_context(cacert: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=cacert)
    except OSError as error:
        raise Error(f"Cannot read certificates from {cacert}: {error.strerror}") from None


def _with_scheme(url: str) -> str:
    """As for the simq command, a token leaves this machine unencrypted only if the user has asked for that."""
    if "://" in url:
        return url
    host = urlsplit(f"//{url}").hostname or ""
    try:
        is_loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_loopback = host == "localhost"
    return f"http://{url}" if is_loopback else f"https://{url}"


class Connection:
    """Each attempt has a socket of its own, so threads and processes can share one of these."""

    def __init__(self, url: str, token: str | None, cacert: str | None, retry: float | None) -> None:
        self.url = _with_scheme(url).rstrip("/")
        self._retry = retry
        self._parts = urlsplit(self.url)
        if self._parts.scheme not in ("http", "https") or not self._parts.hostname:
            raise ValueError(f"{url!r} is not a server's address. One looks like https://box:8470.")
        if token and not (token.isascii() and token.isprintable()):
            raise ValueError("The token has a character that no token has. Copy it again.")
        self._token = token
        self._cacert = cacert
        self._has_answered = False

    def json(self, method: str, path: str, body: Body | None = None, *, haste: Haste = NO_HASTE) -> Any:
        text = self.request(method, path, Answer.read, body, haste=haste)
        try:
            return json.loads(text) if text else None
        except ValueError:
            raise Error(f"{self.url} does not answer as simqd does. Check SIMQ_URL.") from None

    def request(
        self, method: str, path: str, take: Callable[[Answer], T], body: Body | None = None, *, haste: Haste = NO_HASTE
    ) -> T:
        """Returns what `take` makes of the answer. After a broken one, it is called again with the next."""
        deadline, pause = None, FIRST_PAUSE_SECONDS
        while True:
            try:
                return self._attempt(method, path, take, body or Body(), haste.silence)
            except _Outage as outage:
                deadline = deadline or time.monotonic() + min(self._patience(), haste.outage)
                if time.monotonic() >= deadline:
                    advice = "" if self._has_answered else " Is it running, and is SIMQ_URL right?"
                    raise Unreachable(f"Cannot reach simqd at {self.url}: {str(outage).rstrip('.')}.{advice}") from None
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    def _patience(self) -> float:
        usual = RETRY_SECONDS if self._has_answered else FIRST_RETRY_SECONDS
        return usual if self._retry is None else self._retry

    def _attempt(self, method: str, path: str, take: Callable[[Answer], T], body: Body, silence: float) -> T:
        with contextlib.closing(self._unconnected()) as channel:
            with _on_the_network():
                channel.connect()
                channel.sock.settimeout(silence)
            # The server refuses a large upload by its headers and hangs up. Its answer is still there to be read.
            with contextlib.suppress(_Outage):
                self._send(channel, method, path, body)
            with _on_the_network():
                response = channel.getresponse()
            self._has_answered = True
            with response:
                if response.status >= http.HTTPStatus.MULTIPLE_CHOICES:
                    raise self._failure(response)
                return take(Answer(response))

    def _unconnected(self) -> http.client.HTTPConnection:
        if self._parts.scheme == "http":
            return http.client.HTTPConnection(self._parts.netloc, timeout=CONNECT_SECONDS)
        context = _tls_context(self._cacert)
        return http.client.HTTPSConnection(self._parts.netloc, timeout=CONNECT_SECONDS, context=context)

    def _send(self, channel: http.client.HTTPConnection, method: str, path: str, body: Body) -> None:
        body.times_sent += 1
        channel.putrequest(method, self._parts.path + path)
        if self._token:
            channel.putheader("Authorization", f"Bearer {self._token}")
        for name, value in body.headers.items():
            channel.putheader(name, value)
        with _on_the_network():
            channel.endheaders()
        for block in body.blocks():
            with _on_the_network():
                channel.send(block)

    def _failure(self, response: http.client.HTTPResponse) -> Exception:
        try:
            problem = json.loads(Answer(response).read())
            detail, pointer = problem["detail"], problem.get("field")
        except (ValueError, LookupError, TypeError):
            detail, pointer = f"{self.url} answered {response.status} {response.reason}.", None
        if response.status in PASSING_STATUSES:
            return _Outage(detail)
        if response.status == http.HTTPStatus.UNAUTHORIZED:
            detail += " In Python, set SIMQ_TOKEN, or use Client(token=...)."
        return REFUSALS.get(response.status, Refused)(detail, response.status, pointer)
