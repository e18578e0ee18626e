"""One server: submitting jobs to it, and finding them again."""

import functools
import operator
import os
import sys
import uuid
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlencode

from .connection import Answer, Body, Connection
from .errors import InvalidJob, Refused, Unreachable
from .handle import Job
from .spec import File, body_of

Spec = Mapping[str, Any]

DEFAULT_URL = "http://127.0.0.1:8470"
LARGEST_PAGE = 1000


def _retry_setting() -> float | None:
    text = os.environ.get("SIMQ_RETRY")
    try:
        return float(text) if text else None
    except ValueError:
        raise ValueError(f"SIMQ_RETRY takes seconds, from 0 to inf, and not {text!r}.") from None


class Client:
    """A server, which need not be running yet.

    The arguments default to the settings of the simq command: SIMQ_URL, SIMQ_TOKEN, SIMQ_CACERT (a certificate to
    trust) and SIMQ_RETRY (the seconds for which a request is sent again while the server is away).
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        cacert: str | os.PathLike[str] | None = None,
        retry: float | None = None,
    ) -> None:
        url = url or os.environ.get("SIMQ_URL") or DEFAULT_URL
        token = os.environ.get("SIMQ_TOKEN", "") if token is None else token
        cacert = cacert or os.environ.get("SIMQ_CACERT") or os.environ.get("CURL_CA_BUNDLE")
        retry = _retry_setting() if retry is None else retry
        self._connection = Connection(url, token.strip(), os.fspath(cacert) if cacert else None, retry)

    def __repr__(self) -> str:
        return f"simq.Client({self._connection.url!r})"

    def submit(self, spec: Spec, *, key: str | None = None) -> Job:
        """Queues a job, with the arrays and files in it, and returns once the server has it on disk.

        The same `key` with the same job gives the first job back, however much later, and does not run it again.
        """
        body = self._body_of(spec)
        key = key or uuid.uuid4().hex
        body.headers = {**body.headers, "Idempotency-Key": quote(key)}
        doubt = f"The job may have arrived. Submit it again with key={key!r}, and it will not run twice."
        try:
            return Job(self._connection, self._connection.json("POST", "/v1/jobs", body))
        except Unreachable as error:
            if not body.times_sent:
                raise
            raise Unreachable(f"{error} {doubt}") from None
        except Refused as error:
            # The server judges a job only after it has looked for its key, but it refuses for a full disk before.
            if body.times_sent == 1 or isinstance(error, InvalidJob):
                raise
            raise type(error)(f"{error.detail} {doubt}", error.status, error.field) from None
        except KeyboardInterrupt:
            if body.times_sent:
                print(doubt, file=sys.stderr)
            raise

    def run(
        self, spec: Spec, *, key: str | None = None, timeout: float | None = None, progress: bool | None = None
    ) -> Job:
        """submit(), and then Job.wait()."""
        return self.submit(spec, key=key).wait(timeout, progress=progress)

    def dry_run(self, spec: Spec) -> dict[str, Any]:
        """Checks a job and queues nothing. Returns its filled-in `spec`, its `warnings` and an `estimate`."""
        return dict(self._connection.json("POST", "/v1/jobs?dry_run=1", self._body_of(spec)))

    def job(self, id: int) -> Job:
        """Picks up a job that was submitted earlier."""
        return Job(self._connection, self._connection.json("GET", f"/v1/jobs/{operator.index(id)}"))

    def jobs(self, *, limit: int | None = 100, **filters: str | int) -> list[Job]:
        """The newest jobs, or with limit=None all. The filters are `state`, `type`, `owner`, `tag` and `name`."""
        found: list[Job] = []
        page_size = LARGEST_PAGE if limit is None else min(limit, LARGEST_PAGE)
        path = "/v1/jobs?" + urlencode({**filters, "limit": page_size})
        while path and (limit is None or len(found) < limit):
            page = self._connection.json("GET", path)
            found += (Job(self._connection, info) for info in page["jobs"])
            path = page["next"]
        return found[:limit]

    def status(self) -> dict[str, Any]:
        """The server's version, limits, queue and devices."""
        return dict(self._connection.json("GET", "/v1/status"))

    def examples(self) -> list[str]:
        """The names that example() takes, such as "wave/tunnelling"."""
        listed = self._connection.json("GET", "/v1/examples")["examples"]
        return [f"{example['type']}/{example['name']}" for example in listed]

    def example(self, name: str) -> dict[str, Any]:
        """One of the server's example jobs, with its files in it, to change and submit."""
        spec = self._connection.json("GET", f"/v1/examples/{quote(name)}")
        self._fetch_files(spec, f"/v1/examples/{quote(name.partition('/')[0])}")
        return dict(spec)

    def _fetch_files(self, value: Any, folder: str) -> None:
        if isinstance(value, dict):
            if isinstance(name := value.get("file"), str) and "job" not in value:
                value["file"] = File(name, self._connection.request("GET", f"{folder}/{quote(name)}", Answer.read))
            value = list(value.values())
        if isinstance(value, list):
            for inner in value:
                self._fetch_files(inner, folder)

    def _body_of(self, spec: Spec) -> Body:
        if not isinstance(spec, Mapping):
            raise TypeError(f"A job is a dict, and not a {type(spec).__name__}.")
        return body_of(spec, self._schemas)

    @functools.cached_property
    def _schemas(self) -> dict[str, Any]:
        return dict(self._connection.json("GET", "/openapi.json")["components"]["schemas"])
